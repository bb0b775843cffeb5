//! The row dialects, recognised by their keys.

use super::{Reader, cases::Class, checkout::Checkout, commands::Commands, outcome};
use crate::{
    formats::{Refusal, json::Fields},
    model::{Lang, Model, Oracle, Outcome, Run, Stage, signal_name},
    text::regex,
};
use itertools::Itertools;
use serde_json::Value;

/// One result, in upstream's terms.
#[derive(Default)]
struct Found {
    run: Run,
    toolchain: String,
    mode: String,
    word: String,
    reason: String,
    illegal: bool,
}

pub fn read(reader: &Reader, row: &Value) -> Result<Vec<Run>, Refusal> {
    let has = |keys: &[&str]| keys.iter().all(|key| row.has(key));
    if ["locator", "verdict", "collector", "canary"]
        .iter()
        .any(|key| row.has(key))
    {
        return Err(Refusal::NotResults(
            "OffTarget's plans, verdicts and evidence, which repeat its results",
        ));
    } else if row["case"].is_string() && has(&["obs"]) {
        return Ok(vec![check(&reader.checkout, row)]);
    } else if has(&["seed", "results"]) {
        return row
            .entries("results")
            .map(|(toolchain, result)| finish(reader, result, fuzz(reader, row, toolchain, result)))
            .collect();
    }
    let found = match () {
        () if has(&["cell", "env"]) => gate(reader, row),
        () if has(&["program_id", "outcome"]) => harness(row),
        () if has(&["repo", "path", "status"]) => baseline(row),
        () if has(&["id", "cls"]) => stress(row),
        () if has(&["program", "app"]) => application(row),
        () if has(&["program", "class"]) => class_probe(reader, row),
        () if has(&["file", "build"]) && !has(&["compiler"]) => {
            probe(row, row.text("file"), row.text("build") != "ok")
        }
        () if has(&["id", "step"]) => probe(
            row,
            row.text("id").split(':').next().unwrap_or("").into(),
            row["step"] == "compile",
        ),
        () => {
            let bookkeeping: [&[&str]; 6] = [
                &["seed"],
                &["gpu_h"],
                &["cell"],
                &["sha", "legality"],
                &["rules", "ok"],
                &["tc", "machine"],
            ];
            return Err(if bookkeeping.into_iter().any(has) {
                Refusal::NotResults("OffTarget's bookkeeping")
            } else {
                Refusal::Unknown
            });
        }
    };
    Ok(vec![finish(reader, row, found)?])
}

/// What most dialects have under the same keys.
fn common(row: &Value, program: String) -> Found {
    let run = Run {
        lang: Lang::from_word(&row.text("lang")).or(Lang::of_file(&program)),
        model: Model::from_word(&row.text("model")),
        program,
        variant: Some(row.text("opt"))
            .filter(|level| level != "-O2")
            .unwrap_or_default()
            .trim_start_matches('-')
            .into(),
        node: row.first_text(&["node", "host"]),
        time: row.text("date"),
        banner: row.first_text(&["toolchain_build", "compiler"]),
        driver: Some(row.text("rocm"))
            .filter(|rocm| !rocm.is_empty())
            .map(|rocm| format!("ROCm {rocm}"))
            .unwrap_or_default(),
        seconds: ["run_s", "seconds"]
            .iter()
            .find_map(|key| row[key].as_f64()),
        stdout: row.text("stdout"),
        ..Run::default()
    };
    Found {
        run,
        toolchain: row.first_text(&["toolchain", "tc"]),
        mode: row.first_text(&["xnack", "mode"]),
        word: row.text("outcome"),
        reason: row.text("reason"),
        illegal: row["legal"] == false || row["legality"] == "illegal",
    }
}

