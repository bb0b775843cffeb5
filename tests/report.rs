//! Recipes, drafts and bundles.

mod common;
use common::*;
use serde_json::json;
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
const WRONG: &str = r#"puts("RESULT ran_on_host=1 check=fail");"#;

#[test]
fn each_format_for_each_kind_of_failure() {
    let described = json!({
        "source": "t.c", "model": "openmp", "arch": "sm_90", "setup": ["module load gcc/12"], "build": "gcc -fopenmp -O2 {source} -o repro",
        "run": "OMP_TARGET_OFFLOAD=mandatory ./repro", "banner": "gcc version 12.2.0", "device": "NVIDIA H100", "driver": "580.1", "system": "Linux",
    });
    let fault = json!({"stage": "run", "exit": 1, "stderr": "libgomp: cuCtxSynchronize error: misaligned address\n"});
    for (name, failure) in [
        ("crash", ice("expand_scan")),
        ("wrong_answer", wrong()),
        ("run_error", fault),
    ] {
        let control = json!({"control_of": "t", "source": "control.c"});
        let site = Site::with(&[
            row("t", &[described.clone(), failure]),
            row("t", &[described.clone(), pass(), on("11.3.0")]),
            row("t", &[described.clone(), pass(), on("13.1.0")]),
            row("twin", &[described.clone(), pass(), control]),
        ]);
        site.write(
            "results/t.c",
            "int main(void) {\n#pragma omp target simd\n  for (;;) {}\n}\n",
        );
        site.write(
            "results/control.c",
            "int main(void) {\n#pragma omp target\n  for (;;) {}\n}\n",
        );
        site.ok("mark t legal --note 'OpenMP 5.2, 10.4.'");
        let drafts = FORMATS.map(|format| {
            format!(
                "======== {format}\n{}",
                site.ok(&format!("report t --format {format}"))
            )
        });
        insta::assert_snapshot!(name, drafts.join("\n"));
    }
}

#[test]
fn awkward_text_stays_text() {
    let awkward =
        "``` @bob #1 <b> $(touch pwned) `touch pwned` 'q' \"d\" \x1b[2J a&b=c\n```\nEND_OF_FILE";
    let texts = [
        "version", "gpu", "arch", "mode", "banner", "device", "driver", "system", "stdout",
        "stderr",
    ];
    let fields = texts
        .iter()
        .map(|key| (key.to_string(), json!(awkward)))
        .collect();
    let site = Site::with(&[row(
        awkward,
        &[
            serde_json::Value::Object(fields),
            json!({"exit": 1, "source": "a b.c", "build": "cat {source}", "run": "true"}),
        ],
    )]);
    let source = awkward.replace('\x1b', "");
    site.write("results/a b.c", &source);
    let id = site.field("list", "id").remove(0);
    assert!(
        site.command(&format!("mark {id} legal --note"))
            .arg(awkward)
            .output()
            .is_ok_and(|done| done.status.success())
    );
    for format in FORMATS {
        let report = site
            .json(&format!("report {id} --format {format}"))
            .remove(0);
        let draft = report["draft"].as_str().unwrap_or("");
        assert!(!draft.contains('\x1b'));
        assert!(
            report["link"]
                .as_str()
                .is_none_or(|link| !link.contains([' ', '#', '<', '\n']) && !link.contains("&b=c"))
        );
        if !["gcc", "cray", "intel"].contains(&format) {
            let outside_code = fancy_regex::Regex::new(
                r"(?ms)^(`{3,})\w*\n.*?\n\1$|(?<!`)(`+)(?!`)[^\n]*?(?<!`)\2(?!`)",
            )
            .expect("a pattern")
            .replace_all(draft, "");
            assert!(
                !["@bob", "#1", "<b>", "`"]
                    .iter()
                    .any(|text| outside_code.contains(text)),
                "{format}: {outside_code}"
            );
        }
    }
    site.ok(&format!("report {id} -o bundle"));
    for script in [
        site.ok(&format!("recipe {id}")),
        "TMPDIR=. bundle/repro.sh".into(),
    ] {
        let done = Command::new("bash")
            .args([
                "-c",
                &format!("touch() {{ echo PWNED; }}; export -f touch; {script}"),
            ])
            .current_dir(site.path(""))
            .output()
            .expect("bash");
        let printed = String::from_utf8_lossy(&done.stdout);
        assert!(
            printed.contains(&source) && !printed.contains("PWNED") && done.stderr.is_empty(),
            "{done:?}"
        );
    }
}

