//! An OffTarget checkout: its curated findings, its overlay, and damage to its files.

mod common;

use common::*;
use std::fs;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sample-results");
const FINDING: &str = "catalog/afar-flang-dist-schedule-chunk";

#[test]
fn a_curated_finding_reads_as_its_published_page_does() {
    let site = Site::new();
    let finding = format!("catalog/cce-flang-allocate-in-target-crash {SAMPLE} --state .offtriage");

    let shown = site.first_object(&format!("show {finding}"));
    assert_eq!(shown["matrix"].as_array().unwrap().len(), 8 * 7);
    assert_eq!(shown["legality"], "legal");
    assert_eq!(shown["messages"][0]["cells"].as_array().unwrap().len(), 12);
    assert_eq!(shown["messages"][1]["state"], "fails-differently");
    assert_contains(&shown["programs"].to_string(), "omp52-w-allocate-in-device");

    let cell = "--toolchain 'CCE 19.0.0' --target MI250X";
    let commands = site.ok(&format!("recipe {finding} --commands {cell}"));
    let published = [
        "module load cce/19.0.0 craype-accel-amd-gfx90a rocm/6.4.3\n",
        "module unload cray-mpich\n",
        "ftn -fopenmp -O2 repro.f90 -o repro\n",
        "HSA_XNACK=0 OMP_TARGET_OFFLOAD=mandatory ./repro\n",
    ];
    assert_eq!(commands, published.concat());
    assert_contains(&site.ok(&format!("recipe {finding}")), ". /etc/profile");
}

#[test]
fn the_overlay_changes_the_catalog() {
    let site = site_with_checkout();
    site.ok("check");

    let overlay = "toolchains.yaml:\n  toolchains:\n    nvhpc: {version: 25.10}\n";
    site.write("checkout/catalog/local.yaml", overlay);

    let cell = site.cell(FINDING, "NVHPC 25.10", "A100 managed");
    assert_eq!(cell, "fails-differently");
}

#[test]
fn a_review_does_not_cover_an_edited_source() {
    let site = site_with_checkout();
    assert_eq!(site.field(FINDING, "legality"), "legal");

    let source = format!("checkout/data/findings/{FINDING}.f90");
    site.write(&source, site.read(&source) + "print *, 1\n");
    assert_eq!(site.field(FINDING, "legality"), "unreviewed");
}

#[test]
fn results_open_without_their_checkout() {
    let site = site_with_checkout();
    fs::rename(site.path("checkout/results"), site.path("results")).unwrap();

    site.ok("check results");
    let toolchains = site.column("runs results", "toolchain");
    assert!(toolchains.contains(&"CCE 19".into()));
}

#[test]
fn unreadable_evidence_proves_nothing_correct() {
    let unreadable = "unknown (some evidence could not be read)";

    let results = "data/vendor/checks/results-compact/tuolumne.b.jsonl.gz";
    assert_eq!(cell_after_damage(results, "not gzip"), unreadable);

    let cases = "data/vendor/checks/cases.json";
    assert_eq!(cell_after_damage(cases, "[{"), "unknown (not run)");

    let bad_pattern = serde_json::json!([{
                "id": "afar-flang-dist-schedule-chunk",
                "finding": format!("{FINDING}.f90"),
                "expect": "outre:(",
    }]);
    assert_eq!(
        cell_after_damage(cases, &bad_pattern.to_string()),
        unreadable
    );
}

#[test]
fn a_broken_review_or_overlay_leaves_the_cells_alone() {
    let review = "data/findings/reviews/catalog--afar-flang-dist-schedule-chunk.json";
    assert_eq!(cell_after_damage(review, "{"), "correct");

    let overlay = "catalog/local.yaml";
    assert_eq!(cell_after_damage(overlay, "toolchains: ["), "correct");
}

/// Overwrites a file, checks that it is named as a problem, and reads a cell that was correct.
#[track_caller]
fn cell_after_damage(file: &str, content: &str) -> String {
    let site = site_with_checkout();
    site.write(&format!("checkout/{file}"), content);

    assert_contains(&site.complaints("check"), file);
    site.cell(FINDING, "CCE 19.0.0", "MI300A unified")
}

