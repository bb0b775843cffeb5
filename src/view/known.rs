//! What catalogues of known bugs say of a finding, and of an application.

use super::{Line, Page, Role};
use crate::{
    campaign::ExposedBug,
    findings::Finding,
    model::{KnownMatch, Likeness},
    text,
};
use itertools::Itertools;

/// Empty unless the finding matches a known bug.
pub fn known(finding: &Finding) -> Page {
    let Some(known) = &finding.proposal.known else {
        return Page::default();
    };
    Line::new(Role::Accent, "known: ")
        .with(Role::Plain, known_sentence(known))
        .into()
}

pub fn known_sentence(known: &KnownMatch) -> String {
    let opening = match known.likeness {
        Likeness::Same => "It is",
        Likeness::Likely => "It may be",
    };
    let status = match &known.fixed_in {
        Some(release) => format!("fixed in {release}"),
        None => known.status.to_string(),
    };

    let mut sentence = format!(
        "{opening} {} ({}), which is {status}",
        known.name, known.title
    );
    if let Some(url) = &known.url {
        sentence += &format!(" ({url})");
    }
    sentence += &format!(". {}", known.reason);
    if let Some(workaround) = &known.workaround {
        sentence += &format!(" Its workaround: {}.", workaround.trim_end_matches('.'));
    }
    sentence
}

pub fn exposures(exposures: &[ExposedBug]) -> Page {
    let count = text::count(exposures.len(), "known bug");
    let mut page = Page::of(Role::Heading, &format!("It has the constructs of {count}."));

    for ExposedBug { bug, places } in exposures {
        page.section(
            Line::new(Role::of(bug.outcome), bug.outcome.in_words())
                .with(Role::Heading, format!(": {}", bug.title)),
        );

        let mut facts = format!(
            "{}, seen with {} {}. It needs {}.",
            bug.name,
            bug.compiler,
            text::first_few(&bug.releases),
            bug.constructs_in_words()
        );
        facts.extend(
            bug.fixed_in
                .iter()
                .map(|release| format!(" It is fixed in {release}.")),
        );
        facts.extend(
            bug.workaround.iter().map(|workaround| {
                format!(" Its workaround: {}.", workaround.trim_end_matches('.'))
            }),
        );
        facts.extend(bug.url.iter().map(|url| format!(" {url}")));
        page.indented(Role::Plain, &facts);

        let mut places = places
            .iter()
            .map(|place| format!("{}:{}", place.file.display(), place.line));
        page.indented(Role::Blamed, &places.join("\n"));
    }
    page
}
