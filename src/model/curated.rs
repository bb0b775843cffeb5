//! Findings that people have already curated, such as those of an OffTarget checkout.
//!
//! A format declares them as this plain data, so nothing later knows which format that was.

use super::{
    CellState, Commands, Expectation, Layout, Legality, Outcome, Problem, Program, Run, Status,
    Target, Toolchain, UnknownReason,
};
use std::{path::PathBuf, sync::Arc};

/// All that the formats know beyond single runs.
#[derive(Clone, Debug, Default)]
pub struct Curation {
    pub layout: Layout,
    pub findings: Vec<Arc<CuratedFinding>>,
    pub problems: Vec<Problem>,
}

/// A finding that people wrote up before, as in an OffTarget checkout.
#[derive(Clone, Debug)]
pub struct CuratedFinding {
    pub name: String,
    pub title: String,
    pub summary: String,
    pub outcome: Outcome,
    /// The file that declares it.
    pub file: PathBuf,
    /// Its reproducer, with the source's text.
    pub program: Program,
    pub cells: Vec<CuratedCell>,
    pub legality: Legality,
    /// The curators' own words for the legality, with their reason.
    pub legality_words: String,
    pub statuses: Vec<CuratedStatus>,
    pub controls: Vec<CuratedControl>,
    pub citations: Vec<String>,
    pub workaround: String,
    /// Where it was reported.
    pub report: Option<String>,
    /// Its curators do not publish it.
    pub is_hidden: bool,
    pub notes: Vec<CuratedNote>,
    /// It lies outside the folders that were opened, so it is listed only when runs attach to it.
    pub is_outside: bool,
}

impl CuratedFinding {
    pub fn cell(&self, toolchain: &Toolchain, target: &Target) -> Option<&CuratedCell> {
        let toolchain = toolchain.key();
        let target = target.key();
        self.cells
            .iter()
            .find(|cell| cell.toolchain.key() == toolchain && cell.target.key() == target)
    }
}

/// What a finding's curators say of one toolchain on one target.
#[derive(Clone, Debug)]
pub struct CuratedCell {
    pub toolchain: Toolchain,
    pub target: Target,
    pub state: CellState,
    pub reason: Option<UnknownReason>,
    /// Of the `decided` runs, which have a verdict, those that failed.
    pub failed: usize,
    pub decided: usize,
    /// The letters of the environments that it ran in.
    pub environments: String,
    /// The commands for this cell and, if it has been run, what the first run printed.
    pub sample: Option<Box<Run>>,
    /// The command lines as the curators publish them.
    pub published: Vec<String>,
    /// How the finding's control is run here.
    pub control: Option<Box<ControlSettings>>,
}

/// How a curated finding's control is built, run and judged in one cell.
#[derive(Clone, Debug)]
pub struct ControlSettings {
    pub commands: Commands,
    pub expected: Option<String>,
    pub expectations: Vec<Expectation>,
}

/// The status that a finding's curators give it for one compiler.
#[derive(Clone, Debug)]
pub struct CuratedStatus {
    pub compiler: String,
    pub status: Status,
    /// Such as "Fixed in 21.0.3".
    pub words: String,
    pub fixed_in: Option<String>,
}

/// A control that a finding's curators have made.
#[derive(Clone, Debug)]
pub struct CuratedControl {
    pub name: String,
    pub description: String,
    pub source_text: Option<String>,
    pub results: Vec<ControlResult>,
}

/// What a control does with one toolchain.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ControlResult {
    pub toolchain: Toolchain,
    pub state: CellState,
}

/// Further evidence, for people to read.
#[derive(Clone, Debug)]
pub struct CuratedNote {
    pub heading: String,
    pub text: String,
}
