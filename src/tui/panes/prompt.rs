//! A question in the footer, with a field for the reply.

use super::AfterSaving;
use crate::{
    campaign::Job,
    report::Draft,
    tui::update::{Chosen, Marking},
};
use std::sync::Arc;
use tui_input::Input;

/// A question in the footer, with a field for the reply.
pub struct Prompt {
    pub label: String,
    pub input: Input,
    pub purpose: Purpose,
}

/// What the reply is. It holds what it is about, so that rows that arrive while the user types
/// cannot redirect it.
pub enum Purpose {
    /// It takes effect with every key, and Esc restores the filter from before.
    Filter {
        before: String,
    },
    /// It takes effect with every key.
    Search,
    /// Like `Filter`, for the feature table.
    FeatureFilter {
        before: String,
    },
    FilterName,
    ReviewFile,
    Baseline,
    ConfirmQuit,
    Note(Marking),
    FixedRelease(Chosen),
    Reference(Chosen),
    /// For the job of the cell that was under the cursor.
    OtherCompiler(Box<Job>),
    ProgramToRun,
    ProgramsToRun,
    BuildToCapture,
    ApplicationSources,
    BundleFolder {
        draft: Arc<Draft>,
        then: AfterSaving,
    },
    FolderOfBundles {
        finding_ids: Vec<String>,
    },
}
