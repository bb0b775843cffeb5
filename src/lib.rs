//! A terminal workbench for triaging GPU-offload compiler bugs.
//!
//! The product is the `offtriage` program, so this library offers only [`main`].
//! `docs/architecture.md` maps the code.

mod campaign;
mod capture;
mod cli;
mod config;
mod diagnosis;
mod doctor;
mod exec;
mod experiments;
mod findings;
mod formats;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;
mod index;
mod investigate;
mod lab;
mod marks;
mod model;
mod parallel;
mod recheck;
mod reduce;
mod report;
mod rerun;
mod run;
mod signature;
mod site;
mod source;
#[cfg(test)]
mod testing;
mod text;
mod toolchain;
mod trial;
mod tui;
mod view;
mod watch;
mod workaround;

/// Runs the command that the program's arguments name.
pub fn main() -> std::process::ExitCode {
    // A warden starts for every command of every trial, so it does without the parser of commands.
    if std::env::args_os()
        .nth(1)
        .is_some_and(|first| first == exec::warden::ARGUMENT)
    {
        return exec::warden::main();
    }
    cli::main()
}
