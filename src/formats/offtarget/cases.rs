//! Check cases: what counts as correct for a finding, and what counts as its symptom.

use super::{
    checkout::IndexEntry,
    files::read_json,
    pattern::{CasePattern, Obs},
};
use crate::{
    formats::json::Fields,
    model::{Expectation, Model, Problem},
    text::non_empty,
};
use foldhash::HashMap;
use serde_json::Value;
use std::path::Path;

/// All the check cases of an OffTarget checkout.
#[derive(Default)]
pub struct Cases {
    all: Vec<CheckCase>,
    by_id: HashMap<String, usize>,
    by_finding: HashMap<String, usize>,
}

/// What OffTarget counts as correct for one finding, and what as its symptom.
pub struct CheckCase {
    pub id: String,
    pub fields: Value,
    /// Whether a finding's matrix is made from this case's rows.
    pub has_finding: bool,
    /// The patterns for the reproducer and for its control, or why they could not be read.
    repro: Result<Patterns, String>,
    control: Result<Patterns, String>,
}

struct Patterns {
    expected: Vec<CasePattern>,
    symptoms: Vec<CasePattern>,
}

/// What a case makes of one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    NotApplicable,
    HarnessError,
    Pass,
    Reproduced,
    Other,
    /// The case is broken, so nothing can be said.
    Unreadable,
}

impl Class {
    /// Whether the program got as far as showing anything.
    pub fn is_decided(self) -> bool {
        !matches!(self, Self::NotApplicable | Self::HarnessError)
    }
}

impl Cases {
    pub fn load(root: &Path, entries: &[IndexEntry], problems: &mut Vec<Problem>) -> Self {
        let mut cases = Self::default();
        let mut all_files_read = true;
        for name in ["cases.json", "cases-site.json"] {
            let file = root.join("data/vendor/checks").join(name);
            let problems_before = problems.len();
            let listed = read_list(&file, problems);
            all_files_read &= problems.len() == problems_before;

            for case in listed.into_iter().map(CheckCase::new) {
                if let Some(cause) = case.mistake() {
                    let cause = format!("case {}: {cause}", case.id);
                    problems.push(Problem::new(&file, None, cause));
                }
                cases.add(case);
            }
        }

        for entry in entries {
            let position = cases.written_for(entry).unwrap_or_else(|| {
                let mut derived = CheckCase::new(derive_fields(entry));
                if !all_files_read {
                    derived.repro = Err("its real case may be in the broken file".into());
                }
                cases.add(derived)
            });
            cases.all[position].has_finding = true;
            cases.by_finding.insert(entry.name.clone(), position);
        }
        cases
    }

    pub fn get(&self, id: &str) -> Option<&CheckCase> {
        self.by_id.get(id).map(|&position| &self.all[position])
    }

    pub fn of(&self, entry: &IndexEntry) -> &CheckCase {
        &self.all[self.by_finding[&entry.name]]
    }

    fn add(&mut self, case: CheckCase) -> usize {
        let position = self.all.len();
        self.by_id.entry(case.id.clone()).or_insert(position);
        self.all.push(case);
        position
    }

    /// Of the cases that name a finding, the one called after it, or else the first.
    fn written_for(&self, entry: &IndexEntry) -> Option<usize> {
        let names_it = |case: &CheckCase| case.fields.text("finding") == entry.file;
        let called_after_it = self
            .all
            .iter()
            .position(|case| names_it(case) && case.id == entry.stem());
        called_after_it.or_else(|| self.all.iter().position(names_it))
    }
}

fn read_list(file: &Path, problems: &mut Vec<Problem>) -> Vec<Value> {
    match read_json(file, problems) {
        Value::Array(cases) => cases,
        Value::Null => Vec::new(),
        _ => {
            problems.push(Problem::new(file, None, "not a list of cases"));
            Vec::new()
        }
    }
}

