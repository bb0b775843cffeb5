//! Files beside the rows that change their meaning: a fuzz folder's settings, and the gate's verdicts.

use super::checkout::{read_json, read_rows};
use crate::formats::json::Fields;
use foldhash::{HashMap, HashSet};
use std::path::Path;

#[derive(Default)]
pub struct Companions {
    /// The memory mode of a fuzz folder, as a row key.
    pub fuzz_mode: String,
    pub repeats_other_folders: bool,
    /// A later check on the host, by seed.
    pub validity: HashMap<String, String>,
    /// By the gate's name for a cell, without its kind.
    pub verdicts: HashMap<String, String>,
    pub illegal: HashSet<String>,
}

impl Companions {
    pub fn load(file: &Path) -> Self {
        let folder = file.parent().unwrap_or(file);
        let meta = read_json(&folder.join("meta.json"), &mut Vec::new());
        let sources = [meta.texts("merged_from"), meta.texts("joined_from")].concat();
        let is_here = |name: &String| {
            folder
                .with_file_name(
                    name.trim_end_matches('/')
                        .rsplit('/')
                        .next()
                        .unwrap_or(name),
                )
                .join("programs.jsonl")
                .is_file()
        };
        let mut found = Self {
            fuzz_mode: meta["sessions"][0].int("xnack").unwrap_or(1).to_string(),
            repeats_other_folders: !sources.is_empty() && sources.iter().all(is_here),
            validity: read_rows(&folder.join("hostcheck.jsonl"))
                .0
                .iter()
                .map(|row| (row.text("seed"), row.text("validity")))
                .collect(),
            ..Self::default()
        };
        let Some(gate) = folder
            .ancestors()
            .take(6)
            .map(|above| above.join("gate"))
            .find(|gate| gate.is_dir())
        else {
            return found;
        };
        let cell = |row: &serde_json::Value| {
            row.text("cell")
                .split_once('|')
                .map(|(_, rest)| rest.to_owned())
                .unwrap_or_default()
        };
        for row in read_rows(&gate.join("verdicts.jsonl")).0 {
            let missing = Some(row.texts("missing").join(", "))
                .filter(|envs| !envs.is_empty())
                .map(|envs| format!(", not tried in {envs}"));
            found.verdicts.insert(
                cell(&row),
                row.text("verdict").replace('_', " ") + &missing.unwrap_or_default(),
            );
        }
        found.illegal = found
            .verdicts
            .iter()
            .filter(|(_, verdict)| verdict.starts_with("illegal"))
            .map(|(cell, _)| cell.clone())
            .collect();
        for campaign in super::checkout::files_in(&gate, "") {
            found.illegal.extend(
                read_rows(&campaign.join("illegal.jsonl"))
                    .0
                    .iter()
                    .map(cell),
            );
        }
        found
    }
}

/// The folder whose rows depend on this file.
pub fn affects(file: &Path) -> Option<&Path> {
    let in_gate = |levels| {
        file.ancestors()
            .nth(levels)
            .filter(|gate| gate.ends_with("gate"))?
            .parent()
    };
    match file.file_name()?.to_str()? {
        "meta.json" | "hostcheck.jsonl" => file.parent(),
        "verdicts.jsonl" => in_gate(1),
        "illegal.jsonl" => in_gate(2),
        _ => None,
    }
}
