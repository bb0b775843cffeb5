//! Clauses that do not move the data that the program needs moved.

use super::{Precondition, Suspect, data_directive};
use crate::{
    model::{Cause, Outcome},
    source::{
        AccessKind, ClauseItem, Construct, ConstructKind, DataFlow, FlowEdit, Storage, Transfer,
        VariableShape,
    },
};
use itertools::Itertools;
use regex::regex;

/// A scalar that no clause names is firstprivate, so what a region writes into it is lost.
pub fn scalars_left_behind(flow: &DataFlow) -> Vec<Suspect> {
    let mut suspects = Vec::new();

    for region in flow
        .regions()
        .filter(|region| region.kind == ConstructKind::Compute)
    {
        if region.is(&["kernels"]) || region.has_clause(&["defaultmap"]) {
            continue;
        }

        let writes = flow
            .accesses_in(&region.bytes)
            .iter()
            .filter(|access| access.kind.writes());
        for write in writes.unique_by(|write| write.variable) {
            let variable = &flow.variables[write.variable];
            let is_lost = flow.is_of_scalar(write)
                && !write.is_loop_index
                && !region.bytes.contains(&variable.at)
                && !has_attribute(flow, region, write.variable)
                && flow.is_used_after(write.variable, region.bytes.end);
            if !is_lost {
                continue;
            }

            let rule = format!(
                "`{}` is a scalar that no clause names, so it is firstprivate: what the region writes into it never comes back.",
                variable.name
            );
            let mut suspect =
                Suspect::new(flow, Cause::Mapping, rule, &[region.head.start, write.at]);
            suspect.needs = Precondition::Nothing;
            suspects.push(suspect.mended_by_clause(region, region.copy_clause(&variable.name)));
        }
    }
    suspects
}

/// Whether a clause says, or implies, how the region gets the variable.
fn has_attribute(flow: &DataFlow, region: &Construct, variable: usize) -> bool {
    let mut declarations = flow
        .constructs
        .iter()
        .filter(|other| other.kind == ConstructKind::Declaration);
    if region.names(variable) || declarations.any(|declaration| declaration.names(variable)) {
        return true;
    }

    // In OpenACC, the clause of a data region around it counts too, and so does an inner reduction.
    let around = flow.constructs_at(region.head.start);
    region.is_openacc()
        && around
            .chain(flow.constructs_in(&region.bytes))
            .any(|other| other.names(variable))
}

/// An item of a clause for data, with its construct.
pub(super) struct Mapped<'f> {
    pub construct: &'f Construct,
    pub position: usize,
    pub item: &'f ClauseItem,
    pub transfer: Transfer,
}

pub(super) fn all_mapped(flow: &DataFlow) -> Vec<Mapped<'_>> {
    let mut mapped = Vec::new();
    for construct in flow
        .constructs
        .iter()
        .filter(|construct| construct.kind != ConstructKind::Other)
    {
        for (position, item) in construct.items.iter().enumerate() {
            if let Some(transfer) = item.transfer() {
                mapped.push(Mapped {
                    construct,
                    position,
                    item,
                    transfer,
                });
            }
        }
    }
    mapped
}

/// The upper part of a section that starts at the array's start, as the `n` of `a[0:n]` or `a(1:n)`.
pub(super) fn extent_of(item: &ClauseItem) -> Option<&str> {
    let section =
        regex!(r"^\w+ ?(?:\[ ?0? ?: ?([^:\]]+)\]|\( ?1? ?: ?([^:,]+)\))$").captures(&item.text)?;
    Some(section.get(1).or(section.get(2))?.as_str().trim())
}

/// A section whose length is not that of its allocation, or of another section of the same array.
pub fn short_sections(flow: &DataFlow) -> Vec<Suspect> {
    let mapped = all_mapped(flow);
    let mut suspects = Vec::new();

    for own in mapped.iter().filter(|own| own.item.is_plain()) {
        let (Some(extent), Some(variable)) = (extent_of(own.item), own.item.variable) else {
            continue;
        };

        let name = &own.item.name;
        let others = mapped
            .iter()
            .filter(|other| other.item.name == *name)
            .filter_map(|other| extent_of(other.item));
        let of_same_name = flow.variables.iter().filter(|other| other.name == *name);
        let allocated = [&flow.variables[variable]]
            .into_iter()
            .chain(of_same_name)
            .filter_map(|other| other.allocated_length.as_deref());
        let bare = |text: &str| text.replace([' ', '(', ')'], "");

        for length in allocated
            .chain(others)
            .unique_by(|length| bare(length))
            .filter(|length| bare(length) != bare(extent))
        {
            let text = if flow.dialect.is_fortran() {
                format!("{name}(1:{length})")
            } else {
                format!("{name}[0:{length}]")
            };
            let rule = format!(
                "`{}` is for {extent} elements, but `{name}` has {length}. Only the section that is named is mapped and copied.",
                own.item.in_clause()
            );

            let clause = own.item.in_clause().replace(&own.item.text, &text);
            let suspect = Suspect::new(flow, Cause::Mapping, rule, &[own.construct.head.start]);
            suspects.push(suspect.mended_by_exchange(own.construct, own.position, clause));
        }
    }
    suspects
}

