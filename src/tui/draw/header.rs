//! The top line: what is open, how much it holds, and what needs attention.

use super::Canvas;
use crate::{
    text,
    tui::{App, action::Action},
    view::{self, Line, Role},
};
use itertools::Itertools;
use std::path::Path;

const LONGEST_FOLDER_NAME: usize = 16;

/// When there is no room, the parts go in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Importance {
    OwnName,
    Live,
    Runs,
    Folder,
    SetupProblems,
    Baseline,
    Changes,
    ToReview,
    NeedsAttention,
    Reading,
}

struct HeaderPart {
    importance: Importance,
    line: Line,
}

pub fn draw(canvas: &mut Canvas, app: &App) {
    let help = Line::new(Role::Key, app.key(Action::Help)).with(Role::Dim, " help ");
    let room = usize::from(app.screen.width).saturating_sub(help.width());

    let mut parts = about_source(app);
    parts.extend(about_content(app));
    while parts.iter().map(|part| part.line.width()).sum::<usize>() > room
        && let Some(least) = parts.iter().position_min_by_key(|part| part.importance)
    {
        parts.remove(least);
    }

    let mut line = Line::default();
    for part in parts {
        line.append(part.line);
    }
    canvas.put(app.screen, 0, &line.padded(room).then(help));
}

fn about_source(app: &App) -> Vec<HeaderPart> {
    let options = &app.context.options;
    let mut parts = vec![part(Importance::OwnName, Role::Heading, "offtriage")];

    if let Some(path) = options.paths.first() {
        let mut name = folder_name(path);
        if options.paths.len() > 1 {
            name.push('…');
        }
        parts.push(part(Importance::Folder, Role::Plain, &name));
    }
    if let Some(path) = &options.baseline {
        let words = format!("vs {}", folder_name(path));
        parts.push(part(Importance::Baseline, Role::Accent, &words));
    }

    if let Some(percent) = app.loading {
        let words = format!("reading {percent}%");
        parts.push(part(Importance::Reading, Role::Warning, &words));
    } else if !app.has_diagnoses {
        parts.push(part(Importance::Reading, Role::Warning, "diagnosing"));
    } else {
        parts.push(part(Importance::Live, Role::Correct, "live"));
    }
    parts
}

fn about_content(app: &App) -> Vec<HeaderPart> {
    let totals = &app.totals;
    let runs = text::count(totals.runs, "run");
    let mut parts = vec![part(Importance::Runs, Role::Plain, &runs)];

    if app.has_diagnoses && app.loading.is_none() {
        parts.push(part(
            Importance::ToReview,
            Role::Heading,
            &view::left_to_review(totals.left_to_review),
        ));
    }

    if app.list.unread.count() > 0 {
        let words = format!("• {} unread", text::thousands(app.list.unread.count()));
        parts.push(part(Importance::NeedsAttention, Role::Accent, &words));
    }

    if app.context.options.baseline.is_some() {
        let line = Line::new(Role::Key, format!(" {} ", app.key(Action::Views)))
            .with(
                Role::Fails,
                format!("{} regressed", text::thousands(totals.regressed)),
            )
            .with(
                Role::Correct,
                format!(" {} fixed ", text::thousands(totals.fixed)),
            );
        parts.push(HeaderPart {
            importance: Importance::Changes,
            line,
        });
    }

    if totals.setup_problems > 0 {
        let words = format!("{} set-up", totals.setup_problems);
        parts.push(part(Importance::SetupProblems, Role::Unknown, &words));
    }
    if totals.unexpected_passes > 0 {
        let key = app.key(Action::Overview);
        let words = format!("{key} {} now passing", totals.unexpected_passes);
        parts.push(part(Importance::SetupProblems, Role::Correct, &words));
    }
    if totals.problems > 0 {
        let problems = text::count(totals.problems, "problem");
        let words = format!("{} {problems}", app.key(Action::Problems));
        parts.push(part(Importance::NeedsAttention, Role::Warning, &words));
    }

    let unfinished = app.jobs.iter().filter(|job| !job.is_over()).count();
    if unfinished > 0 {
        let jobs = text::count(unfinished, "job");
        let words = format!("{} {jobs}", app.key(Action::Jobs));
        parts.push(part(Importance::NeedsAttention, Role::Accent, &words));
    }

    for kind in app.long_work.keys() {
        let words = format!(
            "{} {}…",
            app.key(kind.action()),
            kind.title().to_lowercase()
        );
        parts.push(part(Importance::NeedsAttention, Role::Accent, &words));
    }

    parts
}

fn part(importance: Importance, role: Role, words: &str) -> HeaderPart {
    HeaderPart {
        importance,
        line: Line::new(role, format!(" {words} ")),
    }
}

fn folder_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or(path.as_os_str());
    text::clip(&name.to_string_lossy(), LONGEST_FOLDER_NAME).into_owned()
}
