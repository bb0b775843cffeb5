//! The moves that put a plain local variable in the place of something that a compiler trips over.

use super::{Cost, Move, MoveSite, Rewrite, clauses::copy_in};
use crate::{
    model::Lang,
    source::{AccessKind, Construct, Patch, Storage, Token, TokenKind, Variable, VariableShape},
    text,
};
use itertools::Itertools;
use std::ops::Range;

pub const MOVES: &[Move] = &[
    Move {
        name: "result-in-local",
        cost: Cost::Nothing,
        rewrites: hand_back_through_local,
    },
    Move {
        name: "values-in-locals",
        cost: Cost::Nothing,
        rewrites: read_through_locals,
    },
    Move {
        name: "bindings-in-locals",
        cost: Cost::Nothing,
        rewrites: read_bindings_through_locals,
    },
    Move {
        name: "members-in-locals",
        cost: Cost::Nothing,
        rewrites: read_members_through_locals,
    },
    Move {
        name: "declare-in-loop",
        cost: Cost::Nothing,
        rewrites: declare_private_in_loop,
    },
    Move {
        name: "firstprivate-by-hand",
        cost: Cost::Nothing,
        rewrites: copy_firstprivate_by_hand,
    },
];

/// A reduction goes into a plain scalar, which is stored back. Nothing else may use the original meanwhile.
fn hand_back_through_local<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let items = site
        .constructs()
        .iter()
        .flat_map(|construct| &construct.items);
    let results = items.filter(|item| matches!(item.clause.as_str(), "reduction" | "lastprivate"));

    let rewrite_for = |number: usize| {
        let variable = &site.flow.variables[number];
        let is_copied_back = site.region.lists(number, &["reduction", "lastprivate"])
            || site.region.maps(&variable.name);
        if !is_copied_back || !can_be_copied(site, number) {
            return None;
        }

        let summary = format!("compute `{}` in a plain local", variable.name);
        let mut rewrite = site.rewrite(site.region.head.start, summary);
        let local = copy_into_local(site, &mut rewrite.patch, variable)?;
        site.after_region(&mut rewrite.patch, &format!("{} = {local}", variable.name));
        Some(rewrite)
    };
    results
        .filter_map(|item| item.variable)
        .unique()
        .filter_map(rewrite_for)
        .collect()
}

/// The region reads copies of the scalars that come from elsewhere, and that it does not change.
fn read_through_locals<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let flow = site.flow;
    let variables = flow
        .accesses_in(&site.region.bytes)
        .iter()
        .map(|access| access.variable)
        .unique()
        .filter(|&number| can_be_copied(site, number) && !site.may_change(number))
        .map(|number| &flow.variables[number])
        // What is not allocated cannot be copied, and the region may never have read it.
        .filter(|variable| variable.shape == VariableShape::Scalar)
        .collect_vec();

    let names = variables
        .iter()
        .map(|variable| format!("`{}`", variable.name))
        .collect_vec();
    let summary = format!("read {} from plain locals", text::list(&names));
    let mut rewrite = site.rewrite(site.region.head.start, summary);

    let are_copied = variables
        .iter()
        .all(|variable| copy_into_local(site, &mut rewrite.patch, variable).is_some());
    Vec::from_iter((are_copied && !variables.is_empty()).then_some(rewrite))
}

/// Whether it is a number that is no plain local, and that only the region itself can use meanwhile.
fn can_be_copied(site: &MoveSite, number: usize) -> bool {
    let flow = site.flow;
    let variable = &flow.variables[number];

    let is_single =
        variable.shape == VariableShape::Scalar || (site.is_fortran() && variable.rank == 0);
    let is_plain =
        variable.shape == VariableShape::Scalar && variable.storage == Storage::Automatic;
    let is_special = ["optional", "parameter", "volatile"]
        .iter()
        .any(|word| flow.has_token(&variable.statement, word));

    let reached = flow.reached_from(&site.region.bytes);
    let mut called = flow
        .procedures
        .iter()
        .filter(|own| reached.contains(own.name.as_str()));
    let is_used_by_callee = called.any(|own| flow.first_access(number, &own.bytes).is_some());

    site.can_be_surrounded()
        && variable.number.is_some()
        && is_single
        && site.is_declared_outside(number)
        && !(is_plain || is_special || is_used_by_callee || site.may_be_present(number))
}

