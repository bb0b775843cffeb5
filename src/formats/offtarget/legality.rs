//! Upstream's review of a finding's program, in our words and in theirs.

use crate::{formats::json::Fields, model::Legality, text};
use serde_json::Value;

/// `record` is null if there is none. `newer` tells the two generations of checkouts apart.
pub fn judge(record: &Value, reviewed_text: &str, newer: bool) -> (Legality, String) {
    let by_rules = record["mechanical"].has("program_sha") && record["ruling"].is_null();
    let hash = if by_rules {
        record["mechanical"].text("program_sha")
    } else {
        record.text("program_sha")
    };
    let (verdict, why) = match (record.is_object(), newer) {
        (true, _) if hash == text::sha256(reviewed_text) => {
            (record.text("verdict"), record.text("why"))
        }
        (true, true) => (
            "open".into(),
            "the program changed since it was checked".into(),
        ),
        (true, false) => (
            "unconfirmed".into(),
            "the program changed since its review".into(),
        ),
        (false, true) => ("open".into(), "not yet checked".into()),
        (false, false) => ("unconfirmed".into(), "no independent review yet".into()),
    };
    let (legality, words) = match verdict.as_str() {
        "confirmed" => (Legality::Legal, "independently confirmed"),
        "ruled" => (Legality::Legal, "settled by a maintainer's ruling"),
        "checked" => (
            Legality::Legal,
            "checked by the rules engine and another compiler family",
        ),
        "supported" => (Legality::Legal, "supported by outside evidence"),
        "contested" => (Legality::Disputed, "contested"),
        "refuted" => (Legality::Invalid, "refuted by the rules engine"),
        "unconfirmed" => (Legality::Unreviewed, "not independently confirmed"),
        "open" => (Legality::Unreviewed, "not yet settled"),
        other => (Legality::Unreviewed, other),
    };
    (legality, format!("{words}. {why}"))
}
