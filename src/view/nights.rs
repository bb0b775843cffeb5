//! A finding's nights as a strip, and what changed when it broke.

use super::{Line, Page, Role};
use crate::{campaign::FindingDetail, findings::Night, text};

/// So many fit a line of a small terminal, beside their first and last dates.
const SHOWN_NIGHTS: usize = 42;

/// Empty unless its programs have run on several days.
pub fn nights(detail: &FindingDetail) -> Page {
    let timeline = &detail.summary.timeline;
    let shown = &timeline.nights[timeline.nights.len().saturating_sub(SHOWN_NIGHTS)..];
    let [first, .., last] = shown else {
        return Page::default();
    };

    let mut strip = Line::new(Role::Dim, format!("Nights    {:#} ", first.time));
    for night in shown {
        strip.append(symbol(night));
    }
    let mut page = Page::from(strip.with(Role::Dim, format!(" {:#}", last.time)));

    if let (Some(passed), Some(failed)) = (timeline.onset.last_passed, timeline.onset.first_failed)
    {
        let mut sentence = format!("It last passed on {passed:#}, and first failed on {failed:#}.");
        if !detail.changes_at_onset.is_empty() {
            sentence += &format!(
                " What else changed: {}.",
                text::list(&detail.changes_at_onset)
            );
        }
        page.text(Role::Plain, &sentence);
    }
    page
}

fn symbol(night: &Night) -> Line {
    match (night.failed, night.passed) {
        (0, _) => Line::new(Role::Correct, "✓"),
        (_, 0) => Line::new(Role::Fails, "✗"),
        _ => Line::new(Role::Warning, "~"),
    }
}
