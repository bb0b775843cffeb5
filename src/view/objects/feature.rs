//! A cell of the feature table, and what it means for an application.

use crate::{
    campaign::{ExposedBug, Prospect, SourcePlace},
    diagnosis::{FeatureCell, FeatureChange, FeatureRow, FeatureState, FeatureTable},
    model::{Lang, Model, Outcome},
};
use serde::Serialize;

/// A cell of the feature table, as `features` and `can-use` print it.
#[derive(Serialize)]
pub struct FeatureObject<'a> {
    feature: &'a str,
    model: Model,
    /// Of the specification.
    version: &'a str,
    toolchain: String,
    target: &'a str,
    lang: Option<Lang>,
    state: FeatureState,
    passing: usize,
    failing: usize,
    missing: usize,
    ignoring: usize,
    unproven: usize,
    other_failures: usize,
    findings: Vec<&'a str>,
    was: Option<FeatureState>,
    change: Option<FeatureChange>,
}

impl<'a> FeatureObject<'a> {
    pub const HEADER: &'static str = "feature,model,version,toolchain,target,lang,state,passing,failing,missing,ignoring,unproven,other_failures,findings,change";

    pub fn new(table: &'a FeatureTable, row: &'a FeatureRow, cell: &'a FeatureCell) -> Self {
        let programs = &cell.programs;
        Self {
            feature: &row.name,
            model: row.model,
            version: &row.version,
            toolchain: table.toolchains[cell.place.toolchain].to_string(),
            target: &table.targets[cell.place.target],
            lang: cell.place.lang,
            state: cell.state,
            passing: programs.passing.len(),
            failing: programs.failing.len(),
            missing: programs.missing.len(),
            ignoring: programs.ignoring.len(),
            unproven: programs.unproven.len(),
            other_failures: programs.other_failures.len(),
            findings: cell.findings().map(|finding| finding.id.as_str()).collect(),
            was: cell.was.as_ref().map(|past| past.state),
            change: cell.change(),
        }
    }
}

/// How a toolchain does with one feature of an application, as `can-use --code` prints it.
#[derive(Serialize)]
pub struct ProspectObject<'a> {
    feature: &'a str,
    model: Model,
    toolchain: String,
    targets: &'a [&'a str],
    lang: Lang,
    state: FeatureState,
    state_in_c: Option<FeatureState>,
    /// Of the first use.
    #[serde(flatten)]
    first: &'a SourcePlace,
    places: &'a [SourcePlace],
    findings: Vec<&'a str>,
}

impl<'a> ProspectObject<'a> {
    pub fn new(prospect: &'a Prospect) -> Self {
        let used = prospect.used;
        Self {
            feature: &used.feature.name,
            model: used.feature.model,
            toolchain: prospect.toolchain.to_string(),
            targets: &prospect.targets,
            lang: used.lang,
            state: prospect.state,
            state_in_c: prospect.state_in_c,
            first: &used.places[0],
            places: &used.places,
            findings: prospect
                .findings
                .iter()
                .map(|finding| finding.id.as_str())
                .collect(),
        }
    }
}

/// A known bug whose constructs an application uses, as `can-use --code --known` prints it.
#[derive(Serialize)]
pub struct ExposureObject<'a> {
    known: &'a str,
    title: &'a str,
    outcome: Outcome,
    compiler: &'a str,
    releases: &'a [String],
    constructs: Vec<&'a str>,
    fixed_in: Option<&'a str>,
    url: Option<&'a str>,
    workaround: Option<&'a str>,
    /// Of the first use.
    #[serde(flatten)]
    first: &'a SourcePlace,
    places: &'a [SourcePlace],
}

impl<'a> ExposureObject<'a> {
    pub fn new(ExposedBug { bug, places }: &'a ExposedBug) -> Self {
        Self {
            known: &bug.name,
            title: &bug.title,
            outcome: bug.outcome,
            compiler: &bug.compiler,
            releases: &bug.releases,
            constructs: bug
                .constructs
                .iter()
                .map(|construct| construct.word.as_str())
                .collect(),
            fixed_in: bug.fixed_in.as_deref(),
            url: bug.url.as_deref(),
            workaround: bug.workaround.as_deref(),
            first: &places[0],
            places,
        }
    }
}
