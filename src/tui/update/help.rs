//! Help, the palette, and the list of problems.

use super::show_text;
use crate::{
    findings::Triage,
    tui::{
        App,
        action::Action,
        hints, layout,
        panes::{MenuChoice, MenuItem},
    },
    view::{self, Role},
};

const LIST_HELP: &str = "\
bug? is our guess. bug is shown by a crash or by experiments. ✓ bug is what a person has decided.
• has arrived since you opened this. [3] is a family of three findings, which one verdict covers.";

const FILTER_HELP: &str = "\
Words match titles, programs and messages, and loosely if nothing has them as spelt.
compiler:gcc  gpu:h100  outcome:ice,crash  lang:fortran  model:openacc  change:new
diagnosis:bug,unexplained  feature:tile  family:ID
is: legal, disputed, invalid, unreviewed, open, reported, fixed, regressed, ignored, new, stale, accepted \
or host-only
A leading - negates: -is:legal. Quotes keep spaces: compiler:\"GCC 12\".";

pub fn show_help(app: &mut App) {
    let mut page = hints::help(app, layout::overlay_size(app).width);

    page.heading("In the list");
    page.text(Role::Plain, LIST_HELP);
    page.heading("Filters");
    page.text(Role::Plain, FILTER_HELP);
    show_text(app, "Help", page);
}

pub fn choose_action(app: &mut App, title: &'static str, actions: &[Action]) {
    let items = actions.iter().map(|&action| MenuItem {
        line: app.style.action_line(action),
        choice: MenuChoice::Act(action),
    });
    app.choose(title, items.collect());
}

pub fn show_problems(app: &mut App, triage: &Triage) {
    let mut page = view::problems(triage, app.settings_problems().cloned().collect());
    if page.is_empty() {
        let all_well = "Everything was read, and every mark finds its finding.";
        page.text(Role::Dim, all_well);
    }
    show_text(app, "Problems", page);
}
