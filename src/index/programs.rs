//! The programs' names, each program's newest record, and which programs are controls of which.

use std::collections::BTreeMap;

use super::{ProgramId, ToolchainId, contributions::ControlLink, record::RecordLink};
use crate::{model::reduced_from, text};
use foldhash::{HashMap, fast::RandomState};
use indexmap::IndexMap;

/// The names of a campaign's programs, and which are controls of which.
#[derive(Default)]
pub struct Programs {
    by_name: IndexMap<Box<str>, ProgramRecords, RandomState>,
    controlled_by_control: HashMap<ProgramId, ProgramId>,
    controls_by_controlled: HashMap<ProgramId, Vec<ProgramId>>,
    /// The programs whose names are paths, by those names backwards. The name that ends most like
    /// another is then its neighbour.
    by_ending: BTreeMap<Box<[u8]>, ProgramId>,
    /// Grows when a program's short name, or its standing as a control, may have changed.
    pub(super) revision: u64,
}

/// The way to a program's records, and what is known of them without reading them.
#[derive(Clone, Copy)]
struct ProgramRecords {
    newest: RecordLink,
    /// One bit for each compiler with which it has passed. Compilers may share a bit.
    passing_compilers: u32,
}

impl ProgramRecords {
    const NONE: Self = Self {
        newest: RecordLink::NONE,
        passing_compilers: 0,
    };
}

impl Programs {
    pub fn id(&self, name: &str) -> Option<ProgramId> {
        self.by_name.get_index_of(name).map(ProgramId::new)
    }

    pub fn ids(&self) -> impl Iterator<Item = ProgramId> + use<> {
        (0..self.by_name.len()).map(ProgramId::new)
    }

    pub fn name(&self, id: ProgramId) -> &str {
        self.name_at(id.index()).expect("an interned id")
    }

    /// The shortest end of a program's path that no other program's path has.
    pub fn short_name(&self, id: ProgramId) -> &str {
        let name = self.name(id);
        if !name.contains('/') {
            return name;
        }

        let namesakes = self.nearest_endings(name);
        for (slash, _) in name.rmatch_indices('/') {
            let end = &name[slash + 1..];
            let is_shared = namesakes
                .iter()
                .any(|other| other.ends_with(&name[slash..]));
            let is_a_name = self.id(end).is_some_and(|other| self.has_records(other));
            if !is_shared && !is_a_name {
                return end;
            }
        }
        name
    }

    /// The program that a control belongs to, unless that program is a control itself.
    pub fn controlled_by(&self, control: ProgramId) -> Option<ProgramId> {
        let controlled = *self.controlled_by_control.get(&control)?;
        let is_a_control_too = self.controlled_by_control.contains_key(&controlled);
        (!is_a_control_too).then_some(controlled)
    }

    /// The program that this one was reduced from, or else itself.
    pub fn original_of(&self, program: ProgramId) -> ProgramId {
        let original = reduced_from(self.name(program));
        original.and_then(|name| self.id(name)).unwrap_or(program)
    }

    pub fn controls_of(&self, program: ProgramId) -> &[ProgramId] {
        self.controls_by_controlled
            .get(&program)
            .map_or(&[], Vec::as_slice)
    }

    pub fn has_any_controls(&self) -> bool {
        !self.controlled_by_control.is_empty()
    }

    pub fn intern(&mut self, name: &str) -> ProgramId {
        if let Some(known) = self.id(name) {
            return known;
        }

        // Its runs join the original's finding, whichever are read first.
        if let Some(original) = reduced_from(name) {
            self.intern(original);
        }

        let (position, _) = self.by_name.insert_full(name.into(), ProgramRecords::NONE);
        let id = ProgramId::new(position);
        if name.contains('/') {
            self.by_ending.insert(backwards(name), id);
        }
        id
    }

    /// The same as `intern`, but quicker. Files mostly list programs in one order, so a row's
    /// program is often the last row's or the next one, and that guess saves a cache miss.
    pub(super) fn intern_after(&mut self, name: &str, last: Option<ProgramId>) -> ProgramId {
        let last = last.unwrap_or_default().index();
        for guess in [last + 1, last] {
            if self.name_at(guess) == Some(name) {
                return ProgramId::new(guess);
            }
        }

        self.intern(name)
    }

    /// Rows may say that one control belongs to several programs. It is shown with each, and
    /// counts as the control of the first by name, so that the order of rows decides nothing.
    pub(super) fn link(&mut self, link: ControlLink) {
        let control = link.control;
        let controlled = link.controlled;
        let mut controls = self.controls_of(controlled).to_vec();
        if controls.contains(&control) {
            return;
        }
        controls.push(control);
        controls.sort_by_key(|&id| self.name(id));
        self.controls_by_controlled.insert(controlled, controls);

        let known = self.controlled_by_control.get(&control);
        if known.is_none_or(|&known| self.name(controlled) < self.name(known)) {
            self.controlled_by_control.insert(control, controlled);
        }
        self.revision += 1;
    }

    pub(super) fn forget_links(&mut self) {
        self.controlled_by_control.clear();
        self.controls_by_controlled.clear();
    }

    pub(super) fn newest_record(&self, id: ProgramId) -> RecordLink {
        self.by_name[id.index()].newest
    }

    /// False only if the program has never passed with this compiler.
    pub fn may_have_passed(&self, id: ProgramId, compiler: ToolchainId) -> bool {
        self.by_name[id.index()].passing_compilers & bit_of(compiler) != 0
    }

    pub(super) fn note_pass(&mut self, id: ProgramId, compiler: ToolchainId) {
        self.by_name[id.index()].passing_compilers |= bit_of(compiler);
    }

    /// Returns the record that was the newest until now.
    pub(super) fn replace_newest_record(&mut self, id: ProgramId, link: RecordLink) -> RecordLink {
        if !self.has_records(id) && self.has_namesake(id) {
            self.revision += 1;
        }
        std::mem::replace(&mut self.by_name[id.index()].newest, link)
    }

    fn has_records(&self, id: ProgramId) -> bool {
        self.newest_record(id) != RecordLink::NONE
    }

    /// Whether another program's path ends in the same file name.
    fn has_namesake(&self, id: ProgramId) -> bool {
        if self.by_ending.is_empty() {
            return false;
        }

        let name = self.name(id);
        let ending = backwards(&format!("/{}", text::base_name(name)));
        let same_ending = self
            .by_ending
            .range(ending.clone()..)
            .take_while(|(other, _)| other.starts_with(&ending));
        same_ending.take(2).any(|(_, &other)| other != id)
    }

    /// Of the other paths that have runs, the two that end most like this one.
    fn nearest_endings(&self, name: &str) -> Vec<&str> {
        let key = backwards(name);
        let earlier = self
            .by_ending
            .range(..key.clone())
            .rev()
            .find(|(_, other)| self.has_records(**other));
        let later = self
            .by_ending
            .range(key..)
            .skip(1)
            .find(|(_, other)| self.has_records(**other));
        earlier
            .into_iter()
            .chain(later)
            .map(|(_, &other)| self.name(other))
            .collect()
    }

    pub(super) fn forget_records(&mut self) {
        for records in self.by_name.values_mut() {
            *records = ProgramRecords::NONE;
        }
    }

    fn name_at(&self, position: usize) -> Option<&str> {
        let (name, _) = self.by_name.get_index(position)?;
        Some(name)
    }
}

fn bit_of(compiler: ToolchainId) -> u32 {
    1 << (compiler.index() as u32 % u32::BITS)
}

fn backwards(name: &str) -> Box<[u8]> {
    name.bytes().rev().collect()
}
