//! A page that scrolls and can be searched.

use crate::{
    tui::{
        action::Action,
        movement::{self, Direction},
    },
    view::{Line, Page, Role, Size},
};
use regex::{Regex, RegexBuilder};

/// A page that scrolls and can be searched.
#[derive(Default)]
pub struct Pager {
    pub page: Page,
    /// The first line in view.
    pub top: usize,
    pub search: Option<Regex>,
}

impl Pager {
    pub fn new(page: Page) -> Self {
        Self {
            page,
            ..Self::default()
        }
    }

    /// Returns whether the action was one for a reader.
    pub fn act(&mut self, action: Action, size: Size) -> bool {
        let lines = &self.page.lines;

        let moved = if let Some(direction) = Direction::of(action) {
            self.find(direction.around(self.top, lines.len()))
        } else {
            // A page key keeps one row of the old page in view.
            let page = count_fitting(
                lines.iter().skip(self.top),
                size.width,
                size.height.saturating_sub(1),
            );
            let last = self.last_top(size).max(self.top);
            movement::in_list(action, self.top, last + 1, page)
        };

        if let Some(top) = moved {
            self.top = top;
        }
        moved.is_some()
    }

    /// Goes to the next line that has the text, and returns whether there is one. An empty text
    /// ends the search.
    pub fn look_for(&mut self, text: &str) -> bool {
        if text.is_empty() {
            self.search = None;
            return true;
        }
        self.search = RegexBuilder::new(&regex::escape(text))
            .case_insensitive(true)
            .build()
            .ok();

        let found = self.find((self.top..self.page.lines.len()).chain(0..self.top));
        if let Some(top) = found {
            self.top = top;
        }
        found.is_some()
    }

    pub fn is_at_end(&self, size: Size) -> bool {
        self.top >= self.last_top(size)
    }

    pub fn visible(&self, size: Size) -> Vec<Line> {
        let lines = &self.page.lines;
        let top = self.top.min(lines.len().saturating_sub(1));

        let rows = lines[top..]
            .iter()
            .flat_map(|line| self.highlighted(line).wrap(size.width));
        rows.take(size.height).collect()
    }

    /// Such as `line 41 of 300`, unless all of it is in view.
    pub fn position(&self, size: Size) -> Option<String> {
        if self.top == 0 && self.last_top(size) == 0 {
            return None;
        }
        Some(format!(
            "line {} of {}",
            self.top + 1,
            self.page.lines.len()
        ))
    }

    /// The top line at which the last line is just in view.
    fn last_top(&self, size: Size) -> usize {
        let lines = &self.page.lines;
        let fitting = count_fitting(lines.iter().rev(), size.width, size.height);
        lines.len().saturating_sub(fitting.max(1))
    }

    /// It finds matches while there is a search, and otherwise sections and changes.
    fn find(&self, mut numbers: impl Iterator<Item = usize>) -> Option<usize> {
        let is_wanted = |line: &Line| match &self.search {
            Some(search) => search.is_match(&line.to_string()),
            None => line.is_stop,
        };
        numbers.find(|&number| self.page.lines.get(number).is_some_and(is_wanted))
    }

    fn highlighted(&self, line: &Line) -> Line {
        let Some(search) = &self.search else {
            return line.clone();
        };
        let text = line.to_string();

        let mut highlighted = Line::default();
        let mut done = 0;
        for found in search.find_iter(&text) {
            highlighted.append(line.slice(done..found.start()));
            highlighted.push(Role::Match, found.as_str());
            done = found.end();
        }
        highlighted.then(line.slice(done..text.len()))
    }
}

/// How many of the lines fit whole, once they are wrapped.
fn count_fitting<'l>(lines: impl Iterator<Item = &'l Line>, width: usize, height: usize) -> usize {
    let mut count = 0;
    let mut rows = 0;
    for line in lines {
        rows += line.wrap(width).len();
        if rows > height {
            break;
        }
        count += 1;
    }
    count
}
