//! Turns a person's decision into a journal entry, in two steps.
//!
//! `plan` needs only the index, so it fixes at once what the decision is about. `Plan::save` then
//! reads the runs for the anchors' text and writes the entry, which may take a while.

mod decision;
mod save;

pub use decision::Decision;
pub use save::Plan;

use super::Campaign;
use crate::{
    findings::{self, EntryState, Finding, Triage},
    index::RunRef,
    marks::{Anchor, AnchoredProgram, Entry, MarkAction},
    model::Status,
    signature::Kind,
    text,
};
use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use save::PendingAnchor;
use std::sync::Arc;

pub fn plan(campaign: &Campaign, findings: &[Arc<Finding>], decision: &Decision) -> Result<Plan> {
    if decision.action == MarkAction::Merge {
        let mut ids = findings.iter().map(|finding| &finding.id);
        ensure!(!ids.all_equal(), "a merge needs two findings");
    }

    if decision.action == MarkAction::NameFamily {
        ensure!(
            !decision.note.trim().is_empty(),
            "a family's title cannot be empty"
        );
    }

    let writer = &campaign.context.state.writer;
    let mut plan = Plan::new(Entry::new(writer, decision.action.clone(), &decision.note));
    for finding in findings {
        let step = FindingDecision {
            triage: &campaign.triage,
            finding,
            decision,
            user: &writer.user,
        };
        step.add_to(&mut plan)?;
    }

    if let MarkAction::Status { release, .. } = &decision.action
        && !release.is_empty()
    {
        let compilers = plan
            .anchors()
            .map(|anchor| &anchor.compiler)
            .unique()
            .collect_vec();
        ensure!(
            compilers.len() < 2,
            "release {release} cannot belong to each of {}: \
             mark one compiler's findings at a time",
            text::list(&compilers)
        );
    }

    plan.entry.supersedes = plan.entry.supersedes.into_iter().unique().collect();
    Ok(plan)
}

/// Takes back one of the user's own entries.
pub fn plan_undo(campaign: &Campaign, undone: &Entry) -> Plan {
    let mut entry = Entry::new(&campaign.context.state.writer, MarkAction::Undo, "");
    entry.supersedes.push(undone.id.clone());
    Plan::new(entry)
}

/// The user's latest entry on a finding that has not been taken back.
pub fn last_own_entry(campaign: &Campaign, finding: &Finding) -> Result<Arc<Entry>> {
    let user = &campaign.context.state.writer.user;
    let own = findings::history(&campaign.triage, finding)
        .into_iter()
        .filter(|item| item.entry.user == *user && item.state != EntryState::Undone)
        .map(|item| item.entry)
        .collect_vec();

    // Clocks differ between nodes, so what an entry supersedes says more than its time.
    let last = own
        .iter()
        .rfind(|entry| !own.iter().any(|later| later.replaces(entry)));
    last.cloned()
        .with_context(|| format!("you have no mark on {} to undo", finding.id))
}

/// A decision, as it applies to one of its findings.
struct FindingDecision<'a> {
    triage: &'a Triage,
    finding: &'a Finding,
    decision: &'a Decision,
    user: &'a str,
}

