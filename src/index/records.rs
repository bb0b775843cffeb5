//! All the records of a campaign, with where each run lies in its file.
//!
//! Runs that were read one after another are much alike. So a full page of them is packed, and a
//! run then takes about ten bytes. A year of nights would not fit a login node otherwise.

use super::{
    ConditionsId, FileId, ProgramId, SourceHash,
    packed::PackedRows,
    record::{PackedOutcome, Record, RecordLink},
};
use crate::model::{Position, RunTime};

const PAGE_LENGTH: usize = 1024;

/// The numbers that a run is stored as.
#[derive(Clone, Copy, strum::EnumCount)]
enum Field {
    Program,
    Conditions,
    Verdict,
    SourceHash,
    Time,
    Previous,
    File,
    Line,
    Start,
    Length,
    Part,
}

const FIELDS: usize = <Field as strum::EnumCount>::COUNT;

/// A file, and where a run lies in it.
#[derive(Clone, Debug, PartialEq)]
pub struct FilePosition {
    pub file: FileId,
    pub position: Position,
}

/// Tells a run from every other, for as long as its file stays as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RunKey {
    file: FileId,
    start: u64,
    part: u32,
}

impl From<FilePosition> for RunKey {
    fn from(place: FilePosition) -> Self {
        Self {
            file: place.file,
            start: place.position.bytes.start,
            part: place.position.part,
        }
    }
}

/// The records of a campaign, in the order in which they were read.
#[derive(Default)]
pub struct Records {
    full_pages: Vec<PackedRows<FIELDS>>,
    last_page: Vec<[u64; FIELDS]>,
}

impl Records {
    pub fn len(&self) -> usize {
        self.full_pages.len() * PAGE_LENGTH + self.last_page.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = Record> {
        (0..self.len()).map(|position| self.get(position))
    }

    pub fn get(&self, position: usize) -> Record {
        let number = self.numbers_at(position);

        Record {
            program: ProgramId::new(number(Field::Program) as usize),
            conditions: ConditionsId::new(number(Field::Conditions) as usize),
            verdict: PackedOutcome {
                packed: number(Field::Verdict) as u32,
            },
            source_hash: SourceHash::from_number(number(Field::SourceHash) as u32),
            time: RunTime::new(number(Field::Time) as i64),
            position: position as u32,
        }
    }

    /// The same program's record before this one.
    pub(super) fn previous(&self, record: &Record) -> RecordLink {
        RecordLink {
            number: self.numbers_at(record.position as usize)(Field::Previous) as u32,
        }
    }

    pub(super) fn place_of(&self, record: &Record) -> FilePosition {
        let number = self.numbers_at(record.position as usize);
        let start = number(Field::Start);

        FilePosition {
            file: FileId::new(number(Field::File) as usize),
            position: Position {
                line: number(Field::Line) as u32,
                bytes: start..start + number(Field::Length),
                part: number(Field::Part) as u32,
            },
        }
    }

    pub(super) fn push(&mut self, record: &Record, previous: RecordLink, place: &FilePosition) {
        let FilePosition { file, position } = place;

        let mut row = [0; FIELDS];
        let mut set = |field: Field, number: u64| row[field as usize] = number;
        set(Field::Program, record.program.index() as u64);
        set(Field::Conditions, record.conditions.index() as u64);
        set(Field::Verdict, record.verdict.packed.into());
        set(Field::SourceHash, record.source_hash.number().into());
        set(Field::Time, record.time.map_or(0, RunTime::seconds).into());
        set(Field::Previous, previous.number.into());
        set(Field::File, file.index() as u64);
        set(Field::Line, position.line.into());
        set(Field::Start, position.bytes.start);
        set(Field::Length, position.bytes.end - position.bytes.start);
        set(Field::Part, position.part.into());
        self.last_page.push(row);

        if self.last_page.len() == PAGE_LENGTH {
            self.full_pages.push(PackedRows::new(&self.last_page));
            self.last_page.clear();
        }
    }

    /// A function that gives each field of one record.
    #[inline]
    fn numbers_at(&self, position: usize) -> impl Fn(Field) -> u64 {
        let row = position % PAGE_LENGTH;
        let full_page = self.full_pages.get(position / PAGE_LENGTH);

        move |field| match full_page {
            Some(page) => page.get(row, field as usize),
            None => self.last_page[row][field as usize],
        }
    }
}
