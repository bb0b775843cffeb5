//! Which findings have arrived during this sitting, and have not been looked at.

use crate::findings::{Finding, Triage};
use foldhash::HashSet;

/// The findings that arrived after the first load, until the cursor has been on them.
#[derive(Default)]
pub struct Unread {
    /// Both by `Finding::key`. `known` is None until the first load has ended.
    known: Option<HashSet<String>>,
    keys: HashSet<String>,
}

impl Unread {
    pub fn note_arrivals(&mut self, triage: &Triage) {
        let is_first_load = self.known.is_none();
        let known = self.known.get_or_insert_default();
        let mut unread = HashSet::default();

        for finding in triage.findings.failures() {
            let key = finding.key();
            let has_arrived = !known.contains(key);
            if has_arrived {
                known.insert(key.into());
            }

            let is_unread = (has_arrived && !is_first_load) || self.keys.contains(key);
            if is_unread && finding.needs_review() {
                unread.insert(key.into());
            }
        }

        self.keys = unread;
    }

    pub fn has(&self, finding: &Finding) -> bool {
        self.keys.contains(finding.key())
    }

    pub fn read(&mut self, finding: &Finding) {
        self.keys.remove(finding.key());
    }

    pub fn count(&self) -> usize {
        self.keys.len()
    }
}
