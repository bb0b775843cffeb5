//! Experiments on whether a failure is a race.

use crate::{
    lab::{Lab, Specimen, with_compiler, with_flags, with_variables},
    model::{ChangeResult, FaultLine, Toolchain},
    site::installed_compilers,
    source::{ConstructKind, DataFlow, FlowEdit},
    toolchain::{self, FlagEdit},
    trial::TrialChange,
};
use anyhow::Result;

const ONE_THREAD: &str =
    "OMP_NUM_THREADS=1 OMP_THREAD_LIMIT=1 OMP_NUM_TEAMS=1 OMP_TEAMS_THREAD_LIMIT=1";

/// What a thread sanitizer has said.
pub enum RaceReport {
    Race {
        toolchain: Toolchain,
        locations: Vec<FaultLine>,
    },
    Clean,
    Unknown,
}

pub fn with_one_thread(lab: &mut Lab, specimen: &Specimen) -> Result<ChangeResult> {
    let mut trial = with_variables(&specimen.trial, ONE_THREAD)?;

    // A GPU does not heed the variables, and nor does a clause that asks for threads.
    let is_on_gpu = specimen.has_separate_memory() && !specimen.has_processor_as_device();
    let edits = specimen.edits(|flow| one_of_each(flow, is_on_gpu));
    if !edits.is_empty() {
        trial = specimen.edited(&trial, &edits)?;
    }
    Ok(lab.repeatedly("with one thread", &trial)?.result)
}

fn one_of_each(flow: &DataFlow, is_on_gpu: bool) -> Vec<FlowEdit> {
    let mut edits = Vec::new();

    for construct in &flow.constructs {
        let mut clauses = Vec::new();
        if construct.is_openacc()
            && construct.kind == ConstructKind::Compute
            && !construct.is(&["serial"])
        {
            clauses.extend(["num_gangs", "num_workers", "vector_length"]);
        } else if construct.is(&["teams"]) {
            clauses.extend(["num_teams", "thread_limit"]);
        }
        if !construct.is_openacc() && construct.is(&["parallel"]) {
            clauses.push("num_threads");
        }

        // Lanes of a vector race too, and a compiler may keep 32 of them whatever length is asked for.
        let id = construct.id;
        let mut exchange = |dropped: &[&'static str], added: &str| {
            edits.extend(dropped.iter().map(|&name| FlowEdit::DropClause {
                construct: id,
                name,
            }));
            edits.push(FlowEdit::AddClause {
                construct: id,
                clause: added.into(),
            });
        };
        if construct.is(&["simd"]) {
            exchange(&["safelen", "simdlen"], "safelen(1)");
        } else if is_on_gpu && construct.is_openacc() && construct.is(&["loop"]) {
            exchange(
                &["gang", "worker", "vector", "independent", "auto", "seq"],
                "seq",
            );
        }

        for name in clauses
            .into_iter()
            .filter(|name| is_on_gpu || construct.has_clause(&[name]))
        {
            exchange(&[name], &format!("{name}(1)"));
        }
    }
    edits
}

/// It runs on the host, with the newest installed compiler that has such a sanitizer for OpenMP.
pub fn sanitize(lab: &mut Lab, specimen: &Specimen) -> Result<RaceReport> {
    let able = installed_compilers().iter().rev().find_map(|installed| {
        let sanitizer = toolchain::compiler(&installed.toolchain.compiler)?
            .race_sanitizer
            .as_ref()?;
        Some((
            with_compiler(&specimen.on_host().ok()?, installed).ok()?,
            sanitizer,
        ))
    });
    let Some((other, sanitizer)) = able.filter(|_| specimen.is_openmp()) else {
        return Ok(RaceReport::Unknown);
    };

    // The sanitizer reserves terabytes, which a limit on the heap would count.
    let changes = [
        TrialChange::Flags(FlagEdit::Unoptimised),
        TrialChange::BeforeRun(r#"ulimit -S -d "$(ulimit -H -d)""#.into()),
    ];
    let trial = with_variables(
        &with_flags(&other.trial.with(changes)?, &sanitizer.flags)?,
        &sanitizer.variables,
    )?;
    let tried = lab.once(
        &format!("with the thread sanitizer of {}", other.toolchain),
        &trial,
    )?;

    // What it says of a directive's own line is about the compiler's code, as for a reduction.
    let is_in_statement = tried
        .locations
        .first()
        .is_some_and(|first| !first.source.contains("pragma"));
    Ok(
        if toolchain::race_report(&tried.detail).is_some() && is_in_statement {
            RaceReport::Race {
                toolchain: other.toolchain,
                locations: tried.locations,
            }
        } else if tried.result == ChangeResult::Passes {
            RaceReport::Clean
        } else {
            RaceReport::Unknown
        },
    )
}
