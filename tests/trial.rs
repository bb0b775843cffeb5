//! All that tries a program agrees on what has happened, and does no work twice.

mod common;

use common::*;
use serde_json::Value;
use std::collections::HashSet;

const FAILS: &str = r#"puts("RESULT check=fail");"#;
const PASSES: &str = r#"puts("RESULT check=pass");"#;
const ABORTS: &str = "abort();";
const IS_REJECTED: &str = "return nowhere;";

fn program(body: &str) -> String {
    format!(
        "#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>\nint main(void) {{\n{body}\n}}\n"
    )
}

/// `repro.sh` has to stand alone, so it has a judge of its own.
#[test]
fn a_rerun_and_a_bundles_script_give_the_same_verdict() {
    let segfaults = "raise(SIGSEGV);";
    check_verdicts(
        FAILS,
        &[
            (FAILS, "same-failure"),
            (PASSES, "passed"),
            (ABORTS, "different-failure"),
            (IS_REJECTED, "different-failure"),
            ("", "could-not-test"),
            ("raise(SIGKILL);", "could-not-test"),
            (r#"puts("RESULT check=skip");"#, "could-not-test"),
            (&format!("{PASSES} {FAILS}"), "same-failure"),
        ],
    );
    check_verdicts(
        segfaults,
        &[
            (segfaults, "same-failure"),
            ("", "passed"),
            (ABORTS, "different-failure"),
            (FAILS, "different-failure"),
        ],
    );
    check_verdicts(
        IS_REJECTED,
        &[
            (IS_REJECTED, "same-failure"),
            ("", "passed"),
            ("int twice; int twice;", "different-failure"),
        ],
    );
}

/// Each case has the body that takes the original's place, and the verdict for it.
#[track_caller]
fn check_verdicts(original: &str, cases: &[(&str, &str)]) {
    let site = Site::new();
    site.write("t.c", program(original));
    site.ok(&format!("run t.c -o first --target host {}", only_gcc()));

    // The row is what really happened, but its program may now be rewritten.
    let mut real_row = row("t").on_host();
    let saved: Value =
        serde_json::from_slice(&site.bash("cat first/*.jsonl").stdout).expect("one row");
    for key in ["stage", "exit", "signal", "stdout", "build_log"] {
        real_row = real_row.with(key, saved[key].clone());
    }
    site.append("results/rows.jsonl", &[real_row]);
    site.write("results/t.c", program(original));
    let id = site.column("list results", "id").remove(0);
    site.ok(&format!("report {id} results -o bundle"));

    for (body, verdict) in cases {
        site.write("results/t.c", program(body));
        assert_eq!(site.rerun(&id).name, *verdict, "{body}");

        let status = match *verdict {
            "passed" => 0,
            "same-failure" => 1,
            _ => 125,
        };
        let script = site.bash("cp results/t.c bundle/src/t.c && bash bundle/repro.sh");
        assert_eq!(
            script.status.code(),
            Some(status),
            "{body}: {}",
            text(&script.stdout)
        );
    }
}

#[test]
fn a_search_compiles_only_what_has_changed_and_tries_nothing_twice() {
    let site = Site::new();
    let mut build = String::new();
    for number in 0..6 {
        site.write(
            &format!("app/part{number}.c"),
            format!("int part{number}(void) {{ return 1; }}\n"),
        );
        build += &format!("gcc -c part{number}.c && ");
    }
    site.write(
        "app/main.c",
        "int missing(void);\nint ballast;\nint main(void) { return missing(); }\n",
    );
    site.bash(&format!(
        "cd app && {BINARY} capture -o ../results -- sh -c '{build} gcc -c main.c && gcc *.o -o app'"
    ));

    let id = site.first_finding_id();
    site.ok(&format!(
        "reduce {id} results --yes -j1 --debug-log debug.log"
    ));

    let log = site.read("debug.log");
    assert_contains(&log, "step reused");
    assert_contains(&log, "verdict=same-failure");

    let mut tried = HashSet::new();
    for line in log.lines().filter(|line| line.contains(" candidate=")) {
        let (_, candidate) = line.split_once(" candidate=").unwrap();
        assert!(tried.insert(candidate.split(' ').next()), "{line}");
    }
    assert!(!tried.is_empty());
}

#[test]
fn a_compile_is_not_reused_once_its_header_has_changed() {
    let site = Site::new();
    site.write("app/name.h", "int ballast(void);\n#define CALLED missing\n");
    site.write(
        "app/main.c",
        "#include \"name.h\"\nint CALLED(void);\nint main(void) { return CALLED(); }\n",
    );
    site.bash(&format!(
        "cd app && {BINARY} capture -o ../results -- sh -c 'gcc -c main.c && gcc main.o -o app'"
    ));

    // With a stale object, a candidate without the name would seem to fail as before.
    let id = site.first_finding_id();
    let reduction = site.first_object(&format!("reduce {id} results --yes -o out"));
    assert_contains(&reduction["files"].to_string(), "missing");
    assert_eq!(site.bash("bash out/repro.sh").status.code(), Some(1));
}

/// Release 99 stands for one that has mended a failure.
#[test]
fn a_captured_build_is_replayed_whole_with_another_release() {
    let site = Site::new();
    site.write("app/include/part.h", "int part(void);\n");
    site.write(
        "app/lib/part.c",
        "#include \"part.h\"\nint part(void) { return sizeof NAME; }\n",
    );
    site.write(
        "app/main.c",
        "#include \"part.h\"\n#ifndef MENDED\nint missing(void);\n#define part missing\n#endif\nint main(void) { return !part(); }\n",
    );
    site.write(
        "app/build.sh",
        r#"gcc -Iinclude '-DNAME="a b"' -c lib/part.c && ar rcs libpart.a part.o && gcc -Iinclude main.c libpart.a -o app"#,
    );
    site.bash(&format!(
        "cd app && {BINARY} capture -o ../results -- sh build.sh; rm -r ../app"
    ));

    write_release_99(&site, "-DMENDED");

    let id = site.first_finding_id();
    let newer = site.path("bin/gcc-99");
    let result = site.first_object(&format!(
        "rerun {id} results --yes --with {}",
        newer.display()
    ));
    assert_eq!(result["verdict"], "passed", "{result}");
    assert_eq!(result["toolchain"], "GCC 99.1.0");
    assert_eq!(site.rerun(&id).name, "same-failure");
}

#[test]
fn a_flag_that_another_release_does_not_know_is_no_finding() {
    let site = Site::with_program(FAILS, failing_on_host());
    write_release_99(&site, "-fof-a-later-release");

    let verdict = site.rerun("t --with bin/gcc-99");
    assert_eq!(verdict.name, "could-not-test");
    assert_contains(&verdict.reason, "does not take its flags");
    assert_eq!(site.objects("list results").len(), 1);
}

#[test]
fn the_screen_tries_another_compiler_in_the_cell_under_the_cursor() {
    let site = Site::with_program(FAILS, failing_on_host());
    site.append("results/rows.jsonl", &[failing_on_host().gpu("H100")]);
    write_release_99(&site, "");

    let mut screen = Screen::open(&site, "results");
    screen.wait_for("[✗]");
    screen.send("\t\x1b[C:rerun-with\r");
    screen.wait_for("Rerun with the compiler");
    screen.send("bin/gcc-99\r");
    screen.wait_for("t on GCC 99.1.0, host");
}

/// It is this machine's gcc with more flags, under the name `bin/gcc-99`.
fn write_release_99(site: &Site, flags: &str) {
    let banner = "case $1 in -v|--version) echo 'gcc version 99.1.0 (GCC)'; exit;; esac";
    site.write(
        "bin/gcc-99",
        format!("#!/bin/sh\n{banner}\nexec gcc {flags} \"$@\"\n"),
    );
    assert!(site.bash("chmod +x bin/gcc-99").status.success());
}

#[test]
fn a_copy_that_has_never_shown_the_failure_cannot_show_a_fix() {
    let site = Site::new();
    site.write(
        "app/t.c",
        program(r#"if (fopen("settings", "r")) abort();"#),
    );
    site.write("app/settings", "");
    site.bash(&format!(
        "cd app && {BINARY} capture -o ../results --run ./t -- gcc t.c -o t"
    ));

    let verdict = site.rerun(&site.first_finding_id());
    assert_eq!(verdict.name, "could-not-test");
    assert_contains(&verdict.reason, "has never shown the failure");
}

#[test]
fn programs_run_side_by_side_and_each_has_a_gpu_to_itself() {
    let site = Site::new();
    site.write(
        "bin/nvidia-smi",
        "#!/bin/sh\necho 'NVIDIA H100, 9.0, 580.1'; echo 'NVIDIA H100, 9.0, 580.1'\n",
    );
    site.write(
        ".offtriage/site.toml",
        format!(
            "[[toolchain]]\ncompiler = 'GCC'\nversion = '{}'\ndrivers.c = 'gcc'\nflags.openmp = ''\n[[target]]\ngpu = 'H100'\n",
            gcc_version()
        ),
    );

    // Each takes its GPU's lock, and holds it until both GPUs have been in use at once.
    let script = r#"cd $HOME/..; gpu=${CUDA_VISIBLE_DEVICES:-0}; gpu=${gpu%%,*}; mkdir gpu$gpu || exit 1; \
        until [ -e met ]; do [ -e gpu0 -a -e gpu1 ] && touch met; sleep 0.05; done; sleep 0.2; rmdir gpu$gpu"#;
    let body = format!(
        r#"printf("RESULT ran_on_host=0 check=%s\n", system("{script}") ? "fail" : "pass");"#
    );
    for number in 0..6 {
        site.write(&format!("programs/p{number}.c"), program(&body));
    }
    site.bash("chmod +x bin/nvidia-smi; mkdir $HOME");

    site.bash(&format!(
        "PATH=$PWD/bin:$PATH {BINARY} run programs -o results -j4 --yes"
    ));
    assert_eq!(site.column("runs results", "outcome"), ["pass"; 6]);
}
