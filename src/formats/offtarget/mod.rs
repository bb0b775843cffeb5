//! An OffTarget checkout: its catalogs, its curated findings and every dialect of its rows.

mod cases;
mod catalog;
mod checkout;
mod commands;
mod companions;
mod finding_file;
mod findings;
mod legality;
mod matrix;
mod outcome;
mod rows;

pub use companions::affects;

use super::Refusal;
use crate::model::{Declarations, Run};
use checkout::Checkout;
use companions::Companions;
use foldhash::HashMap;
use itertools::Itertools;
use serde_json::Value;
use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

/// The checkout, if any, that each folder seen so far lies in.
#[derive(Default)]
pub struct Shared(Mutex<HashMap<PathBuf, Option<Arc<Checkout>>>>);

impl Shared {
    pub fn reader(&self, file: &Path) -> Reader {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let checkout = file
            .parent()
            .and_then(|folder| checkout_of(folder, &mut known));
        Reader {
            file: file.into(),
            checkout: checkout.unwrap_or_default(),
            companions: OnceLock::new(),
        }
    }

    fn checkouts(&self) -> Vec<Arc<Checkout>> {
        let known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let all = known
            .values()
            .flatten()
            .cloned()
            .sorted_by(|a, b| a.root.cmp(&b.root));
        all.unique_by(|checkout| checkout.root.clone()).collect()
    }

    pub fn declarations(&self, opened: &[PathBuf]) -> Declarations {
        let mut all = Declarations::default();
        for checkout in self.checkouts() {
            let outside = !opened
                .iter()
                .flat_map(std::path::absolute)
                .any(|path| checkout.root.join("data/findings").starts_with(path));
            let (layout, mut problems) = (checkout.catalog.layout(), checkout.problems.clone());
            let declared = findings::declare(&checkout, outside, &mut problems);
            // Two copies of one checkout declare the same names.
            all.findings = all
                .findings
                .into_iter()
                .chain(declared.into_iter().map(Arc::new))
                .unique_by(|f| f.name.clone())
                .collect();
            all.layout.toolchains.extend(layout.toolchains);
            all.layout.targets.extend(layout.targets);
            all.problems.extend(problems);
        }
        all
    }

    pub fn inputs(&self) -> Vec<PathBuf> {
        let folders = [
            "catalog",
            "data/findings",
            "data/vendor/checks/results-compact",
            "data/vendor/checks/results-site",
        ];
        let files = [
            "data/vendor/checks/cases.json",
            "data/vendor/checks/cases-site.json",
            "site/inputs/citations.json",
        ];
        self.checkouts()
            .iter()
            .flat_map(|checkout| {
                folders
                    .iter()
                    .chain(&files)
                    .map(|path| checkout.root.join(path))
            })
            .collect()
    }
}

fn checkout_of(
    folder: &Path,
    known: &mut HashMap<PathBuf, Option<Arc<Checkout>>>,
) -> Option<Arc<Checkout>> {
    if let Some(answer) = known.get(folder) {
        return answer.clone();
    }
    let answer = match ["catalog/toolchains.yaml", "data/findings/index.yaml"]
        .iter()
        .any(|file| folder.join(file).exists())
    {
        true => Some(Arc::new(Checkout::load(folder))),
        false => folder
            .parent()
            .and_then(|parent| checkout_of(parent, known)),
    };
    known.insert(folder.into(), answer.clone());
    answer
}

/// What is needed to read the rows of one file.
pub struct Reader {
    file: PathBuf,
    /// Empty for results that lie in no checkout.
    checkout: Arc<Checkout>,
    companions: OnceLock<Companions>,
}

impl Reader {
    pub fn row(&self, row: &Value) -> Result<Vec<Run>, Refusal> {
        rows::read(self, row)
    }

    fn companions(&self) -> &Companions {
        self.companions.get_or_init(|| Companions::load(&self.file))
    }

    /// Why the whole file is to be left alone, if it is.
    pub fn passes_over(&self) -> Option<&'static str> {
        let inside = self
            .file
            .strip_prefix(&self.checkout.root)
            .ok()
            .filter(|_| self.checkout.exists());
        let is_json = self
            .file
            .extension()
            .is_some_and(|extension| extension == "json");
        if inside.is_some_and(|inside| inside.starts_with("data/vendor/checks/results")) {
            Some("check rows before packing; the packed copies count")
        } else if inside.is_some_and(|inside| {
            is_json && (inside.starts_with("data") || inside.starts_with("site"))
        }) {
            Some("part of the checkout's curated findings")
        } else if self.file.ends_with("programs.jsonl") && self.companions().repeats_other_folders {
            Some("a merged fuzz folder; the folders that it repeats count")
        } else {
            None
        }
    }
}
