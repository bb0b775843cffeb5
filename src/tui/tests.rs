//! Keys sent to the real screen state, with its background work done on the spot.

use super::{app::Abilities, tasks::Desk, *};
use crate::{
    config::{Keymap, Press, Theme},
    rerun::{JobView, Phase},
    text::regex,
    view::Role,
    workspace::{Loader, tests::sample},
};
use crossterm::event::{Event, KeyCode, KeyEvent};
use itertools::Itertools;
use std::{fs, path::Path};
use strum::VariantArray;

struct Harness {
    bench: Workbench,
    desk: Desk,
    folder: tempfile::TempDir,
}

impl Harness {
    fn open(files: &[&str], baseline: &[&str], size: (u16, u16)) -> Self {
        let folder = tempfile::Builder::new()
            .prefix("tmp-screen-")
            .tempdir()
            .unwrap();
        for (name, files) in [("results", files), ("old", baseline)] {
            fs::create_dir(folder.path().join(name)).unwrap();
            files
                .iter()
                .chain(["src"].iter().filter(|_| !files.is_empty()))
                .for_each(|file| {
                    std::os::unix::fs::symlink(sample(file), folder.path().join(name).join(file))
                        .unwrap()
                });
        }
        let (paths, baseline) = (
            vec![folder.path().join("results")],
            (!baseline.is_empty()).then(|| folder.path().join("old")),
        );
        let mut context = Context::load(
            Options {
                paths,
                baseline,
                state: Some(folder.path().join(".offtriage")),
                ..Options::default()
            },
            None,
        );
        context.state.writer = crate::marks::Writer {
            user: "alice".into(),
            host: "login1".into(),
        };
        let context = Arc::new(context);
        let app = App::new(
            context.clone(),
            app::load_style(&context),
            Memory::default(),
            Abilities {
                colour: true,
                unicode: true,
            },
            size,
        );
        let mut bench = Workbench::new(app);
        Loader::new(context.clone()).load(&mut |event| bench.handle(Message::Loaded(event)));
        let mut harness = Self {
            desk: Desk::new(bench.campaign.clone(), context),
            bench,
            folder,
        };
        harness.settle();
        harness
    }

    fn sample(size: (u16, u16)) -> Self {
        Self::open(
            &[
                "gcc-11-h100.jsonl",
                "gcc-12-h100.jsonl",
                "gcc-12-host.jsonl",
                "clang-19-h200.jsonl",
            ],
            &[],
            size,
        )
    }

    fn settle(&mut self) {
        loop {
            let effects = self.bench.take_effects();
            if effects.is_empty() && self.bench.app.loading.is_none() && self.bench.app.awaited == 0
            {
                return;
            }
            for effect in effects {
                match effect {
                    Effect::Show(request) => {
                        self.bench.handle(Message::Shown(self.desk.show(request)))
                    }
                    Effect::Task(task, is_awaited) => self
                        .bench
                        .handle(Message::Done(task(&mut self.desk), is_awaited)),
                    Effect::LookUp(wanted) => self
                        .bench
                        .handle(Message::LookedUp(self.desk.texts.look_up(wanted))),
                    _ => {}
                }
            }
        }
    }

    /// Characters, and `<name>` for other keys. They are all typed ahead of any background work.
    fn keys(&mut self, keys: &str) -> &mut Self {
        for key in regex!(r"<(\w+)>|.").captures_iter(keys) {
            let Press(code, modifiers) = key
                .get(1)
                .map_or(&key[0], |name| name.as_str())
                .parse()
                .unwrap();
            self.bench
                .handle(Message::Input(Event::Key(KeyEvent::new(code, modifiers))));
        }
        self.settle();
        self
    }

    fn screen(&self) -> String {
        let frame = draw::frame(&self.bench.app);
        let rows = frame
            .content
            .chunks(frame.area.width.max(1).into())
            .map(|row| {
                row.iter()
                    .map(|cell| cell.symbol())
                    .join("")
                    .trim_end()
                    .to_owned()
            })
            .join("\n");
        let rows = rows.replace(&*self.folder.path().to_string_lossy(), "[folder]");
        regex!(r"\d{4}-\d\d-\d\d \d\d:\d\d UTC")
            .replace_all(&rows, "[date and time, UTC]")
            .into()
    }

    fn listed(&self, filter: &str) -> usize {
        let campaign = self.bench.campaign.read().unwrap();
        campaign
            .list(
                Default::default(),
                &crate::campaign::Query::parse(filter).unwrap(),
                Default::default(),
            )
            .len()
    }
}

/// Each view, and the keys that reach it from a list with `acc-tile-partial` under the cursor.
const VIEWS: [(&str, &str); 20] = [
    ("matrix", ""),
    ("messages", "2"),
    ("program", "3<tab>"),
    ("evidence", "4<tab>"),
    ("recipe", "5<tab>"),
    ("runs", "6<tab>/check=fail<enter>"),
    ("history", "Dit races<enter>Wby 2.9.8<enter>7"),
    ("why", "8"),
    ("filter", "/outcome:ice -lang:c"),
    ("folded", "z"),
    ("programs", "/expand_oacc<enter><enter><enter>"),
    ("diff", "/outcome:ice<enter>  d"),
    ("approval", "r"),
    ("rerun_menu", "x"),
    ("draft", "e"),
    ("checklist", "e<tab>"),
    ("overview", "o"),
    ("views", "v"),
    ("palette", ":fixed"),
    ("help", "?"),
];

