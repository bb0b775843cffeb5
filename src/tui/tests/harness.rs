//! The real screen state over files of the sample, with its background work done on the spot.

use crate::{
    campaign::{Context, Diagnoser, Loader, Options},
    config::Writer,
    diagnosis::Scope,
    findings::{self, Query, Sort, View},
    testing::sample,
    tui::{
        App, Memory, Style, Workbench, background,
        background::Worker,
        draw,
        effect::{Effect, ScreenEvent},
        keymap::Press,
        terminal::Abilities,
    },
};
use crossterm::event::{Event, KeyEvent};
use itertools::Itertools;
use ratatui::layout::{Rect, Size};
use regex::regex;
use std::{fs, os::unix::fs::symlink, path::Path, sync::Arc};
use tempfile::TempDir;

pub const NARROW: Size = Size::new(80, 24);
pub const WIDE: Size = Size::new(180, 40);

/// The real screen over files of the sample, with its background work done on the spot.
pub struct Harness {
    pub workbench: Workbench,
    worker: Worker,
    pub folder: TempDir,
}

impl Harness {
    pub fn sample(size: Size) -> Self {
        let files = [
            "gcc-11-h100.jsonl",
            "gcc-12-h100.jsonl",
            "gcc-12-host.jsonl",
            "clang-19-h200.jsonl",
        ];
        Self::open(&files, &[], size)
    }

    /// `results` and `baseline` name files of the sample.
    pub fn open(results: &[&str], baseline: &[&str], size: Size) -> Self {
        let folder = tempfile::Builder::new()
            .prefix("tmp-screen-")
            .tempdir()
            .unwrap();
        let context = Arc::new(context(folder.path(), results, baseline));

        let abilities = Abilities {
            has_colour: true,
            has_unicode: true,
        };
        let style = Style::load(&context);
        let screen = Rect::new(0, 0, size.width, size.height);
        let app = App::new(context.clone(), style, Memory::default(), abilities, screen);

        let mut workbench = Workbench::new(app);
        Loader::new(context).load(&mut |event| workbench.handle(ScreenEvent::Campaign(event)));

        let worker = Worker::new(workbench.campaign.clone());
        let mut harness = Self {
            workbench,
            worker,
            folder,
        };
        harness.settle();
        harness
    }

    /// Characters, and `<name>` for other keys. They are all typed ahead of any background work.
    pub fn keys(&mut self, keys: &str) -> &mut Self {
        for key in regex!(r"<(\w+)>|.").captures_iter(keys) {
            let name = key.get(1).map_or(&key[0], |name| name.as_str());
            let press: Press = name.parse().unwrap();
            let event = Event::Key(KeyEvent::new(press.code, press.modifiers));
            self.workbench.handle(ScreenEvent::Input(event));
        }

        self.settle();
        self
    }

    pub fn resize(&mut self, size: Size) -> &mut Self {
        let event = Event::Resize(size.width, size.height);
        self.workbench.handle(ScreenEvent::Input(event));
        self
    }

    /// As text, without what differs from one run of the test to the next.
    pub fn screen(&self) -> String {
        let frame = draw::frame(&self.workbench.app);

        let mut rows = Vec::new();
        for cells in frame.content.chunks(frame.area.width.max(1).into()) {
            let row = cells.iter().map(|cell| cell.symbol()).join("");
            rows.push(row.trim_end().to_owned());
        }

        let screen = rows
            .join("\n")
            .replace(&*self.folder.path().to_string_lossy(), "[folder]");
        let time = regex!(r"\d{4}-\d\d-\d\d \d\d:\d\d UTC");
        time.replace_all(&screen, "[date and time, UTC]").into()
    }

    /// How many findings match a filter.
    pub fn count(&self, filter: &str) -> usize {
        let campaign = self.workbench.campaign.read();
        let query = Query::parse(filter).unwrap();
        findings::list(&campaign.triage, View::All, &query, Sort::default()).len()
    }

    pub fn left_to_review(&self) -> usize {
        self.workbench.app.totals.left_to_review
    }

    pub fn under_cursor(&self) -> String {
        self.workbench.app.list.current_id.clone().unwrap()
    }

    fn diagnose(&self, scope: Scope) -> ScreenEvent {
        let mut diagnoser = Diagnoser::new(self.workbench.app.context.clone());
        background::diagnose(&mut diagnoser, &self.workbench.campaign, scope)
    }

    fn settle(&mut self) {
        loop {
            let effects = self.workbench.take_effects();
            if effects.is_empty() && self.workbench.app.loading.is_none() {
                return;
            }

            for effect in effects {
                let message = match effect {
                    Effect::LoadDetail(request) => self.worker.load_detail(request),
                    Effect::LookUp(lookups) => self.worker.look_up(&lookups),
                    Effect::Diagnose(scope) => self.diagnose(scope),
                    Effect::Task(task) => self.worker.run_task(task),
                    _ => continue,
                };
                self.workbench.handle(message);
            }
        }
    }
}

fn context(folder: &Path, results: &[&str], baseline: &[&str]) -> Context {
    let mut options = Options {
        paths: vec![folder.join("results")],
        state: Some(folder.join(".offtriage")),
        // A test binary cannot be a warden, so it cannot try confinement.
        allows_unconfined: true,
        ..Options::default()
    };
    link_sample(results, &folder.join("results"));
    if !baseline.is_empty() {
        link_sample(baseline, &folder.join("old"));
        options.baseline = Some(folder.join("old"));
    }

    let mut context = Context::load(options, None);
    context.state.writer = Writer {
        user: "alice".into(),
        host: "login1".into(),
    };
    context
}

fn link_sample(files: &[&str], folder: &Path) {
    fs::create_dir(folder).unwrap();
    for file in files {
        symlink(sample(file), folder.join(file)).unwrap();
    }

    if !files.is_empty() {
        symlink(sample("src"), folder.join("src")).unwrap();
    }
}
