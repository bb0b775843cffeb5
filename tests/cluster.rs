//! Real Slurm, real Lmod and two real users. `.ci/cluster` sets them up and runs this.

mod common;

use common::*;
use rustix::process::Signal;
use std::{
    fs::{self, Permissions},
    os::unix::{fs::PermissionsExt, process::CommandExt},
    process::{Command, Output},
};

const FAILS: &str = r#"printf("job %s\nRESULT check=fail\n", getenv("SLURM_JOB_ID"));"#;
const HANGS: &str = "for (;;) sleep(1);";

#[test]
fn a_job_runs_and_the_launchers_messages_stay_out_of_its_row() {
    let site = site_with_launcher("srun -v -n1 {script}", FAILS);
    assert_eq!(site.rerun("t").name, "same-failure");

    let saved = site.saved_rerun();
    assert_contains(&saved, "\"job ");
    assert_lacks(&saved, "(null)");
    assert_lacks(&saved, "srun");

    // This cluster has one node.
    let confirmation = site.ok("rerun t results --yes --confirm");
    assert_contains(&confirmation, "; not tried: on another node");
}

#[test]
fn a_refused_allocation_could_not_test() {
    let site = site_with_launcher("srun -p nowhere {script}", FAILS);

    let verdict = site.rerun("t");
    assert_eq!(verdict.name, "could-not-test");
    assert_contains(&verdict.reason, "never started");
    assert_contains(&verdict.reason, "nowhere");
}

#[test]
fn time_in_the_queue_does_not_count() {
    let site = site_with_launcher("srun --begin=now+4 {script}", FAILS);
    site.write(".offtriage/config.toml", "[rerun]\nrun_seconds = 2\n");
    assert_eq!(site.rerun("t").name, "same-failure");
}

#[test]
fn a_job_that_the_scheduler_kills_could_not_test() {
    let site = site_with_launcher("srun -J killed {script}", HANGS);
    let rerun = site.start("rerun t results --yes");
    site.wait_for_program();

    Command::new("scancel")
        .args(["-n", "killed"])
        .status()
        .unwrap();

    let output = rerun.wait_with_output().unwrap();
    assert_contains(&text(&output.stdout), "could-not-test");
}

/// Only `scancel` ends a batch job: killing `sbatch` does not.
#[test]
fn a_cancel_leaves_no_job_running_or_queued() {
    check_cancel("srun", "RUNNING");
    check_cancel("sbatch --wait -o /dev/null", "RUNNING");
    check_cancel("sbatch --wait --hold", "PENDING");
}

fn check_cancel(launcher: &str, state: &str) {
    let site = site_with_launcher(&format!("{launcher} -J cancelled {{script}}"), HANGS);
    let mut rerun = site.start("rerun t results --yes");
    eventually(state, || job_state("cancelled") == state);
    if state == "RUNNING" {
        site.wait_for_program();
    }

    send_signal(rerun.id(), Signal::HUP);
    rerun.wait().expect("an exit");

    eventually("an empty queue", || job_state("cancelled").is_empty());
    eventually("no process", || site.job_processes().is_empty());
}

#[test]
fn lmod_loads_a_module_or_says_which_it_cannot() {
    assert_eq!(rerun_with_module("verdict/1").name, "same-failure");

    let missing = rerun_with_module("verdict/9");
    assert_eq!(missing.name, "could-not-test");
    assert_contains(&missing.reason, "`module load verdict/9` failed");
}

