//! Splits a line into words, dims those that are noise, and marks those that have changed.

use crate::{
    signature::mask::{self, QuotedNames},
    text,
    view::{Line, Role},
};
use regex::regex;
use similar::{Algorithm, DiffTag};

/// One line of a diff's text: as it is compared, and as it is shown.
pub struct ComparedLine {
    /// What is compared.
    pub key: String,
    pub shown: String,
    pub dims_noise: bool,
}

/// A changed line on both sides of a diff, with its changed words marked.
#[derive(Clone, Debug, Default)]
pub struct LinePair {
    pub left: Line,
    pub right: Line,
}

/// A word, a sign, or the gap between two.
struct DiffWord<'t> {
    text: &'t str,
    is_noise: bool,
}

pub fn mark_changes(old: &ComparedLine, new: &ComparedLine) -> LinePair {
    let old = old.words();
    let new = new.words();

    let mut pair = LinePair::default();
    for stretch in similar::capture_diff_slices(Algorithm::Myers, &keys(&old), &keys(&new)) {
        let old = &old[stretch.old_range()];
        let new = &new[stretch.new_range()];
        if stretch.tag() == DiffTag::Equal {
            push_words(&mut pair.left, Role::Removed, old);
            push_words(&mut pair.right, Role::Added, new);
        } else {
            push_words(&mut pair.left, Role::RemovedWord, old);
            push_words(&mut pair.right, Role::AddedWord, new);
        }
    }
    pair
}

impl ComparedLine {
    pub fn of_source(line: &str) -> Self {
        Self {
            key: line.trim().into(),
            shown: line.into(),
            dims_noise: false,
        }
    }

    /// As it shows when it has not changed.
    pub fn line(&self) -> Line {
        let mut line = Line::default();
        push_words(&mut line, Role::Plain, &self.words());
        line
    }

    fn words(&self) -> Vec<DiffWord<'_>> {
        let mut words = Vec::new();
        let mut done = 0;
        if self.shows_raw_noise() {
            for noise in mask::noise(&self.shown, QuotedNames::Mask) {
                words.extend(self.split(&self.shown[done..noise.range.start]));
                done = noise.range.end;
                words.push(DiffWord {
                    text: &self.shown[noise.range],
                    is_noise: true,
                });
            }
        }
        words.extend(self.split(&self.shown[done..]));

        words
    }

    fn shows_raw_noise(&self) -> bool {
        self.dims_noise && self.shown != self.key && text::one_line(&self.shown) != self.key
    }

    fn split<'t>(&self, text: &'t str) -> impl Iterator<Item = DiffWord<'t>> {
        let word = regex!(r"<(?:time|file|kernel|addr|node|name|n)>|\w+|\s+|.");
        word.find_iter(text).map(|found| {
            let is_placeholder = found.len() > 1 && found.as_str().starts_with('<');
            DiffWord {
                text: found.as_str(),
                is_noise: self.dims_noise && is_placeholder,
            }
        })
    }
}

/// All noise compares as equal.
fn keys<'t>(words: &[DiffWord<'t>]) -> Vec<Option<&'t str>> {
    words
        .iter()
        .map(|word| (!word.is_noise).then_some(word.text))
        .collect()
}

fn push_words(line: &mut Line, role: Role, words: &[DiffWord]) {
    for word in words {
        let role = if word.is_noise { Role::Noise } else { role };
        line.push(role, word.text);
    }
}
