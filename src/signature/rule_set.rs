//! Loads the rules in force: the user's and the site's own, and then the built-in ones.

use super::{
    rule::{Rank, Rule, RuleSpec},
    search::{Searcher, Sought},
    triggers::Triggers,
};
use crate::{
    config::parse_toml,
    model::{Problem, Stage},
    text, toolchain,
};

use include_dir::{Dir, include_dir};
use indexmap::IndexMap;
use itertools::Itertools;
use regex::RegexSet;
use serde::Deserialize;
use std::{path::PathBuf, sync::OnceLock};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/signature/rules");

const DIGEST_LENGTH: usize = 12;

/// All the signature rules that are in force.
#[derive(Debug)]
pub struct Rules {
    /// On one line, the first rule that matches wins.
    pub(super) all: Vec<Rule>,
    pub(super) triggers: Triggers,
    chatter_patterns: Vec<String>,
    chatter: OnceLock<RegexSet>,
    /// Changes whenever signatures may. Marks record it.
    pub digest: String,
}

/// The text of a file of rules or of knowledge, with its path.
#[derive(Clone, Debug, PartialEq)]
pub struct RuleFile {
    pub path: PathBuf,
    pub text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleTables {
    /// Patterns for lines that are never a message.
    #[serde(default)]
    chatter: Vec<String>,
    #[serde(default, rename = "rule")]
    rules: Vec<toml::Spanned<RuleSpec>>,
}

impl Rules {
    pub fn built_in() -> Self {
        Self::with(&[]).expect("valid built-in rules")
    }

    /// The built-in rules, with the user's own before them. A rule replaces any later one of its
    /// name.
    pub fn with(own_files: &[RuleFile]) -> Result<Self, Problem> {
        for file in own_files {
            file.validate()?;
        }

        let files = [own_files, &built_in_files()].concat();
        let rules = Self::compile(&files)?;

        for file in own_files {
            file.check_examples(&rules)?;
        }
        Ok(rules)
    }

    fn compile(files: &[RuleFile]) -> Result<Self, Problem> {
        let mut by_name = IndexMap::new();
        let mut chatter_patterns = Vec::new();
        for file in files {
            let content = file.parse()?;
            chatter_patterns.extend(content.chatter);
            for spec in content.rules {
                let rule = file.build_rule(spec)?;
                by_name.entry(rule.spec.name.clone()).or_insert(rule);
            }
        }

        let mut triggers = Triggers::default();
        for (position, rule) in by_name.values().enumerate() {
            for trigger in &rule.spec.contains {
                triggers.add(trigger, position);
            }
        }

        let all_text = files.iter().map(|file| &file.text).join("\n");
        let digest =
            text::sha256(all_text + &super::vocabulary::all_text() + env!("CARGO_PKG_VERSION"));
        Ok(Self {
            triggers,

            all: by_name.into_values().collect(),
            chatter_patterns,
            chatter: OnceLock::new(),
            digest: digest[..DIGEST_LENGTH].into(),
        })
    }

    pub(super) fn named(&self, name: &str) -> Option<&Rule> {
        self.all.iter().find(|rule| rule.spec.name == name)
    }

    pub(super) fn is_chatter(&self, line: &str) -> bool {
        let chatter = self
            .chatter
            .get_or_init(|| RegexSet::new(&self.chatter_patterns).expect("checked on loading"));
        line.trim().is_empty() || chatter.is_match(line)
    }

    /// Says what is wrong with the first of a rule's examples that it does not get right.
    pub(super) fn check_examples(&self, rule: &Rule) -> Result<(), String> {
        let stage = rule.spec.stage.unwrap_or(Stage::Run);
        let sought = match rule.spec.rank {
            Rank::NotOffloaded => Sought::NotOffloaded,
            _ => Sought::Failure,
        };

        for example in &rule.spec.examples {
            let text = &example.text;
            let Some(found) = Searcher::new(self).search(text, stage, sought) else {
                return Err(format!("no rule matches the example {text:?}"));
            };

            let winner = &found.rule.spec.name;
            if *winner != rule.spec.name {
                return Err(format!("rule {winner} takes the example {text:?}"));
            }

            // An example may give its title with placeholders for the numbers and names in it.
            let title = &found.signature.title;
            if *title != example.title && found.signature.general_title != example.title {
                return Err(format!(
                    "an example's title is {title:?}, not {:?}",
                    example.title
                ));
            }
        }
        Ok(())
    }
}

/// The general grammar comes last, so that a vendor's own rule wins over it.
fn built_in_files() -> Vec<RuleFile> {
    let mut names = vec!["system", "mpi", "linkers"];
    names.extend(toolchain::vendors().iter().map(|vendor| &*vendor.name));
    names.push("general");

    let mut files = Vec::new();
    for name in names {
        if let Some(file) = BUILT_IN.get_file(format!("{name}.toml")) {
            files.push(RuleFile {
                path: format!("built-in {name}.toml").into(),
                text: String::from_utf8_lossy(file.contents()).into(),
            });
        }
    }
    files
}

impl RuleFile {
    fn parse(&self) -> Result<RuleTables, Problem> {
        parse_toml(&self.path, &self.text)
    }

    fn build_rule(&self, spec: toml::Spanned<RuleSpec>) -> Result<Rule, Problem> {
        let mistake = self.mistake_in(&spec);
        Rule::new(spec.into_inner(), &self.path.to_string_lossy()).map_err(mistake)
    }

    /// Compiles every pattern. Tests do that for the built-in files, so start-up need not.
    fn validate(&self) -> Result<(), Problem> {
        let content = self.parse()?;
        if let Err(error) = RegexSet::new(&content.chatter) {
            let cause = text::one_line(&error.to_string());
            return Err(Problem::new(&self.path, None, format!("chatter: {cause}")));
        }

        for spec in content.rules {
            let mistake = self.mistake_in(&spec);
            self.build_rule(spec)?.validate().map_err(mistake)?;
        }
        Ok(())
    }

    fn check_examples(&self, rules: &Rules) -> Result<(), Problem> {
        for spec in self.parse()?.rules {
            if let Some(rule) = rules.named(&spec.get_ref().name) {
                rules.check_examples(rule).map_err(self.mistake_in(&spec))?;
            }
        }
        Ok(())
    }

    /// Turns a cause into a problem that names the rule and its line.
    fn mistake_in(&self, spec: &toml::Spanned<RuleSpec>) -> impl Fn(String) -> Problem + use<'_> {
        let name = spec.get_ref().name.clone();
        let offset = spec.span().start;
        move |cause| self.mistake_at(offset, format!("rule {name}: {cause}"))
    }

    pub fn mistake_at(&self, offset: usize, cause: String) -> Problem {
        let line = text::line_number(&self.text, offset);
        Problem::new(&self.path, Some(line), cause)
    }
}
