//! Works the manual's figures for diagnosis out again, from the data in this repository. It needs the
//! compilers that `tests/offload.rs` needs.

mod common;

use common::{BINARY, Site, assert_contains};
use serde::Deserialize;
use std::{fs, thread};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const ATTEMPTS_OF_A_RACE: usize = 3;

#[derive(Deserialize)]
struct Cases {
    case: Vec<KnownFault>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct KnownFault {
    name: String,
    source: String,
    build: String,
    run: String,
    diagnosis: String,
    causes: Vec<String>,
    lines: Vec<u64>,
}

/// What `diagnose` has got right about one program.
#[derive(Default)]
struct Score {
    side: bool,
    cause: bool,
    line: bool,
}

/// A page on one line, so that a sentence is found wherever it is broken.
fn manual(page: &str) -> String {
    let text = fs::read_to_string(format!("{ROOT}/{page}")).expect("a page of the manual");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_known_faults_are_found_as_often_as_the_manual_says() {
    let cases: Cases = toml::from_str(include_str!("fixtures/faults/cases.toml")).unwrap();
    let scores: Vec<Score> = thread::scope(|scope| {
        let halves = cases.case.chunks(cases.case.len().div_ceil(2));
        let workers: Vec<_> = halves
            .map(|half| scope.spawn(|| Vec::from_iter(half.iter().map(KnownFault::score))))
            .collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap())
            .collect()
    });

    let count =
        |is_right: fn(&Score) -> bool| scores.iter().filter(|score| is_right(score)).count();
    let all = scores.len();
    let sides = count(|score| score.side);
    let causes = count(|score| score.cause);
    let lines = count(|score| score.line);

    let page = manual("docs/causes.md");
    assert_contains(
        &page,
        &format!("| {all} programs in C, C++ and Fortran with a known fault"),
    );
    assert_contains(
        &page,
        &format!(
            "The right side in {sides}, the right cause in {causes} and the right line in {lines}."
        ),
    );
}

#[test]
fn the_sample_leaves_as_much_to_review_as_the_manual_says() {
    let site = Site::new();
    site.bash(&format!(
        "mkdir results && cp -r '{ROOT}'/sample-results/{{src,*.jsonl}} results"
    ));

    let summary = site.first_object("summary results");
    let families = &summary["diagnoses"];
    let sentence = format!(
        "{} runs and {} findings. Its families are {} bugs, {} unexplained and {} not implemented.",
        summary["runs"],
        summary["findings"],
        families["bug"],
        families["unexplained"],
        families["not-implemented"]
    );
    assert_contains(&manual("docs/diagnoses.md"), &sentence);
}

impl KnownFault {
    /// A race does not show in every run on a busy machine, so such a program gets a few chances.
    fn score(&self) -> Score {
        let is_race = self.causes.iter().any(|cause| cause == "race");
        let attempts = if is_race { ATTEMPTS_OF_A_RACE } else { 1 };

        let mut score = Score::default();
        for _ in 0..attempts {
            if !(score.side && score.cause && score.line) {
                score = self.score_once();
            }
        }
        score
    }

    fn score_once(&self) -> Score {
        let Self {
            name, source, run, ..
        } = self;
        let site = Site::new();
        let program = fs::read(format!("{ROOT}/tests/fixtures/faults/{name}/{source}"));
        site.write(&format!("app/{source}"), program.expect("the program"));
        site.write("app/build.sh", &self.build);

        site.bash(&format!(
            "cd app && {BINARY} capture -o ../results --run '{run}' -- sh build.sh"
        ));
        let Some(id) = site.column("list results", "id").pop() else {
            return Score::default();
        };
        site.ok(&format!("diagnose {id} results --yes"));

        let shown = site.first_object(&format!("show {id} results"));
        let mut first_three = shown["locations"].as_array().into_iter().flatten().take(3);
        let score = Score {
            side: shown["diagnosis"] == *self.diagnosis,
            cause: self.causes.iter().any(|cause| shown["cause"] == **cause),
            line: first_three.any(|place| self.lines.iter().any(|&line| place["line"] == line)),
        };
        println!("{name}: {}, {}", shown["diagnosis"], shown["reason"]);
        score
    }
}
