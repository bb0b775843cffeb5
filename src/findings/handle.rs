//! Finds the finding, or the program, that a person has named.

use super::{Finding, Triage};
use crate::{index::ProgramId, text};
use anyhow::{Result, bail};
use itertools::Itertools;
use std::sync::Arc;

/// How many candidates an error lists.
const LISTED_FINDINGS: usize = 30;
const LISTED_PROGRAMS: usize = 20;

/// By an id, a curated name, a program's name or the end of its path, or the start of an id.
pub fn find<'t>(triage: &'t Triage, handle: &str) -> Result<&'t Arc<Finding>> {
    let candidates = candidates(triage, handle);

    // A finding of the baseline alone is meant only if no current one is, and a set-up problem
    // only if neither is.
    let mut found = candidates
        .into_iter()
        .min_set_by_key(|finding| (!finding.outcome.is_failure(), finding.side));
    match found[..] {
        [] => {
            bail!("no finding has the id, name or program {handle:?}; `offtriage list` shows them")
        }
        [only] => return Ok(only),
        _ => {}
    }

    found.sort_by_key(|finding| &finding.id);
    let mut message = format!(
        "{handle:?} fits {}; name one by its id:",
        text::count(found.len(), "finding")
    );
    for finding in found.into_iter().take(LISTED_FINDINGS) {
        let Finding {
            id, outcome, title, ..
        } = &**finding;
        message += &format!("\n  {id}  {outcome}  {}  {title}", finding.fails_on());
    }
    bail!(message)
}

/// The findings that fit in the first of these ways in which any does.
fn candidates<'t>(triage: &'t Triage, handle: &str) -> Vec<&'t Arc<Finding>> {
    let programs = &triage.index.programs;
    let exact = Vec::from_iter(programs.id(handle));
    let shortened = programs
        .ids()
        .filter(|&id| is_end_of_path(handle, programs.name(id)))
        .collect_vec();
    let has_any = |finding: &Finding, some: &[ProgramId]| {
        some.iter()
            .any(|&program| triage.grouping().is_member(finding, program))
    };

    let ways: [&dyn Fn(&Finding) -> bool; 5] = [
        &|finding| finding.has_id(handle),
        &|finding| {
            finding
                .curated_name()
                .is_some_and(|name| name == handle || is_end_of_path(handle, name))
        },
        &|finding| has_any(finding, &exact),
        &|finding| has_any(finding, &shortened),
        &|finding| !handle.is_empty() && finding.id.starts_with(&handle.to_lowercase()),
    ];
    for fits in ways {
        let found = triage
            .findings
            .all()
            .iter()
            .filter(|finding| fits(finding))
            .collect_vec();
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}

/// The full name of one of a finding's programs, from that name or the end of its path.
pub fn find_program(triage: &Triage, finding: &Finding, wanted: &str) -> Result<String> {
    let names = triage.program_names(finding);
    if names.contains(&wanted) {
        return Ok(wanted.into());
    }
    if let Ok(only) = names
        .iter()
        .filter(|name| is_end_of_path(wanted, name))
        .exactly_one()
    {
        return Ok(only.to_string());
    }

    let some = names.iter().take(LISTED_PROGRAMS).join(", ");
    bail!(
        "{wanted:?} is not one of the programs of {}: {some}",
        finding.id
    )
}

fn is_end_of_path(end: &str, path: &str) -> bool {
    path.strip_suffix(end)
        .is_some_and(|start| start.ends_with('/'))
}
