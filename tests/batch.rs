//! `run -o` on folders of programs, and the gate for CI.

mod common;

use common::{Site, assert_contains, ice, only_gcc, pass, text, wrong};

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
