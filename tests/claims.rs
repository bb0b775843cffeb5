//! What is said of a finding follows from its runs: no false "fixed", "gone" or sentence.

mod common;

use common::*;
use serde_json::{Value, json};

fn built(program: &str) -> Row {
    row(program).with("stage", "build").with("exit", 0)
}

#[test]
fn a_release_that_cannot_be_ordered_is_never_taken_for_an_old_one() {
    for version in ["trunk", "main", "3f9a1c2e", "nightly-2026-10-01"] {
        let site = Site::with(&[ice("t", "f").version(version), pass("t").version("14.2.0")]);
        assert_lacks(&site.ok("show t"), "fixed in");

        site.ok("mark t fixed --in 14.2.0");
        assert_eq!(site.field("t", "status"), "regressed", "{version}");
    }
}

#[test]
fn a_fix_on_trunk_holds_until_trunk_fails() {
    let site = Site::with(&[ice("t", "f").version("14.2.0"), pass("t").version("trunk")]);
    site.ok("mark t fixed --in trunk");
    assert_contains(&site.ok("show t"), "verified: trunk passes");

    site.append("results/rows.jsonl", &[ice("t", "f").version("trunk")]);
    assert_eq!(site.field("t", "status"), "regressed");
}

#[test]
fn a_gate_fails_unless_it_has_read_everything() {
    let site = Site::new();
    site.append("old/a.jsonl", &[pass("t")]);
    site.append("good/a.jsonl", &[pass("t")]);
    site.write("empty/.keep", "");
    site.write("torn/a.jsonl", format!("{}\n{{\"program\": \n", pass("t")));
    site.append(
        "spoiled/a.jsonl",
        &[row("t").with("outcome", "environment")],
    );

    for command in ["summary", "list"] {
        let gate =
            |new: &str, old: &str| format!("{command} {new} --baseline {old} --fail-on regression");
        site.ok(&gate("good", "old"));
        for bad in ["empty", "torn", "spoiled"] {
            site.complaints(&gate(bad, "old"));
            site.complaints(&gate("good", bad));
        }
    }
}

#[test]
fn building_counts_against_a_failure_of_the_build_and_no_other() {
    let on_host = pass("t").with("stdout", "[OMPVV_RESULT: t.c] Test passed on the host.");

    assert_eq!(change(built("t"), ice("t", "f")), "regression");
    assert_eq!(change(ice("t", "f"), built("t")), "gone");
    assert_eq!(change(ice("t", "f"), on_host), "gone");

    assert_eq!(change(built("t"), wrong("t")), "new");
    assert_eq!(change(wrong("t"), built("t")), "not-run");
    assert_eq!(
        change(ice("t", "f"), row("t").with("outcome", "no-verdict")),
        "not-run"
    );
}

fn change(before: Row, now: Row) -> String {
    let site = Site::new();
    site.append("old/a.jsonl", &[before]);
    site.append("new/a.jsonl", &[now]);
    site.field("t new --baseline old", "change")
}

#[test]
fn a_build_is_never_shown_as_a_pass() {
    let site = Site::with(&[
        ice("t", "f"),
        built("t").version("13"),
        built("t").version("14"),
        ice("t", "f").version("14"),
    ]);

    assert_eq!(site.cell("t", "GCC 13", "H100"), "unknown (builds)");
    assert_eq!(site.cell("t", "GCC 14", "H100"), "unknown (runs disagree)");
    assert_contains(&site.field("t", "summary"), "GCC 13 builds it");
}

#[test]
fn a_row_needs_neither_stage_nor_exit_status() {
    let crash = "t.c:9:5: internal compiler error: in f, at omp-low.cc:806";
    let rows = [
        row("crash").with("stderr", crash).json,
        row("refusal")
            .with("stderr", "t.c:1:2: error: expected ';'")
            .with("exit", 1)
            .json,
        row("own-words")
            .with("stderr", "error: bad input")
            .with("exit", 1)
            .json,
    ];
    let site = Site::new();
    site.write("a.json", format!("{:#}", json!(rows)));
    site.write(
        "b.json",
        format!("{:#}", json!([row("stated").with("outcome", "ice").json])),
    );

    assert_eq!(
        site.column("runs", "outcome"),
        ["ice", "rejected", "run-error", "ice"]
    );
}

#[test]
fn a_few_programs_do_not_speak_for_all() {
    let mut rows = Vec::new();
    for program in ["a", "b", "c", "d"] {
        rows.push(ice(program, "f").version("11"));
    }
    rows.extend([pass("a"), pass("b"), wrong("c"), wrong("d")]);
    rows.extend([ice("a", "f").version("13"), pass("b").version("13")]);
    rows.push(pass("a").compiler("Clang").version("19"));
    let site = Site::with(&rows);

    let shown = site.first_object(&format!(
        "show {}",
        site.column("list --filter outcome:ice", "id")[0]
    ));
    let sentence = shown["summary"].as_str().unwrap();
    assert_contains(sentence, "fail on H100 (1 to 4 of 4 programs)");
    assert_contains(
        sentence,
        "GCC 12.2.0 passes with 2 of 4 programs, while 2 fail another way",
    );
    assert_contains(sentence, "Clang 19 passes (1 of 4 programs tried)");

    // The wrong answers of c and d each have a message of their own.
    assert_eq!(shown["messages"].as_array().unwrap().len(), 3);
}

#[test]
fn a_few_changed_programs_do_not_speak_for_those_that_pass() {
    let site = Site::new();
    site.append(
        "old/a.jsonl",
        &[ice("a", "f"), ice("b", "f"), ice("c", "f")],
    );
    site.append("new/a.jsonl", &[pass("a"), pass("b"), wrong("c")]);

    let sentence = site.field("a new --baseline old", "summary");
    assert_contains(&sentence, "1 now fail another way and 2 now pass");
}

