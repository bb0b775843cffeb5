//! Turns chunks of files into batches on a few threads, and passes the batches on in order.

use super::{Emit, logs::UnreportedFailures};
use crate::{
    campaign::{Event, LoadProgress},
    exec::node,
    findings::Update,
    formats::{LineReader, Needs, Novelty, ParseError, Sink, WholeReader},
    index::{Batch, FileId},
    model::{Position, Run},
    signature::{Classification, Classifier, Rules},
    watch::Chunk,
};
use std::{
    collections::VecDeque,
    sync::{
        Mutex,
        mpsc::{self, Receiver, SyncSender, TrySendError},
    },
    thread,
};

/// Login nodes ration threads, however many CPUs they have.
const MOST_THREADS: usize = 3;

/// Fewer bytes than this are parsed sooner than threads are started.
const WORTH_THREADS: u64 = 200_000;

/// Once so many chunks wait for each thread, the reading thread parses the next one itself.
const CHUNKS_FOR_A_THREAD: usize = 3;

/// Reading waits once this many events are queued, which bounds the memory that batches take.
const LONGEST_QUEUE: usize = 32;

/// The threads that parse chunks of files during one round of reading.
pub struct Parsers<'a> {
    /// For what is parsed on this thread.
    classifier: Classifier<'a>,
    /// None if no threads were started.
    tasks: Option<SyncSender<ParseTask>>,
    queue: VecDeque<Pending>,
    emit: Emit<'a>,
    progress: LoadProgress,
    /// What `progress.done` is once the file in hand has been read.
    end_of_file: u64,
    /// Set while the file in hand is a log beside reports.
    pub filter: Option<UnreportedFailures>,
}

struct ParseTask {
    file: FileId,
    reader: LineReader,
    chunk: Chunk,
    done: SyncSender<Box<Batch>>,
}

enum Pending {
    Ready(Event),
    Parsing(Receiver<Box<Batch>>),
}

impl Parsers<'_> {
    /// Runs `work`, which is to hand over `total` bytes, and then waits for all that it started.
    pub fn run(rules: &Rules, total: u64, emit: Emit, work: impl FnOnce(&mut Parsers)) {
        let wanted_threads = thread_count(total);
        let (sender, receiver) = mpsc::sync_channel(wanted_threads * CHUNKS_FOR_A_THREAD);
        let receiver = Mutex::new(receiver);

        thread::scope(|scope| {
            let mut has_threads = false;
            for _ in 0..wanted_threads {
                let thread = thread::Builder::new().spawn_scoped(scope, || serve(&receiver, rules));
                has_threads |= thread.is_ok();
            }

            let mut parsers = Parsers {
                classifier: Classifier::new(rules),
                tasks: has_threads.then_some(sender),
                queue: VecDeque::new(),
                emit,
                progress: LoadProgress { done: 0, total },
                end_of_file: 0,
                filter: None,
            };
            work(&mut parsers);
            parsers.pass_on(0);
        });
    }

    /// `size` is the next file's share of the total. A packed file gives more bytes than that.
    pub fn start_file(&mut self, size: u64) {
        self.progress.done = self.end_of_file;
        self.end_of_file += size;
    }

    pub fn update(&mut self, update: Update) {
        self.enqueue(Event::Update(update));
    }

    pub fn parse_lines(&mut self, file: FileId, reader: &mut LineReader, chunk: Chunk) {
        self.progress.done = self
            .end_of_file
            .min(self.progress.done + chunk.bytes.len() as u64);

        match self.hand_over(file, reader, chunk) {
            Ok(batch) => self.queue.push_back(Pending::Parsing(batch)),
            Err(chunk) => {
                let sink = BatchSink::new(file, &mut self.classifier, self.filter.as_mut());
                let batch = sink.take_lines(reader, &chunk);
                self.update(Update::Rows(batch));
            }
        }

        self.enqueue(Event::Progress(self.progress));
        self.pass_on(LONGEST_QUEUE);
    }

    /// Gives the chunk to another thread, or gives it back if none can take it now.
    fn hand_over(
        &self,
        file: FileId,
        reader: &LineReader,
        chunk: Chunk,
    ) -> Result<Receiver<Box<Batch>>, Chunk> {
        let (Some(tasks), None, Some(reader)) = (&self.tasks, &self.filter, reader.split_off())
        else {
            return Err(chunk);
        };

        let (done, batch) = mpsc::sync_channel(1);
        let task = ParseTask {
            file,
            reader,
            chunk,
            done,
        };
        match tasks.try_send(task) {
            Ok(()) => Ok(batch),
            Err(TrySendError::Full(task) | TrySendError::Disconnected(task)) => Err(task.chunk),
        }
    }

    /// The runs before an error count.
    pub fn read_whole(&mut self, file: FileId, reader: &WholeReader) -> Result<(), ParseError> {
        let mut sink = BatchSink::new(file, &mut self.classifier, self.filter.as_mut());
        let result = reader.read(&mut sink);

        let batch = sink.batch;
        self.update(Update::Rows(batch));
        result
    }

    fn enqueue(&mut self, event: Event) {
        self.queue.push_back(Pending::Ready(event));
        self.pass_on(usize::MAX);
    }

    /// Passes on the events that are ready. It waits for parsers until at most `most` are left.
    fn pass_on(&mut self, most: usize) {
        while let Some(pending) = self.queue.pop_front() {
            let receiver = match pending {
                Pending::Ready(event) => {
                    (self.emit)(event);
                    continue;
                }
                Pending::Parsing(receiver) => receiver,
            };

            let batch = if self.queue.len() >= most {
                receiver.recv().expect("parsers do not panic")
            } else if let Ok(batch) = receiver.try_recv() {
                batch
            } else {
                self.queue.push_front(Pending::Parsing(receiver));
                return;
            };
            (self.emit)(Event::Update(Update::Rows(batch)));
        }
    }
}

