//! Legality is about a program and one version of its source.

use super::{Campaign, Finding, Side, batch::SourceHash, index::ProgramId};
use crate::{
    marks::{Action, Anchor, Entry, Journal, Judged},
    model::{Legality, Outcome},
    text,
};
use foldhash::HashMap;
use itertools::Itertools;
use std::sync::Arc;

/// The judgements that have not been taken back, by program name.
#[derive(Default)]
pub struct Judgements(pub HashMap<String, Vec<Judgement>>);

pub struct Judgement {
    pub entry: Arc<Entry>,
    value: Legality,
    pub sources: Vec<Judged>,
    /// The entry's anchors that name the program.
    anchors: Vec<usize>,
    /// It was judged by itself, not as one of a finding's many programs.
    is_individual: bool,
}

impl Judgements {
    pub fn new(journal: &Journal) -> Self {
        let mut all = HashMap::<String, Vec<Judgement>>::default();
        for entry in journal.live() {
            let Action::Legality { value } = entry.action else {
                continue;
            };
            let by_finding = entry
                .anchors
                .iter()
                .into_group_map_by(|anchor| &anchor.title)
                .into_iter();
            let is_single = |anchors: Vec<&Anchor>| {
                anchors
                    .iter()
                    .flat_map(|anchor| &anchor.programs)
                    .map(|program| &program.name)
                    .all_equal()
            };
            let single: HashMap<_, _> = by_finding
                .map(|(title, anchors)| (title, is_single(anchors)))
                .collect();
            for (number, anchor) in entry.anchors.iter().enumerate() {
                for program in &anchor.programs {
                    let own = all.entry(program.name.clone()).or_default();
                    let earlier = own.pop_if(|last| last.entry.id == entry.id);
                    let mut judgement = earlier.unwrap_or_else(|| Judgement {
                        entry: entry.clone(),
                        value,
                        sources: Vec::new(),
                        anchors: Vec::new(),
                        is_individual: false,
                    });
                    judgement.sources.push(program.clone());
                    judgement.anchors.push(number);
                    judgement.is_individual |= single[&anchor.title];
                    own.push(judgement);
                }
            }
        }
        Self(all)
    }
}

/// What people have said of a finding's programs.
#[derive(Clone, Debug, Default)]
pub struct Review {
    pub value: Legality,
    pub programs_judged: usize,
    /// Judgements of programs that have changed since.
    pub stale: Vec<Arc<Entry>>,
    pub standing: Vec<Arc<Entry>>,
}

impl Review {
    pub fn people_disagree(&self) -> bool {
        self.value == Legality::Disputed
            && !self.standing.iter().map(|entry| &entry.action).all_equal()
    }
}

impl Campaign {
    pub(super) fn review(&self, finding: &Finding) -> Review {
        let judged = match &finding.declared {
            Some(declared) => self
                .index
                .program_id(&declared.program.program)
                .into_iter()
                .collect_vec(),
            None if self.judgements.0.len() < finding.programs => self
                .judgements
                .0
                .keys()
                .filter_map(|name| self.index.program_id(name))
                .filter(|&program| self.is_member(finding, program))
                .collect(),
            None => self.members(finding).collect(),
        };
        let mut review = Review::default();
        let values = judged
            .into_iter()
            .map(|program| self.judge_program(finding, program, &mut review))
            .counts();
        let count = |value| values.get(&value).copied().unwrap_or(0);
        review.programs_judged =
            count(Legality::Legal) + count(Legality::Disputed) + count(Legality::Invalid);
        review.value = match &finding.declared {
            _ if count(Legality::Legal) > 0 => Legality::Legal,
            _ if count(Legality::Disputed) > 0 => Legality::Disputed,
            Some(declared) if review.programs_judged == 0 => declared.legality,
            Some(_) => Legality::Invalid,
            None if count(Legality::Invalid) == finding.programs => Legality::Invalid,
            None => Legality::Unreviewed,
        };
        for entries in [&mut review.standing, &mut review.stale] {
            entries.sort_by(|a, b| (&a.time, &a.id).cmp(&(&b.time, &b.id)));
        }
        review
    }

