//! Finds the statements of C and C++.

use super::{DirectiveLine, Gap, NodeId, NodeKind, Span, TokenKind, Tree, tree::DEEPEST};

pub fn statements(tree: &mut Tree, content: Span, depth: usize) -> Vec<NodeId> {
    let mut nodes = Vec::new();
    let mut start = content.start;
    while start < content.end && depth < DEEPEST {
        let node = statement(tree, start..content.end, depth + 1);
        start = tree.nodes[node].span.end;
        nodes.push(node);
    }
    nodes
}

/// The first statement of `rest`, which is not empty.
fn statement(tree: &mut Tree, rest: Span, depth: usize) -> NodeId {
    let start = rest.start;
    match tree.tokens[start].kind {
        _ if depth >= DEEPEST => return tree.add(NodeKind::Simple, rest, Vec::new()),
        TokenKind::Hash => {
            return tree.add(NodeKind::Preprocessor, tree.line_from(start), Vec::new());
        }
        TokenKind::Sentinel => return directive(tree, rest, depth),
        _ => {}
    }

    let is_label = tree.key(start) == "case" || (tree.is_word(start) && tree.key(start + 1) == ":");
    if is_label && let Some(colon) = tree.find(rest.clone(), &[":"]) {
        return tree.add(NodeKind::Simple, start..colon + 1, Vec::new());
    }

    if let Some(end) = end_of_macro_statement(tree, &rest) {
        return tree.add(NodeKind::Simple, start..end, Vec::new());
    }

    match tree.key(start) {
        "{" if tree.group(start).is_some() => {
            let children = body(tree, start, depth);
            tree.add(NodeKind::Block, start..tree.after(start), children)
        }
        "if" | "switch" => control(tree, NodeKind::Branch, rest, depth),
        "for" | "while" | "do" => control(tree, NodeKind::Loop, rest, depth),
        _ => declaration_or_expression(tree, rest, depth),
    }
}

/// A macro such as `PRAGMA("omp target")` may fill a line and need no semicolon.
fn end_of_macro_statement(tree: &Tree, rest: &Span) -> Option<usize> {
    let name = tree.key(rest.start);
    let end = tree.group(rest.start + 1)?.end;
    if name == "_Pragma" && end <= rest.end {
        return Some(end);
    }

    let is_macro = tree.is_word(rest.start) && !name.contains(char::is_lowercase);
    let is_call = is_macro && tree.key(rest.start + 1) == "(";
    let ends_line = end < rest.end && tree.is_word(end) && tree.tokens[end].gap == Gap::Line;
    (is_call && ends_line).then_some(end)
}

fn body(tree: &mut Tree, opener: usize, depth: usize) -> Vec<NodeId> {
    statements(tree, opener + 1..tree.after(opener) - 1, depth)
}

fn directive(tree: &mut Tree, rest: Span, depth: usize) -> NodeId {
    let line = DirectiveLine::at(tree, rest.start);
    let content = line.span.end..rest.end;

    let name = line.directive.name();
    let may_have_end = name.starts_with("begin")
        || (name == "declare target" && line.name.end + 1 == line.span.end);
    if may_have_end
        && !line.directive.is_end
        && let Some(end) = line.find_end(tree, rest.end)
        && tree
            .outside_brackets(content.clone())
            .any(|position| position == end.start)
    {
        let children = statements(tree, content.start..end.start, depth);
        return tree.add(NodeKind::Region, rest.start..end.end, children);
    }

    if line.stands_alone() || content.is_empty() {
        return tree.add(NodeKind::Directive, line.span, Vec::new());
    }

    let child = statement(tree, content, depth + 1);
    let span = rest.start..tree.nodes[child].span.end;
    tree.add(NodeKind::Construct, span, vec![child])
}

fn control(tree: &mut Tree, kind: NodeKind, rest: Span, depth: usize) -> NodeId {
    let keyword = tree.key(rest.start);
    let mut end = rest.start + 1;
    if keyword != "do" {
        end = tree.after(end + usize::from(tree.key(end) == "constexpr"));
    }
    if end >= rest.end || (keyword != "do" && tree.key(end - 1) != ")") {
        return declaration_or_expression(tree, rest, depth);
    }

    let mut children = vec![statement(tree, end..rest.end, depth + 1)];
    end = tree.nodes[children[0]].span.end;

    if keyword == "if" && tree.key(end) == "else" && end + 1 < rest.end {
        children.push(statement(tree, end + 1..rest.end, depth + 1));
        end = tree.nodes[children[1]].span.end;
    } else if keyword == "do" && tree.key(end) == "while" {
        end = tree
            .find(end..rest.end, &[";"])
            .map_or(rest.end, |semicolon| semicolon + 1);
    }
    tree.add(kind, rest.start..end, children)
}

fn declaration_or_expression(tree: &mut Tree, rest: Span, depth: usize) -> NodeId {
    let mut kind = NodeKind::Simple;
    let mut children = Vec::new();
    let mut end = rest.start;

    while end < rest.end {
        let position = end;
        end = tree.after(position);

        // A macro may stand for a whole statement, with no semicolon.
        if matches!(
            tree.tokens[position].kind,
            TokenKind::Sentinel | TokenKind::Hash
        ) {
            end = position;
            break;
        }
        if tree.key(position) == ";" {
            break;
        }

        if tree.key(position) == "{"
            && tree.group(position).is_some()
            && kind == NodeKind::Simple
            && let Some(own_kind) = kind_with_body(tree, rest.start..position)
        {
            kind = own_kind;
            children = body(tree, position, depth);
            if kind != NodeKind::Record {
                break;
            }
        }
    }

    let span = rest.start..end.min(rest.end);
    if kind == NodeKind::Simple {
        children = lambda_bodies(tree, span.clone(), depth);
    }
    tree.add(kind, span, children)
}

/// What `head` makes of the braces after it. None if they only hold values.
fn kind_with_body(tree: &Tree, head: Span) -> Option<NodeKind> {
    let has = |keys: &[&str]| tree.find(head.clone(), keys).is_some();
    let last = tree.key(head.end - 1);

    if has(&["namespace"]) || (tree.key(head.start) == "extern" && head.len() == 2) {
        Some(NodeKind::Scope)
    } else if has(&["=", "return", "enum", "new"]) && !has(&["operator"]) {
        None
    } else if has(&["("]) {
        let ends_head = matches!(
            last,
            ")" | "}" | "const" | "noexcept" | "override" | "final"
        ) || has(&["->"]);
        ends_head.then_some(NodeKind::Procedure)
    } else if has(&["struct", "class", "union"]) {
        Some(NodeKind::Record)
    } else {
        (last == "try").then_some(NodeKind::Procedure)
    }
}

fn lambda_bodies(tree: &mut Tree, span: Span, depth: usize) -> Vec<NodeId> {
    let mut children = Vec::new();
    let mut position = span.start;

    while position < span.end {
        let holds_statements = |group: &Span| {
            tree.tokens[group.clone()]
                .iter()
                .any(|token| &*token.key == ";")
        };
        if tree.key(position) == "{"
            && let Some(group) = tree.group(position).filter(holds_statements)
        {
            children.extend(body(tree, position, depth));
            position = group.end;
        } else {
            position += 1;
        }
    }
    children
}
