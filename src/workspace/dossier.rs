//! One finding with the text of its runs and its sources: all that pages, recipes, reruns and reports are made from.

use super::{Context, Source, Texts};
use crate::{
    campaign::{Cell, Finding, Matrix, Pick, RunRole, Side, Study},
    model::{CellState, Declared, Lang, Model, Outcome, Run},
    signature::{self, Explanation},
};
use anyhow::{Result, anyhow};
use foldhash::HashMap;
use itertools::Itertools;
use std::sync::Arc;

/// Past this much text, further runs keep only what explains them.
const TEXT_BUDGET: usize = 48 << 20;

#[derive(Clone, Debug)]
pub struct LoadedRun {
    pub pick: Pick,
    pub part: RunRole,
    pub run: Run,
    pub why: Explanation,
    /// It stands for a declared cell, and is no run of its own.
    pub is_sample: bool,
}

/// A distinct thing that the finding's programs print.
pub struct Message<'d> {
    pub state: CellState,
    pub example: &'d LoadedRun,
    pub cells: Vec<String>,
}

pub struct Control<'d> {
    pub name: String,
    pub description: String,
    pub source: Option<Source>,
    /// Labels, each with what happens there.
    pub results: Vec<(String, Outcome)>,
    pub runs: Vec<&'d LoadedRun>,
}

pub struct Dossier {
    pub context: Arc<Context>,
    pub study: Study,
    pub runs: Vec<LoadedRun>,
    /// The program that stands for the finding: the one stepped into, or else the smallest.
    pub lead: String,
    /// What could not be read.
    pub problems: Vec<String>,
    sizes: HashMap<String, u64>,
    sources: HashMap<String, Result<Source, String>>,
}

impl Dossier {
    pub fn load(study: Study, texts: &mut Texts) -> Self {
        let context = texts.context.clone();
        let (mut loaded, mut problems, mut spent) = (Vec::new(), Vec::new(), 0);
        texts.fetch(
            &study.picks.iter().map(|(pick, _)| pick).collect_vec(),
            &mut |number, run| match run {
                Ok(mut run) => {
                    let ((pick, part), why) = (
                        study.picks[number].clone(),
                        signature::explain(&context.rules, &run),
                    );
                    spent += run.build_log.len() + run.stdout.len() + run.stderr.len();
                    for log in [&mut run.build_log, &mut run.stdout, &mut run.stderr]
                        .into_iter()
                        .filter(|log| spent > TEXT_BUDGET && log.len() > 8192)
                    {
                        *log = format!(
                            "{}\n[cut here: step into this program to read all of it]\n",
                            &log[..log.floor_char_boundary(8192)]
                        );
                    }
                    loaded.push((
                        number,
                        LoadedRun {
                            pick,
                            part,
                            run,
                            why,
                            is_sample: false,
                        },
                    ));
                }
                Err(problem) => problems.push(problem),
            },
        );
        loaded.sort_by_key(|(number, _)| *number);
        let declared = study.finding.declared.as_deref();
        let samples = declared
            .into_iter()
            .flat_map(|declared| samples(declared, &study.matrix, &context));
        let runs = samples
            .chain(loaded.into_iter().map(|(_, evidence)| evidence))
            .collect_vec();

        let failing = runs
            .iter()
            .filter(|evidence| evidence.part == RunRole::Reproduces)
            .unique_by(|evidence| &evidence.run.program);
        let size = |evidence: &LoadedRun| match Source::locate(
            &evidence.run,
            &evidence.pick.file,
            context.source_root(),
        ) {
            Some(path) => std::fs::metadata(path).ok().map(|facts| facts.len()),
            None => Some(evidence.run.source_text.len() as u64).filter(|&size| size > 0),
        };
        let sizes: HashMap<_, _> = failing
            .map(|evidence| {
                (
                    evidence.run.program.clone(),
                    size(evidence).unwrap_or(u64::MAX),
                )
            })
            .collect();
        let smallest = sizes
            .iter()
            .min_by_key(|&(name, size)| (size, name))
            .map(|(name, _)| name.clone());
        let lead = study
            .focus
            .program
            .clone()
            .or(declared.map(|declared| declared.program.program.clone()))
            .or(smallest)
            .unwrap_or_default();

        let mut dossier = Self {
            context,
            study,
            runs,
            lead,
            problems: problems.into_iter().unique().collect(),
            sizes,
            sources: HashMap::default(),
        };
        let chosen = dossier
            .matrix()
            .cells
            .iter()
            .filter_map(|cell| dossier.run_for(cell))
            .chain(dossier.lead_run());
        let controls = dossier
            .runs
            .iter()
            .filter(|evidence| evidence.part == RunRole::Control && !evidence.run.curated);
        let wanted = chosen
            .sorted_by_key(|evidence| (evidence.part, evidence.run.rerun))
            .chain(controls)
            .unique_by(|evidence| &evidence.run.program);
        let load = |evidence: &LoadedRun| {
            (
                evidence.run.program.clone(),
                Source::load(
                    &evidence.run,
                    &evidence.pick.file,
                    dossier.context.source_root(),
                ),
            )
        };
        dossier.sources = wanted.map(load).collect();
        dossier
    }

