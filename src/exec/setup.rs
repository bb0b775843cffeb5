//! Runs a job's set-up lines, and keeps the state that they leave for its later commands.
//!
//! Loading modules takes a second or more, so jobs with the same lines share that state.

use super::{JobEnding, Limit, scratch, shell::Shell};
use crate::{text, text::quote};
use foldhash::HashMap;
use itertools::Itertools;
use parking_lot::Mutex;
use std::{fs, io, path::Path, time::Duration};

const TIME_LIMIT: Duration = Duration::from_secs(300);

/// In the job's temporary folder.
const STATE_FILE: &str = r#""$TMPDIR/.setup""#;

/// The states that jobs may share, as shell scripts, by their set-up lines.
#[derive(Default)]
pub struct Setups {
    states: Mutex<HashMap<Vec<String>, Vec<u8>>>,
}

impl Setups {
    /// Gives the prelude for the job's later commands, or else how the job has ended.
    pub fn run(&self, lines: &[String], mut shell: Shell) -> io::Result<Result<String, JobEnding>> {
        let Some(temporary) = shell.temporary.filter(|_| !lines.is_empty()) else {
            return Ok(Ok(String::new()));
        };
        let state_file = temporary.join(".setup");
        let prelude = format!(". {STATE_FILE} 2>/dev/null; ");

        if let Some(state) = self.states.lock().get(lines) {
            fs::write(state_file, state)?;
            return Ok(Ok(prelude));
        }

        let before = scratch::listing(shell.folder);
        let quoted = lines.iter().map(|line| quote(line)).join(" ");
        let script = format!(
            "_ot_state={STATE_FILE}; _ot_lines=({quoted}); _ot_modules={}; {}",
            quote(super::node::START_MODULES),
            include_str!("setup.sh")
        );
        shell.limit = TIME_LIMIT;
        let output = shell.build(&script)?;

        let state = fs::read(state_file)?;
        let state_text = String::from_utf8_lossy(&state);
        if let Ok(number) = state_text.trim().parse::<usize>()
            && let Some(line) = lines.get(number).cloned()
        {
            let mut log = output.stderr;
            if output.limit == Some(Limit::Time) {
                log = format!("it did not finish within {} s", TIME_LIMIT.as_secs());
            }
            return Ok(Err(JobEnding::SetupFailed { line, log }));
        }

        // Lines that read, change or name this job's own folders have to run for each job.
        let is_named =
            |folder: &Path| state_text.contains(text::base_name(&folder.to_string_lossy()));
        let is_own = is_named(shell.folder)
            || is_named(temporary)
            || before.keys().any(|name| quoted.contains(name))
            || scratch::listing(shell.folder) != before;
        if !is_own {
            self.states.lock().insert(lines.to_vec(), state);
        }
        Ok(Ok(prelude))
    }
}
