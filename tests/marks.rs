//! How far a mark carries: to which programs, sources, compilers and campaigns.

mod common;

use common::*;

#[test]
fn legality_is_about_a_program_and_its_source() {
    let first_source = ice("a", "f").source_hash("1");
    let from_file = wrong("b").source("b.c");

    let site = Site::new();
    site.append("old/a.jsonl", &[first_source.clone(), from_file.clone()]);
    site.write("old/b.c", "one");
    site.ok("mark a,b legal old");

    // Another program joins the finding of one that was judged.
    site.append("joined/a.jsonl", &[first_source, ice("late", "f")]);
    assert_eq!(site.field("late joined", "legality"), "legal");
    assert_eq!(site.field("late joined", "programs_judged"), "1");

    site.append("alone/a.jsonl", &[ice("late", "f")]);
    assert_eq!(site.field("late alone", "legality"), "unreviewed");

    site.append(
        "edited/a.jsonl",
        &[ice("a", "f").source_hash("2"), from_file],
    );
    site.write("edited/b.c", "two");
    assert_eq!(site.column("list edited", "legality"), ["unreviewed"; 2]);
    assert_eq!(site.column("list edited", "stale"), ["true"; 2]);
}

#[test]
fn a_mark_hides_no_failure_that_nobody_looked_at() {
    let site = Site::with(&[
        ice("a", "f"),
        ice("b", "f"),
        wrong("b").version("13"),
        wrong("c"),
        ice("c", "g").version("13"),
    ]);
    site.ok("mark a invalid");
    site.ok("mark all invalid --filter 'c: wrong'");

    let to_review = site.column("list --view to-review", "title");
    assert_eq!(to_review, ["g", "b: wrong answer"]);
}

#[test]
fn colleagues_disagree_settle_and_undo_only_their_own() {
    let site = Site::with(&[wrong("a")]);
    site.as_user("bob", "mark a invalid --note 'it races'");
    assert_contains(&site.error("undo a"), "no mark");

    site.ok("mark a legal");
    assert_eq!(site.field("a", "legality"), "disputed");
    assert_contains(&site.ok("show a"), "bob: invalid (it races); alice: legal");

    site.ok("mark a legal --settle");
    assert_eq!(site.field("a", "legality"), "legal");

    site.ok("undo a");
    assert_eq!(site.field("a", "legality"), "disputed");
    site.ok("undo a");
    assert_eq!(site.field("a", "legality"), "invalid");
}

#[test]
fn status_is_per_compiler_and_a_later_failure_regresses_it() {
    let site = Site::with(&[ice("a", "f"), ice("a", "f").compiler("Clang").version("19")]);
    assert_contains(&site.error("mark a fixed"), "--toolchain");

    site.ok("mark a fixed --toolchain GCC --in 13");
    assert_eq!(site.field("a", "status"), "open");

    site.ok("mark a fixed --toolchain 'Clang 19'");
    assert_eq!(site.field("a", "status"), "fixed");
    assert_contains(&site.ok("show a"), "claimed by alice; no run verifies it");

    site.append("results/rows.jsonl", &[pass("a").version("13.0.0")]);
    assert_contains(&site.ok("show a"), "verified: 13.0.0 passes");

    site.append("next/rows.jsonl", &[ice("another", "f").version("13.0.0")]);
    let statuses = site.column("list next --view to-review", "status");
    assert_eq!(statuses, ["regressed"]);
}

#[test]
fn merges_and_splits_are_shared_and_can_be_undone() {
    let site = Site::with(&[wrong("a"), wrong("b"), ice("c", "f"), ice("d", "f")]);
    let groups = || site.column("list", "programs").join(" ").replace('"', "");

    site.ok("mark a fixed");
    site.as_user("bob", "merge a b");
    site.ok("split c d");
    assert_eq!(groups(), "[d] [c] [a,b]");

    // A merge must not make b fixed.
    assert_eq!(site.field("a", "status"), "open");

    site.ok("split a b");
    assert_eq!(groups(), "[d] [c] [a] [b]");

    site.ok("undo b");
    site.ok("undo d");
    assert_eq!(groups(), "[c,d] [a,b]");

    site.as_user("bob", "undo b");
    assert_eq!(groups(), "[c,d] [a] [b]");
}

#[test]
fn marks_outlive_rule_changes_without_spreading() {
    let site = Site::with(&[ice("a", "f"), ice("b", "g")]);
    site.ok("mark a legal");
    site.ok("mark a fixed --in 13");

    // The finding gets another signature, and keeps its marks.
    write_crash_rule(&site, "crash in {function}");
    assert_eq!(site.field("a", "title"), "crash in f");
    assert_eq!(site.field("a", "legality"), "legal");
    assert_eq!(site.field("a", "status"), "fixed");

    site.append("next/rows.jsonl", &[ice("z", "f").version("14")]);
    assert_ne!(site.field("z next", "status"), "fixed");

    // Now both programs are one finding, and the marks were made for only one of them.
    write_crash_rule(&site, "any crash");
    assert_eq!(site.field("b results", "programs_judged"), "1");
    assert_eq!(site.field("b results", "status"), "open");

    site.append("unrelated/rows.jsonl", &[wrong("q")]);
    let orphans = site.column("marks unrelated --orphans", "mark");
    assert_eq!(orphans, ["legal", "fixed in 13"]);

    write_crash_rule(&site, "{nothing}");
    assert_contains(&site.complaints("check"), "site.toml:1: rule gcc-ice-site");
}

fn write_crash_rule(site: &Site, title: &str) {
    let rule = format!(
        r"[[rule]]
          name = 'gcc-ice-site'
          contains = ['compiler error']
          pattern = 'in (?<function>\w+)'
          outcome = 'ice'
          kind = 'cause'
          title = '{title}'"
    );
    site.write(".offtriage/rules/site.toml", rule);
}
