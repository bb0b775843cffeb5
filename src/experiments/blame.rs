//! Decides on a failure that no suspect and no serial experiment has explained.
//!
//! The compiler is blamed only if the program's own faults have been looked for, and the same program
//! is seen to work where it should behave alike. Otherwise the failure stays unexplained.

use super::{
    arithmetic, locate, optimiser,
    runs::Shown,
    shared_memory,
    threads::{self, RaceReport},
};
use crate::{
    lab::{Lab, Specimen, suspects},
    model::{Cause, ChangeResult, Diagnosis, InquiryAnswer, Lang, Toolchain},
    source::{ConstructKind, FlowEdit},
    text,
    toolchain::FlagEdit,
    trial::TrialChange,
};
use anyhow::Result;
use itertools::Itertools;

const REPEATS_OF_A_FAILURE: usize = 2;

/// What the experiments so far have ruled out.
pub struct Cleared {
    pub serial: ChangeResult,
    /// None if it was not tried.
    pub one_thread: Option<ChangeResult>,
    pub is_in_bounds: bool,
    /// The source has a place at which threads seem to race.
    pub has_suspect_race: bool,
    has_no_race: bool,
    /// It has failed on a device, and fails too where the device has the memory of the host.
    fails_without_copies: bool,
}

/// How the other compilers fare with the program's directives, on the host.
#[derive(Default)]
pub struct Witnesses {
    pub passing: Vec<Toolchain>,
    pub failing: Vec<Toolchain>,
}

impl Cleared {
    pub fn new(serial: ChangeResult) -> Self {
        Self {
            serial,
            one_thread: None,
            is_in_bounds: false,
            has_suspect_race: false,
            has_no_race: false,
            fails_without_copies: false,
        }
    }

    pub fn passes_with_one_thread(&self) -> bool {
        self.one_thread == Some(ChangeResult::Passes)
    }

    /// Empty if nothing is ruled out.
    pub fn sentence(&self) -> String {
        let faults = [
            (
                self.serial == ChangeResult::Passes,
                "a fault in its serial logic",
            ),
            (self.is_in_bounds, "an access out of bounds"),
            (self.has_no_race, "a race"),
            (self.fails_without_copies, "its data clauses"),
        ];
        let ruled_out = faults
            .into_iter()
            .filter(|fault| fault.0)
            .map(|fault| fault.1.to_owned())
            .collect_vec();

        if ruled_out.is_empty() {
            String::new()
        } else {
            format!("Ruled out: {}.", text::list(&ruled_out))
        }
    }
}

pub fn conclude(
    lab: &mut Lab,
    specimen: &Specimen,
    shown: Shown,
    mut cleared: Cleared,
) -> Result<InquiryAnswer> {
    cleared.has_no_race = cleared.one_thread == Some(ChangeResult::SameFailure);
    let witnesses = ask_other_compilers(lab, specimen)?;

    if let Some(answer) = arithmetic::explain(lab, specimen, &cleared, &witnesses)? {
        return Ok(answer);
    }
    if cleared.passes_with_one_thread()
        && let Some(answer) = by_race(lab, specimen, &mut cleared, &witnesses)?
    {
        return Ok(answer);
    }
    if let Some(answer) = needs_device(lab, specimen, &witnesses)? {
        return Ok(answer);
    }

    cleared.fails_without_copies =
        specimen.has_separate_memory() && shared_memory::fails_there(lab, specimen)?;
    let may_be_compiler = shown == Shown::WithOwnCompiler
        && cleared.has_no_race
        && cleared.is_in_bounds
        && witnesses.failing.is_empty()
        && !lab.has_untested_edit
        && !may_rely_on_scheduling(specimen, &cleared);
    let mut answer = None;
    if may_be_compiler && fails_each_time(lab, specimen, &cleared)? {
        answer = against_compiler(lab, specimen, &cleared, &witnesses)?;
    }

    let mut answer = answer.unwrap_or_else(|| unexplained(specimen, &cleared, &witnesses, shown));
    answer.reason = format!("{} {}", answer.reason, cleared.sentence())
        .trim_end()
        .into();
    if answer.locations.is_empty() {
        answer = answer.at(locate::guilty_regions(lab, specimen, &specimen.trial)?);
    }
    Ok(answer)
}

/// It fails serially too, and asks which thread does what. OpenMP promises little of that.
fn may_rely_on_scheduling(specimen: &Specimen, cleared: &Cleared) -> bool {
    let procedures = specimen.flows.iter().flat_map(|flow| &flow.procedures);
    let mut calls = procedures.flat_map(|procedure| &procedure.calls);

    cleared.serial == ChangeResult::SameFailure
        && calls.any(|call| call.name == "omp_get_thread_num")
}

