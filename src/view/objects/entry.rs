//! An entry of the journal, as `marks` and `show` print it.

use crate::{findings::EntryState, marks::Entry, view::history::entry_line};
use itertools::Itertools;
use serde::Serialize;

const TITLES_IN_A_LINE: usize = 3;

/// An entry of the journal, as `marks` and `show` print it.
#[derive(Serialize, derive_more::Display)]
#[display("{line}  ({})", titles.iter().take(TITLES_IN_A_LINE).join("; "))]
pub struct EntryObject<'a> {
    id: &'a str,
    time: &'a str,
    user: &'a str,
    host: &'a str,
    mark: String,
    note: &'a str,
    state: String,
    titles: Vec<&'a String>,
    programs: Vec<&'a String>,
    #[serde(skip)]
    line: String,
}

impl<'a> EntryObject<'a> {
    pub fn new(entry: &'a Entry, state: EntryState) -> Self {
        Self {
            id: &entry.id,
            time: &entry.time,
            user: &entry.user,
            host: &entry.host,
            mark: entry.describe(),
            note: &entry.note,
            state: state.to_string(),
            titles: entry
                .anchors
                .iter()
                .map(|anchor| &anchor.title)
                .unique()
                .collect(),
            programs: entry
                .programs()
                .map(|program| &program.name)
                .unique()
                .collect(),
            line: entry_line(entry, state).to_string(),
        }
    }
}
