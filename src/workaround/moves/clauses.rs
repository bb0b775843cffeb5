//! The moves that add, drop or exchange a clause.

use super::{Cost, Move, MoveSite, Rewrite, clause_texts, clauses_named, implied_copies};
use crate::source::{Construct, Patch, VariableShape};
use itertools::Itertools;

pub const MOVES: &[Move] = &[
    Move {
        name: "implied-copy",
        cost: Cost::Nothing,
        rewrites: write_out_implied_copies,
    },
    Move {
        name: "implicit-attributes",
        cost: Cost::Nothing,
        rewrites: write_out_implicit_attributes,
    },
    Move {
        name: "private-to-firstprivate",
        cost: Cost::Nothing,
        rewrites: private_to_firstprivate,
    },
    Move {
        name: "firstprivate-to-map",
        cost: Cost::Nothing,
        rewrites: firstprivate_to_map,
    },
    Move {
        name: "drop-default",
        cost: Cost::Nothing,
        rewrites: drop_default,
    },
    Move {
        name: "data-region",
        cost: Cost::Nothing,
        rewrites: map_in_data_region,
    },
    Move {
        name: "drop-hint",
        cost: Cost::SomeSpeed,
        rewrites: drop_hint,
    },
    Move {
        name: "drop-collapse",
        cost: Cost::SomeSpeed,
        rewrites: drop_collapse,
    },
    Move {
        name: "synchronous",
        cost: Cost::SomeSpeed,
        rewrites: run_synchronously,
    },
];

/// These clauses change only how fast a program is, unless it asks which thread it is.
const HINTS: [&str; 16] = [
    "schedule",
    "dist_schedule",
    "aligned",
    "simdlen",
    "nontemporal",
    "order",
    "proc_bind",
    "priority",
    "grainsize",
    "num_tasks",
    "num_teams",
    "thread_limit",
    "num_threads",
    "num_gangs",
    "num_workers",
    "vector_length",
];

/// A combined construct copies back what it reduces or hands back, whether or not it says so.
fn write_out_implied_copies<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let clauses = implied_copies(site.region);
    if !site.offloads() || clauses.is_empty() {
        return Vec::new();
    }

    let summary = format!("write out the implied `{}`", clauses.join(" "));
    let mut rewrite = site.rewrite(site.region.head.start, summary);
    for clause in &clauses {
        rewrite.patch.add_clause(site.region, clause);
    }
    vec![rewrite]
}

/// With no clause, a scalar is firstprivate and an array is copied both ways.
fn write_out_implicit_attributes<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let MoveSite { flow, region, .. } = *site;
    if !site.offloads() || region.has_clause(&["default", "defaultmap"]) || region.is(&["kernels"])
    {
        return Vec::new();
    }

    let mut scalars = Vec::new();
    let mut arrays = Vec::new();
    for number in flow
        .accesses_in(&region.bytes)
        .iter()
        .map(|access| access.variable)
        .unique()
    {
        let variable = &flow.variables[number];
        let is_named = site
            .constructs()
            .iter()
            .any(|construct| construct.names(number));
        let is_constant = flow.has_token(&variable.statement, "parameter");
        if is_named
            || is_constant
            || !site.is_declared_outside(number)
            || site.may_be_present(number)
        {
            continue;
        }

        if variable.is_scalar_number() && !site.may_change(number) {
            scalars.push(&variable.name);
        } else if variable.shape == VariableShape::Array {
            arrays.push(&variable.name);
        }
    }

    let mut clauses = Vec::new();
    if !scalars.is_empty() {
        clauses.push(format!("firstprivate({})", scalars.iter().join(", ")));
    }
    if !arrays.is_empty() {
        clauses.push(region.copy_clause(&arrays.iter().join(", ")));
    }

    let mut rewrites = Vec::new();
    for clause in clauses {
        let mut rewrite = site.rewrite(
            region.head.start,
            format!("write out the implicit `{clause}`"),
        );
        rewrite.patch.add_clause(region, &clause);
        rewrites.push(rewrite);
    }
    rewrites
}

/// A private copy may start with any value. But `loop` and `simd` have no `firstprivate`, so there it
/// would give a copy to each gang or thread, and not to each lane.
fn private_to_firstprivate<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let mut rewrites = Vec::new();

    for construct in site
        .constructs()
        .iter()
        .filter(|own| !own.is(&["loop", "simd"]))
    {
        for number in clauses_named(construct, &["private"]) {
            let summary = format!(
                "write `firstprivate` for `{}`",
                Patch::clause_text(construct, number)
            );
            let mut rewrite = site.rewrite(construct.head.start, summary);
            rewrite
                .patch
                .rename_clause(construct, number, "firstprivate");
            rewrites.push(rewrite);
        }
    }
    rewrites
}

