//! What background tasks have to work with.

use super::{
    clipboard::Clipboard,
    detail::{Request, Shown, tab_page},
};
use crate::{
    campaign::{Campaign, Focus},
    workspace::{Context, Dossier, Texts},
};
use anyhow::{Context as _, Result};
use std::{
    path::{Path, PathBuf},
    sync::{Arc, PoisonError, RwLock, RwLockReadGuard},
};

pub struct Desk {
    campaign: Arc<RwLock<Campaign>>,
    pub texts: Texts,
    pub clipboard: Clipboard,
    last: Option<(Request, Arc<Dossier>)>,
    /// Freeing a large dossier takes milliseconds, so the screen must not be the last to hold one.
    on_screen: Option<Arc<Dossier>>,
}

impl Desk {
    pub fn new(campaign: Arc<RwLock<Campaign>>, context: Arc<Context>) -> Self {
        Self {
            campaign,
            texts: Texts::new(context),
            clipboard: Clipboard::default(),
            last: None,
            on_screen: None,
        }
    }

    /// Never hold this during I/O.
    pub fn campaign(&self) -> RwLockReadGuard<'_, Campaign> {
        self.campaign.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn dossier(&mut self, id: &str, focus: &Focus) -> Result<Dossier> {
        let study = {
            let campaign = self.campaign();
            campaign.study(
                campaign
                    .by_id(id)
                    .context("The finding is gone from the results.")?,
                focus,
            )
        };
        Ok(Dossier::load(study, &mut self.texts))
    }

    pub fn show(&mut self, request: Request) -> Shown {
        let is_same = |(last, _): &(Request, _)| {
            (&last.id, &last.focus, last.generation)
                == (&request.id, &request.focus, request.generation)
        };
        self.on_screen = self.last.as_ref().map(|(_, dossier)| dossier.clone());
        self.last = self.last.take().filter(is_same).or_else(|| {
            Some((
                request.clone(),
                Arc::new(self.dossier(&request.id, &request.focus).ok()?),
            ))
        });
        let dossier = self.last.as_ref().map(|(_, dossier)| dossier.clone());
        Shown {
            page: dossier
                .as_ref()
                .map(|dossier| tab_page(dossier, &request))
                .unwrap_or_default(),
            dossier,
            request,
        }
    }

    pub fn write_private(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.texts.context.private_folder().join(name);
        std::fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| std::fs::write(&path, bytes))
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}

/// A path as one types it, with `~` for the home folder.
pub fn typed_path(text: &str) -> PathBuf {
    let in_home = text
        .trim()
        .strip_prefix("~/")
        .zip(std::env::var_os("HOME"))
        .map(|(rest, home)| Path::new(&home).join(rest));
    in_home.unwrap_or_else(|| text.trim().into())
}

pub fn short_path(path: &Path) -> String {
    let inside = std::env::var_os("HOME")
        .filter(|home| home.len() > 1)
        .and_then(|home| path.strip_prefix(home).ok());
    inside.map_or_else(
        || path.display().to_string(),
        |inside| format!("~/{}", inside.display()),
    )
}
