//! The formats that a draft can take: one for each vendor's tracker, and those of `formats.toml`.

use crate::toolchain::{self, Tracker};
use serde::Deserialize;
use std::sync::LazyLock;

/// The form of a report that one tracker takes.
#[derive(Clone, Copy, Debug, PartialEq, derive_more::Display)]
#[display("{}", tracker.name)]
pub struct DraftFormat {
    pub(super) tracker: &'static Tracker,
}

impl DraftFormat {
    /// Where a draft in this form is to go.
    pub fn recipient(self, compiler: &str) -> String {
        match &self.tracker.link {
            Some(link) => link.address.clone(),
            None => format!("the makers of {compiler}"),
        }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        toolchain::trackers()
            .chain(general_trackers())
            .map(|tracker| Self { tracker })
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|format| format.name() == name)
    }

    /// Plain Markdown, for a tracker that is no vendor's.
    pub fn general() -> Self {
        Self {
            tracker: &general_trackers()[0],
        }
    }

    /// The format of the tracker that takes this compiler's bugs.
    pub fn for_compiler(compiler: &str) -> Self {
        let compiler = compiler.to_lowercase();
        let own = toolchain::trackers().find(|tracker| tracker.compilers.contains(&compiler));
        own.map_or(Self::general(), |tracker| Self { tracker })
    }

    pub fn name(self) -> &'static str {
        &self.tracker.name
    }

    /// What a draft in this format is called in a bundle.
    pub fn file_name(self) -> String {
        format!("draft.{}", self.extension())
    }

    pub fn extension(self) -> &'static str {
        &self.tracker.extension
    }
}

fn general_trackers() -> &'static [Tracker] {
    #[derive(Deserialize)]
    struct FormatsFile {
        tracker: Vec<Tracker>,
    }

    static FILE: LazyLock<FormatsFile> = LazyLock::new(|| {
        toml::from_str(include_str!("formats.toml")).expect("valid built-in formats")
    });
    &FILE.tracker
}
