//! Whatever happens to the files, and in whatever order, an open campaign equals a fresh load.

use super::context;
use crate::{
    campaign::{
        Campaign, Context, Loader,
        loader::Look,
        marking::{self, Decision},
    },
    findings::{self, Focus, Query, Sort, View},
    marks::MarkAction,
    model::{Legality, Status},
    testing,
};
use foldhash::HashSet;
use itertools::Itertools;
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
};
use serde_json::{Value, json};
use std::{fs, io::Write, path::Path, sync::Arc};
use tempfile::TempDir;

/// Few values, so that rows often meet. They differ in the ways that have one spelling chosen.
const PROGRAMS: [&str; 5] = ["a", "b", "t.c", "x/t.c", "y/t.c"];
const FILES: [&str; 3] = ["new/1.jsonl", "new/2.jsonl", "old/1.jsonl"];
const SOURCES: [&str; 2] = ["new/t.c", "old/t.c"];

#[derive(Clone, Debug)]
enum DiskStep {
    Append {
        file: &'static str,
        rows: Vec<Value>,
    },
    Rewrite {
        file: &'static str,
        rows: Vec<Value>,
    },
    Remove {
        file: &'static str,
    },
    EditSource {
        file: &'static str,
    },
    Decide {
        finding: Index,
        decision: Decision,
    },
    Merge {
        into: Index,
        other: Index,
    },
    Undo {
        finding: Index,
    },
    RemoveJournal,
}

fn any_result() -> impl Strategy<Value = Value> {
    let build_error = |log: &str| json!({"stage": "build", "exit": 1, "build_log": log});
    select(vec![
        json!({"stage": "run", "exit": 0}),
        json!({"stage": "run", "exit": 1}),
        json!({"stage": "build", "exit": 0}),
        build_error("t.c:1:1: internal compiler error: in f, at g.cc:1"),
        build_error("t.c:1:1: error: 'apple' is not valid in this map clause"),
        build_error("t.c:1:1: error: 'pear' is not valid in this map clause"),
        build_error("sh: gcc: command not found"),
    ])
}

prop_compose! {
    fn any_row()(
        mut row in any_result(),
        program in select(&PROGRAMS[..]),
        compiler in select(&["Acme", "acme", "GCC"][..]),
        version in select(&["1", "2", "trunk"][..]),
        gpu in select(&["H100", "h100", "host"][..]),
        control_of in prop::option::weighted(0.2, select(&PROGRAMS[..])),
    ) -> Value {
        row["program"] = program.into();
        row["source"] = "t.c".into();
        row["compiler"] = compiler.into();
        row["version"] = version.into();
        row["gpu"] = gpu.into();
        row["control_of"] = control_of.into();
        row
    }
}

fn any_step() -> impl Strategy<Value = DiskStep> {
    let file = || select(&FILES[..]);
    let rows = || vec(any_row(), 1..6);
    let decision = select(vec![
        Decision::legality(Legality::Legal),
        Decision::legality(Legality::Invalid),
        Decision::status(Status::Fixed, Some("2"), None),
        Decision::status(Status::Ignored, None, None),
        Decision::new(MarkAction::Split),
    ]);

    prop_oneof![
        5 => (file(), rows()).prop_map(|(file, rows)| DiskStep::Append { file, rows }),
        2 => (file(), rows()).prop_map(|(file, rows)| DiskStep::Rewrite { file, rows }),
        2 => file().prop_map(|file| DiskStep::Remove { file }),
        2 => select(&SOURCES[..]).prop_map(|file| DiskStep::EditSource { file }),
        4 => (any::<Index>(), decision)
            .prop_map(|(finding, decision)| DiskStep::Decide { finding, decision }),
        1 => any::<[Index; 2]>().prop_map(|[into, other]| DiskStep::Merge { into, other }),
        1 => any::<Index>().prop_map(|finding| DiskStep::Undo { finding }),
        1 => Just(DiskStep::RemoveJournal),
    ]
}

proptest! {
    #![proptest_config(testing::seeded(16))]

    #[test]
    fn the_live_view_equals_a_fresh_load(steps in vec(any_step(), 10..25)) {
        let mut live = LiveCampaign::new();
        for step in &steps {
            live.take(step);
            live.catch_up();

            let fresh = Campaign::read(compared_context(live.folder.path()), |_| ());
            prop_assert_eq!(all_that_shows(&live.campaign), all_that_shows(&fresh));
        }
    }
}

