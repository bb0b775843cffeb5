//! What changed against the baseline, worked out per program, compiler and target.

use super::{
    Lookups, Side,
    groups::{GroupId, Groups},
    index::{Index, ProgramId, Record},
};
use crate::model::compare_releases;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

crate::model::string_enum! {
    /// A finding takes the first of these that any of its programs has.
    pub enum Change { Regression, New, Unchanged, Changed, NotRun, Gone }
}

#[derive(Default)]
pub struct Comparison {
    /// What each program adds to the groups' counts.
    counted: HashMap<ProgramId, Vec<(GroupId, Change)>>,
    touched: HashSet<ProgramId>,
}

impl Comparison {
    pub fn touch_all(&mut self, programs: impl IntoIterator<Item = ProgramId>) {
        self.touched.extend(programs);
    }

    pub fn is_dirty(&self) -> bool {
        !self.touched.is_empty()
    }

    pub fn update(&mut self, index: &Index, groups: &mut Groups, lookups: &Lookups) {
        for program in std::mem::take(&mut self.touched) {
            let (before, now) = (
                self.counted.remove(&program).unwrap_or_default(),
                changes(index, groups, lookups, program),
            );
            if before != now {
                before.iter().for_each(|&(group, change)| {
                    groups.change(group).changes[change as usize] -= 1
                });
                now.iter().for_each(|&(group, change)| {
                    groups.change(group).changes[change as usize] += 1
                });
            }
            if !now.is_empty() {
                self.counted.insert(program, now);
            }
        }
    }

    /// The programs that seem to pass now. That holds only if nobody edited them.
    pub fn healed(&self) -> impl Iterator<Item = ProgramId> {
        self.counted
            .iter()
            .filter(|(_, changes)| changes.iter().any(|(_, change)| *change == Change::Gone))
            .map(|(program, _)| *program)
    }
}

fn changes(
    index: &Index,
    groups: &Groups,
    lookups: &Lookups,
    program: ProgramId,
) -> Vec<(GroupId, Change)> {
    if index
        .records_of(program)
        .all(|record| record.signature().is_none())
    {
        return Vec::new();
    }
    let place = |record: &&Record| {
        let setting = index.setting(record);
        (setting.compiler, setting.target, setting.variant)
    };
    let decided = |record: &&Record| {
        !index.setting(record).is.experiment
            && (record.passed() || index.outcome(record).is_failure())
    };
    let release = |record: &Record| &index.toolchain(index.setting(record).toolchain).version;
    let records = index
        .records_of(program)
        .filter(decided)
        .sorted_by_key(place)
        .collect_vec();
    let mut found = Vec::new();
    for here in records.chunk_by(|a, b| place(a) == place(b)) {
        let (now, before): (Vec<&Record>, Vec<_>) = here
            .iter()
            .partition(|record| index.setting(record).side == Side::Current);
        let newest_before = before
            .iter()
            .map(|record| release(record))
            .max_by(|a, b| compare_releases(a, b));
        for group in here
            .iter()
            .filter_map(|record| groups.of(index, record))
            .unique()
        {
            let fails = |record: &&&Record| groups.of(index, record) == Some(group);
            let (failing, failed) = (
                now.iter().filter(fails).collect_vec(),
                before.iter().filter(fails).collect_vec(),
            );
            // It failed before, and no later release of the baseline had mended it.
            let as_before = |new: &&&Record| {
                failed
                    .iter()
                    .any(|old| release(old) == release(new) || Some(release(old)) == newest_before)
            };
            let same_source = |new: &&Record| {
                new.passed() && failed.iter().any(|old| old.version.may_be(new.version))
            };
            let change = match () {
                () if !failing.is_empty() && failing.iter().all(as_before) => Change::Unchanged,
                () if !failing.is_empty() && before.iter().any(|old| old.passed()) => {
                    Change::Regression
                }
                () if !failing.is_empty() => {
                    if failed.is_empty() {
                        Change::New
                    } else {
                        Change::Unchanged
                    }
                }
                () if now.iter().any(|new| !new.passed()) => Change::Changed,
                () if now.iter().any(same_source) && !lookups.was_edited(program) => Change::Gone,
                () => Change::NotRun,
            };
            found.push((group, change));
        }
    }
    found
}
