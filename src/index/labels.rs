//! The toolchains and targets of a campaign.
//!
//! Labels that differ only in case are one. The spelling with the most capitals is shown, so that
//! the order of rows decides nothing.

use super::{CellId, TargetId, ToolchainId, releases::ReleaseOrder};
use crate::model::{LabelKey, Layout, ParsedRelease, Target, Toolchain, release_order};
use foldhash::{HashMap, HashSet, fast::RandomState};
use indexmap::IndexMap;
use itertools::Itertools;
use std::sync::OnceLock;

/// The toolchains and targets of a campaign, each stored once.
#[derive(Default)]
pub struct Labels {
    toolchains: IndexMap<LabelKey, Toolchain, RandomState>,
    /// That of each toolchain. A year has hundreds, and each finding compares them.
    releases: Vec<ParsedRelease>,
    /// Worked out when it is first needed after a change.
    order: OnceLock<ReleaseOrder>,
    targets: IndexMap<LabelKey, Target, RandomState>,
    /// The targets that a catalog or site file describes with their mode.
    described_targets: HashSet<TargetId>,
    of_runs: Spellings,
    of_layouts: Spellings,
    /// Grows when a label's spelling changes.
    pub(super) revision: u64,
}

/// Labels as they were written.
#[derive(Default)]
struct Spellings {
    toolchains: HashSet<Toolchain>,
    targets: HashSet<Target>,
}

impl Labels {
    pub fn toolchain(&self, id: ToolchainId) -> &Toolchain {
        &self.toolchains[id.index()]
    }

    pub fn release(&self, id: ToolchainId) -> &ParsedRelease {
        &self.releases[id.index()]
    }

    /// Whether `new` is known to be a later release of the same compiler.
    pub fn is_later(&self, new: ToolchainId, old: ToolchainId) -> bool {
        self.toolchain(new).compiler == self.toolchain(old).compiler
            && self.release(new).is_later_than(self.release(old))
    }

    pub(super) fn order(&self) -> &ReleaseOrder {
        self.order.get_or_init(|| ReleaseOrder::of(self))
    }

    pub fn toolchain_ids(&self) -> impl Iterator<Item = ToolchainId> {
        (0..self.toolchains.len()).map(ToolchainId::new)
    }

    pub fn toolchain_id(&self, toolchain: &Toolchain) -> Option<ToolchainId> {
        self.toolchains
            .get_index_of(&toolchain.key())
            .map(ToolchainId::new)
    }

    pub fn target(&self, id: TargetId) -> &Target {
        &self.targets[id.index()]
    }

    pub fn target_id(&self, target: &Target) -> Option<TargetId> {
        self.targets.get_index_of(&target.key()).map(TargetId::new)
    }

    /// Every toolchain on every target, whether or not it has runs.
    pub fn all_cells(&self) -> impl Iterator<Item = CellId> {
        itertools::iproduct!(0..self.toolchains.len(), 0..self.targets.len()).map(
            |(toolchain, target)| CellId {
                toolchain: ToolchainId::new(toolchain),
                target: TargetId::new(target),
            },
        )
    }

    pub fn has_any_gpu(&self) -> bool {
        self.targets.values().any(|target| !target.is_host())
    }

    /// Takes the labels of the catalog and the site file, which may have no runs.
    pub fn describe(&mut self, layouts: [&Layout; 2]) {
        self.of_layouts = Spellings::default();
        self.described_targets.clear();

        for layout in layouts {
            for row in &layout.rows {
                self.intern_toolchain(&row.toolchain);
                self.of_layouts.toolchains.insert(row.toolchain.clone());
            }
            for target in &layout.targets {
                let id = self.intern_target(target);
                self.of_layouts.targets.insert(target.clone());
                if !target.mode.is_empty() {
                    self.described_targets.insert(id);
                }
            }
        }
        self.respell();
    }

    pub(super) fn add_toolchain_of_run(&mut self, toolchain: &Toolchain) -> ToolchainId {
        let id = self.intern_toolchain(toolchain);
        if self.of_runs.toolchains.insert(toolchain.clone()) && self.is_spelled_otherwise(toolchain)
        {
            self.respell();
        }
        id
    }

