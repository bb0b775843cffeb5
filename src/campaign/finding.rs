//! The unit of triage, as the list shows it.

use super::{
    Campaign, Change, Side,
    groups::{GroupId, Key},
    index::{ProgramId, Record, TargetId, ToolchainId},
    legality::Review,
    status::CompilerStatus,
};
use crate::{
    model::{Declared, Lang, Legality, Model, Outcome, Status},
    signature::Signature,
    text,
};
use foldhash::{HashMap, HashSet};
use itertools::{Either, Itertools};
use std::sync::Arc;
use strum::VariantArray;

#[derive(Clone, Debug)]
pub struct Finding {
    pub id: String,
    pub merged_ids: Vec<String>,
    pub title: String,
    /// Where in the title it first differs from the most similar title.
    pub distinct_from: usize,
    pub outcome: Outcome,
    /// Of each group; none for a declared finding.
    pub signatures: Vec<Arc<Signature>>,
    pub declared: Option<Arc<Declared>>,
    pub programs: usize,
    pub runs: usize,
    pub compilers: Vec<String>,
    pub langs: Vec<Lang>,
    pub models: Vec<Model>,
    pub host_only: bool,
    pub baseline_only: bool,
    pub review: Review,
    pub status: Status,
    pub statuses: Vec<CompilerStatus>,
    /// Programs and targets by change, the deciding change first. Empty without a baseline.
    pub changes: Vec<(Change, usize)>,
    pub(super) groups: Vec<GroupId>,
    pub(super) cells: Vec<(ToolchainId, TargetId)>,
    /// The id and title before they were told apart from others'.
    pub(super) full_id: String,
    pub(super) plain_title: String,
}

impl Finding {
    pub fn legality(&self) -> Legality {
        self.review.value
    }

    pub fn change(&self) -> Option<Change> {
        self.changes.first().map(|(change, _)| *change)
    }

    pub fn fails_on(&self) -> String {
        self.compilers.join(",")
    }

    pub fn needs_review(&self) -> bool {
        let unjudged = self.legality() == Legality::Unreviewed && self.status == Status::Open;
        self.outcome.is_failure()
            && !self.baseline_only
            && (unjudged || self.status == Status::Regressed)
    }

    /// The one word that says most about where its review stands.
    pub fn mark(&self) -> String {
        match (self.status, self.legality()) {
            (Status::Open, Legality::Unreviewed) if !self.review.stale.is_empty() => "stale".into(),
            (Status::Open, Legality::Unreviewed) => "new".into(),
            (Status::Open, legality) => legality.to_string(),
            (status, _) => status.to_string(),
        }
    }

    pub(super) fn side(&self) -> Side {
        if self.baseline_only {
            Side::Baseline
        } else {
            Side::Current
        }
    }
}

impl Campaign {
    /// Puts the list together, keeping the findings whose groups have not changed unless `afresh`.
    pub(super) fn assemble(&mut self, afresh: bool) {
        let merged: HashMap<GroupId, &Vec<GroupId>> = self
            .placement
            .merged
            .iter()
            .flat_map(|set| set.iter().map(move |&group| (group, set)))
            .collect();
        let (mut findings, mut finding_of, mut absorbed) =
            (Vec::new(), HashMap::default(), Vec::new());
        for group in self.groups.ids() {
            let groups = merged
                .get(&group)
                .map_or(std::slice::from_ref(&group), |set| set);
            if groups[0] != group {
                continue;
            }
            if let Some(controlled) = self.absorbing_group(group).filter(|_| groups.len() == 1) {
                absorbed.push((group, controlled));
                continue;
            }
            let unchanged = !afresh && groups.iter().all(|&group| !self.groups.get(group).dirty);
            let kept = self
                .finding_of
                .get(&group)
                .filter(|_| unchanged)
                .map(|&number| &self.findings[number])
                .filter(|kept| kept.groups == groups);
            if let Some(finding) = kept
                .cloned()
                .or_else(|| self.work_out(groups).map(Arc::new))
            {
                finding_of.extend(groups.iter().map(|&group| (group, findings.len())));
                findings.push(finding);
            }
        }
        let absorbed = absorbed
            .into_iter()
            .filter_map(|(control, controlled)| Some((control, *finding_of.get(&controlled)?)))
            .collect_vec();
        finding_of.extend(absorbed);
        let same_list = !afresh
            && findings.len() == self.findings.len()
            && findings.iter().zip(&self.findings).all(|(now, before)| {
                now.full_id == before.full_id && now.plain_title == before.plain_title
            });
        if same_list {
            for (now, before) in findings
                .iter_mut()
                .zip(&self.findings)
                .filter(|(now, before)| !Arc::ptr_eq(now, before))
            {
                let now = Arc::make_mut(now);
                (now.id, now.title, now.distinct_from) = (
                    before.id.clone(),
                    before.title.clone(),
                    before.distinct_from,
                );
            }
        } else {
            super::titles::tell_apart(&mut findings);
        }
        (self.findings, self.finding_of) = (findings, finding_of);
        self.groups.mark_clean();
    }

