//! The toolchains and targets of a campaign.
//!
//! Labels that differ only in case are one. The spelling with the most capitals is shown, so that
//! the order of rows decides nothing.

use super::{TargetId, ToolchainId};
use crate::model::{LabelKey, Layout, Target, Toolchain};
use foldhash::{HashSet, fast::RandomState};
use indexmap::IndexMap;
use itertools::Itertools;

#[derive(Default)]
pub struct Labels {
    toolchains: IndexMap<LabelKey, Toolchain, RandomState>,
    targets: IndexMap<LabelKey, Target, RandomState>,
    /// The targets that a catalog or site file describes with their mode.
    described_targets: HashSet<TargetId>,
    /// Grows when a toolchain's spelling changes.
    pub(super) revision: u64,
}

impl Labels {
    pub fn toolchain(&self, id: ToolchainId) -> &Toolchain {
        &self.toolchains[id.index()]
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

    /// Adds the labels of a catalog or site file, which may have no runs.
    pub fn describe(&mut self, layout: &Layout) {
        for row in &layout.rows {
            self.intern_toolchain(&row.toolchain);
        }
        for target in &layout.targets {
            let id = self.intern_target(target);
            if !target.mode.is_empty() {
                self.described_targets.insert(id);
            }
        }
    }

    pub fn intern_toolchain(&mut self, toolchain: &Toolchain) -> ToolchainId {
        let entry = self.toolchains.entry(toolchain.key());
        let id = ToolchainId::new(entry.index());
        let known = entry.or_insert_with(|| toolchain.clone());
        if toolchain.version < known.version {
            known.version.clone_from(&toolchain.version);
            self.revision += 1;
        }

        let releases = self
            .toolchains
            .values_mut()
            .filter(|other| other.compiler.eq_ignore_ascii_case(&toolchain.compiler))
            .collect_vec();
        let spellings = releases.iter().map(|other| &other.compiler);
        let spelling = spellings.fold(&toolchain.compiler, Ord::min).clone();
        for release in releases {
            if release.compiler != spelling {
                release.compiler.clone_from(&spelling);
                self.revision += 1;
            }
        }
        id
    }

    pub fn intern_target(&mut self, target: &Target) -> TargetId {
        let entry = self.targets.entry(target.key());
        let id = TargetId::new(entry.index());
        entry.or_insert_with(|| target.clone());

        let modes = self.modes_of(&target.gpu).collect_vec();
        let spellings = modes.iter().map(|&mode| &self.target(mode).gpu);
        let spelling = spellings.fold(&target.gpu, Ord::min).clone();
        for mode in modes {
            self.targets[mode.index()].gpu.clone_from(&spelling);
        }
        id
    }

    /// The first toolchain of the same compiler.
    pub(super) fn first_of_compiler(&self, id: ToolchainId) -> ToolchainId {
        let compiler = &self.toolchain(id).compiler;
        let first = self
            .toolchains
            .values()
            .position(|other| other.compiler == *compiler);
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
