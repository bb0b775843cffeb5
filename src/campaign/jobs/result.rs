//! What is shown of a job that has ended, and the saving of its row.

use super::{Destination, Job};
use crate::{
    campaign::{Context, RowsFile},
    exec::JobObservation,
    formats,
    model::{Environment, Outcome, Run},
    source::Source,
    toolchain,
    trial::{self, Verdict},
};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// A job's conclusion, in words.
#[derive(Clone, Debug)]
pub struct JobResult {
    pub verdict: Verdict,
    /// The labels of what really ran.
    pub toolchain: String,
    pub target: String,
    pub outcome: Outcome,
    /// The other failure, why it could not be tested, or how the cell differs from the one asked
    /// for. It may be empty.
    pub reason: String,
    /// What ran is not the toolchain or the target that was asked for.
    pub is_other_cell: bool,
    /// It was not run, for a reason that has nothing to do with its program.
    pub is_nodes_fault: bool,
    pub node: Option<String>,
    /// The file that has its row, or why the row could not be saved. None if it is to have no row.
    pub saved: Option<Result<PathBuf, String>>,
}

impl JobResult {
    /// It saves the job's row.
    pub fn of(
        job: &Job,
        trial: &trial::Trial,
        observation: &JobObservation,
        context: &Context,
    ) -> Self {
        let conclusion = trial::conclude(trial, observation, job.original.as_ref(), &context.rules);
        let mut run = conclusion.run;
        if conclusion.verdict == Verdict::SameFailure {
            run.origin.instance_of.clone_from(&job.curated_finding);
        }

        let mut result = Self {
            verdict: conclusion.verdict,
            toolchain: toolchain::of(&run.platform).to_string(),
            target: job.target_label.clone(),
            outcome: conclusion.outcome,
            reason: String::new(),
            is_other_cell: false,
            is_nodes_fault: conclusion
                .obstacle
                .as_ref()
                .is_some_and(trial::Obstacle::is_of_node),
            node: observation.node.name.clone(),
            saved: None,
        };
        if run.platform.gpu != trial.run.platform.gpu {
            result.target = run.platform.target().gpu;
        }
        result.is_other_cell = result.cell() != job.cell_label();

        let mut remarks = Vec::new();
        let verdict = conclusion.verdict;
        if let Some(obstacle) = &conclusion.obstacle {
            remarks.push(match verdict {
                Verdict::Passed => format!("it builds now; nothing more is known, as {obstacle}"),
                _ => obstacle.sentence(),
            });
        } else if verdict == Verdict::DifferentFailure
            && let Some(other) = &conclusion.signature
        {
            remarks.push(other.to_string());
        }
        if conclusion.verdict != Verdict::CouldNotTest {
            if result.is_other_cell {
                remarks.push(format!("asked for {}, but this is what ran", job.label()));
            }
            remarks.extend_from_slice(&job.caveats);
        }
        result.reason = remarks.join("; ");

        if let Some(folder) = job.rows_folder(context) {
            let saved = job.save_row(run, &folder, context);
            result.saved = Some(saved.map_err(|error| format!("its row was NOT saved: {error:#}")));
        }
        result
    }

    pub fn cell(&self) -> String {
        format!("{}, {}", self.toolchain, self.target)
    }

    pub fn saved_file(&self) -> Option<&PathBuf> {
        self.saved.as_ref()?.as_ref().ok()
    }

    pub fn why_not_saved(&self) -> Option<&String> {
        self.saved.as_ref()?.as_ref().err()
    }
}

impl Job {
    /// Returns the file that has the row.
    pub fn save_row(&self, mut run: Run, folder: &Path, context: &Context) -> Result<PathBuf> {
        let source = &self.trial.source;
        if let Destination::Results(_) = self.destination {
            RowsFile::store_source(folder, source, &mut run)?;
            return RowsFile::append(folder, "run", &run);
        }

        // Any rerun is in another build folder than the original run was.
        run.origin.is_rerun = true;
        run.observation
            .environment
            .get_or_insert(Environment::OtherFolder);

        if let Some(path) = source
            .path
            .as_ref()
            .and_then(|path| path.canonicalize().ok())
        {
            let from_folder = pathdiff::diff_paths(&path, folder).unwrap_or(path);
            point_to_source(&mut run, source, &from_folder);
        } else if source.has_layout {
            context.state.create(folder)?;
            RowsFile::store_source(folder, source, &mut run)?;
        } else {
            run.program.source = Some(source.main.name.clone());
            run.program.source_text = Some(source.main.text().into());
        }
        context.state.append(folder, &formats::to_row(&run))
    }
}

/// `main_path` is the way from the row's folder to the main file.
fn point_to_source(run: &mut Run, source: &Source, main_path: &Path) {
    let program = &mut run.program;
    program.source = Some(main_path.display().to_string());

    if source.has_layout {
        let depth = Path::new(&source.main.name).iter().count();
        let root = main_path.ancestors().nth(depth).unwrap_or(Path::new(""));
        program.files = source
            .others
            .iter()
            .map(|file| root.join(&file.name).display().to_string())
            .collect();
        program.build_root = Some(root.display().to_string());
    }
}
