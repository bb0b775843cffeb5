//! Recipes, bug report drafts and their bundles. Nothing is ever sent from here.
//!
//! A `Subject` is the run to report. Its `Facts` are scrubbed and put through the template of a
//! `Format`, which gives a `Draft`. A bundle is a draft with the files that it refers to.

mod bugzilla;
mod bundle;
mod checklist;
mod claims;
mod construct;
mod draft;
mod excerpt;
mod facts;
mod format;
mod gate;
mod headline;
mod link;
mod markup;
mod preprocess;
mod question;
mod recipe;
mod repro_script;
mod scrub;
mod subject;
mod templates;
mod variations;

pub use bundle::{Existing, write_bundle, write_reproducer};
pub use checklist::{Point, Remedy};
pub use draft::Draft;
pub use format::DraftFormat;
pub use gate::{OutputGate, Scrubbing};
pub use markup::{fence, prose};
pub use question::Question;
pub use recipe::{HandedRecipe, Recipe};

pub use subject::{Choice, Subject};
