//! What rows need of a checkout: its catalog, its cases and its index of findings.

use super::{
    cases::Cases,
    catalog::{Catalog, Place},
    finding_file,
};
use crate::{
    formats::json::{self, Fields},
    model::{Lang, Outcome, Problem, Run, Stage},
    watch,
};
use itertools::Itertools;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use wildmatch::WildMatch;

#[derive(Default)]
pub struct Checkout {
    pub root: PathBuf,
    pub catalog: Catalog,
    pub cases: Cases,
    pub entries: Vec<Entry>,
    pub problems: Vec<Problem>,
    fuzz_campaigns: Value,
}

/// A finding, as the index lists it.
pub struct Entry {
    /// The file below `data/findings`, without its extension.
    pub name: String,
    pub file: String,
    pub lang: Lang,
    pub fields: Value,
    programs: Vec<WildMatch>,
    toolchains: Vec<String>,
}

impl Checkout {
    pub fn load(root: &Path) -> Self {
        let mut problems = Vec::new();
        let catalog = Catalog::load(root, &mut problems);
        let index_file = root.join("data/findings/index.yaml");
        let mut listed = read_yaml(&index_file, &mut problems)
            .items("findings")
            .to_vec();
        let unlisted = unlisted_fuzz_findings(root)
            .into_iter()
            .filter(|found| listed.iter().all(|entry| entry["file"] != found["file"]));
        listed.extend(unlisted.collect_vec());
        let (listed, unnamed): (Vec<_>, Vec<_>) = listed
            .into_iter()
            .partition(|fields| !fields.text("file").is_empty());
        if !unnamed.is_empty() {
            problems.push(Problem::new(index_file, None, "a finding has no file"));
        }
        let entries = listed
            .into_iter()
            .map(|fields| Entry::new(fields, &catalog))
            .collect_vec();
        Self {
            root: root.into(),
            cases: Cases::load(root, &entries, &mut problems),
            fuzz_campaigns: read_yaml(&root.join("catalog/fuzz_campaigns.yaml"), &mut problems),
            catalog,
            entries,
            problems,
        }
    }

    pub fn exists(&self) -> bool {
        !self.root.as_os_str().is_empty()
    }

    /// `s1x0:7` is `s1:7` if the two folders hold the same programs.
    pub fn fuzz_program(&self, folder: &str, seed: &str) -> String {
        let mut campaigns = self.fuzz_campaigns.entries("campaigns");
        let campaign =
            campaigns.find(|(_, campaign)| campaign.texts("runs").iter().any(|run| run == folder));
        format!("{}:{seed}", campaign.map_or(folder, |(name, _)| name))
    }

    /// The finding that a failing campaign run is an instance of. Messages alone link nothing: a wrong link hides a bug.
    pub fn finding_of(&self, run: &Run, place: &Place, outcome: Outcome) -> Option<&Entry> {
        let compile_timeout = outcome == Outcome::Timeout && run.last_stage() == Stage::Build;
        self.entries.iter().find(|entry| {
            let lists = |key: &str, value: &str| {
                entry.fields.texts(key).iter().any(|listed| listed == value)
            };
            let is_its_file = entry
                .file
                .strip_suffix(&run.program)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
            entry.toolchains.contains(&place.base)
                && (is_its_file
                    || entry
                        .programs
                        .iter()
                        .any(|pattern| pattern.matches(&run.program)))
                && run.lang.is_none_or(|lang| lang == entry.lang)
                && lists("modes", &place.mode)
                && lists("arch", &place.arch)
                && match entry.fields.text("outcome").as_str() {
                    "ice" => outcome == Outcome::Ice,
                    "rejected" => outcome == Outcome::Rejected,
                    "accepted_ignored" => outcome == Outcome::Unsupported,
                    "wrong_answer" | "fell_back_to_host" => {
                        matches!(outcome, Outcome::WrongAnswer | Outcome::HostFallback)
                    }
                    "timeout" if self.cases.of(entry).is_compile_timeout() => compile_timeout,
                    _ => {
                        matches!(
                            outcome,
                            Outcome::Crash | Outcome::RunError | Outcome::Timeout
                        ) && !compile_timeout
                    }
                }
        })
    }
}