    pub fn finding(&self) -> &Finding {
        &self.study.finding
    }

    pub fn matrix(&self) -> &Matrix {
        &self.study.matrix
    }

    /// The matrix that has the finding's failures: the baseline's, for a finding that only the baseline has.
    pub fn failing_matrix(&self) -> &Matrix {
        self.study
            .before
            .as_ref()
            .filter(|_| self.finding().baseline_only)
            .unwrap_or(&self.study.matrix)
    }

    /// The runs of the finding's own programs in a cell, the most telling first.
    pub fn runs_in(&self, matrix: &Matrix, cell: &Cell, side: Side) -> Vec<&LoadedRun> {
        let in_matrix = |evidence: &&LoadedRun| {
            self.finding().declared.is_none() || evidence.run.program == self.lead
        };
        let here = self.runs.iter().filter(|evidence| {
            evidence.part <= RunRole::Other
                && evidence.pick.side == side
                && evidence.is_in(matrix, cell)
        });
        here.filter(in_matrix)
            .sorted_by_key(|evidence| self.rank(evidence))
            .collect()
    }

    fn rank<'e>(&self, evidence: &'e LoadedRun) -> impl Ord + use<'e> {
        let run = &evidence.run;
        let outcome = evidence.why.judgement.outcome().max(Outcome::Unsupported);
        let undecided = !matches!(outcome, Outcome::Unsupported | Outcome::Pass);
        (
            !evidence.is_sample,
            evidence.part,
            undecided,
            outcome,
            run.program != self.lead,
            self.sizes.get(&run.program).copied(),
            run.rerun,
            &run.env,
        )
    }

    /// The run that stands for a cell.
    pub fn run_for(&self, cell: &Cell) -> Option<&LoadedRun> {
        let side = if self.finding().baseline_only {
            Side::Baseline
        } else {
            Side::Current
        };
        self.runs_in(self.failing_matrix(), cell, side)
            .first()
            .copied()
    }

    /// One program's run in the baseline and its run now, for the compiler and target of a cell.
    pub fn then_and_now(&self, cell: &Cell) -> Option<(&LoadedRun, &LoadedRun)> {
        let (matrix, before) = (self.matrix(), self.study.before.as_ref()?);
        let then = self.runs_in(
            before,
            before.counterpart(matrix.toolchain(cell), matrix.target(cell))?,
            Side::Baseline,
        );
        let now = self.runs_in(
            matrix,
            matrix.counterpart(matrix.toolchain(cell), matrix.target(cell))?,
            Side::Current,
        );
        let pairs = now
            .into_iter()
            .cartesian_product(then)
            .filter(|(now, then)| now.run.program == then.run.program);
        pairs
            .min_by_key(|(now, then)| now.pick.signature == then.pick.signature)
            .map(|(now, then)| (then, now))
    }

    /// A failing run of the lead program.
    pub fn lead_run(&self) -> Option<&LoadedRun> {
        let own = self.runs.iter().filter(|evidence| {
            evidence.run.program == self.lead && evidence.part <= RunRole::Other
        });
        own.min_by_key(|evidence| (evidence.part, evidence.run.on_host(), self.rank(evidence)))
    }

    /// A run with no results yet: the commands of the cell's own run or, if it has none, those of the site file.
    /// With it comes the run whose program it is.
    pub fn commands_for(&self, cell: &Cell) -> Result<(Run, &LoadedRun)> {
        let (matrix, own) = (self.failing_matrix(), self.run_for(cell));
        let evidence = own.or(self.lead_run()).ok_or_else(|| self.unreadable())?;
        let old = &evidence.run;
        let commands = own
            .map(|own| own.run.clone())
            .filter(|own| !own.build.is_empty())
            .or_else(|| {
                let (lang, model) = (
                    old.lang.unwrap_or(Lang::C),
                    old.model.unwrap_or(Model::Openmp),
                );
                self.context.site.commands(
                    matrix.toolchain(cell),
                    &matrix.targets[cell.column].0,
                    lang,
                    model,
                    &portable_flags(&old.build),
                )
            });
        let Run { compiler, version, gpu, mode, arch, setup, build, run, .. } = commands.ok_or_else(|| {
            anyhow!(
                "{} has no recorded commands and is not in the site file; `offtriage init` starts one",
                matrix.label(cell)
            )
        })?;
        let Run {
            program,
            lang,
            model,
            control_of,
            variant,
            offload,
            expected,
            ..
        } = old.clone();
        Ok((
            Run {
                compiler,
                version,
                gpu,
                mode,
                arch,
                setup,
                build,
                run,
                program,
                lang,
                model,
                control_of,
                variant,
                offload,
                expected,
                ..Run::default()
            },
            evidence,
        ))
    }

    fn unreadable(&self) -> anyhow::Error {
        anyhow!(
            "{}",
            self.problems
                .first()
                .map_or("no run of this program could be read", String::as_str)
        )
    }

    pub fn source(&self, program: &str) -> Result<&Source> {
        match self.sources.get(program) {
            Some(source) => source.as_ref().map_err(|problem| anyhow!("{problem}")),
            None => Err(self.unreadable()),
        }
    }

    /// Each once, with the cells that show it. This finding's own come first.
    pub fn messages(&self) -> Vec<Message<'_>> {
        let matrix = self.failing_matrix();
        let side = if self.finding().baseline_only {
            Side::Baseline
        } else {
            Side::Current
        };
        let mut messages: Vec<Message> = Vec::new();
        for cell in &matrix.cells {
            for evidence in self
                .runs_in(matrix, cell, side)
                .into_iter()
                .filter(|evidence| !evidence.run.curated || evidence.is_sample)
            {
                let Some(signature) = evidence.why.judgement.signature() else {
                    continue;
                };
                let state = match evidence.part {
                    RunRole::Reproduces => CellState::Fails,
                    _ if evidence.is_sample && cell.state == CellState::Correct => continue,
                    _ if evidence.is_sample => cell.state,
                    _ if signature.outcome.is_failure() => CellState::FailsDifferently,
                    _ => CellState::Unknown,
                };
                let same = |message: &&mut Message| {
                    message.state == state
                        && message
                            .example
                            .why
                            .judgement
                            .signature()
                            .is_some_and(|own| own.id == signature.id)
                };
                match messages.iter_mut().find(same) {
                    Some(message) if message.cells.contains(&matrix.label(cell)) => {}
                    Some(message) => message.cells.push(matrix.label(cell)),
                    None => messages.push(Message {
                        state,
                        example: evidence,
                        cells: vec![matrix.label(cell)],
                    }),
                }
            }
        }
        messages.sort_by_key(|message| message.state);
        messages
    }

    pub fn controls(&self, program: &str) -> Vec<Control<'_>> {
        if let Some(declared) = self
            .finding()
            .declared
            .as_ref()
            .filter(|declared| declared.program.program == program)
        {
            let outcome = |state| match state {
                CellState::Correct => Outcome::Pass,
                CellState::Fails | CellState::FailsDifferently => declared.outcome,
                _ => Outcome::NoVerdict,
            };
            let control = |control: &crate::model::DeclaredControl| Control {
                name: control.name.clone(),
                description: control.description.clone(),
                source: (!control.source_text.is_empty())
                    .then(|| Source::of_text(&control.name, &control.source_text)),
                results: control
                    .results
                    .iter()
                    .map(|(label, state)| (label.clone(), outcome(*state)))
                    .collect(),
                runs: Vec::new(),
            };
            return declared.controls.iter().map(control).collect();
        }
        let own = self.runs.iter().filter(|evidence| {
            evidence.part == RunRole::Control
                && evidence.run.control_of == program
                && evidence.pick.side == Side::Current
        });
        let by_name = own
            .into_group_map_by(|evidence| &evidence.run.program)
            .into_iter()
            .sorted_by_key(|(name, _)| *name);
        let controls = by_name.map(|(name, runs)| {
            let in_order = self.matrix().cells.iter().flat_map(|cell| {
                runs.iter()
                    .filter(|evidence| evidence.is_in(self.matrix(), cell))
            });
            let results = in_order
                .map(|evidence| (evidence.label(), evidence.pick.outcome))
                .unique()
                .collect();
            Control {
                source: self.source(name).ok().cloned(),
                name: name.clone(),
                description: String::new(),
                results,
                runs,
            }
        });
        controls.collect()
    }

    pub fn experiments(&self) -> impl Iterator<Item = &LoadedRun> {
        self.runs.iter().filter(|evidence| {
            evidence.part == RunRole::Experiment && evidence.pick.side == Side::Current
        })
    }
}

