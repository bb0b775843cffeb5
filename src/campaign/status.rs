//! A finding's status, which is kept per compiler.

use super::{
    Campaign, Finding,
    groups::{GroupId, Key},
};
use crate::{
    marks::{Action, Entry},
    model::{Status, Toolchain, compare_releases},
};
use itertools::Itertools;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct CompilerStatus {
    pub compiler: String,
    pub status: Status,
    /// The release in which it is said to be fixed.
    pub release: String,
    /// Who said so, unless it is the curators' word or nobody's.
    pub entry: Option<Arc<Entry>>,
    /// Such as "regressed: fails on 14.2.0, fixed in 13.1".
    pub words: String,
    /// What the next status for this compiler has to supersede.
    pub standing: Vec<String>,
}

impl Campaign {
    pub(super) fn statuses(&self, finding: &Finding) -> Vec<CompilerStatus> {
        let per_group = finding
            .groups
            .iter()
            .flat_map(|&group| self.group_statuses(finding, group));
        let by_compiler = per_group
            .into_group_map_by(|status| status.compiler.to_lowercase())
            .into_values();
        let combine = |all: Vec<CompilerStatus>| {
            let standing = all
                .iter()
                .flat_map(|status| status.standing.clone())
                .unique()
                .collect();
            all.into_iter()
                .min_by_key(|status| status.status)
                .map(|first| CompilerStatus { standing, ..first })
        };
        by_compiler
            .filter_map(combine)
            .sorted_by(|a, b| a.compiler.cmp(&b.compiler))
            .collect()
    }

    fn group_statuses(&self, finding: &Finding, group: GroupId) -> Vec<CompilerStatus> {
        let failing = self
            .failing_cells(group, finding.side())
            .into_iter()
            .map(|(toolchain, _)| self.index.toolchain(toolchain))
            .collect_vec();
        let declared = match self.groups.key(group) {
            Key::Declared(number) => self.groups.declared[number].finding.statuses.as_slice(),
            _ => &[],
        };
        let compilers = failing
            .iter()
            .map(|toolchain| &toolchain.compiler)
            .chain(declared.iter().map(|status| &status.compiler))
            .unique();
        let status_of = |compiler: &String| {
            let placed = self.placement.placed.get(&group).into_iter().flatten();
            let claims = placed
                .filter(|claim| {
                    matches!(claim.entry.action, Action::Status { .. })
                        && claim.compiler.eq_ignore_ascii_case(compiler)
                })
                .collect_vec();
            let standing = claims
                .iter()
                .filter(|claim| {
                    !claims
                        .iter()
                        .any(|later| later.entry.supersedes.contains(&claim.entry.id))
                })
                .collect_vec();
            let mut result = CompilerStatus {
                compiler: compiler.clone(),
                status: Status::Open,
                release: String::new(),
                entry: None,
                words: "open".into(),
                standing: standing
                    .iter()
                    .map(|claim| claim.entry.id.clone())
                    .collect(),
            };
            let own = failing
                .iter()
                .filter(|toolchain| toolchain.compiler == *compiler)
                .copied()
                .collect_vec();
            let by_people = standing.iter().filter_map(|claim| {
                let Action::Status { value, release, .. } = &claim.entry.action else {
                    return None;
                };
                let said = CompilerStatus {
                    status: *value,
                    release: release.clone(),
                    entry: Some(claim.entry.clone()),
                    words: claim.entry.describe(),
                    ..result.clone()
                };
                Some(match value {
                    Status::Fixed | Status::Ignored if claim.partial => CompilerStatus {
                        status: Status::Open,
                        words: format!(
                            "open: it was {}, but new rules have added programs",
                            said.words
                        ),
                        ..said
                    },
                    _ => regress(said, &own, &claim.newest),
                })
            });
            // Of two marks made without knowledge of each other, the one that hides less stands.
            if let Some(said) = by_people.min_by_key(|said| said.status) {
                return said;
            }
            if let Some(curated) = declared.iter().find(|status| status.compiler == *compiler) {
                (result.status, result.words, result.release) = (
                    curated.status,
                    curated.words.clone(),
                    curated.fixed_in.clone(),
                );
            }
            regress(result, &own, "")
        };
        compilers.map(status_of).collect()
    }
}

/// A fix stops holding with a failure on its release or a later one or, if it names none, on any release newer than those
/// that failed when it was claimed.
fn regress(said: CompilerStatus, failing: &[&Toolchain], newest_then: &str) -> CompilerStatus {
    let contradicts = |toolchain: &&&Toolchain| match said.release.as_str() {
        "" => compare_releases(&toolchain.version, newest_then).is_gt(),
        release => compare_releases(&toolchain.version, release).is_ge(),
    };
    let newest = failing
        .iter()
        .filter(|toolchain| toolchain.has_release())
        .filter(contradicts)
        .max_by(|a, b| compare_releases(&a.version, &b.version));
    match newest {
        Some(toolchain) if said.status == Status::Fixed => CompilerStatus {
            status: Status::Regressed,
            words: format!(
                "regressed: fails on {}, though {}",
                toolchain.version,
                said.words.to_lowercase()
            ),
            ..said
        },
        _ => said,
    }
}
