//! Why a build fails: for want of a flag, through the program, or through the compiler.

use super::locate;
use crate::{
    exec::node,
    lab::{Lab, Specimen, halve},
    model::{
        Cause, ChangeResult, Diagnosis, FaultLine, InquiryAnswer, Outcome, Toolchain,
        is_later_release,
    },
    signature::{Classifier, LinkedSymbol},
    text,
    toolchain::{self, Argument, ArgumentKind, FlagEdit, FlagRole},
    trial::TrialChange,
};
use anyhow::Result;
use itertools::Itertools;
use regex::regex;

/// The commands that add flags of their own, and show them when they are asked with `-show`.
const MPI_WRAPPERS: [&str; 4] = ["mpicc", "mpicxx", "mpif90", "mpifort"];

const ON_HOST: &str = "with offloading off";

pub fn explain(lab: &mut Lab) -> Result<InquiryAnswer> {
    let specimen = Specimen::new(lab.request.job.trial.with([TrialChange::BuildOnly])?);
    let plain = lab.once("as it is", &specimen.trial)?;
    if plain.result != ChangeResult::SameFailure {
        let reason = format!(
            "It does not fail in that way here, so no experiment can tell: {}.",
            plain.in_words()
        );
        return Ok(InquiryAnswer::without_cause(Diagnosis::Unexplained, reason));
    }
    lab.trust_copy();

    let answer = match by_remedy(lab, &specimen)? {
        Some(answer) => answer,
        None => by_flags_and_compilers(lab, &specimen)?,
    };
    let mut locations = users_of_missing_symbol(lab, &specimen);

    // A compiler that crashes often names only the function, or the place that it had got to.
    let is_in_region = |location: &FaultLine| {
        specimen
            .flows
            .iter()
            .any(|flow| flow.has_region_at(location))
    };
    let is_vague = lab.request.outcome == Outcome::Ice && !plain.locations.iter().any(is_in_region);

    // Finding a region takes many builds, and no region is to blame for a flag that is missing.
    let is_of_flags = answer.cause == Some(Cause::Flags) && answer.diagnosis.is_set_aside();
    let has_no_place = locations.is_empty() && plain.locations.is_empty();
    if is_vague || (has_no_place && !is_of_flags) {
        locations.extend(locate::guilty_regions(lab, &specimen, &specimen.trial)?);
    }
    locations.extend(plain.locations);
    Ok(answer.at(locations))
}

/// Tries the remedies that the compiler's vendor file has for the messages. A build may need several.
fn by_remedy(lab: &mut Lab, specimen: &Specimen) -> Result<Option<InquiryAnswer>> {
    let fitting = specimen.trial.compiler().remedies_for(&lab.request.failure);
    let own = specimen.toolchain();

    let mut attempts = fitting.iter().map(|remedy| vec![remedy]).collect_vec();
    if fitting.len() > 1 {
        attempts.push(fitting.iter().collect());
    }

    for remedies in attempts {
        let edits = remedies.iter().flat_map(|remedy| remedy.edits(&own));
        let trial = specimen.trial.with(edits.map(TrialChange::Flags))?;

        let change = text::list(
            &remedies
                .iter()
                .map(|remedy| remedy.change(&own))
                .collect_vec(),
        );
        if lab.once(&change, &trial)?.result == ChangeResult::Passes {
            let mut reason = remedies.iter().map(|remedy| &remedy.because).join(" ");
            let flags = toolchain::arguments_in(specimen.trial.build());
            let clashing = flags
                .iter()
                .filter(|flag| remedies.iter().any(|remedy| remedy.is_about(&flag.text)));
            reason.extend(
                clashing
                    .take(1)
                    .filter_map(|flag| added_by_wrapper(&flag.text)),
            );

            let is_of_compiler = lab.request.outcome == Outcome::Ice
                || remedies.iter().any(|remedy| remedy.is_of_compiler);
            let cause = if is_of_compiler {
                Cause::Compiler
            } else {
                Cause::Flags
            };
            return Ok(Some(InquiryAnswer::new(cause, reason).mended_by(change)));
        }
    }
    Ok(None)
}

