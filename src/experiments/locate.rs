//! Finds the file, the construct and the optimisation that a failure needs, each by halving.

use crate::{
    lab::{FileEdits, Lab, Mix, Specimen, halve, with_flags},
    model::{ChangeResult, FaultLine},
    source::{Construct, DataFlow, FlowEdit, Storage, VariableShape},
    text,
    toolchain::{ArgumentKind, CompilerCall, FlagRole},
    trial::{Trial, TrialChange},
};
use anyhow::Result;
use itertools::Itertools;
use std::path::Path;

/// With fewer compiles, it is quicker to vary them all.
const FEWEST_FILES_TO_NARROW: usize = 4;

/// How many constructs are named when no experiment tells them apart.
const GUESSED_REGIONS: usize = 3;

/// The positions of the calls that only compile.
fn compiles_of(build: &str) -> Vec<usize> {
    CompilerCall::all_in(build)
        .iter()
        .positions(|call| call.has(FlagRole::CompileOnly))
        .collect()
}

pub fn has_many_files(trial: &Trial) -> bool {
    compiles_of(trial.build()).len() >= FEWEST_FILES_TO_NARROW
}

/// Mixes the objects of the failing build with those of one that works, until one file is left. From
/// then on the lab varies only that file. Nothing is compiled for it, since both builds are known.
pub fn narrow_to_file(lab: &mut Lab, specimen: &mut Specimen, working: &Trial) -> Result<()> {
    let trial = &specimen.trial;
    let all = compiles_of(trial.build());
    let mix_of = |varied: &[usize]| Mix {
        varied: varied.to_vec(),
        working_build: working.build().into(),
    };
    let mut try_mix = |change: String, varied: &[usize]| {
        let mixed = trial.with([TrialChange::Build(mix_of(varied).apply(trial.build()))])?;
        anyhow::Ok(lab.once(&change, &mixed)?.result)
    };

    let calls = CompilerCall::all_in(trial.build());
    let source_of = |position: usize| {
        let path = calls[position]
            .paths(ArgumentKind::Source)
            .next()
            .unwrap_or_default();
        path.replace("{source}", &trial.source.main.name)
    };
    let only = |some: &[usize]| match some {
        [one] => format!("with only {} built as before", source_of(*one)),
        _ => format!("with only {} files built as before", some.len()),
    };

    // If the first half works, the second is taken to fail. That is checked once, at the end.
    let mut left = &all[..];
    while left.len() > 1 {
        let (first, second) = left.split_at(left.len() / 2);
        left = if try_mix(only(first), first)?.fails() {
            first
        } else {
            second
        };
    }

    let guilty = source_of(left[0]);
    let others = all
        .iter()
        .copied()
        .filter(|position| !left.contains(position))
        .collect_vec();

    // Files that share data on the device fail when they are mixed, so both halves of the claim are tried.
    let is_found = try_mix(only(left), left)?.fails()
        && try_mix(format!("with all but {guilty} built as before"), &others)?
            == ChangeResult::Passes;
    if is_found {
        lab.mix = Some(mix_of(left));
        let cleared = others.into_iter().map(source_of).collect_vec();
        specimen.flows.retain(|flow| {
            !cleared
                .iter()
                .any(|path| Path::new(&flow.file.name).ends_with(path))
        });
    }
    Ok(())
}

/// A region, with its file.
struct Region<'f> {
    flow: &'f DataFlow,
    construct: &'f Construct,
}

impl Region<'_> {
    fn location(&self) -> FaultLine {
        self.flow.location(self.construct.head.start)
    }

    fn turned_off(&self) -> FileEdits {
        let inside = self.flow.constructs_in(&self.construct.bytes).iter();
        FileEdits {
            file: self.flow.file.name.clone(),
            edits: inside
                .map(|inner| FlowEdit::DropDirective {
                    construct: inner.id,
                })
                .collect(),
        }
    }

    /// Without such a region a test says that it ran on the host, whatever its other regions do.
    fn only_asks_where_it_runs(&self) -> bool {
        let has = |word: &&str| self.flow.has_token(&self.construct.bytes, word);

        ["acc_on_device", "omp_is_initial_device"].iter().any(has)
            && !["for", "do", "while"].iter().any(has)
    }

    /// The rarer its clauses are, the likelier it is to meet a bug.
    fn oddity(&self) -> usize {
        let inside = self.flow.constructs_in(&self.construct.bytes).iter();
        let clauses = inside.flat_map(|inner| &inner.directive.clauses);
        clauses
            .filter(|clause| {
                !matches!(
                    clause.name.as_str(),
                    "map" | "copy" | "copyin" | "copyout" | "present" | "gang" | "vector"
                )
            })
            .count()
    }
}

