//! `--fail-on`: what makes a command exit 1, for a CI job.

use super::{Answer, invocation::Invocation, output::notice};
use crate::{
    campaign::Campaign,
    findings::{self, Change, Finding, LostResults, View},
    index::{Side, Unfinished},
    model::{Diagnosis, Outcome, Status},
};
use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::sync::Arc;
use strum::{VariantArray, VariantNames};

/// The conditions on which a command exits 1, for a CI job.
#[derive(clap::Args)]
pub struct Gate {
    /// Exit 1 if a finding has this change, outcome or diagnosis, if something is unread, or if no
    /// run has a result
    #[arg(long, value_name = "WHAT", value_delimiter = ',', value_parser = condition())]
    fail_on: Vec<Condition>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Condition {
    Change(Change),
    Outcome(Outcome),
    Diagnosis(Diagnosis),
    Unread,
    Empty,
}

impl Gate {
    pub fn is_set(&self) -> bool {
        !self.fail_on.is_empty()
    }

    pub fn check_call(&self, invocation: &Invocation) -> Result<()> {
        let has_baseline = invocation.options.baseline.is_some();
        ensure!(
            !self.asks_for_change() || has_baseline,
            "--fail-on needs --baseline for a change"
        );
        Ok(())
    }

    pub fn answer<'f>(
        &self,
        campaign: &Campaign,
        mut findings: impl Iterator<Item = &'f Arc<Finding>>,
    ) -> Answer {
        if let Some(gap) = self.gap_in_evidence(campaign) {
            notice(format!("the gate fails, because {gap}"));
            return Answer::No;
        }

        if let Some(lost) = self.lost_results(campaign) {
            notice(format!("the gate fails, because of {lost}"));
            return Answer::No;
        }

        let has_setup_problem = || findings::count(&campaign.triage, View::Setup) > 0;
        let asks_for_setup = self
            .fail_on
            .contains(&Condition::Outcome(Outcome::Environment));
        let fails = |finding: &Arc<Finding>| self.fail_on.iter().any(|what| what.fits(finding));
        Answer::yes_if(!(asks_for_setup && has_setup_problem() || findings.any(fails)))
    }

    /// A program that passed and has no result now may hide a regression.
    fn lost_results(&self, campaign: &Campaign) -> Option<LostResults> {
        let counts = |lost: &LostResults| {
            self.fail_on.iter().any(|condition| match condition {
                Condition::Change(Change::NotRun) => true,
                Condition::Change(Change::Regression) => {
                    lost.setup_problems > 0 || lost.is_whole_compiler
                }
                Condition::Empty => lost.is_whole_cell,
                _ => false,
            })
        };

        if !self.is_set() {
            return None;
        }
        findings::lost_results(&campaign.triage)
            .into_iter()
            .find(counts)
    }

    fn asks_for_change(&self) -> bool {
        self.fail_on
            .iter()
            .any(|condition| matches!(condition, Condition::Change(_)))
    }

    /// What is not read may hold a regression, so a gate on changes must not pass over it either.
    fn gap_in_evidence(&self, campaign: &Campaign) -> Option<&'static str> {
        let triage = &campaign.triage;
        let index = &triage.index;
        let asks_for = |condition| self.asks_for_change() || self.fail_on.contains(&condition);
        let has_result = |side| {
            let mut records = index
                .records
                .iter()
                .filter(|record| index.conditions(record).side == side);
            records.any(|record| index.outcome(&record).is_decided() || record.only_built())
        };
        let has_problem = || {
            !triage.problems(Unfinished::Report).is_empty() || !campaign.context.problems.is_empty()
        };

        if asks_for(Condition::Unread) && has_problem() {
            Some("something could not be read: see `offtriage check`")
        } else if asks_for(Condition::Empty) && !has_result(Side::Current) {
            Some("no run of the campaign has a result")
        } else if self.asks_for_change() && !has_result(Side::Baseline) {
            Some("no run of the baseline has a result")
        } else {
            None
        }
    }
}

impl Condition {
    /// Marking a finding as ignored lets a known failure through.
    fn fits(self, finding: &Finding) -> bool {
        let counts = !finding.is_baseline_only() && finding.status != Status::Ignored;

        match self {
            Self::Change(change) => finding.change() == Some(change),
            Self::Outcome(outcome) => counts && finding.outcome == outcome,
            Self::Diagnosis(diagnosis) => {
                counts && finding.outcome.is_failure() && finding.diagnosis() == diagnosis
            }
            Self::Unread | Self::Empty => false,
        }
    }

    fn from_word(word: &str) -> Self {
        if let Ok(change) = word.parse() {
            Self::Change(change)
        } else if let Ok(outcome) = word.parse() {
            Self::Outcome(outcome)
        } else if let Ok(diagnosis) = word.parse() {
            Self::Diagnosis(diagnosis)
        } else if word == "unread" {
            Self::Unread
        } else {
            Self::Empty
        }
    }
}

fn condition() -> impl TypedValueParser<Value = Condition> {
    let outcomes = <Outcome as VariantArray>::VARIANTS
        .iter()
        .zip(<Outcome as VariantNames>::VARIANTS);
    let outcomes = outcomes
        .filter(|(outcome, _)| **outcome <= Outcome::Environment)
        .map(|(_, word)| word);

    let words = <Change as VariantNames>::VARIANTS
        .iter()
        .chain(outcomes)
        .chain(<Diagnosis as VariantNames>::VARIANTS)
        .chain(&["unread", "empty"]);
    PossibleValuesParser::new(words).map(|word| Condition::from_word(&word))
}
