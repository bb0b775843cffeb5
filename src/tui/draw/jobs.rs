//! The list of jobs, and below it the output of the one under the cursor.

use super::Canvas;
use crate::{
    campaign::{JobId, JobView},
    rerun::SeriesResult,
    text,
    trial::Verdict,
    tui::{
        App,
        action::Action,
        layout::{inside, size},
    },
    view::{LONGEST_LINE, Line, Role, Size},
};
use itertools::Itertools;
use ratatui::layout::Rect;

const STATE_WIDTH: usize = 18;

pub fn draw(canvas: &mut Canvas, app: &App, cursor: JobId, body: Rect) {
    let jobs = &app.jobs;
    let finished = jobs.iter().filter(|job| job.is_over()).count();
    let progress = format!("{finished} of {} finished", jobs.len());
    canvas.put_title(body, "Jobs", Some(progress));

    let Some(current) = jobs.get(cursor) else {
        let key = app.key(Action::Rerun);
        let advice = format!("None yet: {key} reruns the cell under the cursor.");
        canvas.put(inside(body, 1), 0, &Line::new(Role::Dim, advice));
        return;
    };

    // The list takes a third of the room at most.
    let rows = jobs.len().min(usize::from(body.height / 3).max(1));
    let top = (cursor + 1).saturating_sub(rows);
    for (row, job) in (1..).zip(&jobs[top..top + rows]) {
        canvas.put_choice(body, row, job_line(job), job.id == cursor);
    }

    let rest = Rect {
        y: body.y + rows as u16 + 1,
        ..body
    }
    .intersection(body);
    canvas.put_title(rest, "Output", None);
    let area = inside(rest, 1);
    canvas.put_all(area, &output(current, jobs, size(area)));
}

fn job_line(job: &JobView) -> Line {
    let state = match &job.result {
        Some(result) => {
            let role = match result.verdict {
                Verdict::Passed => Role::Correct,
                Verdict::CouldNotTest => Role::Unknown,
                Verdict::SameFailure | Verdict::DifferentFailure => Role::Fails,
            };
            Line::new(role, result.verdict.to_string())
        }
        None => Line::new(Role::Accent, job.progress.phase.to_string()),
    };

    let mut line = state.padded(STATE_WIDTH);
    let seconds = job.progress.seconds;
    line.push(Role::Plain, format!("{seconds:>4} s  {}", job.label));
    line.push(Role::Dim, format!("  {}", job.program));
    if job.keeps_folder {
        line.push(Role::Dim, " (kept)");
    }
    line
}

/// The end of what a job has printed, and then its verdict.
fn output(job: &JobView, all_jobs: &[JobView], room: Size) -> Vec<Line> {
    let mut verdict = Vec::new();
    if job.result.is_some() {
        verdict.extend(Line::new(Role::Heading, job.describe()).wrap(room.width));
    }
    if let Some(series) = SeriesResult::of(job, all_jobs) {
        verdict.extend(Line::new(Role::Heading, series.sentence).wrap(room.width));
    }

    let height = room.height.saturating_sub(verdict.len());
    let mut rows = Vec::new();
    for line in job.progress.output.lines().tail(height) {
        rows.extend(Line::new(Role::Plain, text::clip(line, LONGEST_LINE)).wrap(room.width));
    }
    rows.into_iter().tail(height).chain(verdict).collect()
}
