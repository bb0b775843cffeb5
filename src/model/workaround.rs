//! The ways round a compiler's bug that have been seen to work. They are stored in a row, so their
//! keys may not change.

use super::{Lang, TriedChange};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

string_enum! {
    /// What a workaround changes.
    pub enum WorkaroundKind {
        Patch,
        Flag,
        Environment,
        Toolchain,
    }
}

/// A change under which a program that meets a compiler's bug works, and means the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workaround {
    pub kind: WorkaroundKind,
    /// Such as "drop `collapse(2)` at solver.c:18".
    pub summary: String,
    /// How it was seen to work, such as "It builds, and passes 21 times."
    pub evidence: String,
    /// A unified diff.
    pub patch: Option<String>,
    /// The names of the moves that the patch is made of.
    pub moves: Vec<String>,
    /// Words to add at the end of the compile line.
    pub flags: Vec<String>,
    /// Words to take out of the compile line.
    pub dropped_flags: Vec<String>,
    /// The files that need the flags. All of them if it is empty.
    pub files: Vec<String>,
    pub lang: Option<Lang>,
    pub environment: IndexMap<String, String>,
    pub toolchain: Option<String>,
    /// How many times as long the program takes with it.
    pub slowdown: Option<f64>,
    /// It gives up offloading or parallelism.
    pub is_last_resort: bool,
}

/// What a search for workarounds has found, and what it has tried.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkaroundSearch {
    /// It has come to its end. Otherwise the next search goes on from its experiments.
    pub is_complete: bool,
    /// The best first.
    pub found: Vec<Workaround>,
    /// Why nothing could be tried, if that is so.
    pub obstacle: Option<String>,
    pub experiments: Vec<TriedChange>,
}

impl Workaround {
    /// One that changes nothing yet.
    pub fn new(kind: WorkaroundKind, summary: String) -> Self {
        Self {
            kind,
            summary,
            evidence: String::new(),
            patch: None,
            moves: Vec::new(),
            flags: Vec::new(),
            dropped_flags: Vec::new(),
            files: Vec::new(),
            lang: None,
            environment: IndexMap::new(),
            toolchain: None,
            slowdown: None,
            is_last_resort: false,
        }
    }
}
