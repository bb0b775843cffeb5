//! Holds each move against real compilers: what it makes of a program has to build and to pass.
//!
//! It tries the programs in C, and those of any other driver in `OFFTRIAGE_TEST_COMPILERS`.

use super::{MoveSite, all};
use crate::{
    model::{Lang, Run},
    source::{DataFlow, Source},
    testing, toolchain,
};
use itertools::Itertools;
use std::process::Command;

/// A correct program, with the moves that apply to it and some that must not.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    file: String,
    #[serde(default)]
    applies: Vec<String>,
    #[serde(default)]
    refused: Vec<String>,
    source: String,
}

struct Rewritten {
    move_name: &'static str,
    text: String,
}

fn rewrites(file: &str, text: &str) -> Vec<Rewritten> {
    let source = Source::of_text(file, text);
    let lang = Lang::of_file(file).unwrap();
    let flow = DataFlow::read(&source.main, source.dialect(&Run::default()));

    let mut found = Vec::new();
    for region in flow.regions() {
        let site = MoveSite {
            flow: &flow,
            region,
            source: &source,
            lang,
            compiler: toolchain::front_end_of("GCC", lang),
        };

        for of_move in all() {
            for mut rewrite in (of_move.rewrites)(&site) {
                rewrite
                    .patch
                    .comment_before(rewrite.position, "Works around GCC 12.2.0: a crash");
                if let Some(patched) = rewrite.patch.patched() {
                    found.push(Rewritten {
                        move_name: of_move.name,
                        text: patched.text().into(),
                    });
                }
            }
        }
    }
    found
}

/// None if the case's compiler is not to be tried.
fn passes(file: &str, text: &str) -> Option<Result<(), String>> {
    let driver = match Lang::of_file(file)? {
        Lang::C => "gcc",
        Lang::Cxx => "g++",
        Lang::Fortran => "gfortran",
    };
    let drivers = std::env::var("OFFTRIAGE_TEST_COMPILERS").unwrap_or("gcc".into());
    drivers.split_whitespace().find(|own| *own == driver)?;

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(file), text).unwrap();

    let script = format!(
        "{driver} -fopenmp -fopenacc -foffload=disable {file} -o t && OMP_NUM_THREADS=2 ./t"
    );
    let output = Command::new("sh")
        .args(["-c", &script])
        .current_dir(&folder)
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stderr);

    Some(if output.status.success() {
        Ok(())
    } else {
        Err(format!("{text}\n{log}"))
    })
}

#[test]
fn each_move_applies_where_it_should_and_its_result_passes() {
    let cases: Vec<Case> = testing::cases("moves.toml");
    let mut faults = Vec::new();

    for case in &cases {
        let found = rewrites(&case.file, &case.source);
        let has = |name: &String| found.iter().any(|own| own.move_name == name);

        faults.extend(
            case.applies
                .iter()
                .filter(|name| !has(name))
                .map(|name| format!("no {name} in:\n{}", case.source)),
        );
        faults.extend(
            case.refused
                .iter()
                .filter(|name| has(name))
                .map(|name| format!("{name} in:\n{}", case.source)),
        );

        for own in &found {
            if let Some(Err(log)) = passes(&case.file, &own.text) {
                faults.push(format!("{} makes:\n{log}", own.move_name));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));

    let tried = cases.iter().flat_map(|case| &case.applies).collect_vec();
    for of_move in all() {
        assert!(
            tried.iter().any(|name| *name == of_move.name),
            "no case has {}",
            of_move.name
        );
    }
}

#[test]
fn a_patch_keeps_the_line_endings_of_its_file() {
    for case in testing::cases::<Case>("moves.toml") {
        let with_returns = |text: &str| text.replace('\n', "\r\n");

        let plain = rewrites(&case.file, &case.source);
        let of_windows = rewrites(&case.file, &with_returns(&case.source));

        assert_eq!(
            of_windows.iter().map(|own| &own.text).collect_vec(),
            plain
                .iter()
                .map(|own| with_returns(&own.text))
                .collect_vec()
                .iter()
                .collect_vec()
        );
    }
}
