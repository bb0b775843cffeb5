//! Takes out of a finding's detail all that comes from programs which may not be published.

use super::{FindingDetail, LoadedRun};
use crate::{
    findings::Finding,
    model::Observation,
    signature::{Classification, Signature},
};
use std::sync::Arc;

/// Why an output lacks a program's source.
pub const WITHHELD: &str = "The program is left out, because it may not be published.";

impl FindingDetail {
    /// What is made from the detail afterwards cannot show their sources, their output, or what
    /// people and we have said of them.
    pub fn withhold(&mut self) {
        let withheld = self.summary.withheld.clone();
        if withheld.is_empty() {
            return;
        }

        for loaded in self
            .runs
            .iter_mut()
            .filter(|loaded| withheld.contains(loaded.program()))
        {
            loaded.withhold();
        }
        for program in &withheld {
            self.sources.insert(program.clone(), Err(WITHHELD.into()));
        }

        self.changes_at_onset.clear();
        let summary = &mut self.summary;
        summary.finding = Arc::new(summary.finding.without_quotations());
        summary.duplicates.clear();
        for relative in &mut summary.relatives {
            *relative = Arc::new(Finding::without_quotations(relative));
        }
        for item in &mut summary.history {
            if item
                .entry
                .programs()
                .any(|program| withheld.contains(&program.name))
            {
                Arc::make_mut(&mut item.entry).note.clear();
            }
        }
    }
}

impl LoadedRun {
    pub fn withhold(&mut self) {
        let signature = self
            .signature()
            .map(|signature| Arc::new(Signature::without_quotations(signature)));
        let title = signature
            .as_ref()
            .map(|signature| signature.title.clone())
            .unwrap_or_default();

        let run = Arc::make_mut(&mut self.run);
        let program = &mut run.program;
        program.source_text = None;
        program.expected = None;
        program.expectations.clear();
        run.observation = Observation {
            stage: Some(run.last_stage()),
            build_log: String::new(),
            stdout: String::new(),
            stderr: String::new(),
            remark: None,
            inquiry: None,
            ..run.observation.clone()
        };

        let explanation = Arc::make_mut(&mut self.explanation);
        explanation.line.clear();
        explanation.excerpt = title;
        explanation.construct = None;
        explanation.quoted = None;
        if let Some(signature) = &signature {
            explanation.classification = Classification::Signed(signature.clone());
        }
        self.reference.signature = signature;
    }
}
