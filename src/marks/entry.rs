//! One line of the journal. This is a released format: see `docs/review.md`.

use super::Writer;
use crate::model::{Legality, Outcome, Status};
use serde::{Deserialize, Serialize};

pub const FORMAT_VERSION: u32 = 1;

/// One step of one person. A step that covers many findings is still one line, so it is saved whole or not at all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub v: u32,
    pub id: String,
    /// For people to read. Nodes' clocks differ, so it decides nothing.
    pub time: String,
    pub user: String,
    pub host: String,
    #[serde(flatten)]
    pub action: Action,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
    /// The entries that this one replaces, as far as its anchors reach.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub supersedes: Vec<String>,
    /// A digest of the rules that made the anchors' signatures.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub rules: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub anchors: Vec<Anchor>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
pub enum Action {
    Legality {
        value: Legality,
    },
    Status {
        value: Status,
        /// The fixing release.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        release: String,
        /// Free text: where it was reported.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        reference: String,
    },
    Merge,
    Split,
    /// To a question of the report checklist. The answer is the note.
    Answer {
        question: String,
    },
    /// Takes back the same user's entries in `supersedes`.
    Undo,
}

/// A failure of some programs with one compiler, by which an entry finds its finding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    /// The finding's title at the time, for people.
    pub title: String,
    /// The name of a declared finding, which takes the place of the signature.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub declared: String,
    pub compiler: String,
    /// The newest release that failed at the time.
    #[serde(default)]
    pub newest: String,
    pub outcome: Outcome,
    #[serde(default)]
    pub signature: String,
    /// The line that decided, and the lines around it.
    #[serde(default)]
    pub line: String,
    #[serde(default)]
    pub excerpt: String,
    pub programs: Vec<Judged>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judged {
    pub name: String,
    /// As the row gave it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub source_hash: String,
    /// Of the source file, if it could be read.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub source_sha256: String,
}

impl Entry {
    pub fn new(writer: &Writer, action: Action, note: &str) -> Self {
        let now = jiff::Timestamp::now();
        let unique = format!(
            "{} {} {} {now} {}",
            writer.user,
            writer.host,
            std::process::id(),
            fastrand::u64(..)
        );
        Self {
            v: FORMAT_VERSION,
            id: crate::text::sha256(unique)[..20].into(),
            time: format!("{now:.3}"),
            user: writer.user.clone(),
            host: writer.host.clone(),
            action,
            note: note.trim().into(),
            supersedes: Vec::new(),
            rules: String::new(),
            anchors: Vec::new(),
        }
    }

    pub fn programs(&self) -> impl Iterator<Item = &Judged> {
        self.anchors.iter().flat_map(|anchor| &anchor.programs)
    }

    /// Such as "fixed in 13.1".
    pub fn describe(&self) -> String {
        match &self.action {
            Action::Legality { value } => value.to_string(),
            Action::Status { value, release, .. } if !release.is_empty() => {
                format!("{value} in {release}")
            }
            Action::Status {
                value, reference, ..
            } if !reference.is_empty() => format!("{value} as {reference}"),
            Action::Status { value, .. } => value.to_string(),
            Action::Merge => "merged".into(),
            Action::Split => format!(
                "split out {}",
                self.programs().next().map_or("", |program| &program.name)
            ),
            Action::Answer { question } => format!("answered \"{question}\""),
            Action::Undo => "undo".into(),
        }
    }
}
