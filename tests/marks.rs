//! Judgements: how far they carry, and that none is lost.

mod common;
use common::*;
use serde_json::json;
use std::{process::Stdio, time::Duration};

#[test]
fn legality_is_about_a_program_and_its_source() {
    let (site, hash) = (Site::new(), |hash: &str| json!({"source_hash": hash}));
    site.append(
        "old/a.jsonl",
        &[
            row("a", &[ice("f"), hash("1")]),
            row("b", &[wrong(), json!({"source": "b.c"})]),
        ],
    );
    site.write("old/b.c", "one");
    site.ok("mark a,b legal old");
    site.append(
        "joined/a.jsonl",
        &[row("a", &[ice("f"), hash("1")]), row("late", &[ice("f")])],
    );
    assert_eq!(
        [
            site.of("late joined", "legality"),
            site.of("late joined", "programs_judged")
        ],
        ["legal", "1"]
    );
    site.append("alone/a.jsonl", &[row("late", &[ice("f")])]);
    assert_eq!(site.of("late alone", "legality"), "unreviewed");
    site.append(
        "edited/a.jsonl",
        &[
            row("a", &[ice("f"), hash("2")]),
            row("b", &[wrong(), json!({"source": "b.c"})]),
        ],
    );
    site.write("edited/b.c", "two");
    assert_eq!(site.field("list edited", "legality"), ["unreviewed"; 2]);
    assert_eq!(site.field("list edited", "stale"), ["true"; 2]);
}

#[test]
fn a_judgement_hides_no_failure_that_nobody_looked_at() {
    let site = Site::with(&[
        row("a", &[ice("f")]),
        row("b", &[ice("f")]),
        row("b", &[wrong(), on("13")]),
        row("c", &[wrong()]),
        row("c", &[ice("g"), on("13")]),
    ]);
    site.ok("mark a invalid");
    site.ok("mark all invalid --filter 'c: wrong'");
    assert_eq!(
        site.field("list --view to-review", "title"),
        ["b: wrong answer", "g"]
    );
}

#[test]
fn colleagues_disagree_settle_and_undo_only_their_own() {
    let site = Site::with(&[row("a", &[wrong()])]);
    site.as_user("bob", "mark a invalid --note 'it races'");
    assert!(site.expect(2, "undo a").contains("no mark"));
    site.ok("mark a legal");
    assert_eq!(site.of("a", "legality"), "disputed");
    assert!(
        site.ok("show a")
            .contains("bob: invalid (it races); alice: legal")
    );
    site.ok("mark a legal --settle");
    assert_eq!(site.of("a", "legality"), "legal");
    site.ok("undo a");
    assert_eq!(site.of("a", "legality"), "disputed");
    site.ok("undo a");
    assert_eq!(site.of("a", "legality"), "invalid");
}

#[test]
fn status_is_per_compiler_and_a_later_failure_regresses_it() {
    let site = Site::with(&[
        row("a", &[ice("f")]),
        row(
            "a",
            &[ice("f"), json!({"compiler": "Clang", "version": "19"})],
        ),
    ]);
    assert!(site.expect(2, "mark a fixed").contains("--toolchain"));
    site.ok("mark a fixed --toolchain GCC --in 13");
    assert_eq!(site.of("a", "status"), "open");
    site.ok("mark a fixed --toolchain 'Clang 19'");
    assert_eq!(site.of("a", "status"), "fixed");
    assert!(
        site.ok("show a")
            .contains("claimed by alice; no run verifies it")
    );
    site.append("results/rows.jsonl", &[row("a", &[pass(), on("13.0.0")])]);
    assert!(site.ok("show a").contains("verified: 13.0.0 passes"));
    site.append(
        "next/rows.jsonl",
        &[row("another", &[ice("f"), on("13.0.0")])],
    );
    assert_eq!(
        site.field("list next --view to-review", "status"),
        ["regressed"]
    );
}

