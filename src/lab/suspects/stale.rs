//! Data that stays on the device while the host uses its own copy, with no `update` between them.

use super::{
    Suspect,
    data::{Mapped, all_mapped, extent_of},
    data_directive,
};
use crate::{
    model::Cause,
    source::{Access, AccessKind, Construct, ConstructKind, DataFlow, FlowEdit, Storage},
};
use itertools::Itertools;
use std::ops::Range;

/// Which copies are brought up to date around each piece of work on the device.
#[derive(Clone, Copy, PartialEq)]
enum Refresh {
    Device,
    Host,
    Both,
}

pub fn stale_copies(flow: &DataFlow) -> Vec<Suspect> {
    let mapped = all_mapped(flow);
    let keeps_data = |own: &&Mapped| {
        matches!(
            own.construct.kind,
            ConstructKind::Data | ConstructKind::Enter | ConstructKind::Declaration
        )
    };
    let mut suspects = Vec::new();

    for own in mapped
        .iter()
        .filter(keeps_data)
        .filter(|own| own.item.is_plain())
        .unique_by(|own| own.item.variable)
    {
        // An update of ours would also hide a compiler's bug in a more unusual one.
        let mut others = mapped
            .iter()
            .filter(|other| other.item.name == own.item.name);
        let is_unusual = |other: &Mapped| {
            let is_simple = other.item.text == own.item.text
                || other.item.text == own.item.name
                || extent_of(other.item).is_some();
            !other.item.is_plain()
                || !is_simple
                || other
                    .construct
                    .has_clause(&["nowait", "async", "depend", "if"])
        };
        if others.any(is_unusual) {
            continue;
        }

        let work = work_on_device(flow, own);
        for refresh in [Refresh::Device, Refresh::Host, Refresh::Both] {
            suspects.extend(suspect(flow, own, &mapped, &work, refresh));
        }
    }
    suspects
}

/// Where the data is on the device, as far as the source shows it.
fn lifetime(flow: &DataFlow, mapped: &Mapped) -> Range<usize> {
    let construct = mapped.construct;
    let is_global = mapped
        .item
        .variable
        .is_some_and(|variable| flow.variables[variable].storage == Storage::Global);
    let rest = flow.rest_after(construct.head.end);
    let leaves = |later: &&Construct| {
        later.kind == ConstructKind::Exit
            && later.items.iter().any(|item| item.name == mapped.item.name)
    };

    match (
        construct.kind,
        flow.constructs_in(&rest).iter().rfind(leaves),
    ) {
        (ConstructKind::Data | ConstructKind::Enter, _) if is_global => 0..flow.file.bytes.len(),
        (ConstructKind::Data, _) => construct.bytes.clone(),
        (ConstructKind::Enter, Some(exit)) => rest.start..exit.head.start,
        (ConstructKind::Enter, None) => rest,
        _ => 0..flow.file.bytes.len(),
    }
}

/// The regions that use the variable, and the statements that call such a region.
fn work_on_device(flow: &DataFlow, mapped: &Mapped) -> Vec<Range<usize>> {
    let lifetime = lifetime(flow, mapped);
    let uses_it = |bytes: &Range<usize>| {
        flow.accesses_in(bytes)
            .iter()
            .any(|access| Some(access.variable) == mapped.item.variable)
    };
    let regions = flow
        .regions()
        .filter(|region| region.kind == ConstructKind::Compute)
        .collect_vec();

    let mut work = Vec::new();
    for region in &regions {
        if lifetime.contains(&region.head.start) && uses_it(&region.bytes) {
            work.push(region.bytes.clone());
        }
    }

    let offloading = regions
        .iter()
        .filter_map(|region| flow.procedure_at(region.head.start))
        .map(|procedure| &procedure.name)
        .collect_vec();
    let rest = flow.rest_after(mapped.construct.head.end);
    for call in flow.calls_in(&(rest.start..rest.end.min(lifetime.end))) {
        let offloads = flow
            .reached_from(&call.statement)
            .iter()
            .any(|name| offloading.iter().any(|own| own == name));

        // Braces around a declaration would end its variable's life.
        let declares = flow
            .variables
            .iter()
            .any(|variable| call.statement.contains(&variable.at));
        if offloads && uses_it(&call.statement) && !declares && !flow.is_on_device(call.at) {
            work.push(call.statement.clone());
        }
    }
    work.into_iter().unique().collect()
}

