//! Puts together a checkout's curated findings from its index, files, reviews and check rows.

use super::{
    cases,
    cases::CheckCase,
    checkout::{Checkout, IndexEntry},
    evidence::{CheckRows, CheckSubject},
    files::read_json,
    finding_file::FindingFile,
    legality::{self, Generation},
    status,
};
use crate::{
    formats::json::Fields,
    model::{
        CellState, ControlResult, CuratedCell, CuratedControl, CuratedFinding, CuratedNote,
        Offload, Outcome, Problem, Program,
    },
    text::{self, non_empty},
    watch,
};
use foldhash::HashMap;
use itertools::Itertools;
use regex::regex;
use serde_json::Value;
use std::path::{Path, PathBuf};

/// How far `same_as` is followed, since findings may name each other in a circle.
const LONGEST_CHAIN: usize = 20;

/// All that the findings are made from.
struct Materials<'c> {
    checkout: &'c Checkout,
    /// `data/findings`.
    folder: PathBuf,
    is_outside: bool,
    check_rows: CheckRows<'c>,
    citations: Value,
    generation: Generation,
    /// Both by the finding's name.
    reviews: HashMap<&'c str, Value>,
    files: HashMap<&'c str, FindingFile>,
}

/// `opened` are the paths that the user asked for.
pub fn read(
    checkout: &Checkout,
    opened: &[PathBuf],
    problems: &mut Vec<Problem>,
) -> Vec<CuratedFinding> {
    let materials = Materials::load(checkout, opened, problems);
    checkout
        .entries
        .iter()
        .map(|entry| materials.finding(entry, problems))
        .collect()
}

impl<'c> Materials<'c> {
    fn load(checkout: &'c Checkout, opened: &[PathBuf], problems: &mut Vec<Problem>) -> Self {
        let folder = checkout.root.join("data/findings");
        let mut opened = opened.iter().flat_map(std::path::absolute);
        let citations = read_json(&checkout.root.join("site/inputs/citations.json"), problems);

        let mut reviews = HashMap::default();
        for entry in &checkout.entries {
            let path = folder.join(format!("reviews/{}.json", entry.flat_name()));
            reviews.insert(entry.name.as_str(), read_json(&path, problems));
        }

        let mut files = HashMap::default();
        for entry in &checkout.entries {
            let text = read_source(&folder.join(&entry.file), problems);
            files.insert(entry.name.as_str(), FindingFile::parse(&text));
        }

        Self {
            checkout,
            is_outside: !opened.any(|path| folder.starts_with(path)),
            folder,
            check_rows: CheckRows::load(checkout),
            citations,
            generation: Generation::of(reviews.values()),
            reviews,
            files,
        }
    }

    fn finding(&self, entry: &IndexEntry, problems: &mut Vec<Problem>) -> CuratedFinding {
        let file = &self.files[entry.name.as_str()];
        let review = &self.reviews[entry.name.as_str()];
        let case = self.checkout.cases.of(entry);
        let path = self.folder.join(&entry.file);

        let cells = self.check_rows.cells(entry, CheckSubject::Reproducer);
        let affected = self.check_rows.affected_compilers(case);
        let ruling = legality::read(review, &file.reviewed_text(), self.generation);
        let outcome = entry
            .outcome()
            .ours()
            .filter(|outcome| outcome.is_failure());

        CuratedFinding {
            name: entry.name.clone(),
            title: title(entry, file, &cells),
            summary: file.get("summary").unwrap_or_default().into(),
            outcome: outcome.unwrap_or(Outcome::WrongAnswer),
            program: reproducer(entry, case, file, &path),
            file: path,
            legality: ruling.legality,
            legality_words: ruling.words,
            statuses: status::statuses(&cells, &affected, file.get("disposition")),
            controls: self.controls(entry, file, problems),
            citations: self.citations.items(&entry.file).iter().map(cite).collect(),
            workaround: file.get("workaround").unwrap_or_default().into(),
            report: file.get("report").map(Into::into),
            is_hidden: file.get("hide") == Some("true"),
            notes: self.notes(file, review),
            cells,
            is_outside: self.is_outside,
        }
    }

