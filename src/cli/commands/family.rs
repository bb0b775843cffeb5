//! `offtriage family`: renames a family, takes a finding out of it, or makes it one finding.

use crate::{
    campaign::marking::Decision,
    cli::{
        Answer,
        arguments::{Paths, one_finding},
        invocation::Invocation,
        marking::decide,
    },
    findings::{self, Finding, Triage},
    marks::MarkAction,
};
use anyhow::{Result, ensure};
use std::sync::Arc;

/// The arguments of `offtriage family`.
#[derive(clap::Subcommand)]
pub enum FamilyArguments {
    /// Give a family another title
    Rename {
        /// A family's id, or one of its findings
        family: String,
        title: String,
        #[command(flatten)]
        paths: Paths,
    },

    /// Take a finding out of its family
    Leave {
        finding: String,
        #[command(flatten)]
        paths: Paths,
    },

    /// Make all the findings of a family one
    Merge {
        /// A family's id, or one of its findings
        family: String,
        #[command(flatten)]
        paths: Paths,
    },
}

pub fn run(invocation: &mut Invocation, arguments: FamilyArguments) -> Result<Answer> {
    let (FamilyArguments::Rename { paths, .. }
    | FamilyArguments::Leave { paths, .. }
    | FamilyArguments::Merge { paths, .. }) = &arguments;
    let mut campaign = invocation.open(paths)?;
    let triage = &campaign.triage;

    let (findings, decision) = match &arguments {
        FamilyArguments::Rename { family, title, .. } => {
            let decision = Decision::new(MarkAction::NameFamily).with_note(title);
            (members(triage, family)?, decision)
        }
        FamilyArguments::Leave { finding, .. } => {
            let finding = one_finding(triage, finding)?;
            let is_alone = findings::family_members(triage, finding.family_id()).len() <= 1;
            ensure!(!is_alone, "{} stands alone already", finding.id);
            (vec![finding], Decision::new(MarkAction::LeaveFamily))
        }
        FamilyArguments::Merge { family, .. } => {
            (members(triage, family)?, Decision::new(MarkAction::Merge))
        }
    };
    decide(invocation, &mut campaign, &findings, &decision)
}

fn members(triage: &Triage, handle: &str) -> Result<Vec<Arc<Finding>>> {
    let by_id = findings::family_members(triage, handle);
    if !by_id.is_empty() {
        return Ok(by_id);
    }

    let finding = one_finding(triage, handle)?;
    Ok(findings::family_members(triage, finding.family_id()))
}
