//! Files as they really arrive, and files that are broken.

mod common;
use common::*;
use serde_json::json;
use std::{fs, io::Write, os::unix::fs::symlink, process::Stdio};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer
        .write_all(bytes)
        .and_then(|()| packer.finish())
        .expect("packing")
}

#[test]
fn untidy_files_read_as_a_clean_one_does() {
    let (a, b) = (
        row("a", &[wrong()]).to_string(),
        row("b", &[wrong()]).to_string(),
    );
    let with = |extra: &[u8]| {
        [
            &a.as_bytes()[..a.len() - 1],
            b",",
            extra,
            b"}\n",
            b.as_bytes(),
        ]
        .concat()
    };
    let relabelled = a
        .replace("GCC", " gcc ")
        .replace("H100", "h100 ")
        .replace("\"exit\":0", "\"exit\":\"0\"");
    let cases: [(&str, Vec<u8>, &[u32]); 13] = [
        ("A.JSONL", format!("\u{feff}{a}\r\n\r\n  \r\n{b}").into(), &[]),
        ("a.ndjson.gz", [gzip(format!("{a}\n").as_bytes()), gzip(b.as_bytes())].concat(), &[]),
        ("a.json", format!("{a}\n{b}\n").into(), &[]),
        ("a.jsonl", with(br#""seconds":NaN,"x":-Infinity,"stderr":"\udce9 \ud83d\ude00 \\ud800""#), &[]),
        ("a.jsonl", with(b"\"stderr\":\"caf\xe9\t\",\"signal\":null,\"timed_out\":\"False\",\"time\":1766676892"), &[]),
        ("a.jsonl", format!("{relabelled}\n{b}\n").into(), &[]),
        ("a.jsonl", format!("srun: job 7 queued\n{a}\n{}\n{b}\n", &a[..30]).into(), &[1, 3]),
        ("a.jsonl", format!("{a}\n{}{b}\n", &a[..30]).into(), &[2]),
        ("a.jsonl", format!("{a}\n{b}\n{}", &a[..30]).into(), &[3]),
        ("a.jsonl", format!("{a}\n{b}\n\0\0\0").into(), &[3]),
        ("a.jsonl", format!("{a}\n{{\"compiler\":\"GCC\",\"exit\":1}}\n{{\"note\":1}}\n{b}\n").into(), &[2, 3]),
        ("a.jsonl", format!("{a}\n{}\n{b}\n", row("c", &[json!({"exit": "bad"})])).into(), &[2]),
        ("a.jsonl", format!("{a}\n{}\n{}\n{b}\n", "[".repeat(100_000), "x".repeat(33 << 20)).into(), &[2, 3]),
    ];
    let clean = Site::with(&[row("a", &[wrong()]), row("b", &[wrong()])]).ok("list");
    for (number, (name, content, bad_lines)) in cases.into_iter().enumerate() {
        let site = Site::new();
        site.write(name, content);
        assert_eq!(site.ok("list"), clean, "case {number}");
        assert_eq!(
            site.cell("a", "GCC 12.2.0", "H100"),
            "fails",
            "case {number}"
        );
        let problems = site.expect(i32::from(!bad_lines.is_empty()), "check");
        assert_eq!(
            problems
                .lines()
                .filter_map(|line| line.split(':').nth(1)?.parse().ok())
                .collect::<Vec<u32>>(),
            bad_lines,
            "case {number}: {problems}"
        );
    }
}

#[test]
fn a_release_written_as_a_number_keeps_its_digits() {
    let site = Site::new();
    site.write(
        "a.jsonl",
        r#"{"program":"a","compiler":"NVHPC","version":25.10,"exit":1}"#,
    );
    assert_eq!(site.field("runs", "toolchain"), ["NVHPC 25.10"]);
}

#[test]
fn odd_files_neither_hang_nor_hide_the_rest() {
    let site = Site::with(&[row("a", &[wrong()])]);
    rustix::fs::mkfifoat(
        rustix::fs::CWD,
        site.path("results/pipe.jsonl"),
        rustix::fs::Mode::RWXU,
    )
    .expect("a pipe");
    symlink(site.path("results"), site.path("results/loop"))
        .and(symlink("gone", site.path("results/dangling.jsonl")))
        .expect("links");
    site.write(
        "results/cut.jsonl.gz",
        &gzip(row("b", &[wrong()]).to_string().as_bytes())[..20],
    );
    site.write("results/lit.json", r#"{"__version__": [23], "tests": []}"#);
    site.write("results/notes.jsonl", "{\"note\":1}\n".repeat(500));
    site.write("results/noise.jsonl", "noise\n".repeat(5000));
    assert_eq!(site.field("runs", "program"), ["a"]);
    let problems = site.expect(1, "check");
    assert!(
        [
            "pipe.jsonl",
            "dangling.jsonl",
            "cut.jsonl.gz",
            "a lit report",
            "4,800 more lines"
        ]
        .iter()
        .all(|text| problems.contains(text)),
        "{problems}"
    );
    assert!(
        !problems.contains("notes.jsonl") && site.ok("check --passed-over").contains("notes.jsonl")
    );
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let site = Site::with(&vec![row("a", &[wrong()]); 3000]);
    let mut runs = site
        .command("runs")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("it starts");
    drop(runs.stdout.take());
    assert!(
        runs.wait_with_output()
            .is_ok_and(|done| done.status.success() && done.stderr.is_empty())
    );
}

#[test]
fn control_codes_never_get_out() {
    let codes = "\x1b]52;c;aGk=\x07\x1b[2J\u{9b}2J";
    let site = Site::with(&[row(
        &format!("p{codes}"),
        &[
            ice(&format!("f{codes}")),
            json!({"gpu": codes, "build": codes, "run": codes}),
        ],
    )]);
    let id = site.field("list", "id").remove(0);
    for command in [
        "list",
        "runs",
        "summary",
        "show ID --full",
        "report ID",
        "recipe ID",
        "explain ID",
        "diff ID ID",
        "rerun ID",
        "list --json",
    ] {
        let done = site.run(&command.replace("ID", &id));
        assert!(
            !String::from_utf8_lossy(&[done.stdout, done.stderr].concat())
                .contains(['\x1b', '\x07', '\u{9b}']),
            "{command}"
        );
    }
}

#[test]
fn settings_saved_on_windows_work_and_mistakes_are_named() {
    let site = Site::with(&[row("a", &[wrong(), json!({"gpu": null})])]);
    site.write(
        ".offtriage/config.toml",
        "\u{feff}[[label]]\r\npath = 'results'\r\ngpu = 'A100'\r\n",
    );
    site.write(
        ".home/.config/offtriage/theme.toml",
        b"\xef\xbb\xbf# caf\xe9\r\nfails = 'bold blue'\r\n",
    );
    site.ok("check");
    assert_eq!(site.field("runs", "target"), ["A100"]);
    site.write(
        ".home/.config/offtriage/theme.toml",
        "fails = 'blod'\nfalis = 'red'\n",
    );
    site.write(
        ".home/.config/offtriage/keymap.toml",
        "\nx = 'explode'\nctrl-nothing = 'up'\n",
    );
    let problems = site.expect(1, "check");
    assert!(
        [
            "theme.toml:1: fails:",
            "theme.toml:2: falis:",
            "keymap.toml:2: x:",
            "keymap.toml:3: ctrl-nothing:"
        ]
        .iter()
        .all(|text| problems.contains(text)),
        "{problems}"
    );
}

#[test]
fn a_broken_checkout_file_is_named_and_proves_nothing_correct() {
    let finding = "catalog/afar-flang-dist-schedule-chunk";
    for (file, content, state) in [
        (
            "data/vendor/checks/results-compact/tuolumne.b.jsonl.gz",
            "not gzip",
            "unknown (some evidence could not be read)",
        ),
        ("data/vendor/checks/cases.json", "[{", "unknown (not run)"),
        (
            "data/vendor/checks/cases.json",
            r#"[{"id": "afar-flang-dist-schedule-chunk", "finding": "catalog/afar-flang-dist-schedule-chunk.f90", "expect": "outre:("}]"#,
            "unknown (some evidence could not be read)",
        ),
        (
            "data/findings/reviews/catalog--afar-flang-dist-schedule-chunk.json",
            "{",
            "correct",
        ),
        ("catalog/local.yaml", "toolchains: [", "correct"),
    ] {
        let site = checkout();
        site.write(&format!("checkout/{file}"), content);
        assert!(site.expect(1, "check").contains(file), "{file}");
        assert_eq!(
            site.cell(finding, "CCE 19.0.0", "MI300A unified"),
            state,
            "{file}"
        );
    }
}

#[test]
fn a_checkout_follows_its_overlay_and_its_reviews_and_results_open_without_it() {
    let (site, finding) = (checkout(), "catalog/afar-flang-dist-schedule-chunk");
    site.ok("check");
    site.write(
        "checkout/catalog/local.yaml",
        "toolchains.yaml:\n  toolchains:\n    nvhpc: {version: 25.10}\n",
    );
    assert_eq!(
        site.cell(finding, "NVHPC 25.10", "A100 managed"),
        "fails-differently"
    );
    site.append(
        &format!("checkout/data/findings/{finding}.f90"),
        &[json!("edited")],
    );
    assert_eq!(site.of(finding, "legality"), "unreviewed");
    fs::rename(site.path("checkout/results"), site.path("results")).expect("a move");
    site.ok("check results");
    assert!(
        site.field("runs results", "toolchain")
            .contains(&"CCE 19".into())
    );
}

fn checkout() -> Site {
    let site = Site::new();
    let sample = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/sample-results/offtarget-reconstructed"
    );
    assert!(
        std::process::Command::new("cp")
            .args(["-R", sample])
            .arg(site.path("checkout"))
            .status()
            .is_ok_and(|status| status.success())
    );
    site
}

#[test]
fn rows_as_jq_writes_them_without_c_are_read_from_a_json_file() {
    let rows = [row("a", &[wrong()]), row("b", &[ice("f")])];
    let (site, pretty) = (Site::new(), rows.each_ref().map(|row| format!("{row:#}\n")));
    site.write("array.json", format!("{:#}", json!(rows)));
    site.write("stream.json", pretty.concat());
    site.write("stream.jsonl", pretty.concat());
    for file in ["array.json", "stream.json"] {
        assert_eq!(
            site.field(&format!("runs {file}"), "outcome"),
            ["wrong-answer", "ice"]
        );
        assert!(
            site.ok(&format!("show b {file}"))
                .contains("internal compiler error: in f")
        );
    }
    assert_eq!(
        site.field("runs stream.json", "line")[1],
        (pretty[0].lines().count() + 1).to_string()
    );
    assert!(
        site.expect(1, "check stream.jsonl")
            .contains("stream.jsonl:1: rows have to be one to a line")
    );
}
