//! The one reader of C, C++ and Fortran: a program's files, their tokens, statements, directives and
//! names, and edits to them.
//!
//! `lex` gives tokens that know their bytes in the file, and all else is made from those. The
//! reading never fails, and runs no preprocessor: it sees every branch of an `#if`.

mod brackets;
mod compiled;
mod condition;
mod declare_c;
mod declare_fortran;
mod directive;
mod directive_line;
mod edit;
mod files;
mod flow;
mod highlight;
mod inline;
mod lex_c;
mod lex_fortran;
mod names;
mod outline;
mod parse_c;
mod parse_fortran;
mod print;
mod project_files;
mod references;
#[cfg(test)]
mod tests;
mod token;
mod tree;
mod usage;

pub use compiled::{BuildMacros, macro_flags};
pub use directive::{Clause, Directive};
pub use directive_line::{DirectiveLine, LOOP_CONSTRUCTS};
pub use edit::edits_between;
pub use files::{LARGEST_SOURCE, Source, SourceFile};
pub use flow::{
    Access, AccessKind, ClauseItem, Construct, ConstructKind, DataFlow, FlowEdit, NumberKind,
    Patch, Procedure, Storage, Transfer, Variable, VariableShape,
};
pub use highlight::{Highlight, highlights};
pub use inline::with_headers_inlined;
pub use names::{Names, Symbol, SymbolKind};
pub use outline::Outline;
pub use print::{Printed, print};
pub use project_files::{ProjectFiles, common_folder, name_below, normalised};
pub use references::{Include, References};
pub use token::{Dialect, Gap, Token, TokenKind, by_file, lex};
pub use tree::{Node, NodeId, NodeKind, Span, Tree};
pub use usage::{ConstructName, ConstructSite, construct_sites};
