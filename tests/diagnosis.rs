//! Proposed diagnoses and families, and what people make of them, through the commands.

mod common;

use common::{
    Row, Site, assert_contains, assert_lacks, failing_on_host, ice, pass, rejected, wrong,
};

const TILE_IS_IGNORED: &str = "t.c:31: warning: ignoring '#pragma omp tile' [-Wunknown-pragmas]\n";

const UNKNOWN_DIRECTIVE: &str = "t.c:3:13: error: expected an OpenMP directive
    3 | #pragma omp masked
      |             ^
";

fn ignoring_tile(program: &str) -> Row {
    wrong(program)
        .with("lang", "c")
        .with("build_log", TILE_IS_IGNORED)
}

/// By a compiler of which nothing is known beforehand.
fn by_stranger(row: Row) -> Row {
    row.compiler("Acme").version("2").with("lang", "c")
}

#[track_caller]
fn check(site: &Site, finding: &str, diagnosis: &str, reason: &str) {
    assert_contains(&site.field(finding, "reason"), reason);
    assert_eq!(site.field(finding, "diagnosis"), diagnosis);
}

#[test]
fn a_crash_of_the_compiler_is_a_bug_whatever_it_ignores() {
    let log = format!("{TILE_IS_IGNORED}t.c:9:5: internal compiler error: in f, at omp-low.cc:806");
    let site = Site::with(&[ice("a.c", "f").with("build_log", log)]);

    check(&site, "a.c", "bug", "The compiler crashes");
}

#[test]
fn a_warning_explains_a_wrong_answer() {
    let site = Site::with(&[ignoring_tile("a.c"), ignoring_tile("b.c"), wrong("c.c")]);

    check(
        &site,
        "a.c",
        "not-implemented",
        "warns at line 31 that it does not know `tile`",
    );
    check(&site, "a.c", "not-implemented", "GCC 15 has it");
    check(&site, "c.c", "unexplained", "No run of it passes");
    assert_eq!(
        site.column("families", "title"),
        ["c.c: wrong answer", "tile: not implemented"]
    );
    assert_eq!(site.objects("list --filter feature:tile").len(), 2);
    assert_eq!(site.objects("list --filter diagnosis:unexplained").len(), 1);
}

#[test]
fn an_ignored_directive_is_a_bystander_if_a_release_without_it_passes() {
    let earlier = pass("a.c").version("11.3.0").with("lang", "c");
    let site = Site::with(&[ignoring_tile("a.c"), earlier]);

    check(
        &site,
        "a.c",
        "unexplained",
        "but so does GCC 11.3.0, which passes",
    );
}

#[test]
fn a_rejected_feature_that_another_program_uses_is_not_missing() {
    let site = Site::with(&[by_stranger(rejected("a.c", UNKNOWN_DIRECTIVE))]);
    check(
        &site,
        "a.c",
        "not-implemented",
        "rejects `masked` at line 3",
    );

    site.write("results/b.c", "#pragma omp masked\n");
    site.append(
        "results/rows.jsonl",
        &[by_stranger(pass("b.c").source("b.c"))],
    );
    site.write("results/a.c", "\n\n#pragma omp masked\n");
    check(
        &site,
        "a.c --source-root results",
        "unexplained",
        "yet b.c uses `masked` and passes",
    );
}

#[test]
fn a_feature_is_missing_if_the_build_asks_for_an_older_version() {
    let log = "t.c:3:31: error: missing map type
    3 | #pragma omp target map(present: a)
      |                               ^
";
    let built_for = |version: &str| {
        let row = rejected("a.c", log).compiler("Clang").version("19.1.7");
        let build = format!("clang -fopenmp -fopenmp-version={version} t.c");
        Site::with(&[row.with("lang", "c").with("build", build)])
    };

    let reason = "OpenMP 6.0, but the build asks for 5.2";
    check(&built_for("52"), "a.c", "not-implemented", reason);
    check(&built_for("60"), "a.c", "unexplained", "rejects");
}

#[test]
fn a_failure_on_the_host_joins_one_on_a_gpu_only_for_the_same_release() {
    let families_with = |release_on_host: &str| {
        let on_gpu = pass("a.c").with("exit", 139).with("stdout", "");
        let on_host = wrong("a.c").gpu("host").version(release_on_host);
        Site::with(&[on_gpu, on_host]).objects("families").len()
    };

    assert_eq!(families_with("12.2.0"), 1);
    assert_eq!(families_with("11.3.0"), 2);
}

