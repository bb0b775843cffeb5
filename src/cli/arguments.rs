//! The arguments that several commands take.

use super::{Answer, Invocation};
use crate::{
    campaign::{Campaign, FindingDetail},
    findings::{self, Cell, Change, Finding, Focus, Triage},
};
use anyhow::{Result, ensure};
use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use std::{path::PathBuf, str::FromStr, sync::Arc};
use strum::VariantNames;

#[derive(Args)]
#[group(skip)]
pub struct Paths {
    /// Folders or files of results [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

#[derive(Args)]
pub struct CellChoice {
    /// The matrix row, such as "GCC 12.2.0", or just a compiler [default: the newest that fails]
    #[arg(long, value_name = "LABEL")]
    pub toolchain: Option<String>,

    /// The matrix column, such as "MI300A unified"
    #[arg(long, value_name = "LABEL")]
    pub target: Option<String>,

    /// One of the finding's programs [default: the smallest]
    #[arg(long, value_name = "NAME")]
    pub program: Option<String>,
}

impl CellChoice {
    /// `handle` is what the user called the finding.
    pub fn load(
        &self,
        campaign: &mut Campaign,
        finding: &Arc<Finding>,
        handle: &str,
    ) -> Result<FindingDetail> {
        let triage = &campaign.triage;
        let focus = match &self.program {
            Some(program) => Focus::on(program_named(triage, finding, Some(program))?),
            None => focus_of_handle(triage, finding, handle),
        };
        Ok(campaign.detail(finding, &focus))
    }

    pub fn cell<'d>(&self, detail: &'d FindingDetail) -> Result<&'d Cell> {
        detail
            .failing_matrix()
            .choose(self.toolchain.as_deref(), self.target.as_deref())
    }
}

#[derive(Args)]
pub struct Gate {
    /// Exit 1 if any finding has this change against the baseline
    #[arg(long, value_name = "CHANGE", value_delimiter = ',', value_parser = word::<Change>())]
    fail_on: Vec<Change>,
}

impl Gate {
    pub fn check_call(&self, invocation: &Invocation) -> Result<()> {
        let has_baseline = invocation.options.baseline.is_some();
        ensure!(
            self.fail_on.is_empty() || has_baseline,
            "--fail-on needs --baseline"
        );
        Ok(())
    }

    pub fn answer<'f>(&self, findings: impl Iterator<Item = &'f Arc<Finding>>) -> Answer {
        let mut changes = findings.filter_map(|finding| finding.change());
        if changes.any(|change| self.fail_on.contains(&change)) {
            Answer::No
        } else {
            Answer::Yes
        }
    }
}

/// Takes the words of a `string_enum!`, and lists them in help.
pub fn word<T>() -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = strum::ParseError> + VariantNames + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|word| word.parse())
}

pub fn one_finding(triage: &Triage, handle: &str) -> Result<Arc<Finding>> {
    findings::find(triage, handle).cloned()
}

/// One finding, or several with commas between them. A program's name may have a comma itself.
pub fn several_findings(triage: &Triage, handles: &str) -> Result<Vec<Arc<Finding>>> {
    match one_finding(triage, handles) {
        Ok(finding) => Ok(vec![finding]),
        Err(_) if handles.contains(',') => handles
            .split(',')
            .map(|handle| one_finding(triage, handle))
            .collect(),
        Err(error) => Err(error),
    }
}

/// The full name of the program that the user named, if they named one.
pub fn program_named(
    triage: &Triage,
    finding: &Finding,
    name: Option<&str>,
) -> Result<Option<String>> {
    name.map(|name| findings::find_program(triage, finding, name))
        .transpose()
}

/// A finding that was named by one of its programs is about that program.
pub fn focus_of_handle(triage: &Triage, finding: &Finding, handle: &str) -> Focus {
    Focus::on(findings::find_program(triage, finding, handle).ok())
}
