//! Turns key presses into actions or typed text.
//!
//! A key may be typed ahead of something that it depends on, such as the finding that the key
//! before it moved to. It then waits, so that fast typing does just what slow typing does.

use super::{approval, arrivals::request_detail, replies};
use crate::{
    campaign::Campaign,
    text,
    tui::{
        App,
        action::Action,
        app::Pane,
        effect::Effect,
        keymap::Press,
        layout::{self, PaneLayout},
        movement,
        panes::Overlay,
    },
};
use anyhow::Result;
use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use std::mem;
use tui_input::backend::crossterm::EventHandler;

/// In characters.
const LONGEST_PASTE: usize = 4000;

const MENU_PAGE: usize = 10;

pub fn press(app: &mut App, key: KeyEvent) {
    // This one key never waits.
    if app.style.keymap.action(&[key.into()]) == Some(Action::QuitNow) {
        app.effects.push(Effect::Quit);
    } else {
        app.keys.waiting.push_back(key);
    }
}

/// Pasted text goes into a field, and is never taken for commands.
pub fn paste(app: &mut App, pasted: &str) {
    if app.overlays.last().is_some_and(Overlay::has_field) {
        for letter in text::one_line(pasted).chars().take(LONGEST_PASTE) {
            app.keys.waiting.push_back(KeyCode::Char(letter).into());
        }
    }
}

/// Takes the keys that have been typed, up to one that has to wait.
pub fn take_keys(app: &mut App, campaign: &Campaign) {
    request_detail(app);

    while let Some(&key) = app.keys.waiting.front()
        && !is_busy(app)
        && !awaits_detail(app, key)
    {
        app.keys.waiting.pop_front();
        app.notice = None;
        if let Err(error) = take_key(app, campaign, key) {
            app.warn(error);
        }
        request_detail(app);
    }
    fit_to_screen(app);
}

fn is_busy(app: &App) -> bool {
    let takes_terminal = |effect: &Effect| matches!(effect, Effect::Leave { .. } | Effect::Quit);
    app.keys.awaited_tasks > 0
        || !app.just_saved.is_empty()
        || app.effects.iter().any(takes_terminal)
}

fn awaits_detail(app: &App, key: KeyEvent) -> bool {
    if app.detail.is_current() || !app.overlays.is_empty() {
        return false;
    }

    let mut keys = app.keys.sequence.clone();
    keys.push(key.into());
    match app.style.keymap.action(&keys) {
        None | Some(Action::Quit | Action::Help | Action::Suspend) => false,
        Some(action) => app.active_pane == Pane::Detail || !needs_only_the_list(action),
    }
}

fn needs_only_the_list(action: Action) -> bool {
    use Action::*;
    matches!(
        action,
        Up | Down | PageUp | PageDown | First | Last | Next | Previous | Select | Filter | Legal
    )
}

fn fit_to_screen(app: &mut App) {
    let rows = PaneLayout::of(app).list_rows();
    app.list.scroll_into_view(rows);

    let width = layout::overlay_size(app).width;
    for overlay in &mut app.overlays {
        if let Overlay::Diff(pane) = overlay {
            pane.fit(width);
        }
    }
}

fn take_key(app: &mut App, campaign: &Campaign, key: KeyEvent) -> Result<()> {
    match (app.overlays.last(), key.code) {
        (Some(Overlay::Prompt(_) | Overlay::Menu(_)), _) => take_field_key(app, campaign, key),
        (Some(Overlay::Approval(_)), KeyCode::Char('y' | 'Y')) => {
            approval::approve(app);
            Ok(())
        }
        (Some(Overlay::Approval(_)), KeyCode::Char('n')) => {
            app.overlays.pop();
            Ok(())
        }
        _ => take_command_key(app, campaign, key),
    }
}

fn take_command_key(app: &mut App, campaign: &Campaign, key: KeyEvent) -> Result<()> {
    app.keys.sequence.push(Press::from(key));
    if app.style.keymap.starts_sequence(&app.keys.sequence) {
        return Ok(());
    }

    let keys = mem::take(&mut app.keys.sequence);
    match app.style.keymap.action(&keys) {
        Some(action) => super::act(app, campaign, action),
        None => Ok(()),
    }
}

/// In a field, letters are text, and the other keys keep their meaning.
fn take_field_key(app: &mut App, campaign: &Campaign, key: KeyEvent) -> Result<()> {
    let is_letter =
        matches!(key.code, KeyCode::Char(_)) && (key.modifiers - KeyModifiers::SHIFT).is_empty();
    let action = if is_letter {
        None
    } else {
        app.style.keymap.action(&[key.into()])
    };

    if key.code == KeyCode::Esc || action == Some(Action::Back) {
        return replies::cancel(app, campaign);
    }
    if key.code == KeyCode::Enter {
        return replies::accept(app, campaign);
    }

    match app.overlays.last_mut() {
        Some(Overlay::Prompt(prompt)) => {
            let change = prompt.input.handle_event(&Event::Key(key));
            if change.is_some_and(|change| change.value) {
                return replies::after_typing(app, campaign);
            }
        }
        Some(Overlay::Menu(menu)) => {
            let count = menu.matching().len();
            let moved =
                action.and_then(|action| movement::in_list(action, menu.cursor, count, MENU_PAGE));
            if let Some(cursor) = moved {
                menu.cursor = cursor;
            } else if menu.input.handle_event(&Event::Key(key)).is_some() {
                menu.cursor = 0;
            }
        }
        _ => {}
    }
    Ok(())
}
