//! Upstream's review of a finding's program, in our words and in theirs.

use crate::{formats::json::Fields, model::Legality, text};
use serde_json::Value;

/// What OffTarget's curators have decided about a program's legality.
pub struct Ruling {
    pub legality: Legality,
    /// Upstream's verdict, and its reason.
    pub words: String,
}

/// How a checkout's programs were reviewed. The two use different words for "not reviewed".
#[derive(Clone, Copy)]
pub enum Generation {
    Readers,
    RulesEngine,
}

impl Generation {
    pub fn of<'r>(mut reviews: impl Iterator<Item = &'r Value>) -> Self {
        if reviews.any(|review| review.has("mechanical")) {
            Self::RulesEngine
        } else {
            Self::Readers
        }
    }
}

/// `review` is null if there is none. It counts only if it is of this very text.
pub fn read(review: &Value, reviewed_text: &str, generation: Generation) -> Ruling {
    if !review.is_object() {
        return match generation {
            Generation::RulesEngine => ruling("open", "not yet checked"),
            Generation::Readers => ruling("unconfirmed", "no independent review yet"),
        };
    }

    let is_by_rules = review["mechanical"].has("program_sha") && review["ruling"].is_null();
    let record = if is_by_rules {
        &review["mechanical"]
    } else {
        review
    };
    if record.text("program_sha") != text::sha256(reviewed_text) {
        return match generation {
            Generation::RulesEngine => ruling("open", "the program changed since it was checked"),
            Generation::Readers => ruling("unconfirmed", "the program changed since its review"),
        };
    }

    ruling(&review.text("verdict"), &review.text("why"))
}

fn ruling(verdict: &str, why: &str) -> Ruling {
    let means = |legality, words: &str| Ruling {
        legality,
        words: format!("{words}. {why}"),
    };

    match verdict {
        "confirmed" => means(Legality::Legal, "independently confirmed"),
        "ruled" => means(Legality::Legal, "settled by a maintainer's ruling"),
        "checked" => means(
            Legality::Legal,
            "checked by the rules engine and another compiler family",
        ),
        "supported" => means(Legality::Legal, "supported by outside evidence"),
        "contested" => means(Legality::Disputed, "contested"),
        "refuted" => means(Legality::Invalid, "refuted by the rules engine"),
        "unconfirmed" => means(Legality::Unreviewed, "not independently confirmed"),
        "open" => means(Legality::Unreviewed, "not yet settled"),
        other => means(Legality::Unreviewed, other),
    }
}