impl FindingDecision<'_> {
    fn add_to(&self, plan: &mut Plan) -> Result<()> {
        let Self {
            finding, decision, ..
        } = *self;
        let id = &finding.id;
        ensure!(
            finding.outcome.is_failure(),
            "{id} is a set-up problem, not a finding, and takes no marks"
        );

        let compilers = self.compilers()?;
        let program = decision.only_program();
        let mut runs = findings::anchor_runs(self.triage, finding, program);

        let is_about_an_instance = match decision.action {
            MarkAction::Split => true,
            MarkAction::Answer { .. } => {
                program.is_some_and(|name| finding.curated_for(name).is_none())
            }
            _ => false,
        };
        if finding.is_curated() && !is_about_an_instance {
            plan.entry.anchors.extend(self.curated_anchors(&compilers));

            // Its instances follow it by name. Only what was merged into it needs anchors.
            let was_merged = |run: &RunRef| {
                run.signature_id()
                    .is_some_and(|id| finding.has_signature(id))
            };
            runs.retain(|run| was_merged(run) && !decision.action.is_legality());
        } else if runs.is_empty() {
            bail!("{} is not a program of {id}", program.unwrap_or("that"));
        }

        plan.entry
            .supersedes
            .extend(self.superseded(&compilers, &runs)?);
        for run in runs {
            if compilers.contains(&run.toolchain.compiler) {
                let anchor = self.blank_anchor(&run.toolchain.compiler);
                let releases = self.releases_judged(&run);
                plan.pending.push(PendingAnchor {
                    anchor,
                    run,
                    releases,
                });
            }
        }
        Ok(())
    }

    /// For a diagnosis, the releases of the run's compiler with which its program shows the finding.
    fn releases_judged(&self, run: &RunRef) -> Vec<String> {
        let index = &self.triage.index;
        let (Some(_), Some(program)) = (
            self.decision.action.diagnosis(),
            index.programs.id(&run.program),
        ) else {
            return Vec::new();
        };

        self.triage
            .failures_of(self.finding, program)
            .map(|record| index.toolchain_of(record))
            .filter(|toolchain| toolchain.compiler == run.toolchain.compiler)
            .map(|toolchain| toolchain.version.clone())
            .sorted()
            .dedup()
            .collect()
    }

    /// The compilers that the decision is for.
    fn compilers(&self) -> Result<Vec<String>> {
        let Finding { id, compilers, .. } = self.finding;
        let MarkAction::Status { value, .. } = self.decision.action else {
            return Ok(compilers.clone());
        };
        let all = text::list(compilers);

        let Some(label) = &self.decision.compiler else {
            if compilers.len() > 1 && matches!(value, Status::Fixed | Status::Reported) {
                bail!(
                    "{id} fails with {all}, and \"{value}\" is kept per compiler: \
                     pick one with --toolchain, or with the matrix cursor"
                );
            }
            return Ok(compilers.clone());
        };

        // The label is a compiler's name, perhaps followed by a release.
        let label = text::one_line(label).to_lowercase();
        let starts_label = |compiler: &&String| {
            let rest = label.strip_prefix(&compiler.to_lowercase());
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        };
        match compilers
            .iter()
            .filter(starts_label)
            .max_by_key(|name| name.len())
        {
            Some(named) => Ok(vec![named.clone()]),
            None => bail!("{id} fails with {all}, not with {label}"),
        }
    }

    /// An anchor that lacks its programs and their text.
    fn blank_anchor(&self, compiler: &str) -> Anchor {
        let mut statuses = self.finding.statuses.iter();
        let status = statuses.find(|status| status.compiler == compiler);

        let proposal = &self.finding.proposal;
        let mut objection = String::new();
        if proposal.is_objection && self.decision.action.diagnosis().is_some() {
            objection.clone_from(&proposal.reason);
        }

        Anchor {
            title: self.finding.title.clone(),
            curated: String::new(),
            compiler: compiler.into(),
            newest: status
                .and_then(|status| status.newest_failing.clone())
                .unwrap_or_default(),
            outcome: self.finding.outcome,
            signature: String::new(),
            line: String::new(),
            excerpt: String::new(),
            objection,
            programs: Vec::new(),
        }
    }

    /// A curated finding is anchored by its name, even if no compiler shows it.
    fn curated_anchors(&self, compilers: &[String]) -> Vec<Anchor> {
        let Some(curated) = &self.finding.curated else {
            return Vec::new();
        };
        let anchor = |compiler: &str| Anchor {
            curated: curated.name.clone(),
            programs: vec![AnchoredProgram {
                name: curated.program.name.clone(),
                source_hash: String::new(),
                source_sha256: self.finding.curated_source_digest().unwrap_or_default(),
                releases: Vec::new(),
            }],
            ..self.blank_anchor(compiler)
        };

        if compilers.is_empty() {
            return vec![anchor("")];
        }
        compilers.iter().map(|compiler| anchor(compiler)).collect()
    }

    /// The ids of the entries that the new one replaces.
    fn superseded(&self, compilers: &[String], runs: &[RunRef]) -> Result<Vec<String>> {
        Ok(match &self.decision.action {
            MarkAction::Legality { .. } => self.replaced_judgements(runs),
            MarkAction::Status { .. } => self
                .finding
                .statuses
                .iter()
                .filter(|status| compilers.contains(&status.compiler))
                .flat_map(|status| status.standing.clone())
                .collect(),
            MarkAction::Split => {
                self.check_split()?;
                self.standing_entries(&MarkAction::Merge, |_| true)
            }
            answer @ MarkAction::Answer { .. } => self.replaced_answers(answer),
            MarkAction::Diagnosis { .. } => self
                .finding
                .acceptance
                .standing
                .iter()
                .map(|entry| entry.id.clone())
                .collect(),
            MarkAction::NameFamily => self.standing_entries(&MarkAction::NameFamily, |_| true),
            MarkAction::LeaveFamily | MarkAction::Merge | MarkAction::Undo => Vec::new(),
        })
    }

    /// A person replaces their own judgements, and colleagues' only to settle a dispute.
    fn replaced_judgements(&self, runs: &[RunRef]) -> Vec<String> {
        let curated = self
            .finding
            .curated_program()
            .map(|program| program.name.as_str());
        let programs = runs.iter().map(|run| run.program.as_str()).chain(curated);

        self.triage
            .marks
            .judgements_of(programs)
            .iter()
            .filter(|entry| self.decision.settles || entry.user == self.user)
            .map(|entry| entry.id.clone())
            .collect()
    }

    /// An answer replaces those about the same program, and no others.
    fn replaced_answers(&self, answer: &MarkAction) -> Vec<String> {
        let is_about_it = |entry: &Entry| {
            entry
                .programs()
                .all(|program| Some(&program.name) == self.decision.program.as_ref())
        };

        self.standing_entries(answer, is_about_it)
    }

    fn standing_entries(&self, action: &MarkAction, fits: impl Fn(&Entry) -> bool) -> Vec<String> {
        findings::history(self.triage, self.finding)
            .iter()
            .filter(|item| item.entry.action == *action && item.state == EntryState::Standing)
            .filter(|item| fits(&item.entry))
            .map(|item| item.entry.id.clone())
            .collect()
    }

    fn check_split(&self) -> Result<()> {
        let finding = self.finding;
        if let [only] = &finding.signatures[..]
            && !finding.is_curated()
            && (finding.program_count == 1 || only.kind == Kind::Symptom)
        {
            bail!("{} has only this program already", finding.id);
        }

        let program = self.decision.program.as_deref();
        if program.is_some_and(|program| finding.curated_for(program).is_some()) {
            bail!("a curated finding keeps its own program");
        }
        Ok(())
    }
}
