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
    print_standing(invocation, campaign, findings, &entry.describe())
}

pub fn save(campaign: &mut Campaign, plan: Plan) -> Result<Arc<Entry>> {
    let is_first = campaign.triage.marks.journal.entries.is_empty();
    let entry = plan.save(&mut campaign.reader)?;

    let state = &campaign.context.state;
    if let Some(remark) = &state.notice {
        notice(remark);
    }
    if is_first && let Some(warning) = state.scratch_warning() {
        notice(warning);
    }

    campaign.record(entry.clone());
    campaign.settle();
    campaign.diagnose();
    Ok(entry)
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
    let now = findings
        .iter()
        .filter_map(|finding| triage.findings.by_id(&finding.id))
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
            }
            out.line(format!("{}: {step}; it is now {standing}", finding.id))?;
        }
    }
    Ok(Answer::Yes)
}
