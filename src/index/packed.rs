//! A table of numbers in which each column takes only as many bytes as its numbers differ by.

use itertools::Itertools;

/// Rows of `N` numbers, which can no longer be changed.
pub struct PackedRows<const N: usize> {
    columns: [PackedColumn; N],
    row_length: usize,
    /// Row by row. Eight spare bytes at the end let every number be read as a whole word.
    bytes: Box<[u8]>,
}

/// A number is stored as its distance from `base + step * row`.
#[derive(Clone, Copy, Default)]
struct PackedColumn {
    base: u64,
    /// One for a column that counts up, such as that of line numbers.
    step: u8,
    /// Both in bytes.
    offset: u8,
    width: u8,
}

const WORD: usize = size_of::<u64>();

impl<const N: usize> PackedRows<N> {
    /// There is at least one row.
    pub fn new(rows: &[[u64; N]]) -> Self {
        let mut columns = PackedColumn::fitting(rows);
        let mut row_length = 0;
        for column in &mut columns {
            column.offset = row_length as u8;
            row_length += usize::from(column.width);
        }

        // Most columns take no room.
        let stored = columns
            .into_iter()
            .enumerate()
            .filter(|(_, column)| column.width > 0)
            .collect_vec();

        // Each word runs over into the numbers after it, which are written later.
        let mut bytes = vec![0; rows.len() * row_length + WORD];
        for (position, row) in rows.iter().enumerate() {
            for &(number, column) in &stored {
                let distance = row[number].wrapping_sub(column.base);
                let start = position * row_length + usize::from(column.offset);
                bytes[start..start + WORD].copy_from_slice(&distance.to_le_bytes());
            }
        }

        Self {
            columns,
            row_length,
            bytes: bytes.into(),
        }
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> u64 {
        let column = self.columns[column];
        let start = row * self.row_length + usize::from(column.offset);

        let word = self.bytes[start..]
            .first_chunk()
            .expect("eight spare bytes");
        let unused_bits = u64::BITS - u32::from(column.width) * u8::BITS;
        let distance = u64::from_le_bytes(*word) & u64::MAX.unbounded_shr(unused_bits);

        distance.wrapping_add(column.origin(row))
    }
}

impl PackedColumn {
    fn fitting<const N: usize>(rows: &[[u64; N]]) -> [Self; N] {
        // The bits in which a column ever differs from its first number, and from counting up.
        let first = rows[0];
        let mut differing = [0; N];
        let mut off_count = [0; N];
        for (position, row) in rows.iter().enumerate() {
            for column in 0..N {
                differing[column] |= row[column] ^ first[column];
                off_count[column] |= row[column].wrapping_sub(position as u64) ^ first[column];
            }
        }

        std::array::from_fn(|column| {
            if differing[column] == 0 || off_count[column] == 0 {
                return Self {
                    base: first[column],
                    step: u8::from(differing[column] != 0),
                    ..Self::default()
                };
            }

            let mut least = u64::MAX;
            let mut most = 0;
            for row in rows {
                least = least.min(row[column]);
                most = most.max(row[column]);
            }

            let bits = u64::BITS - (most - least).leading_zeros();
            Self {
                base: least,
                width: bits.div_ceil(u8::BITS) as u8,
                ..Self::default()
            }
        })
    }

    fn origin(self, row: usize) -> u64 {
        self.base.wrapping_add(u64::from(self.step) * row as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;
    use proptest::{collection::vec, prelude::*};

    /// Small numbers, those on either side of what a byte can hold, and any others.
    fn any_number() -> impl Strategy<Value = u64> {
        prop_oneof![
            0..3_u64,
            254..258_u64,
            u64::MAX - 2..=u64::MAX,
            any::<u64>()
        ]
    }

    proptest! {
        #![proptest_config(testing::seeded(500))]

        #[test]
        fn numbers_come_back_however_far_apart_they_are(start in any_number(), numbers in vec((any_number(), 0..300_u64), 1..30)) {
            let rows: Vec<[u64; 4]> = (0..).zip(numbers).map(|(row, (a, b))| [a, start, start.wrapping_add(row), b]).collect();
            let packed = PackedRows::new(&rows);

            for (position, row) in rows.iter().enumerate() {
                prop_assert_eq!(&std::array::from_fn(|column| packed.get(position, column)), row);
            }
        }
    }

    #[test]
    fn a_column_that_stays_the_same_or_counts_up_takes_no_room() {
        let rows: Vec<_> = (0..100)
            .map(|row| [7, 5000 + row, 1000 + row % 9])
            .collect();

        assert_eq!(PackedRows::new(&rows).row_length, 1);
    }
}
