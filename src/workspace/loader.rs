//! Follows results, marks and settings on disk, and turns what changes into updates for the campaign.

use super::{Context, Options, parsers::Parsers};
use crate::{
    campaign::{BatchBuilder, Campaign, FileId, FileState, Side, UNKNOWN_FORMAT, Update},
    formats::{self, Reader, Refusal, Shape},
    marks::Journal,
    model::Problem,
    watch::{Change, LONGEST_LINE, Notifier, Piece, Tail, Tree},
};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use std::{
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
    time::{Duration, Instant},
};

const POLL: Duration = Duration::from_secs(1);
/// An unfinished line is looked at again after 1, 2, 4 ... polls, up to this many.
const LAST_RETRY: u32 = 64;

pub enum Event {
    Update(Update),
    /// Everything is about to be read, or read again, under these settings.
    Context(Arc<Context>),
    /// Bytes read, and bytes in all.
    Progress(u64, u64),
    /// The campaign is as the disk is.
    Settled,
}

impl Event {
    pub fn apply(self, campaign: &mut Campaign) {
        match self {
            Self::Update(update) => campaign.apply(update),
            Self::Context(context) => {
                campaign.apply(Update::Setup(
                    context.rules.digest.clone(),
                    context.site.layout(),
                ));
                campaign.set_baseline(context.options.baseline.is_some());
            }
            Self::Progress(..) | Self::Settled => {}
        }
    }
}

pub enum Wake {
    Changed(PathBuf),
    /// Read everything again, perhaps with another baseline.
    Reload(Options),
}

struct Followed {
    id: FileId,
    tail: Tail,
    /// Polls since it was last touched, while its end is unfinished.
    waited: u32,
}

pub struct Loader {
    context: Arc<Context>,
    results: [(Side, Tree); 2],
    marks: Tree,
    /// The settings with the rules, and the catalogs, while we follow. A change in them can change any run.
    inputs: Option<[Tree; 2]>,
    files: HashMap<(Side, PathBuf), Followed>,
    unfinished: HashSet<(Side, PathBuf)>,
    /// Folders to read again because a file that their rows depend on has changed, and when that was last done.
    outdated: (HashSet<PathBuf>, Instant),
    next_id: u32,
}

fn inputs(roots: Vec<PathBuf>) -> Tree {
    let mut tree = Tree::new(roots, Vec::new(), |path| {
        !path.to_string_lossy().ends_with('~')
    });
    tree.scan();
    tree
}

impl Loader {
    pub fn new(context: Arc<Context>) -> Self {
        let tree = |paths: &[PathBuf], others: &[PathBuf]| {
            let reruns = paths
                .iter()
                .flat_map(|path| context.state.rerun_folders(path));
            // A baseline inside the campaign's folder is not part of the campaign, nor the other way round.
            let excluded = paths
                .iter()
                .cartesian_product(others)
                .filter_map(|(path, other)| {
                    let inside = other
                        .canonicalize()
                        .ok()?
                        .strip_prefix(path.canonicalize().ok()?)
                        .ok()?
                        .to_owned();
                    (!inside.as_os_str().is_empty()).then(|| {
                        [vec![path.join(inside)], context.state.rerun_folders(other)].concat()
                    })
                });
            Tree::new(
                paths.iter().cloned().chain(reruns).unique().collect(),
                excluded.flatten().collect(),
                formats::wants,
            )
        };
        let (paths, baseline) = (&context.options.paths, context.options.baseline.as_slice());
        Self {
            results: [
                (Side::Current, tree(paths, baseline)),
                (Side::Baseline, tree(baseline, paths)),
            ],
            marks: Tree::new(
                context.state.journal_folders(),
                Vec::new(),
                Journal::is_journal,
            ),
            inputs: None,
            files: HashMap::default(),
            unfinished: HashSet::default(),
            outdated: (HashSet::default(), Instant::now()),
            next_id: 0,
            context,
        }
    }

    pub fn load(&mut self, emit: &mut dyn FnMut(Event)) {
        emit(Event::Context(self.context.clone()));
        self.marks.scan();
        self.read_marks(emit);
        let changes = self
            .results
            .iter_mut()
            .flat_map(|(side, tree)| tree.scan().into_iter().map(|change| (*side, change)))
            .collect();
        self.read(changes, true, emit);
        self.outdated.0.clear();
        emit(Event::Settled);
    }

