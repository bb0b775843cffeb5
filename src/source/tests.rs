//! Tests of the reading of source, and of edits in place. `reduce` tests the printing.

use super::*;
use crate::testing;
use itertools::Itertools;
use proptest::prelude::*;

fn file(name: &str, bytes: impl AsRef<[u8]>) -> SourceFile {
    SourceFile {
        name: name.into(),
        bytes: bytes.as_ref().into(),
    }
}

fn dialect(name: &str) -> Dialect {
    Dialect::of(name, None, "")
}

/// Each directive as `lines name: clauses`, and then the names.
#[track_caller]
fn check(file_name: &str, text: &str, expected: &[&str]) {
    let outline = Outline::read(text.as_bytes(), dialect(file_name));

    let mut found = Vec::new();
    for directive in &outline.directives {
        let clauses = directive
            .clauses
            .iter()
            .map(|clause| &clause.name)
            .join(" ");
        let end = if directive.is_end { "end " } else { "" };
        let lines = &directive.lines;
        found.push(
            format!(
                "{lines:?} {end}{}: {clauses}",
                directive.constructs.join("+")
            )
            .trim()
            .to_owned(),
        );
    }
    found.extend(outline.names.iter().map(|name| name.text.clone()));

    assert_eq!(found, expected);
}

#[test]
fn c_directives_go_on_after_a_backslash() {
    check(
        "t.c",
        "# pragma omp target teams \\\r\n  map(to: a[0:n]) /* no tile */ nowait // or scope\r\n#pragma omp target enter data map(a)\n",
        &[
            "1..=2 target+teams: map nowait",
            "3..=3 target enter data: map",
        ],
    );
}

#[test]
fn comments_strings_and_disabled_code_use_nothing() {
    check(
        "t.c",
        "/*\n#pragma omp tile\n*/ // omp_alloc\nputs(\"#pragma omp scope omp_free\");\n#if 0\n#ifdef A\n#endif\n#pragma omp unroll\n#else\n#pragma omp masked\n#endif\n#pragma ompx foo\n",
        &["10..=10 masked:"],
    );
}

#[test]
fn operators_and_attributes_are_directives_too() {
    check(
        "t.cpp",
        "#define LOOP _Pragma(\"acc parallel loop gang\")\n[[omp::directive(simd safelen(4))]] for (;;) omp_get_team_num(getenv(\"OMP_PLACES\"));\n",
        &[
            "1..=1 parallel+loop: gang",
            "2..=2 simd: safelen",
            "omp_get_team_num",
            "OMP_PLACES",
        ],
    );
}

#[test]
fn free_form_goes_on_after_an_ampersand() {
    check(
        "t.F90",
        "!$OMP target map(a, & ! why\n! between\n!$omp& b) fir&\n!$omp&stprivate(c) &\n!$omp nowait\n!$omp endtarget\n! $omp tile\n!$ n = OMP_GET_NUM_TEAMS()\n!$acc declare create(x)\n",
        &[
            "1..=5 target: map firstprivate nowait",
            "6..=6 end target:",
            "9..=9 declare: create",
            "omp_get_num_teams",
        ],
    );
}

#[test]
fn fixed_form_marks_the_sixth_column() {
    check(
        "t.f",
        "C$OMP PARALLELDO\nC$OMP+PRIVATE(I)\nC     call omp_set_nested\n*$omp0barrier\n",
        &["1..=2 parallel+do: private", "4..=4 barrier:"],
    );
}

#[test]
fn a_condition_may_lie_in_the_middle_of_a_directive() {
    let text = "!$omp target &\n#ifdef A\n!$omp& map(a) &\n#endif\n!$omp& nowait\n";
    check("t.F90", text, &["1..=5 target: map nowait"]);
}

#[test]
fn the_builds_flags_overrule_the_form_that_a_name_suggests() {
    assert_eq!(
        Dialect::of("t.f", None, "gfortran -ffree-form t.f"),
        Dialect::FreeFortran
    );
    assert_eq!(
        Dialect::of("t.f90", None, "ftn -f fixed t.f90"),
        Dialect::FixedFortran
    );
}

#[test]
fn a_main_program_is_found_however_it_is_written() {
    let has_main = |name, text| file(name, text).has_main_program(dialect(name));

    assert!(has_main("t.c", "/* the driver */ int main(void) {}"));
    assert!(!has_main("t.c", "/*\nint main(void);\n*/ int f(void) {}"));
    assert!(has_main(
        "t.f",
        "C a function\n      CALL F\n   10 END\n      SUBROUTINE F\n      END\n"
    ));
    assert!(!has_main("t.F90", "REQUIRES_LINE\nmodule m\nend module\n"));
}

