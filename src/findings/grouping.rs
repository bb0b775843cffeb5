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
            .filter(move |record| self.index.conditions(record).side == finding.side)
            .filter(move |record| self.reproduces(finding, record))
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
