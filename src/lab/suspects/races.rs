//! Writes that several threads may make at once, and work that nothing waits for.

use super::{Precondition, Suspect};
use crate::{
    model::{Cause, Outcome},
    source::{
        Access, AccessKind, Construct, ConstructKind, DataFlow, FlowEdit, Storage, VariableShape,
    },
};
use itertools::Itertools;

const PRIVATE_CLAUSES: [&str; 6] = [
    "private",
    "firstprivate",
    "lastprivate",
    "reduction",
    "in_reduction",
    "linear",
];

/// The loops whose iterations the program lets run in any order.
pub fn parallel_loops(flow: &DataFlow) -> impl Iterator<Item = &Construct> {
    flow.constructs.iter().filter(|construct| {
        let keeps_order = construct.has_clause(&["seq", "auto", "ordered", "safelen"])
            || construct.is(&["tile", "unroll"]);
        let is_in = |name: &str| {
            flow.constructs_at(construct.head.start)
                .any(|outer| outer.is(&[name]))
        };

        // In `kernels` it is for the compiler to find out whether a loop is parallel.
        let is_left_to_compiler = is_in("kernels") && !construct.has_clause(&["independent"]);
        construct.loop_head.is_some() && !keeps_order && !is_in("serial") && !is_left_to_compiler
    })
}

pub fn shared_writes(flow: &DataFlow) -> Vec<Suspect> {
    let loops = parallel_loops(flow).collect_vec();
    let mut suspects = Vec::new();

    for region in flow.regions() {
        // We do not follow locks.
        if flow
            .calls_in(&region.bytes)
            .any(|call| call.name.contains("_lock"))
        {
            continue;
        }

        let writes = flow
            .accesses_in(&region.bytes)
            .iter()
            .filter(|access| access.kind.writes());
        let unguarded =
            writes.filter_map(|write| Some((write, sharing_loop(flow, &loops, write)?)));
        for (write, shared_by) in unguarded.unique_by(|(write, _)| write.variable) {
            suspects.extend(shared_write(flow, shared_by, write));
        }
    }
    suspects
}

/// The innermost parallel loop whose iterations all make this write to one variable, unguarded.
fn sharing_loop<'f>(
    flow: &'f DataFlow,
    loops: &[&'f Construct],
    write: &Access,
) -> Option<&'f Construct> {
    let variable = &flow.variables[write.variable];
    let innermost = *loops.iter().rfind(|own| own.body.contains(&write.at))?;

    // Only C's OpenMP leaves the index of an inner loop shared.
    let is_private_index = write.is_loop_index
        && (flow.dialect.is_fortran()
            || innermost.is_openacc()
            || innermost.has_clause(&["collapse"]));
    let is_thread_private = flow
        .constructs
        .iter()
        .any(|own| own.is(&["threadprivate"]) && own.names(write.variable));
    if is_private_index || is_thread_private {
        return None;
    }

    for construct in flow.constructs_at(write.at) {
        let guards = construct.is(&[
            "atomic", "critical", "single", "master", "masked", "ordered",
        ]);
        let is_own = construct.bytes.contains(&variable.at) && variable.storage != Storage::Saved;
        let is_index = construct
            .loop_head
            .as_ref()
            .is_some_and(|head| head.contains(&write.at));
        if guards || is_own || is_index || construct.lists(write.variable, &PRIVATE_CLAUSES) {
            return None;
        }

        // A copy that is made further out is shared by all the threads or lanes of this construct.
        if construct.is(&["parallel", "teams", "taskloop", "simd"])
            || (construct.is_openacc() && construct.id == innermost.id)
        {
            break;
        }
    }
    Some(innermost)
}

