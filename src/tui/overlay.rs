//! What can lie on top of the list and the detail pane.

use super::{App, action::Action, export::Export, reader::Reader};
use crate::{
    campaign::{Campaign, Overview},
    rerun::Job,
    view::{Diff, Line},
    workspace::LoadedRun,
};
use anyhow::Result;
use fuzzy_matcher::{FuzzyMatcher, skim::SkimMatcherV2};
use itertools::Itertools;
use std::{rc::Rc, sync::Arc};
use tui_input::Input;

pub enum Overlay {
    Prompt(Prompt),
    Menu(Menu),
    Text(String, Reader),
    Approval(Vec<Job>, Reader),
    Diff(DiffView),
    Export(Box<Export>),
    /// With the job under the cursor.
    Jobs(usize),
    Overview(Overview, (usize, usize)),
}

/// What to do with a choice or a reply. It holds what it is about, so that changes underneath cannot redirect it.
pub type Then<T> = Rc<dyn Fn(&mut App, &Campaign, T) -> Result<()>>;

pub struct Prompt {
    pub label: String,
    pub input: Input,
    pub on_enter: Then<String>,
    /// Called as the user types, and with the first text on Esc.
    pub on_change: Option<(Then<String>, String)>,
}

pub struct Menu {
    pub title: String,
    pub items: Vec<(Line, Then<()>)>,
    pub input: Input,
    pub cursor: usize,
}

pub struct DiffView {
    pub sides: Arc<(LoadedRun, LoadedRun)>,
    pub diff: Diff,
    pub is_raw: bool,
    pub reader: Reader,
    /// The width that the reader's page was laid out for.
    pub width: usize,
}

impl Menu {
    /// The items that fit what has been typed: those that have it as it is spelt, and then those that loosely do.
    pub fn matching(&self) -> Vec<&(Line, Then<()>)> {
        let (typed, matcher) = (self.input.value().to_lowercase(), SkimMatcherV2::default());
        let rank = |line: &Line| {
            let text = line.to_string().to_lowercase();
            let loosely = || {
                typed
                    .split_whitespace()
                    .all(|word| matcher.fuzzy_match(&text, word).is_some())
                    .then_some(2)
            };
            if text.split_whitespace().any(|word| word == typed) {
                Some(0)
            } else {
                text.contains(&typed).then_some(1).or_else(loosely)
            }
        };
        self.items
            .iter()
            .filter_map(|item| Some((rank(&item.0)?, item)))
            .sorted_by_key(|(rank, _)| *rank)
            .map(|(_, item)| item)
            .collect()
    }
}

impl Overlay {
    pub fn reader(&mut self) -> Option<&mut Reader> {
        match self {
            Self::Text(_, reader)
            | Self::Approval(_, reader)
            | Self::Diff(DiffView { reader, .. }) => Some(reader),
            Self::Export(export) => Some(&mut export.reader),
            _ => None,
        }
    }
}

impl App {
    pub fn ask(
        &mut self,
        label: impl ToString,
        text: &str,
        then: impl Fn(&mut App, &Campaign, String) -> Result<()> + 'static,
    ) {
        self.overlays.push(Overlay::Prompt(Prompt {
            label: label.to_string(),
            input: text.into(),
            on_enter: Rc::new(then),
            on_change: None,
        }));
    }

    /// A prompt that takes effect with every key.
    pub fn ask_live(
        &mut self,
        label: &str,
        text: &str,
        then: impl Fn(&mut App, &Campaign, String) -> Result<()> + 'static,
    ) {
        let then: Then<String> = Rc::new(then);
        self.overlays.push(Overlay::Prompt(Prompt {
            label: label.into(),
            input: text.into(),
            on_enter: Rc::new(|_, _, _| Ok(())),
            on_change: Some((then, text.into())),
        }));
    }

    pub fn choose<T: Clone + 'static>(
        &mut self,
        title: &str,
        items: impl IntoIterator<Item = (Line, T)>,
        then: impl Fn(&mut App, &Campaign, T) -> Result<()> + 'static,
    ) {
        let then = Rc::new(then);
        let item = |(line, value): (Line, T)| {
            let then = then.clone();
            (
                line,
                Rc::new(move |app: &mut App, campaign: &Campaign, ()| {
                    then(app, campaign, value.clone())
                }) as Then<()>,
            )
        };
        self.overlays.push(Overlay::Menu(Menu {
            title: title.into(),
            items: items.into_iter().map(item).collect(),
            input: Input::default(),
            cursor: 0,
        }));
    }

    pub fn choose_action(&mut self, title: &str, actions: &[Action]) {
        let items = actions
            .iter()
            .map(|&action| (self.action_line(action), action))
            .collect_vec();
        self.choose(title, items, |app, campaign, action| {
            app.act(action, campaign)
        });
    }

    pub fn action_line(&self, action: Action) -> Line {
        use crate::view::Role;
        let keys = self.keymap.keys(action).take(2).join(", ");
        Line::new(Role::Key, format!("{keys:15} "))
            .with(Role::Plain, action.description())
            .with(Role::Dim, format!("  {action}"))
    }
}
