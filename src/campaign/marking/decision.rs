//! What a person has decided, before it is tied to any finding.

use crate::{
    marks::MarkAction,
    model::{Diagnosis, Legality, Status},
};

/// A mark that a person wants to make, before it is tied to any finding.
#[derive(Clone, Debug)]
pub struct Decision {
    pub action: MarkAction,
    pub note: String,
    /// The compiler that a status is for: its name, or a toolchain's label.
    pub compiler: Option<String>,
    /// The one program that a legality, a split or an answer is for.
    pub program: Option<String>,
    /// Whether a legality, a diagnosis or an answer also replaces colleagues'.
    pub settles: bool,
}

impl Decision {
    pub fn new(action: MarkAction) -> Self {
        Self {
            action,
            note: String::new(),
            compiler: None,
            program: None,
            settles: false,
        }
    }

    pub fn legality(value: Legality) -> Self {
        Self::new(MarkAction::Legality { value })
    }

    pub fn diagnosis(value: Diagnosis) -> Self {
        Self::new(MarkAction::Diagnosis { value })
    }

    pub fn status(value: Status, release: Option<&str>, reference: Option<&str>) -> Self {
        Self::new(MarkAction::Status {
            value,
            release: release.unwrap_or_default().trim().into(),
            reference: reference.unwrap_or_default().trim().into(),
        })
    }

    /// The answer itself is the note.
    pub fn answer(question: impl ToString) -> Self {
        Self::new(MarkAction::Answer {
            question: question.to_string(),
        })
    }

    pub fn with_note(self, note: &str) -> Self {
        Self {
            note: note.into(),
            ..self
        }
    }

    /// Its program, if it is a kind of decision that can be about just one.
    pub(super) fn only_program(&self) -> Option<&str> {
        match self.action {
            MarkAction::Legality { .. } | MarkAction::Split | MarkAction::Answer { .. } => {
                self.program.as_deref()
            }
            _ => None,
        }
    }
}
