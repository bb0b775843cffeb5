//! What the commands that write to the journal share.

use super::{Answer, Invocation, output::notice};
use crate::{
    campaign::{
        Campaign,
        marking::{self, Decision, Plan},
    },
    findings::Finding,
    marks::Entry,
    view::objects::FindingObject,
};
use anyhow::Result;
use itertools::Itertools;
use std::sync::Arc;

pub fn decide(
    invocation: &mut Invocation,
    campaign: &mut Campaign,
    findings: &[Arc<Finding>],
    decision: &Decision,
) -> Result<Answer> {
    let plan = marking::plan(campaign, findings, decision)?;
    let entry = save(campaign, plan)?;
    let remarks = [
        marking::replaced_colleagues(campaign, &entry),
        marking::why_withheld(campaign, &entry),
    ];
    for remark in remarks.into_iter().flatten() {
        notice(remark);
    }
    print_standing(invocation, campaign, findings, &entry.describe())
}

pub fn save(campaign: &mut Campaign, plan: Plan) -> Result<Arc<Entry>> {
    let entry = plan.save(&mut campaign.reader)?;
    warn_of_state_folder(campaign);

    campaign.record(entry.clone());
    campaign.settle();
    campaign.diagnose();
    Ok(entry)
}

/// Says where marks go, if that is not where the user would expect or keep them.
pub fn warn_of_state_folder(campaign: &Campaign) {
    let state = &campaign.context.state;
    if let Some(remark) = &state.notice {
        notice(remark);
    }

    let is_first = campaign.triage.marks.journal.entries.is_empty();
    if is_first && let Some(warning) = state.scratch_warning() {
        notice(warning);
    }
}

/// Says how the findings stand after a step. A colleague's mark or a later failure may keep that
/// from being what was asked for.
pub fn print_standing(
    invocation: &mut Invocation,
    campaign: &Campaign,
    findings: &[Arc<Finding>],
    step: &str,
) -> Result<Answer> {
    let triage = &campaign.triage;
    let out = &mut invocation.out;
    let now = triage
        .findings
        .by_ids(findings.iter().map(|finding| &finding.id))
        .into_iter()
        .unique_by(|finding| &finding.id)
        .collect_vec();

    if now.is_empty() && !out.is_json() {
        out.line(step)?;
    }
    for finding in now {
        if out.is_json() {
            out.object(FindingObject::new(triage, finding))?;
        } else {
            let mut standing = format!("{} and {}", finding.legality(), finding.status);
            if finding.is_accepted() {
                standing += &format!(", and accepted as {}", finding.diagnosis());
            } else if finding.acceptance.contested.is_some() {
                standing += &format!(
                    ". {} --settle replaces both.",
                    finding.acceptance.remark.as_deref().unwrap_or_default()
                );
            }
            out.line(format!("{}: {step}; it is now {standing}", finding.id))?;
        }
    }
    Ok(Answer::Yes)
}
