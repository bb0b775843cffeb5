//! Tries the changes that would put the suspects right.

use super::{
    lab::Lab,
    locate,
    specimen::{FileEdits, Specimen},
    suspects::Suspect,
};
use crate::{model::InquiryAnswer, text};
use anyhow::Result;
use itertools::Itertools;

/// With more suspects than this, they are first tried all at once, and then by halves.
const FEW: usize = 8;

/// The answer of the suspects whose mends make the program pass, if some do.
pub fn find(
    lab: &mut Lab,
    specimen: &Specimen,
    suspects: &[Suspect],
) -> Result<Option<InquiryAnswer>> {
    let mut passes_with = |some: &[Suspect]| {
        let change = match some {
            [only] => format!("{} at {}", only.mend, only.locations[0]),
            _ => format!(
                "with {} mended at once",
                text::count(some.len(), "suspect place")
            ),
        };
        let edits = some.iter().map(|suspect| FileEdits {
            file: suspect.file.clone(),
            edits: suspect.edits.clone(),
        });
        lab.passes(
            &change,
            &specimen.edited(&specimen.trial, &edits.collect_vec())?,
        )
    };

    let mut left = suspects;
    if suspects.len() > FEW && passes_with(suspects)? {
        left = locate::halve(suspects, &mut passes_with)?;
    }
    for suspect in left {
        if passes_with(std::slice::from_ref(suspect))? {
            return Ok(Some(suspect.answer().mended_by(&suspect.mend)));
        }
    }

    // A program may have two mistakes. Of several mends for one place, the first is taken.
    let mut needed = left
        .iter()
        .unique_by(|suspect| (&suspect.locations, suspect.rule.split('`').nth(1)))
        .cloned()
        .collect_vec();
    if needed.len() < 2 || !passes_with(&needed)? {
        return Ok(None);
    }
    for position in (0..needed.len()).rev() {
        let spared = needed.remove(position);
        if needed.is_empty() || !passes_with(&needed)? {
            needed.insert(position, spared);
        }
    }

    let rules = needed.iter().map(|suspect| &suspect.rule).join(" ");
    let mends = needed
        .iter()
        .map(|suspect| suspect.mend.clone())
        .collect_vec();
    let first_lines = needed.iter().map(|suspect| suspect.locations[0].clone());
    Ok(Some(
        InquiryAnswer::new(needed[0].cause, rules)
            .at(first_lines)
            .at(needed[0].locations.clone())
            .mended_by(text::list(&mends)),
    ))
}
