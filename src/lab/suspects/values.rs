//! Variables that are read when they do not hold what the author thinks.

use super::Suspect;
use crate::{
    model::Cause,
    source::{AccessKind, DataFlow, FlowEdit, Storage},
};

/// A private copy starts undefined.
pub fn unset_private_copies(flow: &DataFlow) -> Vec<Suspect> {
    let mut suspects = Vec::new();

    for construct in &flow.constructs {
        for (position, item) in construct
            .items
            .iter()
            .enumerate()
            .filter(|(_, item)| item.clause == "private")
        {
            let is_number = |&variable: &usize| flow.variables[variable].number.is_some();
            let first = item
                .variable
                .filter(is_number)
                .and_then(|variable| flow.first_access(variable, &construct.bytes));
            let Some(read) = first.filter(|first| first.kind.reads()) else {
                continue;
            };

            let name = &item.name;
            let rule = format!(
                "`private({name})` gives a copy that starts undefined, and the region reads it before it sets it."
            );
            let suspect = Suspect::new(
                flow,
                Cause::Uninitialised,
                rule,
                &[construct.head.start, read.at],
            );

            // OpenACC's `loop` has no `firstprivate`.
            if construct.is_openacc() && !construct.starts_work() {
                let edit = FlowEdit::DropItem {
                    construct: construct.id,
                    item: position,
                };
                suspects.push(
                    suspect.mended_by(format!("taking `{name}` out of `private`"), vec![edit]),
                );
            } else {
                suspects.push(suspect.mended_by_exchange(
                    construct,
                    position,
                    format!("firstprivate({name})"),
                ));
            }
        }
    }
    suspects
}

/// What is written into a private copy is gone when its construct ends.
pub fn lost_private_values(flow: &DataFlow) -> Vec<Suspect> {
    let mut suspects = Vec::new();

    for construct in &flow.constructs {
        for (position, item) in construct.items.iter().enumerate() {
            let Some(variable) = item
                .variable
                .filter(|_| matches!(item.clause.as_str(), "private" | "firstprivate"))
            else {
                continue;
            };
            let Some(write) = flow.first_write(variable, &construct.bytes) else {
                continue;
            };
            let next = flow.first_access(variable, &flow.rest_after(construct.bytes.end));
            let Some(read) = next
                .filter(|next| next.kind.reads() && !construct.lists(variable, &["lastprivate"]))
            else {
                continue;
            };

            let name = &item.name;
            let clause = match write.kind {
                AccessKind::Update(Some(operator)) if construct.loop_head.is_some() => {
                    format!("reduction({operator}: {name})")
                }
                _ if construct.loop_head.is_some() && !construct.is_openacc() => {
                    format!("lastprivate({name})")
                }
                _ => construct.copy_clause(name),
            };
            let rule = format!(
                "`{}` gives a copy that ends with its construct, yet `{name}` is read afterwards.",
                item.in_clause()
            );
            let suspect =
                Suspect::new(flow, Cause::Mapping, rule, &[construct.head.start, read.at]);
            let mut suspect = suspect.mended_by_exchange(construct, position, clause);
            suspect.needs = super::Precondition::Nothing;
            suspects.push(suspect);
        }
    }
    suspects
}

/// A local scalar whose first use reads it.
pub fn unset_locals(flow: &DataFlow) -> Vec<Suspect> {
    let mut suspects = Vec::new();

    for (number, variable) in flow.variables.iter().enumerate() {
        let is_unset = variable.storage == Storage::Automatic
            && variable.is_scalar_number()
            && variable.initialiser.is_none();
        let first = flow.first_access(number, &flow.rest_after(variable.at + 1));
        let Some(read) =
            first.filter(|first| is_unset && first.kind.reads() && first.subscript.is_none())
        else {
            continue;
        };

        let name = &variable.name;
        let rule = format!("`{name}` is read before anything has set it.");
        let suspect = Suspect::new(flow, Cause::Uninitialised, rule, &[read.at, variable.at]);
        suspects.push(suspect.mended_by(
            format!("setting `{name}` to 0 first"),
            vec![set_before(flow, number, read.at, "0")],
        ));
    }
    suspects
}

/// In Fortran, an initialiser takes effect once, and not at each call.
pub fn saved_sums(flow: &DataFlow) -> Vec<Suspect> {
    let mut suspects = Vec::new();

    for (number, variable) in flow.variables.iter().enumerate() {
        let Some(initialiser) = variable
            .initialiser
            .as_ref()
            .filter(|_| variable.storage == Storage::Saved && flow.dialect.is_fortran())
        else {
            continue;
        };
        let first = flow.first_access(number, &flow.rest_after(variable.at + 1));
        let Some(update) = first.filter(|first| matches!(first.kind, AccessKind::Update(_))) else {
            continue;
        };

        let name = &variable.name;
        let rule = format!(
            "The initialiser in its declaration makes `{name}` saved, so each call goes on from the last one's value."
        );
        let edit = set_before(
            flow,
            number,
            update.at,
            flow.text(initialiser).trim_start_matches(['=', ' ']),
        );
        let suspect = Suspect::new(flow, Cause::Logic, rule, &[variable.at, update.at]);
        suspects.push(suspect.mended_by(format!("setting `{name}` at each call"), vec![edit]));
    }
    suspects
}

/// Gives a variable a value before the statement at this position, and before the loops around it.
fn set_before(flow: &DataFlow, number: usize, position: usize, value: &str) -> FlowEdit {
    let variable = &flow.variables[number];
    if !flow.dialect.is_fortran() {
        let end = variable.at + variable.name.len();
        return FlowEdit::Replace {
            bytes: end..end,
            text: format!(" = {value}"),
        };
    }

    let earlier = flow
        .accesses_in(&(variable.at..position + 1))
        .iter()
        .map(|access| &access.statement);
    let around = earlier
        .chain(
            flow.constructs_at(position)
                .map(|construct| &construct.bytes),
        )
        .filter(|bytes| bytes.contains(&position));
    FlowEdit::Surround {
        statements: around
            .min_by_key(|bytes| bytes.start)
            .cloned()
            .unwrap_or(position..position),
        before: flow.statement_text(&format!("{} = {value}", variable.name)),
        after: String::new(),
    }
}
