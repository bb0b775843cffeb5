//! The JSON report of LLVM's lit. Its JUnit report holds the same transcripts, so `junit` uses this
//! too.

mod transcript;

use super::{
    document::{self, NumberedRun},
    file::{FileStart, ResultFile},
    format::{Format, ParseError, ReadMethod, Runs},
    harness::{self, HarnessResult},
    json::Fields,
};
use crate::{model::Run, text};
use foldhash::HashMap;
use regex::regex;
use transcript::Transcript;

/// The format of the JSON report of LLVM's lit.
pub struct Lit;

/// The runs of a report, which wait until all the commands of their suite have been seen.
#[derive(Default)]
pub struct Tests {
    runs: Vec<NumberedRun>,
    suites: Vec<String>,
}

/// What a report says of one of lit's tests.
pub struct LitTest<'t> {
    /// Such as `libomptarget :: nvptx64-nvidia-cuda`.
    pub suite: &'t str,
    pub path: &'t str,
    /// Such as `XFAIL`.
    pub code: &'t str,
    pub output: &'t str,
    pub seconds: Option<f64>,
}

impl Format for Lit {
    fn recognises(&self, candidate: &FileStart) -> bool {
        candidate.has_key("__version__") && candidate.has_key("tests")
    }

    fn reading(&self) -> ReadMethod {
        ReadMethod::Whole(read)
    }
}

fn read(file: &ResultFile, runs: &mut Runs) -> Result<(), ParseError> {
    let mut tests = Tests::default();

    let result = document::for_each_record(file, &["tests"], |record| {
        let name = record.value.text("name");
        let (suite, path) = name.rsplit_once(" :: ").unwrap_or(("", &name));
        let test = LitTest {
            suite,
            path,
            code: &record.value.text("code"),
            output: &record.value.text("output"),
            seconds: record.value["elapsed"].as_f64(),
        };
        tests.add(record.line, &test);
    });

    tests.hand_over(runs);
    result
}

impl Tests {
    pub fn add(&mut self, line: u32, test: &LitTest) {
        self.runs.push(NumberedRun {
            line,
            run: test.to_run(),
        });
        self.suites.push(test.suite.into());
    }

    pub fn hand_over(mut self, runs: &mut Runs) {
        let mut by_suite = HashMap::<&str, Vec<&mut Run>>::default();
        for (numbered, suite) in self.runs.iter_mut().zip(&self.suites) {
            by_suite.entry(suite).or_default().push(&mut numbered.run);
        }
        for suite in by_suite.into_values() {
            harness::share_toolchain(suite.into_iter());
        }

        document::add_all(self.runs, runs);
    }
}

impl LitTest<'_> {
    fn to_run(&self) -> Run {
        let (_, configuration) = self.suite.split_once(" :: ").unwrap_or_default();
        let mut run = harness::named_run(&program_name(self.suite, self.path));
        run.observation.seconds = self.seconds;

        let output = text::clean(self.output);
        let transcript = Transcript::parse(&output);
        transcript.give_commands(&mut run);
        label(&mut run, configuration);

        let reason = output.lines().next().unwrap_or_default();
        match self.code {
            "PASS" | "FIXED" => {
                transcript.give_unchecked_output(&mut run.observation);
                HarnessResult::Pass.apply(&mut run, "");
            }
            "FLAKYPASS" => {
                HarnessResult::NotRun.apply(&mut run, "It passed only when lit tried it again.")
            }
            "XPASS" => HarnessResult::UnexpectedPass.apply(&mut run, ""),
            "XFAIL" => HarnessResult::ExpectedFailure.apply(&mut run, ""),
            "UNSUPPORTED" | "SKIPPED" | "EXCLUDED" => HarnessResult::NotRun.apply(&mut run, reason),
            "UNRESOLVED" => HarnessResult::SetupProblem.apply(&mut run, reason),
            // A suite may add codes of its own, and none of them must hide a failure.
            _ => {
                transcript.give_failure(&mut run.observation);
                run.observation.timed_out |= self.code == "TIMEOUT";
            }
        }
        run
    }
}

/// The suite's name may go on with its configuration, which is no part of a program's name.
pub fn program_name(suite: &str, path: &str) -> String {
    let suite = suite.split(" :: ").next().unwrap_or_default();
    format!("{suite}/{path}").trim_start_matches('/').into()
}

/// LLVM's offload suite names its device by a triple, with any further options after it.
fn label(run: &mut Run, configuration: &str) {
    match regex!(r"^((?:nvptx|amdgcn|spirv)\w*-\w+-\w+)-?(.*)").captures(configuration) {
        Some(found) => {
            run.platform.gpu = Some(found[1].into());
            run.commands.variant = text::non_empty(&found[2]);
        }
        None => run.commands.variant = text::non_empty(configuration),
    }
}
