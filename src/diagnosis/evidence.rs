//! What has been read of runs and sources so far, and what is still to be read.

use super::{
    Knowledge,
    clues::{Clues, HasMessage},
    usage::{Basis, Usage},
};
use crate::{
    index::{ProgramId, RunKey, RunRef},
    model::Run,
    signature::Rules,
    source::Source,
};
use foldhash::HashMap;

/// It holds for as long as the rules and the knowledge do.
#[derive(Default)]
pub struct Evidence {
    pub(super) clues: HashMap<RunKey, Clues>,
    pub(super) programs: HashMap<ProgramId, StudiedProgram>,
    /// Some program's source, or its harness's word for it, was to be had.
    pub(super) knows_some_programs: bool,
    pub(super) serves_table: bool,
}

pub(super) struct StudiedProgram {
    pub usage: Usage,
    /// The run that led to its source. None if we have only looked at its name.
    pub read_from: Option<RunKey>,
}

/// A run that has to be read.
pub struct Question {
    pub run: RunRef,
    pub(super) key: RunKey,
    /// The run's program, if its source is wanted too.
    pub(super) program: Option<ProgramId>,
}

impl Question {
    pub fn wants_source(&self) -> bool {
        self.program.is_some()
    }
}

impl Evidence {
    pub fn answer(
        &mut self,
        question: &Question,
        run: &Run,
        source: Option<&Source>,
        knowledge: &Knowledge,
        rules: &Rules,
    ) {
        let message = HasMessage::of(question.run.signature.as_deref());
        self.clues
            .insert(question.key, Clues::of(knowledge, rules, run, message));

        if let Some(program) = question.program {
            let usage = Usage::of_run(&knowledge.catalog, run, source);
            self.knows_some_programs |= usage.basis > Basis::Name;
            self.programs.insert(
                program,
                StudiedProgram {
                    usage,
                    read_from: Some(question.key),
                },
            );
        }
    }

    /// Whether the programs that pass are worth reading too.
    pub fn knows_some_programs(&self) -> bool {
        self.knows_some_programs
    }
}
