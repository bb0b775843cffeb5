//! What has been read of runs and sources so far, and what is still to be read.

use super::{
    DiagnosisInput, Scope,
    clues::{ClueFinder, Clues},
    usage::{Basis, Usage},
};
use crate::{
    index::{ProgramId, RunKey, RunRef},
    model::Run,
    signature::ClassificationTrace,
    source::Source,
};
use foldhash::HashMap;

/// What has been read of runs and sources so far. It holds for as long as the rules and the
/// knowledge do.
#[derive(Default)]
pub struct Evidence {
    pub(super) clues: HashMap<RunKey, Clues>,
    pub(super) programs: HashMap<ProgramId, StudiedProgram>,

    /// Some program's source, or its harness's word for it, was to be had.
    pub(super) knows_some_programs: bool,
    serves_table: bool,
}

/// What we have found out about the features that a program uses.
pub(super) struct StudiedProgram {
    pub usage: Usage,
    /// The run that led to its source. None if we have only looked at its name.
    pub read_from: Option<RunKey>,
}

/// A run that has to be read.
pub struct WantedRun {
    pub run: RunRef,
    /// The run's program, if its source is wanted too.
    pub(super) program: Option<ProgramId>,
}

/// What a question's run, and its source, have told.
pub struct RunEvidence {
    key: RunKey,
    clues: Clues,
    program: Option<ProgramUsage>,
}

struct ProgramUsage {
    id: ProgramId,
    usage: Usage,
}

impl WantedRun {
    pub fn wants_source(&self) -> bool {
        self.program.is_some()
    }

    pub fn answer(
        &self,
        run: &Run,
        trace: &ClassificationTrace,
        source: Option<&Source>,
        finder: &mut ClueFinder,
    ) -> RunEvidence {
        RunEvidence {
            key: self.run.key,
            clues: finder.clues_of(run, trace),
            program: self.program.map(|id| ProgramUsage {
                id,
                usage: Usage::of_run(&finder.knowledge.catalog, run, source),
            }),
        }
    }
}

impl Evidence {
    pub fn add(&mut self, answer: RunEvidence) {
        self.clues.insert(answer.key, answer.clues);

        if let Some(ProgramUsage { id, usage }) = answer.program {
            self.knows_some_programs |= usage.basis > Basis::Name;
            let read_from = Some(answer.key);
            self.programs
                .insert(id, StudiedProgram { usage, read_from });
        }
    }

    /// Drops the clues that this input does not need.
    pub fn keep_only_for(&mut self, input: &DiagnosisInput, scope: Scope) {
        // What the feature table has read stays until the table is made again.
        self.serves_table |= scope == Scope::AllPrograms;
        if scope == Scope::AllPrograms || !self.serves_table {
            self.clues.retain(|key, _| input.wanted.contains(key));
        }
    }

    /// Whether the programs that pass are worth reading too.
    pub fn knows_some_programs(&self) -> bool {
        self.knows_some_programs
    }
}
