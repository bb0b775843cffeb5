//! The moves: small changes to a program that keep its meaning.
//!
//! A move is a function that looks at one region, and gives a rewrite for each place where its
//! precondition holds. A passing run does not prove that a change keeps the meaning, so the
//! precondition has to. To add a move, write its function and list it in its file's `MOVES`.

mod clauses;
mod directives;
mod locals;
mod routines;
mod statements;
#[cfg(test)]
mod tests;

use super::Cost;
use crate::{
    model::Lang,
    source::{Construct, ConstructKind, DataFlow, Patch, Source, Storage},
    toolchain::Compiler,
};

/// One kind of change.
pub struct Move {
    /// It is stored with a workaround, so that another campaign can try the same move first.
    pub name: &'static str,
    pub cost: Cost,
    pub rewrites: for<'f> fn(&MoveSite<'f>) -> Vec<Rewrite<'f>>,
}

/// The region that a move looks at.
pub struct MoveSite<'f> {
    pub flow: &'f DataFlow,
    pub region: &'f Construct,
    pub source: &'f Source,
    pub lang: Lang,
    pub compiler: &'static Compiler,
}

/// What a move would do at one place.
#[derive(Clone)]
pub struct Rewrite<'f> {
    /// Such as "drop `collapse(2)`".
    pub summary: String,
    /// The start of the statement or directive that it is about.
    pub position: usize,
    pub patch: Patch<'f>,
}

pub fn all() -> impl Iterator<Item = &'static Move> {
    [
        clauses::MOVES,
        locals::MOVES,
        directives::MOVES,
        routines::MOVES,
        statements::MOVES,
    ]
    .into_iter()
    .flatten()
}

impl<'f> MoveSite<'f> {
    /// A rewrite that changes nothing yet.
    fn rewrite(&self, position: usize, summary: impl Into<String>) -> Rewrite<'f> {
        Rewrite {
            summary: summary.into(),
            position,
            patch: Patch::new(self.flow),
        }
    }

    /// The region, and the constructs inside it.
    fn constructs(&self) -> &'f [Construct] {
        self.flow.constructs_in(&self.region.bytes)
    }

    fn is_fortran(&self) -> bool {
        self.flow.dialect.is_fortran()
    }

    fn offloads(&self) -> bool {
        self.region.kind == ConstructKind::Compute
    }

    /// Whether the threads share a variable that no clause names. OpenMP's `default` changes that.
    fn shares_by_default(&self) -> bool {
        self.region.is_openacc() || !self.region.has_clause(&["default"])
    }

    /// Whether statements may come before and after the region, and then run before and after it.
    fn can_be_surrounded(&self) -> bool {
        !self.region.is_lone_body && !self.region.has_clause(&["nowait", "async", "depend"])
    }

    fn is_declared_outside(&self, variable: usize) -> bool {
        !self
            .region
            .bytes
            .contains(&self.flow.variables[variable].at)
    }

    /// Whether the region changes a variable itself, or lets a procedure do so.
    fn may_change(&self, variable: usize) -> bool {
        let accesses = self.flow.accesses_in(&self.region.bytes).iter();
        accesses
            .filter(|access| access.variable == variable)
            .any(|access| access.kind != crate::source::AccessKind::Read)
    }

    /// Whether the device may have a copy of a variable that differs from the host's.
    fn may_be_present(&self, variable: usize) -> bool {
        let keeps_data = |construct: &&Construct| {
            matches!(
                construct.kind,
                ConstructKind::Data | ConstructKind::Enter | ConstructKind::Declaration
            ) && !construct.items.is_empty()
        };
        let mut keepers = self.flow.constructs.iter().filter(keeps_data);

        // A caller may have mapped an argument under another name.
        match self.flow.variables[variable].storage {
            Storage::Argument => keepers.next().is_some(),
            _ => keepers.any(|construct| construct.names(variable)),
        }
    }

    /// A name that starts with `stem`, and that the file does not have.
    fn unused_name(&self, stem: &str) -> String {
        let whole = 0..self.flow.file.bytes.len();
        let mut name = stem.to_owned();
        for number in 2.. {
            if !self.flow.has_token(&whole, &name) {
                break;
            }
            name = format!("{stem}{number}");
        }
        name
    }

    /// Declares a Fortran variable after the last declaration of the region's procedure.
    fn declare(&self, patch: &mut Patch, declaration: &str) -> Option<()> {
        let start_of = |position| Some(self.flow.procedure_at(position)?.bytes.start);
        let own = start_of(self.region.head.start)?;

        let last = self
            .flow
            .variables
            .iter()
            .filter(|variable| {
                variable.at < self.region.head.start && start_of(variable.at) == Some(own)
            })
            .filter(|variable| variable.statement.start != own)
            .max_by_key(|variable| variable.at)?;
        patch.line_after(
            last.statement.end,
            &patch.statement_at(last.statement.start, declaration),
        );
        Some(())
    }

    fn before_region(&self, patch: &mut Patch, statement: &str) {
        let start = self.region.head.start;
        patch.line_before(start, &patch.statement_at(start, statement));
    }

    fn after_region(&self, patch: &mut Patch, statement: &str) {
        let line = patch.statement_at(self.region.head.start, statement);
        patch.line_after(self.region.bytes.end, &line);
    }
}

/// The positions of a construct's clauses that have one of these names.
fn clauses_named(construct: &Construct, names: &[&str]) -> Vec<usize> {
    let clauses = construct.directive.clauses.iter().enumerate();
    let named = clauses.filter(|(_, clause)| names.contains(&clause.name.as_str()));
    named.map(|(number, _)| number).collect()
}

fn clause_texts(construct: &Construct, numbers: &[usize]) -> Vec<String> {
    let texts = numbers
        .iter()
        .map(|&number| Patch::clause_text(construct, number));
    texts.map(Into::into).collect()
}

/// The clauses that copy back what a combined construct hands back without being asked to.
fn implied_copies(region: &Construct) -> Vec<String> {
    let handed_back = region
        .items
        .iter()
        .filter(|item| matches!(item.clause.as_str(), "reduction" | "lastprivate" | "linear"));
    handed_back
        .filter(|item| !region.maps(&item.name))
        .map(|item| region.copy_clause(&item.text))
        .collect()
}
