//! Known bugs, `recheck`, and a campaign over many nights.

mod common;

use common::*;
use serde_json::Value;

const TILED: &str = "int main(void) {
  int s = 0;
#pragma acc parallel loop tile(2) reduction(+: s)
  for (int i = 0; i < 4; i++) s += i;
  return s != 6;
}
";

/// The catalogue `known/` has a reported crash and a wrong answer.
fn site_with_catalogue(rows: &[Row]) -> Site {
    let site = Site::with(rows);
    site.write("known/.offtriage/.keep", "");
    site.write("known/tiled.c", TILED);
    site.append(
        "known/rows.jsonl",
        &[
            ice("theirs", "expand_scan"),
            wrong("tiled").source("tiled.c"),
        ],
    );

    site.ok("mark theirs reported known --ref https://bugs.example.org/7");
    site.ok("mark tiled bug known");
    site
}

fn known(site: &Site, program: &str) -> Value {
    site.first_object(&format!("show {program} results --known known"))["known"].take()
}

#[test]
fn only_the_same_crash_of_the_same_compiler_is_the_same_bug() {
    let site = site_with_catalogue(&[ice("mine", "expand_scan"), ice("other", "lower_rec")]);

    assert_eq!(known(&site, "mine")["match"], "same");
    assert_eq!(known(&site, "mine")["url"], "https://bugs.example.org/7");
    assert!(known(&site, "other").is_null());

    assert_contains(
        &site.ok("report mine results --known known"),
        "https://bugs.example.org/7",
    );
    assert_eq!(
        site.objects("list results --known known --filter is:to-review")
            .len(),
        2
    );
}

#[test]
fn a_wrong_answer_is_at_most_likely_and_needs_all_the_constructs() {
    let site = site_with_catalogue(&[wrong("both").source("both.c"), wrong("one").source("one.c")]);
    site.write("results/both.c", TILED.replace("s != 6", "s - 6"));
    site.write("results/one.c", TILED.replace("tile(2) ", ""));

    assert_eq!(known(&site, "both")["match"], "likely");
    assert!(known(&site, "one").is_null());
}

#[test]
fn an_application_is_exposed_only_where_it_has_all_the_constructs() {
    let site = site_with_catalogue(&[pass("t")]);
    site.write("app/both.c", TILED);
    site.write("app/one.c", TILED.replace("tile(2) ", ""));

    let answer = site.ok("can-use --code app --known known");
    assert_contains(&answer, "both.c:3");
    assert_lacks(&answer, "one.c:3");
}

/// Releases 90 and 91 crash, and 89 and 92 do not.
fn site_with_four_releases() -> (Site, String) {
    let site = Site::new();
    for (major, bug) in [
        (89, ":"),
        (90, CRASHES_ON_COLLAPSE),
        (91, CRASHES_ON_COLLAPSE),
        (92, ":"),
    ] {
        site.plant_release(&format!("gcc-{major}"), &format!("{major}.1.0"), bug);
    }

    let id = site.capture_scale(SCALE);
    (site, id)
}

#[test]
fn a_recheck_finds_the_releases_and_only_proposes_the_fix() {
    let (site, id) = site_with_four_releases();

    let report = text(&site.with_planted("$OT recheck results --yes").stdout);
    assert_contains(&report, "fixed in 92.1.0");
    assert_contains(
        &report,
        "The first bad release is 90.1.0, since 89.1.0 works",
    );
    assert_eq!(site.field(&format!("{id} results"), "status"), "open");

    let draft = site.ok(&format!("report {id} results"));
    assert_contains(&draft, "Known to fail: 90.1.0, 91.1.0");
    assert!(
        draft
            .lines()
            .any(|line| line.starts_with("Known to work") && line.contains("92.1.0")),
        "{draft}"
    );

    site.planted_objects("recheck results --yes --with gcc-92 --accept");
    assert_eq!(site.field(&format!("{id} results"), "status"), "fixed");
}

#[test]
fn a_recheck_gates_and_never_calls_an_older_pass_a_fix() {
    let (site, id) = site_with_four_releases();

    let gate = site.with_planted(
        "$OT recheck results --yes --with gcc-89 --with gcc-91 --accept --fail-on same-failure",
    );
    assert_eq!(gate.status.code(), Some(1));
    assert_eq!(site.field(&format!("{id} results"), "status"), "open");
}

