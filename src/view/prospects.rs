//! What one toolchain would do with the features that an application uses.

use super::{Line, Page, Role, feature_answers::families_behind, matrix::CellSymbol};
use crate::{campaign::Prospect, diagnosis::FeatureState, text};
use itertools::Itertools;

/// `prospects` are of one toolchain, the worst first. The features that work are only counted.
/// So are the untested ones, past `most_untested` lines.
pub fn prospects(prospects: &[Prospect], most_untested: usize) -> Page {
    let Some(first) = prospects.first() else {
        return Page::default();
    };

    let alike = prospects.chunk_by(|a, b| a.state == b.state);
    let counts = alike
        .map(|own| format!("{} {}", own.len(), word_for(own[0].state)))
        .join(", ");
    let mut page = Page::of(Role::Heading, &format!("{}: {counts}", first.toolchain));

    let mut untested_lines = 0;
    let mut left_out = 0;
    for alike in prospects.chunk_by(share_a_line) {
        let state = alike[0].state;
        untested_lines += usize::from(state == FeatureState::Unknown);

        if state == FeatureState::Unknown && untested_lines > most_untested {
            left_out += alike.len();
        } else if state != FeatureState::Works {
            page.line(prospect_line(alike));
            page.append(families_behind(alike[0].findings.iter().copied()));
        }
    }

    if left_out > 0 {
        page.line(Line::new(
            Role::Dim,
            format!("  and {left_out} more untested, which --toolchain lists"),
        ));
    }
    page
}

/// The untested features of one directive would otherwise fill the screen.
fn share_a_line(a: &Prospect, b: &Prospect) -> bool {
    let are_untested = a.state == FeatureState::Unknown && b.state == FeatureState::Unknown;
    are_untested && a.state_in_c == b.state_in_c && a.used.places[0] == b.used.places[0]
}

fn prospect_line(alike: &[Prospect]) -> Line {
    let prospect = &alike[0];
    let names = alike.iter().map(|own| &own.used.feature.name).collect_vec();
    let verb = if alike.len() == 1 { "is" } else { "are" };
    let used = prospect.used;
    let first = &used.places[0];

    let mut line = Line::new(
        Role::Plain,
        format!("  {}:{}: ", first.file.display(), first.line),
    );
    line.push(Role::Heading, text::list(&names));
    line.push(
        CellSymbol::of_feature(prospect.state).role,
        format!(" {verb} {}", word_for(prospect.state)),
    );
    line.push(Role::Plain, format!(" in {}", used.lang.name()));

    if matches!(prospect.state, FeatureState::Fails | FeatureState::Partly) {
        line.push(
            Role::Plain,
            format!(" on {}", text::list(&prospect.targets)),
        );
    }
    if let Some(state) = prospect.state_in_c {
        line.push(Role::Plain, format!(", and {} in C", word_for(state)));
    }
    if alike.len() == 1 && used.places.len() > 1 {
        line.push(
            Role::Dim,
            format!(" ({})", text::count(used.places.len(), "use")),
        );
    }
    line
}

fn word_for(state: FeatureState) -> &'static str {
    match state {
        FeatureState::Fails => "broken",
        FeatureState::NotImplemented => "missing",
        FeatureState::Partly => "partly broken",
        FeatureState::Works => "working",
        FeatureState::Unknown => "untested",
    }
}
