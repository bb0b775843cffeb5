//! Themes: a style for each role that text can have.

use crate::{model::Problem, view::Role};
use foldhash::HashMap;
use ratatui::style::{Color, Modifier, Style};
use std::path::Path;

const BUILT_IN: [(&str, &str); 3] = [
    ("default", include_str!("../../themes/default.toml")),
    ("light", include_str!("../../themes/light.toml")),
    (
        "colour-blind",
        include_str!("../../themes/colour-blind.toml"),
    ),
];

#[derive(Clone, Debug, Default)]
pub struct Theme(HashMap<Role, Style>);

impl Theme {
    pub fn load(name: &str, folder: Option<&Path>) -> (Self, Vec<Problem>) {
        let mut theme = Self::default();
        let problems = super::each_entry(
            super::layers("theme", &BUILT_IN, name, folder),
            |role, style| {
                theme.0.insert(
                    role.parse()
                        .map_err(|_| "no such role; themes/default.toml lists them")?,
                    parse_style(style)?,
                );
                Ok(())
            },
        );
        (theme, problems)
    }

    /// Keeps bold, underline and reverse.
    pub fn without_colour(mut self) -> Self {
        self.0
            .values_mut()
            .for_each(|style| (style.fg, style.bg) = (None, None));
        self
    }

    pub fn style(&self, role: Role) -> Style {
        self.0.get(&role).copied().unwrap_or_default()
    }
}

/// Such as `bold red on black`.
fn parse_style(text: &str) -> Result<Style, String> {
    let colour = |word: &str| {
        word.parse::<Color>()
            .map_err(|_| format!("{word:?} is no colour or attribute"))
    };
    let (mut style, mut words) = (Style::new(), text.split_whitespace());
    while let Some(word) = words.next() {
        style = match word.to_lowercase().as_str() {
            "bold" => style.add_modifier(Modifier::BOLD),
            "dim" => style.add_modifier(Modifier::DIM),
            "italic" => style.add_modifier(Modifier::ITALIC),
            "underline" => style.add_modifier(Modifier::UNDERLINED),
            "reverse" => style.add_modifier(Modifier::REVERSED),
            "on" => style.bg(colour(words.next().unwrap_or(""))?),
            _ => style.fg(colour(word)?),
        };
    }
    Ok(style)
}