#[test]
fn every_view_narrow_and_wide() {
    for (name, keys) in VIEWS {
        let mut harness = Harness::sample((80, 24));
        let narrow = harness
            .keys("/acc-tile-partial<enter><esc>")
            .keys(keys)
            .screen();
        // It also survives every size.
        for (width, height) in [
            (0, 0),
            (1, 1),
            (3, 40),
            (20, 5),
            (200, 2),
            (140, 3),
            (160, 40),
        ] {
            harness
                .bench
                .handle(Message::Input(Event::Resize(width, height)));
            harness.screen();
        }
        insta::assert_snapshot!(name, format!("{narrow}\n\n{}", harness.screen()));
    }
}

#[test]
fn the_views_that_need_other_results() {
    for size in [(80, 24), (160, 40)] {
        let mut jobs = Harness::sample(size);
        let job = JobView {
            id: 0,
            program: "acc-tile-partial".into(),
            label: "GCC 12.2.0, H100".into(),
            env: String::new(),
            series: None,
            phase: Phase::Running,
            seconds: 3,
            output: "bad=4880\n".into(),
            answer: None,
            folder: None,
            keeps_folder: false,
        };
        jobs.bench.handle(Message::Jobs(vec![job], Vec::new()));
        let mut curated = Harness::open(&["offtarget-reconstructed"], &[], size);
        let screens = [
            jobs.keys("J").screen(),
            Harness::open(&[], &[], size).screen(),
            curated.keys("/is:declared cce-flang<enter>").screen(),
            curated.keys("4<tab>").screen(),
            curated.keys("<esc><esc><esc>vset-up<enter>").screen(),
            curated.keys("!").screen().lines().take(3).join("\n"),
            Harness::open(&["gcc-12-h100.jsonl"], &["gcc-11-h100.jsonl"], size).screen(),
        ];
        insta::assert_snapshot!(format!("others_{}", size.0), screens.join("\n\n"));
    }
}

#[test]
fn a_decision_takes_one_key_in_the_inbox_and_a_bulk_mark_is_one_step() {
    let mut harness = Harness::sample((80, 24));
    let first = harness
        .keys("vto review<enter>")
        .bench
        .app
        .list
        .selected
        .clone();
    assert_eq!(harness.keys("LLL").listed("is:legal outcome:wrong"), 3);
    assert_eq!(
        (
            harness.keys("uuu").listed("is:legal"),
            &harness.bench.app.list.selected
        ),
        (0, &first)
    );
    assert!(
        harness
            .keys("/outcome:ice<enter>AF20<enter><enter>")
            .screen()
            .contains("release 20 cannot")
    );
    assert_eq!(
        harness
            .keys("/ compiler:gcc<enter>F13.1<enter><enter>")
            .listed("is:fixed"),
        4
    );
    assert_eq!(harness.keys("u").listed("is:fixed"), 0);
}

#[test]
fn merging_and_splitting_from_the_keyboard() {
    let mut harness = Harness::sample((80, 24));
    let all = harness.listed("");
    assert_eq!(
        harness
            .keys("/acc-tile<enter>AMone defect<enter>")
            .listed(""),
        all - 3
    );
    assert_eq!(harness.keys("Ptranspose<enter>").listed(""), all - 2);
    assert_eq!(harness.keys("uu").listed(""), all);
}

#[test]
fn a_mark_that_cannot_be_saved_does_not_show() {
    let mut harness = Harness::sample((80, 24));
    fs::write(harness.folder.path().join(".offtriage"), "in the way").unwrap();
    assert!(harness.keys("L").screen().contains("NOT saved"));
    assert_eq!(harness.listed("is:legal"), 0);
}

#[test]
fn a_key_typed_ahead_approves_nothing() {
    assert!(
        Harness::sample((80, 24))
            .keys("ry")
            .screen()
            .contains("Run this?")
    );
}

#[test]
fn any_keys_at_all_are_survived() {
    let mut harness = Harness::open(
        &["offtarget-reconstructed", "gcc-12-h100.jsonl"],
        &["gcc-11-h100.jsonl"],
        (80, 24),
    );
    let named = [
        KeyCode::Enter,
        KeyCode::Esc,
        KeyCode::Esc,
        KeyCode::Tab,
        KeyCode::Down,
        KeyCode::PageDown,
        KeyCode::Backspace,
    ];
    // All but the keys that write outside the state folder, and the palette that leads to them.
    let letters = "jkhlgG[]12345678/nNvszAo! LWDISFRXOMPudptrJcCKef?q"
        .chars()
        .map(KeyCode::Char);
    let (keys, mut random) = (
        named
            .into_iter()
            .cycle()
            .take(28)
            .chain(letters)
            .collect_vec(),
        fastrand::Rng::with_seed(5),
    );
    for _ in 0..1500 {
        harness.bench.handle(Message::Input(Event::Key(
            keys[random.usize(..keys.len())].into(),
        )));
        harness.settle();
        assert!(!harness.screen().contains('\x1b'));
    }
    assert!(
        !harness
            .bench
            .campaign
            .read()
            .unwrap()
            .journal
            .entries
            .is_empty()
    );
}

#[test]
fn the_built_in_themes_and_keymaps_have_no_mistakes() {
    for name in ["default", "light", "colour-blind"] {
        let (theme, problems) = Theme::load(name, None);
        assert_eq!(problems, []);
        assert!(
            Role::VARIANTS[1..]
                .iter()
                .all(|&role| theme.style(role) != Default::default()),
            "{name}"
        );
        assert_eq!(theme.without_colour().style(Role::Fails).fg, None);
    }
    for name in ["default", "vim", "emacs"] {
        assert_eq!(
            Keymap::<action::Action>::load(name, Some(Path::new("/nowhere"))).1,
            []
        );
    }
    let frame = draw::frame(&Harness::sample((80, 24)).bench.app);
    assert!(
        frame
            .content
            .iter()
            .any(|cell| cell.symbol() == "✗" && cell.fg == ratatui::style::Color::Red)
    );
}
