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
    marks::Action,
};
use anyhow::{Result, ensure};
use std::sync::Arc;

#[derive(clap::Subcommand)]
pub enum Arguments {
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

pub fn run(invocation: &mut Invocation, arguments: Arguments) -> Result<Answer> {
    match arguments {
        Arguments::Rename {
            family,
            title,
            paths,
        } => {
            let mut campaign = invocation.open(&paths)?;
            let members = members(&campaign.triage, &family)?;
            let decision = Decision::new(Action::NameFamily).with_note(&title);
            decide(invocation, &mut campaign, &members, &decision)
        }
        Arguments::Leave { finding, paths } => {
            let mut campaign = invocation.open(&paths)?;
            let finding = one_finding(&campaign.triage, &finding)?;
            ensure!(
                findings::family_members(&campaign.triage, finding.family_id()).len() > 1,
                "{} stands alone already",
                finding.id
            );
            decide(
                invocation,
                &mut campaign,
                &[finding],
                &Decision::new(Action::LeaveFamily),
            )
        }
        Arguments::Merge { family, paths } => {
            let mut campaign = invocation.open(&paths)?;
            let members = members(&campaign.triage, &family)?;
            decide(
                invocation,
                &mut campaign,
                &members,
                &Decision::new(Action::Merge),
            )
        }
    }
}

fn members(triage: &Triage, handle: &str) -> Result<Vec<Arc<Finding>>> {
    let by_id = findings::family_members(triage, handle);
    if !by_id.is_empty() {
        return Ok(by_id);
    }

    let finding = one_finding(triage, handle)?;
    Ok(findings::family_members(triage, finding.family_id()))
}
