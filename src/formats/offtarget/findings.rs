//! Turns a checkout's curated findings into declared ones.

use super::{
    cases::{Case, Class},
    catalog::Column,
    checkout::{Checkout, Entry, files_in, read_json, read_rows},
    commands::Commands,
    finding_file::FindingFile,
    legality,
    matrix::{self, Judge},
    outcome, rows,
};
use crate::{
    formats::json::Fields,
    model::{
        CellState, Declared, DeclaredCell, DeclaredControl, Offload, Outcome, Problem, Run, Status,
    },
    text::regex,
    watch,
};
use foldhash::HashMap;
use itertools::Itertools;
use serde_json::Value;
use std::path::Path;

/// The packed check rows: the only source of a finding's matrix.
struct Evidence<'c> {
    checkout: &'c Checkout,
    by_case: HashMap<String, Vec<Value>>,
    /// The names of the files that could not be read whole.
    damaged: Vec<String>,
    /// The catalog's toolchains and columns or, without a catalog, those of the rows.
    toolchains: Vec<String>,
    columns: Vec<Column>,
}

pub fn declare(checkout: &Checkout, outside: bool, problems: &mut Vec<Problem>) -> Vec<Declared> {
    let folder = checkout.root.join("data/findings");
    let evidence = Evidence::load(checkout);
    let citations = read_json(&checkout.root.join("site/inputs/citations.json"), problems);
    let review_of = |entry: &Entry| {
        read_json(
            &folder.join(format!("reviews/{}.json", entry.name.replace('/', "--"))),
            problems,
        )
    };
    let reviews = checkout.entries.iter().map(review_of).collect_vec();
    let newer = reviews.iter().any(|review| review.has("mechanical"));
    let mut read = |path: &Path| {
        watch::read_text(path)
            .map_err(|error| problems.push(Problem::new(path, None, error)))
            .unwrap_or_default()
    };
    let files: HashMap<&str, _> = checkout
        .entries
        .iter()
        .map(|entry| {
            (
                entry.name.as_str(),
                FindingFile::parse(&read(&folder.join(&entry.file))),
            )
        })
        .collect();
    let declare_one = |(entry, review): (&Entry, &Value)| {
        let (file, case) = (&files[entry.name.as_str()], checkout.cases.of(entry));
        let (cells, affected) = evidence.cells(entry, case, "repro");
        let (legality, legality_words) = legality::judge(review, &file.reviewed_text(), newer);
        let mut statuses = matrix::statuses(&cells, &affected);
        let (disposition, why) = file
            .get("disposition")
            .split_once(' ')
            .unwrap_or((file.get("disposition"), ""));
        for status in statuses.iter_mut().filter(|_| !disposition.is_empty()) {
            (status.status, status.words) = match disposition.trim_end_matches([':', ',', ';']) {
                "mixed" => (Status::Open, format!("Mixed evidence: {why}")),
                other => (
                    Status::Ignored,
                    format!("{}: {why}", other.replace('-', " ")),
                ),
            };
        }
        let control_cells = if case.fields.has("control") {
            evidence.cells(entry, case, "control").0
        } else {
            Vec::new()
        };
        let results = control_cells
            .iter()
            .filter(|cell| cell.decided > 0)
            .map(|cell| (cell.toolchain.to_string(), cell.state))
            .unique()
            .collect_vec();
        let controls = file.all("control").map(|line| {
            let (path, description) = line.split_once(' ').unwrap_or((line, ""));
            let name = path.rsplit('/').next().unwrap_or(path).into();
            DeclaredControl {
                name,
                description: description.into(),
                source_text: read(&folder.join(path)),
                results: results.clone(),
            }
        });
        let same_as = std::iter::successors(Some(file.get("same_as")), |name| {
            files.get(name).map(|next| next.get("same_as"))
        });
        let reasons = review
            .items("readers")
            .iter()
            .map(|reader| reader.text("reasoning"))
            .filter(|text| !text.is_empty())
            .join("\n");
        let notes = [
            (
                "Same issue as",
                same_as
                    .take(20)
                    .take_while(|name| !name.is_empty())
                    .last()
                    .unwrap_or("")
                    .into(),
            ),
            ("Found in", file.get("found_in").into()),
            ("Report", file.get("report").into()),
            ("The reviewers' reasons", reasons),
            (
                "Publication",
                if file.get("hide") == "true" {
                    "hidden upstream".into()
                } else {
                    String::new()
                },
            ),
        ];
        let cite = |citation: &Value| match citation.text("quote") {
            quote if quote.is_empty() => citation_place(citation),
            quote => format!("{}: \"{quote}\"", citation_place(citation)),
        };
        Declared {
            name: entry.name.clone(),
            title: title(entry, file, &cells),
            summary: file.get("summary").into(),
            outcome: outcome::ours(&entry.fields.text("outcome"))
                .filter(|outcome| outcome.is_failure())
                .unwrap_or(Outcome::WrongAnswer),
            file: folder.join(&entry.file),
            program: Run {
                program: case.id.clone(),
                source: folder.join(&entry.file).display().to_string(),
                source_text: file.program.clone(),
                lang: Some(entry.lang),
                model: Some(case.model()),
                offload: Some(Offload::Required),
                expected: case.expected_text().into(),
                ..Run::default()
            },
            legality,
            legality_words,
            statuses,
            controls: controls.collect(),
            citations: citations.items(&entry.file).iter().map(cite).collect(),
            workaround: file.get("workaround").into(),
            notes: notes
                .into_iter()
                .filter(|(_, text)| !text.is_empty())
                .map(|(heading, text)| (heading.into(), text))
                .collect(),
            cells,
            outside,
        }
    };
    checkout
        .entries
        .iter()
        .zip(&reviews)
        .map(declare_one)
        .collect()
}

