//! The pane that shows one finding. Its content is made in the background.

use super::reader::Reader;
use crate::{
    campaign::{Cell, Focus},
    model::Toolchain,
    report::Recipe,
    view::{self, Line, Page, Role},
    workspace::{Dossier, LoadedRun},
};
use std::sync::Arc;

crate::model::string_enum! {
    #[derive(Default)]
    pub enum Tab { #[default] Matrix, Messages, Program, Evidence, Recipe, Runs, History, Why }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    pub id: String,
    pub focus: Focus,
    pub tab: Tab,
    /// The cell that the user has moved to, by labels, since rows and columns come and go.
    pub cell: Option<(Toolchain, String)>,
    /// Counts changes to the campaign.
    pub generation: u64,
}

pub struct Shown {
    pub request: Request,
    pub dossier: Option<Arc<Dossier>>,
    pub page: Page,
}

#[derive(Default)]
pub struct Detail {
    /// What the pane should show.
    pub wanted: Request,
    asked: Request,
    /// What it does show.
    pub shown: Request,
    pub dossier: Option<Arc<Dossier>>,
    pub reader: Reader,
}

impl Detail {
    pub fn request_for(&mut self, id: Option<&str>, outdated: bool) -> Option<Request> {
        if self.wanted.id != id.unwrap_or("") {
            self.wanted = Request {
                id: id.unwrap_or("").into(),
                tab: self.wanted.tab,
                generation: self.wanted.generation,
                ..Request::default()
            };
        }
        self.wanted.generation += u64::from(outdated);
        // The matrix is drawn from the dossier, so its cursor moves without a round trip.
        if self.wanted.tab == Tab::Matrix {
            (self.asked.cell, self.shown.cell) =
                (self.wanted.cell.clone(), self.wanted.cell.clone());
        }
        (std::mem::replace(&mut self.asked, self.wanted.clone()) != self.wanted)
            .then(|| self.wanted.clone())
    }

    pub fn receive(&mut self, shown: Shown) {
        let is_same_text = (&self.shown.id, &self.shown.focus, self.shown.tab)
            == (&shown.request.id, &shown.request.focus, shown.request.tab);
        // The cursor stays on its cell when a newer failing one arrives.
        if is_same_text
            && self.wanted.cell.is_none()
            && self.wanted.id == shown.request.id
            && self.wanted.focus == shown.request.focus
        {
            self.wanted.cell = self
                .dossier
                .as_ref()
                .zip(self.cell())
                .map(|(dossier, cell)| labels(dossier, cell));
        }
        let blamed = shown
            .page
            .0
            .iter()
            .position(|line| line.is_stop)
            .filter(|_| shown.request.tab == Tab::Program);
        if !is_same_text {
            self.reader = Reader {
                top: blamed.unwrap_or(0).saturating_sub(5),
                ..Reader::default()
            };
        }
        (self.reader.page, self.dossier, self.shown) =
            (Arc::new(shown.page), shown.dossier, shown.request);
    }

    /// Whether the pane shows the finding, program and tab that were asked for.
    pub fn is_current(&self) -> bool {
        (&self.shown.id, &self.shown.focus, self.shown.tab)
            == (&self.wanted.id, &self.wanted.focus, self.wanted.tab)
    }

    pub fn cell(&self) -> Option<&Cell> {
        cell_of(
            self.dossier.as_ref()?,
            self.wanted
                .cell
                .as_ref()
                .filter(|_| self.wanted.id == self.shown.id),
        )
    }

    pub fn move_to(&mut self, (row, column): (usize, usize)) {
        self.wanted.cell = self
            .dossier
            .as_ref()
            .map(|dossier| labels(dossier, dossier.matrix().at(row, column)));
    }
}

fn labels(dossier: &Dossier, cell: &Cell) -> (Toolchain, String) {
    (
        dossier.matrix().toolchain(cell).clone(),
        dossier.matrix().target(cell).into(),
    )
}

/// The cell with these labels, or else the newest failing one.
fn cell_of<'d>(dossier: &'d Dossier, wanted: Option<&(Toolchain, String)>) -> Option<&'d Cell> {
    let matrix = dossier.matrix();
    let named = wanted.and_then(|(toolchain, target)| {
        matrix
            .cells
            .iter()
            .find(|cell| matrix.toolchain(cell) == toolchain && matrix.target(cell) == target)
    });
    named.or_else(|| {
        dossier
            .failing_matrix()
            .choose(None, None)
            .ok()
            .map(|cell| matrix.at(cell.row, cell.column))
    })
}

pub fn tab_page(dossier: &Dossier, request: &Request) -> Page {
    let cell = cell_of(dossier, request.cell.as_ref());
    let run = cell
        .and_then(|cell| dossier.run_for(cell))
        .or(dossier.lead_run());
    let joined = |parts: Vec<Page>| {
        Page(
            itertools::Itertools::intersperse(
                parts
                    .into_iter()
                    .map(|part| part.0)
                    .filter(|lines| !lines.is_empty()),
                vec![Line::default()],
            )
            .flatten()
            .collect(),
        )
    };
    let page = match request.tab {
        // It goes below the matrix where there is room, and must not slow the cursor down.
        Tab::Matrix => {
            let is_short = |run: &&LoadedRun| {
                dossier
                    .source(&run.run.program)
                    .is_ok_and(|source| source.bytes.len() < 30_000)
            };
            return run
                .filter(is_short)
                .map(|run| view::program(dossier, run))
                .unwrap_or_default();
        }
        Tab::Messages => view::messages(dossier),
        Tab::Program => run
            .map(|run| view::program(dossier, run))
            .unwrap_or_default(),
        Tab::Evidence => joined(vec![
            view::evidence(dossier),
            view::controls(dossier, run.map_or(&dossier.lead, |run| &run.run.program)),
        ]),
        Tab::Recipe => match cell.map(|cell| Recipe::new(dossier, cell)) {
            Some(Ok(recipe)) => {
                let mut page = Page::default();
                page.commands(&recipe.commands());
                page.heading("As a script that stands alone");
                page.text(Role::Plain, "", &recipe.script());
                page
            }
            Some(Err(error)) => Page::of(Role::Warning, &error.to_string()),
            None => Page::default(),
        },
        Tab::Runs => view::runs(dossier),
        Tab::History => joined(vec![view::header(dossier), view::history(dossier)]),
        Tab::Why => view::why(dossier),
    };
    match request.tab {
        Tab::Evidence if page.0.is_empty() => Page::of(
            Role::Dim,
            "No controls, experiments or curated evidence yet.",
        ),
        _ if page.0.is_empty() => Page::of(Role::Warning, &dossier.problems.join("\n")),
        _ => page,
    }
}
