//! The reports of DejaGnu, lit, JUnit and ReFrame, and plain logs, through the commands.

mod common;

use common::{Screen, Site, assert_contains, assert_lacks, pass, rejected};
use std::fs;

const REPORTS: [&str; 4] = ["libgomp.sum", "lit.json", "junit.xml", "reframe.json"];
const LOGS: [&str; 3] = ["parallel-make.log", "ninja.log", "job.out"];

const ICE: &str = "a.c:9:5: internal compiler error: in expand_scan, at omp-low.cc:8\n";

fn fixture(name: &str) -> String {
    let path = format!(
        "{}/tests/fixtures/harnesses/{name}",
        env!("CARGO_MANIFEST_DIR")
    );
    fs::read_to_string(path).expect("a fixture")
}

fn site_with(names: &[&str]) -> Site {
    let site = Site::new();
    for name in names {
        site.write(&format!("results/{name}"), fixture(name));
    }
    site
}

/// Each run as the end of its program's name, and its outcome.
fn outcomes(site: &Site, arguments: &str) -> Vec<String> {
    let mut outcomes = Vec::new();
    for run in site.objects(&format!("runs {arguments}")) {
        let program = run["program"]
            .as_str()
            .and_then(|name| name.rsplit('/').next());
        outcomes.push(format!(
            "{} {}",
            program.unwrap_or_default(),
            run["outcome"].as_str().unwrap_or_default()
        ));
    }
    outcomes
}

#[track_caller]
fn check(names: &[&str], expected: &str) -> Site {
    let site = site_with(names);
    assert_eq!(outcomes(&site, "results").join(", "), expected);
    site.ok("check results");
    site
}

