//! Mangled rows, logs, journals and queries never cause a panic.

use super::read;
use crate::{
    findings::{self, Query, Sort, View},
    formats::{self, Content},
    marks::Journal,
    signature, testing,
    text::OrEmpty,
    view,
    watch::{self, Chunk, FileTree},
};
use itertools::Itertools;
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::TestRunner,
};
use regex::regex;
use std::{cell::Cell, path::Path};

const SCRAPS: &[&str] = &[
    "\\n", "é", "‘", "’", "'", "\\\"", "\"", "\\u001b[", "\\ud800", "(", ")", "^", ":", " ", "|",
    "0x", "-", "<", "{", "}", "/", "\\t", "1", "\0", "null", "is:", "!$omp ",
];

/// Replaces a few bytes of a row.
#[derive(Clone, Debug)]
struct Mutation {
    at: Index,
    removed: usize,
    inserted: Insertion,
}

#[derive(Clone, Debug)]
enum Insertion {
    Scrap(&'static str),
    PartOfRow { row: Index, from: Index },
}

prop_compose! {
    fn any_mutation()(
        at in any::<Index>(),
        removed in 0..6_usize,
        inserted in prop_oneof![
            3 => select(SCRAPS).prop_map(Insertion::Scrap),
            1 => any::<[Index; 2]>().prop_map(|[row, from]| Insertion::PartOfRow { row, from }),
        ],
    ) -> Mutation {
        Mutation { at, removed, inserted }
    }
}

impl Mutation {
    fn apply(&self, line: &mut Vec<u8>, rows: &[String]) {
        let inserted = match &self.inserted {
            Insertion::Scrap(scrap) => scrap.as_bytes(),
            Insertion::PartOfRow { row, from } => {
                let other = row.get(rows).as_bytes();
                &other[from.index(other.len())..]
            }
        };

        let start = self.at.index(line.len() + 1);
        let end = line.len().min(start + self.removed);
        line.splice(start..end, inserted.iter().copied().take(60));
    }
}

/// The lines of the sample and of the fixtures, and each rule's examples as rows of both stages.
fn real_rows() -> Vec<String> {
    let folders = vec![testing::sample(""), testing::sample("../tests/fixtures")];
    let files = FileTree::new(folders, Vec::new(), formats::is_likely_report).scan();

    let mut rows = Vec::new();
    for path in files.iter().map(|change| change.path()).sorted() {
        let text = watch::read_text(path).unwrap();
        rows.extend(
            text.lines()
                .filter(|line| line.len() > 40)
                .map(String::from),
        );
    }

    for path in watch::files_in(Path::new("src/signature/rules")) {
        let rules = watch::read_text(&path).unwrap();
        for example in regex!(r#"\{ text = (".*"), title = "#).captures_iter(&rules) {
            for stage in ["build", "run"] {
                let start = r#""program":"p","compiler":"c","exit":1"#;
                rows.push(format!(
                    r#"{{{start},"stage":"{stage}","stderr":{}}}"#,
                    &example[1]
                ));
            }
        }
    }
    rows
}

#[test]
fn mangled_input_never_panics() {
    const CASES: u32 = 3000;

    let checkout = testing::sample("offtarget-reconstructed");
    let campaign = read(&checkout);
    let file = campaign
        .context
        .formats
        .file(&checkout.join("results/fuzz/s1/programs.jsonl"));
    let rows = real_rows();
    let runs_read = Cell::new(0);

    let cases = (any::<Index>(), vec(any_mutation(), 1..5), any::<Index>());
    let result =
        TestRunner::new(testing::seeded(CASES)).run(&cases, |(row, mutations, query_at)| {
            let mut line = row.get(&rows).as_bytes().to_vec();
            for mutation in mutations {
                mutation.apply(&mut line, &rows);
            }

            let Ok(Content::Lines(mut reader)) = file.open().map(|opened| opened.content) else {
                panic!("the sample's fuzz file holds rows");
            };
            for run in reader.runs_of(&Chunk::whole(line.clone())) {
                runs_read.set(runs_read.get() + 1);
                formats::normalise_time(run.observation.time.or_empty());
                let explanation = signature::explain(&campaign.context.rules, &run);
                view::explanation(&explanation).wrapped(20);
            }

            Journal::default().parse(Path::new("a"), &line);

            let text = String::from_utf8_lossy(&line);
            let query: String = text
                .chars()
                .skip(query_at.index(text.len() + 1))
                .take(24)
                .collect();
            if let Ok(query) = Query::parse(&query) {
                findings::list(&campaign.triage, View::All, &query, Sort::default());
            }
            Ok(())
        });

    result.unwrap();
    assert!(
        runs_read.get() > CASES / 5,
        "too few mutants were still rows"
    );
}