fn thread_count(bytes: u64) -> usize {
    if bytes < WORTH_THREADS {
        return 0;
    }

    // The reading thread keeps one processor busy.
    (node::processor_count() - 1).min(MOST_THREADS)
}

/// A parser thread. It ends when no more tasks can come.
fn serve(tasks: &Mutex<Receiver<ParseTask>>, rules: &Rules) {
    let next_task = || tasks.lock().ok()?.recv().ok();
    let mut classifier = Classifier::new(rules);

    while let Some(mut task) = next_task() {
        let sink = BatchSink::new(task.file, &mut classifier, None);
        let batch = sink.take_lines(&mut task.reader, &task.chunk);
        task.done.send(batch).ok();
    }
}

/// Classifies each run on its way into a batch.
struct BatchSink<'c, 'r> {
    batch: Box<Batch>,
    classifier: &'c mut Classifier<'r>,
    filter: Option<&'c mut UnreportedFailures>,
    /// That of the last run, which the batch has taken.
    last: Option<Classification>,
}

impl<'c, 'r> BatchSink<'c, 'r> {
    fn new(
        file: FileId,
        classifier: &'c mut Classifier<'r>,
        filter: Option<&'c mut UnreportedFailures>,
    ) -> Self {
        Self {
            batch: Box::new(Batch::new(file)),
            classifier,
            filter,
            last: None,
        }
    }

    fn take_lines(mut self, reader: &mut LineReader, chunk: &Chunk) -> Box<Batch> {
        self.batch.reserve(chunk.line_count());
        if let Err(error) = reader.parse(chunk, &mut self) {
            self.skip(chunk.first_line, error);
        }
        self.batch
    }
}

impl Sink for BatchSink<'_, '_> {
    fn run(&mut self, run: &Run, position: Position) {
        self.following_run(run, position, Novelty::Anything);
    }

    fn following_run(&mut self, run: &Run, position: Position, mut novelty: Novelty) {
        let classification = match self.last.take() {
            Some(last) if novelty == Novelty::Identity => last,
            Some(_) => self.classifier.classify(run),
            None => {
                novelty = Novelty::Anything;
                self.classifier.classify(run)
            }
        };

        if let Some(filter) = &mut self.filter
            && !classification
                .signature()
                .is_some_and(|signature| filter.pick(run, signature))
        {
            return;
        }
        self.batch.add(run, &classification, position, novelty);
        self.last = Some(classification);
    }

    /// A job that prints its rows prints other lines too, and those are no damage.
    fn skip(&mut self, line: u32, error: ParseError) {
        if self.filter.is_none() {
            self.batch.skipped.add(line, error);
        }
    }

    fn skip_more(&mut self, count: usize) {
        if self.filter.is_none() {
            self.batch.skipped.add_unreadable(count);
        }
    }

    fn needs(&self) -> Needs {
        Needs::WhatIsIndexed
    }
}
