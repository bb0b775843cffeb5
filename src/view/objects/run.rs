//! What `runs`, `check`, `diff` and `explain` print.

use crate::{
    findings::Finding,
    index::RunRef,
    model::{Outcome, Problem},
    signature::{Explanation, Kind},
    text::OrEmpty,
    view::Diff,
};
use serde::Serialize;
use std::fmt;

/// A run, as `runs` prints it.
#[derive(Serialize)]
pub struct RunObject<'a> {
    file: String,
    line: u32,
    program: &'a str,
    toolchain: String,
    target: &'a str,
    outcome: Outcome,
    signature: Option<&'a str>,
    finding: Option<&'a str>,
    variant: &'a str,
}

impl<'a> RunObject<'a> {
    pub fn new(run: &'a RunRef, finding: Option<&'a Finding>) -> Self {
        Self {
            file: run.file.display().to_string(),
            line: run.position.line,
            program: &run.program,
            toolchain: run.toolchain.to_string(),
            target: &run.target,
            outcome: run.outcome,
            signature: run.signature_id(),
            finding: finding.map(|finding| finding.id.as_str()),
            variant: run.variant.or_empty(),
        }
    }
}

impl fmt::Display for RunObject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:13} {:8}  ", self.outcome, self.finding.unwrap_or("-"))?;
        write!(f, "{}  {}, {}  ", self.program, self.toolchain, self.target)?;
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Something that could not be read, as `check` prints it.
#[derive(Serialize)]
pub struct ProblemObject<'a> {
    file: String,
    line: Option<u32>,
    problem: &'a str,
    #[serde(skip)]
    whole: &'a Problem,
}

impl<'a> ProblemObject<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        Self {
            file: problem.file.display().to_string(),
            line: problem.line,
            problem: &problem.cause,
            whole: problem,
        }
    }
}

impl fmt::Display for ProblemObject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.whole.fmt(f)
    }
}

/// A comparison of two messages, as `diff` prints it.
#[derive(Serialize)]
pub struct DiffObject<'a> {
    a: &'a str,
    b: &'a str,
    differ: bool,
    summary: &'a str,
    diff: String,
}

impl<'a> DiffObject<'a> {
    pub fn new(diff: &'a Diff) -> Self {
        Self {
            a: &diff.left_label,
            b: &diff.right_label,
            differ: diff.has_changes(),
            summary: &diff.verdict,
            diff: diff.unified().to_string(),
        }
    }
}

impl fmt::Display for DiffObject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "--- {}", self.a)?;
        writeln!(f, "+++ {}", self.b)?;
        writeln!(f, "{}", self.summary)?;
        f.write_str(&self.diff)
    }
}

/// What a log amounts to, as `explain --json` prints it.
#[derive(Serialize)]
pub struct ExplanationObject<'a> {
    outcome: Outcome,
    signature: Option<&'a String>,
    title: Option<&'a String>,
    kind: Option<Kind>,
    rule: Option<&'a String>,
    rule_file: &'a str,
    line: &'a str,
}

impl<'a> ExplanationObject<'a> {
    pub fn new(explanation: &'a Explanation) -> Self {
        let signature = explanation.classification.signature();
        Self {
            outcome: explanation.classification.outcome(),
            signature: signature.map(|signature| &signature.id),
            title: signature.map(|signature| &signature.title),
            kind: signature.map(|signature| signature.kind),
            rule: signature.map(|signature| &signature.rule),
            rule_file: &explanation.origin,
            line: &explanation.line,
        }
    }
}
