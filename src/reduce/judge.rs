//! Says whether a candidate is still the same failure of a valid program.

use super::{
    Request,
    bench::{self, Bench},
    candidate::Candidate,
    commands,
    edits::Care,
    guards::{self, Guard, Setting},
    journal::{Journal, Place, Verdict},
};
use crate::{
    exec::node,
    model::{Outcome, Run, Stage},
    rerun::Job,
    signature::{Kind, Signature, VerdictLine},
    source::Source,
    text::{self, OrEmpty, regex},
    toolchain,
};
use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use std::sync::Arc;

pub struct Judge {
    pub bench: Bench,
    /// It has no run command if it is the build that fails.
    pub job: Job,
    pub journal: Journal,
    pub workers: usize,
    failure: Failure,
    guards: Vec<Guard>,
    repeat: usize,
}

/// How the original fails here.
struct Failure {
    signature: Arc<Signature>,
    run: Run,
}

impl Judge {
    /// It fails if the original does not fail here, or not every time.
    pub fn new(request: &Request, bench: Bench, original: &Candidate) -> Result<Self> {
        let mut job = request.job.clone();
        if job.original.failed_to_build {
            job.run.commands.run = None;
        }

        let failure = first_failure(&bench, &job, request.options.repeat)?;
        bench::tighten_run_limit(&mut job, &failure.run);
        if !Bench::goes_through_launcher(&job) {
            describe_node(&mut job, &bench)?;
        }

        let mut judge = Self {
            bench,
            job,
            failure,
            journal: Journal::default(),
            guards: Vec::new(),
            repeat: request.options.repeat,
            workers: request.options.workers,
        };
        ensure!(
            judge
                .failing_run(&judge.job, &request.job.source)?
                .is_some(),
            "it is flaky: it failed once, and then it did not. With --repeat N, each candidate gets N runs in which to fail"
        );

        // The guards are chosen on the very lines of the original, whatever we make of them.
        let verbatim = Candidate::of_lines(&request.job);
        judge.guards = guards::choose(
            request,
            judge.setting(),
            &verbatim,
            &judge.failure.signature,
        )?;
        judge.journal = Journal::open(
            request
                .context
                .private_folder()
                .join("reductions")
                .join(judge.fingerprint(request, original)),
        );
        Ok(judge)
    }

    /// Verdicts hold for as long as this stays the same.
    fn fingerprint(&self, request: &Request, original: &Candidate) -> String {
        let script = request
            .options
            .test
            .as_ref()
            .and_then(|path| std::fs::read_to_string(path).ok());
        let facts = [
            &self.failure.signature.id,
            self.job.run.platform.banner.or_empty(),
            self.job.run.commands.run.or_empty(),
            script.or_empty(),
        ];
        text::sha256(format!(
            "{facts:?} {:?} {} {}",
            self.conditions(),
            self.repeat,
            original.digest()
        ))
    }

    pub fn care(&self) -> Care {
        if self.job.run.commands.run.is_some() {
            Care::Run
        } else {
            Care::Build
        }
    }

    pub fn needs_verdict(&self) -> bool {
        self.failure.signature.kind == Kind::Symptom
            && VerdictLine::of(&self.failure.run).is_present()
    }

    pub fn conditions(&self) -> Vec<String> {
        self.guards.iter().map(Guard::describe).collect()
    }

