//! Properties of an open campaign, tried on the sample's real rows.

mod fuzz;
mod live;
mod loading;
mod marks;

use super::{Context, Options};
use std::{path::Path, sync::Arc};

/// A context whose state lies in the folder itself, whatever lies above it.
pub fn context(folder: &Path) -> Context {
    let options = Options {
        paths: vec![folder.into()],
        state: Some(folder.join(".offtriage")),
        ..Options::default()
    };
    Context::load(options, None)
}

fn read(folder: &Path) -> super::Campaign {
    super::Campaign::read(Arc::new(context(folder)), |_| ())
}
