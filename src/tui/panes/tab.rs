//! The tabs of the detail pane, and the page of each.

use crate::{
    campaign::{FindingDetail, LoadedRun},
    findings::Cell,
    report::Recipe,
    tui::action::Action,
    view::{self, Page, Role},
};
use strum::VariantArray;

/// In bytes. A larger program would slow the list's cursor down if it showed below the matrix.
const LARGEST_GLIMPSED_PROGRAM: usize = 100_000;

/// One of the views of a finding in the detail pane.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, strum::Display, VariantArray)]
pub enum Tab {
    #[default]
    Matrix,
    Messages,
    Program,
    Evidence,
    Recipe,
    Runs,
    History,
    Why,
}

impl Tab {
    /// The tab that an action leads to from this one, if it is an action for tabs.
    pub fn after(self, action: Action) -> Option<Self> {
        let count = Self::VARIANTS.len();
        let tab = match action {
            Action::Left | Action::PreviousTab => {
                Self::VARIANTS[(self as usize + count - 1) % count]
            }
            Action::Right | Action::NextTab => Self::VARIANTS[(self as usize + 1) % count],
            Action::TabMatrix => Self::Matrix,
            Action::TabMessages => Self::Messages,
            Action::TabProgram => Self::Program,
            Action::TabEvidence => Self::Evidence,
            Action::TabRecipe => Self::Recipe,
            Action::TabRuns => Self::Runs,
            Action::TabHistory => Self::History,
            Action::TabWhy => Self::Why,
            _ => return None,
        };
        Some(tab)
    }

    pub fn page(self, detail: &FindingDetail, cell: Option<&Cell>) -> Page {
        let run = cell
            .and_then(|cell| detail.run_for(cell))
            .or(detail.representative_run());

        let page = match self {
            Self::Matrix => return below_matrix(detail, run),
            Self::Messages => view::messages(detail),
            Self::Program => run
                .map(|run| view::program(detail, run))
                .unwrap_or_default(),
            Self::Evidence => evidence(detail, run),
            Self::Recipe => cell.map(|cell| recipe(detail, cell)).unwrap_or_default(),
            Self::Runs => view::runs(detail),
            Self::History => Page::joined([
                view::header(detail),
                view::nights(detail),
                view::history(detail),
            ]),
            Self::Why => view::why(detail),
        };

        if page.is_empty() {
            Page::of(Role::Warning, &detail.problems.join("\n"))
        } else {
            page
        }
    }
}

/// The program, which shows where there is room.
fn below_matrix(detail: &FindingDetail, run: Option<&LoadedRun>) -> Page {
    if let Some(run) = run
        && let Ok(source) = detail.source(run.program())
        && source.main.bytes.len() < LARGEST_GLIMPSED_PROGRAM
    {
        view::program(detail, run)
    } else {
        Page::default()
    }
}

fn evidence(detail: &FindingDetail, run: Option<&LoadedRun>) -> Page {
    let program = run.map_or(detail.representative.as_str(), LoadedRun::program);
    let page = Page::joined([view::evidence(detail), view::controls(detail, program)]);

    if page.is_empty() {
        Page::of(
            Role::Dim,
            "No controls, experiments or curated evidence yet.",
        )
    } else {
        page
    }
}

fn recipe(detail: &FindingDetail, cell: &Cell) -> Page {
    let recipe = match Recipe::new(detail, cell) {
        Ok(recipe) => recipe,
        Err(error) => return Page::of(Role::Warning, &error.to_string()),
    };

    let mut page = Page::default();
    page.commands(&recipe.commands());
    page.heading("As a script that stands alone");
    page.text(Role::Plain, &recipe.script());
    page
}
