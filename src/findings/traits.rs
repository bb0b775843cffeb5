//! Facts about a finding that take a look at all the runs of its programs.

use super::{Finding, grouping::Grouping};
use crate::index::ProgramId;
use itertools::Itertools;

impl Grouping<'_> {
    /// Whether it fails on the host alone. That needs evidence: wherever a program shows it, that
    /// toolchain has passed the program on a GPU, and never failed it there.
    pub fn is_host_only(self, finding: &Finding) -> bool {
        let mut programs = self.members(finding);
        self.fails_only_on_host(finding)
            && programs.all(|program| self.works_on_gpus(finding, program))
    }

    pub fn fails_only_on_host(self, finding: &Finding) -> bool {
        let labels = &self.index.labels;
        let mut targets = finding.cells.iter().map(|cell| labels.target(cell.target));
        !finding.cells.is_empty() && targets.all(|target| target.is_host())
    }

    fn works_on_gpus(self, finding: &Finding, program: ProgramId) -> bool {
        let index = self.index;
        let records = index.telling_records(program);
        let mut toolchains = records
            .iter()
            .filter(|record| self.is_failure_of(finding, record))
            .map(|failure| index.conditions(failure).cell.toolchain)
            .unique();

        toolchains.all(|toolchain| {
            let mut has_passed = false;
            for record in &records {
                let conditions = index.conditions(record);
                let counts = conditions.cell.toolchain == toolchain
                    && conditions.side == finding.side
                    && !conditions.is_experiment()
                    && !index.labels.target(conditions.cell.target).is_host();

                if counts && index.outcome(record).is_failure() {
                    return false;
                }
                has_passed |= counts && record.passed();
            }
            has_passed
        })
    }
}