#[test]
fn one_key_accepts_the_fixes_of_a_recheck() {
    let (site, id) = site_with_four_releases();
    let path = format!(
        "PATH={}:{}",
        site.path("bin").display(),
        site.environment()["PATH"]
    );

    let mut screen = Screen::open_with(&site, "results", &[&path]);
    screen.wait_for("1 left to review");
    screen.send("@");
    screen.wait_for("Recheck?");
    screen.send("Gy");
    screen.wait_for("The recheck proposes 1 `fixed` mark");
    screen.send("#");
    screen.wait_for("0 left to review");

    assert_eq!(site.field(&format!("{id} results"), "status"), "fixed");
}

/// `nights` has a `p` for a pass and an `f` for a failure. The node changes on the third night.
fn site_of_nights(nights: &str) -> Site {
    let site = Site::new();
    for (day, letter) in (1..).zip(nights.chars()) {
        let row = if letter == 'p' { pass("t") } else { wrong("t") };
        let node = if day < 3 { "old7" } else { "new9" };
        let dated = row
            .with("time", format!("2026-03-0{day}T02:00:00Z"))
            .with("node", node);

        site.append(&format!("results/{day}/rows.jsonl"), &[dated]);
    }
    site
}

#[test]
fn nights_tell_a_regression_from_a_recovery_and_from_flakiness() {
    for (nights, flaky, cell) in [
        ("ppff", "false", "fails"),
        ("ffpp", "false", "unknown (passes since 2026-03-03)"),
        ("pfpf", "true", "unknown (runs disagree)"),
        ("pppf", "true", "unknown (runs disagree)"),
    ] {
        let site = site_of_nights(nights);

        assert_eq!(site.field("t results", "flaky"), flaky, "{nights}");
        assert_eq!(
            site.cell("t results", "GCC 12.2.0", "H100"),
            cell,
            "{nights}"
        );
        assert_eq!(site.field("t results", "status"), "open");
    }
}

#[test]
fn the_screen_and_the_page_show_the_nights_and_what_else_changed() {
    let site = site_of_nights("ppff");
    assert_eq!(
        site.field("t results", "last_passed"),
        "2026-03-02T02:00:00Z"
    );
    assert_eq!(
        site.field("t results", "first_failed"),
        "2026-03-03T02:00:00Z"
    );
    assert_contains(&site.ok("show t results"), "the node (old7, then new9)");

    let strip = "2026-03-01 ✓✓✗✗ 2026-03-04";
    Screen::open(&site, "results").wait_for(strip);

    let page = site.ok("summary results --format html");
    assert_contains(&page, strip);
    assert_lacks(&page, "old7");
}

/// Forty nightly builds, which is enough for those that do the same to be left out.
fn site_of_builds() -> Site {
    let rows: Vec<_> = (10..50)
        .map(|build| wrong("t").version(&format!("17.0.0 {build}a")))
        .collect();
    Site::with(&rows)
}

#[test]
fn a_new_build_that_sorts_among_judged_ones_brings_its_finding_back() {
    let site = site_of_builds();
    site.ok("mark t not-implemented");
    assert_eq!(site.field("t", "accepted"), "true");

    site.append("results/rows.jsonl", &[wrong("t").version("17.0.0 25b")]);
    assert_eq!(site.field("t", "accepted"), "false");
    assert_contains(
        &site.ok("show t"),
        "nobody has judged t with GCC 17.0.0 25b",
    );
}

#[test]
fn a_failure_on_a_new_target_counts_in_the_middle_of_many_builds() {
    let site = site_of_builds();
    site.ok("mark t ignored --note 'not ours'");
    assert_eq!(site.field("t", "status"), "ignored");

    site.append(
        "results/rows.jsonl",
        &[wrong("t").version("17.0.0 25a").gpu("host")],
    );
    assert_eq!(site.field("t", "status"), "open");
}

#[test]
fn the_first_of_many_passing_builds_is_named_as_the_fix() {
    let site = site_of_builds();
    let passes: Vec<_> = (50..90)
        .map(|build| pass("t").version(&format!("17.0.0 {build}a")))
        .collect();
    site.append("results/rows.jsonl", &passes);

    assert_contains(&site.ok("show t"), "runs say fixed in 17.0.0 50a");
}
