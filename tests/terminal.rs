//! The binary in a pseudo-terminal.

mod common;

use common::*;
use rustix::process::Signal;

const CTRL_X: &str = "\x18";
const CTRL_Z: &str = "\x1a";

#[test]
fn it_follows_the_files_and_the_selection_follows_its_finding() {
    let site = Site::new();
    site.write("results/.keep", "");
    let mut screen = Screen::open(&site, "results");
    screen.wait_for("Waiting for results");

    site.append("results/a.jsonl", &[wrong("middle")]);
    screen.wait_for("> GCC   middle");

    site.append("results/deep/er/b.jsonl", &[wrong("above")]);
    screen.wait_for("•GCC   above");
    screen.wait_for("1 unread");
    screen.send("L");
    screen.wait_for("✓ legal");
    assert_eq!(site.field("middle results", "legality"), "legal");

    site.as_user("bob", "mark above disputed results");
    screen.wait_for("✓ disputed");

    // The selected finding goes away, and the key must not reach its neighbour.
    site.write("results/a.jsonl", "");
    screen.wait_for(" 1 run ");
    screen.send("L");
    screen.wait_for("No finding is selected");

    screen.send("q");
    screen.assert_exits_well();
    screen.assert_terminal_restored();
}

#[test]
fn a_build_is_captured_from_the_screen() {
    let site = Site::new();
    site.write("results/.keep", "");
    site.write("t.c", "int main(void) { return missing; }\n");
    let mut screen = Screen::open(&site, "results");
    screen.wait_for("Waiting for results");

    screen.send("xcapture\r");
    screen.wait_for("Build to capture");
    screen.send("\x15gcc -c t.c\r");
    screen.wait_for("Press Enter to go back");

    screen.send("\r");
    screen.wait_for("1 left to review");
    screen.wait_for("undeclared");
}

#[test]
fn a_recipe_goes_to_the_terminals_clipboard_and_to_a_file() {
    let site = Site::with_program("return 1;", failing_on_host());
    let mut screen = Screen::open(&site, "results");
    screen.wait_for("t: wrong answer");

    screen.send("y");
    screen.wait_for("sent to the terminal");

    let id = site.first_finding_id();
    let saved = site.read(&format!(".home/.local/share/offtriage/{id}.sh"));
    assert_eq!(saved, site.ok("recipe t"));
    assert_contains(&screen.raw(), "\x1b]52;c;");
}

#[test]
fn a_draft_opens_in_the_editor_and_is_then_marked_reported() {
    let site = Site::with_program("return 1;", failing_on_host());
    let mut screen = Screen::open_with(&site, "results", &["EDITOR=sed -i 1iEdited"]);
    screen.wait_for("t: wrong answer");

    screen.send("eE\r");
    let draft = site.path(&format!("report-{}/draft.txt", site.first_finding_id()));
    eventually("the edit", || {
        let text = std::fs::read_to_string(&draft).unwrap_or_default();
        text.starts_with("Edited\nSummary")
    });

    screen.wait_for("Once it is filed");
    screen.send("RPR 1234\r");
    screen.wait_for("reported as PR 1234");
}

#[test]
fn a_rerun_can_be_cancelled_and_ends_with_the_connection() {
    let body = r#"puts("alive"); fflush(stdout); fork(); for (;;) sleep(1);"#;
    let site = Site::with_program(body, failing_on_host());
    let mut screen = Screen::open(&site, "results");
    screen.wait_for("t: wrong answer");

    start_and_watch_rerun(&site, &mut screen);
    screen.send("c");
    screen.wait_for("1 of 1 finished");
    screen.send("J");

    start_and_watch_rerun(&site, &mut screen);
    screen.signal(Signal::HUP);
    screen.assert_exits_well();
    assert!(site.job_processes().is_empty());
}

fn start_and_watch_rerun(site: &Site, screen: &mut Screen) {
    screen.send("r");
    screen.wait_for("Run this?");
    assert!(site.job_processes().is_empty());

    screen.send("y");
    screen.wait_for("1 job ");

    screen.send("J");
    screen.wait_for("running");
    screen.wait_for("alive");
}

#[test]
fn a_rerun_comes_back_through_the_watcher() {
    let site = Site::with_program(r#"puts("RESULT check=fail");"#, failing_on_host());
    let mut screen = Screen::open(&site, "results");
    screen.wait_for("fails in 1 of 1 run");

    screen.send("r");
    screen.wait_for("Run this?");
    screen.send("y");

    screen.wait_for("same-failure");
    screen.wait_for("fails in 2 of 2 runs");
}

#[test]
fn it_gives_the_terminal_back_and_resumes_where_it_was() {
    let site = Site::with(&[wrong("one"), wrong("two"), ice("other", "f")]);
    let mut screen = Screen::open(&site, "results");
    screen.wait_for("1 of 3");

    screen.send("/wrong\rj");
    screen.send(CTRL_Z);
    screen.wait_until_suspended();
    screen.assert_terminal_restored();

    screen.signal(Signal::CONT);
    screen.wait_for("2 of 2");

    screen.signal(Signal::TERM);
    screen.assert_exits_well();
    screen.assert_terminal_restored();

    let next_day = Screen::open(&site, "results");
    next_day.wait_for("> GCC   two");
}

#[test]
fn it_honours_no_color_the_locale_and_the_users_keymap() {
    let site = Site::with(&[wrong("é\x1b]52;c;aGk=\x07")]);
    let keymap = "b = 'none'\n'ctrl-x l' = 'bug'\n";
    site.write(".home/.config/offtriage/keymap.toml", keymap);

    let mut screen = Screen::open_with(&site, "results", &["NO_COLOR=1", "LANG=C"]);
    screen.wait_for("[x]");
    screen.wait_for("Ctrl-x l bug");

    screen.send(CTRL_X);
    screen.send("l");
    screen.wait_for("+ bug");

    let sets_colour = "38;";
    let sets_clipboard = "]52";
    let written = screen.raw();
    assert!(written.is_ascii());
    assert_lacks(&written, sets_colour);
    assert_lacks(&written, sets_clipboard);
}

#[test]
fn the_demo_needs_no_file_and_leaves_none() {
    let site = Site::new();
    let temporary = format!("TMPDIR={}", site.root().display());
    let mut screen = Screen::open_with(&site, "--demo", &[&temporary]);
    screen.wait_for("left to review");
    screen.send("U");
    screen.wait_for("Features of ");
    screen.wait_for("OpenMP 4.5");

    screen.send("qq");
    screen.assert_exits_well();

    // Only the site's own state folder is there.
    assert_eq!(site.count_entries("."), 1);
}

#[test]
fn an_edited_rule_applies_at_once_and_a_bad_edit_keeps_the_last_good_one() {
    let site = Site::with(&[ice("a", "f")]);
    let screen = Screen::open(&site, "results");
    screen.wait_for("1 left to review");

    let rule = "
        [[rule]]
        name = 'mine'
        contains = ['compiler error']
        pattern = '.'
        rank = 'crash'
        outcome = 'ice'
        kind = 'cause'
        title = 'our own title'";
    site.write(".offtriage/rules/site.toml", rule);
    screen.wait_for("our own title");

    site.write(".offtriage/rules/site.toml", rule.replace("'.'", "'('"));
    screen.wait_for("1 problem");
    screen.wait_for("our own title");
}
