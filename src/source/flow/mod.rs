//! What a file's directives do with its data: its constructs, its variables, and each place where
//! one of those is read or written.
//!
//! It is read without a compiler, so it is only ever a ground for an experiment.

mod access;
mod construct;
mod patch;
mod rewrite;
mod variable;

pub use access::{Access, AccessKind};
pub use construct::{ClauseItem, Construct, ConstructKind, Transfer};
pub use patch::Patch;
pub use rewrite::FlowEdit;
pub use variable::{NumberKind, Storage, Variable, VariableShape};

use super::{
    Dialect, Names, NodeId, NodeKind, SourceFile, Span, SymbolKind, Token, TokenKind, Tree,
};
use crate::{model::FaultLine, text};
use foldhash::{HashMap, HashSet};
use std::ops::Range;

/// The constructs, variables and accesses of one file. Positions are bytes of that file.
pub struct DataFlow {
    pub file: SourceFile,
    pub dialect: Dialect,
    /// In the order of the file, so an outer one comes before those that it holds.
    pub constructs: Vec<Construct>,
    pub variables: Vec<Variable>,
    /// In the order of the file.
    pub accesses: Vec<Access>,
    pub procedures: Vec<Procedure>,
    tokens: Vec<Token>,
    newlines: Vec<usize>,
}

/// A function, a subroutine or a main program.
pub struct Procedure {
    /// Empty if it could not be told.
    pub name: String,
    pub bytes: Range<usize>,
    /// Each name that is followed by parentheses or follows `call`.
    pub calls: Vec<Call>,
}

/// A name that may be that of a procedure, where it is called.
pub struct Call {
    pub name: String,
    pub at: usize,
    pub statement: Range<usize>,
}

/// The readings of a file that a `DataFlow` is made from.
struct Reading<'t> {
    tree: &'t Tree<'t>,
    names: &'t Names,
    /// By the position of its first declaration's name.
    variable_numbers: HashMap<usize, usize>,
}

impl DataFlow {
    pub fn read(file: &SourceFile, dialect: Dialect) -> Self {
        let tokens = file.tokens(dialect);
        let tree = Tree::parse(&tokens);
        let names = Names::of(&tree);
        let mut reading = Reading {
            tree: &tree,
            names: &names,
            variable_numbers: HashMap::default(),
        };

        let mut variables = Vec::new();
        for symbol in names.symbols_of(SymbolKind::Variable) {
            reading
                .variable_numbers
                .insert(symbol.declarations[0].name, variables.len());
            variables.push(Variable::read(&reading, symbol));
        }

        let constructs = construct::read_all(&reading);
        let accesses = access::read_all(&reading, &variables);
        let procedures = reading.procedures();
        Self {
            file: file.clone(),
            dialect,
            constructs,
            accesses,
            procedures,
            variables,
            tokens,
            newlines: memchr::memchr_iter(b'\n', &file.bytes).collect(),
        }
    }

    pub fn location(&self, position: usize) -> FaultLine {
        self.file.location(self.line_of(position))
    }

    /// The tokens that start in these bytes.
    pub fn tokens_in(&self, bytes: &Range<usize>) -> &[Token] {
        // The first token only names the file.
        let tokens = &self.tokens[1..];
        let start = tokens.partition_point(|token| token.bytes.start < bytes.start);
        let end = tokens.partition_point(|token| token.bytes.start < bytes.end);
        &tokens[start..end.max(start)]
    }

    /// Whether some token of these bytes is this word or sign.
    pub fn has_token(&self, bytes: &Range<usize>, key: &str) -> bool {
        self.tokens_in(bytes).iter().any(|token| &*token.key == key)
    }

    pub fn line_of(&self, position: usize) -> usize {
        self.newlines.partition_point(|&newline| newline < position) + 1
    }

    /// The innermost one that has this position.
    pub fn procedure_at(&self, position: usize) -> Option<&Procedure> {
        let around = self
            .procedures
            .iter()
            .filter(|procedure| procedure.bytes.contains(&position));
        around.min_by_key(|procedure| procedure.bytes.len())
    }

    /// The rest of the procedure after this position.
    pub fn rest_after(&self, position: usize) -> Range<usize> {
        let procedure = self.procedure_at(position.saturating_sub(1));
        position..procedure.map_or(position, |procedure| procedure.bytes.end)
    }

    /// The constructs that have this position, the innermost first.
    pub fn constructs_at(&self, position: usize) -> impl Iterator<Item = &Construct> {
        let constructs = self.constructs.iter().rev();
        constructs.filter(move |construct| construct.bytes.contains(&position))
    }

    pub fn is_on_device(&self, position: usize) -> bool {
        self.constructs_at(position)
            .any(|construct| construct.kind == ConstructKind::Compute)
    }

    /// The constructs that start work on a device or in threads, and that lie in no other such.
    pub fn regions(&self) -> impl Iterator<Item = &Construct> {
        self.constructs.iter().filter(|construct| {
            let mut around = self.constructs_at(construct.head.start);
            construct.starts_work()
                && !around.any(|outer| outer.id != construct.id && outer.starts_work())
        })
    }

    pub fn has_region_at(&self, location: &FaultLine) -> bool {
        let lines =
            |region: &Construct| self.line_of(region.bytes.start)..=self.line_of(region.bytes.end);
        location.file == self.file.name
            && self
                .regions()
                .any(|region| lines(region).contains(&location.line))
    }

