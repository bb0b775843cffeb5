//! Where the user left off in a campaign, and their saved filters.
//!
//! Losing either costs nothing else, so a file that cannot be read or written is passed over.

use super::panes::Folding;
use crate::{
    campaign::Options,
    config,
    findings::{Sort, View},
    text, watch,
};
use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// How much of the paths' digest names a place's file.
const NAME_LENGTH: usize = 16;

/// What the screen remembers between sittings: where the user left off, and their saved filters.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    pub place: SavedView,
    /// By their names.
    pub filters: IndexMap<String, String>,
    files: Option<MemoryFiles>,
}

/// What the list showed when the user left.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedView {
    pub view: View,
    pub sort: Sort,
    /// By signature.
    pub folded: bool,
    /// Not even by family.
    pub unfolded: bool,
    pub filter: String,
    /// The id under the cursor.
    pub selected: Option<String>,
    pub baseline: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
struct MemoryFiles {
    place: PathBuf,
    filters: PathBuf,
}

impl SavedView {
    pub fn folding(&self) -> Folding {
        if self.folded {
            Folding::BySignature
        } else if self.unfolded {
            Folding::None
        } else {
            Folding::ByFamily
        }
    }
}

impl Memory {
    /// The options' paths have to be absolute, since they tell one campaign from another.
    pub fn load(options: &Options) -> Self {
        let Some(folder) = &options.user.data else {
            return Self::default();
        };

        let digest = text::sha256(format!("{:?}", options.paths));
        let files = MemoryFiles {
            place: folder.join(format!("places/{}.json", &digest[..NAME_LENGTH])),
            filters: folder.join("filters.json"),
        };
        let mut memory = Self {
            place: read(&files.place),
            filters: read(&files.filters),
            files: Some(files),
        };
        for filter in memory
            .filters
            .values_mut()
            .chain([&mut memory.place.filter])
        {
            config::migrate_filter(filter);
        }
        memory
    }

    pub fn save(&self) {
        let Some(files) = &self.files else {
            return;
        };
        write(&files.place, &self.place).ok();

        // Another sitting may have saved some filters meanwhile.
        let stored: IndexMap<String, String> = read(&files.filters);
        let mut all = stored.clone();
        all.extend(self.filters.clone());
        if all != stored {
            write(&files.filters, &all).ok();
        }
    }
}

fn read<T: DeserializeOwned + Default>(path: &Path) -> T {
    let Ok(content) = watch::read_text(path) else {
        return T::default();
    };
    serde_json::from_str(&content).unwrap_or_default()
}

/// Whole or not at all.
fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    let folder = path.parent().context("no folder")?;
    fs::create_dir_all(folder)?;

    config::write_atomically(path, &serde_json::to_vec_pretty(value)?)?;
    Ok(())
}