/// Returns the name of the local, which the region then uses.
fn copy_into_local(site: &MoveSite, patch: &mut Patch, variable: &Variable) -> Option<String> {
    let local = site.unused_name(&format!("{}_local", variable.name));
    define(site, patch, &variable.type_text, &local, &variable.name)?;
    patch.rename(&site.region.bytes, &variable.name, &local);
    Some(local)
}

/// Declares a local, and gives it its value just before the region.
fn define(
    site: &MoveSite,
    patch: &mut Patch,
    type_text: &str,
    local: &str,
    value: &str,
) -> Option<()> {
    if site.is_fortran() {
        site.declare(patch, &format!("{type_text} :: {local}"))?;
        site.before_region(patch, &format!("{local} = {value}"));
    } else {
        site.before_region(patch, &format!("{type_text} {local} = {value}"));
    }
    Some(())
}

/// The copies of C++'s structured bindings are constant, so the compiler refuses a region that changes one.
fn read_bindings_through_locals<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let MoveSite { flow, region, .. } = *site;
    let Some(procedure) = flow
        .procedure_at(region.head.start)
        .filter(|_| site.can_be_surrounded())
    else {
        return Vec::new();
    };

    let before = flow.tokens_in(&(procedure.bytes.start..region.head.start));
    let mut bindings = Vec::new();
    for position in before.iter().positions(|token| &*token.key == "auto") {
        let mut rest = before[position + 1..]
            .iter()
            .skip_while(|token| token.key.starts_with('&'));
        if rest.next().is_some_and(|token| &*token.key == "[") {
            let names = rest
                .take_while(|token| &*token.key != "]")
                .filter(|token| token.is_word());
            bindings.extend(names.map(|token| &*token.key));
        }
    }
    bindings.retain(|name| flow.has_token(&region.bytes, name));
    if bindings.is_empty() {
        return Vec::new();
    }

    let mut rewrite = site.rewrite(
        region.head.start,
        "copy the structured bindings into plain variables",
    );
    for name in bindings.into_iter().unique() {
        let local = site.unused_name(&format!("{name}_local"));
        site.before_region(&mut rewrite.patch, &format!("const auto {local} = {name}"));
        rewrite.patch.rename(&region.bytes, name, &local);
    }
    vec![rewrite]
}

/// The region reads a copy of each member such as `grid%n`. No code on the device may change that member.
fn read_members_through_locals<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let MoveSite { flow, region, .. } = *site;
    let tokens = flow.tokens_in(&region.bytes);

    let mut rewrite = site.rewrite(region.head.start, "read the members from plain locals");
    let mut defined = Vec::new();
    for [before, base, sign, member, after] in tokens.array_windows() {
        let signs = flow.dialect.member_signs();
        let is_member =
            base.is_word() && member.is_word() && signs.contains(&&*sign.key) && &*sign.key != "::";
        let is_whole =
            !signs.contains(&&*before.key) && !signs.contains(&&*after.key) && &*after.key != "(";
        if !is_member || !is_whole || &*before.key == "&" || !site.can_be_surrounded() {
            continue;
        }

        let bytes = base.bytes.start..member.bytes.end;
        let value = flow.text(&bytes);
        let Some(type_text) = type_of_unchanging_member(site, base, member, &value) else {
            continue;
        };

        let local = site.unused_name(&format!("{}_{}", base.key, member.key));
        if !defined.contains(&local) {
            if define(site, &mut rewrite.patch, &type_text, &local, &value).is_none() {
                return Vec::new();
            }
            defined.push(local.clone());
        }
        rewrite.patch.replace(bytes, &local);
    }
    Vec::from_iter((!defined.is_empty()).then_some(rewrite))
}

