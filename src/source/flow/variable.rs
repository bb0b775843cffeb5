//! What a declaration says of a variable.

use super::Reading;
use crate::{
    source::{Dialect, NodeKind, Span, Symbol, SymbolKind},
    text::Words,
};
use itertools::Itertools;
use std::ops::Range;

const REAL_TYPES: Words = Words("float double real doubleprecision complex");
const INTEGER_TYPES: Words = Words(
    "int long short char signed unsigned bool size_t int32_t int64_t uint32_t uint64_t integer logical",
);

/// A variable that the file declares.
pub struct Variable {
    pub name: String,
    /// The position of its name in its declaration.
    pub at: usize,
    /// The statement that declares it, and its own part of that, such as `a[n] = {0}`.
    pub statement: Range<usize>,
    pub declarator: Range<usize>,
    /// Its type or that of its elements, without attributes, such as `real(dp)` or `unsigned long`.
    pub type_text: String,
    /// The number of its dimensions, in Fortran.
    pub rank: usize,
    pub shape: VariableShape,
    /// The type of the variable, or of its elements. None if that is no plain number.
    pub number: Option<NumberKind>,
    pub storage: Storage,
    /// From its `=` to the end of its value.
    pub initialiser: Option<Range<usize>>,
    /// The number of elements that are allocated for a pointer, as the source spells it.
    pub allocated_length: Option<String>,
}

/// Whether a variable is one value or many.
#[derive(Clone, Copy, PartialEq)]
pub enum VariableShape {
    Scalar,
    Array,
    /// A pointer, or an allocatable of Fortran.
    Pointer,
}

/// The two kinds of plain number.
#[derive(Clone, Copy, PartialEq)]
pub enum NumberKind {
    Integer,
    Real,
}

/// How long a variable lives.
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    /// Until its block or its procedure ends.
    Automatic,
    /// It belongs to a procedure, and keeps its value between calls.
    Saved,
    Argument,
    /// Of a file, a module or a type.
    Global,
}

impl Variable {
    pub(super) fn read(reading: &Reading, symbol: &Symbol) -> Self {
        let tree = reading.tree;
        let is_argument = symbol
            .declarations
            .iter()
            .any(|declaration| declaration.is_parameter);

        // Fortran names an argument first, and gives its type later.
        let typed = symbol
            .declarations
            .iter()
            .find(|declaration| !declaration.is_parameter);
        let declaration = typed.unwrap_or(&symbol.declarations[0]);
        let name = declaration.name;
        let is_fortran = tree.is_fortran(name);

        let statement = tree.node_at(name);
        let type_start = if declaration.is_parameter {
            declaration.span.start
        } else {
            statement.span.start
        };
        let type_end = (type_start..name)
            .find(|&position| reading.declares_variable(position))
            .unwrap_or(name);
        let type_words = type_start..type_end;
        let has = |words: &[&str]| tree.find(type_words.clone(), words).is_some();

        let has_bounds = tree.key(name + 1) == if is_fortran { "(" } else { "[" };
        let is_qualifier = |position: &usize| {
            tree.key(*position) == "const" || tree.key(*position).trim_matches('_') == "restrict"
        };
        let before_name = (0..name).rev().find(|position| !is_qualifier(position));
        let has_star = !is_fortran && before_name.is_some_and(|position| tree.key(position) == "*");
        let shape = if has_star
            || has(&["allocatable", "pointer"])
            || (has_bounds && is_argument && !is_fortran)
        {
            VariableShape::Pointer
        } else if has_bounds || has(&["dimension"]) {
            VariableShape::Array
        } else {
            VariableShape::Scalar
        };

        let equals = tree
            .find(name..declaration.span.end, &["=", "{"])
            .filter(|_| !declaration.is_parameter);
        let mut holders = reading.nodes_at(name).map(|id| tree.nodes[id].kind);
        let holder = holders.find(|kind| {
            matches!(
                kind,
                NodeKind::Procedure | NodeKind::Program | NodeKind::Record
            )
        });
        let storage = match holder {
            _ if is_argument || tree.key(name - 1) == "&" => Storage::Argument,
            None | Some(NodeKind::Record) => Storage::Global,
            Some(NodeKind::Procedure)
                if has(&["static", "save"]) || (is_fortran && equals.is_some()) =>
            {
                Storage::Saved
            }
            Some(_) => Storage::Automatic,
        };

        Self {
            name: tree.key(name).into(),
            at: tree.tokens[name].bytes.start,
            statement: reading.bytes(statement.span.clone()),
            declarator: reading.bytes(declaration.span.clone()),
            type_text: reading.type_text(type_words.clone()),
            rank: reading.rank(name, type_words.clone()),
            shape,
            number: reading.number_kind(type_words.clone()),
            storage,
            initialiser: equals.map(|equals| reading.bytes(equals..declaration.span.end)),
            allocated_length: [name]
                .iter()
                .chain(&symbol.uses)
                .find_map(|&position| reading.allocation_at(position)),
        }
    }

