//! Each format against the traps in its real files.

use super::{native::RowReader, *};
use crate::{
    model::{
        Outcome::{self, *},
        Position, Run,
    },
    signature::{Classifier, Rules},
    testing, toolchain,
    watch::Chunk,
};
use itertools::Itertools;
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
};
use serde_json::{Value, json};
use std::sync::{Arc, LazyLock};

static RULES: LazyLock<Arc<Rules>> = LazyLock::new(|| Arc::new(Rules::built_in()));

/// Saves the content under that name, and reads it as a campaign would.
fn read(name: &str, content: &str) -> Result<Vec<Run>, ParseError> {
    let mut runs = Vec::new();
    read_into(name, content, &mut runs)?;
    Ok(runs)
}

fn read_into(name: &str, content: &str, sink: &mut dyn Sink) -> Result<(), ParseError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, content).unwrap();

    let formats = Formats::new(Vec::new(), Vec::new(), RULES.clone());
    match formats.file(&path).open()?.content {
        Content::Lines(mut reader) => reader.parse(&Chunk::whole(content.into()), sink),
        Content::Whole(reader) => reader.read(sink),
    }
}

fn outcomes(runs: &[Run]) -> Vec<Outcome> {
    let mut classifier = Classifier::new(&RULES);
    runs.iter()
        .map(|run| classifier.classify(run).outcome())
        .collect()
}

fn openmp_record(built: &str, build_log: &str, ran: &str, output: &str) -> Value {
    json!({
        "Test path": "tests/5.0/t.c",
        "Compiler name": "nvc version unknown",
        "Compiler command": "nvc -gpu=cc70",
        "Test system": "here",
        "Compiler result": built,
        "Compiler output": build_log,
        "Runtime result": ran,
        "Runtime output": output,
    })
}

#[test]
fn openmp_vv_and_its_traps() {
    let ran = |result, output| openmp_record("PASS", "", result, output);
    let on_device = "\u{1b}[0;32m running: bin/t.c.run\nt.c.o: PASS. exit code: 0\n\
                     [OMPVV_RESULT: t.c] Test passed on the device.";
    let records = Value::from(vec![
        ran("PASS", on_device),
        ran("PASS", "[OMPVV_RESULT: t.c] Test passed on the host."),
        ran("PASS", "[OMPVV_RESULT: t.c] Test failed on the device."),
        ran("FAIL", "t.c.o: FAIL. exit code: 139"),
        ran("FAIL", "t.c.o: FAIL: TEST HAS TIMEOUT. exit code: 124"),
        openmp_record("FAIL", "/bin/bash: nvc: command not found", "FAIL", ""),
    ]);

    let wrapped_twice = format!("var jsonResults = var jsonResults = {records};\n");
    let runs = read("results.json", &wrapped_twice).unwrap();
    assert_eq!(
        outcomes(&runs),
        [Pass, NoVerdict, WrongAnswer, Crash, Timeout, Environment]
    );
    assert_eq!(
        toolchain::of(&runs[0].platform).to_string(),
        "NVHPC unknown"
    );
    assert_eq!(runs[0].platform.target().gpu, "unknown");

    let cut = read("results.json", &records.to_string()[..300]);
    assert_eq!(cut, Err(ParseError::Unfinished { line: 1 }));
}

#[test]
fn openacc_vv_and_its_traps() {
    let attempt = |build_log: &str, status: i32| {
        json!({
            "compilation": {"command": "ftn -hacc -o t t.F90", "errors": build_log, "config": 1},
            "runtime": {"result": status},
        })
    };
    let ignored = "Command line option \"-hacc\" is being ignored because an accelerator target \
                   has not been specified.\nCray Fortran : Version 15.0.0";
    let report = json!({
        "configs": [{"id": 1, "FC": "ftn"}],
        "systems": [],
        "testsuites": [{"id": "1", "t.F90": {"num tests": 5, "tests": {"1": {"content": "! a"}}}}],
        "runs": {"t.F90": [attempt("", 2), attempt("", -11), attempt(ignored, 0)]},
        "summary": {"1": {"1": {"1": {"t.F90": {
            "1": {"result": "Pass", "run_index": 0},
            "2": {"result": "Runtime Failure", "run_index": 0},
            "3": {"result": "Pass", "run_index": 1},
            "4": {"result": "Pass", "run_index": 2},
            "5": {"result": "Excluded From Run", "run_index": -1},
        }}}}},
    });

    let runs = read("results.json", &report.to_string()).unwrap();
    assert_eq!(
        outcomes(&runs),
        [Pass, WrongAnswer, Crash, NoVerdict, NoVerdict]
    );
    assert_eq!(runs[0].program.name, "t.F90:T1");
    assert_eq!(runs[0].program.source_text.as_deref(), Some("! a"));
    assert_eq!(toolchain::of(&runs[0].platform).to_string(), "CCE 15.0.0");
}

