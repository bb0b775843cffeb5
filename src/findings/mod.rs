//! Turns the run index and the journal into findings.
//!
//! `Triage` holds the state and keeps it up to date. Lists, filters, matrices, summaries and the
//! overview are functions of that state. Nothing here does I/O: what only the text of a run can
//! answer is asked for as a `Lookup`.

mod assembly;
mod comparison;
mod curated;
mod duplicates;
mod families;
mod filter;
mod finding;
mod grouping;
mod groups;
mod handle;
mod listing;
mod lost;
mod mark_resolution;
mod matrix;
mod overview;
mod proposal;
mod query;
mod summary;
mod timeline;
mod titles;
mod traits;
mod triage;

pub use comparison::{Change, ChangeCount};
pub use duplicates::Duplicate;
pub use families::{by_family, count_families, family_diagnosis, family_members, left_to_review};
pub use filter::{check_for_marking, check_labels};
pub use finding::{Finding, SHORT_ID, ShownMark};
pub use handle::{find, find_program};
pub use listing::{Sort, View, count, fold, list};
pub use lost::{LostResults, lost_results};
pub use mark_resolution::{
    CompilerStatus, EntryState, HistoryEntry, Lookup, Lookups, RunFacts, SourceKey, anchors_on,
    history, is_plain_yes, lookups_wanted, orphans,
};
pub use matrix::{Cell, Column, Focus, GridPosition, Matrix};
pub use overview::{Overview, OverviewCell, Regression, overview, unexpected_passes};
pub use proposal::{Family, Proposal, Proposals};
pub use query::Query;
pub use summary::{ChosenRun, FindingSummary, ProgramVariant, RunRole, anchor_runs, summarize};
pub use timeline::{Night, Timeline};
pub use triage::{Triage, Update};
