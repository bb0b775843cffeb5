//! The words for why a finding fails.

use crate::text;

string_enum! {
    /// Why a finding fails. They are in the order in which they are reviewed.
    pub enum Diagnosis {
        Bug,
        Unexplained,
        NotImplemented,
        TestMistake,
        NeedsDevice,
    }
}

impl Diagnosis {
    /// Whether it says that the compiler has no defect to look into.
    pub fn is_set_aside(self) -> bool {
        self > Self::Unexplained
    }

    /// Such as "14 bugs".
    pub fn counted(self, count: usize) -> String {
        let number = text::thousands(count);

        match self {
            Self::Bug => text::count(count, "bug"),
            Self::Unexplained => format!("{number} unexplained"),
            Self::NotImplemented => format!("{number} not implemented"),
            Self::TestMistake => text::count(count, "test mistake"),
            Self::NeedsDevice if count == 1 => "1 needs a device".into(),
            Self::NeedsDevice => format!("{number} need a device"),
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Bug => "a defect of the compiler or its runtime",
            Self::Unexplained => "the evidence does not decide",
            Self::NotImplemented => "this release lacks the feature",
            Self::TestMistake => "the program is wrong, or relies on what is not promised",
            Self::NeedsDevice => "it fails only because offloading is off",
        }
    }
}
