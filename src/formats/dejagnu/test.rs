//! The checks of one source with one set of options, and the run that they amount to.

use super::{
    line::{CheckStatus, ResultLine},
    log::LoggedFailure,
};
use crate::{
    formats::harness::{self, HarnessResult},
    model::{HOST, Lang, Model, Run, Stage, Toolchain},
    text,
};
use itertools::Itertools;
use regex::regex;
use std::{collections::BTreeMap, path::Path, sync::Arc};

/// How many of a test's failing checks are quoted.
const QUOTED_CHECKS: usize = 20;

/// The board that adds nothing to a variant's label.
const USUAL_BOARD: &str = "unix";

/// The checks of one source with one set of options, which amount to one run.
pub struct DejaGnuTest {
    pub name: String,
    pub line: u32,
    /// The file stops here, so a pass may be only that of its first check.
    pub may_lack_checks: bool,
    pub timed_out: bool,
    options: String,
    /// What its checks say, the one that hides least first.
    checks: BTreeMap<Standing, Checks>,
    was_executed: bool,
}

/// The checks of a test that say the same of it.
#[derive(Default)]
struct Checks {
    names: Vec<String>,
    logged: Option<Arc<LoggedFailure>>,
}

/// What a check says of the whole test, from the weightiest to the lightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    BuildFails,
    ExecutionFails,
    /// Such as a scan of the compiler's output.
    OtherCheckFails,
    /// DejaGnu could not go on with the test.
    Error,
    ExpectedFailure,
    Unresolved,
    NotExecuted,
    UnexpectedPass,
    Pass,
    /// A lesser check was skipped, or fails as expected.
    Nothing,
}

impl Standing {
    fn of(result: &ResultLine) -> Self {
        let is_main_check =
            result.is_of_execution() || result.is_of_build() || result.check.is_empty();

        match result.status {
            CheckStatus::Fail if result.is_of_execution() || result.check.is_empty() => {
                Self::ExecutionFails
            }
            CheckStatus::Fail if result.is_of_build() => Self::BuildFails,
            CheckStatus::Fail => Self::OtherCheckFails,
            CheckStatus::UnexpectedPass => Self::UnexpectedPass,
            CheckStatus::Unresolved => Self::Unresolved,
            CheckStatus::Error => Self::Error,
            CheckStatus::Pass => Self::Pass,
            CheckStatus::ExpectedFailure | CheckStatus::NotRun if !is_main_check => Self::Nothing,
            CheckStatus::ExpectedFailure => Self::ExpectedFailure,
            CheckStatus::NotRun => Self::NotExecuted,
        }
    }
}

impl DejaGnuTest {
    pub fn new(first: &ResultLine, line: u32) -> Self {
        Self {
            name: first.name.into(),
            line,
            may_lack_checks: false,
            timed_out: false,
            options: first.options.clone(),
            checks: BTreeMap::new(),
            was_executed: false,
        }
    }

    pub fn add(&mut self, result: &ResultLine, logged: Option<&Arc<LoggedFailure>>) {
        let has_outcome = matches!(
            result.status,
            CheckStatus::Pass | CheckStatus::Fail | CheckStatus::UnexpectedPass
        );
        self.was_executed |= result.is_of_execution() && has_outcome;

        let mut standing = Standing::of(result);
        if standing == Standing::Pass && result.is_of_execution() && logged.is_some() {
            // The log keeps a pass only if the program has printed that it failed.
            standing = Standing::ExecutionFails;
        }

        let checks = self.checks.entry(standing).or_default();
        if checks.names.is_empty() {
            checks.logged = logged.cloned();
        }
        if standing != Standing::Pass && checks.names.len() < QUOTED_CHECKS {
            let name = if standing == Standing::Error {
                result.text
            } else {
                result.check
            };
            checks.names.push(name.into());
        }
    }

    /// A mere warning fails the check for excess errors, and the program is built all the same.
    fn has_only_warned(&self, checks: &Checks) -> bool {
        let log = checks
            .logged
            .as_ref()
            .map_or("", |logged| &logged.build_log);
        let has_only_warnings =
            regex!("[Ww]arning: ").is_match(log) && !regex!("[Ee]rror|sorry").is_match(log);
        (self.was_executed || has_only_warnings)
            && self.crash_in(checks).is_empty()
            && !self.timed_out
    }

