//! Replaces what must not leave the site: secrets, and the names of people, projects and nodes.
//!
//! The same thing always gets the same placeholder. Placeholders are shell words, so that scrubbed
//! commands still run.

mod learn;

pub use learn::Exposure;

use crate::source::SourceFile;
use anyhow::{Context, Result};
use indexmap::IndexMap;
use itertools::Itertools;
use regex::{Captures, Regex, RegexBuilder, regex};
use std::{cmp::Reverse, ops::Range};

/// A shorter name inside a longer word is taken for chance.
const SHORTEST_NAME_IN_A_WORD: usize = 6;

/// The regex crate's default is too small for the nodes of a large campaign.
const PATTERN_SIZE_LIMIT: usize = 1 << 28;

/// Replaces secrets, and the names of people, projects and nodes, with placeholders.
#[derive(Default)]
pub struct Scrubber {
    /// By the text that they replace.
    placeholders: IndexMap<String, Placeholder>,
    /// It matches any of those texts.
    pattern: Option<Regex>,
}

/// A private text, and the placeholder that a draft has for it.
pub struct Replacement {
    /// A secret is not repeated here.
    pub original: String,
    pub placeholder: String,
}

struct Placeholder {
    kind: PrivateKind,
    text: String,
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
enum PrivateKind {
    /// What a pattern in the site's settings matches.
    Redacted,
    Secret,
    /// A short secret, which is replaced together with the name of its variable.
    Assignment,
    User,
    Project,
    Node,
    /// A home or scratch folder, which becomes a shell variable.
    Folder,
}

impl Scrubber {
    pub fn learn(exposure: &Exposure) -> Result<Self> {
        let placeholders = learn::placeholders(exposure);
        let pattern = pattern_for(&placeholders)
            .transpose()
            .context("there is too much to scrub")?;
        Ok(Self {
            pattern,
            placeholders,
        })
    }

    /// A file with nothing to scrub keeps its very bytes, whatever its encoding.
    pub fn scrub_file(&self, file: &SourceFile) -> Vec<u8> {
        let scrubbed = self.scrub(&file.text());
        if scrubbed == file.text() {
            file.bytes.clone()
        } else {
            scrubbed.into()
        }
    }

    pub fn scrub(&self, text: &str) -> String {
        let Some(pattern) = &self.pattern else {
            return text.into();
        };

        let replace = |found: &Captures| {
            if let Some(placeholder) = self.placeholder_at(text, found.get_match().range()) {
                return placeholder.text.clone();
            }

            // A folder that is only the start of another's name may still hold a user's name.
            match found[0].strip_prefix('/') {
                Some(rest) => format!("/{}", self.scrub(rest)),
                None => found[0].into(),
            }
        };
        pattern.replace_all(text, replace).into()
    }

    /// The replacements that show in a scrubbed text.
    pub fn used_in(&self, scrubbed: &str) -> Vec<Replacement> {
        let mut used = Vec::new();
        for (original, placeholder) in &self.placeholders {
            if !scrubbed.contains(&placeholder.text) {
                continue;
            }

            let original = match placeholder.kind {
                PrivateKind::Secret | PrivateKind::Assignment => "a secret".into(),
                _ => original.clone(),
            };
            used.push(Replacement {
                original,
                placeholder: placeholder.text.clone(),
            });
        }
        used
    }

    /// The placeholder for a match of the pattern, unless the match is part of something else.
    fn placeholder_at(&self, text: &str, range: Range<usize>) -> Option<&Placeholder> {
        let before = &text[..range.start];
        let after = &text[range.end..];
        let original = self.original_of(&text[range])?;
        let placeholder = &self.placeholders[original];

        let is_part_of_something_else = if placeholder.kind == PrivateKind::Folder {
            let follows_flag = regex!(r"-[ILB]$").is_match(before);
            let starts_earlier = before.ends_with(char::is_alphanumeric) && !follows_flag;
            starts_earlier || after.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        } else {
            let is_in_a_word =
                before.ends_with(char::is_alphabetic) || after.starts_with(char::is_alphabetic);
            placeholder.kind.is_name() && is_in_a_word && original.len() < SHORTEST_NAME_IN_A_WORD
        };
        (!is_part_of_something_else).then_some(placeholder)
    }

    /// A name may have matched in another case, or with its domain.
    fn original_of<'a>(&'a self, matched: &'a str) -> Option<&'a str> {
        if self.placeholders.contains_key(matched) {
            return Some(matched);
        }

        let lower_case = matched.to_lowercase();
        self.placeholders
            .keys()
            .filter(|original| lower_case.starts_with(*original))
            .max_by_key(|original| original.len())
            .map(String::as_str)
    }
}

impl PrivateKind {
    fn is_name(self) -> bool {
        matches!(self, Self::User | Self::Project | Self::Node)
    }
}

fn pattern_for(
    placeholders: &IndexMap<String, Placeholder>,
) -> Option<Result<Regex, regex::Error>> {
    if placeholders.is_empty() {
        return None;
    }

    let mut alternatives = Vec::new();
    for original in placeholders
        .keys()
        .sorted_by_key(|text| Reverse(text.len()))
    {
        let literal = regex::escape(original);
        if placeholders[original].kind.is_name() {
            let domain = r"(?:\.[a-z][\w-]*){2,}";
            alternatives.push(format!("(?i:{literal}){domain}|(?i:{literal})"));
        } else {
            alternatives.push(literal);
        }
    }

    Some(
        RegexBuilder::new(&alternatives.join("|"))
            .size_limit(PATTERN_SIZE_LIMIT)
            .build(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_thing_gets_the_same_placeholder() {
        let text = "\
gcc -I/home/kimo/inc /lustre/orion/bio123/scratch/rvale/a.c # kimo, Kimo, rvale_build, /home/kimono
export API_TOKEN='s3cr3t value' N=4; srun -A bio123 on tuo17.site.example.org tuo17 s3cr3t value";
        let expected = "\
gcc -I$HOME/inc $SCRATCH/a.c # USER1, USER1, USER3_build, $HOME2
export API_TOKEN='SECRET1' REDACTED1; srun -A PROJECT1 on NODE1 NODE1 SECRET1";

        let scrubber = Scrubber::learn(&Exposure {
            texts: vec![text.into()],
            users: vec!["root".into()],
            nodes: ["tuo17".into()].into(),
            site_patterns: vec![r"N=\d".into()],
            ..Exposure::default()
        })
        .unwrap();

        assert_eq!(scrubber.scrub(text), expected);
    }

    #[test]
    fn programs_keep_their_own_words() {
        let source = "int grid, next_token=lex(); return maxim;";

        let scrubber = Scrubber::learn(&Exposure {
            texts: vec![source.into(), "/scratch/grid/t.c".into()],
            sources: source.into(),
            users: vec!["max".into()],
            nodes: ["generic".into()].into(),
            ..Exposure::default()
        })
        .unwrap();

        assert_eq!(scrubber.scrub(source), source);
    }
}
