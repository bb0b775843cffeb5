//! OpenMP_VV's `results.json`: an array with one record per test and compiler.

use super::{json::Fields, suites};
use crate::{
    model::{Lang, Model, Oracle, Outcome, Run, Stage, UNKNOWN},
    text::{self, regex},
};
use itertools::Itertools;
use serde_json::{Value, value::RawValue};

pub fn read(report: &str) -> serde_json::Result<Vec<(u32, Run)>> {
    let (mut line, mut counted) = (1, 0);
    let records: Vec<&RawValue> = serde_json::from_str(report)?;
    let read_record = |record: &RawValue| {
        let start = record.get().as_ptr().addr() - report.as_ptr().addr();
        line += report[counted..start].matches('\n').count() as u32;
        counted = start;
        Ok((line, run(&serde_json::from_str(record.get())?)))
    };
    records.into_iter().map(read_record).collect()
}

fn run(record: &Value) -> Run {
    let (name, path) = (
        text::one_line(&record.text("Compiler name")),
        record.first_text(&["Test path", "Test name"]),
    );
    let (driver, probe) = name.split_once(' ').unwrap_or((&name, ""));
    let command = record.text("Compiler command");
    let mut run = Run {
        program: path
            .trim_start_matches("./")
            .trim_start_matches("tests/")
            .into(),
        lang: Lang::of_file(&path),
        model: Some(Model::Openmp),
        source: path,
        compiler: suites::compiler_of(driver),
        version: regex!(r"\d+(?:\.\d+)*")
            .find(probe)
            .map_or(UNKNOWN, |version| version.as_str())
            .into(),
        // One report mixes systems. Until the user names their GPUs, each has a column of its own.
        mode: record.text("Test system"),
        node: record.text("Test system"),
        time: record.first_text(&["Runtime starting date", "Compiler starting date"]),
        build: if command.is_empty() {
            command
        } else {
            format!("{command} {{source}} -o repro")
        },
        run: "./repro".into(),
        build_log: record.text("Compiler output"),
        stage: Some(Stage::Build),
        ..Run::default()
    };
    // After a failed compile, older reports also call the run a failure.
    let result = record.text("Runtime result");
    let failed_to_build = record.text("Compiler result") == "FAIL";
    if failed_to_build || result.is_empty() {
        run.exit = Some(failed_to_build.into());
        return run;
    }
    let output = record.text("Runtime output");
    let output = text::clean(&output);
    let status = regex!(r"(?:PASS|FAIL|TIMEOUT|SKIPPED)\. exit code: (-?\d+)").captures(&output);
    let wrapper =
        regex!(r"^\s*running: |^\S+\.o:\s*$|^\S+: (?:PASS|FAIL|SKIPPED)\b.*exit code|^\s*$");
    run.stage = Some(Stage::Run);
    run.exit = status.and_then(|status| status[1].parse().ok());
    run.timed_out = output.contains("TEST HAS TIMEOUT");
    run.stdout = output
        .lines()
        .filter(|line| !wrapper.is_match(line))
        .join("\n");
    match result.as_str() {
        "PASS" => run.oracle = Some(Oracle::Exact(Outcome::Pass)),
        "FAIL" => run.exit = run.exit.filter(|&status| status != 0).or(Some(1)),
        _ => run.oracle = Some(Oracle::Exact(Outcome::NoVerdict)),
    }
    run
}
