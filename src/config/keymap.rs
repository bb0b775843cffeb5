//! Keymaps: an action for each key, or sequence of keys.

use crate::model::Problem;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use indexmap::IndexMap;
use itertools::Itertools;
use std::{fmt, path::Path, str::FromStr};

const BUILT_IN: [(&str, &str); 3] = [
    ("default", include_str!("../../keymaps/default.toml")),
    ("vim", include_str!("../../keymaps/vim.toml")),
    ("emacs", include_str!("../../keymaps/emacs.toml")),
];

/// A key with its modifiers. Shift is part of a character.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Press(pub KeyCode, pub KeyModifiers);

impl From<KeyEvent> for Press {
    fn from(key: KeyEvent) -> Self {
        match key.code {
            KeyCode::Char(_) | KeyCode::BackTab => {
                Self(key.code, key.modifiers - KeyModifiers::SHIFT)
            }
            _ => Self(key.code, key.modifiers),
        }
    }
}

impl FromStr for Press {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // crokey would read `G` as `g`, and `g-g` as two keys held together.
        if let Ok(character) = text.chars().exactly_one() {
            return Ok(Self(KeyCode::Char(character), KeyModifiers::NONE));
        }
        match crokey::parse(&text.replace("shift-tab", "backtab")) {
            Ok(crokey::KeyCombination {
                codes: crokey::OneToThree::One(code),
                modifiers,
            }) => Ok(KeyEvent::new(code, modifiers).into()),
            _ => Err(format!("{text:?} is no key")),
        }
    }
}

impl fmt::Display for Press {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let prefixes = [
            (KeyModifiers::CONTROL, "Ctrl-"),
            (KeyModifiers::ALT, "Alt-"),
            (KeyModifiers::SHIFT, "Shift-"),
        ];
        prefixes
            .iter()
            .filter(|(modifier, _)| self.1.contains(*modifier))
            .try_for_each(|(_, prefix)| f.write_str(prefix))?;
        match self.0 {
            KeyCode::BackTab => f.write_str("Shift-Tab"),
            code => f.write_str(
                &code
                    .to_string()
                    .replace("Page Down", "PgDn")
                    .replace("Page Up", "PgUp"),
            ),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Keymap<A>(IndexMap<Vec<Press>, A>);

impl<A: Copy + PartialEq + FromStr> Keymap<A> {
    pub fn load(name: &str, folder: Option<&Path>) -> (Self, Vec<Problem>) {
        let mut bindings = IndexMap::<Vec<Press>, A>::new();
        let problems = super::each_entry(
            super::layers("keymap", &BUILT_IN, name, folder),
            |keys, action| {
                let keys: Vec<Press> = keys.split_whitespace().map(str::parse).try_collect()?;
                let action = (action != "none")
                    .then(|| {
                        action
                            .parse()
                            .map_err(|_| format!("{action:?} is no action; `?` lists them"))
                    })
                    .transpose()?;
                if keys.is_empty() {
                    return Err("no key is named; the space bar is `space`".into());
                }
                // A key cannot both act and start a sequence: the later binding wins.
                bindings.retain(|other, _| {
                    *other == keys || !(other.starts_with(&keys) || keys.starts_with(other))
                });
                match action {
                    Some(action) => bindings.insert(keys, action),
                    None => bindings.shift_remove(&keys),
                };
                Ok(())
            },
        );
        (Self(bindings), problems)
    }

    pub fn action(&self, keys: &[Press]) -> Option<A> {
        self.0.get(keys).copied()
    }

    pub fn starts_sequence(&self, keys: &[Press]) -> bool {
        self.0
            .keys()
            .any(|sequence| sequence.len() > keys.len() && sequence.starts_with(keys))
    }

    /// The shortest first.
    pub fn keys(&self, action: A) -> impl Iterator<Item = String> {
        let bound = self.0.iter().filter(|(_, bound)| **bound == action);
        bound
            .map(|(keys, _)| keys.iter().join(" "))
            .sorted_by_key(String::len)
    }
}
