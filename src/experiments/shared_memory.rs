//! Rules out a program's data clauses, by running it where nothing has to be copied.

use crate::{
    lab::{Lab, Specimen},
    model::ChangeResult,
    source::{Access, AccessKind, ConstructKind, DataFlow, FlowEdit, Storage, VariableShape},
};
use anyhow::Result;

pub fn fails_there(lab: &mut Lab, specimen: &Specimen) -> Result<bool> {
    if lab
        .once("with offloading off", &specimen.on_host()?)?
        .result
        == ChangeResult::SameFailure
    {
        return Ok(true);
    }
    if !specimen.has_processor_as_device() {
        return Ok(false);
    }

    // That device follows a pointer that was never mapped into the host's own memory.
    let edits = specimen.edits(without_copies);
    let has_only_pointers = specimen.flows.iter().all(|flow| keeps_only_pointers(flow));
    Ok(has_only_pointers
        && lab
            .once(
                "with the host's own arrays on the device",
                &specimen.edited(&specimen.trial, &edits)?,
            )?
            .result
            == ChangeResult::SameFailure)
}

/// Leaves pointers unmapped, and copies all else both ways.
fn without_copies(flow: &DataFlow) -> Vec<FlowEdit> {
    let mut edits = Vec::new();

    for construct in &flow.constructs {
        if matches!(
            construct.kind,
            ConstructKind::Data
                | ConstructKind::Enter
                | ConstructKind::Exit
                | ConstructKind::Update
        ) {
            edits.push(FlowEdit::DropDirective {
                construct: construct.id,
            });
        } else if construct.kind == ConstructKind::Compute {
            for (item, mapped) in construct
                .items
                .iter()
                .enumerate()
                .filter(|(_, item)| item.transfer().is_some())
            {
                edits.push(FlowEdit::DropItem {
                    construct: construct.id,
                    item,
                });

                let is_pointer = mapped.variable.is_some_and(|variable| {
                    flow.variables[variable].shape == VariableShape::Pointer
                });
                if !is_pointer {
                    edits.push(FlowEdit::AddClause {
                        construct: construct.id,
                        clause: construct.copy_clause(&mapped.name),
                    });
                }
            }
        }
    }
    edits
}

/// A variable that is declared for the device has a copy there that no clause of a region can undo.
fn keeps_only_pointers(flow: &DataFlow) -> bool {
    let is_global = |access: &Access| flow.variables[access.variable].storage == Storage::Global;
    let has_declarations = flow
        .constructs
        .iter()
        .any(|construct| construct.kind == ConstructKind::Declaration);
    let has_odd_items = flow
        .constructs
        .iter()
        .flat_map(|construct| &construct.items)
        .any(|item| item.transfer().is_some() && item.variable.is_none());
    let writes_global = flow
        .accesses
        .iter()
        .any(|access| is_global(access) && access.kind != AccessKind::Read);
    !(has_odd_items || (has_declarations && writes_global))
}
