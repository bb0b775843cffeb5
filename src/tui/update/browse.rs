//! The actions that step in and out, and that choose what the list shows.

use super::ask_to_search;
use crate::{
    findings::{self, Focus, ProgramVariant, Query, SHORT_ID, Sort, Triage, View},
    text,
    tui::{
        App,
        action::Action,
        app::Pane,
        effect::Effect,
        movement::Direction,
        panes::{Cursor, Folding, MenuChoice, MenuItem, Overlay, OverviewPane, Purpose, Tab},
    },
    view::{Line, Role},
};
use anyhow::{Context, Result, ensure};
use strum::VariantArray;

const VIEW_NAME_WIDTH: usize = 22;

pub fn act(app: &mut App, triage: &Triage, action: Action) -> Result<()> {
    match action {
        Action::OtherPane => switch_pane(app),
        Action::StepIn => step_in(app, triage)?,
        Action::Back => step_back(app, triage),
        Action::Filter if app.is_reading_tab() => ask_to_search(app),
        Action::Filter => ask_for_filter(app),
        Action::Next => go_to_unreviewed(app, Direction::Forward)?,
        Action::Previous => go_to_unreviewed(app, Direction::Backward)?,
        Action::Views => choose_view(app, triage),
        Action::SaveFilter => ask_for_filter_name(app)?,
        Action::Sort => choose_sort(app),
        Action::Fold => switch_folding(app, triage, Folding::BySignature, Folding::ByFamily),
        Action::Families => switch_folding(app, triage, Folding::ByFamily, Folding::None),
        Action::Select => {
            let row = app.list.current_row.context("No finding is selected.")?;
            app.list.toggle(row..row + 1);
            app.list.go_to(row + 1);
        }
        Action::SelectAll => app.list.toggle(0..app.list.rows.len()),
        Action::Overview => {
            let pane = OverviewPane::new(findings::overview(triage));
            app.overlays.push(Overlay::Overview(pane));
        }
        Action::Features => app.overlays.push(Overlay::Features(Box::default())),
        Action::CanUseCode => ask_for_sources(app),
        Action::ReviewPage => app.ask("Write the review to", "review.html", Purpose::ReviewFile),
        Action::Baseline => ask_for_baseline(app),
        Action::Quit => quit(app),
        _ => {}
    }
    Ok(())
}

pub fn show_list(app: &mut App, triage: &Triage, view: View, filter: &str) {
    app.active_pane = Pane::List;
    app.list.view = view;
    app.list.set_filter(filter);
    app.list.rebuild(triage, Cursor::GoesToTop);
}

/// Like `show_list`, with the cursor on the first row.
pub fn show_view(app: &mut App, triage: &Triage, view: View, filter: &str) {
    app.list.current_id = None;
    show_list(app, triage, view, filter);
}

pub fn act_on_overview(app: &mut App, triage: &Triage, action: Action) {
    let Some(Overlay::Overview(pane)) = app.overlays.last_mut() else {
        return;
    };
    pane.act(action);

    if action == Action::Overview {
        app.overlays.pop();
    } else if action == Action::StepIn
        && let Some(cell) = pane.overview.at(pane.cursor)
    {
        let has_only_setup_problems = cell.findings == 0 && cell.counts.environment > 0;
        let view = if has_only_setup_problems {
            View::Setup
        } else {
            View::All
        };
        let toolchain = pane.overview.toolchain(cell);
        let target = &pane.overview.column(cell).target;
        let filter = format!("compiler:\"{toolchain}\" gpu:\"{target}\"");

        app.overlays.pop();
        show_list(app, triage, view, &filter);
    }
}

/// A menu of the current finding's programs.
pub fn choose_program(
    app: &mut App,
    title: &'static str,
    choice_for: impl Fn(&ProgramVariant) -> MenuChoice,
) -> Result<()> {
    let mut items = Vec::new();
    for program in &app.detail.current()?.summary.programs {
        let mut line = Line::new(Role::Plain, &program.name);
        match program.variant.as_deref() {
            Some("") => line.push(Role::Plain, " (as given)"),
            Some(variant) => line.push(Role::Plain, format!(" ({variant})")),
            None => {}
        }
        line.push(Role::Dim, format!("  {}", program.legality));

        items.push(MenuItem {
            line,
            choice: choice_for(program),
        });
    }

    app.choose(title, items);
    Ok(())
}

/// The key for a folding that is in force leads to `otherwise`.
fn switch_folding(app: &mut App, triage: &Triage, wanted: Folding, otherwise: Folding) {
    app.list.folding = if app.list.folding == wanted {
        otherwise
    } else {
        wanted
    };
    app.list.rebuild(triage, Cursor::GoesToTop);
}

fn switch_pane(app: &mut App) {
    if app.active_pane == Pane::List && app.list.current().is_some() {
        app.active_pane = Pane::Detail;
    } else {
        app.active_pane = Pane::List;
    }
}