fn site_with_checkout() -> Site {
    let site = Site::new();
    let copy = site.bash(&format!(
        "cp -R '{SAMPLE}/offtarget-reconstructed' checkout"
    ));
    assert!(copy.status.success());
    site
}

const CASE: &str = "afar-flang-dist-schedule-chunk";

/// Gives the finding a case with these fields, and a compiler that writes this shell script.
fn site_with_case(fields: serde_json::Value, script: &str) -> Site {
    let site = site_with_checkout();

    let mut case = serde_json::json!({
            "id": CASE,
            "finding": format!("{FINDING}.f90"),
            "affected": ["afar"],
            "symptom": "wrong",
    });
    for (key, value) in fields.as_object().expect("an object") {
        case[key] = value.clone();
    }
    site.write(
        "checkout/data/vendor/checks/cases.json",
        format!("[{case}]"),
    );

    site.write("bin/program", format!("#!/bin/sh\n{script}\n"));
    site.write(
        "bin/fc",
        format!(
            "#!/bin/sh\ncp {} repro\n",
            site.path("bin/program").display()
        ),
    );
    site.write(
        "bin/rocminfo",
        "#!/bin/sh\necho 'Name: gfx942\nMarketing Name: AMD Instinct MI300A'\n",
    );
    site.bash("chmod +x bin/*");

    let bin = site.path("bin").display().to_string();
    let overlay = format!(
        "toolchains.yaml:\n  toolchains:\n    afar: {{fc: {bin}/fc, prelude: 'PATH={bin}:$PATH'}}\n"
    );
    site.write("checkout/catalog/local.yaml", overlay);
    site
}

const AFAR_ON_MI300A: &str = "--toolchain AFAR --target 'MI300A unified'";

#[test]
fn a_rerun_is_judged_by_the_cases_pattern() {
    let verdict = |expect: &str, script: &str| {
        let script = format!("echo RESULT ran_on_host=0; {script}");
        let site = site_with_case(serde_json::json!({"expect": expect}), &script);
        site.column(
            &format!("rerun {FINDING} checkout {AFAR_ON_MI300A} --yes"),
            "verdict",
        )
        .remove(0)
    };

    assert_eq!(verdict(r"outre:sum= *12\b", "echo sum= 12"), "passed");
    assert_ne!(verdict(r"outre:sum= *12\b", "echo sum= 120"), "passed");
    assert_eq!(verdict("re:^RUN_FAIL", "kill -ABRT $$"), "passed");
    assert_ne!(verdict("re:^RUN_FAIL", "echo RESULT check=pass"), "passed");
}

#[test]
fn a_rerun_has_the_cases_time_limit() {
    let site = site_with_case(serde_json::json!({"run_s": 1}), "sleep 30");
    let result = site.first_object(&format!("rerun {FINDING} checkout {AFAR_ON_MI300A} --yes"));
    assert_eq!(result["outcome"], "timeout");
}

#[test]
fn a_control_is_built_and_run_with_its_own_settings() {
    let fields = serde_json::json!({
            "repro": "own.f90",
            "control": "own.f90",
            "filename": "Special.F90",
        "control_opt": "-O1",
            "control_run_env": {"ONLY_CONTROL": "1"},
    });
    let site = site_with_case(fields, "");
    site.write("checkout/data/vendor/checks/own.f90", "end\n");

    let commands = site.error(&format!(
        "rerun {FINDING} checkout {AFAR_ON_MI300A} --experiment controls"
    ));
    assert_contains(&commands, " -O1 Special.F90 -o repro");
    assert_contains(&commands, "ONLY_CONTROL=1 ./repro");
}

#[test]
fn the_reducers_candidates_are_no_findings() {
    let site = site_with_checkout();
    let before = site.ok("list checkout");

    let rows = site.read("checkout/results/fuzz/s1/programs.jsonl");
    site.write("checkout/results/reduce/s1-3/candidates.jsonl", rows);
    assert_eq!(site.ok("list checkout"), before);
}
