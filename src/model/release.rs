//! The order of a compiler's releases.
//!
//! Not every release has a place in it. `trunk` is newer than any numbered release, but of a
//! commit's hash we know nothing. Such a release must never be taken for an old one.

use super::UNKNOWN;
use regex::regex;
use std::cmp::Ordering;

const PRE_RELEASE_TAGS: [&str; 6] = ["rc", "alpha", "beta", "pre", "git", "dev"];

/// What people call a compiler's newest code.
const BRANCHES: [&str; 12] = [
    "trunk", "main", "master", "mainline", "head", "tip", "dev", "devel", "develop", "nightly",
    "latest", "staging",
];

/// Git does not shorten a hash further.
const SHORTEST_HASH: usize = 7;

/// Sorts releases as versions: 9.5 is before 12.2, 13 equals 13.0.0, and 13.1-rc1 is before 13.1.
/// Those without a version number come last.
pub fn compare_releases(a: &str, b: &str) -> Ordering {
    ParsedRelease::parse(a).cmp(&ParsedRelease::parse(b))
}

/// Orders releases as `compare_releases` does. With it, a sort reads each release only once.
pub fn release_order(text: &str) -> ParsedRelease {
    ParsedRelease::parse(text)
}

/// Whether `new` is known to be later than `old`. Only then can a pass of `new` mend `old`.
pub fn is_later_release(new: &str, old: &str) -> bool {
    ParsedRelease::parse(new).is_later_than(&ParsedRelease::parse(old))
}

/// Whether it has a version number, as opposed to the name of a branch or a commit.
pub fn is_numbered_release(text: &str) -> bool {
    ParsedRelease::parse(text).is_numbered()
}

/// The first two numbers of a release, which the nightly builds of one version share.
pub fn release_series(text: &str) -> [u64; 2] {
    let numbers = ParsedRelease::parse(text).numbers;
    [0, 1].map(|position| numbers.get(position).copied().unwrap_or(0))
}

/// Vendors spell their releases in many ways, but each has a number or names a branch.
pub fn may_be_release(text: &str) -> bool {
    let is_branch = matches!(ParsedRelease::parse(text).line, Lineage::Development(_));
    is_branch || text.contains(|letter: char| letter.is_ascii_digit())
}

/// A release as it is compared. The fields count in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct ParsedRelease {
    line: Lineage,
    /// Without trailing zeros.
    numbers: Vec<u64>,
    is_final: bool,
    /// The number after a hyphen, as in `r15-1000`.
    revision: Option<u64>,
    /// What follows the numbers, or all of the text if it has none.
    suffix: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Lineage {
    Unknown,
    Numbered,
    /// A commit's hash, or a name that we do not know.
    Unordered,
    /// With the name of its branch, such as `trunk`.
    Development(String),
}

impl ParsedRelease {
    pub fn is_numbered(&self) -> bool {
        self.line == Lineage::Numbered
    }

    /// The same as `is_later_release`.
    pub fn is_later_than(&self, old: &Self) -> bool {
        match (&self.line, &old.line) {
            (Lineage::Numbered, Lineage::Numbered) => self > old,
            (Lineage::Development(_), Lineage::Numbered) => true,
            // Nightly builds are numbered or dated within their line.
            (Lineage::Development(a), Lineage::Development(b)) => {
                a == b && !old.numbers.is_empty() && self.numbers > old.numbers
            }
            _ => false,
        }
    }

    fn parse(text: &str) -> Self {
        let text = text.trim().to_lowercase();
        let line = Lineage::of(&text);

        let first_digit = text.find(|c: char| c.is_ascii_digit());
        let Some(start) = first_digit.filter(|&start| !is_hash(&text[word_start(&text, start)..]))
        else {
            return Self {
                line,
                numbers: Vec::new(),
                is_final: true,
                revision: None,
                suffix: text,
            };
        };

        // A date's parts count too, so that nightly builds are in order.
        let rest = &text[start..];
        let is_date = rest.contains('-') && regex!(r"^\d{4}-\d\d-\d\d").is_match(rest);
        let is_separator = |c: char| c == '.' || (is_date && c == '-');
        let end = rest.find(|c: char| !c.is_ascii_digit() && !is_separator(c));
        let (dotted, suffix) = rest.split_at(end.unwrap_or(rest.len()));

        let mut numbers: Vec<u64> = dotted.split(is_separator).flat_map(str::parse).collect();
        while numbers.last() == Some(&0) {
            numbers.pop();
        }

        let revision = suffix.split('-').nth(1);
        let is_pre_release = PRE_RELEASE_TAGS.iter().any(|tag| suffix.contains(tag));
        Self {
            line,
            numbers,
            is_final: !is_pre_release,
            revision: revision.and_then(|number| number.parse().ok()),
            suffix: suffix.into(),
        }
    }
}

impl Lineage {
    fn of(text: &str) -> Self {
        if text.is_empty() || text == UNKNOWN {
            return Self::Unknown;
        }

        let first_digit = text.find(|c: char| c.is_ascii_digit());
        let name = &text[..first_digit.unwrap_or(text.len())];
        let is_branch = |word: &&str| BRANCHES.contains(word);
        if let Some(branch) = name.split(|c: char| !c.is_alphabetic()).find(is_branch) {
            return Self::Development(branch.into());
        }

        match first_digit {
            Some(start) if !is_hash(&text[word_start(text, start)..]) => Self::Numbered,
            _ => Self::Unordered,
        }
    }
}

/// Where the word around an ASCII character starts.
fn word_start(text: &str, at: usize) -> usize {
    text[..at]
        .trim_end_matches(|c: char| c.is_ascii_alphanumeric())
        .len()
}

/// Whether the text opens with a commit's hash. `git describe` puts a `g` before it.
fn is_hash(text: &str) -> bool {
    let word = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .next()
        .unwrap_or_default();
    let digits = word.strip_prefix('g').unwrap_or(word);

    digits.len() >= SHORTEST_HASH
        && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
        && !digits.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_sort_as_versions() {
        let sorted = [
            "unknown",
            "9.5.0",
            "12.2.0",
            "13.1-rc1",
            "13.1",
            "v13.2",
            "r15-999",
            "r15-1000",
            "20.1.0git",
            "20.1.0",
            "25.9",
            "25.11",
            "3f9a1c2e",
            "trunk",
        ];
        for pair in sorted.windows(2) {
            assert!(compare_releases(pair[0], pair[1]).is_lt(), "{pair:?}");
        }
        assert!(compare_releases("13", "13.0.0").is_eq());
    }

    #[test]
    fn nothing_is_known_to_be_later_than_a_branch_or_a_commit() {
        for unordered in [
            "trunk",
            "main",
            "3f9a1c2e",
            "git-0a1b2c3",
            "amd-staging",
            "unknown",
        ] {
            for other in ["14.2.0", "master", "ffe1234"] {
                assert!(!is_later_release(other, unordered), "{other} {unordered}");
            }
        }

        assert!(!is_later_release("3f9a1c2e", "14.2.0"));
        assert!(is_later_release("trunk", "14.2.0"));
        assert!(is_later_release("nightly-2026-10-02", "nightly-2026-09-30"));
        assert!(is_later_release("15.0.1-g3f9a1c2e", "14.2.0"));
    }
}
