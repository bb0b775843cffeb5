//! The packed check rows, which are the only source of a curated finding's cells.

use super::{
    cases::{self, CheckCase, Class},
    catalog::CatalogColumn,
    checkout::{Checkout, IndexEntry},
    commands::CatalogCell,
    files::read_rows,
    matrix::{self, CaseMatrix, CheckedCell},
    rows,
};
use crate::{
    formats::json::Fields,
    model::{CellState, Commands, ControlSettings, CuratedCell, ProgramKind, Run},
    text::non_empty,
    watch,
};
use itertools::Itertools;
use serde_json::Value;
use std::collections::HashMap;

/// OffTarget's check rows, from which a curated finding's cells are worked out.
pub struct CheckRows<'c> {
    checkout: &'c Checkout,
    by_case: HashMap<String, Vec<Value>>,
    /// The names of the files that could not be read whole.
    damaged_files: Vec<String>,
    /// The catalog's toolchains and columns or, without a catalog, those of the rows.
    toolchains: Vec<String>,
    columns: Vec<CatalogColumn>,
}

/// Which of a case's two programs a row is about.
#[derive(Clone, Copy)]
pub enum CheckSubject {
    Reproducer,
    Control,
}

impl CheckSubject {
    fn has(self, row: &Value) -> bool {
        let variant = row["variant"].as_str().unwrap_or("repro");
        match self {
            Self::Reproducer => variant == "repro",
            Self::Control => variant == "control",
        }
    }
}

/// A toolchain in a column, with one case's rows there.
struct CellRows<'a> {
    id: &'a str,
    column: &'a CatalogColumn,
    case: &'a CheckCase,
    kind: ProgramKind,
    rows: Vec<&'a Value>,
}

impl<'c> CheckRows<'c> {
    pub fn load(checkout: &'c Checkout) -> Self {
        let mut rows = Vec::new();
        let mut damaged_files = Vec::new();
        for folder in ["results-compact", "results-site"] {
            for path in watch::files_in(&checkout.root.join("data/vendor/checks").join(folder)) {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                if !name.contains(".jsonl") || name.starts_with("versions") {
                    continue;
                }

                let file = read_rows(&path);
                rows.extend(file.rows);
                if !file.is_complete {
                    damaged_files.push(name.into_owned());
                }
            }
        }

        Self {
            checkout,
            damaged_files,
            toolchains: toolchains(checkout, &rows),
            columns: columns(checkout, &rows),
            by_case: rows.into_iter().into_group_map_by(|row| row.text("case")),
        }
    }

    /// The compilers that a case says are affected.
    pub fn affected_compilers(&self, case: &CheckCase) -> Vec<String> {
        let catalog = &self.checkout.catalog;
        let ids = matrix::affected_toolchains(catalog, case);
        ids.iter().map(|id| catalog.label(id).compiler).collect()
    }

    /// A finding's cells, row by row.
    pub fn cells(&self, entry: &IndexEntry, subject: CheckSubject) -> Vec<CuratedCell> {
        let case = self.checkout.cases.of(entry);
        let all_rows = self.by_case.get(&case.id).into_iter().flatten();
        let rows = all_rows.filter(|row| subject.has(row)).collect_vec();
        let matrix = CaseMatrix::new(&self.checkout.catalog, case, &rows);
        let kind = ProgramKind {
            lang: entry.lang,
            model: case.model(),
        };

        let mut cells = Vec::new();
        for (id, column) in itertools::iproduct!(&self.toolchains, &self.columns) {
            let is_here = |row: &&Value| {
                row["tc"] == *id
                    && row["machine"] == column.machine
                    && row.text("mode") == column.key
            };
            let rows = rows.iter().copied().filter(is_here).collect();
            let here = CellRows {
                id,
                column,
                case,
                kind,
                rows,
            };
            add_or_replace(&mut cells, self.cell(&matrix, here));
        }
        cells
    }

