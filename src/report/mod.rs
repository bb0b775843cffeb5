//! Recipes, bug report drafts and their bundles. Nothing is ever sent from here.

mod bundle;
mod checklist;
mod draft;
mod facts;
mod headline;
mod markup;
mod recipe;
mod scrub;
mod subject;
mod tracker;
mod variations;

pub use bundle::write_bundle;
pub use checklist::{Point, Question, Remedy};
pub use draft::Draft;
pub use markup::prose;
pub use recipe::Recipe;
pub use subject::{Choice, Subject};
pub use tracker::Format;