    /// Loads, and then follows for as long as the program runs.
    pub fn follow(
        mut self,
        wakes: &mpsc::Receiver<Wake>,
        waker: mpsc::Sender<Wake>,
        emit: &mut dyn FnMut(Event),
    ) {
        let mut notifier = Notifier::new(move |path| _ = waker.send(Wake::Changed(path)));
        let settings =
            self.context
                .config_folders()
                .cartesian_product(["config.toml", "site.toml", "rules"]);
        // Before loading, which may take long: an edit in the meantime must not be missed.
        self.inputs = Some(
            [
                settings.map(|(folder, name)| folder.join(name)).collect(),
                Vec::new(),
            ]
            .map(inputs),
        );
        self.load(emit);
        let mut polled = Instant::now();
        loop {
            // What a folder gained between our listing and the watch raised no event.
            let mut paths: HashSet<PathBuf> =
                self.trees().flat_map(Tree::take_new_folders).collect();
            paths.iter().for_each(|folder| notifier.watch(folder));
            let first = wakes.recv_timeout(if paths.is_empty() {
                POLL.saturating_sub(polled.elapsed())
            } else {
                Duration::ZERO
            });
            let mut reload = None;
            if first.is_ok() {
                // Writers come in bursts.
                std::thread::sleep(Duration::from_millis(40));
            }
            for wake in first.into_iter().chain(wakes.try_iter()) {
                match wake {
                    Wake::Changed(path) => _ = paths.insert(path),
                    Wake::Reload(options) => reload = Some(options),
                }
            }
            let poll = polled.elapsed() >= POLL;
            if poll {
                polled = Instant::now();
            }
            match reload {
                Some(options) => self.reload(options, emit),
                None => self.catch_up(&paths, poll, emit),
            }
        }
    }

    fn trees(&mut self) -> impl Iterator<Item = &mut Tree> {
        self.results
            .iter_mut()
            .map(|(_, tree)| tree)
            .chain([&mut self.marks])
            .chain(self.inputs.iter_mut().flatten())
    }

    /// Looks at the paths that are said to have changed and, if `poll`, at those whose turn it is.
    pub fn catch_up(&mut self, paths: &HashSet<PathBuf>, poll: bool, emit: &mut dyn FnMut(Event)) {
        let look = |tree: &mut Tree| {
            tree.check(paths)
                .into_iter()
                .chain(if poll { tree.poll() } else { Vec::new() })
                .collect_vec()
        };
        if self.inputs.iter_mut().flatten().flat_map(look).count() > 0 {
            return self.reload(self.context.options.clone(), emit);
        }
        let marked = !look(&mut self.marks).is_empty();
        if marked {
            self.read_marks(emit);
        }
        let mut changes = self
            .results
            .iter_mut()
            .flat_map(|(side, tree)| look(tree).into_iter().map(|change| (*side, change)))
            .collect_vec();
        for (side, change) in &changes {
            if let Change::Touched(path) = change {
                self.files
                    .entry((*side, path.clone()))
                    .and_modify(|file| file.waited = 0);
            }
        }
        if poll {
            changes.extend(self.due_again());
        }
        if marked || !changes.is_empty() {
            self.read(changes, false, emit);
            emit(Event::Settled);
        }
    }

    fn due_again(&mut self) -> Vec<(Side, Change)> {
        let mut due = Vec::new();
        self.unfinished.retain(|key| {
            let Some(file) = self.files.get_mut(key) else {
                return false;
            };
            file.waited += 1;
            due.extend(
                file.waited
                    .is_power_of_two()
                    .then(|| (key.0, Change::Touched(key.1.clone()))),
            );
            file.waited < LAST_RETRY
        });
        if !self.outdated.0.is_empty() && self.outdated.1.elapsed() > Duration::from_secs(20) {
            let (folders, _) =
                std::mem::replace(&mut self.outdated, (HashSet::default(), Instant::now()));
            let depends = |path: &Path| {
                formats::affects(path).is_none()
                    && folders.iter().any(|folder| path.starts_with(folder))
            };
            for (side, path) in self.files.keys().filter(|(_, path)| depends(path)) {
                due.extend([
                    (*side, Change::Gone(path.clone())),
                    (*side, Change::Touched(path.clone())),
                ]);
            }
        }
        due
    }

    fn reload(&mut self, options: Options, emit: &mut dyn FnMut(Event)) {
        let context = Arc::new(Context::load(options, Some(&self.context)));
        let fresh = Self {
            next_id: self.next_id,
            inputs: self.inputs.take(),
            ..Self::new(context.clone())
        };
        let old = std::mem::replace(self, fresh);
        emit(Event::Context(context));
        old.files
            .into_values()
            .for_each(|file| emit(Event::Update(Update::Gone(file.id))));
        self.load(emit);
    }

    fn read_marks(&self, emit: &mut dyn FnMut(Event)) {
        emit(Event::Update(Update::Journal(Journal::read(
            self.marks.roots(),
        ))));
    }

