//! Keeps a loader going for as long as the screen is open.
//!
//! The system's file events make changes show quickly. Polling finds those that raise no event,
//! as on NFS and Lustre.

use super::{Emit, InputTrees, Loader, Look, inputs_tree};
use crate::{campaign::Options, watch::Notifier};
use foldhash::HashSet;
use std::{
    path::PathBuf,
    sync::mpsc::{Receiver, Sender},
    thread,
    time::{Duration, Instant},
};

const POLL_PERIOD: Duration = Duration::from_secs(1);

/// Writers come in bursts, so the first event waits this long for the rest.
const BURST: Duration = Duration::from_millis(40);

/// A reason for the loader to look at the disk now.
pub enum Wake {
    Changed(PathBuf),
    /// Read everything again, perhaps with another baseline.
    Reload(Box<Options>),
}

impl Loader {
    /// Loads the campaign, and then follows it. `waker` is the other end of `wakes`.
    pub fn follow(mut self, wakes: &Receiver<Wake>, waker: Sender<Wake>, emit: Emit) {
        let mut notifier = Notifier::new(move |path| {
            waker.send(Wake::Changed(path)).ok();
        });

        // Loading may take long, and an edit in the meantime must not be missed.
        self.watch_settings();
        self.load(emit);

        let mut last_poll = Instant::now();
        loop {
            // What a new folder gained before we watched it raised no event. So look now.
            let mut reported = self.take_new_folders();
            for folder in &reported {
                notifier.watch(folder);
            }
            let mut patience = POLL_PERIOD.saturating_sub(last_poll.elapsed());
            if !reported.is_empty() {
                patience = Duration::ZERO;
            }

            let mut reload = None;
            for wake in next_burst(wakes, patience) {
                match wake {
                    Wake::Changed(path) => _ = reported.insert(path),
                    Wake::Reload(options) => reload = Some(*options),
                }
            }

            let mut look = Look::Reported;
            if last_poll.elapsed() >= POLL_PERIOD {
                look = Look::ReportedAndDue;
                last_poll = Instant::now();
            }
            match reload {
                Some(options) => self.reload(options, emit),
                None => self.catch_up(&reported, look, emit),
            }
        }
    }

    fn watch_settings(&mut self) {
        let mut paths = Vec::new();
        for folder in self.context.config_folders() {
            paths.extend(
                ["config.toml", "site.toml", "rules", "knowledge"].map(|name| folder.join(name)),
            );
        }

        self.inputs = Some(InputTrees {
            settings: inputs_tree(paths),
            catalogs: inputs_tree(Vec::new()),
        });
    }

    fn take_new_folders(&mut self) -> HashSet<PathBuf> {
        let mut trees = vec![&mut self.current, &mut self.baseline, &mut self.marks];
        if let Some(inputs) = &mut self.inputs {
            trees.extend([&mut inputs.settings, &mut inputs.catalogs]);
        }

        trees
            .into_iter()
            .flat_map(|tree| tree.take_new_folders())
            .collect()
    }
}

fn next_burst(wakes: &Receiver<Wake>, patience: Duration) -> Vec<Wake> {
    let Ok(first) = wakes.recv_timeout(patience) else {
        return Vec::new();
    };

    thread::sleep(BURST);
    [first].into_iter().chain(wakes.try_iter()).collect()
}
