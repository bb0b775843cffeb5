//! Edits that remove statements, or the blocks around them.

use super::{Edit, FailingStage, Parsed, Splice, Uses, directives};
use crate::source::{Dialect, Gap, Node, NodeKind, Span, Token, TokenKind, Tree};
use std::cmp::Reverse;

/// Procedures, types, blocks and statements, the largest first. Declarations go with their names.
pub fn removals(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut edits = Vec::new();

    for (id, node) in tree.nodes.iter().enumerate() {
        let is_declaration = reading.names.declaring.contains(&id) && node.kind == NodeKind::Simple;
        let is_conditional = node.kind == NodeKind::Preprocessor
            && super::preprocessor::is_conditional(tree.key(node.span.start));
        let goes_with_parent = tree.parent_kind(node) == Some(NodeKind::Construct);
        let is_needed =
            reading.failing_stage == FailingStage::Run && is_needed_to_run(reading, node);
        if is_declaration
            || is_conditional
            || goes_with_parent
            || is_needed
            || tree.key(node.span.start) == "#define"
        {
            continue;
        }

        // A file keeps its name until it is taken out of the build.
        let start = node.span.start + usize::from(node.kind == NodeKind::File);
        if start < node.span.end {
            edits.push(Edit::cut(start..node.span.end).with_uses(Uses::Drop));
        }
    }

    edits.sort_by_key(|edit| Reverse(edit.size()));
    edits
}

fn is_needed_to_run(reading: &Parsed, node: &Node) -> bool {
    let tree = &reading.tree;
    let returns_result = tree.key(node.span.start) == "return"
        && tree.parent_kind(node) == Some(NodeKind::Procedure)
        && tree.key(node.span.end) == "}";
    returns_result
        || (node.kind == NodeKind::Directive && !directives::may_be_dropped(reading, node))
}

/// Removes a block's first and last lines, and leaves what it held.
pub fn unwrappings(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut edits = Vec::new();

    for node in tree
        .nodes
        .iter()
        .rev()
        .filter(|node| !node.children.is_empty())
    {
        let can_unwrap = match node.kind {
            NodeKind::Construct | NodeKind::Region => directives::may_be_dropped(reading, node),
            NodeKind::Block => node.children.len() == 1 || !needs_one_statement(tree, node),
            NodeKind::Loop => !needs_loop(tree, node) || holds_only_a_loop(tree, node),
            NodeKind::Branch | NodeKind::Scope => true,
            NodeKind::Record | NodeKind::Simple => !tree.is_fortran(node.span.start),
            _ => false,
        };
        if can_unwrap {
            edits.push(Edit::cut_all(tree.own_spans(node)));
        }
    }
    edits
}

fn needs_one_statement(tree: &Tree, node: &Node) -> bool {
    !tree.is_fortran(node.span.start) && tree.is_lone_body(node)
}

fn needs_loop(tree: &Tree, node: &Node) -> bool {
    let parent = node.parent.map(|parent| &tree.nodes[parent]);
    parent.is_some_and(|parent| {
        parent.kind == NodeKind::Construct && directives::line_of(tree, parent).needs_loop()
    })
}

fn holds_only_a_loop(tree: &Tree, node: &Node) -> bool {
    matches!(node.children[..], [only] if tree.nodes[only].kind == NodeKind::Loop)
}

/// Two loops with one head become one. A test often has such a pair, for its result and for the
/// value that it expects.
pub fn fusions(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let head = |node: &Node| tree.text(node.span.start..tree.nodes[node.children[0]].span.start);
    let mut edits = Vec::new();

    for parent in &tree.nodes {
        let children = parent.children.iter().map(|&child| &tree.nodes[child]);
        let loops: Vec<&Node> = children
            .filter(|node| node.kind == NodeKind::Loop && !node.children.is_empty())
            .collect();

        for [first, second] in loops
            .array_windows()
            .filter(|[first, second]| head(first) == head(second))
        {
            let mut with: Vec<Token> = [body_of(tree, first), body_of(tree, second)]
                .into_iter()
                .flat_map(|body| &tree.tokens[body])
                .map(Token::copy)
                .collect();
            let place = &tree.nodes[second.children[0]].span;
            let mut span = body_of(tree, second);
            if !tree.is_fortran(span.start) {
                with = braced(with);
                span = place.clone();
            }

            let mut edit = Edit::cut(first.span.clone()).with_uses(Uses::Keep);
            edit.changes.push(Splice { span, with });
            edits.push(edit);
        }
    }
    edits
}

pub fn braced(statements: Vec<Token>) -> Vec<Token> {
    let brace = |text| Token::new(TokenKind::Sign, text, Dialect::C, Gap::Space);
    [vec![brace("{")], statements, vec![brace("}")]].concat()
}

/// A loop's statements, without their braces.
fn body_of(tree: &Tree, node: &Node) -> Span {
    let first = &tree.nodes[node.children[0]];
    if first.kind == NodeKind::Block && !tree.is_fortran(first.span.start) {
        return first.span.start + 1..first.span.end - 1;
    }
    first.span.start..tree.nodes[node.children[node.children.len() - 1]].span.end
}

/// Each token of the files that we could not parse.
pub fn plain_tokens(reading: &Parsed) -> Vec<Edit> {
    let tokens = reading.tree.tokens.iter().enumerate();
    tokens
        .filter(|(_, token)| token.dialect == Dialect::Plain && token.weight() > 1)
        .map(|(position, _)| Edit::cut(position..position + 1))
        .collect()
}

/// Neighbouring lines of those files, since a block's two ends can only go together.
pub fn plain_neighbours(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut edits = Vec::new();

    for file in tree.nodes_of(NodeKind::File) {
        if tree.tokens[file.span.start].dialect != Dialect::Plain {
            continue;
        }
        for count in [4, 3, 2] {
            for lines in file.children.windows(count) {
                let start = tree.nodes[lines[0]].span.start;
                edits.push(Edit::cut(start..tree.nodes[lines[count - 1]].span.end));
            }
        }
    }
    edits
}
