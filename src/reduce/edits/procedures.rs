//! Edits that do without a procedure's result, or without all of it but its statements.

use super::{Edit, Parsed, Splice, Uses, expressions::as_operand, statements::braced};
use crate::source::{Node, NodeKind, Span, Symbol, SymbolKind, Token, TokenKind, Tree};

/// A function of C or C++ that ends in a `return` becomes one with no result.
pub fn results(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut edits = Vec::new();

    for procedure in tree.nodes_of(NodeKind::Procedure) {
        let result_type = procedure.span.start;
        let has_plain_type = tree.is_word(result_type + 1) && tree.key(result_type + 2) == "(";
        if tree.is_fortran(result_type) || !has_plain_type || tree.key(result_type + 1) == "main" {
            continue;
        }

        if let Some(last) = procedure
            .children
            .last()
            .map(|&last| &tree.nodes[last].span)
            && tree.key(last.start) == "return"
        {
            let mut edit =
                Edit::respell(tree, result_type..result_type + 1, TokenKind::Word, "void");
            edit.changes.extend(Edit::cut(last.clone()).changes);
            edits.push(edit);
        }
    }
    edits
}

pub fn inlinings(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut edits = Vec::new();

    for symbol in reading.names.symbols_of(SymbolKind::Procedure) {
        let mut names = symbol.declarations.iter().map(|own| own.name);
        let Some(name) = names.find(|&name| tree.node_at(name).kind == NodeKind::Procedure) else {
            continue;
        };

        if tree.is_fortran(name) {
            edits.extend(as_main_program(tree, tree.node_at(name)));
        } else {
            edits.extend(inlined(reading, symbol, name));
        }
    }
    edits
}

/// A procedure becomes the main program, with what its module declares.
fn as_main_program(tree: &Tree, procedure: &Node) -> Option<Edit> {
    let head = tree.line_from(procedure.span.start);

    let end = (head.end..procedure.span.end).rfind(|&position| tree.key(position) == "end")?;
    let mut spans = vec![head, end + 1..procedure.span.end - 1];

    let parent = &tree.nodes[procedure.parent?];
    if parent.kind != NodeKind::File {
        spans.extend(tree.own_spans(parent));
    }

    let mains = tree.nodes_of(NodeKind::Program);
    let other_mains = mains.filter(|node| node.span != parent.span);
    spans.extend(other_mains.map(|node| node.span.clone()));
    Some(Edit::cut_all(spans).with_uses(Uses::Drop))
}

/// A C function's statements go before each statement that calls it, and what it returns takes the
/// place of the call.
fn inlined(reading: &Parsed, symbol: &Symbol, name: usize) -> Option<Edit> {
    let tree = &reading.tree;
    let function = tree.node_at(name);
    let last = tree.nodes[*function.children.last()?].span.clone();

    let has_result = tree.key(last.start) == "return" && last.len() > 2;
    let statements =
        tree.nodes[function.children[0]].span.start..if has_result { last.start } else { last.end };

    let mut edit = super::symbols::removal(symbol).with_uses(Uses::Keep);
    edit.may_grow = symbol.uses.len() == 1;
    for &call in &symbol.uses {
        let caller = tree.node_at(call).span.clone();
        let arguments = tree
            .group(call + 1)
            .filter(|group| !function.span.contains(&call) && group.end <= caller.end)?;
        let fill = |span| with_arguments(reading, span, name + 1, arguments.start);

        let mut with = fill(statements.clone());
        if has_result {
            with.extend_from_slice(&tree.tokens[caller.start..call]);
            with.extend(fill(last.start + 1..last.end - 1));
            if let Some(first) = with.get_mut(fill(statements.clone()).len() + call - caller.start)
            {
                first.gap = tree.tokens[call].gap;
            }
            with.extend_from_slice(&tree.tokens[arguments.end..caller.end]);
        }

        // The call may be all of a loop's body.
        if tree.is_lone_body(tree.node_at(call)) {
            with = braced(with);
        }
        edit.changes.push(Splice { span: caller, with });
    }
    (!symbol.uses.is_empty()).then_some(edit)
}

/// A copy of a span, with a call's arguments in the places of the parameters.
fn with_arguments(
    reading: &Parsed,
    span: Span,
    parameters_opener: usize,
    arguments: usize,
) -> Vec<Token> {
    let tree = &reading.tree;
    let function = tree.node_at(parameters_opener);
    let parameters = tree.items_in(parameters_opener);
    let arguments = tree.items_in(arguments);

    let mut tokens = Vec::new();
    for position in span {
        let declared_at = reading
            .names
            .symbol_at(position)
            .map(|symbol| symbol.declarations[0].name);
        let number = declared_at.and_then(|name| {
            parameters
                .iter()
                .position(|parameter| parameter.contains(&name))
        });

        match number.and_then(|number| arguments.get(number)) {
            Some(argument) => {
                let mut operand = as_operand(tree, argument.clone());
                operand[0].gap = tree.tokens[position].gap;
                tokens.extend(operand);
            }
            None => tokens.push(renamed_if_taken(reading, position, function)),
        }
    }
    tokens
}

/// A function's own variable must not hide, or be, one of its caller's.
fn renamed_if_taken(reading: &Parsed, position: usize, function: &Node) -> Token {
    let tree = &reading.tree;
    let token = &tree.tokens[position];
    let declared_at = |symbol: &Symbol| symbol.declarations[0].name;

    let is_local =
        |name: usize| function.span.contains(&name) && tree.node_at(name).kind != NodeKind::Loop;
    let is_rival = |other: &Symbol| {
        tree.key(declared_at(other)) == &*token.key && !function.span.contains(&declared_at(other))
    };
    if reading
        .names
        .symbol_at(position)
        .map(declared_at)
        .is_some_and(is_local)
        && reading.names.symbols.iter().any(is_rival)
    {
        return token.with_text(token.kind, &format!("{}2", token.text));
    }
    token.copy()
}
