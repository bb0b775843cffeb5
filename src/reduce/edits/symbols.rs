//! Edits that remove a name, or make it simpler wherever it stands.

use super::{
    Edit, FailingStage, Parsed, Splice, Uses,
    expressions::{as_operand, operand_around},
};
use crate::source::{NodeKind, Span, Symbol, SymbolKind, Token, TokenKind, Tree};
use std::cmp::Reverse;

pub fn removal(symbol: &Symbol) -> Edit {
    Edit::cut_all(symbol.declarations.iter().map(|own| own.span.clone()))
}

/// The names that nothing uses. They nearly always can go.
pub fn unused(reading: &Parsed) -> Vec<Edit> {
    let is_unused = |symbol: &&Symbol| {
        let name = symbol.declarations[0].name;
        // A crash may well be about a name that only a clause has.
        let is_in_clause = |position: &usize| {
            reading.tree.node_at(*position).kind != NodeKind::Simple
                && reading.names.mentions.contains_key(position)
        };

        reading.names.real_uses(symbol).next().is_none()
            && reading.tree.key(name) != "main"
            && (reading.failing_stage == FailingStage::Run || !symbol.uses.iter().any(is_in_clause))
    };

    let mut edits: Vec<Edit> = reading
        .names
        .symbols
        .iter()
        .filter(is_unused)
        .map(removal)
        .collect();
    edits.sort_by_key(Edit::size);
    edits
}

/// Each name, with a constant in its place.
pub fn removals(reading: &Parsed) -> Vec<Edit> {
    let is_removable = |symbol: &&Symbol| {
        let name = symbol.declarations[0].name;
        let is_loop_variable = reading.tree.node_at(name).kind == NodeKind::Loop;
        !matches!(symbol.kind, SymbolKind::Label | SymbolKind::Module)
            && !is_loop_variable
            && reading.tree.key(name) != "main"
    };

    let mut symbols: Vec<&Symbol> = reading.names.symbols.iter().filter(is_removable).collect();
    symbols.sort_by_key(|symbol| Reverse(removal(symbol).size() + symbol.uses.len()));
    symbols.into_iter().map(removal).collect()
}

/// In a program that only has to build, one variable can often do the work of two.
pub fn merges(reading: &Parsed) -> Vec<Edit> {
    /// With more variables than this, the pairs would take too many tries.
    const MOST_VARIABLES: usize = 4;

    let variables: Vec<&Symbol> = reading.names.symbols_of(SymbolKind::Variable).collect();
    if reading.failing_stage == FailingStage::Run || variables.len() > MOST_VARIABLES {
        return Vec::new();
    }

    let mut edits = Vec::new();
    for (gone, kept) in itertools::iproduct!(&variables, &variables) {
        let is_in_clause = gone
            .uses
            .iter()
            .any(|position| reading.names.mentions.contains_key(position));
        if std::ptr::eq(*gone, *kept) || gone.declarations[0].is_parameter || is_in_clause {
            continue;
        }

        let name = &reading.tree.tokens[kept.declarations[0].name];
        let mut edit = removal(gone);
        for &position in &gone.uses {
            let renamed = Edit::respell(
                &reading.tree,
                position..position + 1,
                TokenKind::Word,
                &name.text,
            );
            edit.changes.extend(renamed.changes);
        }
        edits.push(edit);
    }
    edits
}

/// Puts its value or its type in the place of a name.
pub fn substitutions(reading: &Parsed) -> Vec<Edit> {
    let mut edits = Vec::new();
    for symbol in &reading.names.symbols {
        let Some(value) = value_of(reading, symbol) else {
            continue;
        };

        let mut edit = removal(symbol);
        for &position in &symbol.uses {
            let token = &reading.tree.tokens[position];
            if is_assigned_at(&reading.tree, position) {
                continue;
            }
            let with = if token.is_kind_suffix() && value.len() == 1 {
                vec![token.with_text(TokenKind::Word, &format!("_{}", value[0].text))]
            } else if reading.names.mentions.contains_key(&position)
                && !(value[0].is_word() && value.len() == 1)
            {
                continue;
            } else {
                value.clone()
            };
            edit.changes.push(Splice {
                span: position..position + 1,
                with,
            });
        }
        edits.push(edit);
    }
    edits
}

fn is_assigned_at(tree: &Tree, position: usize) -> bool {
    matches!(
        tree.key(position + 1),
        "=" | "+=" | "-=" | "*=" | "++" | "--"
    ) || matches!(tree.key(position - 1), "++" | "--")
}

