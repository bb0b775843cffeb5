//! The binary in a pseudo-terminal.

mod common;
use common::{screen::Screen, *};
use rustix::process::Signal;
use serde_json::json;

#[test]
fn it_follows_the_files_and_the_selection_follows_its_finding() {
    let site = Site::new();
    site.write("results/.keep", "");
    let mut screen = Screen::open(&site, "results", &[]);
    screen.wait_for("Waiting for results");
    site.append("results/a.jsonl", &[row("middle", &[wrong()])]);
    screen.wait_for("> wrong-answer  GCC          1 new       middle");
    site.append("results/deep/er/b.jsonl", &[row("above", &[wrong()])]);
    screen.wait_for("above");
    screen.send("L");
    screen.wait_for("1 legal     middle");
    assert_eq!(site.of("middle results", "legality"), "legal");
    site.as_user("bob", "mark above disputed results");
    screen.wait_for("disputed  above");
    site.write("results/a.jsonl", "");
    screen.wait_for("1 finding ");
    screen.send("L");
    screen.wait_for("No finding is selected");
    screen.send("q");
    assert!(screen.exits() && screen.was_given_back());
}

#[test]
fn a_recipe_goes_by_osc_52_and_to_a_file_and_a_draft_to_the_editor() {
    let site = Site::with_program("return 1;", &[]);
    let mut screen = Screen::open(&site, "results", &[("EDITOR", "sed -i 1iEdited")]);
    screen.wait_for("t: wrong answer");
    screen.send("y");
    screen.wait_for("sent to the terminal");
    let id = site.field("list", "id").remove(0);
    assert_eq!(
        std::fs::read_to_string(site.path(&format!(".home/.local/share/offtriage/{id}.sh"))).ok(),
        Some(site.ok("recipe t"))
    );
    assert!(screen.raw().contains("\x1b]52;c;"));
    screen.send("eE\r");
    eventually("the edit", || {
        std::fs::read_to_string(site.path(&format!("report-{id}/draft.txt")))
            .is_ok_and(|draft| draft.starts_with("Edited\nSummary"))
    });
    screen.wait_for("Once it is filed");
    screen.send("RPR 1234\r");
    screen.wait_for("reported as PR 1234");
}

#[test]
fn a_rerun_asks_first_shows_its_output_and_ends_with_the_connection() {
    let site = Site::with_program(
        "puts(\"alive\"); fflush(stdout); fork(); for (;;) sleep(1);",
        &[],
    );
    let mut screen = Screen::open(&site, "results", &[]);
    screen.wait_for("t: wrong answer");
    for cancels in [true, false] {
        screen.send("r");
        screen.wait_for("Run this?");
        assert_eq!(processes_in(&site.path(".offtriage")), [""; 0]);
        screen.send("y");
        screen.wait_for("1 job ");
        screen.send("J");
        screen.wait_for("running");
        screen.wait_for("alive");
        if cancels {
            screen.send("c");
            screen.wait_for("1 of 1 finished");
            screen.send("J");
        }
    }
    screen.signal(Signal::HUP);
    assert!(screen.exits());
    assert_eq!(processes_in(&site.path(".offtriage")), [""; 0]);
}

#[test]
fn a_rerun_comes_back_through_the_watcher() {
    let site = Site::with_program("puts(\"RESULT check=fail\");", &[]);
    let mut screen = Screen::open(&site, "results", &[]);
    screen.wait_for("fails in 1 of 1 run");
    screen.send("r");
    screen.wait_for("Run this?");
    screen.send("y");
    screen.wait_for("same-failure");
    screen.wait_for("fails in 2 of 2 runs");
}

#[test]
fn it_gives_the_terminal_back_and_resumes_where_it_was() {
    let site = Site::with(&[
        row("one", &[wrong()]),
        row("two", &[wrong()]),
        row("other", &[ice("f")]),
    ]);
    let mut screen = Screen::open(&site, "results", &[]);
    screen.wait_for("1 of 3");
    screen.send("/wrong\rj\x1a");
    eventually("a suspension", || {
        screen.was_given_back() && screen.is_stopped()
    });
    screen.signal(Signal::CONT);
    screen.wait_for("2 of 2");
    screen.signal(Signal::TERM);
    assert!(screen.exits() && screen.was_given_back());
    Screen::open(&site, "results", &[]).wait_for("> wrong-answer  GCC          1 new       two");
}

#[test]
fn it_honours_no_color_the_locale_and_the_users_keymap() {
    let site = Site::with(&[row(
        "é\x1b]52;c;aGk=\x07",
        &[wrong(), json!({"gpu": "H100"})],
    )]);
    site.write(
        ".home/.config/offtriage/keymap.toml",
        "L = 'none'\n'ctrl-x l' = 'legal'\n",
    );
    let mut screen = Screen::open(&site, "results", &[("NO_COLOR", "1"), ("LANG", "C")]);
    screen.wait_for("[x]");
    screen.wait_for("Ctrl-x l legal");
    screen.send("\x18l");
    screen.wait_for("1 legal");
    assert!(
        screen.raw().is_ascii() && !screen.raw().contains("38;") && !screen.raw().contains("]52")
    );
}

#[test]
fn the_demo_needs_no_file_and_its_rows_arrive_live() {
    let site = Site::new();
    let mut screen = Screen::open(
        &site,
        "--demo",
        &[("TMPDIR", &site.path("").to_string_lossy())],
    );
    screen.wait_for("H200");
    screen.send("q");
    assert!(screen.exits());
    assert_eq!(
        std::fs::read_dir(site.path("")).map(Iterator::count).ok(),
        Some(1)
    );
}

#[test]
fn an_edited_rule_applies_at_once_and_a_bad_one_keeps_the_last() {
    let site = Site::with(&[row("a", &[ice("f")])]);
    let screen = Screen::open(&site, "results", &[]);
    screen.wait_for("1 finding");
    let rule = "[[rule]]\nname = 'mine'\ncontains = ['compiler error']\npattern = '.'\nrank = 'crash'\noutcome = 'ice'\nkind = 'cause'\ntitle = 'our own title'\n";
    site.write(".offtriage/rules/site.toml", rule);
    screen.wait_for("our own title");
    site.write(".offtriage/rules/site.toml", rule.replace("'.'", "'('"));
    screen.wait_for("1 problem");
    screen.wait_for("our own title");
}
