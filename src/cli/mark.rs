//! The commands that write to the journal, and the one that lists it.

use super::{Answer, Call, args, chosen, look, output::notice};
use crate::{
    campaign::Finding,
    marks::{Action, Entry},
    model::{Legality, Status},
    view,
    workspace::{
        Workspace,
        marking::{self, Decision, Plan},
    },
};
use anyhow::{Result, ensure};
use itertools::Itertools;
use serde_json::{Value, json};
use std::sync::Arc;

pub fn mark(call: &mut Call, args: &args::Mark) -> Result<Answer> {
    let (legality, status) = (
        args.mark.parse::<Legality>().ok(),
        args.mark.parse::<Status>().ok(),
    );
    ensure!(
        args.release.is_none() || status == Some(Status::Fixed),
        "--in goes with `fixed`"
    );
    ensure!(
        args.release
            .as_ref()
            .is_none_or(|release| release.contains(|c: char| c.is_ascii_digit())),
        "--in takes a release, such as 13.1"
    );
    ensure!(
        args.reference.is_none() || status.is_some(),
        "--ref goes with a status, such as `reported`"
    );
    ensure!(
        (args.program.is_none() && !args.settle) || legality.is_some(),
        "--program and --settle go with a legality, such as `legal`"
    );
    let workspace = call.open(&args.paths)?;
    let findings = chosen(&workspace, &args.finding, args.filter.as_deref())?;
    let plain = match status {
        Some(status) => Decision::status(
            status,
            args.release.as_deref().unwrap_or(""),
            args.reference.as_deref().unwrap_or(""),
        ),
        None => Decision::legality(legality.unwrap_or_default()),
    };
    let program = look::focus(&workspace, &findings[0], args.program.as_ref())?.program;
    decide(
        call,
        workspace,
        &findings,
        &Decision {
            note: args.note.clone(),
            compiler: args.toolchain.clone(),
            program,
            settles: args.settle,
            ..plain
        },
    )
}

pub fn merge(call: &mut Call, args: &args::Merge) -> Result<Answer> {
    let workspace = call.open(&args.paths)?;
    let findings = [
        chosen(&workspace, &args.into, None)?,
        chosen(&workspace, &args.other, None)?,
    ]
    .concat();
    decide(
        call,
        workspace,
        &findings,
        &Decision {
            note: args.note.clone(),
            ..Decision::new(Action::Merge)
        },
    )
}

pub fn split(call: &mut Call, args: &args::Split) -> Result<Answer> {
    let workspace = call.open(&args.paths)?;
    let finding = workspace.campaign.find(&args.finding)?.clone();
    let program = look::focus(&workspace, &finding, Some(&args.program))?.program;
    decide(
        call,
        workspace,
        &[finding],
        &Decision {
            note: args.note.clone(),
            program,
            ..Decision::new(Action::Split)
        },
    )
}

pub fn answer(call: &mut Call, args: &args::AnswerQuestion) -> Result<Answer> {
    let workspace = call.open(&args.paths)?;
    let findings = chosen(&workspace, &args.finding, None)?;
    decide(
        call,
        workspace,
        &findings,
        &Decision {
            note: args.text.clone(),
            ..Decision::new(Action::Answer {
                question: args.question.to_string(),
            })
        },
    )
}

pub fn undo(call: &mut Call, args: &args::One) -> Result<Answer> {
    let workspace = call.open(&args.paths)?;
    let (finding, writer) = (
        workspace.campaign.find(&args.finding)?.clone(),
        &workspace.context.state.writer,
    );
    let last = marking::last_own(&workspace.campaign, writer, &finding)?;
    let plan = marking::plan_undo(writer, &last);
    save(
        call,
        workspace,
        plan,
        &[finding],
        Some(format!("undid \"{}\"", last.describe())),
    )
}

fn decide(
    call: &mut Call,
    workspace: Workspace,
    findings: &[Arc<Finding>],
    decision: &Decision,
) -> Result<Answer> {
    let plan = marking::plan(
        &workspace.campaign,
        &workspace.context.state.writer,
        findings,
        decision,
    )?;
    save(call, workspace, plan, findings, None)
}

/// Saves, and then says how the findings stand: a colleague's mark or a later failure may keep that from being what was asked.
fn save(
    call: &mut Call,
    mut workspace: Workspace,
    plan: Plan,
    findings: &[Arc<Finding>],
    what: Option<String>,
) -> Result<Answer> {
    let state = workspace.context.state.clone();
    let is_first = workspace.campaign.journal.entries.is_empty();
    let entry = plan.save(&mut workspace.texts)?;
    state.notice.iter().for_each(notice);
    if is_first && state.is_on_scratch() {
        notice(state.scratch_warning());
    }
    let what = what.unwrap_or_else(|| entry.describe());
    workspace.record(entry);
    let now = findings
        .iter()
        .filter_map(|finding| workspace.campaign.by_id(&finding.id))
        .unique_by(|finding| &finding.id)
        .collect_vec();
    for finding in &now {
        call.out.either(
            look::finding_object(&workspace.campaign, finding),
            format!(
                "{}: {what}; it is now {} and {}",
                finding.id,
                finding.legality(),
                finding.status
            ),
        )?;
    }
    if now.is_empty() && !call.out.json {
        call.out.line(what)?;
    }
    Ok(Answer::Yes)
}

pub fn entry_object(entry: &Entry, state: &str) -> Value {
    let titles = entry
        .anchors
        .iter()
        .map(|anchor| &anchor.title)
        .unique()
        .collect_vec();
    let programs = entry
        .programs()
        .map(|program| &program.name)
        .unique()
        .collect_vec();
    json!({
        "id": entry.id, "time": entry.time, "user": entry.user, "host": entry.host, "mark": entry.describe(), "note": entry.note,
        "state": if state.is_empty() { "standing" } else { state }, "titles": titles, "programs": programs,
    })
}

pub fn marks(call: &mut Call, args: &args::Marks) -> Result<Answer> {
    let campaign = call.open(&args.paths)?.campaign;
    let (journal, orphans) = (&campaign.journal, campaign.orphans());
    for entry in journal
        .entries
        .iter()
        .filter(|entry| entry.action != Action::Undo && (!args.orphans || orphans.contains(entry)))
    {
        let state = match () {
            () if journal.is_undone(entry) => "undone",
            () if orphans.contains(entry) => "finds nothing here",
            () if journal
                .live()
                .any(|later| later.supersedes.contains(&entry.id)) =>
            {
                "superseded"
            }
            () => "",
        };
        let titles = entry
            .anchors
            .iter()
            .map(|anchor| &anchor.title)
            .unique()
            .take(3)
            .join("; ");
        call.out.either(
            entry_object(entry, state),
            format!("{}  ({titles})", view::entry_line(entry, state)),
        )?;
    }
    Ok(Answer::Yes)
}
