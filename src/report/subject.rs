//! What a report is about: one program, failing with one compiler in one cell.

use super::{Question, recipe};
use crate::model::compare_releases;
use crate::{
    campaign::{Control, FindingDetail, LoadedRun},
    findings::{Cell, EntryState, Finding, Focus, Matrix, RunRole},
    marks::{AnchoredProgram, Entry, MarkAction},
    model::{CellState, Diagnosis, Legality, Outcome, Run, Stage, Variation},
    source::Source,
    text::OrEmpty,
};
use anyhow::{Context, Result};
use itertools::Itertools;
use std::sync::Arc;

/// What a report is about: one program, failing with one compiler in one cell.
pub struct Subject {
    /// It is narrowed to the program, so that no claim rests on another program.
    pub detail: FindingDetail,
    pub cell: Cell,
    /// The run that the report quotes. Our own rerun is preferred, since it knows its node.
    pub quoted: LoadedRun,
    /// Its program is the one that a report on this finding has unless the user picks another.
    is_default_program: bool,
}

/// What the user picked. The rest defaults to the newest failing cell and its smallest program.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    pub toolchain: Option<String>,
    pub target: Option<String>,
    pub program: Option<String>,
}

impl Subject {
    /// `load` gives the finding's detail under a focus.
    pub fn choose(
        choice: &Choice,
        mut load: impl FnMut(&Focus) -> Result<FindingDetail>,
    ) -> Result<Self> {
        let mut subject = Self::load(choice, &mut load)?;
        if choice.program.is_some() && subject.finding().program_count > 1 {
            let default = Self::load(&Choice::default(), &mut load);
            subject.is_default_program =
                default.is_ok_and(|own| own.program() == subject.program());
        }
        Ok(subject)
    }

    fn load(
        choice: &Choice,
        mut load: impl FnMut(&Focus) -> Result<FindingDetail>,
    ) -> Result<Self> {
        let mut detail = load(&Focus::on(choice.program.clone()))?;
        let mut cell = choice.cell_of(&detail)?;

        if detail.summary.focus.program.is_none() && detail.finding().program_count > 1 {
            let run = detail.run_for(&cell).or(detail.representative_run());
            detail = load(&Focus::on(run.map(|run| run.program().to_owned())))?;
            cell = choice.cell_of(&detail)?;
        }

        if choice.target.is_none() {
            cell = detail.failing_matrix().simplest_cell(&cell).clone();
        }

        let runs = detail.runs_in(&cell, detail.finding().side);
        let latest_rerun = runs
            .iter()
            .filter(|loaded| loaded.run.origin.is_rerun && loaded.role == RunRole::Reproduces)
            .max_by_key(|loaded| &loaded.run.observation.time);
        let mut quoted = latest_rerun
            .or(runs.first())
            .copied()
            .cloned()
            .with_context(|| {
                format!(
                    "{} has no run to report",
                    detail.failing_matrix().label(&cell)
                )
            })?;

        // The reader has the source that comes with the report, and not the one on our disk.
        if let Ok(source) = detail.source(quoted.program())
            && !source.has_layout
        {
            Arc::make_mut(&mut quoted.run)
                .commands
                .use_copy_of(&source.main.name);
        }

        Ok(Self {
            detail,
            cell,
            quoted,
            is_default_program: true,
        })
    }

    pub fn run(&self) -> &Run {
        &self.quoted.run
    }

    pub fn finding(&self) -> &Finding {
        self.detail.finding()
    }

    pub fn matrix(&self) -> &Matrix {
        self.detail.failing_matrix()
    }

    pub fn program(&self) -> &str {
        self.quoted.program()
    }

    pub fn is_withheld(&self) -> bool {
        self.detail.summary.withheld.contains(self.program())
    }

    pub fn compiler(&self) -> &str {
        &self.quoted.toolchain().compiler
    }

    pub fn source(&self) -> Option<&Source> {
        self.detail.source(self.program()).ok()
    }

    pub fn source_name(&self) -> String {
        match self.source() {
            Some(source) => source.main.name.clone(),
            None => recipe::likely_source_name(self.run()),
        }
    }