/// None if the member may change, or is neither a number nor a pointer of C.
fn type_of_unchanging_member(
    site: &MoveSite,
    base: &Token,
    member: &Token,
    value: &str,
) -> Option<String> {
    let flow = site.flow;
    let is_own_base = flow
        .variables
        .iter()
        .any(|own| own.name == *base.key && site.region.bytes.contains(&own.at));

    let is_changed = flow
        .accesses
        .iter()
        .filter(|access| flow.is_on_device(access.at))
        .any(|access| {
            let ends_in_member = access
                .subscript
                .as_ref()
                .is_some_and(|part| part.text.ends_with(&member.key.to_lowercase()));
            let is_of_whole_base =
                access.subscript.is_none() && flow.variables[access.variable].name == *base.key;
            access.kind != AccessKind::Read && (ends_in_member || is_of_whole_base)
        });
    let declared = flow
        .variables
        .iter()
        .filter(|own| own.name == *member.key && own.storage == Storage::Global);
    let declared = declared
        .exactly_one()
        .ok()
        .filter(|_| !is_own_base && !is_changed)?;

    match site.lang {
        _ if declared.is_scalar_number() => Some(declared.type_text.clone()),
        Lang::Cxx if declared.shape == VariableShape::Pointer => Some("auto".into()),
        Lang::C if declared.shape == VariableShape::Pointer => Some(format!("__typeof__({value})")),
        _ => None,
    }
}

/// A variable that is declared inside a loop is private to each iteration. Each iteration must write it
/// first, and its bounds must not have changed since it was declared.
fn declare_private_in_loop<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let mut rewrites = Vec::new();

    for construct in site
        .constructs()
        .iter()
        .filter(|own| !own.has_clause(&["collapse", "tile"]))
    {
        for position in construct
            .items
            .iter()
            .positions(|item| item.clause == "private")
        {
            rewrites.extend(declaring_in_loop(site, construct, position));
        }
    }
    rewrites
}

fn declaring_in_loop<'f>(
    site: &MoveSite<'f>,
    construct: &Construct,
    position: usize,
) -> Option<Rewrite<'f>> {
    let flow = site.flow;
    let number = construct.items[position].variable?;
    let variable = &flow.variables[number];
    let loop_head = construct.loop_head.as_ref()?;

    let first = flow.first_access(number, &construct.body)?;
    let declarator_bytes = match variable.shape {
        VariableShape::Pointer => only_allocation(site, variable)?,
        _ => variable.declarator.clone(),
    };

    let mut words_of_bounds = flow
        .tokens_in(&declarator_bytes)
        .iter()
        .skip(1)
        .filter(|token| token.is_word());
    let bounds_change = words_of_bounds.any(|word| {
        let mut later = flow
            .accesses_in(&flow.rest_after(declarator_bytes.start))
            .iter();
        later
            .any(|access| flow.variables[access.variable].name == *word.key && access.kind.writes())
    });
    let is_simple = variable.initialiser.is_none() && variable.storage == Storage::Automatic;
    if first.kind != AccessKind::Write
        || bounds_change
        || !is_simple
        || flow.has_token(loop_head, &variable.name)
    {
        return None;
    }

    let summary = format!(
        "declare `{}` inside the loop, in place of `private`",
        variable.name
    );
    let mut rewrite = site.rewrite(construct.head.start, summary);
    let patch = &mut rewrite.patch;
    patch.drop_item(construct, position);

    let declarator = flow.text(&declarator_bytes);
    if site.is_fortran() {
        if variable.shape != VariableShape::Pointer
            && flow.has_token(&variable.statement, "dimension")
        {
            return None;
        }
        let start = construct.body.start;
        patch.line_before(start, &patch.statement_at(start, "block"));
        patch.line_before(
            start,
            &patch.statement_at(start, &format!("{} :: {declarator}", variable.type_text)),
        );
        patch.line_after(construct.body.end, &patch.statement_at(start, "end block"));
        return Some(rewrite);
    }

    let [brace, next, ..] = flow.tokens_in(&(loop_head.end..construct.bytes.end)) else {
        return None;
    };
    if &*brace.key != "{" || flow.line_of(brace.bytes.start) == flow.line_of(next.bytes.start) {
        return None;
    }
    let declaration = format!("{} {declarator}", variable.type_text);
    patch.line_after(
        brace.bytes.end,
        &patch.statement_at(next.bytes.start, &declaration),
    );

    // The outer variable goes if nothing else has its name, or its line.
    let procedure = &flow.procedure_at(variable.at)?.bytes;
    let is_unused = !flow.has_token(
        &(variable.declarator.end..construct.head.start),
        &variable.name,
    ) && !flow.has_token(&(construct.bytes.end..procedure.end), &variable.name);
    let line = flow.location(variable.at).source;
    if is_unused && line == text::one_line(&format!("{declaration};")) {
        patch.drop_lines(&variable.statement);
    }
    Some(rewrite)
}

