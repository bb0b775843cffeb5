//! Fetches runs from the files that can only be read from start to end.
//!
//! Reading one again may take seconds, so many of its runs are kept.

use crate::{
    formats::{ParseError, Sink, WholeReader},
    model::{Position, Run},
};
use foldhash::{HashMap, HashSet};
use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    time::SystemTime,
};

/// About how many bytes of runs are kept in all.
const BUDGET: usize = 48 << 20;

/// What a run takes beside its output.
const BYTES_OF_A_RUN: usize = 1200;

/// Keeps runs of the files that can only be read from start to end, since that may take seconds.
#[derive(Default)]
pub struct WholeFiles {
    /// The oldest first.
    files: VecDeque<KeptFile>,
}

struct KeptFile {
    path: PathBuf,
    modified: SystemTime,
    /// By their places among the file's runs.
    runs: HashMap<u32, Run>,
    bytes: usize,
}

/// Keeps the wanted runs, and others while there is room.
struct Picker<'a> {
    file: KeptFile,
    wanted: &'a HashSet<u32>,
}

impl WholeFiles {
    /// None unless all the wanted runs are among them.
    pub fn kept(
        &self,
        path: &Path,
        modified: SystemTime,
        wanted: &HashSet<u32>,
    ) -> Option<&HashMap<u32, Run>> {
        let file = self
            .files
            .iter()
            .find(|file| file.path == path && file.modified == modified)?;
        wanted
            .iter()
            .all(|part| file.runs.contains_key(part))
            .then_some(&file.runs)
    }

    pub fn read(
        &mut self,
        path: &Path,
        modified: SystemTime,
        reader: &WholeReader,
        wanted: &HashSet<u32>,
    ) -> &HashMap<u32, Run> {
        self.files.retain(|file| file.path != path);

        let file = KeptFile {
            path: path.into(),
            modified,
            runs: HashMap::default(),
            bytes: 0,
        };
        let mut picker = Picker { file, wanted };
        // The loader has reported what is wrong with the file.
        reader.read(&mut picker).ok();

        let mut bytes = picker.file.bytes + self.files.iter().map(|file| file.bytes).sum::<usize>();
        while bytes > BUDGET
            && let Some(oldest) = self.files.pop_front()
        {
            bytes -= oldest.bytes;
        }
        &self.files.push_back_mut(picker.file).runs
    }
}

impl Sink for Picker<'_> {
    fn run(&mut self, run: &Run, position: Position) {
        // A file leaves room for its counterpart in the baseline.
        if self.wanted.contains(&position.part) || self.file.bytes < BUDGET / 2 {
            let output: usize = run
                .observation
                .logs()
                .iter()
                .map(|log| log.text.len())
                .sum();
            self.file.bytes += BYTES_OF_A_RUN + output;
            self.file.runs.insert(position.part, run.clone());
        }
    }

    fn skip(&mut self, _: u32, _: ParseError) {}
}