/// Data that has to go a way that its clause does not copy, and that no other directive copies.
pub fn wrong_directions(flow: &DataFlow) -> Vec<Suspect> {
    let mapped = all_mapped(flow);
    let mut suspects = Vec::new();

    for own in mapped.iter().filter(|own| own.item.is_plain()) {
        let construct = own.construct;
        let name = &own.item.name;

        // If another directive should do the copying, it may be the compiler that does not.
        let others = mapped
            .iter()
            .filter(|other| other.item.name == *name && other.construct.id != construct.id);
        let explicit = others
            .filter(|other| other.construct.kind == ConstructKind::Update || !other.item.is_plain())
            .collect_vec();
        let lacks_to =
            !own.transfer.to_device && !explicit.iter().any(|other| other.transfer.to_device);
        let lacks_from =
            !own.transfer.to_host && !explicit.iter().any(|other| other.transfer.to_host);

        let text = &own.item.text;
        let one_way = |openmp: &str, openacc: &str| {
            if construct.is_openacc() {
                format!("{openacc}({text})")
            } else {
                format!("map({openmp}: {text})")
            }
        };
        let mut suspect = |consequence: &str, clause: String| {
            let rule = format!("`{}` {consequence}.", own.item.in_clause());
            let suspect = Suspect::new(flow, Cause::Mapping, rule, &[construct.head.start]);
            suspects.push(suspect.mended_by_exchange(construct, own.position, clause));
        };
        let unset = "copies nothing to the device, so the device's copy starts undefined";
        let lost = "copies nothing back, so the host never sees what the device has written";

        match construct.kind {
            ConstructKind::Enter if lacks_to => suspect(unset, one_way("to", "copyin")),
            ConstructKind::Exit if lacks_from && is_written_on_device(flow, own) => {
                suspect(lost, one_way("from", "copyout"))
            }
            ConstructKind::Compute | ConstructKind::Data => {
                let both = construct.copy_clause(text);
                if lacks_from && is_written_on_device(flow, own) {
                    suspect(
                        lost,
                        if own.transfer.to_device {
                            both.clone()
                        } else {
                            one_way("from", "copyout")
                        },
                    );
                }
                if lacks_to {
                    suspect(unset, both);
                }
            }
            _ => {}
        }
    }
    suspects
}

/// Where a region's own code does not tell, it may be.
fn is_written_on_device(flow: &DataFlow, mapped: &Mapped) -> bool {
    let mut accesses = flow.accesses_in(&mapped.construct.bytes).iter();
    mapped.construct.kind != ConstructKind::Compute
        || accesses.any(|access| {
            Some(access.variable) == mapped.item.variable && access.kind != AccessKind::Read
        })
}

/// Data that is entered and never left stays present, and a later `enter data` copies nothing.
pub fn never_released(flow: &DataFlow) -> Vec<Suspect> {
    let mapped = all_mapped(flow);
    let mut suspects = Vec::new();

    for own in mapped
        .iter()
        .filter(|own| own.construct.kind == ConstructKind::Enter && own.item.is_plain())
    {
        let name = &own.item.name;
        let is_left = mapped
            .iter()
            .any(|other| other.construct.kind == ConstructKind::Exit && other.item.name == *name);
        let rest = flow.rest_after(own.construct.head.end);
        let last = flow
            .constructs_in(&rest)
            .iter()
            .filter(|later| later.kind != ConstructKind::Other)
            .max_by_key(|later| later.bytes.end);
        let Some(last) = last.filter(|_| !is_left) else {
            continue;
        };

        let text = &own.item.text;
        let clause = if last.is_openacc() {
            format!("delete({text})")
        } else {
            format!("map(release: {text})")
        };
        let edit = FlowEdit::Surround {
            statements: last.bytes.clone(),
            before: String::new(),
            after: flow.directive_text(
                last,
                &data_directive(last, "exit data"),
                std::slice::from_ref(&clause),
            ),
        };

        let rule = format!(
            "`{name}` is mapped by `enter data` and never unmapped. The next time it is already present, so nothing is copied."
        );
        let suspect = Suspect::new(
            flow,
            Cause::Mapping,
            rule,
            &[own.construct.head.start, last.head.start],
        );
        suspects.push(suspect.mended_by(format!("adding `exit data {clause}`"), vec![edit]));
    }
    suspects
}

/// To OpenACC, a pointer that no visible clause names is a scalar, which keeps its host address.
pub fn unmapped_pointers(flow: &DataFlow) -> Vec<Suspect> {
    let mapped = all_mapped(flow);
    let mut suspects = Vec::new();

    for region in flow
        .regions()
        .filter(|region| region.is_openacc() && !flow.dialect.is_fortran())
    {
        let followed = flow
            .accesses_in(&region.bytes)
            .iter()
            .filter(|access| access.subscript.is_some());

        for access in followed.unique_by(|access| access.variable) {
            let variable = &flow.variables[access.variable];

            // Only memory from the host's allocator is known not to be the device's.
            let is_of_host =
                variable.allocated_length.is_some() && variable.storage == Storage::Automatic;
            if variable.shape != VariableShape::Pointer
                || !is_of_host
                || region.bytes.contains(&variable.at)
            {
                continue;
            }
            if has_attribute(flow, region, access.variable) || region.has_clause(&["default"]) {
                continue;
            }

            let name = &variable.name;
            let rule = format!(
                "The region follows the pointer `{name}`, which no data clause around it names. It is then a scalar, and keeps its host address."
            );
            let mut suspect =
                Suspect::new(flow, Cause::Mapping, rule, &[region.head.start, access.at]);
            suspect.surely_causes = Some(Outcome::RunError);

            let entered = mapped
                .iter()
                .find(|other| other.item.variable == Some(access.variable));
            let section = entered.map(|entered| entered.item.text.clone());
            let section = section.unwrap_or(format!(
                "{name}[0:{}]",
                variable.allocated_length.as_deref().unwrap_or_default()
            ));
            suspects.push(suspect.mended_by_clause(region, region.copy_clause(&section)));
        }
    }
    suspects
}
