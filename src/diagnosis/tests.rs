//! The built-in knowledge, and how a program's features are read. `tests/diagnosis.rs` has the
//! proposals.

mod probes;

use super::{
    Knowledge,
    usage::{Usage, features_in_dotted_name, uses_in},
};
use crate::{
    signature::RuleFile,
    source::{Dialect, Outline},
};
use itertools::Itertools;

#[track_caller]
fn check_source(file_name: &str, text: &str, expected: &[&str]) {
    let catalog = Knowledge::built_in().catalog;
    let uses = uses_in(
        &catalog,
        &Outline::read(text.as_bytes(), Dialect::of(file_name, None, "")),
    );
    let names = uses.iter().map(|used| &catalog.get(used.feature).name);
    assert_eq!(names.collect_vec(), expected);
}

fn problem_in(text: &str) -> String {
    let file = RuleFile {
        path: "site.toml".into(),
        text: text.into(),
    };
    Knowledge::with(&[file]).expect_err("a problem").to_string()
}

#[test]
fn every_built_in_rule_matches_its_example() {
    let knowledge = Knowledge::built_in();

    for rule in &knowledge.rules {
        assert_eq!(knowledge.validate(rule), Ok(()));
    }
    for pattern in knowledge.catalog.patterns() {
        assert_eq!(pattern.validate(), Ok(()));
    }
}

#[test]
fn a_directive_has_constructs_clauses_modifiers_and_forms() {
    check_source(
        "t.c",
        "#pragma omp target parallel map(present, to: a) thread_limit(4)\nomp_get_team_num();",
        &[
            "target",
            "parallel",
            "map",
            "map(present)",
            "map(to)",
            "thread_limit",
            "thread_limit on target",
            "omp_get_team_num",
        ],
    );
    check_source(
        "t.f90",
        "!$acc data copyout(zero: a) async",
        &["data", "copyout", "copyout(zero)", "async", "async on data"],
    );
}

#[test]
fn a_reduction_is_mapped_implicitly_only_if_no_clause_maps_it() {
    let start = "#pragma omp target teams reduction(+: sum)";
    let plain = ["target", "teams", "reduction"];

    let implicit = [&plain[..], &["map", "implicit map of a reduction"]].concat();
    check_source("t.c", &format!("{start} map(summands)"), &implicit);

    let explicit = [&plain[..], &["map"]].concat();
    check_source("t.c", &format!("{start} map(a[0:n], sum)"), &explicit);
}

#[test]
fn a_variable_named_like_a_modifier_is_none() {
    check_source("t.c", "#pragma omp target map(present)", &["target", "map"]);
}

#[test]
fn without_a_source_the_name_and_the_harness_tell() {
    let catalog = Knowledge::built_in().catalog;
    let name_of = |id| catalog.get(id).name.as_str();

    let usage = Usage::of_name(&catalog, "5.0/test_requires_reverse_offload.c", None);
    assert_eq!(
        usage.features().map(name_of).collect_vec(),
        ["requires", "reverse_offload"]
    );

    let stated = features_in_dotted_name(&catalog, "omp.clause.map.present");
    assert_eq!(
        stated.into_iter().map(name_of).collect_vec(),
        ["map(present)", "map"]
    );
}

#[test]
fn a_mistake_in_a_sites_file_is_named_with_its_line() {
    let support =
        "\n[[support]]\ncompiler = 'CCE'\nmodel = 'openmp'\nsince = '19'\nfeatures = ['tyle']";
    assert_eq!(
        problem_in(support),
        "site.toml:2: OpenMP has no feature \"tyle\""
    );

    let rule = "[[rule]]\nname = 'r'\npattern = 'a'\nmeans = 'bug'\nexample = 'b'";
    assert_eq!(
        problem_in(rule),
        "site.toml:1: rule r: the pattern does not match its example"
    );
}
