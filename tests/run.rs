//! `run` on folders of programs, and the gate for CI.

mod common;

use common::{BINARY, Site, assert_contains, ice, only_gcc, pass, text, wrong};

fn on_host(options: &str) -> String {
    format!(
        "run programs -o results --target host {} {options}",
        only_gcc()
    )
}

fn site_with_programs() -> Site {
    let site = Site::new();
    site.write(
        "programs/good.c",
        "#include \"answer.h\"\nint main(void) { return ANSWER - 42; }\n",
    );
    site.write(
        "programs/deep/crashes.c",
        "#include <stdlib.h>\nint main(void) { abort(); }\n",
    );
    site.write("programs/library.c", "int twice(int n) { return 2 * n; }\n");
    site.write("headers/answer.h", "#define ANSWER 42\n");
    site
}

#[test]
fn a_folder_is_run_with_no_site_file_and_a_file_without_main_is_only_compiled() {
    let site = site_with_programs();
    site.complaints(&on_host("-I headers --fail-on crash"));

    let mut outcomes = site.column("runs results", "outcome");
    outcomes.sort();
    assert_eq!(outcomes, ["crash", "no-verdict", "pass"]);

    site.bash("rm -r programs headers");
    assert_eq!(site.rerun("crashes.c").name, "same-failure");
}

#[test]
fn running_again_does_only_what_is_new_or_changed() {
    let site = site_with_programs();
    site.ok(&on_host("-I headers"));
    site.write("programs/deep/crashes.c", "int main(void) { return 0; }\n");
    let output = site.run(&on_host("-I headers"));

    assert_contains(&text(&output.stderr), "the folder has 2 runs already");
    assert_eq!(site.objects("runs results").len(), 4);
}

#[test]
fn compile_only_runs_nothing_and_a_time_limit_ends_a_program() {
    let site = Site::new();
    site.write(
        "programs/hangs.c",
        "#include <unistd.h>\nint main(void) { for (;;) sleep(1); }\n",
    );

    site.ok(&on_host("--compile-only --fail-on timeout"));
    site.complaints(&on_host("--timeout 1 --fail-on timeout"));
}

#[test]
fn a_folder_of_results_is_not_taken_for_programs() {
    let site = Site::with(&[pass("a")]);
    site.write("mine.c", "int main(void) { return 0; }\n");
    assert_contains(&site.error("run mine.c results"), "give -o results");

    site.ok(&format!("run mine.c --target host {}", only_gcc()));
    assert_eq!(site.column("runs offtriage-results", "outcome"), ["pass"]);
}

#[test]
fn a_verdict_that_a_child_prints_late_is_heard() {
    let site = Site::new();
    site.write(
        "programs/late.c",
        "#include <stdio.h>\n#include <unistd.h>\nint main(void) { if (!fork()) { sleep(2); puts(\"RESULT check=fail\"); } }\n",
    );
    site.ok(&on_host(""));
    assert_eq!(site.column("runs results", "outcome"), ["wrong-answer"]);
}

#[test]
fn a_compiler_that_has_been_upgraded_is_tried_again() {
    let site = Site::new();
    site.write("programs/t.c", "int main(void) { return 0; }\n");
    site.write(
        ".offtriage/site.toml",
        "[[toolchain]]\ncompiler = 'GCC'\nversion = '1'\ndrivers.c = 'site-gcc'\nflags.openmp = ''\n[[target]]\ngpu = 'host'\n",
    );

    for release in ["98.1.0", "98.1.0", "99.1.0"] {
        let driver = format!(
            "#!/bin/sh\ncase $1 in -v|--version) echo 'gcc version {release} (GCC)'; exit;; esac\nexec gcc \"$@\"\n"
        );
        site.write("bin/site-gcc", driver);
        site.bash(&format!(
            "chmod +x bin/*; PATH=$PWD/bin:$PATH {BINARY} run programs -o results --yes"
        ));
    }

    let mut toolchains = site.column("runs results", "toolchain");
    toolchains.sort();
    assert_eq!(toolchains, ["GCC 98.1.0", "GCC 99.1.0"]);
}

