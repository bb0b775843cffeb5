//! One rule, as it is written and as it is run.

use super::{Kind, template::Template};
use crate::model::{Outcome, Stage};
use regex::Regex;
use serde::Deserialize;
use std::sync::OnceLock;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Written {
    pub name: String,
    /// The rule is tried only on lines that hold one of these.
    pub contains: Vec<String>,
    pub pattern: String,
    /// How many lines the pattern sees, from that one on.
    #[serde(default = "one")]
    pub lines: usize,
    pub stage: Option<Stage>,
    #[serde(default)]
    pub rank: Rank,
    /// Whether it also applies to warnings and notes.
    #[serde(default)]
    pub notices: bool,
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

fn one() -> usize {
    1
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    pub text: String,
    pub title: String,
}

crate::model::string_enum! {
    /// A line belongs to the first rule that matches it. The best rank decides; within it, the first line.
    #[derive(Default)]
    pub enum Rank {
        /// A crash site, or a kill, outranks the diagnostics before it.
        Crash,
        /// So does a crash that says no more than that.
        Banner,
        #[default]
        Error,
        /// Usually follows from another line.
        Consequence,
        /// Looks like an error, from a tool that we do not know.
        Guess,
        /// Never decides. It says that the program was not built for, or run on, a device.
        NotOffloaded,
    }
}

#[derive(Debug)]
pub struct Rule {
    pub written: Written,
    pub origin: String,
    pub title: Template,
    pub identity: Option<Template>,
    /// Compiled on first use, so that start-up does not pay for vendors that are absent.
    regex: OnceLock<Result<Regex, regex::Error>>,
}

impl Rule {
    pub fn new(written: Written, origin: &str) -> Result<Self, String> {
        if written.contains.is_empty()
            || written
                .contains
                .iter()
                .any(|text| text.is_empty() || text.contains('\n'))
        {
            return Err("`contains` needs at least one piece of text, each within one line".into());
        }
        if !(1..=40).contains(&written.lines) {
            return Err("`lines` must be from 1 to 40".into());
        }
        if written.outcome > Outcome::Environment && written.rank != Rank::NotOffloaded {
            return Err(format!(
                "a rule cannot turn a failure into `{}`",
                written.outcome
            ));
        }
        let title = Template::parse(&written.title)?;
        let identity = written
            .identity
            .as_deref()
            .map(Template::parse)
            .transpose()?;
        Ok(Self {
            written,
            origin: origin.into(),
            title,
            identity,
            regex: OnceLock::new(),
        })
    }

    pub fn regex(&self) -> Result<&Regex, &regex::Error> {
        self.regex
            .get_or_init(|| Regex::new(&self.written.pattern))
            .as_ref()
    }

    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        [&self.title].into_iter().chain(&self.identity)
    }

    /// Compiles the pattern, and sees that it has the captures that the templates name.
    pub fn validate(&self) -> Result<(), String> {
        let regex = self.regex().map_err(|error| {
            format!("bad pattern: {}", crate::text::one_line(&error.to_string()))
        })?;
        let defined = |name: &&str| {
            regex
                .capture_names()
                .flatten()
                .any(|defined| defined == *name)
        };
        match self
            .templates()
            .flat_map(Template::captures)
            .find(|name| !defined(name))
        {
            Some(name) => Err(format!("the pattern has no capture named {name}")),
            None => Ok(()),
        }
    }
}