    pub fn controls(&self) -> Vec<Control<'_>> {
        self.detail.controls(self.program())
    }

    /// Whether it got past the build.
    pub fn was_run(&self) -> bool {
        let run = self.run();
        run.last_stage() == Stage::Run && !run.failed_to_build(self.quoted.outcome())
    }

    pub fn ran_on_gpu(&self) -> bool {
        self.was_run() && !self.run().on_host()
    }

    /// The runs of the finding's own programs that pass.
    pub fn passing_runs(&self) -> impl Iterator<Item = &LoadedRun> {
        self.detail
            .runs
            .iter()
            .filter(|run| run.role == RunRole::Other && run.outcome() == Outcome::Pass)
    }

    /// The latest experiment of each kind with this compiler.
    pub fn experiments(&self) -> Vec<&LoadedRun> {
        self.detail
            .experiments()
            .filter(|experiment| experiment.toolchain().compiler == self.compiler())
            .filter(|experiment| experiment.outcome().is_decided())
            .sorted_by(|a, b| b.run.observation.time.cmp(&a.run.observation.time))
            .unique_by(|&latest| {
                (
                    &latest.run.commands.variant,
                    latest.program(),
                    latest.label(),
                )
            })
            .sorted_by_key(|experiment| &experiment.run.commands.variant)
            .collect()
    }

    /// Whether an experiment, or the campaign itself, has a run with this variation.
    pub fn tried(&self, variation: Variation) -> bool {
        let own_runs = self.detail.runs.iter().filter(|run| run.role.is_own());
        own_runs
            .chain(self.experiments())
            .any(|loaded| Variation::of(&loaded.run) == Some(variation))
    }

    pub fn tried_on_host(&self) -> bool {
        let matrix = self.detail.matrix();
        let has_host_verdict = matrix
            .cells
            .iter()
            .filter(|cell| cell.row == self.cell.row)
            .any(|cell| matrix.target(cell).is_host() && cell.decided > 0);
        has_host_verdict || self.tried(Variation::Host)
    }

    /// The latest answer that stands for this version of this program.
    pub fn answer(&self, question: Question) -> Option<&str> {
        let asked = MarkAction::Answer {
            question: question.to_string(),
        };

        let latest = self
            .detail
            .summary
            .history
            .iter()
            .filter(|item| item.entry.action == asked && item.state == EntryState::Standing)
            .map(|item| &item.entry)
            .filter(|entry| self.is_answered_by(entry))
            .max_by_key(|entry| names_one_program(entry))?;

        let answer = latest.note.as_str();
        (!answer.is_empty()).then_some(answer)
    }

    /// An entry of the first release names all of the finding's programs. The person who gave it
    /// was looking at the default one.
    fn is_answered_by(&self, entry: &Entry) -> bool {
        let was_meant = names_one_program(entry) || self.is_default_program;
        was_meant && entry.programs().any(|program| self.is_version(program))
    }

    fn is_version(&self, program: &AnchoredProgram) -> bool {
        if program.name != self.program() {
            return false;
        }

        // The source that would be published decides, if both sides know it.
        if let Some(source) = self.source()
            && !program.source_sha256.is_empty()
        {
            let curated = self.finding().curated_source_digest();
            return program.source_sha256 == source.digest()
                || curated.as_ref() == Some(&program.source_sha256);
        }

        let mut hashes = self
            .detail
            .failures()
            .filter(|failure| !failure.run.origin.is_rerun)
            .map(|failure| failure.run.program.source_hash.or_empty());
        hashes.all(|hash| hash == program.source_hash)
    }

    /// The reported program's own legality. A finding is legal as soon as any of its programs is.
    pub fn legality(&self) -> Legality {
        let programs = &self.detail.summary.programs;
        match programs.iter().find(|own| own.name == self.program()) {
            Some(own) if !self.finding().is_curated() => own.legality,
            _ => self.finding().legality(),
        }
    }

    /// The finding's diagnosis. A mere proposal does not overrule a person who has judged the
    /// program legal.
    pub fn diagnosis(&self) -> Diagnosis {
        let finding = self.finding();
        let diagnosis = finding.diagnosis();

        let blames_program = matches!(diagnosis, Diagnosis::TestMistake | Diagnosis::NeedsDevice);
        if blames_program && !finding.is_accepted() && self.legality() == Legality::Legal {
            return Diagnosis::Unexplained;
        }

        diagnosis
    }

    /// Whether the report is for the program's authors, and not for the compiler's.
    pub fn is_about_the_test(&self) -> bool {
        matches!(
            self.diagnosis(),
            Diagnosis::TestMistake | Diagnosis::NeedsDevice
        )
    }

    /// This compiler's releases that show the finding on any target.
    pub fn failing_releases(&self) -> Vec<String> {
        self.releases_where(|cell| cell.reproduces)
    }

    /// This compiler's releases that pass on the reported target, and show the finding nowhere.
    pub fn working_releases(&self) -> Vec<String> {
        let mut releases = self.releases_where(|cell| {
            let fails_elsewhere = self
                .matrix()
                .row(cell.row)
                .iter()
                .any(|other| other.reproduces);
            let works = cell.state == CellState::Correct || cell.only_builds();
            works && cell.column == self.cell.column && !fails_elsewhere
        });

        // An inquiry is about one compiler, and a finding may have several.
        if let Some(inquiry) = &self.finding().proposal.inquiry
            && self.finding().compilers.len() == 1
        {
            let failing = self.releases_where(|cell| cell.reproduces);
            let working = inquiry.answer.working_releases.iter();
            releases.extend(
                working
                    .filter(|release| !failing.contains(release))
                    .cloned(),
            );
        }
        releases.sort_by(|a, b| compare_releases(a, b));
        releases.dedup();
        releases
    }

    fn releases_where(&self, fits: impl Fn(&Cell) -> bool) -> Vec<String> {
        let matrix = self.matrix();
        matrix
            .cells
            .iter()
            .filter(|cell| fits(cell))
            .map(|cell| matrix.toolchain(cell))
            .filter(|toolchain| toolchain.compiler == self.compiler() && toolchain.has_release())
            .map(|toolchain| toolchain.version.clone())
            .dedup()
            .collect()
    }
}

fn names_one_program(entry: &Entry) -> bool {
    entry.programs().map(|program| &program.name).all_equal()
}

impl Choice {
    fn cell_of(&self, detail: &FindingDetail) -> Result<Cell> {
        let matrix = detail.failing_matrix();
        matrix
            .choose(self.toolchain.as_deref(), self.target.as_deref())
            .cloned()
    }
}
