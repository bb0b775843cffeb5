//! The feature table: what the runs say of each feature, with each toolchain, target and language.

mod blame;
mod lookup;
mod tally;

pub use lookup::{ProgramFeature, features_of_file, find_features};
pub use tally::feature_table;

use crate::{
    findings::Finding,
    model::{HOST, Lang, Model, Toolchain, string_enum},
};
use itertools::Itertools;
use std::sync::Arc;

/// What the runs say of each feature, with each toolchain, target and language.
#[derive(Default)]
pub struct FeatureTable {
    /// In the order of a matrix.
    pub toolchains: Vec<Toolchain>,
    pub targets: Vec<String>,
    /// None stands for the programs whose language is not known.
    pub langs: Vec<Option<Lang>>,
    /// By model, then by the version of the specification, then by name.
    pub rows: Vec<FeatureRow>,
    /// How many programs are known by their names alone, because their source was not found.
    pub programs_without_source: usize,
}

/// One feature's row of the feature table.
pub struct FeatureRow {
    pub name: String,
    pub model: Model,
    pub version: String,
    /// In the order of their places.
    pub cells: Vec<FeatureCell>,
}

/// A language, a toolchain and a target. The last two are positions in the feature table's lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FeaturePlace {
    pub lang: Option<Lang>,
    pub toolchain: usize,
    pub target: usize,
}

/// What the runs of one language, toolchain and target say about a feature.
pub struct FeatureCell {
    pub place: FeaturePlace,
    pub state: FeatureState,
    pub programs: UserPrograms,
    /// The release is said to lack the feature.
    pub is_said_to_lack: bool,
    /// The same release in the baseline, or else the compiler's newest there.
    pub was: Option<PastState>,
}

/// The state that a feature had in the baseline.
pub struct PastState {
    pub release: String,
    pub state: FeatureState,
}

/// The programs that use a feature, by what their runs say about it.
#[derive(Default)]
pub struct UserPrograms {
    pub passing: Vec<Arc<str>>,
    /// They pass, but the compiler ignores the feature.
    pub ignoring: Vec<Arc<str>>,
    /// They pass, but the compiler may have skipped the directive without a word.
    pub unproven: Vec<Arc<str>>,
    /// Their failure counts against the feature.
    pub failing: Vec<Failure>,
    /// They fail for want of the feature.
    pub missing: Vec<Failure>,
    /// They fail, and nothing points to this feature.
    pub other_failures: Vec<Failure>,
}

/// A program that uses a feature, and fails.
#[derive(Clone)]
pub struct Failure {
    pub program: Arc<str>,
    pub finding: Arc<Finding>,
}

string_enum! {
    /// How well a feature works, from the worst to the best. `Unknown` is last, since it says
    /// nothing.
    pub enum FeatureState {
        Fails,
        NotImplemented,
        Partly,
        Works,
        Unknown,
    }
}

string_enum! {
    /// How a feature's state differs from the baseline's.
    pub enum FeatureChange {
        Gained,
        Lost,
    }
}

impl FeatureTable {
    /// A toolchain's cells on the GPUs. Those on the host count only if it has run on no GPU.
    pub fn telling_cells<'t>(
        &self,
        row: &'t FeatureRow,
        lang: Option<Lang>,
        toolchain: usize,
    ) -> Vec<&'t FeatureCell> {
        let places = (0..self.targets.len()).map(|target| FeaturePlace {
            lang,
            toolchain,
            target,
        });
        let mut cells = places.filter_map(|place| row.at(place)).collect_vec();

        let is_on_gpu = |cell: &&FeatureCell| self.targets[cell.place.target] != HOST;
        if cells.iter().any(is_on_gpu) {
            cells.retain(is_on_gpu);
        }
        cells
    }
    pub fn row(&self, model: Model, name: &str) -> Option<&FeatureRow> {
        self.rows
            .iter()
            .find(|row| row.model == model && row.name == name)
    }
}

impl FeatureRow {
    pub fn at(&self, place: FeaturePlace) -> Option<&FeatureCell> {
        let position = self.cells.binary_search_by_key(&place, |cell| cell.place);
        Some(&self.cells[position.ok()?])
    }

    pub fn langs(&self) -> impl Iterator<Item = Option<Lang>> {
        self.cells.iter().map(|cell| cell.place.lang).dedup()
    }

    /// Such as `OpenMP 5.1`.
    pub fn specification(&self) -> String {
        format!("{} {}", self.model.name(), self.version)
    }
}

impl FeatureCell {
    /// Those that count against the feature.
    pub fn findings(&self) -> impl Iterator<Item = &Arc<Finding>> {
        let failures = self.programs.failing.iter().chain(&self.programs.missing);
        failures
            .map(|failure| &failure.finding)
            .unique_by(|finding| &finding.id)
    }

    /// Those of all its failing programs, whatever they are put down to.
    pub fn all_findings(&self) -> impl Iterator<Item = &Arc<Finding>> {
        let others = self
            .programs
            .other_failures
            .iter()
            .map(|failure| &failure.finding);
        self.findings()
            .chain(others)
            .unique_by(|finding| &finding.id)
    }

    /// Between failing and missing, nothing is gained or lost.
    pub fn change(&self) -> Option<FeatureChange> {
        let before = self.was.as_ref()?.state;
        let now = self.state;
        let is_known = before != FeatureState::Unknown && now != FeatureState::Unknown;

        if !is_known || before == now || before.max(now) < FeatureState::Partly {
            None
        } else if now > before {
            Some(FeatureChange::Gained)
        } else {
            Some(FeatureChange::Lost)
        }
    }
}

impl UserPrograms {
    pub fn count_against(&self) -> usize {
        self.failing.len() + self.missing.len()
    }
}

impl FeatureState {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Fails => "fails",
            Self::NotImplemented => "not implemented",
            Self::Partly => "partly works",
            Self::Works => "works",
            Self::Unknown => "unknown",
        }
    }
}
