//! The header, and the footer with its hints, prompts and messages.

use super::Canvas;
use crate::{
    rerun::Phase,
    text,
    tui::{App, action::Action, detail::Tab, overlay::Overlay},
    view::{Line, Role},
};
use ratatui::layout::Rect;
use tui_input::Input;

pub fn draw(canvas: &mut Canvas) {
    let (app, whole) = (canvas.app, canvas.buffer.area);
    let width = usize::from(whole.width);
    canvas.put(whole, 0, &header(app, width));
    let said = app
        .status
        .as_ref()
        .map(|(role, words)| Line::new(*role, format!(" {words}")));
    let mut lines: Vec<Line> = match app.overlays.last() {
        Some(Overlay::Prompt(prompt)) => {
            let mistake = app
                .list
                .filter_mistake
                .as_ref()
                .filter(|_| prompt.on_change.is_some())
                .map(|mistake| Line::new(Role::Warning, format!(" {mistake}")));
            // A question gets a line of its own.
            let (question, label) = if prompt.label.len() * 2 > width {
                (
                    Some(Line::new(Role::Heading, format!(" {}", prompt.label))),
                    "",
                )
            } else {
                (None, prompt.label.as_str())
            };
            said.or(mistake)
                .or(question)
                .iter()
                .flat_map(|line| line.wrap(width))
                .chain([field(label, &prompt.input, width)])
                .collect()
        }
        Some(Overlay::Menu(menu)) => {
            vec![field("Type to narrow, Enter to choose", &menu.input, width)]
        }
        Some(Overlay::Approval(..)) if said.is_none() => vec![
            Line::new(Role::Warning, " Run this? ")
                .with(Role::Key, "y")
                .with(Role::Plain, " yes  ")
                .with(Role::Key, "n")
                .with(Role::Plain, " no"),
        ],
        _ => said.map_or_else(|| vec![hints(app, width)], |line| line.wrap(width)),
    };
    lines.drain(
        ..lines
            .len()
            .saturating_sub(usize::from(whole.height / 3).max(1)),
    );
    let height = (lines.len() as u16).min(whole.height);
    let area = Rect {
        y: whole.height - height,
        height,
        ..whole
    };
    canvas.clear(area);
    canvas.put_all(area, &lines);
}

fn header(app: &App, width: usize) -> Line {
    let (counts, options) = (&app.counts, &app.context.options);
    let name = |path: &std::path::PathBuf| {
        text::clip(
            &path
                .file_name()
                .unwrap_or(path.as_os_str())
                .to_string_lossy(),
            16,
        )
        .into_owned()
    };
    let active = app
        .jobs
        .iter()
        .filter(|job| job.phase < Phase::Done)
        .count();
    // Each with how much it matters: the least go first when there is no room.
    let mut parts: Vec<(u8, Role, String)> = [
        Some((0, Role::Heading, "offtriage".into())),
        options.paths.first().map(|path| {
            (
                3,
                Role::Plain,
                name(path) + if options.paths.len() > 1 { "…" } else { "" },
            )
        }),
        options
            .baseline
            .as_ref()
            .map(|path| (6, Role::Accent, format!("vs {}", name(path)))),
        Some(
            app.loading
                .map_or((1, Role::Correct, "live".into()), |percent| {
                    (9, Role::Warning, format!("reading {percent}%"))
                }),
        ),
        Some((2, Role::Plain, text::count(counts.runs, "run"))),
        Some((4, Role::Plain, text::count(counts.findings, "finding"))),
        Some((
            7,
            Role::Plain,
            format!("{} to review", text::thousands(counts.to_review)),
        )),
        (counts.setup > 0).then(|| (5, Role::Unknown, format!("{} set-up", counts.setup))),
        (counts.problems > 0).then(|| {
            (
                8,
                Role::Warning,
                format!(
                    "{} {}",
                    app.key(Action::Problems),
                    text::count(counts.problems, "problem")
                ),
            )
        }),
        (active > 0).then(|| {
            (
                8,
                Role::Accent,
                format!("{} {}", app.key(Action::Jobs), text::count(active, "job")),
            )
        }),
    ]
    .into_iter()
    .flatten()
    .collect();
    let help = Line::new(Role::Key, app.key(Action::Help)).with(Role::Dim, " help ");
    loop {
        let line = parts
            .iter()
            .fold(Line::default(), |line, (_, role, words)| {
                line.with(*role, format!(" {words} "))
            });
        match parts.iter().enumerate().min_by_key(|(_, part)| part.0) {
            Some((least, _)) if line.width() + help.width() > width => _ = parts.remove(least),
            _ => return line.padded(width.saturating_sub(help.width())).then(help),
        }
    }
}

