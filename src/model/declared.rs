//! Findings that people have already curated.

use super::{CellState, Layout, Legality, Outcome, Problem, Run, Status, Target, Toolchain};
use std::{path::PathBuf, sync::Arc};

/// All that the formats know beyond single runs.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    pub layout: Layout,
    pub findings: Vec<Arc<Declared>>,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug)]
pub struct Declared {
    pub name: String,
    pub title: String,
    pub summary: String,
    pub outcome: Outcome,
    /// The file that declares it.
    pub file: PathBuf,
    /// Its reproducer: the program's name, language, source and expected output.
    pub program: Run,
    pub cells: Vec<DeclaredCell>,
    pub legality: Legality,
    /// The curators' own words for the legality, with their reason.
    pub legality_words: String,
    pub statuses: Vec<DeclaredStatus>,
    pub controls: Vec<DeclaredControl>,
    pub citations: Vec<String>,
    pub workaround: String,
    /// Further evidence, as headings and texts.
    pub notes: Vec<(String, String)>,
    /// Whether it lies outside the folders that were opened, so that it is listed only when runs attach to it.
    pub outside: bool,
}

#[derive(Clone, Debug)]
pub struct DeclaredCell {
    pub toolchain: Toolchain,
    pub target: Target,
    pub state: CellState,
    pub reason: Option<&'static str>,
    pub failed: u32,
    pub decided: u32,
    /// The environments, `a` to `d`, that it ran in.
    pub envs: String,
    /// The commands for this cell and, if it has been run, what the first run printed. It holds no source.
    pub sample: Option<Box<Run>>,
    /// The command lines as the curators publish them.
    pub published: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct DeclaredStatus {
    pub compiler: String,
    pub status: Status,
    /// Such as "Fixed in 21.0.3".
    pub words: String,
    pub fixed_in: String,
}

#[derive(Clone, Debug)]
pub struct DeclaredControl {
    pub name: String,
    pub description: String,
    pub source_text: String,
    pub results: Vec<(String, CellState)>,
}
