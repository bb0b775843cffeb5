//! Reads the files of results that have changed, each from where it was left.

use super::{
    Emit,
    logs::{FailureDigest, LogPolicy, LogReading},
    parsers::Parsers,
};
use crate::{
    campaign::{Context, Event},
    findings::Update,
    formats::{
        self, Content, LineReader, Opened, ParseError, PassedOver, UNFINISHED_REPORT, WholeReader,
    },
    index::{Batch, FileId, FileState, Side},
    model::Problem,
    watch::{LONGEST_LINE, PathChange, Piece, Tail},
};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use std::{
    fs,
    io::ErrorKind,
    mem,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

/// An unfinished line is looked at again after 1, 2, 4 ... polls, up to this many.
const LAST_RETRY: u32 = 64;

/// A folder whose rows depend on a changed file is read again no more often than this.
const REREAD_PERIOD: Duration = Duration::from_secs(20);

/// A file that is read whole rests this many times as long as that took, however fast it grows.
const REST_FACTOR: u32 = 10;

/// A reading that is quicker than this needs no rest after it.
const SLOW_READING: Duration = Duration::from_millis(100);

const LOG_HAS_NOTHING_NEW: &str =
    "a log with no failure that the other results lack: --logs reads all of it";

/// A change to a file of the campaign or of its baseline.
pub struct FileChange {
    pub side: Side,
    pub change: PathChange,
}

/// Names a file of the campaign or of its baseline.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FileKey {
    pub side: Side,
    pub path: PathBuf,
}

impl FileChange {
    fn key(&self) -> FileKey {
        FileKey {
            side: self.side,
            path: self.change.path().into(),
        }
    }
}

/// How far each file has been read.
pub struct Readings {
    files: HashMap<FileKey, ReadState>,
    /// The files whose end a writer may not have finished.
    unfinished: HashSet<FileKey>,
    /// Folders to read again, because a file that their rows depend on has changed.
    outdated_folders: HashSet<PathBuf>,
    last_reread: Instant,
    last_id: usize,
    logs: LogPolicy,
    /// The files that have changed while they rest.
    postponed: HashSet<FileKey>,
}

struct ReadState {
    id: FileId,
    tail: Tail,
    /// Kept only if its format's parser carries state from one chunk to the next.
    reader: Option<LineReader>,
    /// Polls since the file last changed, while its end is unfinished.
    polls_waited: u32,
    rests_until: Option<Instant>,
}

impl Default for Readings {
    fn default() -> Self {
        Self {
            files: HashMap::default(),
            unfinished: HashSet::default(),
            outdated_folders: HashSet::default(),
            last_reread: Instant::now(),
            last_id: 0,
            logs: LogPolicy::default(),
            postponed: HashSet::default(),
        }
    }
}

impl Readings {
    pub fn read(&mut self, changes: Vec<FileChange>, context: &Context, emit: Emit) {
        self.read_changes(changes, context, emit);

        // Only now is it known what the reports have.
        let logs = self.logs.review(context);
        let afresh = logs.iter().flat_map(|key| {
            [
                key.change(PathChange::Gone),
                key.change(PathChange::Touched),
            ]
        });
        self.read_changes(afresh.collect(), context, emit);
    }

    fn read_changes(&mut self, changes: Vec<FileChange>, context: &Context, emit: Emit) {
        let sizes: Vec<u64> = changes
            .iter()
            .map(|change| self.unread_bytes(change))
            .collect();

        let keys: Vec<FileKey> = changes.iter().map(FileChange::key).unique().collect();

        // Batches come back from the parsers' threads, so their failures are noted on their way out.
        let mut failures = HashMap::<FileId, Vec<FailureDigest>>::default();
        let mut sides: HashMap<FileId, Side> = keys
            .iter()
            .filter_map(|key| Some((self.files.get(key)?.id, key.side)))
            .collect();
        let mut note_and_emit = |event: Event| {
            match &event {
                Event::Update(Update::Opened { file, side, .. }) => _ = sides.insert(*file, *side),
                Event::Update(Update::Rows(batch)) => {
                    let digests = FailureDigest::all_of(batch, sides[&batch.file]);
                    failures.entry(batch.file).or_default().extend(digests);
                }
                _ => {}
            }
            emit(event);
        };

        Parsers::run(
            &context.rules,
            sizes.iter().sum(),
            &mut note_and_emit,
            |parsers| {
                for (file, size) in changes.into_iter().zip(sizes) {
                    let key = file.key();
                    let affected = formats::affected_folder(&key.path);
                    self.outdated_folders.extend(affected.map(Path::to_owned));

                    parsers.start_file(size);
                    match file.change {
                        PathChange::Touched(_) => self.read_file(&key, context, parsers),
                        PathChange::Gone(_) => self.close(&key, parsers),
                        PathChange::Unreadable { path, cause } => {
                            let file = self.start_afresh(&key, parsers);
                            let state = FileState {
                                problem: Some(Problem::new(path, None, cause)),
                                ..FileState::default()
                            };
                            parsers.update(Update::Read { file, state });
                        }
                    }
                }
            },
        );

        for key in keys {
            if let Some(digests) = self
                .files
                .get(&key)
                .and_then(|reading| failures.remove(&reading.id))
            {
                self.logs.note_failures(&key, digests);
            }
        }
    }

