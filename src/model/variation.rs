//! The ways in which an experiment differs from the run that it is about.

use super::Run;

/// The `variant` that an experiment's row has. These words are stored, and may not change.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Variation {
    #[strum(serialize = "O0")]
    O0,
    Host,
    Debug,
    Control,
    Edited,
    /// With the compiler's warnings for directives that it ignores.
    Warnings,
    /// With a larger stack.
    Stack,
    /// With a longer time limit.
    Time,
    /// As a serial program for the host, with its sanitizers.
    Sanitizers,
    /// With the sanitizers and offloading off, but still with its directives.
    #[strum(serialize = "sanitizers-directives")]
    SanitizersWithDirectives,
    /// With the test suite's own messages.
    Verbose,
    /// It sums up a series of experiments, and is no run itself.
    Inquiry,
}

impl Variation {
    pub fn of(run: &Run) -> Option<Self> {
        run.commands.variant.as_ref()?.parse().ok()
    }
}
