//! Edits for an application of C or C++ that is large or has many headers. Each try of it takes
//! seconds, so each edit removes much.

use super::{
    Edit, FailingStage, Parsed, Uses,
    declarations::{Need, after_templates, declared_names, outer_declarations},
    preprocessor::including_lines,
    reach::{self, UnnamedMembers},
};
use crate::{
    model::Lang,
    source::{Dialect, Node, NodeKind, Span, Token, TokenKind, Tree},
    text,
};
use foldhash::HashSet;
use std::cmp::Reverse;

/// In tokens. A shorter body is not worth a try.
const SHORTEST_BODY: usize = 8;

/// Edits that keep only what leads to the lines that the compiler blames, the boldest first. The
/// last one removes only what nothing reaches.
pub fn slices(reading: &Parsed) -> Vec<Edit> {
    let with_unreached = |parts: &[&[Edit]], unnamed: UnnamedMembers| {
        let mut edit = Edit::default().with_uses(Uses::Keep);
        for part in parts.iter().copied().flatten() {
            edit.changes.extend(part.changes.clone());
        }

        let unreached = reach::unreached(reading, &edit, unnamed);
        edit.changes.extend(Edit::cut_all(unreached).changes);
        edit
    };

    let mut edits = Vec::new();
    if reading.failing_stage == FailingStage::Build && !reading.blamed.is_empty() {
        let bodies = bodies(reading);
        let statements = unblamed_statements(reading);
        let initialisers = blamed_initialisers(reading);
        edits.extend([
            with_unreached(&[&bodies, &statements, &initialisers], UnnamedMembers::Drop),
            with_unreached(&[&bodies, &statements], UnnamedMembers::Keep),
            with_unreached(&[&bodies], UnnamedMembers::Keep),
        ]);
    }
    edits.push(with_unreached(&[], UnnamedMembers::Keep));

    edits.retain(|edit| !edit.changes.is_empty());
    edits
}

/// Each function that the compiler does not blame loses its body.
pub fn bodies(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    if reading.failing_stage == FailingStage::Run {
        return Vec::new();
    }

    let may_be_linked = tree.has_main();
    let mut edits = Vec::new();
    for procedure in c_procedures(tree) {
        if reading.is_blamed(&procedure.span) || is_needed_to_compile(tree, procedure) {
            continue;
        }

        if may_be_linked {
            edits.extend(with_endless_loop(tree, procedure));
        } else {
            edits.extend(as_declaration(tree, procedure));
        }
    }
    edits
}

fn c_procedures<'r>(tree: &'r Tree) -> impl Iterator<Item = &'r Node> {
    tree.nodes_of(NodeKind::Procedure)
        .filter(|procedure| tree.tokens[procedure.span.start].dialect == Dialect::C)
}

/// A function's body may give a constant, or the type of its result.
fn is_needed_to_compile(tree: &Tree, procedure: &Node) -> bool {
    let has = |key| tree.find(procedure.span.clone(), &[key]).is_some();
    has("constexpr") || (has("auto") && !has("->"))
}

/// An endless loop uses no name, and suits any type of result.
fn with_endless_loop(tree: &Tree, procedure: &Node) -> Option<Edit> {
    let braces = tree.group_ending(procedure.span.end - 1)?;
    let body = braces.start + 1..braces.end - 1;
    if body.len() < SHORTEST_BODY {
        return None;
    }

    let start = &tree.tokens[body.start];
    let mut endless_loop: Vec<Token> = vec![start.with_text(TokenKind::Word, "for")];
    endless_loop
        .extend(["(", ";", ";", ")", ";"].map(|sign| start.with_text(TokenKind::Sign, sign)));
    Some(Edit::replace(body, endless_loop).with_uses(Uses::Keep))
}

fn as_declaration(tree: &Tree, procedure: &Node) -> Option<Edit> {
    let head = after_templates(tree, procedure.span.clone());
    let parameters = tree.find(head.clone(), &["("])?;

    // A member that is defined outside its class is declared in it already.
    let name = tree.find(head.start..parameters, &["operator", "~"]);
    if tree.key(name.unwrap_or(parameters - 1) - 1) == "::" {
        return Some(Edit::cut(procedure.span.clone()).with_uses(Uses::Keep));
    }

    let body = tree.find(parameters..head.end, &[":", "{"])?..head.end;
    Some(Edit::respell(tree, body, TokenKind::Sign, ";").with_uses(Uses::Keep))
}