fn field(label: &str, input: &Input, width: usize) -> Line {
    let line = Line::new(
        Role::Heading,
        format!(" {label}{} ", if label.is_empty() { ">" } else { ":" }),
    );
    let letters: Vec<char> = input.value().chars().chain([' ']).collect();
    let (cursor, start) = (
        input.cursor(),
        (input.cursor() + 2)
            .saturating_sub(width.saturating_sub(line.width()))
            .min(input.cursor()),
    );
    let piece = |range: std::ops::Range<usize>| letters[range].iter().collect::<String>();
    line.with(Role::Plain, piece(start..cursor))
        .with(Role::Selected, piece(cursor..cursor + 1))
        .with(Role::Plain, piece(cursor + 1..letters.len()))
}

/// From the live keymap, as many as fit.
fn hints(app: &App, width: usize) -> Line {
    use Action::*;
    let reads_text = app.in_detail && app.detail.wanted.tab != Tab::Matrix;
    let wanted: &[(Action, &str)] = match app.overlays.last() {
        Some(Overlay::Diff(_)) => &[
            (Toggle, "raw or normalised"),
            (Next, "next change"),
            (Previous, "previous"),
            (Filter, "search"),
            (Back, "back"),
        ],
        Some(Overlay::Export(_)) => &[
            (OtherPane, "checklist"),
            (Save, "save"),
            (Copy, "copy"),
            (CopyCommands, "link"),
            (Edit, "edit"),
            (Format, "format"),
            (Reported, "reported"),
            (Back, "back"),
        ],
        Some(Overlay::Jobs(_)) => &[
            (StepIn, "output"),
            (Cancel, "cancel"),
            (CancelAll, "cancel all"),
            (Keep, "keep folder"),
            (Shell, "shell"),
            (Back, "back"),
        ],
        Some(Overlay::Overview(..)) => &[(StepIn, "list this cell's findings"), (Back, "back")],
        Some(_) => &[(Filter, "search"), (Next, "next"), (Back, "back")],
        None if app.list.rows.is_empty() => &[
            (Filter, "filter"),
            (Views, "views"),
            (Overview, "overview"),
            (Problems, "problems"),
            (Quit, "quit"),
        ],
        None if !app.list.picked.is_empty() => &[
            (Legal, "legal"),
            (Disputed, "disputed"),
            (Fixed, "fixed"),
            (Merge, "merge"),
            (Diff, "diff"),
            (Rerun, "rerun"),
            (Export, "export"),
            (Back, "unselect"),
        ],
        None if reads_text => &[
            (Filter, "search"),
            (Next, "next"),
            (NextTab, "next tab"),
            (Legal, "legal"),
            (Disputed, "disputed"),
            (Copy, "recipe"),
            (Back, "back"),
        ],
        None => &[
            (Legal, "legal"),
            (Disputed, "disputed"),
            (Fixed, "fixed"),
            (Next, "next"),
            (Diff, "diff"),
            (Rerun, "rerun"),
            (Copy, "recipe"),
            (Export, "export"),
            (Filter, "filter"),
            (Views, "views"),
            (Overview, "overview"),
            (RerunMenu, "confirm and more"),
            (Select, "select"),
            (Undo, "undo"),
            (Palette, "commands"),
            (Quit, "quit"),
        ],
    };
    let hints = wanted.iter().filter_map(|(action, words)| {
        Some(
            Line::new(Role::Key, format!(" {}", app.keymap.keys(*action).next()?))
                .with(Role::Dim, format!(" {words}")),
        )
    });
    let hints: Vec<_> = hints.collect();
    // One space between hints where two would push one of the first nine off.
    let gap = if hints
        .iter()
        .take(9)
        .map(|hint| hint.width() + 1)
        .sum::<usize>()
        <= width + 1
    {
        " "
    } else {
        ""
    };
    hints.into_iter().fold(Line::default(), |line, hint| {
        if line.width() + hint.width() <= width {
            line.then(hint).with(Role::Plain, gap)
        } else {
            line
        }
    })
}
