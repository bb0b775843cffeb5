//! A run's text in; its outcome, signature and title out. What vendors print is data, in `rules/`.

mod caret;
mod frames;
mod judge;
mod lines;
pub mod mask;
mod rule;
mod rule_set;
mod template;
#[cfg(test)]
mod tests;
mod verdict_line;

pub use judge::{Classification, Classifier, explain};
pub use rule_set::{RuleFile, Rules};
pub use verdict_line::VerdictLine;

use crate::{model::Outcome, text};

/// What a failure says, without the noise of that run and that program.
#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    /// Stable for as long as the rules are.
    pub id: String,
    pub outcome: Outcome,
    pub kind: Kind,
    /// The tool or library that printed it, where that is known.
    pub component: String,
    pub title: String,
    pub rule: String,
    /// One of the lines that gave it, for searching.
    pub sample: String,
}

crate::model::string_enum! {
    pub enum Kind {
        /// Names a defect, so it joins programs.
        Cause,
        /// Unrelated defects print the same, so it never joins programs.
        Symptom,
    }
}

impl Signature {
    fn new(
        outcome: Outcome,
        kind: Kind,
        component: &str,
        identity: &str,
        title: &str,
        rule: &str,
    ) -> Self {
        Self {
            id: text::sha256(format!("{outcome}\n{kind}\n{component}\n{identity}"))[..16].into(),
            outcome,
            kind,
            component: component.into(),
            title: text::clip(title, 240).into(),
            rule: rule.into(),
            sample: String::new(),
        }
    }
}

/// Why a run has its signature.
#[derive(Clone, Debug)]
pub struct Explanation {
    pub judgement: Classification,
    /// The line that decided, or the closest thing to one. It may be empty.
    pub line: String,
    /// That line and those around it.
    pub excerpt: String,
    /// The file that the rule came from.
    pub origin: String,
    /// The directive or clause that the compiler points at.
    pub construct: Option<String>,
}
