//! Keymaps: an action for each key, or sequence of keys.

use super::action::Action;
use crate::{
    config::{Preset, Presets},
    model::Problem,
};
use crokey::{KeyCombination, OneToThree};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use indexmap::IndexMap;
use itertools::Itertools;
use std::{fmt, path::Path, str::FromStr};

const KEYMAPS: Presets = Presets {
    kind: "keymap",
    built_in: &[
        Preset {
            name: "default",
            text: include_str!("../../keymaps/default.toml"),
        },
        Preset {
            name: "vim",
            text: include_str!("../../keymaps/vim.toml"),
        },
        Preset {
            name: "emacs",
            text: include_str!("../../keymaps/emacs.toml"),
        },
    ],
};

/// The action of each key, or sequence of keys.
#[derive(Clone, Debug, Default)]
pub struct Keymap {
    bindings: IndexMap<Vec<Press>, Action>,
    /// Mistakes in its files.
    pub problems: Vec<Problem>,
}

impl Keymap {
    /// `folder` is the user's config folder.
    pub fn load(name: &str, folder: Option<&Path>) -> Self {
        let mut keymap = Self::default();
        keymap.problems = KEYMAPS.read(name, folder, |keys, action| keymap.bind(keys, action));
        keymap
    }

    /// Takes one line of a keymap's file. The action `none` frees the keys.
    fn bind(&mut self, keys: &str, action: &str) -> Result<(), String> {
        let keys: Vec<Press> = keys.split_whitespace().map(str::parse).try_collect()?;
        let action = match action.parse() {
            Ok(action) => Some(action),
            Err(_) if action == "none" => None,
            Err(_) => return Err(format!("{action:?} is no action; `:` lists them")),
        };
        if keys.is_empty() {
            return Err("no key is named; the space bar is `space`".into());
        }

        // A key cannot both act and start a sequence. The later binding wins.
        self.bindings.retain(|other, _| {
            let overlaps = other.starts_with(&keys) || keys.starts_with(other);
            *other == keys || !overlaps
        });

        match action {
            Some(action) => self.bindings.insert(keys, action),
            None => self.bindings.shift_remove(&keys),
        };
        Ok(())
    }

    pub fn action(&self, keys: &[Press]) -> Option<Action> {
        self.bindings.get(keys).copied()
    }

    pub fn starts_sequence(&self, keys: &[Press]) -> bool {
        let mut sequences = self.bindings.keys();
        sequences.any(|sequence| sequence.len() > keys.len() && sequence.starts_with(keys))
    }

    /// The keys of an action, as help shows them, the shortest first.
    pub fn keys(&self, action: Action) -> impl Iterator<Item = String> {
        self.bindings
            .iter()
            .filter(|(_, bound)| **bound == action)
            .map(|(keys, _)| keys.iter().join(" "))
            .sorted_by_key(String::len)
    }
}

/// A key with its modifiers. Shift is part of a character, and is no modifier of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Press {
    pub code: KeyCode,
    pub modifiers: KeyModifiers,
}

impl From<KeyEvent> for Press {
    fn from(key: KeyEvent) -> Self {
        let mut modifiers = key.modifiers;
        if matches!(key.code, KeyCode::Char(_) | KeyCode::BackTab) {
            modifiers -= KeyModifiers::SHIFT;
        }
        Self {
            code: key.code,
            modifiers,
        }
    }
}

impl FromStr for Press {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // crokey would read `G` as `g`.
        if let Ok(character) = text.chars().exactly_one() {
            return Ok(Self {
                code: KeyCode::Char(character),
                modifiers: KeyModifiers::NONE,
            });
        }

        match crokey::parse(&text.replace("shift-tab", "backtab")) {
            Ok(KeyCombination {
                codes: OneToThree::One(code),
                modifiers,
            }) => Ok(KeyEvent::new(code, modifiers).into()),
            _ => Err(format!("{text:?} is no key")),
        }
    }
}

impl fmt::Display for Press {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.modifiers.contains(KeyModifiers::CONTROL) {
            f.write_str("Ctrl-")?;
        }
        if self.modifiers.contains(KeyModifiers::ALT) {
            f.write_str("Alt-")?;
        }
        if self.modifiers.contains(KeyModifiers::SHIFT) {
            f.write_str("Shift-")?;
        }

        match self.code {
            KeyCode::BackTab => f.write_str("Shift-Tab"),
            KeyCode::PageDown => f.write_str("PgDn"),
            KeyCode::PageUp => f.write_str("PgUp"),
            code => code.fmt(f),
        }
    }
}
