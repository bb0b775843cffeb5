//! What the feature table says, in words: of a cell, of a feature, and against the baseline.

use super::{
    Grid, Line, Page, Role, Size,
    features::{feature_cell, lang_name},
    grid::Heading,
};
use crate::{
    diagnosis::{
        Failure, FeatureCell, FeatureChange, FeaturePlace, FeatureRow, FeatureState, FeatureTable,
    },
    findings::{self, Finding},
    model::{Lang, Outcome},
    text,
};
use itertools::Itertools;
use std::sync::Arc;
use strum::VariantArray;

/// Such as "GCC 12.2.0, H100: partly works. 3 programs pass, 1 fails."
pub fn feature_cell_summary(table: &FeatureTable, cell: &FeatureCell) -> String {
    let programs = &cell.programs;
    let mut facts = Vec::new();
    let mut add = |count: usize, words: &str| {
        if count > 0 {
            facts.push(format!("{count} {words}"));
        }
    };
    add(programs.passing.len(), "passing");
    add(programs.failing.len(), "failing");
    add(programs.missing.len(), "failing for want of it");
    add(programs.ignoring.len(), "passing with it ignored");
    add(programs.unproven.len(), "passing, perhaps with it ignored");
    add(
        programs.other_failures.len(),
        "failing with nothing that points to it",
    );

    let toolchain = &table.toolchains[cell.place.toolchain];
    let mut words = format!(
        "{toolchain}, {}: {}.",
        table.targets[cell.place.target],
        cell.state.in_words()
    );
    if facts.is_empty() {
        words += " No program with it has a verdict here.";
    } else {
        words += &format!(" Programs: {}.", facts.join("; "));
    }
    if cell.is_said_to_lack {
        words += " This release is said to lack it.";
    }
    if let Some(past) = &cell.was {
        words += &format!(" Baseline {}: {}.", past.release, past.state.in_words());
    }
    words
}

/// The findings and the programs behind a cell.
pub fn feature_evidence(table: &FeatureTable, cell: &FeatureCell) -> Page {
    let programs = &cell.programs;
    let mut page = Page::of(Role::Plain, &feature_cell_summary(table, cell));

    for finding in cell.findings() {
        page.section(
            Line::new(Role::Accent, format!("{}  ", finding.id))
                .with(Role::Heading, &finding.title),
        );
        page.indented(
            Role::Plain,
            &format!("{}: {}", finding.diagnosis(), finding.reason()),
        );

        let is_own = |failure: &&Failure| failure.finding.id == finding.id;
        let failures = programs
            .failing
            .iter()
            .chain(&programs.missing)
            .filter(is_own);
        page.indented(
            Role::Dim,
            &failures.map(|failure| &failure.program).sorted().join(", "),
        );
    }

    let mut list = |heading: &str, names: &[Arc<str>]| {
        if !names.is_empty() {
            page.heading(heading);
            page.indented(Role::Plain, &names.iter().sorted().join("\n"));
        }
    };
    list("These pass", &programs.passing);
    list(
        "These pass, but the compiler ignores it",
        &programs.ignoring,
    );
    list(
        "These pass, but the compiler may have ignored it",
        &programs.unproven,
    );
    page
}

/// One feature's releases by targets, for each language, as `can-use` prints it.
pub fn feature_answer(table: &FeatureTable, row: &FeatureRow) -> Page {
    let mut page = Page::from(
        Line::new(Role::Heading, &row.name).with(Role::Dim, format!("  {}", row.specification())),
    );

    for lang in row.langs() {
        let cells = row
            .cells
            .iter()
            .filter(|cell| cell.place.lang == lang)
            .collect_vec();
        let toolchains = cells
            .iter()
            .map(|cell| cell.place.toolchain)
            .dedup()
            .collect_vec();

        let mut lines = Vec::new();
        for (&toolchain, target) in itertools::iproduct!(&toolchains, 0..table.targets.len()) {
            lines.push(feature_cell(row.at(FeaturePlace {
                lang,
                toolchain,
                target,
            })));
        }
        let labels = toolchains
            .iter()
            .map(|&own| Line::new(Role::Plain, table.toolchains[own].to_string()));
        let headings = table.targets.iter().map(|target| Heading::new(target, ""));
        let grid = Grid::with_headings(labels.collect(), headings.collect(), lines);

        page.heading(format!(
            "{}: {}",
            lang_name(lang),
            feature_sentence(table, row, lang)
        ));
        page.append(grid.page(None, Size::UNLIMITED));
        page.append(families_behind(
            cells.iter().flat_map(|cell| cell.findings()),
        ));
    }
    page
}

