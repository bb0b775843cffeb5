//! ReFrame's run report, with the scripts and the output files that it names.

use super::{
    document::{self, NumberedRun},
    file::{FileStart, ResultFile},
    format::{Format, ParseError, ReadMethod, Runs},
    harness::{self, HarnessResult},
    json::Fields,
};
use crate::{
    model::{Environment, Observation, Run, Stage, UNKNOWN},
    signature::{self, KEPT_OF_EACH_END, KeptOutput, Rules},
    text::{self, OrEmpty},
    toolchain, watch,
};
use foldhash::HashMap;
use itertools::Itertools;
use regex::regex;
use serde_json::Value;
use std::path::{Path, PathBuf};

/// The format of ReFrame's run report.
pub struct ReFrame;

/// One try of one test, in one environment on one partition.
struct ReFrameCase<'c> {
    fields: &'c Value,
    /// The folder with its files, if that is still there.
    folder: Option<PathBuf>,
    rules: &'c Rules,
}

impl Format for ReFrame {
    fn recognises(&self, candidate: &FileStart) -> bool {
        candidate.has_key("session_info")
            && (candidate.has_key("testcases") || candidate.has_key("data_version"))
    }

    fn reading(&self) -> ReadMethod {
        ReadMethod::Whole(read)
    }
}

fn read(file: &ResultFile, runs: &mut Runs) -> Result<(), ParseError> {
    let report_folder = std::path::absolute(&file.path)
        .unwrap_or_default()
        .with_file_name("");
    let mut found = Vec::new();
    let mut environments = Vec::new();

    let result = document::for_each_record(file, &["runs", "testcases"], |record| {
        let case = ReFrameCase::new(&record.value, &report_folder, &file.rules);
        found.push(NumberedRun {
            line: record.line,
            run: case.to_run(),
        });
        environments.push(record.value.first_of(&["environ", "environment"]));
    });

    let mut by_environment = HashMap::<&str, Vec<&mut Run>>::default();
    for (numbered, environment) in found.iter_mut().zip(&environments) {
        by_environment
            .entry(environment.or_empty())
            .or_default()
            .push(&mut numbered.run);
    }
    for (environment, own) in by_environment {
        name_toolchains(environment, own);
    }

    for NumberedRun { line, run } in &found {
        runs.add(*line, run);
    }
    result
}

/// The name of the programming environment stands for whatever the scripts do not tell.
fn name_toolchains(environment: &str, mut runs: Vec<&mut Run>) {
    harness::share_toolchain(runs.iter_mut().map(|run| &mut **run));
    if environment.is_empty() {
        return;
    }

    for run in runs {
        let platform = &mut run.platform;
        if toolchain::compiler(&platform.compiler).is_none() {
            platform.compiler = environment.into();
            platform.version = None;
        } else if platform.version.or_empty() == UNKNOWN {
            platform.version = Some(environment.into());
        }
    }
}

impl<'c> ReFrameCase<'c> {
    fn new(fields: &'c Value, report_folder: &Path, rules: &'c Rules) -> Self {
        // A test that passes has its files moved.
        let folders = ["stagedir", "outputdir"].map(|key| fields.optional(key));
        let mut found = folders
            .iter()
            .flatten()
            .filter_map(|folder| relocated(Path::new(folder), report_folder));
        let folder = found.find(|folder| !watch::files_in(folder).is_empty());

        Self {
            fields,
            folder,
            rules,
        }
    }

    fn to_run(&self) -> Run {
        let fields = self.fields;
        let mut run = harness::named_run(fields.first_of(&["display_name", "name"]).or_empty());
        self.give_commands(&mut run);

        // Until the user names their GPUs, each partition has a column of its own.
        let place = [fields.optional("system"), fields.optional("partition")];
        run.platform.mode = text::non_empty(place.iter().flatten().join(":"));
        run.platform.node = fields
            .texts("job_nodelist")
            .into_iter()
            .chain(fields.texts("nodelist"))
            .next();

        let seen = &mut run.observation;
        seen.seconds = fields["time_run"].as_f64();
        seen.time = fields.optional("job_completion_time");
        seen.build_log = self.named_file("build_stderr") + &self.named_file("build_stdout");
        seen.stdout = self.named_file("job_stdout");
        seen.stderr = self.named_file("job_stderr");
        if fields.int("run_index").is_some_and(|index| index > 0) {
            seen.environment = Some(Environment::Repeat);
        }

        let reason = fields.text("fail_reason");
        let phase = fields.text("fail_phase");

        // A scheduler may refuse the job. A test that is only slow has not gone wrong.
        let is_of_setup = regex!("^(?:startup|setup|cleanup|performance)$").is_match(&phase)
            || (phase.starts_with("run") && self.had_no_job());
        match fields.text("result").as_str() {
            "pass" | "success" | "xpass" if self.had_no_job() => self.pass_without_job(&mut run),
            "pass" | "success" => {
                run.observation.exit = fields.int("job_exitcode");
                HarnessResult::Pass.apply(&mut run, "");
            }
            "xpass" => HarnessResult::UnexpectedPass.apply(&mut run, &reason),
            "xfail" => HarnessResult::ExpectedFailure.apply(&mut run, &reason),
            "" | "skip" | "skipped" | "abort" | "aborted" | "fail_deps" => {
                HarnessResult::NotRun.apply(&mut run, &reason)
            }
            _ if is_of_setup => HarnessResult::SetupProblem.apply(&mut run, &reason),
            _ => self.fail(&mut run.observation, &reason),
        }
        run
    }

