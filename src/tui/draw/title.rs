//! Fits a title into a row, so that it keeps what tells it from its neighbours.

use crate::text;
use itertools::Itertools;

/// How much must show of the part of a title that tells it from another.
const TELLING_LETTERS: usize = 6;
/// In less room than this, a title has no middle to leave out.
const NARROWEST_ELISION: usize = 12;

/// Where clipping its end would hide how a title differs from a neighbour, its middle goes instead.
pub fn fitted(title: &str, neighbours: &[&str], width: usize) -> String {
    let letters = title.chars().collect_vec();
    let others = neighbours.iter().filter(|&&other| other != title);
    let shared = others
        .map(|other| shared_letters(title, other))
        .max()
        .unwrap_or(0);

    let shows_difference = shared + TELLING_LETTERS < width;
    if letters.len() <= width || shows_difference || width < NARROWEST_ELISION {
        return text::clip(title, width).into();
    }

    // A quarter of the room goes to the start. The rest resumes a little before the difference.
    let head = width / 4;
    let tail = width - head - 1;
    let resume = shared.saturating_sub(width / 5).min(letters.len() - tail);

    let start = String::from_iter(&letters[..head]);
    let end = String::from_iter(&letters[resume..]);
    text::clip(&format!("{start}…{end}"), width).into()
}

fn shared_letters(a: &str, b: &str) -> usize {
    a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_differ_at_every_width() {
        let titles = [
            "test_target_teams_distribute_parallel_for_reduction.c: wrong answer",
            "test_target_teams_distribute_parallel_for_private.c: wrong answer",
            "test_target_teams_distribute_parallel_for_private.c: timed out",
        ];

        for width in NARROWEST_ELISION..80 {
            let rows = titles.map(|title| fitted(title, &titles, width));
            assert!(rows.iter().all_unique(), "{rows:?}");
            assert!(rows.iter().all(|row| row.chars().count() <= width));
        }
    }
}
