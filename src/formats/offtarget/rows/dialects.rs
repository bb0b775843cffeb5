//! The dialects of OffTarget's campaign rows. Each of its tools writes its own.

use super::UpstreamRun;
use crate::{
    formats::{
        json::Fields,
        offtarget::{FileContext, outcome::UpstreamOutcome},
    },
    model::{Environment, Lang, Model, Observation, Run, Stage},
    text::non_empty,
};
use itertools::Itertools;
use regex::regex;
use serde_json::Value;

/// Reads a row of any dialect that has one result a row. None if it is of none.
pub fn single_result(context: &FileContext, row: &Value) -> Option<UpstreamRun> {
    let found = if row.has_all(&["cell", "env"]) {
        gate(context, row)
    } else if row.has_all(&["program_id", "outcome"]) {
        harness(row)
    } else if row.has_all(&["repo", "path", "status"]) {
        baseline(row)
    } else if row.has_all(&["id", "cls"]) {
        stress(row)
    } else if row.has_all(&["program", "app"]) {
        application(row)
    } else if row.has_all(&["program", "class"]) {
        class_probe(context, row)
    } else if row.has_all(&["file", "build"]) && !row.has("compiler") {
        let stage = if row["build"] == "ok" {
            Stage::Run
        } else {
            Stage::Build
        };
        probe(row, row.text("file"), stage)
    } else if row.has_all(&["id", "step"]) {
        probe(row, id_part(row, 0), stage_named(&row["step"]))
    } else {
        return None;
    };
    Some(found)
}

/// What most dialects have under the same keys.
pub fn common(row: &Value, program: String) -> UpstreamRun {
    let mut run = Run::default();
    run.program.lang = Lang::from_word(&row.text("lang")).or(Lang::of_file(&program));
    run.program.model = Model::from_word(&row.text("model"));
    run.program.name = program;

    let atoms = row.items("atoms").iter().filter_map(Value::as_str);
    run.program.features.extend(row.optional("primary_atom"));
    run.program.features.extend(atoms.map(String::from));

    // `-O2` is the usual level, and so no variant.
    let level = row.text("opt");
    if level != "-O2" {
        run.commands.variant = non_empty(level.trim_start_matches('-'));
    }

    run.platform.node = row.first_of(&["node", "host"]);
    run.platform.banner = row.first_of(&["toolchain_build", "compiler"]);
    run.platform.driver = row.optional("rocm").map(|rocm| format!("ROCm {rocm}"));

    run.observation.time = row.optional("date");
    run.observation.seconds = row["run_s"].as_f64().or(row["seconds"].as_f64());
    run.observation.stdout = row.text("stdout");

    UpstreamRun {
        run,
        toolchain: row.first_of(&["toolchain", "tc"]),
        mode: row.first_of(&["xnack", "mode"]),
        outcome: row.text("outcome").as_str().into(),
        reason: row.text("reason"),
        is_illegal: row["legal"] == false || row["legality"] == "illegal",
    }
}

/// Splits a transcript at its `--- compile (rc=0) ---` lines.
fn read_transcript(seen: &mut Observation, transcript: &str) {
    let marker =
        regex!(r"(?m)^--- (compile|run|without mandatory)(?: \(.*?(?:rc=(-?\d+))?\))? ---\n?");
    let mut sections = marker.split(transcript);

    // Only the first run counts. A second one is without `OMP_TARGET_OFFLOAD=mandatory`.
    let markers = marker
        .captures_iter(transcript)
        .take_while(|found| &found[1] != "without mandatory" && !found[0].contains("unset"))
        .collect_vec();

    // Where the start was cut off, what precedes the first run is the compiler's.
    let head = sections.next().unwrap_or_default().into();
    if markers.first().is_some_and(|first| &first[1] == "run") {
        seen.build_log = head;
    } else {
        seen.stderr = head;
    }

    for (marker, section) in markers.iter().zip(sections) {
        seen.exit = marker
            .get(2)
            .and_then(|status| status.as_str().parse().ok());
        if &marker[1] == "compile" {
            seen.build_log = section.into();
        } else {
            seen.stderr = section.into();
        }
    }
}

fn harness(row: &Value) -> UpstreamRun {
    let mut found = common(row, row.text("program_id"));
    read_transcript(&mut found.run.observation, &row.text("stderr"));
    found.outcome = UpstreamOutcome::from_harness(&row.text("outcome"), &found.reason);

    if row.has("campaign") {
        let program = &mut found.run.program;
        let extension = program.lang.unwrap_or(Lang::Fortran).extension();
        program.source = Some(format!("src/{}.{extension}", program.name));
    }
    found
}

fn baseline(row: &Value) -> UpstreamRun {
    let mut found = common(row, format!("{}/{}", row.text("repo"), row.text("path")));
    let transcript = row.text("stderr");
    let stage = stage_named(&row["stage"]);

    read_transcript(&mut found.run.observation, &transcript);
    found.run.observation.stage = Some(stage);
    found.outcome =
        UpstreamOutcome::from_baseline(&row.text("status"), stage, &found.reason, &transcript);
    found
}

/// A result that has a class under `cls`.
fn classed(row: &Value, program: String, transcript_key: &str) -> UpstreamRun {
    let mut found = common(row, program);
    read_transcript(&mut found.run.observation, &row.text(transcript_key));

    let class = row.text("cls");
    found.outcome = UpstreamOutcome::from_class(&class, &found.reason);
    if class == "compile_timeout" {
        found.run.observation.stage = Some(Stage::Build);
    }
    found
}

