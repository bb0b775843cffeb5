//! Finds the commands and the output of a summary's failures in its log, which may be very large.

use super::{
    board_of, for_each_line,
    line::{CheckStatus, FailureKey, ResultLine},
};
use crate::{
    formats::{
        format::ParseError,
        harness::{self},
    },
    model::{Toolchain, VerdictLine},
    signature::{self, KEPT_OF_EACH_END, KeptOutput, Rules},
    text, toolchain,
};
use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use regex::regex;
use std::{
    collections::VecDeque,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

/// Probes of the target's abilities may come between a test's command and its verdict.
const REMEMBERED_COMMANDS: usize = 8;

/// Once a log's failures have taken this many bytes, further ones keep only their deciding lines, and
/// `SHORT_TEXT` of each end.
const TEXT_BUDGET: usize = 32 << 20;
const SHORT_TEXT: usize = 600;

/// A campaign and its baseline, each with a few tools.
const CACHED_LOGS: usize = 4;

/// The commands and the output that a DejaGnu log has for the failures of its summary.
#[derive(Default)]
pub struct DejaGnuLog {
    pub failures: HashMap<FailureKey, Arc<LoggedFailure>>,
    pub toolchain: Option<Toolchain>,
    pub problem: Option<ParseError>,
}

/// How one failing test was built, and what it printed.
#[derive(Default)]
pub struct LoggedFailure {
    pub command: String,
    pub build_log: String,
    pub build_status: Option<i64>,
    pub run_output: String,
}

/// The logs that were read last, since a summary is read again whenever one of its runs is shown.
#[derive(Default)]
pub struct LogCache {
    logs: Mutex<VecDeque<CachedLog>>,
}

struct CachedLog {
    path: PathBuf,
    modified: Option<SystemTime>,
    wanted: HashSet<FailureKey>,
    log: Arc<DejaGnuLog>,
}

#[derive(Default)]
struct LoggedCommand {
    text: String,
    output: KeptOutput,
    status: Option<i64>,
}

/// Whose output the next line is.
#[derive(Default, PartialEq, Eq)]
enum Speaker {
    Compiler,
    #[default]
    Program,
    Harness,
}

#[derive(Default)]
struct Scanner {
    log: DejaGnuLog,
    board: String,
    /// The newest last.
    commands: VecDeque<LoggedCommand>,
    run_output: KeptOutput,
    speaker: Speaker,
    bytes_kept: usize,
}

impl LogCache {
    pub fn read(
        &self,
        path: &Path,
        wanted: &HashSet<FailureKey>,
        rules: &Rules,
    ) -> Arc<DejaGnuLog> {
        let modified = fs::metadata(path)
            .and_then(|metadata| metadata.modified())
            .ok();
        let mut logs = self.logs.lock();

        let is_current = |cached: &&CachedLog| {
            cached.path == path && cached.modified == modified && cached.wanted == *wanted
        };
        if let Some(cached) = logs.iter().find(is_current) {
            return cached.log.clone();
        }

        logs.retain(|cached| cached.path != path);
        logs.truncate(CACHED_LOGS - 1);
        let log = Arc::new(scan(path, wanted, rules));
        logs.push_front(CachedLog {
            path: path.into(),
            modified,
            wanted: wanted.clone(),
            log: log.clone(),
        });
        log
    }
}

fn scan(path: &Path, wanted: &HashSet<FailureKey>, rules: &Rules) -> DejaGnuLog {
    let mut scanner = Scanner::default();

    let result = for_each_line(path, |line| scanner.take(&line.text, wanted, rules));
    if let Err(ParseError::Unreadable { line, cause }) = result {
        let place = line
            .map(|line| format!(" from line {line} on"))
            .unwrap_or_default();
        let cause = format!("its log {} cannot be read{place}: {cause}", path.display());
        scanner.log.problem = Some(ParseError::unreadable(cause));
    }
    scanner.log
}

impl Scanner {
    fn take(&mut self, line: &str, wanted: &HashSet<FailureKey>, rules: &Rules) {
        if let Some(command) = line.strip_prefix("Executing on host: ") {
            self.start_command(command);
        } else if line.starts_with("spawn ") {
            // A compiler's command is echoed once more.
            if self.speaker != Speaker::Compiler || line.starts_with("spawn [open") {
                self.start_program();
            }
        } else if line.starts_with("Execution timeout is")
            || line.starts_with("Setting LD_LIBRARY_PATH")
        {
            self.start_program();
        } else if let Some(board) = board_of(line) {
            self.board = board.into();
        } else if !self.take_result(line, wanted, rules) {
            self.take_output(line, rules);
        }
    }

    fn start_command(&mut self, command: &str) {
        // Some suites start their programs as they start a compiler.
        if command.starts_with("./") && harness::output_of(command).is_none() {
            return self.start_program();
        }
        if self.commands.len() == REMEMBERED_COMMANDS {
            self.commands.pop_front();
        }

        let text = command
            .rsplit_once("(timeout = ")
            .map_or(command, |(text, _)| text);
        self.commands.push_back(LoggedCommand {
            text: text.trim().into(),
            ..LoggedCommand::default()
        });
        self.speaker = Speaker::Compiler;
    }

    fn start_program(&mut self) {
        self.run_output = KeptOutput::default();
        self.speaker = Speaker::Program;
    }

    /// Returns whether the line is a verdict of the harness, and not a program's own output.
    fn take_result(&mut self, line: &str, wanted: &HashSet<FailureKey>, rules: &Rules) -> bool {
        let Some(result) =
            ResultLine::parse(line).filter(|result| result.status != CheckStatus::Error)
        else {
            return false;
        };

        let mut is_wanted = false;
        if result.status == CheckStatus::Fail || self.has_failed_unnoticed(&result) {
            let key = FailureKey::new(&self.board, &result);
            is_wanted = wanted.contains(&key) || result.status == CheckStatus::Pass;
            if is_wanted && !self.log.failures.contains_key(&key) {
                let failure = self.failure_of(&result, rules);
                self.log.failures.insert(key, Arc::new(failure));
            }
        }

        if result.names_a_source {
            self.speaker = Speaker::Harness;
        } else if is_wanted || self.commands.is_empty() {
            // A suite that names no sources may print anything before its next verdict.
            self.start_program();
        } else {
            return false;
        }
        true
    }

    /// DejaGnu goes by the exit status, so it passes a program that only prints that it has failed.
    /// An error message proves nothing here, since the test may be one that has to abort.
    fn has_failed_unnoticed(&self, result: &ResultLine) -> bool {
        result.status == CheckStatus::Pass
            && result.is_of_execution()
            && VerdictLine::in_text(self.run_output.text()).failed
    }

    fn take_output(&mut self, line: &str, rules: &Rules) {
        if self.log.toolchain.is_none() && line.contains(" version ") {
            self.log.toolchain = toolchain::from_banner(line);
        }

        if self.speaker == Speaker::Program {
            self.run_output.push_line(line, rules);
        } else if self.speaker == Speaker::Compiler
            && let Some(command) = self.commands.back_mut()
        {
            match line.strip_prefix("compiler exited with status ") {
                Some(status) => command.status = status.trim().parse().ok(),
                None => command.output.push_line(line, rules),
            }
        }
    }

    fn failure_of(&mut self, result: &ResultLine, rules: &Rules) -> LoggedFailure {
        let file_name = text::base_name(result.name);
        let own = self
            .commands
            .iter()
            .rfind(|command| command.text.contains(file_name));
        let command = own.or(self.commands.back());

        let is_over_budget = self.bytes_kept > TEXT_BUDGET;
        let end_bytes = if is_over_budget {
            SHORT_TEXT
        } else {
            KEPT_OF_EACH_END
        };
        let keep = |text: &str| signature::abridge(text, end_bytes, rules).into_owned();
        let mut failure = LoggedFailure::default();
        if let Some(command) = command {
            failure.build_log = keep(command.output.text());
            failure.build_status = command.status;

            // Half a command would be worse than none.
            if !is_over_budget {
                failure.command = regex!(" {2,}").replace_all(&command.text, " ").into();
            }
        }
        if !result.is_of_build() {
            failure.run_output = keep(self.run_output.text());
        }

        self.bytes_kept +=
            failure.command.len() + failure.build_log.len() + failure.run_output.len();
        failure
    }
}
