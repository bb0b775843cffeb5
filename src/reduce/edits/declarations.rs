//! The declarations of C and C++ that stand outside any function, and the names that each declares.
//!
//! Names are only words here. Telling two things of one name apart takes a compiler where there are
//! templates, and keeping too much does no harm.

use crate::{
    source::{Dialect, Node, NodeId, NodeKind, Span, TokenKind, Tree},
    text::Words,
};

/// The language and its library use these members without the program naming them.
const NAMES_OF_PROTOCOLS: Words = Words(
    "value_type size_type difference_type pointer const_pointer reference const_reference \
    iterator_category rebind other allocate deallocate construct destroy begin end what",
);

/// The brackets after these words hold no parameters.
const ANNOTATIONS: Words = Words("__attribute__ __declspec alignas decltype");

/// A function, type, variable or macro of a file, or a member of a class.
pub struct OuterDeclaration<'t> {
    pub node: NodeId,
    /// The class that it is a member of, as a position in the list of declarations.
    pub class: Option<usize>,
    pub need: Need<'t>,
}

/// When a program needs a declaration.
pub enum Need<'t> {
    Always,
    /// When something that it needs has one of these words.
    ByName(Vec<&'t str>),
    /// Nothing names it where it is used, as with a constructor or an operator.
    Unnamed,
}

/// A class comes before its members.
pub fn outer_declarations<'t>(tree: &Tree<'t>) -> Vec<OuterDeclaration<'t>> {
    let mut declarations = Vec::new();
    for file in tree.nodes_of(NodeKind::File) {
        if tree.tokens[file.span.start].dialect == Dialect::C {
            add_children(tree, file, None, &mut declarations);
        }
    }
    declarations
}

fn add_children<'t>(
    tree: &Tree<'t>,
    parent: &Node,
    class: Option<usize>,
    declarations: &mut Vec<OuterDeclaration<'t>>,
) {
    for &id in &parent.children {
        let node = &tree.nodes[id];
        if matches!(node.kind, NodeKind::Scope | NodeKind::Region) {
            add_children(tree, node, class, declarations);
            continue;
        }

        declarations.push(OuterDeclaration {
            node: id,
            class,
            need: need_of(tree, node),
        });
        if node.kind == NodeKind::Record {
            add_children(tree, node, Some(declarations.len() - 1), declarations);
        }
    }
}

fn need_of<'t>(tree: &Tree<'t>, node: &Node) -> Need<'t> {
    let head = after_templates(tree, node.span.clone());
    let is_label = tree.key(node.span.end - 1) == ":";

    let names = match node.kind {
        NodeKind::Preprocessor if tree.key(head.start) == "#define" => vec![head.start + 1],
        NodeKind::Simple | NodeKind::Procedure | NodeKind::Record if !is_label => {
            declared_names(tree, head)
        }
        _ => return Need::Always,
    };
    let names: Vec<&str> = names.into_iter().map(|name| tree.key(name)).collect();

    let is_member = tree.parent_kind(node) == Some(NodeKind::Record);
    let is_protocol = is_member && names.iter().any(|name| NAMES_OF_PROTOCOLS.contains(name));
    if names.contains(&"main") || tree.key(node.span.start + 1) == "namespace" {
        Need::Always
    } else if names.is_empty() || is_protocol {
        Need::Unnamed
    } else {
        Need::ByName(names)
    }
}

/// A declaration without the `template <…>` that it opens with.
pub fn after_templates(tree: &Tree, mut span: Span) -> Span {
    while tree.key(span.start) == "template" && tree.key(span.start + 1) == "<" {
        span.start = after_angles(tree, span.start + 1, span.end);
    }
    span
}

/// Outside a function, `<` nearly always opens a list, also where the tree has not paired it.
fn after_angles(tree: &Tree, opener: usize, end: usize) -> usize {
    let mut position = opener + 1;
    let mut depth = 1;
    while position < end && depth > 0 {
        match tree.key(position) {
            "<" if tree.group(position).is_none() => depth += 1,
            ">" => depth -= 1,
            _ => {}
        }
        position = tree.after(position);
    }
    position.min(end)
}

/// The positions of the names that a declaration or a statement declares. A constructor and an
/// operator have none.
pub fn declared_names(tree: &Tree, span: Span) -> Vec<usize> {
    let mut names = Vec::new();
    if matches!(tree.key(span.start), "friend" | "static_assert") {
        return names;
    }

    let mut words = Vec::new();
    let mut position = span.start;
    while position < span.end {
        let mut next = tree.after(position);
        match tree.key(position) {
            "operator" | "~" => return Vec::new(),
            "<" => next = after_angles(tree, position, span.end),
            "[" if tree.key(position + 1) == "[" => {}
            "(" if tree.key(position + 1) == "*" => return vec![position + 2],
            "(" => return function_name(tree, &words).into_iter().collect(),
            "=" | ":" | "[" | "{" | "," | ";" => {
                names.extend(words.pop());
                words.clear();
                names.extend(enumerators(tree, span.start, position));
                next = next_declarator(tree, position..span.end);
            }
            word if ANNOTATIONS.contains(word) => next = tree.after(next),
            "final" => {}
            _ if tree.is_word(position) => words.push(position),
            _ => {}
        }
        position = next;
    }
    names
}

/// `words` are those before a function's parameters.
fn function_name(tree: &Tree, words: &[usize]) -> Option<usize> {
    let (&name, before) = words.split_last()?;
    let is_specifier =
        |word: &usize| matches!(tree.key(*word), "explicit" | "inline" | "constexpr");
    let repeats_class = tree.key(name - 1) == "::"
        && before
            .last()
            .is_some_and(|&class| tree.key(class) == tree.key(name));

    let is_constructor = before.iter().all(is_specifier) || repeats_class;
    (!is_constructor).then_some(name)
}

fn enumerators(tree: &Tree, start: usize, position: usize) -> Vec<usize> {
    if tree.find(start..position, &["enum"]).is_none() {
        return Vec::new();
    }

    let opener = tree.find(position..tree.node_at(start).span.end, &["{"]);
    let items = opener.map(|opener| tree.items_in(opener));
    items.into_iter().flatten().map(|item| item.start).collect()
}

/// Skips a value, a size, or a class's bases and body.
fn next_declarator(tree: &Tree, rest: Span) -> usize {
    let mut position = rest.start;
    while position < rest.end {
        match tree.key(position) {
            "," if tree.key(rest.start) != ":" => return position + 1,
            "{" if tree.key(rest.start) != "=" => return tree.after(position),
            "<" if tree.tokens[position - 1].kind == TokenKind::Word => {
                position = after_angles(tree, position, rest.end);
            }
            _ => position = tree.after(position),
        }
    }
    rest.end
}
