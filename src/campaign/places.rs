//! Where each run lies, in twelve bytes: as a distance from an earlier run of the same file.

use super::FileId;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub file: FileId,
    pub line: u32,
    pub offset: u64,
    /// Which of its line's runs it is.
    pub part: u16,
}

#[derive(Clone, Copy)]
pub struct Place {
    origin: u32,
    bytes_on: u32,
    lines_on: u16,
    part: u16,
}

#[derive(Default)]
pub struct Places {
    origins: Vec<Position>,
}

impl Places {
    pub fn add(&mut self, position: Position) -> Place {
        let near_the_last = || {
            let origin = self
                .origins
                .last()
                .filter(|origin| origin.file == position.file)?;
            let bytes_on = position
                .offset
                .checked_sub(origin.offset)?
                .try_into()
                .ok()?;
            Some((
                bytes_on,
                position.line.checked_sub(origin.line)?.try_into().ok()?,
            ))
        };
        let (bytes_on, lines_on) = near_the_last().unwrap_or_else(|| {
            self.origins.push(position);
            (0, 0)
        });
        Place {
            origin: self.origins.len() as u32 - 1,
            bytes_on,
            lines_on,
            part: position.part,
        }
    }

    pub fn get(&self, place: Place) -> Position {
        let Position {
            file, line, offset, ..
        } = self.origins[place.origin as usize];
        Position {
            file,
            line: line + u32::from(place.lines_on),
            offset: offset + u64::from(place.bytes_on),
            part: place.part,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_come_back_however_far_apart_they_are() {
        let positions = [
            (0, 1, 0),
            (0, 65_536, 9),
            (0, 65_537, 10),
            (0, 65_538, 5 << 32),
            (1, 65_539, 5 << 32),
            (1, 2, 7),
        ]
        .map(|(file, line, offset)| Position {
            file: FileId(file),
            line,
            offset,
            part: 3,
        });
        let mut places = Places::default();
        assert_eq!(
            positions
                .map(|position| places.add(position))
                .map(|place| places.get(place)),
            positions
        );
    }
}
