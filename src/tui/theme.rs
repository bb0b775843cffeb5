//! Themes: a style for each role that text can have.

use crate::{
    config::{Preset, Presets},
    model::Problem,
    view::Role,
};
use foldhash::HashMap;
use ratatui::style::{Color, Modifier, Style};
use std::path::Path;

const THEMES: Presets = Presets {
    kind: "theme",
    built_in: &[
        Preset {
            name: "default",
            text: include_str!("../../themes/default.toml"),
        },
        Preset {
            name: "light",
            text: include_str!("../../themes/light.toml"),
        },
        Preset {
            name: "colour-blind",
            text: include_str!("../../themes/colour-blind.toml"),
        },
    ],
};

/// A style for each role that text can have.
#[derive(Clone, Debug, Default)]
pub struct Theme {
    styles: HashMap<Role, Style>,
    /// Mistakes in its files.
    pub problems: Vec<Problem>,
}

impl Theme {
    /// `folder` is the user's config folder.
    pub fn load(name: &str, folder: Option<&Path>) -> Self {
        let mut styles = HashMap::default();
        let problems = THEMES.read(name, folder, |role, style| {
            let role = role
                .parse()
                .map_err(|_| "no such role; themes/default.toml lists them")?;
            styles.insert(role, parse_style(style)?);
            Ok(())
        });

        Self { styles, problems }
    }

    /// Keeps bold, underline and reverse.
    pub fn remove_colour(&mut self) {
        for style in self.styles.values_mut() {
            style.fg = None;
            style.bg = None;
        }
    }

    pub fn style(&self, role: Role) -> Style {
        self.styles.get(&role).copied().unwrap_or_default()
    }
}

/// Parses words such as `bold red on black`.
fn parse_style(text: &str) -> Result<Style, String> {
    let mut style = Style::new();
    let mut words = text.split_whitespace();
    while let Some(word) = words.next() {
        style = match word.to_lowercase().as_str() {
            "bold" => style.add_modifier(Modifier::BOLD),
            "dim" => style.add_modifier(Modifier::DIM),
            "italic" => style.add_modifier(Modifier::ITALIC),
            "underline" => style.add_modifier(Modifier::UNDERLINED),
            "reverse" => style.add_modifier(Modifier::REVERSED),
            "on" => style.bg(parse_colour(words.next().unwrap_or_default())?),
            _ => style.fg(parse_colour(word)?),
        };
    }

    Ok(style)
}

fn parse_colour(word: &str) -> Result<Color, String> {
    word.parse()
        .map_err(|_| format!("{word:?} is no colour or attribute"))
}
