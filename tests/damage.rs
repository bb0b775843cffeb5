//! Files as they really arrive, and files that are broken.

mod common;

use common::*;
use flate2::{Compression, write::GzEncoder};
use rustix::fs::{CWD, Mode};
use serde_json::{Value, json};
use std::{io::Write, os::unix::fs::symlink};

#[test]
fn untidy_files_read_as_a_clean_one_does() {
    let a = wrong("a").to_string();
    let b = wrong("b").to_string();

    let from_windows = format!("\u{feff}{a}\r\n\r\n  \r\n{b}");
    check_file("A.JSONL", from_windows, &[]);
    check_file("a.json", format!("{a}\n{b}\n"), &[]);

    let joined_archives = [gzip(&format!("{a}\n")), gzip(&b)].concat();
    check_file("a.ndjson.gz", joined_archives, &[]);

    let respelled = wrong("a").compiler(" gcc ").gpu("h100 ").with("exit", "0");
    check_file("a.jsonl", format!("{respelled}\n{b}\n"), &[]);
}

#[test]
fn what_scripts_write_for_json_is_read() {
    check_extra_fields(br#""seconds":NaN,"x":-Infinity"#);
    check_extra_fields(br#""stderr":"\udce9 \ud83d\ude00 \\ud800""#);
    check_extra_fields(b"\"stderr\":\"caf\xe9\t\"");
    check_extra_fields(br#""signal":null,"timed_out":"False","time":1766676892"#);
}

#[test]
fn a_bad_line_is_named_and_costs_no_other_row() {
    let a = wrong("a").to_string();
    let b = wrong("b").to_string();

    let torn = &a[..30];
    let with_scheduler_output = format!("srun: job 7 queued\n{a}\n{torn}\n{b}\n");
    check_file("a.jsonl", with_scheduler_output, &[1, 3]);
    check_file("a.jsonl", format!("{a}\n{torn}{b}\n"), &[2]);
    check_file("a.jsonl", format!("{a}\n{b}\n{torn}"), &[3]);
    check_file("a.jsonl", format!("{a}\n{b}\n\0\0\0"), &[3]);

    let nameless = json!({"compiler": "GCC", "exit": 1});
    let note = json!({"note": 1});
    check_file(
        "a.jsonl",
        format!("{a}\n{nameless}\n{note}\n{b}\n"),
        &[2, 3],
    );

    let bad_exit = row("c").with("exit", "bad");
    check_file("a.jsonl", format!("{a}\n{bad_exit}\n{b}\n"), &[2]);

    let too_deep = "[".repeat(100_000);
    let too_long = "x".repeat(33 << 20);
    check_file(
        "a.jsonl",
        format!("{a}\n{too_deep}\n{too_long}\n{b}\n"),
        &[2, 3],
    );
}

#[test]
fn a_release_written_as_a_number_keeps_its_digits() {
    let site = Site::new();
    site.write(
        "a.jsonl",
        r#"{"program":"a","compiler":"NVHPC","version":25.10,"exit":1}"#,
    );
    assert_eq!(site.column("runs", "toolchain"), ["NVHPC 25.10"]);
}

#[test]
fn indented_rows_are_read_from_a_json_file() {
    let first = wrong("a").json;
    let second = ice("b", "f").json;
    let stream = format!("{first:#}\n{second:#}\n");

    let site = Site::new();
    site.write("array.json", format!("{:#}", json!([first, second])));
    site.write("stream.json", &stream);
    site.write("stream.jsonl", &stream);

    for file in ["array.json", "stream.json"] {
        let outcomes = site.column(&format!("runs {file}"), "outcome");
        assert_eq!(outcomes, ["wrong-answer", "ice"]);

        let shown = site.ok(&format!("show b {file}"));
        assert_contains(&shown, "internal compiler error: in f");
    }

    let second_starts_at = format!("{first:#}").lines().count() + 1;
    assert_eq!(
        site.objects("runs stream.json")[1]["line"],
        second_starts_at
    );

    let problems = site.complaints("check stream.jsonl");
    assert_contains(&problems, "stream.jsonl:1: rows have to be one to a line");
}

#[test]
fn odd_files_neither_hang_nor_hide_the_rest() {
    let site = Site::with(&[wrong("a")]);
    rustix::fs::mkfifoat(CWD, site.path("results/pipe.jsonl"), Mode::RWXU).unwrap();
    symlink(site.path("results"), site.path("results/loop")).unwrap();
    symlink("gone", site.path("results/dangling.jsonl")).unwrap();
    site.write("results/cut.jsonl.gz", &gzip(&wrong("b").to_string())[..20]);
    site.write("results/lit.json", r#"{"__version__": [23], "tests": ["#);
    site.write("results/notes.jsonl", "{\"note\":1}\n".repeat(500));
    site.write("results/noise.jsonl", "noise\n".repeat(5000));

    assert_eq!(site.column("runs", "program"), ["a"]);

    let problems = site.complaints("check");
    assert_contains(&problems, "pipe.jsonl");
    assert_contains(&problems, "dangling.jsonl");
    assert_contains(&problems, "cut.jsonl.gz");
    assert_contains(&problems, "lit.json:1: the report is unfinished");
    assert_contains(&problems, "4,800 more lines");

    assert_lacks(&problems, "notes.jsonl");
    assert_contains(&site.ok("check --passed-over"), "notes.jsonl");
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let site = Site::with(&vec![wrong("a"); 3000]);
    let mut runs = site.start("runs");
    drop(runs.stdout.take());

    let output = runs.wait_with_output().unwrap();
    assert!(output.status.success());
    assert_eq!(text(&output.stderr), "");
}

#[test]
fn control_codes_never_get_out() {
    let codes = "\x1b]52;c;aGk=\x07\x1b[2J\u{9b}2J";
    let row = ice(&format!("p{codes}"), &format!("f{codes}"))
        .gpu(codes)
        .with("build", codes)
        .with("run", codes);
    let site = Site::with(&[row]);
    let id = site.first_finding_id();

    let commands = [
        "list",
        "list --json",
        "runs",
        "summary",
        "show ID --full",
        "report ID",
        "recipe ID",
        "explain ID",
        "diff ID ID",
        "rerun ID",
    ];
    for command in commands {
        let output = site.run(&command.replace("ID", &id));
        let printed = text(&output.stdout) + &text(&output.stderr);
        assert!(!printed.contains(['\x1b', '\x07', '\u{9b}']), "{command}");
    }
}

const THEME: &str = ".home/.config/offtriage/theme.toml";
const KEYMAP: &str = ".home/.config/offtriage/keymap.toml";

#[test]
fn settings_saved_on_windows_work() {
    let site = Site::with(&[wrong("a").with("gpu", Value::Null)]);
    let config = "\u{feff}[[label]]\r\npath = 'results'\r\ngpu = 'A100'\r\n";
    site.write(".offtriage/config.toml", config);
    site.write(THEME, b"\xef\xbb\xbf# caf\xe9\r\nfails = 'bold blue'\r\n");

    site.ok("check");
    assert_eq!(site.column("runs", "target"), ["A100"]);
}

#[test]
fn mistakes_in_settings_are_named_by_line() {
    let site = Site::with(&[wrong("a")]);
    site.write(THEME, "fails = 'blod'\nfalis = 'red'\n");
    site.write(KEYMAP, "\nx = 'explode'\nctrl-nothing = 'up'\n");

    let problems = site.complaints("check");
    assert_contains(&problems, "theme.toml:1: fails:");
    assert_contains(&problems, "theme.toml:2: falis:");
    assert_contains(&problems, "keymap.toml:2: x:");
    assert_contains(&problems, "keymap.toml:3: ctrl-nothing:");
}

/// The file has to give the wrong answers of `a` and `b`, and a problem for each bad line.
#[track_caller]
fn check_file(name: &str, content: impl AsRef<[u8]>, bad_lines: &[u32]) {
    let clean = Site::with(&[wrong("a"), wrong("b")]);
    let site = Site::new();
    site.write(name, content);

    assert_eq!(site.ok("list"), clean.ok("list"));
    assert_eq!(site.cell("a", "GCC 12.2.0", "H100"), "fails");

    let problems = if bad_lines.is_empty() {
        site.ok("check")
    } else {
        site.complaints("check")
    };
    let named_lines: Vec<u32> = problems
        .lines()
        .filter_map(|problem| problem.split(':').nth(1)?.parse().ok())
        .collect();
    assert_eq!(named_lines, bad_lines, "{problems}");
}

/// These fields at the end of a row have to do no harm.
#[track_caller]
fn check_extra_fields(fields: &[u8]) {
    let mut content = wrong("a").to_string().into_bytes();
    content.pop();
    content.push(b',');
    content.extend(fields);
    content.extend(format!("}}\n{}", wrong("b")).bytes());

    check_file("a.jsonl", content, &[]);
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).expect("memory");
    encoder.finish().expect("memory")
}

#[test]
fn what_would_take_gigabytes_is_refused_or_cut() {
    let site = Site::with(&[wrong("t").with("stderr", "a\n".repeat(200_010))]);
    site.write(
        "results/wide.jsonl",
        format!("{{\"x\":[{}0]}}\n", "0,".repeat(200_001)),
    );

    assert_contains(
        &site.complaints("check results"),
        "wide.jsonl:1: not a row, and with more than 200,000 values",
    );
    assert_contains(&site.ok("show t results --full"), "[10 lines left out]");
}