/// A failure that comes and goes with one thread is the mark of a program that relies on luck.
fn fails_each_time(lab: &mut Lab, specimen: &Specimen, cleared: &Cleared) -> Result<bool> {
    if cleared.passes_with_one_thread() {
        return Ok(true);
    }

    for attempt in 1..=REPEATS_OF_A_FAILURE {
        if lab
            .once(
                "as it is, once more",
                &specimen.trial.clone().with_attempt(attempt),
            )?
            .result
            != ChangeResult::SameFailure
        {
            return Ok(false);
        }
    }
    Ok(lab
        .record
        .iter()
        .all(|tried| tried.result != ChangeResult::SometimesFails))
}

fn ask_other_compilers(lab: &mut Lab, specimen: &Specimen) -> Result<Witnesses> {
    let mut witnesses = Witnesses::default();

    // The modules of one Fortran compiler are of no use to another, so objects cannot be mixed.
    let mix = lab.mix.take_if(|_| specimen.trial.lang() == Lang::Fortran);
    for other in specimen.other_compilers() {
        match lab
            .repeatedly(
                &format!("with {}, on the host", other.toolchain),
                &other.trial,
            )?
            .result
        {
            ChangeResult::Passes => witnesses.passing.push(other.toolchain),
            ChangeResult::SameFailure | ChangeResult::SometimesFails => {
                witnesses.failing.push(other.toolchain)
            }
            _ => {}
        }
    }

    lab.mix = lab.mix.take().or(mix);
    Ok(witnesses)
}

/// It passes with one thread.
fn by_race(
    lab: &mut Lab,
    specimen: &Specimen,
    cleared: &mut Cleared,
    witnesses: &Witnesses,
) -> Result<Option<InquiryAnswer>> {
    match threads::sanitize(lab, specimen)? {
        // A compiler that forgets to make a variable private would see a race in its own code.
        RaceReport::Race {
            toolchain,
            locations,
        } if toolchain.compiler != specimen.toolchain().compiler
            || !witnesses.failing.is_empty() =>
        {
            let mut reason = format!(
                "It passes with one thread, and the thread sanitizer of {toolchain} finds a data race."
            );
            if !witnesses.failing.is_empty() {
                reason += &format!(" It fails with {} too.", text::list_of(&witnesses.failing));
            }
            Ok(Some(InquiryAnswer::new(Cause::Race, reason).at(locations)))
        }
        RaceReport::Clean => {
            cleared.has_no_race =
                !witnesses.passing.is_empty() && arithmetic::real_sums(specimen).is_empty();
            Ok(None)
        }
        _ => Ok(None),
    }
}

/// It has failed only with offloading off, and so does another compiler, but a device passes it.
fn needs_device(
    lab: &mut Lab,
    specimen: &Specimen,
    witnesses: &Witnesses,
) -> Result<Option<InquiryAnswer>> {
    let is_possible = lab.request.failure.on_host()
        && !witnesses.failing.is_empty()
        && witnesses.passing.is_empty()
        && !specimen.means_the_same_serially();
    let Some(other) = specimen.on_processor_as_device().filter(|_| is_possible) else {
        return Ok(None);
    };
    if !lab.passes(
        &format!("with {}, on the processor as a device", other.toolchain),
        &other.trial,
    )? {
        return Ok(None);
    }

    let reason = format!(
        "It passes on a device with a memory of its own, and fails with offloading off with {} too.",
        text::list_of(&witnesses.failing)
    );
    Ok(Some(InquiryAnswer::without_cause(
        Diagnosis::NeedsDevice,
        reason,
    )))
}

/// The program is seen to work where it should behave as it does in the failing run.
fn against_compiler(
    lab: &mut Lab,
    specimen: &Specimen,
    cleared: &Cleared,
    witnesses: &Witnesses,
) -> Result<Option<InquiryAnswer>> {
    let own = specimen.toolchain();
    let blame = |reason: String| InquiryAnswer::new(Cause::Compiler, reason);

    if let Some(answer) = by_implied_clause(lab, specimen)? {
        return Ok(Some(answer));
    }

    let unoptimised = specimen
        .trial
        .with([TrialChange::Flags(FlagEdit::Unoptimised)])?;
    if unoptimised.build() != specimen.trial.build() && lab.passes("at -O0", &unoptimised)? {
        return optimiser::explain(lab, specimen).map(Some);
    }

    // A mistake in the data clauses goes unseen on the host, and may by luck with another release.
    if specimen.has_separate_memory() && !cleared.fails_without_copies {
        return Ok(None);
    }
    if !witnesses.passing.is_empty() {
        return Ok(Some(blame(format!(
            "{own} gets it wrong, and it passes with {}.",
            text::list_of(&witnesses.passing)
        ))));
    }
    for other in specimen.other_releases() {
        if lab.passes(&format!("with {}", other.toolchain), &other.trial)? {
            let answer = blame(format!(
                "{own} gets it wrong, and it passes with {}.",
                other.toolchain
            ));
            return Ok(Some(
                answer.mended_by(format!("building with {}", other.toolchain)),
            ));
        }
    }

    if cleared.passes_with_one_thread() || !passes_by_hand(lab, specimen, cleared)? {
        return Ok(None);
    }
    Ok(Some(blame(format!(
        "A serial program that means the same passes, and {own} gets it wrong even with one thread."
    ))))
}

