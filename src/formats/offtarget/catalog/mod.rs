//! The toolchain and machine catalogs: labels, order, twins, and what applies where.
//!
//! A twin is the same release installed for another machine. It shares the matrix row of its base.

mod load;

use crate::{
    formats::json::Fields,
    model::{Lang, Layout, LayoutRow, Model, ProgramKind, Target, Toolchain},
    text::OrEmpty,
    toolchain,
};
use itertools::Itertools;
use regex::regex;
use serde_json::Value;

/// The toolchains and machines that an OffTarget checkout describes.
#[derive(Default)]
pub struct Catalog {
    /// `toolchains.yaml`, with its `arches`, `families` and `toolchains`.
    pub file: Value,
    pub columns: Vec<CatalogColumn>,
}

/// A machine in one memory mode.
#[derive(Clone, Default)]
pub struct CatalogColumn {
    pub target: Target,
    pub machine: String,
    pub arch: String,
    pub device: String,
    pub mode: String,
    /// What rows write for the mode, such as `1`.
    pub key: String,
    pub fields: Value,
}

/// Where a row ran.
pub struct CatalogPlace<'c> {
    pub toolchain: Toolchain,
    pub target: Target,
    /// The id of the toolchain that has the matrix row.
    pub base: String,
    pub mode: String,
    /// None if the catalog does not describe the machine in that mode.
    pub column: Option<&'c CatalogColumn>,
}

impl CatalogPlace<'_> {
    pub fn arch(&self) -> &str {
        self.column.map_or("", |column| &column.arch)
    }
}

impl Catalog {
    pub fn toolchain(&self, id: &str) -> &Value {
        &self.file["toolchains"][id]
    }

    pub fn family(&self, id: &str) -> &Value {
        &self.file["families"][self.toolchain(id).text("family")]
    }

    pub fn base_of(&self, id: &str) -> String {
        self.toolchain(id).optional("twin_of").unwrap_or(id.into())
    }

    /// The ids of the toolchains that have matrix rows, by family and then by release.
    pub fn bases(&self) -> Vec<&str> {
        let family_position = |id: &&str| {
            let own = self.toolchain(id).text("family");
            self.file
                .entries("families")
                .position(|(family, _)| *family == own)
        };

        self.file
            .entries("toolchains")
            .filter(|(_, toolchain)| toolchain.optional("twin_of").is_none())
            .map(|(id, _)| id.as_str())
            .sorted_by_key(family_position)
            .collect()
    }

    pub fn label(&self, id: &str) -> Toolchain {
        let base = self.base_of(id);
        let Some(name) = self.family(&base).optional("name") else {
            let parts = IdParts::of(id);
            return toolchain::named(parts.family, &parts.release.replace('_', "."));
        };

        let version = self.toolchain(&base).first_of(&["site_version", "version"]);
        let version = version.or_empty();
        toolchain::named(&name, version.strip_prefix(&name).unwrap_or(version))
    }

    /// `mode` is a row key or a name. Without it, the toolchain's lowest key is meant.
    pub fn place(&self, id: &str, machine: Option<String>, mode: Option<&str>) -> CatalogPlace<'_> {
        let machine = machine.or_else(|| self.toolchain(id).optional("machine"));
        let own_modes = self.toolchain(id).texts("modes");
        let has_mode = |column: &&CatalogColumn| match mode {
            Some(mode) => column.key == mode || column.mode == mode,
            None => own_modes.is_empty() || own_modes.contains(&column.mode),
        };
        let column = self
            .columns
            .iter()
            .filter(|column| column.machine == machine.or_empty())
            .filter(has_mode)
            .min_by_key(|column| &column.key);

        let mode = column.map_or(mode_name(mode), |column| &column.mode);
        let target = match column {
            Some(column) => column.target.clone(),
            None => Target::new(machine.as_deref().unwrap_or(IdParts::of(id).machine), mode),
        };
        CatalogPlace {
            toolchain: self.label(id),
            target,
            base: self.base_of(id),
            mode: mode.into(),
            column,
        }
    }

    /// Whether a toolchain can run in a column at all.
    pub fn applies(&self, id: &str, column: &CatalogColumn) -> bool {
        let toolchain = self.toolchain(id);
        let vendor = |arch: &str| self.file["arches"][arch].text("gpu");
        let only = toolchain.texts("site_targets");

        vendor(&toolchain.text("arch")) == vendor(&column.arch)
            && (only.is_empty() || only.contains(&column.fields.text("target")))
    }

    pub fn builds(&self, id: &str, kind: ProgramKind) -> bool {
        let unsupported = &self.family(id)["unsupported"];
        let model = model_key(kind.model);
        !unsupported.has(model) && !unsupported.has(&format!("{model}/{}", lang_key(kind.lang)))
    }

    pub fn layout(&self) -> Layout {
        let mut layout = Layout::default();
        if self.columns.is_empty() {
            return layout;
        }

        for column in &self.columns {
            layout.targets.push(column.target.clone());
        }
        for id in self.bases() {
            let columns = self
                .columns
                .iter()
                .filter(|column| self.applies(id, column));
            layout.rows.push(LayoutRow {
                toolchain: self.label(id),
                targets: columns.map(|column| column.target.clone()).collect(),
                builds: ProgramKind::all()
                    .filter(|&kind| self.builds(id, kind))
                    .collect(),
            });
        }
        layout
    }
}

/// What the catalog calls a model.
pub fn model_key(model: Model) -> &'static str {
    match model {
        Model::Openmp => "omp",
        Model::Openacc => "acc",
    }
}

/// What the catalog calls a language.
pub fn lang_key(lang: Lang) -> &'static str {
    match lang {
        Lang::Fortran => "f90",
        Lang::C | Lang::Cxx => "c",
    }
}

/// The name of a mode's row key, where no catalog gives one.
fn mode_name(key: Option<&str>) -> &str {
    match key {
        None | Some("0") => "copy",
        Some("1") => "unified",
        Some("2") => "managed",
        Some(name) => name,
    }
}

/// The parts of an id such as `cce19_g90`, for toolchains that no catalog describes.
struct IdParts<'a> {
    family: &'a str,
    release: &'a str,
    machine: &'a str,
}

impl<'a> IdParts<'a> {
    fn of(id: &'a str) -> Self {
        let parts =
            regex!(r"^(?<family>[A-Za-z]+)(?<release>.*?)(?:_(?<machine>[a-z]\w*))?$").captures(id);
        let part = |name| Some(parts.as_ref()?.name(name)?.as_str());

        Self {
            family: part("family").unwrap_or(id),
            release: part("release").unwrap_or_default(),
            machine: part("machine").unwrap_or_default(),
        }
    }
}
