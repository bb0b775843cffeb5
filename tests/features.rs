//! The feature table, `can-use`, and the tables and the page that hand a review over.

mod common;

use common::{Row, Site, assert_contains, assert_lacks, ice, pass, rejected, text, wrong};

const MASKED_IS_REFUSED: &str =
    "masked.c:2:13: sorry, unimplemented: '#pragma omp masked' not yet supported\n";

/// Each program has `target`, and then the directive that it is about.
fn site_with(programs: &[[&str; 2]], rows: &[Row]) -> Site {
    let with_source = |row: &Row| {
        let name = row.json["program"].as_str().expect("a name");
        row.clone()
            .source(&format!("../{name}.c"))
            .with("lang", "c")
    };
    let site = Site::with(&rows.iter().map(with_source).collect::<Vec<_>>());

    for [name, directive] in programs {
        site.write(
            &format!("{name}.c"),
            format!("#pragma omp target\n#pragma omp {directive}\n"),
        );
    }
    site
}

#[track_caller]
fn states(site: &Site, arguments: &str) -> Vec<String> {
    site.column(&format!("can-use {arguments}"), "state")
}

fn two_releases() -> Site {
    let old = |row: Row| row.version("11.3.0");
    site_with(
        &[
            ["plain", "parallel"],
            ["masked", "masked"],
            ["a", "simd"],
            ["b", "simd"],
        ],
        &[
            old(pass("plain")),
            old(rejected("masked", MASKED_IS_REFUSED)),
            old(wrong("a")),
            old(wrong("b")),
            pass("plain"),
            pass("masked"),
            pass("a"),
            wrong("b"),
        ],
    )
}

#[test]
fn a_failure_counts_against_its_feature_and_against_no_bystander() {
    let site = two_releases();

    assert_eq!(states(&site, "masked"), ["not-implemented", "works"]);
    assert_eq!(states(&site, "target"), ["works", "works"]);
    assert_eq!(states(&site, "simd")[0], "fails");
    assert_contains(
        &site.ok("can-use masked"),
        "C: Works since GCC 12.2.0; not implemented in GCC 11.3.0.",
    );
    assert_contains(&site.ok("can-use simd"), "wrong results on GCC 11.3.0");
}

#[test]
fn a_test_mistake_counts_against_nothing() {
    let site = site_with(
        &[["plain", "parallel"], ["a", "simd"]],
        &[pass("plain"), wrong("a")],
    );
    assert_eq!(states(&site, "simd"), ["fails"]);

    site.ok("mark a test-mistake");
    assert_eq!(states(&site, "simd"), ["unknown"]);
}

#[test]
fn a_feature_works_partly_if_a_test_that_is_named_after_it_fails() {
    let programs = [["simd_1", "simd"], ["simd_2", "simd"]];
    let site = site_with(&programs, &[pass("simd_1"), wrong("simd_2")]);

    assert_eq!(states(&site, "simd"), ["partly"]);
    assert_eq!(states(&site, "target"), ["works"]);
}

#[test]
fn a_pass_proves_nothing_if_the_directive_may_have_been_ignored() {
    let warning = "loud.c:2: warning: ignoring '#pragma omp tile' [-Wunknown-pragmas]";
    let programs = [
        ["loud", "tile sizes(4)"],
        ["quiet", "assume holds(1)"],
        ["known", "scope"],
    ];
    let known = pass("known").with("build", "gcc -Wall -fopenmp {source}");
    let site = site_with(
        &programs,
        &[
            pass("loud").with("build_log", warning),
            pass("quiet"),
            known,
        ],
    );

    assert_eq!(states(&site, "tile --runs-only"), ["not-implemented"]);
    assert_eq!(states(&site, "assume --runs-only"), ["unknown"]);
    assert_eq!(states(&site, "assume"), ["not-implemented"]);
    assert_eq!(states(&site, "scope --runs-only"), ["works"]);
}

