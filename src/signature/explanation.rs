//! A run's classification together with the lines that show why, for people to read.

use super::{
    Classification, Classifier, Rules, caret,
    classifier::{LinePlace, UNKNOWN_MESSAGE_RULE},
    ending, lines, unknown,
};
use crate::{
    model::{Outcome, Run, Stage, VerdictLine},
    text,
};
use itertools::Itertools;
use regex::regex;

/// In columns.
pub const LONGEST_SHOWN_LINE: usize = 400;

/// Enough bytes for that many columns.
const LONGEST_READ_LINE: usize = 2000;

/// An excerpt's length when a line decided, and how far it looks before and after that line.
const EXCERPT_LINES: usize = 14;
const LINES_BEFORE: usize = 5;
const LINES_AFTER: usize = 200;

/// An excerpt's length when no line decided.
const LAST_LINES: usize = 8;

/// The rules that fit almost any log, from the least vague to the most.
const VAGUE_RULES: [&str; 4] = [
    "compile-error",
    "unknown-tool",
    UNKNOWN_MESSAGE_RULE,
    ending::RULE,
];

/// A run's classification, with the lines that show why.
#[derive(Clone, Debug)]
pub struct Explanation {
    pub classification: Classification,
    /// The line that decided, or the closest thing to one. It may be empty.
    pub line: String,
    /// That line and those around it.
    pub excerpt: String,
    /// The file that the rule came from.
    pub origin: String,
    /// The directive or clause that the compiler points at.
    pub construct: Option<String>,
    /// The line of source that the compiler quotes.
    pub quoted: Option<String>,
}

/// A line of a source file that a message names.
#[derive(Clone, Debug, PartialEq)]
pub struct SourceLine {
    /// Without its folder.
    pub file: String,
    pub line: usize,
}

impl SourceLine {
    /// Such as `a.c:12`, `"a.c", line 12`, `a.f90(12)`, or `Line: 12` two lines further down.
    pub fn in_text(text: &str) -> Option<Self> {
        let place = regex!(
            r#"([^\s/"(=]+\.(?i-u:[ch](?:pp|xx|c)?|f(?:\d\d|or|h)?|inc))"?(?:: ?|, [Ll]ine (?:= )?|\(| LINE |\n.*\n\s*Line: )([0-9]+)"#
        );

        let found = place.captures(text)?;
        Some(Self {
            file: found[1].into(),
            line: found[2].parse().ok()?,
        })
    }
}

pub fn explain(rules: &Rules, run: &Run) -> Explanation {
    Classifier::new(rules).trace(run).explain(rules, run)
}

/// A run's classification, with where the line that decided it lies. It is much quicker to make
/// than an explanation.
pub struct ClassificationTrace {
    pub classification: Classification,
    deciding_line: Option<LinePlace>,
}

impl Classifier<'_> {
    pub fn trace(&mut self, run: &Run) -> ClassificationTrace {
        ClassificationTrace {
            classification: self.classify(run),
            deciding_line: self.deciding_line,
        }
    }
}

impl ClassificationTrace {
    /// `run` is the run that was classified.
    pub fn explain(&self, rules: &Rules, run: &Run) -> Explanation {
        let rule = self
            .classification
            .signature()
            .and_then(|signature| rules.named(&signature.rule));

        let mut explanation = Explanation {
            origin: rule.map_or("built-in", |rule| &rule.origin).into(),
            classification: self.classification.clone(),
            line: String::new(),
            excerpt: String::new(),
            construct: None,
            quoted: None,
        };
        match self.deciding_line {
            Some(line) => explanation.quote_message(run, line),
            None => explanation.quote_last_lines(run, rules),
        }
        explanation
    }
}

