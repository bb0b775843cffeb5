//! Questions about which runs and programs belong to a finding.

use super::{
    Finding,
    groups::{GroupId, Groups},
};
use crate::index::{CellId, Index, ProgramId, Record, Side};
use foldhash::HashSet;
use itertools::{Either, Itertools};

/// The runs together with their groups.
#[derive(Clone, Copy)]
pub struct Grouping<'t> {
    pub index: &'t Index,
    pub groups: &'t Groups,
}

impl<'t> Grouping<'t> {
    /// The programs that show a finding. A control does not count beside its own program.
    pub fn members(self, finding: &Finding) -> impl Iterator<Item = ProgramId> {
        let showing = finding
            .groups
            .iter()
            .flat_map(move |&group| &self.groups.get(group).side(finding.side).programs)
            .copied();

        // One group holds no program twice, and the usual finding is one group.
        let distinct = if finding.groups.len() == 1 && finding.reproducer.is_none() {
            Either::Left(showing)
        } else {
            let all: HashSet<ProgramId> = showing.chain(finding.reproducer).collect();
            Either::Right(all.into_iter())
        };
        distinct.filter(move |&program| !self.is_control_in(finding, program))
    }

    pub fn is_member(self, finding: &Finding, program: ProgramId) -> bool {
        finding.reproducer == Some(program)
            || (self.shows(finding, program) && !self.is_control_in(finding, program))
    }

    /// Whether a run fails in the finding's own way.
    pub fn reproduces(self, finding: &Finding, record: &Record) -> bool {
        let Some(key) = self.groups.key_of(self.index, record) else {
            return false;
        };
        finding
            .groups
            .iter()
            .any(|&group| self.groups.key(group) == key)
    }

    /// A program's runs that show the finding, on the finding's side of the comparison.
    pub fn failures(self, finding: &Finding, program: ProgramId) -> impl Iterator<Item = Record> {
        self.index
            .records_of(program)
            .filter(move |record| self.is_failure_of(finding, record))
    }

    /// The same as `failures`, among `Index::telling_records`.
    pub fn telling_failures(self, finding: &Finding, program: ProgramId) -> Vec<Record> {
        let mut records = self.index.telling_records(program);
        records.retain(|record| self.is_failure_of(finding, record));
        records
    }

    /// Whether `failures` has this run.
    pub fn is_failure_of(self, finding: &Finding, record: &Record) -> bool {
        self.index.conditions(record).side == finding.side && self.reproduces(finding, record)
    }

    pub fn failing_cells(self, group: GroupId, side: Side) -> Vec<CellId> {
        let conditions = self.groups.get(group).side(side).runs.keys();
        let mut cells = conditions
            .map(|&id| self.index.conditions_by_id(id).cell)
            .collect_vec();
        if let Some(curated) = self.groups.curated.of_key(self.groups.key(group)) {
            cells.extend(&curated.failing_cells);
        }

        cells.sort();
        cells.dedup();
        cells
    }

    /// Whether the group fails with a branch or a commit, such as `trunk`.
    pub fn has_unnumbered_release(self, group: GroupId, side: Side) -> bool {
        let mut conditions = self.groups.get(group).side(side).runs.keys();
        conditions.any(|&id| {
            let toolchain = self.index.conditions_by_id(id).cell.toolchain;
            !self.index.labels.release(toolchain).is_numbered()
        })
    }

    fn shows(self, finding: &Finding, program: ProgramId) -> bool {
        finding.groups.iter().any(|&group| {
            self.groups
                .get(group)
                .side(finding.side)
                .programs
                .contains(&program)
        })
    }

    fn is_control_in(self, finding: &Finding, program: ProgramId) -> bool {
        let controlled = self.index.programs.controlled_by(program);
        finding.outcome.is_failure()
            && controlled.is_some_and(|controlled| self.shows(finding, controlled))
    }
}
