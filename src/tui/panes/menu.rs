//! A list of choices that typing narrows.

use super::DraftRequest;
use crate::{
    findings::{Focus, Sort, View},
    tui::{action::Action, update::Marking},
    view::Line,
};
use fuzzy_matcher::{FuzzyMatcher, skim::SkimMatcherV2};
use itertools::Itertools;
use tui_input::Input;

/// A list of choices that typing narrows.
pub struct Menu {
    pub title: &'static str,
    pub items: Vec<MenuItem>,
    pub input: Input,
    /// Among the matching items.
    pub cursor: usize,
}

/// One choice of a menu, with the line that shows it.
pub struct MenuItem {
    pub line: Line,
    pub choice: MenuChoice,
}

/// Like a prompt's purpose, it holds what it is about.
#[derive(Clone)]
pub enum MenuChoice {
    Act(Action),
    Sort(Sort),
    List { view: View, filter: String },
    Narrow(Focus),
    Mark(Marking),
    Settle(Marking),
    Preview(DraftRequest),
}

/// How an item has what was typed. The best comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// The item is the word that was typed, or starts with it. Its description counts for less.
    AsName,
    AsStart,
    AsWord,
    AsSpelt,
    Loosely,
}

impl Menu {
    pub fn new(title: &'static str, items: Vec<MenuItem>) -> Self {
        Self {
            title,
            items,
            input: Input::default(),
            cursor: 0,
        }
    }

    /// The items that fit what has been typed, the best first.
    pub fn matching(&self) -> Vec<&MenuItem> {
        let typed = self.input.value().to_lowercase();
        let matcher = SkimMatcherV2::default();
        let fit =
            |item: &&MenuItem| Fit::of(&item.line.to_string().to_lowercase(), &typed, &matcher);

        self.items
            .iter()
            .filter(|item| fit(item).is_some())
            .sorted_by_cached_key(fit)
            .collect()
    }

    pub fn chosen(&self) -> Option<MenuChoice> {
        self.matching()
            .get(self.cursor)
            .map(|item| item.choice.clone())
    }
}

impl Fit {
    fn of(text: &str, typed: &str, matcher: &SkimMatcherV2) -> Option<Self> {
        let has_loosely = |word| matcher.fuzzy_match(text, word).is_some();

        if text.split_whitespace().next() == Some(typed) {
            Some(Self::AsName)
        } else if text.trim_start().starts_with(typed) {
            Some(Self::AsStart)
        } else if text.split_whitespace().any(|word| word == typed) {
            Some(Self::AsWord)
        } else if text.contains(typed) {
            Some(Self::AsSpelt)
        } else if typed.split_whitespace().all(has_loosely) {
            Some(Self::Loosely)
        } else {
            None
        }
    }
}
