//! Turns a person's decision into a journal entry: planned from the index, anchored from the runs' text, then saved.

use super::{Source, Texts};
use crate::{
    campaign::{Campaign, Finding, Pick},
    marks::{Action, Anchor, Entry, Judged, Writer},
    model::{Legality, Status, compare_releases},
    signature::{
        self, Kind,
        mask::{self, Names},
    },
    text,
};
use anyhow::{Context, Result, anyhow, bail, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Decision {
    pub action: Action,
    pub note: String,
    /// The compiler that a status is for: its name, or a toolchain's label.
    pub compiler: Option<String>,
    /// The one program that a legality or a split is for.
    pub program: Option<String>,
    /// Whether a legality also replaces colleagues' judgements.
    pub settles: bool,
}

impl Decision {
    pub fn new(action: Action) -> Self {
        Self {
            action,
            note: String::new(),
            compiler: None,
            program: None,
            settles: false,
        }
    }

    pub fn legality(value: Legality) -> Self {
        Self::new(Action::Legality { value })
    }

    pub fn status(value: Status, release: &str, reference: &str) -> Self {
        Self::new(Action::Status {
            value,
            release: release.trim().into(),
            reference: reference.trim().into(),
        })
    }
}

/// An entry that lacks the text of its anchors.
pub struct Plan {
    entry: Entry,
    pending: Vec<(Anchor, Pick)>,
}

pub fn plan(
    campaign: &Campaign,
    writer: &Writer,
    findings: &[Arc<Finding>],
    decision: &Decision,
) -> Result<Plan> {
    let mut plan = Plan {
        entry: Entry::new(writer, decision.action.clone(), &decision.note),
        pending: Vec::new(),
    };
    ensure!(
        decision.action != Action::Merge
            || findings.iter().unique_by(|finding| &finding.id).count() > 1,
        "a merge needs two findings"
    );
    for finding in findings {
        ensure!(
            finding.outcome.is_failure(),
            "{} is a set-up problem, not a finding, and takes no marks",
            finding.id
        );
        let compilers = compilers(finding, decision)?;
        let program = decision
            .program
            .as_deref()
            .filter(|_| matches!(decision.action, Action::Legality { .. } | Action::Split));
        let anchor = |compiler: &str| Anchor {
            title: finding.title.clone(),
            declared: String::new(),
            compiler: compiler.into(),
            newest: campaign
                .failing_releases(finding, compiler)
                .into_iter()
                .max_by(|a, b| compare_releases(a, b))
                .unwrap_or("")
                .into(),
            outcome: finding.outcome,
            signature: String::new(),
            line: String::new(),
            excerpt: String::new(),
            programs: Vec::new(),
        };
        let mut runs = campaign.anchor_runs(finding, program);
        if let Some(declared) = finding
            .declared
            .as_ref()
            .filter(|_| decision.action != Action::Split)
        {
            let judged = Judged {
                name: declared.program.program.clone(),
                source_hash: String::new(),
                source_sha256: text::sha256(&declared.program.source_text),
            };
            let own = |compiler: &String| Anchor {
                declared: declared.name.clone(),
                programs: vec![judged.clone()],
                ..anchor(compiler)
            };
            plan.entry.anchors.extend(
                compilers
                    .iter()
                    .chain(compilers.is_empty().then_some(&String::new()))
                    .map(own),
            );
            // Its instances follow it by name; what was merged into it needs anchors of its own.
            let is_merged = |run: &Pick| {
                run.signature
                    .as_ref()
                    .is_some_and(|own| finding.signatures.iter().any(|merged| merged.id == own.id))
            };
            runs.retain(|run| {
                is_merged(run) && !matches!(decision.action, Action::Legality { .. })
            });
        } else {
            ensure!(
                !runs.is_empty(),
                "{} is not a program of {}",
                program.unwrap_or("that"),
                finding.id
            );
        }
        plan.entry.supersedes.extend(superseded(
            campaign, writer, finding, decision, &compilers, &runs,
        )?);
        let own = runs
            .into_iter()
            .filter(|run| compilers.contains(&run.toolchain.compiler));
        let templates: IndexMap<_, _> = compilers
            .iter()
            .map(|compiler| (compiler, anchor(compiler)))
            .collect();
        plan.pending
            .extend(own.map(|run| (templates[&run.toolchain.compiler].clone(), run)));
    }
    if let Action::Status { release, .. } = &decision.action {
        let anchors = plan
            .entry
            .anchors
            .iter()
            .chain(plan.pending.iter().map(|(anchor, _)| anchor));
        let compilers = anchors
            .map(|anchor| &anchor.compiler)
            .unique()
            .collect_vec();
        ensure!(
            release.is_empty() || compilers.len() < 2,
            "release {release} cannot belong to each of {}: mark one compiler's findings at a time",
            text::list(&compilers)
        );
    }
    plan.entry.supersedes = plan.entry.supersedes.into_iter().unique().collect();
    Ok(plan)
}

/// The compilers that a decision is for.
fn compilers(finding: &Finding, decision: &Decision) -> Result<Vec<String>> {
    let Action::Status { value, .. } = decision.action else {
        return Ok(finding.compilers.clone());
    };
    let Some(label) = &decision.compiler else {
        ensure!(
            finding.compilers.len() < 2 || !matches!(value, Status::Fixed | Status::Reported),
            "{} fails with {}, and \"{value}\" is kept per compiler: pick one with --toolchain, or with the matrix cursor",
            finding.id,
            text::list(&finding.compilers)
        );
        return Ok(finding.compilers.clone());
    };
    let label = format!("{} ", text::one_line(label).to_lowercase());
    let named = finding
        .compilers
        .iter()
        .filter(|compiler| label.starts_with(&format!("{} ", compiler.to_lowercase())))
        .max_by_key(|compiler| compiler.len());
    Ok(vec![
        named
            .with_context(|| {
                format!(
                    "{} fails with {}, not with {}",
                    finding.id,
                    text::list(&finding.compilers),
                    label.trim()
                )
            })?
            .clone(),
    ])
}

fn superseded(
    campaign: &Campaign,
    writer: &Writer,
    finding: &Finding,
    decision: &Decision,
    compilers: &[String],
    runs: &[Pick],
) -> Result<Vec<String>> {
    let standing = |wanted: &Action| {
        let history = campaign.history(finding).into_iter();
        history
            .filter(|(entry, state)| entry.action == *wanted && state.is_empty())
            .map(|(entry, _)| entry.id.clone())
            .collect_vec()
    };
    Ok(match &decision.action {
        Action::Legality { .. } => {
            let programs = runs.iter().map(|run| run.program.as_str()).chain(
                finding
                    .declared
                    .iter()
                    .map(|declared| declared.program.program.as_str()),
            );
            let replaced = campaign
                .judgements_of(programs)
                .into_iter()
                .filter(|entry| decision.settles || entry.user == writer.user);
            replaced.map(|entry| entry.id.clone()).collect()
        }
        Action::Status { .. } => finding
            .statuses
            .iter()
            .filter(|status| compilers.contains(&status.compiler))
            .flat_map(|status| status.standing.clone())
            .collect(),
        Action::Split => {
            let is_alone = finding.signatures.len() == 1
                && (finding.programs == 1 || finding.signatures[0].kind == Kind::Symptom);
            if is_alone && finding.declared.is_none() {
                bail!("{} has only this program already", finding.id);
            }
            ensure!(
                finding
                    .declared
                    .as_ref()
                    .is_none_or(|own| Some(&own.program.program) != decision.program.as_ref()),
                "a declared finding keeps its own program"
            );
            standing(&Action::Merge)
        }
        Action::Answer { .. } => standing(&decision.action),
        Action::Merge | Action::Undo => Vec::new(),
    })
}

/// Takes back one of the writer's own entries.
pub fn plan_undo(writer: &Writer, entry: &Entry) -> Plan {
    Plan {
        entry: Entry {
            supersedes: vec![entry.id.clone()],
            ..Entry::new(writer, Action::Undo, "")
        },
        pending: Vec::new(),
    }
}

/// The writer's latest entry on a finding that has not been taken back.
pub fn last_own(campaign: &Campaign, writer: &Writer, finding: &Finding) -> Result<Arc<Entry>> {
    let history = campaign
        .history(finding)
        .into_iter()
        .map(|(entry, _)| entry);
    let own = history
        .filter(|entry| entry.user == writer.user && !campaign.journal.is_undone(entry))
        .collect_vec();
    // Clocks differ between nodes, so what an entry supersedes says more than its time.
    let last = own
        .iter()
        .rfind(|entry| !own.iter().any(|later| later.supersedes.contains(&entry.id)));
    last.cloned()
        .with_context(|| format!("you have no mark on {} to undo", finding.id))
}

impl Plan {
    /// Returns once the entry is on disk.
    pub fn save(self, texts: &mut Texts) -> Result<Arc<Entry>> {
        let (Self { mut entry, pending }, context) = (self, texts.context.clone());
        let (mut found, mut failure) = (Vec::new(), None);
        texts.fetch(
            &pending.iter().map(|(_, pick)| pick).collect_vec(),
            &mut |number, run| match run {
                Ok(run) => {
                    let source_sha256 =
                        Source::content(&run, &pending[number].1.file, context.source_root())
                            .map(text::sha256)
                            .unwrap_or_default();
                    let why = signature::explain(&context.rules, &run);
                    found.push((
                        number,
                        why.line,
                        why.excerpt,
                        Judged {
                            name: run.program,
                            source_hash: run.source_hash,
                            source_sha256,
                        },
                    ));
                }
                Err(cause) => failure = Some(cause),
            },
        );
        if let Some(cause) = failure {
            return Err(anyhow!(cause).context("the mark was NOT saved"));
        }
        // Programs that print the same line share an anchor.
        let mut anchors = IndexMap::new();
        for (number, line, excerpt, judged) in found.into_iter().sorted_by_key(|found| found.0) {
            let (anchor, pick) = &pending[number];
            let signature = pick
                .signature
                .as_ref()
                .map(|signature| signature.id.clone())
                .unwrap_or_default();
            let key = (
                &anchor.title,
                &anchor.compiler,
                signature.clone(),
                mask::masked(&line, Names::Mask),
            );
            anchors
                .entry(key)
                .or_insert_with(|| Anchor {
                    signature,
                    line,
                    excerpt,
                    ..anchor.clone()
                })
                .programs
                .push(judged);
        }
        entry.anchors.extend(anchors.into_values());
        entry.rules.clone_from(&context.rules.digest);
        context.state.save(&entry)?;
        Ok(Arc::new(entry))
    }
}