    pub fn to_run(&self, board: &str, toolchain: &Toolchain, folder: &Path) -> Run {
        let weighed = self
            .checks
            .iter()
            .map(|(&standing, checks)| match standing {
                Standing::BuildFails if self.has_only_warned(checks) => {
                    (Standing::OtherCheckFails, checks)
                }
                _ => (standing, checks),
            });
        let (standing, deciding) = weighed
            .min_by_key(|(standing, _)| *standing)
            .expect("a test has a check");

        let mut run = harness::named_run(&self.name);
        if let Some(logged) = deciding
            .logged
            .as_ref()
            .filter(|logged| !logged.command.is_empty())
        {
            let execution =
                harness::output_of(&logged.command).filter(|output| output.ends_with(".exe"));
            let build = &logged.command;
            harness::take_commands(&mut run, build, execution.as_deref(), Some(folder));
        }

        run.platform.compiler.clone_from(&toolchain.compiler);
        run.platform.version = Some(toolchain.version.clone());
        self.label(&mut run, board);

        let checks = deciding.names.join("; ");
        match standing {
            Standing::BuildFails | Standing::ExecutionFails | Standing::OtherCheckFails => {
                self.fail(&mut run, standing, deciding)
            }
            Standing::Pass | Standing::UnexpectedPass if self.may_lack_checks => {
                HarnessResult::NotRun.apply(&mut run, "The file ends before this test may have.");
            }
            Standing::Pass => HarnessResult::Pass.apply(&mut run, ""),
            Standing::UnexpectedPass => HarnessResult::UnexpectedPass.apply(&mut run, &checks),
            Standing::ExpectedFailure => HarnessResult::ExpectedFailure.apply(&mut run, &checks),
            Standing::Error => {
                HarnessResult::SetupProblem.apply(&mut run, &format!("DejaGnu: {checks}"))
            }
            Standing::Unresolved => {
                HarnessResult::SetupProblem.apply(&mut run, "DejaGnu leaves the test unresolved")
            }
            Standing::NotExecuted | Standing::Nothing => {
                HarnessResult::NotRun.apply(&mut run, &checks)
            }
        }
        run
    }

    /// The flags that choose the device make the target, and the others the variant.
    fn label(&self, run: &mut Run, board: &str) {
        let flags = board
            .split('/')
            .filter(|&part| part != USUAL_BOARD)
            .chain(self.options.split(' '));
        let names_device =
            |flag: &&str| regex!(r"^-foffload=|^-DACC_(?:DEVICE_TYPE_|MEM_SHARED)").is_match(flag);
        let (of_device, others): (Vec<&str>, Vec<&str>) = flags
            .filter(|flag| !flag.is_empty())
            .partition(names_device);

        run.commands.variant = text::non_empty(others.join(" "));
        let target = of_device
            .iter()
            .filter_map(|flag| flag.strip_prefix("-foffload="))
            .rfind(|name| !name.starts_with('-'));
        run.platform.gpu = target.map(|name| {
            if name == "disable" {
                HOST.into()
            } else {
                name.into()
            }
        });

        // One source may be built as both C and C++, which the suite's folder tells.
        let suite = self.name.split('/').next().unwrap_or_default();
        if suite.contains("++") || self.name.ends_with(".C") {
            run.program.lang = Some(Lang::Cxx);
        }
        if self.name.contains("oacc") {
            run.program.model = Some(Model::Openacc);
        }
    }

    fn fail(&self, run: &mut Run, standing: Standing, failing: &Checks) {
        let logged = failing.logged.clone().unwrap_or_default();
        let checks = failing
            .names
            .iter()
            .map(|check| format!("FAIL: {check}"))
            .join("\n");
        let seen = &mut run.observation;
        seen.remark = Some(text::one_line(&checks));
        seen.build_log.clone_from(&logged.build_log);
        seen.timed_out = self.timed_out
            || [&logged.build_log, &logged.run_output]
                .iter()
                .any(|text| text.contains("program timed out"));

        // DejaGnu records no exit status of a program.
        seen.stage = Some(Stage::Run);
        seen.exit = Some(1);
        if standing == Standing::BuildFails {
            seen.stage = Some(Stage::Build);
            seen.exit = logged.build_status.or(Some(1));
            if failing.logged.is_none() {
                seen.build_log = self.crash_in(failing);
            }
        } else if standing == Standing::ExecutionFails {
            seen.stdout.clone_from(&logged.run_output);
        } else {
            seen.stdout = checks;
            seen.exit = Some(0);
            harness::call_wrong_answer(seen);
        }
    }

    /// A summary names a compiler's crash, as in `(internal compiler error: in f, at g.cc:1)`.
    fn crash_in(&self, checks: &Checks) -> String {
        let crash = checks
            .names
            .iter()
            .find_map(|check| regex!(r"\((internal compiler error)(:.*)?\)").captures(check));
        let Some(found) = crash else {
            return String::new();
        };

        let detail = found.get(2).map_or(": unknown", |detail| detail.as_str());
        format!("{}: {}{detail}\n", self.name, &found[1])
    }
}
