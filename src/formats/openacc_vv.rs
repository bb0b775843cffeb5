//! OpenACC V&V's report. Verdicts come from its summary, one a subtest, checked against the attempt that it names.

use super::{json::Fields, suites};
use crate::{
    model::{Lang, Model, Oracle, Outcome, Run, Stage, UNKNOWN, signal_name},
    text::regex,
};
use foldhash::HashMap;
use serde::de::Error;
use serde_json::Value;

pub fn read(text: &str) -> serde_json::Result<Vec<(u32, Run)>> {
    let report: Value = serde_json::from_str(text)?;
    if !report["summary"].is_object() {
        return Err(serde_json::Error::custom("the report has no summary"));
    }
    let by_id = |list: &str, id: &str| {
        report
            .items(list)
            .iter()
            .find(|item| item.text("id") == id)
            .unwrap_or(&Value::Null)
    };
    let banners = banners(&report);
    let mut runs = Vec::new();
    for (config_id, _) in report.entries("summary") {
        for (system_id, suites) in report["summary"].entries(config_id) {
            for (suite_id, files) in suites.as_object().into_iter().flatten() {
                for (file, _) in files.as_object().into_iter().flatten() {
                    let lang = Lang::of_file(file);
                    let key = if lang == Some(Lang::Fortran) {
                        "FC"
                    } else if lang == Some(Lang::Cxx) {
                        "CPP"
                    } else {
                        "CC"
                    };
                    let unnamed = (
                        suites::compiler_of(&by_id("configs", config_id).text(key)),
                        UNKNOWN.into(),
                    );
                    let same_compiler = |(compiler, _): &&(String, String)| {
                        *compiler == unnamed.0 || ["cc", "CC", "ftn"].contains(&&*unnamed.0)
                    };
                    let (compiler, version) = banners
                        .get(config_id)
                        .filter(same_compiler)
                        .unwrap_or(&unnamed);
                    let (system, source) = (
                        by_id("systems", system_id),
                        &by_id("testsuites", suite_id)[file],
                    );
                    for (number, verdict) in files.entries(file) {
                        let mut run = Run {
                            program: format!("{file}:T{number}"),
                            source: file.clone(),
                            source_text: source["tests"][number].text("content"),
                            source_is_part: true,
                            lang,
                            model: Some(Model::Openacc),
                            compiler: compiler.clone(),
                            version: version.clone(),
                            node: system.text("node"),
                            system: format!(
                                "{} {}",
                                system.text("machine"),
                                system.text("release")
                            )
                            .trim()
                            .into(),
                            oracle: Some(Oracle::Exact(Outcome::NoVerdict)),
                            remark: format!("the suite's verdict: {}", verdict.text("result")),
                            ..Run::default()
                        };
                        let index = verdict
                            .int("run_index")
                            .and_then(|index| usize::try_from(index).ok());
                        let attempt = index
                            .and_then(|index| report["runs"][file].get(index))
                            .unwrap_or(&Value::Null);
                        judge(
                            &mut run,
                            &verdict.text("result"),
                            attempt,
                            source.int("num tests").unwrap_or(0),
                        );
                        runs.push((1, run));
                    }
                }
            }
        }
    }
    Ok(runs)
}

/// The compiler and release of each configuration whose diagnostics print a banner.
fn banners(report: &Value) -> HashMap<String, (String, String)> {
    let banner =
        regex!(r"Cray (?:Fortran|C\+*) ?: Version ([\d.]+)|NV(?:FORTRAN|C\+*)/\S+ Linux ([\d.]+)");
    let compilations = report
        .entries("runs")
        .flat_map(|(file, _)| report["runs"].items(file))
        .map(|attempt| &attempt["compilation"]);
    let named = compilations.filter_map(|compilation| {
        let found = banner.captures(compilation["errors"].as_str()?)?;
        let (compiler, version) = found
            .get(1)
            .map(|version| ("CCE", version))
            .or(found.get(2).map(|version| ("NVHPC", version)))?;
        Some((
            compilation.text("config"),
            (compiler.into(), version.as_str().into()),
        ))
    });
    named.collect()
}

fn judge(run: &mut Run, verdict: &str, attempt: &Value, subtests: i64) {
    let (compilation, runtime) = (&attempt["compilation"], &attempt["runtime"]);
    if let Some(command) = regex!(r"^(.*) -o \S+ (\S+)\s*$").captures(&compilation.text("command"))
    {
        (run.build, run.run, run.source) = (
            format!("{} {{source}} -o repro", &command[1]),
            "./repro".into(),
            command[2].into(),
        );
    }
    run.build_log = compilation.text("errors") + &compilation.text("output");
    if verdict == "Compilation Failure" {
        (run.stage, run.exit, run.oracle) = (
            Some(Stage::Build),
            compilation
                .int("result")
                .filter(|&status| status != 0)
                .or(Some(1)),
            None,
        );
        run.timed_out = run.build_log.contains("Failed to complete within timeout");
        return;
    }
    (run.stage, run.exit, run.stdout, run.stderr) = (
        Some(Stage::Run),
        runtime.int("result"),
        runtime.text("output"),
        runtime.text("errors"),
    );
    run.seconds = runtime["runtime"].as_f64();
    run.timed_out = run.stderr.contains("Failed to complete within timeout");
    // The exit status is a mask of failed subtests, and the suite applies it to signals too.
    let signal = match run.exit {
        Some(status @ ..0) => Some(-status),
        Some(status @ 129..160) if subtests < 8 => Some(status - 128),
        _ => None,
    };
    run.signal = signal
        .filter(|_| !run.timed_out)
        .and_then(|number| signal_name(&number.to_string()))
        .unwrap_or_default();
    run.oracle = match verdict {
        "Pass" | "Runtime Failure" | "Runtime Error" if run.timed_out || signal.is_some() => None,
        "Pass" => Some(Oracle::Exact(Outcome::Pass)),
        "Runtime Failure" => Some(Oracle::Exact(Outcome::WrongAnswer)),
        "Runtime Error" => Some(Oracle::Coarse(Outcome::RunError)),
        _ => Some(Oracle::Exact(Outcome::NoVerdict)),
    };
}
