//! Recipes, drafts and bundles.

mod common;

use common::*;
use serde_json::Value;
use std::{fs, process::Command};

const FORMATS: [&str; 11] = [
    "gcc",
    "llvm",
    "rocm",
    "nvidia",
    "cray",
    "intel",
    "markdown",
    "offtarget-problem",
    "offtarget-dispute",
    "offtarget-fixed",
    "offtarget-mistake",
];
const PLAIN_TEXT_FORMATS: [&str; 3] = ["gcc", "cray", "intel"];

const WRONG: &str = r#"puts("RESULT ran_on_host=1 check=fail");"#;

#[test]
fn a_secret_is_scrubbed_however_it_is_quoted() {
    let spellings = [
        r#"-DTOKEN=\"k7Qp2xVb91mZ\""#,
        r#"-DTOKEN='"k7Qp2xVb91mZ"'"#,
        r#"-DTOKEN="\"k7Qp2xVb91mZ\"""#,
        "--password k7Qp2xVb91mZ",
        "--api-key=k7Qp2xVb91mZ",
    ];
    for flag in spellings {
        let row = failing_on_host().with("build", format!("gcc {flag} {{source}}"));
        let site = Site::with_program("", row);

        let scrubbed = flag.replace("k7Qp2xVb91mZ", "SECRET1");
        for command in ["report t results", "recipe t results --commands"] {
            let output = site.ok(command);
            assert_lacks(&output, "k7Qp2xVb91mZ");
            assert_contains(&output, &scrubbed);
        }
    }
}

#[test]
fn each_format_for_each_kind_of_failure() {
    let device_fault = row("t").with("stage", "run").with("exit", 1).with(
        "stderr",
        "libgomp: cuCtxSynchronize error: misaligned address\n",
    );

    insta::assert_snapshot!("crash", all_drafts(ice("t", "expand_scan")));
    insta::assert_snapshot!("wrong_answer", all_drafts(wrong("t")));
    insta::assert_snapshot!("run_error", all_drafts(device_fault));
}

/// The drafts for a failure of `t` that has a control, and passes in the releases around it.
fn all_drafts(failure: Row) -> String {
    let site = Site::with(&[
        fully_described(failure),
        fully_described(pass("t")).version("11.3.0"),
        fully_described(pass("t")).version("13.1.0"),
        fully_described(pass("twin"))
            .control_of("t")
            .source("control.c"),
    ]);
    let program = "int main(void) {\n#pragma omp target simd\n  for (;;) {}\n}\n";
    site.write("results/t.c", program);
    site.write("results/control.c", program.replace(" simd", ""));
    site.ok("mark t legal --note 'OpenMP 5.2, 10.4.'");

    let mut drafts = Vec::new();
    for format in FORMATS {
        let draft = site.ok(&format!("report t --format {format}"));
        drafts.push(format!("======== {format}\n{draft}"));
    }
    drafts.join("\n")
}

fn fully_described(row: Row) -> Row {
    row.source("t.c")
        .with("model", "openmp")
        .with("arch", "sm_90")
        .with("setup", ["module load gcc/12"])
        .with("build", "gcc -fopenmp -O2 {source} -o repro")
        .with("run", "OMP_TARGET_OFFLOAD=mandatory ./repro")
        .with("banner", "gcc version 12.2.0")
        .with("device", "NVIDIA H100")
        .with("driver", "580.1")
        .with("system", "Linux")
}

/// Text that means something to Markdown, a shell, a terminal or a URL.
const AWKWARD: &str =
    "``` @bob #1 <b> $(touch pwned) `touch pwned` 'q' \"d\" \x1b[2J a&b=c\n```\nEND_OF_FILE";