#[test]
fn a_feature_is_found_by_the_words_that_people_type() {
    let site = site_with(
        &[["a", "target map(present, to: x)"]],
        &[pass("a").compiler("Acme")],
    );

    for words in [
        "'map(present)'",
        "'MAP (present:)'",
        "'map present'",
        "clause.map.present",
        "'omp map(present)'",
    ] {
        assert_eq!(
            site.column(&format!("can-use {words}"), "feature"),
            ["map(present)"]
        );
    }
    assert_eq!(
        site.column("can-use '#pragma omp target map(to: y)'", "feature"),
        ["target", "map", "map(to)"]
    );

    let misspelt = site.run("can-use traget");
    assert_eq!(misspelt.status.code(), Some(1));
    assert_contains(&text(&misspelt.stderr), "`target`");
    site.complaints("can-use unroll");
}

#[test]
fn a_baseline_shows_what_a_release_gained_and_lost() {
    let programs = [
        ["plain", "parallel"],
        ["masked", "masked"],
        ["a", "simd"],
        ["hint", "assume holds(1)"],
    ];
    let refusal = rejected("hint", "hint.c:2:13: error: expected an OpenMP directive");
    let site = site_with(
        &programs,
        &[pass("plain"), pass("masked"), wrong("a"), refusal],
    );
    let old = [
        pass("plain"),
        rejected("masked", MASKED_IS_REFUSED),
        pass("a"),
        pass("hint"),
    ];
    for row in old {
        let source = format!("../{}.c", row.json["program"].as_str().expect("a name"));
        site.append(
            "old/rows.jsonl",
            &[row.version("11.3.0").source(&source).with("lang", "c")],
        );
    }

    let changed = |change: &str| {
        site.column(
            &format!("features results --baseline old --filter {change}"),
            "feature",
        )
    };
    assert_eq!(changed("gained"), ["masked"]);
    assert_eq!(changed("lost"), ["simd"]);
}

#[test]
fn an_applications_features_are_named_with_their_lines() {
    let site = two_releases();
    site.write(
        "app/src/step.c",
        "// omp tile\n#pragma omp simd\n#pragma omp masked\n#pragma omp taskloop\n",
    );
    site.write("app/src/step.h", "#pragma omp unroll\n");

    let answer = site.ok("can-use --code app results");
    assert_contains(&answer, "GCC 11.3.0: 1 broken, 2 missing, 1 untested");
    assert_contains(&answer, "app/src/step.c:2: simd is broken in C on H100");
    assert_contains(&answer, "app/src/step.h:1: unroll is missing");
    assert_contains(&answer, "a: wrong answer");
    assert_lacks(&answer, "tile");
    assert_contains(
        &site.error("can-use --code nowhere results"),
        "cannot open nowhere",
    );
}

#[test]
fn text_from_results_stays_text_in_tables() {
    let site = Site::with(&[wrong("=1+2"), wrong("a|b <i>,\"c\"")]);

    let csv = site.ok("list --format csv");
    assert_contains(&csv, ",'=1+2: wrong answer,");
    assert_contains(&csv, ",\"a|b <i>,\"\"c\"\": wrong answer\",");
    assert_contains(&site.ok("families --format markdown"), r"`a\|b` `<i>,");
}

#[test]
fn the_markdown_summary_leads_with_the_bugs() {
    let summary = Site::with(&[ice("a", "expand_scan"), pass("b")]).ok("summary --format markdown");

    assert!(
        summary.starts_with("# 2 runs: 1 bug\n\n## Bugs\n"),
        "{summary}"
    );
    assert_contains(&summary, "| GCC 12.2.0 | 50% pass, 1 finding |");
}

