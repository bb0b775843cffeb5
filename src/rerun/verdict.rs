//! Turns a finished job's notes into a row and a verdict.

use super::{
    Job,
    probe::{self, Gpu},
    process::JobDir,
};
use crate::{
    formats,
    model::{Oracle, Outcome, Run, Stage},
    signature::{Classification, Classifier, VerdictLine},
    text,
    workspace::Context,
};
use std::path::PathBuf;

crate::model::string_enum! {
    pub enum Verdict { SameFailure, DifferentFailure, Passed, CouldNotTest }
}

#[derive(Clone, Debug)]
pub struct JobResult {
    pub verdict: Verdict,
    /// The cell of what really ran.
    pub toolchain: String,
    pub target: String,
    pub outcome: Outcome,
    /// The other failure, why it could not be tested, or how the cell differs from the one asked for.
    pub reason: String,
    pub node: String,
    /// The file that has its row, or why the row could not be saved.
    pub saved: Option<Result<PathBuf, String>>,
}

impl JobResult {
    pub fn untested(job: &Job, reason: String) -> Self {
        let (toolchain, target) = (job.run.toolchain().to_string(), job.target.clone());
        Self {
            verdict: Verdict::CouldNotTest,
            toolchain,
            target,
            outcome: Outcome::Environment,
            reason,
            node: String::new(),
            saved: None,
        }
    }
}

/// `spoiled` says why the job is no evidence, if the queue knows of something.
pub fn conclude(
    job: &Job,
    notes: &JobDir,
    context: &Context,
    spoiled: Option<String>,
) -> JobResult {
    let mut run = observe(job, notes);
    let mut judge = Classifier::new(&context.rules);
    let judgement = judge.judge(&run);
    let is_same = judgement
        .signature()
        .is_some_and(|signature| job.same.contains(&signature.id));
    let obstacle = spoiled.or_else(|| obstacle(job, notes, &run, &judgement, is_same));
    let mut answer = JobResult {
        node: run.node.clone(),
        ..JobResult::untested(job, obstacle.clone().unwrap_or_default())
    };
    if let Some(reason) = obstacle {
        let outcome = if judgement.outcome() == Outcome::Pass
            || matches!(judgement, Classification::NoVerdict(_))
        {
            Outcome::NoVerdict
        } else {
            Outcome::Environment
        };
        let outcome = if notes
            .get("ended")
            .is_some_and(|stage| ["run", "built", "no-gpu"].contains(&stage.as_str()))
        {
            outcome
        } else {
            Outcome::Environment
        };
        (run.oracle, run.remark, answer.outcome) = (Some(Oracle::Exact(outcome)), reason, outcome);
    } else {
        let moved = relabel(&mut run, notes);
        (answer.toolchain, answer.outcome) = (run.toolchain().to_string(), judgement.outcome());
        if run.gpu != job.run.gpu {
            answer.target.clone_from(&run.gpu);
        }
        answer.verdict = match judgement.signature() {
            None => Verdict::Passed,
            Some(_) if is_same => Verdict::SameFailure,
            Some(_) => Verdict::DifferentFailure,
        };
        let other = judgement
            .signature()
            .filter(|_| !is_same)
            .map(|signature| format!("{}: {}", signature.outcome, signature.title));
        let elsewhere = moved.then(|| format!("asked for {}, but this is what ran", job.label()));
        answer.reason = itertools::join(
            other
                .into_iter()
                .chain(elsewhere)
                .chain(job.caveats.iter().cloned()),
            "; ",
        );
        if is_same {
            run.instance_of.clone_from(&job.declared);
        }
    }
    answer.saved = job.rows_folder.as_ref().map(|folder| {
        match job
            .source
            .path
            .as_ref()
            .and_then(|path| path.canonicalize().ok())
        {
            Some(path) => {
                run.source = pathdiff::diff_paths(&path, folder)
                    .unwrap_or(path)
                    .display()
                    .to_string()
            }
            None => {
                (run.source, run.source_text) = (job.source.name.clone(), job.source.text().into())
            }
        }
        context
            .state
            .append(folder, &formats::to_row(&run))
            .map_err(|error| format!("its row was NOT saved: {error:#}"))
    });
    answer
}

