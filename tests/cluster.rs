//! Real Slurm, real Lmod and two real users. `.ci/cluster` sets them up and runs this.

mod common;
use common::*;
use serde_json::json;
use std::{
    os::unix::{fs::PermissionsExt, process::CommandExt},
    process::{Command, Stdio},
};

const FAILS: &str = r#"printf("job %s\nRESULT check=fail\n", getenv("SLURM_JOB_ID"));"#;

fn through(launcher: &str, body: &str, fields: &[serde_json::Value]) -> Site {
    let site = Site::with_program(body, fields);
    let slurm = format!(
        "SLURM_CONF={}",
        std::env::var("SLURM_CONF").expect("run this through .ci/cluster")
    );
    site.write(".offtriage/site.toml", format!("[[target]]\ngpu = 'host'\nlauncher = '{slurm} {launcher}'\ncancel = '{slurm} scancel {{job}}'\nother_node = '--exclude={{node}}'\n"));
    site
}

fn queue(name: &str) -> String {
    String::from_utf8_lossy(
        &Command::new("squeue")
            .args(["-h", "-o", "%T", "-n", name])
            .output()
            .expect("squeue")
            .stdout,
    )
    .trim()
    .into()
}

#[test]
fn a_job_runs_and_the_launchers_chatter_stays_out_of_its_row() {
    let site = through("srun -v -n1 {script}", FAILS, &[]);
    assert_eq!(site.rerun("t").0, "same-failure");
    let row =
        std::fs::read_to_string(site.field("runs results", "file").remove(1)).expect("its row");
    assert!(
        row.contains("\"job ") && !row.contains("(null)") && !row.contains("srun"),
        "{row}"
    );
    assert!(
        site.ok("rerun t results --yes --confirm")
            .contains("; not tried: on another node"),
        "this cluster has one node"
    );
}

#[test]
fn a_refused_allocation_could_not_test() {
    let (verdict, reason) = through("srun -p nowhere {script}", FAILS, &[]).rerun("t");
    assert!(
        verdict == "could-not-test"
            && reason.contains("never started")
            && reason.contains("nowhere"),
        "{reason}"
    );
}

#[test]
fn time_in_the_queue_does_not_count() {
    let site = through("srun --begin=now+4 {script}", FAILS, &[]);
    site.write(".offtriage/config.toml", "[rerun]\nrun_seconds = 2\n");
    assert_eq!(site.rerun("t").0, "same-failure");
}

#[test]
fn the_schedulers_kill_could_not_test() {
    let site = through("srun -J killed {script}", "for (;;) sleep(1);", &[]);
    let rerun = site
        .command("rerun t results --yes")
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .expect("it starts");
    eventually("the program", || {
        processes_in(&site.path(".offtriage")).contains(&"repro".into())
    });
    Command::new("scancel")
        .args(["-n", "killed"])
        .status()
        .expect("scancel");
    assert!(
        rerun
            .wait_with_output()
            .is_ok_and(|done| String::from_utf8_lossy(&done.stdout).contains("could-not-test"))
    );
}

/// Only `scancel` ends a batch job: killing `sbatch` does not.
#[test]
fn a_cancel_leaves_no_job_running_or_queued() {
    for (name, launcher, state) in [
        ("a", "srun", "RUNNING"),
        ("b", "sbatch --wait -o /dev/null", "RUNNING"),
        ("c", "sbatch --wait --hold", "PENDING"),
    ] {
        let site = through(
            &format!("{launcher} -J {name} {{script}}"),
            "for (;;) sleep(1);",
            &[],
        );
        let mut rerun = site
            .command("rerun t results --yes")
            .stderr(Stdio::null())
            .spawn()
            .expect("it starts");
        eventually(state, || {
            queue(name) == state
                && (state == "PENDING"
                    || processes_in(&site.path(".offtriage")).contains(&"repro".into()))
        });
        rustix::process::kill_process(
            rustix::process::Pid::from_child(&rerun),
            rustix::process::Signal::HUP,
        )
        .expect("a signal");
        rerun.wait().expect("an exit");
        eventually("an empty queue", || {
            queue(name).is_empty() && processes_in(&site.path(".offtriage")).is_empty()
        });
    }
}

#[test]
fn lmod_loads_a_module_or_says_which_it_cannot() {
    for (module, verdict, reason) in [
        ("verdict/1", "same-failure", ""),
        (
            "verdict/9",
            "could-not-test",
            "`module load verdict/9` failed",
        ),
    ] {
        let setup = json!({"setup": ["mkdir -p $HOME", "module use $HOME/../modules", format!("module load {module}")]});
        let site = through("srun {script}", "puts(getenv(\"VERDICT\"));", &[setup]);
        site.write(
            "modules/verdict/1.lua",
            "setenv('VERDICT', 'RESULT check=fail')\n",
        );
        let answer = site.rerun("t");
        assert!(
            answer.0 == verdict && answer.1.contains(reason),
            "{answer:?}"
        );
    }
}

#[test]
fn two_users_of_one_group_share_marks_under_any_umask() {
    let site = Site::new();
    std::fs::remove_dir(site.path(".offtriage")).expect("no state yet");
    site.append("rows.jsonl", &[row("a", &[wrong()]), row("b", &[wrong()])]);
    std::fs::copy(BINARY, site.path("offtriage")).expect("a copy that others can run");
    std::os::unix::fs::chown(site.path(""), None, Some(64000)).expect("this needs root");
    std::fs::set_permissions(site.path(""), PermissionsExt::from_mode(0o770))
        .expect("a shared folder");
    let run = |uid: u32, group: u32, arguments: &str| {
        let mut command = Command::new("sh");
        command
            .args(["-c", &format!("umask 077; ./offtriage {arguments}")])
            .current_dir(site.path(""))
            .env_clear()
            .env("USER", format!("user{uid}"));
        command.uid(uid).gid(group).output().expect("it runs")
    };
    assert!(
        run(64001, 64000, "mark a legal").status.success()
            && run(64002, 64000, "mark a,b invalid").status.success()
    );
    let list = String::from_utf8_lossy(&run(64001, 64000, "list").stdout).into_owned();
    assert!(
        list.contains("disputed  a") && list.contains("invalid   b"),
        "{list}"
    );

    std::fs::set_permissions(
        site.path(".offtriage/marks"),
        PermissionsExt::from_mode(0o750),
    )
    .expect("a read-only folder");
    let refused = run(64003, 64000, "mark b legal");
    assert!(
        refused.status.code() == Some(2)
            && String::from_utf8_lossy(&refused.stderr).contains("NOT saved")
    );
}
