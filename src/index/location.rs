//! Where each run lies in its file, in twelve bytes a run.
//!
//! A location is a distance from an earlier run of the same file, its origin. A run that is too far
//! from the last origin, or is unusual in another way, becomes an origin itself.

use super::FileId;
use crate::model::Position;

/// Where a run lies in its file, packed as a distance from an earlier run.
#[derive(Clone, Copy, Default)]
pub struct Location {
    origin: u32,
    bytes_on: u32,
    lines_on: u16,
    /// The length of the run's record. Zero means that the run is the origin.
    length: u16,
}

/// A file, and where a run lies in it.
#[derive(Clone, Debug, PartialEq)]
pub struct FilePosition {
    pub file: FileId,
    pub position: Position,
}

/// Tells a run from every other, for as long as its file stays as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

/// Packs and unpacks the locations of runs.
#[derive(Default)]
pub struct Locations {
    origins: Vec<FilePosition>,
}

impl Locations {
    pub fn add(&mut self, file: FileId, position: Position) -> Location {
        if let Some(location) = self.relative_to_last_origin(file, &position) {
            return location;
        }

        let origin = self.origins.len() as u32;
        self.origins.push(FilePosition { file, position });
        Location {
            origin,
            ..Location::default()
        }
    }

    pub fn get(&self, location: Location) -> FilePosition {
        let origin = &self.origins[location.origin as usize];
        if location.length == 0 {
            return origin.clone();
        }

        let start = origin.position.bytes.start + u64::from(location.bytes_on);
        let position = Position {
            line: origin.position.line + u32::from(location.lines_on),
            bytes: start..start + u64::from(location.length),
            part: 0,
        };
        FilePosition {
            file: origin.file,
            position,
        }
    }

    fn relative_to_last_origin(&self, file: FileId, position: &Position) -> Option<Location> {
        let origin = self.origins.last()?;
        if origin.file != file || position.part != 0 || position.bytes.is_empty() {
            return None;
        }

        let bytes_on = position
            .bytes
            .start
            .checked_sub(origin.position.bytes.start)?;
        let lines_on = position.line.checked_sub(origin.position.line)?;
        let length = position.bytes.end - position.bytes.start;
        Some(Location {
            origin: self.origins.len() as u32 - 1,
            bytes_on: bytes_on.try_into().ok()?,
            lines_on: lines_on.try_into().ok()?,
            length: length.try_into().ok()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;
    use proptest::{collection::vec, prelude::*};

    /// Small numbers, and those on either side of what a field can hold.
    fn near_a_limit(limit: u64) -> impl Strategy<Value = u64> {
        prop_oneof![0..3_u64, limit - 2..limit + 3]
    }

    prop_compose! {
        fn any_place()(
            file in 0..2_usize,
            line in near_a_limit(1 << 16),
            start in near_a_limit(1 << 32),
            length in near_a_limit(1 << 16),
            part in 0..2_u32,
        ) -> FilePosition {
            let position = Position { line: line as u32, bytes: start..start + length, part };
            FilePosition { file: FileId::new(file), position }
        }
    }

    proptest! {
        #![proptest_config(testing::seeded(500))]

        #[test]
        fn positions_come_back_however_far_apart_they_are(places in vec(any_place(), 1..30)) {
            let mut locations = Locations::default();
            let mut added = Vec::new();
            for place in &places {
                added.push(locations.add(place.file, place.position.clone()));
            }

            let found: Vec<_> = added.into_iter().map(|added| locations.get(added)).collect();
            prop_assert_eq!(found, places);
        }
    }
}
