//! The experiments for a wrong answer that may come from rounding.

use super::{
    blame::{Cleared, Witnesses},
    locate, serial_faults,
};
use crate::{
    lab::{Lab, Specimen, suspects, with_flags},
    model::{Cause, ChangeResult, FaultLine, InquiryAnswer},
    text,
    toolchain::{self, FlagEdit, FlagRole},
    trial::TrialChange,
};
use anyhow::Result;

/// The flags or the directives allow other roundings than the program does.
pub fn explain(
    lab: &mut Lab,
    specimen: &Specimen,
    cleared: &Cleared,
    witnesses: &Witnesses,
) -> Result<Option<InquiryAnswer>> {
    let trial = &specimen.trial;
    if cleared.serial != ChangeResult::Passes {
        return Ok(None);
    }

    if toolchain::has_flag(trial.build(), FlagRole::FastMath)
        && lab.passes(
            "without fast math",
            &trial.with([TrialChange::Flags(FlagEdit::RemoveAll(FlagRole::FastMath))])?,
        )?
    {
        let reason = "Its flags let the compiler change the results of arithmetic, and the program relies on those.";
        return Ok(Some(
            InquiryAnswer::new(Cause::Flags, reason).mended_by("dropping the flags for fast math"),
        ));
    }

    if let Some(flag) = &trial.compiler().exact_arithmetic
        && lab.passes(&format!("with {flag}"), &with_flags(trial, flag)?)?
    {
        let reason = "It relies on each product being rounded by itself, but a compiler may fuse it with a sum.";
        let answer =
            InquiryAnswer::new(Cause::Rounding, reason).mended_by(format!("adding {flag}"));
        return Ok(Some(
            answer.at(locate::guilty_regions(lab, specimen, trial)?),
        ));
    }

    let sums = real_sums(specimen);
    let Some(wider) = serial_faults::with_wider_tolerances(specimen)?.filter(|_| !sums.is_empty())
    else {
        return Ok(None);
    };
    let mend = "making its tolerances 1,000 times as wide";
    if !lab.passes(mend, &wider)? {
        return Ok(None);
    }

    // A compiler that loses one term of a long sum is also only a little off.
    let answer = if witnesses.failing.is_empty() {
        InquiryAnswer::doubting_program(
            "Its results are only a little off. That may be the order of a sum, but no other compiler shows it.",
        )
    } else {
        let reason = format!(
            "A sum of real numbers comes out differently in another order, by more than the program allows. It fails with {} too.",
            text::list_of(&witnesses.failing)
        );
        InquiryAnswer::new(Cause::Rounding, reason)
    };
    Ok(Some(answer.at(sums).mended_by(mend)))
}

/// The parallel loops that sum real numbers.
pub fn real_sums(specimen: &Specimen) -> Vec<FaultLine> {
    let mut sums = Vec::new();
    for flow in &specimen.flows {
        let summing = suspects::parallel_loops(flow)
            .filter(|construct| serial_faults::sums_reals(flow, construct));
        sums.extend(summing.map(|construct| flow.location(construct.head.start)));
    }
    sums
}
