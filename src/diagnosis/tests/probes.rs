//! Holds the tables of what each release implements against real compilers. A wrong entry sets a
//! real bug aside as `not-implemented`.
//!
//! It tries `gcc`, or else the drivers in `OFFTRIAGE_TEST_COMPILERS`.

use crate::{
    diagnosis::{Knowledge, support::Support, usage::uses_in},
    model::{Lang, Model, Toolchain},
    source::{Dialect, Outline},
    testing, toolchain,
};
use serde::Deserialize;
use std::{fs, process::Command};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Probe {
    model: Model,
    feature: String,
    c: Option<String>,
    c_top: Option<String>,
    fortran: Option<String>,
    fortran_top: Option<String>,
    /// A flag that GCC needs for it.
    gcc_flag: Option<String>,
    /// The starts of the labels of releases that take it, although their manuals say that they lack it.
    #[serde(default)]
    only_parsed_by: Vec<String>,
}

impl Probe {
    fn program(&self, lang: Lang) -> Option<String> {
        let is_fortran = lang == Lang::Fortran;
        let parts = if is_fortran {
            [&self.fortran_top, &self.fortran]
        } else {
            [&self.c_top, &self.c]
        };
        if parts == [&None, &None] {
            return None;
        }

        let [top, body] = parts.map(|part| part.as_deref().unwrap_or_default());
        let text = format!("{top}{body}");
        let needs_runtime = text.contains("omp_default") || text.contains("omp_interop");
        Some(if is_fortran {
            let module = if needs_runtime { "use omp_lib" } else { "" };
            format!(
                "module m\n{module}\nimplicit none\n{top}\ncontains\nsubroutine probe(x, y, a)\n\
                 integer :: x, y, a(8), i, j\ninteger, allocatable :: b(:)\n{body}\nend subroutine\nend module\n"
            )
        } else {
            let header = if needs_runtime {
                "#include <omp.h>"
            } else {
                ""
            };
            format!(
                "{header}\nvoid f(void);\n{top}\nvoid probe(int x, int y, int *p) {{\nint a[8] = {{0}}, i, j;\n{body}\n}}\n"
            )
        })
    }
}

/// Whether the compiler takes the program without a word against it.
fn is_accepted(driver: &str, flags: &[String], name: &str, program: &str) -> bool {
    let folder = tempfile::tempdir().expect("a folder");
    fs::write(folder.path().join(name), program).expect("a file");

    // Clang 22 never ends on some clauses that it does not know.
    let mut command = Command::new("timeout");
    command
        .args(["10", driver, "-S", name])
        .args(flags)
        .current_dir(&folder);
    let output = command.output().expect("the compiler starts");
    output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("ignor")
}

fn wrong_entries(knowledge: &Knowledge, driver: &str) -> Vec<String> {
    let banner = Command::new(driver)
        .arg("--version")
        .output()
        .expect("an installed compiler")
        .stdout;
    let toolchain: Toolchain =
        toolchain::from_banner(&String::from_utf8_lossy(&banner)).expect("a known banner");
    let lang = toolchain::language_of_driver(driver).expect("a known driver");
    let name = format!("t.{}", lang.extension());

    // Several Clangs may be installed, of which only one has its OpenMP runtime.
    let has_header = is_accepted(driver, &[], "t.c", "#include <omp.h>\n");

    let mut wrong = Vec::new();
    for probe in testing::cases::<Probe>("probes.toml") {
        let feature = knowledge
            .catalog
            .require(probe.model, &probe.feature)
            .expect("a feature");
        let support = knowledge.support.get(feature, &toolchain, Some(lang));
        let Some(program) = probe.program(lang).filter(|_| support != Support::Unknown) else {
            continue;
        };

        if program.contains("<omp.h>") && !has_header {
            continue;
        }

        let outline = Outline::read(program.as_bytes(), Dialect::of(&name, None, ""));
        let mut flags = vec![format!("-f{}", probe.model)];
        flags.extend(knowledge.version_flag(&toolchain.compiler, &outline));
        flags.extend(
            knowledge
                .warning_flag(&toolchain.compiler, Some(lang))
                .map(Into::into),
        );
        flags.extend(
            probe
                .gcc_flag
                .clone()
                .filter(|_| toolchain.compiler == "GCC" && support == Support::Has),
        );
        if !uses_in(&knowledge.catalog, &outline)
            .iter()
            .any(|used| used.feature == feature)
            && toolchain.compiler != "GCC"
        {
            // Only a message shows such a feature, so the program does not tell which version it needs.
            flags.push(format!(
                "-fopenmp-version={}",
                knowledge.catalog.get(feature).version.replace('.', "")
            ));
        }

        let label = toolchain.to_string();
        let is_only_parsed = probe
            .only_parsed_by
            .iter()
            .any(|start| label.starts_with(start));
        match (support, is_accepted(driver, &flags, &name, &program)) {
            (Support::Has, false) => {
                wrong.push(format!("{label} refuses `{}` in {lang}", probe.feature))
            }
            (Support::Lacks(lack), true) if !lack.is_skipped && !is_only_parsed => {
                wrong.push(format!("{label} takes `{}` in {lang}", probe.feature));
            }
            _ => {}
        }
    }
    wrong
}

#[test]
fn the_tables_agree_with_the_installed_compilers() {
    let knowledge = Knowledge::built_in();
    let drivers = std::env::var("OFFTRIAGE_TEST_COMPILERS").unwrap_or("gcc".into());

    let wrong: Vec<String> = drivers
        .split_whitespace()
        .flat_map(|driver| wrong_entries(&knowledge, driver))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
