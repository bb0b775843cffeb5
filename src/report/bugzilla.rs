//! The component and the keywords that a Bugzilla form asks for.

use super::Subject;
use crate::{
    model::{Legality, Outcome},
    signature::Kind,
};
use regex::Regex;

/// A first guess is enough, since maintainers reassign it.
pub fn component(subject: &Subject) -> String {
    let mut back_ends = crate::toolchain::trackers()
        .filter_map(|tracker| Regex::new(tracker.back_end.as_ref()?).ok());
    if let Some(signature) = subject.quoted.signature()
        && signature.kind == Kind::Cause
        && back_ends.any(|back_end| back_end.is_match(&signature.title))
    {
        return "target".into();
    }

    match subject.quoted.outcome() {
        Outcome::Rejected | Outcome::Unsupported => match subject.run().program.lang {
            Some(front_end) => front_end.to_string(),
            None => "middle-end".into(),
        },
        Outcome::Ice | Outcome::WrongAnswer => "middle-end".into(),
        _ => "libgomp".into(),
    }
}

pub fn keywords(subject: &Subject) -> String {
    let mut keywords = Vec::new();
    keywords.extend(subject.run().program.model.map(|model| model.to_string()));
    keywords.extend(kind_of_bug(subject).map(String::from));
    keywords.join(", ")
}

/// It calls the program valid only where somebody has judged it so.
fn kind_of_bug(subject: &Subject) -> Option<&'static str> {
    if subject.diagnosis().is_set_aside() {
        return None;
    }

    match (subject.quoted.outcome(), subject.legality()) {
        (Outcome::Ice, Legality::Legal) => Some("ice-on-valid-code"),
        (Outcome::Ice, Legality::Invalid) => Some("ice-on-invalid-code"),
        (Outcome::Rejected, Legality::Legal) => Some("rejects-valid"),
        (
            Outcome::WrongAnswer | Outcome::RunError | Outcome::Crash,
            Legality::Legal | Legality::Unreviewed,
        ) => Some("wrong-code"),
        _ => None,
    }
}
