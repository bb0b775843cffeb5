//! Which programs may not be published. An answer is about a program, whichever finding it was given
//! on, and it stays when the program is edited.

use crate::{
    marks::{Entry, Journal, MarkAction, PUBLISH},
    model::reduced_from,
};
use foldhash::HashMap;
use regex::regex;
use std::sync::Arc;

/// The programs of which somebody has answered anything but a plain yes to whether they may be
/// published.
#[derive(Default)]
pub struct Withheld {
    /// By the name of the program that is no reduction and no control.
    answers: HashMap<String, Arc<Entry>>,
}

impl Withheld {
    pub(super) fn new(journal: &Journal) -> Self {
        let asked = MarkAction::Answer {
            question: PUBLISH.into(),
        };
        let answers: Vec<&Arc<Entry>> = journal
            .live()
            .filter(|entry| entry.action == asked)
            .collect();

        let mut withheld = Self::default();
        for &answer in answers
            .iter()
            .filter(|answer| !answer.note.is_empty() && !is_plain_yes(&answer.note))
        {
            // A colleague's yes does not lift a no, unless it was given to settle the matter.
            let lifts_it = |later: &&Arc<Entry>| {
                later.replaces(answer) && (later.user == answer.user || later.settles)
            };
            if !answers.iter().any(lifts_it) {
                for program in answer.programs() {
                    withheld
                        .answers
                        .insert(original_of(&program.name).into(), answer.clone());
                }
            }
        }
        withheld
    }

    pub fn is_empty(&self) -> bool {
        self.answers.is_empty()
    }

    /// The answer that withholds a program, or the program that it was reduced from.
    pub fn answer_on(&self, program: &str) -> Option<&Arc<Entry>> {
        self.answers.get(original_of(program))
    }
}

/// Any further word may be a condition.
pub fn is_plain_yes(answer: &str) -> bool {
    regex!(r"(?i)^y(?:es)?[.!]?$").is_match(answer.trim())
}

fn original_of(program: &str) -> &str {
    let controlled = program
        .rsplit_once("-control-")
        .map(|(controlled, _)| controlled);
    controlled
        .and_then(reduced_from)
        .or(reduced_from(program))
        .unwrap_or(program)
}
