//! Puts the list of findings together from the groups and the marks.

use super::{
    Change, ChangeCount, Finding, Proposal, Triage, families,
    finding::SHORT_ID,
    grouping::Grouping,
    groups::{GroupId, GroupKey},
    mark_resolution::{self, Acceptance, Review},
    titles,
};
use crate::{
    index::Side,
    model::{Outcome, Status},
    parallel,
    signature::Signature,
};
use foldhash::HashMap;
use itertools::Itertools;
use std::{collections::BTreeSet, slice, sync::Arc};
use strum::VariantArray;

/// Findings and set-up problems, in no particular order.
#[derive(Default)]
pub struct FindingList {
    all: Vec<Arc<Finding>>,
    /// Positions in `all`.
    by_group: HashMap<GroupId, usize>,
}

/// Which findings of the old list go into the new one as they are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reuse {
    Unchanged,
    Nothing,
}

/// The groups of one finding of the new list.
struct PlannedFinding<'t> {
    groups: &'t [GroupId],
    /// None if it has to be worked out.
    kept: Option<Arc<Finding>>,
}

impl FindingList {
    /// Without the set-up problems.
    pub fn failures(&self) -> impl Iterator<Item = &Arc<Finding>> {
        self.all
            .iter()
            .filter(|finding| finding.outcome != Outcome::Environment)
    }

    pub fn by_id(&self, id: &str) -> Option<&Arc<Finding>> {
        self.all.iter().find(|finding| finding.has_id(id))
    }

    /// Those of the findings that are still there, in the order of the ids.
    pub fn by_ids<'i>(&self, ids: impl Iterator<Item = &'i String>) -> Vec<&Arc<Finding>> {
        let mut by_id = HashMap::default();
        for finding in &self.all {
            for id in finding.merged_ids.iter().chain([&finding.id]) {
                by_id.insert(id.as_str(), finding);
            }
        }
        ids.filter_map(|id| by_id.get(id.as_str()).copied())
            .collect()
    }

    /// With the set-up problems.
    pub fn all(&self) -> &[Arc<Finding>] {
        &self.all
    }

    pub(super) fn of_group(&self, group: GroupId) -> Option<&Arc<Finding>> {
        Some(&self.all[*self.by_group.get(&group)?])
    }

    pub(super) fn assemble(triage: &Triage, reuse: Reuse) -> Self {
        let merged_with = triage.marks.merged_sets_by_group();
        let mut absorbed = HashMap::default();
        let mut planned = Vec::new();

        let all_groups = triage.groups.ids().collect_vec();
        for group in &all_groups {
            let groups = merged_with
                .get(group)
                .copied()
                .unwrap_or(slice::from_ref(group));
            if groups[0] != *group {
                continue;
            }
            if groups.len() == 1
                && let Some(controlled) = absorbing_group(triage.grouping(), *group)
            {
                absorbed.insert(*group, controlled);
                continue;
            }

            let kept = match reuse {
                Reuse::Unchanged => unchanged_finding(triage, groups).cloned(),
                Reuse::Nothing => None,
            };
            planned.push(PlannedFinding { groups, kept });
        }

        let outdated = planned.iter().filter(|plan| plan.kept.is_none());
        let outdated = outdated.map(|plan| plan.groups).collect_vec();
        let mut renewed =
            parallel::map(&outdated, |groups| work_out(triage, groups).map(Arc::new)).into_iter();

        let mut list = Self::default();
        for plan in planned {
            if let Some(finding) = plan.kept.or_else(|| renewed.next()?) {
                for &group in plan.groups {
                    list.by_group.insert(group, list.all.len());
                }
                list.all.push(finding);
            }
        }

        for (control, controlled) in absorbed {
            if let Some(&position) = list.by_group.get(&controlled) {
                list.by_group.insert(control, position);
            }
        }

        let old = &triage.findings.all;
        if reuse == Reuse::Unchanged && titles::are_the_same(&list.all, old) {
            titles::copy_names(&mut list.all, old);
        } else {
            titles::tell_apart(&mut list.all);
        }
        families::apply_titles(&mut list.all);
        list
    }
}

fn unchanged_finding<'t>(triage: &'t Triage, groups: &[GroupId]) -> Option<&'t Arc<Finding>> {
    if groups
        .iter()
        .any(|&group| triage.groups.get(group).has_changed)
    {
        return None;
    }
    triage
        .findings
        .of_group(groups[0])
        .filter(|finding| finding.groups == groups)
        .filter(|finding| !may_be_host_only(triage.grouping(), finding))
}

/// Any run on a GPU may change whether such a finding is host-only, though its groups stay as
/// they are.
fn may_be_host_only(grouping: Grouping, finding: &Finding) -> bool {
    grouping.fails_only_on_host(finding) && grouping.index.labels.has_any_gpu()
}

/// A control that shows its program's symptom, and only where that program does, is no finding of
/// its own. Returns the program's group.
fn absorbing_group(grouping: Grouping, group: GroupId) -> Option<GroupId> {
    let GroupKey::Symptom {
        signature,
        program,
        compiler,
    } = grouping.groups.key(group)
    else {
        return None;
    };
    let controlled = grouping.index.programs.controlled_by(program)?;
    let other = grouping.groups.id(GroupKey::Symptom {
        signature,
        program: controlled,
        compiler,
    })?;

    let covers = |side| {
        let others_cells = grouping.failing_cells(other, side);
        grouping
            .failing_cells(group, side)
            .iter()
            .all(|cell| others_cells.contains(cell))
    };
    (covers(Side::Current) && covers(Side::Baseline)).then_some(other)
}

