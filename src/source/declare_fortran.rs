//! The names and labels that Fortran declares, and the statements that merely list names.

use super::{
    NodeId, NodeKind, Span, SymbolKind, TokenKind, Tree,
    names::{Declaration, NameReader, Parameters},
    parse_fortran::{first_word, is_assignment},
};
use crate::text::Words;

const TYPE_WORDS: Words = Words(
    "integer real double doubleprecision complex logical character \
    type class procedure dimension",
);

const LISTING_WORDS: Words = Words(
    "public private save external intrinsic import allocatable \
    pointer target optional intent",
);

pub fn read(reader: &mut NameReader, id: NodeId) {
    let tree = reader.tree;
    let node = &tree.nodes[id];
    let line = tree.line_from(node.span.start);
    read_labels(reader, id);
    if tree.owner(line.start) != id || is_assignment(tree, &line) {
        return;
    }

    let first = first_word(tree, line.start);
    let declare = |reader: &mut NameReader, kind, name| {
        let declaration = Declaration::new(name, node.span.clone());
        reader.declare(kind, declaration, node.parent);
        reader.names.declaring.insert(id);
    };

    match node.kind {
        NodeKind::Procedure => {
            if let Some(keyword) = tree.find(line, &["subroutine", "function"]) {
                declare(reader, SymbolKind::Procedure, keyword + 1);
                read_arguments(reader, id, keyword + 1);
            }
        }
        NodeKind::Scope if tree.is_word(first + 1) && tree.key(first) == "module" => {
            declare(reader, SymbolKind::Module, first + 1)
        }
        NodeKind::Scope if tree.is_word(first + 1) && tree.key(first) == "interface" => {
            declare(reader, SymbolKind::Procedure, first + 1)
        }
        NodeKind::Record => {
            let name = tree.find(line, &["::"]).unwrap_or(first) + 1;
            declare(reader, SymbolKind::Type, name);
        }
        NodeKind::Simple if TYPE_WORDS.contains(tree.key(first)) => {
            read_entities(reader, id, first..line.end - 1)
        }
        NodeKind::Simple => read_listing(reader, first..line.end - 1, line),
        _ => {}
    }
}

fn read_labels(reader: &mut NameReader, id: NodeId) {
    let tree = reader.tree;
    let node = &tree.nodes[id];
    let mut unit = id;
    while let Some(parent) = tree.nodes[unit].parent
        && !matches!(
            tree.nodes[unit].kind,
            NodeKind::Procedure | NodeKind::Program
        )
    {
        unit = parent;
    }

    for name in tree.own_spans(node).into_iter().flatten() {
        if tree.tokens[name].kind == TokenKind::Number
            && tree.tokens[name - 1].kind == TokenKind::Break
        {
            let declaration = Declaration::new(name, name..name + 1);
            reader.declare(SymbolKind::Label, declaration, Some(unit));
        }
    }
}

/// Whether it is the number of `do 10`, `go to 10` or `write (6, 10)`.
pub fn names_label(tree: &Tree, position: usize) -> bool {
    if tree.tokens[position].kind != TokenKind::Number || !tree.is_fortran(position) {
        return false;
    }

    let is_format = position > 4
        && tree.key(position - 1) == ","
        && matches!(tree.key(position - 4), "write" | "read");
    is_format || matches!(tree.key(position - 1), "do" | "to" | "goto" | "print")
}

fn read_arguments(reader: &mut NameReader, id: NodeId, name: usize) {
    let tree = reader.tree;
    let opener = name + 1;
    if tree.group(opener).is_none() {
        return;
    }

    for span in tree.items_in(opener) {
        let declaration = Declaration::parameter(span.start, span);
        reader.declare(SymbolKind::Variable, declaration, Some(id));
    }
    reader.names.parameters.push(Parameters { name, opener });
}

/// Such as `real(8), allocatable :: a(:), b(:)`.
fn read_entities(reader: &mut NameReader, id: NodeId, statement: Span) {
    let tree = reader.tree;
    let node = &tree.nodes[id];

    let mut start = statement.start + 1;
    if let Some(colons) = tree.find(statement.clone(), &["::"]) {
        start = colons + 1;
    } else if tree.key(start) == "*" {
        start = tree.after(start + 1);
    } else if tree.key(start) == "(" || tree.key(statement.start) == "double" {
        start = tree.after(start);
    }
    reader
        .keywords
        .extend(tree.outside_brackets(statement.start..start));

    let entities = tree.items(start..statement.end);
    for span in entities.iter().filter(|span| tree.is_word(span.start)) {
        let declaration = Declaration::new(span.start, span.clone());
        reader.declare(SymbolKind::Variable, declaration, node.parent);
    }
    reader.add_list(entities, Some(node.span.clone()));
    reader.names.declaring.insert(id);
}

fn read_listing(reader: &mut NameReader, statement: Span, line: Span) {
    let tree = reader.tree;
    let keyword = tree.key(statement.start);
    let after = |keys: &[&str]| {
        tree.find(statement.clone(), keys)
            .map(|position| position + 1)
    };
    let second = statement.start + 1;

    let start = match keyword {
        "use" => after(&[":"]),
        "module" => after(&["::", "procedure"]),
        "common" | "namelist" if tree.key(second) == "/" => Some(second + 3),
        "common" => Some(second),
        _ if LISTING_WORDS.contains(keyword) => after(&["::"]).or(Some(second)),
        _ => None,
    };

    if let Some(start) = start {
        reader.add_mentions(tree.items(start..statement.end), line);
    } else if matches!(keyword, "allocate" | "deallocate" | "nullify")
        && tree.group(second).is_some()
    {
        reader.add_mentions(tree.items_in(second), line);
    } else if keyword == "parameter" && tree.group(second).is_some() {
        let holder = tree.node_at(second).parent;
        for span in tree.items_in(second) {
            let declaration = Declaration::new(span.start, span);
            reader.declare(SymbolKind::Variable, declaration, holder);
        }
        reader.add_list(tree.items_in(second), Some(line));
        reader.names.declaring.insert(tree.owner(second));
    }
}