#[track_caller]
fn check_row(row: Value, expected: &[Outcome]) {
    let runs = read("rows.jsonl", &row.to_string()).unwrap();
    assert_eq!(outcomes(&runs), expected, "{row}");
}

#[test]
fn offtarget_harness_rows_mean_what_their_reasons_say() {
    let row = |outcome: &str, reason: &str| {
        json!({
            "program_id": "p",
            "toolchain": "cce19",
            "outcome": outcome,
            "reason": reason,
        })
    };
    let undefined = "link_undefined_symbol: lld: error: undefined symbol: __kmpc_x";

    check_row(
        row("wrong_answer", "crash: SIGSEGV; without mandatory: timeout"),
        &[Crash],
    );
    check_row(row("wrong_answer", "timeout"), &[Timeout]);
    check_row(row("wrong_answer", "exit_status: 1"), &[RunError]);
    check_row(row("rejected", "ice: it broke"), &[Ice]);
    check_row(row("rejected", undefined), &[LinkError]);
    check_row(row("harness_error", "compile_timeout"), &[Timeout]);
}

#[test]
fn offtarget_rows_of_the_other_dialects() {
    let wrong = json!({"cls": "wrong_code"});
    let too_many = "Too many arguments in kmp_invoke_microtask";

    check_row(
        json!({"program_id": "p", "toolchain": "afar", "outcome": "rejected", "legal": false}),
        &[NoVerdict],
    );
    check_row(
        json!({"seed": 1, "results": {"afar": {"cls": "agree"}, "cce19": wrong}}),
        &[Pass, WrongAnswer],
    );
    check_row(
        json!({"seed": 1, "validity": "noncompliant", "results": {"afar": wrong}}),
        &[NoVerdict],
    );
    check_row(
        json!({"cell": "stress|s|afar|1", "env": "b", "cls": "run_error", "compile_log": too_many}),
        &[NoVerdict],
    );
    check_row(
        json!({"file": "t.f90", "tc": "afar", "build": "ok", "rc": 0, "out": "s= 12"}),
        &[NoVerdict],
    );
    check_row(
        json!({"case": "c", "tc": "afar", "obs": "COMPILE_FAIL rc=1\nLLVM ERROR: x"}),
        &[Ice],
    );
    check_row(
        json!({"cell": "catalog|p|afar|1", "env": "a", "outcome": "wrong_answer", "locator": {}}),
        &[],
    );
}

impl Sink for Vec<Position> {
    fn run(&mut self, _: &Run, position: Position) {
        self.push(position);
    }

    fn skip(&mut self, _: u32, _: ParseError) {}
}

#[test]
fn a_runs_bytes_alone_give_that_run_again() {
    let content = [
        r#"{"program": "a", "compiler": "GCC"}"#,
        "not a row",
        r#"{"seed": 1, "results": {"afar": {"cls": "agree"}, "cce19": {"cls": "wrong_code"}}}"#,
    ]
    .join("\n");
    let mut positions: Vec<Position> = Vec::new();
    read_into("rows.jsonl", &content, &mut positions).unwrap();

    let mut found = Vec::new();
    for Position { line, bytes, part } in positions {
        let record = &content[bytes.start as usize..bytes.end as usize];
        let runs = read("rows.jsonl", record).unwrap();
        found.push(format!("{line}: {}", runs[part as usize].platform.compiler));
    }
    assert_eq!(found, ["1: GCC", "3: AFAR", "3: CCE"]);
}

#[test]
fn the_usual_spellings_of_a_date_are_one() {
    for spelling in [
        "2026-12-25T15:34:52Z",
        "2026-12-25 16:34:52.25 +0100",
        "2026/12/25 15:34:52 UTC",
        "1798212892",
        "1798212892000",
        "Fri, 25 Dec 2026 15:34:52 GMT",
        "Fri Dec 25 15:34:52 UTC 2026",
        "Fri 25 Dec 2026 03:34:52 PM UTC",
    ] {
        assert_eq!(normalise_time(spelling).unwrap(), "2026-12-25T15:34:52Z");
    }

    assert_eq!(normalise_time("01/02/2026"), None);
}

