//! `reduce`, with this machine's gcc. `tests/offload.rs` has real crashes.

mod common;

use common::{Row, Screen, Site, assert_contains, assert_lacks, failing_on_host, only_gcc, text};
use serde_json::Value;

/// `-ffast-math` lets the compiler assume that there is no NaN.
const WRONG_WITH_FAST_MATH: &str = r#"#include <stdio.h>
/* A comment that must not outlive its code. */
static int ballast(int n) { return n < 2 ? 1 : n * ballast(n - 1); }
int main(void) {
  volatile double zero = 0;
  double quotient = zero / zero;
  printf("%d\n", ballast(5));
  printf("RESULT check=%s\n", quotient != quotient ? "pass" : "fail");
  return 0;
}
"#;

fn site_with(source: &str, row: Row) -> Site {
    let site = Site::with(&[row]);
    site.write("results/t.c", source);
    site
}

fn fast_math_site() -> Site {
    let row = failing_on_host()
        .with("build", "gcc -O2 -g -ffast-math {source} -o repro")
        .with("stdout", "120\nRESULT check=fail\n");
    site_with(WRONG_WITH_FAST_MATH, row)
}

/// A site whose row is what gcc really says to this source.
fn rejected_site(source: &str) -> Site {
    let site = Site::new();
    site.write("programs/t.c", source);
    site.ok(&format!(
        "run programs -o results --target host {}",
        only_gcc()
    ));
    site
}

const REJECTED: &str = "int unused(int a) { return a + 1; }\nint kept;\nint main(void) {\n  int a = unused(2), b = 3;\n#pragma omp parallel for\n  for (a = 0; a < b; a *= 2) b++;\n}\n";

fn reduce(site: &Site, options: &str) -> Value {
    site.first_object(&format!(
        "reduce {} results --yes {options}",
        site.column("list results", "id")[0]
    ))
}

fn program_of(reduction: &Value) -> &str {
    reduction["files"][0]["text"].as_str().expect("a file")
}

#[test]
fn a_wrong_answer_is_reduced_under_a_reference_and_joins_its_finding() {
    let site = fast_math_site();
    let id = site.first_finding_id();
    site.ok(&format!("mark {id} legal results"));
    let reduction = reduce(&site, "-o out");

    assert_lacks(program_of(&reduction), "ballast");
    assert_lacks(program_of(&reduction), "comment");
    assert_lacks(&reduction["build"].to_string(), "-g ");
    assert_contains(
        &reduction["conditions"].to_string(),
        "it passes without -ffast-math",
    );
    assert_contains(&reduction["controls"].to_string(), "without `-ffast-math`");
    assert_eq!(site.bash("bash out/repro.sh").status.code(), Some(1));

    // It is another program, so nobody has said that it is legal.
    assert_eq!(site.column("list results", "id"), [id.as_str()]);
    let draft = site.ok(&format!("report {id} results"));
    assert_contains(&draft, program_of(&reduction));
    assert_contains(&draft, "Nobody has marked the program as valid");
    assert_contains(&draft, "It passes after any one of these changes");
    assert_lacks(&site.ok(&format!("recipe {id} results")), "ballast");
    assert_eq!(site.rerun(&format!("{id} --reduced")).name, "same-failure");
}

#[test]
fn a_wrong_answer_with_no_reference_is_refused() {
    let site = Site::with_program(
        r#"puts("RESULT check=fail");"#,
        failing_on_host().with("stdout", "RESULT check=fail\n"),
    );
    assert_contains(&site.error("reduce t results --yes"), "it has no reference");
}

#[test]
fn a_failure_that_does_not_show_here_or_not_always_is_refused() {
    let passes = Site::with_program(r#"puts("RESULT check=pass");"#, failing_on_host());
    assert_contains(
        &passes.error("reduce t results --yes"),
        "does not show the failure here: it passes",
    );

    let fails_once = r#"char *mark = getenv("HOME"); int is_first = symlink("x", mark) == 0;
        printf("RESULT check=%s\n", is_first ? "fail" : "pass");"#;
    let flaky = Site::with_program(fails_once, failing_on_host());
    assert_contains(&flaky.error("reduce t results --yes"), "it is flaky");
}

#[test]
fn a_program_that_overflows_its_buffer_is_not_blamed_on_the_compiler() {
    let overflows = r#"volatile int past = 4; char *cells = malloc(4); cells[past] = 1;
        printf("RESULT check=%s\n", cells[past] ? "fail" : "pass");"#;
    let site = Site::with_program(overflows, failing_on_host());

    let refusal = site.error("reduce t results --yes");
    assert_contains(&refusal, "the program itself is at fault");
    assert_contains(&refusal, "a sanitizer says");
}

#[test]
fn a_second_compiler_is_found_under_the_name_of_its_release() {
    let site = fast_math_site();
    site.write("bin/nvc-99", "#!/bin/sh\nexit 0\n");
    let output = site.bash(&format!(
        "chmod +x bin/*; PATH=$PWD/bin:$PATH {} reduce t results --yes --minutes 0",
        common::BINARY
    ));
    assert_contains(&text(&output.stdout), "nvc-99");
}

#[test]
fn nothing_runs_without_a_yes() {
    assert_contains(
        &fast_math_site().error("reduce t results"),
        "approve these commands",
    );
}

#[test]
fn the_result_is_the_same_with_any_number_of_workers() {
    let alone = reduce(&rejected_site(REJECTED), "-j1");
    let together = reduce(&rejected_site(REJECTED), "-j4");

    assert_lacks(program_of(&alone), "unused");
    assert_eq!(program_of(&alone), program_of(&together));
}

#[test]
fn a_script_adds_a_condition() {
    let site = rejected_site(REJECTED);
    site.write("keep.sh", "#!/bin/sh\ngrep -q kept t.c\n");
    site.bash("chmod +x keep.sh");

    assert_contains(program_of(&reduce(&site, "--test keep.sh")), "int kept;");
}

#[test]
fn it_keeps_what_it_has_when_time_is_up_and_goes_on_from_there() {
    let site = rejected_site(REJECTED);
    let stopped = reduce(&site, "--minutes 0");
    assert_eq!(stopped["complete"], false);
    assert_contains(program_of(&stopped), "unused");

    let finished = reduce(&site, "");
    assert_eq!(finished["complete"], true);
    assert_lacks(program_of(&finished), "unused");
}

#[test]
fn source_that_we_misread_is_reduced_by_lines_and_tokens() {
    // Only its very line numbers make it fail, so no comment may be dropped at once.
    let site = rejected_site(
        "/* one\n two */\nint ballast;\nint main(void) {\n#if __LINE__ > 4\n#error too far down\n#endif\n}\n",
    );
    let reduction = reduce(&site, "");

    assert_lacks(program_of(&reduction), "int ballast;");
    assert_contains(program_of(&reduction), "#error too far down");
}

#[test]
fn one_key_reduces_on_the_screen() {
    let site = rejected_site(REJECTED);
    let mut screen = Screen::open(&site, "results");
    screen.wait_for("1 left to review");

    screen.send("-");
    screen.wait_for("Reduce it?");
    screen.send("y");
    screen.wait_for("Reduced from");
    assert_lacks(&screen.text(), "unused");
    assert_contains(&text(&site.run("runs results").stdout), "~reduced-");
}
