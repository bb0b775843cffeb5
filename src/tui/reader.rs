//! A page that scrolls and can be searched.

use super::action::Action;
use crate::view::{Line, Page, Role};
use regex::{Regex, RegexBuilder};
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Reader {
    pub page: Arc<Page>,
    /// The first line in view.
    pub top: usize,
    pub search: Option<Regex>,
}

impl Reader {
    pub fn new(page: Page) -> Self {
        Self {
            page: Arc::new(page),
            ..Self::default()
        }
    }

    /// The top line at which the last line is just in view.
    fn last_top(&self, (width, height): (usize, usize)) -> usize {
        let mut rows = 0;
        let fitting = self.page.0.iter().rev().take_while(|line| {
            rows += line.wrap(width).len();
            rows <= height
        });
        self.page.0.len().saturating_sub(fitting.count().max(1))
    }

    pub fn is_at_end(&self, size: (usize, usize)) -> bool {
        self.top >= self.last_top(size)
    }

    /// Returns whether the action was one for a reader.
    pub fn act(&mut self, action: Action, size: (usize, usize)) -> bool {
        let mut rows = 0;
        let in_view = self.page.0.iter().skip(self.top).take_while(|line| {
            rows += line.wrap(size.0).len();
            rows < size.1
        });
        let moved = action.moved(
            self.top,
            self.last_top(size).max(self.top) + 1,
            in_view.count(),
        );
        let found = match action {
            Action::Next => self
                .find(self.top + 1..self.page.0.len())
                .or_else(|| self.find(0..self.top + 1)),
            Action::Previous => self
                .find((0..self.top).rev())
                .or_else(|| self.find((0..self.page.0.len()).rev())),
            _ => None,
        };
        self.top = moved.or(found).unwrap_or(self.top);
        moved.or(found).is_some()
    }

    /// Matches while there is a search, else sections and changes.
    fn find(&self, mut numbers: impl Iterator<Item = usize>) -> Option<usize> {
        let is_wanted = |line: &Line| {
            self.search
                .as_ref()
                .map_or(line.is_stop, |search| search.is_match(&line.to_string()))
        };
        numbers.find(|&number| self.page.0.get(number).is_some_and(is_wanted))
    }

    /// Returns whether the text has it.
    pub fn look_for(&mut self, text: &str) -> bool {
        self.search = RegexBuilder::new(&regex::escape(text))
            .case_insensitive(true)
            .build()
            .ok()
            .filter(|_| !text.is_empty());
        let found = self
            .find((self.top..self.page.0.len()).chain(0..self.top))
            .filter(|_| !text.is_empty());
        self.top = found.unwrap_or(self.top);
        found.is_some() || text.is_empty()
    }

    pub fn visible(&self, (width, height): (usize, usize)) -> Vec<Line> {
        let top = self.top.min(self.page.0.len().saturating_sub(1));
        self.page
            .0
            .iter()
            .skip(top)
            .flat_map(|line| self.highlighted(line).wrap(width))
            .take(height)
            .collect()
    }

    fn highlighted(&self, line: &Line) -> Line {
        let (text, mut result, mut done) = (line.to_string(), Line::default(), 0);
        for found in self
            .search
            .iter()
            .flat_map(|search| search.find_iter(&text))
        {
            result = result
                .then(line.slice(done..found.start()))
                .with(Role::Match, found.as_str());
            done = found.end();
        }
        result.then(line.slice(done..text.len()))
    }

    /// Such as `41 of 300`, if not all of it is in view.
    pub fn position(&self, size: (usize, usize)) -> Option<String> {
        (self.top > 0 || self.last_top(size) > 0)
            .then(|| format!("line {} of {}", self.top + 1, self.page.0.len()))
    }
}