    /// Forgets every file, so that all are read from their start again.
    pub fn drop_all(&mut self, emit: Emit) {
        self.unfinished.clear();
        self.postponed.clear();
        self.logs = LogPolicy::default();
        for (_, reading) in self.files.drain() {
            emit(Event::Update(Update::Gone(reading.id)));
        }
    }

    pub fn forget_outdated_folders(&mut self) {
        self.outdated_folders.clear();
        self.last_reread = Instant::now();
    }

    /// A file that has changed has a live writer, so its unfinished end is waited for anew.
    pub fn note_activity(&mut self, changes: &[FileChange]) {
        for change in changes {
            if let Some(reading) = self.files.get_mut(&change.key()) {
                reading.polls_waited = 0;
            }
        }
    }

    /// The files to read again at this poll, although they do not seem to have changed.
    pub fn due_again(&mut self) -> Vec<FileChange> {
        let mut due = Vec::new();

        for key in mem::take(&mut self.postponed) {
            if self.is_resting(&key) {
                self.postponed.insert(key);
            } else if self.files.contains_key(&key) {
                due.push(key.change(PathChange::Touched));
            }
        }
        for key in mem::take(&mut self.unfinished) {
            let Some(reading) = self.files.get_mut(&key) else {
                continue;
            };

            reading.polls_waited += 1;
            if reading.polls_waited.is_power_of_two() {
                due.push(key.change(PathChange::Touched));
            }
            if reading.polls_waited < LAST_RETRY {
                self.unfinished.insert(key);
            }
        }

        if !self.outdated_folders.is_empty() && self.last_reread.elapsed() > REREAD_PERIOD {
            for key in self.files.keys().filter(|key| self.is_outdated(&key.path)) {
                due.extend([
                    key.change(PathChange::Gone),
                    key.change(PathChange::Touched),
                ]);
            }
            self.forget_outdated_folders();
        }
        due
    }

    fn is_resting(&self, key: &FileKey) -> bool {
        let end = self.files.get(key).and_then(|reading| reading.rests_until);
        end.is_some_and(|end| Instant::now() < end)
    }

    fn is_outdated(&self, path: &Path) -> bool {
        let mut folders = self.outdated_folders.iter();
        formats::affected_folder(path).is_none() && folders.any(|folder| path.starts_with(folder))
    }

    fn unread_bytes(&self, file: &FileChange) -> u64 {
        let PathChange::Touched(path) = &file.change else {
            return 0;
        };

        let size = fs::metadata(path).map_or(0, |metadata| metadata.len());
        let read = self
            .files
            .get(&file.key())
            .map_or(0, |reading| reading.tail.length());
        size.saturating_sub(read)
    }

