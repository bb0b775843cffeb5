//! Settings, the site file, themes and keymaps.

mod keymap;
mod settings;
mod site;
mod theme;

pub use keymap::{Keymap, Press};
pub use settings::{Limits, Settings};
pub use site::{Launcher, Site};
pub use theme::Theme;

use crate::{model::Problem, watch};
use serde::de::DeserializeOwned;
use std::path::{Path, PathBuf};

/// The user's own folders. There are none without `HOME`.
#[derive(Clone, Debug, Default)]
pub struct UserDirs {
    pub config: Option<PathBuf>,
    pub data: Option<PathBuf>,
}

impl UserDirs {
    pub fn find() -> Self {
        // Without HOME, `directories` looks the user up, which crashes a static binary.
        let home = std::env::var_os("HOME").filter(|home| !home.is_empty());
        let folders = home.and_then(|_| directories::ProjectDirs::from("", "", "offtriage"));
        folders
            .map(|folders| Self {
                config: Some(folders.config_dir().into()),
                data: Some(folders.data_dir().into()),
            })
            .unwrap_or_default()
    }
}

fn parse<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T, Problem> {
    toml::from_str(text).map_err(|error| {
        Problem::new(
            path,
            error.span().map(|span| line_at(text, span.start)),
            error.message(),
        )
    })
}

fn line_at(text: &str, offset: usize) -> u32 {
    text.as_bytes()[..offset]
        .iter()
        .filter(|&&byte| byte == b'\n')
        .count() as u32
        + 1
}

/// The text of a built-in theme or keymap, or of the user's own in `<folder>/<kind>s/`, and then of `<folder>/<kind>.toml`.
fn layers(
    kind: &str,
    built_in: &[(&str, &str)],
    name: &str,
    folder: Option<&Path>,
) -> Vec<Result<(PathBuf, String), Problem>> {
    let own = |file: String| {
        folder.map(|folder| folder.join(file)).and_then(|path| {
            Some(
                watch::read_small(&path)
                    .transpose()?
                    .map(|text| (path, text)),
            )
        })
    };
    let shipped = |name: &str| {
        built_in
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|(_, text)| Ok((format!("{kind}s/{name}.toml").into(), text.to_string())))
    };
    let chosen = own(format!("{kind}s/{name}.toml"))
        .or_else(|| shipped(name))
        .unwrap_or_else(|| {
            let known = itertools::join(built_in.iter().map(|(known, _)| known), ", ");
            Err(Problem::new(
                "config.toml",
                None,
                format!("{kind}: {name:?} is not one of {known}"),
            ))
        });
    shipped("default")
        .into_iter()
        .chain([chosen])
        .chain(own(format!("{kind}.toml")))
        .collect()
}

/// Calls `take` with each key and value of the layers' files. A mistake names its file and key, and spoils nothing else.
fn each_entry(
    layers: Vec<Result<(PathBuf, String), Problem>>,
    mut take: impl FnMut(&str, &str) -> Result<(), String>,
) -> Vec<Problem> {
    let mut problems = Vec::new();
    for layer in layers {
        match layer.and_then(|(path, text)| {
            Ok((
                parse::<indexmap::IndexMap<String, toml::Spanned<toml::Value>>>(&path, &text)?,
                path,
                text,
            ))
        }) {
            Ok((entries, path, text)) => {
                problems.extend(entries.iter().filter_map(|(key, value)| {
                    let cause = value
                        .get_ref()
                        .as_str()
                        .ok_or("the value must be text in quotes".into())
                        .and_then(|value| take(key, value))
                        .err()?;
                    Some(Problem::new(
                        &path,
                        Some(line_at(&text, value.span().start)),
                        format!("{key}: {cause}"),
                    ))
                }))
            }
            Err(problem) => problems.push(problem),
        }
    }
    problems
}
