//! Reads an application's sources, and says what a feature table means for them.

use crate::{
    diagnosis::{
        FeatureCell, FeatureState, FeatureTable, Knowledge, ProgramFeature, features_of_file,
    },
    findings::Finding,
    model::{Lang, Problem, Toolchain},
    source::{
        ConstructSite, DataFlow, Dialect, LARGEST_SOURCE, Outline, SourceFile, construct_sites,
    },
    watch,
};
use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};
use walkdir::{DirEntry, WalkDir};

/// The OpenMP and OpenACC features that an application's sources use.
pub struct Application {
    /// In the order in which they first occur.
    pub features: Vec<UsedFeature>,
    /// For each file that has directives.
    pub sites: Vec<FileSites>,
    pub file_count: usize,
    /// The files that could not be read.
    pub problems: Vec<Problem>,
}

/// The constructs that one file uses together.
pub struct FileSites {
    pub path: PathBuf,
    pub dialect: Dialect,
    pub sites: Vec<ConstructSite>,
}

/// One feature, in one language.
pub struct UsedFeature {
    pub feature: ProgramFeature,
    pub lang: Lang,
    pub places: Vec<SourcePlace>,
}

/// A line of one of an application's files.
#[derive(PartialEq, Eq, serde::Serialize)]
pub struct SourcePlace {
    pub file: PathBuf,
    pub line: usize,
}

/// How one toolchain does with one feature of the application.
pub struct Prospect<'a> {
    pub used: &'a UsedFeature,
    pub toolchain: &'a Toolchain,
    /// The worst of its targets.
    pub state: FeatureState,
    /// The targets that have this state.
    pub targets: Vec<&'a str>,
    pub findings: Vec<&'a Arc<Finding>>,
    /// For C++ with no evidence of its own: the state in C.
    pub state_in_c: Option<FeatureState>,
}

impl Application {
    /// Hidden folders are passed over.
    pub fn read(root: &Path, knowledge: &Knowledge) -> Result<Self> {
        root.metadata()
            .with_context(|| format!("cannot open {}", root.display()))?;
        let is_visible = |entry: &DirEntry| entry.depth() == 0 || !watch::is_hidden(entry.path());

        let mut problems = Vec::new();
        let mut files = Vec::new();
        for entry in WalkDir::new(root)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_visible)
        {
            match entry {
                Ok(entry) if entry.path().is_file() => files.push(entry.into_path()),
                Ok(_) => {}
                Err(error) => problems.push(Problem::new(
                    error.path().unwrap_or(root),
                    None,
                    error.to_string(),
                )),
            }
        }

        let langs = files
            .iter()
            .filter_map(|file| Lang::of_file(&file.to_string_lossy()))
            .counts();
        let main_lang = langs
            .into_iter()
            .max_by_key(|&(lang, count)| (count, lang))
            .map_or(Lang::C, |(lang, _)| lang);

        let mut application = Self {
            features: Vec::new(),
            sites: Vec::new(),
            file_count: 0,
            problems,
        };
        application.read_files(&files, main_lang, knowledge);
        ensure!(
            application.file_count > 0,
            "{} has no C, C++ or Fortran source that can be read",
            root.display()
        );
        Ok(application)
    }

    fn read_files(&mut self, files: &[PathBuf], main_lang: Lang, knowledge: &Knowledge) {
        let mut features = IndexMap::new();

        for file in files {
            let name = file.to_string_lossy();
            let Some(lang) = Lang::of_file(&name).or(lang_of_header(file, main_lang)) else {
                continue;
            };
            let bytes = match watch::read_whole(file, LARGEST_SOURCE) {
                Ok(bytes) => bytes,
                Err(error) => {
                    self.problems
                        .push(Problem::new(file, None, error.to_string()));
                    continue;
                }
            };

            self.file_count += 1;
            let dialect = Dialect::of(&name, Some(lang), "");
            let outline = Outline::read(&bytes, dialect);
            if !outline.directives.is_empty() {
                let sites =
                    construct_sites(&DataFlow::read(&SourceFile::new(&*name, bytes), dialect));
                self.sites.push(FileSites {
                    path: file.clone(),
                    dialect,
                    sites,
                });
            }

            for feature in features_of_file(knowledge, &outline) {
                let place = SourcePlace {
                    file: file.clone(),
                    line: feature.line,
                };
                let key = (lang, feature.model, feature.name.clone());
                let used = features.entry(key).or_insert(UsedFeature {
                    feature,
                    lang,
                    places: Vec::new(),
                });
                used.places.push(place);
            }
        }
        self.features = features.into_values().collect();
    }

    /// For the toolchain at this position of the table, the worst first. With no `target`, the host
    /// counts only if the toolchain has run on no GPU.
    pub fn prospects<'a>(
        &'a self,
        table: &'a FeatureTable,
        toolchain: usize,
        target: Option<&str>,
        knowledge: &Knowledge,
    ) -> Vec<Prospect<'a>> {
        let mut prospects = Vec::new();

        for used in &self.features {
            let cells_in = |lang| cells_of(table, used, lang, toolchain, target);
            let worst = |cells: &[&FeatureCell]| cells.iter().map(|cell| cell.state).min();

            let mut cells = cells_in(used.lang);
            let mut state = worst(&cells).unwrap_or(FeatureState::Unknown);
            cells.retain(|cell| cell.state == state);

            let toolchain = &table.toolchains[toolchain];
            if state == FeatureState::Unknown
                && used
                    .feature
                    .is_said_to_be_missing(knowledge, toolchain, used.lang)
            {
                state = FeatureState::NotImplemented;
            }

            let mut state_in_c = None;
            if state == FeatureState::Unknown && used.lang == Lang::Cxx {
                state_in_c =
                    worst(&cells_in(Lang::C)).filter(|&state| state != FeatureState::Unknown);
            }

            prospects.push(Prospect {
                used,
                toolchain,
                state,
                targets: cells
                    .iter()
                    .map(|cell| table.targets[cell.place.target].as_str())
                    .collect(),
                findings: cells
                    .iter()
                    .flat_map(|cell| cell.findings())
                    .unique_by(|finding| &finding.id)
                    .collect(),
                state_in_c,
            });
        }

        prospects.sort_by_key(|prospect| prospect.state);
        prospects
    }
}

fn cells_of<'t>(
    table: &'t FeatureTable,
    used: &UsedFeature,
    lang: Lang,
    toolchain: usize,
    target: Option<&str>,
) -> Vec<&'t FeatureCell> {
    let Some(row) = table.row(used.feature.model, &used.feature.name) else {
        return Vec::new();
    };

    let Some(target) = target else {
        return table.telling_cells(row, Some(lang), toolchain);
    };
    let is_wanted = |cell: &&FeatureCell| {
        let place = cell.place;
        place.lang == Some(lang)
            && place.toolchain == toolchain
            && table.targets[place.target].eq_ignore_ascii_case(target)
    };
    row.cells.iter().filter(is_wanted).collect()
}

/// Any of the three languages may include a `.h` file.
fn lang_of_header(file: &Path, main_lang: Lang) -> Option<Lang> {
    match file.extension()?.to_str()?.to_lowercase().as_str() {
        "h" | "inc" => Some(main_lang),
        "hpp" | "hh" | "hxx" | "tpp" => Some(Lang::Cxx),
        "fh" | "fi" | "fypp" => Some(Lang::Fortran),
        _ => None,
    }
}
