//! Fetches the whole runs that the index only points to.
//!
//! A file may have changed since it was indexed. So each run is checked against what the index
//! knows of it, and is never passed off as another.

use super::Context;
use crate::{
    formats::{self, Opened, ParseError, Reader},
    index::RunRef,
    model::Run,
    signature::Classifier,
    toolchain,
    watch::{Chunk, Fetcher},
};
use foldhash::HashMap;
use itertools::Itertools;
use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

pub struct RunReader {
    pub context: Arc<Context>,
    fetcher: Fetcher,
    /// A document can only be read whole, so the last one is kept.
    last_document: Option<Document>,
}

struct Document {
    path: PathBuf,
    modified: SystemTime,
    runs: Vec<Run>,
}

/// Takes the runs of one record, with where the record starts.
type TakeRecord<'t> = &'t mut dyn FnMut(u64, &[Run]);

impl RunReader {
    pub fn new(context: Arc<Context>) -> Self {
        Self {
            context,
            fetcher: Fetcher::default(),
            last_document: None,
        }
    }

    /// Calls `take` with each reference's position in the list, and with its run or the reason why
    /// that cannot be had. The calls come in no particular order.
    pub fn fetch(
        &mut self,
        references: &[&RunRef],
        mut take: impl FnMut(usize, Result<Run, String>),
    ) {
        let context = self.context.clone();
        let mut classifier = Classifier::new(&context.rules);
        let by_file = (0..references.len()).into_group_map_by(|&number| &references[number].file);

        for (file, numbers) in by_file {
            let mut waiting = HashMap::<u64, Vec<usize>>::default();
            for &number in &numbers {
                let start = references[number].position.bytes.start;
                waiting.entry(start).or_default().push(number);
            }

            let wanted = numbers
                .iter()
                .map(|&number| references[number])
                .collect_vec();
            let result = self.read_records(file, &wanted, &mut |start, runs| {
                for number in waiting.remove(&start).unwrap_or_default() {
                    take(number, verified(references[number], runs, &mut classifier));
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

    fn read_records(
        &mut self,
        path: &Path,
        wanted: &[&RunRef],
        take: TakeRecord,
    ) -> io::Result<()> {
        let modified = fs::metadata(path)?.modified()?;
        if let Some(document) = &self.last_document
            && document.path == path
            && document.modified == modified
        {
            take(0, &document.runs);
            return Ok(());
        }

        match self.context.formats.file(path).open() {
            Ok(Opened::Lines(reader)) => return self.read_lines(path, reader, wanted, take),
            Ok(Opened::Document {
                mut reader,
                content,
            }) => {
                let runs = reader.runs_of(&content);
                take(0, &runs);
                self.last_document = Some(Document {
                    path: path.into(),
                    modified,
                    runs,
                });
            }
            // The file no longer holds what the index has from it.
            Err(
                ParseError::Unreadable { .. } | ParseError::Unknown | ParseError::NotResults(_),
            ) => {}
        }
        Ok(())
    }

    fn read_lines(
        &mut self,
        path: &Path,
        mut reader: Reader,
        wanted: &[&RunRef],
        take: TakeRecord,
    ) -> io::Result<()> {
        let ranges = wanted
            .iter()
            .map(|reference| reference.position.bytes.clone())
            .sorted_by_key(|range| range.start)
            .dedup()
            .collect_vec();

        self.fetcher.fetch(path, &ranges, &mut |range, bytes| {
            take(range.start, &reader.runs_of(&Chunk::whole(bytes.into())));
        })
    }
}

/// The reference's run among those of its record, if it is still the same.
fn verified(reference: &RunRef, runs: &[Run], classifier: &mut Classifier) -> Result<Run, String> {
    let mut is_the_same = |run: &&Run| {
        let now = classifier.classify(run);
        run.program.name == reference.program
            && toolchain::of(&run.platform).key() == reference.toolchain.key()
            && now.outcome() == reference.outcome
            && now.signature().map(|signature| signature.id.as_str()) == reference.signature_id()
    };
    let Some(run) = runs
        .get(reference.position.part as usize)
        .filter(&mut is_the_same)
    else {
        return Err(has_changed(&reference.file));
    };

    // Only people need the time, so it is not normalised when a million rows are indexed.
    let mut run = run.clone();
    if let Some(time) = run
        .observation
        .time
        .as_deref()
        .and_then(formats::normalise_time)
    {
        run.observation.time = Some(time);
    }
    Ok(run)
}

fn has_changed(file: &Path) -> String {
    format!("{} has changed since it was read", file.display())
}
