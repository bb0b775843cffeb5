//! The moves that write a statement of a region in another way.

use super::{Cost, Move, MoveSite, Rewrite};
use crate::{
    source::{Access, AccessKind},
    text::Words,
};
use itertools::Itertools;
use regex::regex;

pub const MOVES: &[Move] = &[
    Move {
        name: "array-statement-to-loop",
        cost: Cost::Nothing,
        rewrites: array_statement_to_loop,
    },
    Move {
        name: "reduction-to-atomic",
        cost: Cost::MuchSpeed,
        rewrites: reduction_to_atomic,
    },
];

/// Fortran's functions that work on each element alone.
const ELEMENTAL: Words = Words("abs sqrt exp log sin cos tan min max mod real dble int merge sign");

/// Each element must depend only on the same element of the arrays, so the two sides cannot overlap.
fn array_statement_to_loop<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    // These constructs may run an array statement in parallel, and would not so run a loop.
    if !site.is_fortran()
        || site
            .constructs()
            .iter()
            .any(|own| own.is(&["workshare", "kernels", "workdistribute"]))
    {
        return Vec::new();
    }

    let accesses = site.flow.accesses_in(&site.region.bytes).iter();
    accesses
        .filter(|access| access.kind.writes() && access.at == access.statement.start)
        .filter_map(|write| as_loop(site, write))
        .collect()
}

fn as_loop<'f>(site: &MoveSite<'f>, write: &Access) -> Option<Rewrite<'f>> {
    let flow = site.flow;
    let array = &flow.variables[write.variable];
    let statement = flow.text(&write.statement);
    if array.rank != 1 || flow.location(write.at).source != crate::text::one_line(&statement) {
        return None;
    }

    let section = write
        .subscript
        .as_ref()
        .map_or("(:)", |subscript| &subscript.text);
    let bounds = regex!(r"^\(([^:(),]*):([^:(),]*)\)$").captures(section)?;
    let has_bounds = !bounds[1].is_empty() && !bounds[2].is_empty();
    let is_variable = |name: &str| flow.variables.iter().any(|variable| variable.name == name);
    if flow
        .calls_in(&write.statement)
        .any(|call| !ELEMENTAL.contains(&call.name) && !is_variable(&call.name))
    {
        return None;
    }

    let counter = site.unused_name("element");
    let mut rewrite = site.rewrite(
        write.at,
        format!("write the assignment to `{}` as a loop", array.name),
    );
    for access in flow.accesses_in(&write.statement) {
        let variable = &flow.variables[access.variable];
        let own_section = access
            .subscript
            .as_ref()
            .map_or("(:)", |subscript| &subscript.text);
        let is_element = !own_section.contains(':') && access.variable != write.variable;
        if variable.rank == 0 || is_element {
            continue;
        }

        // Without bounds, two arrays may be numbered from different starts. A pointer may be any array.
        let is_in_step =
            own_section == section && (has_bounds || access.variable == write.variable);
        if !is_in_step || variable.rank != 1 || flow.has_token(&variable.statement, "pointer") {
            return None;
        }

        let rest = flow.tokens_in(&(access.at..write.statement.end));
        let last = if access.subscript.is_some() {
            rest.iter().find(|token| &*token.key == ")")?
        } else {
            &rest[0]
        };
        rewrite.patch.replace(
            access.at..last.bytes.end,
            &format!("{}({counter})", rest[0].text),
        );
    }

    let bound = |own: &str, function: &str| {
        if own.is_empty() {
            format!("{function}({}, 1)", array.name)
        } else {
            own.into()
        }
    };
    let head = format!(
        "do {counter} = {}, {}",
        bound(&bounds[1], "lbound"),
        bound(&bounds[2], "ubound")
    );

    let patch = &mut rewrite.patch;
    site.declare(patch, &format!("integer :: {counter}"))?;
    patch.line_before(write.at, &patch.statement_at(write.at, &head));
    patch.line_after(write.statement.end, &patch.statement_at(write.at, "end do"));
    Some(rewrite)
}

/// One statement adds to the sum, and nothing in the region reads it. Its terms may come in another order.
fn reduction_to_atomic<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let MoveSite { flow, region, .. } = *site;

    let rewrite_for = |position: usize| {
        let item = &region.items[position];
        let number = item.variable?;
        let uses = flow
            .accesses_in(&region.bytes)
            .iter()
            .filter(|access| access.variable == number)
            .collect_vec();
        let update = *uses.first()?;

        let is_one_update = update.kind == AccessKind::Update(Some("+"))
            && uses.iter().all(|own| own.statement == update.statement);
        let opens_line = flow
            .location(update.at)
            .source
            .starts_with(&crate::text::one_line(&flow.text(&update.statement)));
        let is_reduced_inside = site.constructs()[1..]
            .iter()
            .any(|inner| inner.names(number));
        if !is_one_update
            || !opens_line
            || is_reduced_inside
            || region.is(&["simd"])
            || !site.shares_by_default()
        {
            return None;
        }

        let mut rewrite = site.rewrite(
            region.head.start,
            format!(
                "add to `{}` with `atomic`, in place of the reduction",
                item.name
            ),
        );
        let patch = &mut rewrite.patch;
        patch.drop_item(region, position);
        if site.offloads() && !region.maps(&item.name) {
            patch.add_clause(region, &region.copy_clause(&item.text));
        }
        patch.line_before(update.at, &patch.directive(region, "atomic update", &[]));
        Some(rewrite)
    };

    let sums = region
        .items
        .iter()
        .positions(|item| item.clause == "reduction" && item.modifiers == "+");
    sums.filter_map(rewrite_for).collect()
}
