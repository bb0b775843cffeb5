//! The questions of the checklist that only a person can answer.

use crate::model::string_enum;

string_enum! {
    /// A question of the checklist that only a person can answer.
    pub enum Question {
        Reduced,
        Expected,
        SelfCheck,
        Valid,
        Control,
        Searched,
        Publish,
        Workaround,
    }
}

impl Question {
    pub fn text(self) -> &'static str {
        match self {
            Self::Reduced => "Is the program reduced, and the very file that failed?",
            Self::Expected => "What does a correct run print?",
            Self::SelfCheck => "Does the program check its own result?",
            Self::Valid => "Why is the program valid, and by which section of the specification?",
            Self::Control => "Is there a nearly identical program that works?",
            Self::Searched => "Was the tracker searched, and the newest release tried?",
            Self::Publish => "May the source be published?",
            Self::Workaround => "Is there a workaround?",
        }
    }
}
