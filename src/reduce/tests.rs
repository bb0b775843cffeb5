//! Tests of the edits, which need no compiler.

use super::{
    edits::{Edit, FailingStage, Parsed, coarse, directives, preprocessor, symbols},
    passes,
};
use crate::{
    source::{self, Dialect, DirectiveLine, NodeKind, Token, TokenKind, Tree},
    testing,
};
use proptest::prelude::*;

struct Sample {
    dialect: Dialect,
    text: &'static str,
}

const SAMPLES: [Sample; 3] = [
    Sample {
        dialect: Dialect::C,
        text: include_str!("../../tests/fixtures/reduce/sample.cpp"),
    },
    Sample {
        dialect: Dialect::FreeFortran,
        text: include_str!("../../tests/fixtures/reduce/sample.F90"),
    },
    Sample {
        dialect: Dialect::FixedFortran,
        text: include_str!("../../tests/fixtures/reduce/sample.f"),
    },
];

fn printed(tokens: &[Token]) -> String {
    source::print(&Tree::parse(tokens))[0].file.text().into()
}

fn all_edits(reading: &Parsed) -> Vec<Edit> {
    passes::PASSES
        .iter()
        // The one file of these tests would count as a header.
        .chain(
            passes::COARSE
                .iter()
                .filter(|pass| !pass.activity.contains("headers")),
        )
        .chain([&passes::UNUSED, &passes::SLICES])
        .flat_map(|pass| (pass.list)(reading))
        .collect()
}

/// What each of a pass's edits makes of a text.
fn results(
    text: &str,
    dialect: Dialect,
    failing_stage: FailingStage,
    list: fn(&Parsed) -> Vec<Edit>,
) -> Vec<String> {
    let tokens = source::lex("t", text.as_bytes(), dialect);
    let reading = Parsed::of(&tokens, failing_stage);
    list(&reading)
        .iter()
        .map(|edit| printed(&reading.apply(&[edit])))
        .collect()
}

/// The first bracket, block or directive that has no partner.
fn first_unmatched(tokens: &[Token]) -> Option<String> {
    let tree = Tree::parse(tokens);

    for (position, token) in tokens.iter().enumerate() {
        let is_bracket = token.kind == TokenKind::Sign
            && matches!(tree.key(position), "(" | ")" | "[" | "]" | "{" | "}");
        if is_bracket && tree.group(position).is_none() && tree.group_ending(position).is_none() {
            return Some(tree.text(tree.node_at(position).span.clone()));
        }
    }

    let is_broken = |node: &&source::Node| {
        let text = tree.text(node.span.clone()).to_lowercase();
        let last_line = text.lines().last().unwrap_or_default().trim();
        match node.kind {
            NodeKind::Directive => {
                let line = DirectiveLine::at(&tree, node.span.start);
                line.directive.is_end || !line.stands_alone()
            }
            NodeKind::Construct if DirectiveLine::at(&tree, node.span.start).needs_loop() => {
                tree.nodes[node.children[0]].kind != NodeKind::Loop
            }
            NodeKind::Simple => tree.key(node.span.start) == "end",
            NodeKind::Loop
            | NodeKind::Branch
            | NodeKind::Procedure
            | NodeKind::Scope
            | NodeKind::Record
                if tree.is_fortran(node.span.start) =>
            {
                !last_line.starts_with("end") && !last_line.ends_with("continue")
            }
            _ => false,
        }
    };
    tree.nodes
        .iter()
        .find(is_broken)
        .map(|node| tree.text(node.span.clone()))
}

proptest! {
    #![proptest_config(testing::seeded(60))]

    #[test]
    fn edits_leave_brackets_blocks_and_directives_matched(sample in 0..SAMPLES.len(), choices in prop::collection::vec(any::<prop::sample::Index>(), 12)) {
        let Sample { dialect, text } = SAMPLES[sample];
        let mut tokens = source::lex("t", text.as_bytes(), dialect);

        for choice in choices {
            let reading = Parsed::of(&tokens, FailingStage::Build);
            let edits = all_edits(&reading);
            if edits.is_empty() {
                break;
            }

            // It is read again, so that the printing is tested too.
            let text = printed(&reading.apply(&[choice.get(&edits)]));
            tokens = source::lex("t", text.as_bytes(), dialect);
            prop_assert_eq!(first_unmatched(&tokens), None, "in:\n{}", text);
        }
    }
}

proptest! {
    #![proptest_config(testing::seeded(400))]

    #[test]
    fn no_text_makes_an_edit_panic(
        text in r#"((if|for|do|end|else|template|struct|type|subroutine|real|int|call|return|module|contains|parameter|common|::|x|y|10|\n|\n      |\n#define|\n#if|\n#endif|\n#pragma omp for|\n!\$omp target|é|[-(){}\[\]<>;,=*&%.:?"']) ?){0,30}"#,
        dialect in prop::sample::select(vec![Dialect::C, Dialect::FreeFortran, Dialect::FixedFortran, Dialect::Plain]),
    ) {
        let tokens = source::lex("t", text.as_bytes(), dialect);
        let reading = Parsed::of(&tokens, FailingStage::Build);

        for edit in all_edits(&reading) {
            prop_assert_eq!(source::print(&Tree::parse(&reading.apply(&[&edit]))).len(), 1);
        }
    }
}

