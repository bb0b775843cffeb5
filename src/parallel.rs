//! Shares long work between the calling thread and one more.
//!
//! Login nodes ration threads. So there is no pool, and the work gets done even if the system
//! refuses the second thread.

use std::{
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

/// So many quick items take longer than it takes to start a thread.
const FEWEST_OF_A_SHARE: usize = 32;

/// With so many shares, the threads end at about the same time.
const MOST_SHARES: usize = 32;

/// What `work` gives for each item, in the order of the items. It is for items that take
/// microseconds each.
pub fn map<'i, T: Sync, R: Send>(items: &'i [T], work: impl Fn(&'i T) -> R + Sync) -> Vec<R> {
    filter_map(items, |item| Some(work(item)))
}

/// The same, where an item may give nothing.
pub fn filter_map<'i, T: Sync, R: Send>(
    items: &'i [T],
    work: impl Fn(&'i T) -> Option<R> + Sync,
) -> Vec<R> {
    let length = FEWEST_OF_A_SHARE.max(items.len().div_ceil(MOST_SHARES));
    let shares = Vec::from_iter(items.chunks(length));
    let results = map_shares(&shares, |share| {
        Vec::from_iter(share.iter().filter_map(&work))
    });

    let mut all = Vec::with_capacity(results.iter().map(Vec::len).sum());
    for of_share in results {
        all.extend(of_share);
    }
    all
}

/// The same as `map`, for items that each take milliseconds.
pub fn map_shares<T: Sync, R: Send>(shares: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if shares.len() < 2 {
        return shares.iter().map(work).collect();
    }

    let next = AtomicUsize::new(0);
    let work_through = || {
        let mut done = Vec::new();
        loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let Some(share) = shares.get(position) else {
                return done;
            };
            done.push((position, work(share)));
        }
    };

    let mut done = thread::scope(|scope| {
        let helper = thread::Builder::new().spawn_scoped(scope, work_through);
        let mut done = work_through();
        if let Ok(helper) = helper {
            done.extend(helper.join().expect("the work does not panic"));
        }
        done
    });
    done.sort_by_key(|&(position, _)| position);
    done.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_the_order_of_their_items() {
        for count in [0, 1, FEWEST_OF_A_SHARE + 1, 100_000] {
            let numbers = Vec::from_iter(0..count);
            let expected = Vec::from_iter(numbers.iter().map(ToString::to_string));
            assert_eq!(map(&numbers, ToString::to_string), expected);
        }
    }
}