/// The `work(0:n)` of `allocate (work(0:n))`, if that alone gives a Fortran allocatable its bounds.
/// An assignment to the whole array, or a procedure that is given it, could give it others.
fn only_allocation(site: &MoveSite, variable: &Variable) -> Option<Range<usize>> {
    let flow = site.flow;
    if !site.is_fortran() || !flow.has_token(&variable.statement, "allocatable") {
        return None;
    }

    let is_name = |token: &Token| *token.key == *variable.name;
    let before = flow.tokens_in(&(variable.statement.end..site.region.head.start));
    let position = before.iter().positions(is_name).exactly_one().ok()?;

    let statement = before[..position]
        .rsplit(|token| token.kind == TokenKind::Break)
        .next()?;
    let mut in_region = flow.tokens_in(&site.region.bytes).array_windows();
    let may_reallocate = in_region.any(|[name, next]| is_name(name) && &*next.key == "=")
        || ["allocate", "deallocate", "allocated", "call"]
            .iter()
            .any(|word| flow.has_token(&site.region.bytes, word));
    if &*statement.first()?.key != "allocate" || may_reallocate {
        return None;
    }

    let bounds = super::routines::list_in_parentheses(&before[position + 1..])?;
    let end_of_bounds = bounds.last()?.last()?.bytes.end;
    let closer = flow
        .tokens_in(&(end_of_bounds..site.region.head.start))
        .first()?;
    Some(before[position].bytes.start..closer.bytes.end)
}

/// The host makes the copy of a Fortran array that `firstprivate` asks for. A bare `target` has only one.
fn copy_firstprivate_by_hand<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let MoveSite { flow, region, .. } = *site;
    if !site.is_fortran() || !site.offloads() || !site.can_be_surrounded() {
        return Vec::new();
    }

    let rewrite_for = |position: usize| {
        let number = region.items[position].variable?;
        let variable = &flow.variables[number];
        let has_one_copy = matches!(region.directive.name().as_str(), "target" | "serial");
        let is_special = ["pointer", "optional"]
            .iter()
            .any(|word| flow.has_token(&variable.statement, word));
        if is_special || variable.number.is_none() || (site.may_change(number) && !has_one_copy) {
            return None;
        }

        let name = &variable.name;
        let copy = site.unused_name(&format!("{name}_copy"));
        let mut rewrite = site.rewrite(
            region.head.start,
            format!("copy `{name}` on the host, in place of `firstprivate`"),
        );
        let patch = &mut rewrite.patch;

        let bounds = match variable.rank {
            0 => String::new(),
            rank => format!("({})", vec![":"; rank].join(",")),
        };
        site.declare(
            patch,
            &format!("{}, allocatable :: {copy}{bounds}", variable.type_text),
        )?;

        let guard = if variable.shape == VariableShape::Pointer {
            format!("if (allocated({name})) ")
        } else {
            String::new()
        };
        site.before_region(patch, &format!("{guard}{copy} = {name}"));
        site.after_region(patch, &format!("if (allocated({copy})) deallocate({copy})"));

        patch.drop_item(region, position);
        patch.add_clause(region, &copy_in(region, &copy));
        patch.rename(&(region.head.end..region.bytes.end), name, &copy);
        Some(rewrite)
    };
    region
        .items
        .iter()
        .positions(|item| item.clause == "firstprivate")
        .filter_map(rewrite_for)
        .collect()
}
