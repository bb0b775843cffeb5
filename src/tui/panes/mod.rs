//! The parts of the screen. Each keeps its own state, and takes the actions that concern it alone.
//!
//! The list and the detail pane are always there. The others are overlays, which lie on top.

mod approval;
mod detail;
mod diff;
mod export;
mod features;
mod list;
mod menu;
mod overview;
mod prompt;
mod reader;
mod set_aside;
mod tab;
mod unread;

pub use approval::{Approvable, ApprovalPane};
pub use detail::{DetailContent, DetailPane, DetailRequest};
pub use diff::{DiffPane, DiffedRuns};
pub use export::{AfterSaving, DraftRequest, ExportPane};
pub use features::FeaturesPane;
pub use list::{Cursor, Folding, ListPane, ListRow};
pub use menu::{Menu, MenuChoice, MenuItem};
pub use overview::OverviewPane;
pub use prompt::{Prompt, Purpose};
pub use reader::Pager;
pub use set_aside::{SetAsidePane, SetAsideRow};
pub use tab::Tab;

use crate::{campaign::JobId, tui::work::WorkKind};

/// Something that lies over the two panes until it is closed.
pub enum Overlay {
    Prompt(Box<Prompt>),
    Menu(Menu),
    Text { title: &'static str, reader: Pager },
    Approval(ApprovalPane),
    Diff(DiffPane),
    Export(Box<ExportPane>),
    Jobs { cursor: JobId },
    Overview(OverviewPane),
    SetAside(SetAsidePane),
    Work { kind: WorkKind, reader: Pager },
    Features(Box<FeaturesPane>),
}

impl Overlay {
    /// Whether it takes typed text. Such an overlay leaves what is under it in view.
    pub fn has_field(&self) -> bool {
        matches!(self, Self::Prompt(_) | Self::Menu(_))
    }

    pub fn reader(&mut self) -> Option<&mut Pager> {
        match self {
            Self::Text { reader, .. } | Self::Work { reader, .. } => Some(reader),
            Self::Approval(pane) => Some(&mut pane.reader),
            Self::Diff(pane) => Some(&mut pane.reader),
            Self::Features(pane) => pane.evidence.as_mut(),
            Self::Export(pane) => Some(&mut pane.reader),
            Self::Prompt(_)
            | Self::Menu(_)
            | Self::Jobs { .. }
            | Self::Overview(_)
            | Self::SetAside(_) => None,
        }
    }
}
