//! A tolerant reading of C, C++ and Fortran: tokens, a tree of statements, and names.
//!
//! It never fails. What it misreads only leads to candidates that the compiler refuses.

mod brackets;
mod declare_c;
mod declare_fortran;
mod directive;
mod lex_c;
mod lex_fortran;
mod names;
mod parse_c;
mod parse_fortran;
mod print;
mod token;
mod tree;

pub use directive::{DirectiveLine, LOOP_CONSTRUCTS};
pub use names::{Names, Symbol, SymbolKind};
pub use print::{Printed, print};
pub use token::{Dialect, Gap, Kind, Token, lex};
pub use tree::{Node, NodeId, NodeKind, Span, Tree};
