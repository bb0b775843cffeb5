//! The screen's state, and what can happen to it. Nothing here does I/O: that is asked for as an `Effect`.

use super::{
    action::Action,
    detail::{Detail, Request, Shown},
    list::List,
    memory::Memory,
    overlay::Overlay,
    tasks::Desk,
};
use crate::{
    campaign::{Campaign, Lookup, Lookups, View},
    config::{Keymap, Press, Theme},
    marks::Entry,
    model::Problem,
    rerun::{Job, JobView},
    view::Role,
    workspace::{Context, LoadedRun, Options},
};
use anyhow::Result;
use crossterm::event::{Event, KeyEvent};
use std::{collections::VecDeque, path::PathBuf, sync::Arc};

pub const LOST: &str = "The selected finding is gone from the results. Move to another.";

/// What a background task hands back: a change to the screen's state.
pub type Reply = Box<dyn FnOnce(&mut App, &Campaign) + Send>;
pub type Task = Box<dyn FnOnce(&mut Desk) -> Result<Reply> + Send>;

pub enum Message {
    Input(Event),
    Loaded(crate::workspace::Event),
    Shown(Shown),
    LookedUp(Lookups),
    /// With whether keys were waiting for it.
    Done(Result<Reply>, bool),
    Jobs(Vec<JobView>, Vec<String>),
    /// The terminal is gone, or a thread has panicked.
    Fatal(String),
}

pub enum Effect {
    /// The newest replaces one that waits.
    Show(Request),
    /// With whether keys wait for it.
    Task(Task, bool),
    LookUp(Vec<Lookup>),
    Jobs(JobCommand),
    /// Take in an entry that is now on disk, and then carry on.
    Record(Arc<Entry>, Reply),
    Reload(Options),
    /// Ask the terminal to put this on the user's clipboard.
    Osc52(String),
    /// Give the terminal to another program, and then run the task.
    Leave(Visit, Option<Task>),
    Redraw,
    Quit,
}

pub enum JobCommand {
    Add(Vec<Job>, Arc<Context>),
    Cancel(Option<usize>),
    Keep(usize),
}

pub enum Visit {
    Editor(PathBuf),
    Shell(PathBuf),
    Suspend,
}

/// How the terminal can be drawn on.
#[derive(Clone, Copy)]
pub struct Abilities {
    pub colour: bool,
    pub unicode: bool,
}

#[derive(Default)]
pub struct Counts {
    pub runs: usize,
    pub findings: usize,
    pub to_review: usize,
    pub setup: usize,
    pub problems: usize,
    pub passed_over: usize,
}

pub struct App {
    pub context: Arc<Context>,
    pub abilities: Abilities,
    pub keymap: Keymap<Action>,
    pub theme: Theme,
    pub style_problems: Vec<Problem>,
    pub size: (u16, u16),
    pub list: List,
    pub detail: Detail,
    pub in_detail: bool,
    /// The last is on top.
    pub overlays: Vec<Overlay>,
    /// Shown until the next key.
    pub status: Option<(Role, String)>,
    pub counts: Counts,
    /// Percent, while a long read goes on.
    pub loading: Option<u64>,
    pub jobs: Vec<JobView>,
    pub pinned: Option<LoadedRun>,
    /// This sitting's entries, for undo, each with the finding that was under the cursor.
    pub undo: Vec<(Arc<Entry>, Option<String>)>,
    pub memory: Memory,
    pub(super) sequence: Vec<Press>,
    /// Keys typed ahead of a result that they depend on.
    pub(super) deferred: VecDeque<KeyEvent>,
    pub(super) awaited: usize,
    pub(super) effects: Vec<Effect>,
}

/// The user's theme and keymap, and the mistakes in them.
pub fn load_style(context: &Context) -> (Theme, Keymap<Action>, Vec<Problem>) {
    let folder = context.options.user.config.as_deref();
    let (theme, theme_problems) = Theme::load(
        context.settings.theme.as_deref().unwrap_or("default"),
        folder,
    );
    let (keymap, key_problems) = Keymap::load(
        context.settings.keymap.as_deref().unwrap_or("default"),
        folder,
    );
    (theme, keymap, [theme_problems, key_problems].concat())
}

