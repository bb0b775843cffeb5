//! OpenACC V&V's report.
//!
//! Its summary has a verdict for each subtest. Each verdict is checked against the attempt that it
//! names, because the suite takes some crashes for passes.

use super::{
    document::{self, NumberedRun},
    file::FileStart,
    format::{Format, ReadMethod},
    json::Fields,
};
use crate::{
    model::{
        Lang, Model, Observation, Oracle, Outcome, Platform, Program, Run, Stage, Toolchain,
        UNKNOWN, signal_name,
    },
    text::non_empty,
    toolchain,
};
use foldhash::HashMap;
use regex::regex;
use serde::de::Error;
use serde_json::Value;

const TIMEOUT_MESSAGE: &str = "Failed to complete within timeout";

/// The exit status has one bit for each failed subtest. With fewer subtests than this the top bit
/// is free, so a status above 128 can only be a signal.
const STATUS_BITS: i64 = 8;

/// The format of OpenACC V&V's report.
pub struct OpenAccVv;

impl Format for OpenAccVv {
    fn recognises(&self, candidate: &FileStart) -> bool {
        let has_sections = candidate.has_key("configs") && candidate.has_key("testsuites");
        has_sections
            || candidate.has_key("CCFlags")
            || candidate.has_key("testsuite_id")
            || candidate.has_key("num tests")
    }

    fn reading(&self) -> ReadMethod {
        ReadMethod::Whole(|file, runs| {
            document::add_all(
                document::read_wrapped(&document::report_text(file)?, read_report)?,
                runs,
            );
            Ok(())
        })
    }
}

struct Report {
    root: Value,
    /// By configuration, the toolchain that its diagnostics name.
    announced: HashMap<String, Toolchain>,
}

/// One source file's place in the summary.
struct TestFile<'r> {
    name: &'r str,
    config_id: &'r str,
    system_id: &'r str,
    suite_id: &'r str,
}

fn read_report(text: &str) -> serde_json::Result<Vec<NumberedRun>> {
    let root: Value = serde_json::from_str(text)?;
    if !root["summary"].is_object() {
        return Err(serde_json::Error::custom("the report has no summary"));
    }
    let report = Report {
        announced: announced_toolchains(&root),
        root,
    };

    let mut runs = Vec::new();
    let summary = &report.root["summary"];
    for (config_id, systems) in report.root.entries("summary") {
        for (system_id, suites) in summary.entries(config_id) {
            for (suite_id, files) in systems.entries(system_id) {
                for (name, _) in suites.entries(suite_id) {
                    let file = TestFile {
                        name,
                        config_id,
                        system_id,
                        suite_id,
                    };
                    for (number, verdict) in files.entries(name) {
                        if runs.len() == document::MOST_TESTS {
                            return Err(serde_json::Error::custom(document::too_many_tests()));
                        }

                        let run = report.subtest(&file, number, verdict);
                        runs.push(NumberedRun { line: 1, run });
                    }
                }
            }
        }
    }
    Ok(runs)
}

fn announced_toolchains(root: &Value) -> HashMap<String, Toolchain> {
    let mut announced = HashMap::default();
    for (file, _) in root.entries("runs") {
        for attempt in root["runs"].items(file) {
            let compilation = &attempt["compilation"];
            if let Some(found) = toolchain::from_diagnostics(&compilation.text("errors")) {
                announced.insert(compilation.text("config"), found);
            }
        }
    }
    announced
}

impl Report {
    fn subtest(&self, file: &TestFile, number: &str, verdict: &Value) -> Run {
        let source = &self.by_id("testsuites", file.suite_id)[file.name];
        let mut run = Run {
            program: Program {
                name: format!("{}:T{number}", file.name),
                source: non_empty(file.name),
                source_text: source["tests"][number].optional("content"),
                source_is_part: true,
                lang: Lang::of_file(file.name),
                model: Some(Model::Openacc),
                ..Program::default()
            },
            platform: self.platform(file),
            ..Run::default()
        };

        let attempt = self.attempt(file, verdict).unwrap_or(&Value::Null);
        let command = attempt["compilation"].text("command");
        if let Some(parts) = regex!(r"^(.*) -o \S+ (\S+)\s*$").captures(&command) {
            run.commands.build = Some(format!("{} {{source}} -o repro", &parts[1]));
            run.commands.run = Some("./repro".into());
            run.program.source = Some(parts[2].into());
        }

        let subtests = source.int("num tests").unwrap_or(0);
        run.observation = observation(&verdict.text("result"), attempt, subtests);
        run
    }