fn finish(reader: &Reader, row: &Value, found: Found) -> Result<Run, Refusal> {
    let Found {
        mut run,
        toolchain,
        mode,
        word,
        reason,
        illegal,
    } = found;
    if run.program.is_empty() || toolchain.is_empty() {
        return Err(Refusal::problem("the row names no program or no toolchain"));
    }
    let checkout = &reader.checkout;
    let place = locate(checkout, &mut run, &toolchain, &row.text("machine"), &mode);
    if let Some(column) = place.column.map(|number| &checkout.catalog.columns[number])
        && let (Some(lang), false) = (run.lang, row.has("app"))
    {
        let flags = row["flags"]
            .as_str()
            .filter(|flags| flags.contains(' ') && !row.has("repo"))
            .unwrap_or("");
        let model = run.model.unwrap_or(if flags.contains("acc") {
            Model::Openacc
        } else {
            Model::Openmp
        });
        if run.model.is_some() || !flags.is_empty() {
            Commands {
                catalog: &checkout.catalog,
                id: &place.base,
                column,
                lang,
                model,
                case: &Value::Null,
            }
            .fill(&mut run, flags);
        }
    }
    let outcome = outcome::settle(&mut run, &word, &reason).map_err(Refusal::problem)?;
    if !outcome.is_failure() {
        return Ok(run);
    }
    let key = place
        .column
        .map_or(mode, |number| checkout.catalog.columns[number].key.clone());
    let cell = format!("{}|{toolchain}|{key}", run.program);
    let cells = [format!("{cell}|{}", run.variant), cell];
    let companions = reader.companions();
    if let Some(verdict) = cells.iter().find_map(|cell| companions.verdicts.get(cell)) {
        run.remark = format!("gate: {verdict}; {}", run.remark);
    }
    if row["flaky"] == true {
        run.remark = format!("flaky; {}", run.remark);
    }
    if illegal || cells.iter().any(|cell| companions.illegal.contains(cell)) {
        run.oracle = Some(Oracle::Coarse(Outcome::NoVerdict));
        run.remark = format!("the program is known to be illegal; {}", run.remark);
    } else if let Some(entry) = checkout.finding_of(&run, &place, outcome) {
        run.instance_of.clone_from(&entry.name);
    }
    Ok(run)
}

fn locate(
    checkout: &Checkout,
    run: &mut Run,
    toolchain: &str,
    machine: &str,
    mode: &str,
) -> super::catalog::Place {
    let place = checkout.catalog.place(toolchain, machine, mode);
    (run.compiler, run.version) = (
        place.toolchain.compiler.clone(),
        place.toolchain.version.clone(),
    );
    (run.gpu, run.mode, run.arch) = (
        place.target.gpu.clone(),
        place.target.mode.clone(),
        place.arch.clone(),
    );
    run.device = place
        .column
        .map(|number| checkout.catalog.columns[number].device.clone())
        .unwrap_or_default();
    place
}

/// Splits a transcript at its `--- compile (rc=0) ---` lines. Only the first run counts: a second is without `mandatory`.
fn take_transcript(run: &mut Run, transcript: &str) {
    let marker =
        regex!(r"(?m)^--- (compile|run|without mandatory)(?: \(.*?(?:rc=(-?\d+))?\))? ---\n?");
    let markers = marker.captures_iter(transcript).collect_vec();
    let mut sections = marker.split(transcript);
    let head = sections.next().unwrap_or("");
    // Where the start was cut off, what precedes the first run is the compiler's.
    *(if markers
        .first()
        .is_some_and(|first| &first[1] == "run" && !first[0].contains("unset"))
    {
        &mut run.build_log
    } else {
        &mut run.stderr
    }) = head.into();
    for (marker, section) in markers
        .iter()
        .zip(sections)
        .take_while(|(marker, _)| &marker[1] != "without mandatory" && !marker[0].contains("unset"))
    {
        run.exit = marker
            .get(2)
            .and_then(|status| status.as_str().parse().ok());
        *(if &marker[1] == "compile" {
            &mut run.build_log
        } else {
            &mut run.stderr
        }) = section.into();
    }
}

