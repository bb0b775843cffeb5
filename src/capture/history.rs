//! The commands of a build that have worked, and what each has made.
//!
//! They are kept in the results folder too, so that a later capture knows the objects that an
//! earlier one saw being built.

use super::command::{Product, Tool, ToolCall};
use crate::{
    source::{LARGEST_SOURCE, References},
    toolchain::FlagRole,
    watch,
};
use anyhow::{Context, Result};
use foldhash::HashMap;
use std::{
    cell::RefCell,
    path::{Path, PathBuf},
};

const FILE_NAME: &str = ".commands.jsonl";

/// The commands of a build that have worked, by the files that they have made.
#[derive(Default)]
pub struct History {
    results: PathBuf,
    /// In the order in which they ended, which is one in which they can be repeated.
    commands: Vec<ToolCall>,
    /// How many of those are of earlier captures.
    earlier_count: usize,
    /// Positions in `commands`.
    by_path: HashMap<PathBuf, Vec<usize>>,
    by_inode: HashMap<u64, usize>,
    modules: RefCell<Modules>,
}

/// It is filled only when a Fortran command fails, since that means reading every source.
#[derive(Default)]
struct Modules {
    makers: HashMap<String, Vec<usize>>,
    commands_read: usize,
}

/// Appends a command that has made something.
pub fn append(results: &Path, command: &ToolCall) -> Result<()> {
    if command.outputs.is_empty() {
        return Ok(());
    }

    let path = results.join(FILE_NAME);
    watch::append_line(&path, &serde_json::to_string(command)?)
        .with_context(|| format!("cannot write {}", path.display()))
}

impl History {
    pub fn open(results: &Path) -> Self {
        let mut history = Self {
            results: results.into(),
            ..Self::default()
        };

        // A command that is lost here only makes its object count as built before the capture.
        let earlier = watch::read_text(&results.join(FILE_NAME)).unwrap_or_default();
        for command in earlier
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
        {
            history.index(command);
        }
        history.earlier_count = history.commands.len();
        history
    }

    pub fn add(&mut self, command: ToolCall) {
        if !command.outputs.is_empty() {
            append(&self.results, &command).ok();
            self.index(command);
        }
    }

    pub fn get(&self, position: usize) -> &ToolCall {
        &self.commands[position]
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &ToolCall> {
        self.commands.iter().rev()
    }

    pub fn is_of_this_build(&self, position: usize) -> bool {
        position >= self.earlier_count
    }

    /// Whether something that the command has made is still as it left it.
    pub fn is_current(&self, position: usize) -> bool {
        let mut outputs = self.commands[position].outputs.iter();
        outputs.any(|made| Product::at(&made.path).is_some_and(|now| now.modified == made.modified))
    }

    /// The commands that have made this file as it is now. Several may have added to an archive.
    pub fn makers_of(&self, path: &Path) -> Vec<usize> {
        let Some(now) = Product::at(path) else {
            return Vec::new();
        };

        let mut makers = self.by_path.get(&now.path).cloned().unwrap_or_default();
        if makers
            .last()
            .is_some_and(|&last| self.commands[last].tool == Tool::Archiver)
        {
            return makers;
        }

        makers.extend(self.by_inode.get(&now.inode));
        let made_this = |&own: &usize| {
            self.commands[own]
                .outputs
                .iter()
                .any(|made| made.modified == now.modified)
        };
        Vec::from_iter(makers.into_iter().rfind(made_this))
    }

    /// The commands that have compiled a Fortran module of this name, the newest last.
    pub fn makers_of_module(&self, name: &str) -> Vec<usize> {
        let mut modules = self.modules.borrow_mut();

        for position in modules.commands_read..self.commands.len() {
            let command = &self.commands[position];
            if !command.is_fortran() || command.has(FlagRole::PreprocessOnly) {
                continue;
            }

            for source in command.sources() {
                let bytes = watch::read_whole(&source, LARGEST_SOURCE).unwrap_or_default();
                for name in References::of(&bytes, command.dialect(&source)).modules_defined {
                    modules.makers.entry(name).or_default().push(position);
                }
            }
        }

        modules.commands_read = self.commands.len();
        modules.makers.get(name).cloned().unwrap_or_default()
    }

    fn index(&mut self, command: ToolCall) {
        let position = self.commands.len();
        for made in &command.outputs {
            self.by_path
                .entry(made.path.clone())
                .or_default()
                .push(position);
            self.by_inode.insert(made.inode, position);
        }
        self.commands.push(command);
    }
}