#[test]
fn the_page_is_escaped_and_scrubbed_and_withholds_a_private_program() {
    let crash = ice("a", "expand_scan")
        .with("node", "tuo17")
        .with("build", "gcc -I/home/kimo/include {source}");
    let site = site_with(&[["a", "scan inclusive(private_sum)"]], &[crash]);
    site.ok("mark a legal --note 'seen on tuo17, see <b>2.9</b>'");

    let page = site.ok("summary --format html");
    assert_contains(&page, "seen on NODE1, see &lt;b&gt;2.9");
    assert_contains(&page, "private_sum");
    assert_lacks(&page, "kimo");

    site.ok("answer a publish 'no, it is under NDA'");
    let page = site.ok("summary --format html");
    assert_contains(&page, "may not be published");
    assert_lacks(&page, "private_sum");
}

fn state_with(source: &str, build: &str, feature: &str) -> String {
    let site = Site::with(&[pass("t").source("t.c").with("build", build)]);
    site.write("results/t.c", source);

    let answer = site.run(&format!("can-use '{feature}' results --runs-only --json"));
    let works = text(&answer.stdout).contains(r#""state":"works""#);
    if works { "works" } else { "unproven" }.into()
}

#[test]
fn a_directive_that_was_not_compiled_proves_nothing() {
    let build = "gcc -fopenmp -Wall {source}";
    let cases = [
        ("#pragma omp taskloop", build, "works"),
        (
            "#ifdef NEW\n#pragma omp taskloop\n#endif",
            build,
            "unproven",
        ),
        (
            "#ifdef NEW\n#pragma omp taskloop\n#endif",
            "gcc -fopenmp -Wall -DNEW {source}",
            "works",
        ),
        ("#if (0)\n#pragma omp taskloop\n#endif", build, "unproven"),
        (
            "#define LOOP _Pragma(\"omp taskloop\")\n",
            build,
            "unproven",
        ),
        (
            "#define LOOP _Pragma(\"omp taskloop\")\nLOOP",
            build,
            "works",
        ),
        (
            "#pragma omp taskloop",
            "gcc -fopenacc -Wall {source}",
            "unproven",
        ),
    ];

    for (source, build, expected) in cases {
        assert_eq!(
            state_with(source, build, "taskloop"),
            expected,
            "{source} with {build}"
        );
    }
}

#[test]
fn a_feature_does_not_work_if_most_of_its_programs_crash() {
    let names: Vec<String> = (0..10).map(|number| format!("p{number}")).collect();
    let programs: Vec<_> = names
        .iter()
        .map(|name| [name.as_str(), "taskloop"])
        .collect();
    let mut rows: Vec<_> = names[1..].iter().map(|name| ice(name, name)).collect();
    rows.push(pass("p0"));

    assert_eq!(states(&site_with(&programs, &rows), "taskloop"), ["partly"]);
}

#[test]
fn an_applications_sections_and_macros_are_read_as_the_compiler_reads_them() {
    let site = two_releases();
    site.write(
        "app/a.cpp",
        "#define OFFLOAD(x) _Pragma(x)\n#pragma omp target map(a[:]) map(p[0:v.size()])\nOFFLOAD(\"omp masked\")\n",
    );

    let features = site.column("can-use --code app results", "feature");
    assert!(features.contains(&"masked".into()), "{features:?}");
    assert_lacks(&features.join(" "), "lvalue");
    assert_lacks(&features.join(" "), "without a length");
}

#[test]
fn untested_features_do_not_bury_the_answer_unless_one_toolchain_is_asked_for() {
    let site = Site::with(&[pass("t").with("lang", "c").with(
        "source_text",
        "int main(void) {\n#pragma omp parallel\n;\n}\n",
    )]);
    site.write("app/a.c", "void f(void) {\n#pragma omp taskwait\n#pragma omp barrier\n#pragma omp flush\n#pragma omp taskyield\n}\n");

    assert_contains(
        &site.ok("can-use --code app results"),
        "and 2 more untested",
    );
    assert_contains(
        &site.ok("can-use --code app results --toolchain GCC"),
        "a.c:5",
    );
}
