//! One signature rule, as it is written in a file and as it is run.

use super::{Kind, template::Template};
use crate::{
    model::{Outcome, Stage, string_enum},
    text,
};
use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;
use std::sync::OnceLock;

const MOST_LINES: usize = 40;

/// A pattern that turns a message into a signature, ready to be tried.
#[derive(Debug)]
pub struct Rule {
    pub spec: RuleSpec,
    /// The file that it came from.
    pub origin: String,
    pub title: Template,
    pub identity: Option<Template>,
    /// Compiled on first use, so that start-up does not pay for vendors that are absent.
    regex: OnceLock<Result<Regex, regex::Error>>,
}

/// A `[[rule]]` table.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleSpec {
    pub name: String,
    /// The rule is tried only on lines that hold one of these.
    pub contains: Vec<String>,
    pub pattern: String,
    /// How many lines the pattern sees, from that one on.
    #[serde(default = "one_line")]
    pub lines: usize,
    pub stage: Option<Stage>,
    #[serde(default)]
    pub rank: Rank,
    /// Whether it also applies to warnings and notes.
    #[serde(default)]
    pub notices: bool,
    /// Whether the message is about linking the device's code.
    #[serde(default)]
    pub device_link: bool,
    pub outcome: Outcome,
    pub kind: Kind,
    #[serde(default)]
    pub component: String,
    pub title: String,
    /// What makes two messages the same, where that is less than the title.
    pub identity: Option<String>,
    #[serde(default)]
    pub examples: Vec<Example>,
}

fn one_line() -> usize {
    1
}

/// A message that a rule has to match, and the title that it has to give.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    pub text: String,
    pub title: String,
}

string_enum! {
    /// How much a line tells. Of a log's lines the best rank decides, and within it the first line.
    #[derive(Default)]
    pub enum Rank {
        /// A crash site, or a kill. It outranks the diagnostics before it.
        Crash,
        /// A crash that does not say where it happened.
        Banner,
        #[default]
        Error,
        /// It usually follows from another line.
        Consequence,
        /// It looks like an error, from a tool that we do not know.
        Guess,
        /// It never decides. It says that the program was not built for, or run on, a device.
        NotOffloaded,
    }
}

impl Rule {
    pub fn new(spec: RuleSpec, origin: &str) -> Result<Self, String> {
        let is_usable = |trigger: &String| !trigger.is_empty() && !trigger.contains('\n');
        if spec.contains.is_empty() || !spec.contains.iter().all(is_usable) {
            return Err("`contains` needs at least one piece of text, each within one line".into());
        }
        if !(1..=MOST_LINES).contains(&spec.lines) {
            return Err(format!("`lines` must be from 1 to {MOST_LINES}"));
        }
        let hides_failure = matches!(spec.outcome, Outcome::Pass | Outcome::NoVerdict);
        if hides_failure && spec.rank != Rank::NotOffloaded {
            return Err(format!(
                "a rule cannot turn a failure into `{}`",
                spec.outcome
            ));
        }

        Ok(Self {
            title: Template::parse(&spec.title)?,
            identity: spec.identity.as_deref().map(Template::parse).transpose()?,
            spec,
            origin: origin.into(),
            regex: OnceLock::new(),
        })
    }

    pub fn regex(&self) -> Result<&Regex, &regex::Error> {
        self.regex
            .get_or_init(|| Regex::new(&self.spec.pattern))
            .as_ref()
    }

    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        [&self.title].into_iter().chain(&self.identity)
    }

    /// Compiles the pattern, and checks that it has the captures that the templates name.
    pub fn validate(&self) -> Result<(), String> {
        let regex = self
            .regex()
            .map_err(|error| format!("bad pattern: {}", text::one_line(&error.to_string())))?;

        for name in self.templates().flat_map(Template::captures) {
            if !regex.capture_names().contains(&Some(name)) {
                return Err(format!("the pattern has no capture named {name}"));
            }
        }
        Ok(())
    }
}
