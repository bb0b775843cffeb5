//! Which of a test's own checks has failed, where its suite lets one tell.

use crate::{
    model::{Model, Run},
    source::Source,
    text,
};
use itertools::Itertools;
use regex::regex;

const MOST_CHECKS: usize = 8;

/// One of a test's own checks that has failed.
#[derive(Debug, PartialEq)]
pub struct FailedCheck {
    pub words: String,
    /// In the program's source.
    pub line: Option<usize>,
}

/// For a run with a wrong answer.
pub fn failed_checks(run: &Run, source: Option<&Source>) -> Vec<FailedCheck> {
    let mut checks = conditions(run);
    if let Some(source) = source.filter(|source| !source.is_part) {
        checks.extend(subtests(run, &source.main.text()));
    }
    checks
}

/// OpenMP_VV names each failing condition, if it was built with `-DVERBOSE_MODE`.
fn conditions(run: &Run) -> Vec<FailedCheck> {
    let error = regex!(r"(?m)\[OMPVV_ERROR:? *\S+?: *(\d+)\] *(.*)");
    let output = run.output();

    error
        .captures_iter(&output)
        .unique_by(|found| found[1].to_owned())
        .take(MOST_CHECKS)
        .map(|found| FailedCheck {
            words: text::one_line(&found[2]),
            line: found[1].parse().ok(),
        })
        .collect()
}

/// OpenACC V&V sets one bit of its exit status for each subtest that fails. The source says which.
fn subtests(run: &Run, source: &str) -> Vec<FailedCheck> {
    let Some(status @ 1..=255) = run.observation.exit else {
        return Vec::new();
    };
    if run.program.model == Some(Model::Openmp) {
        return Vec::new();
    }

    let counted = regex!(
        r"(?is)#\s*ifndef\s+T(\d+)\b[^#]*?failcode\s*(?:\+=|\|=|=\s*failcode\s*\+)\s*\(?\s*(?:1\s*<<|2\s*\*\*)\s*([0-7])\b"
    );

    let mut checks = Vec::new();
    for found in counted.captures_iter(source) {
        let is_set = found[2]
            .parse::<u32>()
            .is_ok_and(|bit| status & (1 << bit) != 0);

        if is_set {
            let mut guards = regex!(r"#\s*ifndef\s+T(\d+)\b").captures_iter(source);
            let start = guards
                .find(|guard| guard[1] == found[1])
                .map(|guard| guard.get_match().start());

            checks.push(FailedCheck {
                words: format!("subtest T{}, by exit status {status}", &found[1]),
                line: start.map(|start| text::line_number(source, start) as usize),
            });
        }
    }
    checks
}
