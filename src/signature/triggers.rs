//! Finds the rules' `contains` texts in a log.
//!
//! Every run's output is searched, and nearly none has a trigger. So each place is ruled out by its
//! first four bytes. An Aho-Corasick automaton takes twice as long for that, and 10 ms to build.

use foldhash::HashMap;

const PREFIX_LENGTH: usize = size_of::<u32>();

/// The sieve has one entry for each number of this many bits.
const SIEVE_BITS: u32 = 15;

/// The texts that a line has to hold for rules to be tried on it.
#[derive(Debug)]
pub struct Triggers {
    /// By the hash of a prefix: whether some trigger may start with it.
    sieve: Box<[bool; 1 << SIEVE_BITS]>,
    by_prefix: HashMap<u32, Vec<Trigger>>,
    /// Those that are shorter than a prefix. No built-in rule has one.
    short: Vec<Trigger>,
}

#[derive(Debug)]
struct Trigger {
    text: String,
    /// The rule's position.
    rule: usize,
}

impl Default for Triggers {
    fn default() -> Self {
        Self {
            sieve: Box::new([false; _]),
            by_prefix: HashMap::default(),
            short: Vec::new(),
        }
    }
}

impl Triggers {
    pub fn add(&mut self, text: &str, rule: usize) {
        let trigger = Trigger {
            text: text.into(),
            rule,
        };
        let Some(&prefix) = text.as_bytes().first_chunk::<PREFIX_LENGTH>() else {
            return self.short.push(trigger);
        };

        let prefix = u32::from_le_bytes(prefix);
        self.sieve[hash(prefix)] = true;
        self.by_prefix.entry(prefix).or_default().push(trigger);
    }

    pub fn is_match(&self, text: &str) -> bool {
        let mut is_match = false;
        self.for_each_rule(text, |_| is_match = true);
        is_match
    }

    /// Calls `take` with the position of each rule that the text has a trigger of, perhaps repeatedly.
    #[inline]
    pub fn for_each_rule(&self, text: &str, mut take: impl FnMut(usize)) {
        let bytes = text.as_bytes();
        for (start, &prefix) in bytes.array_windows::<PREFIX_LENGTH>().enumerate() {
            let prefix = u32::from_le_bytes(prefix);
            if !self.sieve[hash(prefix)] {
                continue;
            }

            for trigger in self.by_prefix.get(&prefix).into_iter().flatten() {
                if bytes[start..].starts_with(trigger.text.as_bytes()) {
                    take(trigger.rule);
                }
            }
        }

        for trigger in &self.short {
            if text.contains(&trigger.text) {
                take(trigger.rule);
            }
        }
    }
}

#[inline]
fn hash(prefix: u32) -> usize {
    /// Knuth's multiplier, which spreads all the bits into the highest ones.
    const MULTIPLIER: u32 = 2_654_435_761;

    (prefix.wrapping_mul(MULTIPLIER) >> (u32::BITS - SIEVE_BITS)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;
    use proptest::{collection::vec, prelude::*};
    use std::collections::BTreeSet;

    proptest! {
        #![proptest_config(testing::seeded(1000))]

        #[test]
        fn a_rule_is_found_if_the_text_contains_its_trigger(texts in vec("[abé]{1,6}", 1..12), line in "[abé]{0,20}") {
            let mut triggers = Triggers::default();
            let mut expected = BTreeSet::new();
            for (rule, text) in texts.iter().enumerate() {
                triggers.add(text, rule);
                if line.contains(text) {
                    expected.insert(rule);
                }
            }

            let mut found = BTreeSet::new();
            triggers.for_each_rule(&line, |rule| _ = found.insert(rule));
            prop_assert_eq!(triggers.is_match(&line), !expected.is_empty());
            prop_assert_eq!(found, expected);
        }
    }
}
