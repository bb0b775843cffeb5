//! `capture` and `wrap`, on real builds with this machine's gcc.

mod common;

use common::{BINARY, Site, assert_contains, assert_lacks, text};
use std::fs;

/// Its link fails, for want of `missing`.
const BUILD: &str = "cd obj && gcc -I../include -c ../lib/part.c && ar rcs libpart.a part.o && gcc -I../include ../main.c libpart.a -o app";

fn project() -> Site {
    let site = Site::new();
    site.write(
        "app/include/part.h",
        "int part(void);\nint missing(void);\n",
    );
    site.write(
        "app/lib/part.c",
        "#include \"part.h\"\nint part(void) { return missing(); }\n",
    );
    site.write(
        "app/main.c",
        "#include \"part.h\"\nint main(void) { return part(); }\n",
    );
    site.write("app/obj/.keep", "");
    site
}

fn capture(site: &Site, build: &str) -> std::process::Output {
    site.write("app/build.sh", build);
    site.bash(&format!(
        "cd app && SECRET_TOKEN=hunter2 {BINARY} capture -o ../results -- bash build.sh"
    ))
}

fn rerun_without_project(site: &Site) -> String {
    fs::remove_dir_all(site.path("app")).expect("the project");
    site.rerun(&site.first_finding_id()).name
}

fn all_rows(site: &Site) -> String {
    text(&site.bash("cat results/*.jsonl").stdout)
}

#[test]
fn a_failing_link_is_followed_back_to_its_sources_and_stands_alone() {
    let site = project();
    let output = capture(&site, &format!("echo building; {BUILD} || exit 7"));

    assert_eq!(output.status.code(), Some(7));
    assert_eq!(text(&output.stdout), "building\n");
    assert_contains(&text(&output.stderr), "undefined reference");
    assert_contains(&text(&output.stderr), "offtriage investigate");
    assert_lacks(&all_rows(&site), "hunter2");
    assert_eq!(rerun_without_project(&site), "same-failure");
}

#[test]
fn a_silent_compiler_behind_a_wrapper_and_a_response_file_is_seen() {
    let site = project();
    site.write("app/flags.rsp", "-Iinclude main.c lib/part.c -o app\n");
    site.write(
        "app/tools/mpicc",
        "#!/bin/sh\nexec \"$(command -v gcc)\" -DWRAPPED \"$@\"\n",
    );
    capture(
        &site,
        "chmod +x tools/mpicc; $PWD/tools/mpicc @flags.rsp >/dev/null 2>&1",
    );

    assert_contains(&all_rows(&site), "-DWRAPPED");
    assert_eq!(rerun_without_project(&site), "same-failure");
}

#[test]
fn an_object_from_before_the_capture_is_compiled_from_its_source() {
    let site = project();
    site.bash("cd app && gcc -Iinclude -c lib/part.c");
    let output = capture(&site, "gcc -Iinclude main.c part.o -o app");

    assert_lacks(&text(&output.stderr), "cannot be repeated");
    assert_eq!(rerun_without_project(&site), "same-failure");
}

#[test]
fn an_object_whose_command_cannot_be_guessed_is_named_and_never_passes() {
    let with_other_flags = "gcc -Iinclude -DNEW -c lib/part.c";
    let with_no_source = "gcc -Iinclude -DNEW -c lib/part.c && rm lib/part.c";

    for earlier_build in [with_other_flags, with_no_source] {
        let site = project();
        site.write("app/lib/part.c", "#include \"part.h\"\nint part(void) {\n#ifdef NEW\n  missing();\n#endif\n  return 0;\n}\n");
        site.bash(&format!("cd app && {earlier_build}"));
        let said = text(&capture(&site, "gcc -Iinclude main.c part.o -o app").stderr);

        assert_contains(
            &said,
            "cannot be repeated from the folder alone: it needs part.o",
        );
        assert_eq!(rerun_without_project(&site), "could-not-test");
    }
}