/// The case that upstream makes up for a finding that has none.
fn derive_fields(entry: &IndexEntry) -> Value {
    let expect = match entry.fields.optional("expected") {
        Some(text) => format!("out:{text}"),
        None => "ok".into(),
    };
    let symptom = match entry.fields.text("outcome").as_str() {
        "rejected" | "ice" => "compile:.",
        "crash" | "run_error" => "crash:",
        "timeout" => "runhang",
        _ => "wrong",
    };
    let is_openacc = entry.stem().split('-').any(|word| word == "acc");

    let mut fields = Value::Null;
    fields["id"] = format!("site-{}", entry.flat_name()).into();
    fields["finding"] = entry.file.as_str().into();
    fields["affected"] = entry.fields["toolchains"].clone();
    fields["expect"] = expect.into();
    fields["model"] = if is_openacc { "acc" } else { "omp" }.into();
    fields["symptom"] = symptom.into();
    fields
}

impl CheckCase {
    fn new(fields: Value) -> Self {
        Self {
            id: fields.text("id"),
            has_finding: false,
            repro: Patterns::read(&fields, ""),
            control: Patterns::read(&fields, "control_"),
            fields,
        }
    }

    fn mistake(&self) -> Option<&String> {
        self.repro.as_ref().err().or(self.control.as_ref().err())
    }

    pub fn model(&self) -> Model {
        Model::from_word(&self.fields.text("model")).unwrap_or(Model::Openmp)
    }

    pub fn is_compile_timeout(&self) -> bool {
        self.fields
            .texts("symptom")
            .iter()
            .any(|symptom| symptom == "hang")
    }

    /// For a control, a key `control_X` replaces `X`.
    pub fn fields_of_control(&self) -> Value {
        let mut fields = self.fields.clone();
        for (key, value) in self.fields.as_object().into_iter().flatten() {
            if let Some(replaced) = key.strip_prefix("control_") {
                fields[replaced] = value.clone();
            }
        }
        fields
    }

    pub fn classify(&self, row: &Value) -> Class {
        let obs = Obs::of(row);
        if obs.ended_with("NOT_APPLICABLE") {
            return Class::NotApplicable;
        }
        if obs.ended_with("HARNESS_ERROR") || obs.whole.is_empty() {
            return Class::HarnessError;
        }

        let patterns = if row["variant"] == "control" {
            &self.control
        } else {
            &self.repro
        };
        let class = patterns
            .as_ref()
            .ok()
            .and_then(|patterns| patterns.classify(obs));
        class.unwrap_or(Class::Unreadable)
    }
}

/// The text that a correct run prints, if the case asks for plain text.
pub fn expected_text(fields: &Value) -> Option<String> {
    non_empty(fields["expect"].as_str()?.strip_prefix("out:")?)
}

/// What a correct run looks like, if the case asks for more than `ok` or plain text.
pub fn expectations(fields: &Value) -> Vec<Expectation> {
    let written = fields.texts("expect");
    if written == ["ok"] || expected_text(fields).is_some() {
        return Vec::new();
    }

    let patterns = written
        .iter()
        .filter_map(|text| CasePattern::parse(text).ok());
    patterns
        .filter_map(|pattern| pattern.to_expectation())
        .collect()
}

impl Patterns {
    /// A key with the prefix comes before the same key without it.
    fn read(fields: &Value, prefix: &str) -> Result<Self, String> {
        let written = |key: &str| {
            let own = fields.texts(&format!("{prefix}{key}"));
            if own.is_empty() {
                fields.texts(key)
            } else {
                own
            }
        };
        let parse_all = |texts: Vec<String>| -> Result<Vec<CasePattern>, String> {
            texts.iter().map(|text| CasePattern::parse(text)).collect()
        };

        let mut expected = written("expect");
        if expected.is_empty() {
            expected.push("ok".into());
        }
        Ok(Self {
            expected: parse_all(expected)?,
            symptoms: parse_all(written("symptom"))?,
        })
    }

    /// None if a search gave up.
    fn classify(&self, obs: Obs) -> Option<Class> {
        for pattern in &self.expected {
            if pattern.matches(obs)? {
                return Some(Class::Pass);
            }
        }
        for pattern in &self.symptoms {
            if pattern.matches(obs)? {
                return Some(Class::Reproduced);
            }
        }

        Some(Class::Other)
    }
}
