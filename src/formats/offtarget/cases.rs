//! Check cases: what counts as correct for a finding, and what as its symptom.

use super::checkout::{Entry, read_json};
use crate::{
    formats::json::Fields,
    model::{Model, Problem},
};
use fancy_regex::Regex;
use foldhash::HashMap;
use serde_json::{Value, json};
use std::path::Path;

#[derive(Default)]
pub struct Cases {
    all: Vec<Case>,
    by_id: HashMap<String, usize>,
    by_finding: HashMap<String, usize>,
}

pub struct Case {
    pub id: String,
    pub fields: Value,
    /// The name of the finding whose matrix this case gives, if it gives one.
    pub finding: Option<String>,
    /// None if they could not be read.
    repro: Option<Patterns>,
    control: Option<Patterns>,
}

struct Patterns {
    expect: Vec<Pattern>,
    symptoms: Vec<Pattern>,
}

struct Pattern {
    kind: String,
    argument: String,
    regex: Option<Regex>,
}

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

impl Cases {
    pub fn load(root: &Path, entries: &[Entry], problems: &mut Vec<Problem>) -> Self {
        let mut cases = Self::default();
        let mut all_read = true;
        for file in
            ["cases.json", "cases-site.json"].map(|name| root.join("data/vendor/checks").join(name))
        {
            let known = problems.len();
            let listed = read_json(&file, problems);
            if !listed.is_null() && !listed.is_array() {
                problems.push(Problem::new(&file, None, "not a list of cases"));
            }
            all_read &= problems.len() == known;
            for fields in listed.as_array().into_iter().flatten() {
                cases.add(fields.clone(), &mut |cause| {
                    problems.push(Problem::new(&file, None, cause))
                });
            }
        }
        for entry in entries {
            let naming = || {
                cases
                    .all
                    .iter()
                    .enumerate()
                    .filter(|(_, case)| case.fields.text("finding") == entry.file)
            };
            let number = naming()
                .find(|(_, case)| case.id == entry.stem())
                .or(naming().next())
                .map(|(number, _)| number);
            let number = number.unwrap_or_else(|| {
                let number = cases.add(derive(entry), &mut |_| ());
                // Its real case may be in the broken file, and stricter.
                cases.all[number].repro.take_if(|_| !all_read);
                number
            });
            cases.all[number].finding = Some(entry.name.clone());
            cases.by_finding.insert(entry.name.clone(), number);
        }
        cases
    }

    fn add(&mut self, fields: Value, complain: &mut dyn FnMut(String)) -> usize {
        let id = fields.text("id");
        let patterns = |prefix: &str| {
            let read = |key: &str, default: &[&str]| {
                let written = [format!("{prefix}{key}"), key.into()]
                    .iter()
                    .map(|key| fields.texts(key))
                    .find(|texts| !texts.is_empty());
                let written =
                    written.unwrap_or_else(|| default.iter().map(ToString::to_string).collect());
                written
                    .iter()
                    .map(|text| Pattern::parse(text))
                    .collect::<Result<Vec<_>, _>>()
            };
            Ok::<_, String>(Patterns {
                expect: read("expect", &["ok"])?,
                symptoms: read("symptom", &[])?,
            })
        };
        let (repro, control) = (patterns(""), patterns("control_"));
        if let Some(cause) = repro.as_ref().err().or(control.as_ref().err()) {
            complain(format!("case {id}: {cause}"));
        }
        self.by_id.entry(id.clone()).or_insert(self.all.len());
        self.all.push(Case {
            id,
            fields,
            finding: None,
            repro: repro.ok(),
            control: control.ok(),
        });
        self.all.len() - 1
    }

    pub fn get(&self, id: &str) -> Option<&Case> {
        self.by_id.get(id).map(|&number| &self.all[number])
    }

    pub fn of(&self, entry: &Entry) -> &Case {
        &self.all[self.by_finding[&entry.name]]
    }
}

fn derive(entry: &Entry) -> Value {
    let expected = entry.fields.text("expected");
    json!({
        "id": format!("site-{}", entry.name.replace('/', "--")),
        "finding": entry.file,
        "affected": entry.fields["toolchains"],
        "expect": if expected.is_empty() { "ok".into() } else { format!("out:{expected}") },
        "model": if entry.stem().split('-').any(|word| word == "acc") { "acc" } else { "omp" },
        "symptom": match entry.fields.text("outcome").as_str() {
            "rejected" | "ice" => "compile:.",
            "crash" | "run_error" => "crash:",
            "timeout" => "runhang",
            _ => "wrong",
        },
    })
}