fn citation_place(citation: &Value) -> String {
    let (text, version) = (citation.text("text"), citation.text("version"));
    match text.find('§') {
        Some(section) if !version.is_empty() => format!("{version} {}", &text[section..]),
        _ => text,
    }
}

fn title(entry: &Entry, file: &FindingFile, cells: &[DeclaredCell]) -> String {
    let families = cells
        .iter()
        .filter(|cell| cell.state == CellState::Fails)
        .map(|cell| &cell.toolchain.compiler)
        .unique()
        .count();
    match file.get("title") {
        "" => file.heading().unwrap_or(entry.stem()).into(),
        title if families > 1 => {
            regex!(r"^(?:amdflang|amdclang|ftn|craycc|nvfortran|nvc|gfortran|gcc|flang|clang): ")
                .replace(title, "")
                .into()
        }
        title => title.into(),
    }
}

impl<'c> Evidence<'c> {
    fn load(checkout: &'c Checkout) -> Self {
        let catalog = &checkout.catalog;
        let (mut rows, mut damaged) = (Vec::new(), Vec::new());
        for path in ["results-compact", "results-site"]
            .iter()
            .flat_map(|name| files_in(&checkout.root.join("data/vendor/checks").join(name), ""))
        {
            let name = path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            if name.contains(".jsonl") && !name.starts_with("versions") {
                let (read, whole) = read_rows(&path);
                rows.extend(read);
                damaged.extend((!whole).then_some(name));
            }
        }
        let (mut toolchains, mut columns) = (
            catalog.bases().into_iter().map_into().collect_vec(),
            catalog.columns.clone(),
        );
        if toolchains.is_empty() {
            toolchains = rows
                .iter()
                .map(|row| row.text("tc"))
                .unique()
                .sorted()
                .collect();
        }
        if columns.is_empty() {
            let places = rows
                .iter()
                .map(|row| (row.text("machine"), row.text("mode")))
                .filter(|(_, key)| !key.is_empty())
                .unique()
                .sorted();
            columns = places
                .map(|(machine, key)| Column {
                    target: catalog.place("", &machine, &key).target,
                    machine,
                    key,
                    ..Column::default()
                })
                .collect();
        }
        Self {
            checkout,
            by_case: rows
                .into_iter()
                .into_group_map_by(|row| row.text("case"))
                .into_iter()
                .collect(),
            damaged,
            toolchains,
            columns,
        }
    }