/// In the functions that the compiler blames, the statements that the blamed ones can do without.
pub fn unblamed_statements(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut spans = Vec::new();
    if reading.failing_stage == FailingStage::Run {
        return Vec::new();
    }

    for procedure in c_procedures(tree) {
        // Where only its first line is blamed, the fault may be in any of its statements.
        let is_blamed = |&child: &usize| reading.is_blamed(&tree.nodes[child].span);
        if procedure.children.iter().any(is_blamed) {
            add_unblamed(reading, procedure, &mut HashSet::default(), &mut spans);
        }
    }

    let cut = |span| Edit::cut(span).with_uses(Uses::Keep);
    spans.into_iter().map(cut).collect()
}

/// Goes through a block backwards. `used` has the words of the statements that stay after it.
fn add_unblamed<'t>(
    reading: &Parsed<'t>,
    block: &Node,
    used: &mut HashSet<&'t str>,
    spans: &mut Vec<Span>,
) {
    let tree = &reading.tree;
    let words_in = |span: Span| tree.tokens[span].iter().flat_map(reach::words_of);

    for statement in block.children.iter().rev().map(|&child| &tree.nodes[child]) {
        let holds_blame = |&child: &usize| reading.is_blamed(&tree.nodes[child].span);
        if statement.children.iter().any(holds_blame) {
            add_unblamed(reading, statement, used, spans);
            used.extend(tree.own_spans(statement).into_iter().flat_map(words_in));
            continue;
        }

        let declares_used_name = matches!(statement.kind, NodeKind::Simple | NodeKind::Record)
            && declared_names(tree, statement.span.clone())
                .iter()
                .any(|&name| used.contains(tree.key(name)));
        let gives_result =
            block.kind == NodeKind::Procedure && tree.key(statement.span.start) == "return";
        let stays = reading.is_blamed(&statement.span)
            || statement.kind == NodeKind::Preprocessor
            || declares_used_name
            || gives_result;

        if stays {
            used.extend(words_in(statement.span.clone()));
        } else {
            spans.push(statement.span.clone());
        }
    }
}

/// What a constructor that the compiler blames gives to its bases and its members.
fn blamed_initialisers(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut edits = Vec::new();

    for procedure in c_procedures(tree).filter(|procedure| reading.is_blamed(&procedure.span)) {
        if let Some(colon) = tree.find(procedure.span.clone(), &[":"])
            && let Some(body) = tree.group_ending(procedure.span.end - 1)
        {
            edits.push(Edit::cut(colon..body.start));
        }
    }
    edits
}

/// Each constructor, operator or the like that the compiler does not blame.
pub fn unnamed_members(reading: &Parsed) -> Vec<Edit> {
    let mut edits = Vec::new();
    if reading.failing_stage == FailingStage::Run {
        return edits;
    }

    for declaration in outer_declarations(&reading.tree) {
        let span = &reading.tree.nodes[declaration.node].span;
        if matches!(declaration.need, Need::Unnamed) && !reading.is_blamed(span) {
            edits.push(Edit::cut(span.clone()).with_uses(Uses::Keep));
        }
    }
    edits
}

/// A header of the project goes together with all the lines that include it, the largest first.
pub fn headers(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut edits = Vec::new();

    for file in tree.nodes_of(NodeKind::File) {
        let name = text::base_name(&tree.tokens[file.span.start].text);
        if Lang::of_file(name).is_none() {
            let spans = including_lines(tree, name)
                .into_iter()
                .chain([file.span.clone()]);
            edits.push(Edit::cut_all(spans).with_uses(Uses::Keep));
        }
    }

    edits.sort_by_key(|edit| Reverse(edit.size()));
    edits
}

/// The headers that nothing includes any more.
pub fn orphans(reading: &Parsed) -> Vec<Edit> {
    let mut edits = headers(reading);
    edits.retain(|edit| edit.changes.len() == 1);
    edits
}

/// A header of the system goes from all files at once, which makes every later try quicker.
pub fn system_headers(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let lines = tree
        .nodes_of(NodeKind::Preprocessor)
        .filter(|line| tree.key(line.span.start) == "#include");

    let mut by_text = indexmap::IndexMap::<String, Vec<_>>::new();
    for line in lines {
        by_text
            .entry(tree.text(line.span.clone()))
            .or_default()
            .push(line.span.clone());
    }

    by_text.retain(|line, _| line.contains('<'));
    by_text
        .into_values()
        .map(|spans| Edit::cut_all(spans).with_uses(Uses::Keep))
        .collect()
}
