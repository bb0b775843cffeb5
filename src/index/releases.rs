//! Chooses which releases of a program are looked into, where a compiler is built anew each night.
//!
//! A year has hundreds of builds of one series, such as 17.0. What a release implements is the same
//! for all of them, so only those builds tell anything at which the program's results change.

use super::{Index, Record, ToolchainId, labels::Labels};
use crate::model::release_series;

use itertools::Itertools;

/// With no more toolchains than this, a campaign has all of them looked into.
const MOST_TOOLCHAINS: usize = 24;

/// The order of a campaign's toolchains. It is empty if there are only a few.
pub struct ReleaseOrder {
    /// By the toolchain's id.
    places: Vec<ReleasePlace>,
}

#[derive(Clone, Copy, Default)]
struct ReleasePlace {
    /// By compiler, and then by release.
    rank: usize,
    /// The toolchains of one compiler and one series have the same.
    series: usize,
}

/// What is left of a program's records once the builds that tell nothing are gone.
#[derive(Default)]
pub struct KeptBuilds {
    pub records: Vec<Record>,
    /// Each build that follows some that were left out.
    pub after_gaps: Vec<ToolchainId>,
}

impl ReleaseOrder {
    pub fn of(labels: &Labels) -> Self {
        let mut toolchains = labels.toolchain_ids().collect_vec();
        if toolchains.len() <= MOST_TOOLCHAINS {
            return Self { places: Vec::new() };
        }

        let label = |id: ToolchainId| labels.toolchain(id);
        toolchains.sort_by_key(|&id| (&label(id).compiler, labels.release(id)));

        let series_of = |id| (&label(id).compiler, release_series(&label(id).version));
        let mut places = vec![ReleasePlace::default(); toolchains.len()];
        let mut rank = 0;
        for (series, alike) in toolchains
            .chunk_by(|&a, &b| series_of(a) == series_of(b))
            .enumerate()
        {
            for &id in alike {
                places[id.index()] = ReleasePlace { rank, series };
                rank += 1;
            }
        }
        Self { places }
    }

    /// Whether the campaign has so many toolchains that some builds are left out.
    fn leaves_out_builds(&self) -> bool {
        !self.places.is_empty()
    }

    /// Whether both are of one series, and `a` is no later than `b`.
    pub fn is_up_to(&self, a: ToolchainId, b: ToolchainId) -> bool {
        let [a, b] = [self.places[a.index()], self.places[b.index()]];
        a.series == b.series && a.rank <= b.rank
    }

    /// Takes one program's records. Of each stretch of builds that do the same, it keeps the first
    /// build and the last `kept_at_end`.
    pub fn without_repeats(
        &self,
        index: &Index,
        mut records: Vec<Record>,
        kept_at_end: usize,
    ) -> KeptBuilds {
        let mut kept = KeptBuilds::default();
        if !self.leaves_out_builds() {
            kept.records = records;
            return kept;
        }

        let place = |record: &Record| self.places[index.conditions(record).cell.toolchain.index()];
        let story = |record: &Record| {
            let conditions = index.conditions(record);
            let setting = (
                conditions.cell.target,
                conditions.side,
                conditions.variant,
                conditions.is_experiment(),
            );
            let result = (record.signature(), record.passed(), record.only_built());
            (place(record).series, setting, record.source_hash, result)
        };
        records.sort_by_cached_key(|record| (place(record).rank, story(record)));

        let builds = records
            .chunk_by(|a, b| place(a).rank == place(b).rank)
            .collect_vec();
        let whole_story = |record: &Record| (story(record), &index.conditions(record).attributes);
        let are_alike =
            |a: &[Record], b: &[Record]| a.iter().map(whole_story).eq(b.iter().map(whole_story));

        for stretch in builds.chunk_by(|a, b| are_alike(a, b)) {
            let has_experiment = stretch[0]
                .iter()
                .any(|record| index.conditions(record).is_experiment());

            let mut rest = &stretch[1..];
            if rest.len() > kept_at_end && !has_experiment {
                rest = &rest[rest.len() - kept_at_end..];
                kept.after_gaps
                    .push(index.conditions(&rest[0][0]).cell.toolchain);
            }

            kept.records.extend_from_slice(stretch[0]);
            kept.records.extend(rest.iter().copied().flatten());
        }
        kept
    }
}
