//! Captures programs whose fault is known, and holds what `diagnose` says of them against that.

use super::{BINARY, Site, text};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
struct Cases {
    case: Vec<KnownFault>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct KnownFault {
    name: String,
    cause: String,
    build: String,
    bug: Option<String>,
    source: String,
}

/// `table` is the text of a file of cases, and `run` the command that runs each program.
pub fn check_causes(table: &str, run: &str) {
    let cases: Cases = toml::from_str(table).unwrap();
    let misses: Vec<String> = std::thread::scope(|scope| {
        let halves = cases.case.chunks(cases.case.len().div_ceil(2));
        let workers: Vec<_> = halves
            .map(|half| {
                scope.spawn(|| Vec::from_iter(half.iter().filter_map(|case| case.miss(run))))
            })
            .collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap())
            .collect()
    });
    assert!(misses.is_empty(), "{}", misses.join("\n\n"));
}

impl KnownFault {
    fn miss(&self, run: &str) -> Option<String> {
        let site = Site::new();
        let id = self.capture(&site, run);
        site.bash(&format!(
            "PATH=$PWD/bin:$PATH {BINARY} diagnose {id} results --yes"
        ));
        let shown = site.first_object(&format!("show {id} results"));

        let is_right = match self.cause.as_str() {
            "not a mistake" => {
                shown["diagnosis"] != "test-mistake" && shown["experiments"][2].is_object()
            }
            cause => shown["cause"] == cause && self.is_located_by(&shown["locations"]),
        };
        (!is_right).then(|| format!("{}:\n{}", self.name, site.ok(&format!("show {id} results"))))
    }

    fn capture(&self, site: &Site, run: &str) -> String {
        let words: Vec<&str> = self.build.split(' ').collect();
        let file = words.iter().find(|word| word.starts_with("t.")).unwrap();
        site.write(&format!("app/{file}"), &self.source);
        site.write("bin/.keep", "");

        // The bug goes into a copy, and only a build with directives has it.
        if let Some(bug) = &self.bug {
            let real = text(&site.bash(&format!("command -v {}", words[0])).stdout);
            let driver = format!(
                "#!/bin/bash\ncase \"$*\" in *-fopenmp*t.c*) sed '{bug}' t.c >buggy.c; set -- \"${{@/#t.c/buggy.c}}\";; esac\nexec {} \"$@\"\n",
                real.trim()
            );
            site.write(&format!("bin/{}", words[0]), driver);
        }

        let script = format!(
            "chmod -R +x bin; export PATH=$PWD/bin:$PATH; cd app; {} >build.log 2>&1 && stage=run || stage=build
             [ $stage = build ] && exit 1; {run} >run.out 2>run.err",
            self.build
        );
        let status = site.bash(&script).status.code().unwrap_or(139);
        assert_ne!(status, 0, "{} does not fail", self.name);

        let stage = if site.path("app/run.out").exists() {
            "run"
        } else {
            "build"
        };
        let on_device = self.build.contains("-fopenmp-targets");
        let row = super::row(file)
            .compiler(if on_device { "Clang" } else { "GCC" })
            .version(&if on_device {
                "22".into()
            } else {
                super::gcc_version()
            })
            .gpu(if on_device { "x86_64-device" } else { "host" })
            .source(&format!("../app/{file}"))
            .with("build", self.build.as_str())
            .with("run", run)
            .with("stage", stage)
            .with("exit", status)
            .with("build_log", site.read("app/build.log"));
        site.append("results/rows.jsonl", &[row]);
        site.column("list results", "id").remove(0)
    }

    fn is_located_by(&self, locations: &Value) -> bool {
        let mut first_three = locations.as_array().unwrap().iter().take(3);
        !self.source.contains("HERE")
            || first_three.any(|location| location["source"].as_str().unwrap().contains("HERE"))
    }
}
