//! Grouping, cells, filters and comparison, through the commands.

mod common;
use common::*;
use serde_json::json;

#[test]
fn a_cause_joins_programs_and_a_symptom_does_not() {
    let clang = json!({"compiler": "Clang"});
    let site = Site::with(&[
        row("a", &[ice("f")]),
        row("b", &[ice("f")]),
        row("a", &[wrong(), on("11")]),
        row("b", &[wrong(), on("11")]),
        row("b", &[wrong(), on("10")]),
        row("b", &[wrong(), clang]),
    ]);
    assert_eq!(
        site.field("list", "title"),
        [
            "a: wrong answer",
            "b: wrong answer [Clang]",
            "b: wrong answer [GCC]",
            "f"
        ]
    );
    assert!(site.expect(2, "show b").contains("fits 3 findings"));
}

#[test]
fn what_a_later_release_has_mended_comes_after_what_still_fails() {
    let site = Site::with(&[
        row("mended", &[wrong(), on("11")]),
        row("mended", &[pass(), on("12")]),
        row("not-retried", &[wrong(), on("11")]),
        row("not-retried", &[pass(), on("12"), json!({"gpu": "A100"})]),
        row("still", &[ice("f"), on("12")]),
    ]);
    assert_eq!(
        site.field("list", "title"),
        ["not-retried: wrong answer", "f", "mended: wrong answer"]
    );
}

#[test]
fn a_title_has_the_shortest_unique_end_of_a_path() {
    let site = Site::with(&[
        row("5.0/loop/t.c", &[wrong()]),
        row("5.1/loop/t.c", &[pass()]),
        row("5.1/map/u.c", &[wrong()]),
    ]);
    assert_eq!(
        site.field("list", "title"),
        ["5.0/loop/t.c: wrong answer", "u.c: wrong answer"]
    );
}

#[test]
fn only_the_same_variant_and_source_can_pass_for_a_failure() {
    let hash = |hash: &str| json!({"source_hash": hash});
    let site = Site::with(&[
        row("p", &[wrong(), hash("aa")]),
        row("p", &[pass(), hash("aa"), json!({"variant": "O0"})]),
        row("p", &[pass(), hash("bb")]),
        row("p", &[pass(), on("13"), hash("bb")]),
        row(
            "p",
            &[pass(), on("14"), hash("aa"), json!({"variant": "O0"})],
        ),
        row("p", &[pass(), on("15"), hash("aa")]),
        row("p", &[pass(), on("16"), hash("aa")]),
        row("p", &[wrong(), on("16"), hash("aa")]),
        row(
            "p",
            &[
                on("17"),
                json!({"stage": "build", "exit": 127, "build_log": "sh: 1: gcc: not found"}),
            ],
        ),
        row("other", &[pass(), on("18")]),
        row("other", &[pass(), on("19"), json!({"gpu": "MI300A"})]),
    ]);
    for (version, state) in [
        ("12.2.0", "fails"),
        ("13", "unknown (only an edited program passes)"),
        ("14", "unknown (only another variant passes)"),
        ("15", "correct"),
        ("16", "unknown (runs disagree)"),
        ("17", "unknown (environment)"),
        ("18", "unknown (not run)"),
        ("19", "n/a"),
    ] {
        assert_eq!(site.cell("p", &format!("GCC {version}"), "H100"), state);
    }
    assert_eq!(
        site.cell("p --variant O0", "GCC 13", "H100"),
        "unknown (not run)"
    );
    assert_eq!(
        site.field("list --view setup", "title"),
        ["gcc: command not found"]
    );
}

#[test]
fn the_sentence_claims_no_more_than_the_cells_do() {
    let a100 = || json!({"gpu": "A100"});
    let site = Site::with(&[
        row("p", &[wrong(), on("10")]),
        row("p", &[wrong(), on("10"), a100()]),
        row("p", &[wrong(), on("11")]),
        row("p", &[pass(), on("11"), a100()]),
        row("p", &[wrong(), on("12")]),
        row("p", &[pass(), on("12")]),
        row("p", &[pass(), on("12"), a100()]),
        row("p", &[pass(), on("13")]),
        row("q", &[wrong(), on("10"), a100()]),
        row("q", &[wrong(), on("11")]),
        row("q", &[pass(), on("12")]),
    ]);
    let shown = site.ok("show p");
    let sentence = "GCC 10 fails on A100 and H100; GCC 11 fails on H100, not on A100; GCC 12 sometimes fails on H100, not on A100; GCC 13 passes.";
    assert!(
        shown.contains(sentence) && shown.contains("fixed in 13"),
        "{shown}"
    );
    assert!(
        !site.ok("show q").contains("fixed in"),
        "nothing has passed on the A100"
    );
}