    pub fn is_scalar_number(&self) -> bool {
        self.shape == VariableShape::Scalar && self.number.is_some()
    }

    /// Whether another procedure can see what this one writes into it.
    pub(super) fn outlives_procedure(&self, dialect: Dialect) -> bool {
        match self.storage {
            Storage::Automatic => self.shape == VariableShape::Pointer && !dialect.is_fortran(),
            Storage::Argument => dialect.is_fortran() || self.shape != VariableShape::Scalar,
            Storage::Saved | Storage::Global => true,
        }
    }
}

impl Reading<'_> {
    pub(super) fn declares_variable(&self, position: usize) -> bool {
        self.names.symbol_at(position).is_some_and(|symbol| {
            symbol.kind == SymbolKind::Variable
                && symbol.declarations.iter().any(|own| own.name == position)
        })
    }

    fn type_text(&self, type_words: Span) -> String {
        let tree = self.tree;
        if type_words.is_empty() {
            return String::new();
        }

        if tree.is_fortran(type_words.start) {
            let end = tree
                .find(type_words.clone(), &[",", "::"])
                .unwrap_or(type_words.end);
            return tree.text(type_words.start..end);
        }

        let is_attribute = |word: &&str| {
            matches!(
                *word,
                "static" | "extern" | "const" | "constexpr" | "register"
            )
        };
        let text = tree.text(type_words).replace('&', " ");
        text.split_whitespace()
            .filter(|word| !is_attribute(word))
            .join(" ")
    }

    fn rank(&self, name: usize, type_words: Span) -> usize {
        let tree = self.tree;
        let mut holders = [name]
            .into_iter()
            .chain(tree.find(type_words, &["dimension"]));
        let bounds =
            holders.find(|&holder| tree.is_fortran(name) && tree.group(holder + 1).is_some());
        bounds.map_or(0, |holder| tree.items_in(holder + 1).len())
    }

    fn number_kind(&self, type_words: Span) -> Option<NumberKind> {
        let tree = self.tree;
        let of_word = |position: usize| {
            if REAL_TYPES.contains(tree.key(position)) {
                Some(NumberKind::Real)
            } else {
                INTEGER_TYPES
                    .contains(tree.key(position))
                    .then_some(NumberKind::Integer)
            }
        };

        // The index of a C loop is declared inside its parentheses.
        let start = type_words.start
            + if tree.key(type_words.start) == "for" {
                2
            } else {
                0
            };
        let mut kinds = Vec::new();
        for position in tree.outside_brackets(start..type_words.end) {
            kinds.extend(of_word(position));

            // One name for another, as after `typedef double real_t`.
            if let Some(symbol) = self
                .names
                .symbol_at(position)
                .filter(|symbol| symbol.kind == SymbolKind::Type)
            {
                kinds = tree
                    .outside_brackets(symbol.declarations[0].span.clone())
                    .filter_map(of_word)
                    .collect();
            }
        }

        // `long double` has a word of each kind.
        kinds
            .iter()
            .copied()
            .find(|&kind| kind == NumberKind::Real)
            .or(kinds.first().copied())
    }

    /// The `n` of `p = malloc(n * sizeof *p)`, `calloc(n, 8)` or `new double[n]`, where `position` is `p`.
    fn allocation_at(&self, position: usize) -> Option<String> {
        let tree = self.tree;
        if tree.key(position + 1) != "=" {
            return None;
        }

        let rest = position + 2..tree.node_at(position).span.end;
        let value = rest.start..tree.find(rest.clone(), &[",", ";"])?;
        let allocator = tree.find(value.clone(), &["malloc", "calloc", "new"])?;
        let opener = tree.find(allocator..value.end, &["(", "["])?;
        let mut length = tree.items_in(opener).into_iter().next()?;

        if tree.key(allocator) == "malloc" {
            let size = tree.find(length.clone(), &["sizeof"])?;
            if tree.after(size + 1) == length.end && size == length.start {
                return Some("1".into());
            }
            if size > length.start {
                length.end = size - 1;
            } else {
                length.start = tree.after(size + 1) + 1;
            }
        }
        (!length.is_empty()).then(|| tree.text(length))
    }
}
