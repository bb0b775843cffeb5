//! The moves that split, join, exchange or drop a directive.

use super::{Cost, Move, MoveSite, Rewrite, clause_texts, clauses_named, implied_copies};
use crate::source::{Construct, ConstructKind, TokenKind};
use itertools::Itertools;
use std::ops::Range;

pub const MOVES: &[Move] = &[
    Move {
        name: "split",
        cost: Cost::Nothing,
        rewrites: split_combined,
    },
    Move {
        name: "join",
        cost: Cost::Nothing,
        rewrites: join_nest,
    },
    Move {
        name: "exchange-loop",
        cost: Cost::Nothing,
        rewrites: exchange_loop,
    },
    Move {
        name: "drop-simd",
        cost: Cost::SomeSpeed,
        rewrites: drop_simd,
    },
    Move {
        name: "serial-inner-level",
        cost: Cost::MuchSpeed,
        rewrites: drop_inner_level,
    },
    Move {
        name: "on-host",
        cost: Cost::LastResort,
        rewrites: run_serially_on_host,
    },
];

/// The clauses of a combined construct that belong to its `target` alone.
const TARGET_CLAUSES: [&str; 8] = [
    "map",
    "device",
    "defaultmap",
    "depend",
    "nowait",
    "is_device_ptr",
    "has_device_addr",
    "uses_allocators",
];

/// The clauses of a combined OpenACC construct that belong to its `loop`.
const LOOP_CLAUSES: [&str; 10] = [
    "gang",
    "worker",
    "vector",
    "seq",
    "independent",
    "auto",
    "collapse",
    "tile",
    "private",
    "reduction",
];

/// Each clause goes to the construct that it applied to, with the copies that it implied.
fn split_combined<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let region = site.region;
    let [outer, inner @ ..] = &region.directive.constructs[..] else {
        return Vec::new();
    };
    if !site.offloads() || inner.is_empty() || region.has_clause(&["if", "device_type", "dtype"]) {
        return Vec::new();
    }

    let mut moved = clauses_named(region, &TARGET_CLAUSES);
    let mut repeated = clauses_named(region, &["firstprivate"]);
    if region.is_openacc() {
        let of_loop = clauses_named(region, &LOOP_CLAUSES);
        moved = (0..region.directive.clauses.len())
            .filter(|number| !of_loop.contains(number))
            .collect();
        repeated.clear();
    }
    let clauses = [
        clause_texts(region, &moved),
        clause_texts(region, &repeated),
        implied_copies(region),
    ]
    .concat();

    let inner = inner.join(" ");
    let mut rewrite = site.rewrite(
        region.head.start,
        format!("split the construct into `{outer}` and `{inner}`"),
    );

    // OpenACC has no `end loop` that every compiler takes.
    if let Some(tail) = region.tail.as_ref().filter(|_| region.is_openacc()) {
        rewrite.patch.drop_lines(tail);
    }
    rewrite.patch.wrap(region, outer, &clauses);
    rewrite.patch.rename_construct(region, &inner);
    rewrite.patch.drop_clauses(region, &moved);
    vec![rewrite]
}

/// A combined construct copies back what it reduces, so the nest must do so already.
fn join_nest<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let region = site.region;
    let Some(inner) = site
        .constructs()
        .get(1)
        .filter(|inner| site.holds_only(inner))
    else {
        return Vec::new();
    };

    let fits = if region.is_openacc() {
        inner.is(&["loop"])
    } else {
        inner.is(&["teams", "parallel"])
    };
    let shares_clause = [region, inner]
        .iter()
        .any(|own| own.has_clause(&["if", "firstprivate"]))
        || region.has_clause(&["private", "reduction"]);
    let copies_more = inner.items.iter().any(|item| {
        matches!(item.clause.as_str(), "reduction" | "lastprivate" | "linear")
            && !region.maps(&item.name)
    });
    if !site.offloads()
        || region.directive.constructs.len() != 1
        || !fits
        || shares_clause
        || copies_more
    {
        return Vec::new();
    }

    let name = format!("{} {}", region.directive.name(), inner.directive.name());
    let mut rewrite = site.rewrite(
        region.head.start,
        format!("join the two constructs into `{name}`"),
    );
    rewrite.patch.drop_directive(region);
    rewrite.patch.rename_construct(inner, &name);
    for clause in clause_texts(region, &(0..region.directive.clauses.len()).collect_vec()) {
        rewrite.patch.add_clause(inner, &clause);
    }
    vec![rewrite]
}

/// The iterations of a `loop` are independent. So are those of a shared loop that has no directive and
/// no call in it.
fn exchange_loop<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let shared_loop = if site.is_fortran() {
        "parallel do"
    } else {
        "parallel for"
    };
    let distributed = format!("teams distribute {shared_loop}");
    let mut rewrites = Vec::new();

    for construct in site
        .constructs()
        .iter()
        .filter(|own| !own.is_openacc() && !own.has_clause(&["bind", "ordered"]))
    {
        let old = construct.directive.name();
        let reached = site.flow.reached_from(&construct.bytes);
        let calls_own = site
            .flow
            .procedures
            .iter()
            .any(|own| reached.contains(own.name.as_str()));
        let is_plain = site.flow.constructs_in(&construct.bytes).len() == 1
            && !calls_own
            && !reached.iter().any(|name| name.starts_with("omp_"));

        let new = if old.ends_with("teams loop") {
            old.replace("teams loop", &distributed)
        } else if old.ends_with("parallel loop") {
            old.replace("parallel loop", shared_loop)
        } else if old.ends_with(&distributed) && is_plain {
            old.replace(&distributed, "teams loop")
        } else {
            continue;
        };

        let mut rewrite = site.rewrite(construct.head.start, format!("write `{new}` for `{old}`"));
        rewrite.patch.rename_construct(construct, &new);
        rewrites.push(rewrite);
    }
    rewrites
}

