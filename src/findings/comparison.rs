//! What has changed against the baseline, worked out for each program, compiler and target.

use super::{
    Lookups,
    groups::{GroupId, Groups},
};
use crate::{
    index::{Index, ProgramId, Record, Side},
    model::{compare_releases, is_later_release, string_enum},
};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

string_enum! {
    /// How a finding compares with the baseline. It takes the first of these that any of its
    /// programs has.
    pub enum Change {
        Regression,
        New,
        Unchanged,
        Changed,
        NotRun,
        Gone,
    }
}

/// How many programs or findings have changed in one way against the baseline.
#[derive(Clone, Copy, Debug)]
pub struct ChangeCount {
    pub change: Change,
    pub count: usize,
}

/// Keeps track of how each program has changed against the baseline.
#[derive(Default)]
pub struct Comparison {
    /// What each program adds to the groups' counts.
    counted: HashMap<ProgramId, Vec<GroupChange>>,
    /// The programs that have to be compared again.
    touched: HashSet<ProgramId>,
}

#[derive(Clone, Copy, PartialEq)]
struct GroupChange {
    group: GroupId,
    change: Change,
}

impl Comparison {
    pub fn touch_all(&mut self, programs: impl IntoIterator<Item = ProgramId>) {
        self.touched.extend(programs);
    }

    /// Compares the touched programs again, and corrects the groups' counts.
    pub fn update(&mut self, index: &Index, groups: &mut Groups, lookups: &Lookups) {
        for program in std::mem::take(&mut self.touched) {
            let before = self.counted.remove(&program).unwrap_or_default();
            let now = changes_of(program, index, groups, lookups);

            if before != now {
                for old in &before {
                    groups.change(old.group).changes[old.change as usize] -= 1;
                }
                for new in &now {
                    groups.change(new.group).changes[new.change as usize] += 1;
                }
            }
            if !now.is_empty() {
                self.counted.insert(program, now);
            }
        }
    }

    pub fn has_regressed(&self, program: ProgramId, groups: &[GroupId]) -> bool {
        let mut changes = self.counted.get(&program).into_iter().flatten();
        changes.any(|own| own.change == Change::Regression && groups.contains(&own.group))
    }

    /// The programs that seem to pass now. That holds only if nobody has edited them or their flags.
    pub fn programs_gone(&self) -> impl Iterator<Item = ProgramId> {
        self.counted
            .iter()
            .filter(|(_, changes)| changes.iter().any(|own| own.change == Change::Gone))
            .map(|(program, _)| *program)
    }
}

fn changes_of(
    program: ProgramId,
    index: &Index,
    groups: &Groups,
    lookups: &Lookups,
) -> Vec<GroupChange> {
    let never_fails = index
        .records_of(program)
        .all(|record| record.signature().is_none());
    if never_fails {
        return Vec::new();
    }

    // Runs are compared across releases, but not across compilers, targets or variants.
    let place = |record: &Record| {
        let conditions = index.conditions(record);
        (
            conditions.compiler,
            conditions.cell.target,
            conditions.variant,
        )
    };
    let records = index
        .records_of(program)
        .filter(|record| !index.conditions(record).is_experiment())
        .filter(|record| index.outcome(record).is_decided() || record.only_built())
        .sorted_by_key(|record| place(record))
        .collect_vec();

    let mut changes = Vec::new();
    for here in records.chunk_by(|a, b| place(a) == place(b)) {
        let runs = ComparedRuns {
            index,
            now: SideRuns::of(here, Side::Current, index, groups),
            before: SideRuns::of(here, Side::Baseline, index, groups),
            was_edited: lookups.was_edited(program),
            lookups,
        };

        let groups_here = here.iter().filter_map(|record| groups.of(index, record));
        for group in groups_here.unique() {
            let change = runs.change(group);
            changes.push(GroupChange { group, change });
        }
    }
    changes
}

/// One program's passes, builds and failures with one compiler on one target.
struct ComparedRuns<'t> {
    index: &'t Index,
    now: SideRuns,
    before: SideRuns,
    was_edited: bool,
    lookups: &'t Lookups,
}

/// Those of one campaign. A program may have thousands of messages, so they are sorted out once.
struct SideRuns {
    by_group: HashMap<GroupId, Vec<Record>>,
    /// One failure of each release, and all the runs that work.
    examples: Vec<Record>,
}

