//! The toolchain and machine catalogs: labels, order, twins and what applies where.

use super::checkout::read_yaml;
use crate::{
    formats::json::Fields,
    model::{Described, Lang, Layout, Model, Problem, Target, Toolchain},
    text::regex,
    watch,
};
use foldhash::HashMap;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Catalog {
    /// `toolchains.yaml`: `arches`, `families` and `toolchains`.
    pub file: Value,
    pub columns: Vec<Column>,
}

/// A machine in one memory mode.
#[derive(Clone, Default)]
pub struct Column {
    pub target: Target,
    pub machine: String,
    pub arch: String,
    pub device: String,
    pub mode: String,
    pub key: String,
    pub fields: Value,
}

/// Where a row ran.
pub struct Place {
    pub toolchain: Toolchain,
    pub target: Target,
    /// The id of the toolchain that has the matrix row.
    pub base: String,
    pub mode: String,
    pub arch: String,
    pub column: Option<usize>,
}

impl Catalog {
    pub fn load(root: &Path, problems: &mut Vec<Problem>) -> Self {
        let toolchains = root.join("catalog/toolchains.yaml");
        let mut files = json!({"toolchains": read_yaml(&toolchains, problems), "machines": read_yaml(&root.join("catalog/machines.yaml"), problems)});
        keep_releases_as_written(
            &mut files["toolchains"],
            watch::read_text(&toolchains)
                .ok()
                .and_then(|text| serde_saphyr::from_str(&text).ok()),
        );
        let in_home = std::env::var_os("HOME")
            .map(|home| Path::new(&home).join(".config/offload/local.yaml"));
        let overlays = [
            std::env::var_os("OFFLOAD_LOCAL").map(PathBuf::from),
            Some(root.join("catalog/local.yaml")),
            in_home,
        ];
        if let Some(path) = overlays.into_iter().flatten().find(|path| path.is_file()) {
            let overlay = read_yaml(&path, problems);
            for (name, patch) in overlay.as_object().into_iter().flatten() {
                merge(&mut files[name.trim_end_matches(".yaml")], patch);
            }
            let written: Option<HashMap<String, Releases>> = watch::read_text(&path)
                .ok()
                .and_then(|text| serde_saphyr::from_str(&text).ok());
            written.into_iter().flatten().for_each(|(_, releases)| {
                keep_releases_as_written(&mut files["toolchains"], Some(releases))
            });
        }
        let mut columns = Vec::new();
        for (machine, fields) in files["machines"].entries("machines") {
            for (mode, details) in fields.entries("modes") {
                let label = Some(details.text("target_short"))
                    .filter(|label| !label.is_empty())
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
        Self {
            file: files["toolchains"].take(),
            columns,
        }
    }

    pub fn toolchain(&self, id: &str) -> &Value {
        &self.file["toolchains"][id]
    }

    pub fn family(&self, id: &str) -> &Value {
        &self.file["families"][self.toolchain(id).text("family")]
    }

    pub fn base_of(&self, id: &str) -> String {
        Some(self.toolchain(id).text("twin_of"))
            .filter(|base| !base.is_empty())
            .unwrap_or(id.into())
    }

    /// The toolchains that have matrix rows: by family, then by release.
    pub fn bases(&self) -> Vec<&str> {
        let bases = self
            .file
            .entries("toolchains")
            .filter(|(_, toolchain)| toolchain.text("twin_of").is_empty());
        let family_rank = |id: &&str| {
            self.file
                .entries("families")
                .position(|(family, _)| *family == self.toolchain(id).text("family"))
        };
        bases
            .map(|(id, _)| id.as_str())
            .sorted_by_key(family_rank)
            .collect()
    }

    pub fn label(&self, id: &str) -> Toolchain {
        let base = self.base_of(id);
        let (name, version) = (
            self.family(&base).text("name"),
            self.toolchain(&base)
                .first_text(&["site_version", "version"]),
        );
        if !name.is_empty() {
            return Toolchain::new(&name, version.strip_prefix(&name).unwrap_or(&version));
        }
        let (family, release, _) = split_id(id);
        Toolchain::new(family, &release.replace('_', "."))
    }

    /// `machine` may be empty. `mode` is a row key or a name; empty stands for the toolchain's lowest key.
    pub fn place(&self, id: &str, machine: &str, mode: &str) -> Place {
        let machine = if machine.is_empty() {
            self.toolchain(id).text("machine")
        } else {
            machine.into()
        };
        let own_modes = self.toolchain(id).texts("modes");
        let fits = |column: &Column| match mode {
            "" => own_modes.is_empty() || own_modes.contains(&column.mode),
            mode => column.key == mode || column.mode == mode,
        };
        let columns = self
            .columns
            .iter()
            .enumerate()
            .filter(|(_, column)| column.machine == machine && fits(column));
        let (toolchain, base) = (self.label(id), self.base_of(id));
        if let Some((number, column)) = columns.min_by_key(|(_, column)| &column.key) {
            return Place {
                toolchain,
                base,
                target: column.target.clone(),
                mode: column.mode.clone(),
                arch: column.arch.clone(),
                column: Some(number),
            };
        }
        let mode = ["copy", "unified", "managed"]
            .get(mode.parse().unwrap_or(if mode.is_empty() { 0 } else { 9 }))
            .unwrap_or(&mode);
        let gpu = if machine.is_empty() {
            split_id(id).2
        } else {
            &machine
        };
        Place {
            toolchain,
            base,
            target: Target::new(gpu, mode),
            mode: (*mode).into(),
            arch: String::new(),
            column: None,
        }
    }

    pub fn applies(&self, id: &str, column: &Column) -> bool {
        let vendor = |arch: &str| self.file["arches"][arch].text("gpu");
        let only = self.toolchain(id).texts("site_targets");
        vendor(&self.toolchain(id).text("arch")) == vendor(&column.arch)
            && (only.is_empty() || only.contains(&column.fields.text("target")))
    }

    pub fn builds(&self, id: &str, lang: Lang, model: Model) -> bool {
        let (model, lang) = keys(lang, model);
        let unsupported = &self.family(id)["unsupported"];
        !unsupported.has(model) && !unsupported.has(&format!("{model}/{lang}"))
    }

    pub fn layout(&self) -> Layout {
        let describe = |id: &str| Described {
            toolchain: self.label(id),
            targets: self
                .columns
                .iter()
                .filter(|column| self.applies(id, column))
                .map(|column| column.target.clone())
                .collect(),
            builds: [Lang::Fortran, Lang::C, Lang::Cxx]
                .into_iter()
                .cartesian_product([Model::Openmp, Model::Openacc])
                .filter(|&(lang, model)| self.builds(id, lang, model))
                .collect(),
        };
        let described = if self.columns.is_empty() {
            Vec::new()
        } else {
            self.bases()
        };
        Layout {
            toolchains: described.into_iter().map(describe).collect(),
            targets: self
                .columns
                .iter()
                .map(|column| column.target.clone())
                .collect(),
        }
    }
}

/// The catalog's keys for a model and a language.
pub fn keys(lang: Lang, model: Model) -> (&'static str, &'static str) {
    (
        if model == Model::Openacc {
            "acc"
        } else {
            "omp"
        },
        if lang == Lang::Fortran { "f90" } else { "c" },
    )
}

/// The family, release and machine in an id such as `cce19_g90`.
fn split_id(id: &str) -> (&str, &str, &str) {
    let parts = regex!(r"^([A-Za-z]+)(.*?)(?:_([a-z]\w*))?$").captures(id);
    let part = |number| {
        parts
            .as_ref()
            .and_then(|parts| parts.get(number))
            .map(|part| part.as_str())
    };
    (
        part(1).unwrap_or(id),
        part(2).unwrap_or(""),
        part(3).unwrap_or(""),
    )
}

/// Mappings merge by key, other values replace, and null deletes.
fn merge(base: &mut Value, patch: &Value) {
    let (Some(old), Some(changes)) = (base.as_object_mut(), patch.as_object()) else {
        return base.clone_from(patch);
    };
    for (key, change) in changes {
        if change.is_null() {
            _ = old.shift_remove(key)
        } else {
            merge(old.entry(key).or_insert(Value::Null), change)
        }
    }
}

#[derive(Deserialize)]
struct Releases {
    #[serde(default)]
    toolchains: HashMap<String, Option<Release>>,
}

#[derive(Deserialize)]
struct Release {
    version: Option<String>,
    site_version: Option<String>,
}

/// Untyped YAML reads the release 25.10 as the number 25.1.
fn keep_releases_as_written(file: &mut Value, written: Option<Releases>) {
    for (id, release) in written.into_iter().flat_map(|releases| releases.toolchains) {
        let texts = release.into_iter().flat_map(|release| {
            [
                ("version", release.version),
                ("site_version", release.site_version),
            ]
        });
        for (key, text) in texts {
            if let (Some(field), Some(text)) = (
                file.get_mut("toolchains")
                    .and_then(|all| all.get_mut(&id)?.get_mut(key)),
                text,
            ) {
                *field = text.into();
            }
        }
    }
}