#[test]
fn dejagnu_has_its_verdicts_in_the_summary_and_its_text_in_the_log() {
    let expected = "good.c pass, crash.c ice, wrong.c wrong-answer, hang.c timeout, known.c no-verdict, mended.c pass, skipped.c no-verdict";
    let site = check(&["libgomp.sum", "libgomp.log"], expected);

    let runs = site.objects("runs results");
    assert_eq!(runs[2]["toolchain"], "GCC 12.2.0");
    assert_eq!(runs[2]["variant"], "-m32 -O2");
    assert_eq!(runs[2]["target"], "nvptx-none");
    assert_eq!(runs[6]["target"], "host");

    assert_contains(&site.ok("show libgomp.c/wrong.c"), "FAIL: the sum is 9");
    assert_contains(
        &site.ok("recipe libgomp.c/crash.c --commands"),
        "/results/include -O2 -o ./repro",
    );
    assert_eq!(
        site.column("summary", "unexpected_passes"),
        [r#"["libgomp.c/mended.c"]"#]
    );
    assert_eq!(outcomes(&site, "results --logs").join(", "), expected);
}

#[test]
fn a_summary_alone_still_names_a_crash_and_compares_with_a_baseline() {
    let site = site_with(&["libgomp.sum"]);
    let old = fixture("libgomp.sum")
        .replace("FAIL: libgomp.c/wrong", "PASS: libgomp.c/wrong")
        .replace("failures\t4", "failures\t3");
    site.write("old/libgomp.sum", old);

    let regressions =
        "list results/libgomp.sum --baseline old/libgomp.sum --filter change:regression";
    assert_eq!(site.column(regressions, "title"), ["wrong.c: wrong answer"]);
    assert_contains(&site.ok("list results"), "expand_scan");
}

#[test]
fn a_summary_that_disagrees_with_its_totals_is_a_problem() {
    let site = Site::new();
    site.write(
        "a.sum",
        fixture("libgomp.sum").replace("failures\t4", "failures\t5"),
    );

    assert_contains(
        &site.complaints("check"),
        "has 4 FAIL lines, but its total says 5",
    );
}

#[test]
fn lit_is_read_in_each_of_its_layouts() {
    let expected = "good.c pass, refused.c rejected, wrong.c wrong-answer, crash.c crash, known.c no-verdict, mended.c pass, skipped.c no-verdict";
    let site = check(&["lit.json"], expected);

    let first = site.first_object("runs results");
    assert_eq!(first["toolchain"], "Clang 19");
    assert_eq!(first["target"], "nvptx64-nvidia-cuda");
    assert_eq!(first["variant"], "LTO");
    assert_eq!(
        site.ok("recipe offload/wrong.c --commands"),
        "clang-19 wrong.c -o ./repro\n./repro\n"
    );
}

#[test]
fn junit_is_read_with_each_writers_traps_and_no_entity_is_expanded() {
    let expected = "good pass, off no-verdict, crash crash, hang timeout, build ice, unbuilt environment, tests.known no-verdict, tests.mended pass, Sum.wrong wrong-answer";
    let site = check(&["junit.xml"], expected);

    assert_contains(&site.ok("show Sum.wrong"), "9 < 10 &big;");
}

#[test]
fn reframe_has_its_messages_in_the_files_that_it_names() {
    let site = site_with(&["reframe.json"]);
    site.write(
        "results/stage/gnu/refused/rfm_build.err",
        "t.c:3:13: error: expected an OpenMP directive\n",
    );
    site.write(
        "results/stage/gnu/refused/rfm_build.sh",
        "#!/bin/bash\nmodule load gcc\ngcc-12 -fopenmp t.c -o ./t\n",
    );

    let expected = "good pass, refused rejected, wrong wrong-answer, hang timeout, known no-verdict, skipped no-verdict";
    assert_eq!(outcomes(&site, "results").join(", "), expected);
    assert_eq!(site.first_object("runs results")["toolchain"], "GCC 12");
    assert_contains(
        &site.ok("recipe refused --commands"),
        "module load gcc\ngcc-12 -fopenmp t.c",
    );
}

#[test]
fn each_failure_of_a_log_is_a_run_with_its_own_lines() {
    check(
        &["parallel-make.log"],
        "third.c rejected, first.c ice, second timeout",
    );
    check(&["ninja.log"], "bad.c rejected");
    check(&["job.out"], "first.c ice, second.c ice, third.c crash");
}

#[test]
fn a_clean_log_has_no_failure_and_no_pass() {
    let site = Site::new();
    site.write(
        "slurm-1.out",
        "+ gcc t.c\nt.c:1:1: warning: x\n+ ./a.out\nerror: 1.2e-9\n0 errors, 0 failures\n",
    );

    assert_eq!(outcomes(&site, "."), ["slurm-1.out no-verdict"]);
}

#[test]
fn a_log_beside_other_results_gives_only_the_failures_that_they_lack() {
    let site = Site::with(&[pass("p")]);
    site.write("results/slurm-1.out", ICE);
    assert_eq!(outcomes(&site, "results"), ["p pass", "a.c ice"]);

    site.append("results/rows.jsonl", &[rejected("b.c", ICE)]);
    assert_eq!(outcomes(&site, "results"), ["p pass", "b.c ice"]);
    assert_eq!(
        outcomes(&site, "results --logs"),
        ["p pass", "b.c ice", "a.c ice"]
    );
    assert_eq!(outcomes(&site, "results/slurm-1.out"), ["a.c ice"]);
}

#[test]
fn a_growing_logs_failure_shows_until_the_campaigns_own_results_have_it() {
    let site = Site::new();
    site.write("results/slurm-1.out", "+ gcc a.c\n");
    let screen = Screen::open(&site, "results");
    screen.wait_for("No findings in 1 run");

    site.write("results/slurm-1.out", format!("+ gcc a.c\n{ICE}"));
    screen.wait_for("expand_scan");

    site.append("results/rows.jsonl", &[pass("p"), pass("q")]);
    screen.wait_for("3 runs  1 left to review");

    site.append("results/rows.jsonl", &[rejected("a.c", ICE), pass("r")]);
    screen.wait_for("4 runs  1 left to review");
}

#[test]
fn flags_label_only_what_the_results_do_not() {
    let site = site_with(&["junit.xml", "lit.json"]);
    assert_contains(&site.ok("show hang"), "--compiler");

    let runs = site.objects("runs --compiler CCE --release 19.0 --gpu MI300A");
    assert_eq!(runs[0]["toolchain"], "CCE 19.0");
    assert_eq!(runs[0]["target"], "MI300A");
    assert_eq!(runs[runs.len() - 1]["toolchain"], "Clang 19");
}

#[test]
fn the_name_the_packing_and_the_line_endings_change_nothing() {
    for name in REPORTS.into_iter().chain(LOGS) {
        let site = site_with(&[name]);
        let clean = outcomes(&site, "results");

        let coloured = fixture(name)
            .replace("\nFAIL:", "\n\x1b[31mFAIL\x1b[0m:")
            .replace(" error: expected an", " \x1b[1merror:\x1b[m expected an");
        site.write(
            "saved/copy.txt",
            format!("\u{feff}{}", coloured.replace('\n', "\r\n")),
        );
        assert_eq!(outcomes(&site, "saved"), clean, "{name}");

        assert!(site.bash("gzip -r saved && xz results/*").status.success());
        assert_eq!(outcomes(&site, "saved"), clean, "{name}");
        assert_eq!(outcomes(&site, "results"), clean, "{name}");
    }
}

#[test]
fn a_report_that_is_cut_short_gives_its_first_runs_and_a_problem() {
    for name in REPORTS {
        let whole = fixture(name);
        let site = Site::new();
        site.write(name, &whole[..whole.find("known").expect("a test") + 2]);

        assert!(outcomes(&site, ".").len() >= 4, "{name}");
        assert_contains(&site.complaints("check"), "the report is unfinished");
    }
}

#[test]
fn a_test_whose_summary_stops_after_its_build_has_not_passed() {
    let whole = fixture("libgomp.sum");
    let site = Site::new();
    site.write("a.sum", &whole[..whole.find("XFAIL").expect("a line")]);

    assert_eq!(outcomes(&site, "."), ["good.c no-verdict"]);
}

#[test]
fn a_folder_with_no_results_says_so_and_a_build_tree_is_no_problem() {
    let site = Site::new();
    site.write("notes.pdf", "%PDF-1.4");
    assert_contains(
        &site.complaints("check"),
        "no results were found; passed over notes.pdf",
    );

    site.write("config.log", "conftest.c:1:1: error: expected ';'\n");
    site.write("app", b"\x7fELF\0\0");
    site.write("build.log", ICE);
    assert_lacks(&site.ok("list"), "conftest");
    site.ok("check");
}

#[test]
fn a_report_past_a_limit_is_a_problem_that_names_the_limit() {
    let site = Site::new();
    let lit = |tests: String| format!(r#"{{"__version__": [17, 0, 0], "tests": [{tests}0]}}"#);

    site.write("results/values.json", lit("0,".repeat(6_000_001)));
    site.write(
        "results/cases.xml",
        format!("<testsuite>{}</testsuite>", "<testcase/>".repeat(300_001)),
    );
    site.write(
        "results/records.json",
        format!(r#"[{{"Compiler name": "gcc"}}{}]"#, ",{}".repeat(300_000)),
    );

    let problems = site.complaints("check results");
    assert_contains(
        &problems,
        "values.json: more than the limit of 6,000,000 values",
    );
    assert_contains(&problems, "cases.xml: more than the limit of 300,000 tests");
    assert_contains(
        &problems,
        "records.json:1: more than the limit of 300,000 tests",
    );
}
