//! A run as far as the index knows it, in a form that stays valid while the index changes.

use super::{Files, Index, Record, RunKey, Side};
use crate::{
    model::{Outcome, Position, Toolchain},
    signature::Signature,
};
use std::{path::PathBuf, sync::Arc};

/// What the index knows of one run, with where its text lies. `RunReader` turns it into the whole
/// run.
#[derive(Clone, Debug)]
pub struct RunRef {
    pub key: RunKey,
    pub file: Arc<PathBuf>,
    pub position: Position,
    pub program: String,
    pub variant: Option<String>,
    pub toolchain: Toolchain,
    /// The label of its column.
    pub target: String,
    pub side: Side,
    pub outcome: Outcome,
    pub signature: Option<Arc<Signature>>,
}

impl RunRef {
    pub fn new(record: &Record, index: &Index, files: &Files) -> Self {
        let conditions = index.conditions(record);
        let place = index.records.place_of(record);

        Self {
            key: place.clone().into(),
            file: files.path(place.file).cloned().unwrap_or_default(),
            position: place.position,
            program: index.programs.name(record.program).into(),
            variant: conditions.attributes.variant.clone(),
            toolchain: index.labels.toolchain(conditions.cell.toolchain).clone(),
            target: index.target_label(conditions.cell.target),
            side: conditions.side,
            outcome: index.outcome(record),
            signature: record.signature().map(|id| index.signature(id).clone()),
        }
    }

    pub fn signature_id(&self) -> Option<&str> {
        Some(&self.signature.as_ref()?.id)
    }
}
