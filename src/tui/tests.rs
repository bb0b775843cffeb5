//! Keys sent to the real screen state, with snapshots of what it draws.

mod harness;
mod review;

use super::work::{WorkKind, reduction_page};
use super::{
    effect::{ScreenEvent, WorkNews},
    keymap::Keymap,
    theme::Theme,
};
use crate::{
    campaign::JobView,
    exec::{JobPhase, JobProgress},
    reduce,
    source::Source,
    testing::seeded,
    view::Role,
};
use harness::{Harness, NARROW, WIDE};
use itertools::Itertools;
use proptest::{collection::vec, prelude::*, sample::select};
use ratatui::{
    layout::Size,
    style::{Color, Style},
};
use std::{fs, path::Path};
use strum::VariantArray;

const ODD_SIZES: [Size; 6] = [
    Size::new(0, 0),
    Size::new(1, 1),
    Size::new(3, 40),
    Size::new(20, 5),
    Size::new(200, 2),
    Size::new(140, 3),
];

/// Snapshots the view that these keys reach from the list, narrow and wide. On the way, it has to
/// survive every odd size.
fn check_view(name: &str, keys: &str) {
    let mut harness = Harness::sample(NARROW);
    harness.keys("/acc-tile-partial<enter><esc>");
    let narrow = harness.keys(keys).screen();

    for size in ODD_SIZES {
        harness.resize(size).screen();
    }
    let wide = harness.resize(WIDE).screen();
    insta::assert_snapshot!(name, format!("{narrow}\n\n{wide}"));
}

#[test]
fn every_tab_narrow_and_wide() {
    check_view("matrix", "");
    check_view("messages", "2");
    check_view("program", "3<tab>");
    check_view("evidence", "4<tab>");
    check_view("recipe", "5<tab>");
    check_view("runs", "6<tab>/check=fail<enter>");
    check_view("history", "Dit races<enter>Wby 2.9.8<enter>7");
    check_view("why", "8");
}

#[test]
fn every_list_and_menu_narrow_and_wide() {
    check_view("filter", "/outcome:ice -lang:c");
    check_view("folded", "z");
    check_view("programs", "/expand_oacc<enter><enter><enter>");
    check_view("rerun_menu", "x");
    check_view("views", "v");
    check_view("diagnoses", "i");
    check_view("family_menu", "&");
    check_view("palette", ":fixed");
}

#[test]
fn every_overlay_narrow_and_wide() {
    check_view("diff", "/outcome:ice<enter>  d");
    check_view("approval", "r");
    check_view("set_aside", "B");
    check_view("draft", "e");
    check_view("checklist", "e<tab>");
    check_view("overview", "o");
    check_view("features", "U");
    check_view("help", "?");
}

#[test]
fn the_views_that_need_other_results() {
    for size in [NARROW, WIDE] {
        let mut screens = vec![
            screen_with_a_job(size),
            Harness::open(&[], &[], size).screen(),
        ];

        let mut curated = Harness::open(&["offtarget-reconstructed"], &[], size);
        screens.push(curated.keys("/is:curated cce-flang<enter>").screen());
        screens.push(curated.keys("4<tab>").screen());
        screens.push(curated.keys("<esc><esc><esc>vset-up<enter>").screen());
        screens.push(curated.keys("!").screen().lines().take(3).join("\n"));

        let compared = Harness::open(&["gcc-12-h100.jsonl"], &["gcc-11-h100.jsonl"], size);
        screens.push(compared.screen());

        insta::assert_snapshot!(format!("others_{}", size.width), screens.join("\n\n"));
    }
}

fn screen_with_a_job(size: Size) -> String {
    let job = JobView {
        program: "acc-tile-partial".into(),
        label: "GCC 12.2.0, H100".into(),
        progress: JobProgress {
            phase: JobPhase::Running,
            seconds: 3,
            output: "bad=4880\n".into(),
            ..JobProgress::default()
        },
        ..JobView::default()
    };

    let mut harness = Harness::sample(size);
    harness.workbench.handle(ScreenEvent::Jobs {
        views: vec![job],
        news: None,
    });
    harness.keys("J").screen()
}

#[test]
fn an_applications_features_narrow_and_wide() {
    for size in [NARROW, WIDE] {
        let mut harness = Harness::sample(size);
        let screen = harness
            .keys("Qsample-results/src/acc-tile-transpose.c<enter>")
            .screen();
        insta::assert_snapshot!(format!("application_{}", size.width), screen);
    }
}

#[test]
fn a_running_reduction_narrow_and_wide() {
    let progress = reduce::ReduceProgress {
        activity: "removing statements",
        original_tokens: 188,
        tokens: 14,
        tries: 57,
        seconds: 12,
        source: Source::of_text(
            "t.c",
            "int main() {\n#pragma acc loop tile(4)\n  for (;;)\n    ;\n}\n",
        ),
        build: "gcc -fopenacc {source} -o repro".into(),
    };

    for size in [NARROW, WIDE] {
        let mut harness = Harness::sample(size);
        harness.keys("/acc-tile-partial<enter>-").keys("y");

        let news = WorkNews::Progress(reduction_page(&progress));
        harness.workbench.handle(ScreenEvent::Work {
            kind: WorkKind::Reduction,
            news,
        });
        insta::assert_snapshot!(format!("reduction_{}", size.width), harness.screen());
    }
}