/// All threads can share one copy of what none of them changes.
fn firstprivate_to_map<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let region = site.region;
    let mut rewrites = Vec::new();

    for (position, item) in region.items.iter().enumerate() {
        let Some(number) = item
            .variable
            .filter(|_| site.offloads() && item.clause == "firstprivate")
        else {
            continue;
        };
        let is_address =
            !site.is_fortran() && site.flow.variables[number].shape == VariableShape::Pointer;
        if (is_address && item.text == item.name)
            || site.may_change(number)
            || site.may_be_present(number)
            || !site.shares_by_default()
        {
            continue;
        }

        let clause = copy_in(region, &item.text);
        let summary = format!("write `{clause}` for `{}`", item.in_clause());
        let mut rewrite = site.rewrite(region.head.start, summary);
        rewrite.patch.drop_item(region, position);
        rewrite.patch.add_clause(region, &clause);
        rewrites.push(rewrite);
    }
    rewrites
}

pub fn copy_in(region: &Construct, text: &str) -> String {
    if region.is_openacc() {
        format!("copyin({text})")
    } else {
        format!("map(to: {text})")
    }
}

/// These two defaults only make the compiler or the runtime check the program.
fn drop_default<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let mut rewrites = Vec::new();

    for construct in site.constructs() {
        for number in clauses_named(construct, &["default"]) {
            let value = construct.directive.clauses[number].arguments.as_deref();
            if matches!(value, Some("none" | "present")) {
                rewrites.push(dropping(site, construct, number));
            }
        }
    }
    rewrites
}

/// A data region with the same clauses does the copying, and the region then finds its data present.
fn map_in_data_region<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let region = site.region;
    let numbers = clauses_named(region, &["map", "copy", "copyin", "copyout", "create"]);
    let has_other_device = region.has_clause(&["if", "device", "self"]);
    if !site.offloads()
        || numbers.is_empty()
        || has_other_device
        || region.has_clause(&["nowait", "async", "depend", "wait"])
    {
        return Vec::new();
    }

    let name = if region.is_openacc() {
        "data"
    } else {
        "target data"
    };
    let mut rewrite = site.rewrite(
        region.head.start,
        format!("move the data in a `{name}` around the region"),
    );
    rewrite
        .patch
        .wrap(region, name, &clause_texts(region, &numbers));
    vec![rewrite]
}

fn drop_hint<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let reached = site.flow.reached_from(&site.region.bytes);
    let asks_runtime = reached
        .iter()
        .any(|name| name.starts_with("omp_get_") || name.starts_with("__pgi_"));

    // Each thread or gang runs what lies outside a loop, so their number then shows.
    let shares_all_work = site.region.loop_head.is_some()
        || site
            .constructs()
            .get(1)
            .is_some_and(|inner| inner.loop_head.is_some() && site.holds_only(inner));
    // Two loops with the same static schedule may rely on it, and not wait for each other.
    let skips_barrier = site.constructs()[1..]
        .iter()
        .any(|inner| inner.has_clause(&["nowait"]));
    if asks_runtime || skips_barrier {
        return Vec::new();
    }

    let mut rewrites = Vec::new();
    for construct in site.constructs() {
        for number in clauses_named(construct, &HINTS) {
            let name = &construct.directive.clauses[number].name;
            let is_size = name.starts_with("num_") || name == "thread_limit";
            // One thread may be what keeps the program from racing.
            let is_one = construct.directive.clauses[number].arguments.as_deref() == Some("1");

            if !is_size || (shares_all_work && !is_one) {
                rewrites.push(dropping(site, construct, number));
            }
        }
    }
    rewrites
}

/// The counters of the inner loops have to stay private. Fortran's always do.
fn drop_collapse<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let flow = site.flow;
    let mut rewrites = Vec::new();

    for construct in site
        .constructs()
        .iter()
        .filter(|own| !own.has_clause(&["lastprivate", "linear", "ordered", "safelen"]))
    {
        let counters = flow
            .accesses_in(&construct.body)
            .iter()
            .filter(|access| access.is_loop_index);
        let shared = counters
            .map(|access| access.variable)
            .unique()
            .filter(|&number| {
                !construct.bytes.contains(&flow.variables[number].at) && !construct.names(number)
            })
            .map(|number| &flow.variables[number].name)
            .join(", ");

        for number in clauses_named(construct, &["collapse", "tile"]) {
            let mut rewrite = dropping(site, construct, number);
            if !shared.is_empty() && (!site.is_fortran() || construct.is(&["simd"])) {
                rewrite
                    .patch
                    .add_clause(construct, &format!("private({shared})"));
            }
            rewrites.push(rewrite);
        }
    }
    rewrites
}

/// The region waits for the queue that it would have joined, and the host waits for the region.
fn run_synchronously<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let region = site.region;
    let mut rewrites = Vec::new();
    if !site.offloads() {
        return rewrites;
    }

    for number in clauses_named(region, &["nowait"]) {
        rewrites.push(dropping(site, region, number));
    }
    for number in clauses_named(region, &["async"]) {
        let summary = format!("write `wait` for `{}`", Patch::clause_text(region, number));
        let mut rewrite = site.rewrite(region.head.start, summary);
        rewrite.patch.rename_clause(region, number, "wait");
        rewrites.push(rewrite);
    }
    rewrites
}

fn dropping<'f>(site: &MoveSite<'f>, construct: &Construct, number: usize) -> Rewrite<'f> {
    let summary = format!("drop `{}`", Patch::clause_text(construct, number));
    let mut rewrite = site.rewrite(construct.head.start, summary);
    rewrite.patch.drop_clauses(construct, &[number]);
    rewrite
}
