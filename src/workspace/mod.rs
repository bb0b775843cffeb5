//! Joins files to the campaign: what the screen and the commands both use to load, read and mark.

mod context;
mod dossier;
pub mod export;
mod loader;
pub mod marking;
mod parsers;
mod source;
#[cfg(test)]
pub mod tests;
mod texts;

pub use context::{Context, Options};
pub use dossier::{Control, Dossier, LoadedRun, Message};
pub use loader::{Event, Loader, Wake};
pub use source::Source;
pub use texts::Texts;

use crate::{
    campaign::{Campaign, Finding, Focus, Update},
    marks::Entry,
};
use std::sync::Arc;

/// A campaign, read once from start to end.
pub struct Workspace {
    pub context: Arc<Context>,
    pub campaign: Campaign,
    pub texts: Texts,
}

impl Workspace {
    /// `progress` gets the bytes read and the bytes in all.
    pub fn open(context: Arc<Context>, progress: &mut dyn FnMut(u64, u64)) -> Self {
        let mut workspace = Self {
            texts: Texts::new(context.clone()),
            context: context.clone(),
            campaign: Campaign::default(),
        };
        Loader::new(context).load(&mut |event| match event {
            Event::Progress(done, total) => progress(done, total),
            event => event.apply(&mut workspace.campaign),
        });
        workspace.settle();
        workspace
    }

    /// Brings the findings up to date, with all that has to be looked up for that.
    pub fn settle(&mut self) {
        loop {
            self.campaign.refresh();
            let wanted = self.campaign.lookups_wanted();
            if wanted.is_empty() {
                return;
            }
            self.campaign
                .apply(Update::Lookups(self.texts.look_up(wanted)));
        }
    }

    pub fn dossier(&mut self, finding: &Arc<Finding>, focus: &Focus) -> Dossier {
        Dossier::load(self.campaign.study(finding, focus), &mut self.texts)
    }

    /// Takes in an entry that has just been saved.
    pub fn record(&mut self, entry: Arc<Entry>) {
        self.campaign
            .apply(Update::Journal(self.campaign.journal.clone().with([entry])));
        self.settle();
    }
}
