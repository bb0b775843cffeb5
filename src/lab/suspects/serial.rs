//! Whether a program means the same without its directives. Only then does its serial run say
//! anything about it. In doubt it does not.

use super::data::all_mapped;
use crate::lab::Specimen;
use crate::source::{Access, Construct, ConstructKind, DataFlow, FlowEdit, VariableShape};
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

fn means_the_same_serially(flow: &DataFlow) -> bool {
    edits_to_mean_the_same(flow).is_some_and(|edits| edits.is_empty())
}

/// The edits after which it does. They put back each variable of which a construct has changed only a
/// copy. None if no such edits are enough.
pub fn edits_to_mean_the_same(flow: &DataFlow) -> Option<Vec<FlowEdit>> {
    let asks_runtime = flow
        .file
        .outline(flow.dialect)
        .names
        .iter()
        .any(|name| !is_harmless_name(&name.text));
    if asks_runtime
        || !flow
            .constructs
            .iter()
            .all(|construct| is_plain(flow, construct))
        || relies_on_two_copies(flow)
    {
        return None;
    }

    let mut edits = Vec::new();
    for construct in &flow.constructs {
        let copied = changed_copies(flow, construct);
        if !copied.is_empty() {
            edits.push(restoring(flow, construct, &copied)?);
        }
    }
    Some(edits)
}

/// Saves the variables before the construct, and restores them after it.
fn restoring(flow: &DataFlow, construct: &Construct, variables: &[usize]) -> Option<FlowEdit> {
    let mut declarations = Vec::new();
    let mut saves = Vec::new();
    let mut restores = Vec::new();

    for &number in variables {
        let variable = &flow.variables[number];
        let name = &variable.name;
        let kept = format!("kept_{number}");
        variable.number?;

        if flow.dialect.is_fortran() {
            let value = format!("transfer({kept}, {name})");
            declarations.push(format!("character, allocatable :: {kept}(:)"));
            saves.push(format!("{kept} = transfer({name}, ['x'])"));
            restores.push(match variable.shape {
                VariableShape::Scalar => format!("{name} = {value}"),
                _ => format!("{name} = reshape({value}, shape({name}))"),
            });
        } else {
            declarations.push(format!("char {kept}[sizeof {name}]"));
            saves.push(format!("__builtin_memcpy({kept}, &{name}, sizeof {name})"));
            restores.push(format!("__builtin_memcpy(&{name}, {kept}, sizeof {name})"));
        }
    }

    if flow.dialect.is_fortran() {
        declarations.insert(0, "block".into());
        restores.push("end block".into());
    }
    let lines = |statements: Vec<String>| {
        statements
            .iter()
            .map(|statement| flow.statement_text(statement))
            .join("\n")
    };
    Some(FlowEdit::Surround {
        statements: construct.bytes.clone(),
        before: lines([declarations, saves].concat()),
        after: lines(restores),
    })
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
    is_known && !construct.has_clause(&["defaultmap", "linear"]) && !is_run_by_all(flow, construct)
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

/// The variables of which it writes a copy, and whose originals are used afterwards.
fn changed_copies(flow: &DataFlow, construct: &Construct) -> Vec<usize> {
    let writes = flow
        .accesses_in(&construct.bytes)
        .iter()
        .filter(|access| access.kind.writes() && !access.is_loop_index);

    let is_of_copy = |write: &&Access| {
        let variable = &flow.variables[write.variable];
        if construct.lists(write.variable, &["firstprivate"]) {
            return !construct.lists(write.variable, &["lastprivate"]);
        }

        let mut around = flow.constructs_at(write.at);
        let is_copied_implicitly = construct.kind == ConstructKind::Compute
            && !construct.is(&["kernels"])
            && flow.is_of_scalar(write)
            && !construct.bytes.contains(&variable.at)
            && !around.any(|own| {
                own.names(write.variable) && (own.is_openacc() || own.id == construct.id)
            });
        (is_copied_implicitly || construct.lists(write.variable, &["private"]))
            && flow.is_used_after(write.variable, construct.bytes.end)
    };
    writes
        .unique_by(|write| write.variable)
        .filter(is_of_copy)
        .map(|write| write.variable)
        .collect()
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

impl Specimen {
    pub fn means_the_same_serially(&self) -> bool {
        self.flows.iter().all(|flow| means_the_same_serially(flow))
    }
}
