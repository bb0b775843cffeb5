//! Turns key presses into actions, and gives each action to what is on top.

use super::{App, action::Action, app::Effect, overlay::Overlay};
use crate::{campaign::Campaign, config::Press};
use anyhow::Result;
use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use tui_input::backend::crossterm::EventHandler;

impl App {
    pub fn press(&mut self, key: KeyEvent, campaign: &Campaign) {
        if self.keymap.action(&[key.into()]) == Some(Action::QuitNow) {
            return self.effects.push(Effect::Quit);
        }
        self.deferred.push_back(key);
        self.take_keys(campaign);
    }

    /// Pasted text goes into a field, and is never taken for commands.
    pub fn paste(&mut self, text: &str, campaign: &Campaign) {
        if matches!(
            self.overlays.last(),
            Some(Overlay::Prompt(_) | Overlay::Menu(_))
        ) {
            self.deferred.extend(
                crate::text::one_line(text)
                    .chars()
                    .take(4000)
                    .map(|letter| KeyEvent::from(KeyCode::Char(letter))),
            );
            self.take_keys(campaign);
        }
    }

    /// Handles the keys that have been typed, up to one that needs something which has yet to arrive.
    pub fn take_keys(&mut self, campaign: &Campaign) {
        while let Some(key) =
            self.deferred.front().copied().filter(|&key| {
                self.awaited == 0 && self.effects_are_done() && !self.needs_detail(key)
            })
        {
            self.deferred.pop_front();
            self.status = None;
            if let Err(error) = self.take_key(key, campaign) {
                self.warn(error);
            }
            self.update_detail(false);
        }
        self.fit();
    }

    fn effects_are_done(&self) -> bool {
        !self.effects.iter().any(|effect| {
            matches!(
                effect,
                Effect::Record(..) | Effect::Leave(..) | Effect::Quit
            )
        })
    }

    fn needs_detail(&self, key: KeyEvent) -> bool {
        use Action::*;
        let for_the_list = |action| {
            matches!(
                action,
                Up | Down
                    | PageUp
                    | PageDown
                    | First
                    | Last
                    | Next
                    | Previous
                    | Select
                    | Filter
                    | Legal
            ) && !self.in_detail
        };
        let action = self
            .keymap
            .action(&[&self.sequence[..], &[key.into()]].concat());
        !self.detail.is_current()
            && self.overlays.is_empty()
            && action.is_some_and(|action| {
                !for_the_list(action) && !matches!(action, Quit | Help | Suspend)
            })
    }

    fn take_key(&mut self, key: KeyEvent, campaign: &Campaign) -> Result<()> {
        let is_plain = |key: KeyEvent| {
            matches!(key.code, KeyCode::Char(_)) && (key.modifiers - KeyModifiers::SHIFT).is_empty()
        };
        // In a field, letters are text; other keys keep their meaning.
        let in_a_field = self.keymap.action(&[key.into()]).filter(|_| !is_plain(key));
        let is_back = key.code == KeyCode::Esc || in_a_field == Some(Action::Back);
        match self.overlays.last_mut() {
            Some(Overlay::Prompt(prompt)) => {
                let (on_enter, on_change, text) = (
                    prompt.on_enter.clone(),
                    prompt.on_change.clone(),
                    prompt.input.value().to_owned(),
                );
                if is_back || key.code == KeyCode::Enter {
                    self.overlays.pop();
                    return if is_back {
                        on_change.map_or(Ok(()), |(change, first)| change(self, campaign, first))
                    } else {
                        on_enter(self, campaign, text)
                    };
                }
                let changed = prompt
                    .input
                    .handle_event(&Event::Key(key))
                    .filter(|change| change.value)
                    .map(|_| prompt.input.value().to_owned());
                changed
                    .zip(on_change)
                    .map_or(Ok(()), |(text, (change, _))| change(self, campaign, text))
            }
            Some(Overlay::Menu(menu)) => {
                let chosen = menu
                    .matching()
                    .get(menu.cursor)
                    .map(|(_, then)| then.clone());
                if is_back || key.code == KeyCode::Enter {
                    self.overlays.pop();
                    return chosen
                        .filter(|_| !is_back)
                        .map_or(Ok(()), |then| then(self, campaign, ()));
                }
                match in_a_field
                    .and_then(|action| action.moved(menu.cursor, menu.matching().len(), 10))
                {
                    Some(cursor) => menu.cursor = cursor,
                    None => {
                        menu.cursor = menu
                            .input
                            .handle_event(&Event::Key(key))
                            .map_or(menu.cursor, |_| 0)
                    }
                }
                Ok(())
            }
            Some(Overlay::Approval(..)) if matches!(key.code, KeyCode::Char('y' | 'Y' | 'n')) => {
                self.answer_approval(key.code != KeyCode::Char('n'))
            }
            _ => {
                self.sequence.push(Press::from(key));
                if self.keymap.starts_sequence(&self.sequence) {
                    return Ok(());
                }
                let keys = std::mem::take(&mut self.sequence);
                self.keymap
                    .action(&keys)
                    .map_or(Ok(()), |action| self.act(action, campaign))
            }
        }
    }

    pub fn act(&mut self, action: Action, campaign: &Campaign) -> Result<()> {
        if self.act_anywhere(action, campaign)? {
            return Ok(());
        }
        let size = self.overlay_size();
        match self.overlays.last_mut() {
            None => self.act_on_findings(action, campaign)?,
            Some(_) if matches!(action, Action::Back | Action::Quit) => _ = self.overlays.pop(),
            Some(Overlay::Export(_)) => self.act_on_export(action, campaign)?,
            Some(Overlay::Jobs(_)) => self.act_on_jobs(action)?,
            Some(Overlay::Overview(..)) => self.act_on_overview(action, campaign),
            Some(Overlay::Diff(view)) if matches!(action, Action::Toggle | Action::Diff) => {
                let (sides, is_raw) = (view.sides.clone(), view.is_raw);
                self.show_diff(sides, !is_raw);
            }
            Some(_) if action == Action::Filter => self.search(),
            Some(overlay) => _ = overlay.reader().map(|reader| reader.act(action, size)),
        }
        Ok(())
    }

    /// Searches the text in view.
    pub fn search(&mut self) {
        self.ask_live("Search", "", |app, _, text| {
            let reader = app
                .overlays
                .iter_mut()
                .rev()
                .find_map(Overlay::reader)
                .unwrap_or(&mut app.detail.reader);
            anyhow::ensure!(reader.look_for(&text), "not found");
            Ok(())
        });
    }
}