/// Each thread then runs its iterations in order, which `simd` allows.
fn drop_simd<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let mut rewrites = Vec::new();

    for construct in site
        .constructs()
        .iter()
        .filter(|own| own.is(&["for", "do", "distribute", "taskloop"]))
    {
        let name = construct.directive.name();
        let Some(without) = name
            .strip_suffix(" simd")
            .filter(|_| !construct.has_clause(&["linear"]))
        else {
            continue;
        };

        let mut rewrite = site.rewrite(construct.head.start, "drop `simd`");
        rewrite.patch.rename_construct(construct, without);
        let of_simd = clauses_named(construct, &["safelen", "simdlen", "aligned", "nontemporal"]);
        rewrite.patch.drop_clauses(construct, &of_simd);
        rewrites.push(rewrite);
    }
    rewrites
}

/// An inner loop runs in order. It must have no private variable, which the outer level would then share.
fn drop_inner_level<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let flow = site.flow;
    let mut rewrites = Vec::new();

    for inner in site.constructs()[1..]
        .iter()
        .filter(|own| own.loop_head.is_some() && !own.has_clause(&["seq"]))
    {
        let Some(outer) = flow
            .constructs_at(inner.head.start)
            .find(|own| own.id != inner.id && own.loop_head.is_some())
        else {
            continue;
        };

        if inner.is_openacc() {
            let mut rewrite = site.rewrite(inner.head.start, "run the inner loop with `seq`");
            let levels = clauses_named(inner, &["gang", "worker", "vector", "independent", "auto"]);
            rewrite.patch.drop_clauses(inner, &levels);
            rewrite.patch.add_clause(inner, "seq");
            rewrites.push(rewrite);
            continue;
        }

        let counters = flow
            .accesses_in(&inner.bytes)
            .iter()
            .filter(|access| access.is_loop_index);
        let has_own_counters = site.is_fortran()
            || counters
                .into_iter()
                .all(|access| outer.bytes.contains(&flow.variables[access.variable].at));
        let is_alone = flow.constructs_in(&inner.bytes).len() == 1;
        if inner.is(&["parallel", "simd", "loop"])
            && has_own_counters
            && is_alone
            && !inner.has_clause(&["private", "firstprivate", "linear"])
        {
            let mut rewrite = site.rewrite(
                inner.head.start,
                format!("drop the inner `{}`", inner.directive.name()),
            );
            rewrite.patch.drop_directive(inner);
            rewrites.push(rewrite);
        }
    }
    rewrites
}

/// No data may stay on the device, and nothing that was private may be used afterwards.
fn run_serially_on_host<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let MoveSite { flow, region, .. } = *site;
    let keeps_data = flow
        .constructs
        .iter()
        .any(|own| matches!(own.kind, ConstructKind::Data | ConstructKind::Enter))
        || region.has_clause(&["present", "deviceptr", "is_device_ptr", "has_device_addr"]);

    let is_handed_back = |variable: usize| {
        let is_copied_back = region.items.iter().any(|item| {
            item.variable == Some(variable)
                && item.transfer().is_some_and(|transfer| transfer.to_host)
        });
        is_copied_back || region.lists(variable, &["reduction", "lastprivate"])
    };
    let leaks = flow.accesses_in(&region.bytes).iter().any(|access| {
        let variable = access.variable;
        let is_private =
            flow.is_of_scalar(access) || site.constructs().iter().any(|own| own.names(variable));
        access.kind.writes()
            && is_private
            && site.is_declared_outside(variable)
            && !is_handed_back(variable)
            && flow.is_used_after(variable, region.bytes.end)
    });
    if keeps_data || leaks {
        return Vec::new();
    }

    let mut rewrite = site.rewrite(region.head.start, "run the region serially on the host");
    for construct in site.constructs() {
        rewrite.patch.drop_directive(construct);
    }
    vec![rewrite]
}

impl MoveSite<'_> {
    /// Whether the region has nothing in it but this construct.
    pub(super) fn holds_only(&self, inner: &Construct) -> bool {
        let region = self.region;
        let end = region
            .tail
            .as_ref()
            .map_or(region.bytes.end, |tail| tail.start);

        let is_empty = |bytes: Range<usize>| {
            let mut tokens = self.flow.tokens_in(&bytes).iter();
            tokens.all(|token| token.kind == TokenKind::Break || matches!(&*token.key, "{" | "}"))
        };
        is_empty(region.head.end..inner.head.start) && is_empty(inner.bytes.end..end)
    }
}