#[test]
fn a_control_counts_only_when_it_fails_another_way() {
    let control = |of: &str| json!({"control_of": of});
    let site = Site::with(&[
        row("a", &[ice("f")]),
        row("a-control", &[ice("f"), control("a")]),
        row("a-control", &[pass(), on("13"), control("a")]),
        row("b", &[wrong()]),
        row("b-same", &[wrong(), control("b")]),
        row("b-other", &[ice("g"), control("b")]),
    ]);
    assert_eq!(
        site.field("list", "programs"),
        [r#"["b"]"#, r#"["a"]"#, r#"["b-other"]"#]
    );
    assert_eq!(site.cell("a", "GCC 13", "H100"), "unknown (not run)");
}

#[test]
fn filters() {
    let site = Site::with(&[
        row(
            "tile",
            &[wrong(), json!({"lang": "fortran", "model": "openacc"})],
        ),
        row(
            "scan",
            &[
                ice("expand_scan"),
                json!({"compiler": "Clang", "gpu": "MI250X", "lang": "c"}),
            ],
        ),
        row("scan", &[ice("expand_scan"), json!({"lang": "c"})]),
    ]);
    site.ok("mark tile legal");
    for (filter, titles) in [
        ("compiler:clang", vec!["expand_scan"]),
        ("-compiler:clang", vec!["tile: wrong answer"]),
        ("compiler:clang gpu:h100", vec![]),
        (
            "compiler:gcc-12 outcome:ice outcome:wrong",
            vec!["tile: wrong answer", "expand_scan"],
        ),
        ("lang:c", vec!["expand_scan"]),
        ("model:acc is:legal", vec!["tile: wrong answer"]),
        ("!is:legal", vec!["expand_scan"]),
        ("omp-low", vec!["expand_scan"]),
        ("expscan", vec!["expand_scan"]),
    ] {
        assert_eq!(
            site.field(&format!("list --filter '{filter}'"), "title"),
            titles,
            "{filter}"
        );
    }
    assert!(
        site.expect(2, "list --filter is:blue")
            .contains("not one of")
    );
}

#[test]
fn changes_against_a_baseline() {
    let (site, hash) = (Site::new(), |hash: &str| json!({"source_hash": hash}));
    let source = json!({"source": "t.c"});
    site.append(
        "old/a.jsonl",
        &[
            row("came-back", &[wrong(), on("10")]),
            row("came-back", &[pass(), on("11")]),
            row("still", &[pass(), on("10")]),
            row("still", &[wrong(), on("11")]),
            row("edited", &[wrong(), hash("aa")]),
            row("edited-file", &[wrong(), source.clone()]),
            row("no-verdict", &[wrong()]),
            row("other-gpu", &[wrong()]),
            row("healed", &[wrong()]),
        ],
    );
    site.append(
        "new/a.jsonl",
        &[
            row("came-back", &[wrong()]),
            row("still", &[wrong()]),
            row("edited", &[pass(), hash("bb")]),
            row("edited-file", &[pass(), source]),
            row("no-verdict", &[json!({"outcome": "environment"})]),
            row("other-gpu", &[pass(), json!({"gpu": "A100"})]),
            row("healed", &[pass(), on("13")]),
        ],
    );
    site.write("old/t.c", "before");
    site.write("new/t.c", "after");
    for (program, change) in [
        ("came-back", "regression"),
        ("still", "unchanged"),
        ("edited", "not-run"),
        ("edited-file", "not-run"),
        ("no-verdict", "not-run"),
        ("other-gpu", "not-run"),
        ("healed", "gone"),
    ] {
        assert_eq!(
            site.of(&format!("{program} new --baseline old"), "change"),
            change,
            "{program}"
        );
    }
    assert!(
        site.expect(
            1,
            "summary new --baseline old --fail-on regression --format markdown"
        )
        .contains("## Regressions")
    );
    assert_eq!(
        site.field(
            "summary old --baseline old --fail-on regression,new",
            "runs"
        ),
        ["9"]
    );
    assert!(
        site.ok("diff healed healed new --baseline old")
            .contains("+ RESULT ran_on_host=0 check=pass")
    );
}

#[test]
fn the_curated_sample_reads_as_its_pages_do() {
    let site = Site::new();
    let finding = format!(
        "catalog/cce-flang-allocate-in-target-crash {}/sample-results --state .offtriage",
        env!("CARGO_MANIFEST_DIR")
    );
    let shown = site.json(&format!("show {finding}")).remove(0);
    assert_eq!(shown["matrix"].as_array().map(Vec::len), Some(8 * 7));
    assert_eq!(shown["legality"], "legal");
    assert_eq!(
        shown["messages"][0]["cells"].as_array().map(Vec::len),
        Some(12)
    );
    assert_eq!(shown["messages"][1]["state"], "fails-differently");
    assert!(
        shown["programs"]
            .to_string()
            .contains("omp52-w-allocate-in-device")
    );
    let published = "module load cce/19.0.0 craype-accel-amd-gfx90a rocm/6.4.3\nmodule unload cray-mpich\nftn -fopenmp -O2 repro.f90 -o repro\nHSA_XNACK=0 OMP_TARGET_OFFLOAD=mandatory ./repro\n";
    assert_eq!(
        site.ok(&format!(
            "recipe {finding} --commands --toolchain 'CCE 19.0.0' --target MI250X"
        )),
        published
    );
    assert!(
        site.ok(&format!("recipe {finding}"))
            .contains(". /etc/profile")
    );
}

#[test]
fn explain_reads_a_log_from_standard_input() {
    let site = Site::new();
    site.write(
        "log",
        "libgomp: cuCtxSynchronize error: an illegal memory access was encountered\n",
    );
    let done = site
        .command("explain")
        .stdin(std::fs::File::open(site.path("log")).expect("a log"))
        .output()
        .expect("it runs");
    assert!(String::from_utf8_lossy(&done.stdout).contains("libgomp-cuda-error"));
}
