//! C, C++ and Fortran source: a program's files, their tokens and their directives.

mod directives;
mod files;
mod lexer;

pub use directives::{directive_words, model_of};
pub use files::{LARGEST_SOURCE, Source, SourceFile, included_files};
pub use lexer::{Lexer, TokenKind};
