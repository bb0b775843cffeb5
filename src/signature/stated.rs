//! Classifies a run whose harness has stated its outcome.

use super::{
    Classification, Classifier, Kind, Signature, classifier::BestLine, ending::without_message,
    rule::Rank,
};
use crate::model::{Oracle, Outcome, Run, Stage};
use std::sync::Arc;

impl Classifier<'_> {
    /// The harness gives no verdict, but the row may still show that the program builds.
    pub(super) fn classify_without_verdict(&mut self, run: &Run) -> Classification {
        let seen = &run.observation;
        let has_built = match seen.stage {
            Some(Stage::Build) => {
                seen.exit == Some(0)
                    && matches!(self.classify_quiet_build(run), Classification::Built(_))
            }
            Some(Stage::Run) => {
                seen.exit.is_some()
                    && self
                        .best_message(run)
                        .is_none_or(|message| message.outcome() != Outcome::Environment)
            }
            None => false,
        };

        self.deciding_line = None;
        let reason = "its harness gives none";
        if has_built {
            self.built(run, reason)
        } else {
            Classification::NoVerdict(reason)
        }
    }

    /// The crash or the error that has kept a run from printing what its harness looked for.
    fn cause_of_wrong_output(&mut self, run: &Run, best: &BestLine) -> Option<BestLine> {
        match run.last_stage() {
            Stage::Run => self.reported_failure(run),
            Stage::Build => (best.outcome() == Outcome::Ice).then(|| best.clone()),
        }
    }

    /// The harness names the outcome, and the text gives the signature.
    pub(super) fn classify_stated_failure(&mut self, run: &Run, oracle: Oracle) -> Classification {
        let stated = oracle.outcome();
        let message = self.best_message(run);

        // A harness that only looks at the output calls it wrong, whatever made it so.
        if oracle == Oracle::Coarse(Outcome::WrongAnswer)
            && let Some(message) = &message
            && let Some(failure) = self.cause_of_wrong_output(run, message)
        {
            return self.accept(run, failure);
        }

        if matches!(
            stated,
            Outcome::WrongAnswer | Outcome::Timeout | Outcome::HostFallback
        ) {
            return match message {
                Some(message) if message.outcome() == stated => self.accept(run, message),
                _ => without_message(stated, run),
            };
        }

        let Some(message) = message else {
            let has_reason = stated == Outcome::Environment && run.observation.remark.is_some();
            if stated != Outcome::Crash
                && !has_reason
                && let Some(unknown) = self.by_unknown_message(run, stated)
            {
                return unknown;
            }
            return without_message(stated, run);
        };

        let is_finer = refines(stated, &message);
        let may_refine = matches!(oracle, Oracle::Coarse(_)) && message.rank < Rank::Guess;
        if message.outcome() == stated || (is_finer && may_refine) {
            return self.accept(run, message);
        }

        // The stated outcome stands. A message about another kind of failure is only a symptom.
        let is_build_error = run.last_stage() == Stage::Build && stated != Outcome::Ice;
        let keeps_its_kind = is_finer || is_build_error || stated == Outcome::Environment;
        let said = &message.signature;
        let kind = if keeps_its_kind {
            said.kind
        } else {
            Kind::Symptom
        };

        self.deciding_line = Some(message.line);
        let mut signature = Signature::new(
            stated,
            kind,
            &said.component,
            &said.id,
            &said.title,
            &said.rule,
        );
        signature.symbol.clone_from(&said.symbol);
        signature.is_of_device_link = said.is_of_device_link;
        Classification::Signed(Arc::new(signature))
    }
}

/// Whether harnesses commonly say `stated` for what we would call `found`.
fn refines(stated: Outcome, message: &BestLine) -> bool {
    let found = message.outcome();
    match stated {
        // A compiler may abort once it has said that a feature is missing.
        Outcome::Ice => found == Outcome::Unsupported && message.rank == Rank::Crash,
        Outcome::Rejected => matches!(found, Outcome::Unsupported | Outcome::LinkError),
        Outcome::Crash => found == Outcome::RunError,
        Outcome::RunError => matches!(found, Outcome::Crash | Outcome::Environment),
        _ => false,
    }
}