#[test]
fn a_compiler_that_another_hides_on_path_is_not_run_under_its_name() {
    let site = Site::new();
    site.write("programs/t.c", "int main(void) { return 0; }\n");
    site.plant_release("gcc", "99.1.0", ":");

    site.with_planted("$OT run programs -o results --target host --yes");

    let toolchains = site.column("runs results", "toolchain");
    let planted = toolchains.iter().filter(|name| *name == "GCC 99.1.0");
    assert_eq!(planted.count(), 1, "{toolchains:?}");
}

#[test]
fn a_suites_naming_rule_is_only_for_its_own_tests_and_a_work_folder_can_be_kept() {
    let site = Site::new();
    site.write(
        "programs/test_my_env_setup.c",
        "#include <stdlib.h>\nint main(void) { return getenv(\"MY\") != 0; }\n",
    );
    site.ok(&on_host("--keep"));

    assert_eq!(site.column("runs results", "outcome"), ["pass"]);
    assert!(site.bash("ls .offtriage/work/*/repro").status.success());
}

#[test]
fn a_gate_takes_outcomes_and_diagnoses_and_lets_an_ignored_finding_through() {
    let site = Site::with(&[pass("a"), ice("b", "expand")]);
    site.ok("summary results --fail-on wrong-answer,unread,empty");
    site.complaints("summary results --fail-on ice");
    site.complaints("list results --fail-on bug");

    site.ok("mark b ignored results");
    site.ok("summary results --fail-on ice");
}

#[test]
fn a_gate_fails_on_what_is_unread_or_missing() {
    let site = Site::with(&[pass("a")]);
    site.write("results/more.jsonl", format!("{}\n{{broken\n", pass("b")));
    site.write("nothing/.keep", "");

    site.ok("summary results --fail-on ice");
    site.complaints("summary results --fail-on unread");
    site.complaints("summary nothing --fail-on empty");
}

#[test]
fn the_junit_summary_is_one_that_we_can_read_again() {
    let site = Site::with(&[pass("a"), wrong("b<&>\u{1b}[31m")]);
    site.write(
        "again/report.xml",
        site.ok("summary results --format junit"),
    );

    site.ok("check again");
    assert_eq!(site.objects("list again").len(), 1);
}

#[test]
fn a_correct_program_gets_all_that_it_needs() {
    let site = Site::new();
    site.write("programs/my util.h", "#define STATUS 0\n");
    site.write(
        "programs/spaced.c",
        "#include \"my util.h\"\nint main(void) { return STATUS; }\n",
    );
    site.write("programs/input.txt", "5\n");
    site.write(
        "programs/reads.c",
        "#include <stdio.h>\nint main(void) { return fgetc(fopen(\"input.txt\", \"r\")) != '5'; }\n",
    );
    site.write(
        "programs/mixed.c",
        "int main(void) {\n  int n = 0;\n#pragma omp parallel num_threads(2) reduction(+:n)\n  n++;\n#pragma acc parallel copy(n)\n  n = n + 0;\n  return n != 2;\n}\n",
    );

    site.ok(&on_host(""));
    assert_eq!(site.column("runs results", "outcome"), ["pass"; 3]);
}

#[test]
fn a_file_keeps_its_name_and_shares_it_with_no_other() {
    let site = Site::new();
    for folder in ["x", "y"] {
        site.write(
            &format!("{folder}/t.c"),
            format!("int main(void) {{ return '{folder}'; }}\n"),
        );
    }

    for programs in ["x", "x y", "y/t.c"] {
        site.ok(&format!(
            "run {programs} -o results --target host {}",
            only_gcc()
        ));
    }
    assert_eq!(site.column("runs results", "program"), ["t.c", "y/t.c"]);
}