#[test]
fn a_build_that_works_leaves_no_row() {
    let site = project();
    let output = capture(&site, "gcc -Iinclude -c main.c");

    assert_eq!(output.status.code(), Some(0));
    assert_contains(&text(&output.stderr), "none of 1 compiler command failed");
    assert_eq!(all_rows(&site), "");
}

#[test]
fn a_program_that_fails_when_it_runs_is_captured_with_its_input() {
    let site = project();
    site.write("app/crash.c", "#include <stdio.h>\n#include <stdlib.h>\nint main(int n, char **v) { if (fopen(v[1], \"r\")) abort(); }\n");
    site.write("app/input.txt", "1\n");
    site.bash(&format!(
        "cd app && {BINARY} capture -o ../results --run './crash input.txt' -- gcc crash.c -o crash"
    ));

    assert_eq!(site.column("list results", "outcome"), ["crash"]);
    assert_eq!(rerun_without_project(&site), "same-failure");
}

#[test]
fn what_has_failed_is_saved_when_the_job_is_terminated() {
    let site = project();
    site.write(
        "build.sh",
        format!("(cd app; {BUILD}); touch waiting; exec sleep 600"),
    );
    let mut capture = site.start("capture -o results -- sh build.sh");
    common::eventually("the failure", || site.path("waiting").exists());

    common::send_signal(capture.id(), rustix::process::Signal::TERM);

    assert_eq!(capture.wait().expect("an exit").code(), Some(143));
    assert_eq!(site.column("list results", "outcome"), ["link-error"]);
}

#[test]
fn wrap_records_a_build_without_tracing_it() {
    let site = project();
    let wrap = format!("{BINARY} wrap -o {} --", site.path("results").display());
    let build = BUILD
        .replace("gcc ", &format!("{wrap} gcc "))
        .replace("ar rcs", &format!("{wrap} ar rcs"));

    assert_eq!(
        site.bash(&format!("cd app && {build}")).status.code(),
        Some(1)
    );
    assert_eq!(rerun_without_project(&site), "same-failure");
}

#[test]
fn only_the_findings_of_this_build_are_named() {
    let site = project();
    capture(&site, BUILD);
    let earlier_id = site.first_finding_id();

    site.write("app/wrong.c", "int main(void) { return 3; }\n");
    let output = site.bash(&format!(
        "cd app && {BINARY} capture -o ../results --run ./wrong -- gcc wrong.c -o wrong"
    ));

    assert_contains(&text(&output.stderr), "offtriage investigate");
    assert_lacks(&text(&output.stderr), &earlier_id);
}

#[test]
fn a_build_keeps_its_exit_status_when_its_failure_cannot_be_saved() {
    let site = project();
    let on_full_disk = |command: &str| {
        let script = format!(
            "cd app; trap '' XFSZ; ulimit -f 0; {BINARY} {command} 2>&1 | cat; exit $PIPESTATUS"
        );
        site.bash(&script)
    };

    let failed =
        on_full_disk("capture -o ../results -- sh -c 'gcc -fsyntax-only -c main.c || exit 7'");
    assert_eq!(failed.status.code(), Some(7));
    assert_contains(&text(&failed.stdout), "NOT saved");

    let worked = on_full_disk("wrap -o ../results -- gcc -Iinclude -fsyntax-only main.c");
    assert_eq!(worked.status.code(), Some(0));
}

#[test]
fn a_program_that_a_script_starts_is_captured() {
    let site = project();
    site.write(
        "app/crash.c",
        "#include <stdlib.h>\nint main(void) { abort(); }\n",
    );
    site.write("app/run.sh", "#!/bin/sh\n./crash\n");
    site.bash(&format!(
        "cd app && chmod +x run.sh && {BINARY} capture -o ../results --run ./run.sh -- gcc crash.c -o crash"
    ));

    assert_eq!(site.column("list results", "outcome"), ["crash"]);
    assert_eq!(rerun_without_project(&site), "same-failure");
}
