//! One call of a command: the options that every command takes, its output, and how it opens a
//! campaign.

use super::{
    arguments::Paths,
    output::{Output, notice},
};
use crate::{
    campaign::{Campaign, Context, Options},
    index::Unfinished,
    text,
};
use anyhow::Result;
use std::{
    io::{self, IsTerminal},
    mem::ManuallyDrop,
    sync::Arc,
    time::{Duration, Instant},
};

/// A read that is over sooner than this shows no progress.
const FIRST_PROGRESS: Duration = Duration::from_millis(400);
const PROGRESS_PERIOD: Duration = Duration::from_millis(200);

const BYTES_IN_A_MB: u64 = 1_000_000;
pub const ERASE_LINE: &str = "\r\x1b[K";

const NAMED_PASSED_OVER: usize = 5;

/// One call of `offtriage`: its global options and its standard output.
pub struct Invocation {
    /// Without paths, since each command has its own.
    pub options: Options,
    pub out: Output,
}

impl Invocation {
    pub fn options_for(&self, paths: &Paths) -> Options {
        let mut options = self.options.clone();
        options.paths.clone_from(&paths.paths);
        if options.paths.is_empty() {
            options.paths.push(".".into());
        }
        options
    }

    /// Reads the settings, and says what is wrong with them.
    pub fn context(&self, paths: &Paths) -> Result<Arc<Context>> {
        let context = self.quiet_context(paths)?;
        for problem in &context.problems {
            notice(problem);
        }
        Ok(context)
    }

    /// For the commands that list the problems themselves.
    pub fn quiet_context(&self, paths: &Paths) -> Result<Arc<Context>> {
        Context::open(self.options_for(paths)).map(Arc::new)
    }

    /// Reads the campaign, and proposes its diagnoses.
    ///
    /// It is never freed, since the system does that sooner when the command ends.
    pub fn open(&self, paths: &Paths) -> Result<ManuallyDrop<Campaign>> {
        let mut campaign = self.open_undiagnosed(paths)?;
        campaign.diagnose();
        Ok(ManuallyDrop::new(campaign))
    }

    /// Reads the campaign, and says if anything in it could not be read.
    pub fn open_undiagnosed(&self, paths: &Paths) -> Result<Campaign> {
        let campaign = read_with_progress(self.context(paths)?);
        let triage = &campaign.triage;

        match &triage.problems(Unfinished::Report)[..] {
            [] => {}
            [only] => notice(only),
            [first, rest @ ..] => {
                let more = rest.len();
                notice(format!("{first} (and {more} more: see `offtriage check`)"));
            }
        }

        if triage.files.run_count() == 0 {
            for file in triage.files.passed_over().iter().take(NAMED_PASSED_OVER) {
                notice(format!("passed over {file}"));
            }
        }
        Ok(campaign)
    }
}

/// A long read shows how far it is, if a person is watching.
pub fn read_with_progress(context: Arc<Context>) -> Campaign {
    let is_watched = io::stderr().is_terminal();
    let mut next_report = Instant::now() + FIRST_PROGRESS;
    let mut has_reported = false;

    let campaign = Campaign::read(context, |progress| {
        if is_watched && Instant::now() >= next_report {
            let megabytes = text::thousands((progress.total / BYTES_IN_A_MB) as usize);
            eprint!("\rreading: {}% of {megabytes} MB", progress.percent());
            next_report = Instant::now() + PROGRESS_PERIOD;
            has_reported = true;
        }
    });

    if has_reported {
        eprint!("{ERASE_LINE}");
    }
    campaign
}
