//! The review page's feature tables, and the findings behind each of their cells.

use super::{
    comparison::FindingLink,
    tables::{CellView, ColumnGroup, GridView, RowView},
};
use crate::{
    diagnosis::{FeatureCell, FeaturePlace, FeatureRow, FeatureState, FeatureTable},
    model::Lang,
    view::{self, Role},
};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

/// The features of one language, with every toolchain and target across.
#[derive(Serialize)]
pub struct LanguageFeatures {
    name: &'static str,
    grid: GridView,
    failing: Vec<FailingFeature>,
}

/// A feature of which some program fails.
#[derive(Serialize)]
struct FailingFeature {
    anchor: String,
    name: String,
    groups: Vec<CellGroup>,
}

/// The cells of one feature that have the same findings.
#[derive(Serialize)]
struct CellGroup {
    anchor: String,
    summaries: Vec<String>,
    findings: Vec<FindingLink>,
}

pub fn language_features(table: &FeatureTable) -> Vec<LanguageFeatures> {
    let mut languages = Vec::new();

    for (number, &lang) in table.langs.iter().enumerate() {
        let features = LanguageFeatures::of(table, lang, &format!("feature-{number}"));
        if !features.grid.rows.is_empty() {
            languages.push(features);
        }
    }
    languages
}

impl LanguageFeatures {
    /// Its anchors start with `prefix`.
    fn of(table: &FeatureTable, lang: Option<Lang>, prefix: &str) -> Self {
        let rows = table
            .rows
            .iter()
            .filter(|row| row.langs().contains(&lang))
            .collect_vec();
        let all_places = rows
            .iter()
            .flat_map(|row| &row.cells)
            .map(|cell| cell.place);
        let places = all_places
            .filter(|place| place.lang == lang)
            .unique()
            .sorted()
            .collect_vec();

        let span = |alike: &[FeaturePlace]| ColumnGroup {
            text: table.toolchains[alike[0].toolchain].to_string(),
            columns: alike.len(),
        };
        let grid = GridView {
            spans: places
                .chunk_by(|a, b| a.toolchain == b.toolchain)
                .map(span)
                .collect(),
            headings: places
                .iter()
                .map(|place| table.targets[place.target].clone())
                .collect(),
            rows: Vec::new(),
        };
        let mut features = Self {
            name: view::lang_name(lang),
            grid,
            failing: Vec::new(),
        };

        for group in rows.chunk_by(|a, b| a.specification() == b.specification()) {
            features.grid.rows.push(RowView {
                label: group[0].specification(),
                ..RowView::default()
            });

            for row in group {
                let anchor = format!("{prefix}-{}", features.grid.rows.len());
                features.add_row(table, row, &places, anchor);
            }
        }
        features
    }

    fn add_row(
        &mut self,
        table: &FeatureTable,
        row: &FeatureRow,
        places: &[FeaturePlace],
        anchor: String,
    ) {
        let mut groups = IndexMap::<Vec<&str>, CellGroup>::new();
        let mut cells = Vec::new();

        for &place in places {
            let mut shown = cell_view(row.at(place));

            if let Some(cell) = row
                .at(place)
                .filter(|cell| cell.all_findings().next().is_some())
            {
                let findings = cell
                    .all_findings()
                    .sorted_by_key(|finding| (finding.diagnosis(), &finding.id))
                    .collect_vec();
                let ids = findings.iter().map(|finding| finding.id.as_str()).collect();

                let number = groups.len();
                let group = groups.entry(ids).or_insert_with(|| CellGroup {
                    anchor: format!("{anchor}-{number}"),
                    summaries: Vec::new(),
                    findings: findings
                        .iter()
                        .map(|finding| FindingLink::to(finding))
                        .collect(),
                });
                group
                    .summaries
                    .push(view::feature_cell_summary(table, cell));
                shown.anchor = Some(group.anchor.clone());
            }
            cells.push(shown);
        }

        self.grid.rows.push(RowView {
            label: row.name.clone(),
            anchor: (!groups.is_empty()).then(|| anchor.clone()),
            cells,
        });

        if !groups.is_empty() {
            self.failing.push(FailingFeature {
                anchor,
                name: format!("{} ({})", row.name, row.specification()),
                groups: groups.into_values().collect(),
            });
        }
    }
}

/// A cell is green only if none of its programs fails, for whatever reason.
fn cell_view(cell: Option<&FeatureCell>) -> CellView {
    let tip = cell.map_or("", |cell| cell.state.in_words());
    let mut shown = CellView::new(&view::feature_cell(cell), tip);

    if let Some(cell) = cell
        && !cell.programs.other_failures.is_empty()
    {
        shown.text += &format!(" +{}✗", cell.programs.other_failures.len());
        if cell.state == FeatureState::Works {
            shown.role = Role::Differs;
        }
    }
    shown
}
