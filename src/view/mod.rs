//! What we tell a person or a script. The screen and the commands share it.
//!
//! For people there are pages: lines of text whose spans have roles. The screen styles them, and
//! the commands print them. For scripts there are the `objects` that `--json` prints.

mod approval;
mod cell;
mod checklist;
mod controls;
mod diagnosis;
mod diff;
mod evidence;
mod explanation;
mod feature_answers;
mod features;
mod finding;
mod grid;
mod header;
mod history;
mod inquiry;
mod junit;
mod known;
mod line;
mod matrix;
mod messages;
mod nights;
pub mod objects;
mod overview;
mod page;
mod problems;
mod program;
mod prospects;
mod recheck;
mod reduction;
mod review;
mod runs;
mod sheet;
mod table;
pub mod workaround;

pub use approval::approval;
pub use cell::{cell_heading, cell_message};
pub use checklist::{PointLines, checklist, draft_notes, draft_preview};
pub use controls::controls;
pub use diagnosis::{diagnosis, diagnosis_counts, relatives};
pub use diff::{Diff, DiffText};
pub use evidence::evidence;
pub use explanation::{explanation, why};
pub use feature_answers::{
    feature_answer, feature_caveat, feature_cell_summary, feature_changes, feature_evidence,
    feature_sentence,
};
pub use features::{FeatureSlice, SliceRow, feature_cell, feature_legend, lang_name};
pub use finding::{Extent, finding};
pub use grid::Grid;
pub use header::{header, header_remarks, sentence};
pub use history::history;
pub use inquiry::{ended_inquiry, lab_progress, lab_status, likeliest_line};
pub use junit::junit;
pub use known::{exposures, known, known_sentence};
pub use line::{Line, Role};
pub use matrix::{legend, matrix_grid, shown_position, shown_rows};
pub use messages::messages;
pub use nights::nights;
pub use overview::{
    Section, headline, left_to_review, overview_cell_in_words, overview_grid, overview_sections,
    review_end, unread_section,
};
pub use page::{Page, Size};
pub use problems::problems;
pub use program::{program, program_glimpse};
pub use prospects::prospects;
pub use recheck::{recheck, recheck_status};
pub use reduction::{reduced_program, reduction, reduction_headline, reduction_status};
pub use review::ReviewOutline;
pub use runs::runs;
pub use sheet::Sheet;
pub use table::FindingTable;

use regex::regex;

/// A longer line of a log or a program is broken or clipped, so that any one fits a small pane.
pub const LONGEST_LINE: usize = 600;

const HOW_TO_LABEL: &str = "These results lack the name of a compiler, a release or a GPU. \
    Give --compiler, --release or --gpu, or a [[label]] in .offtriage/config.toml.";

/// Such as `2026-10-26 09:11 UTC`, from RFC 3339. Any other text stays as it is.
fn short_time(time: &str) -> String {
    let pattern = regex!(r"^(?<day>\d{4}-\d\d-\d\d)T(?<minute>\d\d:\d\d)[\d:.]*(?<zone>.*)");
    let Some(parts) = pattern.captures(time) else {
        return time.into();
    };

    let zone = parts["zone"].replace('Z', " UTC");
    format!("{} {}{zone}", &parts["day"], &parts["minute"])
}