    /// One program's legality. Adds the entries behind it to `review`.
    pub(super) fn judge_program(
        &self,
        finding: &Finding,
        program: ProgramId,
        review: &mut Review,
    ) -> Legality {
        let mut result = Legality::Unreviewed;
        let all = self
            .judgements
            .0
            .get(self.index.program_name(program))
            .into_iter()
            .flatten();
        let reaching = all
            .filter(|judgement| self.reaches(judgement, finding))
            .collect_vec();
        let stands = |judgement: &&&Judgement| {
            !reaching
                .iter()
                .any(|later| later.entry.supersedes.contains(&judgement.entry.id))
        };
        for judgement in reaching
            .iter()
            .filter(stands)
            .filter(|judgement| judgement.value != Legality::Unreviewed)
        {
            let is_fresh = self.is_fresh(judgement, finding, program);
            let entries = if is_fresh {
                &mut review.standing
            } else {
                &mut review.stale
            };
            if !entries
                .iter()
                .any(|entry| Arc::ptr_eq(entry, &judgement.entry))
            {
                entries.push(judgement.entry.clone());
            }
            if is_fresh {
                result = if [Legality::Unreviewed, judgement.value].contains(&result) {
                    judgement.value
                } else {
                    Legality::Disputed
                };
            }
        }
        result
    }

    /// A judgement of one program holds for its other failures too. One of many programs at once holds only where it was made.
    fn reaches(&self, judgement: &Judgement, finding: &Finding) -> bool {
        let made_here = judgement
            .anchors
            .iter()
            .map(|&number| &judgement.entry.anchors[number])
            .any(|anchor| {
                let same_compiler = finding
                    .compilers
                    .iter()
                    .any(|compiler| compiler.eq_ignore_ascii_case(&anchor.compiler));
                let rules_changed =
                    judgement.entry.rules != self.rules_digest && finding.outcome != Outcome::Ice;
                finding
                    .signatures
                    .iter()
                    .any(|own| own.id == anchor.signature)
                    || (same_compiler && (anchor.outcome == finding.outcome || rules_changed))
            });
        // A compiler may not crash even on an invalid program, so somebody has to look at the crash itself.
        made_here
            || (judgement.is_individual
                && (judgement.value != Legality::Invalid || finding.outcome != Outcome::Ice))
    }

    fn is_fresh(&self, judgement: &Judgement, finding: &Finding, program: ProgramId) -> bool {
        let file_is = |now: Option<&str>| {
            judgement.sources.iter().any(|was| {
                was.source_sha256.is_empty() || now.is_none_or(|now| now == was.source_sha256)
            })
        };
        if let Some(declared) = &finding.declared {
            return file_is(Some(&text::sha256(&declared.program.source_text)));
        }
        let side = if finding.baseline_only {
            Side::Baseline
        } else {
            Side::Current
        };
        let hashes = judgement
            .sources
            .iter()
            .map(|was| SourceHash::of(&was.source_hash))
            .filter(|version| version.is_known())
            .collect_vec();
        let failing = self.index.records_of(program).filter(|record| {
            self.index.setting(record).side == side && self.fails_so(finding, record)
        });
        let mut unchanged =
            failing.map(
                |record| match record.version.is_known() && !hashes.is_empty() {
                    true => {
                        hashes.contains(&record.version)
                            || judgement
                                .sources
                                .iter()
                                .any(|was| SourceHash::of(&was.source_sha256) == record.version)
                    }
                    false => file_is(self.lookups.source_digest(program, side)),
                },
            );
        // An edit may have made an invalid program valid, whereas one legal version is enough.
        if judgement.value == Legality::Invalid {
            unchanged.all(|same| same)
        } else {
            unchanged.any(|same| same)
        }
    }
}
