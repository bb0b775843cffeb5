//! The figures of `docs/performance.md`, measured on the release binary.
//!
//! `cargo bench` runs them all, and `cargo bench -- keys idle` runs some. They need 6 GB of
//! temporary space.

#![allow(clippy::unwrap_used)]

mod campaign;
mod commands;
#[path = "../../tests/common/mod.rs"]
mod common;
mod decisions;
mod growth;
mod usage;
mod workbench;
mod year;

const ALL: [&str; 8] = [
    "list",
    "year",
    "scale",
    "growth",
    "decisions",
    "keys",
    "idle",
    "logs",
];

fn main() {
    // Cargo adds `--bench` to the arguments.
    let mut wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    if wanted.is_empty() {
        wanted = ALL.map(String::from).into();
    }

    for name in wanted {
        match name.as_str() {
            "list" => commands::list(),
            "year" => year::all(),
            "decisions" => decisions::all(),
            "scale" => commands::scale(),
            "growth" => growth::all(),
            "logs" => commands::logs(),
            "keys" => workbench::keys(),
            "idle" => workbench::idle(),
            _ => eprintln!("{name} is not one of {ALL:?}"),
        }
    }
}
