//! Keeps the screen's state and the campaign behind it in step. It knows no terminal and starts
//! no thread, so tests drive it directly.

use super::{
    App,
    diagnosing::Diagnosing,
    effect::{Effect, ScreenEvent},
    update,
};
use crate::{
    campaign::{Campaign, Event, Phase},
    diagnosis::Scope,
    findings::Update,
};
use crossterm::event::{self, KeyEventKind};
use ratatui::layout::Rect;
use std::{
    collections::VecDeque,
    mem,
    sync::{Arc, PoisonError, RwLock, RwLockReadGuard},
    time::{Duration, Instant},
};

/// How long events may be applied for before keys get a turn.
const SLICE: Duration = Duration::from_millis(3);

/// How soon to come back to events that have had to wait.
const RETRY: Duration = Duration::from_millis(1);

/// The detail pane reads files, so arriving rows renew it no more often than this.
const DETAIL_REST: Duration = Duration::from_millis(700);

/// The list rests this many times as long as its renewal took, so that few keys wait for one.
const LIST_REST_FACTOR: u32 = 20;
const SHORTEST_LIST_REST: Duration = Duration::from_millis(100);
const LONGEST_LIST_REST: Duration = Duration::from_secs(1);

/// After the first load, a read of fewer bytes is over too soon to be worth showing.
const LONG_READ: u64 = 20_000_000;

/// The first diagnoses order the list, so the cursor waits this long for them.
const DIAGNOSIS_GRACE: Duration = Duration::from_millis(1500);

/// The screen's state and the campaign behind it, kept in step.
pub struct Workbench {
    pub app: App,
    pub campaign: SharedCampaign,
    /// Events that the campaign has yet to take in.
    backlog: VecDeque<Event>,
    list_renewal: Renewal,
    detail_renewal: Renewal,
    pub diagnosing: Diagnosing,
    /// The same for the feature table, while that is open.
    tabulating: Diagnosing,
    /// The campaign has its first diagnoses, which the list has once it is renewed.
    has_proposals: bool,
    /// Until when the end of the first load waits for the first diagnoses.
    first_load_ends: Option<Instant>,
}

/// Only the screen's thread changes the campaign. Background threads read it.
#[derive(Clone)]
pub struct SharedCampaign {
    lock: Arc<RwLock<Campaign>>,
}

impl SharedCampaign {
    /// Never hold this during I/O.
    pub fn read(&self) -> RwLockReadGuard<'_, Campaign> {
        self.lock.read().unwrap_or_else(PoisonError::into_inner)
    }
}

/// When a pane is next to catch up with the campaign.
struct Renewal {
    is_wanted: bool,
    not_before: Instant,
}

impl Workbench {
    pub fn new(app: App) -> Self {
        let lock = Arc::new(RwLock::new(Campaign::new(app.context.clone())));
        Self {
            app,
            campaign: SharedCampaign { lock },
            backlog: VecDeque::new(),
            list_renewal: Renewal::after(Duration::ZERO),
            detail_renewal: Renewal::after(Duration::ZERO),
            diagnosing: Diagnosing::new(),
            tabulating: Diagnosing::new(),
            has_proposals: false,
            first_load_ends: None,
        }
    }

    pub fn handle(&mut self, message: ScreenEvent) {
        let app = &mut self.app;
        let campaign = self.campaign.read();

        match message {
            ScreenEvent::Campaign(event) => return self.backlog.push_back(event),
            ScreenEvent::Diagnosed(proposals) => {
                self.diagnosing.finish();
                return self
                    .backlog
                    .push_back(Event::Update(Update::Proposals(proposals)));
            }
            ScreenEvent::Features(table) => {
                self.tabulating.finish();
                update::receive_features(app, table);
            }
            ScreenEvent::Input(event::Event::Key(key)) if key.kind != KeyEventKind::Release => {
                update::press(app, key)
            }
            ScreenEvent::Input(event::Event::Resize(width, height)) => {
                app.screen = Rect::new(0, 0, width, height)
            }
            ScreenEvent::Input(event::Event::Paste(text)) => update::paste(app, &text),
            ScreenEvent::Input(_) | ScreenEvent::Fatal(_) => {}
            ScreenEvent::Detail(content) => app.detail.receive(content),
            ScreenEvent::Work { kind, news } => update::receive_work(app, kind, news),
            ScreenEvent::TaskDone { result, held_keys } => {
                app.keys.awaited_tasks -= usize::from(held_keys);
                update::finish_task(app, result);
            }
            ScreenEvent::Jobs { views, news } => {
                app.jobs = views;
                if let Some(news) = news {
                    app.tell(news);
                }
            }
        }
        update::take_keys(app, &campaign);
    }

