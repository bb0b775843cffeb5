//! The screen's state and the campaign behind it, kept in step. It knows no terminal and no threads.

use super::{
    App,
    app::{Effect, Message, Reply},
    memory::{Memory, Place},
};
use crate::{
    campaign::{Campaign, Update},
    marks::Entry,
    workspace::Event,
};
use crossterm::event::{self, KeyEventKind};
use std::{
    collections::VecDeque,
    sync::{Arc, PoisonError, RwLock},
    time::{Duration, Instant},
};

/// How long updates may be applied for before keys get a turn.
const SLICE: Duration = Duration::from_millis(3);
/// The detail pane reads files, so arriving rows renew it no more often than this.
const DETAIL_PERIOD: Duration = Duration::from_millis(700);

pub struct Workbench {
    pub app: App,
    pub campaign: Arc<RwLock<Campaign>>,
    backlog: VecDeque<Event>,
    /// Our own entries: a journal that was read before one was saved must not take it off the screen.
    saved: Vec<Arc<Entry>>,
    after_saving: Vec<Reply>,
    phase: Phase,
    is_looking_up: bool,
    /// When the list, and the detail pane, are next to catch up with the campaign.
    list_due: Option<Instant>,
    detail_due: Option<Instant>,
    list_rest: Instant,
    detail_rest: Instant,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    FirstLoad,
    Settled,
    /// Files are being replaced, so the findings in between are not worth showing.
    Changing,
}

impl Workbench {
    pub fn new(app: App) -> Self {
        let now = Instant::now();
        Self {
            phase: Phase::FirstLoad,
            campaign: Arc::default(),
            backlog: VecDeque::new(),
            saved: Vec::new(),
            after_saving: Vec::new(),
            is_looking_up: false,
            list_due: None,
            detail_due: None,
            list_rest: now,
            detail_rest: now,
            app,
        }
    }

    pub fn handle(&mut self, message: Message) {
        let (shared, app) = (self.campaign.clone(), &mut self.app);
        let campaign = shared.read().unwrap_or_else(PoisonError::into_inner);
        match message {
            Message::Loaded(event) => return self.backlog.push_back(event),
            Message::Input(event::Event::Key(key)) if key.kind != KeyEventKind::Release => {
                app.press(key, &campaign)
            }
            Message::Input(event::Event::Resize(width, height)) => app.size = (width, height),
            Message::Input(event::Event::Paste(text)) => app.paste(&text, &campaign),
            Message::Input(_) | Message::Fatal(_) => {}
            Message::Shown(shown) => app.detail.receive(shown),
            Message::LookedUp(lookups) => {
                self.is_looking_up = false;
                return self
                    .backlog
                    .push_back(Event::Update(Update::Lookups(lookups)));
            }
            Message::Done(result, was_awaited) => {
                app.awaited -= usize::from(was_awaited);
                match result {
                    Ok(change) => change(app, &campaign),
                    Err(error) => {
                        app.deferred.clear();
                        app.warn(error);
                    }
                }
            }
            Message::Jobs(jobs, news) => {
                app.jobs = jobs;
                news.last().into_iter().for_each(|news| app.tell(news));
            }
        }
        app.update_detail(false);
        app.take_keys(&campaign);
    }

