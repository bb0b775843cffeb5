//! An OffTarget checkout: its catalogs, its curated findings and every dialect of its rows.
//!
//! "Upstream" in this folder means OffTarget's own tools, whose pages we have to agree with.

mod cases;
mod catalog;
mod checkout;
mod commands;
mod companions;
mod evidence;
mod files;
mod finding_file;
mod findings;
mod legality;
mod matrix;
mod outcome;
mod pattern;
mod rows;
mod status;

pub use companions::affected_folder;

use super::ParseError;
use crate::model::{Curation, Run};
use checkout::Checkout;
use companions::Companions;
use foldhash::HashMap;
use itertools::Itertools;
use parking_lot::Mutex;
use serde_json::Value;
use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

/// A folder that has one of these is a checkout.
const MARKERS: [&str; 2] = ["catalog/toolchains.yaml", "data/findings/index.yaml"];

/// What a checkout's curated findings are made from.
const CURATION_INPUTS: [&str; 7] = [
    "catalog",
    "data/findings",
    "data/vendor/checks/results-compact",
    "data/vendor/checks/results-site",
    "data/vendor/checks/cases.json",
    "data/vendor/checks/cases-site.json",
    "site/inputs/citations.json",
];

/// The checkout, if any, that a folder lies in.
type ByFolder = HashMap<PathBuf, Option<Arc<Checkout>>>;

/// The checkouts around the files seen so far.
#[derive(Default)]
pub struct Checkouts {
    by_folder: Mutex<ByFolder>,
}

impl Checkouts {
    pub fn context_of(&self, file: &Path) -> Arc<FileContext> {
        let checkout = file
            .parent()
            .and_then(|folder| checkout_around(folder, &mut self.by_folder.lock()));
        Arc::new(FileContext {
            file: file.into(),
            checkout: checkout.unwrap_or_default(),
            companions: OnceLock::new(),
        })
    }

    pub fn curation(&self, opened: &[PathBuf]) -> Curation {
        let mut curation = Curation::default();
        for checkout in self.all() {
            let layout = checkout.catalog.layout();
            curation.layout.rows.extend(layout.rows);
            curation.layout.targets.extend(layout.targets);
            curation.problems.extend(checkout.problems.iter().cloned());

            let findings = findings::read(&checkout, opened, &mut curation.problems);
            curation.findings.extend(findings.into_iter().map(Arc::new));
        }

        // Two copies of one checkout have the same findings.
        let findings = curation.findings.into_iter();
        curation.findings = findings.unique_by(|finding| finding.name.clone()).collect();
        curation
    }

    pub fn inputs(&self) -> Vec<PathBuf> {
        let mut inputs = Vec::new();
        for checkout in self.all() {
            inputs.extend(CURATION_INPUTS.map(|input| checkout.root.join(input)));
        }
        inputs
    }

    fn all(&self) -> Vec<Arc<Checkout>> {
        let mut all = self
            .by_folder
            .lock()
            .values()
            .flatten()
            .cloned()
            .collect_vec();
        all.sort_by(|a, b| a.root.cmp(&b.root));
        all.dedup_by(|a, b| a.root == b.root);
        all
    }
}

fn checkout_around(folder: &Path, known: &mut ByFolder) -> Option<Arc<Checkout>> {
    if let Some(checkout) = known.get(folder) {
        return checkout.clone();
    }

    let checkout = if MARKERS.iter().any(|file| folder.join(file).exists()) {
        Some(Arc::new(Checkout::load(folder)))
    } else {
        folder
            .parent()
            .and_then(|parent| checkout_around(parent, known))
    };
    known.insert(folder.into(), checkout.clone());
    checkout
}

/// What the rows of one file depend on.
pub struct FileContext {
    file: PathBuf,
    /// Empty for results that lie in no checkout.
    checkout: Arc<Checkout>,
    companions: OnceLock<Companions>,
}

impl FileContext {
    pub fn read_row(&self, row: &Value) -> Result<Vec<Run>, ParseError> {
        rows::read(self, row)
    }

    /// Why the whole file is to be left alone, if it is.
    pub fn reason_to_pass_over(&self) -> Option<&'static str> {
        if self.checkout.exists()
            && let Ok(inside) = self.file.strip_prefix(&self.checkout.root)
        {
            if inside.starts_with("data/vendor/checks/results") {
                return Some("check rows before packing; the packed copies count");
            }
            let is_json = inside.extension().is_some_and(|ending| ending == "json");
            if is_json && (inside.starts_with("data") || inside.starts_with("site")) {
                return Some("part of the checkout's curated findings");
            }
        }

        let is_of_reducer = self
            .file
            .components()
            .any(|part| part.as_os_str() == "reduce");
        if is_of_reducer && self.file.to_string_lossy().contains("/candidates.jsonl") {
            return Some("the reducer's candidates, which are steps and not programs");
        }

        if self.file.ends_with("programs.jsonl") && self.companions().repeats_other_folders {
            return Some("a merged fuzz folder; the folders that it repeats count");
        }
        None
    }

    fn companions(&self) -> &Companions {
        self.companions.get_or_init(|| Companions::load(&self.file))
    }

    fn folder_name(&self) -> String {
        let name = self.file.parent().and_then(Path::file_name);
        name.unwrap_or_default().to_string_lossy().into()
    }
}