    fn setting(&self) -> Setting<'_> {
        Setting {
            bench: &self.bench,
            job: &self.job,
        }
    }

    /// No candidate is tried twice.
    pub fn verdict(&self, candidate: &Candidate) -> Result<Verdict> {
        let digest = candidate.digest();
        if let Some(known) = self.journal.verdict(&digest) {
            return Ok(known);
        }

        let verdict = self.try_candidate(candidate)?;
        self.journal.note(digest, verdict);
        Ok(verdict)
    }

    fn try_candidate(&self, candidate: &Candidate) -> Result<Verdict> {
        // An allocation costs more than all the guards do.
        let guards_first = Bench::goes_through_launcher(&self.job);
        if guards_first && !self.is_valid(candidate)? {
            return Ok(Verdict::Other);
        }

        let Some(run) = self.failing_run(&self.job_for(candidate), &candidate.source())? else {
            return Ok(Verdict::Other);
        };

        if !guards_first && !self.is_valid(candidate)? {
            return Ok(Verdict::Other);
        }
        Ok(Verdict::Same(place_in(&run.output(), candidate)))
    }

    /// The run that is to be the result's row.
    pub fn confirm(&self, best: &Candidate) -> Result<Run> {
        match self.failing_run(&self.job_for(best), &best.source())? {
            Some(run) => Ok(run),
            None => {
                self.journal.discard();
                bail!(
                    "the reduced program failed before, and now it does not, so it is flaky. Try again with --repeat N"
                )
            }
        }
    }

    /// The run of a candidate that is valid and does not fail at all.
    pub fn passing_run(&self, candidate: &Candidate) -> Result<Option<Run>> {
        let job = self.job_for(candidate);
        let mut passing = None;
        for _ in 0..self.repeat {
            let run = self.bench.run(&job, &candidate.source())?;
            let lacks_verdict = self.care() == Care::Run
                && job.original.printed_verdict
                && !VerdictLine::of(&run).passed;
            if run.observation.exit != Some(0)
                || self.bench.classify(&run).signature().is_some()
                || lacks_verdict
            {
                return Ok(None);
            }
            passing = Some(run);
        }
        Ok(passing)
    }

    fn is_valid(&self, candidate: &Candidate) -> Result<bool> {
        for guard in &self.guards {
            if !guard.is_met(self.setting(), candidate)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn job_for(&self, candidate: &Candidate) -> Job {
        let mut job = self.job.clone();
        job.run.commands.build = Some(candidate.build.clone());
        job
    }

    fn failing_run(&self, job: &Job, source: &Source) -> Result<Option<Run>> {
        for _ in 0..self.repeat {
            let run = self.bench.run(job, source)?;
            if self.is_same_failure(&run) {
                return Ok(Some(run));
            }
            if self.care() == Care::Run && run.observation.stage == Some(Stage::Build) {
                break;
            }
        }
        Ok(None)
    }

    fn is_same_failure(&self, run: &Run) -> bool {
        let Failure {
            signature: original,
            run: original_run,
        } = &self.failure;
        let classification = self.bench.classify(run);
        let Some(signature) = classification
            .signature()
            .filter(|own| own.id == original.id)
        else {
            return false;
        };

        // A signature leaves out the program's own names, and for a link error they are the point.
        if original.outcome == Outcome::LinkError && !commands::links(run.commands.build.or_empty())
        {
            return false;
        }
        if original.kind == Kind::Cause {
            return original.outcome != Outcome::LinkError || signature.title == original.title;
        }

        let verdict = VerdictLine::of(original_run);
        let ends_alike = verdict.is_present() || run.ending() == original_run.ending();
        run.last_stage() == original_run.last_stage()
            && VerdictLine::of(run) == verdict
            && ends_alike
    }
}

fn first_failure(bench: &Bench, job: &Job, repeat: usize) -> Result<Failure> {
    ensure!(
        !job.original.needs_oracle,
        "only its harness can tell that it fails, so no candidate could be judged. Make it print a verdict line, or give its row `expected`"
    );

    let mut seen = String::new();
    for _ in 0..repeat {
        let run = bench.run(job, &job.source)?;
        seen = match bench.classify(&run).signature() {
            Some(signature) if job.same_signatures.contains(&signature.id) => {
                return Ok(Failure {
                    signature: signature.clone(),
                    run,
                });
            }
            Some(other) => format!(
                "it gives another failure ({}: {})",
                other.outcome, other.title
            ),
            None if run.commands.run.is_none() => "it builds".into(),
            None => "it passes".into(),
        };
    }

    let lacks_gpu = job.run.commands.run.is_some()
        && !job.run.on_host()
        && job.launcher.is_none()
        && node::gpu().is_none();
    let hint = if lacks_gpu {
        "This node has no GPU, and the site file has no launcher for it"
    } else {
        "Choose a cell with --toolchain and --target or, if it is flaky, give --repeat N"
    };
    bail!(
        "{} does not show the failure here: {seen}. {hint}",
        job.label()
    )
}

/// The rows are to say what really ran.
fn describe_node(job: &mut Job, bench: &Bench) -> Result<()> {
    let commands = &job.run.commands;
    let variables = bench.variables(&commands.setup)?;
    let banner = toolchain::version_command(commands.build.or_empty())
        .map(|command| node::ask_with(&command, &variables));
    let mut gpu = None;
    if commands.run.is_some() && !job.run.on_host() {
        gpu = node::gpu();
    }

    let platform = &mut job.run.platform;
    platform.banner = banner.and_then(text::non_empty);
    platform.node = Some(node::name());
    platform.system = node::system();
    if let Some(gpu) = gpu {
        platform.device = text::non_empty(&gpu.name);
        platform.driver = text::non_empty(&gpu.driver);
    }
    Ok(())
}

/// The line that the error is about, or else the first that the log names.
fn place_in(log: &str, candidate: &Candidate) -> Option<Place> {
    let lines = log.lines().sorted_by_key(|line| !line.contains("error"));
    lines
        .flat_map(|line| regex!(r"(?<file>[\w.+-]+):(?<line>\d+)").captures_iter(line))
        .find_map(|found| {
            let file = candidate
                .files
                .iter()
                .position(|file| text::base_name(&file.name) == &found["file"])?;
            Some(Place {
                file,
                line: found["line"].parse().ok()?,
            })
        })
}
