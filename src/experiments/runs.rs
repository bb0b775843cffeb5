//! Whose fault it is that a program goes wrong when it runs. This is the order of the questions.
//!
//! The program is blamed only if it fails without the suspect compiler's part in it, or if it breaks
//! a rule that we can name and works once that is put right. `blame` says when the compiler is.

use super::{
    LARGER_STACK, TIME_FACTOR,
    blame::{self, Cleared},
    locate, mends,
    serial_faults::{self, Sanitized},
    threads,
};
use crate::lab::suspects::{self, Precondition, Suspect};
use crate::{
    lab::{Lab, Specimen},
    model::{Cause, ChangeResult, Diagnosis, InquiryAnswer, Outcome, TriedChange},
    text,
    toolchain::{self, FlagEdit},
    trial::TrialChange,
};
use anyhow::Result;
use itertools::Itertools;

/// Where the failure can be had on this node.
#[derive(Clone, Copy, PartialEq)]
pub enum Shown {
    /// With its own compiler, on its own target or on the host.
    WithOwnCompiler,
    /// Only with another release, or on the device of another compiler.
    OnStandIn,
    Nowhere,
}

pub fn explain(lab: &mut Lab) -> Result<InquiryAnswer> {
    let mut specimen = Specimen::new(lab.request.trial());
    let shown = reproduce(lab, &mut specimen)?;

    let serial = lab.once("serially, at -O0", &specimen.serial()?)?.result;
    if shown != Shown::Nowhere && locate::has_many_files(&specimen.trial) {
        narrow(lab, &mut specimen, serial)?;
    }
    let suspects = specimen
        .flows
        .iter()
        .flat_map(|flow| suspects::suspects(flow))
        .collect_vec();
    let mut cleared = Cleared::new(serial);
    cleared.has_suspect_race = suspects
        .iter()
        .any(|suspect| suspect.needs == Precondition::Threads);

    if let Some(answer) = exhausted_resource(lab, &specimen, shown)? {
        return Ok(answer);
    }
    if shown != Shown::Nowhere {
        let may_matter = |suspect: &&Suspect| {
            suspect.needs == Precondition::Nothing
                || (suspect.needs == Precondition::SeparateMemory && specimen.has_separate_memory())
        };
        if let Some(answer) = mends::find(
            lab,
            &specimen,
            &suspects.iter().filter(may_matter).cloned().collect_vec(),
        )? {
            return Ok(answer);
        }

        cleared.one_thread = Some(threads::with_one_thread(lab, &specimen)?);
        if cleared.passes_with_one_thread() {
            let races = suspects
                .iter()
                .filter(|suspect| suspect.needs == Precondition::Threads)
                .cloned()
                .collect_vec();
            if let Some(answer) = mends::find(lab, &specimen, &races)? {
                return Ok(answer);
            }
        }
    }

    if shown == Shown::Nowhere
        && let Some(answer) = by_reading_alone(lab, &specimen, &suspects)
    {
        return Ok(answer);
    }
    if let Some(answer) = fault_without_directives(lab, &specimen, shown, &mut cleared)? {
        return Ok(answer);
    }

    if shown == Shown::Nowhere {
        let reason = format!(
            "It does not fail on this node ({}). {}",
            lab.record[0].in_words(),
            cleared.sentence()
        );
        return Ok(InquiryAnswer::without_cause(
            Diagnosis::Unexplained,
            reason.trim_end(),
        ));
    }
    blame::conclude(lab, &specimen, shown, cleared)
}

/// Leaves in `specimen` the trial that fails here, if one does.
fn reproduce(lab: &mut Lab, specimen: &mut Specimen) -> Result<Shown> {
    if locate::has_many_files(&specimen.trial) {
        lab.start_early(&specimen.serial()?);
    }

    let shows_it = |tried: &TriedChange| {
        matches!(
            tried.result,
            ChangeResult::SameFailure | ChangeResult::SometimesFails
        )
    };
    let plain = lab.repeatedly("as it is", &specimen.trial)?;
    if shows_it(&plain) {
        lab.trust_copy();
        return Ok(Shown::WithOwnCompiler);
    }

    // Its own release may not work here, while another of that compiler does.
    if plain.result == ChangeResult::CouldNotTest
        && !specimen.has_separate_memory()
        && let Some(other) = specimen.other_releases().into_iter().next()
        && shows_it(&lab.repeatedly(&format!("with {}", other.toolchain), &other.trial)?)
    {
        specimen.trial = other.trial;
        return Ok(Shown::OnStandIn);
    }

    // A login node has no GPU, but the host or the processor as a device may show the failure too.
    if specimen.has_separate_memory() && plain.result != ChangeResult::Passes {
        let on_host = specimen.on_host()?;
        if shows_it(&lab.repeatedly("with offloading off", &on_host)?) {
            lab.trust_copy();
            specimen.trial = on_host;
            return Ok(Shown::WithOwnCompiler);
        }

        if let Some(other) = specimen.on_processor_as_device()
            && lab
                .repeatedly(
                    &format!("with {}, on the processor as a device", other.toolchain),
                    &other.trial,
                )?
                .result
                .fails()
        {
            specimen.trial = other.trial;
            return Ok(Shown::OnStandIn);
        }
    }
    Ok(Shown::Nowhere)
}

