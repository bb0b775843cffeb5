//! C, C++ and Fortran source: a program's files, their tokens and their directives.

mod directive;
mod files;
mod lexer;
mod outline;
pub mod references;

pub use directive::{Clause, Directive};
pub use files::{LARGEST_SOURCE, Source, SourceFile, included_files};
pub use lexer::{Lexer, TokenKind};
pub use outline::Outline;
