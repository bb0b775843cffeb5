//! Reads the runs and sources that a finding's summary names.

use super::{FindingDetail, LoadedRun};
use crate::{
    campaign::{ClassifiedRun, Context, RunReader, SourceSearch},
    findings::{FindingSummary, Matrix, RunRole},
    index::{RunKey, RunRef, Side},
    model::{CellState, CuratedCell, CuratedFinding, Observation, Position, Program, reduced_from},
    signature,
};
use foldhash::HashMap;
use itertools::Itertools;
use std::{collections::BTreeMap, path::Path, sync::Arc};

/// Past this much text, further runs keep only the ends and the deciding lines of each log.
const TEXT_BUDGET: usize = 48 << 20;
const KEPT_OF_A_LOG: usize = 8192;

impl FindingDetail {
    /// `earlier` is a detail of the same finding and focus. Its runs are not read again.
    pub fn load(summary: FindingSummary, reader: &mut RunReader, earlier: Option<&Self>) -> Self {
        // Other settings may explain a run otherwise.
        let earlier = earlier.filter(|earlier| Arc::ptr_eq(&earlier.context, &reader.context));

        let mut detail = Self {
            context: reader.context.clone(),
            summary,
            runs: Vec::new(),
            representative: String::new(),
            changes_at_onset: Vec::new(),
            problems: Vec::new(),
            sizes: HashMap::default(),
            sources: HashMap::default(),
        };

        detail.add_samples();
        detail.read_runs(reader, earlier);
        detail.choose_representative();
        detail.read_sources();
        detail.read_onset(reader);
        detail
    }

    /// Adds a run for each of the curators' cells that applies.
    fn add_samples(&mut self) {
        let Some(curated) = &self.summary.finding.curated else {
            return;
        };
        for cell in &curated.cells {
            self.runs
                .extend(sample(curated, cell, &self.summary.matrix, &self.context));
        }
    }

    fn read_runs(&mut self, reader: &mut RunReader, earlier: Option<&Self>) {
        let known = earlier.map(Self::runs_by_key).unwrap_or_default();
        let chosen = &self.summary.runs;
        let mut in_order = BTreeMap::new();
        let mut text_read = 0;

        let mut unread = Vec::new();
        for (number, wanted) in chosen.iter().enumerate() {
            if let Some(loaded) = known.get(&wanted.reference.key) {
                text_read += text_length(&loaded.run.observation);
                in_order.insert(
                    number,
                    LoadedRun::new(wanted, loaded.run.clone(), loaded.explanation.clone()),
                );
            } else {
                unread.push(number);
            }
        }

        let references = unread
            .iter()
            .map(|&number| &chosen[number].reference)
            .collect_vec();
        reader.fetch_classified(&references, |position, classified| match classified {
            Ok(ClassifiedRun { mut run, trace }) => {
                let explanation = trace.explain(&self.context.rules, &run);
                text_read += text_length(&run.observation);
                if text_read > TEXT_BUDGET {
                    shorten_logs(&mut run.observation, &self.context);
                }

                let number = unread[position];
                in_order.insert(
                    number,
                    LoadedRun::new(&chosen[number], run.into(), explanation.into()),
                );
            }
            Err(problem) if self.problems.contains(&problem) => {}
            Err(problem) => self.problems.push(problem),
        });

        self.runs.extend(in_order.into_values());
    }

    fn runs_by_key(&self) -> HashMap<RunKey, &LoadedRun> {
        let runs = self.runs.iter().filter(|loaded| !loaded.is_sample);
        runs.map(|loaded| (loaded.reference.key, loaded)).collect()
    }

    fn choose_representative(&mut self) {
        let mut sizes = HashMap::default();
        for loaded in self.failures().unique_by(|loaded| loaded.program()) {
            let size = self.search_for(loaded).size().unwrap_or(u64::MAX);
            sizes.insert(loaded.program().to_owned(), size);
        }

        let in_focus = self.summary.focus.program.as_ref();
        let curated = self
            .finding()
            .curated_program()
            .map(|program| &program.name);
        let smallest = sizes
            .keys()
            .min_by_key(|&name| (reduced_from(name).is_none(), sizes[name], name));
        let reduced = smallest.filter(|name| reduced_from(name).is_some());

        // A reader must not find the reason about one program, and the source of another.
        let explained = self
            .finding()
            .proposal
            .program
            .as_ref()
            .and_then(|short_name| {
                sizes
                    .keys()
                    .filter(|name| Path::new(name).ends_with(short_name))
                    .min()
            });

        self.representative = in_focus
            .or(curated)
            .or(reduced)
            .or(explained)
            .or(smallest)
            .cloned()
            .unwrap_or_default();
        self.sizes = sizes;
    }

    /// Reads the source of each program that stands for a cell, and of each control.
    fn read_sources(&mut self) {
        let cells = self.matrix().cells.iter();
        let standing_for_cells = cells
            .filter_map(|cell| self.run_for(cell))
            .chain(self.representative_run())
            .chain(self.failure_of_original())
            .sorted_by_key(|loaded| (loaded.role, loaded.run.origin.is_rerun));
        let controls = self
            .runs
            .iter()
            .filter(|loaded| loaded.role == RunRole::Control && !loaded.run.origin.is_curated);

        let mut sources = HashMap::default();
        for loaded in standing_for_cells
            .chain(controls)
            .unique_by(|loaded| loaded.program())
        {
            let source = self
                .search_for(loaded)
                .load()
                .map_err(|error| error.to_string());
            sources.insert(loaded.program().to_owned(), source);
        }
        self.sources = sources;
    }

    fn search_for<'a>(&'a self, loaded: &'a LoadedRun) -> SourceSearch<'a> {
        SourceSearch::new(&loaded.run, &loaded.reference.file, &self.context)
    }
}

fn text_length(seen: &Observation) -> usize {
    seen.build_log.len() + seen.stdout.len() + seen.stderr.len()
}

fn shorten_logs(seen: &mut Observation, context: &Context) {
    for log in [&mut seen.build_log, &mut seen.stdout, &mut seen.stderr] {
        if log.len() > KEPT_OF_A_LOG {
            let start = signature::abridge(log, KEPT_OF_A_LOG / 2, &context.rules);
            *log = format!("{start}\n[cut here: step into this program to read all of it]\n");
        }
    }
}

/// A run with the curated program, and with that cell's commands and output.
fn sample(
    curated: &CuratedFinding,
    cell: &CuratedCell,
    matrix: &Matrix,
    context: &Context,
) -> Option<LoadedRun> {
    let column = matrix
        .columns
        .iter()
        .find(|column| column.target.key() == cell.target.key())?;
    let mut run = *cell.sample.clone()?;
    run.program = Program {
        control_of: run.program.control_of,
        ..curated.program.clone()
    };

    let explanation = signature::explain(&context.rules, &run);
    let reference = RunRef {
        key: RunKey::default(),
        file: Arc::new(curated.file.clone()),
        position: Position {
            line: 1,
            ..Position::default()
        },
        program: run.program.name.clone(),
        variant: None,
        toolchain: cell.toolchain.clone(),
        target: column.label.clone(),
        side: Side::Current,
        outcome: explanation.classification.outcome(),
        signature: explanation.classification.signature().cloned(),
    };

    let role = match cell.state {
        CellState::Fails => RunRole::Reproduces,
        _ => RunRole::Other,
    };
    Some(LoadedRun {
        reference,
        role,
        run: run.into(),
        explanation: explanation.into(),
        is_sample: true,
    })
}
