//! The candidates that leave the source alone: flags, variables and other toolchains.

use super::{
    Cost,
    search::{Proposed, WorkaroundFinder},
};
use crate::{
    lab::{halve, with_variables},
    model::{FaultLine, InquiryAnswer, Workaround, WorkaroundKind},
    text,
    toolchain::{self, ArgumentKind, CompilerCall, FlagEdit, FlagRole},
    trial::{Trial, TrialChange},
};
use anyhow::Result;
use itertools::Itertools;
use std::path::Path;

/// Tries the flags and the variables that have worked round a known bug.
///
/// A catalogue is somebody else's, so only words that our own vendor files have are taken from it.
pub fn try_hints(finder: &mut WorkaroundFinder, hints: &[Workaround]) -> Result<()> {
    let compiler = finder.specimen.trial.compiler();
    let remedies = compiler
        .remedies
        .iter()
        .filter_map(|remedy| remedy.add.as_ref());
    let known = itertools::chain!(
        [&compiler.optimisations_off, &compiler.steps_off],
        &compiler.lower_levels,
        remedies
    )
    .flat_map(|flags| flags.split_whitespace())
    .collect_vec();

    for hint in hints {
        if !hint.flags.is_empty() && hint.flags.iter().all(|flag| known.contains(&flag.as_str())) {
            let proposed = adding(
                &finder.specimen.trial,
                &hint.flags.join(" "),
                &[],
                Cost::SomeSpeed,
            )?;
            finder.offer(proposed)?;
        }
    }
    Ok(())
}

/// Tries the remedies that the vendor's file has for the messages, each alone and then all together.
pub fn try_remedies(finder: &mut WorkaroundFinder) -> Result<()> {
    let specimen = finder.specimen;
    let remedies = specimen
        .trial
        .compiler()
        .remedies_for(&finder.lab.request.failure);
    let all = remedies
        .iter()
        .map(|remedy| remedy.edits(&specimen.toolchain()))
        .collect_vec();

    for edits in &all {
        if finder.offer(editing(&specimen.trial, edits)?)? {
            return Ok(());
        }
    }
    if all.len() > 1 {
        finder.offer(editing(&specimen.trial, &all.concat())?)?;
    }
    Ok(())
}

pub fn try_without_culprit(finder: &mut WorkaroundFinder, answer: &InquiryAnswer) -> Result<()> {
    let edits = answer
        .flags_to_drop
        .iter()
        .cloned()
        .map(FlagEdit::Remove)
        .collect_vec();
    if !edits.is_empty() {
        finder.offer(editing(&finder.specimen.trial, &edits)?)?;
    }
    Ok(())
}

/// One step of the compiler is turned off before a level is lowered, and one file comes before all.
pub fn try_flags(finder: &mut WorkaroundFinder, locations: &[FaultLine]) -> Result<()> {
    let specimen = finder.specimen;
    let compiler = specimen.trial.compiler();
    let scopes = scopes(&specimen.trial, locations);

    let steps = [&compiler.steps_off, &compiler.optimisations_off]
        .into_iter()
        .flat_map(|flags| flags.split_whitespace())
        .collect_vec();
    for files in scopes.iter().filter(|_| !steps.is_empty()) {
        let mut helps = |some: &[&str]| {
            let change = match some {
                [only] => format!("with {only}"),
                _ => format!(
                    "with {} turned off",
                    text::count(some.len(), "optimisation")
                ),
            };
            finder.helps(
                &change,
                &adding(&specimen.trial, &some.join(" "), files, Cost::SomeSpeed)?.trial,
            )
        };

        if helps(&steps)? {
            let needed = halve(&steps, helps)?;
            let cost = if needed.len() == 1 {
                Cost::SomeSpeed
            } else {
                Cost::MuchSpeed
            };
            if finder.offer(adding(&specimen.trial, &needed.join(" "), files, cost)?)? {
                return Ok(());
            }
        }
    }

    let levels = compiler
        .lower_levels
        .iter()
        .map(String::as_str)
        .chain(["-O1", "-O0"]);
    for flags in
        levels.filter(|_| toolchain::has_flag(specimen.trial.build(), FlagRole::Optimisation))
    {
        let flags = toolchain::spelt_for(&specimen.toolchain(), flags);
        for files in &scopes {
            if finder.offer(adding(&specimen.trial, &flags, files, Cost::MuchSpeed)?)? {
                return Ok(());
            }
        }
    }
    Ok(())
}

