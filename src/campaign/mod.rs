//! An open campaign, which the screen and the commands share.
//!
//! This folder joins the files on disk to `findings`, which does no I/O. The `Loader` turns what
//! changes into events, `Campaign` applies them, and a `RunReader` fetches the text of runs.

mod application;
pub mod approval;
mod context;
mod detail;
mod diagnoser;
mod jobs;
mod known;
mod loader;
mod lookup;
pub mod marking;
mod program_names;
mod rows;
mod run_reader;
mod source_search;
mod source_watch;
#[cfg(test)]
pub mod tests;
mod whole_files;

pub use application::{Application, Prospect, SourcePlace};
pub use context::{Context, Options};
pub use detail::{Control, ControlOutcome, FindingDetail, LoadedRun, WITHHELD};
pub use diagnoser::Diagnoser;
pub use jobs::{Destination, Job, JobId, JobResult, JobView, Jobs, SeriesId};
pub use known::{ExposedBug, exposures};
pub use loader::{Loader, Wake};
pub use program_names::ProgramNames;
pub use rows::RowsFile;
use run_reader::ClassifiedRun;
pub use run_reader::RunReader;
pub use source_search::SourceSearch;

use crate::{
    diagnosis::FeatureTable,
    findings::{self, Finding, Focus, Lookup, Lookups, Triage, Update},
    marks::Entry,
};
use std::sync::Arc;

/// The results that are open, with their findings and the means to read their runs.
pub struct Campaign {
    pub context: Arc<Context>,
    pub triage: Triage,
    pub reader: RunReader,
    pub phase: Phase,
    diagnoser: Diagnoser,
    /// The entries that we have saved and the loader has yet to read. A journal that was read
    /// before one of them was saved must not make it vanish.
    own_entries: Vec<Arc<Entry>>,
    is_awaiting_lookups: bool,
}

/// How the campaign stands to the files on disk.
#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    FirstLoad,
    Settled,
    /// Files are being replaced, so the findings in between are not worth showing.
    Replacing,
}

/// Something that the loader tells the campaign.
pub enum Event {
    /// Everything is about to be read, or read again, under these settings.
    Context(Arc<Context>),
    Update(Update),
    Progress(LoadProgress),
    /// The campaign is as the disk is.
    Settled,
    /// The answers to what `Campaign::refresh` asked for.
    LookedUp(Lookups),
}

/// How many of the bytes that are to be read have been.
#[derive(Clone, Copy)]
pub struct LoadProgress {
    pub done: u64,
    pub total: u64,
}

impl LoadProgress {
    pub fn percent(self) -> u64 {
        self.done * 100 / self.total.max(1)
    }
}

impl Campaign {
    /// An empty campaign, which a loader's events are to fill.
    pub fn new(context: Arc<Context>) -> Self {
        Self {
            reader: RunReader::new(context.clone()),
            diagnoser: Diagnoser::new(context.clone()),
            context,
            triage: Triage::default(),
            phase: Phase::FirstLoad,
            own_entries: Vec::new(),
            is_awaiting_lookups: false,
        }
    }

    /// Reads a campaign once, from start to end.
    pub fn read(context: Arc<Context>, mut on_progress: impl FnMut(LoadProgress)) -> Self {
        let mut campaign = Self::new(context.clone());
        Loader::new(context).load(&mut |event| match event {
            Event::Progress(progress) => on_progress(progress),
            event => campaign.apply(event),
        });

        campaign.settle();
        campaign
    }

    pub fn apply(&mut self, event: Event) {
        match event {
            Event::Context(context) => {
                self.triage.apply(Update::Settings {
                    rules_digest: context.rules.digest.clone(),
                    site: context.site.layout(),
                    has_baseline: context.options.baseline.is_some(),
                });
                self.reader.context = context.clone();
                self.context = context;
            }
            Event::Update(Update::Journal(journal)) => {
                let is_read =
                    |own: &Arc<Entry>| journal.entries.iter().any(|read| read.id == own.id);
                self.own_entries.retain(|own| !is_read(own));

                let journal = journal.with(self.own_entries.iter().cloned());
                self.triage.apply(Update::Journal(journal));
            }
            Event::Update(update) => {
                if matches!(update, Update::Gone(_)) && self.phase == Phase::Settled {
                    self.phase = Phase::Replacing;
                }
                self.triage.apply(update);
            }
            Event::Progress(_) => {}
            Event::Settled => self.phase = Phase::Settled,
            Event::LookedUp(answers) => {
                self.is_awaiting_lookups = false;
                self.triage.apply(Update::Lookups(answers));
            }
        }
    }

    /// Takes in an entry that has just been saved.
    pub fn record(&mut self, entry: Arc<Entry>) {
        let journal = &self.triage.marks.journal;
        if journal.entries.iter().any(|read| read.id == entry.id) {
            return;
        }

        self.own_entries.push(entry.clone());
        let journal = journal.clone().with([entry]);
        self.triage.apply(Update::Journal(journal));
    }

    /// Brings the findings up to date as far as that needs no I/O.
    ///
    /// Returns what has to be looked up for the rest. The answers come back as `Event::LookedUp`.
    pub fn refresh(&mut self) -> Vec<Lookup> {
        self.triage.refresh();
        if self.is_awaiting_lookups || self.phase != Phase::Settled {
            return Vec::new();
        }

        let wanted = findings::lookups_wanted(&self.triage);
        self.is_awaiting_lookups = !wanted.is_empty();
        wanted
    }

    /// Refreshes, and does the looking up here and now.
    pub fn settle(&mut self) {
        loop {
            let wanted = self.refresh();
            if wanted.is_empty() {
                return;
            }

            let answers = self.reader.look_up(&wanted);
            self.apply(Event::LookedUp(answers));
        }
    }

    /// Proposes diagnoses and families here and now.
    pub fn diagnose(&mut self) {
        self.diagnoser.use_context(&self.context);
        let proposals = self.diagnoser.propose(|| &self.triage);

        self.triage.apply(Update::Proposals(proposals));
        self.settle();
    }

    /// The campaign has to be diagnosed.
    pub fn feature_table(&mut self) -> FeatureTable {
        self.diagnoser.feature_table(|| &self.triage)
    }

    pub fn detail(&mut self, finding: &Arc<Finding>, focus: &Focus) -> FindingDetail {
        let summary = findings::summarize(&self.triage, finding, focus);
        FindingDetail::load(summary, &mut self.reader, None)
    }
}
