//! Remembers which site files the user has approved.
//!
//! A site file in the state folder holds commands that a colleague may have written. The user's own
//! file needs no approval.

use super::Context;
use crate::config::SiteFile;
use std::{fs, path::PathBuf};

/// The folder's site file, if the user has not approved it as it now is.
pub fn unapproved_site_file(context: &Context) -> Option<&SiteFile> {
    let file = context.site.file.as_ref()?;
    let is_shared = file.path.starts_with(&context.state.path);
    let is_approved = record_of_approval(context).is_some_and(|record| record.exists());

    (is_shared && !is_approved).then_some(file)
}

/// Call it once the user has said yes to a page that showed the file. If the record cannot be
/// written, the user is only asked again.
pub fn approve_site_file(context: &Context) {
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
