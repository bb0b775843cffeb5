//! Decides whether a candidate is a workaround, and ranks those that are.

use super::Cost;
use crate::{
    lab::{Lab, Specimen},
    model::{ChangeResult, Outcome, TriedChange, Workaround},
    trial::{Trial, TrialChange},
};
use anyhow::Result;
use itertools::Itertools;

/// A shorter run says more about the start of a process than about the program.
const SHORTEST_TIMED_SECONDS: f64 = 0.5;

/// A workaround that is this much slower ranks below all that are not.
const MARKED_SLOWDOWN: f64 = 1.5;

/// A change that may be a workaround, and the trial that has it.
pub struct Proposed {
    pub workaround: Workaround,
    pub cost: Cost,
    pub trial: Trial,
}

/// Tries candidates on the user's own build and run, and keeps those that work.
pub struct WorkaroundFinder<'a> {
    pub lab: Lab<'a>,
    pub specimen: &'a Specimen,
    /// Why nothing could be tried, if that is so.
    pub obstacle: Option<String>,
    /// The failure itself, as it was seen here.
    failure: Option<TriedChange>,
    found: Vec<Found>,
}

struct Found {
    workaround: Workaround,
    cost: Cost,
    /// None if the program was not run where it is meant to.
    pass: Option<TriedChange>,
}

impl<'a> WorkaroundFinder<'a> {
    pub fn new(lab: Lab<'a>, specimen: &'a Specimen) -> Self {
        Self {
            lab,
            specimen,
            obstacle: None,
            failure: None,
            found: Vec::new(),
        }
    }

    /// Whether the failure shows here. Otherwise every change would seem to work.
    pub fn reproduces(&mut self) -> Result<bool> {
        let plain = self.lab.repeatedly("as it is", &self.specimen.trial)?;

        match plain.result {
            ChangeResult::SameFailure => {
                self.lab.trust_copy();
                self.failure = Some(plain);
            }
            ChangeResult::SometimesFails => {
                self.obstacle =
                    Some("It fails only at times, so a change could seem to work by luck.".into());
            }
            _ => {
                self.obstacle = Some(format!(
                    "It does not fail in that way on this node ({}), so no change can be seen to work here.",
                    plain.in_words()
                ));
            }
        }
        Ok(self.failure.is_some())
    }

    /// Whether a workaround that costs no more than this has been found.
    pub fn has_found(&self, cost: Cost) -> bool {
        self.found.iter().any(|found| found.cost <= cost)
    }

    /// Whether the failure is gone, which is enough to narrow a search.
    pub fn helps(&mut self, change: &str, trial: &Trial) -> Result<bool> {
        Ok(self.lab.once(change, trial)?.result == ChangeResult::Passes)
    }

    /// Keeps the candidate if it works, and returns whether it does.
    pub fn offer(&mut self, proposed: Proposed) -> Result<bool> {
        let Proposed {
            mut workaround,
            cost,
            trial,
        } = proposed;
        let tried = self.lab.repeatedly(&workaround.summary, &trial)?;

        let is_last_resort = cost == Cost::LastResort;
        let Some(evidence) = self.evidence(&tried, &trial, is_last_resort)? else {
            return Ok(false);
        };

        workaround.evidence = evidence;
        workaround.is_last_resort = is_last_resort;
        workaround.lang = Some(trial.lang());

        let is_new = self
            .found
            .iter()
            .all(|found| found.workaround.summary != workaround.summary);
        if is_new {
            let pass =
                (tried.result == ChangeResult::Passes && !tried.is_unproven).then_some(tried);
            self.found.push(Found {
                workaround,
                cost,
                pass,
            });
        }
        Ok(true)
    }

    /// A sentence that says how a candidate was seen to work. None if it was not.
    fn evidence(
        &mut self,
        tried: &TriedChange,
        trial: &Trial,
        is_last_resort: bool,
    ) -> Result<Option<String>> {
        let passes = tried.result == ChangeResult::Passes;
        let is_of_build = self.lab.request.job.is_of_failed_build();

        // A run that no GPU was seen to make may have passed on the host.
        if passes && (!tried.is_unproven || (is_last_resort && !is_of_build)) {
            return Ok(Some(format!("It builds, and passes {}.", tried.detail)));
        }
        if !is_of_build || !tried.has_built {
            return Ok(None);
        }
        if trial.run.commands.run.is_none() {
            return Ok(Some(
                "It builds. It was not run, so run your own tests.".into(),
            ));
        }

        if passes {
            let change = format!("{}, with offloading off", tried.change);
            let on_host = self
                .lab
                .repeatedly(&change, &trial.with([TrialChange::OnHost])?)?;
            if on_host.result == ChangeResult::Passes && !on_host.is_unproven {
                return Ok(Some(
                    "It builds, and passes with offloading off. It was not run on a GPU.".into(),
                ));
            }
        }

        // Our copy may lack an input file, and then no run of it says anything.
        let serial = self
            .lab
            .once("serially, at -O0", &self.specimen.serial()?)?;
        let evidence = "It builds. Our copy does not run even serially, so run your own tests.";
        Ok((serial.result != ChangeResult::Passes).then(|| evidence.into()))
    }

    /// The best first: by what each costs, and then by how little it changes.
    pub fn ranked(&self) -> Vec<Workaround> {
        let rank = |found: &Found| {
            let is_slow = self
                .slowdown(found)
                .is_some_and(|slowdown| slowdown >= MARKED_SLOWDOWN);
            let patch = found.workaround.patch.as_deref().unwrap_or_default();
            let changed_lines = patch
                .lines()
                .filter(|line| line.starts_with(['+', '-']))
                .count();
            (
                found.cost == Cost::LastResort,
                is_slow,
                found.cost,
                changed_lines,
            )
        };

        let ranked = self.found.iter().sorted_by_key(|found| rank(found));
        ranked
            .map(|found| Workaround {
                slowdown: self.slowdown(found),
                ..found.workaround.clone()
            })
            .collect()
    }

    /// Against the failing run if that got to its end, and otherwise against the quickest workaround.
    fn slowdown(&self, found: &Found) -> Option<f64> {
        let seconds = |tried: &TriedChange| {
            tried
                .own_seconds
                .or((tried.seconds >= SHORTEST_TIMED_SECONDS).then_some(tried.seconds))
        };
        let passes = self
            .found
            .iter()
            .filter_map(|found| found.pass.as_ref())
            .collect_vec();

        let reference = if self.lab.request.outcome == Outcome::WrongAnswer {
            seconds(self.failure.as_ref()?)?
        } else if passes.len() > 1 {
            passes
                .into_iter()
                .filter_map(seconds)
                .min_by(f64::total_cmp)?
        } else {
            return None;
        };

        let ratio = seconds(found.pass.as_ref()?)? / reference;
        ratio.is_finite().then(|| (ratio * 100.0).round() / 100.0)
    }
}