fn by_flags_and_compilers(lab: &mut Lab, specimen: &Specimen) -> Result<InquiryAnswer> {
    let own = specimen.toolchain();
    let dropped = flag_to_drop(lab, specimen)?;

    let others = ask_other_toolchains(lab, specimen)?;
    let evidence = others.sentences();

    let mut answer = if lab.request.outcome == Outcome::Ice {
        InquiryAnswer::new(
            Cause::Compiler,
            format!("{own} crashes, which no program may make it do.{evidence}"),
        )
    } else if let Some(flag) = &dropped {
        let wrapper = added_by_wrapper(&flag.text).unwrap_or_default();
        let reason = format!(
            "{own} refuses it only with {}.{wrapper}{evidence}",
            flag.text
        );
        // A valid program builds at any level, and an invalid one seldom does only when it is unoptimised.
        if flag.is(FlagRole::Optimisation) && lab.request.outcome == Outcome::LinkError {
            InquiryAnswer::new(Cause::Compiler, reason)
        } else {
            // A flag that should work and does not is still the compiler's bug, so it stays in review.
            InquiryAnswer {
                diagnosis: Diagnosis::Unexplained,
                ..InquiryAnswer::new(Cause::Flags, reason)
            }
        }
    } else if others.overrule(&own) {
        InquiryAnswer::new(
            Cause::Compiler,
            format!(
                "{own} refuses what a later release and another compiler both accept.{evidence}"
            ),
        )
    } else if let Some(symbol) = symbol_of_compiler(lab, specimen)? {
        let reason = format!(
            "{own} has put a call of `{symbol}` into the device's code, and links no library that has it. \
The program does not name it, and links with offloading off.{evidence}"
        );
        InquiryAnswer::new(Cause::Compiler, reason)
    } else {
        InquiryAnswer::without_cause(
            Diagnosis::Unexplained,
            format!("No known remedy and no single flag mends the build.{evidence}"),
        )
    };

    let releases = others
        .accepting
        .iter()
        .filter(|other| other.compiler == own.compiler);
    answer.working_releases = releases.map(|other| other.version.clone()).collect();
    answer.flags_to_drop = dropped.iter().map(|flag| flag.text.clone()).collect();
    answer.mend = dropped
        .map(|flag| format!("dropping {}", flag.text))
        .or(others
            .accepting
            .first()
            .map(|other| format!("building with {other}")));
    Ok(answer)
}

/// How the other installed releases and compilers fare with a build.
#[derive(Default)]
struct OtherBuilds {
    accepting: Vec<Toolchain>,
    refusing: Vec<Toolchain>,
}

impl OtherBuilds {
    fn sentences(&self) -> String {
        let mut sentences = String::new();
        if !self.accepting.is_empty() {
            sentences += &format!(" It builds with {}.", text::list_of(&self.accepting));
        }
        if !self.refusing.is_empty() {
            sentences += &format!(" It also fails with {}.", text::list_of(&self.refusing));
        }
        sentences
    }

    /// One lenient compiler says little. But the vendor has changed its mind, and another agrees.
    fn overrule(&self, own: &Toolchain) -> bool {
        let is_later = |other: &Toolchain| {
            other.compiler == own.compiler && is_later_release(&other.version, &own.version)
        };
        self.accepting.iter().any(is_later)
            && self
                .accepting
                .iter()
                .any(|other| other.compiler != own.compiler)
    }
}

fn ask_other_toolchains(lab: &mut Lab, specimen: &Specimen) -> Result<OtherBuilds> {
    // A build for the host says something about a failure for a device only if it can fail in that way too.
    let mut specimen = specimen.clone();
    let is_refused = matches!(
        lab.request.outcome,
        Outcome::Rejected | Outcome::Unsupported
    );
    if is_refused
        && specimen.has_separate_memory()
        && let Ok(on_host) = specimen.on_host()
        && lab.once(ON_HOST, &on_host)?.result == ChangeResult::SameFailure
    {
        specimen.trial = on_host;
    }

    let mut others = OtherBuilds::default();
    for other in specimen
        .other_releases()
        .into_iter()
        .chain(specimen.other_compilers())
    {
        let has_same_target = other.trial.run.on_host() == specimen.trial.run.on_host();
        let is_for_host = other.trial.run.on_host() && !lab.request.failure.on_host();
        let place = if is_for_host { ", for the host" } else { "" };

        match lab
            .once(&format!("with {}{place}", other.toolchain), &other.trial)?
            .result
        {
            ChangeResult::Passes if has_same_target || lab.request.outcome == Outcome::Ice => {
                others.accepting.push(other.toolchain)
            }
            ChangeResult::DifferentFailure | ChangeResult::SameFailure => {
                others.refusing.push(other.toolchain)
            }
            _ => {}
        }
    }
    Ok(others)
}

