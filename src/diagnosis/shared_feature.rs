//! Joins programs that fail alike, in the same cells, and test the same feature.
//!
//! Most features of a failing program are bystanders. One counts only if a good share of all the
//! programs that have it fail in this way.

use super::{
    catalog::{FeatureId, FeatureKind},
    context::DiagnosisContext,
    families::{self, FamilyLink, Shape},
    propose::Explained,
};
use crate::index::ProgramId;
use itertools::Itertools;

/// Of the programs whose names mention a feature, the share that has to fail.
const SHARE_OF_NAMED: f32 = 1.0 / 3.0;

/// The same, where only the sources have it.
const SHARE_OF_UNNAMED: f32 = 0.6;

struct SharedFeature {
    feature: FeatureId,
    members: Vec<usize>,
    /// How many programs have the feature and pass in those cells.
    passing: usize,
}

/// Findings with one signature and one shape.
struct Alike<'a> {
    context: &'a DiagnosisContext<'a>,
    explained: &'a [Explained<'a>],
    shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
enum Mention {
    InName,
    InSource,
}

pub fn links(context: &DiagnosisContext, explained: &[Explained]) -> Vec<FamilyLink> {
    let key_of = |own: &Explained| {
        if !own.is_open_symptom() {
            return None;
        }

        // A failure that a GPU does not share has another cause than one that was never tried there.
        let finding = own.finding();
        Some((
            finding.signatures[0].id.clone(),
            own.shape(),
            finding.is_host_only,
        ))
    };
    let mut links = Vec::new();

    for mut members in families::sets(explained, key_of)
        .into_iter()
        .filter(|members| members.len() > 1)
    {
        let alike = Alike {
            context,
            explained,
            shape: explained[members[0]].shape(),
        };

        while let Some(best) = alike.best_candidate(&members) {
            members.retain(|member| best.members.binary_search(member).is_err());
            links.push(alike.link(best));
        }
    }
    links
}

impl Alike<'_> {
    fn best_candidate(&self, members: &[usize]) -> Option<SharedFeature> {
        let mut candidates = self.candidates(members, Mention::InName);
        candidates.extend(self.candidates(members, Mention::InSource));

        let weight = |candidate: &SharedFeature| candidate.members.len() as f32 * candidate.share();
        let rank = |candidate: &SharedFeature| {
            (
                self.context.feature(candidate.feature).kind,
                candidate.feature,
            )
        };

        candidates
            .into_iter()
            .max_by(|a, b| weight(a).total_cmp(&weight(b)).then(rank(b).cmp(&rank(a))))
    }

    fn candidates(&self, members: &[usize], mention: Mention) -> Vec<SharedFeature> {
        let mentions = members.iter().flat_map(|&member| {
            self.features_of(self.program_of(member), mention)
                .into_iter()
                .map(move |feature| (feature, member))
        });

        let least_share = match mention {
            Mention::InName => SHARE_OF_NAMED,
            Mention::InSource => SHARE_OF_UNNAMED,
        };

        let mut candidates = Vec::new();
        for (feature, mut members) in mentions.into_group_map() {
            if members.len() < 2 {
                continue;
            }
            members.sort_unstable();

            let passing = self.count_passing(feature, &members, mention);
            let candidate = SharedFeature {
                feature,
                members,
                passing,
            };
            if candidate.share() >= least_share && self.has_contrast(feature) {
                candidates.push(candidate);
            }
        }
        candidates
    }

    /// Two sources may share a rare routine by chance, so there only the most particular kinds count.
    fn features_of(&self, program: ProgramId, mention: Mention) -> Vec<FeatureId> {
        let usage = self.context.usage(program);

        match mention {
            Mention::InName => usage.named.clone(),
            Mention::InSource => usage
                .features()
                .filter(|&id| self.context.feature(id).kind <= FeatureKind::Keyword)
                .collect(),
        }
    }

    /// In the languages of the members, since each has its own front end.
    fn count_passing(&self, feature: FeatureId, members: &[usize], mention: Mention) -> usize {
        let langs = members
            .iter()
            .map(|&member| self.context.program(self.program_of(member)).lang)
            .unique()
            .collect_vec();

        self.context
            .users(feature)
            .iter()
            .filter(|&&program| langs.contains(&self.context.program(program).lang))
            .filter(|&&program| {
                mention == Mention::InSource || self.context.usage(program).named.contains(&feature)
            })
            .filter(|&&program| self.passes(program))
            .count()
    }

    /// Whether some program passes without the feature. If none does, it tells nothing.
    fn has_contrast(&self, feature: FeatureId) -> bool {
        let mut programs = self.context.input.programs.keys();
        programs.any(|&program| {
            self.context.usage(program).first_use(feature).is_none() && self.passes(program)
        })
    }

    fn passes(&self, program: ProgramId) -> bool {
        let results = self.context.program(program).results.iter();
        let here = results.filter(|run| {
            run.is_on_host == self.shape.is_on_host
                && self.shape.toolchains.contains(&run.cell.toolchain)
        });
        let decided = here
            .filter(|run| run.is_pass() || run.is_failure())
            .collect_vec();

        !decided.is_empty() && decided.iter().all(|run| run.is_pass())
    }

    fn program_of(&self, member: usize) -> ProgramId {
        self.explained[member].runs.cases[0].program
    }

    fn link(&self, candidate: SharedFeature) -> FamilyLink {
        let name = &self.context.feature(candidate.feature).name;
        let symptom = &self.explained[candidate.members[0]].finding().signatures[0].general_title;
        let failing = candidate.members.len();

        FamilyLink {
            title: format!("{name}: {symptom}"),
            reason: format!(
                "Of {} programs with `{name}`, {failing} fail alike with the same releases.",
                failing + candidate.passing
            ),
            feature: Some(candidate.feature),
            members: candidate.members,
        }
    }
}

impl SharedFeature {
    fn share(&self) -> f32 {
        self.members.len() as f32 / (self.members.len() + self.passing) as f32
    }
}
