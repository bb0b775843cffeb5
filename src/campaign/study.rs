//! All that the index knows about one finding, and which of its runs are worth reading.

use super::{
    Campaign, Finding, Focus, Matrix, Pick, Side,
    index::{ProgramId, Record},
    legality::Review,
};
use crate::{
    marks::{Action, Entry},
    model::Legality,
};
use foldhash::HashSet;
use itertools::Itertools;
use std::sync::Arc;

/// Past these, a person steps into one program to see the rest.
const WHOLE_PROGRAMS: usize = 12;
const CANDIDATE_LEADS: usize = 60;
const LISTED_PROGRAMS: usize = 2000;

#[derive(Clone, Debug)]
pub struct Study {
    pub finding: Arc<Finding>,
    pub focus: Focus,
    pub matrix: Matrix,
    /// The same cells in the baseline, if there is one.
    pub before: Option<Matrix>,
    /// Each program, once for each of its variants.
    pub programs: Vec<(Focus, Legality)>,
    pub picks: Vec<(Pick, RunRole)>,
    /// Not every run is among the picks.
    pub abridged: bool,
    /// Each entry, with whether it stands.
    pub history: Vec<(Arc<Entry>, &'static str)>,
    pub duplicates: Vec<(Arc<Finding>, String)>,
}

/// What a run is to a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RunRole {
    Reproduces,
    /// Another run of one of its programs.
    Other,
    Control,
    Experiment,
}

impl Campaign {
    pub fn study(&self, finding: &Arc<Finding>, focus: &Focus) -> Study {
        let own = finding
            .declared
            .as_ref()
            .and_then(|declared| self.index.program_id(&declared.program.program));
        let listed = self
            .members(finding)
            .k_smallest_by_key(LISTED_PROGRAMS, |&program| {
                (Some(program) != own, self.index.program_name(program))
            })
            .collect_vec();
        let focused = focus
            .program
            .as_ref()
            .and_then(|name| self.index.program_id(name))
            .map(|program| vec![program]);
        let (picks, abridged) = self.picks(finding, focused.as_ref().unwrap_or(&listed), focus);
        let variants_of = |&program: &ProgramId| {
            let settings = self
                .index
                .records_of(program)
                .map(|record| self.index.setting(record));
            let distinct = settings
                .filter(|setting| !setting.is.experiment)
                .unique_by(|setting| setting.variant);
            let variants = distinct
                .map(|setting| &setting.is.variant)
                .sorted()
                .collect_vec();
            let variants = if variants.len() > 1 {
                variants.into_iter().cloned().map(Some).collect()
            } else {
                vec![None]
            };
            let (name, legality) = (
                self.index.program_name(program),
                self.judge_program(finding, program, &mut Review::default()),
            );
            variants.into_iter().map(move |variant| {
                (
                    Focus {
                        program: Some(name.into()),
                        variant,
                    },
                    legality,
                )
            })
        };
        Study {
            finding: finding.clone(),
            focus: focus.clone(),
            matrix: self.matrix(finding, focus, Side::Current),
            before: self
                .has_baseline
                .then(|| self.matrix(finding, focus, Side::Baseline)),
            programs: listed.iter().flat_map(variants_of).collect(),
            picks,
            abridged,
            history: self.history(finding),
            duplicates: if finding.outcome.is_failure() {
                self.likely_duplicates(finding)
            } else {
                Vec::new()
            },
        }
    }

    /// Every run of the first few programs, one failure of the next, and one example of everything else that occurs.
    fn picks(
        &self,
        finding: &Finding,
        programs: &[ProgramId],
        focus: &Focus,
    ) -> (Vec<(Pick, RunRole)>, bool) {
        let (mut picks, mut seen, mut abridged) = (Vec::new(), HashSet::default(), false);
        let listed: HashSet<_> = programs.iter().copied().collect();
        let unlisted = self
            .members(finding)
            .filter(|program| focus.program.is_none() && !listed.contains(program));
        for (position, program) in programs.iter().copied().chain(unlisted).enumerate() {
            let controls = self
                .index
                .controls
                .get(&program)
                .into_iter()
                .flatten()
                .filter(|_| position < CANDIDATE_LEADS);
            let mut has_failure = false;
            for (number, record) in [&program]
                .into_iter()
                .chain(controls)
                .flat_map(|&program| self.index.records_of(program))
                .enumerate()
            {
                let setting = self.index.setting(record);
                let part = match () {
                    () if setting.is.experiment => RunRole::Experiment,
                    () if record.program != program => RunRole::Control,
                    () if focus
                        .variant
                        .as_ref()
                        .is_some_and(|variant| *variant != setting.is.variant) =>
                    {
                        continue;
                    }
                    () if self.fails_so(finding, record) => RunRole::Reproduces,
                    () => RunRole::Other,
                };
                let is_news =
                    seen.insert((record.setting, record.signature(), record.passed(), part))
                        && seen.len() < 1000;
                let may_lead = part == RunRole::Reproduces
                    && position < CANDIDATE_LEADS
                    && !std::mem::replace(&mut has_failure, true);
                if is_news
                    || may_lead
                    || part > RunRole::Other
                    || (position < WHOLE_PROGRAMS && number < 600)
                {
                    picks.push((self.pick(record), part));
                } else {
                    abridged = true;
                }
            }
        }
        picks.sort_by(|(a, x), (b, y)| {
            (x, a.side, &a.program, &a.file, a.offset)
                .cmp(&(y, b.side, &b.program, &b.file, b.offset))
        });
        (picks, abridged)
    }

