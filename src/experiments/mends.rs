//! Tries the changes that would put the suspects right.

use crate::lab::suspects::Suspect;
use crate::{
    lab::{FileEdits, Lab, Specimen, halve},
    model::{Diagnosis, InquiryAnswer},
    text,
    trial::Trial,
};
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
    let needed = needed_mends(lab, specimen, suspects)?;
    let Some(first) = needed.first() else {
        return Ok(None);
    };

    // With several mends, each control takes the place of its own while the others stay.
    for (position, suspect) in needed
        .iter()
        .enumerate()
        .filter(|(_, suspect)| !suspect.control.is_empty())
    {
        let mut with_control = needed.clone();
        with_control[position].edits.clone_from(&suspect.control);

        let change = "with an update where a directive has just copied that data";
        if lab.passes(change, &mended(specimen, &with_control)?)? {
            let reason = format!(
                "It works after {}. But so it does {change}, which should change nothing.",
                suspect.mend
            );
            return Ok(Some(
                InquiryAnswer::without_cause(Diagnosis::Unexplained, reason).at(suspect
                    .locations
                    .iter()
                    .skip(1)
                    .cloned()),
            ));
        }
    }

    let rules = needed.iter().map(|suspect| &suspect.rule).join(" ");
    let mends = needed.iter().map(|suspect| &suspect.mend).collect_vec();
    let first_lines = needed.iter().map(|suspect| suspect.locations[0].clone());
    Ok(Some(
        InquiryAnswer::new(first.cause, rules)
            .at(first_lines)
            .at(first.locations.clone())
            .mended_by(text::list(&mends)),
    ))
}

fn mended(specimen: &Specimen, suspects: &[Suspect]) -> Result<Trial> {
    let edits = suspects.iter().map(|suspect| FileEdits {
        file: suspect.file.clone(),
        edits: suspect.edits.clone(),
    });
    specimen.edited(&specimen.trial, &edits.collect_vec())
}

/// Empty if no mends make it pass.
fn needed_mends(lab: &mut Lab, specimen: &Specimen, suspects: &[Suspect]) -> Result<Vec<Suspect>> {
    let mut passes_with = |some: &[Suspect]| {
        let change = match some {
            [only] => format!("{} at {}", only.mend, only.locations[0]),
            _ => format!(
                "with {} mended at once",
                text::count(some.len(), "suspect place")
            ),
        };
        lab.passes(&change, &mended(specimen, some)?)
    };

    let mut left = suspects;
    if suspects.len() > FEW && passes_with(suspects)? {
        left = halve(suspects, &mut passes_with)?;
    }
    for suspect in left {
        if passes_with(std::slice::from_ref(suspect))? {
            return Ok(vec![suspect.clone()]);
        }
    }

    // A program may have two mistakes. Of several mends for one place, the first is taken.
    let mut needed = left
        .iter()
        .unique_by(|suspect| (&suspect.locations, suspect.rule.split('`').nth(1)))
        .cloned()
        .collect_vec();
    if needed.len() < 2 || !passes_with(&needed)? {
        return Ok(Vec::new());
    }
    for position in (0..needed.len()).rev() {
        let spared = needed.remove(position);
        if needed.is_empty() || !passes_with(&needed)? {
            needed.insert(position, spared);
        }
    }

    Ok(needed)
}
