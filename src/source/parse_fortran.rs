//! Finds Fortran's program units, blocks and statements.

use super::{DirectiveLine, NodeId, NodeKind, Span, TokenKind, Tree, tree::DEEPEST};
use regex::regex;

pub fn units(tree: &mut Tree, content: Span) -> Vec<NodeId> {
    let mut units = Vec::new();
    let mut start = content.start;

    while start < content.end {
        let line = tree.line_from(start);
        let opens_unit = matches!(
            opened_by(tree, &line),
            Some(NodeKind::Program | NodeKind::Procedure | NodeKind::Scope)
        );
        let is_outside_units =
            tree.tokens[start].kind == TokenKind::Hash || tree.key(start) == "include";

        // A main program needs no first line.
        let unit = if (opens_unit && tree.key(start) != "interface") || is_outside_units {
            statement(tree, start..content.end, 0)
        } else {
            block(tree, NodeKind::Program, start..start, content.end, 0)
        };
        start = tree.nodes[unit].span.end;
        units.push(unit);
    }
    units
}

/// The first statement of `rest`, which is not empty.
fn statement(tree: &mut Tree, rest: Span, depth: usize) -> NodeId {
    let line = tree.line_from(rest.start);
    match tree.tokens[rest.start].kind {
        _ if depth >= DEEPEST => tree.add(NodeKind::Simple, line, Vec::new()),
        TokenKind::Hash => tree.add(NodeKind::Preprocessor, line, Vec::new()),
        TokenKind::Sentinel => directive(tree, rest, depth),
        _ => match opened_by(tree, &line) {
            Some(kind) => block(tree, kind, line, rest.end, depth),
            None => tree.add(NodeKind::Simple, line, Vec::new()),
        },
    }
}

/// Lines such as `else` and `contains` are the block's own.
fn block(tree: &mut Tree, kind: NodeKind, head: Span, limit: usize, depth: usize) -> NodeId {
    let after_keyword = first_word(tree, head.start) + 1;
    let has_last_label = kind == NodeKind::Loop
        && tree
            .tokens
            .get(after_keyword)
            .is_some_and(|token| token.kind == TokenKind::Number);
    let last_label = has_last_label.then(|| tree.key(after_keyword));

    let mut children = Vec::new();
    let mut end = head.end;
    while end < limit {
        let line = tree.line_from(end);
        let is_last = last_label.map_or(is_end(tree, &line), |label| tree.key(line.start) == label);
        if is_last {
            end = line.end;
            break;
        }
        if is_divider(tree, &line) {
            end = line.end;
            continue;
        }

        let child = statement(tree, end..limit, depth + 1);
        children.push(child);
        end = tree.nodes[child].span.end;

        // Nested loops may share their last line.
        let ends_alike = tree.nodes[child].kind == NodeKind::Loop
            && Some(tree.key(first_word(tree, line.start) + 1)) == last_label;
        if ends_alike {
            break;
        }
    }
    tree.add(kind, head.start..end, children)
}

fn directive(tree: &mut Tree, rest: Span, depth: usize) -> NodeId {
    let line = DirectiveLine::at(tree, rest.start);
    let mut end = line.span.end;
    if line.stands_alone() || end >= rest.end {
        return tree.add(NodeKind::Directive, line.span, Vec::new());
    }

    let is_atomic = line.has_construct(&["atomic"]);
    let captures = is_atomic
        && line
            .directive
            .clauses
            .iter()
            .any(|clause| clause.name == "capture");
    let takes_one = line.needs_loop() || (is_atomic && !captures);
    if !takes_one && let Some(last) = line.find_end(tree, rest.end) {
        let mut children = Vec::new();
        while end < last.start {
            children.push(statement(tree, end..last.start, depth + 1));
            end = tree.nodes[children[children.len() - 1]].span.end;
        }
        return tree.add(NodeKind::Region, rest.start..last.end, children);
    }

    let next_line = tree.line_from(end);
    if is_end(tree, &next_line) || !(takes_one || tree.key(end) == "block") {
        return tree.add(NodeKind::Directive, line.span, Vec::new());
    }

    let child = statement(tree, end..rest.end, depth + 1);
    end = tree.nodes[child].span.end;
    if end < rest.end
        && tree.tokens[end].kind == TokenKind::Sentinel
        && line.is_ended_by(&DirectiveLine::at(tree, end))
    {
        end = tree.line_from(end).end;
    }
    tree.add(NodeKind::Construct, rest.start..end, vec![child])
}

/// The position after a statement's label and its construct's name.
pub fn first_word(tree: &Tree, start: usize) -> usize {
    let position = start + usize::from(tree.tokens[start].kind == TokenKind::Number);
    let has_name = tree.is_word(position) && tree.key(position + 1) == ":";
    if has_name { position + 2 } else { position }
}

/// Whether it is such as `end = 1`, where the first word only looks like a keyword.
pub fn is_assignment(tree: &Tree, line: &Span) -> bool {
    let after_name = first_word(tree, line.start) + 1;
    let next = tree.group(after_name).map_or(after_name, |group| group.end);
    matches!(tree.key(next), "=" | "=>" | "%")
}

fn opened_by(tree: &Tree, line: &Span) -> Option<NodeKind> {
    let first = first_word(tree, line.start);
    if is_assignment(tree, line) || is_end(tree, line) {
        return None;
    }

    let names_procedure = tree
        .find(first..line.end, &["subroutine", "function"])
        .is_some_and(|word| tree.is_word(word + 1));
    let ends_with_condition = tree.after(first + 1) + 1 == line.end;
    let second = tree.key(first + 1);
    let kind = match tree.key(first) {
        _ if names_procedure => NodeKind::Procedure,
        "program" => NodeKind::Program,
        "module" if second != "procedure" => NodeKind::Scope,
        "submodule" | "interface" | "abstract" | "enum" | "blockdata" => NodeKind::Scope,
        "block" if second == "data" => NodeKind::Scope,
        "block" | "associate" | "critical" => NodeKind::Block,
        "type" if second != "(" && second != "is" => NodeKind::Record,
        "do" => NodeKind::Loop,
        "if" if tree.key(line.end - 2) == "then" => NodeKind::Branch,
        "select" | "selectcase" | "selecttype" => NodeKind::Branch,
        "where" | "forall" if ends_with_condition => NodeKind::Branch,
        _ => return None,
    };
    Some(kind)
}

fn is_end(tree: &Tree, line: &Span) -> bool {
    let end = regex!(
        r"^end(?:do|if|select|where|forall|block|blockdata|associate|critical|type|enum|interface|subroutine|function|program|module|submodule)?$"
    );
    let first = first_word(tree, line.start);
    end.is_match(tree.key(first)) && tree.key(first + 1) != "file" && !is_assignment(tree, line)
}

fn is_divider(tree: &Tree, line: &Span) -> bool {
    let first = first_word(tree, line.start);
    let divides = match tree.key(first) {
        "else" | "elseif" | "elsewhere" | "case" | "contains" => true,
        "type" | "class" => matches!(tree.key(first + 1), "is" | "default"),
        _ => false,
    };
    divides && !is_assignment(tree, line)
}