/// The facts, under the labels that were asked for.
fn observe(job: &Job, notes: &JobDir) -> Run {
    let stage = if notes.status("run").is_some() {
        Stage::Run
    } else {
        Stage::Build
    };
    let (status, gpu) = (
        notes.status(&stage.to_string()),
        Gpu::parse(&notes.stream("gpus.out")).unwrap_or_default(),
    );
    let timed_out = notes.get(&format!("{stage}.timeout")).is_some();
    let setup_failed = notes
        .get("ended")
        .is_none_or(|ended| ended.starts_with("setup"));
    let is_banner = notes
        .status("version")
        .is_some_and(|(status, _)| status == 0);
    Run {
        node: notes.node().unwrap_or_default(),
        env: if job.run.env.is_empty() {
            "b".into()
        } else {
            job.run.env.clone()
        },
        time: format!("{:.0}", jiff::Timestamp::now()),
        banner: if is_banner {
            notes.stream("version.out").trim().into()
        } else {
            String::new()
        },
        device: gpu.name,
        driver: gpu.driver,
        system: notes.get("system").unwrap_or_default(),
        stage: Some(stage),
        exit: status.map(|(status, _)| status).filter(|_| !timed_out),
        seconds: status.map(|(_, seconds)| seconds),
        timed_out,
        build_log: if setup_failed {
            notes.stream("setup.log")
        } else {
            String::new()
        } + &notes.stream("build.err"),
        stdout: notes.stream("run.out"),
        stderr: notes.stream("run.err"),
        ..job.run.clone()
    }
}

/// Why the job says nothing about the compiler, if it does not.
fn obstacle(
    job: &Job,
    notes: &JobDir,
    run: &Run,
    judgement: &Classification,
    is_same: bool,
) -> Option<String> {
    let last_words = |name: &str| {
        let log = notes.stream(name);
        let mut lines = log.lines().filter(|line| !line.trim().is_empty());
        let telling = lines
            .clone()
            .find(|line| text::regex!(r"(?i)error|cancel|unable|not found").is_match(line))
            .or(lines.next_back());
        telling
            .map(|line| format!(": {}", text::clip(&text::one_line(line), 200)))
            .unwrap_or_default()
    };
    let line = VerdictLine::of(run);
    let ended = notes.get("ended");
    Some(match (ended.as_deref(), judgement) {
        (None, _) if notes.get("started").is_none() => {
            format!("the job never started{}", last_words("launcher.log"))
        }
        (None, _) => format!(
            "the job was ended before it finished{}",
            last_words("launcher.log")
        ),
        (Some(ended), _) if ended.starts_with("setup ") => {
            format!("`{}` failed{}", &ended[6..], last_words("setup.log"))
        }
        (Some("no-gpu"), _) => {
            format!(
                "it builds, but no {} is visible on {}",
                job.run.gpu.replace("unknown", "GPU"),
                run.node
            )
        }
        (Some("built"), _) => "it builds, but there is no run command".into(),
        _ if matches!(run.exit, Some(137 | 143)) && !line.is_present() && !is_same => {
            format!("it was killed from outside{}", last_words("launcher.log"))
        }
        (_, Classification::NoVerdict(reason)) => (*reason).into(),
        (_, Classification::Signed(signature)) if signature.outcome == Outcome::Environment => {
            signature.title.clone()
        }
        _ if run.last_stage() == Stage::Build && !is_same && !job.source.missing.is_empty() => {
            format!("{} is missing", text::list(&job.source.missing))
        }
        _ if line.on_host
            && !run.on_host()
            && !(is_same && judgement.outcome() == Outcome::HostFallback) =>
        {
            "it ran on the host, not on the GPU".into()
        }
        (_, Classification::Signed(signature))
            if signature.outcome == Outcome::HostFallback && !is_same =>
        {
            "it ran on the host, not on the GPU".into()
        }
        (_, Classification::Pass) if job.needs_oracle => {
            "it ran, but only the harness that reported it can tell whether the result is right"
                .into()
        }
        (_, Classification::Pass)
            if !run.on_host() && !line.on_device && notes.stream("trace.out").is_empty() =>
        {
            "it passed, but neither the program nor a trace shows that the GPU ran it".into()
        }
        _ => return None,
    })
}

/// Puts the run into the cell of what really ran. Returns whether that is another.
fn relabel(run: &mut Run, notes: &JobDir) -> bool {
    let (asked, real) = (
        run.toolchain(),
        probe::real_toolchain(&run.toolchain(), &run.banner),
    );
    (run.compiler, run.version) = (real.compiler.clone(), real.version.clone());
    // A build that fails never met the GPU.
    let other_gpu = Gpu::parse(&notes.stream("gpus.out"))
        .filter(|gpu| run.last_stage() == Stage::Run && !gpu.is(&run.gpu, &run.arch));
    if let Some(gpu) = &other_gpu {
        (run.gpu, run.arch) = (gpu.label(), gpu.arch.clone());
    }
    asked != real || other_gpu.is_some()
}
