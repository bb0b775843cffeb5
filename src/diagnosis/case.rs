//! One program failing with one toolchain, and the verdict on it.

use super::{
    catalog::FeatureId,
    clues::{Clues, ErrorClue},
    context::{DiagnosisContext, FrontEnd},
    input::{CaseRuns, ProgramRuns, RunResult},
    rule::{Meaning, MeaningRule},
    support::Support,
    usage::Usage,
};
use crate::{
    findings::Finding,
    index::{ProgramId, ToolchainId},
    model::{Diagnosis, Toolchain},
    text,
};

/// In columns.
const LONGEST_QUOTE: usize = 110;

/// One program that fails with one toolchain, with all that may explain it.
pub struct Case<'a> {
    pub context: &'a DiagnosisContext<'a>,
    pub finding: &'a Finding,
    pub program_id: ProgramId,
    pub program: &'a ProgramRuns,
    pub usage: &'a Usage,
    pub toolchain: &'a Toolchain,
    pub front_end: FrontEnd,
    /// At least one.
    pub failures: &'a [RunResult],
    pub clues: Option<&'a Clues>,
}

/// The diagnosis of one case or one finding, with its reason.
#[derive(Clone, Debug)]
pub struct CaseDiagnosis {
    pub diagnosis: Diagnosis,
    pub reason: String,
    /// The evidence in a few words, for a row of a table.
    pub gist: Option<String>,
    /// The short name of the program that the reason is about, where the finding has several.
    pub program: Option<String>,
    /// The feature that it blames.
    pub feature: Option<FeatureId>,
    /// Findings of one compiler that have the same are a family.
    pub ground: Option<CommonGround>,
    /// The reason speaks against setting the finding aside.
    pub is_objection: bool,
}

/// An explanation that several findings may share. It is displayed as their family's title.
#[derive(Clone, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum CommonGround {
    /// The release lacks the feature of this name.
    #[strum(to_string = "{0}: not implemented")]
    Lacks(String),
    /// The device's runtime lacks the routine of this name.
    #[strum(to_string = "{0}: not implemented on the device")]
    LacksOnDevice(String),
    #[strum(to_string = "the offload library is not linked")]
    OffloadLibraryUnlinked,
    /// The compiler or its runtime refuses them all with this message.
    #[strum(to_string = "{0}")]
    Message(String),
}

impl CommonGround {
    /// The text that a family's id is made from. People note ids down, so it may never change,
    /// however the title is reworded.
    pub fn identity(&self) -> String {
        match self {
            Self::Lacks(name) => format!("{name}: not implemented"),
            Self::LacksOnDevice(name) => format!("{name}: not implemented on the device"),
            Self::OffloadLibraryUnlinked => "the offload library is not linked".into(),
            Self::Message(message) => message.clone(),
        }
    }
}

impl CaseDiagnosis {
    pub fn new(diagnosis: Diagnosis, reason: impl Into<String>) -> Self {
        Self {
            diagnosis,
            reason: reason.into(),
            gist: None,
            program: None,
            feature: None,
            ground: None,
            is_objection: diagnosis == Diagnosis::Bug,
        }
    }

    pub fn objection(reason: impl Into<String>) -> Self {
        Self {
            is_objection: true,
            ..Self::new(Diagnosis::Unexplained, reason)
        }
    }

    pub fn in_short(mut self, gist: String) -> Self {
        self.gist = Some(gist);
        self
    }

    pub fn sharing(mut self, ground: CommonGround) -> Self {
        self.ground = Some(ground);
        self
    }

    pub fn blaming(mut self, feature: FeatureId) -> Self {
        self.feature = Some(feature);
        self
    }
}

impl<'a> Case<'a> {
    pub fn new(
        context: &'a DiagnosisContext<'a>,
        finding: &'a Finding,
        runs: &'a CaseRuns,
    ) -> Self {
        let program = context.program(runs.program);

        Self {
            context,
            finding,
            program_id: runs.program,
            program,
            usage: context.usage(runs.program),
            toolchain: context.toolchain(runs.toolchain),
            front_end: FrontEnd {
                toolchain: runs.toolchain,
                lang: program.lang,
            },
            failures: &runs.failures,
            clues: context.clues(&runs.failures[0]),
        }
    }

