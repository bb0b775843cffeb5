//! Remembers which site files the user has approved.
//!
//! A site file in the state folder holds commands that a colleague may have written. The user's own
//! file needs no approval.

use super::Job;
use crate::{campaign::Context, config::SiteCell, toolchain};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// The folder's site file, if the user has not approved it as it now is.
pub fn unapproved_site_file(context: &Context) -> Option<&Path> {
    let file = context.site.file.as_ref()?;
    let is_shared = file.path.starts_with(&context.state.path);
    let is_approved = record_of_approval(context).is_some_and(|record| record.exists());

    (is_shared && !is_approved).then_some(&file.path)
}

/// Approving some jobs approves the site file only if they have shown every cell of it.
pub fn approve_site_file_for(jobs: &[Job], context: &Context) {
    let site = &context.site;
    let shows = |job: &Job, cell: SiteCell| {
        let platform = &job.run.platform;
        let target = site.target(&platform.target());

        // A finding's rerun shows its rows' commands, and not the site file's.
        job.same_signatures.is_empty()
            && toolchain::of(platform) == cell.toolchain.label()
            && target.is_some_and(|target| target.label() == cell.target.label())
    };

    if site
        .cells()
        .all(|cell| jobs.iter().any(|job| shows(job, cell)))
    {
        approve_site_file(context);
    }
}

/// If the record cannot be written, the user is only asked again.
pub(super) fn approve_site_file(context: &Context) {
    if unapproved_site_file(context).is_some()
        && let Some(record) = record_of_approval(context)
    {
        fs::create_dir_all(record.with_file_name("")).ok();
        fs::write(record, "").ok();
    }
}

/// An empty file in the user's data folder, named after the site file's digest.
fn record_of_approval(context: &Context) -> Option<PathBuf> {
    let folder = context.options.user.data.as_ref()?;
    let file = context.site.file.as_ref()?;
    Some(folder.join("approved").join(&file.digest))
}