impl SideRuns {
    fn of(records: &[Record], side: Side, index: &Index, groups: &Groups) -> Self {
        let own = records
            .iter()
            .copied()
            .filter(|record| index.conditions(record).side == side);

        let mut by_group = HashMap::<_, Vec<_>>::default();
        for record in own.clone() {
            if let Some(group) = groups.of(index, &record) {
                by_group.entry(group).or_default().push(record);
            }
        }

        let kind_of = |record: &Record| {
            let run = record.signature().is_none().then(|| index.key_of(record));
            (index.conditions(record).cell.toolchain, run)
        };
        Self {
            by_group,
            examples: own.unique_by(kind_of).collect(),
        }
    }

    fn in_group(&self, group: GroupId) -> &[Record] {
        self.by_group.get(&group).map_or(&[], Vec::as_slice)
    }
}

impl<'t> ComparedRuns<'t> {
    /// Each release speaks for itself, and the first of their changes stands.
    fn change(&self, group: GroupId) -> Change {
        let failing = self.now.in_group(group);
        let failed = self.before.in_group(group);

        let changes = if failing.is_empty() {
            self.by_release(failed)
                .map(|failures| self.change_of_old_failure(&failures))
                .min()
        } else {
            self.by_release(failing)
                .map(|failures| self.change_of_failure(&failures, failed))
                .min()
        };
        changes.unwrap_or(Change::NotRun)
    }

    fn by_release(&self, records: &[Record]) -> impl Iterator<Item = Vec<Record>> {
        records
            .iter()
            .copied()
            .into_group_map_by(|record| self.release(record))
            .into_values()
    }

    /// `failing` are of one release. `failed` are the baseline's failures of the same kind.
    fn change_of_failure(&self, failing: &[Record], failed: &[Record]) -> Change {
        let release = self.release(&failing[0]);
        let has_failed = |release: &str| failed.iter().any(|old| self.release(old) == release);
        if has_failed(release) {
            return Change::Unchanged;
        }

        // It is held against the same release, or else against the last one before it.
        let before = self.relevant(&self.before.examples, failing);
        let releases = before.iter().map(|old| self.release(old));
        let newest_of =
            |releases: Vec<&'t str>| releases.into_iter().max_by(|a, b| compare_releases(a, b));
        let counterpart = releases
            .clone()
            .find(|&old| old == release)
            .or_else(|| {
                newest_of(
                    releases
                        .clone()
                        .filter(|old| !is_later_release(old, release))
                        .collect(),
                )
            })
            .or_else(|| newest_of(releases.collect()));

        if counterpart.is_some_and(has_failed) {
            Change::Unchanged
        } else if before.iter().any(|old| old.signature().is_none()) {
            Change::Regression
        } else if failed.is_empty() {
            Change::New
        } else {
            Change::Unchanged
        }
    }

    /// A mere build says something only about a failure of the build.
    fn relevant(&self, records: &[Record], failures: &[Record]) -> Vec<Record> {
        let is_of_build = failures
            .iter()
            .all(|failure| self.index.failed_to_build(failure));
        records
            .iter()
            .copied()
            .filter(|record| is_of_build || !record.only_built())
            .collect()
    }

    /// `failed` are of one release. Only that release, or else a later one, can show that it is mended.
    fn change_of_old_failure(&self, failed: &[Record]) -> Change {
        let release = self.release(&failed[0]);
        let mut now = self.relevant(&self.now.examples, failed);
        let is_same = |new: &Record| compare_releases(self.release(new), release).is_eq();
        if now.iter().any(&is_same) {
            now.retain(|new| is_same(new));
        } else {
            now.retain(|new| is_later_release(self.release(new), release));
        }

        let mends = |new: &Record| {
            failed.iter().any(|old| {
                old.source_hash.may_be(new.source_hash) && self.may_have_same_flags(old, new)
            })
        };
        if now.iter().any(|new| new.signature().is_some()) {
            Change::Changed
        } else if now.iter().any(mends) && !self.was_edited {
            Change::Gone
        } else {
            Change::NotRun
        }
    }

    /// A rerun repeats the failure's own build, in the words of the site.
    fn may_have_same_flags(&self, old: &Record, new: &Record) -> bool {
        let flags = |record| self.lookups.facts_of(self.index, record)?.flags.as_ref();
        match (flags(old), flags(new)) {
            (Some(before), Some(now)) => before == now || self.index.conditions(new).is_rerun(),
            _ => true,
        }
    }

    fn release(&self, record: &Record) -> &'t str {
        &self.index.toolchain_of(record).version
    }
}