/// The finding that these groups make. The first group gives it its id and title.
fn work_out(triage: &Triage, groups: &[GroupId]) -> Option<Finding> {
    let grouping = triage.grouping();
    let mut finding = identify(grouping, groups)?;
    add_runs(&mut finding, grouping);

    if triage.has_baseline() {
        finding.changes = changes(grouping, groups);
    }

    finding.statuses = mark_resolution::statuses(&triage.marks, grouping, &finding);
    finding.compilers = finding
        .statuses
        .iter()
        .map(|own| own.compiler.clone())
        .collect();
    let most_urgent = finding.statuses.iter().map(|own| own.status).min();
    finding.status = most_urgent.unwrap_or(Status::Open);

    if finding.outcome.is_failure() {
        finding.review = mark_resolution::review(&triage.marks, grouping, &finding);
        add_diagnosis(&mut finding, triage);
    }
    Some(finding)
}

fn add_diagnosis(finding: &mut Finding, triage: &Triage) {
    if let Some(proposal) = triage.proposals.get(finding.key()) {
        finding.proposal = proposal.clone();
    }

    finding.acceptance = mark_resolution::acceptance(&triage.marks, triage.grouping(), finding);
    if !finding.acceptance.is_detached {
        finding.family.clone_from(&finding.proposal.family);
    }
}

/// A finding with its names and its kind, but nothing counted yet. None if it is not to be listed.
fn identify(grouping: Grouping, groups: &[GroupId]) -> Option<Finding> {
    let keys = groups
        .iter()
        .map(|&id| grouping.groups.key(id))
        .collect_vec();
    let curated = keys
        .iter()
        .find_map(|&key| grouping.groups.curated.of_key(key));
    let has_current_runs = groups
        .iter()
        .any(|&id| !grouping.groups.get(id).side(Side::Current).runs.is_empty());
    let is_listed_anyway = curated.is_some_and(|curated| curated.is_listed_without_runs());
    let side = if has_current_runs || is_listed_anyway {
        Side::Current
    } else if curated.is_none() {
        Side::Baseline
    } else {
        return None;
    };

    let signatures = keys
        .iter()
        .filter_map(|&key| wording(grouping, key))
        .collect_vec();
    let outcome = match curated {
        Some(curated) => curated.finding.outcome,
        None => signatures.first()?.outcome,
    };

    let full_id = titles::full_id(grouping, keys[0]);
    let title = titles::title(grouping, &keys);
    let short_id = |&key| titles::full_id(grouping, key)[..SHORT_ID].into();
    Some(Finding {
        id: full_id[..SHORT_ID].into(),
        merged_ids: keys[1..].iter().map(short_id).collect(),
        title: title.clone(),

        outcome,
        signatures,
        curated: curated.map(|curated| curated.finding.clone()),
        program_count: 0,
        run_count: 0,
        compilers: Vec::new(),
        langs: Vec::new(),
        models: Vec::new(),
        is_host_only: false,
        side,
        review: Review::default(),
        proposal: Proposal::provisional(outcome),
        acceptance: Acceptance::default(),
        family: None,
        status: Status::Open,
        statuses: Vec::new(),
        changes: Vec::new(),
        groups: groups.to_vec(),
        cells: Vec::new(),
        reproducer: curated.map(|curated| curated.reproducer),
        full_id,
        plain_title: title,
    })
}

fn wording(Grouping { index, .. }: Grouping, key: GroupKey) -> Option<Arc<Signature>> {
    match key {
        GroupKey::Symptom {
            signature, program, ..
        } => Some(index.wording(signature, program).clone()),
        _ => Some(index.signature(key.signature()?).clone()),
    }
}

/// Counts the finding's runs and programs, and notes their cells, languages and models.
fn add_runs(finding: &mut Finding, grouping: Grouping) {
    let Grouping { index, groups } = grouping;
    let mut langs = BTreeSet::from_iter(finding.curated_program().and_then(|own| own.lang));
    let mut models = BTreeSet::from_iter(finding.curated_program().and_then(|own| own.model));
    let mut cells = Vec::new();

    for &group in &finding.groups {
        cells.extend(grouping.failing_cells(group, finding.side));
        for (&conditions, count) in &groups.get(group).side(finding.side).runs {
            let attributes = &index.conditions_by_id(conditions).attributes;
            langs.extend(attributes.lang);
            models.extend(attributes.model);
            finding.run_count += count;
        }
    }

    finding.langs = langs.into_iter().collect();
    finding.models = models.into_iter().collect();
    finding.cells = cells.into_iter().sorted().dedup().collect();
    finding.is_host_only = grouping.is_host_only(finding);

    // Counting the members one by one would be slow for a cause with many programs.
    let is_plain = !index.programs.has_any_controls() && !finding.is_curated();
    finding.program_count = match finding.groups[..] {
        [only] if is_plain => groups.get(only).side(finding.side).programs.len(),
        _ => grouping.members(finding).count(),
    };
}

fn changes(grouping: Grouping, groups: &[GroupId]) -> Vec<ChangeCount> {
    let mut changes = Vec::new();
    for &change in Change::VARIANTS {
        let in_group = |&id| grouping.groups.get(id).changes[change as usize];
        let count = groups.iter().map(in_group).sum();
        if count > 0 {
            changes.push(ChangeCount { change, count });
        }
    }

    if changes.is_empty() {
        changes.push(ChangeCount {
            change: Change::NotRun,
            count: 0,
        });
    }
    changes
}