pub fn try_variables(finder: &mut WorkaroundFinder) -> Result<()> {
    let trial = &finder.specimen.trial;
    if finder.lab.request.job.is_of_failed_build() {
        return Ok(());
    }

    for assignment in &trial.compiler().runtime_features_off {
        let mut workaround = Workaround::new(
            WorkaroundKind::Environment,
            format!("run with {assignment}"),
        );
        let parts = assignment.split_once('=');
        workaround
            .environment
            .extend(parts.map(|(name, value)| (name.into(), value.into())));

        let trial = with_variables(trial, assignment)?;
        if finder.offer(Proposed {
            workaround,
            cost: Cost::SomeSpeed,
            trial,
        })? {
            break;
        }
    }
    Ok(())
}

/// Another compiler counts only if it builds for the same target.
pub fn try_toolchains(finder: &mut WorkaroundFinder) -> Result<()> {
    let specimen = finder.specimen;
    let mut others = specimen.other_releases();
    if specimen.trial.run.on_host() && specimen.is_openmp() {
        others.extend(specimen.other_compilers());
    }

    for other in others {
        let mut workaround = Workaround::new(
            WorkaroundKind::Toolchain,
            format!("build with {}", other.toolchain),
        );
        workaround.toolchain = Some(other.toolchain.to_string());

        if finder.offer(Proposed {
            workaround,
            cost: Cost::AnotherToolchain,
            trial: other.trial,
        })? {
            break;
        }
    }
    Ok(())
}

/// The sets of files to give flags to, the narrowest first. An empty one stands for the whole build.
fn scopes(trial: &Trial, locations: &[FaultLine]) -> Vec<Vec<String>> {
    let calls = CompilerCall::all_in(trial.build());
    let compiles = calls.iter().filter(|call| call.has(FlagRole::CompileOnly));
    let sources = compiles
        .flat_map(|call| sources_of(call, trial))
        .collect_vec();

    let is_located = |source: &&String| {
        locations
            .iter()
            .any(|own| Path::new(&own.file).ends_with(source))
    };
    let located = sources.iter().filter(is_located).cloned().collect_vec();

    // A captured compile that has failed is all that we have of its build.
    if let Some(last) = calls.last().filter(|last| last.has(FlagRole::CompileOnly)) {
        vec![sources_of(last, trial)]
    } else if located.is_empty() {
        vec![Vec::new()]
    } else {
        vec![located, Vec::new()]
    }
}

fn sources_of(call: &CompilerCall, trial: &Trial) -> Vec<String> {
    let paths = call.paths(ArgumentKind::Source);
    paths
        .map(|path| path.replace("{source}", &trial.source.main.name))
        .collect()
}

fn adding(trial: &Trial, flags: &str, files: &[String], cost: Cost) -> Result<Proposed> {
    if files.is_empty() {
        return Ok(Proposed {
            cost,
            ..editing(trial, &[FlagEdit::Add(flags.into())])?
        });
    }

    let build = CompilerCall::edit_all(trial.build(), |call| {
        if sources_of(call, trial)
            .iter()
            .any(|source| files.contains(source))
        {
            call.add(flags);
        }
    });

    let mut workaround = Workaround::new(
        WorkaroundKind::Flag,
        format!("add {flags} for {}", text::list(files)),
    );
    workaround.flags = flags.split_whitespace().map(Into::into).collect();
    workaround.files = files.to_vec();
    Ok(Proposed {
        workaround,
        cost,
        trial: trial.with([TrialChange::Build(build)])?,
    })
}

/// The edits are made to the whole build.
fn editing(trial: &Trial, edits: &[FlagEdit]) -> Result<Proposed> {
    let mut workaround = Workaround::new(WorkaroundKind::Flag, String::new());
    let mut changes = Vec::new();

    for edit in edits {
        if let FlagEdit::Add(flags) = edit {
            workaround
                .flags
                .extend(flags.split_whitespace().map(Into::into));
            changes.push(format!("add {flags}"));
        } else if let FlagEdit::Remove(flag) = edit {
            workaround.dropped_flags.push(flag.clone());
            changes.push(format!("drop {flag}"));
        }
    }

    workaround.summary = text::list(&changes);
    let trial = trial.with(edits.iter().cloned().map(TrialChange::Flags))?;
    Ok(Proposed {
        workaround,
        cost: Cost::Nothing,
        trial,
    })
}
