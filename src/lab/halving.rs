//! Finds the few of many things that matter, with few experiments.

use anyhow::Result;

/// The smallest part of `items` that `holds` for, as far as halving finds it. It holds for all of them.
pub fn halve<T>(mut items: &[T], mut holds: impl FnMut(&[T]) -> Result<bool>) -> Result<&[T]> {
    while items.len() > 1 {
        let (first, second) = items.split_at(items.len() / 2);
        if holds(first)? {
            items = first;
        } else if holds(second)? {
            items = second;
        } else {
            break;
        }
    }
    Ok(items)
}
