//! A finding's legality, from people's judgements of its programs.
//!
//! A judgement is about one version of one program. It goes stale when the source changes.

use super::{ResolvedMarks, coverage::Sight};
use crate::{
    findings::{Finding, grouping::Grouping},
    index::{ProgramId, SourceHash},
    marks::{Anchor, AnchoredProgram, Entry, Journal, MarkAction},
    model::{Legality, Outcome},
    toolchain,
};
use foldhash::HashMap;
use itertools::Itertools;
use std::sync::Arc;

/// What people have said of a finding's programs.
#[derive(Clone, Debug, Default)]
pub struct Review {
    pub legality: Legality,
    pub programs_judged: usize,
    pub standing: Vec<Arc<Entry>>,
    /// Judgements of programs that have changed since.
    pub stale: Vec<Arc<Entry>>,
    /// Says which failure of a judged program has come since it was judged, if one has.
    pub unseen: Option<String>,
}

impl Review {
    pub fn is_stale(&self) -> bool {
        !self.stale.is_empty()
    }

    pub fn people_disagree(&self) -> bool {
        let mut actions = self.standing.iter().map(|entry| &entry.action);
        self.legality == Legality::Disputed && !actions.all_equal()
    }
}

/// The judgements that have not been taken back, by program name.
#[derive(Default)]
pub struct Judgements {
    by_program: HashMap<String, Vec<Judgement>>,
}

/// What one entry says of one program.
pub struct Judgement {
    pub entry: Arc<Entry>,
    legality: Legality,
    /// The versions of the program that the person saw.
    versions: Vec<AnchoredProgram>,
    /// The positions of the entry's anchors that name the program.
    anchors: Vec<usize>,
    /// It was judged by itself, and not as one of a finding's many programs.
    is_individual: bool,
}

impl Judgements {
    pub fn new(journal: &Journal) -> Self {
        let mut judgements = Self::default();
        for entry in journal.live() {
            if let MarkAction::Legality { value } = entry.action {
                judgements.add(entry, value);
            }
        }
        judgements
    }

    fn add(&mut self, entry: &Arc<Entry>, legality: Legality) {
        // An entry may cover many findings. Their titles tell their anchors apart.
        let mut has_one_program = HashMap::default();
        for (title, anchors) in entry
            .anchors
            .iter()
            .into_group_map_by(|anchor| &anchor.title)
        {
            let programs = anchors.iter().flat_map(|anchor| &anchor.programs);
            has_one_program.insert(title, programs.map(|program| &program.name).all_equal());
        }

        for (position, anchor) in entry.anchors.iter().enumerate() {
            for program in &anchor.programs {
                let all = self.by_program.entry(program.name.clone()).or_default();
                let begun = all.pop_if(|last| last.entry.id == entry.id);
                let mut judgement = begun.unwrap_or_else(|| Judgement {
                    entry: entry.clone(),
                    legality,
                    versions: Vec::new(),
                    anchors: Vec::new(),
                    is_individual: false,
                });

                judgement.versions.push(program.clone());
                judgement.anchors.push(position);
                judgement.is_individual |= has_one_program[&anchor.title];
                all.push(judgement);
            }
        }
    }

    pub fn of(&self, program: &str) -> &[Judgement] {
        self.by_program.get(program).map_or(&[], Vec::as_slice)
    }

    /// The programs whose source file was read when they were judged.
    pub fn programs_with_digest(&self) -> impl Iterator<Item = &String> {
        let has_digest = |judgement: &Judgement| {
            judgement
                .versions
                .iter()
                .any(|version| !version.source_sha256.is_empty())
        };
        self.by_program
            .iter()
            .filter(move |(_, all)| all.iter().any(has_digest))
            .map(|(name, _)| name)
    }
}

pub fn review(marks: &ResolvedMarks, grouping: Grouping, finding: &Finding) -> Review {
    let reviewer = Reviewer {
        marks,
        grouping,
        finding,
    };
    let mut review = Review::default();

    let mut verdicts = Vec::new();
    for program in reviewer.programs_to_ask_about() {
        verdicts.push(reviewer.judge(program, &mut review));
    }
    verdicts.retain(|&verdict| verdict != Legality::Unreviewed);
    review.programs_judged = verdicts.len();

    // One valid program is enough to show a bug. To dismiss a finding, all have to be invalid.
    let judged_in_all = if finding.is_curated() {
        1
    } else {
        finding.program_count
    };
    review.legality = if verdicts.contains(&Legality::Legal) {
        Legality::Legal
    } else if verdicts.contains(&Legality::Disputed) {
        Legality::Disputed
    } else if verdicts.len() == judged_in_all {
        Legality::Invalid
    } else {
        finding.curated_legality().unwrap_or(Legality::Unreviewed)
    };

    review.standing.sort_by(|a, b| a.compare_by_time(b));
    review.stale.sort_by(|a, b| a.compare_by_time(b));
    review
}

pub fn program_legality(
    marks: &ResolvedMarks,
    grouping: Grouping,
    finding: &Finding,
    program: ProgramId,
) -> Legality {
    Reviewer {
        marks,
        grouping,
        finding,
    }
    .judge(program, &mut Review::default())
}

struct Reviewer<'t> {
    marks: &'t ResolvedMarks,
    grouping: Grouping<'t>,
    finding: &'t Finding,
}

