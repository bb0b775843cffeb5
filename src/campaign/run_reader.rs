//! Fetches the whole runs that the index only points to.
//!
//! A file may have changed since it was indexed. So each run is checked against what the index
//! knows of it, and is never passed off as another.

use super::{Context, whole_files::WholeFiles};
use crate::{
    formats::{self, Content, LineReader},
    index::RunRef,
    model::Run,
    signature::{ClassificationTrace, Classifier},
    toolchain,
    watch::{Chunk, Fetcher},
};
use foldhash::HashMap;
use itertools::Itertools;
use std::{fs, io, iter, path::Path, sync::Arc};

/// Reads the whole text of runs from their files.
pub struct RunReader {
    pub context: Arc<Context>,
    fetcher: Fetcher,
    whole_files: WholeFiles,
}

/// A run that has been read again, with what the rules make of it.
pub struct ClassifiedRun {
    pub run: Run,
    pub trace: ClassificationTrace,
}

/// Where a run lies in its file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FileOffset {
    start: u64,
    part: u32,
}

type TakeRun<'t> = &'t mut dyn FnMut(FileOffset, Run);

impl RunReader {
    pub fn new(context: Arc<Context>) -> Self {
        Self {
            context,
            fetcher: Fetcher::default(),
            whole_files: WholeFiles::default(),
        }
    }

    /// Calls `take` with each reference's position in the list, and with its run or the reason why
    /// that cannot be had. The calls come in no particular order.
    pub fn fetch(
        &mut self,
        references: &[&RunRef],
        mut take: impl FnMut(usize, Result<Run, String>),
    ) {
        self.fetch_classified(references, |number, classified| {
            take(number, classified.map(|classified| classified.run))
        });
    }

    /// The same as `fetch`, for a caller that goes on to explain the runs.
    pub fn fetch_classified(
        &mut self,
        references: &[&RunRef],
        mut take: impl FnMut(usize, Result<ClassifiedRun, String>),
    ) {
        let context = self.context.clone();
        let mut classifier = Classifier::new(&context.rules);
        let by_file = (0..references.len()).into_group_map_by(|&number| &references[number].file);

        for (file, numbers) in by_file {
            let mut waiting = HashMap::<FileOffset, Vec<usize>>::default();
            for &number in &numbers {
                let position = &references[number].position;
                let place = FileOffset {
                    start: position.bytes.start,
                    part: position.part,
                };
                waiting.entry(place).or_default().push(number);
            }

            let wanted = numbers
                .iter()
                .map(|&number| references[number])
                .collect_vec();
            let result = self.read_records(file, &wanted, &mut |place, run| {
                let numbers = waiting.remove(&place).unwrap_or_default();
                let copies = iter::repeat_n(run, numbers.len());
                for (number, run) in numbers.into_iter().zip(copies) {
                    take(number, verified(references[number], run, &mut classifier));
                }
            });

            for number in waiting.into_values().flatten() {
                let cause = match &result {
                    Ok(()) => has_changed(file),
                    Err(error) => format!("{}: {error}", file.display()),
                };
                take(number, Err(cause));
            }
        }
    }

    fn read_records(&mut self, path: &Path, wanted: &[&RunRef], take: TakeRun) -> io::Result<()> {
        let modified = fs::metadata(path)?.modified()?;
        let parts = wanted
            .iter()
            .map(|reference| reference.position.part)
            .collect();

        let runs = match self.whole_files.kept(path, modified, &parts) {
            Some(runs) => runs,
            None => match self
                .context
                .formats
                .file(path)
                .open()
                .map(|opened| opened.content)
            {
                Ok(Content::Lines(reader)) => return self.read_lines(path, reader, wanted, take),
                Ok(Content::Whole(reader)) => {
                    self.whole_files.read(path, modified, &reader, &parts)
                }
                // The file no longer holds what the index has from it.
                Err(_) => return Ok(()),
            },
        };

        for part in parts {
            if let Some(run) = runs.get(&part) {
                take(FileOffset { start: 0, part }, run.clone());
            }
        }
        Ok(())
    }

    fn read_lines(
        &mut self,
        path: &Path,
        mut reader: LineReader,
        wanted: &[&RunRef],
        take: TakeRun,
    ) -> io::Result<()> {
        let ranges = wanted
            .iter()
            .map(|reference| reference.position.bytes.clone())
            .sorted_by_key(|range| range.start)
            .dedup()
            .collect_vec();

        self.fetcher.fetch(path, &ranges, &mut |range, bytes| {
            for (part, run) in (0..).zip(reader.runs_of(&Chunk::whole(bytes.into()))) {
                let start = range.start;
                take(FileOffset { start, part }, run);
            }
        })
    }
}

/// The run that lies where the reference points, if it is still the same.
fn verified(
    reference: &RunRef,
    mut run: Run,
    classifier: &mut Classifier,
) -> Result<ClassifiedRun, String> {
    let trace = classifier.trace(&run);
    let now = &trace.classification;
    let is_the_same = run.program.name == reference.program
        && toolchain::of(&run.platform).key() == reference.toolchain.key()
        && now.outcome() == reference.outcome
        && now.signature().map(|signature| signature.id.as_str()) == reference.signature_id();
    if !is_the_same {
        return Err(has_changed(&reference.file));
    }

    // Only people need the time as text, so it is not normalised when a million rows are indexed.

    if let Some(time) = run
        .observation
        .time
        .as_deref()
        .and_then(formats::normalise_time)
    {
        run.observation.time = Some(time);
    }
    Ok(ClassifiedRun { run, trace })
}

fn has_changed(file: &Path) -> String {
    format!("{} has changed since it was read", file.display())
}