    /// The effects for the outside world to carry out.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        // A background thread may be reading the campaign, and keys must not wait for that.
        let lock = self.campaign.lock.clone();
        if let Ok(mut campaign) = lock.try_write() {
            self.catch_up(&mut campaign);
        }
        mem::take(&mut self.app.effects)
    }

    /// When `take_effects` will have work to do although no message comes.
    pub fn next_deadline(&self) -> Option<Instant> {
        let mut deadlines = Vec::from_iter(self.detail_renewal.deadline());
        if self.campaign.read().phase != Phase::Replacing {
            deadlines.extend(self.list_renewal.deadline());
        }
        deadlines.extend(self.first_load_ends);
        if self.campaign.read().phase == Phase::Settled && !self.list_renewal.is_wanted {
            deadlines.extend(self.diagnosing.deadline());
            deadlines.extend(self.tabulating.deadline());
        }

        if !self.backlog.is_empty() || !self.app.just_saved.is_empty() {
            deadlines.push(Instant::now() + RETRY);
        }
        deadlines.into_iter().min()
    }

    fn catch_up(&mut self, campaign: &mut Campaign) {
        let started = Instant::now();
        while started.elapsed() < SLICE
            && let Some(event) = self.backlog.pop_front()
        {
            self.apply(event, campaign);
        }

        // The user's own marks show at once.
        let just_saved = mem::take(&mut self.app.just_saved);
        let has_saved = !just_saved.is_empty();
        for saved in &just_saved {
            campaign.record(saved.entry.clone());
        }

        if has_saved || (self.list_renewal.is_due() && campaign.phase != Phase::Replacing) {
            self.renew_list(campaign);
        }
        for saved in just_saved {
            update::after_saving(&mut self.app, campaign, saved);
        }

        if self
            .first_load_ends
            .take_if(|time| *time <= Instant::now())
            .is_some()
        {
            self.app.loading = None;
            self.app.keys.awaited_tasks -= 1;
            self.renew_list(campaign);
            update::after_first_load(&mut self.app);
        }

        if has_saved || self.detail_renewal.is_due() {
            self.detail_renewal = Renewal::after(DETAIL_REST);
            update::renew_detail(&mut self.app);
        }
        if !self.list_renewal.is_wanted {
            update::propose_fixes(&mut self.app, &campaign.triage);
            self.diagnose_if_due(campaign);
        }

        update::take_keys(&mut self.app, campaign);
        if !self.list_renewal.is_wanted {
            self.tabulate_if_due(campaign);
        }
    }

    fn apply(&mut self, event: Event, campaign: &mut Campaign) {
        let app = &mut self.app;
        match &event {
            Event::Progress(progress) if progress.total > LONG_READ || app.loading.is_some() => {
                app.loading = Some(progress.percent());
            }
            Event::Context(context) if !Arc::ptr_eq(context, &app.context) => {
                app.context = context.clone();
                app.warn_of_settings();
            }
            Event::Settled
                if campaign.phase != Phase::FirstLoad && self.first_load_ends.is_none() =>
            {
                app.loading = None;
            }
            Event::Update(Update::Proposals(_)) => {
                self.has_proposals = true;
                self.first_load_ends = self.first_load_ends.map(|_| Instant::now());
            }
            _ => {}
        }

        self.diagnosing.is_wanted |= matches!(
            event,
            Event::Context(_)
                | Event::Update(Update::Rows(_) | Update::Gone(_) | Update::Curation(_))
        );

        let was_first_load = campaign.phase == Phase::FirstLoad;
        campaign.apply(event);
        if was_first_load && campaign.phase == Phase::Settled {
            self.first_load_ends = Some(Instant::now() + DIAGNOSIS_GRACE);
            // Keys wait too, since they are meant for the finding that the cursor will be on.
            self.app.keys.awaited_tasks += 1;
            self.renew_list(campaign);
        }
        self.list_renewal.is_wanted = true;
    }

    /// The findings have to be up to date.
    fn diagnose_if_due(&mut self, campaign: &Campaign) {
        if campaign.phase == Phase::Settled && self.diagnosing.start_if_due() {
            self.app.effects.push(Effect::Diagnose(Scope::Findings));
        }
    }

    fn tabulate_if_due(&mut self, campaign: &Campaign) {
        match self.app.features_pane() {
            None => self.tabulating.is_wanted = false,
            Some(pane) => {
                self.tabulating.is_wanted |= pane.table.is_none() && !self.tabulating.is_under_way()
            }
        }

        if campaign.phase == Phase::Settled && self.tabulating.start_if_due() {
            self.app.effects.push(Effect::Diagnose(Scope::AllPrograms));
        }
    }

    fn renew_list(&mut self, campaign: &mut Campaign) {
        let started = Instant::now();
        let lookups = campaign.refresh();
        self.app.has_diagnoses = self.has_proposals;
        if !lookups.is_empty() {
            self.app.effects.push(Effect::LookUp(lookups));
        }
        // A merge or a split makes findings that need a diagnosis of their own.
        let old_count = self.app.totals.findings;
        update::renew_list(&mut self.app, &campaign.triage);
        self.diagnosing.is_wanted |= self.app.totals.findings != old_count;
        self.diagnose_if_due(campaign);

        let rest = started.elapsed() * LIST_REST_FACTOR;
        self.list_renewal = Renewal::after(rest.clamp(SHORTEST_LIST_REST, LONGEST_LIST_REST));
        self.detail_renewal.is_wanted = true;
        self.tabulating.is_wanted = true;
        self.tabulate_if_due(campaign);
    }
}

impl Renewal {
    fn after(rest: Duration) -> Self {
        Self {
            is_wanted: false,
            not_before: Instant::now() + rest,
        }
    }

    fn deadline(&self) -> Option<Instant> {
        self.is_wanted.then_some(self.not_before)
    }

    fn is_due(&self) -> bool {
        self.is_wanted && self.not_before <= Instant::now()
    }
}
