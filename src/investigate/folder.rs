//! The folder that an investigation writes into. Nothing in it that the user may have edited is lost.

use crate::{config::write_atomically, model::Inquiry, watch};
use anyhow::{Context, Result, ensure};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// The last line of a README of ours, which may be written again.
const MARKER: &str = "<!-- offtriage investigate writes this file again each time. -->";

/// The folder that gets an investigation's patches, reduced program, report and README.
#[derive(Clone)]
pub struct OutputFolder {
    pub path: PathBuf,
}

impl OutputFolder {
    pub fn new(path: &Path) -> Result<Self> {
        ensure!(
            path.is_dir() || !path.exists(),
            "{} is no folder",
            path.display()
        );
        Ok(Self {
            path: std::path::absolute(path)?,
        })
    }

    /// It fails if the folder has a README that is not ours.
    pub fn ensure_readme_is_free(&self) -> Result<()> {
        let readme = self.readme();
        let is_free =
            !readme.exists() || watch::read_text(&readme).is_ok_and(|old| old.contains(MARKER));
        ensure!(
            is_free,
            "{} is there already, and is not from `investigate`; choose another folder",
            readme.display()
        );
        Ok(())
    }

    pub fn readme(&self) -> PathBuf {
        self.path.join("README.md")
    }

    pub(super) fn write_readme(&self, text: &str) -> Result<()> {
        self.ensure_readme_is_free()?;
        self.write(&self.readme(), &format!("{text}\n{MARKER}\n"))
    }

    /// For each workaround, the file that has its patch. A file with other text in it is passed over.
    pub(super) fn write_patches(&self, inquiry: &Inquiry) -> Result<Vec<Option<PathBuf>>> {
        let mut paths = Vec::new();

        for workaround in inquiry.workarounds.iter().flat_map(|search| &search.found) {
            let Some(patch) = &workaround.patch else {
                paths.push(None);
                continue;
            };

            let is_free = |path: &PathBuf| {
                !path.exists() || fs::read(path).is_ok_and(|old| old == patch.as_bytes())
            };
            let mut names = (paths.len() + 1..)
                .map(|number| self.path.join(format!("workaround-{number}.patch")));
            let path = names.find(is_free).context("no name is free")?;

            self.write(&path, patch)?;
            paths.push(Some(path));
        }
        Ok(paths)
    }

    /// A folder of this name that is not there yet. One from before moves aside, since it may have been edited.
    pub(super) fn fresh(&self, name: &str) -> Result<PathBuf> {
        let path = self.path.join(name);

        if path.exists() {
            let mut names = (1..).map(|number| self.path.join(format!("{name}.old-{number}")));
            let aside = names
                .find(|aside| !aside.exists())
                .context("no name is free")?;
            fs::rename(&path, &aside)
                .with_context(|| format!("cannot move {} aside", path.display()))?;
        }
        Ok(path)
    }

    fn write(&self, path: &Path, text: &str) -> Result<()> {
        let written =
            fs::create_dir_all(&self.path).and_then(|()| write_atomically(path, text.as_bytes()));
        written.with_context(|| format!("cannot write {}", path.display()))
    }
}
