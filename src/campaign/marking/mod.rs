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
    index::{Record, RunRef},
    marks::{Anchor, AnchoredProgram, Entry, MarkAction, PUBLISH},
    model::{Status, is_numbered_release},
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
    plan.entry.settles = decision.settles;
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

    Ok(plan)
}

/// Takes back one of the user's own entries.
pub fn plan_undo(campaign: &Campaign, undone: &Entry) -> Plan {
    let mut entry = Entry::new(&campaign.context.state.writer, MarkAction::Undo, "");
    entry.supersedes.insert(undone.id.clone());
    Plan::new(entry)
}

/// Takes back an entry for this finding alone. The other findings that it is about keep it.
pub fn plan_undo_on(campaign: &Campaign, undone: &Entry, finding: &Finding) -> Plan {
    let mut plan = plan_undo(campaign, undone);
    let anchors = findings::anchors_on(&campaign.triage, finding, undone);

    // A merge and a family's title are about their findings together.
    let is_divisible = !matches!(
        undone.action,
        MarkAction::Merge | MarkAction::NameFamily | MarkAction::Split
    );
    if is_divisible && anchors.len() < undone.anchors.len() {
        plan.entry.action = MarkAction::UndoPart;
        for anchor in anchors {
            plan.entry.anchors.push(Anchor {
                programs: Vec::new(),
                excerpt: String::new(),
                ..anchor.clone()
            });
        }
    }
    plan
}

/// After an answer on publishing: why a program that it is about is withheld, if one is.
pub fn why_withheld(campaign: &Campaign, entry: &Entry) -> Option<String> {
    if entry.action != Decision::answer(PUBLISH).action {
        return None;
    }

    let program = &entry.programs().next()?.name;
    let answer = campaign.triage.marks.withheld.answer_on(program)?;
    Some(if answer.id == entry.id {
        format!(
            "{program} is withheld from drafts, pages and recipes, since only a plain yes allows them."
        )
    } else {
        format!(
            "{program} stays withheld: {} answered \"{}\".",
            answer.user, answer.note
        )
    })
}

/// Says whose marks, other than its author's own, an entry has replaced.
pub fn replaced_colleagues(campaign: &Campaign, entry: &Entry) -> Option<String> {
    let mut said = Vec::new();
    for earlier in campaign.triage.marks.journal.live() {
        if entry.replaces(earlier) && earlier.user != entry.user {
            said.push(format!("{}'s \"{}\"", earlier.user, earlier.describe()));
        }
    }

    let said = said.into_iter().unique().collect_vec();
    (!said.is_empty()).then(|| format!("It replaces {}.", text::first_few(&said)))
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
                plan.pending.push(PendingAnchor {
                    anchor,
                    seen: self.what_is_seen(&run),
                    runs_of_branches: self.runs_of_branches(&run),
                    run,
                });
            }
        }
        Ok(())
    }

    /// The finding's failures with the run's program and compiler.
    fn failures_like(&self, run: &RunRef) -> Vec<Record> {
        let index = &self.triage.index;
        let Some(program) = index.programs.id(&run.program) else {
            return Vec::new();
        };

        let failures = self.triage.failures_of(self.finding, program);
        failures
            .filter(|record| index.toolchain_of(record).compiler == run.toolchain.compiler)
            .collect()
    }

    /// Where and how the run's program fails at this moment, which is all that the mark will cover.
    fn what_is_seen(&self, run: &RunRef) -> AnchoredProgram {
        let index = &self.triage.index;
        let mut failures = self.failures_like(run);
        let mut seen = AnchoredProgram::default();

        if self.decision.action.diagnosis().is_some() {
            let releases = failures
                .iter()
                .map(|record| index.toolchain_of(record).version.clone());
            seen.releases = releases.sorted().dedup().collect();
        }

        // A legality holds in the program's other findings too.
        if self.decision.action.is_legality()
            && let Some(&first) = failures.first()
        {
            failures = index
                .records_of(first.program)
                .filter(|record| self.triage.finding_of(record).is_some())
                .collect();
            seen.outcomes = failures
                .iter()
                .map(|record| index.outcome(record))
                .sorted()
                .dedup()
                .collect();
        }

        let targets = failures
            .iter()
            .map(|record| index.target_of(record))
            .unique();
        seen.targets = targets
            .sorted_by_key(|target| target.key())
            .map(Into::into)
            .collect();
        seen
    }

    /// A branch keeps its name from night to night, so a fix has to know which of its failures are old.
    fn runs_of_branches(&self, run: &RunRef) -> Vec<RunRef> {
        if self.decision.action.status() != Some(Status::Fixed) {
            return Vec::new();
        }

        let mut failures = self.failures_like(run);
        failures
            .retain(|record| !is_numbered_release(&self.triage.index.toolchain_of(record).version));
        failures
            .into_iter()
            .map(|record| self.triage.run_ref(&record))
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
                source_sha256: self.finding.curated_source_digest().unwrap_or_default(),
                ..AnchoredProgram::default()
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
                .filter(|entry| self.may_replace(entry))
                .map(|entry| entry.id.clone())
                .collect(),
            MarkAction::NameFamily => self.standing_entries(&MarkAction::NameFamily, |_| true),
            MarkAction::LeaveFamily
            | MarkAction::Merge
            | MarkAction::Undo
            | MarkAction::UndoPart => Vec::new(),
        })
    }

    /// A person replaces their own judgements, and colleagues' only to settle a dispute.
    fn may_replace(&self, entry: &Entry) -> bool {
        self.decision.settles || entry.user == self.user
    }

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
            .filter(|entry| self.may_replace(entry))
            .map(|entry| entry.id.clone())
            .collect()
    }

    /// An answer replaces those about the same program, and no others. A colleague's answer on
    /// publishing stays, since they may know of a restriction.
    fn replaced_answers(&self, answer: &MarkAction) -> Vec<String> {
        let is_about_it = |entry: &Entry| {
            entry
                .programs()
                .all(|program| Some(&program.name) == self.decision.program.as_ref())
        };

        let is_on_publishing = *answer == Decision::answer(PUBLISH).action;
        if !is_on_publishing {
            return self.standing_entries(answer, is_about_it);
        }

        // It may have been given on another of the program's findings.
        let entries = self.triage.marks.journal.live();
        let replaced = entries.filter(|entry| {
            entry.action == *answer && is_about_it(entry) && self.may_replace(entry)
        });
        replaced.map(|entry| entry.id.clone()).collect()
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