/// Explains a log. Without a stage, it takes the stage in which the
/// less vague rule knows the log.
pub fn explain_log(rules: &Rules, log: &str, stage: Option<Stage>) -> Explanation {
    let in_stage = |stage| explain(rules, &Run::failing_with(stage, log.into()));

    // Only a program that has run prints a verdict line.
    let has_run = VerdictLine::in_text(log).is_present();
    let stage = stage.or(has_run.then_some(Stage::Run));
    let mut explanation = match stage {
        Some(stage) => in_stage(stage),
        None => std::cmp::min_by_key(in_stage(Stage::Build), in_stage(Stage::Run), vagueness),
    };

    // A log has no exit status, so only its own words can show that something failed.
    let rule = explanation
        .classification
        .signature()
        .map(|signature| signature.rule.as_str());
    let is_a_mere_line =
        rule == Some(UNKNOWN_MESSAGE_RULE) && !unknown::complains(&explanation.line);
    if (is_a_mere_line || rule == Some(ending::RULE)) && !VerdictLine::in_text(log).failed {
        explanation.classification = Classification::NoVerdict("no line of it reports an error");
        explanation.line.clear();
    }
    explanation
}

/// None, which is the least, for a rule that is not vague.
fn vagueness(explanation: &Explanation) -> Option<usize> {
    let signature = explanation.classification.signature()?;
    VAGUE_RULES.iter().position(|&rule| rule == signature.rule)
}

impl Explanation {
    /// The place that the deciding message blames.
    pub fn place(&self) -> Option<SourceLine> {
        SourceLine::in_text(&self.line).or_else(|| SourceLine::in_text(&self.excerpt))
    }

    fn quote_message(&mut self, run: &Run, place: LinePlace) {
        let log = text::clean(run.streams()[place.stream]);
        let (before, after) = log.split_at(place.start);

        let mut around = before
            .lines()
            .rev()
            .take(LINES_BEFORE)
            .take_while(|line| leads_in(line))
            .collect_vec();
        around.reverse();
        around.extend(after.lines().take(LINES_AFTER));
        around.retain(|line| !line.trim().is_empty());

        self.line = shorten(after.lines().next().unwrap_or_default());
        self.excerpt = around
            .into_iter()
            .take(EXCERPT_LINES)
            .map(shorten)
            .join("\n");

        if let Some(quotation) = caret::quotation(&log, place.start) {
            self.construct = quotation.construct;
            self.quoted = Some(shorten(&quotation.source));
        }
    }

    fn quote_last_lines(&mut self, run: &Run, rules: &Rules) {
        // These lines are no error messages, but they show what the program computed.
        let result = regex!(r"RESULT|OMPVV_|STOP|^[^A-Za-z]*\d[^A-Za-z]*$");
        let output = run.output();
        let last_lines = text::clean(&output)
            .lines()
            .filter(|line| !rules.is_chatter(line) || result.is_match(line))
            .tail(LAST_LINES)
            .map(shorten)
            .collect_vec();

        if let Some(verdict) = last_lines.iter().rfind(|line| line.contains("RESULT")) {
            self.line.clone_from(verdict);
        }

        let was_cut_short = matches!(
            self.classification.outcome(),
            Outcome::Crash | Outcome::Timeout
        );
        self.excerpt = if last_lines.is_empty() {
            format!("(no message; the {})", run.ending())
        } else if was_cut_short {
            format!(
                "(the {}, after this)\n{}",
                run.ending(),
                last_lines.join("\n")
            )
        } else {
            last_lines.join("\n")
        };
    }
}

/// Whether a line belongs to the message after it. Some compilers print the place and the source
/// first.
fn leads_in(line: &str) -> bool {
    let place = regex!(r"(?-u):\d+:\d+:$|: In [a-z ]+ |^during |^\s+(?:\^|!\$)");
    line.is_empty() || lines::is_echo(line) || place.is_match(line)
}

fn shorten(line: &str) -> String {
    let start = text::head(line, LONGEST_READ_LINE);
    text::clip(start, LONGEST_SHOWN_LINE).trim_end().into()
}
