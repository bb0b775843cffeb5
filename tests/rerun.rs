//! Reruns with the real gcc.

mod common;
use common::*;
use serde_json::json;
use std::{os::unix::fs::PermissionsExt, process::Stdio};

const FAILS: &str = r#"puts("RESULT ran_on_host=1 check=fail");"#;
const PASSES: &str = r#"puts("RESULT ran_on_host=1 check=pass");"#;
const PASSES_ON_GPU: &str = r#"puts("RESULT ran_on_host=0 check=pass");"#;

fn here() -> String {
    format!("GCC {}", gcc_version())
}

/// Set-up lines under which the node seems to have this GPU.
fn pretend_gpu(site: &Site, name: &str) {
    site.write(
        "bin/nvidia-smi",
        format!("#!/bin/sh\necho 'NVIDIA {name} 80GB HBM3, 9.0, 580.1'\n"),
    );
    std::fs::set_permissions(
        site.path("bin/nvidia-smi"),
        PermissionsExt::from_mode(0o755),
    )
    .expect("a script");
}

fn on_a_gpu() -> serde_json::Value {
    json!({"gpu": "H100", "setup": ["export PATH=$HOME/../bin:$PATH", "mkdir -p $HOME"]})
}

#[test]
fn a_later_pass_does_not_erase_the_failure() {
    let site = Site::with_program(FAILS, &[]);
    assert_eq!(site.rerun("t").0, "same-failure");
    site.program("abort();");
    assert_eq!(
        site.rerun("t"),
        ("different-failure".into(), "crash: SIGABRT".into())
    );
    let site = Site::with_program(PASSES, &[]);
    assert_eq!(site.rerun("t").0, "passed");
    assert_eq!(
        site.cell("t results", &here(), "host"),
        "unknown (runs disagree)"
    );
    assert_eq!(
        std::fs::read_dir(site.path(".offtriage/work"))
            .map(Iterator::count)
            .ok(),
        Some(0)
    );
    site.append("other/rows.jsonl", &[row("t", &[wrong()])]);
    assert_eq!(
        site.json("runs other").len(),
        1,
        "a rerun loads only with its own campaign"
    );
}

#[test]
fn nothing_runs_without_approval() {
    let site = Site::with_program(FAILS, &[json!({"setup": "touch $HOME-touched"})]);
    assert!(
        site.expect(2, "rerun t results")
            .contains("touch $HOME-touched")
    );
    assert!(!site.path(".home-touched").exists());
}

#[test]
fn a_hang_a_fork_and_endless_output_all_end() {
    let site = Site::with_program(
        "if (fork() == 0) { setsid(); fork(); for (;;) sleep(1); } puts(\"first\"); for (;;) puts(\"again and again\");",
        &[],
    );
    site.write(".offtriage/config.toml", "[rerun]\nrun_seconds = 1\n");
    assert_eq!(
        site.rerun("t"),
        ("different-failure".into(), "timeout: timed out".into())
    );
    assert_eq!(processes_in(&site.path(".offtriage")), [""; 0]);
    let saved =
        std::fs::read_to_string(site.field("runs results", "file").remove(1)).expect("its row");
    assert!(
        saved.len() < 100_000
            && saved.contains("\"first\\nagain")
            && saved.contains("output left out"),
        "{}",
        saved.len()
    );
}

#[test]
fn what_cannot_be_tested_is_never_passed() {
    for (body, fields, reason) in [
        (
            PASSES,
            json!({"build": "no-such-compiler {source}"}),
            "no-such-compiler: command not found",
        ),
        (
            PASSES,
            json!({"setup": ["module() { echo 'Lmod has detected the following error'; return 1; }", "module load cce/99"]}),
            "`module load cce/99` failed",
        ),
        (
            PASSES_ON_GPU,
            json!({"gpu": "MI300A", "setup": "export CUDA_VISIBLE_DEVICES= ROCR_VISIBLE_DEVICES="}),
            "no MI300A is visible",
        ),
        (PASSES, on_a_gpu(), "ran on the host"),
        (FAILS, on_a_gpu(), "ran on the host"),
        ("", on_a_gpu(), "neither the program nor a trace"),
        (
            "puts(\"41\");",
            json!({"outcome": "wrong-answer", "stdout": "41"}),
            "only the harness",
        ),
        (
            "kill(getpid(), 9);",
            json!({"build": "gcc -include signal.h {source} -o repro"}),
            "killed from outside",
        ),
    ] {
        let site = Site::with_program(body, &[fields]);
        pretend_gpu(&site, "H100");
        let (verdict, why) = site.rerun("t");
        assert!(
            verdict == "could-not-test" && why.contains(reason),
            "{reason}: {verdict}, {why}"
        );
        assert_eq!(site.field("list results", "runs"), ["1"], "{reason}");
        assert!(
            site.json("runs results")
                .iter()
                .all(|run| run["outcome"] != "pass"),
            "{reason}"
        );
    }
}

