//! OpenMP_VV's `results.json`: an array with one record for each test and compiler.

use super::{
    document::{self, LineCounter, NumberedRun},
    file::FileStart,
    format::{Format, ReadMethod},
    json::Fields,
};
use crate::{
    model::{Commands, Lang, Model, Observation, Oracle, Outcome, Platform, Program, Run, Stage},
    source::Source,
    text::{self, OrEmpty},
    toolchain,
};
use itertools::Itertools;
use regex::regex;
use serde_json::{Value, value::RawValue};

/// The format of OpenMP_VV's `results.json`.
pub struct OpenMpVv;

impl Format for OpenMpVv {
    fn recognises(&self, candidate: &FileStart) -> bool {
        candidate.has_key("Compiler name") || candidate.has_key("Binary path")
    }

    fn reading(&self) -> ReadMethod {
        ReadMethod::Whole(|file, runs| {
            document::add_all(
                document::read_wrapped(&document::report_text(file)?, read_records)?,
                runs,
            );
            Ok(())
        })
    }
}

fn read_records(report: &str) -> serde_json::Result<Vec<NumberedRun>> {
    let records: Vec<&RawValue> = serde_json::from_str(report)?;
    if records.len() > document::MOST_TESTS {
        return Err(serde::de::Error::custom(document::too_many_tests()));
    }

    let mut lines = LineCounter::new(report);
    let mut runs = Vec::new();
    for record in records {
        runs.push(NumberedRun {
            line: lines.line_of(record.get()),
            run: read_record(&serde_json::from_str(record.get())?),
        });
    }
    Ok(runs)
}

fn read_record(record: &Value) -> Run {
    let path = record.first_of(&["Test path", "Test name"]);
    let name = path
        .or_empty()
        .trim_start_matches("./")
        .trim_start_matches("tests/");
    let command = record.optional("Compiler command");

    Run {
        program: Program {
            name: name.into(),
            lang: Lang::of_file(path.or_empty()),
            model: Some(Model::Openmp),
            source: path.clone(),
            ..Program::default()
        },
        platform: platform(record),
        commands: Commands {
            build: command.map(|command| format!("{command} {{source}} -o repro")),
            run: Some(run_command(name)),
            ..Commands::default()
        },
        observation: observation(record),
        ..Run::default()
    }
}

/// The suite sets a variable that a test's name gives, as in `test_omp_num_teams_env_2.c`.
fn variable_of_test(test: &str) -> Option<String> {
    let found = regex!(r"^test_(\w+)_env_(\w+)\.").captures(text::base_name(test))?;
    Some(format!("{}={}", found[1].to_uppercase(), &found[2]))
}

/// The same for a program on disk. Only the suite's own tests follow that rule, and they include its
/// header.
pub fn variable_of_source(source: &Source) -> Option<String> {
    let is_of_suite = source
        .files()
        .any(|file| text::base_name(&file.name).starts_with("ompvv."));
    variable_of_test(&source.main.name).filter(|_| is_of_suite)
}

fn run_command(test: &str) -> String {
    match variable_of_test(test) {
        Some(assignment) => format!("{assignment} ./repro"),
        None => "./repro".into(),
    }
}

fn platform(record: &Value) -> Platform {
    // The name is the driver, followed by what it answered when asked for its version.
    let name = text::one_line(&record.text("Compiler name"));
    let (driver, answer) = name.split_once(' ').unwrap_or((&name, ""));
    let toolchain = toolchain::of_driver_and_answer(driver, answer);

    Platform {
        compiler: toolchain.compiler,
        version: Some(toolchain.version),
        // One report mixes systems. Until the user names their GPUs, each has a column of its own.
        mode: record.optional("Test system"),
        node: record.optional("Test system"),
        ..Platform::default()
    }
}

fn observation(record: &Value) -> Observation {
    let mut seen = Observation {
        stage: Some(Stage::Build),
        build_log: record.text("Compiler output"),
        time: record.first_of(&["Runtime starting date", "Compiler starting date"]),
        ..Observation::default()
    };

    // After a failed compile, older reports also call the run a failure.
    if record.text("Compiler result") == "FAIL" {
        seen.exit = Some(1);
    } else if let Some(result) = record.optional("Runtime result") {
        read_execution(
            &mut seen,
            &result,
            &text::clean(&record.text("Runtime output")),
        );
    } else {
        seen.exit = Some(0);
    }
    seen
}

/// The suite's script prints lines of its own around the program's output.
fn read_execution(seen: &mut Observation, result: &str, output: &str) {
    let status = regex!(r"(?:PASS|FAIL|TIMEOUT|SKIPPED)\. exit code: (-?\d+)").captures(output);
    let of_script =
        regex!(r"^\s*running: |^\S+\.o:\s*$|^\S+: (?:PASS|FAIL|SKIPPED)\b.*exit code|^\s*$");

    seen.stage = Some(Stage::Run);
    seen.exit = status.and_then(|status| status[1].parse().ok());
    seen.timed_out = output.contains("TEST HAS TIMEOUT");
    seen.stdout = output
        .lines()
        .filter(|line| !of_script.is_match(line))
        .join("\n");

    match result {
        "PASS" => seen.oracle = Some(Oracle::Exact(Outcome::Pass)),
        "FAIL" => seen.exit = seen.exit.filter(|&status| status != 0).or(Some(1)),
        _ => seen.oracle = Some(Oracle::Exact(Outcome::NoVerdict)),
    }
}
