//! Brings a program's files and commands together, and cuts a large program down in bold steps.

use super::Search;
use crate::reduce::{commands, edits::FailingStage, passes};
use anyhow::Result;
use std::sync::Arc;

/// While a build compiles more sources than this, its separate commands are quicker than one for all,
/// because only those whose files have changed are repeated.
const MOST_SOURCES_OF_ONE_COMMAND: usize = 8;

/// A program with more files or more tokens than these gets the coarse passes first.
const MOST_FILES_OF_A_SMALL_PROGRAM: usize = 8;
const MOST_TOKENS_OF_A_SMALL_PROGRAM: usize = 3000;

impl Search<'_> {
    /// One command and one file make every later try quicker.
    pub(super) fn gather_files(&mut self) -> Result<()> {
        self.progress.activity = "gathering the files";
        if let Some(build) = commands::as_one_command(&self.best.build) {
            let has_few_sources = commands::sources(&build).len() <= MOST_SOURCES_OF_ONE_COMMAND;
            let candidate = self.best.with_build(build);
            if has_few_sources {
                self.try_step(candidate)?;
            } else if let Some(merged) = candidate.in_one_file() {
                self.try_step(merged)?;
            }
        }

        if self.checker.failing_stage() == FailingStage::Build
            && !self.checker.fails_to_link()
            && self.heeds_focus
            && let Some(build) = commands::without_linking(&self.best.build)
            && !std::mem::replace(&mut self.has_tried_not_linking, true)
        {
            self.try_step(self.best.with_build(build))?;
        }

        // In one file, a header is included once and not once for each source.
        let has_merged = self.merge_files()?;
        if self.is_large() {
            self.cut_coarsely()?;
        }

        self.run_pass(&passes::INCLUDES)?;
        if !has_merged {
            self.merge_files()?;
        }

        for file in self.best.data.clone() {
            let mut candidate = self.best.clone();
            candidate.data.retain(|own| !Arc::ptr_eq(own, &file));
            self.try_step(candidate)?;
        }
        Ok(())
    }

    fn is_large(&self) -> bool {
        self.best.files.len() > MOST_FILES_OF_A_SMALL_PROGRAM
            || self.best.token_count() > MOST_TOKENS_OF_A_SMALL_PROGRAM
    }

    /// Cuts an application down in a few bold steps, and only then inlines its headers.
    fn cut_coarsely(&mut self) -> Result<()> {
        self.run_pass(&passes::SLICES)?;

        self.progress.activity = passes::INCLUDES.activity;
        let inlined = self.best.with_headers_inlined();
        if inlined.weight() < self.best.weight() && self.try_step(inlined)? {
            self.run_pass(&passes::SLICES)?;
        }

        for pass in &passes::COARSE {
            if self.run_pass(pass)? {
                self.run_pass(&passes::SLICES)?;
            }
        }
        Ok(())
    }

    fn merge_files(&mut self) -> Result<bool> {
        match self.best.in_one_file() {
            Some(candidate) => self.try_step(candidate),
            None => Ok(false),
        }
    }
}
