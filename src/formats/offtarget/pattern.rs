//! The patterns of a check case, such as `compile:undefined symbol`, and the observations that
//! they are matched against.

use crate::model::Expectation;
use fancy_regex::Regex;
use regex::regex;

/// A check row's `obs`: a line that says how it ended, and then what it printed.
#[derive(Clone, Copy)]
pub struct Obs<'a> {
    pub whole: &'a str,
    /// Such as `RUN_FAIL rc=139 signal=11`.
    pub ending: &'a str,
    pub output: &'a str,
}

impl<'a> Obs<'a> {
    pub fn of(row: &'a serde_json::Value) -> Self {
        let whole = row["obs"].as_str().unwrap_or_default();
        let (ending, output) = whole.split_once('\n').unwrap_or((whole, ""));
        Self {
            whole,
            ending,
            output,
        }
    }

    pub fn ended_with(self, word: &str) -> bool {
        self.ending.starts_with(word)
    }

    pub fn has_signal(self) -> bool {
        self.ending.contains("signal=")
    }
}

/// A pattern of a check case, such as `compile:undefined symbol`.
pub struct CasePattern {
    kind: PatternKind,
    argument: String,
    regex: Option<Regex>,
}

/// What comes before the colon.
#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum PatternKind {
    /// It ran, and its own check did not fail.
    Ok,
    /// It ran and printed this text.
    Out,
    /// It ran and printed something that matches.
    OutRe,
    Compile,
    Crash,
    /// The build timed out.
    Hang,
    RunHang,
    /// Anything in the observation matches.
    Re,
    /// It ended without a signal, and the observation matches.
    Wrong,
}

impl CasePattern {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (kind, argument) = text.split_once(':').unwrap_or((text, ""));
        let kind = kind
            .parse()
            .map_err(|_| format!("pattern {text:?} is of an unknown kind"))?;

        let takes_regex = !matches!(
            kind,
            PatternKind::Ok | PatternKind::Out | PatternKind::Hang | PatternKind::RunHang
        );
        let mut regex = None;
        if takes_regex && !argument.is_empty() {
            let compiled = Regex::new(&from_python(argument));
            regex = Some(compiled.map_err(|error| format!("pattern {text:?}: {error}"))?);
        }

        Ok(Self {
            kind,
            argument: argument.into(),
            regex,
        })
    }

    /// None if the search gave up.
    pub fn matches(&self, obs: Obs) -> Option<bool> {
        let ran = obs.ended_with("RUN_OK");
        let failed = obs.ended_with("RUN_FAIL");

        Some(match self.kind {
            PatternKind::Ok => ran && !obs.output.contains("check=fail"),
            PatternKind::Out => ran && obs.output.contains(&self.argument),
            PatternKind::OutRe => ran && self.is_in(obs.output)?,
            PatternKind::Compile => obs.ended_with("COMPILE_FAIL") && self.is_in(obs.output)?,
            PatternKind::Crash => failed && (self.argument == "." || self.is_in(obs.output)?),
            PatternKind::Hang => obs.ended_with("COMPILE_TIMEOUT"),
            PatternKind::RunHang => obs.ended_with("RUN_TIMEOUT"),
            PatternKind::Re => self.is_in(obs.whole)?,
            PatternKind::Wrong => {
                (ran || (failed && !obs.has_signal())) && self.is_in(obs.whole)?
            }
        })
    }

    /// None for the kinds that describe a symptom.
    pub fn to_expectation(&self) -> Option<Expectation> {
        match self.kind {
            PatternKind::Ok => Some(Expectation::Output(r"(?s)\A(?!.*check=fail)".into())),
            PatternKind::Out => Some(Expectation::Output(regex::escape(&self.argument))),
            PatternKind::OutRe => Some(Expectation::Output(from_python(&self.argument))),
            PatternKind::Re => Some(Expectation::Result(from_python(&self.argument))),
            PatternKind::Crash => {
                let message = from_python(&self.argument);
                Some(Expectation::Result(format!(
                    r"(?s)\ARUN_FAIL[^\n]*.*?(?:{message})"
                )))
            }
            PatternKind::Compile
            | PatternKind::Hang
            | PatternKind::RunHang
            | PatternKind::Wrong => None,
        }
    }

    fn is_in(&self, text: &str) -> Option<bool> {
        match &self.regex {
            Some(regex) => regex.is_match(text).ok(),
            None => Some(true),
        }
    }
}

/// Translates a pattern written for Python.
///
/// There `$` also matches before a final newline, `\Z` is the end, and any punctuation may be
/// escaped.
fn from_python(pattern: &str) -> String {
    let is_multi_line = regex!(r"\(\?[a-z]*m").is_match(pattern);
    let translate = |token: &regex::Captures| match &token[0] {
        "$" if !is_multi_line => r"(?=\n?\z)".into(),
        r"\Z" => r"\z".into(),
        escaped @ (r"\ " | r"\<" | r"\>" | r"\'" | r#"\""#) => escaped[1..].into(),
        other => other.to_owned(),
    };

    let escape_class_or_end = regex!(r"(?s)\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\$");
    format!(
        "(?s){}",
        escape_class_or_end.replace_all(pattern, translate)
    )
}