#[test]
fn merges_and_splits_are_shared_and_can_be_undone() {
    let site = Site::with(&[
        row("a", &[wrong()]),
        row("b", &[wrong()]),
        row("c", &[ice("f")]),
        row("d", &[ice("f")]),
    ]);
    let programs = || site.field("list", "programs").join(" ").replace('"', "");
    site.ok("mark a fixed");
    site.as_user("bob", "merge a b");
    site.ok("split c d");
    assert_eq!(programs(), "[a,b] [d] [c]");
    assert_eq!(
        site.of("a", "status"),
        "open",
        "a merge must not make b fixed"
    );
    site.ok("split a b");
    assert_eq!(programs(), "[a] [b] [d] [c]");
    site.ok("undo b");
    site.ok("undo d");
    assert_eq!(programs(), "[a,b] [c,d]");
    site.as_user("bob", "undo b");
    assert_eq!(programs(), "[a] [b] [c,d]");
}

fn rule(title: &str) -> String {
    format!(
        "[[rule]]\nname = 'gcc-ice-site'\ncontains = ['compiler error']\npattern = 'in (?<function>\\w+)'\noutcome = 'ice'\nkind = 'cause'\ntitle = '{title}'\n"
    )
}

#[test]
fn marks_outlive_rule_changes_without_spreading() {
    let site = Site::with(&[row("a", &[ice("f")]), row("b", &[ice("g")])]);
    site.ok("mark a legal");
    site.ok("mark a fixed --in 13");
    site.write(".offtriage/rules/site.toml", rule("crash in {function}"));
    assert_eq!(
        ["title", "legality", "status"].map(|key| site.of("a", key)),
        ["crash in f", "legal", "fixed"]
    );
    site.append("next/rows.jsonl", &[row("z", &[ice("f"), on("14")])]);
    assert_ne!(site.of("z next", "status"), "fixed");
    site.write(".offtriage/rules/site.toml", rule("any crash"));
    assert_eq!(
        ["programs_judged", "status"].map(|key| site.of("b results", key)),
        ["1", "open"]
    );
    site.append("unrelated/rows.jsonl", &[row("q", &[wrong()])]);
    assert_eq!(
        site.field("marks unrelated --orphans", "mark"),
        ["legal", "fixed in 13"]
    );
    site.write(".offtriage/rules/site.toml", rule("{nothing}"));
    assert!(
        site.expect(1, "check")
            .contains("site.toml:1: rule gcc-ice-site")
    );
}

/// Every release has to open this journal whole. Never edit it: add another.
#[test]
fn the_first_journal_format_opens_whole() {
    let site = Site::new();
    site.write(
        "results/rows.jsonl",
        include_bytes!("fixtures/format-1/rows.jsonl"),
    );
    site.write(
        ".offtriage/marks/team.jsonl",
        include_bytes!("fixtures/format-1/marks.jsonl"),
    );
    site.write(
        ".offtriage/reruns/here/results/rows.jsonl/team.jsonl",
        include_bytes!("fixtures/format-1/reruns.jsonl"),
    );
    site.write(
        ".offtriage/config.toml",
        include_bytes!("fixtures/format-1/config.toml"),
    );
    site.ok("check results");
    assert_eq!(site.json("marks results --orphans").len(), 0);
    let mut found = site
        .json("list results")
        .iter()
        .map(|own| {
            format!("{} {} {}", own["programs"], own["legality"], own["status"]).replace('"', "")
        })
        .collect::<Vec<_>>();
    found.sort();
    assert_eq!(
        found,
        [
            "[a] disputed open",
            "[b,c] unreviewed open",
            "[d] legal fixed",
            "[e] legal fixed",
            "[h] invalid reported"
        ]
    );
    assert_eq!(
        site.cell("h results", "GCC 12.2.0", "host"),
        "unknown (runs disagree)"
    );
}

