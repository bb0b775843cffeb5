//! `offtriage marks`: the journal's entries, each with whether it still stands.

use crate::{
    cli::{Answer, Invocation, Paths},
    findings::{self, EntryState},
    marks::MarkAction,
    view::objects::EntryObject,
};
use anyhow::Result;

/// The arguments of `offtriage marks`.
#[derive(clap::Args)]
pub struct MarksArguments {
    #[command(flatten)]
    paths: Paths,

    /// Only those that find nothing in this campaign
    #[arg(long)]
    orphans: bool,
}

pub fn run(invocation: &mut Invocation, arguments: MarksArguments) -> Result<Answer> {
    let triage = &invocation.open(&arguments.paths)?.triage;
    let journal = &triage.marks.journal;
    let orphans = findings::orphans(triage);

    for entry in &journal.entries {
        let state = if journal.is_undone(entry) {
            EntryState::Undone
        } else if orphans.contains(entry) {
            EntryState::Orphan
        } else if journal.live().any(|later| later.replaces(entry)) {
            EntryState::Superseded
        } else {
            EntryState::Standing
        };

        // An undo shows as the state of the entry that it undoes.
        let is_wanted = !arguments.orphans || state == EntryState::Orphan;
        if is_wanted && entry.action != MarkAction::Undo {
            invocation.out.item(EntryObject::new(entry, state))?;
        }
    }
    Ok(Answer::Yes)
}