#[test]
fn awkward_text_stays_text_in_a_draft() {
    let site = site_with_awkward_text();
    let id = site.first_finding_id();
    let code = r"(?ms)^(`{3,})\w*\n.*?\n\1$|(?<!`)(`+)(?!`)[^\n]*?(?<!`)\2(?!`)";
    let code = fancy_regex::Regex::new(code).unwrap();

    for format in FORMATS {
        let report = site.first_object(&format!("report {id} --format {format}"));
        let draft = report["draft"].as_str().unwrap();
        assert_lacks(draft, "\x1b");

        if let Some(link) = report["link"].as_str() {
            for unwanted in [" ", "#", "<", "\n", "&b=c"] {
                assert_lacks(link, unwanted);
            }
        }

        if !PLAIN_TEXT_FORMATS.contains(&format) {
            let prose = code.replace_all(draft, "");
            for markup in ["@bob", "#1", "<b>", "`"] {
                assert_lacks(&prose, markup);
            }
        }
    }
}

#[test]
fn awkward_text_stays_text_in_a_script() {
    let site = site_with_awkward_text();
    let id = site.first_finding_id();
    site.ok(&format!("report {id} -o bundle"));
    let recipe = site.ok(&format!("recipe {id}"));

    let trap = "touch() { echo PWNED; }; export -f touch";
    for script in [&recipe, "TMPDIR=. bundle/repro.sh"] {
        let output = site.bash(&format!("{trap}; {script}"));

        // The build command prints the source.
        let printed = text(&output.stdout);
        assert_contains(&printed, &site.read("results/a b.c"));
        assert_lacks(&printed, "PWNED");
        assert_eq!(text(&output.stderr), "");
    }
}

fn site_with_awkward_text() -> Site {
    let mut row = row(AWKWARD)
        .source("a b.c")
        .with("exit", 1)
        .with("build", "cat {source}")
        .with("run", "true");
    let keys = [
        "version", "gpu", "arch", "mode", "banner", "device", "driver", "system", "stdout",
        "stderr",
    ];
    for key in keys {
        row = row.with(key, AWKWARD);
    }

    let site = Site::with(&[row]);
    site.write("results/a b.c", AWKWARD.replace('\x1b', ""));

    let id = site.first_finding_id();
    let note = shlex::try_quote(AWKWARD).expect("no null byte");
    site.ok(&format!("mark {id} legal --note {note}"));
    site
}

#[test]
fn private_names_are_in_no_output() {
    let setup = [
        "export GITHUB_TOKEN=hunter2hunter2",
        "export SBATCH_ACCOUNT=phy987",
        "export PATH=/home/mkowal/bin:$PATH",
    ];
    let build = "gcc -I/lustre/orion/phy987/scratch/rvale/include {source} -o repro";
    let stdout = "alice_run on tuo4711.site.example.org by mkowal with hunter2hunter2, \
                  case ACME-77\nRESULT check=fail\n";
    let row = failing_on_host()
        .with("node", "tuo4711")
        .with("setup", setup)
        .with("build", build)
        .with("stdout", stdout);
    let site = Site::with_program(
        &format!("{WRONG} // alice wrote this in /home/mkowal/bugs"),
        row,
    );
    site.write(".offtriage/config.toml", r"scrub = ['ACME-\d+']");

    site.ok("report t -o bundle");
    let mut everything = text(&site.bash("grep -r '' bundle").stdout);
    for format in FORMATS {
        everything += &site.ok(&format!("report t --json --format {format}"));
    }

    let private = [
        "alice",
        "mkowal",
        "rvale",
        "phy987",
        "tuo4711",
        "site.example",
        "hunter2",
        "ACME",
        "/home/",
        "/lustre",
    ];
    for name in private {
        assert_lacks(&everything, name);
    }
    assert_contains(&everything, "PATH=$HOME/bin:$PATH");
    assert_contains(&site.ok("report t --no-scrub"), "mkowal");

    // The scrubbed commands still work.
    assert_eq!(site.bash("bundle/repro.sh").status.code(), Some(1));
}

