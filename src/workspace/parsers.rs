//! Turns chunks of lines into batches on a few threads, and keeps them in order.

use super::Event;
use crate::{
    campaign::{Batch, BatchBuilder, FileId, Update},
    formats::{Reader, Refusal, Rows},
    model::Run,
    signature::{Classifier, Rules},
    watch::Chunk,
};
use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, mpsc},
    thread,
};

/// Login nodes ration threads, however many CPUs they have.
const MOST_THREADS: usize = 3;

type Task = (FileId, Arc<Reader>, Chunk, mpsc::SyncSender<Batch>);

enum Slot {
    Ready(Event),
    Parsing(mpsc::Receiver<Batch>),
}

pub struct Parsers<'a> {
    judge: Classifier<'a>,
    workers: Option<mpsc::Sender<Task>>,
    queue: VecDeque<Slot>,
    emit: &'a mut dyn FnMut(Event),
}

impl Parsers<'_> {
    /// Runs `work`, and then waits for all that it started. With few `bytes`, or no threads to be had, it parses in place.
    pub fn run(
        rules: &Rules,
        bytes: u64,
        emit: &mut dyn FnMut(Event),
        work: impl FnOnce(&mut Parsers),
    ) {
        let (sender, tasks) = mpsc::channel::<Task>();
        let tasks = Mutex::new(tasks);
        let serve = || {
            let mut judge = Classifier::new(rules);
            while let Some((file, reader, chunk, done)) =
                tasks.lock().ok().and_then(|tasks| tasks.recv().ok())
            {
                done.send(parse(file, &reader, &chunk, &mut judge)).ok();
            }
        };
        thread::scope(|scope| {
            let wanted = if bytes < 200_000 {
                0
            } else {
                thread::available_parallelism()
                    .map_or(1, usize::from)
                    .min(MOST_THREADS)
            };
            let started = (0..wanted)
                .filter(|_| thread::Builder::new().spawn_scoped(scope, serve).is_ok())
                .count();
            let mut parsers = Parsers {
                judge: Classifier::new(rules),
                workers: (started > 0).then_some(sender),
                queue: VecDeque::new(),
                emit,
            };
            work(&mut parsers);
            parsers.drain(0);
        });
    }

    pub fn emit(&mut self, event: Event) {
        self.queue.push_back(Slot::Ready(event));
        self.drain(usize::MAX);
    }

    pub fn update(&mut self, update: Update) {
        self.emit(Event::Update(update));
    }

    pub fn lines(&mut self, file: FileId, reader: &Arc<Reader>, chunk: Chunk) {
        let Some(workers) = &self.workers else {
            let batch = parse(file, reader, &chunk, &mut self.judge);
            return self.update(Update::Rows(batch));
        };
        let (done, batch) = mpsc::sync_channel(1);
        workers.send((file, reader.clone(), chunk, done)).ok();
        self.queue.push_back(Slot::Parsing(batch));
        self.drain(4 * MOST_THREADS);
    }

    pub fn document(&mut self, file: FileId, runs: Vec<(u32, Run)>) {
        let mut batch = BatchBuilder::new(file);
        (0..).zip(runs).for_each(|(position, (line, run))| {
            batch.add(&run, self.judge.judge(&run), line, position, 0)
        });
        self.update(Update::Rows(batch.finish()));
    }

    /// Passes on what is ready, waiting until at most `pending` slots are left.
    fn drain(&mut self, pending: usize) {
        while let Some(slot) = self.queue.pop_front() {
            let batch = match slot {
                Slot::Ready(event) => {
                    (self.emit)(event);
                    continue;
                }
                Slot::Parsing(batch) if self.queue.len() >= pending => {
                    batch.recv().expect("parsers do not panic")
                }
                Slot::Parsing(batch) => match batch.try_recv() {
                    Ok(batch) => batch,
                    Err(_) => return self.queue.push_front(Slot::Parsing(batch)),
                },
            };
            (self.emit)(Event::Update(Update::Rows(batch)));
        }
    }
}

fn parse(file: FileId, reader: &Reader, chunk: &Chunk, judge: &mut Classifier) -> Batch {
    let (mut batch, mut rows, mut start) = (BatchBuilder::new(file), Rows::default(), 0);
    let ends = memchr::memchr_iter(b'\n', &chunk.bytes).chain([chunk.bytes.len()]);
    for (line, end) in (chunk.first_line..=u32::MAX).zip(ends) {
        let (offset, mut part) = (chunk.offset + start as u64, 0_u16);
        let result = reader.line(&chunk.bytes[start..end], &mut rows, &mut |run| {
            batch.add(run, judge.judge(run), line, offset, part);
            part = part.saturating_add(1);
        });
        match result {
            Ok(()) => {}
            Err(Refusal::Problem(_, cause)) => batch.problem(line, cause),
            Err(Refusal::Unknown) => batch.unknown(line),
            Err(Refusal::NotResults(reason)) => batch.not_results(reason),
        }
        start = end + 1;
    }
    batch.finish()
}