/// None for a name that is given several values.
fn value_of(reading: &Parsed, symbol: &Symbol) -> Option<Vec<Token>> {
    let tree = &reading.tree;
    let declaration = symbol.declarations.last()?;
    let span = &declaration.span;
    let copy = |span: Span| {
        tree.tokens[span]
            .iter()
            .map(Token::copy)
            .collect::<Vec<_>>()
    };

    let assignments: Vec<usize> = symbol
        .uses
        .iter()
        .copied()
        .filter(|&position| is_assigned_at(tree, position))
        .collect();
    let start = declaration.name + 2;
    let has_value = tree.key(start - 1) == "="
        && start < span.end
        && tree.node_at(start).kind == NodeKind::Simple;

    let value = match symbol.kind {
        SymbolKind::Type if has_value => copy(start..span.end - 1),
        SymbolKind::Type
            if tree.key(span.start) == "typedef"
                && tree.node_at(span.start).kind == NodeKind::Simple =>
        {
            copy(span.start + 1..declaration.name)
        }
        SymbolKind::Variable if has_value && assignments.is_empty() => {
            operand_for(reading, symbol, start..span.end)?
        }
        SymbolKind::Variable if assignments.len() == 1 => {
            let statement = tree.node_at(assignments[0]);
            let value = assignments[0] + 2..statement.span.end - 1;
            let is_plain = statement.kind == NodeKind::Simple
                && !value.is_empty()
                && statement.span.start == assignments[0]
                && matches!(tree.key(value.start - 1), "=" | "+=");
            if !is_plain || symbol.uses.iter().any(|position| value.contains(position)) {
                return None;
            }
            operand_for(reading, symbol, value)?
        }
        _ => return None,
    };
    (!value.is_empty() && !symbol.uses.is_empty()).then_some(value)
}

/// A call is not copied into several places, since it could then no longer be inlined.
fn operand_for(reading: &Parsed, symbol: &Symbol, value: Span) -> Option<Vec<Token>> {
    let is_call = |position| {
        reading
            .names
            .symbol_at(position)
            .is_some_and(|own| own.kind == SymbolKind::Procedure)
    };
    let readers = symbol
        .uses
        .iter()
        .filter(|&&position| !is_assigned_at(&reading.tree, position));

    (readers.count() == 1 || !value.clone().any(is_call)).then(|| as_operand(&reading.tree, value))
}

/// An array or a pointer becomes a scalar, or loses one dimension.
pub fn flattenings(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut edits = Vec::new();

    for symbol in reading.names.symbols_of(SymbolKind::Variable) {
        let declared = symbol.declarations.iter().map(|own| own.name);
        let is_fortran = tree.is_fortran(symbol.declarations[0].name);
        let opener = if is_fortran { "(" } else { "[" };
        let names = declared.clone().chain(symbol.uses.iter().copied());
        let subscripts: Vec<Span> = names
            .filter(|&name| tree.key(name + 1) == opener)
            .filter_map(|name| tree.group(name + 1))
            .collect();
        let Some(first) = subscripts.first() else {
            continue;
        };

        let stars = declared
            .filter(|&name| opener == "[" && tree.key(name - 1) == "*")
            .map(|name| name - 1..name);
        edits.push(Edit::cut_all(subscripts.iter().cloned().chain(stars)));

        let rank = tree.items_in(first.start).len();
        if rank == 1 {
            continue;
        }

        for dimension in 0..rank {
            edits.push(Edit::cut_all(subscripts.iter().filter_map(|group| {
                tree.items_in(group.start).get(dimension).cloned()
            })));
        }
    }
    edits
}

/// The members of a type become variables, as if there were only one object of it.
pub fn dissolutions(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut edits = Vec::new();

    for record in tree
        .nodes
        .iter()
        .filter(|node| node.kind == NodeKind::Record && !node.children.is_empty())
    {
        let mut spans = tree.own_spans(record);
        let is_member = |symbol: &&Symbol| {
            tree.node_at(symbol.declarations[0].name)
                .parent
                .is_some_and(|parent| tree.nodes[parent].span == record.span)
        };

        for &position in reading
            .names
            .symbols
            .iter()
            .filter(is_member)
            .flat_map(|symbol| &symbol.uses)
        {
            spans.push(operand_around(tree, position).start..position);
        }
        spans.retain(|span| !span.is_empty());
        edits.push(Edit::cut_all(spans));
    }
    edits
}

/// A Fortran argument becomes a local variable.
pub fn localisations(reading: &Parsed) -> Vec<Edit> {
    if reading.failing_stage != FailingStage::Build {
        return Vec::new();
    }

    let symbols = reading.names.symbols.iter();
    let arguments = symbols
        .flat_map(|symbol| &symbol.declarations)
        .filter(|own| own.is_parameter && reading.tree.is_fortran(own.name));
    arguments
        .map(|own| Edit::cut(own.span.clone()).with_uses(Uses::Keep))
        .collect()
}