#[test]
fn a_control_of_two_programs_gives_the_same_findings_in_any_order() {
    let mut rows = vec![
        wrong("a"),
        pass("b"),
        wrong("c").control_of("b"),
        wrong("c").control_of("a"),
    ];
    let forwards = Site::with(&rows).ok("list");

    rows.reverse();
    assert_eq!(Site::with(&rows).ok("list"), forwards);
}

#[test]
fn host_only_needs_a_pass_on_a_gpu_and_no_failure_there() {
    let is_host_only = |on_gpu: Row| {
        let site = Site::with(&[wrong("t").gpu("host"), on_gpu]);
        site.column("list --filter gpu:host", "host_only") == ["true"]
    };

    assert!(is_host_only(pass("t")));
    assert!(!is_host_only(pass("other")));
    assert!(!is_host_only(pass("t").compiler("Clang")));
    assert!(!is_host_only(ice("t", "f")));
}

#[test]
fn a_draft_uses_the_simplest_cell_and_claims_no_other_folder_for_one_run() {
    let site = Site::with(&[ice("t", "f"), ice("t", "f").gpu("host").with("env", "b")]);

    let draft = site.ok("report t");
    assert_contains(&draft, "ICE in f with offloading off");
    assert_contains(&draft.replace('\n', " "), "It fails in 1 of 1 run.");
    assert_contains(
        &site.ok("report t --target H100"),
        "when offloading to H100",
    );
}

#[test]
fn a_regression_names_its_programs_and_says_if_it_is_flaky() {
    let site = Site::new();
    site.append(
        "old/a.jsonl",
        &[pass("a"), ice("b", "f"), pass("c"), pass("d")],
    );
    site.append(
        "new/a.jsonl",
        &[ice("a", "f"), ice("b", "f"), wrong("c"), pass("c")],
    );

    let summary = site.ok("summary new --baseline old");
    assert_contains(&summary, "f; regressed: a\n");
    assert_contains(&summary, "c: wrong answer (in some runs only)");
    assert_contains(&summary, "The pass rate is 25%, and was 75%.");

    assert_eq!(
        site.field("b new --baseline old", "regressed_programs"),
        r#"["a"]"#
    );
    assert_eq!(
        site.column("list new --filter is:flaky", "title"),
        ["c: wrong answer"]
    );
}

#[test]
fn a_whole_label_matches_only_itself() {
    let nvhpc = |program, version, gpu| wrong(program).compiler("NVHPC").version(version).gpu(gpu);
    let site = Site::with(&[
        nvhpc("a", "25.1", "A10"),
        nvhpc("b", "25.11", "A100"),
        nvhpc("c", "25.1.2", "A10G"),
    ]);
    let programs = |filter: &str| {
        site.column(&format!("list --filter '{filter}'"), "programs")
            .concat()
            .replace(['"', '[', ']'], "")
    };

    assert_eq!(programs(r#"compiler:"NVHPC 25.1""#), "a");
    assert_eq!(programs("gpu:A10"), "a");
    assert_eq!(programs("compiler:nvhpc-25"), "abc");
    assert_eq!(programs("gpu:A1"), "");

    assert_contains(
        &site.error("list --filter version:19"),
        "version: is not one of compiler:",
    );
    assert_eq!(programs(r#""version:19""#), "");
}

#[test]
fn a_clean_log_is_no_failure() {
    let site = Site::new();
    let outcome = |log: &str| {
        site.write("log", log);
        let output = site.bash(&format!("{BINARY} explain --json <log"));
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["outcome"].clone()
    };

    assert_eq!(outcome(""), "no-verdict");
    assert_eq!(
        outcome("+ gcc t.c\n+ ./a.out\nsum is 100\n0 errors\n"),
        "no-verdict"
    );
    assert_eq!(outcome("RESULT check=fail\n"), "wrong-answer");
    assert_eq!(outcome("acme: cannot lower this loop\n"), "rejected");
}

#[test]
fn a_build_systems_own_files_are_no_problem() {
    let site = Site::with(&[pass("p")]);
    let database = json!([{"directory": "/b", "command": "cc t.c", "file": "t.c"}]);
    site.write("build/compile_commands.json", format!("{database:#}"));

    site.ok("check");
    assert_contains(&site.ok("check --passed-over"), "a build system's own file");
}

#[test]
fn a_suites_sources_and_variables_are_found() {
    let site = Site::with(&[wrong("acc_copyin.c:T2").with("build", "gcc {source}")]);
    site.write("suite/Tests/acc_copyin.c", "int found;\n");
    assert_contains(
        &site.ok("recipe acc_copyin.c:T2 --source-root suite"),
        "int found;",
    );

    let report = json!([{
                "Test name": "test_omp_num_teams_env_2.c",
                "Test path": "tests/5.1/test_omp_num_teams_env_2.c",
                "Compiler name": "amdclang 19.0.0",
                "Compiler command": "amdclang -fopenmp",
                "Compiler result": "PASS",
                "Runtime result": "FAIL",
                "Runtime output": "FAIL. exit code: 1",
    }]);
    site.write("vv/results.json", format!("{report:#}"));
    let commands = site.ok("recipe test_omp_num_teams_env_2.c vv --commands");
    assert_contains(&commands, "OMP_NUM_TEAMS=2 ./repro");
    assert_eq!(site.column("runs vv", "toolchain"), ["ROCm (LLVM 19.0.0)"]);
}
