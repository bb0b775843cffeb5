//! A terminal workbench for triaging GPU-offload compiler bugs.
//!
//! The product is the `offtriage` program, so this library offers only [`main`].
//! `docs/architecture.md` maps the code.

mod batch;
mod campaign;
mod capture;
mod cli;
mod config;
mod diagnosis;
mod exec;
mod findings;
mod formats;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;
mod index;
mod marks;
mod model;
mod reduce;
mod report;
mod rerun;
mod signature;
mod source;
#[cfg(test)]
mod testing;
mod text;
mod toolchain;
mod tui;
mod view;
mod watch;

/// Runs the command that the program's arguments name.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
