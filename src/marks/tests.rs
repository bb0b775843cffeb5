use super::*;
use crate::{
    campaign::Update,
    model::{Legality, Status},
    workspace::{
        Workspace,
        marking::{self, Decision},
        tests::{context, sample},
    },
};
use itertools::Itertools;
use std::path::Path;
use strum::VariantArray;

fn standing(workspace: &Workspace) -> Vec<String> {
    let findings = workspace.campaign.findings();
    findings
        .map(|finding| {
            format!(
                "{:?} {} {}",
                workspace.campaign.program_names(finding),
                finding.legality(),
                finding.status
            )
        })
        .sorted()
        .collect()
}

#[test]
fn journals_merge_to_one_state_whatever_their_order_and_their_clocks() {
    for seed in 0..4 {
        let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(seed));
        std::fs::copy(sample("gcc-12-h100.jsonl"), folder.path().join("a.jsonl")).unwrap();
        let mut workspace = Workspace::open(context(folder.path()), &mut |_, _| ());
        let (untouched, mut entries) = (standing(&workspace), Vec::new());
        for _ in 0..60 {
            let writer = Writer {
                user: format!("user{}", random.u8(..3)),
                host: "login".into(),
            };
            let some = workspace
                .campaign
                .findings()
                .cloned()
                .sorted_by_key(|finding| std::cmp::Reverse(finding.programs))
                .take(6)
                .collect_vec();
            let chosen = random.choose_multiple(some, 2);
            let program = Some(workspace.campaign.program_names(&chosen[0])[0].to_owned());
            let (decision, findings) = match random.u8(..10) {
                0 => (Decision::new(Action::Merge), &chosen[..]),
                1 => (
                    Decision {
                        program,
                        ..Decision::new(Action::Split)
                    },
                    &chosen[..1],
                ),
                2..6 => (
                    Decision::legality(Legality::VARIANTS[random.usize(..4)]),
                    &chosen[..1],
                ),
                _ => (
                    Decision::status(Status::VARIANTS[random.usize(..5)], "", ""),
                    &chosen[..1],
                ),
            };
            let plan = match marking::last_own(&workspace.campaign, &writer, &chosen[0]) {
                Ok(last) if random.u8(..5) == 0 => Ok(marking::plan_undo(&writer, &last)),
                _ => marking::plan(&workspace.campaign, &writer, findings, &decision),
            };
            let Ok(entry) = plan.and_then(|plan| plan.save(&mut workspace.texts)) else {
                continue;
            };
            entries.push((*entry).clone());
            // A colleague may not have seen the latest entries yet.
            if random.bool() {
                workspace.record(entry);
            }
        }
        let states = (0..5).map(|_| {
            random.shuffle(&mut entries);
            let mut journal = Journal::default();
            for entry in entries.iter().chain(&entries[..5]).map(|entry| Entry {
                time: random.u32(..).to_string(),
                ..entry.clone()
            }) {
                journal.parse(Path::new("a"), &serde_json::to_vec(&entry).unwrap());
            }
            workspace.campaign.apply(Update::Journal(journal.with([])));
            workspace.settle();
            standing(&workspace)
        });
        let states = states.dedup().collect_vec();
        assert!(
            states.len() == 1 && states[0] != untouched,
            "seed {seed}: {states:#?}"
        );
    }
}

#[test]
fn state_in_a_world_writable_parent_is_passed_over() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let (top, results) = (
        folder.path().canonicalize().unwrap(),
        folder.path().canonicalize().unwrap().join("results"),
    );
    [top.join(".offtriage"), results.clone()]
        .map(std::fs::create_dir)
        .into_iter()
        .for_each(Result::unwrap);
    let located =
        || StateDir::locate(None, std::slice::from_ref(&results), &Default::default()).path;
    assert_eq!(located(), top.join(".offtriage"));
    std::fs::set_permissions(&top, PermissionsExt::from_mode(0o777)).unwrap();
    assert_eq!(located(), results.join(".offtriage"));
}
