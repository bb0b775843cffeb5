//! What other tools really print, and what we have to make of it.

mod common;

use common::*;
use rustix::process::Signal;
use serde_json::{Value, json};
use std::process::Stdio;

const GPU_FAULT: &str = "libgomp: cuCtxSynchronize error: an illegal memory access was encountered";

#[track_caller]
fn outcomes_of(name: &str, content: impl AsRef<[u8]>) -> String {
    let site = Site::new();
    site.write(name, content);
    site.column("runs", "outcome").join(" ")
}

fn junit_outcome(case: &str) -> String {
    let report = format!(r#"<testsuite name="omp">{case}</testsuite>"#);
    outcomes_of("a.xml", report)
}

#[test]
fn no_kind_of_junit_failure_reads_as_a_pass() {
    let ice = "t.c:1:1: internal compiler error: in f, at omp-low.cc:8";
    let cases = [
        r#"<testcase classname="omp" name="saxpy.c"><error message="died"/></testcase>"#,
        r#"<testcase name="t" status="failed"/>"#,
        r#"<testcase name="t" status="error"/>"#,
        r#"<testcase name="t"><flakyFailure message="sum is 9"/></testcase>"#,
        r#"<error message="the test process has died"/>"#,
    ];

    for case in cases {
        let outcome = junit_outcome(case);
        assert!(
            !outcome.is_empty() && !outcome.contains("pass"),
            "{case}: {outcome}"
        );
    }
    let crash = format!(r#"<testcase name="t"><failure message="{ice}"/></testcase>"#);
    assert_eq!(junit_outcome(&crash), "ice");
}

#[test]
fn ctest_says_why_it_has_not_run_a_test_or_how_that_died() {
    let ended = |element: &str, message: &str| {
        let status = if element == "skipped" {
            "notrun"
        } else {
            "fail"
        };
        junit_outcome(&format!(
            r#"<testcase name="t" status="{status}"><{element} message="{message}"/></testcase>"#
        ))
    };

    assert_eq!(ended("skipped", "Insufficient resources"), "environment");
    assert_eq!(ended("skipped", "Missing Configuration"), "environment");
    assert_eq!(ended("skipped", "SKIP_RETURN_CODE=77"), "no-verdict");
    assert_eq!(ended("failure", "SIGTRAP"), "crash");
}

#[test]
fn a_log_loses_no_failure() {
    let verdict = |name, word| format!("[OMPVV_RESULT: {name}.c] Test {word} on the device.\n");
    let four_tests = [
        ("a", "failed"),
        ("b", "passed"),
        ("c", "failed"),
        ("d", "failed"),
    ];
    let log = four_tests.map(|(name, word)| verdict(name, word)).concat();
    assert_eq!(
        outcomes_of("job.out", log),
        "wrong-answer pass wrong-answer wrong-answer"
    );

    assert_eq!(
        outcomes_of("job.out", format!("name \0\0\n{GPU_FAULT}\n")),
        "run-error"
    );

    let under_make = "make[1]: *** [Makefile:2: run_a] Error 1\nmake: *** [Makefile:2: sub] Error 2\n\
                      ./b\nmake: *** [Makefile:5: run_b] Error 2\n";
    assert_eq!(
        outcomes_of("make.log", under_make),
        "wrong-answer wrong-answer"
    );
}

#[test]
fn no_results_are_skipped_in_silence() {
    let site = Site::with(&[pass("p")]);
    for number in 0..2100 {
        site.write(&format!("results/note-{number}.txt"), "nothing\n");
    }
    site.write(
        "results/zz-report.txt",
        r#"<testsuite><testcase name="t"><failure message="SEGFAULT"/></testcase></testsuite>"#,
    );
    site.write("results/clang.jsonl.zst", b"\x28\xb5\x2f\xfd\0");

    assert_eq!(site.column("list", "outcome"), ["crash"]);
    assert_contains(&site.complaints("check"), "clang.jsonl.zst");
}

fn dejagnu_outcome(lines: &str) -> String {
    let start = "Test run by t on Mon Dec 28 10:00:00 2026\nRunning target unix\n";
    outcomes_of(
        "a.sum",
        format!("{start}{lines}\n\n\t\t=== libgomp Summary ===\n"),
    )
}

#[test]
fn dejagnu_has_errors_warnings_and_lesser_checks() {
    assert_eq!(
        dejagnu_outcome("ERROR: libgomp.c/x.c: unknown dg option: dg-oops"),
        "environment"
    );
    assert_eq!(
        dejagnu_outcome("ERROR: tcl error sourcing libgomp.fortran/fortran.exp."),
        "environment"
    );
    assert_eq!(
        dejagnu_outcome(
            "XPASS: libgomp.c/x.c scan-tree-dump gimple\nXFAIL: libgomp.c/x.c execution test"
        ),
        "no-verdict"
    );
    assert_eq!(
        dejagnu_outcome("WARNING: program timed out.\nFAIL: libgomp.c/x.c execution test"),
        "timeout"
    );
    assert_eq!(
        dejagnu_outcome(
            "FAIL: libgomp.c/x.c (test for excess errors)\nFAIL: libgomp.c/x.c execution test"
        ),
        "wrong-answer"
    );
}

fn reframe_outcome(mut case: Value) -> String {
    case["name"] = "t".into();
    let report = json!({"session_info": {"data_version": "4.2"}, "runs": [{"testcases": [case]}]});
    outcomes_of("a.json", report.to_string())
}

#[test]
fn reframe_gives_no_verdict_on_a_program_that_it_has_not_run() {
    let dry_run = json!({"result": "pass", "jobid": null, "job_exitcode": null});
    let refused = json!({"result": "fail", "fail_phase": "run", "jobid": null, "fail_reason": "Invalid account"});
    let slow =
        json!({"result": "fail", "fail_phase": "performance", "jobid": "7", "job_exitcode": 0});

    assert_eq!(reframe_outcome(dry_run), "no-verdict");
    assert_eq!(reframe_outcome(refused), "environment");
    assert_eq!(reframe_outcome(slow), "environment");
}

#[test]
fn lit_has_a_piped_message_only_where_filecheck_quotes_it() {
    let transcript = "Exit Code: 1\n\nCommand Output (stdout):\n--\n# RUN: at line 1\n\
        # executed command: /o/t.tmp\n# error: command failed with exit status: -6\n\
        # executed command: FileCheck t.c\n# .---command stderr------------\n# | Input was:\n# | <<<<<<\n\
        # |          1: omptarget fatal error 1: failure of target construct while offloading is mandatory\n\
        # | >>>>>>\n# `-----------------------------\n# error: command failed with exit status: 1\n--\n";
    let test = json!({"name": "offload :: t.c", "code": "FAIL", "output": transcript});

    let report = json!({"__version__": [18, 1, 0], "tests": [test]});
    assert_eq!(outcomes_of("a.json", report.to_string()), "run-error");
}

#[test]
fn openmp_vv_names_the_compiler_behind_a_wrapper() {
    let names = [
        "ftn Cray Fortran : Version 14.0.0",
        "ftn GNU Fortran (GCC) 12.2.0",
    ];
    let records = names.map(|name| json!({"Test path": "t.F90", "Compiler name": name}));

    let site = Site::new();
    site.write("results.json", json!(records).to_string());
    assert_eq!(
        site.column("runs", "toolchain"),
        ["CCE 14.0.0", "GCC 12.2.0"]
    );
}

/// A site whose launcher is a stand-in for `sbatch`, with this script.
fn site_with_sbatch(launcher: &str, script: &str) -> Site {
    let site = Site::with_program("return 1;", failing_on_host());
    let folder = site.root().display().to_string();

    site.write(
        "bin/sbatch",
        format!("#!/bin/sh\nfolder={folder}\n{script}\n"),
    );
    site.write(
        "bin/scancel",
        format!("#!/bin/sh\necho \"$@\" >{folder}/cancelled\n"),
    );
    site.bash("chmod +x bin/*");
    site.write(
        ".offtriage/site.toml",
        format!("[[target]]\ngpu = 'host'\nlauncher = '{launcher} {{script}}'\n"),
    );
    site
}

fn rerun_command(site: &Site) -> std::process::Command {
    let path = format!(
        "{}:{}",
        site.path("bin").display(),
        site.environment()["PATH"]
    );
    let mut command = site.command("rerun t results --yes");
    command.env("PATH", path).stderr(Stdio::null());
    command
}

#[test]
fn a_queued_batch_job_is_cancelled_however_its_id_is_printed() {
    let cases = [
        ("sbatch --wait --parsable", "123", "123"),
        ("sbatch --wait --parsable", "123;c2", "--clusters=c2 123"),
        (
            "sbatch --wait -M c2",
            "Submitted batch job 123 on cluster c2",
            "--clusters=c2 123",
        ),
        ("true; sbatch --wait", "Submitted batch job 123", "123"),
    ];

    for (launcher, printed, cancelled) in cases {
        let script = format!("echo '{printed}'; touch $folder/queued; sleep 100");
        let site = site_with_sbatch(launcher, &script);
        let mut rerun = rerun_command(&site).spawn().expect("a process");
        eventually("the job", || site.path("queued").exists());

        send_signal(rerun.id(), Signal::TERM);
        rerun.wait().expect("an exit");
        assert_eq!(site.read("cancelled").trim(), cancelled, "{printed}");
    }
}

#[test]
fn what_a_batch_job_has_written_to_its_own_log_is_the_reason() {
    let script = "echo 'Submitted batch job 123'; echo 'error: the prolog has failed' >slurm-123.out; exit 1";
    let site = site_with_sbatch("sbatch --wait", script);

    let output = rerun_command(&site).output().expect("an exit");
    assert_contains(&text(&output.stdout), "the prolog has failed");
}
