//! One result line, such as `FAIL: libgomp.c/target-1.c -O2 execution test`.

use crate::{model::Lang, text};
use regex::regex;

/// The options whose value is a word of its own.
const OPTIONS_WITH_VALUE: [&str; 3] = ["--param", "-include", "-x"];

/// One line of a DejaGnu summary, which gives the result of one check.
pub struct ResultLine<'l> {
    pub status: CheckStatus,
    /// All that follows the status.
    pub text: &'l str,
    /// The source file, or else the whole text.
    pub name: &'l str,
    pub names_a_source: bool,
    pub options: String,
    /// Such as `execution test`.
    pub check: &'l str,
}

/// The word that a line of a DejaGnu summary opens with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CheckStatus {
    Pass,
    Fail,
    UnexpectedPass,
    ExpectedFailure,
    Unresolved,
    NotRun,
    /// DejaGnu itself could not go on with a test, or with a whole file of them.
    Error,
}

/// What ties a failure in a summary to its place in the log.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FailureKey {
    board: String,
    text: String,
}

impl<'l> ResultLine<'l> {
    pub fn parse(line: &'l str) -> Option<Self> {
        let (word, text) = line.split_once(": ")?;
        let status = match word {
            "PASS" => CheckStatus::Pass,
            "FAIL" => CheckStatus::Fail,
            "XPASS" | "KPASS" => CheckStatus::UnexpectedPass,
            "XFAIL" | "KFAIL" => CheckStatus::ExpectedFailure,
            "UNRESOLVED" => CheckStatus::Unresolved,
            "ERROR" => CheckStatus::Error,
            "UNSUPPORTED" | "UNTESTED" => CheckStatus::NotRun,
            _ => return None,
        };

        let text = text.trim();
        let first_word = text.split_whitespace().next()?;
        let mut name = first_word.trim_end_matches(',');
        if status == CheckStatus::Error
            && let Some(file) = name.strip_suffix(':')
            && Lang::of_file(file).is_some()
        {
            name = file;
        }

        let names_a_source =
            Lang::of_file(name).is_some() || (name.contains('/') && !name.ends_with(':'));
        let mut result = Self {
            status,
            text,
            name: text,
            names_a_source,
            options: String::new(),
            check: "",
        };
        if !names_a_source {
            return Some(result);
        }

        let mut options = Vec::new();

        for word in text[first_word.len()..].split_whitespace() {
            let is_value = options
                .last()
                .is_some_and(|last| OPTIONS_WITH_VALUE.contains(last));
            if !word.starts_with('-') && !is_value {
                result.check = &text[text::offset_in(text, word)..];
                break;
            }
            options.push(word);
        }

        result.name = name;
        result.options = options.join(" ");
        Some(result)
    }

    /// Whether it is about running the program, as opposed to building it.
    pub fn is_of_execution(&self) -> bool {
        self.check.contains("execut") && !self.check.contains("produce executable")
    }

    /// Whether it is about the compiler's accepting the program.
    pub fn is_of_build(&self) -> bool {
        regex!(r"test for excess errors|internal compiler error|\b(?:compilation|compile|assemble|link)\b").is_match(self.check)
            && !self.check.starts_with("scan")
    }
}

impl FailureKey {
    pub fn new(board: &str, result: &ResultLine) -> Self {
        Self {
            board: board.into(),
            text: result.text.into(),
        }
    }
}