#[test]
fn the_run_goes_into_the_cell_of_what_really_ran() {
    let site = Site::with_program(PASSES_ON_GPU, &[on_a_gpu(), on("99.1.0")]);
    pretend_gpu(&site, "H200");
    let answer = site.json("rerun t results --yes").remove(0);
    assert_eq!(
        [&answer["toolchain"], &answer["target"], &answer["verdict"]],
        [&json!(here()), &json!("H200"), &json!("passed")]
    );
    assert_eq!(site.cell("t results", "GCC 99.1.0", "H100"), "fails");
    assert_eq!(site.cell("t results", &here(), "H200"), "correct");
}

#[test]
fn confirmation() {
    let count = r#"FILE *f = fopen(getenv("HOME"), "a"); fputc('x', f); int n = ftell(f); char here[999]; getcwd(here, 999);"#;
    for (condition, answer) in [
        ("1", "confirmed (3 of 3"),
        ("0", "not reproduced"),
        ("n == 2", "nondeterministic (1 of 3"),
        (
            "__builtin_strstr(here, \"differently\") != 0",
            "depends on the environment",
        ),
    ] {
        let site = Site::with_program(
            &format!("{count} if ({condition}) {FAILS} else {PASSES}"),
            &[],
        );
        let said = site.ok("rerun t results --yes --confirm");
        assert!(
            said.contains(answer) && said.contains("not tried: on another node"),
            "{said}"
        );
    }
}

#[test]
fn experiments_count_neither_as_a_fix_nor_as_flakiness() {
    let site = Site::with_program(
        &format!("#ifdef __OPTIMIZE__\n{FAILS}\n#else\n{PASSES}\n#endif"),
        &[],
    );
    site.append(
        "results/rows.jsonl",
        &[row(
            "twin",
            &[pass(), json!({"control_of": "t", "source": "../edited.c", "gpu": "host", "version": gcc_version()})],
        )],
    );
    site.write(
        "edited.c",
        format!("#include <stdio.h>\nint main(void) {{ {PASSES} }}\n"),
    );
    for (arguments, verdict) in [
        ("--experiment O0", "passed"),
        ("--experiment debug", "same-failure"),
        ("--experiment controls", "passed"),
        ("--edited edited.c", "passed"),
    ] {
        assert_eq!(
            site.rerun(&format!("t {arguments}")).0,
            verdict,
            "{arguments}"
        );
    }
    assert_eq!(site.cell("t results", &here(), "host"), "fails");
    assert!(
        site.ok("report t results")
            .contains(&format!("At -O0, {}, host: passes.", here()))
    );
}

#[test]
fn a_site_file_reaches_new_cells_and_is_approved_again_after_a_change() {
    let site = Site::with_program(PASSES, &[on("1.0")]);
    site.ok("init");
    assert_eq!(
        site.rerun(&format!("t --toolchain '{}'", here())).0,
        "passed"
    );
    assert_eq!(site.cell("t results", &here(), "host"), "correct");
    let own = format!("run results/t.c --toolchain '{}' --target host", here());
    assert_eq!(site.field(&own, "verdict"), ["passed"]);
    site.append(".offtriage/site.toml", &[]);
    let changed = std::fs::read_to_string(site.path(".offtriage/site.toml"))
        .expect("a site file")
        .replace("setup = []", "setup = ['true']");
    site.write(".offtriage/site.toml", changed);
    assert!(
        site.expect(2, &own)
            .contains("has changed since you approved it")
    );
    let checks = String::from_utf8_lossy(&site.run("doctor --yes").stdout).into_owned();
    assert!(
        checks.contains(&format!(
            "ok   {}, host: a small offload program passes",
            here()
        )),
        "{checks}"
    );
}

#[test]
fn a_site_target_with_no_mode_shares_the_column_of_the_results() {
    let site = Site::with_program(PASSES, &[on("1.0"), json!({"mode": "separate"})]);
    site.ok("init");
    assert_eq!(site.cell("t results", &here(), "host"), "unknown (not run)");
    site.ok(&format!("run results/t.c results --toolchain '{}'", here()));
    assert_eq!(site.field("runs results", "target"), ["host", "host"]);
}

#[test]
fn a_launcher_that_never_starts_the_job_is_no_verdict() {
    let site = Site::with_program(PASSES, &[]);
    site.write(
        ".offtriage/site.toml",
        "[[target]]\ngpu = 'host'\nlauncher = 'echo error: queue closed; exit 1; {script}'\n",
    );
    assert_eq!(
        site.rerun("t"),
        (
            "could-not-test".into(),
            "the job never started: error: queue closed".into()
        )
    );
}

#[test]
fn sigterm_leaves_no_process_and_no_row() {
    let site = Site::with_program("fork(); for (;;) sleep(1);", &[]);
    let mut rerun = site
        .command("rerun t results --yes")
        .stderr(Stdio::null())
        .spawn()
        .expect("it starts");
    eventually("the program", || {
        processes_in(&site.path(".offtriage")).contains(&"repro".into())
    });
    rustix::process::kill_process(
        rustix::process::Pid::from_child(&rerun),
        rustix::process::Signal::TERM,
    )
    .expect("a signal");
    assert_eq!(rerun.wait().ok().and_then(|status| status.code()), Some(2));
    assert_eq!(processes_in(&site.path(".offtriage")), [""; 0]);
    assert_eq!(site.json("runs results").len(), 1);
}
