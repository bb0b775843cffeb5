//! What `rerun` and `init` print.

use crate::{
    campaign::{JobResult, JobView},
    model::Outcome,
    rerun::{Confirmation, SeriesResult},
    text::OrEmpty,
    trial::Verdict,
};
use serde::Serialize;
use std::{borrow::Cow, path::Path};

/// A finished rerun of a finding.
#[derive(Serialize, derive_more::Display)]
#[display("{}", job.describe())]
pub struct RerunObject<'a> {
    toolchain: &'a str,
    target: &'a str,
    verdict: Verdict,
    reason: &'a str,
    outcome: Outcome,
    program: &'a str,
    node: &'a str,
    env: String,
    folder: Option<Cow<'a, str>>,
    /// Only the last job of a series has it.
    #[serde(flatten)]
    series: Option<SeriesObject<'a>>,
    #[serde(skip)]
    job: &'a JobView,
}

#[derive(Serialize)]
struct SeriesObject<'a> {
    confirmation: Confirmation,
    confirmation_detail: &'a str,
}

impl<'a> RerunObject<'a> {
    pub fn new(job: &'a JobView, result: &'a JobResult, series: Option<&'a SeriesResult>) -> Self {
        let environment = job.environment.as_ref().map(ToString::to_string);
        Self {
            toolchain: &result.toolchain,
            target: &result.target,
            verdict: result.verdict,
            reason: &result.reason,
            outcome: result.outcome,
            program: &job.program,
            node: result.node.or_empty(),
            env: environment.unwrap_or_default(),
            folder: job.progress.folder.as_deref().map(Path::to_string_lossy),
            series: series.map(|series| SeriesObject {
                confirmation: series.confirmation,
                confirmation_detail: &series.sentence,
            }),
            job,
        }
    }
}

/// The site file that `init` has written.
#[derive(Serialize, derive_more::Display)]
#[display("wrote {file}; edit it, and then try it with `offtriage doctor`")]
pub struct SiteFileObject {
    pub file: String,
}
