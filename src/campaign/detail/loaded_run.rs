//! A run with all its text, and with what it is to a finding.

use crate::{
    findings::{Cell, ChosenRun, Matrix, RunRole},
    index::RunRef,
    model::{Outcome, Run, Toolchain},
    signature::{Explanation, Signature},
};
use std::sync::Arc;

/// A run whose whole text has been read, with what it is to its finding.
#[derive(Clone, Debug)]
pub struct LoadedRun {
    pub reference: RunRef,
    pub role: RunRole,
    /// Both are shared with the next detail of the same finding.
    pub run: Arc<Run>,
    pub explanation: Arc<Explanation>,
    /// It stands for a curated cell, and is no run of its own.
    pub is_sample: bool,
}

impl LoadedRun {
    pub(super) fn new(chosen: &ChosenRun, run: Arc<Run>, explanation: Arc<Explanation>) -> Self {
        Self {
            reference: chosen.reference.clone(),
            role: chosen.role,
            run,
            explanation,
            is_sample: false,
        }
    }

    pub fn program(&self) -> &str {
        &self.run.program.name
    }

    pub fn toolchain(&self) -> &Toolchain {
        &self.reference.toolchain
    }

    pub fn outcome(&self) -> Outcome {
        self.reference.outcome
    }

    pub fn signature(&self) -> Option<&Signature> {
        self.reference.signature.as_deref()
    }

    /// Whether both fail, and with one signature.
    pub fn fails_like(&self, other: &Self) -> bool {
        let id = self.reference.signature_id();
        id.is_some() && id == other.reference.signature_id()
    }

    /// The label of its cell, such as `GCC 12.2.0, H100`.
    pub fn label(&self) -> String {
        format!("{}, {}", self.toolchain(), self.reference.target)
    }

    pub fn is_in(&self, matrix: &Matrix, cell: &Cell) -> bool {
        self.toolchain() == matrix.toolchain(cell)
            && self.reference.target == matrix.target_label(cell)
    }
}
