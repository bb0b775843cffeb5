//! Tests of the reading of source, and of edits in place. `reduce` tests the printing.

use super::*;
use crate::testing;
use itertools::Itertools;
use proptest::prelude::*;

fn dialect(name: &str) -> Dialect {
    Dialect::of(name, None, "")
}

#[test]
fn directives_and_names_are_read_in_every_form() {
    #[derive(serde::Deserialize)]
    struct OutlineCase {
        file: String,
        text: String,
        expected: Vec<String>,
    }

    for case in testing::cases::<OutlineCase>("outlines.toml") {
        let outline = Outline::read(case.text.as_bytes(), dialect(&case.file));
        let mut found = Vec::new();
        for directive in &outline.directives {
            let clauses = directive
                .clauses
                .iter()
                .map(|clause| &clause.name)
                .join(" ");
            let end = if directive.is_end { "end " } else { "" };
            let name = directive.constructs.join("+");
            let line = format!("{:?} {end}{name}: {clauses}", directive.lines);
            found.push(line.trim().to_owned());
        }
        found.extend(outline.names.into_iter().map(|name| name.text));
        assert_eq!(found, case.expected);
    }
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
    let has_main = |name, text| SourceFile::new(name, text).has_main_program(dialect(name));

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

#[test]
fn an_edit_changes_its_own_bytes_and_no_others() {
    #[derive(serde::Deserialize)]
    struct EditCase {
        file: String,
        text: String,
        first: String,
        last: String,
        with: Option<String>,
        expected: String,
    }
    let bytes_of = |text: &str| text.split('é').map(str::as_bytes).collect_vec().join(&0xe9);

    for case in testing::cases::<EditCase>("edits.toml") {
        let file = SourceFile::new(&case.file, bytes_of(&case.text));
        let before = file.tokens(dialect(&case.file));
        let find = |key: &str, from: usize| (from..).find(|&at| *before[at].key == *key).unwrap();
        let start = find(&case.first, 0);

        let mut after = before.clone();
        let added = case
            .with
            .map(|word| before[start].with_text(TokenKind::Word, &word));
        after.splice(start..=find(&case.last, start), added);

        let edited = file.edited(&edits_between(&file, &before, &after));
        assert_eq!(edited.bytes, bytes_of(&case.expected), "{}", edited.text());
    }
}

proptest! {
    #![proptest_config(testing::seeded(1000))]

    #[test]
    fn tokens_lie_in_order_within_any_text(
        text in r#"(#pragma omp |!\$acc|c\$omp|_Pragma\(|#if 0|!dir\$|end|é|İ|/\*|\*/|//|      |[ a1;\t\n\n&\\()"!:]){0,30}"#,
        name in "t\\.(c|f|f90)",
    ) {
        let file = SourceFile::new(&name, &*text);
        let tokens = file.tokens(dialect(&name));
        for [token, next] in tokens.array_windows() {
            prop_assert!(token.bytes.end <= next.bytes.start && next.bytes.end <= text.len());
            let first_letter = next.text.chars().next().unwrap();
            prop_assert!(next.kind == TokenKind::Break || text[next.bytes.clone()].starts_with(first_letter));
        }

        prop_assert_eq!(edits_between(&file, &tokens, &tokens), []);
        prop_assert_eq!(highlights(&text, dialect(&name)).len(), text.len());
        for directive in Outline::read(text.as_bytes(), dialect(&name)).directives {
            prop_assert!(*directive.lines.end() <= text.lines().count());
        }
    }
}

#[test]
fn headers_are_inlined_once_and_only_from_the_branches_that_count() {
    let files = [
        (
            "main.c",
            "#include \"a.h\"\n#include \"sub/b.h\"\n#ifdef WIDE\nlong w;\n#else\nint w;\n#endif\n#ifdef __ACME__\nint acme;\n#endif\n",
        ),
        (
            "include/a.h",
            "#ifndef A_H\n#define A_H\n#include <math.h>\n#include \"sub/b.h\"\nint a;\n#endif\n",
        ),
        (
            "include/sub/b.h",
            "#pragma once\n#include <math.h>\n#include \"../a.h\"\n#if CUDA\n#include <cuda.h>\n#endif\nint b;\n",
        ),
    ];
    let tokens: Vec<Token> = files
        .iter()
        .flat_map(|(name, text)| lex(name, text.as_bytes(), Dialect::C))
        .collect();
    let macros = BuildMacros::of(&Source::default(), None, "gcc -DWIDE -c main.c", &[]);

    let inlined = with_headers_inlined(&tokens, &["main.c".into()], &macros);
    assert_eq!(
        print(&Tree::parse(&inlined))[0].file.text(),
        "#define A_H\n#include <math.h>\nint b;\nint a;\nlong w;\n#ifdef __ACME__\nint acme;\n#endif\n"
    );
}
