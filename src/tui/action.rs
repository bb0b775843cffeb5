//! Everything that a key or the palette can do. The doc comments describe them to the user, and
//! the palette lists them in this order.

use crate::model::{Diagnosis, string_enum};
use strum::{EnumMessage, VariantArray};

string_enum! {
    /// Something that a key or the palette can do.
    #[derive(EnumMessage)]
    pub enum Action {
        /// Move up
        Up,
        /// Move down
        Down,
        /// Move left, or to the previous tab
        Left,
        /// Move right, or to the next tab
        Right,
        /// Move up a page
        PageUp,
        /// Move down a page
        PageDown,
        /// Go to the top
        First,
        /// Go to the bottom
        Last,
        /// Change pane
        OtherPane,
        /// Step in: to the matrix, a program, or a fold
        StepIn,
        /// Step back
        Back,
        /// Next tab
        NextTab,
        /// Previous tab
        PreviousTab,
        /// Show the matrix
        TabMatrix,
        /// Show the distinct messages
        TabMessages,
        /// Show the program
        TabProgram,
        /// Show controls, experiments and curated evidence
        TabEvidence,
        /// Show the recipe
        TabRecipe,
        /// Show every run with its output
        TabRuns,
        /// Show who marked it, when and why
        TabHistory,
        /// Explain the diagnosis, the family and the grouping
        TabWhy,
        /// Filter the list, or search the text in view
        Filter,
        /// Next unreviewed finding, match or change
        Next,
        /// Previous unreviewed finding, match or change
        Previous,
        /// Choose a view of the inbox, or a saved filter
        Views,
        /// Save the filter under a name
        SaveFilter,
        /// Choose the order of the list
        Sort,
        /// Fold the list by signature
        Fold,
                /// Fold the list by family, or list every finding
        Families,
        /// Select or unselect
        Select,
        /// Select all that match
        SelectAll,
        /// Overview of the campaign
        Overview,
        /// Which features work with which toolchain
        Features,
        /// Which of an application's features work
        CanUseCode,
        /// Write the review as a web page
        ReviewPage,
        /// Compare with a baseline
        Baseline,
        /// What could not be read, and marks that find nothing
        Problems,
                /// Accept the diagnosis, and move on
        Accept,
        /// It is a bug of the compiler
Bug,
/// The release lacks the feature
NotImplemented,
/// The program is wrong
TestMistake,
/// It fails only because offloading is off
NeedsDevice,
/// Choose a diagnosis from a menu
ChooseDiagnosis,
/// Review what is set aside as a table, and accept its page
        AcceptGroup,
        /// Rename, leave or merge the family
        FamilyMenu,
        /// Give the family another title
        RenameFamily,
        /// Take this finding out of its family
        LeaveFamily,
        /// Make the family one finding
        MergeFamily,
        /// Mark legal
        Legal,
        /// Mark legal, and say why
        LegalWithNote,
        /// Mark disputed
        Disputed,
        /// Mark invalid
        Invalid,
        /// Withdraw your judgement of legality
        Unreviewed,
        /// Settle a dispute, replacing everybody's judgement
        Settle,
        /// Mark fixed, for the compiler under the cursor
        Fixed,
        /// Mark reported, with the tracker's reference
        Reported,
        /// Mark ignored
        Ignored,
        /// Mark open again
        Reopen,
        /// Merge the selected findings, or a likely duplicate
        Merge,
        /// Split a program out of the finding
        Split,
        /// Undo your last mark, merge or split
        Undo,
        /// Diff: against the pinned cell, the baseline or another cell
        Diff,
        /// Pin this cell, to diff another against it
        Pin,
        /// Switch a diff between normalised and raw text, or the features' target
        Toggle,
        /// Rerun this cell, or the selected findings
        Rerun,
        /// More reruns: a row, confirmation, experiments
        RerunMenu,
                /// Diagnose it, work round it, reduce it and draft its report
Investigate,
/// Find by experiment whose fault it is
Diagnose,
/// Look for a patch or a flag with which it works
Workaround,
        /// Reduce its program, or show the reduction that is running
        Reduce,
        /// Try it, or those selected, with every installed release
Recheck,
/// Make the `fixed` marks that a recheck has proposed
AcceptFixes,
/// Run the reduced program in every cell
        RunReduced,
        /// Rerun this matrix row
        RerunRow,
        /// Rerun every failing cell
        RerunFailing,
        /// Rerun with another installed compiler or release
        RerunWith,
        /// Confirm in four environments
        Confirm,
        /// Experiment: at -O0
        TryO0,
        /// Experiment: with offloading off
        TryHost,
        /// Experiment: with the runtime's debug variable
        TryDebug,
        /// Experiment: the controls
        TryControls,
        /// Experiment: a copy of the program, edited in $EDITOR
        TryEdited,
        /// Show the jobs
        Jobs,
        /// Cancel the job
        Cancel,
        /// Cancel all jobs
        CancelAll,
        /// Keep the job's work folder
        Keep,
        /// Open a shell in the job's work folder
        Shell,
        /// Put a program of your own through the site's matrix
        RunFile,
        /// Run files or folders of programs, and add them to these results
        RunPrograms,
        /// Capture a build, and add what fails to these results
        Capture,
        /// Write a site file from what this node has
        Init,
        /// Check what works on this node
        Doctor,
        /// Copy the recipe, or the draft in view
        Copy,
        /// Copy only the commands, or the draft's link
        CopyCommands,
        /// Export a bug report draft
        Export,
        /// Save the draft's bundle
        Save,
        /// Open the draft in $EDITOR
        Edit,
        /// Choose the draft's format
        Format,
        /// Command palette
        Palette,
        /// Help
        Help,
        /// Read everything again
        Refresh,
        /// Redraw the screen
        Redraw,
        /// Suspend to the shell
        Suspend,
        /// Close what is open, or quit
        Quit,
        /// Quit at once, cancelling any jobs
        QuitNow,
    }
}

impl Action {
    pub fn description(self) -> &'static str {
        self.get_documentation().unwrap_or_default()
    }

    /// The diagnosis that it gives, if it is a verdict.
    pub fn verdict(self) -> Option<Diagnosis> {
        match self {
            Self::Bug => Some(Diagnosis::Bug),
            Self::NotImplemented => Some(Diagnosis::NotImplemented),
            Self::TestMistake => Some(Diagnosis::TestMistake),
            Self::NeedsDevice => Some(Diagnosis::NeedsDevice),
            _ => None,
        }
    }

    /// All but those that only move the cursor or the focus.
    pub fn for_palette() -> &'static [Self] {
        &Self::VARIANTS[Self::TabMatrix as usize..]
    }
}
