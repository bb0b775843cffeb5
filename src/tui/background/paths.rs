//! Paths as people type and read them, with `~` for the home folder.

use crate::tui::terminal::variable;
use std::path::{Path, PathBuf};

pub fn typed_path(text: &str) -> PathBuf {
    let text = text.trim();
    if let Some(rest) = text.strip_prefix("~/")
        && let Some(home) = variable("HOME")
    {
        return Path::new(&home).join(rest);
    }
    text.into()
}

pub fn short_path(path: &Path) -> String {
    if let Some(home) = variable("HOME")
        && home != "/"
        && let Ok(rest) = path.strip_prefix(home)
    {
        return format!("~/{}", rest.display());
    }
    path.display().to_string()
}
