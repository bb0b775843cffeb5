//! Finds the known bug that a finding seems to be.

use super::{KnownBug, sites_of_fault};
use crate::{
    campaign::{RunReader, SourceSearch},
    findings::{self, Finding, Proposal, Proposals, Triage},
    index::RunRef,
    model::{FaultLine, KnownMatch, Likeness, Outcome, Toolchain},
    signature::Kind,
    source::{ConstructSite, Dialect},
};
use foldhash::HashMap;
use itertools::Itertools;
use std::sync::Arc;

/// Matches findings with known bugs. It keeps what it has read of their programs.
#[derive(Default)]
pub struct Matcher {
    /// By the finding's key.
    programs: HashMap<String, ReadProgram>,
}

/// A finding, with a run of it for each program and compiler.
pub struct Unmatched {
    finding: Arc<Finding>,
    runs: Vec<RunRef>,
    toolchains: Vec<Toolchain>,
}

/// What a finding's program has where it fails.
struct ReadProgram {
    /// The lines of the fault, as they were known when it was read.
    locations: Vec<FaultLine>,
    digest: String,
    dialect: Dialect,
    sites: Vec<ConstructSite>,
}

impl Matcher {
    /// All that matching needs of the index, so that the campaign is not held while files are read.
    pub fn gather(triage: &Triage) -> Vec<Unmatched> {
        let unmatched = triage.findings.failures().map(|finding| {
            let failures = triage
                .programs_of(finding)
                .flat_map(|program| triage.failures_of(finding, program));
            Unmatched {
                finding: finding.clone(),
                runs: findings::anchor_runs(triage, finding, None),
                toolchains: failures
                    .map(|record| triage.index.toolchain_of(&record))
                    .unique()
                    .cloned()
                    .collect(),
            }
        });
        unmatched.collect()
    }

    pub fn add_matches(
        &mut self,
        all: &[Unmatched],
        proposals: &mut Proposals,
        reader: &mut RunReader,
    ) {
        let context = reader.context.clone();

        for unmatched in all {
            let Some(proposal) = proposals.get_mut(unmatched.finding.key()) else {
                continue;
            };

            let bugs = context.known_bugs();
            let found =
                same(unmatched, bugs).or_else(|| self.likely(unmatched, proposal, bugs, reader));
            if let Some(found) = found {
                Arc::make_mut(proposal).known = Some(Arc::new(found));
            }
        }
    }

    /// The words of a symptom prove nothing, so the program has to have the constructs that the bug needs.
    fn likely(
        &mut self,
        unmatched: &Unmatched,
        proposal: &Proposal,
        bugs: &[KnownBug],
        reader: &mut RunReader,
    ) -> Option<KnownMatch> {
        let finding = &unmatched.finding;
        let has_cause = |signatures: &[Arc<crate::signature::Signature>]| {
            signatures.iter().any(|own| own.kind == Kind::Cause)
        };
        if has_cause(&finding.signatures) {
            return None;
        }

        let candidates = bugs
            .iter()
            .filter(|bug| {
                is_same_symptom(bug.outcome, finding.outcome) && !has_cause(&bug.signatures)
            })
            .filter(|bug| {
                unmatched
                    .toolchains
                    .iter()
                    .any(|toolchain| bug.may_affect(toolchain))
            })
            .collect_vec();
        if candidates.is_empty() {
            return None;
        }

        let program = self.program(unmatched, proposal, reader)?;
        if let Some(bug) = candidates
            .iter()
            .find(|bug| bug.digest.as_ref() == Some(&program.digest))
        {
            let reason = format!(
                "The very same program fails in this way with {} there.",
                bug.compiler
            );
            return Some(bug.matched(Likeness::Likely, reason));
        }

        let met = candidates.iter().filter_map(|bug| {
            let site = program
                .sites
                .iter()
                .find(|site| bug.is_met_at(site, program.dialect))?;
            Some((bug, site))
        });
        let (bug, site) = met.max_by_key(|(bug, _)| bug.constructs.len())?;
        let reason = format!(
            "That {} of {} needs {}, as the directive at line {} has here.",
            bug.outcome.in_words(),
            bug.compiler,
            bug.constructs_in_words(),
            site.line
        );
        Some(bug.matched(Likeness::Likely, reason))
    }

    fn program(
        &mut self,
        unmatched: &Unmatched,
        proposal: &Proposal,
        reader: &mut RunReader,
    ) -> Option<&ReadProgram> {
        let key = unmatched.finding.key();
        let locations = proposal
            .inquiry
            .as_ref()
            .map_or(&[][..], |inquiry| &inquiry.answer.locations);

        if self
            .programs
            .get(key)
            .is_none_or(|known| known.locations != locations)
        {
            let reference = unmatched.runs.iter().min_by_key(|run| run.program.len())?;
            let mut fetched = None;
            reader.fetch(&[reference], |_, run| fetched = run.ok());

            let run = fetched?;
            let source = SourceSearch::new(&run, &reference.file, &reader.context)
                .load()
                .ok()?;
            let dialect = source.dialect(&run);
            let program = ReadProgram {
                locations: locations.to_vec(),
                digest: source.digest(),
                dialect,
                sites: sites_of_fault(&source, dialect, locations),
            };
            self.programs.insert(key.into(), program);
        }
        self.programs.get(key)
    }
}

fn same(unmatched: &Unmatched, bugs: &[KnownBug]) -> Option<KnownMatch> {
    let shows = |bug: &KnownBug, run: &RunRef| {
        let mut specific = bug
            .signatures
            .iter()
            .filter(|signature| signature.kind == Kind::Cause);
        run.toolchain.compiler == bug.compiler
            && specific.any(|signature| Some(signature.id.as_str()) == run.signature_id())
    };

    // Of several, the one with the most to tell is taken.
    let matching = bugs
        .iter()
        .filter(|bug| unmatched.runs.iter().any(|run| shows(bug, run)));
    let bug = matching.min_by_key(|bug| {
        (
            bug.url.is_none(),
            bug.fixed_in.is_none(),
            bug.workaround.is_none(),
        )
    })?;

    let mut reason = format!(
        "{} fails with the same specific message there.",
        bug.compiler
    );
    let mut own = unmatched
        .toolchains
        .iter()
        .filter(|toolchain| toolchain.compiler == bug.compiler);
    if let Some(toolchain) = own.find(|toolchain| !bug.may_affect(toolchain)) {
        reason += &format!(
            " But {toolchain} should be free of it, so it may have come back or have another cause."
        );
    }
    Some(bug.matched(Likeness::Same, reason))
}

/// Harnesses differ in whether they call an abort with a message a crash.
fn is_same_symptom(a: Outcome, b: Outcome) -> bool {
    let stops = |outcome| matches!(outcome, Outcome::Crash | Outcome::RunError);
    a == b || (stops(a) && stops(b))
}

impl KnownBug {
    fn matched(&self, likeness: Likeness, reason: String) -> KnownMatch {
        KnownMatch {
            name: self.name.clone(),
            title: self.title.clone(),
            likeness,
            reason,
            status: self.status,
            fixed_in: self.fixed_in.clone(),
            url: self.url.clone(),
            workaround: self.workaround.clone(),
            hints: self.hints.clone(),
        }
    }
}
