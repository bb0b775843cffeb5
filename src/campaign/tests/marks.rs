//! Everybody's journals merge to one state, whatever their order and their writers' clocks.

use super::{context, read};
use crate::{
    campaign::{
        Campaign, Event,
        marking::{self, Decision, Plan},
    },
    findings::{Finding, Update},
    marks::{Entry, Journal, MarkAction},
    model::{Legality, Status},
    testing,
};
use anyhow::Result;
use itertools::Itertools;
use proptest::{collection::vec, prelude::*, sample::select};
use std::{cmp::Reverse, fs, path::Path, sync::Arc};
use strum::VariantArray;

const STEPS: usize = 60;

/// One person's step. It is about the largest findings, so that people get in each other's way.
#[derive(Clone, Debug)]
struct MarkingStep {
    user: usize,
    finding: usize,
    kind: StepKind,
    /// A colleague may not have seen it by the time of their own step.
    is_seen_at_once: bool,
}

#[derive(Clone, Debug)]
enum StepKind {
    Legality(Legality),
    Status(Status),
    MergeWith(usize),
    Split,
    Undo,
}

prop_compose! {
    fn any_step()(
        user in 0..3_usize,
        finding in 0..6_usize,
        kind in prop_oneof![
            4 => select(Legality::VARIANTS).prop_map(StepKind::Legality),
            4 => select(Status::VARIANTS).prop_map(StepKind::Status),
            1 => (0..6_usize).prop_map(StepKind::MergeWith),
            1 => Just(StepKind::Split),
            2 => Just(StepKind::Undo),
        ],
        is_seen_at_once in any::<bool>(),
    ) -> MarkingStep {
        MarkingStep { user, finding, kind, is_seen_at_once }
    }
}

impl MarkingStep {
    fn plan(&self, campaign: &Campaign) -> Result<Plan> {
        let largest: Vec<Arc<Finding>> = campaign
            .triage
            .findings
            .failures()
            .cloned()
            .sorted_by_key(|finding| Reverse(finding.program_count))
            .collect();
        let finding = &largest[self.finding];
        let mut chosen = vec![finding.clone()];

        let decision = match self.kind {
            StepKind::Legality(legality) => Decision::legality(legality),
            StepKind::Status(status) => Decision::status(status, None, None),
            StepKind::MergeWith(other) => {
                chosen.push(largest[other].clone());
                Decision::new(MarkAction::Merge)
            }
            StepKind::Split => Decision {
                program: Some(campaign.triage.program_names(finding)[0].into()),
                ..Decision::new(MarkAction::Split)
            },
            StepKind::Undo => {
                let last = marking::last_own_entry(campaign, finding)?;
                return Ok(marking::plan_undo(campaign, &last));
            }
        };
        marking::plan(campaign, &chosen, &decision)
    }
}

/// Takes the steps that can be taken, and returns their entries.
fn take_steps(folder: &Path, steps: &[MarkingStep]) -> Vec<Entry> {
    let mut campaign = read(folder);
    let users = ["ann", "bob", "cyd"].map(|name| {
        let mut context = context(folder);
        context.state.writer.user = name.into();
        Arc::new(context)
    });

    let mut entries = Vec::new();
    for step in steps {
        campaign.context = users[step.user].clone();
        let Ok(plan) = step.plan(&campaign) else {
            continue;
        };

        let entry = plan.save(&mut campaign.reader).unwrap();
        entries.push((*entry).clone());
        if step.is_seen_at_once {
            campaign.record(entry);
            campaign.settle();
        }
    }
    entries
}

/// How the findings stand with a journal of these entries, written at these times.
fn standing(campaign: &mut Campaign, entries: &[Entry], times: &[u32]) -> Vec<String> {
    let mut journal = Journal::default();
    for (entry, time) in entries.iter().zip(times) {
        let entry = Entry {
            time: time.to_string(),
            ..entry.clone()
        };
        journal.parse(Path::new("a"), &serde_json::to_vec(&entry).unwrap());
    }
    campaign.apply(Event::Update(Update::Journal(journal)));
    campaign.settle();

    let triage = &campaign.triage;
    let describe = |finding: &Arc<Finding>| {
        let programs = triage.program_names(finding);
        format!("{programs:?} {} {}", finding.legality(), finding.status)
    };
    triage.findings.failures().map(describe).sorted().collect()
}

proptest! {
    #![proptest_config(testing::seeded(4))]

    #[test]
    fn journals_merge_to_one_state(
        steps in vec(any_step(), STEPS),
        clocks in vec(vec(any::<u32>(), 2 * STEPS), 5),
    ) {
        let folder = tempfile::tempdir().unwrap();
        fs::copy(testing::sample("gcc-12-h100.jsonl"), folder.path().join("a.jsonl")).unwrap();
        let mut campaign = read(folder.path());
        let unmarked = standing(&mut campaign, &[], &[]);

        // Merging through git may leave a line twice.
        let mut entries = take_steps(folder.path(), &steps);
        entries.extend_from_within(..5);

        let expected = standing(&mut campaign, &entries, &clocks[0]);
        prop_assert_ne!(&expected, &unmarked);
        for times in &clocks[1..] {
            entries.reverse();
            prop_assert_eq!(&standing(&mut campaign, &entries, times), &expected);
        }
    }
}