    fn controls(
        &self,
        entry: &IndexEntry,
        file: &FindingFile,
        problems: &mut Vec<Problem>,
    ) -> Vec<CuratedControl> {
        let mut results = Vec::new();
        if self.checkout.cases.of(entry).fields.has("control") {
            for cell in self.check_rows.cells(entry, CheckSubject::Control) {
                let result = ControlResult {
                    toolchain: cell.toolchain,
                    state: cell.state,
                };
                if cell.decided > 0 && !results.contains(&result) {
                    results.push(result);
                }
            }
        }

        let mut controls = Vec::new();
        for line in file.all("control") {
            let (path, description) = line.split_once(' ').unwrap_or((line, ""));
            controls.push(CuratedControl {
                name: text::base_name(path).into(),
                description: description.into(),
                source_text: non_empty(read_source(&self.folder.join(path), problems)),
                results: results.clone(),
            });
        }
        controls
    }

    fn notes(&self, file: &FindingFile, review: &Value) -> Vec<CuratedNote> {
        let mut notes = Vec::new();
        let mut add = |heading: &str, text: Option<&str>| {
            if let Some(text) = text {
                notes.push(CuratedNote {
                    heading: heading.into(),
                    text: text.into(),
                });
            }
        };

        let next_in_chain = |name: &&str| self.files.get(*name)?.get("same_as");
        let chain = std::iter::successors(file.get("same_as"), next_in_chain);
        add("Same issue as", chain.take(LONGEST_CHAIN).last());
        add("Found in", file.get("found_in"));
        add("Report", file.get("report"));

        let readers = review.items("readers").iter();
        let reasons = readers
            .filter_map(|reader| reader.optional("reasoning"))
            .join("\n");
        add("The reviewers' reasons", non_empty(reasons).as_deref());

        if file.get("hide") == Some("true") {
            add("Publication", Some("hidden upstream"));
        }
        notes
    }
}

/// Empty if the file cannot be read.
fn read_source(path: &Path, problems: &mut Vec<Problem>) -> String {
    watch::read_text(path).unwrap_or_else(|error| {
        problems.push(Problem::new(path, None, error));
        String::new()
    })
}

fn reproducer(entry: &IndexEntry, case: &CheckCase, file: &FindingFile, path: &Path) -> Program {
    Program {
        name: case.id.clone(),
        source: Some(path.display().to_string()),
        source_text: non_empty(&file.program),
        lang: Some(entry.lang),
        model: Some(case.model()),
        offload: Some(Offload::Required),
        expected: cases::expected_text(&case.fields),
        expectations: cases::expectations(&case.fields),
        ..Program::default()
    }
}

fn title(entry: &IndexEntry, file: &FindingFile, cells: &[CuratedCell]) -> String {
    let Some(title) = file.get("title") else {
        return file.heading().unwrap_or(entry.stem()).into();
    };

    // Upstream's titles start with one driver, which misleads once several compilers fail.
    let failing = cells.iter().filter(|cell| cell.state == CellState::Fails);
    if failing.map(|cell| &cell.toolchain.compiler).all_equal() {
        return title.into();
    }
    without_driver(title)
}

fn without_driver(title: &str) -> String {
    let driver = regex!(
        r"(?x)^(?:/?(?:amdflang|amdclang|ftn|craycc|nvfortran|nvc|gfortran|gcc|flang|clang))+
        (?:\ -[\w=-]+(?:\ acc|\ omp)?)*:\ "
    );
    driver.replace(title, "").into()
}

/// Such as `OpenMP 5.2 §5.8.3: "..."`.
fn cite(citation: &Value) -> String {
    let mut cited = citation.text("text");
    if let Some(version) = citation.optional("version")
        && let Some(section) = cited.find('§')
    {
        cited = format!("{version} {}", &cited[section..]);
    }

    match citation.optional("quote") {
        Some(quote) => format!("{cited}: \"{quote}\""),
        None => cited,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_loses_its_drivers_and_their_flags() {
        for prefix in ["ftn: ", "ftn -fopenmp: ", "craycc/ftn: ", ""] {
            assert_eq!(without_driver(&format!("{prefix}map: lost")), "map: lost");
        }
    }
}
