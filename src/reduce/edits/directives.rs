//! Edits of directives: their clauses, the items of those, and the parts of a combined construct.

use super::{Edit, FailingStage, Parsed};
use crate::{
    source::{DirectiveLine, LOOP_CONSTRUCTS, Node, NodeKind, Span, TokenKind, Tree},
    text::Words,
};

/// A correct program stays correct without them.
const TUNING_CLAUSES: Words = Words(
    "num_teams num_threads thread_limit schedule dist_schedule \
    simdlen proc_bind default shared nowait order num_gangs num_workers vector_length grainsize \
    priority async",
);

/// They start threads or kernels, and without them the same code runs on one thread of the host.
const COMPUTE_CONSTRUCTS: [&str; 6] = ["target", "teams", "parallel", "kernels", "serial", "simd"];

pub fn line_of(tree: &Tree, node: &Node) -> DirectiveLine {
    DirectiveLine::at(tree, node.span.start)
}

pub fn directives<'t>(tree: &'t Tree) -> impl Iterator<Item = &'t Node> {
    let is_directive = |node: &&Node| {
        matches!(
            node.kind,
            NodeKind::Directive | NodeKind::Construct | NodeKind::Region
        )
    };
    tree.nodes.iter().filter(is_directive)
}

/// Whether a program that runs correctly would do so without this directive.
pub fn may_be_dropped(reading: &Parsed, node: &Node) -> bool {
    if reading.failing_stage == FailingStage::Build {
        return true;
    }

    let tree = &reading.tree;
    let others: Vec<DirectiveLine> = directives(tree)
        .filter(|other| other.span != node.span)
        .map(|other| line_of(tree, other))
        .collect();
    let line = line_of(tree, node);
    if line.directive.name().contains("declare")
        || line.has_construct(&["routine"])
        || others
            .iter()
            .all(|other| !other.has_construct(&COMPUTE_CONSTRUCTS))
    {
        return true;
    }

    // Code that moves to the host would no longer see the data that stays on the device.
    let keeps_data = |other: &DirectiveLine| {
        other.directive.name().ends_with("data") || other.has_construct(&["declare"])
    };
    let offloads = line.has_construct(&["target", "kernels", "serial"])
        || tree.key(node.span.start).ends_with("acc");
    line.has_construct(&COMPUTE_CONSTRUCTS) && !(offloads && others.iter().any(keeps_data))
}

/// Each clause that may go.
pub fn clauses(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut edits = Vec::new();

    for node in directives(tree) {
        for mut clause in line_of(tree, node).clauses {
            if reading.failing_stage == FailingStage::Build
                || TUNING_CLAUSES.contains(tree.key(clause.start))
            {
                clause.start -= usize::from(tree.key(clause.start - 1) == ",");
                edits.push(Edit::cut(clause));
            }
        }
    }
    edits
}

/// Each name in a clause. If the program runs, only those that the construct does not use.
pub fn items(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut edits = Vec::new();

    for node in directives(tree) {
        let line = line_of(tree, node);
        let body = line.span.end..node.span.end;
        let is_idle = |item: &Span| {
            line.has_construct(&COMPUTE_CONSTRUCTS)
                && body
                    .clone()
                    .all(|position| tree.key(position) != tree.key(item.start))
        };

        for list in reading.names.held_lists(line.span.clone()) {
            for item in &list.items {
                let may_go = match reading.failing_stage {
                    FailingStage::Build => list.items.len() > 1,
                    FailingStage::Run => {
                        reading.names.symbol_at(item.start).is_some() && is_idle(item)
                    }
                };
                if may_go {
                    edits.push(Edit::cut(item.clone()));
                }
            }
        }
    }
    edits
}

/// The parts of a combined construct, such as `teams distribute`. Its `end` loses them too.
pub fn parts(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut edits = Vec::new();

    for node in directives(tree) {
        let line = line_of(tree, node);
        let count = line.directive.constructs.len();
        if count < 2 || count != line.name.len() {
            continue;
        }

        let end_name = end_of(tree, node)
            .map(|end| end.name.start + 1..end.name.end)
            .filter(|name| name.len() == count);
        for length in (1..count).rev() {
            for first in 0..=count - length {
                let left: Vec<&str> = (0..count)
                    .filter(|number| !(first..first + length).contains(number))
                    .map(|number| tree.key(line.name.start + number))
                    .collect();
                // In Fortran only a loop can do without its `end`.
                let loses_loop = !left.iter().any(|word| LOOP_CONSTRUCTS.contains(word));
                let lacks_end =
                    tree.is_fortran(node.span.start) && end_name.is_none() && loses_loop;
                if lacks_end
                    || !is_construct(&left)
                    || (reading.failing_stage == FailingStage::Run && !does_the_same(&line, &left))
                {
                    continue;
                }

                let names = [line.name.clone()].into_iter().chain(end_name.clone());
                let words = names.map(|name| name.start + first..name.start + first + length);
                edits.push(Edit::cut_all(words));
            }
        }
    }
    edits
}

/// Whether the words make a construct that can stand by itself.
fn is_construct(words: &[&str]) -> bool {
    let may_follow = |[outer, inner]: &[&str; 2]| match *inner {
        "teams" => *outer == "target",
        "distribute" => *outer == "teams",
        "parallel" => matches!(*outer, "target" | "distribute"),
        "for" | "do" => *outer == "parallel",
        "simd" => !matches!(*outer, "teams" | "parallel"),
        _ => true,
    };
    words[0] != "distribute"
        && !words.ends_with(&["distribute", "parallel"])
        && words.array_windows().all(may_follow)
}

/// It may lose parallelism, but neither leave the device nor have each thread run the whole loop.
fn does_the_same(line: &DirectiveLine, left: &[&str]) -> bool {
    let keeps_outermost = left[0] == line.directive.constructs[0];
    let repeats_loop = line.needs_loop() && matches!(left[left.len() - 1], "teams" | "parallel");

    // A reduction on a combined construct also maps its variable.
    keeps_outermost && !repeats_loop
}

/// The `end` lines that a loop can do without.
pub fn optional_ends(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let constructs = directives(tree).filter(|node| node.kind == NodeKind::Construct);
    constructs
        .filter_map(|node| end_of(tree, node))
        .map(|end| Edit::cut(end.span))
        .collect()
}

fn end_of(tree: &Tree, node: &Node) -> Option<DirectiveLine> {
    let last = tree.own_spans(node).pop()?;
    let sentinel = last
        .rev()
        .find(|&position| tree.tokens[position].kind == TokenKind::Sentinel)?;
    (sentinel != node.span.start).then(|| DirectiveLine::at(tree, sentinel))
}
