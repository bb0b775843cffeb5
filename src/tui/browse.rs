//! The actions that move about, and that choose what the list shows.

use super::{
    App,
    action::Action,
    app::{Effect, Visit, reply},
    detail::Tab,
    overlay::{DiffView, Overlay},
    reader::Reader,
};
use crate::{
    campaign::{Campaign, Cell, Focus, Query, RunRole, Sort, View},
    text,
    view::{self, Diff, Line, Page, Role},
    workspace::{Dossier, LoadedRun, Options},
};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use std::sync::Arc;
use strum::VariantArray;

const FILTER_HELP: &str = "\
Words match titles, programs and messages, and loosely if nothing has them as spelt.
compiler:gcc  gpu:h100  outcome:ice,crash  lang:fortran  model:openacc  change:new
is: legal, disputed, invalid, unreviewed, open, reported, fixed, regressed, ignored, new, stale or host-only
A leading - negates: -is:legal. Quotes keep spaces: compiler:\"GCC 12\".";

impl App {
    /// Returns whether it was one of the actions that mean the same everywhere.
    pub(super) fn act_anywhere(&mut self, action: Action, campaign: &Campaign) -> Result<bool> {
        match action {
            Action::Palette => {
                self.choose_action("Commands", &Action::VARIANTS[Action::TabMatrix as usize..])
            }
            Action::Help => {
                let mut page = Page(
                    Action::VARIANTS[Action::OtherPane as usize..]
                        .iter()
                        .chain(&Action::VARIANTS[..Action::OtherPane as usize])
                        .map(|&action| self.action_line(action))
                        .collect(),
                );
                page.heading("Filters");
                page.text(Role::Plain, "", FILTER_HELP);
                self.show_text("Help", page);
            }
            Action::Problems => {
                let page = view::problems(
                    campaign,
                    &[self.context.problems.clone(), self.style_problems.clone()].concat(),
                );
                self.show_text(
                    "Problems",
                    if page.0.is_empty() {
                        Page::of(
                            Role::Dim,
                            "Everything was read, and every mark finds its finding.",
                        )
                    } else {
                        page
                    },
                );
            }
            Action::Jobs if !matches!(self.overlays.last(), Some(Overlay::Jobs(_))) => {
                self.overlays.push(Overlay::Jobs(self.active_job()))
            }
            Action::Refresh => self
                .effects
                .push(Effect::Reload(self.context.options.clone())),
            Action::Redraw => self.effects.push(Effect::Redraw),
            Action::Suspend => self.effects.push(Effect::Leave(Visit::Suspend, None)),
            Action::QuitNow => self.effects.push(Effect::Quit),
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn show_text(&mut self, title: &str, page: Page) {
        self.overlays.pop_if(|top| matches!(top, Overlay::Text(..)));
        self.overlays
            .push(Overlay::Text(title.into(), Reader::new(page)));
    }

    pub(super) fn act_on_findings(&mut self, action: Action, campaign: &Campaign) -> Result<()> {
        let tab = self.detail.wanted.tab;
        let reads_text = self.in_detail && tab != Tab::Matrix;
        if self.move_about(action) {
            return Ok(());
        }
        let step_tab = |by: usize| Tab::VARIANTS[(tab as usize + by) % Tab::VARIANTS.len()];
        match action {
            Action::Left | Action::PreviousTab => {
                self.detail.wanted.tab = step_tab(Tab::VARIANTS.len() - 1)
            }
            Action::Right | Action::NextTab => self.detail.wanted.tab = step_tab(1),
            _ if (Action::TabMatrix..=Action::TabWhy).contains(&action) => {
                self.detail.wanted.tab = Tab::VARIANTS[action as usize - Action::TabMatrix as usize]
            }
            Action::OtherPane => self.in_detail = !self.in_detail && self.list.current().is_some(),
            Action::StepIn => self.step_in(campaign)?,
            Action::Back => self.step_back(campaign),
            Action::Filter if reads_text => self.search(),
            Action::Filter => self.ask_live(
                "Filter",
                &self.list.filter.clone(),
                |app, campaign, text| {
                    app.show_list(campaign, app.list.view, &text);
                    Ok(())
                },
            ),
            Action::Next | Action::Previous => ensure!(
                self.list.go_to_unreviewed(action == Action::Previous),
                "Nothing in this list is left to review."
            ),
            Action::Views => self.choose_view(campaign),
            Action::SaveFilter => {
                ensure!(
                    !self.list.filter.is_empty(),
                    "There is no filter to save: {} sets one.",
                    self.key(Action::Filter)
                );
                self.ask("Save the filter as", "", |app, _, name| {
                    app.memory.filters.insert(name, app.list.filter.clone());
                    Ok(())
                });
            }
            Action::Sort => self.choose(
                "Sort by",
                Sort::VARIANTS
                    .iter()
                    .map(|&sort| (Line::new(Role::Plain, sort.to_string()), sort)),
                |app, campaign, sort| {
                    app.list.sort = sort;
                    app.list.rebuild(campaign, false);
                    Ok(())
                },
            ),
            Action::Fold => {
                self.list.is_folded = !self.list.is_folded;
                self.list.rebuild(campaign, false);
            }
            Action::Select => {
                let row = self.list.cursor.context("No finding is selected.")?;
                self.list.toggle(row..row + 1);
                self.list.go_to(row + 1);
            }
            Action::SelectAll => self.list.toggle(0..self.list.rows.len()),
            Action::Overview => {
                let overview = campaign.overview();
                let first = overview
                    .cells
                    .iter()
                    .position(|cell| cell.counts.total() > 0)
                    .unwrap_or(0);
                let columns = overview.targets.len().max(1);
                self.overlays.push(Overlay::Overview(
                    overview,
                    (first / columns, first % columns),
                ));
            }
            Action::Baseline => self.ask_for_baseline(),
            Action::Pin => {
                let run = self.run_under_cursor()?.clone();
                self.tell(format!(
                    "Pinned {}. Move to another cell or finding, and press {}.",
                    run.label(),
                    self.key(Action::Diff)
                ));
                self.pinned = Some(run);
            }
            Action::Diff => self.diff()?,
            Action::Quit
                if self
                    .jobs
                    .iter()
                    .any(|job| job.phase < crate::rerun::Phase::Done) =>
            {
                self.ask(
                    "Jobs are running. Cancel them and quit? (y/n)",
                    "",
                    |app, _, reply| {
                        app.effects
                            .extend(reply.starts_with('y').then_some(Effect::Quit));
                        Ok(())
                    },
                );
            }
            Action::Quit => self.effects.push(Effect::Quit),
            _ if (Action::Legal..=Action::Undo).contains(&action) => self.mark(action, campaign)?,
            _ if (Action::Rerun..=Action::Doctor).contains(&action) => self.rerun(action)?,
            Action::Copy | Action::CopyCommands => self.copy_recipe(action)?,
            Action::Export => self.export()?,
            _ => {}
        }
        Ok(())
    }

    /// Returns whether it was a movement within the pane that has the focus.
    fn move_about(&mut self, action: Action) -> bool {
        let layout = self.layout();
        if !self.in_detail {
            let row = action.moved(
                self.list.position(),
                self.list.rows.len(),
                layout.list_rows(),
            );
            // With nothing selected, a step lands where the cursor last was.
            let stays = self.list.cursor.is_none() && matches!(action, Action::Up | Action::Down);
            return row
                .map(|row| {
                    self.list
                        .go_to(if stays { self.list.position() } else { row })
                })
                .is_some();
        }
        if self.detail.wanted.tab != Tab::Matrix {
            let has_stops = self.detail.reader.search.is_some()
                || !matches!(action, Action::Next | Action::Previous);
            return has_stops && self.detail.reader.act(action, layout.reader_size());
        }
        let place = self.detail.dossier.as_ref().zip(self.detail.cell());
        let moved = place.and_then(|(dossier, cell)| {
            action.moved_in_grid(
                (cell.row, cell.column),
                dossier.matrix().toolchains.len(),
                dossier.matrix().targets.len(),
            )
        });
        moved.map(|place| self.detail.move_to(place)).is_some()
    }

    pub fn show_list(&mut self, campaign: &Campaign, view: View, filter: &str) {
        (self.list.view, self.in_detail) = (view, false);
        self.list.set_filter(filter);
        self.list.rebuild(campaign, false);
    }

    fn step_in(&mut self, campaign: &Campaign) -> Result<()> {
        let row = self.list.row().context("No finding is selected.")?;
        if let (false, [first, _, ..]) = (self.in_detail, &row.0[..]) {
            let filter = format!(
                "{} signature:{}",
                self.list.filter,
                &first.signatures[0].id[..8]
            );
            (self.list.is_folded, self.list.unfolded_from) =
                (false, Some(self.list.filter.clone()));
            self.show_list(campaign, self.list.view, filter.trim());
            return Ok(());
        }
        if !std::mem::replace(&mut self.in_detail, true) || self.detail.wanted.tab != Tab::Matrix {
            return Ok(());
        }
        match self.dossier()?.study.programs.len() {
            0 | 1 => self.detail.wanted.tab = Tab::Runs,
            _ => self.choose_program("Narrow the matrix to", |app, _, focus| {
                app.detail.wanted.focus = focus;
                Ok(())
            })?,
        }
        Ok(())
    }

    pub fn choose_program(
        &mut self,
        title: &str,
        then: impl Fn(&mut App, &Campaign, Focus) -> Result<()> + 'static,
    ) -> Result<()> {
        let dossier = self.dossier()?.clone();
        let item = |(focus, legality): &(Focus, crate::model::Legality)| {
            let variant = focus
                .variant
                .as_ref()
                .map(|variant| {
                    format!(
                        " ({})",
                        if variant.is_empty() {
                            "as given"
                        } else {
                            variant
                        }
                    )
                })
                .unwrap_or_default();
            (
                Line::new(
                    Role::Plain,
                    focus.program.clone().unwrap_or_default() + &variant,
                )
                .with(Role::Dim, format!("  {legality}")),
                focus.clone(),
            )
        };
        self.choose(title, dossier.study.programs.iter().map(item), then);
        Ok(())
    }

    fn step_back(&mut self, campaign: &Campaign) {
        if self.detail.reader.search.take().is_some()
            || std::mem::take(&mut self.detail.wanted.focus) != Focus::default()
        {
            return;
        }
        if std::mem::take(&mut self.in_detail)
            || self.pinned.take().is_some()
            || !std::mem::take(&mut self.list.picked).is_empty()
        {
            return;
        }
        if std::mem::take(&mut self.detail.wanted.tab) != Tab::Matrix {
            return;
        }
        let before = self.list.unfolded_from.take();
        self.list.is_folded |= before.is_some();
        self.show_list(
            campaign,
            if self.list.filter.is_empty() {
                View::All
            } else {
                self.list.view
            },
            &before.unwrap_or_default(),
        );
    }

    fn choose_view(&mut self, campaign: &Campaign) {
        let line = |name: &str, count: usize| {
            Line::new(Role::Plain, text::pad(name, 22)).with(Role::Accent, format!("{count:>6}"))
        };
        let views = View::VARIANTS.iter().map(|&view| {
            (
                line(
                    if view == View::All {
                        "All findings"
                    } else {
                        view.name()
                    },
                    campaign.count(view),
                ),
                (view, String::new()),
            )
        });
        let saved = self
            .context
            .settings
            .filters
            .iter()
            .chain(&self.memory.filters)
            .map(|(name, filter)| {
                let count = Query::parse(filter).map_or(0, |query| {
                    campaign.list(View::All, &query, Sort::default()).len()
                });
                (
                    line(name, count).with(Role::Dim, format!("  {filter}")),
                    (View::All, filter.clone()),
                )
            });
        self.choose(
            "Views",
            views.chain(saved).collect_vec(),
            |app, campaign, (view, filter)| {
                app.list.selected = None;
                app.show_list(campaign, view, &filter);
                Ok(())
            },
        );
    }

    pub(super) fn act_on_overview(&mut self, action: Action, campaign: &Campaign) {
        let Some(Overlay::Overview(overview, cursor)) = self.overlays.last_mut() else {
            return;
        };
        *cursor = action
            .moved_in_grid(*cursor, overview.toolchains.len(), overview.targets.len())
            .unwrap_or(*cursor);
        if let (Action::StepIn, Some(toolchain), Some((target, _))) = (
            action,
            overview.toolchains.get(cursor.0),
            overview.targets.get(cursor.1),
        ) {
            let cell = &overview.cells[cursor.0 * overview.targets.len() + cursor.1];
            let (view, filter) = (
                if cell.findings == 0 && cell.counts.environment > 0 {
                    View::Setup
                } else {
                    View::All
                },
                format!("compiler:\"{toolchain}\" gpu:\"{target}\""),
            );
            self.overlays.pop();
            self.show_list(campaign, view, &filter);
        } else if action == Action::Overview {
            self.overlays.pop();
        }
    }

    fn ask_for_baseline(&mut self) {
        let current = self
            .context
            .options
            .baseline
            .as_ref()
            .map(|path| path.display().to_string())
            .unwrap_or_default();
        self.ask(
            "Baseline (a path; empty for none)",
            &current,
            |app, _, path| {
                let options = app.context.options.clone();
                app.start(move |_| {
                    let path =
                        Some(super::tasks::typed_path(&path)).filter(|_| !path.trim().is_empty());
                    let baseline = path
                        .map(|path| {
                            path.canonicalize()
                                .with_context(|| format!("cannot open {}", path.display()))
                        })
                        .transpose()?;
                    reply(|app, _| {
                        app.effects.push(Effect::Reload(Options {
                            baseline,
                            ..options
                        }))
                    })
                });
                Ok(())
            },
        );
    }

    pub fn dossier(&self) -> Result<&Arc<Dossier>> {
        self.detail
            .dossier
            .as_ref()
            .filter(|_| self.detail.is_current())
            .context("No finding is selected.")
    }

    /// The cell under the cursor, in the matrix that has the finding's failures.
    pub fn under_cursor(&self) -> Result<(&Arc<Dossier>, &Cell)> {
        let (dossier, cell) = (
            self.dossier()?,
            self.detail.cell().context("This finding has no cells.")?,
        );
        Ok((dossier, dossier.failing_matrix().at(cell.row, cell.column)))
    }

    fn run_under_cursor(&self) -> Result<&LoadedRun> {
        let (dossier, cell) = self.under_cursor()?;
        dossier
            .run_for(cell)
            .filter(|_| cell.reason != Some("not run"))
            .with_context(|| format!("{} has no run.", dossier.matrix().label(cell)))
    }

    fn diff(&mut self) -> Result<()> {
        let picked = self.list.picked();
        if let (None, [first, rest @ ..]) = (&self.pinned, &picked[..]) {
            ensure!(
                rest.len() < 2,
                "Select two findings to diff, not {}.",
                picked.len()
            );
            let ids = [first, rest.first().or(self.list.current()).unwrap_or(first)]
                .map(|finding| finding.id.clone());
            self.start(move |desk| {
                let [a, b] = ids.map(|id| {
                    desk.dossier(&id, &Focus::default())?
                        .lead_run()
                        .cloned()
                        .context("no run of it could be read")
                });
                let sides = Arc::new((a?, b?));
                reply(move |app, _| app.show_diff(sides, false))
            });
            return Ok(());
        }
        let (dossier, cell) = self.under_cursor()?;
        let sides = match (&self.pinned, dossier.then_and_now(cell)) {
            (Some(pinned), _) => (pinned, self.run_under_cursor()?),
            (None, Some(then_and_now)) => then_and_now,
            (None, None) => {
                let here = self.run_under_cursor()?;
                let others = dossier.runs.iter().filter(|other| {
                    other.part <= RunRole::Other
                        && !std::ptr::eq(*other, here)
                        && !other.run.output().is_empty()
                });
                // From the failure, the most telling comparison is with something else; from anything else, with the failure.
                let worth = |other: &&LoadedRun| {
                    (
                        (other.part == here.part),
                        other.run.program != here.run.program,
                        other.pick.outcome >= crate::model::Outcome::Environment,
                        other.label() == here.label(),
                    )
                };
                let other = others.min_by_key(worth).with_context(|| {
                    format!(
                        "It has no other run. {} pins this one, to compare with another finding.",
                        self.key(Action::Pin)
                    )
                })?;
                if other.part < here.part {
                    (other, here)
                } else {
                    (here, other)
                }
            }
        };
        let sides = Arc::new((sides.0.clone(), sides.1.clone()));
        self.pinned = None;
        self.show_diff(sides, false);
        Ok(())
    }

    pub fn show_diff(&mut self, sides: Arc<(LoadedRun, LoadedRun)>, is_raw: bool) {
        let width = self.overlay_size().0;
        self.start(move |_| {
            let diff = Diff::of_runs(&sides.0, &sides.1, is_raw);
            let reader = Reader::new(diff.page(width));
            reply(move |app, _| {
                app.overlays.pop_if(|top| matches!(top, Overlay::Diff(_)));
                app.overlays.push(Overlay::Diff(DiffView {
                    sides,
                    diff,
                    is_raw,
                    reader,
                    width,
                }));
            })
        });
    }
}
