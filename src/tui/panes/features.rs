//! The feature table, for one language and one target, with a cursor on its grid.

use super::Pager;
use crate::{
    diagnosis::{FeatureCell, FeatureRow, FeatureTable},
    findings::GridPosition,
    tui::{action::Action, movement},
    view::{self, FeatureSlice, SliceRow},
};
use itertools::Itertools;
use std::sync::Arc;

/// The overlay that shows the feature table, for one language and one target.
#[derive(Default)]
pub struct FeaturesPane {
    /// None until the sources have been read.
    pub table: Option<Arc<FeatureTable>>,
    pub slice: FeatureSlice,
    pub filter: String,
    pub cursor: GridPosition,
    /// The findings and the programs behind the cell, once the user has stepped in.
    pub evidence: Option<Pager>,
}

impl FeaturesPane {
    /// The language, the target and the feature under the cursor stay, if the new table has them.
    pub fn receive(&mut self, table: Arc<FeatureTable>) {
        let old_name = self.feature().map(|row| (row.model, row.name.clone()));
        let old_target = self
            .table
            .as_ref()
            .and_then(|old| old.targets.get(self.slice.target));

        self.slice.target = table
            .targets
            .iter()
            .position(|own| Some(own) == old_target)
            .unwrap_or(0);
        if self.table.is_none() || !table.langs.contains(&self.slice.lang) {
            let feature_count = |lang| {
                table
                    .rows
                    .iter()
                    .filter(|row| row.langs().contains(lang))
                    .count()
            };
            self.slice.lang = table
                .langs
                .iter()
                .max_by_key(|&lang| feature_count(lang))
                .copied()
                .flatten();
        }
        self.table = Some(table);

        let is_same = |row: &SliceRow| matches!(row, SliceRow::Feature(own) if Some((own.model, own.name.clone())) == old_name);
        self.cursor.row = self.rows().iter().position(is_same).unwrap_or(0);
        self.settle_cursor();
    }

    pub fn rows(&self) -> Vec<SliceRow<'_>> {
        self.table
            .as_ref()
            .map(|table| self.slice.rows(table, &self.filter))
            .unwrap_or_default()
    }

    pub fn feature(&self) -> Option<&FeatureRow> {
        match self.rows().get(self.cursor.row)? {
            SliceRow::Feature(row) => Some(row),
            SliceRow::Heading(_) => None,
        }
    }

    pub fn cell(&self) -> Option<&FeatureCell> {
        let toolchain = *self.toolchains().get(self.cursor.column)?;
        self.feature()?.at(self.slice.place(toolchain))
    }

    pub fn set_filter(&mut self, filter: &str) {
        self.filter = filter.into();
        self.cursor.row = 0;
        self.settle_cursor();
    }

    pub fn open_evidence(&mut self) {
        if let (Some(table), Some(cell)) = (&self.table, self.cell()) {
            self.evidence = Some(Pager::new(view::feature_evidence(table, cell)));
        }
    }

    /// Takes the keys that move about in the grid, and those that choose a language or a target.
    pub fn act(&mut self, action: Action, page: usize) {
        let Some(table) = self.table.clone() else {
            return;
        };

        match action {
            Action::NextTab => self.turn_lang(&table, 1),
            Action::PreviousTab => self.turn_lang(&table, table.langs.len().saturating_sub(1)),
            Action::Toggle => {
                self.slice.target = (self.slice.target + 1) % table.targets.len().max(1)
            }
            Action::Left => self.cursor.column = self.cursor.column.saturating_sub(1),
            Action::Right => self.cursor.column += 1,
            _ => {
                let moved = movement::in_list(action, self.cursor.row, self.rows().len(), page);
                self.cursor.row = moved.unwrap_or(self.cursor.row);
                if action == Action::Up && self.feature().is_none() {
                    self.cursor.row = self.cursor.row.saturating_sub(1);
                }
            }
        }
        self.settle_cursor();
    }

    fn turn_lang(&mut self, table: &FeatureTable, steps: usize) {
        if let Some(position) = table.langs.iter().position(|&lang| lang == self.slice.lang) {
            self.slice.lang = table.langs[(position + steps) % table.langs.len()];
        }
    }

    fn toolchains(&self) -> Vec<usize> {
        self.table
            .as_ref()
            .map(|table| self.slice.toolchains(table))
            .unwrap_or_default()
    }

    /// Puts the cursor inside the grid, and not on a heading.
    fn settle_cursor(&mut self) {
        self.cursor.column = self
            .cursor
            .column
            .min(self.toolchains().len().saturating_sub(1));
        self.cursor.row = self.cursor.row.min(self.rows().len().saturating_sub(1));
        if self.feature().is_none() {
            self.cursor.row += 1;
        }
    }
}
