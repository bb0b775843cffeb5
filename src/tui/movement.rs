//! Where the movement keys take a cursor.

use super::action::Action;
use crate::findings::GridPosition;

/// How far a page key moves in a grid or a short list.
pub const SHORT_PAGE: usize = 5;

/// The new position among `length` items, or None if the action is no movement.
pub fn in_list(action: Action, position: usize, length: usize, page: usize) -> Option<usize> {
    let wanted = match action {
        Action::Up => position.saturating_sub(1),
        Action::Down => position + 1,
        Action::PageUp => position.saturating_sub(page.max(1)),
        Action::PageDown => position + page.max(1),
        Action::First => 0,
        Action::Last => length,
        _ => return None,
    };
    Some(wanted.min(length.saturating_sub(1)))
}

pub fn in_grid(
    action: Action,
    mut position: GridPosition,
    rows: usize,
    columns: usize,
) -> Option<GridPosition> {
    match action {
        Action::Left => position.column = position.column.saturating_sub(1),
        Action::Right => position.column = (position.column + 1).min(columns.saturating_sub(1)),
        _ => position.row = in_list(action, position.row, rows, SHORT_PAGE)?,
    }
    Some(position)
}

/// The way in which a cursor or a search moves.
#[derive(Clone, Copy)]
pub enum Direction {
    Forward,
    Backward,
}

impl Direction {
    /// Of the keys for "next" and "previous".
    pub fn of(action: Action) -> Option<Self> {
        match action {
            Action::Next => Some(Self::Forward),
            Action::Previous => Some(Self::Backward),
            _ => None,
        }
    }

    /// Every position among `length` items, from the one beside `start`, around to `start` itself.
    pub fn around(self, start: usize, length: usize) -> impl Iterator<Item = usize> {
        (1..=length).map(move |step| match self {
            Self::Forward => (start + step) % length,
            Self::Backward => (start + length - step) % length,
        })
    }
}
