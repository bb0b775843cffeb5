//! A terminal workbench for triaging GPU-offload compiler bugs.
//!
//! Its interface is its commands and file formats, so the library offers only [`main`].

mod campaign;
mod cli;
mod config;
mod formats;
mod marks;
mod model;
mod report;
mod rerun;
mod signature;
mod text;
mod tui;
mod view;
mod watch;
mod workspace;

/// Runs `offtriage` with the process's arguments.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
