use super::*;
use crate::{
    model::Outcome::{self, *},
    signature::{Classifier, Rules},
};
use itertools::Itertools;
use serde_json::json;

fn outcomes(runs: &[Run]) -> Vec<Outcome> {
    let rules = Rules::built_in();
    runs.iter()
        .map(|run| Classifier::new(&rules).judge(run).outcome())
        .collect()
}

fn report(text: &str) -> Result<Vec<Run>, Refusal> {
    Ok(suites::read(Path::new("results.json"), text.as_bytes())?
        .into_iter()
        .map(|(_, run)| run)
        .collect())
}

#[test]
fn openmp_vv_and_its_traps() {
    let record = |built: &str, build_log: &str, ran: &str, output: &str| {
        json!({"Test path": "tests/5.0/t.c", "Compiler name": "nvc version unknown", "Compiler command": "nvc -gpu=cc70", "Test system": "here",
            "Compiler result": built, "Compiler output": build_log, "Runtime result": ran, "Runtime output": output})
    };
    let records = json!([
        record(
            "PASS",
            "",
            "PASS",
            "\u{1b}[0;32m running: bin/t.c.run\nt.c.o: PASS. exit code: 0\n[OMPVV_RESULT: t.c] Test passed on the device."
        ),
        record(
            "PASS",
            "",
            "PASS",
            "[OMPVV_RESULT: t.c] Test passed on the host."
        ),
        record(
            "PASS",
            "",
            "PASS",
            "[OMPVV_RESULT: t.c] Test failed on the device."
        ),
        record("PASS", "", "FAIL", "t.c.o: FAIL. exit code: 139"),
        record(
            "PASS",
            "",
            "FAIL",
            "t.c.o: FAIL: TEST HAS TIMEOUT. exit code: 124"
        ),
        record("FAIL", "/bin/bash: nvc: command not found", "FAIL", ""),
    ]);
    let runs = report(&format!("var jsonResults = var jsonResults = {records};\n")).unwrap();
    assert_eq!(
        outcomes(&runs),
        [Pass, NoVerdict, WrongAnswer, Crash, Timeout, Environment]
    );
    assert_eq!(
        (runs[0].toolchain().to_string(), runs[0].target().gpu),
        ("NVHPC unknown".into(), "unknown".into())
    );
    assert!(
        matches!(report(&records.to_string()[..300]), Err(Refusal::Problem(Some(1), cause)) if cause.contains("unfinished"))
    );
}

#[test]
fn openacc_vv_and_its_traps() {
    let attempt = |build_log: &str, status: i32| json!({"compilation": {"command": "ftn -hacc -o t t.F90", "result": 0, "errors": build_log, "config": 1}, "runtime": {"result": status}});
    let ignored = "Command line option \"-hacc\" is being ignored because an accelerator target has not been specified.\nCray Fortran : Version 15.0.0";
    let verdicts = [
        ("Pass", 0),
        ("Runtime Failure", 0),
        ("Pass", 1),
        ("Pass", 2),
        ("Excluded From Run", -1),
    ];
    let subtests: serde_json::Map<_, _> = (1..)
        .zip(verdicts)
        .map(|(number, (result, index))| {
            (
                format!("{number}"),
                json!({"result": result, "run_index": index}),
            )
        })
        .collect();
    let whole = json!({
        "configs": [{"id": 1, "FC": "ftn"}], "systems": [], "testsuites": [{"id": "1", "t.F90": {"num tests": 5, "tests": {"1": {"content": "! one"}}}}],
        "runs": {"t.F90": [attempt("", 2), attempt("", -11), attempt(ignored, 0)]}, "summary": {"1": {"1": {"1": {"t.F90": subtests}}}},
    });
    let runs = report(&whole.to_string()).unwrap();
    assert_eq!(
        outcomes(&runs),
        [Pass, WrongAnswer, Crash, NoVerdict, NoVerdict]
    );
    assert_eq!(
        (
            &*runs[0].program,
            &*runs[0].source_text,
            runs[0].toolchain().to_string()
        ),
        ("t.F90:T1", "! one", "CCE 15.0.0".into())
    );
}