    /// The cells in row order, and the compilers that the case says are affected.
    fn cells(&self, entry: &Entry, case: &Case, variant: &str) -> (Vec<DeclaredCell>, Vec<String>) {
        let catalog = &self.checkout.catalog;
        let all = self.by_case.get(&case.id).into_iter().flatten();
        let rows = all
            .filter(|row| row["variant"].as_str().unwrap_or("repro") == variant)
            .collect_vec();
        let judge = Judge::new(catalog, case, &rows);
        let mut cells: Vec<DeclaredCell> = Vec::new();
        for (id, column) in self.toolchains.iter().cartesian_product(&self.columns) {
            let own = rows
                .iter()
                .filter(|row| {
                    row["tc"] == *id
                        && row["machine"] == column.machine
                        && row.text("mode") == column.key
                })
                .copied()
                .collect_vec();
            let described = !catalog.toolchain(id).is_null() && !column.arch.is_empty();
            let applies = !described
                || (catalog.applies(id, column) && catalog.builds(id, entry.lang, case.model()));
            let (state, reason) = match judge.state(id, &own) {
                _ if !applies => (CellState::NotApplicable, None),
                (CellState::Correct, _) if self.may_have_lost_rows(column) => {
                    (CellState::Unknown, Some(matrix::UNREADABLE))
                }
                state => state,
            };
            let decided = own
                .iter()
                .filter(|row| {
                    applies
                        && !matches!(
                            case.classify(row),
                            Class::NotApplicable | Class::HarnessError
                        )
                })
                .collect_vec();
            let failing = decided
                .iter()
                .filter(|row| case.classify(row) != Class::Pass)
                .collect_vec();
            let mut cell = DeclaredCell {
                toolchain: catalog.label(id),
                target: column.target.clone(),
                state,
                reason,
                failed: failing.len() as u32,
                decided: decided.len() as u32,
                envs: decided
                    .iter()
                    .map(|row| row.text("env"))
                    .sorted()
                    .dedup()
                    .collect(),
                sample: None,
                published: Vec::new(),
            };
            if state != CellState::NotApplicable {
                let mut sample = failing
                    .first()
                    .copied()
                    .or(decided.first())
                    .map(|row| rows::check(self.checkout, row))
                    .unwrap_or_default();
                (sample.compiler, sample.version) = (
                    cell.toolchain.compiler.clone(),
                    cell.toolchain.version.clone(),
                );
                (sample.gpu, sample.mode, sample.arch) = (
                    column.target.gpu.clone(),
                    column.target.mode.clone(),
                    column.arch.clone(),
                );
                if described {
                    let commands = Commands {
                        catalog,
                        id,
                        column,
                        lang: entry.lang,
                        model: case.model(),
                        case: &case.fields,
                    };
                    commands.fill(&mut sample, "");
                    cell.published = commands.published();
                }
                cell.sample = Some(Box::new(sample));
            }
            // Toolchains with one label, for different GPUs, share a row.
            match cells
                .iter_mut()
                .find(|known| known.toolchain == cell.toolchain && known.target == cell.target)
            {
                Some(known)
                    if known.state == CellState::NotApplicable
                        || (known.decided == 0 && cell.decided > 0) =>
                {
                    *known = cell
                }
                Some(_) => {}
                None => cells.push(cell),
            }
        }
        (
            cells,
            judge
                .affected
                .iter()
                .map(|id| catalog.label(id).compiler)
                .collect(),
        )
    }

    fn may_have_lost_rows(&self, column: &Column) -> bool {
        let names_no_machine =
            |name: &String| self.columns.iter().all(|any| !name.contains(&any.machine));
        self.damaged
            .iter()
            .any(|name| name.contains(&column.machine) || names_no_machine(name))
    }
}