    /// A control that shows its program's symptom, and only where that program does, is shown with that program.
    fn absorbing_group(&self, group: GroupId) -> Option<GroupId> {
        let Key::Symptom(signature, program, compiler) = self.groups.key(group) else {
            return None;
        };
        let controlled = *self
            .index
            .controlled
            .get(&program)
            .filter(|controlled| !self.index.controlled.contains_key(controlled))?;
        let other = self
            .groups
            .id(Key::Symptom(signature, controlled, compiler))?;
        let covers = |side| {
            self.failing_cells(group, side)
                .iter()
                .all(|cell| self.failing_cells(other, side).contains(cell))
        };
        (covers(Side::Current) && covers(Side::Baseline)).then_some(other)
    }

    pub(super) fn failing_cells(&self, group: GroupId, side: Side) -> Vec<(ToolchainId, TargetId)> {
        let settings = self
            .groups
            .get(group)
            .side(side)
            .runs
            .keys()
            .map(|&id| self.index.setting_by_id(id));
        let declared = if let Key::Declared(number) = self.groups.key(group) {
            &self.groups.declared[number].failing[..]
        } else {
            &[]
        };
        settings
            .map(|setting| (setting.toolchain, setting.target))
            .chain(declared.iter().copied())
            .sorted()
            .dedup()
            .collect()
    }

    fn work_out(&self, groups: &[GroupId]) -> Option<Finding> {
        let keys = groups
            .iter()
            .map(|&group| self.groups.key(group))
            .collect_vec();
        let declared = keys.iter().find_map(|key| {
            if let Key::Declared(number) = key {
                Some(self.groups.declared[*number].finding.clone())
            } else {
                None
            }
        });
        let is_current = groups
            .iter()
            .any(|&group| !self.groups.get(group).side(Side::Current).runs.is_empty());
        if declared.as_ref().is_some_and(|declared| declared.outside) && !is_current {
            return None;
        }
        let side = if is_current || declared.is_some() {
            Side::Current
        } else {
            Side::Baseline
        };
        let runs = groups
            .iter()
            .flat_map(|&group| &self.groups.get(group).side(side).runs)
            .collect_vec();
        let settings = runs
            .iter()
            .map(|&(&id, _)| &self.index.setting_by_id(id).is)
            .collect_vec();
        let cells = groups
            .iter()
            .flat_map(|&group| self.failing_cells(group, side))
            .unique()
            .collect_vec();
        let signatures = keys
            .iter()
            .filter_map(|key| Some(self.index.signature(key.signature()?).clone()))
            .collect_vec();
        let own = declared.as_ref().map(|declared| &declared.program);
        let changes = Change::VARIANTS.iter().map(|&change| {
            (
                change,
                groups
                    .iter()
                    .map(|&group| self.groups.get(group).changes[change as usize])
                    .sum(),
            )
        });
        let mut changes = changes.filter(|(_, count)| *count > 0).collect_vec();
        if self.has_baseline && changes.is_empty() {
            changes.push((Change::NotRun, 0));
        }
        let full_id = self.full_id(keys[0]);
        let mut finding = Finding {
            id: full_id[..8].into(),
            merged_ids: keys[1..]
                .iter()
                .map(|&key| self.full_id(key)[..8].into())
                .collect(),
            title: String::new(),
            distinct_from: 0,
            outcome: declared
                .as_ref()
                .map(|declared| declared.outcome)
                .or(signatures.first().map(|signature| signature.outcome))?,
            programs: 0,
            runs: runs.iter().map(|&(_, count)| count).sum(),
            compilers: Vec::new(),
            langs: settings
                .iter()
                .map(|is| is.lang)
                .chain(own.map(|run| run.lang))
                .flatten()
                .sorted()
                .dedup()
                .collect(),
            models: settings
                .iter()
                .map(|is| is.model)
                .chain(own.map(|run| run.model))
                .flatten()
                .sorted()
                .dedup()
                .collect(),
            host_only: !cells.is_empty()
                && cells
                    .iter()
                    .all(|&(_, target)| self.index.target(target).is_host()),
            baseline_only: side == Side::Baseline,
            review: Review::default(),
            status: Status::Open,
            statuses: Vec::new(),
            plain_title: self.title(keys[0], groups.len() - 1),
            groups: groups.to_vec(),
            full_id,
            signatures,
            declared,
            changes,
            cells,
        };
        finding.title.clone_from(&finding.plain_title);
        finding.programs = match groups {
            [group] if self.index.controlled.is_empty() && finding.declared.is_none() => {
                self.groups.get(*group).side(side).programs.len()
            }
            _ => self.members(&finding).count(),
        };
        finding.statuses = self.statuses(&finding);
        finding.compilers = finding
            .statuses
            .iter()
            .map(|status| status.compiler.clone())
            .collect();
        finding.status = finding
            .statuses
            .iter()
            .map(|status| status.status)
            .min()
            .unwrap_or(Status::Open);
        if finding.outcome.is_failure() {
            finding.review = self.review(&finding);
        }
        Some(finding)
    }

