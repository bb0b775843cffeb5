//! Reruns with the real gcc.

mod common;

use common::*;
use rustix::process::Signal;

const FAILS: &str = r#"puts("RESULT ran_on_host=1 check=fail");"#;
const PASSES: &str = r#"puts("RESULT ran_on_host=1 check=pass");"#;
const PASSES_ON_GPU: &str = r#"puts("RESULT ran_on_host=0 check=pass");"#;

#[test]
fn a_rerun_tells_the_same_failure_from_another() {
    let site = Site::with_program(FAILS, failing_on_host());
    assert_eq!(site.rerun("t").name, "same-failure");

    site.write_program("abort();");
    let verdict = site.rerun("t");
    assert_eq!(verdict.name, "different-failure");
    assert_eq!(verdict.reason, "crash: SIGABRT");
}

#[test]
fn a_later_pass_does_not_erase_the_failure() {
    let site = Site::with_program(PASSES, failing_on_host());
    assert_eq!(site.rerun("t").name, "passed");

    assert_eq!(host_cell(&site), "unknown (runs disagree)");
    assert_eq!(site.count_entries(".offtriage/work"), 0);

    // A rerun loads only with its own campaign.
    site.append("other/rows.jsonl", &[wrong("t")]);
    assert_eq!(site.objects("runs other").len(), 1);
}

#[test]
fn nothing_runs_without_approval() {
    let row = failing_on_host().with("setup", "touch $HOME-touched");
    let site = Site::with_program(FAILS, row);

    assert_contains(&site.error("rerun t results"), "touch $HOME-touched");
    assert!(!site.path(".home-touched").exists());
}

