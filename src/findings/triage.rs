//! The state that findings are made from, and the one place that knows what is out of date.

use super::{
    Change, Finding, Proposals,
    assembly::{FindingList, Reuse},
    comparison::Comparison,
    grouping::Grouping,
    groups::Groups,
    mark_resolution::{Lookups, ResolvedMarks},
    matrix::Layouts,
};
use crate::{
    index::{
        Batch, FileId, FileState, Files, Index, ProgramId, Record, RunRef, Side, ToolchainId,
        Unfinished,
    },
    marks::Journal,
    model::{Curation, Layout, Problem},
};
use std::{mem, path::PathBuf, sync::Arc};

/// The runs and the marks of a campaign, and the findings that are made from them.
#[derive(Default)]
pub struct Triage {
    pub index: Index,
    pub files: Files,
    pub marks: ResolvedMarks,
    /// Up to date after `refresh`.
    pub findings: FindingList,
    pub(super) proposals: Proposals,
    pub(super) groups: Groups,
    pub(super) layouts: Layouts,
    /// None without a baseline.
    pub(super) comparison: Option<Comparison>,
    curation_problems: Vec<Problem>,
    stale: Stale,
}

/// Something new for a `Triage` to take in.
pub enum Update {
    /// A file is about to be read from its start.
    Opened {
        file: FileId,
        path: PathBuf,
        side: Side,
    },
    Rows(Box<Batch>),
    /// A file has been read as far as it goes for now.
    Read {
        file: FileId,
        state: FileState,
    },
    Gone(FileId),
    Curation(Curation),
    Journal(Journal),
    Settings {
        rules_digest: String,
        site: Layout,
        has_baseline: bool,
    },
    Lookups(Lookups),
    /// New digests of sources that were once looked up.
    EditedSources(Lookups),
    Proposals(Proposals),
}

/// How much `refresh` has to work out again. Each step includes those before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Stale {
    #[default]
    Nothing,
    /// The findings that have gained runs.
    ChangedFindings,
    /// Every finding, because marks or names have changed.
    AllFindings,
    /// Which group each run is in.
    Groups,
    /// The index, which still has the runs of files that are gone.
    Index,
}

impl Triage {
    pub fn apply(&mut self, update: Update) {
        let revision = self.index.naming_revision();
        let must_refresh = matches!(update, Update::Curation(_));

        let stale = self.store(update);
        self.stale = self.stale.max(stale);
        if self.index.naming_revision() != revision {
            self.stale = self.stale.max(Stale::AllFindings);
        }

        // The findings must not outlive the curated findings that they point to.
        if must_refresh {
            self.refresh();
        }
    }

    /// Returns what the update has made stale.
    fn store(&mut self, update: Update) -> Stale {
        match update {
            Update::Opened { file, path, side } => {
                self.files.open(file, path, side);
                Stale::Nothing
            }
            Update::Rows(batch) => self.add_rows(*batch),
            Update::Read { file, state } => {
                self.files.set_state(file, state);
                Stale::Nothing
            }
            Update::Gone(file) => {
                let had_runs = self.files.remove(file);
                if had_runs {
                    Stale::Index
                } else {
                    Stale::Nothing
                }
            }
            Update::Curation(curation) => {
                self.index
                    .labels
                    .describe([&curation.layout, &self.layouts.site]);
                self.groups
                    .curated
                    .replace(&curation.findings, &mut self.index);
                self.layouts.catalog = curation.layout;
                self.curation_problems = curation.problems;
                Stale::Groups
            }
            Update::Journal(journal) => {
                self.marks.set_journal(journal);
                Stale::AllFindings
            }
            Update::Settings {
                rules_digest,
                site,
                has_baseline,
            } => {
                self.change_settings(rules_digest, site);
                self.comparison = has_baseline.then(Comparison::default);
                Stale::Groups
            }
            Update::Proposals(proposals) => self.replace_proposals(proposals),
            Update::Lookups(answers) => self.add_lookups(answers),
            Update::EditedSources(mut edited) => {
                edited.keep_sources_of(&self.marks.lookups);
                self.add_lookups(edited)
            }
        }
    }

    fn replace_proposals(&mut self, proposals: Proposals) -> Stale {
        let mut stale = Stale::Nothing;

        for finding in self.findings.failures() {
            if proposals.get(finding.key()) != self.proposals.get(finding.key()) {
                self.groups.change(finding.groups[0]);

                // A title that a person gave may no longer reach the same findings.
                let has_naming = finding.acceptance.naming.is_some();
                stale = stale.max(Stale::ChangedFindings);
                if has_naming {
                    stale = Stale::AllFindings;
                }
            }
        }

        self.proposals = proposals;
        stale
    }

    fn add_lookups(&mut self, answers: Lookups) -> Stale {
        if let Some(comparison) = &mut self.comparison {
            comparison.touch_all(answers.programs());
        }
        self.marks.lookups.extend(answers);
        Stale::AllFindings
    }

    fn add_rows(&mut self, mut batch: Batch) -> Stale {
        let Some(side) = self.files.count(&mut batch) else {
            return Stale::Nothing;
        };

        for record in &self.index.add(batch, side) {
            self.groups.add(&self.index, record);
            if let Some(comparison) = &mut self.comparison {
                comparison.touch_all([record.program]);
            }
        }
        Stale::ChangedFindings
    }

