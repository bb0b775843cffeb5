//! The knowledge, the input and the evidence together, and what they say of a feature.

use super::{
    DiagnosisInput, Evidence, Knowledge,
    catalog::{Feature, FeatureId, FeatureKind},
    clues::Clues,
    input::{ProgramRuns, RunResult},
    support::Support,
    usage::{Basis, Usage, Use},
};
use crate::{
    index::{ProgramId, ToolchainId},
    model::{Lang, Toolchain},
};
use foldhash::HashMap;
use std::sync::LazyLock;

/// All that a diagnosis can draw on: the knowledge, the runs and what has been read of them.
pub struct DiagnosisContext<'a> {
    pub knowledge: &'a Knowledge,
    pub input: &'a DiagnosisInput,
    evidence: &'a Evidence,
    /// The programs that use each feature.
    users: HashMap<FeatureId, Vec<ProgramId>>,
}

/// One toolchain, compiling one language.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FrontEnd {
    pub toolchain: ToolchainId,
    pub lang: Option<Lang>,
}

impl<'a> DiagnosisContext<'a> {
    pub fn new(
        knowledge: &'a Knowledge,
        input: &'a DiagnosisInput,
        evidence: &'a Evidence,
    ) -> Self {
        let mut users = HashMap::<FeatureId, Vec<ProgramId>>::default();
        for &program in input.programs.keys() {
            for feature in evidence.programs[&program].usage.features() {
                users.entry(feature).or_default().push(program);
            }
        }

        Self {
            knowledge,
            input,
            evidence,
            users,
        }
    }

    pub fn feature(&self, id: FeatureId) -> &'a Feature {
        self.knowledge.catalog.get(id)
    }

    pub fn toolchain(&self, id: ToolchainId) -> &'a Toolchain {
        &self.input.toolchains[&id]
    }

    pub fn program(&self, id: ProgramId) -> &'a ProgramRuns {
        &self.input.programs[&id]
    }

    pub fn usage(&self, program: ProgramId) -> &'a Usage {
        static NOTHING: LazyLock<Usage> = LazyLock::new(Usage::default);

        let studied = self.evidence.programs.get(&program);
        studied.map_or(&NOTHING, |studied| &studied.usage)
    }

    pub fn users(&self, feature: FeatureId) -> &[ProgramId] {
        self.users.get(&feature).map_or(&[], Vec::as_slice)
    }

    /// None if the run has not been read.
    pub fn clues(&self, run: &RunResult) -> Option<&'a Clues> {
        self.evidence.clues.get(&run.key)
    }

    pub fn support(&self, feature: FeatureId, front_end: FrontEnd) -> Support<'a> {
        self.knowledge
            .support
            .get(feature, self.toolchain(front_end.toolchain), front_end.lang)
    }

    /// Whether the release is known to take a feature without a word, and not to act on it.
    pub fn skips(&self, feature: FeatureId, front_end: FrontEnd) -> bool {
        match self.support(feature, front_end) {
            Support::Lacks(lack) => {
                lack.is_skipped || self.would_skip_if_unknown(feature, front_end)
            }
            Support::Has | Support::Unknown => false,
        }
    }

    /// The name of a program that shows a feature working. `fits` picks the runs that count.
    pub fn witness(
        &self,
        feature: FeatureId,
        front_end: FrontEnd,
        fits: impl Fn(&RunResult) -> bool,
    ) -> Option<&'a str> {
        // A program's name is too weak to be held against what a vendor says.
        let is_name_enough = self.support(feature, front_end) == Support::Unknown;

        let is_witness = |&&id: &&ProgramId| {
            let program = self.program(id);
            let mut passes = program
                .results
                .iter()
                .filter(|run| run.is_pass() && run.cell.toolchain == front_end.toolchain);

            program.lang == front_end.lang
                && (is_name_enough || self.usage(id).basis > Basis::Name)
                && passes.any(&fits)
                && self.puts_to_use(id, feature, front_end)
        };

        self.users(feature)
            .iter()
            .filter(is_witness)
            .map(|&id| self.program(id).short_name.as_str())
            .min()
    }

    /// Whether a pass of the program says anything about the feature.
    pub fn puts_to_use(&self, program: ProgramId, feature: FeatureId, front_end: FrontEnd) -> bool {
        let clues = self.clues_of_a_pass(program, front_end.toolchain);
        let usage = self.usage(program);

        // This build may have left the directive out, or have taken it for a comment.
        if let Some(clues) = clues {
            let has_other_macros = usage
                .macro_flags
                .as_ref()
                .is_some_and(|flags| *flags != clues.macro_flags);
            if has_other_macros || clues.models_off.contains(&self.feature(feature).model) {
                return false;
            }
        }

        let mut uses = usage.uses.iter().filter(|used| used.feature == feature);

        uses.any(|used| !self.may_be_ignored(used, front_end, clues))
    }

    /// Whether the compiler is known to have passed over this very feature in a passing program.
    pub fn is_ignored_in(
        &self,
        program: ProgramId,
        feature: FeatureId,
        front_end: FrontEnd,
    ) -> bool {
        let clues = self.clues_of_a_pass(program, front_end.toolchain);
        let mut warnings = clues.iter().flat_map(|clues| &clues.ignored);

        warnings.any(|ignored| ignored.feature == Some(feature)) || self.skips(feature, front_end)
    }

    pub fn clues_of_a_pass(&self, program: ProgramId, toolchain: ToolchainId) -> Option<&'a Clues> {
        let results = self.program(program).results.iter();
        results
            .filter(|run| run.is_pass() && run.cell.toolchain == toolchain)
            .find_map(|run| self.clues(run))
    }

    fn may_be_ignored(&self, used: &Use, front_end: FrontEnd, clues: Option<&Clues>) -> bool {
        let is_warned_of = clues
            .iter()
            .flat_map(|clues| &clues.ignored)
            .any(|ignored| {
                ignored.feature == Some(used.feature)
                    || ignored.line.is_some_and(|line| used.is_at(line))
            });

        let would_have_warned = clues.is_some_and(|clues| clues.has_warnings_on);
        let may_be_skipped = |feature: FeatureId| match self.support(feature, front_end) {
            Support::Has => false,
            Support::Lacks(lack) if lack.is_skipped => true,
            _ => self.would_skip_if_unknown(feature, front_end) && !would_have_warned,
        };

        is_warned_of || may_be_skipped(used.feature) || used.directive.is_some_and(may_be_skipped)
    }

    fn would_skip_if_unknown(&self, feature: FeatureId, front_end: FrontEnd) -> bool {
        let habits = self
            .knowledge
            .habits(&self.toolchain(front_end.toolchain).compiler);
        let mut langs = habits
            .iter()
            .flat_map(|habits| &habits.skips_unknown_directives);

        self.feature(feature).kind == FeatureKind::Directive
            && langs.any(|&lang| Some(lang) == front_end.lang)
            && !self.knowledge.catalog.is_of_oldest_version(feature)
    }
}
