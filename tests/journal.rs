//! No mark is lost: not to a new release, a full disk, a killed process or a git merge.

mod common;

use common::*;
use std::time::Instant;

/// Every release has to open this state folder whole. Never edit it: add another.
#[test]
fn the_first_format_opens_whole() {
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
    assert!(site.objects("marks results --orphans").is_empty());

    let mut findings = Vec::new();
    for finding in site.objects("list results") {
        let line = format!(
            "{} {} {}",
            finding["programs"], finding["legality"], finding["status"]
        );
        findings.push(line.replace('"', ""));
    }
    findings.sort();
    let expected = [
        "[a] disputed open",
        "[b,c] unreviewed open",
        "[d] legal fixed",
        "[e] legal fixed",
        "[h] invalid reported",
    ];
    assert_eq!(findings, expected);

    let rerun_cell = site.cell("h results", "GCC 12.2.0", "host");
    assert_eq!(rerun_cell, "unknown (runs disagree)");
}

#[test]
fn what_cannot_be_read_is_named_and_kept() {
    let site = Site::with(&[wrong("a")]);
    let unreadable = "{\"v\":3,\"id\":\"x\",\"shape\":\"unknown\"}\n{\"v\":1,\"torn";
    site.write(".offtriage/marks/bob.jsonl", unreadable);
    std::fs::create_dir(site.path(".offtriage/marks/carol.jsonl")).unwrap();

    site.ok("mark a legal");

    let problems = site.complaints("check");
    assert_contains(&problems, "bob.jsonl:1: an entry of format 3");
    assert_contains(&problems, "bob.jsonl:2: a torn entry");
    assert_contains(&problems, "carol.jsonl: these marks are missing");
    assert_eq!(site.read(".offtriage/marks/bob.jsonl"), unreadable);
}

#[test]
fn on_a_full_disk_the_mark_is_not_saved_and_the_user_is_told() {
    let site = Site::with(&[wrong("a"), wrong("b")]);
    site.ok("mark a legal");

    // A file size limit of one block cuts the next entry short, as a full disk would.
    let note = "x".repeat(2000);
    let output = site.bash(&format!(
        "trap '' XFSZ; ulimit -f 1; {BINARY} mark b legal --note {note}"
    ));
    assert_eq!(output.status.code(), Some(2));
    assert_contains(&text(&output.stderr), "NOT saved");
    assert_eq!(site.column("list", "legality"), ["legal", "unreviewed"]);

    site.ok("mark b disputed");
    assert_eq!(site.column("list", "legality"), ["legal", "disputed"]);

    // The torn entry is no problem once its writer has gone on.
    site.ok("check");
}

#[test]
fn killed_writers_lose_no_acknowledged_mark() {
    let programs: Vec<_> = (0..60).map(|number| format!("p{number}x")).collect();
    let rows: Vec<_> = programs.iter().map(|program| wrong(program)).collect();
    let site = Site::with(&rows);

    // The kills are spread over the time that one mark takes on this machine.
    let started = Instant::now();
    site.ok("mark p0x legal");
    let usual_time = started.elapsed();

    let mut random = fastrand::Rng::with_seed(11);
    let mut acknowledged = vec![&programs[0]];
    for batch in programs[1..].chunks(3) {
        let start = |program| site.start(&format!("mark {program} legal"));
        let writers: Vec<_> = batch.iter().map(start).collect();

        for (program, mut writer) in batch.iter().zip(writers) {
            std::thread::sleep(usual_time.mul_f64(random.f64() * 1.2));
            writer.kill().ok();

            let output = writer.wait_with_output().unwrap();
            if !output.stdout.is_empty() {
                acknowledged.push(program);
            }
        }
    }

    let legal = site.column("list --filter is:legal", "programs").concat();
    for program in acknowledged {
        assert_contains(&legal, program);
    }
}

#[test]
fn two_clones_merge_through_git_without_conflict() {
    let site = Site::with(&[wrong("a"), wrong("b"), wrong("c")]);
    let git = |arguments: &str| {
        let identity = "-c user.name=test -c user.email=test@example.org";
        let output = site.bash(&format!("git {identity} {arguments}"));
        assert!(output.status.success(), "git {arguments}: {output:?}");
    };

    git("init -b main");
    site.ok("mark a legal");
    git("add -A");
    git("commit -m a");

    git("checkout -b other");
    site.ok("mark b legal");
    git("commit -am b");

    git("checkout main");
    site.ok("mark c legal");
    git("commit -am c");

    git("merge --no-edit other");
    assert_eq!(site.column("list", "legality"), ["legal"; 3]);
}

/// The same holds for this one, which has diagnoses, a family's name and a reduction.
#[test]
fn the_second_format_opens_whole() {
    let site = Site::new();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-2");
    site.bash(&format!(
        "cp -R '{fixture}/results' results && cp -R '{fixture}/state/.' .offtriage"
    ));

    site.ok("check results");
    assert!(site.objects("marks results --orphans").is_empty());
    assert_eq!(site.column("list results", "accepted"), ["true"; 3]);
    assert_eq!(site.field("b results", "diagnosis"), "needs-device");
    assert!(
        site.column("families results", "title")
            .contains(&"Scans crash".into())
    );

    let draft = site.ok(&format!("report {} results", site.field("t results", "id")));
    assert!(!draft.contains("ballast"), "{draft}");
    assert!(draft.contains("without `-ffast-math`"), "{draft}");
}