    /// One failing run for each program, compiler, signature and version of the source: what a mark is anchored to.
    pub fn anchor_runs(&self, finding: &Finding, program: Option<&str>) -> Vec<Pick> {
        let programs = self
            .members(finding)
            .filter(|&id| program.is_none_or(|name| name == self.index.program_name(id)))
            .sorted_unstable();
        let runs_of = |program| {
            let failing = self.index.records_of(program).filter(|record| {
                self.index.setting(record).side == finding.side() && self.fails_so(finding, record)
            });
            // Original runs first: a rerun's hash is of our own making.
            let kind = |record: &&Record| {
                (
                    self.index.setting(record).compiler,
                    record.signature(),
                    record.version,
                )
            };
            failing
                .sorted_by_key(|record| self.index.setting(record).is.rerun)
                .unique_by(kind)
                .map(|record| self.pick(record))
        };
        programs.flat_map(runs_of).collect()
    }

    /// The releases of a compiler that show the finding.
    pub fn failing_releases(&self, finding: &Finding, compiler: &str) -> Vec<&str> {
        let toolchains = finding
            .cells
            .iter()
            .map(|&(toolchain, _)| self.index.toolchain(toolchain));
        toolchains
            .filter(|toolchain| toolchain.compiler == compiler)
            .map(|toolchain| toolchain.version.as_str())
            .collect()
    }

    /// The legality entries, not taken back, on any of these programs.
    pub fn judgements_of<'p>(&self, programs: impl Iterator<Item = &'p str>) -> Vec<Arc<Entry>> {
        let entries = programs
            .filter_map(|name| self.judgements.0.get(name))
            .flatten()
            .map(|judgement| &judgement.entry);
        entries.unique_by(|entry| &entry.id).cloned().collect()
    }

    pub fn history(&self, finding: &Finding) -> Vec<(Arc<Entry>, &'static str)> {
        let concerns = |entry: &&Arc<Entry>| match entry.action {
            Action::Legality { .. } => entry
                .programs()
                .filter_map(|program| self.index.program_id(&program.name))
                .any(|id| self.is_member(finding, id)),
            Action::Split
                if entry.anchors.iter().any(|anchor| {
                    finding.programs > 1
                        && finding
                            .signatures
                            .iter()
                            .any(|own| own.id == anchor.signature)
                }) =>
            {
                true
            }
            _ => entry
                .anchors
                .iter()
                .flat_map(|anchor| self.groups_of(entry, anchor, &HashSet::default()))
                .any(|(group, _)| finding.groups.contains(&group)),
        };
        let own = self.journal.entries.iter().filter(concerns).collect_vec();
        let state = |entry: &Arc<Entry>| match entry.action {
            _ if self.journal.is_undone(entry) => "undone",
            Action::Legality { .. } if finding.review.standing.contains(entry) => "",
            Action::Legality { .. } if finding.review.stale.contains(entry) => {
                "stale: the program has changed"
            }
            Action::Status { .. }
                if finding
                    .statuses
                    .iter()
                    .any(|status| status.standing.contains(&entry.id)) =>
            {
                ""
            }
            Action::Merge => "",
            _ if own.iter().any(|later| {
                later.supersedes.contains(&entry.id) && !self.journal.is_undone(later)
            }) =>
            {
                "superseded"
            }
            Action::Legality { value } if value != Legality::Unreviewed => {
                "made on another failure"
            }
            _ => "",
        };
        own.iter()
            .map(|&entry| (entry.clone(), state(entry)))
            .collect()
    }
}
