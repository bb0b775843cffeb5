//! Nothing leaks through a mistake, and nothing is lost to a full disk.

mod common;

use common::*;

#[test]
fn no_draft_is_made_while_the_settings_are_broken() {
    let site = Site::with_program(
        "",
        failing_on_host().with("build", "gcc -DFALCON_77 {source}"),
    );

    for broken in [
        "them = 'light'",
        "scrub = [",
        "[rerun]\nrun_seconds = 'long'",
    ] {
        site.write(
            ".offtriage/config.toml",
            format!("scrub = ['FALCON_\\d+']\n{broken}\n"),
        );
        for options in ["", "--link", "--json", "-o bundle"] {
            assert_contains(&site.error(&format!("report t {options}")), "config.toml");
        }
    }
    assert!(!site.path("bundle").exists());
}

fn may_be_published(site: &Site, program: &str) -> bool {
    let report = site.first_object(&format!("report {program}"));
    report["checklist"][15]["open"]
        .as_array()
        .is_some_and(Vec::is_empty)
}

fn site_with_two_programs() -> Site {
    let site = Site::with(&[
        ice("small", "f").source("small.c"),
        ice("large", "f").source("large.c"),
    ]);
    site.write("results/small.c", "int a;\n");
    site.write("results/large.c", "int a, b, c;\n");
    site
}

#[test]
fn an_answer_belongs_to_one_version_of_one_program() {
    let site = site_with_two_programs();

    site.ok("answer large publish yes");
    assert!(may_be_published(&site, "large"));
    assert!(!may_be_published(&site, "small"));

    site.ok("answer small publish no");
    assert!(may_be_published(&site, "large"));

    site.write("results/large.c", "int secret;\n");
    assert!(!may_be_published(&site, "large"));
}

/// The first release anchored an answer to all of a finding's programs, as it does a status.
#[test]
fn an_answer_of_the_first_release_stays_with_the_program_that_was_shown() {
    let site = site_with_two_programs();
    site.ok("mark small ignored --note yes");
    let to_answer =
        r#"s/"action":"status","value":"ignored"/"action":"answer","question":"publish"/"#;
    site.bash(&format!("sed -i '{to_answer}' .offtriage/marks/*"));

    assert!(may_be_published(&site, "small"));
    assert!(!may_be_published(&site, "large"));
}

#[test]
fn a_status_that_was_stored_under_a_drivers_name_follows_its_compiler() {
    let site = Site::with(&[ice("t", "f").compiler("amdclang")]);
    site.ok("mark t reported --ref 12");

    site.append("next/a.jsonl", &[ice("t", "f").compiler("ROCm")]);
    assert_eq!(site.field("t next", "status"), "reported");

    let link = site.ok("report t next --link");
    assert!(
        link.starts_with("https://github.com/ROCm/TheRock/"),
        "{link}"
    );
}

#[test]
fn a_full_disk_leaves_the_old_file_and_no_empty_one() {
    let site = Site::with_program("", failing_on_host());
    let on_full_disk = |arguments: &str| {
        let output = site.bash(&format!("trap '' XFSZ; ulimit -f 0; {BINARY} {arguments}"));
        assert_eq!(output.status.code(), Some(2), "{arguments}");
    };

    on_full_disk("init");
    assert_eq!(site.count_entries(".offtriage"), 0);

    site.ok("report t -o bundle");
    let draft = site.read("bundle/draft.txt");
    on_full_disk("report t -o bundle --force");
    assert_eq!(site.read("bundle/draft.txt"), draft);

    let completions = site.bash(&format!("{BINARY} completions bash >/dev/full"));
    assert_eq!(completions.status.code(), Some(2));
}

#[test]
fn every_source_of_a_report_is_preprocessed_under_a_fitting_name() {
    let build = "gcc -I include {source} other.c -o repro";
    let files = ["other.c", "include/size.h"];
    let site = Site::with_program(
        "",
        failing_on_host().with("build", build).with("files", files),
    );
    site.write("results/include/size.h", "#define SIZE 12\n");
    site.write("results/other.c", "#include <size.h>\nint grid[SIZE];\n");

    site.ok("report t -o bundle");
    assert_contains(&site.read("bundle/preprocessed.i"), "int main");
    assert_contains(&site.read("bundle/preprocessed-other.i"), "grid[12]");
}

#[test]
fn the_checklist_says_when_the_preprocessed_source_is_missing() {
    let site = Site::with_program("", failing_on_host().version("1.0"));
    let checklist = site.complaints("report t --check");
    assert_contains(
        &checklist,
        "wants the preprocessed source, but GCC 1.0 is not on PATH",
    );
}