/// Whether the serial program passes, once it keeps private copies as the directives ask.
fn passes_by_hand(lab: &mut Lab, specimen: &Specimen, cleared: &Cleared) -> Result<bool> {
    if specimen
        .flows
        .iter()
        .any(|flow| suspects::edits_to_mean_the_same(flow).is_none())
    {
        return Ok(false);
    }

    let edits = specimen.edits(|flow| suspects::edits_to_mean_the_same(flow).unwrap_or_default());
    if edits.is_empty() {
        return Ok(cleared.serial == ChangeResult::Passes);
    }
    lab.passes(
        "serially, with its private copies made by hand",
        &specimen.edited(&specimen.serial()?, &edits)?,
    )
}

/// A combined construct maps what it reduces or hands back. If saying so mends it, the compiler has not.
fn by_implied_clause(lab: &mut Lab, specimen: &Specimen) -> Result<Option<InquiryAnswer>> {
    for flow in &specimen.flows {
        for region in flow
            .regions()
            .filter(|region| region.kind == ConstructKind::Compute)
        {
            let handed_back = region.items.iter().filter(|item| {
                matches!(item.clause.as_str(), "reduction" | "lastprivate" | "linear")
            });

            for item in handed_back {
                if region
                    .items
                    .iter()
                    .any(|other| other.name == item.name && other.transfer().is_some())
                {
                    continue;
                }

                let clause = region.copy_clause(&item.text);
                let location = flow.location(region.head.start);
                let edits = specimen.edits(|own| {
                    let edit = FlowEdit::AddClause {
                        construct: region.id,
                        clause: clause.clone(),
                    };
                    Vec::from_iter((own.file.name == flow.file.name).then_some(edit))
                });
                if lab.passes(
                    &format!("adding `{clause}` at {location}"),
                    &specimen.edited(&specimen.trial, &edits)?,
                )? {
                    let reason = format!(
                        "`{}` on this construct implies `{clause}`, but {} needs it written out.",
                        item.in_clause(),
                        specimen.toolchain()
                    );
                    return Ok(Some(
                        InquiryAnswer::new(Cause::Compiler, reason)
                            .at([location])
                            .mended_by(format!("adding `{clause}`")),
                    ));
                }
            }
        }
    }
    Ok(None)
}

fn unexplained(
    specimen: &Specimen,
    cleared: &Cleared,
    witnesses: &Witnesses,
    shown: Shown,
) -> InquiryAnswer {
    let mut sentences = vec!["No experiment shows whose fault it is.".to_owned()];
    if shown == Shown::OnStandIn {
        sentences.push(format!(
            "These experiments are with {}, since its own set-up does not work here.",
            specimen.toolchain()
        ));
    }
    if cleared.passes_with_one_thread() {
        sentences.push("It passes with one thread.".into());
    }
    if !witnesses.failing.is_empty() {
        sentences.push(format!(
            "It fails with {} too.",
            text::list_of(&witnesses.failing)
        ));
    }
    if !witnesses.passing.is_empty() {
        sentences.push(format!(
            "It passes on the host with {}.",
            text::list_of(&witnesses.passing)
        ));
    }
    // Nearly every bug of a GPU's code needs several threads, and no sanitizer looks there. So on a
    // GPU that alone raises no doubt, once its loops have been run backwards and nothing seems to race.
    let is_on_gpu = specimen.has_separate_memory() && !specimen.has_processor_as_device();
    let seems_independent =
        is_on_gpu && cleared.serial == ChangeResult::Passes && !cleared.has_suspect_race;
    let may_race = cleared.passes_with_one_thread() && !seems_independent;

    InquiryAnswer {
        doubts_program: may_race || !witnesses.failing.is_empty(),
        ..InquiryAnswer::without_cause(Diagnosis::Unexplained, sentences.join(" "))
    }
}
