//! Grouping, cells, filters and comparison, through the commands.

mod common;

use common::*;

#[test]
fn a_stored_filter_with_an_earlier_releases_word_still_works() {
    let site = Site::with(&[wrong("a")]);
    site.write(
        ".offtriage/config.toml",
        "[filters]\nours = '-is:declared'\n",
    );

    let mut screen = common::Screen::open(&site, "results");
    screen.wait_for("1 left to review");
    screen.send("v");
    screen.wait_for("1 finding  -is:curated");
}

#[test]
fn a_cause_joins_programs_and_a_symptom_does_not() {
    let site = Site::with(&[
        ice("a", "f"),
        ice("b", "f"),
        wrong("a").version("11"),
        wrong("b").version("11"),
        wrong("b").version("10"),
        wrong("b").compiler("Clang"),
    ]);

    let expected = [
        "f",
        "a: wrong answer",
        "b: wrong answer [Clang]",
        "b: wrong answer [GCC]",
    ];
    assert_eq!(site.column("list", "title"), expected);
    assert_contains(&site.error("show b"), "fits 3 findings");
}

#[test]
fn what_a_later_release_has_mended_comes_after_what_still_fails() {
    let site = Site::with(&[
        wrong("mended").version("11"),
        pass("mended").version("12"),
        wrong("not-retried").version("11"),
        pass("not-retried").version("12").gpu("A100"),
        ice("still", "f").version("12"),
    ]);

    let expected = ["f", "not-retried: wrong answer", "mended: wrong answer"];
    assert_eq!(site.column("list", "title"), expected);
}

#[test]
fn a_title_has_the_shortest_unique_end_of_a_path() {
    let site = Site::with(&[
        wrong("5.0/loop/t.c"),
        pass("5.1/loop/t.c"),
        wrong("5.1/map/u.c"),
    ]);

    let expected = ["5.0/loop/t.c: wrong answer", "u.c: wrong answer"];
    assert_eq!(site.column("list", "title"), expected);
}

#[test]
fn only_the_same_variant_and_source_can_pass_for_a_failure() {
    let failure = wrong("p").source_hash("aa");
    let same = pass("p").source_hash("aa");
    let other_variant = same.clone().with("variant", "O0");
    let edited = pass("p").source_hash("bb");
    let no_compiler = row("p")
        .with("stage", "build")
        .with("exit", 127)
        .with("build_log", "sh: 1: gcc: not found");

    let site = Site::with(&[
        failure.clone(),
        other_variant.clone(),
        edited.clone(),
        edited.version("13"),
        other_variant.version("14"),
        same.clone().version("15"),
        same.version("16"),
        failure.version("16"),
        no_compiler.version("17"),
        pass("other").version("18"),
        pass("other").version("19").gpu("MI300A"),
    ]);

    let cell = |toolchain| site.cell("p", toolchain, "H100");
    assert_eq!(cell("GCC 12.2.0"), "fails");
    assert_eq!(cell("GCC 13"), "unknown (only an edited program passes)");
    assert_eq!(cell("GCC 14"), "unknown (only another variant passes)");
    assert_eq!(cell("GCC 15"), "correct");
    assert_eq!(cell("GCC 16"), "unknown (runs disagree)");
    assert_eq!(cell("GCC 17"), "unknown (environment)");
    assert_eq!(cell("GCC 18"), "unknown (not run)");
    assert_eq!(cell("GCC 19"), "n/a");

    let variant_cell = site.cell("p --variant O0", "GCC 13", "H100");
    assert_eq!(variant_cell, "unknown (not run)");

    let setup_problems = site.column("list --view setup", "title");
    assert_eq!(setup_problems, ["gcc: command not found"]);
}

#[test]
fn the_sentence_claims_no_more_than_the_cells_do() {
    let site = Site::with(&[
        wrong("p").version("10"),
        wrong("p").version("10").gpu("A100"),
        wrong("p").version("11"),
        pass("p").version("11").gpu("A100"),
        wrong("p").version("12"),
        pass("p").version("12"),
        pass("p").version("12").gpu("A100"),
        pass("p").version("13"),
        wrong("q").version("10").gpu("A100"),
        wrong("q").version("11"),
        pass("q").version("12"),
    ]);

    let clauses = [
        "GCC 10 fails on A100 and H100",
        "GCC 11 fails on H100, not on A100",
        "GCC 12 sometimes fails on H100, not on A100",
        "GCC 13 passes.",
    ];
    let shown = site.ok("show p");
    assert_contains(&shown, &clauses.join("; "));
    assert_contains(&shown, "fixed in 13");

    // Nothing has passed on the A100.
    assert_lacks(&site.ok("show q"), "fixed in");
}

