//! Reads the catalogs, and lays the user's local overlay over them.

use super::{Catalog, CatalogColumn};
use crate::{
    formats::{
        json::Fields,
        offtarget::files::{read_yaml, read_yaml_as},
    },
    model::{Problem, Target},
};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde_json::{Map, Value};
use std::{
    env, fmt,
    path::{Path, PathBuf},
};

impl Catalog {
    pub fn load(root: &Path, problems: &mut Vec<Problem>) -> Self {
        let toolchains_file = root.join("catalog/toolchains.yaml");
        let mut files = Value::Null;
        files["toolchains"] = read_yaml_as(CatalogLevel::File, &toolchains_file, problems);
        files["machines"] = read_yaml(&root.join("catalog/machines.yaml"), problems);

        // The overlay has a patch for each file, under that file's name.
        if let Some(path) = overlay_file(root) {
            let overlay = read_yaml_as(CatalogLevel::Overlay, &path, problems);
            for (name, patch) in overlay.as_object().into_iter().flatten() {
                merge(&mut files[name.trim_end_matches(".yaml")], patch);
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

fn columns(machines_file: &Value) -> Vec<CatalogColumn> {
    let mut columns = Vec::new();
    for (machine, fields) in machines_file.entries("machines") {
        for (mode, details) in fields.entries("modes") {
            let label = details
                .optional("target_short")
                .unwrap_or(format!("{machine} {mode}"));
            let (gpu, short_mode) = label.split_once(' ').unwrap_or((&label, ""));

            columns.push(CatalogColumn {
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

/// A mapping on the way down to a toolchain's release, which has to be read as text. Untyped YAML
/// would read the release 25.10 as the number 25.1.
#[derive(Clone, Copy)]
enum CatalogLevel {
    Overlay,
    File,
    Toolchains,
    Toolchain,
}

impl<'de> DeserializeSeed<'de> for CatalogLevel {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, yaml: D) -> Result<Value, D::Error> {
        yaml.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for CatalogLevel {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a mapping")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut mapping: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(key) = mapping.next_key::<String>()? {
            let value = match (self, key.trim_end_matches(".yaml")) {
                (Self::Overlay, "toolchains") => mapping.next_value_seed(Self::File)?,
                (Self::File, "toolchains") => mapping.next_value_seed(Self::Toolchains)?,
                (Self::Toolchains, _) => mapping.next_value_seed(Self::Toolchain)?,
                (Self::Toolchain, "version" | "site_version") => {
                    mapping.next_value::<Option<String>>()?.into()
                }
                _ => mapping.next_value()?,
            };
            fields.insert(key, value);
        }
        Ok(fields.into())
    }
}
