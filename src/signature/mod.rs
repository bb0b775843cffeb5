//! Classifies a run: its text goes in, and its outcome, signature and title come out.
//!
//! `Classifier` weighs how the run ended against what it printed. What each vendor's tools print
//! is data, in `rules/`, and `docs/signatures.md` explains how to write a rule.

mod abridge;
mod caret;
mod classifier;
mod ending;
mod explanation;
mod frames;
mod lines;
pub mod mask;
mod proof;
mod quotes;
mod reasons;
mod rule;
mod rule_set;
mod search;
mod shared_file;
mod stated;
mod template;
#[cfg(test)]
mod tests;
mod triggers;
mod unknown;
mod vocabulary;

pub use abridge::{KEPT_OF_EACH_END, KeptOutput, abridge};
pub use caret::quotation;
pub use classifier::Classifier;
pub use ending::TIMEOUT_STATUS;
pub use explanation::{
    ClassificationTrace, Explanation, LONGEST_SHOWN_LINE, SourceLine, explain, explain_log,
};
pub use rule_set::{RuleFile, Rules};
pub use unknown::is_ordinary_output;
pub use vocabulary::{is_feature, is_language_word};

use crate::{
    model::{Outcome, string_enum},
    text,
};
use std::sync::Arc;

const ID_LENGTH: usize = 16;
const LONGEST_TITLE: usize = 240;

/// What a run amounts to: a pass, no verdict, or a signature.
#[derive(Clone, Debug, PartialEq)]
pub enum Classification {
    Pass,
    /// With the reason, for people.
    NoVerdict(&'static str),
    /// No verdict either, but the program is known to build.
    Built(&'static str),
    /// A failure or a set-up problem.
    Signed(Arc<Signature>),
}

impl Classification {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Pass => Outcome::Pass,
            Self::NoVerdict(_) | Self::Built(_) => Outcome::NoVerdict,
            Self::Signed(signature) => signature.outcome,
        }
    }

    pub fn signature(&self) -> Option<&Arc<Signature>> {
        match self {
            Self::Signed(signature) => Some(signature),
            Self::Pass | Self::NoVerdict(_) | Self::Built(_) => None,
        }
    }
}

/// What a failure says, without the noise of that run and that program.
#[derive(Clone, Debug, PartialEq, derive_more::Display)]
#[display("{outcome}: {title}")]
pub struct Signature {
    /// Stable for as long as the rules are.
    pub id: String,
    pub outcome: Outcome,
    pub kind: Kind,
    /// The tool or library that printed it, where that is known.
    pub component: String,
    /// One real message, without its paths and addresses.
    pub title: String,
    /// The title with placeholders for its numbers and for the program's names.
    pub general_title: String,
    /// The name of the rule that made it.
    pub rule: String,
    /// One of the lines that gave it, for searching.
    pub sample: String,
    /// The symbol that a linker complains of.
    pub symbol: Option<LinkedSymbol>,
    /// It is the device's code that could not be linked, and not the host's.
    pub is_of_device_link: bool,
}

/// A symbol in a linker's message.
#[derive(Clone, Debug, PartialEq)]
pub struct LinkedSymbol {
    /// As the source spells it.
    pub name: String,
    /// It is no runtime's, so it is taken to be the program's.
    pub is_of_program: bool,
}

string_enum! {
    /// Whether a signature names one defect, or is shared by many.
    pub enum Kind {
        /// The message names a defect, so all programs that print it are one finding.
        Cause,
        /// Unrelated defects print the same, so each program is a finding of its own.
        Symptom,
    }
}

impl Signature {
    /// Whether the run printed an error message. If not, the signature says only how it ended.
    pub fn has_message(&self) -> bool {
        self.rule != ending::RULE
    }
    /// Whether a rule knows the form of its message.
    pub fn is_of_known_tool(&self) -> bool {
        self.has_message() && self.rule != classifier::UNKNOWN_MESSAGE_RULE
    }

    /// The same signature, with none of the words of the run that it came from. A compiler's own
    /// function, in which it has crashed, says nothing of the program.
    pub fn without_quotations(&self) -> Self {
        let mut title = self.title.clone();
        if self.has_message() && !crate::toolchain::is_crash_site_rule(&self.rule) {
            title = format!("{} with a withheld message", self.outcome.in_words());
        }

        Self {
            general_title: title.clone(),
            title,
            sample: String::new(),
            symbol: None,
            ..self.clone()
        }
    }

    /// `identity` is the text that two messages must share to be the same.
    fn new(
        outcome: Outcome,
        kind: Kind,
        component: &str,
        identity: &str,
        title: &str,
        rule: &str,
    ) -> Self {
        let digest = text::sha256(format!("{outcome}\n{kind}\n{component}\n{identity}"));
        Self {
            id: digest[..ID_LENGTH].into(),
            outcome,
            kind,
            component: component.into(),
            title: text::clip(title, LONGEST_TITLE).into(),
            general_title: identity.into(),
            rule: rule.into(),
            sample: String::new(),
            symbol: None,
            is_of_device_link: false,
        }
    }
}

/// The classification of a failure that no rule describes. `rule` says how we came by the title.
fn symptom(outcome: Outcome, identity: &str, title: &str, rule: &str) -> Classification {
    let signature = Signature::new(outcome, Kind::Symptom, "", identity, title, rule);
    Classification::Signed(Arc::new(signature))
}
