//! Looks for a way round a compiler's bug: a patch, a flag, a variable or another toolchain.
//!
//! `patches` and `settings` propose candidates, and `search` offers only those that it has seen to work
//! on the user's own build and run.

mod moves;
mod patches;
mod search;
mod settings;

use crate::{
    exec::StopSignal,
    lab::{Lab, LabProgress, LabRequest, SavedInquiry, Specimen},
    model::{Cause, Inquiry, Workaround, WorkaroundSearch},
};
use anyhow::Result;
use search::WorkaroundFinder;
use std::time::Instant;

/// What a change is likely to cost. The least comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    Nothing,
    SomeSpeed,
    MuchSpeed,
    AnotherToolchain,
    /// It gives up offloading or parallelism.
    LastResort,
}

/// Saves the inquiry again, with what the search has found. `hints` have worked round a known bug that
/// may be this one, so their like is tried first.
///
/// Raising `stop` ends it early, and the next search goes on from there.
pub fn find(
    request: &LabRequest,
    inquiry: &Inquiry,
    hints: &[Workaround],
    stop: &StopSignal,
    report: &mut dyn FnMut(&LabProgress),
) -> Result<SavedInquiry> {
    let stopped = inquiry
        .workarounds
        .as_ref()
        .filter(|last| !last.is_complete);
    let earlier = stopped.map_or(&[][..], |last| &last.experiments);

    let in_time = stop.until(Instant::now() + request.budget);
    let specimen = Specimen::new(request.trial());
    let mut finder = WorkaroundFinder::new(Lab::new(request, earlier, &in_time, report), &specimen);

    let is_complete = match search(&mut finder, inquiry, hints) {
        Ok(()) => true,
        Err(_) if in_time.is_raised() => false,
        Err(error) => return Err(error),
    };

    let workarounds = WorkaroundSearch {
        is_complete,
        found: finder.ranked(),
        obstacle: finder.obstacle,
        experiments: finder.lab.record,
    };
    request.save(Inquiry {
        workarounds: Some(workarounds),
        ..inquiry.clone()
    })
}

/// The cheap steps come first, so that a search which is stopped has the most to show.
fn search(finder: &mut WorkaroundFinder, inquiry: &Inquiry, hints: &[Workaround]) -> Result<()> {
    if !finder.reproduces()? {
        return Ok(());
    }
    let answer = &inquiry.answer;

    settings::try_hints(finder, hints)?;
    settings::try_remedies(finder)?;
    if answer.cause == Some(Cause::Flags) {
        settings::try_without_culprit(finder, answer)?;

        // A build that lacks a flag needs no change to its source.
        if finder.has_found(Cost::SomeSpeed) {
            return Ok(());
        }
    }

    let specimen = finder.specimen;
    let planner = patches::PatchPlanner::new(specimen, &answer.locations, hints);
    let has_patch = planner.try_single_moves(finder)?;

    settings::try_flags(finder, &answer.locations)?;
    settings::try_variables(finder)?;
    if !has_patch {
        planner.try_combinations(finder)?;
    }

    settings::try_toolchains(finder)?;
    if !finder.has_found(Cost::MuchSpeed) {
        planner.try_last_resort(finder)?;
    }
    Ok(())
}
