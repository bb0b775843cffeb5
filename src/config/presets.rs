//! Themes and keymaps, which are read in layers: the default, then the one that the settings
//! choose, then the user's own changes.

use super::parse_toml;
use crate::{model::Problem, text, watch};
use indexmap::IndexMap;
use itertools::Itertools;
use std::path::{Path, PathBuf};
use toml::{Spanned, Value};

/// The themes, or the keymaps, that come with the program.
pub struct Presets {
    /// `theme` or `keymap`.
    pub kind: &'static str,
    pub built_in: &'static [Preset],
}

/// One built-in theme or keymap, as the text of its file.
pub struct Preset {
    pub name: &'static str,
    pub text: &'static str,
}

struct Layer {
    path: PathBuf,
    text: String,
}

impl Presets {
    /// Calls `take` with each key and value of each layer. `folder` is the user's config folder.
    ///
    /// A mistake names its file and key, and spoils nothing else.
    pub fn read(
        &self,
        name: &str,
        folder: Option<&Path>,
        mut take: impl FnMut(&str, &str) -> Result<(), String>,
    ) -> Vec<Problem> {
        let kind = self.kind;
        let mut layers = Vec::new();
        layers.extend(self.built_in_layer("default").map(Ok));
        layers.push(self.chosen_layer(name, folder));
        layers.extend(own_layer(folder, &format!("{kind}.toml")));

        let mut problems = Vec::new();
        for layer in layers {
            match layer {
                Ok(layer) => problems.extend(layer.read(&mut take)),
                Err(problem) => problems.push(problem),
            }
        }
        problems
    }

    /// The user's own file of that name comes before a built-in one.
    fn chosen_layer(&self, name: &str, folder: Option<&Path>) -> Result<Layer, Problem> {
        let kind = self.kind;
        if let Some(own) = own_layer(folder, &format!("{kind}s/{name}.toml")) {
            return own;
        }

        self.built_in_layer(name).ok_or_else(|| {
            let known = self.built_in.iter().map(|preset| preset.name).join(", ");
            let cause = format!("{kind}: {name:?} is not one of {known}");
            Problem::new("config.toml", None, cause)
        })
    }

    fn built_in_layer(&self, name: &str) -> Option<Layer> {
        let mut presets = self.built_in.iter();
        let preset = presets.find(|preset| preset.name.eq_ignore_ascii_case(name))?;

        Some(Layer {
            path: format!("{}s/{name}.toml", self.kind).into(),
            text: preset.text.into(),
        })
    }
}

/// None if the user has no such file.
fn own_layer(folder: Option<&Path>, file: &str) -> Option<Result<Layer, Problem>> {
    let path = folder?.join(file);
    let text = watch::read_optional_text(&path).transpose()?;
    Some(text.map(|text| Layer { path, text }))
}

impl Layer {
    fn read(&self, mut take: impl FnMut(&str, &str) -> Result<(), String>) -> Vec<Problem> {
        let entries: IndexMap<String, Spanned<Value>> = match parse_toml(&self.path, &self.text) {
            Ok(entries) => entries,
            Err(problem) => return vec![problem],
        };

        let mut problems = Vec::new();
        for (key, value) in &entries {
            let result = match value.get_ref().as_str() {
                Some(value) => take(key, value),
                None => Err("the value must be text in quotes".into()),
            };
            if let Err(cause) = result {
                let line = text::line_number(&self.text, value.span().start);
                problems.push(Problem::new(
                    &self.path,
                    Some(line),
                    format!("{key}: {cause}"),
                ));
            }
        }
        problems
    }
}
