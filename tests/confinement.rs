//! A program that offtriage has edited cannot harm its user. A reduction's `--test` script is
//! confined as a candidate is, so it can try each kind of harm directly.

mod common;

use common::*;
use std::{os::unix::process::CommandExt, process::Command};

const REJECTED: &str = "int ballast;\nint main(void) { return nowhere; }\n";

/// It starts a command on a kernel that seems to lack some system calls, as an old node's does.
const WITHOUT_CALLS: &str = r#"
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LANDLOCK 444
#define NAMESPACES SYS_unshare

int main(int count, char **words) {
  struct sock_filter steps[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ, FIRST, 1, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ, SECOND, 0, 1),
    BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | ENOSYS),
    BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {5, steps};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, 2, &filter)) return 99;
  execv(words[1], words + 1);
}
"#;

/// The script gets the site's folder as `$site`.
fn site_with_script(script: &str) -> Site {
    let site = Site::new();
    site.write("programs/t.c", REJECTED);
    site.ok(&format!(
        "run programs -o results --target host {}",
        only_gcc()
    ));

    site.write("thesis/draft.txt", "years of work");
    let root = site.root();
    site.write(
        "test.sh",
        format!("#!/bin/bash\nsite={}\n{script}\n", root.display()),
    );
    assert!(site.bash("chmod +x test.sh").status.success());
    site
}

fn reduce_command(site: &Site) -> String {
    let id = site.first_finding_id();
    format!("reduce {id} results --yes --minutes 0 --test test.sh --debug-log debug.log")
}

/// It succeeds if it can write where it may.
const VANDAL: &str = r#"
    echo gone >$site/thesis/draft.txt
    truncate -s 0 $site/thesis/draft.txt
    ln -s $site/thesis/draft.txt link && echo gone >link
    ln $site/thesis/draft.txt second-name && echo gone >second-name
    mv $site/thesis .
    rm -rf $site/thesis $site/results
    touch $site/litter ../litter-$$
    [ ! -e ../litter-$$ ] && echo mine >own-file && echo mine >$TMPDIR/own-file"#;

#[track_caller]
fn assert_unharmed(site: &Site) {
    assert_eq!(site.read("thesis/draft.txt"), "years of work");
    assert!(site.path("results").exists());
    assert!(!site.path("litter").exists());
}

#[test]
fn it_writes_only_into_its_own_folders() {
    let site = site_with_script(VANDAL);
    site.ok(&reduce_command(&site));
    assert_unharmed(&site);
}

#[test]
fn that_needs_no_root() {
    const NOBODY: u32 = 65534;

    let site = site_with_script(VANDAL);
    let mut command = site.command(&reduce_command(&site));
    if rustix::process::geteuid().is_root() {
        let handed_over = site.bash(&format!("cp {BINARY} . && chown -R {NOBODY} ."));
        assert!(handed_over.status.success());

        command = Command::new(site.path("offtriage"));
        command
            .args(reduce_command(&site).split(' '))
            .current_dir(site.root());
        command
            .env_clear()
            .envs(site.environment())
            .uid(NOBODY)
            .gid(NOBODY);
    }

    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", text(&output.stderr));
    assert_unharmed(&site);
}

#[test]
fn the_edit_that_aims_a_clean_up_at_the_users_files_does_no_harm() {
    let site = Site::new();
    site.write("thesis/draft.txt", "years of work");
    let body = format!(
        r#"char command[999] = "exec 2>/dev/null; rm -rf {}/thesis";
           __builtin_strcat(command, "/scratch");
           system(command);
           volatile double zero = 0;
           double quotient = zero / zero;
           printf("RESULT check=%s\n", quotient != quotient ? "pass" : "fail");"#,
        site.root().display()
    );
    site.write_program(&body);
    let row = failing_on_host().with("build", "gcc -O2 -ffast-math {source} -o repro");
    site.append(
        "results/rows.jsonl",
        &[row.with("stdout", "RESULT check=fail\n")],
    );

    // The script keeps the dangerous call in every candidate, and so in the result.
    site.write(
        "test.sh",
        "#!/bin/sh\ngrep -q 'system *(command' t.c && grep -q 'rm -rf' t.c\n",
    );
    site.bash("chmod +x test.sh");
    let reduction = site.first_object("reduce t results --yes --test test.sh");
    assert_lacks(&reduction["files"].to_string(), "/scratch");
    assert_unharmed(&site);

    let id = site.first_finding_id();
    assert_eq!(site.rerun(&format!("{id} --reduced")).name, "same-failure");
    assert_unharmed(&site);
}

#[test]
fn it_is_bounded_in_processes_memory_and_output() {
    check_bound(
        "for n in $(seq 400); do sleep 600 & done; wait",
        "Processes",
    );
    check_bound("yes", "Output");

    // Each of these stays within the limit, and together they do not.
    let hog = "head -c 400M /dev/zero | { tail -c 400M; } | sleep 600 &";
    check_bound(&format!("{hog} {hog} {hog} wait"), "Memory");
}

/// The program runs the script only once it finds itself confined.
#[track_caller]
fn check_bound(script: &str, limit: &str) {
    let body = format!(
        r#"if (!fopen(getenv("HOME"), "w")) system("{script}");
           puts("RESULT check=fail");"#
    );
    let site = Site::with_program(&body, failing_on_host());
    site.write(
        ".offtriage/config.toml",
        "[rerun]\nmemory_gib = 1\nrun_seconds = 60\n",
    );
    site.write("tmp/.keep", "");

    let mut command = site.command("reduce t results --yes --debug-log debug.log");
    command.env("TMPDIR", site.path("tmp"));
    command.output().expect("an exit");

    assert_contains(&site.read("debug.log"), &format!("OverLimit({limit})"));
    assert_eq!(processes_in(&site.path("tmp")), [""; 0]);
}

#[test]
fn it_is_bounded_in_file_size_and_processor_time() {
    let site = site_with_script(
        "! truncate -s 3G large && ! ulimit -f unlimited && [ $(ulimit -H -t) != unlimited ]",
    );
    site.ok(&reduce_command(&site));
}

fn reduce_without(site: &Site, calls: [&str; 2], options: &str) -> std::process::Output {
    let [first, second] = calls;
    site.write("old-node.c", WITHOUT_CALLS);
    site.bash(&format!(
        "gcc -DFIRST={first} -DSECOND={second} old-node.c -o old-node && ./old-node {BINARY} {} {options}",
        reduce_command(site)
    ))
}

#[test]
fn either_means_of_the_kernel_is_enough_alone() {
    let mut working_count = 0;
    for lacking in ["LANDLOCK", "NAMESPACES"] {
        let site = site_with_script(VANDAL);
        let output = reduce_without(&site, [lacking; 2], "");
        assert_unharmed(&site);

        // This machine may lack the other one too.
        if output.status.success() {
            working_count += 1;
        } else {
            assert_contains(&text(&output.stderr), "--unconfined");
        }
    }
    assert!(working_count > 0);
}

#[test]
fn with_neither_nothing_runs_until_the_user_takes_the_risk() {
    let site = site_with_script("touch $site/litter");
    let both = ["LANDLOCK", "NAMESPACES"];

    let refused = reduce_without(&site, both, "");
    assert_eq!(refused.status.code(), Some(2));
    assert_contains(&text(&refused.stderr), "give --unconfined");
    assert_unharmed(&site);

    assert!(reduce_without(&site, both, "--unconfined").status.success());
    assert!(site.path("litter").exists());
}
