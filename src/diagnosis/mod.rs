//! Explains findings: a proposed diagnosis with its reason, and a family.
//!
//! `Knowledge` is what we know beforehand, as data. A `DiagnosisInput` is a copy of what the index knows,
//! and `Evidence` is what the text of runs and sources adds. `propose` weighs the three. Nothing
//! here does I/O: what has to be read is asked for as a `WantedRun`.

mod build_failure;
mod case;
mod catalog;
mod clues;
mod context;
mod evidence;
mod failed_check;
mod families;
mod features;
mod gather;
mod input;
mod inquiries;
mod knowledge;
mod other_runs;
mod pattern;

mod propose;
mod rule;
mod run_failure;
mod shared_feature;
mod support;
#[cfg(test)]
mod tests;
mod usage;

pub use clues::ClueFinder;
pub use evidence::{Evidence, RunEvidence, WantedRun};
pub use failed_check::{FailedCheck, failed_checks};
pub use features::{
    Failure, FeatureCell, FeatureChange, FeaturePlace, FeatureRow, FeatureState, FeatureTable,
    ProgramFeature, feature_table, features_of_file, find_features,
};
pub use input::{DiagnosisInput, Scope};
pub use knowledge::Knowledge;
pub use propose::propose;
pub use usage::line_of_feature;