    pub fn message(&self) -> Option<&'a ErrorClue> {
        self.clues?.message.as_deref()
    }

    /// The message, ready to stand in a reason.
    pub fn quote(&self) -> String {
        let text = self
            .message()
            .map_or(&self.finding.title, |message| &message.text);
        format!(
            "\"{}\"",
            text::clip(text.trim_end_matches('.'), LONGEST_QUOTE)
        )
    }

    /// The rules with this meaning that its message matches.
    pub fn rules(&self, meaning: Meaning) -> impl Iterator<Item = &'a MeaningRule> {
        let matched = self
            .message()
            .into_iter()
            .flat_map(|message| &message.rules);
        matched
            .map(|matched| &self.context.knowledge.rules[matched.rule])
            .filter(move |rule| rule.means == meaning)
    }

    /// The line that its message blames, unless that is known to be in another file.
    pub fn blamed_line(&self) -> Option<usize> {
        let place = self.message()?.place.as_ref()?;
        let is_own_file = self
            .usage
            .file_name
            .as_ref()
            .is_none_or(|name| *name == place.file);
        is_own_file.then_some(place.line)
    }

    /// The front end that another toolchain has for its language.
    pub fn front_end_of(&self, toolchain: ToolchainId) -> FrontEnd {
        let lang = self.front_end.lang;
        FrontEnd { toolchain, lang }
    }

    pub fn name_of(&self, feature: FeatureId) -> &'a str {
        &self.context.feature(feature).name
    }

    pub fn support(&self, feature: FeatureId) -> Support<'a> {
        self.context.support(feature, self.front_end)
    }

    pub fn lacks(&self, feature: FeatureId) -> bool {
        matches!(self.support(feature), Support::Lacks(_))
    }

    pub fn fails_to_build(&self) -> bool {
        !self.failures[0].has_built
    }

    pub fn fails_only_on_host(&self) -> bool {
        self.failures.iter().all(|run| run.is_on_host)
    }

    /// The program's runs of the variant and the version that fail, with any toolchain.
    pub fn comparable_runs(&self) -> impl Iterator<Item = &'a RunResult> {
        let failure = &self.failures[0];

        self.program.results.iter().filter(|run| {
            run.experiment.is_none()
                && run.variant == failure.variant
                && run.source_hash.may_be(failure.source_hash)
        })
    }

    /// Says that the release lacks a feature, unless another program shows it working.
    /// `evidence` is the first half of the reason.
    pub fn not_implemented(&self, feature: FeatureId, evidence: String) -> CaseDiagnosis {
        let name = self.name_of(feature);
        if let Some(witness) = self.witness(feature) {
            let reason =
                format!("{evidence}, yet {witness} uses `{name}` and passes with that release.");
            return CaseDiagnosis::objection(reason).blaming(feature);
        }

        // Every release that has anything of a model has its `parallel`.
        let model = self.context.feature(feature).model;
        let basis = self.context.knowledge.catalog.named(model, "parallel");
        if basis.is_some_and(|basis| self.lacks(basis)) {
            let gist = format!("this release makes no code for {}", model.name());
            let reason =
                format!("{evidence}; {gist}, so no change to the directives is likely to help.");
            return CaseDiagnosis::new(Diagnosis::NotImplemented, reason)
                .in_short(gist)
                .blaming(feature)
                .sharing(CommonGround::Lacks(model.name().into()));
        }

        let history = self.history_of(feature);
        let reason = format!("{evidence}; it is from {history}.");
        CaseDiagnosis::new(Diagnosis::NotImplemented, reason)
            .in_short(history)
            .blaming(feature)
            .sharing(CommonGround::Lacks(name.into()))
    }

    /// A program that uses the feature, and passes where this one fails.
    pub fn witness(&self, feature: FeatureId) -> Option<&'a str> {
        let is_like_a_failure = |pass: &RunResult| {
            self.failures
                .iter()
                .any(|own| own.is_on_host == pass.is_on_host)
        };
        self.context
            .witness(feature, self.front_end, is_like_a_failure)
    }

    /// Such as "OpenMP 5.1, and GCC 13 has it".
    fn history_of(&self, id: FeatureId) -> String {
        let feature = self.context.feature(id);
        let origin = format!("{} {}", feature.model.name(), feature.version);

        match self.support(id) {
            Support::Lacks(lack) => match lack.since {
                Some(release) => {
                    format!("{origin}, and {} {release} has it", self.toolchain.compiler)
                }
                None => format!("{origin}, and this release lacks it"),
            },
            Support::Has | Support::Unknown => {
                format!("{origin}, and no program passes with it here")
            }
        }
    }
}

/// Such as " at line 31", or nothing.
pub fn at_line(line: Option<usize>) -> String {
    line.map(|line| format!(" at line {line}"))
        .unwrap_or_default()
}
