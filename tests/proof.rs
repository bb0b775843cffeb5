//! A pass needs proof, whichever reader has read the run.

mod common;

use common::*;
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;
use strum::VariantArray;

const PASSING_LINE: &str = "RESULT ran_on_host=0 check=pass";

/// Each of these shows that the program has failed.
const FAULTS: [&str; 7] = [
    "RESULT ran_on_host=0 check=fail",
    "RESULT ran_on_host=0 check=FAILED",
    "[OMPVV_RESULT: t.c] Test failed on the device.",
    "libgomp: cuCtxSynchronize error: an illegal memory access was encountered",
    "omptarget fatal error 1: failure of target construct while offloading is mandatory",
    "Memory access fault by GPU node-4 (Agent handle: 0x55d0) on address 0x7f00. Reason: Unknown.",
    "srun: error: n1: task 0: Segmentation fault",
];

/// None of these takes back a failure that was printed before it.
const LAST_WORDS: [&str; 4] = [
    PASSING_LINE,
    "[OMPVV_RESULT: t.c] Test passed on the device.",
    "[OMPVV_RESULT: t.c] Test skipped.",
    "100% tests passed",
];

/// Each kind of file that can claim a pass and hold the program's output.
#[derive(Clone, Copy, Debug, VariantArray)]
enum Reader {
    RowWithExit,
    RowWithOutcome,
    OpenmpVv,
    OpenaccVv,
    Junit,
    LitJunit,
    Lit,
    ReFrame,
    DejaGnu,
    Log,
}

impl Reader {
    /// Writes a report into `results`, in which one test passes with this output.
    fn claim_pass(self, site: &Site, output: &str) {
        let write = |name: &str, text: String| site.write(&format!("results/{name}"), text);

        match self {
            Self::RowWithExit => write("a.jsonl", pass("t.c").with("stdout", output).to_string()),
            Self::RowWithOutcome => {
                let stated = row("t.c").with("outcome", "pass").with("stderr", output);
                write("a.jsonl", stated.to_string());
            }
            Self::OpenmpVv => {
                let report = json!([{
                    "Test path": "tests/t.c",
                    "Compiler name": "gcc 12.2.0",
                    "Compiler result": "PASS",
                    "Runtime result": "PASS",
                    "Runtime output": output,
                }]);
                write("results.json", report.to_string());
            }
            Self::OpenaccVv => write("results.json", openacc_report(output)),
            Self::Junit => write("a.xml", junit_report("suite", "good", output)),
            Self::LitJunit => write("a.xml", junit_report("omp.omp", "t.c", output)),
            Self::Lit => write("a.json", lit_report(output)),
            Self::ReFrame => {
                let report = json!({"session_info": {"data_version": "4.2"}, "runs": [{"testcases": [{
                    "name": "t", "environ": "gnu", "result": "pass", "jobid": "7", "job_exitcode": 0,
                    "stagedir": site.path("results/stage"), "job_stdout": "rfm_job.out",
                }]}]});
                write("a.json", report.to_string());
                write("stage/rfm_job.out", output.into());
            }
            Self::DejaGnu => {
                let start = "Test run by t on Mon Dec 28 10:00:00 2026\nRunning target unix\n";
                let built = "PASS: libgomp.c/t.c (test for excess errors)\n";
                let ran = "PASS: libgomp.c/t.c execution test\n\n\t\t=== libgomp Summary ===\n";
                write("libgomp.sum", format!("{start}{built}{ran}"));
                write(
                    "libgomp.log",
                    format!("{start}{built}spawn [open ...]\n{output}{ran}"),
                );
            }
            Self::Log => write("job.out", format!("+ gcc t.c\n+ ./a.out\n{output}")),
        }
    }

    fn outcomes_with(self, output: &str) -> Vec<String> {
        let site = Site::new();
        self.claim_pass(&site, output);
        site.column("runs results", "outcome")
    }
}