impl App {
    pub fn new(
        context: Arc<Context>,
        style: (Theme, Keymap<Action>, Vec<Problem>),
        memory: Memory,
        abilities: Abilities,
        size: (u16, u16),
    ) -> Self {
        let (theme, keymap, style_problems) = style;
        let mut app = Self {
            theme: if abilities.colour {
                theme
            } else {
                theme.without_colour()
            },
            list: List::resume(&memory.place),
            detail: Detail::default(),
            in_detail: false,
            overlays: Vec::new(),
            status: context
                .state
                .notice
                .clone()
                .map(|notice| (Role::Warning, notice)),
            counts: Counts::default(),
            loading: Some(0),
            jobs: Vec::new(),
            pinned: None,
            undo: Vec::new(),
            sequence: Vec::new(),
            deferred: VecDeque::new(),
            awaited: 0,
            effects: Vec::new(),
            context,
            abilities,
            keymap,
            style_problems,
            size,
            memory,
        };
        app.report_settings();
        app
    }

    pub fn report_settings(&mut self) {
        if let Some(problem) = self
            .context
            .problems
            .iter()
            .chain(&self.style_problems)
            .next()
        {
            let file = problem.file.file_name().unwrap_or_default().into();
            self.warn(Problem {
                file,
                ..problem.clone()
            });
        }
    }

    pub fn tell(&mut self, text: impl ToString) {
        self.status = Some((Role::Accent, text.to_string()));
    }

    pub fn warn(&mut self, text: impl std::fmt::Display) {
        self.status = Some((Role::Warning, format!("{text:#}")));
    }

    /// Runs a task in the background. Keys wait for it, since they may build on its result.
    pub fn start(&mut self, task: impl FnOnce(&mut Desk) -> Result<Reply> + Send + 'static) {
        self.awaited += 1;
        self.effects.push(Effect::Task(Box::new(task), true));
    }

    /// The same, but keys go on.
    pub fn start_aside(&mut self, task: impl FnOnce(&mut Desk) -> Result<Reply> + Send + 'static) {
        self.effects.push(Effect::Task(Box::new(task), false));
    }

    /// The first key for an action, or else how to reach it.
    pub fn key(&self, action: Action) -> String {
        self.keymap
            .keys(action)
            .next()
            .unwrap_or_else(|| format!(":{action}"))
    }

    /// Catches up with a campaign that has changed.
    pub fn campaign_changed(&mut self, campaign: &Campaign) {
        self.counts = Counts {
            runs: campaign.run_count(),
            findings: campaign.count(View::All),
            to_review: campaign.count(View::ToReview),
            setup: campaign.count(View::Setup),
            problems: campaign.problems(false).len()
                + self.context.problems.len()
                + self.style_problems.len(),
            passed_over: if campaign.run_count() == 0 {
                campaign.passed_over().len()
            } else {
                0
            },
        };
        self.list.rebuild(campaign, true);
        // While the first rows pour in, the top row keeps changing, so nothing is selected unasked.
        if self.list.selected.is_none() && self.loading.is_none() {
            self.list.go_to(0);
        }
        if self.list.has_lost_its_finding() && self.loading.is_none() && self.status.is_none() {
            self.warn(LOST);
        }
        for overlay in &mut self.overlays {
            if let Overlay::Overview(overview, _) = overlay {
                *overview = campaign.overview();
            }
        }
    }

    /// Asks for the detail pane's content if it is not what the pane has, or if `outdated`.
    pub fn update_detail(&mut self, outdated: bool) {
        let request = self.detail.request_for(
            self.list.current().map(|finding| finding.id.as_str()),
            outdated,
        );
        self.effects.extend(request.map(Effect::Show));
    }
}

pub fn reply(change: impl FnOnce(&mut App, &Campaign) + Send + 'static) -> Result<Reply> {
    Ok(Box::new(change))
}