/// The symbol that the link lacks, if it is one that only the compiler can have asked for.
fn symbol_of_compiler(lab: &mut Lab, specimen: &Specimen) -> Result<Option<String>> {
    let Some(symbol) =
        missing_symbol(lab).filter(|symbol| !symbol.is_of_program && symbol.name.starts_with("__"))
    else {
        return Ok(None);
    };

    let is_named = specimen
        .trial
        .source
        .files()
        .any(|file| file.text().contains(&symbol.name));
    if is_named || !specimen.has_separate_memory() {
        return Ok(None);
    }

    let links_on_host = lab.once(ON_HOST, &specimen.on_host()?)?.result == ChangeResult::Passes;
    Ok(links_on_host.then_some(symbol.name))
}

fn missing_symbol(lab: &Lab) -> Option<LinkedSymbol> {
    let classification = Classifier::new(&lab.request.context.rules).classify(&lab.request.failure);
    classification.signature()?.symbol.clone()
}

/// A flag without which it builds, other than those that turn its directives or its device on.
fn flag_to_drop(lab: &mut Lab, specimen: &Specimen) -> Result<Option<Argument>> {
    let may_matter = |flag: &Argument| {
        let is_needed = flag.is(FlagRole::Openmp)
            || flag.is(FlagRole::Openacc)
            || flag.is(FlagRole::ChoosesTarget)
            || flag.is(FlagRole::CompileOnly);
        let changes_program = flag.text.starts_with("-D") || flag.text.starts_with("-U");
        let only_warns =
            regex!(r"^-W[\w=+-]+$").is_match(&flag.text) && !flag.text.contains("error");
        flag.kind == ArgumentKind::Flag && !is_needed && !changes_program && !only_warns
    };
    let flags = toolchain::arguments_in(specimen.trial.build())
        .into_iter()
        .filter(may_matter)
        .unique_by(|flag| flag.text.clone())
        .collect_vec();

    let mut builds_without = |some: &[Argument]| {
        let edits = some
            .iter()
            .map(|flag| TrialChange::Flags(FlagEdit::Remove(flag.text.clone())));
        let change = format!(
            "without {}",
            text::first_few(&some.iter().map(|flag| flag.text.clone()).collect_vec())
        );
        Ok(lab.once(&change, &specimen.trial.with(edits)?)?.result == ChangeResult::Passes)
    };

    // A build may need some of its flags, so if it fails without all of them each is tried alone.
    let mut suspects = &flags[..];
    if flags.len() > 2 && builds_without(&flags)? {
        suspects = halve(&flags, &mut builds_without)?;
    }
    for flag in suspects {
        if builds_without(std::slice::from_ref(flag))? {
            return Ok(Some(flag.clone()));
        }
    }
    Ok(None)
}

/// A sentence, if an MPI wrapper of this node adds the flag.
fn added_by_wrapper(flag: &str) -> Option<String> {
    let adds_it = |wrapper: &&str| {
        which::which(wrapper).is_ok()
            && node::ask(&format!("{wrapper} -show"))
                .split_whitespace()
                .any(|word| word == flag)
    };
    let wrappers = MPI_WRAPPERS
        .into_iter()
        .filter(adds_it)
        .map(|wrapper| format!("`{wrapper}`"))
        .collect_vec();
    (!wrappers.is_empty()).then(|| format!(" {flag} is added by {}.", text::list(&wrappers)))
}

/// The calls on the device of a symbol that is missing, and the regions that lead to them.
fn users_of_missing_symbol(lab: &Lab, specimen: &Specimen) -> Vec<FaultLine> {
    let Some(symbol) = missing_symbol(lab) else {
        return Vec::new();
    };
    let before_arguments = symbol.name.split(['(', '<']).next().unwrap_or_default();
    let name = regex!(r"^.*(?:::|_MOD_| )|_$").replace_all(before_arguments, "");

    let mut locations = Vec::new();
    for flow in &specimen.flows {
        for region in flow.regions() {
            let reached = flow.reached_from(&region.bytes);
            let called = flow
                .procedures
                .iter()
                .filter(|procedure| reached.contains(procedure.name.as_str()));
            let mut calls = flow
                .calls_in(&region.bytes)
                .chain(called.flat_map(|procedure| &procedure.calls));

            if let Some(call) = calls.find(|call| call.name == name) {
                locations.extend([flow.location(call.at), flow.location(region.head.start)]);
            }
        }
    }
    locations
}