struct LiveCampaign {
    folder: TempDir,
    loader: Loader,
    campaign: Campaign,
}

impl LiveCampaign {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for source in SOURCES {
            let path = folder.path().join(source);
            fs::create_dir(path.with_file_name("")).unwrap();
            fs::write(path, "int a;\n").unwrap();
        }

        let context = compared_context(folder.path());
        let mut loader = Loader::new(context.clone());
        let mut campaign = Campaign::new(context);
        loader.load(&mut |event| campaign.apply(event));
        Self {
            folder,
            loader,
            campaign,
        }
    }

    fn catch_up(&mut self) {
        let emit = &mut |event| self.campaign.apply(event);
        self.loader
            .catch_up(&HashSet::default(), Look::ReportedAndDue, emit);
        self.campaign.settle();
    }

    fn take(&mut self, step: &DiskStep) {
        let lines = |rows: &[Value]| rows.iter().map(|row| format!("{row}\n")).join("");
        let folder = self.folder.path();

        match step {
            DiskStep::Append { file, rows } => append(&folder.join(file), &lines(rows)),
            DiskStep::Rewrite { file, rows } => fs::write(folder.join(file), lines(rows)).unwrap(),
            DiskStep::Remove { file } => _ = fs::remove_file(folder.join(file)),
            DiskStep::EditSource { file } => append(&folder.join(file), "int b;\n"),
            DiskStep::RemoveJournal => _ = fs::remove_dir_all(folder.join(".offtriage/marks")),
            DiskStep::Decide { finding, decision } => self.decide(&[*finding], decision.clone()),
            DiskStep::Merge { into, other } => {
                self.decide(&[*into, *other], Decision::new(MarkAction::Merge))
            }
            DiskStep::Undo { finding } => self.decide(&[*finding], Decision::new(MarkAction::Undo)),
        }
    }

    /// A decision that is refused, such as a merge of a finding with itself, changes nothing.
    fn decide(&mut self, picks: &[Index], mut decision: Decision) {
        let campaign = &mut self.campaign;
        let all = findings::list(&campaign.triage, View::All, &Query::default(), Sort::Title);
        if all.is_empty() {
            return;
        }

        let chosen = picks
            .iter()
            .map(|pick| pick.get(&all).clone())
            .collect_vec();
        if decision.action == MarkAction::Split {
            let programs = campaign.triage.program_names(&chosen[0]);
            decision.program = programs.first().map(|name| name.to_string());
        }

        let plan = if decision.action == MarkAction::Undo {
            let last = marking::last_own_entry(campaign, &chosen[0]);
            last.map(|entry| marking::plan_undo(campaign, &entry))
        } else {
            marking::plan(campaign, &chosen, &decision)
        };
        if let Ok(plan) = plan {
            let entry = plan.save(&mut campaign.reader).unwrap();
            campaign.record(entry);
        }
    }
}

fn append(path: &Path, text: &str) {
    let mut file = fs::File::options()
        .append(true)
        .create(true)
        .open(path)
        .unwrap();
    file.write_all(text.as_bytes()).unwrap();
}

fn compared_context(folder: &Path) -> Arc<Context> {
    let mut options = context(folder).options;
    options.paths = vec![folder.join("new")];
    options.baseline = Some(folder.join("old"));
    Arc::new(Context::load(options, None))
}

/// A line for each finding and set-up problem, in the order of the list.
fn all_that_shows(campaign: &Campaign) -> Vec<String> {
    let triage = &campaign.triage;
    let list = |view| findings::list(triage, view, &Query::default(), Sort::Priority);

    let mut lines = Vec::new();
    for finding in [list(View::All), list(View::Setup)].concat() {
        let matrix = findings::summarize(triage, &finding, &Focus::default()).matrix;
        let cells = matrix
            .cells
            .iter()
            .map(|cell| format!("{}: {}", matrix.label(cell), cell.summary()));
        let facts = [
            format!(
                "{} {} {:?}",
                finding.id,
                finding.title,
                triage.program_names(&finding)
            ),
            format!(
                "{} {} {}",
                finding.mark(),
                finding.legality(),
                finding.fails_on()
            ),
            format!("{:?}, host-only {}", finding.changes, finding.is_host_only),
        ];
        lines.push(facts.into_iter().chain(cells).join("; "));
    }
    lines
}