fn narrow(lab: &mut Lab, specimen: &mut Specimen, serial: ChangeResult) -> Result<()> {
    if serial == ChangeResult::Passes {
        return locate::narrow_to_file(lab, specimen, &specimen.serial()?);
    }

    let unoptimised = specimen
        .trial
        .with([TrialChange::Flags(FlagEdit::Unoptimised)])?;
    if lab.once("at -O0", &unoptimised)?.result == ChangeResult::Passes {
        locate::narrow_to_file(lab, specimen, &unoptimised)?;
    }
    Ok(())
}

/// It needs more stack or more time than it was given.
fn exhausted_resource(
    lab: &mut Lab,
    specimen: &Specimen,
    shown: Shown,
) -> Result<Option<InquiryAnswer>> {
    if shown != Shown::WithOwnCompiler {
        return Ok(None);
    }

    if lab.request.outcome == Outcome::Crash {
        let larger = specimen
            .trial
            .with([TrialChange::BeforeRun(LARGER_STACK.into())])?;
        if lab.passes("with a larger stack", &larger)? {
            let answer = InquiryAnswer::new(Cause::Stack, "It overflows the default stack.");
            let locations = locate::overflowing_lines(lab, specimen)?;
            return Ok(Some(
                answer
                    .at(locations)
                    .mended_by("raising `ulimit -s` and `OMP_STACKSIZE`"),
            ));
        }
    }

    if lab.request.outcome == Outcome::Timeout
        && let Some(limit) = specimen.trial.run.commands.run_seconds
    {
        let mut longer = specimen.trial.clone();
        longer.run.commands.run_seconds = Some(limit * TIME_FACTOR);

        // A hang that comes and goes also passes now and then, but in less time than it was given.
        let tried = lab.once(&format!("with {TIME_FACTOR} times the time"), &longer)?;
        if tried.result == ChangeResult::Passes && tried.seconds > limit as f64 {
            let reason = format!(
                "It needs more time: it passes in {:.0} s, and was stopped after {limit} s.",
                tried.seconds
            );
            return Ok(Some(InquiryAnswer::without_cause(
                Diagnosis::TestMistake,
                reason,
            )));
        }
    }
    Ok(None)
}

fn fault_without_directives(
    lab: &mut Lab,
    specimen: &Specimen,
    shown: Shown,
    cleared: &mut Cleared,
) -> Result<Option<InquiryAnswer>> {
    match serial_faults::out_of_bounds(lab, specimen)? {
        Sanitized::Error(answer) => return Ok(Some(answer)),
        Sanitized::Clean => cleared.is_in_bounds = true,
        Sanitized::Unknown => {}
    }

    let is_faithful = specimen.means_the_same_serially();
    if (is_faithful || cleared.serial == ChangeResult::Passes)
        && let Some(answer) = serial_faults::unset_memory(lab, specimen, shown, cleared.serial)?
    {
        return Ok(Some(answer));
    }

    if cleared.serial == ChangeResult::SameFailure && is_faithful {
        return wrong_by_itself(lab, specimen);
    }
    if cleared.serial != ChangeResult::Passes {
        return Ok(None);
    }

    if let Some(answer) = serial_faults::unset_private_copies(lab, specimen)? {
        return Ok(Some(answer));
    }

    // If it fails with one thread too, the order of its iterations is not why, unless they are vectorised.
    let has_lanes = specimen
        .flows
        .iter()
        .flat_map(|flow| &flow.constructs)
        .any(|construct| construct.is(&["simd"]));
    if cleared.one_thread.is_none() || cleared.passes_with_one_thread() || has_lanes {
        return serial_faults::dependence_on_order(lab, specimen);
    }
    Ok(None)
}

/// It fails as a serial program, and means the same as one.
fn wrong_by_itself(lab: &mut Lab, specimen: &Specimen) -> Result<Option<InquiryAnswer>> {
    // The bug may be in the compiler's treatment of the plain language.
    let mut witnesses = vec![specimen.toolchain().to_string()];
    for other in specimen.other_compilers() {
        let serial = Specimen {
            trial: other.trial,
            flows: Vec::new(),
        }
        .serial()?;
        match lab
            .once(&format!("serially, with {}", other.toolchain), &serial)?
            .result
        {
            ChangeResult::Passes => return Ok(None),
            ChangeResult::SameFailure => witnesses.push(other.toolchain.to_string()),
            _ => {}
        }
    }

    let reason = format!(
        "It fails in the same way with no directive and no optimisation, with {}.",
        text::list(&witnesses)
    );
    Ok(Some(InquiryAnswer::new(Cause::Logic, reason)))
}

/// The failure cannot be had here, so only a rule that is surely broken can explain it.
fn by_reading_alone(lab: &Lab, specimen: &Specimen, suspects: &[Suspect]) -> Option<InquiryAnswer> {
    let failure = &lab.request.failure;
    let is_of_address = toolchain::is_bad_device_address(&failure.output());
    let is_sure = |suspect: &&Suspect| match suspect.surely_causes {
        // Other compilers look a pointer up among what is present, and some GPUs can follow a host's.
        Some(Outcome::RunError) => is_of_address && specimen.trial.compiler().keeps_host_pointers,
        outcome => outcome == Some(lab.request.outcome),
    };

    let mut answer = suspects
        .iter()
        .find(is_sure)
        .filter(|_| !failure.on_host())?
        .answer();
    answer.reason += " That is read from its source, since it does not fail on this node.";
    Some(answer)
}