#[test]
fn what_cannot_be_read_is_named_and_kept() {
    let site = Site::with(&[row("a", &[wrong()])]);
    let newer = "{\"v\":2,\"id\":\"x\",\"shape\":\"unknown\"}\n{\"v\":1,\"torn";
    site.write(".offtriage/marks/bob.jsonl", newer);
    std::fs::create_dir(site.path(".offtriage/marks/carol.jsonl"))
        .expect("a folder in a journal's place");
    site.ok("mark a legal");
    let problems = site.expect(1, "check");
    assert!(
        [
            "bob.jsonl:1: an entry of format 2",
            "bob.jsonl:2: a torn entry",
            "carol.jsonl: these marks are missing"
        ]
        .iter()
        .all(|text| problems.contains(text)),
        "{problems}"
    );
    assert_eq!(
        std::fs::read_to_string(site.path(".offtriage/marks/bob.jsonl"))
            .ok()
            .as_deref(),
        Some(newer)
    );
}

#[test]
fn on_a_full_disk_the_mark_is_not_saved_and_the_user_is_told() {
    let site = Site::with(&[row("a", &[wrong()]), row("b", &[wrong()])]);
    site.ok("mark a legal");
    // A file size limit of one block cuts the next entry short, as a full disk would.
    let limited = format!(
        "trap '' XFSZ; ulimit -f 1; {BINARY} mark b legal --note {}",
        "x".repeat(2000)
    );
    let done = std::process::Command::new("bash")
        .args(["-c", &limited])
        .env_clear()
        .envs(site.environment())
        .current_dir(site.path(""))
        .output()
        .expect("bash");
    assert!(
        done.status.code() == Some(2)
            && String::from_utf8_lossy(&done.stderr).contains("NOT saved")
    );
    assert_eq!(site.field("list", "legality"), ["legal", "unreviewed"]);
    site.ok("mark b disputed");
    assert_eq!(site.field("list", "legality"), ["legal", "disputed"]);
}

#[test]
fn killed_writers_lose_no_acknowledged_mark() {
    let names: Vec<_> = (0..60).map(|number| format!("p{number}x")).collect();
    let site = Site::with(
        &names
            .iter()
            .map(|name| row(name, &[wrong()]))
            .collect::<Vec<_>>(),
    );
    let started = std::time::Instant::now();
    site.ok("mark p0x legal");
    let (usual, mut random, mut acknowledged) = (
        started.elapsed(),
        fastrand::Rng::with_seed(11),
        vec![&names[0]],
    );
    for three in names[1..].chunks(3) {
        let writers: Vec<_> = three
            .iter()
            .map(|name| {
                site.command(&format!("mark {name} legal"))
                    .stdout(Stdio::piped())
                    .stderr(Stdio::null())
                    .spawn()
                    .expect("a writer")
            })
            .collect();
        for (name, mut writer) in three.iter().zip(writers) {
            std::thread::sleep(
                usual
                    .mul_f64(random.f64() * 1.2)
                    .max(Duration::from_micros(1)),
            );
            writer.kill().ok();
            acknowledged.extend(
                writer
                    .wait_with_output()
                    .is_ok_and(|done| !done.stdout.is_empty())
                    .then_some(name),
            );
        }
    }
    let legal = site.field("list --filter is:legal", "programs").join("");
    assert!(
        acknowledged.iter().all(|name| legal.contains(*name)),
        "{acknowledged:?} against {legal}"
    );
}

#[test]
fn two_clones_merge_through_git_without_conflict() {
    let site = Site::with(&[
        row("a", &[wrong()]),
        row("b", &[wrong()]),
        row("c", &[wrong()]),
    ]);
    let script = format!(
        "git() {{ command git -c user.name=test -c user.email=test@example.org \"$@\"; }}; set -e
        git init -qb main; {BINARY} mark a legal; git add -A; git commit -qm a
        git checkout -qb other; {BINARY} mark b legal; git commit -qam b
        git checkout -q main; {BINARY} mark c legal; git commit -qam c; git merge -q --no-edit other"
    );
    if std::process::Command::new("git")
        .arg("--version")
        .output()
        .is_ok()
    {
        let done = std::process::Command::new("bash")
            .args(["-c", &script])
            .env_clear()
            .envs(site.environment())
            .current_dir(site.path(""))
            .output()
            .expect("bash");
        assert!(done.status.success(), "{done:?}");
        assert_eq!(site.field("list", "legality"), ["legal"; 3]);
    }
}
