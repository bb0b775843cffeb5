//! The theme and the keymap that the user's settings choose.

use super::{action::Action, keymap::Keymap, theme::Theme};
use crate::{
    campaign::Context,
    model::Problem,
    view::{Line, Role},
};
use itertools::Itertools;

const DEFAULT_NAME: &str = "default";
const KEYS_IN_HELP: usize = 2;

/// The theme and the keymap that the user's settings choose.
pub struct Style {
    pub theme: Theme,
    pub keymap: Keymap,
}

impl Style {
    pub fn load(context: &Context) -> Self {
        let folder = context.options.user.config.as_deref();
        let theme = context.settings.theme.as_deref().unwrap_or(DEFAULT_NAME);
        let keymap = context.settings.keymap.as_deref().unwrap_or(DEFAULT_NAME);

        Self {
            theme: Theme::load(theme, folder),
            keymap: Keymap::load(keymap, folder),
        }
    }

    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.theme.problems.iter().chain(&self.keymap.problems)
    }

    /// An action as help and the palette list it.
    pub fn action_line(&self, action: Action) -> Line {
        let keys = self.keymap.keys(action).take(KEYS_IN_HELP).join(", ");
        Line::new(Role::Key, format!("{keys:15} "))
            .with(Role::Plain, action.description())
            .with(Role::Dim, format!("  {action}"))
    }
}

/// The mistakes in the user's theme and keymap.
pub fn style_problems(context: &Context) -> Vec<Problem> {
    Style::load(context).problems().cloned().collect()
}