    fn cell(&self, matrix: &CaseMatrix, mut here: CellRows) -> CuratedCell {
        let CellRows {
            id,
            column,
            case,
            kind,
            ..
        } = here;
        let catalog = &self.checkout.catalog;
        let is_described = !catalog.toolchain(id).is_null() && !column.arch.is_empty();

        let mut verdict = matrix.verdict(id, &here.rows);
        if is_described && !(catalog.applies(id, column) && catalog.builds(id, kind)) {
            verdict = CheckedCell::known(CellState::NotApplicable);
            here.rows.clear();
        } else if verdict.state == CellState::Correct && self.may_have_lost_rows(column) {
            verdict = CheckedCell::unknown(matrix::UNREADABLE);
        }

        let mut decided = here.rows;
        decided.retain(|row| case.classify(row).is_decided());
        let mut failing = decided.clone();
        failing.retain(|row| case.classify(row) != Class::Pass);

        let mut cell = CuratedCell {
            toolchain: catalog.label(id),
            target: column.target.clone(),
            state: verdict.state,
            reason: verdict.reason,
            failed: failing.len(),
            decided: decided.len(),
            environments: decided
                .iter()
                .map(|row| row.text("env"))
                .sorted()
                .dedup()
                .collect(),
            sample: None,
            published: Vec::new(),
            control: None,
        };
        if cell.state == CellState::NotApplicable {
            return cell;
        }

        let mut sample = self.sample(&cell, column, failing.first().or(decided.first()).copied());
        if is_described {
            let commands = CatalogCell {
                catalog,
                base: id,
                column,
                kind,
                case: &case.fields,
            };
            commands.fill(&mut sample.commands, None);
            cell.published = commands.published_lines();
            cell.control = Some(Box::new(control_settings(&commands, case)));
        }
        cell.sample = Some(Box::new(sample));
        cell
    }

    /// A run with the cell's labels, and with what its row printed if it has one.
    fn sample(&self, cell: &CuratedCell, column: &CatalogColumn, row: Option<&Value>) -> Run {
        let mut run = row
            .map(|row| rows::read_check(self.checkout, row))
            .unwrap_or_default();
        run.platform.compiler.clone_from(&cell.toolchain.compiler);
        run.platform.version = non_empty(&cell.toolchain.version);
        run.platform.gpu = non_empty(&cell.target.gpu);
        run.platform.mode = non_empty(&cell.target.mode);
        run.platform.arch = non_empty(&column.arch);
        run
    }

    /// Files are named after their machine. One that is not may hold rows of any.
    fn may_have_lost_rows(&self, column: &CatalogColumn) -> bool {
        self.damaged_files.iter().any(|name| {
            let names_a_machine = self.columns.iter().any(|any| name.contains(&any.machine));
            name.contains(&column.machine) || !names_a_machine
        })
    }
}

fn control_settings(cell: &CatalogCell, case: &CheckCase) -> ControlSettings {
    let fields = case.fields_of_control();
    let mut settings = ControlSettings {
        commands: Commands::default(),
        expected: cases::expected_text(&fields),
        expectations: cases::expectations(&fields),
    };
    CatalogCell {
        case: &fields,
        ..*cell
    }
    .fill(&mut settings.commands, None);
    settings
}

/// Toolchains with one label, for different GPUs, share a row. The cell that says more stays.
fn add_or_replace(cells: &mut Vec<CuratedCell>, cell: CuratedCell) {
    let same_place =
        |known: &&mut CuratedCell| known.toolchain == cell.toolchain && known.target == cell.target;
    let Some(known) = cells.iter_mut().find(same_place) else {
        cells.push(cell);
        return;
    };

    if known.state == CellState::NotApplicable || (known.decided == 0 && cell.decided > 0) {
        *known = cell;
    }
}

fn toolchains(checkout: &Checkout, rows: &[Value]) -> Vec<String> {
    let described = checkout.catalog.bases();
    if described.is_empty() {
        rows.iter()
            .map(|row| row.text("tc"))
            .unique()
            .sorted()
            .collect()
    } else {
        described.into_iter().map(Into::into).collect()
    }
}

fn columns(checkout: &Checkout, rows: &[Value]) -> Vec<CatalogColumn> {
    let catalog = &checkout.catalog;
    if !catalog.columns.is_empty() {
        return catalog.columns.clone();
    }

    let places = rows
        .iter()
        .filter_map(|row| Some([row.text("machine"), row.optional("mode")?]));
    let mut columns = Vec::new();
    for [machine, key] in places.unique().sorted() {
        columns.push(CatalogColumn {
            target: catalog.place("", non_empty(&machine), Some(&key)).target,
            machine,
            key,
            ..CatalogColumn::default()
        });
    }
    columns
}