#[test]
fn a_control_counts_only_when_it_fails_another_way() {
    let site = Site::with(&[
        ice("a", "f"),
        ice("a-control", "f").control_of("a"),
        pass("a-control").version("13").control_of("a"),
        wrong("b"),
        wrong("b-same").control_of("b"),
        ice("b-other", "g").control_of("b"),
    ]);

    let expected = [r#"["a"]"#, r#"["b-other"]"#, r#"["b"]"#];
    assert_eq!(site.column("list", "programs"), expected);
    assert_eq!(site.cell("a", "GCC 13", "H100"), "unknown (not run)");
}

#[test]
fn filters_select_by_field_and_by_text() {
    let crash = ice("scan", "expand_scan").with("lang", "c");
    let site = Site::with(&[
        wrong("tile")
            .with("lang", "fortran")
            .with("model", "openacc"),
        crash.clone().compiler("Clang").gpu("MI250X"),
        crash,
    ]);
    site.ok("mark tile legal");

    let tile = "tile: wrong answer";
    let scan = "expand_scan";
    let titles = |filter: &str| site.column(&format!("list --filter '{filter}'"), "title");
    assert_eq!(titles("compiler:clang"), [scan]);
    assert_eq!(titles("-compiler:clang"), [tile]);
    assert!(titles("compiler:clang gpu:h100").is_empty());
    assert_eq!(
        titles("compiler:gcc-12 outcome:ice outcome:wrong"),
        [scan, tile]
    );
    assert_eq!(titles("lang:c"), [scan]);
    assert_eq!(titles("model:acc is:legal"), [tile]);
    assert_eq!(titles("!is:legal"), [scan]);
    assert_eq!(titles("omp-low"), [scan]);
    assert_eq!(titles("expscan"), [scan]);

    assert_contains(&site.error("list --filter is:blue"), "not one of");
}

#[test]
fn a_finding_is_gone_only_when_the_same_program_passes_where_it_failed() {
    let site = site_with_two_campaigns();

    let change = |program: &str| site.field(&format!("{program} new --baseline old"), "change");
    assert_eq!(change("came-back"), "regression");
    assert_eq!(change("still"), "unchanged");
    assert_eq!(change("edited"), "not-run");
    assert_eq!(change("edited-file"), "not-run");
    assert_eq!(change("no-verdict"), "not-run");
    assert_eq!(change("other-gpu"), "not-run");
    assert_eq!(change("healed"), "gone");

    let diff = site.ok("diff healed healed new --baseline old");
    assert_contains(&diff, "+ RESULT ran_on_host=0 check=pass");
}

#[test]
fn a_summary_fails_only_on_the_changes_it_was_told_to() {
    let site = site_with_two_campaigns();

    let changed = "summary new --baseline old --fail-on regression --format markdown";
    assert_contains(&site.complaints(changed), "## Regressions");

    let unchanged = "summary old --baseline old --fail-on regression,new";
    assert_eq!(site.column(unchanged, "runs"), ["9"]);
}

fn site_with_two_campaigns() -> Site {
    let old = [
        wrong("came-back").version("10"),
        pass("came-back").version("11"),
        pass("still").version("10"),
        wrong("still").version("11"),
        wrong("edited").source_hash("aa"),
        wrong("edited-file").source("t.c"),
        wrong("no-verdict"),
        wrong("other-gpu"),
        wrong("healed"),
    ];
    let new = [
        wrong("came-back"),
        wrong("still"),
        pass("edited").source_hash("bb"),
        pass("edited-file").source("t.c"),
        row("no-verdict").with("outcome", "environment"),
        pass("other-gpu").gpu("A100"),
        pass("healed").version("13"),
    ];

    let site = Site::new();
    site.append("old/a.jsonl", &old);
    site.write("old/t.c", "before");
    site.append("new/a.jsonl", &new);
    site.write("new/t.c", "after");
    site
}

#[test]
fn explain_reads_a_log_from_standard_input() {
    let site = Site::new();
    let log = "libgomp: cuCtxSynchronize error: an illegal memory access was encountered";

    let output = site.bash(&format!("echo '{log}' | {BINARY} explain"));
    assert_contains(&text(&output.stdout), "libgomp-cuda-error");
}

#[test]
fn a_symptom_is_titled_in_its_own_programs_words() {
    let undefined = |program: &str, symbol: &str| {
        let log = format!("t.c:(.text+0x1): undefined reference to `{symbol}'");
        common::rejected(program, &log)
    };
    let site = Site::with(&[undefined("a", "alpha"), undefined("b", "beta")]);

    assert_eq!(
        site.column("list", "title"),
        ["a: alpha is undefined", "b: beta is undefined"]
    );
}

#[test]
fn a_tall_matrix_folds_equal_releases_into_ranges() {
    let night = |night: usize| {
        if night < 25 { pass("t") } else { ice("t", "f") }.version(&format!("16.0.{night}"))
    };
    let site = Site::with(&(0..40).map(night).collect::<Vec<_>>());

    let shown = site.ok("show t");
    let rows: Vec<&str> = shown
        .lines()
        .filter(|line| line.starts_with(" GCC"))
        .collect();
    assert_eq!(rows.len(), 2, "{shown}");
    assert!(
        rows[0].starts_with(" GCC 16.0.0 to 16.0.24") && rows[0].ends_with('✓'),
        "{shown}"
    );
    assert!(
        rows[1].starts_with(" GCC 16.0.25 to 16.0.39") && rows[1].ends_with('✗'),
        "{shown}"
    );
}
