//! Where the user left off in a campaign, and their saved filters. Losing either costs nothing else.

use crate::{
    campaign::{Sort, View},
    text,
    workspace::Options,
};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{
    io::Write,
    path::{Path, PathBuf},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    pub view: View,
    pub sort: Sort,
    pub folded: bool,
    pub filter: String,
    pub selected: Option<String>,
    pub baseline: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    pub place: Place,
    pub filters: IndexMap<String, String>,
    /// For the place, and for the filters.
    files: Option<(PathBuf, PathBuf)>,
}

impl Memory {
    /// The options' paths are absolute.
    pub fn load(options: &Options) -> Self {
        let Some(folder) = &options.user.data else {
            return Self::default();
        };
        let files = (
            folder.join(format!(
                "places/{}.json",
                &text::sha256(format!("{:?}", options.paths))[..16]
            )),
            folder.join("filters.json"),
        );
        Self {
            place: read(&files.0),
            filters: read(&files.1),
            files: Some(files),
        }
    }

    pub fn save(&self) {
        let Some((place, filters)) = &self.files else {
            return;
        };
        write(place, &self.place);
        // Another sitting may have saved some meanwhile.
        let mut all: IndexMap<String, String> = read(filters);
        if self
            .filters
            .iter()
            .any(|(name, filter)| all.get(name) != Some(filter))
        {
            all.extend(self.filters.clone());
            write(filters, &all);
        }
    }
}

fn read<T: DeserializeOwned + Default>(path: &Path) -> T {
    crate::watch::read_text(path)
        .ok()
        .and_then(|text| serde_json::from_str(&text).ok())
        .unwrap_or_default()
}

/// Whole or not at all.
fn write(path: &Path, value: &impl Serialize) -> Option<()> {
    let folder = path.parent()?;
    std::fs::create_dir_all(folder).ok()?;
    let mut file = tempfile::NamedTempFile::new_in(folder).ok()?;
    file.write_all(&serde_json::to_vec_pretty(value).ok()?)
        .ok()?;
    file.persist(path).ok().map(drop)
}