fn shared_write(flow: &DataFlow, shared_by: &Construct, write: &Access) -> Vec<Suspect> {
    let variable = &flow.variables[write.variable];
    let name = &variable.name;
    let suspect = |what: &str| {
        let rule =
            format!("The iterations of a parallel loop {what}, with nothing to keep them apart.");
        Suspect::new(flow, Cause::Race, rule, &[write.at, shared_by.head.start])
    };

    // A clause of OpenMP has to be on the construct that starts the threads.
    let mut around = flow.constructs_at(write.at);
    let starter = around
        .find(|outer| !outer.is_openacc() && outer.is(&["parallel", "teams"]))
        .unwrap_or(shared_by);
    let atomically = || {
        let edit = FlowEdit::Surround {
            statements: write.statement.clone(),
            before: flow.directive_text(shared_by, "atomic update", &[]),
            after: String::new(),
        };
        suspect(&format!("may update the same part of `{name}`"))
            .mended_by("making that update `atomic`".into(), vec![edit])
    };
    let privately = || {
        suspect(&format!("all use the one `{name}` as scratch"))
            .mended_by_clause(starter, format!("private({name})"))
    };

    let Some(subscript) = &write.subscript else {
        let is_set_first = flow
            .first_access(write.variable, &shared_by.body)
            .is_some_and(|first| first.kind == AccessKind::Write);
        return match write.kind {
            _ if is_set_first => vec![privately()],
            AccessKind::Update(Some(operator)) if flow.is_of_scalar(write) => {
                let mut sum = suspect(&format!("all update the shared `{name}`"));
                sum.surely_causes = Some(Outcome::WrongAnswer);
                let mut sum =
                    sum.mended_by_clause(shared_by, format!("reduction({operator}: {name})"));

                // Each level of an OpenMP nest needs the clause.
                let teams = flow.constructs_at(write.at).filter(|outer| {
                    outer.is(&["teams"]) && outer.id != shared_by.id && !outer.names(write.variable)
                });
                sum.edits.extend(teams.map(|outer| FlowEdit::AddClause {
                    construct: outer.id,
                    clause: format!("reduction({operator}: {name})"),
                }));
                vec![sum, atomically()]
            }
            _ => vec![atomically()],
        };
    };

    let indexes = flow
        .accesses_in(&shared_by.bytes)
        .iter()
        .filter(|access| access.is_loop_index)
        .collect_vec();
    let own_indexes = indexes
        .iter()
        .take(loop_depth(shared_by))
        .map(|index| index.variable)
        .collect_vec();
    let is_by_own_index = subscript
        .variables
        .iter()
        .any(|used| own_indexes.contains(used));
    let varies = |used: &usize| {
        let is_computed = shared_by.body.contains(&flow.variables[*used].at)
            || flow.first_write(*used, &shared_by.body).is_some();
        is_computed && !indexes.iter().any(|index| index.variable == *used)
    };

    match write.kind {
        AccessKind::Update(_) if !is_by_own_index || subscript.may_repeat => vec![atomically()],
        AccessKind::Write
            if !is_by_own_index
                && !subscript.variables.iter().any(varies)
                && variable.shape == VariableShape::Array =>
        {
            vec![privately()]
        }
        _ => Vec::new(),
    }
}

/// How many loops a construct applies to.
fn loop_depth(construct: &Construct) -> usize {
    let mut depth = 1;
    for clause in &construct.directive.clauses {
        match (clause.name.as_str(), &clause.arguments) {
            ("collapse", Some(count)) => depth = count.parse().unwrap_or(usize::MAX),
            ("tile", Some(sizes)) => depth = sizes.split(',').count(),
            _ => {}
        }
    }
    depth
}

/// A procedure that threads call has one copy of a saved variable for all of them.
pub fn saved_scratch(flow: &DataFlow) -> Vec<Suspect> {
    let mut suspects = Vec::new();

    for (number, variable) in flow
        .variables
        .iter()
        .enumerate()
        .filter(|(_, own)| own.storage == Storage::Saved)
    {
        let Some(procedure) = flow.procedure_at(variable.at) else {
            continue;
        };
        let Some(write) = flow.first_write(number, &procedure.bytes) else {
            continue;
        };

        let caller = parallel_loops(flow).find(|own| {
            flow.reached_from(&own.body)
                .contains(procedure.name.as_str())
        });
        let is_for_device = flow
            .constructs_in(&procedure.bytes)
            .iter()
            .any(|own| own.kind == ConstructKind::Declaration);
        if caller.is_none() && !is_for_device {
            continue;
        }

        let mut positions = vec![variable.at, write.at];
        positions.extend(caller.map(|caller| caller.head.start));
        let name = &variable.name;
        let why = if flow.dialect.is_fortran() && variable.initialiser.is_some() {
            "Its initialiser makes it saved"
        } else {
            "It is static"
        };
        let rule = format!(
            "All the threads that call `{}` write the one `{name}`. {why}, and so shared.",
            procedure.name
        );

        let line_start = flow.file.bytes[..variable.at]
            .iter()
            .rposition(|&byte| byte == b'\n')
            .unwrap_or(0);
        let keyword = regex::regex!(r"(?i)\bstatic\b|, *save\b")
            .find(&flow.text(&(line_start..variable.at)))
            .map(|found| found.range());
        let mut removed =
            Vec::from_iter(keyword.map(|found| line_start + found.start..line_start + found.end));
        removed.extend(
            variable
                .initialiser
                .clone()
                .filter(|_| flow.dialect.is_fortran()),
        );

        let edits = removed
            .into_iter()
            .map(|bytes| FlowEdit::Replace {
                bytes,
                text: String::new(),
            })
            .collect();
        let mend = format!("making `{name}` an ordinary local variable");
        suspects.push(Suspect::new(flow, Cause::Race, rule, &positions).mended_by(mend, edits));
    }
    suspects
}