#[test]
fn offtarget_rows_mean_what_their_reasons_say() {
    let harness = |outcome: &str, reason: &str| json!({"program_id": "p", "toolchain": "cce19", "xnack": "1", "outcome": outcome, "reason": reason});
    let cases = [
        (
            harness("wrong_answer", "crash: SIGSEGV; without mandatory: timeout"),
            vec![Crash],
        ),
        (harness("wrong_answer", "timeout"), vec![Timeout]),
        (harness("wrong_answer", "exit_status: 1"), vec![RunError]),
        (harness("rejected", "ice: it broke"), vec![Ice]),
        (
            harness(
                "rejected",
                "link_undefined_symbol: lld: error: undefined symbol: __kmpc_x",
            ),
            vec![LinkError],
        ),
        (harness("harness_error", "compile_timeout"), vec![Timeout]),
        (
            json!({"program_id": "p", "toolchain": "afar", "outcome": "rejected", "legal": false}),
            vec![NoVerdict],
        ),
        (
            json!({"seed": 1, "results": {"afar": {"cls": "agree"}, "cce19": {"cls": "wrong_code"}}}),
            vec![Pass, WrongAnswer],
        ),
        (
            json!({"seed": 1, "validity": "noncompliant", "results": {"afar": {"cls": "wrong_code"}}}),
            vec![NoVerdict],
        ),
        (
            json!({"cell": "stress|s|afar|1|O3", "env": "b", "cls": "run_error", "compile_log": "Too many arguments in kmp_invoke_microtask"}),
            vec![NoVerdict],
        ),
        (
            json!({"file": "t.f90", "tc": "afar", "build": "ok", "rc": 0, "out": "s= 12"}),
            vec![NoVerdict],
        ),
        (
            json!({"case": "c", "tc": "afar", "obs": "COMPILE_FAIL rc=1\nLLVM ERROR: x"}),
            vec![Ice],
        ),
        (
            json!({"cell": "catalog|p|afar|1", "env": "a", "outcome": "wrong_answer", "locator": {}}),
            vec![],
        ),
    ];
    let reader = Formats::default().reader(Path::new("/nowhere/rows.jsonl"));
    for (row, expected) in cases {
        let mut runs = Vec::new();
        reader
            .line(
                row.to_string().as_bytes(),
                &mut Rows::default(),
                &mut |run| runs.push(run.clone()),
            )
            .ok();
        assert_eq!(outcomes(&runs), expected, "{row}");
    }
}

#[test]
fn the_usual_spellings_of_a_date_are_one() {
    let spellings = [
        "2026-12-25T15:34:52Z",
        "2026-12-25 16:34:52.25 +0100",
        "2026/12/25 15:34:52 UTC",
        "1798212892",
        "1798212892000",
        "Fri, 25 Dec 2026 15:34:52 GMT",
        "Fri Dec 25 15:34:52 UTC 2026",
        "Fri 25 Dec 2026 03:34:52 PM UTC",
    ];
    assert_eq!(
        spellings
            .map(time::normalise)
            .into_iter()
            .dedup()
            .collect_vec(),
        [Some("2026-12-25T15:34:52Z".into())]
    );
    assert_eq!(time::normalise("01/02/2026"), None);
}

/// Fields go missing, move, come twice, grow a digit or break, from one row to the next.
#[test]
fn a_row_reads_the_same_whatever_came_before_it() {
    let keys = "program compiler source lang exit signal setup stdout outcome timed_out other"
        .split(' ')
        .collect_vec();
    let values = [
        "1",
        "12",
        "0",
        "null",
        r#""c""#,
        r#""t.f90""#,
        r#""ice""#,
        r#"["1", "0"]"#,
        "[]",
        r#""""#,
        "1 ",
        "{",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    let mut lines = Vec::new();
    for _ in 0..2000 {
        let mut fields = vec![
            ("program", "1"),
            ("compiler", "1"),
            ("lang", r#""c""#),
            ("exit", "1"),
        ];
        for _ in 0..10 {
            let (at, key) = (
                random.usize(..=fields.len()),
                keys[random.usize(..keys.len())],
            );
            let value = values[random.usize(..values.len())];
            match (random.u8(..4), at < fields.len()) {
                (0, true) => _ = fields.remove(at),
                (1 | 2, true) => fields[at].1 = value,
                _ => fields.insert(at, (key, value)),
            }
            lines.push(format!(
                "{{{}}}",
                fields
                    .iter()
                    .map(|(key, value)| format!(r#""{key}":{value}"#))
                    .join(",")
            ));
        }
    }
    let (mut rows, mut valid) = (Rows::default(), 0);
    for (before, line) in lines.iter().tuple_windows() {
        let alone = Rows::default().read(line.as_bytes()).ok().cloned();
        valid += usize::from(alone.is_some());
        assert_eq!(
            rows.read(line.as_bytes()).ok().cloned(),
            alone,
            "{line} after {before}"
        );
    }
    assert!(valid > 3000, "{valid}");
}