#[test]
fn a_hang_a_fork_and_endless_output_all_end() {
    let body = r#"
        if (fork() == 0) { setsid(); fork(); for (;;) sleep(1); }
        puts("first");
        for (;;) puts("again and again");"#;
    let site = Site::with_program(body, failing_on_host());
    site.write(".offtriage/config.toml", "[rerun]\nrun_seconds = 1\n");

    let verdict = site.rerun("t");
    assert_eq!(verdict.name, "different-failure");
    assert_eq!(verdict.reason, "timeout: timed out");
    assert!(site.job_processes().is_empty());

    let saved = site.saved_rerun();
    assert!(saved.len() < 100_000, "{} bytes", saved.len());
    assert_contains(&saved, r#""first\nagain"#);
    assert_contains(&saved, "output left out");
}

#[test]
fn a_broken_set_up_is_never_a_pass() {
    let no_compiler = failing_on_host().with("build", "no-such-compiler {source}");
    check_untestable(PASSES, no_compiler, "no-such-compiler: command not found");

    let failing_module = "module() { echo 'Lmod has detected the following error'; return 1; }";
    let no_module = failing_on_host().with("setup", [failing_module, "module load cce/99"]);
    check_untestable(PASSES, no_module, "`module load cce/99` failed");

    let hide_gpus = "export CUDA_VISIBLE_DEVICES= ROCR_VISIBLE_DEVICES=";
    let no_gpu = failing_on_host().gpu("MI300A").with("setup", hide_gpus);
    check_untestable(PASSES_ON_GPU, no_gpu, "no MI300A is visible");
}

#[test]
fn a_run_that_proves_nothing_is_never_a_pass() {
    check_untestable(PASSES, failing_on_gpu(), "ran on the host");
    check_untestable(FAILS, failing_on_gpu(), "ran on the host");
    check_untestable("", failing_on_gpu(), "neither the program nor a trace");

    let judged_by_harness = failing_on_host()
        .with("outcome", "wrong-answer")
        .with("stdout", "41");
    check_untestable(r#"puts("42");"#, judged_by_harness, "only the harness");

    let killed = failing_on_host().with("build", "gcc -include signal.h {source} -o repro");
    check_untestable("kill(getpid(), 9);", killed, "killed from outside");
}

#[track_caller]
fn check_untestable(body: &str, row: Row, reason: &str) {
    let site = Site::with_program(body, row);
    pretend_gpu(&site, "H100");

    let verdict = site.rerun("t");
    assert_eq!(verdict.name, "could-not-test", "{verdict:?}");
    assert_contains(&verdict.reason, reason);

    assert_eq!(site.column("list results", "runs"), ["1"]);
    let outcomes = site.column("runs results", "outcome");
    assert!(!outcomes.contains(&"pass".into()));
}

#[test]
fn the_run_goes_into_the_cell_of_what_really_ran() {
    let site = Site::with_program(PASSES_ON_GPU, failing_on_gpu().version("99.1.0"));
    pretend_gpu(&site, "H200");

    let result = site.first_object("rerun t results --yes");
    assert_eq!(result["toolchain"], local_gcc());
    assert_eq!(result["target"], "H200");
    assert_eq!(result["verdict"], "passed");

    assert_eq!(site.cell("t results", "GCC 99.1.0", "H100"), "fails");
    assert_eq!(site.cell("t results", &local_gcc(), "H200"), "correct");
}

#[test]
fn a_confirmation_says_how_reliably_it_fails() {
    check_confirmation("1", "confirmed (3 of 3");
    check_confirmation("0", "not reproduced");
    check_confirmation("attempt == 2", "nondeterministic (1 of 3");
    check_confirmation(
        r#"__builtin_strstr(folder, "differently") != 0"#,
        "depends on the environment",
    );
}

/// `fails_if` is a condition in C, which may use `attempt` and `folder`.
#[track_caller]
fn check_confirmation(fails_if: &str, expected: &str) {
    let body = format!(
        r#"FILE *counter = fopen(getenv("HOME"), "a");
           fputc('x', counter);
           int attempt = ftell(counter);
           char folder[999];
           getcwd(folder, sizeof folder);
           if ({fails_if}) {FAILS} else {PASSES}"#
    );
    let site = Site::with_program(&body, failing_on_host());

    let output = site.ok("rerun t results --yes --confirm");
    assert_contains(&output, expected);
    assert_contains(&output, "not tried: on another node");
}

#[test]
fn experiments_count_neither_as_a_fix_nor_as_flakiness() {
    let body = format!("#ifdef __OPTIMIZE__\n{FAILS}\n#else\n{PASSES}\n#endif");
    let site = Site::with_program(&body, failing_on_host());

    let control = pass("twin")
        .control_of("t")
        .source("../edited.c")
        .gpu("host")
        .version(&gcc_version());
    site.append("results/rows.jsonl", &[control]);
    let edited = format!("#include <stdio.h>\nint main(void) {{ {PASSES} }}\n");
    site.write("edited.c", edited);

    assert_eq!(site.rerun("t --experiment O0").name, "passed");
    assert_eq!(site.rerun("t --experiment debug").name, "same-failure");
    assert_eq!(site.rerun("t --experiment controls").name, "passed");
    assert_eq!(site.rerun("t --edited edited.c").name, "passed");

    assert_eq!(host_cell(&site), "fails");
    let experiment = format!("At -O0, {}, host: passes.", local_gcc());
    assert_contains(&site.ok("report t results"), &experiment);
}

#[test]
fn a_site_file_reaches_new_cells_and_is_approved_again_after_a_change() {
    let site = Site::with_program(PASSES, failing_on_host().version("1.0"));
    let gcc = local_gcc();
    site.ok("init");

    assert_eq!(site.rerun(&format!("t --toolchain '{gcc}'")).name, "passed");
    assert_eq!(host_cell(&site), "correct");

    // The site file was approved above, so this needs no `--yes`.
    let run = format!("run results/t.c -o more --toolchain '{gcc}' --target host");
    site.ok(&run);
    assert_eq!(site.column("runs more", "outcome"), ["pass"]);

    let site_file = site.read(".offtriage/site.toml");
    let changed = site_file.replace("setup = []", "setup = ['true']");
    site.write(".offtriage/site.toml", changed);
    assert_contains(&site.error(&run), "has changed since you approved it");

    let checks = text(&site.run("doctor --yes").stdout);
    let expected = format!("ok   {gcc}, host: a small offload program passes");
    assert_contains(&checks, &expected);
}

#[test]
fn a_site_target_with_no_mode_shares_the_column_of_the_results() {
    let row = failing_on_host().version("1.0").with("mode", "separate");
    let site = Site::with_program(PASSES, row);
    site.ok("init");
    assert_eq!(host_cell(&site), "unknown (not run)");

    let gcc = local_gcc();
    site.ok(&format!(
        "run results/t.c -o results --toolchain '{gcc}' --target host"
    ));
    assert_eq!(site.column("runs results", "target"), ["host", "host"]);
}

#[test]
fn a_launcher_that_never_starts_the_job_gives_no_verdict() {
    let site = Site::with_program(PASSES, failing_on_host());
    let launcher = "echo error: queue closed; exit 1; {script}";
    let site_file = format!("[[target]]\ngpu = 'host'\nlauncher = '{launcher}'\n");
    site.write(".offtriage/site.toml", site_file);

    let verdict = site.rerun("t");
    assert_eq!(verdict.name, "could-not-test");
    assert_eq!(verdict.reason, "the job never started: error: queue closed");
}

#[test]
fn sigterm_leaves_no_process_and_no_row() {
    let site = Site::with_program("fork(); for (;;) sleep(1);", failing_on_host());
    let mut rerun = site.start("rerun t results --yes");
    site.wait_for_program();

    send_signal(rerun.id(), Signal::TERM);

    assert_eq!(rerun.wait().unwrap().code(), Some(2));
    assert!(site.job_processes().is_empty());
    assert_eq!(site.objects("runs results").len(), 1);
}

fn local_gcc() -> String {
    format!("GCC {}", gcc_version())
}

fn host_cell(site: &Site) -> String {
    site.cell("t results", &local_gcc(), "host")
}

/// A failure on an H100, whose set-up lines find the tool that `pretend_gpu` writes.
fn failing_on_gpu() -> Row {
    let setup = ["export PATH=$HOME/../bin:$PATH", "mkdir -p $HOME"];
    failing_on_host().gpu("H100").with("setup", setup)
}

fn pretend_gpu(site: &Site, name: &str) {
    let script = format!("#!/bin/sh\necho 'NVIDIA {name} 80GB HBM3, 9.0, 580.1'\n");
    site.write("bin/nvidia-smi", script);
    assert!(site.bash("chmod +x bin/nvidia-smi").status.success());
}