#[test]
fn printing_keeps_every_token() {
    for Sample { dialect, text } in SAMPLES {
        let keys = |text: &str| {
            source::lex("t", text.as_bytes(), dialect)
                .into_iter()
                .map(|token| token.key)
                .collect::<Vec<_>>()
        };
        assert_eq!(
            keys(&printed(&source::lex("t", text.as_bytes(), dialect))),
            keys(text)
        );
    }
}

#[test]
fn a_name_goes_with_its_clause_its_argument_and_its_assignments() {
    let text = "void f(int n, int *a) {\n#pragma omp target map(to: n) map(a[0:n])\n a[0] = n; n = 2; }\nint main() { f(3, 0); }";
    let expected = "void f(int *a) {\n#pragma omp target map(a[0:1])\n  a[0] = 1;\n}\n\nint main() {\n  f(0);\n}\n";

    assert!(
        results(text, Dialect::C, FailingStage::Build, symbols::removals)
            .contains(&expected.into())
    );
}

#[test]
fn a_construct_and_its_end_lose_the_same_part() {
    let text = "!$omp target teams\nx = 1\n!$omp end target teams\nend";
    let expected = [
        "!$omp teams\nx = 1\n!$omp end teams\nend\n",
        "!$omp target\nx = 1\n!$omp end target\nend\n",
    ];

    assert_eq!(
        results(
            text,
            Dialect::FreeFortran,
            FailingStage::Build,
            directives::parts
        ),
        expected
    );
}

#[test]
fn a_program_that_runs_keeps_the_clauses_that_make_it_correct() {
    let text = "int s;\n#pragma omp target parallel for map(s) reduction(+: s) num_threads(2)\nfor (;;) s++;";
    let left = results(text, Dialect::C, FailingStage::Run, directives::clauses);

    assert_eq!(left.len(), 1);
    assert!(left[0].contains("map(s) reduction(+: s)\n"), "{left:?}");
    assert!(results(text, Dialect::C, FailingStage::Run, directives::items).is_empty());
}

#[test]
fn a_macro_is_expanded_with_its_arguments() {
    let text =
        "#define CHECK(c, ...) if (c) printf(#c, __VA_ARGS__)\nvoid f() { CHECK(a < 2, 3, 4); }";
    let expected = "void f() {\n  if (a < 2)\n    printf(\"a < 2\", 3, 4);\n}\n";

    assert_eq!(
        results(
            text,
            Dialect::C,
            FailingStage::Build,
            preprocessor::expansions
        ),
        [expected]
    );
}

#[test]
fn a_slice_keeps_only_what_leads_to_the_blamed_line() {
    let text = r#"#define ON_DEVICE(x) _Pragma(x)
#define UNUSED 1
enum Edge { open, closed };
template <class T> struct Pool { Pool(int); T *data; T &operator[](int i) { return data[i]; } };
template <class T> Pool<T> operator+(Pool<T> a, Pool<T> b) { return a; }
struct Base { int rank; int spare; void log(); };
void Base::log() { spare++; }
struct Grid : Base {
  Pool<int> cells;
  Grid(int n) : cells(n) {
    int size = n, other = 2;
    log();
    ON_DEVICE("omp target map(size, rank)")
    cells[0] = closed;
  }
};"#;
    let tokens = source::lex("t", text.as_bytes(), Dialect::C);
    let mut reading = Parsed::of(&tokens, FailingStage::Build);
    reading
        .blamed
        .extend(tokens.iter().rposition(|token| &*token.text == "ON_DEVICE"));

    let boldest = printed(&reading.apply(&[&coarse::slices(&reading)[0]]));
    assert_eq!(
        crate::text::one_line(&boldest),
        r#"#define ON_DEVICE(x) _Pragma(x) struct Base { int rank; }; struct Grid : Base { Grid(int n) { int size = n, other = 2; ON_DEVICE("omp target map(size, rank)") } };"#
    );
}

#[test]
fn a_candidate_that_has_gained_a_race_has_more_suspects() {
    let counts = |statement: &str| {
        let text = format!(
            "int a[9], sum;\nint main() {{\n#pragma omp parallel for\nfor (int i = 0; i < 9; i++) {statement}\nreturn a[0];\n}}"
        );
        let tokens = source::lex("t.c", text.as_bytes(), Dialect::C);
        super::Candidate::default()
            .with_tokens(tokens)
            .suspect_counts()
    };

    assert!(counts("a[i] += i;").is_empty());
    assert!(counts("sum += i;").contains_key(&crate::model::Cause::Race));
}
