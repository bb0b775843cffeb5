//! The screen's state: its panes, and the little that they share.

use super::{
    action::Action,
    background::Task,
    effect::Effect,
    keymap::Press,
    memory::{Memory, SavedView},
    panes::{
        DetailPane, FeaturesPane, Folding, ListPane, Menu, MenuItem, Overlay, Prompt, Purpose,
    },
    style::Style,
    terminal::Abilities,
    update::{Marking, SavedEntry, UndoStep},
    work::WorkKind,
};
use crate::{
    campaign::{Context, JobView, LoadedRun},
    model::Problem,
    recheck::RecheckedBug,
    view::{Page, Role},
};
use crossterm::event::KeyEvent;
use ratatui::layout::Rect;
use std::{
    collections::{BTreeMap, VecDeque},
    fmt::Display,
    sync::Arc,
};

/// The state of the whole screen.
pub struct App {
    pub context: Arc<Context>,
    pub style: Style,
    pub abilities: Abilities,
    pub screen: Rect,

    pub list: ListPane,
    pub detail: DetailPane,
    pub active_pane: Pane,
    /// The last is on top.
    pub overlays: Vec<Overlay>,
    /// It shows until the next key.
    pub notice: Option<Notice>,
    pub totals: Totals,
    /// In percent, while a long read goes on.
    pub loading: Option<u64>,

    /// Until the first diagnoses are there, nobody knows the families or how many are left.
    pub has_diagnoses: bool,
    /// What the review has come to, from its last decision until the next key.
    pub review_end: Option<Page>,
    pub jobs: Vec<JobView>,
    /// What there is to show of the long work that is running.
    pub long_work: BTreeMap<WorkKind, Page>,
    /// The `fixed` marks that the last recheck has proposed.
    pub proposed_marks: Vec<Marking>,
    /// The bugs that it has found to be fixed, until its rows have been read.
    pub unread_fixes: Vec<RecheckedBug>,
    /// The run that the next diff compares with.
    pub pinned: Option<LoadedRun>,
    /// This sitting's entries, the oldest first.
    pub undo_steps: Vec<UndoStep>,
    /// Entries that are on disk, which the campaign has yet to take in.
    pub just_saved: Vec<SavedEntry>,
    pub memory: Memory,

    pub keys: KeyQueue,
    pub effects: Vec<Effect>,
}

/// The two panes that are always there. One of them takes the keys.
#[derive(Clone, Copy, PartialEq)]
pub enum Pane {
    List,
    Detail,
}

/// A message that the footer shows.
pub struct Notice {
    pub role: Role,
    pub text: String,
}

/// The counts that the header shows.
#[derive(Default)]
pub struct Totals {
    pub runs: usize,
    pub findings: usize,
    /// The findings that need review, and their families.
    pub findings_to_review: usize,
    pub left_to_review: usize,
    /// Both in findings.
    pub regressed: usize,
    pub fixed: usize,
    pub setup_problems: usize,
    pub unexpected_passes: usize,
    pub problems: usize,
    /// Counted only while there are no runs.
    pub passed_over: usize,
}

/// Keys that wait for background work to end, or for the rest of their sequence.
#[derive(Default)]
pub struct KeyQueue {
    /// Keys that were typed ahead of a result that they may depend on.
    pub waiting: VecDeque<KeyEvent>,
    /// The start of a sequence such as `g g`.
    pub sequence: Vec<Press>,
    /// How many tasks the keys are waiting for.
    pub awaited_tasks: usize,
}

impl App {
    pub fn new(
        context: Arc<Context>,
        mut style: Style,
        memory: Memory,
        abilities: Abilities,
        screen: Rect,
    ) -> Self {
        if !abilities.has_colour {
            style.theme.remove_colour();
        }

        let mut app = Self {
            list: ListPane::resume(&memory.place),
            detail: DetailPane::default(),
            active_pane: Pane::List,
            overlays: Vec::new(),
            notice: None,
            totals: Totals::default(),
            loading: Some(0),
            has_diagnoses: false,
            review_end: None,
            jobs: Vec::new(),
            long_work: BTreeMap::new(),
            proposed_marks: Vec::new(),
            unread_fixes: Vec::new(),
            pinned: None,
            undo_steps: Vec::new(),
            just_saved: Vec::new(),
            keys: KeyQueue::default(),
            effects: Vec::new(),
            context,
            style,
            abilities,
            screen,
            memory,
        };

        if let Some(remark) = app.context.state.notice.clone() {
            app.warn(remark);
        }
        app.warn_of_settings();
        app
    }

    pub fn settings_problems(&self) -> impl Iterator<Item = &Problem> {
        self.context.problems.iter().chain(self.style.problems())
    }

    pub fn warn_of_settings(&mut self) {
        let Some(mut problem) = self.settings_problems().next().cloned() else {
            return;
        };

        // The footer has no room for a whole path.
        problem.file = problem.file.file_name().unwrap_or_default().into();
        self.warn(problem);
    }

    pub fn tell(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice {
            role: Role::Accent,
            text: text.into(),
        });
    }

    pub fn warn(&mut self, cause: impl Display) {
        self.notice = Some(Notice {
            role: Role::Warning,
            text: format!("{cause:#}"),
        });
    }

    /// Opens a prompt, with `text` already typed.
    pub fn ask(&mut self, label: impl Into<String>, text: &str, purpose: Purpose) {
        let prompt = Prompt {
            label: label.into(),
            input: text.into(),
            purpose,
        };
        self.overlays.push(Overlay::Prompt(Box::new(prompt)));
    }

    pub fn choose(&mut self, title: &'static str, items: Vec<MenuItem>) {
        self.overlays.push(Overlay::Menu(Menu::new(title, items)));
    }

    pub fn start(&mut self, task: Task) {
        if task.holds_keys() {
            self.keys.awaited_tasks += 1;
        }
        self.effects.push(Effect::Task(task));
    }

    /// The first key for an action, or else how to reach it through the palette.
    pub fn key(&self, action: Action) -> String {
        self.style
            .keymap
            .keys(action)
            .next()
            .unwrap_or_else(|| format!(":{action}"))
    }

    pub fn features_pane(&mut self) -> Option<&mut FeaturesPane> {
        self.overlays.iter_mut().find_map(|overlay| match overlay {
            Overlay::Features(pane) => Some(&mut **pane),
            _ => None,
        })
    }

    /// Whether the keys scroll the text of a tab.
    pub fn is_reading_tab(&self) -> bool {
        self.active_pane == Pane::Detail && self.detail.shows_text()
    }

    /// With the place where the user is now.
    pub fn memory_now(&self) -> Memory {
        // The next sitting could not step out of a fold, so it starts outside.
        let outside = self.list.outside_fold.as_ref();
        let folding = outside.map_or(self.list.folding, |outside| outside.folding);
        let filter = outside.map_or(&self.list.filter, |outside| &outside.filter);

        let mut memory = self.memory.clone();
        memory.place = SavedView {
            view: self.list.view,
            sort: self.list.sort,
            folded: folding == Folding::BySignature,
            unfolded: folding == Folding::None,
            filter: filter.clone(),
            selected: self.list.current_id.clone(),
            baseline: self.context.options.baseline.clone(),
        };
        memory
    }
}