impl LoadedRun {
    pub fn is_in(&self, matrix: &Matrix, cell: &Cell) -> bool {
        self.pick.toolchain == *matrix.toolchain(cell) && self.pick.target == matrix.target(cell)
    }

    pub fn label(&self) -> String {
        format!("{}, {}", self.pick.toolchain, self.pick.target)
    }
}

/// A run for each declared cell that applies, with the declared program and that cell's commands.
fn samples(declared: &Declared, matrix: &Matrix, context: &Context) -> Vec<LoadedRun> {
    let sample = |cell: &crate::model::DeclaredCell| {
        let (_, target) = matrix
            .targets
            .iter()
            .find(|(target, _)| target.key() == cell.target.key())?;
        let Run {
            program,
            source,
            source_text,
            lang,
            model,
            offload,
            expected,
            ..
        } = declared.program.clone();
        let run = Run {
            program,
            source,
            source_text,
            lang,
            model,
            offload,
            expected,
            source_hash: String::new(),
            ..*cell.sample.clone()?
        };
        let why = signature::explain(&context.rules, &run);
        let pick = Pick {
            file: Arc::new(declared.file.clone()),
            line: 1,
            offset: 0,
            part: 0,
            program: run.program.clone(),
            variant: String::new(),
            toolchain: cell.toolchain.clone(),
            target: target.clone(),
            side: Side::Current,
            outcome: why.judgement.outcome(),
            signature: why.judgement.signature().cloned(),
        };
        Some(LoadedRun {
            pick,
            part: if cell.state == CellState::Fails {
                RunRole::Reproduces
            } else {
                RunRole::Other
            },
            run,
            why,
            is_sample: true,
        })
    };
    declared.cells.iter().filter_map(sample).collect()
}

/// The flags that say what the program is, rather than where it runs.
fn portable_flags(build: &str) -> String {
    let portable = crate::text::regex!(r"^-(?:[DUI][\w./=+-]+|O\w*|std=[\w+]+|l\w+)$");
    let flags = shlex::split(build)
        .unwrap_or_default()
        .into_iter()
        .filter(|flag| portable.is_match(flag))
        .collect_vec();
    if flags.is_empty() {
        "-O2".into()
    } else {
        flags.join(" ")
    }
}
