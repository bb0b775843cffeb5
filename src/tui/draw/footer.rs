//! The bottom line: a field, or else hints. A notice goes above them, or over the title of the list.

use super::Canvas;
use crate::{
    tui::{
        App, hints,
        layout::PaneLayout,
        panes::{Overlay, Prompt, Purpose},
    },
    view::{Line, Role},
};
use ratatui::layout::Rect;
use tui_input::Input;

const MENU_LABEL: &str = "Type to narrow, Enter to choose:";

pub fn draw(canvas: &mut Canvas, app: &App) {
    let screen = app.screen;
    let mut notice = notice(app);

    // Over the title it hides nothing that the next decision needs.
    let title = PaneLayout::of(app).list;
    let title = Rect {
        height: title.height.min(1),
        ..title
    };
    if app.overlays.is_empty()
        && let Some(line) = notice.take_if(|line| line.width() <= title.width.into())
    {
        canvas.clear(title);
        canvas.put(title, 0, &line);
    }

    let lines = lines(app, notice, screen.width.into());

    // It takes a third of the screen at most, and its last lines matter most.
    let most = (screen.height / 3).max(1);
    let lines = &lines[lines.len().saturating_sub(most.into())..];

    let height = (lines.len() as u16).min(screen.height);
    let area = Rect {
        y: screen.height - height,
        height,
        ..screen
    };
    canvas.clear(area);
    canvas.put_all(area, lines);
}

fn lines(app: &App, notice: Option<Line>, width: usize) -> Vec<Line> {
    match (app.overlays.last(), notice) {
        (Some(Overlay::Prompt(prompt)), _) => prompt_lines(app, prompt, width),
        (Some(Overlay::Menu(menu)), _) => vec![field(MENU_LABEL, &menu.input, width)],
        (Some(Overlay::Approval(_)), Some(notice)) => notice.wrap(width),
        (Some(Overlay::Approval(pane)), None) => vec![approval_question(pane.question())],
        (_, notice) => {
            let mut lines = notice.map(|notice| notice.wrap(width)).unwrap_or_default();
            lines.push(hints::footer(app, width));
            lines
        }
    }
}

fn notice(app: &App) -> Option<Line> {
    let notice = app.notice.as_ref()?;
    Some(Line::new(notice.role, format!(" {}", notice.text)))
}

fn approval_question(question: &str) -> Line {
    Line::new(Role::Warning, format!(" {question} "))
        .with(Role::Key, "y")
        .with(Role::Plain, " yes  ")
        .with(Role::Key, "n")
        .with(Role::Plain, " no")
}

fn prompt_lines(app: &App, prompt: &Prompt, width: usize) -> Vec<Line> {
    let mut above = None;
    let mut label = format!("{}:", prompt.label);

    // A label that would take half of the row gets a row of its own.
    if prompt.label.len() * 2 > width {
        above = Some(Line::new(Role::Heading, format!(" {}", prompt.label)));
        label = ">".into();
    }
    if matches!(prompt.purpose, Purpose::Filter { .. })
        && let Some(mistake) = &app.list.filter_mistake
    {
        above = Some(Line::new(Role::Warning, format!(" {mistake}")));
    }

    let mut lines = Vec::new();
    if let Some(line) = notice(app).or(above) {
        lines = line.wrap(width);
    }
    lines.push(field(&label, &prompt.input, width));
    lines
}

/// A long text scrolls, to keep its cursor in view.
fn field(label: &str, input: &Input, width: usize) -> Line {
    let line = Line::new(Role::Heading, format!(" {label} "));
    let room = width.saturating_sub(line.width());

    // The cursor may be past the last letter, and one more column stays free after it.
    let letters: Vec<char> = input.value().chars().chain([' ']).collect();
    let cursor = input.cursor();
    let start = (cursor + 2).saturating_sub(room).min(cursor);

    line.with(Role::Plain, String::from_iter(&letters[start..cursor]))
        .with(Role::Selected, letters[cursor].to_string())
        .with(Role::Plain, String::from_iter(&letters[cursor + 1..]))
}