/// The regions without whose directives `trial` works. If no experiment shows one, those with the most
/// clauses.
pub fn guilty_regions(lab: &mut Lab, specimen: &Specimen, trial: &Trial) -> Result<Vec<FaultLine>> {
    let mut regions = Vec::new();
    for flow in &specimen.flows {
        regions.extend(flow.regions().map(|construct| Region { flow, construct }));
    }
    if !regions.iter().all(Region::only_asks_where_it_runs) {
        regions.retain(|region| !region.only_asks_where_it_runs());
    }

    let mut works_without = |some: &[Region]| {
        let change = match some {
            [only] => format!("without the directives at {}", only.location()),
            _ => format!(
                "without the directives of {}",
                text::count(some.len(), "region")
            ),
        };
        let edited = specimen.edited(trial, &some.iter().map(Region::turned_off).collect_vec())?;
        Ok(lab.once(&change, &edited)?.result == ChangeResult::Passes)
    };

    let mut guilty = &regions[..];
    if regions.len() > 1 && works_without(&regions)? {
        guilty = halve(&regions, works_without)?;
    }

    let likeliest = guilty
        .iter()
        .sorted_by_key(|region| std::cmp::Reverse(region.oddity()));
    Ok(likeliest
        .take(GUESSED_REGIONS)
        .map(Region::location)
        .collect())
}

/// The fewest flags, of those that turn one optimisation off, with which it works.
pub fn guilty_optimisations(lab: &mut Lab, specimen: &Specimen) -> Result<Option<String>> {
    let all = specimen
        .trial
        .compiler()
        .optimisations_off
        .split_whitespace()
        .collect_vec();
    let mut works_with = |flags: &[&str]| {
        let change = match flags {
            [only] => format!("with {only}"),
            _ => format!(
                "with {} turned off",
                text::count(flags.len(), "optimisation")
            ),
        };
        Ok(lab
            .once(&change, &with_flags(&specimen.trial, &flags.join(" "))?)?
            .result
            == ChangeResult::Passes)
    };

    if all.is_empty() || !works_with(&all)? {
        return Ok(None);
    }
    Ok(Some(halve(&all, works_with)?.join(" ")))
}

/// Where a stack overflows, as a sanitizer's backtrace has it.
pub fn overflowing_lines(lab: &mut Lab, specimen: &Specimen) -> Result<Vec<FaultLine>> {
    let mut locations = Vec::new();
    if let Ok(changes) = specimen
        .trial
        .sanitizer_changes(lab.request.context.knowledge())
    {
        locations = lab
            .once(
                "on the host, with sanitizers",
                &specimen.trial.with(changes)?,
            )?
            .locations;
    }

    // A private array takes its room on the stack of each thread.
    let mut arrays = Vec::new();
    for flow in &specimen.flows {
        for construct in &flow.constructs {
            let private = construct
                .items
                .iter()
                .filter(|item| item.clause.ends_with("private"))
                .filter_map(|item| item.variable);
            if private
                .into_iter()
                .any(|variable| flow.variables[variable].shape == VariableShape::Array)
            {
                arrays.push(flow.location(construct.head.start));
            }
        }

        let is_near = |position: usize| {
            let procedure = flow.procedure_at(position).map(|procedure| {
                flow.line_of(procedure.bytes.start)..=flow.line_of(procedure.bytes.end)
            });
            locations.first().is_none_or(|first| {
                first.file == flow.file.name
                    && procedure.is_some_and(|lines| lines.contains(&first.line))
            })
        };
        let local = flow.variables.iter().filter(|own| {
            own.shape == VariableShape::Array
                && own.storage == Storage::Automatic
                && is_near(own.at)
        });
        arrays.extend(local.map(|variable| flow.location(variable.at)));
    }
    Ok(itertools::interleave(arrays, locations).collect())
}
