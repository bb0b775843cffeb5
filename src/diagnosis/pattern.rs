//! A regular expression from a knowledge file.

use crate::text;
use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;
use std::sync::OnceLock;

/// A regular expression from a knowledge file. It is compiled on first use and knows only ASCII, so
/// that opening a campaign stays quick.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    text: String,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

/// What a pattern has found in a line.
pub struct PatternMatch {
    /// What the group named `word` has captured.
    pub word: Option<String>,
}

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        Self {
            text,
            compiled: OnceLock::new(),
        }
    }
}

impl Pattern {
    /// The same pattern, for a text that it has to match from start to end.
    pub fn whole(self) -> Self {
        Self::from(format!("^(?:{})$", self.text))
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex()
            .is_ok_and(|regex| regex.is_match(text.as_bytes()))
    }

    pub fn find(&self, text: &str) -> Option<PatternMatch> {
        // Most patterns do not match, and that is found without making room for captures.
        if !self.is_match(text) {
            return None;
        }

        let captures = self.regex().ok()?.captures(text.as_bytes())?;
        let word = captures
            .name("word")
            .map(|word| String::from_utf8_lossy(word.as_bytes()).into());
        Some(PatternMatch { word })
    }

    pub fn validate(&self) -> Result<(), String> {
        match self.regex() {
            Ok(_) => Ok(()),
            Err(error) => Err(format!(
                "bad pattern: {}",
                text::one_line(&error.to_string())
            )),
        }
    }

    fn regex(&self) -> Result<&Regex, &regex::Error> {
        let compile = || RegexBuilder::new(&self.text).unicode(false).build();
        self.compiled.get_or_init(compile).as_ref()
    }
}