#[test]
fn headers_and_modules_are_those_outside_comments() {
    let text = "#include <a.h>\n! use b\nmodule c; use, intrinsic :: d\nuse &\n e, only: x\ninclude 'f g.h'\n";
    let found = References::of(text.as_bytes(), Dialect::FreeFortran);

    assert_eq!(
        found
            .includes
            .iter()
            .map(|include| &include.name)
            .collect_vec(),
        ["a.h", "f g.h"]
    );
    assert_eq!(found.modules_defined, ["c"]);
    assert_eq!(found.modules_used, ["e"]);
}

/// Takes the tokens from `first` to `last` out of a file, or puts the word `with` in their place.
#[track_caller]
fn check_edit(name: &str, text: &[u8], [first, last, with]: [&str; 3], expected: &[u8]) {
    let file = file(name, text);
    let before = file.tokens(dialect(name));
    let start = before
        .iter()
        .position(|token| &*token.key == first)
        .unwrap();
    let length = before[start..]
        .iter()
        .position(|token| &*token.key == last)
        .unwrap();

    let mut after = before.clone();
    let added = (!with.is_empty()).then(|| before[start].with_text(Kind::Word, with));
    after.splice(start..=start + length, added);

    let edited = file.edited(&edits_between(&file, &before, &after));
    assert_eq!(
        edited.bytes.escape_ascii().to_string(),
        expected.escape_ascii().to_string()
    );
}

#[test]
fn an_edit_changes_its_own_bytes_and_no_others() {
    let c =
        b"\xef\xbb\xbf/* caf\xe9 */\r\n#pragma omp target\tmap(a) \\\r\n  nowait\r\n  f( 1 );\r\n";
    check_edit(
        "t.c",
        c,
        ["nowait", "nowait", ""],
        b"\xef\xbb\xbf/* caf\xe9 */\r\n#pragma omp target\tmap(a)\r\n  f( 1 );\r\n",
    );
    check_edit(
        "t.c",
        c,
        ["#pragma omp", "\n", ""],
        b"\xef\xbb\xbf/* caf\xe9 */\r\n  f( 1 );\r\n",
    );
    check_edit("t.c", b"int *p;  // p", ["*", "*", ""], b"int p;  // p");

    let free = b"!$OMP target &\n!$OMP& map(a) ! why\nX = fo&\n&o\n";
    check_edit(
        "t.f90",
        free,
        ["map", ")", ""],
        b"!$OMP target ! why\nX = fo&\n&o\n",
    );
    check_edit(
        "t.f90",
        free,
        ["foo", "foo", "y"],
        b"!$OMP target &\n!$OMP& map(a) ! why\nX = y\n",
    );

    let fixed = b"C$OMP PARALLEL\nC$OMP+PRIVATE(I)\nC note\n   10 X = 1\n";
    check_edit(
        "t.f",
        fixed,
        ["private", ")", ""],
        b"C$OMP PARALLEL\nC note\n   10 X = 1\n",
    );
    check_edit(
        "t.f",
        fixed,
        ["x", "x", "Y"],
        b"C$OMP PARALLEL\nC$OMP+PRIVATE(I)\nC note\n   10 Y = 1\n",
    );
}

proptest! {
    #![proptest_config(testing::seeded(1000))]

    #[test]
    fn tokens_lie_in_order_within_any_text(
        text in r#"(#pragma omp |!\$acc|c\$omp|_Pragma\(|#if 0|!dir\$|end|é|İ|/\*|\*/|//|      |[ a1;\t\n\n&\\()"!:]){0,30}"#,
        name in "t\\.(c|f|f90)",
    ) {
        let file = file(&name, &text);
        let tokens = file.tokens(dialect(&name));
        for [token, next] in tokens.array_windows() {
            prop_assert!(token.bytes.end <= next.bytes.start && next.bytes.end <= text.len());
            let first_letter = next.text.chars().next().unwrap();
            prop_assert!(next.kind == Kind::Break || text[next.bytes.clone()].starts_with(first_letter));
        }

        prop_assert_eq!(edits_between(&file, &tokens, &tokens), []);
        prop_assert_eq!(highlights(&text, dialect(&name)).len(), text.len());
        for directive in Outline::read(text.as_bytes(), dialect(&name)).directives {
            prop_assert!(*directive.lines.end() <= text.lines().count());
        }
    }
}