const KEYS: &[&str] = &[
    "program",
    "compiler",
    "source",
    "lang",
    "exit",
    "signal",
    "setup",
    "stdout",
    "outcome",
    "timed_out",
    "env",
    "node",
    "time",
    "seconds",
    "other",
];

const VALUES: &[&str] = &[
    "1",
    "12",
    "0",
    "null",
    r#""c""#,
    r#""t.f90""#,
    r#""ice""#,
    r#"["1", "0"]"#,
    "[]",
    r#""""#,
    "1 ",
    "{",
];

#[derive(Clone, Debug)]
struct RowField {
    key: &'static str,
    value: &'static str,
}

/// How a row differs from the one before it.
#[derive(Clone, Debug)]
enum RowEdit {
    Remove(Index),
    Change(Index, &'static str),
    Insert(Index, RowField),
}

fn any_edit() -> impl Strategy<Value = RowEdit> {
    let field = (select(KEYS), select(VALUES)).prop_map(|(key, value)| RowField { key, value });
    prop_oneof![
        1 => any::<Index>().prop_map(RowEdit::Remove),
        2 => (any::<Index>(), select(VALUES)).prop_map(|(at, value)| RowEdit::Change(at, value)),
        1 => (any::<Index>(), field).prop_map(|(at, field)| RowEdit::Insert(at, field)),
    ]
}

/// A valid row, and then the row after each edit.
fn edited_rows(edits: Vec<RowEdit>) -> Vec<String> {
    let keys = ["program", "compiler", "lang", "exit"];
    let mut fields = keys.map(|key| RowField { key, value: "1" }).to_vec();
    let write = |fields: &[RowField]| {
        let mut members = fields
            .iter()
            .map(|field| format!("\"{}\":{}", field.key, field.value));
        format!("{{{}}}", members.join(","))
    };

    let mut rows = vec![write(&fields)];
    for edit in edits {
        match edit {
            RowEdit::Insert(at, field) => fields.insert(at.index(fields.len() + 1), field),
            _ if fields.is_empty() => {}
            RowEdit::Remove(at) => _ = fields.remove(at.index(fields.len())),
            RowEdit::Change(at, value) => at.get_mut(&mut fields).value = value,
        }
        rows.push(write(&fields));
    }
    rows
}

proptest! {
    #![proptest_config(testing::seeded(2000))]

    #[test]
    fn a_row_reads_the_same_whatever_came_before_it(edits in vec(any_edit(), 1..12)) {
        let rows = edited_rows(edits);
        let mut reader = RowReader::default();
        prop_assert!(reader.read(&rows[0]).is_ok());

        for (before, row) in rows.iter().tuple_windows() {
            let alone = RowReader::default().read(row).ok().map(|read| read.run.clone());
            let in_turn = reader.read(row).ok().map(|read| read.run.clone());
            prop_assert_eq!(in_turn, alone, "{} after {}", row, before);
        }
    }

    #[test]
fn a_row_is_no_less_novel_than_its_run_is(edits in vec(any_edit(), 1..12)) {
        let rows = edited_rows(edits);
        let mut reader = RowReader::default();
        let mut last = Run::default();

        for row in &rows {
            let Ok(read) = reader.read(row) else { continue };
            let run = read.run;
            last.program.name.clone_from(&run.program.name);
            last.program.source.clone_from(&run.program.source);
            last.program.source_hash.clone_from(&run.program.source_hash);
            last.platform.node.clone_from(&run.platform.node);
            last.observation.time.clone_from(&run.observation.time);
            last.observation.seconds = run.observation.seconds;
            prop_assert!(read.novelty > Novelty::Identity || *run == last, "{}", row);

            last.observation.build_log.clone_from(&run.observation.build_log);
            last.observation.stdout.clone_from(&run.observation.stdout);
            last.observation.stderr.clone_from(&run.observation.stderr);
            prop_assert!(read.novelty > Novelty::Output || *run == last, "{}", row);
            last = run.clone();
        }
    }

    #[test]
    fn a_row_that_is_read_for_the_index_lacks_only_its_node_and_seconds(edits in vec(any_edit(), 1..12)) {
        let rows = edited_rows(edits);
        let mut reader = RowReader::new(Needs::WhatIsIndexed);

        for row in &rows {
            let mut whole = RowReader::default().read(row).ok().map(|read| read.run.clone());
            if let Some(run) = &mut whole {
                run.platform.node = None;
                run.observation.seconds = None;
            }
            prop_assert_eq!(reader.read(row).ok().map(|read| read.run.clone()), whole, "{}", row);
        }
    }
}