    /// The constructs that start in these bytes.
    pub fn constructs_in<'f>(&'f self, bytes: &Range<usize>) -> &'f [Construct] {
        let start = self
            .constructs
            .partition_point(|construct| construct.head.start < bytes.start);
        let end = self
            .constructs
            .partition_point(|construct| construct.head.start < bytes.end);
        &self.constructs[start..end]
    }

    pub fn accesses_in(&self, bytes: &Range<usize>) -> &[Access] {
        let start = self
            .accesses
            .partition_point(|access| access.at < bytes.start);
        let end = self
            .accesses
            .partition_point(|access| access.at < bytes.end);
        &self.accesses[start..end.max(start)]
    }

    pub fn first_access(&self, variable: usize, bytes: &Range<usize>) -> Option<&Access> {
        self.accesses_in(bytes)
            .iter()
            .find(|access| access.variable == variable)
    }

    /// Whether it is of a whole variable that is no array or pointer. Its type may be named in a header.
    pub fn is_of_scalar(&self, access: &Access) -> bool {
        access.subscript.is_none() && self.variables[access.variable].shape == VariableShape::Scalar
    }

    pub fn first_write(&self, variable: usize, bytes: &Range<usize>) -> Option<&Access> {
        let mut accesses = self.accesses_in(bytes).iter();
        accesses.find(|access| access.variable == variable && access.kind.writes())
    }

    /// Whether the value that a variable has at this position may yet be used.
    pub fn is_used_after(&self, variable: usize, position: usize) -> bool {
        match self.first_access(variable, &self.rest_after(position)) {
            Some(next) => next.kind != AccessKind::Write || next.subscript.is_some(),
            None => self.variables[variable].outlives_procedure(self.dialect),
        }
    }

    pub fn calls_in(&self, bytes: &Range<usize>) -> impl Iterator<Item = &Call> {
        let calls = self
            .procedure_at(bytes.start)
            .into_iter()
            .flat_map(|procedure| &procedure.calls);
        calls.filter(move |call| bytes.contains(&call.at))
    }

    /// The names that are called in these bytes, or by a procedure of this file that is.
    pub fn reached_from(&self, bytes: &Range<usize>) -> HashSet<&str> {
        let mut waiting: Vec<&Call> = self.calls_in(bytes).collect();
        let mut reached = HashSet::default();

        while let Some(call) = waiting.pop() {
            if reached.insert(call.name.as_str()) {
                let named = self
                    .procedures
                    .iter()
                    .filter(|procedure| procedure.name == call.name);
                waiting.extend(named.flat_map(|procedure| &procedure.calls));
            }
        }
        reached
    }
}

impl SourceFile {
    pub fn location(&self, line: usize) -> FaultLine {
        let text = self.text();
        FaultLine {
            file: self.name.clone(),
            line,
            source: text::one_line(text.lines().nth(line.saturating_sub(1)).unwrap_or_default()),
        }
    }
}

impl Reading<'_> {
    /// From the first token to the last, without the end of a line.
    fn bytes(&self, span: Span) -> Range<usize> {
        let mut tokens = self.tree.tokens[span]
            .iter()
            .filter(|token| token.kind != TokenKind::Break);
        let Some(first) = tokens.next() else {
            return 0..0;
        };
        first.bytes.start..tokens.next_back().unwrap_or(first).bytes.end
    }

    fn variable_at(&self, position: usize) -> Option<usize> {
        let symbol = self.names.symbol_at(position)?;
        self.variable_numbers
            .get(&symbol.declarations[0].name)
            .copied()
    }

    /// The nodes that have this position, the innermost first.
    fn nodes_at(&self, position: usize) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(self.tree.owner(position)), |&id| {
            self.tree.nodes[id].parent
        })
    }

    fn procedures(&self) -> Vec<Procedure> {
        let tree = self.tree;
        let mut procedures = Vec::new();

        for node in &tree.nodes {
            if !matches!(node.kind, NodeKind::Procedure | NodeKind::Program) {
                continue;
            }

            let head = tree.head_of(node);
            let of_fortran = tree
                .find(head.clone(), &["subroutine", "function", "program"])
                .map(|word| word + 1);
            let of_c = || Some(tree.find(head.clone(), &["("])? - 1);
            let name = if tree.is_fortran(node.span.start) {
                of_fortran
            } else {
                of_c()
            };

            let body = name.map_or(node.span.start, |name| name + 1)..node.span.end;
            procedures.push(Procedure {
                name: name.map(|name| tree.key(name).into()).unwrap_or_default(),
                bytes: self.bytes(node.span.clone()),
                calls: body.filter_map(|position| self.call_at(position)).collect(),
            });
        }
        procedures
    }

    fn call_at(&self, position: usize) -> Option<Call> {
        let tree = self.tree;
        let is_called = tree.key(position + 1) == "(" || tree.key(position - 1) == "call";
        let is_call = tree.is_word(position)
            && is_called
            && self
                .variable_at(position)
                .is_none_or(|_| tree.is_fortran(position));

        is_call.then(|| Call {
            name: tree.key(position).into(),
            at: tree.tokens[position].bytes.start,
            statement: self.bytes(tree.node_at(position).span.clone()),
        })
    }
}