    fn change_settings(&mut self, rules_digest: String, site: Layout) {
        self.index.labels.describe([&self.layouts.catalog, &site]);
        self.layouts.site = site;

        self.marks.rules_digest = rules_digest;
        self.marks.lookups = Lookups::default();
    }

    /// Brings the findings up to date, doing only as much as the updates call for.
    pub fn refresh(&mut self) {
        let mut stale = mem::take(&mut self.stale);
        if stale == Stale::Nothing {
            return;
        }

        if stale == Stale::Index {
            self.index.remove(&self.files.take_removed());
            self.marks.lookups = Lookups::default();
        }

        let splits = self.marks.splits(&self.index);
        if self.groups.replace_splits(splits, &mut self.index) {
            stale = stale.max(Stale::Groups);
        }
        if stale >= Stale::Groups {
            self.regroup();
        }
        if let Some(comparison) = &mut self.comparison {
            comparison.update(&self.index, &mut self.groups, &self.marks.lookups);
        }

        let grouping = Grouping {
            index: &self.index,
            groups: &self.groups,
        };
        if self.marks.place(grouping) {
            stale = stale.max(Stale::AllFindings);
        }

        let reuse = match stale {
            Stale::ChangedFindings => Reuse::Unchanged,
            _ => Reuse::Nothing,
        };
        self.findings = FindingList::assemble(self, reuse);
        self.groups.forget_changes();
    }

    fn regroup(&mut self) {
        self.groups.rebuild(&self.index);
        if let Some(comparison) = &mut self.comparison {
            *comparison = Comparison::default();
            comparison.touch_all(self.index.programs.ids());
        }
    }

    pub fn has_baseline(&self) -> bool {
        self.comparison.is_some()
    }

    pub(super) fn grouping(&self) -> Grouping<'_> {
        Grouping {
            index: &self.index,
            groups: &self.groups,
        }
    }

    pub fn run_ref(&self, record: &Record) -> RunRef {
        RunRef::new(record, &self.index, &self.files)
    }

    /// The finding that a run shows. Set-up problems are no findings.
    pub fn finding_of(&self, record: &Record) -> Option<&Arc<Finding>> {
        let group = self.groups.of(&self.index, record)?;
        self.findings
            .of_group(group)
            .filter(|finding| finding.outcome.is_failure())
    }

    /// The programs that show a finding, in no particular order.
    pub fn programs_of(&self, finding: &Finding) -> impl Iterator<Item = ProgramId> {
        self.grouping().members(finding)
    }

    /// The compilers whose runs show a finding, as `Conditions::compiler` names them.
    pub fn failing_compilers(&self, finding: &Finding) -> Vec<ToolchainId> {
        let mut compilers = Vec::new();
        for &group in &finding.groups {
            for &conditions in self.groups.get(group).side(finding.side).runs.keys() {
                let compiler = self.index.conditions_by_id(conditions).compiler;
                if !compilers.contains(&compiler) {
                    compilers.push(compiler);
                }
            }
        }
        compilers
    }

    /// A program's runs that show a finding.
    pub fn failures_of(
        &self,
        finding: &Finding,
        program: ProgramId,
    ) -> impl Iterator<Item = Record> {
        self.grouping().failures(finding, program)
    }

    /// Whether `failures_of` has this run.
    pub fn is_failure_of(&self, finding: &Finding, record: &Record) -> bool {
        self.grouping().is_failure_of(finding, record)
    }

    /// The names of the programs that show a finding, in order.
    pub fn program_names(&self, finding: &Finding) -> Vec<&str> {
        let programs = self.grouping().members(finding);
        let mut names: Vec<&str> = programs.map(|id| self.index.programs.name(id)).collect();
        names.sort_unstable();
        names
    }

    /// Whether a program may not be published. A control is a copy of its program.
    pub fn is_withheld(&self, program: ProgramId) -> bool {
        let programs = &self.index.programs;
        let mut both = [program].into_iter().chain(programs.controlled_by(program));
        both.any(|id| self.marks.withheld.answer_on(programs.name(id)).is_some())
    }

    /// Those of a finding's programs that may not be published.
    pub fn withheld_programs(&self, finding: &Finding) -> Vec<ProgramId> {
        if self.marks.withheld.is_empty() {
            return Vec::new();
        }
        self.programs_of(finding)
            .filter(|&program| self.is_withheld(program))
            .collect()
    }

    /// Whether some program's failures and passes are mixed, in one cell.
    pub fn is_flaky(&self, finding: &Finding) -> bool {
        self.grouping().is_flaky(finding)
    }

    /// The names of the programs that make a finding a regression, in order.
    pub fn regressed_programs(&self, finding: &Finding) -> Vec<&str> {
        let Some(comparison) = &self.comparison else {
            return Vec::new();
        };
        if finding.change() != Some(Change::Regression) {
            return Vec::new();
        }

        let members = self.grouping().members(finding);
        let regressed =
            members.filter(|&program| comparison.has_regressed(program, &finding.groups));
        let mut names: Vec<&str> = regressed.map(|id| self.index.programs.name(id)).collect();
        names.sort_unstable();
        names
    }

    /// What could not be read of the results, the catalogs and the marks.
    pub fn problems(&self, unfinished: Unfinished) -> Vec<Problem> {
        let mut problems = self.files.problems(unfinished);
        problems.extend_from_slice(&self.curation_problems);
        problems.extend_from_slice(&self.marks.journal.problems);
        problems.dedup();
        problems
    }
}
