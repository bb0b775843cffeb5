//! A rerun runs what was asked, a pass needs evidence, and `repro.sh` agrees.

mod common;

use common::*;
use rustix::process::Signal;
use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt, process::Stdio};

const FAILS: &str = r#"puts("RESULT ran_on_host=1 check=fail");"#;
const PASSES: &str = r#"puts("RESULT ran_on_host=1 check=pass");"#;
const NOISE: &str = r#"for (int i = 0; i < 9000; i++) puts("still working on it");"#;

/// The verdict of a rerun, once `repro.sh` has been seen to agree with it.
#[track_caller]
fn agreed_verdict(site: &Site) -> String {
    site.ok("report t results -o bundle --force");
    let script = site.bash("bundle/repro.sh");
    let verdict = site.rerun("t");

    let expected_status = match verdict.name.as_str() {
        "passed" => 0,
        "same-failure" => 1,
        _ => 125,
    };
    let last_line = text(&script.stdout).lines().last().map(String::from);
    assert_eq!(
        script.status.code(),
        Some(expected_status),
        "{verdict:?}, but {last_line:?}"
    );
    verdict.name
}

#[track_caller]
fn verdict_on(body: &str, row: Row) -> String {
    agreed_verdict(&Site::with_program(body, row))
}

#[test]
fn a_failing_verdict_counts_wherever_and_however_it_is_printed() {
    let check = |body: &str| {
        assert_eq!(
            verdict_on(body, failing_on_host()),
            "same-failure",
            "{body}"
        )
    };

    check(&format!("{PASSES} {NOISE} {FAILS} {NOISE} {PASSES}"));
    check(r#"puts("RESULT check=FAIL");"#);
    check(r#"puts("RESULT check=\033[31mfail\033[0m");"#);
    check(r#"fputs("[OMPVV_RESULT: t.c] Test failed on the host.\n", stderr);"#);
    check(&format!(
        "if (fork() == 0) {{ setsid(); usleep(100000); {FAILS} }} else {{ {PASSES} }}"
    ));
}

#[test]
fn a_pass_needs_all_the_output_and_the_programs_own_verdict() {
    let verdict = |body: &str| verdict_on(body, failing_on_host());

    assert_eq!(verdict(&format!("{NOISE} {PASSES} {NOISE}")), "passed");
    assert_eq!(verdict(""), "could-not-test");
    assert_eq!(verdict(r#"puts("RESULT check=skip");"#), "could-not-test");

    let lost_to_a_full_disk = failing_on_host().with("run", "./repro >/dev/full");
    assert_eq!(verdict_on(FAILS, lost_to_a_full_disk), "could-not-test");
}

#[test]
fn a_child_that_holds_the_output_open_prevents_a_pass() {
    let body = format!("if (fork() == 0) {{ setsid(); for (;;) sleep(1); }} {PASSES}");
    let site = Site::with_program(&body, failing_on_host());
    site.write(".offtriage/config.toml", "[rerun]\nrun_seconds = 1\n");

    assert_contains(
        &site.rerun("t").reason,
        "not all of its output could be read",
    );
    assert!(site.job_processes().is_empty());
}

#[test]
fn expected_text_may_have_several_lines() {
    let row = failing_on_host()
        .with("stdout", "a=1\nb=3\n")
        .with("expected", "a=1\nb=2");

    assert_eq!(
        verdict_on(r#"puts("a=1\nb=3");"#, row.clone()),
        "same-failure"
    );
    assert_eq!(verdict_on(r#"puts("a=1\nb=2");"#, row), "passed");
}

#[test]
fn what_only_a_harness_can_judge_fails_again_only_with_the_same_output() {
    let judged = |stdout| {
        failing_on_host()
            .with("outcome", "wrong-answer")
            .with("stdout", stdout)
    };

    assert_eq!(verdict_on(r#"puts("41");"#, judged("41\n")), "same-failure");
    assert_eq!(
        verdict_on(r#"puts("42");"#, judged("41\n")),
        "could-not-test"
    );
    assert_eq!(
        verdict_on(PASSES, judged("41\nRESULT check=pass\n")),
        "could-not-test"
    );
}

#[test]
fn a_crash_that_now_builds_is_gone_but_is_no_pass_on_a_gpu() {
    let hide_gpus = "export CUDA_VISIBLE_DEVICES= ROCR_VISIBLE_DEVICES=";
    let row = ice("t", "f")
        .on_host()
        .gpu("MI300A")
        .version("1.0")
        .with("setup", hide_gpus);
    let site = Site::with_program(PASSES, row);

    assert_eq!(agreed_verdict(&site), "passed");
    assert_eq!(
        site.column("runs results", "outcome"),
        ["ice", "no-verdict"]
    );

    let toolchain = format!("GCC {}", gcc_version());
    assert_eq!(
        site.cell("t results", &toolchain, "MI300A"),
        "unknown (builds)"
    );
}

#[test]
fn a_build_that_hides_its_exit_status_is_not_taken_for_a_fix() {
    let verdict = |message: &str| {
        let row = ice("t", "f")
            .on_host()
            .with("build", format!("echo '{message}' | cat"));
        verdict_on(PASSES, row)
    };

    assert_eq!(
        verdict("t.c:1:1: internal compiler error: in f, at omp-low.cc:806"),
        "same-failure"
    );
    assert_eq!(verdict("t.c:1:1: error: something else"), "could-not-test");
}

#[test]
fn what_was_just_built_is_what_runs() {
    let site = Site::new();
    let old_program = site.path("old/repro").display().to_string();
    site.append(
        "results/rows.jsonl",
        &[failing_on_host().with("run", old_program)],
    );
    site.write_program(FAILS);
    site.write("old/repro", "#!/bin/sh\necho RESULT check=pass\n");
    site.bash("chmod +x old/repro");

    assert_eq!(agreed_verdict(&site), "same-failure");
}

#[test]
fn gccs_trace_shows_a_launch_on_an_amd_gpu() {
    let body = r#"if (getenv("GCN_DEBUG")) fputs("GCN launch on queue: 0x10\n", stderr);"#;
    let setup = ["export PATH=$HOME/../bin:$PATH", "mkdir -p $HOME"];
    let row = failing_on_host()
        .gpu("MI300A")
        .with("arch", "gfx942")
        .with("stdout", "")
        .with("exit", 1);
    let site = Site::with_program(body, row.with("setup", setup));
    site.write(
        "bin/rocminfo",
        "#!/bin/sh\necho 'Name: gfx942\nMarketing Name: AMD Radeon Graphics'\n",
    );
    site.bash("chmod +x bin/rocminfo");

    let result = site.first_object("rerun t results --yes");
    assert_eq!(result["verdict"], "passed");
    assert_eq!(result["target"], "MI300A");
}

#[test]
fn an_edit_is_what_gets_built_or_nothing_is() {
    let with_build = |build: &str| {
        let site = Site::new();
        let build = build.replace("DIR", &site.path("results").display().to_string());
        site.append(
            "results/rows.jsonl",
            &[failing_on_host().with("build", build)],
        );
        site.write_program(FAILS);
        site.write("edited.c", "this is not C\n");
        site
    };

    for build in [
        "gcc DIR/t.c -o repro",
        "gcc 'DIR/t.c' -o repro",
        "sh -c 'gcc DIR/t.c -o repro'",
    ] {
        let verdict = with_build(build).rerun("t --edited edited.c");
        assert_eq!(verdict.name, "different-failure", "{build}");
    }
    for build in ["cd DIR && gcc t.c -o repro", "make -C DIR t.c"] {
        let error = with_build(build).error("rerun t results --yes --edited edited.c");
        assert_contains(&error, "would not take another t.c");
    }
}

#[test]
fn an_experiments_flag_goes_to_the_compiler() {
    let row = failing_on_host().with("build", "gcc {source} -o repro && chmod +x repro");
    let site = Site::with_program(FAILS, row);

    assert_eq!(site.rerun("t --experiment O0").name, "same-failure");
    assert_eq!(site.rerun("t --experiment host").name, "same-failure");
}

#[test]
fn our_own_trouble_is_not_the_compilers() {
    let with_cd = failing_on_host().with("setup", "cd /");
    assert_eq!(verdict_on(FAILS, with_cd), "same-failure");

    let lacks_a_file = failing_on_host().with("build", "gcc {source} other.c -o repro");
    assert_eq!(verdict_on(FAILS, lacks_a_file), "could-not-test");

    let with_signals = failing_on_host().with("build", "gcc -include signal.h {source} -o repro");
    let terminated = format!("{PASSES} fflush(stdout); raise(SIGTERM);");
    assert_eq!(
        verdict_on(&terminated, with_signals.clone()),
        "could-not-test"
    );

    let site = Site::with_program("raise(SIGSTOP);", with_signals);
    site.write(".offtriage/config.toml", "[rerun]\nrun_seconds = 1\n");
    assert_contains(&site.rerun("t").reason, "suspended");
}

#[test]
fn a_project_keeps_its_layout() {
    let files = ["src/verdict.c", "include/verdict.h", "build.sh"];
    let row = failing_on_host()
        .source("src/t.c")
        .with("files", files)
        .with("build", "sh build.sh");
    let site = Site::with(&[row]);
    site.write(
        "results/build.sh",
        "gcc -Iinclude src/t.c src/verdict.c -o repro\n",
    );
    site.write(
        "results/include/verdict.h",
        "#include <stdio.h>\nvoid verdict(void);\n",
    );
    site.write(
        "results/src/t.c",
        "#include \"verdict.h\"\nint main(void) { verdict(); }\n",
    );
    let verdict = format!("#include \"../include/verdict.h\"\nvoid verdict(void) {{ {FAILS} }}\n");
    site.write("results/src/verdict.c", verdict);

    assert_eq!(agreed_verdict(&site), "same-failure");

    let recipe = site.bash(&site.ok("recipe t results"));
    assert_contains(&text(&recipe.stdout), "check=fail");
}

#[test]
fn a_kept_repeat_runs_in_the_same_folder() {
    let site = Site::with_program(FAILS, failing_on_host());

    let folders = site.column("rerun t results --yes --confirm --keep", "folder");
    assert_eq!(folders[0], folders[1]);
    assert_ne!(folders[0], folders[2]);
}

#[test]
fn a_site_file_is_shown_and_approved_once() {
    let site = Site::with_program(FAILS, failing_on_host());
    site.write(
        ".offtriage/site.toml",
        "[[target]]\ngpu = 'H100'\nlauncher = 'srun {script}'\n",
    );
    let rerun = || text(&site.run("rerun t results --yes").stderr);

    assert_contains(&rerun(), "launcher = 'srun {script}'");
    assert_lacks(&rerun(), "site.toml");
}

#[test]
fn the_set_ups_output_is_bounded() {
    let row = failing_on_host().with("setup", "head -c 5000000 /dev/zero | tr '\\0' x");
    let site = Site::with_program(FAILS, row);
    assert_eq!(site.rerun("t").name, "same-failure");
    assert!(site.saved_rerun().len() < 10_000);
}

#[test]
fn a_killed_offtriage_leaves_no_process_and_the_next_job_clears_its_folder() {
    let site = Site::with_program("for (;;) sleep(1);", failing_on_host());
    let mut rerun = site.start("rerun t results --yes");
    site.wait_for_program();
    send_signal(rerun.id(), Signal::KILL);
    rerun.wait().unwrap();
    eventually("no process", || site.job_processes().is_empty());
    assert_eq!(site.count_entries(".offtriage/work"), 1);

    site.write_program(FAILS);
    site.rerun("t");
    assert_eq!(site.count_entries(".offtriage/work"), 0);
}

#[test]
fn a_job_cannot_write_to_the_terminal() {
    let row = failing_on_host().with("run", "echo INTRU''DER >/dev/tty; ./repro");
    let site = Site::with_program(FAILS, row);

    let mut screen = Screen::open(&site, "rerun t results --yes");
    screen.wait_for("-failure");
    screen.assert_exits_well();
    assert_lacks(&screen.raw(), "INTRUDER\r");
}

#[test]
fn a_folders_name_need_not_be_utf_8() {
    let site = Site::with_program(FAILS, failing_on_host());
    let folder = site.root().join(OsStr::from_bytes(b"caf\xe9"));
    fs::rename(site.path("results"), &folder).unwrap();
    fs::remove_dir(site.path(".offtriage")).unwrap();

    let output = site
        .command("rerun t --yes --keep --json")
        .arg(&folder)
        .output()
        .unwrap();
    assert_contains(&text(&output.stdout), r#""verdict":"same-failure""#);
}

#[test]
fn an_old_nvidia_driver_still_lists_its_gpu() {
    let setup = ["export PATH=$HOME/../bin:$PATH", "mkdir -p $HOME"];
    let passes_on_gpu = r#"puts("RESULT ran_on_host=0 check=pass");"#;
    let site = Site::with_program(
        passes_on_gpu,
        failing_on_host().gpu("V100").with("setup", setup),
    );

    let tool =
        "#!/bin/sh\ncase $* in *compute_cap*) exit 2;; esac\necho 'Tesla V100-SXM2, 470.1'\n";
    site.write("bin/nvidia-smi", tool);
    site.bash("chmod +x bin/nvidia-smi");

    assert_eq!(site.rerun("t").name, "passed");
    assert_contains(&site.saved_rerun(), r#""driver":"470.1""#);
}

#[test]
fn init_gives_each_compiler_the_flags_of_the_gpu() {
    let site_file = |tool: &str, listing: &str| {
        let site = Site::new();
        site.write(
            &format!("bin/{tool}"),
            format!("#!/bin/sh\necho '{listing}'\n"),
        );
        site.bash(&format!(
            "chmod +x bin/*; PATH=$PWD/bin:$PATH {BINARY} init"
        ));
        site.read(".offtriage/site.toml")
    };

    let amd = site_file(
        "rocminfo",
        "Name: gfx942\nMarketing Name: AMD Instinct MI300A",
    );
    assert_contains(&amd, r#""CCE/c" = "-fopenmp-targets=amdgcn-amd-amdhsa"#);
    assert_contains(&amd, r#"Flang = "--offload-arch={arch}""#);

    assert_contains(
        &site_file("nvidia-smi", "Tesla V100, 7.0, 550.1"),
        "-misa=sm_70",
    );
    assert_contains(
        &site_file("xpu-smi", "Device Name: Max 1550"),
        "-fopenmp-targets=spir64",
    );
}

/// The stand-in has Clang's banner, and builds nothing.
#[test]
fn init_links_a_library_that_a_compiler_needs_only_where_it_is_installed() {
    let site_file = |when_asked_to_link_it: &str| {
        let site = Site::new();
        let clang = format!(
            r#"#!/bin/sh
            case "$*" in
                --version) echo "clang version 99.1.0" ;;
                *"-o repro -latomic") {when_asked_to_link_it} ;;
                *) exit 1 ;;
            esac"#
        );
        site.write("bin/clang", clang);
        site.bash(&format!(
            "chmod +x bin/*; PATH=$PWD/bin:$PATH {BINARY} init"
        ));

        let text = site.read(".offtriage/site.toml");
        let mut tables = text.split("\n[[");
        tables
            .find(|table| table.contains("99.1.0"))
            .unwrap()
            .to_owned()
    };

    assert_contains(&site_file("exit 0"), r#"libraries = "-latomic""#);
    assert_lacks(&site_file("exit 1"), "libraries");
}

/// The stand-in prints what Flux does. There a signal does not cancel a job that is still queued.
#[test]
fn a_queued_flux_job_is_cancelled_by_its_id() {
    let site = Site::with_program(FAILS, failing_on_host());
    let folder = site.root().display().to_string();
    let flux = format!(
        r#"#!/bin/sh
        [ "$1" = cancel ] && echo "$2" >{folder}/cancelled && exit
        [ "$2" = -v ] && echo "jobid: ƒ2Ab9xQ" >&2
        touch {folder}/queued
        sleep 100"#
    );
    site.write("bin/flux", flux);
    site.bash("chmod +x bin/flux");
    let site_file = "[[target]]\ngpu = 'host'\nlauncher = 'flux run -n1 {script}'\n";
    site.write(".offtriage/site.toml", site_file);

    let path = format!("{folder}/bin:{}", site.environment()["PATH"]);
    let mut command = site.command("rerun t results --yes");
    let mut rerun = command
        .env("PATH", path)
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually("the job", || site.path("queued").exists());

    send_signal(rerun.id(), Signal::TERM);
    rerun.wait().unwrap();
    assert_eq!(site.read("cancelled"), "ƒ2Ab9xQ\n");
}
