//! The arguments that several commands take.

use super::{Invocation, output::Output};
use crate::{
    campaign::{Campaign, FindingDetail},
    diagnosis::FeatureTable,
    findings::{self, Cell, Finding, Focus, Triage},
    report::{Choice, OutputGate, Scrubbing, Subject},
    view::Sheet,
};
use anyhow::{Result, ensure};
use clap::{
    Args,
    builder::{BoolValueParser, PossibleValuesParser, TypedValueParser},
};
use itertools::Itertools;
use std::{
    path::{Path, PathBuf},
    str::FromStr,
    sync::Arc,
};
use strum::VariantNames;

/// The results that a command opens.
#[derive(Args)]
#[group(skip)]
pub struct Paths {
    /// Folders or files of results [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

impl Paths {
    pub fn only(path: &Path) -> Self {
        let paths = vec![path.into()];
        Self { paths }
    }
}

/// The options that choose one of a finding's programs, and one cell of its matrix.
#[derive(Args)]
pub struct CellChoice {
    /// The matrix row, such as "GCC 12.2.0", or just a compiler [default: the newest that fails]
    #[arg(long, value_name = "LABEL")]
    pub toolchain: Option<String>,

    /// The matrix column, such as "MI300A unified"
    #[arg(long, value_name = "LABEL")]
    pub target: Option<String>,

    /// One of the finding's programs [default: the one that stands for it]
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
        let program = self.program_of(&campaign.triage, finding, handle)?;
        Ok(campaign.detail(finding, &Focus::on(program)))
    }

    /// What a report, and an answer to its checklist, would be about.
    pub fn subject(
        &self,
        campaign: &mut Campaign,
        finding: &Arc<Finding>,
        handle: &str,
    ) -> Result<Subject> {
        let choice = Choice {
            toolchain: self.toolchain.clone(),
            target: self.target.clone(),
            program: self.program_of(&campaign.triage, finding, handle)?,
        };
        Subject::choose(&choice, |focus| Ok(campaign.detail(finding, focus)))
    }

    fn program_of(&self, triage: &Triage, finding: &Finding, name: &str) -> Result<Option<String>> {
        let chosen = program_named(triage, finding, self.program.as_deref())?;
        Ok(chosen.or(focus_of_handle(triage, finding, name).program))
    }

    pub fn cell<'d>(&self, detail: &'d FindingDetail) -> Result<&'d Cell> {
        detail
            .failing_matrix()
            .choose(self.toolchain.as_deref(), self.target.as_deref())
    }
}

/// The form in which a list is printed.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ListFormat {
    #[default]
    Text,
    Markdown,
    Csv,
    Json,
}

impl ListFormat {
    /// `--json` outranks `--format`.
    pub fn or_json(self, out: &Output) -> Self {
        if out.is_json() { Self::Json } else { self }
    }

    /// Prints objects in any format but text. A table has the fields that `header` names,
    /// with commas between them.
    pub fn print(
        self,
        out: &mut Output,
        campaign: &Campaign,
        header: &str,
        objects: impl IntoIterator<Item: serde::Serialize>,
    ) -> Result<()> {
        let mut sheet = Sheet::new(header.split(','));
        for object in objects {
            if self == Self::Json {
                out.object(object)?;
            } else {
                sheet.add_object(object)?;
            }
        }

        let gate = || OutputGate::for_campaign(&campaign.triage, &campaign.context, Scrubbing::On);
        match self {
            Self::Markdown => out.text(gate()?.pass(sheet)?.markdown()),
            Self::Csv => out.text(gate()?.pass(sheet)?.csv()?),
            Self::Text | Self::Json => Ok(()),
        }
    }
}

/// The option that narrows a feature table to one target.
#[derive(clap::Args)]
pub struct TargetChoice {
    /// Only this target, such as "MI300A unified"
    #[arg(long, value_name = "LABEL")]
    pub target: Option<String>,
}

impl TargetChoice {
    pub fn positions_in(&self, table: &FeatureTable) -> Result<Vec<usize>> {
        let Some(wanted) = &self.target else {
            return Ok((0..table.targets.len()).collect());
        };

        let positions = table
            .targets
            .iter()
            .positions(|label| label.eq_ignore_ascii_case(wanted))
            .collect_vec();
        ensure!(
            !positions.is_empty(),
            "no target is called {wanted:?}; there are {}",
            table.targets.join(", ")
        );
        Ok(positions)
    }
}

/// The option that says whether vendors' own claims count in a feature table.
#[derive(clap::Args)]
pub struct VendorChoice {
    /// Go by the runs alone, and not by what vendors say that their releases implement
    #[arg(long)]
    runs_only: bool,
}

impl VendorChoice {
    pub fn apply(&self, invocation: &mut Invocation) {
        invocation.options.trusts_only_runs = self.runs_only;
    }
}

/// Takes the words of a `string_enum!`, and lists them in help.
pub fn word<T>() -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = strum::ParseError> + VariantNames + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|word| word.parse())
}

/// Reads the switch `--no-scrub`.
pub fn scrubbing() -> impl TypedValueParser<Value = Scrubbing> {
    let choose = |is_off| {
        if is_off {
            Scrubbing::Off
        } else {
            Scrubbing::On
        }
    };
    BoolValueParser::new().map(choose)
}

pub fn one_finding(triage: &Triage, handle: &str) -> Result<Arc<Finding>> {
    findings::find(triage, handle).cloned()
}

/// One finding, a family by its id, or several with commas between them. A program's name may have
/// a comma itself.
pub fn several_findings(triage: &Triage, handles: &str) -> Result<Vec<Arc<Finding>>> {
    let mut found = Vec::new();
    match one_finding(triage, handles) {
        Ok(finding) => found.push(finding),
        Err(_) if handles.contains(',') => {
            for handle in handles.split(',') {
                found.extend(several_findings(triage, handle)?);
            }
        }
        Err(error) => {
            found = findings::family_members(triage, handles);
            ensure!(!found.is_empty(), error);
        }
    }
    Ok(found)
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
