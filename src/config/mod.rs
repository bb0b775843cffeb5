//! What people set up: settings, labels, the site file, presets, and the state folder.
//!
//! Every file is TOML and is optional. A mistake in one becomes a `Problem` with its line.

mod atomic;
mod file_system;
mod label;
mod launcher;
mod presets;
mod settings;
mod sharing;
mod site;
mod state_dir;
mod user;

pub use atomic::write_atomically;
pub use file_system::FileSystem;
pub use label::{GivenLabels, Label, labels_for_file};
pub use launcher::Launcher;
pub use presets::{Preset, Presets};
pub use settings::{Limits, Settings, migrate_filter};
pub use site::{Site, SiteCell, SiteFile};
pub use state_dir::StateDir;
pub use user::{UserDirs, Writer};

use crate::{model::Problem, text};
use serde::de::DeserializeOwned;
use std::path::Path;

/// Parses the text of the TOML file at `path`.
pub fn parse_toml<T: DeserializeOwned>(path: &Path, content: &str) -> Result<T, Problem> {
    toml::from_str(content).map_err(|error| {
        let line = error
            .span()
            .map(|span| text::line_number(content, span.start));
        Problem::new(path, line, error.message())
    })
}
