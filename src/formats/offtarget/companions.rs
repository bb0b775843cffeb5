//! Files beside the rows that change their meaning: a fuzz folder's settings, and the verdicts of
//! the gate, which is upstream's step that confirms a failure.

use super::files::{read_json, read_rows};
use crate::{formats::json::Fields, text, watch};
use foldhash::{HashMap, HashSet};
use serde_json::Value;
use std::path::Path;

/// How many folders above the rows the `gate` folder may be.
const GATE_REACH: usize = 6;

/// What the files beside OffTarget's rows say that changes their meaning.
#[derive(Default)]
pub struct Companions {
    /// The memory mode of a fuzz folder, as a row key.
    pub fuzz_mode: String,
    pub repeats_other_folders: bool,
    /// By seed, what a later check on the host says of a fuzz program.
    pub validity: HashMap<String, String>,
    /// By the gate's name for a cell, without its kind.
    pub verdicts: HashMap<String, String>,
    /// The cells whose programs the gate has found illegal.
    pub illegal: HashSet<String>,
}

impl Companions {
    pub fn load(file: &Path) -> Self {
        let folder = file.parent().unwrap_or(file);
        let mut companions = Self::default();
        companions.read_fuzz_folder(folder);

        let mut gates = folder
            .ancestors()
            .take(GATE_REACH)
            .map(|above| above.join("gate"));
        if let Some(gate) = gates.find(|gate| gate.is_dir()) {
            companions.read_gate(&gate);
        }
        companions
    }

    fn read_fuzz_folder(&mut self, folder: &Path) {
        let meta = read_json(&folder.join("meta.json"), &mut Vec::new());
        self.fuzz_mode = meta["sessions"][0].int("xnack").unwrap_or(1).to_string();

        let sources = [meta.texts("merged_from"), meta.texts("joined_from")].concat();
        let is_here = |source: &String| {
            let sibling = folder.with_file_name(text::base_name(source.trim_end_matches('/')));
            sibling.join("programs.jsonl").is_file()
        };
        self.repeats_other_folders = !sources.is_empty() && sources.iter().all(is_here);

        for row in read_rows(&folder.join("hostcheck.jsonl")).rows {
            self.validity.insert(row.text("seed"), row.text("validity"));
        }
    }

    fn read_gate(&mut self, gate: &Path) {
        for row in read_rows(&gate.join("verdicts.jsonl")).rows {
            let mut verdict = row.text("verdict").replace('_', " ");
            let missing = row.texts("missing");
            if !missing.is_empty() {
                verdict += &format!(", not tried in {}", missing.join(", "));
            }
            self.verdicts.insert(cell_without_kind(&row), verdict);
        }

        for (cell, verdict) in &self.verdicts {
            if verdict.starts_with("illegal") {
                self.illegal.insert(cell.clone());
            }
        }
        for campaign in watch::files_in(gate) {
            let rows = read_rows(&campaign.join("illegal.jsonl")).rows;
            self.illegal.extend(rows.iter().map(cell_without_kind));
        }
    }
}

fn cell_without_kind(row: &Value) -> String {
    match row.text("cell").split_once('|') {
        Some((_, rest)) => rest.into(),
        None => String::new(),
    }
}

/// The folder whose results have to be read again when this file changes.
pub fn affected_folder(file: &Path) -> Option<&Path> {
    let folder = file.parent()?;
    let gate = match file.file_name()?.to_str()? {
        "meta.json" | "hostcheck.jsonl" => return Some(folder),
        "verdicts.jsonl" => folder,
        "illegal.jsonl" => folder.parent()?,
        _ => return None,
    };

    if gate.ends_with("gate") {
        gate.parent()
    } else {
        None
    }
}