pub fn check(checkout: &Checkout, row: &Value) -> Run {
    let (id, obs) = (row.text("case"), row.text("obs"));
    let (stage, body) = obs.split_once('\n').unwrap_or((&obs, ""));
    let case = checkout.cases.get(&id);
    let mut run = common(row, id.clone()).run;
    locate(
        checkout,
        &mut run,
        &row.text("tc"),
        &row.text("machine"),
        &row.text("mode"),
    );
    if row["variant"] == "control" {
        (run.program, run.control_of) = (format!("{id}-control"), id);
    }
    (run.env, run.source_hash) = (row.text("env"), row.text("sha"));
    run.build = regex!(r"\S+\.(?:f90|F90|c)( -o |$)")
        .replace(&row.text("cmd"), "{source}$1")
        .into();
    let number = |key: &str| stage.split(' ').find_map(|word| word.strip_prefix(key));
    run.exit = number("rc=").and_then(|status| status.parse().ok());
    run.signal = number("signal=").and_then(signal_name).unwrap_or_default();
    if stage.starts_with("COMPILE") {
        (run.stage, run.build_log) = (Some(Stage::Build), body.into());
    } else {
        run.stdout = body.into();
    }
    let class = case.map(|case| case.classify(row));
    let word = match stage.split(' ').next().unwrap_or("") {
        "NOT_APPLICABLE" => "not_applicable",
        "COMPILE_FAIL" => outcome::failed_build(body),
        "COMPILE_TIMEOUT" | "RUN_TIMEOUT" => "timeout",
        "RUN_FAIL" => {
            if run.signal.is_empty() {
                "run_error"
            } else {
                "crash"
            }
        }
        "RUN_OK" => match class {
            Some(Class::Pass) => "correct_on_device",
            Some(Class::Unreadable) => "completed",
            Some(_) => "wrong_answer",
            None => outcome::probed_run(&run),
        },
        _ => "harness_error",
    };
    outcome::settle(
        &mut run,
        word,
        stage.strip_prefix("HARNESS_ERROR ").unwrap_or(""),
    )
    .ok();
    if let Some(case) = case {
        (run.lang, run.model) = (
            Lang::from_word(&case.fields.text("lang")),
            Some(case.model()),
        );
        run.curated = case.finding.is_some();
        let named = checkout
            .entries
            .iter()
            .find(|entry| case.fields["finding"] == entry.file);
        if let Some(entry) =
            named.filter(|_| class == Some(Class::Reproduced) && run.control_of.is_empty())
        {
            run.instance_of.clone_from(&entry.name);
        }
    }
    run
}

fn harness(row: &Value) -> Found {
    let mut found = common(row, row.text("program_id"));
    take_transcript(&mut found.run, &row.text("stderr"));
    if row.has("campaign") {
        found.run.source = format!(
            "src/{}.{}",
            found.run.program,
            found.run.lang.unwrap_or(Lang::Fortran).extension()
        );
    }
    Found {
        word: outcome::from_harness(&found.word, &found.reason).into(),
        ..found
    }
}

fn baseline(row: &Value) -> Found {
    let mut found = common(row, format!("{}/{}", row.text("repo"), row.text("path")));
    take_transcript(&mut found.run, &row.text("stderr"));
    found.run.stage = Some(if row["stage"] == "compile" {
        Stage::Build
    } else {
        Stage::Run
    });
    Found {
        word: outcome::from_baseline(
            &row.text("status"),
            &row.text("stage"),
            &found.reason,
            &row.text("stderr"),
        )
        .into(),
        ..found
    }
}

/// A result with a `cls`, and its output under `key`.
fn classed(row: &Value, program: String, key: &str) -> Found {
    let mut found = common(row, program);
    take_transcript(&mut found.run, &row.text(key));
    let class = row.text("cls");
    found.run.stage = (class == "compile_timeout").then_some(Stage::Build);
    Found {
        word: outcome::from_class(&class, &found.reason).into(),
        ..found
    }
}

fn stress(row: &Value) -> Found {
    let mut found = classed(row, row.text("id"), "output");
    found.run.variant = row.text("variant");
    found
}

fn fuzz(reader: &Reader, line: &Value, toolchain: &str, result: &Value) -> Found {
    let (companions, seed) = (reader.companions(), line.text("seed"));
    let mut found = classed(
        result,
        reader.checkout.fuzz_program(&folder_name(reader), &seed),
        "output",
    );
    let validity = companions
        .validity
        .get(&seed)
        .filter(|validity| !validity.is_empty())
        .cloned()
        .unwrap_or(line.text("validity"));
    found.run.lang = Some(Lang::Fortran);
    Found {
        toolchain: toolchain.into(),
        mode: companions.fuzz_mode.clone(),
        illegal: validity == "noncompliant",
        ..found
    }
}

