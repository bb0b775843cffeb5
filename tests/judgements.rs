//! A judgement covers what its author saw, and never replaces a colleague's in silence.

mod common;

use common::*;
use itertools::iproduct;

/// The marks that take a finding out of the review.
const HIDING_MARKS: [&str; 6] = [
    "invalid",
    "ignored",
    "fixed",
    "needs-device",
    "test-mistake",
    "not-implemented",
];

fn judged() -> Row {
    wrong("t").source_hash("1")
}

fn to_review(site: &Site, folder: &str) -> Vec<String> {
    site.column(&format!("list {folder} --view to-review"), "title")
}

#[test]
fn no_mark_covers_a_failure_of_another_kind_or_on_another_kind_of_target() {
    let later_failures = [
        judged().gpu("MI250X"),
        judged().gpu("host"),
        judged().with("mode", "unified"),
        judged().with("stdout", "").with("signal", "SIGSEGV"),
        ice("t", "f").source_hash("1"),
    ];

    for (mark, later) in iproduct!(HIDING_MARKS, later_failures) {
        let site = Site::with(&[judged()]);
        site.ok(&format!("mark t {mark}"));
        assert_eq!(to_review(&site, "results"), [""; 0], "{mark}");

        site.append("results/rows.jsonl", std::slice::from_ref(&later));
        assert_eq!(
            to_review(&site, "results").len(),
            1,
            "{mark}, and then {later}"
        );
    }
}

#[test]
fn every_mark_covers_the_same_failure_on_another_gpu_of_that_make() {
    for mark in HIDING_MARKS {
        let site = Site::with(&[judged()]);
        site.ok(&format!("mark t {mark}"));

        site.append("next/rows.jsonl", &[judged().gpu("A100")]);
        assert_eq!(to_review(&site, "next"), [""; 0], "{mark}");
    }
}

#[test]
fn ignoring_covers_neither_an_edit_nor_a_program_that_joins() {
    let site = Site::with(&[judged(), ice("a", "f")]);
    site.ok("mark t,a ignored");

    site.append(
        "next/rows.jsonl",
        &[wrong("t").source_hash("2"), ice("late", "f")],
    );
    assert_eq!(site.column("list next", "status"), ["open", "open"]);
}

#[test]
fn a_fix_on_a_branch_regresses_when_a_later_run_of_that_branch_fails() {
    let on_trunk = |time: &str| ice("t", "f").version("trunk").with("time", time);
    let site = Site::with(&[on_trunk("2026-12-01T00:00:00Z")]);
    site.ok("mark t fixed");
    assert_eq!(site.field("t results", "status"), "fixed");

    site.append("next/rows.jsonl", &[on_trunk("2026-12-02T00:00:00Z")]);
    assert_eq!(site.field("t next", "status"), "regressed");
}

#[test]
fn two_diagnoses_are_a_conflict_in_either_order_until_one_settles_it() {
    for (first, second) in [("bug", "test-mistake"), ("test-mistake", "bug")] {
        let site = Site::with(&[judged()]);
        site.as_user("bob", &format!("mark t {first}"));
        site.ok(&format!("mark t {second}"));

        assert_contains(&site.ok("list --view to-review"), "conflict");
        assert_contains(&site.ok("show t"), "bob");

        site.ok(&format!("mark t {second} --settle"));
        assert_eq!(to_review(&site, "results"), [""; 0]);
        assert_eq!(site.field("t", "diagnosis"), second);
    }
}

#[test]
fn undo_takes_a_mark_on_many_from_one_finding_or_from_all() {
    let site = Site::with(&[wrong("a"), wrong("b"), wrong("c")]);
    site.ok("mark all legal --filter outcome:wrong-answer");

    site.ok("undo a");
    assert_eq!(to_review(&site, "results"), ["a: wrong answer"]);

    site.ok("undo b --whole-step");
    assert_eq!(to_review(&site, "results").len(), 3);
}

#[test]
fn a_filter_that_is_empty_or_misspelt_marks_nothing() {
    let site = Site::with(&[wrong("a")]);

    site.error("mark all ignored --filter ''");
    assert_contains(
        &site.error("mark all ignored --filter -compiler:clnag"),
        "clnag",
    );
    assert_eq!(site.field("a", "status"), "open");
}

#[test]
fn two_applications_with_a_main_c_are_two_programs() {
    let site = Site::new();
    for (application, status) in [("heat", 3), ("waves", 4)] {
        let program = format!("int main(void) {{ return {status}; }}\n");
        site.write(&format!("{application}/main.c"), program);
        site.bash(&format!(
            "cd {application} && {BINARY} capture -o ../results --run ./app -- gcc main.c -o app"
        ));
    }

    let titles = site.column("list results", "title");
    assert_eq!(titles.len(), 2, "{titles:?}");
}

#[test]
fn neither_a_name_nor_the_number_of_programs_decides_a_diagnosis() {
    let unimplemented = "t.c:3:9: sorry, unimplemented: 'uses_allocators' clause\n";

    for passed_before in ["p000", "p199"] {
        let names = (0..200).map(|number| format!("p{number:03}"));
        let mut rows: Vec<_> = names.map(|name| rejected(&name, unimplemented)).collect();
        assert_eq!(
            Site::with(&rows).column("list", "diagnosis"),
            ["not-implemented"]
        );

        rows.push(pass(passed_before).version("11.3.0"));
        assert_eq!(
            Site::with(&rows).column("list", "diagnosis"),
            ["unexplained"]
        );
    }
}

#[test]
fn the_screen_records_the_diagnosis_whose_letter_was_typed_and_shows_a_conflict() {
    let site = Site::with(&[judged()]);
    site.as_user("bob", "mark t bug");
    let mut screen = Screen::open(&site, "results");
    screen.wait_for("bob says so");

    screen.send("it\r");
    screen.wait_for("conflict");
    assert_eq!(site.column("marks", "mark").len(), 2);
    assert_contains(&site.ok("marks"), "test-mistake");
}