    fn full_id(&self, key: Key) -> String {
        let signature = key
            .signature()
            .map_or("", |id| &self.index.signature(id).id);
        let scope = match key {
            Key::Declared(number) => self.groups.declared[number].finding.name.clone(),
            Key::Cause(_) => String::new(),
            Key::SplitOut(_, program) => self.index.program_name(program).into(),
            Key::Symptom(_, program, compiler) => format!(
                "{}\n{}",
                self.index.program_name(program),
                self.index.toolchain(compiler).compiler.to_lowercase()
            ),
        };
        text::sha256(format!("{signature}\n{scope}"))[..16].into()
    }

    /// The programs that show it. A control does not count beside its own program.
    pub(super) fn members(&self, finding: &Finding) -> impl Iterator<Item = ProgramId> {
        let own = finding
            .declared
            .as_ref()
            .and_then(|declared| self.index.program_id(&declared.program.program));
        let all = finding
            .groups
            .iter()
            .flat_map(|&group| &self.groups.get(group).side(finding.side()).programs)
            .copied()
            .chain(own);
        let distinct = if finding.groups.len() == 1 && own.is_none() {
            Either::Left(all)
        } else {
            Either::Right(all.collect::<HashSet<_>>().into_iter())
        };
        distinct.filter(move |&program| !self.is_control_in(finding, program))
    }

    pub(super) fn is_member(&self, finding: &Finding, program: ProgramId) -> bool {
        let is_own = finding
            .declared
            .as_ref()
            .is_some_and(|declared| declared.program.program == self.index.program_name(program));
        is_own || (self.shows(finding, program) && !self.is_control_in(finding, program))
    }

    fn shows(&self, finding: &Finding, program: ProgramId) -> bool {
        finding.groups.iter().any(|&group| {
            self.groups
                .get(group)
                .side(finding.side())
                .programs
                .contains(&program)
        })
    }

    fn is_control_in(&self, finding: &Finding, program: ProgramId) -> bool {
        let controlled = self.index.controlled.get(&program);
        finding.outcome.is_failure()
            && controlled.is_some_and(|controlled| {
                self.shows(finding, *controlled) && !self.index.controlled.contains_key(controlled)
            })
    }

    pub(super) fn fails_so(&self, finding: &Finding, record: &Record) -> bool {
        self.groups.key_of(&self.index, record).is_some_and(|key| {
            finding
                .groups
                .iter()
                .any(|&group| self.groups.key(group) == key)
        })
    }

    pub fn program_names(&self, finding: &Finding) -> Vec<&str> {
        self.members(finding)
            .map(|program| self.index.program_name(program))
            .sorted_unstable()
            .collect()
    }
}
