//! The objects that `--json` prints. Where a command prints a line instead, that is the object's
//! `Display`.
//!
//! Scripts depend on these fields: one that is renamed or removed needs an upgrade step in
//! `CHANGELOG.md`.

mod entry;
mod family;
mod feature;
mod finding;
mod job;
mod reduction;
mod report;
mod run;
mod summary;
mod workaround;

pub use entry::EntryObject;
pub use family::FamilyObject;
pub use feature::{ExposureObject, FeatureObject, ProspectObject};
pub use finding::{DetailObject, FindingObject, FoldObject};
pub use job::{RerunObject, SiteFileObject};
pub use reduction::ReductionObject;
pub use report::{BundleObject, DraftObject, RecipeObject};
pub use run::{DiffObject, ExplanationObject, ProblemObject, RunObject};
pub use summary::SummaryObject;
pub use workaround::WorkaroundObject;

use crate::findings::{Change, ChangeCount};
use indexmap::IndexMap;

fn by_change(counts: &[ChangeCount]) -> IndexMap<Change, usize> {
    counts
        .iter()
        .map(|counted| (counted.change, counted.count))
        .collect()
}