#[test]
fn planted_names_are_in_no_output() {
    let site = Site::with_program(
        "// alice wrote this in /home/mkowal/bugs\n",
        &[json!({
            "node": "tuo4711",
            "setup": ["export GITHUB_TOKEN=hunter2hunter2", "export SBATCH_ACCOUNT=phy987", "export PATH=/home/mkowal/bin:$PATH"],
            "build": "gcc -I/lustre/orion/phy987/scratch/rvale/include {source} -o repro",
            "stdout": "alice_run on tuo4711.site.example.org by mkowal with hunter2hunter2, case ACME-77\nRESULT check=fail\n",
        })],
    );
    site.write(".offtriage/config.toml", "scrub = ['ACME-\\d+']");
    site.ok("report t -o bundle");
    let bundle = Command::new("grep")
        .args(["-r", "", "bundle"])
        .current_dir(site.path(""))
        .output()
        .expect("grep")
        .stdout;
    let all = FORMATS
        .map(|format| site.ok(&format!("report t --json --format {format}")))
        .join("")
        + &String::from_utf8_lossy(&bundle);
    for planted in [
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
    ] {
        assert!(!all.contains(planted), "{planted}");
    }
    assert!(
        all.contains("PATH=$HOME/bin:$PATH") && site.ok("report t --no-scrub").contains("mkowal")
    );
    assert_eq!(
        Command::new(site.path("bundle/repro.sh"))
            .output()
            .ok()
            .and_then(|done| done.status.code()),
        Some(0),
        "scrubbed commands still work"
    );
}

#[test]
fn a_moved_bundle_tells_the_bug_from_its_fix() {
    let (site, elsewhere) = (
        Site::with_program(&format!("#include \"verdict.h\"\n{WRONG}"), &[]),
        Site::new(),
    );
    site.write("results/verdict.h", "/* needed */\n");
    site.ok("report t -o bundle");
    assert!(
        site.expect(2, "report t -o bundle --format llvm")
            .contains("--force")
    );
    fs::rename(site.path("bundle"), elsewhere.path("moved here")).expect("a move");
    drop(site);
    let status = || {
        Command::new(elsewhere.path("moved here/repro.sh"))
            .current_dir("/")
            .output()
            .ok()
            .and_then(|done| done.status.code())
    };
    assert_eq!(status(), Some(1));
    let source = fs::read_to_string(elsewhere.path("moved here/src/t.c")).expect("the source");
    elsewhere.write(
        "moved here/src/t.c",
        source.replace("check=fail", "check=pass"),
    );
    assert_eq!(status(), Some(0));
    elsewhere.write("moved here/src/t.c", "not C");
    assert_eq!(status(), Some(125));
}

#[test]
fn a_crash_comes_with_its_preprocessed_source() {
    let site = Site::with_program("return 0;", &[ice("f"), json!({"stdout": ""})]);
    site.ok("report t -o bundle");
    assert!(
        fs::read_to_string(site.path("bundle/preprocessed.i"))
            .is_ok_and(|text| text.contains("extern int puts"))
    );
}

#[test]
fn a_long_draft_is_cut_where_it_says_so() {
    let site = Site::with_program(
        WRONG,
        &[json!({"stderr": "a long line of output\n".repeat(9000)})],
    );
    site.ok("report t --format nvidia -o bundle");
    assert!(
        fs::read_to_string(site.path("bundle/draft.md"))
            .is_ok_and(|draft| draft.len() <= 32_000 && draft.contains("[CUT: "))
    );
    assert!(
        fs::metadata(site.path("bundle/logs/failure.log")).is_ok_and(|log| log.len() > 190_000)
    );
}

/// A program, a command and an error message, as in GCC bug 95150.
#[test]
fn the_checklist_names_what_a_bare_report_omits() {
    let bare = json!({"gpu": null, "source": "m.f90", "build": "gfortran -fopenacc {source}", "run": "./a.out", "exit": 1, "stderr": "libgomp: cuStreamSynchronize error: the launch timed out and was terminated"});
    let site = Site::with(&[row("m", &[bare])]);
    site.write(
        "results/m.f90",
        "!$acc parallel loop collapse(3) copyout(c)\nend\n",
    );
    let list = site.expect(1, "report m --check");
    for omission in [
        "GPU model",
        "driver version",
        "gcc -v",
        "optimisation level",
        "GOMP_DEBUG",
        "not marked legal",
        "check its own result",
        "offloading off",
        "set-up problem",
    ] {
        assert!(list.contains(omission), "{omission}: {list}");
    }
    assert!(site.ok("report m").contains("GPU: [MISSING"));
}

#[test]
fn every_point_can_be_closed_and_a_site_can_change_the_template() {
    let site = Site::with_program(
        &format!("#pragma omp parallel reduction(+: optind)\n{WRONG}"),
        &[],
    );
    for step in [
        "rerun t --yes",
        "rerun t --yes --experiment O0",
        "mark t legal --note 'By 5.5.'",
        "answer t reduced yes",
        "answer t control none",
        "answer t searched yes",
        "answer t publish no",
    ] {
        site.ok(step);
    }
    assert_eq!(site.expect(1, "report t --check").matches('✗').count(), 1);
    site.ok("answer t publish yes");
    site.ok("report t --check");
    site.write(".offtriage/templates/gcc.j2", "Ours: {{ compiler }}\n");
    assert_eq!(
        site.ok("report t"),
        format!("Ours: GCC {}\n", gcc_version())
    );
    site.write(".offtriage/templates/gcc.j2", "{{ typo }}");
    assert!(site.expect(2, "report t").contains("gcc.j2"));
}
