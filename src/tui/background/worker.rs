//! What a background thread works with: the campaign, a reader of runs, and the clipboard.

use super::{Task, clipboard::Clipboard};
use crate::{
    campaign::{Event, FindingDetail, RunReader},
    config::write_atomically,
    findings::{self, Focus, Lookup},
    report::{Draft, Scrubbing, Subject},
    tui::{
        effect::ScreenEvent,
        panes::{DetailContent, DetailRequest, DraftRequest},
        workbench::SharedCampaign,
    },
    view::Page,
};
use anyhow::{Context, Result};
use std::{fs, path::PathBuf, sync::Arc};

/// What a background thread works with.
pub struct Worker {
    pub campaign: SharedCampaign,
    pub reader: RunReader,
    pub(super) clipboard: Clipboard,
    /// A change of tab or cell needs no new reading.
    last: Option<LoadedDetail>,
    /// Freeing a large detail takes milliseconds, so the screen must not be the last to hold one.
    on_screen: Option<Arc<FindingDetail>>,
}

struct LoadedDetail {
    request: DetailRequest,
    detail: Arc<FindingDetail>,
}

impl Worker {
    pub fn new(campaign: SharedCampaign) -> Self {
        let reader = RunReader::new(campaign.read().context.clone());
        Self {
            campaign,
            reader,
            clipboard: Clipboard::default(),
            last: None,
            on_screen: None,
        }
    }

    pub fn run_task(&mut self, task: Task) -> ScreenEvent {
        let held_keys = task.holds_keys();
        let result = task.run(self);
        ScreenEvent::TaskDone { result, held_keys }
    }

    pub fn look_up(&mut self, lookups: &[Lookup]) -> ScreenEvent {
        ScreenEvent::Campaign(Event::LookedUp(self.reader.look_up(lookups)))
    }

    pub fn load_detail(&mut self, request: DetailRequest) -> ScreenEvent {
        self.on_screen = self.last.as_ref().map(|last| last.detail.clone());

        let detail = self.detail_for(&request);
        let mut page = Page::default();
        self.last = None;
        if let Some(detail) = &detail {
            page = request.tab.page(detail, request.cell_of(detail));
            self.last = Some(LoadedDetail {
                request: request.clone(),
                detail: detail.clone(),
            });
        }
        ScreenEvent::Detail(DetailContent {
            request,
            detail,
            page,
        })
    }

    fn detail_for(&mut self, request: &DetailRequest) -> Option<Arc<FindingDetail>> {
        if let Some(last) = &self.last
            && last.request.is_for_same_runs(request)
            && last.request.generation == request.generation
        {
            return Some(last.detail.clone());
        }

        let detail = self.detail(request.finding_id.as_ref()?, &request.focus);
        detail.ok().map(Arc::new)
    }

    pub(super) fn detail(&mut self, finding_id: &str, focus: &Focus) -> Result<FindingDetail> {
        let campaign = self.campaign.read();
        let finding = campaign.triage.findings.by_id(finding_id);
        let finding = finding.context("The finding is gone from the results.")?;
        let summary = findings::summarize(&campaign.triage, finding, focus);

        // Loading reads files, and the screen must be free to change the campaign meanwhile.
        drop(campaign);
        let earlier = self.last.as_ref().filter(|last| {
            last.request.finding_id.as_deref() == Some(finding_id) && last.request.focus == *focus
        });
        let earlier = earlier.map(|last| &*last.detail);
        Ok(FindingDetail::load(summary, &mut self.reader, earlier))
    }

    pub(super) fn draft(&mut self, request: &DraftRequest) -> Result<Draft> {
        let load = |focus: &Focus| self.detail(&request.finding_id, focus);
        let subject = Subject::choose(&request.choice, load)?;
        Draft::new(subject, request.format, Scrubbing::On)
    }

    /// Into the user's own folder.
    pub(super) fn write_private(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.reader.context.private_folder().join(name);

        let result = fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| write_atomically(&path, bytes));
        result.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}