fn stress(row: &Value) -> UpstreamRun {
    let mut found = classed(row, row.text("id"), "output");
    found.run.commands.variant = row.optional("variant");
    found
}

/// One toolchain's result in a fuzz row.
pub fn fuzz(context: &FileContext, row: &Value, toolchain: &str, result: &Value) -> UpstreamRun {
    let companions = context.companions();
    let seed = row.text("seed");
    let program = context.checkout.fuzz_program(&context.folder_name(), &seed);
    let checked_later = companions.validity.get(&seed).and_then(non_empty);
    let validity = checked_later.unwrap_or(row.text("validity"));

    let mut found = classed(result, program, "output");
    found.run.program.lang = Some(Lang::Fortran);
    found.toolchain = non_empty(toolchain);
    found.mode = Some(companions.fuzz_mode.clone());
    found.is_illegal = validity == "noncompliant";
    found
}

/// Its `cell` is `kind|program|toolchain|mode|variant`, with one more part after `evidence`.
fn gate(context: &FileContext, row: &Value) -> UpstreamRun {
    let cell = row.text("cell");
    let mut parts = cell.split('|');
    let kind = parts.next().unwrap_or_default();
    if kind == "evidence" {
        parts.next();
    }

    let name = parts.next().unwrap_or_default();
    let program = match name.split_once(':') {
        Some((folder, seed)) if kind == "fuzz" => context.checkout.fuzz_program(folder, seed),
        _ => name.into(),
    };

    let mut found = classed(row, program, "compile_log");
    found.toolchain = parts.next().and_then(non_empty);
    found.mode = parts.next().and_then(non_empty);
    found.run.commands.variant = non_empty(parts.join(" "));
    found.run.observation.environment = Environment::from_word(&row.text("env"));

    if !row.has("cls") {
        let word = row.text("outcome");
        found.outcome = match kind {
            "file" | "evidence" => word.as_str().into(),
            _ => UpstreamOutcome::from_harness(&word, &found.reason),
        };
    }
    found
}

/// An application is built file by file, linked and run. Its first bad step gives the reason.
fn application(row: &Value) -> UpstreamRun {
    let mut found = common(row, row.text("program"));
    let seen = &mut found.run.observation;
    seen.stage = Some(if row["stage"] == "run" {
        Stage::Run
    } else {
        Stage::Build
    });

    let harmless = ["ok", "blocked", "correct_on_device", "unobservable", ""];
    let mut steps = itertools::chain!(row.items("files"), [&row["link"]], row.items("runs"));
    if let Some(step) = steps.find(|step| !harmless.contains(&step.text("outcome").as_str())) {
        found.reason = step.text("reason");
        seen.stdout = found
            .reason
            .strip_prefix("failure printed: ")
            .unwrap_or_default()
            .into();
    }
    found
}

fn class_probe(context: &FileContext, row: &Value) -> UpstreamRun {
    let mut found = common(row, row.text("program"));
    found.toolchain = found.toolchain.or_else(|| non_empty(context.folder_name()));
    found.run.commands.variant = row
        .optional("offload")
        .filter(|offload| offload != "mandatory" && offload != "-");

    let seen = &mut found.run.observation;
    seen.exit = row.int("rc");
    seen.stderr = row.text("stderr");
    seen.build_log = row.text("log");

    found.outcome = match row.text("class").as_str() {
        "compile_fail" => UpstreamOutcome::of_failed_build(&seen.build_log),
        class => UpstreamOutcome::from_class(class, ""),
    };
    if found.outcome.ours().is_none() {
        found.outcome = UpstreamOutcome::RunError;
    }
    found
}

/// Build probes and step probes, which hold facts and no verdict.
fn probe(row: &Value, program: String, stage: Stage) -> UpstreamRun {
    const VARIANT_PART: usize = 3;

    let mut found = common(row, program);
    let is_step = row.has("step");
    found.run.commands.variant = if is_step {
        non_empty(id_part(row, VARIANT_PART))
    } else {
        row.optional("flags")
    };

    let seen = &mut found.run.observation;
    seen.exit = row.int("rc");
    seen.timed_out = row["timed_out"] == true || row["build"] == "timeout";

    if stage == Stage::Run {
        seen.stdout = row.first_of(&["stdout", "out"]).unwrap_or_default();
        seen.stderr = row.first_of(&["stderr", "err"]).unwrap_or_default();
        found.outcome = UpstreamOutcome::of_execution(&found.run);
        return found;
    }

    seen.stage = Some(Stage::Build);
    seen.build_log = ["out", "err", "diag"].map(|key| row.text(key)).join("\n");
    found.outcome = if seen.timed_out {
        UpstreamOutcome::Timeout
    } else if is_step && seen.exit == Some(0) {
        UpstreamOutcome::Built
    } else {
        UpstreamOutcome::of_failed_build(&seen.build_log)
    };
    found
}

/// One of the parts, between colons, of a step probe's id.
fn id_part(row: &Value, position: usize) -> String {
    row.text("id")
        .split(':')
        .nth(position)
        .unwrap_or_default()
        .into()
}

fn stage_named(word: &Value) -> Stage {
    if word == "compile" {
        Stage::Build
    } else {
        Stage::Run
    }
}
