//! Reads the catalogs, and lays the user's local overlay over them.

use super::{Catalog, Column};
use crate::{
    formats::{json::Fields, offtarget::files::read_yaml},
    model::{Problem, Target},
    watch,
};
use foldhash::HashMap;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use std::{
    env,
    path::{Path, PathBuf},
};

impl Catalog {
    pub fn load(root: &Path, problems: &mut Vec<Problem>) -> Self {
        let toolchains_file = root.join("catalog/toolchains.yaml");
        let mut files = Value::Null;
        files["toolchains"] = read_yaml(&toolchains_file, problems);
        files["machines"] = read_yaml(&root.join("catalog/machines.yaml"), problems);
        read_typed::<Releases>(&toolchains_file).restore(&mut files["toolchains"]);

        // The overlay has a patch for each file, under that file's name.
        if let Some(path) = overlay_file(root) {
            let overlay = read_yaml(&path, problems);
            for (name, patch) in overlay.as_object().into_iter().flatten() {
                merge(&mut files[name.trim_end_matches(".yaml")], patch);
            }
            for releases in read_typed::<HashMap<String, Releases>>(&path).into_values() {
                releases.restore(&mut files["toolchains"]);
            }
        }

        Self {
            columns: columns(&files["machines"]),
            file: files["toolchains"].take(),
        }
    }
}

fn overlay_file(root: &Path) -> Option<PathBuf> {
    let named = env::var_os("OFFLOAD_LOCAL").map(PathBuf::from);
    let in_checkout = Some(root.join("catalog/local.yaml"));
    let in_home =
        env::var_os("HOME").map(|home| Path::new(&home).join(".config/offload/local.yaml"));

    [named, in_checkout, in_home]
        .into_iter()
        .flatten()
        .find(|path| path.is_file())
}

/// Mappings merge by key, other values replace, and null deletes.
fn merge(base: &mut Value, patch: &Value) {
    let (Some(old), Some(changes)) = (base.as_object_mut(), patch.as_object()) else {
        base.clone_from(patch);
        return;
    };

    for (key, change) in changes {
        if change.is_null() {
            old.shift_remove(key);
        } else {
            merge(old.entry(key).or_insert(Value::Null), change);
        }
    }
}

fn columns(machines_file: &Value) -> Vec<Column> {
    let mut columns = Vec::new();
    for (machine, fields) in machines_file.entries("machines") {
        for (mode, details) in fields.entries("modes") {
            let label = details
                .optional("target_short")
                .unwrap_or(format!("{machine} {mode}"));
            let (gpu, short_mode) = label.split_once(' ').unwrap_or((&label, ""));

            columns.push(Column {
                target: Target::new(gpu, short_mode),
                machine: machine.clone(),
                arch: fields.text("arch"),
                device: fields.text("device"),
                mode: mode.clone(),
                key: details.text("row_key"),
                fields: details.clone(),
            });
        }
    }
    columns
}

/// The releases as they were written. Untyped YAML reads the release 25.10 as the number 25.1.
#[derive(Default, Deserialize)]
struct Releases {
    #[serde(default)]
    toolchains: HashMap<String, Option<Release>>,
}

#[derive(Deserialize)]
struct Release {
    version: Option<String>,
    site_version: Option<String>,
}

/// The untyped reading has already reported whatever is wrong with the file.
fn read_typed<T: Default + DeserializeOwned>(path: &Path) -> T {
    let text = watch::read_text(path).unwrap_or_default();
    serde_saphyr::from_str(&text).unwrap_or_default()
}

impl Releases {
    fn restore(self, file: &mut Value) {
        for (id, release) in self.toolchains {
            if let Some(release) = release
                && let Some(toolchain) = file.get_mut("toolchains").and_then(|all| all.get_mut(&id))
            {
                replace_text(toolchain, "version", release.version);
                replace_text(toolchain, "site_version", release.site_version);
            }
        }
    }
}

fn replace_text(object: &mut Value, key: &str, text: Option<String>) {
    if let Some(field) = object.get_mut(key)
        && let Some(text) = text
    {
        *field = text.into();
    }
}