    fn read_file(&mut self, key: &FileKey, context: &Context, parsers: &mut Parsers) {
        if self.is_resting(key) {
            self.postponed.insert(key.clone());
            return;
        }

        let mut state = FileState {
            modified: fs::metadata(&key.path)
                .and_then(|metadata| metadata.modified())
                .ok(),
            ..FileState::default()
        };

        let opened = context.formats.file(&key.path).open();
        let can_resume = matches!(
            opened,
            Ok(Opened {
                content: Content::Lines(_),
                ..
            })
        );
        let file = match self.files.get(key) {
            Some(reading) if can_resume && reading.can_resume(&key.path) => reading.id,
            _ => self.start_afresh(key, parsers),
        };

        let result = opened.and_then(|opened| {
            if !opened.is_log {
                self.logs.note_report(key, context);
            } else {
                match self.logs.admit(key, context) {
                    LogReading::Later => return Ok(()),
                    LogReading::Whole => {}
                    LogReading::UnreportedFailures => {
                        parsers.filter = Some(self.logs.filter_for(key));
                        state.passed_over = Some(PassedOver::NotResults(LOG_HAS_NOTHING_NEW));
                    }
                }
            }

            match opened.content {
                Content::Lines(reader) => self.read_lines(key, reader, parsers, &mut state),
                Content::Whole(reader) => self.read_whole(key, &reader, parsers),
            }
        });

        if let Some(filter) = parsers.filter.take() {
            self.logs.note_picked(filter);
        }

        match result {
            Ok(()) => {}
            Err(ParseError::Unreadable { line, cause }) => {
                state.problem = Some(Problem::new(&key.path, line, cause))
            }
            Err(ParseError::Unfinished { line }) => {
                state.problem = Some(Problem::new(&key.path, Some(line), UNFINISHED_REPORT))
            }
            Err(ParseError::Unknown) => state.passed_over = Some(PassedOver::UnknownFormat),
            Err(ParseError::NotResults(reason)) => {
                state.passed_over = Some(PassedOver::NotResults(reason))
            }
        }
        parsers.update(Update::Read { file, state });
    }

    fn read_whole(
        &mut self,
        key: &FileKey,
        reader: &WholeReader,
        parsers: &mut Parsers,
    ) -> Result<(), ParseError> {
        let reading = self.files.get_mut(key).expect("the file has been started");
        let started = Instant::now();
        let result = parsers.read_whole(reading.id, reader);

        if started.elapsed() > SLOW_READING {
            reading.rests_until = Some(Instant::now() + started.elapsed() * REST_FACTOR);
        }
        result
    }

    fn read_lines(
        &mut self,
        key: &FileKey,
        fresh_reader: LineReader,
        parsers: &mut Parsers,
        state: &mut FileState,
    ) -> Result<(), ParseError> {
        let reading = self.files.get_mut(key).expect("the file has been started");
        let file = reading.id;
        let mut reader = reading.reader.take().unwrap_or(fresh_reader);

        let result = reading.tail.read(
            &key.path,
            formats::is_whole_line,
            &mut |piece| match piece {
                Piece::Lines(chunk) => parsers.parse_lines(file, &mut reader, chunk),
                Piece::TooLong { line } => parsers.update(too_long(file, line)),
            },
        );
        if reader.split_off().is_none() {
            reading.reader = Some(reader);
        }

        let is_cut_short = result
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::UnexpectedEof);
        let unfinished_line = reading.tail.unfinished_line();
        if reading.polls_waited < LAST_RETRY {
            state.may_be_unfinished = is_cut_short || unfinished_line.is_some();
            if is_cut_short || reading.tail.wants_retry() {
                self.unfinished.insert(key.clone());
            }
        }

        result.map_err(ParseError::unreadable)?;
        match unfinished_line {
            Some(line) => Err(ParseError::at_line(
                line,
                "the last line is unfinished; it is read once it is whole",
            )),
            None => Ok(()),
        }
    }

    /// Drops whatever the file held before, and gives it a new id.
    fn start_afresh(&mut self, key: &FileKey, parsers: &mut Parsers) -> FileId {
        self.close(key, parsers);
        self.last_id += 1;
        let id = FileId::new(self.last_id);

        parsers.update(Update::Opened {
            file: id,
            path: key.path.clone(),
            side: key.side,
        });
        let reading = ReadState {
            id,
            tail: Tail::default(),
            reader: None,
            polls_waited: 0,
            rests_until: None,
        };
        self.files.insert(key.clone(), reading);
        id
    }

    fn close(&mut self, key: &FileKey, parsers: &mut Parsers) {
        self.logs.forget(key);
        if let Some(reading) = self.files.remove(key) {
            parsers.update(Update::Gone(reading.id));
        }
    }
}

impl FileKey {
    fn change(&self, change: fn(PathBuf) -> PathChange) -> FileChange {
        FileChange {
            side: self.side,
            change: change(self.path.clone()),
        }
    }
}

impl ReadState {
    /// Whether the file has only grown since it was last read.
    fn can_resume(&self, path: &Path) -> bool {
        if self.tail.length() == 0 {
            return self.tail.wants_retry();
        }
        self.tail.still_holds(path).unwrap_or(false)
    }
}

fn too_long(file: FileId, line: u32) -> Update {
    let cause = format!(
        "the line is longer than the limit of {} MiB",
        LONGEST_LINE >> 20
    );
    let mut batch = Batch::new(file);
    batch.skipped.add(line, ParseError::unreadable(cause));
    Update::Rows(Box::new(batch))
}
