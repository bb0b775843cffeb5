//! Watches results, marks and settings on disk, and turns what changes into events.

mod follow;
mod logs;
mod parsers;
mod reading;

pub use follow::Wake;

use super::{Context, Event, Options};
use crate::{
    findings::Update,
    formats,
    index::Side,
    marks::Journal,
    watch::{FileTree, PathChange},
};
use foldhash::HashSet;
use itertools::Itertools;
use reading::{FileChange, Readings};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

/// Takes the loader's events, in order.
type Emit<'e> = &'e mut dyn FnMut(Event);

/// Reads a campaign's results, marks and settings, and later whatever changes among them.
pub struct Loader {
    context: Arc<Context>,
    current: FileTree,
    baseline: FileTree,
    marks: FileTree,
    /// Only while we follow the campaign.
    inputs: Option<InputTrees>,
    readings: Readings,
}

/// The files in which a change can change any run.
struct InputTrees {
    /// The settings, the site file and the rules.
    settings: FileTree,
    catalogs: FileTree,
}

/// Where to look for changes.
#[derive(Clone, Copy, PartialEq)]
pub enum Look {
    /// Only at the paths that the system has reported.
    Reported,
    /// Also at the files whose turn it is. Changes made on other nodes raise no events.
    ReportedAndDue,
}

impl Loader {
    pub fn new(context: Arc<Context>) -> Self {
        let paths = &context.options.paths;
        let baseline = context.options.baseline.as_slice();

        Self {
            current: results_tree(&context, paths, baseline),
            baseline: results_tree(&context, baseline, paths),
            marks: FileTree::new(
                context.state.journal_folders(),
                Vec::new(),
                Journal::is_journal,
            ),
            inputs: None,
            readings: Readings::default(),
            context,
        }
    }

    /// Reads everything once.
    pub fn load(&mut self, emit: Emit) {
        emit(Event::Context(self.context.clone()));
        self.marks.scan();
        self.read_marks(emit);

        let changes = self.result_changes(FileTree::scan);
        self.read_curation(emit);
        self.readings.read(changes, &self.context, emit);
        self.readings.forget_outdated_folders();
        emit(Event::Settled);
    }

    /// Reads what has changed since the last time.
    pub fn catch_up(&mut self, reported: &HashSet<PathBuf>, look: Look, emit: Emit) {
        let changes_in = |tree: &mut FileTree| {
            let mut changes = tree.check(reported);
            if look == Look::ReportedAndDue {
                changes.extend(tree.poll());
            }
            changes
        };

        if let Some(inputs) = &mut self.inputs {
            let in_settings = changes_in(&mut inputs.settings);
            let in_catalogs = changes_in(&mut inputs.catalogs);
            if !in_settings.is_empty() || !in_catalogs.is_empty() {
                return self.reload(self.context.options.clone(), emit);
            }
        }

        let have_marks_changed = !changes_in(&mut self.marks).is_empty();
        if have_marks_changed {
            self.read_marks(emit);
        }

        let have_sources_changed = look == Look::ReportedAndDue && self.read_edited_sources(emit);

        let known_catalogs = self.context.formats.curation_inputs();
        let mut changes = self.result_changes(changes_in);
        self.readings.note_activity(&changes);
        if look == Look::ReportedAndDue {
            changes.extend(self.readings.due_again());
        }
        if changes.is_empty() && !have_marks_changed && !have_sources_changed {
            return;
        }

        if self.context.formats.curation_inputs() != known_catalogs {
            self.read_curation(emit);
        }
        self.readings.read(changes, &self.context, emit);
        emit(Event::Settled);
    }

    /// Reads the settings, and then everything else, afresh.
    fn reload(&mut self, options: Options, emit: Emit) {
        let context = Arc::new(Context::load(options, Some(&self.context)));
        emit(Event::Context(context.clone()));

        let old = std::mem::replace(self, Self::new(context));
        self.inputs = old.inputs;
        self.readings = old.readings;
        self.readings.drop_all(emit);
        self.load(emit);
    }

    /// The changes that `find` sees on both sides.
    ///
    /// This also finds the catalogs above the changed files, since curated findings have to be
    /// known before their rows are read.
    fn result_changes(
        &mut self,
        find: impl Fn(&mut FileTree) -> Vec<PathChange>,
    ) -> Vec<FileChange> {
        let on_side = |side| move |change| FileChange { side, change };
        let mut changes = Vec::new();
        for (side, tree) in [
            (Side::Current, &mut self.current),
            (Side::Baseline, &mut self.baseline),
        ] {
            changes.extend(find(tree).into_iter().map(on_side(side)));
        }

        for FileChange { change, .. } in &changes {
            if let PathChange::Touched(path) = change {
                self.context.formats.find_catalogs(path);
            }
        }
        changes
    }

    /// Returns whether there were any.
    fn read_edited_sources(&self, emit: Emit) -> bool {
        let edited = self.context.source_watch.poll();
        if edited.sources.is_empty() {
            return false;
        }

        emit(Event::Update(Update::EditedSources(edited)));
        true
    }

    fn read_marks(&self, emit: Emit) {
        let journal = Journal::read(self.marks.roots());
        emit(Event::Update(Update::Journal(journal)));
    }

    fn read_curation(&mut self, emit: Emit) {
        let Context {
            formats, options, ..
        } = &*self.context;
        let curation = formats.curation(&options.paths);
        emit(Event::Update(Update::Curation(curation)));

        let catalogs = formats.curation_inputs();
        if let Some(inputs) = &mut self.inputs
            && inputs.catalogs.roots() != catalogs
        {
            inputs.catalogs = inputs_tree(catalogs);
        }
    }
}

/// The results at `paths`, with their reruns. `other_side` is what they are compared with.
fn results_tree(context: &Context, paths: &[PathBuf], other_side: &[PathBuf]) -> FileTree {
    let reruns = paths
        .iter()
        .flat_map(|path| context.state.rerun_folders(path));
    let roots = paths.iter().cloned().chain(reruns).unique().collect();

    // A baseline inside the campaign's folder is no part of the campaign, nor the other way round.
    let mut excluded = Vec::new();
    for (path, other) in itertools::iproduct!(paths, other_side) {
        if let Some(inside) = strictly_inside(other, path) {
            excluded.push(path.join(inside));
            excluded.extend(context.state.rerun_folders(other));
        }
    }

    FileTree::new(roots, excluded, formats::is_likely_report).also_taking(formats::may_hold_results)
}

/// The way from `folder` down to `path`, if there is one.
fn strictly_inside(path: &Path, folder: &Path) -> Option<PathBuf> {
    let path = path.canonicalize().ok()?;
    let folder = folder.canonicalize().ok()?;
    if path == folder {
        return None;
    }

    Some(path.strip_prefix(folder).ok()?.into())
}

/// A tree of settings or catalogs, as they are now. Editors' backup files do not count.
fn inputs_tree(roots: Vec<PathBuf>) -> FileTree {
    let mut tree = FileTree::new(roots, Vec::new(), |path| {
        !path.to_string_lossy().ends_with('~')
    });
    tree.scan();
    tree
}