impl Entry {
    fn new(fields: Value, catalog: &Catalog) -> Self {
        let file = fields.text("file");
        Self {
            name: file
                .rsplit_once('.')
                .map_or(file.as_str(), |(name, _)| name)
                .into(),
            lang: Lang::from_word(&fields.text("lang"))
                .or(Lang::of_file(&file))
                .unwrap_or(Lang::Fortran),
            programs: fields
                .texts("programs")
                .iter()
                .map(|pattern| WildMatch::new(pattern))
                .collect(),
            toolchains: fields
                .texts("toolchains")
                .iter()
                .map(|id| catalog.base_of(id))
                .collect(),
            file,
            fields,
        }
    }

    pub fn stem(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or(&self.name)
    }
}

/// Reduced fuzz programs are findings by their header alone.
fn unlisted_fuzz_findings(root: &Path) -> Vec<Value> {
    let entry = |path: PathBuf| {
        let text = watch::read_text(&path).ok()?;
        let (toolchain, failure) = (
            finding_file::header_line(&text, "toolchain")?,
            finding_file::header_line(&text, "failure")?,
        );
        let others = finding_file::header_line(&text, "also fails on").unwrap_or("");
        let toolchains = [toolchain]
            .into_iter()
            .chain(others.split([',', ' ']))
            .filter(|id| !id.is_empty())
            .collect_vec();
        let (class, message) = failure.split_once(' ').unwrap_or((failure, ""));
        let outcome = super::outcome::from_class(class, message.trim_start_matches('('));
        Some(
            json!({"file": format!("fuzz/{}", path.file_name()?.to_str()?), "toolchains": toolchains, "outcome": outcome, "message": message}),
        )
    };
    files_in(&root.join("data/findings/fuzz"), ".f90")
        .into_iter()
        .filter_map(entry)
        .collect()
}

/// The files of a folder whose names end so, in name order.
pub fn files_in(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    paths
        .filter(|path| path.to_string_lossy().ends_with(ending))
        .sorted()
        .collect()
}

/// Null if the file is absent or broken.
pub fn read_yaml(path: &Path, problems: &mut Vec<Problem>) -> Value {
    read_with(path, problems, |text| {
        serde_saphyr::from_str(text).map_err(|error| {
            let line = error.location().map(|place| place.line() as u32);
            Problem::new(
                path,
                line,
                error.to_string().lines().next().unwrap_or("not valid YAML"),
            )
        })
    })
}

pub fn read_json(path: &Path, problems: &mut Vec<Problem>) -> Value {
    read_with(path, problems, |text| {
        serde_json::from_str(&json::repair(text.as_bytes())).map_err(|error| {
            Problem::new(path, Some(error.line() as u32), json::without_place(&error))
        })
    })
}

fn read_with(
    path: &Path,
    problems: &mut Vec<Problem>,
    parse: impl Fn(&str) -> Result<Value, Problem>,
) -> Value {
    let value =
        watch::read_small(path).and_then(|text| text.map_or(Ok(Value::Null), |text| parse(&text)));
    value.unwrap_or_else(|problem| {
        problems.push(problem);
        Value::Null
    })
}

/// The rows of a JSONL file that can be read, and whether that was all of them.
pub fn read_rows(path: &Path) -> (Vec<Value>, bool) {
    let Ok(text) = watch::read_text(path) else {
        return (Vec::new(), false);
    };
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    let parse = |line: &str| {
        serde_json::from_str(line).or_else(|_| serde_json::from_str(&json::repair(line.as_bytes())))
    };
    let (rows, errors): (Vec<Value>, Vec<_>) = lines.map(parse).partition_result();
    (rows, errors.is_empty())
}