#[test]
fn a_moved_bundle_tells_the_bug_from_its_fix() {
    let body = format!("#include \"verdict.h\"\n{WRONG}");
    let site = Site::with_program(&body, failing_on_host());
    site.write("results/verdict.h", "/* needed */\n");
    site.ok("report t -o bundle");
    assert_contains(&site.error("report t -o bundle --format llvm"), "--force");

    let elsewhere = Site::new();
    fs::rename(site.path("bundle"), elsewhere.path("moved here")).unwrap();
    drop(site);

    let script_status = || {
        let script = elsewhere.path("moved here/repro.sh");
        let output = Command::new(script).current_dir("/").output().unwrap();
        output.status.code().unwrap()
    };
    assert_eq!(script_status(), 1);

    let source = "moved here/src/t.c";
    let mended = elsewhere.read(source).replace("check=fail", "check=pass");
    elsewhere.write(source, mended);
    assert_eq!(script_status(), 0);

    elsewhere.write(source, "not C");
    assert_eq!(script_status(), 125);
}

#[test]
fn a_crash_comes_with_its_preprocessed_source() {
    let site = Site::with_program("return 0;", ice("t", "f").on_host());
    site.ok("report t -o bundle");
    assert_contains(&site.read("bundle/preprocessed.i"), "extern int puts");
}

#[test]
fn a_long_draft_is_cut_and_says_so() {
    let log = "a long line of output\n".repeat(9000);
    let body = format!("{WRONG}\n{}", "/* a long comment */\n".repeat(3000));
    let site = Site::with_program(&body, failing_on_host().with("stderr", log));
    site.ok("report t --format nvidia -o bundle");

    let draft = site.read("bundle/draft.md");
    assert!(draft.len() <= 32_000);
    assert_contains(&draft, "[CUT: ");
    assert_contains(&draft, "logs/failure.log has all 9001 lines");
    assert!(site.read("bundle/logs/failure.log").len() > 190_000);
}

/// A program, a command and an error message, as in GCC bug 95150.
#[test]
fn the_checklist_names_what_a_bare_report_omits() {
    let error = "libgomp: cuStreamSynchronize error: the launch timed out and was terminated";
    let bare = row("m")
        .with("gpu", Value::Null)
        .source("m.f90")
        .with("build", "gfortran -fopenacc {source}")
        .with("run", "./a.out")
        .with("exit", 1)
        .with("stderr", error);
    let site = Site::with(&[bare]);
    let source = "!$acc parallel loop collapse(3) copyout(c)\nend\n";
    site.write("results/m.f90", source);

    let checklist = site.complaints("report m --check");
    let omissions = [
        "GPU model",
        "driver version",
        "gcc -v",
        "optimisation level",
        "GOMP_DEBUG",
        "not marked legal",
        "check its own result",
        "offloading off",
        "set-up problem",
    ];
    for omission in omissions {
        assert_contains(&checklist, omission);
    }
    assert_contains(&site.ok("report m"), "GPU: [MISSING");
}

#[test]
fn every_point_of_the_checklist_can_be_closed() {
    let body = format!("#pragma omp parallel reduction(+: optind)\n{WRONG}");
    let site = Site::with_program(&body, failing_on_host());

    site.ok("rerun t --yes");
    site.ok("rerun t --yes --experiment O0");
    site.ok("mark t legal --note 'By 5.5.'");
    site.ok("answer t reduced yes");
    site.ok("answer t control none");
    site.ok("answer t searched yes");
    site.ok("answer t publish no");
    assert_eq!(site.complaints("report t --check").matches('✗').count(), 1);

    site.ok("answer t publish yes");
    site.ok("report t --check");
}

#[test]
fn a_site_can_change_a_template() {
    let site = Site::with_program(WRONG, failing_on_host());

    site.write(".offtriage/templates/gcc.j2", "Ours: {{ compiler }}\n");
    assert_eq!(
        site.ok("report t"),
        format!("Ours: GCC {}\n", gcc_version())
    );

    site.write(".offtriage/templates/gcc.j2", "{{ typo }}");
    assert_contains(&site.error("report t"), "gcc.j2");
}
