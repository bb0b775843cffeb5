//! Whether a program means the same without its directives. Only then does its serial run say
//! anything about it. In doubt it does not.

use super::data::all_mapped;
use crate::source::{Construct, ConstructKind, DataFlow};
use itertools::Itertools;

/// Their effect is only on where, and in which order, the code runs.
const PLAIN_CONSTRUCTS: [&str; 26] = [
    "target",
    "teams",
    "distribute",
    "parallel",
    "for",
    "do",
    "simd",
    "loop",
    "kernels",
    "serial",
    "data",
    "target data",
    "enter data",
    "target enter data",
    "exit data",
    "target exit data",
    "update",
    "target update",
    "declare target",
    "begin declare target",
    "declare",
    "routine",
    "atomic",
    "critical",
    "wait",
    "taskwait",
];

pub fn means_the_same_serially(flow: &DataFlow) -> bool {
    let asks_runtime = flow
        .file
        .outline(flow.dialect)
        .names
        .iter()
        .any(|name| !is_harmless_name(&name.text));
    !asks_runtime
        && flow
            .constructs
            .iter()
            .all(|construct| is_plain(flow, construct))
        && !relies_on_two_copies(flow)
}

fn is_harmless_name(name: &str) -> bool {
    matches!(name, "omp_get_wtime" | "omp_lib")
}

fn is_plain(flow: &DataFlow, construct: &Construct) -> bool {
    let is_known = construct
        .directive
        .constructs
        .iter()
        .all(|name| PLAIN_CONSTRUCTS.contains(&name.as_str()));
    is_known
        && !construct.has_clause(&["defaultmap", "linear"])
        && !is_run_by_all(flow, construct)
        && !keeps_a_value(flow, construct)
}

/// Whether it changes outer variables in code that each thread or gang runs whole.
fn is_run_by_all(flow: &DataFlow, construct: &Construct) -> bool {
    if !construct.is(&["parallel", "teams"]) || construct.loop_head.is_some() {
        return false;
    }

    let loops = flow
        .constructs_in(&construct.bytes)
        .iter()
        .filter(|inner| inner.loop_head.is_some())
        .collect_vec();
    flow.accesses_in(&construct.bytes).iter().any(|access| {
        access.kind.writes()
            && !construct
                .bytes
                .contains(&flow.variables[access.variable].at)
            && !loops.iter().any(|inner| inner.bytes.contains(&access.at))
    })
}

/// Whether it writes a copy of a variable, whose original is used afterwards.
fn keeps_a_value(flow: &DataFlow, construct: &Construct) -> bool {
    let writes = flow
        .accesses_in(&construct.bytes)
        .iter()
        .filter(|access| access.kind.writes() && !access.is_loop_index);

    writes.unique_by(|write| write.variable).any(|write| {
        let variable = &flow.variables[write.variable];
        if construct.lists(write.variable, &["firstprivate"]) {
            return true;
        }

        let mut around = flow.constructs_at(write.at);
        let is_copied_implicitly = construct.kind == ConstructKind::Compute
            && !construct.is(&["kernels"])
            && variable.is_scalar_number()
            && !construct.bytes.contains(&variable.at)
            && !around.any(|own| {
                own.names(write.variable) && (own.is_openacc() || own.id == construct.id)
            });
        (is_copied_implicitly || construct.lists(write.variable, &["private"]))
            && flow.is_used_after(write.variable, construct.bytes.end)
    })
}

/// Whether the host uses data of which the device has, or has had, another value.
fn relies_on_two_copies(flow: &DataFlow) -> bool {
    all_mapped(flow).iter().any(|mapped| {
        let Some(variable) = mapped.item.variable else {
            return false;
        };
        let construct = mapped.construct;
        let mut inside = flow
            .accesses_in(&construct.bytes)
            .iter()
            .filter(|access| access.variable == variable);
        let is_read_later = flow
            .first_access(variable, &flow.rest_after(construct.bytes.end))
            .is_some_and(|next| next.kind.reads());

        match construct.kind {
            ConstructKind::Exit => {
                !mapped.transfer.to_host && is_read_later && is_written_on_device(flow, variable)
            }
            ConstructKind::Compute | ConstructKind::Data => {
                let keeps_host_value = !mapped.transfer.to_host && is_read_later;
                inside.any(|access| {
                    access.kind.writes() && (keeps_host_value || !flow.is_on_device(access.at))
                })
            }
            _ => false,
        }
    })
}

fn is_written_on_device(flow: &DataFlow, variable: usize) -> bool {
    let mut accesses = flow.accesses.iter();
    accesses.any(|access| {
        access.variable == variable && access.kind.writes() && flow.is_on_device(access.at)
    })
}
