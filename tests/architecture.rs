//! Holds the rules of `docs/architecture.md` by reading the source.

use regex::Regex;
use std::{collections::HashMap, fs, path::Path};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");

/// A layer may import only the layers before it.
const LAYERS: [&str; 30] = [
    "text",
    "parallel",
    "model",
    "toolchain",
    "watch",
    "source",
    "config",
    "signature",
    "marks",
    "formats",
    "index",
    "findings",
    "diagnosis",
    "exec",
    "trial",
    "site",
    "campaign",
    "lab",
    "rerun",
    "recheck",
    "run",
    "capture",
    "experiments",
    "workaround",
    "reduce",
    "doctor",
    "report",
    "view",
    "investigate",
    "tui",
];

/// These each choose trials for one job, and import none of each other.
fn jobs() -> &'static [&'static str] {
    let position = |name| {
        LAYERS
            .iter()
            .position(|&layer| layer == name)
            .expect("a layer")
    };
    &LAYERS[position("rerun")..=position("report")]
}

/// The top layer, which may import any other and which none imports.
const COMMANDS: &str = "cli";

#[test]
fn every_folder_is_a_layer() {
    for entry in fs::read_dir(SOURCE).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let is_known = LAYERS.contains(&name)
            || [COMMANDS, "lib", "main", "testing", "fuzzing"].contains(&name);
        assert!(is_known, "add {name} to LAYERS and to docs/architecture.md");
    }
}

#[test]
fn imports_go_one_way() {
    for (height, layer) in LAYERS.iter().enumerate() {
        let allowed = &LAYERS[..=height];
        for file in files_of(layer) {
            for import in imported_layers(&file.code) {
                assert!(
                    allowed.contains(&import.as_str()),
                    "{} imports {import}, which is above it",
                    file.name
                );
            }
        }
    }
}

#[test]
fn the_jobs_know_nothing_of_each_other() {
    for job in jobs() {
        for file in files_of(job) {
            let mut imports = imported_layers(&file.code).into_iter();
            let other = imports.find(|import| import != job && jobs().contains(&import.as_str()));
            assert_eq!(other, None, "in {}", file.name);
        }
    }
}

#[test]
fn only_exec_starts_the_processes_of_a_trial() {
    for layer in LAYERS {
        // A capture follows the user's own build, and the screen lends its terminal to their editor.
        if !["exec", "capture", "tui"].contains(&layer) {
            assert_never_mentions(layer, &["process::Command", "Command::new("]);
        }
    }
}

#[test]
fn only_the_screen_and_the_commands_know_the_terminal() {
    for layer in LAYERS {
        if layer != "tui" {
            assert_never_mentions(layer, &["crossterm", "ratatui", "println!"]);
        }
    }
}

#[test]
fn the_index_the_findings_and_the_screens_logic_do_no_io() {
    let io = [
        "std::fs",
        " fs::",
        "std::process",
        "Command::new",
        "canonicalize",
    ];
    for folder in [
        "index",
        "findings",
        "diagnosis",
        "tui/panes",
        "tui/update",
        "tui/draw",
    ] {
        assert_never_mentions(folder, &io);
    }
}

#[test]
fn exec_knows_nothing_of_rows_or_findings() {
    let unwanted = ["formats", "index", "findings", "marks"];
    for file in files_of("exec") {
        for import in imported_layers(&file.code) {
            assert!(
                !unwanted.contains(&import.as_str()),
                "{} imports {import}",
                file.name
            );
        }
    }
}

#[test]
fn every_file_opens_with_its_job() {
    for file in files_of(".") {
        assert!(file.code.starts_with("//! "), "{}", file.name);
    }
}

#[test]
fn every_public_type_says_what_it_is_and_has_a_name_of_its_own() {
    let definition =
        Regex::new(r"(?m)^(?<above>.*)\n(?:\s*#\[[^\]]*\)?\]\n)*\s*pub(?:\(\w+\))? (?:struct|enum|trait|type) (?<name>[A-Z]\w*)")
            .unwrap();

    let mut files_by_name = HashMap::new();
    for file in files_of(".") {
        for found in definition.captures_iter(&file.code) {
            let name = found["name"].to_owned();
            let has_comment = found["above"].trim_start().starts_with("///");
            assert!(has_comment, "{name} in {} has no comment", file.name);

            let earlier = files_by_name.insert(name.clone(), file.name.clone());
            assert_eq!(earlier, None, "{name} is also in {}", file.name);
        }
    }
    assert!(files_by_name.contains_key("Trial"));
}

#[test]
fn imports_are_found_however_they_are_written() {
    let code = "use crate::{\n    model::{Run, Target},\n    text,\n};\nlet a = crate::view::b();";
    assert_eq!(imported_layers(code), ["model", "text", "view"]);
}

struct SourceFile {
    name: String,
    /// Without the tests at its end.
    code: String,
}

/// The product's own files in a module, which is a folder or one file. Tests may import anything.
fn files_of(module: &str) -> Vec<SourceFile> {
    let mut path = Path::new(SOURCE).join(module);
    if !path.is_dir() {
        path.set_extension("rs");
    }

    let mut files = Vec::new();
    collect_files(&path, &mut files);
    assert!(!files.is_empty(), "no code in src/{module}");
    files
}

fn collect_files(path: &Path, files: &mut Vec<SourceFile>) {
    if path.file_stem().is_some_and(|stem| stem == "tests") {
        return;
    }

    if path.is_dir() {
        for entry in fs::read_dir(path).expect("a folder") {
            collect_files(&entry.expect("an entry").path(), files);
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        let mut code = fs::read_to_string(path).expect("a source file");
        if let Some(tests_start) = code.find("#[cfg(test)]\nmod tests {") {
            code.truncate(tests_start);
        }
        let name = path.display().to_string();
        files.push(SourceFile { name, code });
    }
}

/// The first name of each path that starts at `crate`.
fn imported_layers(code: &str) -> Vec<String> {
    let path = Regex::new(r"\bcrate::(?:(?<single>\w+)|\{(?<group>[^;]*)\};)").expect("a pattern");
    let rest_of_path = Regex::new(r"::(\w+|\{[^{}]*\})").expect("a pattern");

    let mut layers = Vec::new();
    for found in path.captures_iter(code) {
        if let Some(single) = found.name("single") {
            layers.push(single.as_str().to_owned());
            continue;
        }

        // Each round takes away the innermost braces, until only the first names are left.
        let mut group = found["group"].to_owned();
        while rest_of_path.is_match(&group) {
            group = rest_of_path.replace_all(&group, "").into_owned();
        }
        for import in group.split(',') {
            let name = import.split_whitespace().next().unwrap_or_default();
            if !name.is_empty() {
                layers.push(name.to_owned());
            }
        }
    }
    layers
}

#[track_caller]
fn assert_never_mentions(folder: &str, unwanted: &[&str]) {
    for file in files_of(folder) {
        for word in unwanted {
            assert!(!file.code.contains(word), "{} has {word}", file.name);
        }
    }
}