fn folder_name(reader: &Reader) -> String {
    reader
        .file
        .parent()
        .and_then(|folder| folder.file_name())
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

fn gate(reader: &Reader, row: &Value) -> Found {
    let cell = row.text("cell");
    let parts = cell.split('|').collect_vec();
    let part = |number: usize| parts.get(number).copied().unwrap_or("").to_owned();
    let (kind, shift) = (parts[0], usize::from(parts[0] == "evidence"));
    let program = match part(1 + shift).split_once(':') {
        Some((folder, seed)) if kind == "fuzz" => reader.checkout.fuzz_program(folder, seed),
        _ => part(1 + shift),
    };
    let mut found = classed(row, program, "compile_log");
    if !row.has("cls") {
        let word = row.text("outcome");
        found.word = if matches!(kind, "file" | "evidence") {
            word
        } else {
            outcome::from_harness(&word, &found.reason).into()
        };
    }
    (found.run.env, found.run.variant) = (row.text("env"), parts.iter().skip(4 + shift).join(" "));
    Found {
        toolchain: part(2 + shift),
        mode: part(3 + shift),
        ..found
    }
}

fn application(row: &Value) -> Found {
    let mut found = common(row, row.text("program"));
    let fine = |step: &&Value| {
        ["ok", "blocked", "correct_on_device", "unobservable", ""]
            .contains(&step.text("outcome").as_str())
    };
    let mut steps = row
        .items("files")
        .iter()
        .chain([&row["link"]])
        .chain(row.items("runs"));
    if let Some(step) = steps.find(|step| !fine(step)) {
        found.reason = step.text("reason");
        found.run.stdout = found
            .reason
            .strip_prefix("failure printed: ")
            .unwrap_or("")
            .into();
    }
    found.run.stage = Some(if row["stage"] == "run" {
        Stage::Run
    } else {
        Stage::Build
    });
    found
}

fn class_probe(reader: &Reader, row: &Value) -> Found {
    let mut found = common(row, row.text("program"));
    (found.run.exit, found.run.stderr, found.run.build_log) =
        (row.int("rc"), row.text("stderr"), row.text("log"));
    found.run.variant = Some(row.text("offload"))
        .filter(|offload| !["mandatory", "-"].contains(&offload.as_str()))
        .unwrap_or_default();
    let class = row.text("class");
    found.word = if class == "compile_fail" {
        outcome::failed_build(&found.run.build_log)
    } else {
        outcome::from_class(&class, "")
    }
    .into();
    if outcome::ours(&found.word).is_none() {
        found.word = "run_error".into();
    }
    Found {
        toolchain: if found.toolchain.is_empty() {
            folder_name(reader)
        } else {
            found.toolchain
        },
        ..found
    }
}

/// Build probes and step probes.
fn probe(row: &Value, program: String, at_build: bool) -> Found {
    let mut found = common(row, program);
    let run = &mut found.run;
    (run.exit, run.timed_out) = (
        row.int("rc"),
        row["timed_out"] == true || row["build"] == "timeout",
    );
    run.variant = if row.has("step") {
        row.text("id").split(':').nth(3).unwrap_or("").into()
    } else {
        row.text("flags")
    };
    if at_build {
        (run.stage, run.build_log) = (
            Some(Stage::Build),
            ["out", "err", "diag"].map(|key| row.text(key)).join("\n"),
        );
    } else {
        (run.stdout, run.stderr) = (
            row.first_text(&["stdout", "out"]),
            row.first_text(&["stderr", "err"]),
        );
    }
    found.word = match run.exit {
        _ if !at_build => outcome::probed_run(run),
        _ if run.timed_out => "timeout",
        Some(0) if row.has("step") => "built",
        _ => outcome::failed_build(&run.build_log),
    }
    .into();
    found
}