    fn had_no_job(&self) -> bool {
        self.fields.get("jobid").is_some_and(Value::is_null)
            && self.fields.int("job_exitcode").is_none()
    }

    /// Either the test is only meant to be built, or it was a dry run, which writes only the scripts.
    fn pass_without_job(&self, run: &mut Run) {
        HarnessResult::NotRun.apply(run, "ReFrame has run no job for it.");

        let build_output = self.fields.text("build_stdout");
        let has_built = self
            .folder
            .as_ref()
            .is_some_and(|folder| folder.join(text::base_name(&build_output)).is_file());
        if has_built {
            run.observation.stage = Some(Stage::Build);
            run.observation.exit = Some(0);
        }
    }

    fn fail(&self, seen: &mut Observation, reason: &str) {
        seen.remark = text::non_empty(reason);
        seen.timed_out = regex!(r"(?i)timed out|time limit").is_match(reason);

        if self.fields.text("fail_phase").starts_with("compile") {
            seen.stage = Some(Stage::Build);
            seen.exit = Some(1);
            return;
        }

        seen.stage = Some(Stage::Run);
        seen.exit = self.fields.int("job_exitcode").or(Some(1));
        if seen.exit == Some(0) && !seen.timed_out {
            harness::call_wrong_answer(seen);
        }
    }

    fn give_commands(&self, run: &mut Run) {
        let build_script = self.script_lines("rfm_build.sh");
        let is_setup =
            |line: &&String| regex!(r"^(?:module|export|source|\.|spack|ml) ").is_match(line);
        let build = build_script
            .iter()
            .filter(|line| !is_setup(line))
            .join(" && ");

        // A build through make needs more of its folder than we would copy.
        if harness::driver_in(&build).is_some() {
            let job_script = self.script_lines("rfm_job.sh");
            let execution =
                text::non_empty(job_script.iter().filter(|line| !is_setup(line)).join("; "));

            harness::take_commands(run, &build, execution.as_deref(), self.folder.as_deref());
            run.commands.setup = build_script
                .iter()
                .chain(&job_script)
                .filter(is_setup)
                .unique()
                .cloned()
                .collect();
        }

        // The stage folder may be gone, while the test's own copy of the source is not.
        let is_staged = run
            .program
            .source
            .as_ref()
            .is_some_and(|path| Path::new(path).is_file());
        if !is_staged && let Some(source) = self.fields.optional("sourcepath") {
            let path = Path::new(&self.fields.text("prefix"))
                .join(self.fields.text("sourcesdir"))
                .join(source);
            run.program.source = Some(path.to_string_lossy().into());
        }
    }

    /// Its commands, without the error handler that ReFrame puts before them.
    fn script_lines(&self, name: &str) -> Vec<String> {
        let script = self.file(name);
        let commands = script
            .rsplit_once("trap _onerror ERR")
            .map_or(&*script, |(_, commands)| commands);

        let lines = commands.lines().map(str::trim);
        lines
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(Into::into)
            .collect()
    }

    fn named_file(&self, key: &str) -> String {
        self.file(text::base_name(&self.fields.text(key)))
    }

    /// Empty if it has been purged.
    fn file(&self, name: &str) -> String {
        let Some(folder) = &self.folder else {
            return String::new();
        };

        let mut output = KeptOutput::default();
        harness::for_each_line(&folder.join(name), |line| {
            output.push_line(&line.text, self.rules)
        })
        .ok();
        signature::abridge(output.text(), KEPT_OF_EACH_END, self.rules).into()
    }
}

/// A folder where the report says, or else where it lies after being copied along with the report.
fn relocated(folder: &Path, report_folder: &Path) -> Option<PathBuf> {
    let parts = folder.iter().collect_vec();

    // Its last two parts are the environment and the test, and less than that could be another's.
    let endings = (1..parts.len().saturating_sub(1))
        .map(|start| report_folder.join(parts[start..].iter().collect::<PathBuf>()));
    endings.chain([folder.into()]).find(|path| path.is_dir())
}