fn step_in(app: &mut App, triage: &Triage) -> Result<()> {
    let row = app.list.row().context("No finding is selected.")?;

    if app.active_pane == Pane::List && row.is_fold() {
        let term = if app.list.shows_families() {
            format!("family:{}", row.first().family_id())
        } else {
            format!("signature:{}", &row.first().signatures[0].id[..SHORT_ID])
        };
        let filter = format!("{} {term}", app.list.filter);

        app.list.look_inside();
        show_list(app, triage, app.list.view, filter.trim());
    } else if app.active_pane == Pane::List {
        app.active_pane = Pane::Detail;
    } else if !app.detail.shows_text() {
        step_into_matrix(app)?;
    }
    Ok(())
}

fn step_into_matrix(app: &mut App) -> Result<()> {
    if app.detail.current()?.summary.programs.len() > 1 {
        return choose_program(app, "Narrow the matrix to", |program| {
            MenuChoice::Narrow(program.focus())
        });
    }

    app.detail.wanted.tab = Tab::Runs;
    Ok(())
}

/// Each press of Esc undoes one step.
fn step_back(app: &mut App, triage: &Triage) {
    if app.detail.reader.search.is_some() {
        app.detail.reader.search = None;
    } else if app.detail.wanted.focus != Focus::default() {
        app.detail.wanted.focus = Focus::default();
    } else if app.active_pane == Pane::Detail {
        app.active_pane = Pane::List;
    } else if app.pinned.is_some() {
        app.pinned = None;
    } else if app.list.has_selection() {
        app.list.selected_ids.clear();
    } else if app.detail.shows_text() {
        app.detail.wanted.tab = Tab::Matrix;
    } else {
        widen_list(app, triage);
    }
}

/// Leaves the fold, or else clears the filter, or else leaves the view.
fn widen_list(app: &mut App, triage: &Triage) {
    let view = if app.list.filter.is_empty() {
        View::All
    } else {
        app.list.view
    };

    if let Some(outside) = app.list.outside_fold.take() {
        app.list.folding = outside.folding;
        show_list(app, triage, view, &outside.filter);
    } else {
        show_list(app, triage, view, "");
    }
}

fn go_to_unreviewed(app: &mut App, direction: Direction) -> Result<()> {
    let row = app
        .list
        .find_unreviewed(direction)
        .context("Nothing in this list is left to review.")?;
    app.list.go_to(row);
    Ok(())
}

fn ask_for_filter(app: &mut App) {
    let filter = app.list.filter.clone();
    let before = filter.clone();
    app.ask("Filter", &filter, Purpose::Filter { before });
}

fn ask_for_filter_name(app: &mut App) -> Result<()> {
    let key = app.key(Action::Filter);
    ensure!(
        !app.list.filter.is_empty(),
        "There is no filter to save: {key} sets one."
    );

    app.ask("Save the filter as", "", Purpose::FilterName);
    Ok(())
}

pub fn ask_for_sources(app: &mut App) {
    app.ask("The application's sources", "", Purpose::ApplicationSources);
}

fn ask_for_baseline(app: &mut App) {
    let path = app.context.options.baseline.clone().unwrap_or_default();
    let label = "Baseline (a path; empty for none)";
    app.ask(label, &path.to_string_lossy(), Purpose::Baseline);
}

fn choose_sort(app: &mut App) {
    let items = Sort::VARIANTS.iter().map(|&sort| MenuItem {
        line: Line::new(Role::Plain, sort.to_string()),
        choice: MenuChoice::Sort(sort),
    });
    app.choose("Sort by", items.collect());
}

fn choose_view(app: &mut App, triage: &Triage) {
    let counted = |name: &str, count: String| {
        Line::new(Role::Plain, text::pad(name, VIEW_NAME_WIDTH)).with(Role::Accent, count)
    };

    let mut items = Vec::new();
    for &view in View::VARIANTS {
        let name = if view == View::All {
            "All findings"
        } else {
            view.name()
        };
        let count = match view {
            View::ToReview => format!("{} left", text::thousands(app.totals.left_to_review)),
            View::Setup => text::thousands(app.totals.setup_problems),
            _ => text::count(findings::count(triage, view), "finding"),
        };

        let mut line = counted(name, count);
        if view == View::Regressions && !triage.has_baseline() {
            line.push(
                Role::Dim,
                format!(
                    "  {} chooses a baseline to compare with",
                    app.key(Action::Baseline)
                ),
            );
        }

        items.push(MenuItem {
            line,
            choice: MenuChoice::List {
                view,
                filter: String::new(),
            },
        });
    }

    let of_settings = &app.context.settings.filters;
    for (name, filter) in of_settings.iter().chain(&app.memory.filters) {
        let count = match Query::parse(filter) {
            Ok(query) => findings::list(triage, View::All, &query, Sort::default()).len(),
            Err(_) => 0,
        };
        items.push(MenuItem {
            line: counted(name, text::count(count, "finding"))
                .with(Role::Dim, format!("  {filter}")),
            choice: MenuChoice::List {
                view: View::All,
                filter: filter.clone(),
            },
        });
    }
    app.choose("Views", items);
}

fn quit(app: &mut App) {
    if app.jobs.iter().all(|job| job.is_over()) && app.long_work.is_empty() {
        app.effects.push(Effect::Quit);
    } else {
        let question = "Jobs are running. Cancel them and quit? (y/n)";
        app.ask(question, "", Purpose::ConfirmQuit);
    }
}
