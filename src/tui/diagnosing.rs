//! When the screen asks for new diagnoses: one round at a time, and only after a change.

use std::time::{Duration, Instant};

/// After a round, the next waits this many times as long, so that a login node's core is not kept
/// busy while rows pour in.
const REST_FACTOR: u32 = 4;
const SHORTEST_REST: Duration = Duration::from_millis(200);

/// Decides when the screen asks for new diagnoses: one round at a time, and only after a change.
pub struct Diagnosing {
    pub is_wanted: bool,
    /// Of the round that is under way.
    started: Option<Instant>,
    not_before: Instant,
}

impl Diagnosing {
    pub fn new() -> Self {
        Self {
            is_wanted: true,
            started: None,
            not_before: Instant::now(),
        }
    }

    /// When the next round is due, if one is wanted and none is under way.
    pub fn deadline(&self) -> Option<Instant> {
        (self.is_wanted && self.started.is_none()).then_some(self.not_before)
    }

    pub fn is_under_way(&self) -> bool {
        self.started.is_some()
    }

    /// Returns whether a round is to start now.
    pub fn start_if_due(&mut self) -> bool {
        let now = Instant::now();
        let is_due = self.deadline().is_some_and(|time| time <= now);
        if is_due {
            self.is_wanted = false;
            self.started = Some(now);
        }

        is_due
    }

    pub fn finish(&mut self) {
        if let Some(started) = self.started.take() {
            self.not_before = Instant::now() + SHORTEST_REST.max(started.elapsed() * REST_FACTOR);
        }
    }
}
