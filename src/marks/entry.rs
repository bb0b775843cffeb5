//! One line of the journal.
//!
//! This is a released format, so no serialized name may change. `docs/state.md` describes it.

use crate::{
    config::{StateDir, Writer},
    model::{Diagnosis, Legality, Outcome, Status, Target},
    text,
};
use anyhow::{Context, Result};
use indexmap::IndexSet;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// The format that we write. We read every older one too.
pub const FORMAT_VERSION: u32 = 2;

/// The question of the checklist that asks whether a program may be published.
pub const PUBLISH: &str = "publish";

const ID_LENGTH: usize = 20;

/// One step of one person.
///
/// A step that covers many findings is still one line, so it is saved whole or not at all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    #[serde(rename = "v")]
    pub format: u32,
    pub id: String,
    /// For people to read. Nodes' clocks differ, so it decides nothing.
    pub time: String,
    pub user: String,
    pub host: String,
    #[serde(flatten)]
    pub action: MarkAction,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
    /// The entries that this one replaces, as far as its anchors reach.
    #[serde(default, skip_serializing_if = "IndexSet::is_empty")]
    pub supersedes: IndexSet<String>,
    /// Its author meant to replace colleagues' entries too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub settles: bool,
    /// A digest of the rules that made the anchors' signatures.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub rules: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub anchors: Vec<Anchor>,
}

/// What an entry of the journal does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
pub enum MarkAction {
    Legality {
        value: Legality,
    },
    Status {
        value: Status,
        /// The fixing release.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        release: String,
        /// Free text that says where it was reported.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        reference: String,
    },
    Merge,
    Split,
    /// Answers a question of the report checklist. The answer is the entry's note.
    Answer {
        question: String,
    },
    /// Accepts our diagnosis, or gives another.
    Diagnosis {
        value: Diagnosis,
    },
    /// Gives the findings' family a title, which is the entry's note.
    NameFamily,
    /// Takes the findings out of their family.
    LeaveFamily,
    /// Takes back the same user's entries in `supersedes`.
    Undo,
    /// The same, but only those of their anchors that this entry has too.
    UndoPart,
}

/// A failure of some programs with one compiler, by which an entry finds its finding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    /// The finding's title at the time, for people.
    pub title: String,
    /// The name of a curated finding, which takes the place of the signature.
    #[serde(rename = "declared", default, skip_serializing_if = "String::is_empty")]
    pub curated: String,
    pub compiler: String,
    /// The newest release that failed at the time.
    #[serde(default)]
    pub newest: String,
    pub outcome: Outcome,
    #[serde(default)]
    pub signature: String,
    /// The line that decided the signature.
    #[serde(default)]
    pub line: String,
    /// That line and those around it.
    #[serde(default)]
    pub excerpt: String,
    /// For a diagnosis: the evidence against setting it aside that the person was shown.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub objection: String,
    pub programs: Vec<AnchoredProgram>,
}

/// A program, in the version that the person saw.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AnchoredProgram {
    pub name: String,
    /// As the row gave it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub source_hash: String,
    /// Of the source file, if it could be read.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub source_sha256: String,
    /// For a diagnosis: the releases of the anchor's compiler that it failed with.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub releases: Vec<String>,
    /// Where it failed. Releases 1 and 2 did not record this.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<AnchoredTarget>,
    /// For a legality: all the ways in which it failed, in any finding.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outcomes: Vec<Outcome>,
    /// For a fix: the fingerprints of its failing runs with a release that has no number, such as `trunk`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<String>,
}

/// A target, as the journal stores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnchoredTarget {
    pub gpu: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub mode: String,
}

impl From<&Target> for AnchoredTarget {
    fn from(target: &Target) -> Self {
        Self {
            gpu: target.gpu.clone(),
            mode: target.mode.clone(),
        }
    }
}

impl From<&AnchoredTarget> for Target {
    fn from(target: &AnchoredTarget) -> Self {
        Self {
            gpu: target.gpu.clone(),
            mode: target.mode.clone(),
        }
    }
}

impl Anchor {
    /// Whether both are of the same failure, whatever their programs.
    pub fn is_of_same_failure(&self, other: &Self) -> bool {
        self.title == other.title
            && self.compiler == other.compiler
            && self.signature == other.signature
    }
}

impl MarkAction {
    /// Legality is about programs. Every other action is about a finding.
    pub fn is_legality(&self) -> bool {
        matches!(self, Self::Legality { .. })
    }

    pub fn is_undo(&self) -> bool {
        matches!(self, Self::Undo | Self::UndoPart)
    }

    pub fn status(&self) -> Option<Status> {
        match self {
            Self::Status { value, .. } => Some(*value),
            _ => None,
        }
    }

    pub fn diagnosis(&self) -> Option<Diagnosis> {
        match self {
            Self::Diagnosis { value } => Some(*value),
            _ => None,
        }
    }
}

impl Entry {
    pub fn new(writer: &Writer, action: MarkAction, note: &str) -> Self {
        let Writer { user, host } = writer.clone();
        let now = jiff::Timestamp::now();
        let process = std::process::id();
        let unique = format!("{user} {host} {process} {now} {}", fastrand::u64(..));

        Self {
            format: FORMAT_VERSION,
            id: text::sha256(unique)[..ID_LENGTH].into(),
            time: format!("{now:.3}"),
            user,
            host,
            action,
            note: note.trim().into(),
            supersedes: IndexSet::new(),
            settles: false,
            rules: String::new(),
            anchors: Vec::new(),
        }
    }

    /// Appends it to the writer's journal, and returns once it is on disk.
    pub fn save(&self, state: &StateDir) -> Result<()> {
        let line = serde_json::to_string(self)?;
        state
            .append(&state.path.join("marks"), &line)
            .context("the mark was NOT saved")?;
        Ok(())
    }

    pub fn programs(&self) -> impl Iterator<Item = &AnchoredProgram> {
        self.anchors.iter().flat_map(|anchor| &anchor.programs)
    }

    /// How many findings it was about. Their titles tell their anchors apart.
    pub fn finding_count(&self) -> usize {
        self.anchors
            .iter()
            .unique_by(|anchor| &anchor.title)
            .count()
    }

    pub fn replaces(&self, earlier: &Self) -> bool {
        self.supersedes.contains(&earlier.id)
    }

    /// Orders entries for showing, the oldest first by their writers' clocks.
    pub fn compare_by_time(&self, other: &Self) -> std::cmp::Ordering {
        self.time
            .cmp(&other.time)
            .then_with(|| self.id.cmp(&other.id))
    }

    /// Such as "fixed in 13.1".
    pub fn describe(&self) -> String {
        match &self.action {
            MarkAction::Legality { value } => value.to_string(),
            MarkAction::Status {
                value,
                release,
                reference,
            } => {
                if !release.is_empty() {
                    format!("{value} in {release}")
                } else if !reference.is_empty() {
                    format!("{value} as {reference}")
                } else {
                    value.to_string()
                }
            }
            MarkAction::Diagnosis { value } => value.to_string(),
            MarkAction::NameFamily => "named the family".into(),
            MarkAction::LeaveFamily => "taken out of its family".into(),
            MarkAction::Merge => "merged".into(),
            MarkAction::Split => {
                let name = self.programs().next().map_or("", |program| &program.name);
                format!("split out {name}")
            }
            MarkAction::Answer { question } => format!("answered \"{question}\""),
            MarkAction::Undo | MarkAction::UndoPart => "undo".into(),
        }
    }
}