fn suspect(
    flow: &DataFlow,
    mapped: &Mapped,
    all: &[Mapped],
    work: &[Range<usize>],
    refresh: Refresh,
) -> Option<Suspect> {
    let Mapped {
        construct, item, ..
    } = mapped;
    let name = &item.name;

    let accesses = flow
        .accesses_in(&lifetime(flow, mapped))
        .iter()
        .filter(|access| Some(access.variable) == item.variable);
    let on_host = accesses.filter(|access| {
        !flow.is_on_device(access.at) && !work.iter().any(|own| own.contains(&access.at))
    });
    let explains = |access: &&Access| match refresh {
        Refresh::Device => access.kind != AccessKind::Read,
        Refresh::Host => access.kind != AccessKind::Write,
        Refresh::Both => true,
    };
    let culprit = on_host
        .filter(explains)
        .min_by_key(|access| access.at < construct.head.start)?;

    let directive = data_directive(construct, "update");
    let clause = |openmp: &str, openacc: &str| {
        format!(
            "{}({})",
            if construct.is_openacc() {
                openacc
            } else {
                openmp
            },
            item.text
        )
    };
    let mut added = Vec::new();
    let mut update_unless = |left_out: Refresh, clause: String| {
        if refresh == left_out {
            return String::new();
        }
        added.push(format!("`update {clause}`"));
        flow.directive_text(construct, &directive, &[clause])
    };
    let before = update_unless(Refresh::Host, clause("to", "device"));
    let after = update_unless(Refresh::Device, clause("from", "self"));

    let (rule, place) = match refresh {
        Refresh::Device => (
            "changes its own copy, and no `update` takes that to the device",
            "before",
        ),
        Refresh::Host => (
            "reads its own copy, and no `update` brings the device's values back",
            "after",
        ),
        Refresh::Both => (
            "uses its own copy, and no `update` keeps the two in step",
            "around",
        ),
    };
    let rule = format!("While `{name}` is on the device, the host {rule}.");
    let mend = format!(
        "adding {} {place} the work on the device",
        added.join(" and ")
    );

    let surround = |statements: &Range<usize>| FlowEdit::Surround {
        statements: statements.clone(),
        before: before.clone(),
        after: after.clone(),
    };
    let nearest = work
        .iter()
        .min_by_key(|own| own.start.abs_diff(culprit.at))?;
    let suspect = Suspect::new(
        flow,
        Cause::Mapping,
        rule,
        &[culprit.at, construct.head.start, nearest.start],
    );
    let control = all
        .iter()
        .filter(|other| other.item.name == *name)
        .filter_map(|other| copying_again(other, &before, &after));
    Some(Suspect {
        control: control.collect(),
        ..suspect.mended_by(mend, work.iter().map(surround).collect())
    })
}

/// Puts an update just where a directive has itself copied the data that way.
fn copying_again(mapped: &Mapped, to_device: &str, to_host: &str) -> Option<FlowEdit> {
    let construct = mapped.construct;
    let to_device = if mapped.transfer.to_device {
        to_device
    } else {
        ""
    }
    .to_owned();
    let to_host = if mapped.transfer.to_host { to_host } else { "" }.to_owned();
    if to_device.is_empty() && to_host.is_empty() {
        return None;
    }

    Some(match construct.kind {
        ConstructKind::Data => FlowEdit::Surround {
            statements: construct.body.clone(),
            before: to_device,
            after: to_host,
        },
        ConstructKind::Enter | ConstructKind::Exit | ConstructKind::Update => FlowEdit::Surround {
            statements: construct.head.clone(),
            before: to_host,
            after: to_device,
        },
        _ => return None,
    })
}