fn junit_report(class: &str, name: &str, output: &str) -> String {
    let case = format!(r#"<testcase classname="{class}" name="{name}" time="0.1">"#);
    let output = format!("<system-out><![CDATA[{output}]]></system-out>");
    format!(
        r#"<testsuites><testsuite name="omp">{case}{output}</testcase></testsuite></testsuites>"#
    )
}

fn lit_report(output: &str) -> String {
    let quoted: String = output
        .lines()
        .flat_map(|line| ["# | ", line, "\n"])
        .collect();
    let transcript = format!(
        "Exit Code: 0\n\nCommand Output (stdout):\n--\n# executed command: /o/t.tmp\n\
         # .---command stdout------------\n{quoted}# `-----------------------------\n--\n"
    );
    let test = json!({"name": "offload :: t.c", "code": "PASS", "output": transcript});
    json!({"__version__": [18, 1, 0], "tests": [test]}).to_string()
}

fn openacc_report(output: &str) -> String {
    let attempt = json!({
        "compilation": {"config": 0, "result": 0, "command": "gcc -fopenacc -o t t.c"},
        "runtime": {"result": 0, "output": output},
    });
    let verdicts = json!({"t.c": {"1": {"result": "Pass", "run_index": 0}}});
    let report = json!({
        "configs": {"0": {"CC": "gcc"}},
        "testsuites": {"0": {"t.c": {"num tests": 1, "tests": {"1": {}}}}},
        "runs": {"t.c": [attempt]},
        "summary": {"0": {"here": {"0": verdicts}}},
    });
    report.to_string()
}

fn is_failure(outcome: &str) -> bool {
    !["pass", "no-verdict", "environment"].contains(&outcome)
}

#[test]
fn each_reader_knows_a_clean_pass() {
    for reader in Reader::VARIANTS {
        let outcomes = reader.outcomes_with(&format!("{PASSING_LINE}\n"));
        assert_eq!(outcomes, ["pass"], "{reader:?}");
    }
}

/// How many lines of ordinary output there are. The most is far more than is kept of either end.
fn line_count() -> impl Strategy<Value = usize> {
    prop_oneof![0..3_usize, 1_000..4_000_usize]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 20,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_reader_loses_a_fault_wherever_it_stands(
        fault in prop::sample::select(&FAULTS[..]),
        last_word in prop::sample::select(&LAST_WORDS[..]),
        before in line_count(),
        after in line_count(),
    ) {
        let progress = |count| "step 17 of the solver is done, with a residual of 0.25\n".repeat(count);
        let output = format!("{}{fault}\n{}{last_word}\n", progress(before), progress(after));

        for reader in Reader::VARIANTS {
            // A test of DejaGnu may have to abort with an error, and its log does not say which.
            if matches!(reader, Reader::DejaGnu) && !fault.contains("RESULT") {
                continue;
            }

            let outcomes = reader.outcomes_with(&output);
 prop_assert!(outcomes.iter().any(|outcome| is_failure(outcome)), "{reader:?}: {outcomes:?}");
        }
    }
}

#[test]
fn a_stated_pass_does_not_stand_against_the_way_that_the_run_ended() {
    let stated = |program| row(program).with("outcome", "pass");
    let site = Site::with(&[
        stated("a").with("signal", "SIGSEGV"),
        stated("b").with("timed_out", true),
        stated("c").with("exit", 3),
        stated("d"),
    ]);

    let outcomes = site.column("runs", "outcome");
    assert_eq!(outcomes, ["crash", "timeout", "wrong-answer", "pass"]);
}

#[test]
fn a_failure_of_a_campaign_is_not_gone_with_other_flags_or_an_older_release() {
    let built_with = |row: Row, flags: &str| row.with("build", format!("gcc {flags} {{source}}"));
    let change_with = |now: Row| {
        let site = Site::with(&[now]);
        site.append("old/a.jsonl", &[built_with(wrong("t"), "-O3")]);
        site.column("list results --baseline old --view all", "change")
    };

    assert_eq!(change_with(built_with(pass("t"), "-O3")), ["gone"]);
    assert_eq!(change_with(built_with(pass("t"), "-O0")), ["not-run"]);
    assert_eq!(
        change_with(built_with(pass("t"), "-O3").version("11.3.0")),
        ["not-run"]
    );
    assert_eq!(
        change_with(built_with(pass("t"), "-O3").gpu("A100")),
        ["not-run"]
    );
}

#[test]
fn one_release_does_not_speak_for_another_in_a_comparison() {
    let site = Site::with(&[wrong("t"), wrong("t").version("trunk")]);
    site.append("old/a.jsonl", &[pass("t"), wrong("t").version("trunk")]);

    let changes = site.column("list results --baseline old", "change");
    assert_eq!(changes, ["regression"]);
}

#[test]
fn results_that_are_missing_fail_the_gate_and_are_named() {
    let with_clang = || pass("t").compiler("Clang").version("19");
    let no_compiler = rejected("t", "bash: clang: command not found\n").with("exit", 127);

    for tonight in [vec![], vec![no_compiler.compiler("Clang").version("19")]] {
        let site = Site::with(&[pass("t")]);
        site.append("results/more.jsonl", &tonight);
        site.append("old/a.jsonl", &[pass("t"), with_clang()]);

        let summary = site.complaints("summary results --baseline old --fail-on regression");
        assert_contains(&summary, "Clang on H100: no result for 1 program");
    }
}

#[test]
fn junit_for_ci_is_green_only_for_what_somebody_has_accepted() {
    let unimplemented = "t.c:3:9: sorry, unimplemented: 'uses_allocators' clause\n";
    let site = Site::with(&[rejected("t", unimplemented)]);
    let report = || site.ok("summary results --format junit");

    assert_contains(&report(), "<failure");
    site.ok("mark t accept");
    assert_contains(&report(), "<skipped");

    site.write("empty/.keep", "");
    assert_contains(&site.ok("summary empty --format junit"), "<error");
}