#[test]
fn a_cell_of_the_feature_table_leads_to_its_findings() {
    let mut harness = Harness::sample(NARROW);

    let evidence = harness.keys("U").keys("/fails<enter><enter>").screen();
    insta::assert_snapshot!("feature_evidence", evidence);

    let list = harness.keys("<enter>").screen();
    assert!(list.contains("/ id:"), "{list}");
}

#[test]
fn one_key_writes_the_review_and_overwrites_nothing_else() {
    let mut harness = Harness::sample(NARROW);
    let path = harness.folder.path().join("page.html");
    let keys = format!(
        "H{}{}<enter>",
        "<backspace>".repeat("review.html".len()),
        path.display()
    );

    fs::write(&path, "mine").unwrap();
    harness.keys(&keys);
    assert_eq!(fs::read_to_string(&path).unwrap(), "mine");

    fs::remove_file(&path).unwrap();
    harness.keys(&keys);
    assert!(
        fs::read_to_string(&path)
            .unwrap()
            .contains("nvptx_gen_shuffle")
    );
}

#[test]
fn a_bulk_mark_is_one_step() {
    let mut harness = Harness::sample(NARROW);

    // These findings belong to two compilers, and one release cannot fix both.
    harness.keys("/outcome:ice<enter>AF20<enter><enter>");
    assert!(harness.screen().contains("release 20 cannot"));

    harness.keys("/ compiler:gcc<enter>F13.1<enter><enter>");
    assert_eq!(harness.count("is:fixed"), 4);

    harness.keys("u");
    assert_eq!(harness.count("is:fixed"), 0);
}

#[test]
fn merging_and_splitting_from_the_keyboard() {
    let mut harness = Harness::sample(NARROW);
    let all = harness.count("");

    harness.keys("/acc-tile<enter>AMone defect<enter>");
    assert_eq!(harness.count(""), all - 3);

    harness.keys("Ptranspose<enter>");
    assert_eq!(harness.count(""), all - 2);

    harness.keys("uu");
    assert_eq!(harness.count(""), all);
}

#[test]
fn a_mark_that_cannot_be_saved_does_not_show() {
    let mut harness = Harness::sample(NARROW);
    fs::write(harness.folder.path().join(".offtriage"), "in the way").unwrap();

    assert!(harness.keys("L").screen().contains("NOT saved"));
    assert_eq!(harness.count("is:legal"), 0);
}

#[test]
fn a_key_typed_ahead_approves_nothing() {
    let screen = Harness::sample(NARROW).keys("ry").screen();
    assert!(screen.contains("Run this?"));
}

/// All but the keys that write outside the state folder, and the palette that leads to them.
fn any_key() -> impl Strategy<Value = String> {
    let named = [
        "<enter>",
        "<esc>",
        "<tab>",
        "<down>",
        "<pagedown>",
        "<backspace>",
    ];
    let letters = "jkhlgG[]12345678/nNvszAo! LWDISFRXOMPudptrJcCKef?qaiBmTVUbw&~"
        .chars()
        .collect_vec();

    prop_oneof![
        2 => select(named.to_vec()).prop_map(String::from),
        3 => select(letters).prop_map(String::from),
    ]
}

fn check_keys(keys: &[String]) {
    let results = ["offtarget-reconstructed", "gcc-12-h100.jsonl"];
    let mut harness = Harness::open(&results, &["gcc-11-h100.jsonl"], NARROW);

    for key in keys {
        let screen = harness.keys(key).screen();
        assert!(
            screen.lines().next().unwrap().contains("to review"),
            "{screen}"
        );
        assert!(!screen.contains('\x1b'), "{screen}");
    }
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn any_keys_at_all_leave_a_clean_screen(keys in vec(any_key(), 1..400)) {
        check_keys(&keys);
    }
}

#[test]
fn the_built_in_themes_style_every_role() {
    for name in ["default", "light", "colour-blind"] {
        let mut theme = Theme::load(name, None);
        assert_eq!(theme.problems, []);

        for &role in Role::VARIANTS {
            let has_style = theme.style(role) != Style::default();
            assert!(has_style || role == Role::Plain, "{name} lacks {role}");
        }

        theme.remove_colour();
        assert_eq!(theme.style(Role::Fails).fg, None);
    }
}

#[test]
fn the_built_in_keymaps_have_no_mistakes() {
    for name in ["default", "vim", "emacs"] {
        let keymap = Keymap::load(name, Some(Path::new("/nowhere")));
        assert_eq!(keymap.problems, []);
    }
}

#[test]
fn a_failing_cell_is_red() {
    let frame = super::draw::frame(&Harness::sample(NARROW).workbench.app);
    assert!(
        frame
            .content
            .iter()
            .any(|cell| cell.symbol() == "✗" && cell.fg == Color::Red)
    );
}