#[test]
fn failing_only_on_the_host_takes_two_compilers_to_need_a_device() {
    let site = Site::with(&[pass("a.c"), wrong("a.c").gpu("host")]);
    assert_eq!(site.column("list", "diagnosis"), ["unexplained"]);

    let clang = [
        pass("a.c").compiler("Clang"),
        wrong("a.c").gpu("host").compiler("Clang"),
    ];
    site.append("results/rows.jsonl", &clang);
    assert_eq!(
        site.column("list", "diagnosis"),
        ["needs-device", "needs-device"]
    );

    site.append(
        "results/rows.jsonl",
        &[pass("a.c").gpu("host").version("11.3.0")],
    );
    assert_contains(&site.ok("families"), "It is a regression");
    assert_lacks(&site.ok("families"), "needs-device");
}

#[test]
fn wrong_plain_fortran_is_a_test_mistake_unless_something_builds_it() {
    let log =
        "t.f90:6:3:\n\n    6 |   _0 = 1\n      |   1\nError: Invalid character in name at (1)\n";
    let site = Site::with(&[rejected("t.f90", log)]);
    check(
        &site,
        "t.f90",
        "test-mistake",
        "A line of plain Fortran is wrong",
    );

    site.append("results/rows.jsonl", &[pass("t.f90").compiler("NVHPC")]);
    check(&site, "t.f90", "unexplained", "NVHPC");
}

#[test]
fn the_last_of_hundreds_of_programs_can_keep_a_finding_in_review() {
    let lacking = |program: &str| {
        ice(program, "f").with(
            "build_log",
            "t.c:3:9: sorry, unimplemented: 'uses_allocators' clause",
        )
    };
    let mut rows = Vec::new();
    for number in 1000..1400 {
        let program = format!("t{number}.c");
        rows.extend([lacking(&program), pass(&program).version("14.1.0")]);
    }

    let site = Site::with(&rows);
    assert_eq!(site.column("list", "diagnosis"), ["not-implemented"]);

    site.append("results/rows.jsonl", &[pass("t1399.c").version("11.3.0")]);
    check(&site, "t1399.c", "unexplained", "Yet GCC 11.3.0 passes");
}

#[test]
fn a_site_can_say_what_its_compiler_lacks() {
    let site = Site::with(&[by_stranger(wrong("a.c").source("a.c"))]);
    site.write("results/a.c", "#pragma omp scope\n");
    check(&site, "a.c", "unexplained", "No run of it passes");

    site.write(
        ".offtriage/knowledge/acme.toml",
        "[[support]]\ncompiler = 'Acme'\nmodel = 'openmp'\nsince = '3'\nis_skipped = true\nfeatures = ['scope']",
    );
    check(
        &site,
        "a.c",
        "not-implemented",
        "takes `scope` at line 1 without acting on it",
    );
}

#[test]
fn an_accepted_diagnosis_holds_only_for_what_was_judged() {
    let site = Site::with(&[ignoring_tile("a.c")]);
    site.ok("mark a.c accept");
    assert_eq!(site.field("a.c", "accepted"), "true");
    assert!(site.objects("list --view to-review").is_empty());

    site.append("next/rows.jsonl", &[ignoring_tile("a.c").gpu("A100")]);
    assert_eq!(site.field("a.c next", "accepted"), "true");

    site.append("next/rows.jsonl", &[ignoring_tile("a.c").version("13.1.0")]);
    assert_eq!(site.field("a.c next", "accepted"), "false");
    assert_contains(
        &site.ok("show a.c next"),
        "nobody has judged a.c with GCC 13.1.0",
    );
}

#[test]
fn a_finding_returns_to_review_when_the_evidence_turns() {
    let site = Site::with(&[ignoring_tile("a.c")]);
    site.ok("mark a.c accept");

    site.append(
        "results/rows.jsonl",
        &[pass("a.c").version("11.3.0").with("lang", "c")],
    );
    assert_eq!(
        site.column("list --view to-review", "diagnosis"),
        ["unexplained"]
    );

    // A person who has seen the objection may still set it aside.
    site.ok("mark a.c not-implemented");
    assert!(site.objects("list --view to-review").is_empty());
}

#[test]
fn a_person_can_give_a_diagnosis_and_take_it_back() {
    let site = Site::with(&[wrong("a.c")]);
    assert_contains(&site.error("mark a.c accept"), "unexplained");

    site.ok("mark a.c test-mistake --note 'it races'");
    check(&site, "a.c", "test-mistake", "alice says so: it races");

    site.ok("undo a.c");
    assert_eq!(site.field("a.c", "accepted"), "false");
}