    fn attempt(&self, file: &TestFile, verdict: &Value) -> Option<&Value> {
        let index = usize::try_from(verdict.int("run_index")?).ok()?;
        self.root["runs"][file.name].get(index)
    }

    fn platform(&self, file: &TestFile) -> Platform {
        let driver_key = match Lang::of_file(file.name) {
            Some(Lang::Fortran) => "FC",
            Some(Lang::Cxx) => "CPP",
            Some(Lang::C) | None => "CC",
        };
        let driver = self.by_id("configs", file.config_id).text(driver_key);
        let compiler = toolchain::compiler_of_driver(&driver);

        // One configuration may use another vendor's compiler for each language.
        let used = match self.announced.get(file.config_id) {
            Some(named) if named.compiler == compiler || toolchain::is_wrapper(&compiler) => {
                named.clone()
            }
            _ => Toolchain {
                compiler,
                version: UNKNOWN.into(),
            },
        };

        let system = self.by_id("systems", file.system_id);
        let description = format!("{} {}", system.text("machine"), system.text("release"));
        Platform {
            compiler: used.compiler,
            version: Some(used.version),
            node: system.optional("node"),
            system: non_empty(description.trim()),
            ..Platform::default()
        }
    }

    fn by_id(&self, list: &str, id: &str) -> &Value {
        let mut items = self.root.items(list).iter();
        items
            .find(|item| item.text("id") == id)
            .unwrap_or(&Value::Null)
    }
}

fn observation(verdict: &str, attempt: &Value, subtests: i64) -> Observation {
    let compilation = &attempt["compilation"];
    let mut seen = Observation {
        build_log: compilation.text("errors") + &compilation.text("output"),
        remark: Some(format!("the suite's verdict: {verdict}")),
        ..Observation::default()
    };

    if verdict == "Compilation Failure" {
        seen.stage = Some(Stage::Build);
        seen.exit = compilation
            .int("result")
            .filter(|&status| status != 0)
            .or(Some(1));
        seen.timed_out = seen.build_log.contains(TIMEOUT_MESSAGE);
        return seen;
    }

    let runtime = &attempt["runtime"];
    seen.stage = Some(Stage::Run);
    seen.exit = runtime.int("result");
    seen.stdout = runtime.text("output");
    seen.stderr = runtime.text("errors");
    seen.seconds = runtime["runtime"].as_f64();
    seen.timed_out = seen.stderr.contains(TIMEOUT_MESSAGE);
    if !seen.timed_out {
        seen.signal = seen
            .exit
            .and_then(|status| signal_in_status(status, subtests));
    }

    // The suite reads a signal as a mask of failed subtests, so its verdict is then worthless.
    let was_cut_short = seen.timed_out || seen.signal.is_some();
    if verdict == "Pass" && !was_cut_short {
        // The status is of the whole file, whose other subtests may have failed.
        seen.exit = Some(0);
    }
    seen.oracle = match verdict {
        "Pass" | "Runtime Failure" | "Runtime Error" if was_cut_short => None,
        "Pass" => Some(Oracle::Exact(Outcome::Pass)),
        "Runtime Failure" => Some(Oracle::Exact(Outcome::WrongAnswer)),
        "Runtime Error" => Some(Oracle::Coarse(Outcome::RunError)),
        _ => Some(Oracle::Exact(Outcome::NoVerdict)),
    };
    seen
}

fn signal_in_status(status: i64, subtests: i64) -> Option<String> {
    match status {
        ..0 => signal_name(&status.to_string()),
        129..160 if subtests < STATUS_BITS => signal_name(&(status - 128).to_string()),
        _ => None,
    }
}