    fn read(&mut self, changes: Vec<(Side, Change)>, declare: bool, emit: &mut dyn FnMut(Event)) {
        let context = self.context.clone();
        let catalogs = context.formats.inputs();
        // Making the readers finds the catalogs, whose findings have to be known before their rows.
        let prepare = |(side, change): (Side, Change)| match &change {
            Change::Touched(path) => {
                let known = self
                    .files
                    .get(&(side, path.clone()))
                    .map_or(0, |file| file.tail.length());
                let size = std::fs::metadata(path)
                    .map_or(0, |facts| facts.len())
                    .saturating_sub(known);
                (
                    side,
                    Some((Arc::new(context.formats.reader(path)), size)),
                    change,
                )
            }
            _ => (side, None, change),
        };
        let changes = changes.into_iter().map(prepare).collect_vec();
        if declare || catalogs != context.formats.inputs() {
            emit(Event::Update(Update::Declarations(
                context.formats.declarations(&context.options.paths),
            )));
        }
        if let Some([_, watched]) = &mut self.inputs
            && watched.roots() != context.formats.inputs()
        {
            *watched = inputs(context.formats.inputs());
        }
        let total = changes
            .iter()
            .flat_map(|(_, reader, _)| reader)
            .map(|(_, size)| size)
            .sum();
        let mut done = 0;
        Parsers::run(&context.rules, total, emit, |parsers| {
            for (side, reader, change) in changes {
                let (Change::Touched(path) | Change::Gone(path) | Change::Unreadable(path, _)) =
                    &change;
                self.outdated
                    .0
                    .extend(formats::affects(path).map(Path::to_owned));
                let key = (side, path.clone());
                match (change, reader) {
                    (Change::Touched(_), Some((reader, size))) => {
                        let mut read = 0;
                        self.read_file(key, &reader, parsers, &mut |bytes| {
                            read += bytes;
                            Event::Progress(done + size.min(read), total)
                        });
                        done += size;
                    }
                    (Change::Unreadable(path, cause), _) => {
                        let id = self.open(&key, parsers).id;
                        parsers.update(Update::Read(
                            id,
                            FileState {
                                problem: Some(Problem::new(path, None, cause)),
                                ..FileState::default()
                            },
                        ));
                    }
                    _ => self
                        .files
                        .remove(&key)
                        .into_iter()
                        .for_each(|file| parsers.update(Update::Gone(file.id))),
                }
            }
        });
    }

    /// Starts a file afresh.
    fn open(&mut self, key: &(Side, PathBuf), parsers: &mut Parsers) -> &mut Followed {
        self.files
            .remove(key)
            .into_iter()
            .for_each(|old| parsers.update(Update::Gone(old.id)));
        self.next_id += 1;
        parsers.update(Update::Open(FileId(self.next_id), key.1.clone(), key.0));
        self.files.entry(key.clone()).or_insert(Followed {
            id: FileId(self.next_id),
            tail: Tail::default(),
            waited: 0,
        })
    }

    fn read_file(
        &mut self,
        key: (Side, PathBuf),
        reader: &Arc<Reader>,
        parsers: &mut Parsers,
        progress: &mut dyn FnMut(u64) -> Event,
    ) {
        let path = &key.1;
        let mut state = FileState {
            modified: std::fs::metadata(path)
                .and_then(|facts| facts.modified())
                .ok(),
            ..FileState::default()
        };
        let (id, result) = match reader.shape() {
            Ok(Shape::Lines) => {
                let file = match self.files.get_mut(&key) {
                    Some(file)
                        if file.tail.length() > 0
                            && file.tail.still_holds(path).unwrap_or(false) =>
                    {
                        file
                    }
                    Some(file) if file.tail.length() == 0 && file.tail.wants_retry() => file,
                    _ => self.open(&key, parsers),
                };
                let id = file.id;
                let result =
                    file.tail
                        .read(path, formats::is_whole_line, &mut |piece| match piece {
                            Piece::Lines(chunk) => {
                                let event = progress(chunk.bytes.len() as u64);
                                parsers.lines(id, reader, chunk);
                                parsers.emit(event);
                            }
                            Piece::TooLong { line } => {
                                let mut batch = BatchBuilder::new(id);
                                batch.problem(
                                    line,
                                    format!(
                                        "the line is longer than the limit of {} MiB",
                                        LONGEST_LINE >> 20
                                    ),
                                );
                                parsers.update(Update::Rows(batch.finish()));
                            }
                        });
                let cut_short = result
                    .as_ref()
                    .is_err_and(|error| error.kind() == std::io::ErrorKind::UnexpectedEof);
                let unfinished = file.tail.held_back.map(|line| {
                    Refusal::Problem(
                        Some(line),
                        "the last line is unfinished; it is read once it is whole".into(),
                    )
                });
                state.provisional = file.waited < LAST_RETRY && (cut_short || unfinished.is_some());
                if file.waited < LAST_RETRY && (cut_short || file.tail.wants_retry()) {
                    self.unfinished.insert(key.clone());
                }
                (
                    id,
                    result
                        .map_err(|error| Refusal::Problem(None, error.to_string()))
                        .and(unfinished.map_or(Ok(()), Err)),
                )
            }
            shape => {
                let runs = shape.and_then(|_| reader.document());
                let id = self.open(&key, parsers).id;
                (id, runs.map(|runs| parsers.document(id, runs)))
            }
        };
        match result {
            Ok(()) => {}
            Err(Refusal::Problem(line, cause)) => {
                state.problem = Some(Problem::new(path, line, cause))
            }
            Err(Refusal::Unknown) => state.passed_over = Some(UNKNOWN_FORMAT),
            Err(Refusal::NotResults(reason)) => state.passed_over = Some(reason),
        }
        parsers.update(Update::Read(id, state));
    }
}
