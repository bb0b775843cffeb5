//! Which feature a failure counts against, if any. Most features of a failing program are
//! bystanders.

use crate::{
    diagnosis::{
        case::Case,
        catalog::{FeatureId, FeatureKind},
        context::{DiagnosisContext, FrontEnd},
        propose::explain_case,
        support::Support,
    },
    findings::Finding,
    index::{ProgramId, ToolchainId},
    model::Diagnosis,
};
use foldhash::HashMap;
use itertools::Itertools;
use std::{cmp::Reverse, sync::Arc};

/// A feature that passes elsewhere is blamed only if one in so many of the programs that are named
/// after it fail.
const NAMED_PROGRAMS_FOR_A_FAILURE: usize = 3;

/// A program that fails in one column of the feature table, with its finding.
pub struct FailingProgram {
    pub program: ProgramId,
    pub finding: Arc<Finding>,
}

/// What a failure is put down to.
#[derive(Clone, Copy, PartialEq)]
pub enum Blamed {
    Feature(FeatureId),
    /// The program, the lack of a device, or a feature that the release lacks.
    SomethingElse,
    Nothing,
}

/// Decides which feature each failure counts against.
pub struct Blame<'a> {
    context: &'a DiagnosisContext<'a>,
    /// What the verdict on each examined case points to.
    by_verdict: HashMap<CaseKey<'a>, FeatureId>,
}

#[derive(PartialEq, Eq, Hash)]
struct CaseKey<'a> {
    finding: &'a str,
    program: ProgramId,
    toolchain: ToolchainId,
}

/// How often each feature occurs among the programs of one column.
#[derive(Default)]
struct Occurrences {
    /// In the failures that no diagnosis has put down to a feature.
    used_by_failures: HashMap<FeatureId, usize>,
    named_by_failures: HashMap<FeatureId, usize>,
    named_by_passes: HashMap<FeatureId, usize>,
}

impl<'a> Blame<'a> {
    pub fn new(context: &'a DiagnosisContext<'a>) -> Self {
        let mut by_verdict = HashMap::default();

        for runs in &context.input.findings {
            for case in &runs.cases {
                if let Some(feature) =
                    explain_case(&Case::new(context, &runs.finding, case)).feature
                {
                    let key = CaseKey {
                        finding: runs.finding.key(),
                        program: case.program,
                        toolchain: case.toolchain,
                    };
                    by_verdict.insert(key, feature);
                }
            }
        }
        Self {
            context,
            by_verdict,
        }
    }

    /// One answer for each failing program. `passes` says how many programs vouch for a feature.
    pub fn features(
        &self,
        failing: &[FailingProgram],
        passing: &[ProgramId],
        front_end: FrontEnd,
        passes: impl Fn(FeatureId) -> usize,
    ) -> Vec<Blamed> {
        let mut blamed = vec![Blamed::SomethingElse; failing.len()];
        let mut open = Vec::new();

        for (position, own) in failing.iter().enumerate() {
            if matches!(
                own.finding.diagnosis(),
                Diagnosis::TestMistake | Diagnosis::NeedsDevice
            ) {
                continue;
            }
            match self.by_diagnosis(own, front_end.toolchain) {
                Some(feature) => blamed[position] = Blamed::Feature(feature),
                None => open.push(position),
            }
        }

        let pattern = self.pattern(
            open.iter().map(|&position| failing[position].program),
            passing,
        );
        for position in open {
            blamed[position] =
                self.by_pattern(failing[position].program, front_end, &pattern, &passes);
        }
        blamed
    }

    fn by_diagnosis(&self, failing: &FailingProgram, toolchain: ToolchainId) -> Option<FeatureId> {
        let key = CaseKey {
            finding: failing.finding.key(),
            program: failing.program,
            toolchain,
        };
        if let Some(&feature) = self.by_verdict.get(&key) {
            return Some(feature);
        }

        let name = failing.finding.proposal.feature.as_ref()?;
        let mut features = self.context.usage(failing.program).features();
        features.find(|&id| self.context.feature(id).name == *name)
    }

    fn pattern(
        &self,
        failing: impl Iterator<Item = ProgramId>,
        passing: &[ProgramId],
    ) -> Occurrences {
        let mut pattern = Occurrences::default();

        for program in failing {
            let usage = self.context.usage(program);
            for feature in usage.features() {
                *pattern.used_by_failures.entry(feature).or_default() += 1;
            }
            for &feature in &usage.named {
                *pattern.named_by_failures.entry(feature).or_default() += 1;
            }
        }

        for &program in passing {
            for &feature in &self.context.usage(program).named {
                *pattern.named_by_passes.entry(feature).or_default() += 1;
            }
        }
        pattern
    }

    fn by_pattern(
        &self,
        program: ProgramId,
        front_end: FrontEnd,
        pattern: &Occurrences,
        passes: &impl Fn(FeatureId) -> usize,
    ) -> Blamed {
        let usage = self.context.usage(program);
        let suspects = usage.features().filter(|&id| passes(id) == 0).collect_vec();

        // With a missing feature in the program, its failure shows nothing about the others.
        let is_lacking = |&id: &FeatureId| {
            matches!(self.context.support(id, front_end), Support::Lacks(_))
                && !self.context.feature(id).is_hint
        };
        if suspects.iter().any(is_lacking) {
            return Blamed::SomethingElse;
        }

        // A test's name says what it is about, and ends with what is particular to it.
        let named = usage.named.iter().rev().copied();
        let kind_of = |&id: &FeatureId| self.context.feature(id).kind;
        if let Some(feature) = named
            .clone()
            .filter(|id| suspects.contains(id))
            .min_by_key(kind_of)
        {
            return Blamed::Feature(feature);
        }

        if let Some(feature) = named.min_by_key(kind_of) {
            let failures = pattern.named_by_failures[&feature];

            // One name may hold a word by chance, so then every program with the feature counts.
            let passes = match failures {
                1 => passes(feature),
                _ => pattern.named_by_passes.get(&feature).copied().unwrap_or(0),
            };
            let is_common = failures * NAMED_PROGRAMS_FOR_A_FAILURE >= failures + passes;
            return if is_common {
                Blamed::Feature(feature)
            } else {
                Blamed::Nothing
            };
        }

        self.likeliest(suspects, pattern)
            .map_or(Blamed::Nothing, Blamed::Feature)
    }

    /// Of the features that never pass here, the one that most failures have. A tie blames none.
    fn likeliest(&self, mut suspects: Vec<FeatureId>, pattern: &Occurrences) -> Option<FeatureId> {
        // A program calls routines in passing, such as to take the time.
        let failures_with = |id: &FeatureId| pattern.used_by_failures[id];
        suspects.retain(|id| {
            failures_with(id) > 1 || self.context.feature(*id).kind < FeatureKind::Routine
        });

        let most_common = suspects
            .into_iter()
            .min_set_by_key(|id| Reverse(failures_with(id)));
        most_common.into_iter().exactly_one().ok()
    }
}