impl Case {
    pub fn model(&self) -> Model {
        Model::from_word(&self.fields.text("model")).unwrap_or(Model::Openmp)
    }

    pub fn is_compile_timeout(&self) -> bool {
        self.fields
            .texts("symptom")
            .iter()
            .any(|symptom| symptom == "hang")
    }

    /// The text that a correct run prints, if the case asks for plain text.
    pub fn expected_text(&self) -> &str {
        self.fields["expect"]
            .as_str()
            .and_then(|expect| expect.strip_prefix("out:"))
            .unwrap_or("")
    }

    pub fn classify(&self, row: &Value) -> Class {
        let obs = row["obs"].as_str().unwrap_or("");
        let patterns = if row["variant"] == "control" {
            &self.control
        } else {
            &self.repro
        };
        let any = |patterns: &[Pattern]| {
            patterns
                .iter()
                .try_fold(false, |any, pattern| Some(any || pattern.matches(obs)?))
        };
        match patterns
            .as_ref()
            .map(|patterns| (any(&patterns.expect), any(&patterns.symptoms)))
        {
            _ if obs.starts_with("NOT_APPLICABLE") => Class::NotApplicable,
            _ if obs.starts_with("HARNESS_ERROR") || obs.is_empty() => Class::HarnessError,
            Some((Some(true), _)) => Class::Pass,
            Some((Some(false), Some(true))) => Class::Reproduced,
            Some((Some(false), Some(false))) => Class::Other,
            _ => Class::Unreadable,
        }
    }
}

impl Pattern {
    fn parse(text: &str) -> Result<Self, String> {
        let (kind, argument) = text.split_once(':').unwrap_or((text, ""));
        let regex = match kind {
            "ok" | "out" | "hang" | "runhang" => None,
            "outre" | "compile" | "crash" | "re" | "wrong" if argument.is_empty() => None,
            "outre" | "compile" | "crash" | "re" | "wrong" => Some(
                Regex::new(&from_python(argument))
                    .map_err(|error| format!("pattern {text:?}: {error}"))?,
            ),
            _ => return Err(format!("pattern {text:?} is of an unknown kind")),
        };
        Ok(Self {
            kind: kind.into(),
            argument: argument.into(),
            regex,
        })
    }

    /// None if the search gave up.
    fn matches(&self, obs: &str) -> Option<bool> {
        let (stage, body) = obs.split_once('\n').unwrap_or((obs, ""));
        let found = |text: &str| {
            self.regex
                .as_ref()
                .map_or(Some(true), |regex| regex.is_match(text).ok())
        };
        let at = |name: &str| stage.starts_with(name);
        Some(match self.kind.as_str() {
            "ok" => at("RUN_OK") && !body.contains("check=fail"),
            "out" => at("RUN_OK") && body.contains(&self.argument),
            "outre" => at("RUN_OK") && found(body)?,
            "compile" => at("COMPILE_FAIL") && found(body)?,
            "crash" => at("RUN_FAIL") && (self.argument == "." || found(body)?),
            "hang" => at("COMPILE_TIMEOUT"),
            "runhang" => at("RUN_TIMEOUT"),
            "re" => found(obs)?,
            _ => (at("RUN_OK") || (at("RUN_FAIL") && !stage.contains("signal="))) && found(obs)?,
        })
    }
}

/// Python's `$` also matches before a final newline, its `\Z` is the end, and it lets any punctuation be escaped.
fn from_python(pattern: &str) -> String {
    let multi_line = crate::text::regex!(r"\(\?[a-z]*m").is_match(pattern);
    let translate = |token: &regex::Captures| match &token[0] {
        "$" if !multi_line => r"(?=\n?\z)".into(),
        r"\Z" => r"\z".into(),
        escaped @ (r"\ " | r"\<" | r"\>" | r"\'" | r#"\""#) => escaped[1..].into(),
        other => other.to_owned(),
    };
    format!(
        "(?s){}",
        crate::text::regex!(r"(?s)\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\$")
            .replace_all(pattern, translate)
    )
}