/// Work that is asynchronous, with no wait before its results may be used.
pub fn missing_waits(flow: &DataFlow) -> Vec<Suspect> {
    let mut suspects = Vec::new();

    for construct in &flow.constructs {
        let name = if construct.is_openacc() {
            "async"
        } else {
            "nowait"
        };
        if !construct.has_clause(&[name]) || construct.has_clause(&["depend"]) {
            continue;
        }
        let Some(position) = first_use_without_wait(flow, construct) else {
            continue;
        };

        let rule = format!(
            "Work that is started with `{name}` may still be going on when its data is next used, since nothing waits for it."
        );
        let mut suspect = Suspect::new(flow, Cause::Race, rule, &[construct.head.start, position]);
        suspect.needs = Precondition::Nothing;
        let edit = FlowEdit::DropClause {
            construct: construct.id,
            name,
        };
        suspects
            .push(suspect.mended_by(format!("waiting for it, by dropping `{name}`"), vec![edit]));
    }
    suspects
}

fn first_use_without_wait(flow: &DataFlow, started: &Construct) -> Option<usize> {
    let queue_of = |construct: &Construct| {
        let clause = construct
            .directive
            .clauses
            .iter()
            .find(|clause| clause.name == "async")?;
        Some(clause.arguments.clone())
    };

    // The end of a parallel region or a task group waits for all that has been started in it.
    let mut rest = flow.rest_after(started.bytes.end);
    let waiting_outer = flow
        .constructs_at(started.head.start)
        .find(|outer| outer.id != started.id && outer.is(&["parallel", "taskgroup", "single"]));
    let waits = |later: &&Construct| {
        later.is(&["wait", "taskwait", "barrier"]) || later.has_clause(&["wait"])
    };
    let first_wait = itertools::chain!(
        waiting_outer.map(|outer| outer.bytes.end),
        flow.constructs_in(&rest)
            .iter()
            .find(waits)
            .map(|wait| wait.head.start),
        flow.calls_in(&rest)
            .find(|call| call.name.contains("_wait") || call.name.contains("_async_test"))
            .map(|call| call.at),
    )
    .min();
    rest.end = first_wait.unwrap_or(rest.end);

    let written = flow
        .accesses_in(&started.bytes)
        .iter()
        .filter(|access| access.kind.writes() && !access.is_loop_index);
    let data = written
        .map(|access| access.variable)
        .chain(started.items.iter().filter_map(|item| item.variable))
        .collect_vec();

    // One queue of OpenACC does its work in order.
    let is_in_same_queue = |position: usize| {
        flow.constructs_at(position)
            .any(|later| later.is_openacc() && queue_of(later) == queue_of(started))
    };
    let used = flow
        .accesses_in(&rest)
        .iter()
        .filter(|access| data.contains(&access.variable))
        .map(|access| access.at);
    let copied = flow
        .constructs_in(&rest)
        .iter()
        .filter(|later| data.iter().any(|&variable| later.names(variable)))
        .map(|later| later.head.start);
    let first_use = used
        .chain(copied)
        .filter(|&position| !is_in_same_queue(position))
        .min();

    // A caller may wait, but then it is rare for the host to use the data before that.
    let is_never_waited_for = first_wait.is_none() && !started.is_openacc();
    first_use.or(is_never_waited_for.then_some(started.head.start))
}