impl Reviewer<'_> {
    /// The finding's programs, leaving out unjudged ones where that is quicker.
    fn programs_to_ask_about(&self) -> Vec<ProgramId> {
        let Self {
            grouping, finding, ..
        } = *self;
        let judged = &self.marks.judgements.by_program;

        if let Some(reproducer) = finding.reproducer {
            vec![reproducer]
        } else if judged.len() < finding.program_count {
            judged
                .keys()
                .filter_map(|name| grouping.index.programs.id(name))
                .filter(|&program| grouping.is_member(finding, program))
                .collect()
        } else {
            grouping.members(finding).collect()
        }
    }

    /// One program's legality. The entries behind it are added to `review`.
    fn judge(&self, program: ProgramId, review: &mut Review) -> Legality {
        let all = self
            .marks
            .judgements
            .of(self.grouping.index.programs.name(program));
        let reaching = all
            .iter()
            .filter(|judgement| self.is_reached_by(judgement))
            .collect_vec();

        let mut legality = Legality::Unreviewed;
        let mut sight = Sight::new(self.marks, self.grouping);
        for judgement in &reaching {
            let is_replaced = reaching
                .iter()
                .any(|later| later.entry.replaces(&judgement.entry));
            if is_replaced || judgement.legality == Legality::Unreviewed {
                continue;
            }
            if !self.is_fresh(judgement, program) {
                add_once(&mut review.stale, &judgement.entry);
                continue;
            }

            add_once(&mut review.standing, &judgement.entry);
            for (&position, version) in judgement.anchors.iter().zip(&judgement.versions) {
                sight.add_program(
                    &judgement.entry,
                    &judgement.entry.anchors[position],
                    version,
                );
            }

            let agrees = legality == Legality::Unreviewed || legality == judgement.legality;
            legality = if agrees {
                judgement.legality
            } else {
                Legality::Disputed
            };
        }

        if legality != Legality::Unreviewed
            && !self.finding.is_curated()
            && let Some(unseen) =
                sight.unseen(self.grouping.telling_failures(self.finding, program))
        {
            let remark = format!("The program was marked {legality}, but {unseen}.");
            review.unseen = review.unseen.take().into_iter().chain([remark]).min();
        }
        legality
    }

    /// A judgement of one program holds for its other failures too. A judgement of many programs
    /// at once holds only for the failure that it was made on.
    fn is_reached_by(&self, judgement: &Judgement) -> bool {
        let entry = &judgement.entry;
        let mut anchors = judgement
            .anchors
            .iter()
            .map(|&position| &entry.anchors[position]);
        if anchors.any(|anchor| self.is_failure_of(entry, anchor)) {
            return true;
        }

        // A compiler may not crash even on an invalid program, so somebody has to see the crash.
        let would_hide_a_crash =
            judgement.legality == Legality::Invalid && self.finding.outcome == Outcome::Ice;
        judgement.is_individual && !would_hide_a_crash
    }

    fn is_failure_of(&self, entry: &Entry, anchor: &Anchor) -> bool {
        let finding = self.finding;
        if finding.has_signature(&anchor.signature) {
            return true;
        }

        let is_same_compiler = finding
            .compilers
            .iter()
            .any(|compiler| toolchain::is_same_compiler(&anchor.compiler, compiler));
        let may_be_reclassified =
            entry.rules != self.marks.rules_digest && finding.outcome != Outcome::Ice;
        is_same_compiler && (anchor.outcome == finding.outcome || may_be_reclassified)
    }

    /// Whether the program that fails is the one that was judged.
    fn is_fresh(&self, judgement: &Judgement, program: ProgramId) -> bool {
        if let Some(digest) = self.finding.curated_source_digest() {
            return judgement.may_be_of_file(Some(&digest));
        }

        let file_digest = self.marks.lookups.source_digest(program, self.finding.side);
        let failures = self.grouping.telling_failures(self.finding, program);
        let mut unchanged = failures.iter().map(|record| {
            judgement
                .is_of_version(record.source_hash)
                .unwrap_or_else(|| judgement.may_be_of_file(file_digest))
        });

        // An edit may have made an invalid program valid, whereas one legal version is enough.
        match judgement.legality {
            Legality::Invalid => unchanged.all(|is_unchanged| is_unchanged),
            _ => unchanged.any(|is_unchanged| is_unchanged),
        }
    }
}

impl Judgement {
    /// Compares the rows' hashes. None if either side has none.
    fn is_of_version(&self, hash: SourceHash) -> Option<bool> {
        let has_hashes = self
            .versions
            .iter()
            .any(|version| !version.source_hash.is_empty());
        if !hash.is_known() || !has_hashes {
            return None;
        }

        // A rerun's hash is the digest of the file.
        let mut seen = self
            .versions
            .iter()
            .flat_map(|version| [&version.source_hash, &version.source_sha256]);
        Some(seen.any(|seen| SourceHash::of(seen) == hash))
    }

    /// Compares the source files. Where either could not be read, nothing shows a change.
    fn may_be_of_file(&self, digest: Option<&str>) -> bool {
        self.versions.iter().any(|version| {
            let seen = &version.source_sha256;
            seen.is_empty() || digest.is_none_or(|digest| digest == seen)
        })
    }
}

fn add_once(entries: &mut Vec<Arc<Entry>>, entry: &Arc<Entry>) {
    if !entries.iter().any(|known| Arc::ptr_eq(known, entry)) {
        entries.push(entry.clone());
    }
}