/// A line for each family of these findings.
pub(super) fn families_behind<'f>(findings: impl Iterator<Item = &'f Arc<Finding>>) -> Page {
    let findings = findings
        .unique_by(|finding| &finding.id)
        .cloned()
        .collect_vec();
    let mut page = Page::default();

    for members in findings::by_family(&findings) {
        let first = &members[0];
        let mut words = format!("{}  {}  {}", first.id, first.fails_on(), first.title);
        if members.len() > 1 {
            words = format!(
                "{}  {}  {} (a family, with {} findings here)",
                first.family_id(),
                first.fails_on(),
                first.family_title(),
                members.len()
            );
        }
        page.prefixed("    ", Role::Dim, &words);
    }
    page
}

/// What one release does with a feature, on its worst target.
struct ReleaseVerdict<'t> {
    compiler: &'t str,
    release: &'t str,
    state: FeatureState,
    /// Such as "wrong results on".
    phrase: String,
}

/// Such as "Works since GCC 12.2.0; wrong results on Clang 16.0.6."
pub fn feature_sentence(table: &FeatureTable, row: &FeatureRow, lang: Option<Lang>) -> String {
    let verdicts = (0..table.toolchains.len())
        .filter_map(|toolchain| release_verdict(table, row, lang, toolchain))
        .collect_vec();

    let mut good_news = Vec::new();
    let mut bad_news = Vec::new();
    for releases in verdicts.chunk_by(|a, b| a.compiler == b.compiler) {
        let alike = releases.chunk_by(|a, b| a.phrase == b.phrase).collect_vec();

        for (position, stretch) in alike.iter().enumerate() {
            let first = &stretch[0];
            let names = text::first_few(&stretch.iter().map(|own| own.release).collect_vec());
            let plain = format!("{} {} {names}", first.phrase, first.compiler)
                .trim_end()
                .to_owned();

            if first.state != FeatureState::Works {
                bad_news.push(plain);
            } else if position > 0 && position + 1 == alike.len() {
                good_news.push(format!("works since {} {}", first.compiler, first.release));
            } else {
                good_news.push(plain);
            }
        }
    }

    let mut sentence = good_news.into_iter().chain(bad_news).join("; ");
    if sentence.is_empty() {
        return "No run shows whether it works.".into();
    }
    sentence[..1].make_ascii_uppercase();
    sentence + "."
}

fn release_verdict<'t>(
    table: &'t FeatureTable,
    row: &FeatureRow,
    lang: Option<Lang>,
    toolchain: usize,
) -> Option<ReleaseVerdict<'t>> {
    let cells = table.telling_cells(row, lang, toolchain);
    let worst = cells.into_iter().min_by_key(|cell| cell.state)?;
    let outcome = worst.findings().map(|finding| finding.outcome).min();

    let phrase = match worst.state {
        FeatureState::Unknown => return None,
        FeatureState::Works => "works with".into(),
        FeatureState::NotImplemented => "not implemented in".into(),
        FeatureState::Fails => format!("{} on", trouble(outcome)),
        FeatureState::Partly => format!("some {} on", trouble(outcome)),
    };
    let toolchain = &table.toolchains[toolchain];
    Some(ReleaseVerdict {
        compiler: &toolchain.compiler,
        release: &toolchain.version,
        state: worst.state,
        phrase,
    })
}

fn trouble(outcome: Option<Outcome>) -> &'static str {
    match outcome {
        Some(Outcome::WrongAnswer) => "wrong results",
        Some(Outcome::Ice) => "compiler crashes",
        Some(Outcome::Timeout) => "time-outs",
        Some(Outcome::Rejected | Outcome::Unsupported | Outcome::LinkError) => "failed builds",
        _ => "failed runs",
    }
}

/// Such as "GCC 12.2.0 gained, in C: masked, scope (OpenMP)". Empty without a baseline.
pub fn feature_changes(table: &FeatureTable) -> Vec<String> {
    let mut changes = Vec::new();

    for (toolchain, &change, &lang) in itertools::iproduct!(
        0..table.toolchains.len(),
        FeatureChange::VARIANTS,
        &table.langs
    ) {
        let has_changed = |row: &&FeatureRow| {
            table
                .telling_cells(row, lang, toolchain)
                .iter()
                .any(|cell| cell.change() == Some(change))
        };
        let changed = table.rows.iter().filter(has_changed).collect_vec();
        let mut by_model = changed.chunk_by(|a, b| a.model == b.model).map(|rows| {
            let names = rows.iter().map(|row| &row.name).join(", ");
            format!("{names} ({})", rows[0].model.name())
        });
        let names = by_model.join("; ");

        if !names.is_empty() {
            changes.push(format!(
                "{} {change}, in {}: {names}",
                table.toolchains[toolchain],
                lang_name(lang)
            ));
        }
    }
    changes
}

/// What the table could not take into account.
pub fn feature_caveat(table: &FeatureTable) -> Option<String> {
    if table.programs_without_source > 0 {
        let programs = text::count(table.programs_without_source, "program");
        Some(format!(
            "The source of {programs} was not found, so only their names count: see --source-root."
        ))
    } else {
        None
    }
}
