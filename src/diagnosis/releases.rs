//! Chooses which releases of a program are looked into, where a compiler is built anew each night.
//!
//! A year has hundreds of builds of one series, such as 17.0. What a release implements is the same
//! for all of them, so only those builds tell anything at which the program's results change.

use crate::{
    index::{Index, ProgramId, Record, ToolchainId},
    model::release_series,
};
use foldhash::HashMap;
use itertools::Itertools;

/// With no more toolchains than this, a campaign has all of them looked into.
const MOST_TOOLCHAINS: usize = 24;

/// The order of a campaign's toolchains. It is empty if there are only a few.
pub struct ReleaseOrder {
    places: HashMap<ToolchainId, ReleasePlace>,
}

#[derive(Clone, Copy)]
struct ReleasePlace {
    /// By compiler, and then by release.
    rank: usize,
    /// The toolchains of one compiler and one series have the same.
    series: usize,
}

impl ReleaseOrder {
    pub fn of(index: &Index) -> Self {
        let mut toolchains = index.labels.toolchain_ids().collect_vec();
        let mut places = HashMap::default();
        if toolchains.len() <= MOST_TOOLCHAINS {
            return Self { places };
        }

        let label = |id: ToolchainId| index.labels.toolchain(id);
        toolchains.sort_by_key(|&id| (&label(id).compiler, index.labels.release(id)));

        let series_of = |id| (&label(id).compiler, release_series(&label(id).version));
        for (series, alike) in toolchains
            .chunk_by(|&a, &b| series_of(a) == series_of(b))
            .enumerate()
        {
            for &id in alike {
                places.insert(
                    id,
                    ReleasePlace {
                        rank: places.len(),
                        series,
                    },
                );
            }
        }
        Self { places }
    }

    /// A program's records, without those of a build that does just what the builds on both sides of it do.
    pub fn telling_records(&self, index: &Index, program: ProgramId) -> Vec<Record> {
        let mut records = index.records_of(program).collect_vec();
        if self.places.is_empty() {
            return records;
        }

        let place = |record: &Record| self.places[&index.conditions(record).cell.toolchain];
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
        let are_alike = |a: &[Record], b: &[Record]| a.iter().map(story).eq(b.iter().map(story));

        let mut telling = Vec::new();
        for stretch in builds.chunk_by(|a, b| are_alike(a, b)) {
            for (position, build) in stretch.iter().enumerate() {
                let has_experiment = build
                    .iter()
                    .any(|record| index.conditions(record).is_experiment());
                if position == 0 || position + 1 == stretch.len() || has_experiment {
                    telling.extend_from_slice(build);
                }
            }
        }
        telling
    }
}