    /// Whether a label has this compiler or this version in other capitals. A nightly build brings
    /// a new label each day, and nearly never a new spelling.
    fn is_spelled_otherwise(&self, new: &Toolchain) -> bool {
        let differs_in_case = |a: &str, b: &str| a != b && a.eq_ignore_ascii_case(b);
        self.toolchains.values().any(|known| {
            differs_in_case(&known.compiler, &new.compiler)
                || differs_in_case(&known.version, &new.version)
        })
    }

    pub(super) fn add_target_of_run(&mut self, target: &Target) -> TargetId {
        let id = self.intern_target(target);
        if self.of_runs.targets.insert(target.clone()) {
            self.respell();
        }
        id
    }

    /// Takes all the spellings that runs still have, after some runs have gone.
    pub(super) fn replace_spellings(
        &mut self,
        toolchains: HashSet<Toolchain>,
        targets: HashSet<Target>,
    ) {
        self.of_runs = Spellings {
            toolchains,
            targets,
        };
        self.respell();
    }

    pub fn intern_toolchain(&mut self, toolchain: &Toolchain) -> ToolchainId {
        let entry = self.toolchains.entry(toolchain.key());
        let id = ToolchainId::new(entry.index());
        entry.or_insert_with(|| {
            self.releases.push(release_order(&toolchain.version));
            self.order.take();
            toolchain.clone()
        });
        id
    }

    pub fn intern_target(&mut self, target: &Target) -> TargetId {
        let entry = self.targets.entry(target.key());
        let id = TargetId::new(entry.index());
        entry.or_insert_with(|| target.clone());
        id
    }

    fn respell(&mut self) {
        self.order.take();

        let toolchains = || {
            self.of_runs
                .toolchains
                .iter()
                .chain(&self.of_layouts.toolchains)
        };
        let targets = self.of_runs.targets.iter().chain(&self.of_layouts.targets);
        let compilers = BestSpellings::of(toolchains().map(|own| &own.compiler));
        let versions = BestSpellings::of(toolchains().map(|own| &own.version));
        let gpus = BestSpellings::of(targets.map(|own| &own.gpu));

        for toolchain in self.toolchains.values_mut() {
            compilers.apply(&mut toolchain.compiler, &mut self.revision);
            versions.apply(&mut toolchain.version, &mut self.revision);
        }
        for target in self.targets.values_mut() {
            gpus.apply(&mut target.gpu, &mut self.revision);
        }
    }

    /// The first toolchain of the same compiler.
    pub(super) fn first_of_compiler(&self, id: ToolchainId) -> ToolchainId {
        let compiler = &self.toolchain(id).compiler;
        let first = self
            .toolchains
            .values()
            .position(|other| other.compiler.eq_ignore_ascii_case(compiler));
        first.map_or(id, ToolchainId::new)
    }

    /// Every target that has this GPU.
    pub(super) fn modes_of(&self, gpu: &str) -> impl Iterator<Item = TargetId> {
        self.targets
            .values()
            .positions(move |target| target.gpu.eq_ignore_ascii_case(gpu))
            .map(TargetId::new)
    }

    pub(super) fn is_described(&self, target: TargetId) -> bool {
        self.described_targets.contains(&target)
    }
}

/// The spelling to show for each word.
struct BestSpellings<'w> {
    by_lower_case: HashMap<String, &'w String>,
}

impl<'w> BestSpellings<'w> {
    fn of(words: impl Iterator<Item = &'w String>) -> Self {
        let mut by_lower_case = HashMap::default();
        for word in words {
            let best = by_lower_case
                .entry(word.to_ascii_lowercase())
                .or_insert(word);
            *best = word.min(*best);
        }
        Self { by_lower_case }
    }

    /// Counts a change in `revision`.
    fn apply(&self, word: &mut String, revision: &mut u64) {
        if let Some(&best) = self.by_lower_case.get(&word.to_ascii_lowercase())
            && best != word
        {
            word.clone_from(best);
            *revision += 1;
        }
    }
}
