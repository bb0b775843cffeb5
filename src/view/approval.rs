//! Every command that some jobs would run, for a person to approve.

use super::{Page, Role};
use crate::campaign::{Context, Job, approval::unapproved_site_file};
use itertools::Itertools;

/// Jobs with the same commands are shown once.
pub fn approval(jobs: &[Job], context: &Context) -> Page {
    let mut page = Page::default();
    if let Some(file) = unapproved_site_file(context) {
        let path = file.path.display();
        let warning = format!(
            "{path} is new or has changed since you approved it. A yes approves all of it:"
        );
        page.text(Role::Warning, &warning);
        for line in &file.lines {
            page.indented(Role::Plain, line);
        }
    }

    for alike in jobs.chunk_by(|job, next| job.commands() == next.commands()) {
        let first = &alike[0];
        let cells = alike.iter().map(Job::label).join("; ");
        page.heading(format!("{} on {cells}", first.trial.run.program.name));

        for command in first.commands() {
            page.commands(&command);
        }
        for caveat in &first.caveats {
            page.indented(Role::Warning, &format!("Note: {caveat}."));
        }
    }
    page
}