fn rerun_with_module(module: &str) -> Verdict {
    let load = format!("module load {module}");
    let setup = ["mkdir -p $HOME", "module use $HOME/../modules", &load];
    let row = failing_on_host().with("setup", setup);

    let site = Site::with_program(r#"puts(getenv("VERDICT"));"#, row);
    set_launcher(&site, "srun {script}");
    site.write(
        "modules/verdict/1.lua",
        "setenv('VERDICT', 'RESULT check=fail')\n",
    );
    site.rerun("t")
}

const GROUP: u32 = 64000;
const FIRST_USER: u32 = 64001;
const SECOND_USER: u32 = 64002;
const THIRD_USER: u32 = 64003;

#[test]
fn two_users_of_one_group_share_marks_under_any_umask() {
    let site = Site::new();
    fs::remove_dir(site.path(".offtriage")).unwrap();
    site.append("rows.jsonl", &[wrong("a"), wrong("b")]);
    fs::copy(BINARY, site.path("offtriage")).unwrap();
    std::os::unix::fs::chown(site.root(), None, Some(GROUP)).expect("this needs root");
    fs::set_permissions(site.root(), Permissions::from_mode(0o770)).unwrap();

    assert!(run_as(&site, FIRST_USER, "mark a legal").status.success());
    assert!(
        run_as(&site, SECOND_USER, "mark a,b invalid")
            .status
            .success()
    );
    let list = text(&run_as(&site, FIRST_USER, "list").stdout);
    assert_contains(&list, "disputed  unexplained     a");
    assert_contains(&list, "invalid   unexplained     b");

    let read_only = Permissions::from_mode(0o750);
    fs::set_permissions(site.path(".offtriage/marks"), read_only).unwrap();
    let refused = run_as(&site, THIRD_USER, "mark b legal");
    assert_eq!(refused.status.code(), Some(2));
    assert_contains(&text(&refused.stderr), "NOT saved");
}

fn run_as(site: &Site, user: u32, arguments: &str) -> Output {
    Command::new("sh")
        .args(["-c", &format!("umask 077; ./offtriage {arguments}")])
        .current_dir(site.root())
        .env_clear()
        .env("USER", format!("user{user}"))
        .uid(user)
        .gid(GROUP)
        .output()
        .expect("a shell")
}

fn site_with_launcher(launcher: &str, body: &str) -> Site {
    let site = Site::with_program(body, failing_on_host());
    set_launcher(&site, launcher);
    site
}

fn set_launcher(site: &Site, launcher: &str) {
    let config = std::env::var("SLURM_CONF").expect("run this through .ci/cluster");
    let site_file = format!(
        "[[target]]
         gpu = 'host'
         launcher = 'SLURM_CONF={config} {launcher}'
         cancel = 'SLURM_CONF={config} scancel {{job}}'
         other_node = '--exclude={{node}}'"
    );
    site.write(".offtriage/site.toml", site_file);
}

/// Empty when Slurm has no job of this name.
fn job_state(name: &str) -> String {
    let output = Command::new("squeue")
        .args(["-h", "-o", "%T", "-n", name])
        .output()
        .expect("squeue");
    text(&output.stdout).trim().into()
}

fn site_with_programs(launcher: &str, body: &str) -> Site {
    let site = Site::new();
    for number in 0..30 {
        site.write(&format!("programs/p{number}.c"), format!("#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\nint main(void) {{ {body} }}\n"));
    }

    set_launcher(&site, launcher);
    let toolchain = format!(
        "[[toolchain]]\ncompiler = 'GCC'\nversion = '{}'\ndrivers.c = 'gcc'\nflags.openmp = '-fopenmp'\n",
        common::gcc_version()
    );
    site.write(
        ".offtriage/site.toml",
        toolchain + &site.read(".offtriage/site.toml"),
    );
    site
}

#[test]
fn many_programs_run_in_a_few_allocations() {
    let site = site_with_programs("srun {script}", FAILS);
    site.ok("run programs -o results --yes");

    assert_eq!(site.column("runs results", "outcome"), ["wrong-answer"; 30]);
    let jobs = text(
        &site
            .bash("grep -ho 'job [0-9]\\+' results/*.jsonl | sort -u")
            .stdout,
    );
    assert_eq!(jobs.lines().count(), 2, "{jobs}");
}

#[test]
fn a_reduction_needs_one_allocation() {
    let body = r#"volatile double zero = 0;
        double quotient = zero / zero;
        printf("RESULT ran_on_host=0 check=%s\n", quotient != quotient ? "pass" : "fail");"#;
    let row = failing_on_host()
        .gpu("H100")
        .with("setup", "export PATH=$HOME/../bin:$PATH")
        .with("build", "gcc -O2 -ffast-math {source} -o repro");
    let site = Site::with_program(body, row);
    site.write(
        "bin/nvidia-smi",
        "#!/bin/sh\necho 'NVIDIA H100, 9.0, 580.1'\n",
    );
    site.bash("chmod +x bin/nvidia-smi; mkdir $HOME");
    set_launcher(&site, "srun {script}");
    let for_gpu = site
        .read(".offtriage/site.toml")
        .replace("'host'", "'H100'");
    site.write(".offtriage/site.toml", for_gpu);

    let reduction = site.first_object("reduce t results --yes --debug-log debug.log");

    assert!(reduction["tokens"].as_u64() < reduction["original_tokens"].as_u64());
    let log = site.read("debug.log");
    assert_eq!(log.matches("allocation asked for").count(), 1);
    eventually("no process", || site.job_processes().is_empty());
}

#[test]
fn cancelling_a_batch_leaves_nothing_queued() {
    let site = site_with_programs("sbatch --wait --hold -J batch {script}", HANGS);
    let mut run = site.start("run programs -o results --yes");
    eventually("a job", || job_state("batch").contains("PENDING"));

    send_signal(run.id(), Signal::INT);
    run.wait().expect("an exit");
    eventually("an empty queue", || job_state("batch").is_empty());
}

/// The launcher ends each allocation as Slurm does at its time limit, which is a minute at least.
#[test]
fn a_program_that_outlasts_its_allocation_does_not_starve_the_others() {
    let site = site_with_programs("timeout 8 srun {script}", FAILS);
    site.bash("rm programs/p??.c");
    site.write("programs/p0.c", "int main(void) { for (;;); }\n");

    site.run("run programs -o results --yes --timeout 600");
    let outcomes = site.column("runs results", "outcome");
    assert_eq!(
        outcomes
            .iter()
            .filter(|outcome| *outcome == "wrong-answer")
            .count(),
        9
    );
}
