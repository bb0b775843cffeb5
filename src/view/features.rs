//! The feature table as grids.

use super::{Grid, Line, Role, grid::Heading, matrix::CellSymbol};
use crate::{
    diagnosis::{FeatureCell, FeaturePlace, FeatureRow, FeatureState, FeatureTable},
    model::Lang,
};
use itertools::Itertools;

/// The language and the target for which a grid shows every toolchain.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct FeatureSlice {
    pub lang: Option<Lang>,
    /// A position among the table's targets.
    pub target: usize,
}

/// A row of such a grid.
#[derive(Clone, Copy)]
pub enum SliceRow<'t> {
    /// It opens the features of this one's specification.
    Heading(&'t FeatureRow),
    Feature(&'t FeatureRow),
}

impl FeatureSlice {
    pub fn place(self, toolchain: usize) -> FeaturePlace {
        FeaturePlace {
            lang: self.lang,
            toolchain,
            target: self.target,
        }
    }

    pub fn title(self, table: &FeatureTable) -> String {
        let target = table.targets.get(self.target).map_or("", String::as_str);
        format!("{} on {target}", lang_name(self.lang))
    }

    /// The positions of the toolchains that have run this language on this target.
    pub fn toolchains(self, table: &FeatureTable) -> Vec<usize> {
        let has_runs = |&toolchain: &usize| {
            table
                .rows
                .iter()
                .any(|row| row.at(self.place(toolchain)).is_some())
        };
        (0..table.toolchains.len()).filter(has_runs).collect()
    }

    /// Each word of the filter has to be in a feature's name or specification, or be the state or
    /// the change of one of its cells.
    pub fn rows<'t>(self, table: &'t FeatureTable, filter: &str) -> Vec<SliceRow<'t>> {
        let filter = filter.to_lowercase();
        let mut rows = Vec::new();
        let mut specification = String::new();

        for row in &table.rows {
            let is_here = |cell: &&FeatureCell| {
                cell.place.lang == self.lang && cell.place.target == self.target
            };
            let cells = row.cells.iter().filter(is_here).collect_vec();
            if cells.is_empty() || !fits_filter(row, &cells, &filter) {
                continue;
            }

            if row.specification() != specification {
                specification = row.specification();
                rows.push(SliceRow::Heading(row));
            }
            rows.push(SliceRow::Feature(row));
        }
        rows
    }

    pub fn grid(self, table: &FeatureTable, rows: &[SliceRow]) -> Grid {
        let toolchains = self.toolchains(table);
        let mut labels = Vec::new();
        let mut cells = Vec::new();

        for row in rows {
            match row {
                SliceRow::Heading(first) => {
                    labels.push(Line::new(Role::Heading, first.specification()));
                    cells.extend(toolchains.iter().map(|_| Line::default()));
                }
                SliceRow::Feature(row) => {
                    labels.push(Line::new(Role::Plain, format!(" {}", row.name)));
                    cells.extend(
                        toolchains
                            .iter()
                            .map(|&toolchain| feature_cell(row.at(self.place(toolchain)))),
                    );
                }
            }
        }

        let heading = |&position: &usize| {
            let toolchain = &table.toolchains[position];
            Heading::new(&toolchain.compiler, &toolchain.version)
        };
        Grid::with_headings(labels, toolchains.iter().map(heading).collect(), cells)
    }
}

/// `filter` is in lower case.
pub fn fits_filter(row: &FeatureRow, cells: &[&FeatureCell], filter: &str) -> bool {
    let description = format!("{} {}", row.name, row.specification()).to_lowercase();

    filter.split_whitespace().all(|word| {
        let describes_cell = |cell: &&FeatureCell| {
            cell.state.to_string() == word
                || cell
                    .change()
                    .is_some_and(|change| change.to_string() == word)
        };
        description.contains(word) || cells.iter().any(describes_cell)
    })
}

pub fn lang_name(lang: Option<Lang>) -> &'static str {
    lang.map_or("Unknown language", Lang::name)
}

impl CellSymbol {
    pub fn of_feature(state: FeatureState) -> Self {
        let symbol = |role, text| Self { role, text };
        match state {
            FeatureState::Works => symbol(Role::Correct, "✓"),
            FeatureState::Partly => symbol(Role::Differs, "~"),
            FeatureState::Fails => symbol(Role::Fails, "✗"),
            FeatureState::NotImplemented => symbol(Role::Plain, "-"),
            FeatureState::Unknown => symbol(Role::Unknown, "?"),
        }
    }
}

pub fn feature_legend() -> Line {
    let mut line = Line::default();
    for state in [
        FeatureState::Works,
        FeatureState::Partly,
        FeatureState::Fails,
        FeatureState::NotImplemented,
        FeatureState::Unknown,
    ] {
        let symbol = CellSymbol::of_feature(state);
        line.push(symbol.role, symbol.text);
        line.push(Role::Dim, format!(" {}  ", state.in_words()));
    }
    line.with(Role::Dim, "3/4 pass")
}

/// Such as `✓ 12`, `~ 3/4` or `-→✓ 2`.
pub fn feature_cell(cell: Option<&FeatureCell>) -> Line {
    let Some(cell) = cell else {
        return Line::new(Role::Dim, "·");
    };

    let mut line = Line::default();
    if let Some(past) = &cell.was
        && cell.change().is_some()
    {
        line.push(
            Role::Dim,
            format!("{}→", CellSymbol::of_feature(past.state).text),
        );
    }
    let symbol = CellSymbol::of_feature(cell.state);
    line.push(symbol.role, symbol.text);

    let passing = cell.programs.passing.len();
    match cell.state {
        FeatureState::Works => line.push(Role::Dim, format!(" {passing}")),
        FeatureState::Partly | FeatureState::Fails => {
            line.push(
                Role::Dim,
                format!(" {passing}/{}", passing + cell.programs.count_against()),
            );
        }
        FeatureState::NotImplemented | FeatureState::Unknown => {}
    }
    line
}