    /// The effects for the outside world to carry out.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        self.catch_up();
        std::mem::take(&mut self.app.effects)
    }

    /// When `take_effects` has work to do although no message comes.
    pub fn next_deadline(&self) -> Option<Instant> {
        let is_behind = !self.backlog.is_empty() || !self.after_saving.is_empty();
        let list_due = self.list_due.filter(|_| self.phase != Phase::Changing);
        is_behind
            .then(|| Instant::now() + Duration::from_millis(1))
            .into_iter()
            .chain(list_due)
            .chain(self.detail_due)
            .min()
    }

    fn catch_up(&mut self) {
        for effect in self
            .app
            .effects
            .extract_if(.., |effect| matches!(effect, Effect::Record(..)))
            .collect::<Vec<_>>()
        {
            let Effect::Record(entry, then) = effect else {
                continue;
            };
            self.saved.push(entry);
            self.after_saving.push(then);
            self.app.awaited += 1;
        }
        let shared = self.campaign.clone();
        // A background task may be reading it. Keys do not wait for that.
        let Ok(mut campaign) = shared.try_write() else {
            return;
        };
        let started = Instant::now();
        while let Some(event) = self.backlog.pop_front_if(|_| started.elapsed() < SLICE) {
            self.apply(event, &mut campaign);
        }
        let has_saved = !self.after_saving.is_empty();
        if has_saved {
            let journal = campaign.journal.clone().with(self.saved.iter().cloned());
            campaign.apply(Update::Journal(journal));
        }
        if has_saved
            || self
                .list_due
                .is_some_and(|due| due <= Instant::now() && self.phase != Phase::Changing)
        {
            self.refresh(&mut campaign);
        }
        for then in std::mem::take(&mut self.after_saving) {
            self.app.awaited -= 1;
            then(&mut self.app, &campaign);
        }
        if has_saved || self.detail_due.is_some_and(|due| due <= Instant::now()) {
            (self.detail_due, self.detail_rest) = (None, Instant::now() + DETAIL_PERIOD);
            self.app.update_detail(true);
            self.app.update_preview();
        }
        self.app.update_detail(false);
        self.app.take_keys(&campaign);
    }

    fn apply(&mut self, event: Event, campaign: &mut Campaign) {
        match (&event, self.phase) {
            (Event::Progress(done, total), _)
                if *total > 20_000_000 || self.app.loading.is_some() =>
            {
                self.app.loading = Some(done * 100 / (*total).max(1))
            }
            (Event::Context(context), _) if !Arc::ptr_eq(context, &self.app.context) => {
                self.app.context = context.clone();
                self.app.report_settings();
            }
            (Event::Update(Update::Gone(_)), Phase::Settled) => self.phase = Phase::Changing,
            (Event::Settled, phase) => {
                (self.phase, self.app.loading) = (Phase::Settled, None);
                if phase == Phase::FirstLoad {
                    self.refresh(campaign);
                    // The finding that the user left off at may be gone.
                    if self.app.list.has_lost_its_finding() {
                        self.app.list.go_to(0);
                        self.app
                            .status
                            .take_if(|(_, text)| text == super::app::LOST);
                    }
                }
            }
            _ => {}
        }
        match event {
            Event::Update(Update::Journal(journal)) => {
                campaign.apply(Update::Journal(journal.with(self.saved.iter().cloned())))
            }
            event => event.apply(campaign),
        }
        self.list_due = self.list_due.or(Some(self.list_rest));
    }

    fn refresh(&mut self, campaign: &mut Campaign) {
        let started = Instant::now();
        campaign.refresh();
        self.app.campaign_changed(campaign);
        let wanted = if self.is_looking_up || self.phase != Phase::Settled {
            Vec::new()
        } else {
            campaign.lookups_wanted()
        };
        if !wanted.is_empty() {
            self.is_looking_up = true;
            self.app.effects.push(Effect::LookUp(wanted));
        }
        // It rests for much longer than it took, so that few keys ever wait for it.
        (self.list_due, self.list_rest) = (
            None,
            Instant::now()
                + (started.elapsed() * 20)
                    .clamp(Duration::from_millis(100), Duration::from_secs(1)),
        );
        self.detail_due = self.detail_due.or(Some(self.detail_rest));
    }

    /// Where the user is now.
    pub fn memory(&self) -> Memory {
        let (list, mut memory) = (&self.app.list, self.app.memory.clone());
        let (filter, selected, baseline) = (
            list.filter.clone(),
            list.selected.clone(),
            self.app.context.options.baseline.clone(),
        );
        memory.place = Place {
            view: list.view,
            sort: list.sort,
            folded: list.is_folded,
            filter,
            selected,
            baseline,
        };
        memory
    }
}
