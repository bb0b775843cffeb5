//! What a report is about: one program, failing with one compiler in one cell.

use super::Question;
use crate::{
    campaign::{Cell, Focus, RunRole, Side},
    marks::Action,
    model::{CellState, Run},
    text::regex,
    workspace::{Dossier, LoadedRun, Source},
};
use anyhow::{Context, Result};
use itertools::Itertools;

/// What the user picked. The rest defaults to the newest failing cell and its smallest program.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    pub toolchain: Option<String>,
    pub target: Option<String>,
    pub program: Option<String>,
}

pub struct Subject {
    /// Narrowed to the program, so that no claim rests on another.
    pub dossier: Dossier,
    pub cell: Cell,
    /// The run that is quoted: our own rerun if there is one, since that knows its node.
    pub witness: LoadedRun,
}

impl Subject {
    pub fn choose(
        choice: &Choice,
        load: &mut dyn FnMut(&Focus) -> Result<Dossier>,
    ) -> Result<Self> {
        let mut dossier = load(&Focus {
            program: choice.program.clone(),
            variant: None,
        })?;
        let pick = |dossier: &Dossier| {
            dossier
                .failing_matrix()
                .choose(choice.toolchain.as_deref(), choice.target.as_deref())
                .cloned()
        };
        let cell = pick(&dossier)?;
        let program = dossier
            .run_for(&cell)
            .or(dossier.lead_run())
            .map(|evidence| evidence.run.program.clone());
        if dossier.study.focus.program.is_none() && dossier.finding().programs > 1 {
            dossier = load(&Focus {
                program,
                variant: None,
            })?;
        }
        let cell = pick(&dossier)?;
        let side = if dossier.finding().baseline_only {
            Side::Baseline
        } else {
            Side::Current
        };
        let runs = dossier.runs_in(dossier.failing_matrix(), &cell, side);
        let rerun = runs
            .iter()
            .filter(|own| own.run.rerun && own.part == RunRole::Reproduces)
            .max_by_key(|own| &own.run.time);
        let witness = rerun.or(runs.first()).with_context(|| {
            format!(
                "{} has no run to report",
                dossier.failing_matrix().label(&cell)
            )
        })?;
        Ok(Self {
            witness: (*witness).clone(),
            cell,
            dossier,
        })
    }

    pub fn run(&self) -> &Run {
        &self.witness.run
    }

    pub fn source(&self) -> Option<&Source> {
        self.dossier.source(&self.run().program).ok()
    }

    /// The latest experiment of each kind with this toolchain.
    pub fn experiments(&self) -> Vec<&LoadedRun> {
        let own = self
            .dossier
            .experiments()
            .filter(|trial| trial.pick.toolchain.compiler == self.witness.pick.toolchain.compiler);
        let latest_first = own
            .filter(|trial| {
                trial.pick.outcome.is_failure() || trial.pick.outcome == crate::model::Outcome::Pass
            })
            .sorted_by(|a, b| b.run.time.cmp(&a.run.time));
        latest_first
            .unique_by(|trial| (&trial.run.variant, &trial.run.program, trial.label()))
            .sorted_by_key(|trial| &trial.run.variant)
            .collect()
    }

    pub fn tried(&self, variant: &str) -> bool {
        self.experiments()
            .iter()
            .any(|trial| trial.run.variant == variant)
            || self
                .dossier
                .runs
                .iter()
                .any(|own| own.part <= RunRole::Other && own.run.variant == variant)
    }

    pub fn tried_on_host(&self) -> bool {
        let matrix = self.dossier.matrix();
        self.tried("host")
            || matrix.cells.iter().any(|cell| {
                cell.row == self.cell.row
                    && matrix.targets[cell.column].0.is_host()
                    && cell.decided > 0
            })
    }

    pub fn answer(&self, question: Question) -> Option<&str> {
        let asked = Action::Answer {
            question: question.to_string(),
        };
        let mut standing = self
            .dossier
            .study
            .history
            .iter()
            .filter(|(entry, state)| entry.action == asked && state.is_empty());
        standing
            .next_back()
            .map(|(entry, _)| entry.note.as_str())
            .filter(|note| !note.is_empty())
    }

    /// This compiler's releases whose cell on the reported target is in this state.
    pub fn releases(&self, state: CellState) -> Vec<String> {
        let matrix = self.dossier.failing_matrix();
        let own = |cell: &&Cell| {
            matrix.toolchain(cell).compiler == self.witness.pick.toolchain.compiler
                && matrix.toolchain(cell).has_release()
        };
        let fits = |cell: &&Cell| match state {
            CellState::Fails => cell.shows_it,
            _ => {
                cell.state == state
                    && cell.column == self.cell.column
                    && !matrix
                        .cells
                        .iter()
                        .any(|other| other.row == cell.row && other.shows_it)
            }
        };
        matrix
            .cells
            .iter()
            .filter(own)
            .filter(fits)
            .map(|cell| matrix.toolchain(cell).version.clone())
            .dedup()
            .collect()
    }

    /// What the program exercises: what the compiler points at, else the words of its directives that its control lacks
    /// or that most programs do.
    pub fn construct(&self) -> Option<String> {
        const COMMON: &str = "target teams distribute parallel for do loop map copy copyin copyout end data num_gangs serial kernels routine seq declare shared private num_threads num_teams thread_limit";
        let words = |source: &Source| {
            let text = regex!(r"\([^()]*(?:\([^()]*\)[^()]*)*\)|//.*|/\*.*")
                .replace_all(&source.text(), " ")
                .to_lowercase();
            let directives =
                regex!(r"(?m)^\s*(?:#\s*pragma\s+|[!c*]\$)(?:omp|acc)&?(.*)").captures_iter(&text);
            directives
                .map(|found| {
                    found[1]
                        .split([' ', ','])
                        .filter(|word| crate::signature::mask::is_language_word(word))
                        .map(String::from)
                        .collect_vec()
                })
                .collect_vec()
        };
        let directives = self.source().map(words).unwrap_or_default();
        let controls = self.dossier.controls(&self.run().program);
        let in_control = controls
            .iter()
            .filter_map(|control| control.source.as_ref())
            .take(1)
            .flat_map(words)
            .flatten()
            .collect_vec();
        let distinct = directives
            .iter()
            .flatten()
            .unique()
            .filter(|word| !in_control.is_empty() && !in_control.contains(word))
            .take(2)
            .join(" ");
        let uncommon = directives
            .iter()
            .flatten()
            .unique()
            .filter(|word| !COMMON.split(' ').any(|common| common == *word))
            .take(3)
            .join(" ");
        // With nothing unusual in its directives, the program's name may say more.
        let is_name = |word: &&String| {
            regex!("^(?:target|teams|distribute|parallel|for|do|loop|serial|kernels)$")
                .is_match(word)
        };
        let names = directives
            .iter()
            .map(|words| words.iter().take_while(is_name).join(" "));
        let longest = names
            .filter(|name| !name.is_empty())
            .max_by_key(String::len)
            .map(|name| format!("{name} in {}", self.run().program));
        let pointed_at = self
            .witness
            .why
            .construct
            .clone()
            .filter(|word| !COMMON.split(' ').any(|common| common == word));
        pointed_at
            .into_iter()
            .chain([distinct, uncommon])
            .chain(longest)
            .find(|words| !words.is_empty())
    }
}
