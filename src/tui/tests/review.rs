//! The loop of a review: see the next item, understand it, decide, next.

use super::harness::{Harness, NARROW};
use crate::tui::panes::Overlay;

fn shows_table(harness: &Harness) -> bool {
    matches!(
        harness.workbench.app.overlays.last(),
        Some(Overlay::SetAside(_))
    )
}

#[test]
fn the_sample_is_reviewed_with_one_key_and_one_screen_for_each_decision() {
    let mut harness = Harness::sample(NARROW);
    let families = harness.left_to_review();
    let mut items = 0;
    let mut pages = 0;

    while harness.left_to_review() > 0 {
        let left = harness.left_to_review();
        let screen = harness.screen();
        assert!(
            screen.contains(&format!("{left} left to review")),
            "{screen}"
        );

        if shows_table(&harness) {
            pages += 1;
            harness.keys("B");
            assert!(harness.left_to_review() < left);
            continue;
        }

        // The first view has our reason, the matrix, a line of the source and the verdicts.
        let reason = harness.workbench.app.list.current().unwrap().reason();
        for wanted in [&reason[..20], "H100", "b bug", "t test mistake"] {
            assert!(screen.contains(wanted), "no {wanted:?} in:\n{screen}");
        }
        assert!(
            screen.contains("#pragma") || screen.contains("!$") || screen.contains("\n > "),
            "{screen}"
        );

        items += 1;
        harness.keys("b");
        assert_eq!(harness.left_to_review(), left - 1);
    }

    assert_eq!(pages, 1);
    assert!(items < families - 10);
    assert!(
        harness
            .screen()
            .contains(&format!("Ready to report: {items} bugs"))
    );

    let ready = harness.keys("<enter>").screen();
    assert!(
        ready.contains("Ready to report ─") && ready.contains(&format!("row 1 of {items}")),
        "{ready}"
    );
}

#[test]
fn each_verdict_is_one_key_and_moves_on() {
    for (key, diagnosis) in [
        ("b", "bug"),
        ("m", "not-implemented"),
        ("t", "test-mistake"),
        ("w", "needs-device"),
    ] {
        let mut harness = Harness::sample(NARROW);
        let id = harness.keys("/diagnosis:unexplained<enter>").under_cursor();

        harness.keys(key);
        assert_eq!(
            harness.count(&format!("id:{id} is:accepted diagnosis:{diagnosis}")),
            1
        );
        assert_ne!(harness.under_cursor(), id);
    }
}

#[test]
fn what_is_unexplained_cannot_be_accepted() {
    let mut harness = Harness::sample(NARROW);
    harness.keys("/diagnosis:unexplained<enter>a<enter>");

    assert_eq!(harness.count("is:accepted"), 0);
}

#[test]
fn a_row_that_is_pulled_out_stays_in_review_and_a_page_is_one_step() {
    let mut harness = Harness::sample(NARROW);
    let all = harness.left_to_review();

    assert!(harness.keys("B").keys(" ").screen().contains("pulled out"));
    harness.keys("B");
    assert!(!shows_table(&harness));
    assert!(harness.count("diagnosis:not-impl is:accepted") > 10);
    assert_eq!(harness.count("diagnosis:not-impl is:to-review"), 1);

    harness.keys("u");
    assert_eq!(harness.left_to_review(), all);
}

#[test]
fn a_key_typed_ahead_accepts_no_page() {
    let mut harness = Harness::sample(NARROW);
    harness.keys("jBB");

    assert!(shows_table(&harness));
    assert_eq!(harness.count("is:accepted"), 0);
}

#[test]
fn a_decided_finding_leaves_the_inbox_until_it_is_undone() {
    let mut harness = Harness::sample(NARROW);
    let first = harness.keys("vto review<enter>").under_cursor();

    harness.keys("LLL");
    assert_eq!(harness.count("is:legal"), 3);

    harness.keys("uuu");
    assert_eq!(harness.count("is:legal"), 0);
    assert_eq!(harness.under_cursor(), first);
}

#[test]
fn a_comparison_counts_what_regressed_and_what_is_fixed_and_lists_each() {
    let mut harness = Harness::open(&["gcc-12-h100.jsonl"], &["gcc-11-h100.jsonl"], NARROW);
    let regressed = harness.count("change:regression");
    let fixed = harness.count("change:gone");
    assert!(fixed > 0);
    assert!(
        harness
            .screen()
            .contains(&format!("{regressed} regressed {fixed} fixed"))
    );

    harness.keys("vfixed<enter>");
    assert_eq!(harness.workbench.app.list.listed().len(), fixed);
}