#[test]
fn a_family_can_be_renamed_left_and_merged() {
    let site = Site::with(&["a.c", "b.c", "c.c"].map(ignoring_tile));

    site.ok("family rename a.c 'No tiles yet'");
    assert_eq!(site.column("families", "title"), ["No tiles yet"]);

    site.ok("family leave c.c");
    assert_eq!(site.objects("families").len(), 2);

    site.ok("family merge a.c");
    assert_eq!(site.objects("list").len(), 2);
    assert_eq!(site.field("a.c", "programs"), r#"["a.c","b.c"]"#);
}

#[test]
fn twins_are_a_family_and_strangers_are_not() {
    let site = Site::with(&[wrong("scan.c"), wrong("scan.F90"), wrong("other.c")]);

    assert_eq!(
        site.field("scan.c", "family"),
        site.field("scan.F90", "family")
    );
    assert_eq!(site.objects("families").len(), 2);
}

#[test]
fn a_larger_stack_shows_a_test_mistake_and_the_draft_follows() {
    let body = "volatile char big[64 << 20];\nfor (long i = 0; i < sizeof big; i += 512) big[i] = 0;\nreturn big[0];";
    let crash = failing_on_host().with("stdout", "").with("signal", 11);
    let site = Site::with_program(body, crash);
    assert_contains(&site.error("diagnose results"), "--yes");

    let diagnose = format!(
        "ulimit -S -s 8192; {} diagnose results --yes",
        common::BINARY
    );
    assert_contains(
        &common::text(&site.bash(&diagnose).stdout),
        "overflows the default stack",
    );

    assert_eq!(site.field("t results", "diagnosis"), "test-mistake");
    assert_contains(&site.ok("report t results"), "mistake");
}

#[test]
fn a_sanitizer_shows_a_test_mistake() {
    let body =
        "volatile int n = 4;\nint *a = calloc(n, sizeof *a);\nprintf(\"%d\", a[n]);\nreturn 1;";
    let site = Site::with_program(body, failing_on_host());

    assert_contains(&site.ok("diagnose t results --yes"), "heap-buffer-overflow");
    assert_eq!(site.field("t results", "diagnosis"), "test-mistake");
}

#[test]
fn a_missing_feature_is_not_drafted_as_wrong_code() {
    let site = Site::with(&[
        ignoring_tile("a.c").source("a.c"),
        wrong("b.c").source("a.c"),
    ]);
    site.write("results/a.c", "int main(void) { return 1; }\n");

    assert_contains(&site.ok("report b.c"), "wrong-code");
    assert_lacks(&site.ok("report a.c"), "wrong-code");
    assert_contains(&site.ok("report a.c"), "not implemented");
}

#[test]
fn an_exit_status_names_the_subtests_that_fail() {
    let source =
        "#ifndef T1\nfailcode += (1 << 0);\n#endif\n#ifndef T2\nfailcode += (1 << 1);\n#endif\n";
    let row = wrong("a.c")
        .source("a.c")
        .with("model", "openacc")
        .with("stdout", "")
        .with("exit", 2);
    let site = Site::with(&[row]);
    site.write("results/a.c", source);

    assert_contains(&site.ok("show a.c"), "subtest T2");
    assert_lacks(&site.ok("show a.c"), "subtest T1");
}

#[test]
fn a_release_that_lacks_a_whole_model_has_one_family_for_that() {
    let site = Site::new();
    for (program, directive, operation) in [
        ("a.f90", "parallel loop private(a)", "acc.private.recipe"),
        ("b.f90", "declare create(a)", "acc.global_ctor"),
    ] {
        site.write(
            &format!("results/{program}"),
            format!("program p\nreal a(9)\n!$acc {directive}\nend\n"),
        );
        let log = format!(
            "error: loc(\"/tmp/{program}\":3:7): unsupported OpenACC operation: {operation}\n"
        );
        let row = rejected(program, &log)
            .compiler("Flang")
            .version("22.1.8")
            .source(program);
        site.append("results/rows.jsonl", &[row]);
    }

    check(
        &site,
        "a.f90",
        "not-implemented",
        "no change to the directives is likely to help",
    );
    assert_eq!(site.objects("list results").len(), 2);
    assert_eq!(site.objects("families results").len(), 1);
}
