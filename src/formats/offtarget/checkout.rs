//! What rows need of a checkout: its catalog, its cases and its index of findings.

use super::{
    cases::Cases,
    catalog::{Catalog, CatalogPlace},
    files::read_yaml,
    finding_file::header_line,
    outcome::UpstreamOutcome,
};
use crate::{
    formats::json::Fields,
    model::{Lang, Outcome, Problem, Run, Stage},
    text, watch,
};
use itertools::Itertools;
use regex::regex;
use serde_json::Value;
use std::path::{Path, PathBuf};

/// What rows need of an OffTarget checkout: its catalog, its cases and its index of findings.
#[derive(Default)]
pub struct Checkout {
    pub root: PathBuf,
    pub catalog: Catalog,
    pub cases: Cases,
    pub entries: Vec<IndexEntry>,
    pub problems: Vec<Problem>,
    fuzz_campaigns: Value,
}

/// A finding, as the index lists it.
pub struct IndexEntry {
    /// The file without its extension.
    pub name: String,
    /// Relative to `data/findings`.
    pub file: String,
    pub lang: Lang,
    pub fields: Value,
    /// The campaign's programs that are instances of it.
    programs: Vec<glob::Pattern>,
    /// The ids of the toolchains that show it. None of them is a twin.
    toolchains: Vec<String>,
}

impl Checkout {
    pub fn load(root: &Path) -> Self {
        let mut problems = Vec::new();
        let catalog = Catalog::load(root, &mut problems);

        let index_file = root.join("data/findings/index.yaml");
        let mut listed = read_yaml(&index_file, &mut problems)
            .items("findings")
            .to_vec();
        for path in watch::files_in(&root.join("data/findings/fuzz")) {
            if let Some(found) = fuzz_finding(&path)
                && listed.iter().all(|entry| entry["file"] != found["file"])
            {
                listed.push(found);
            }
        }

        let count = listed.len();
        let entries = listed
            .into_iter()
            .filter_map(|fields| IndexEntry::new(fields, &catalog))
            .collect_vec();
        if entries.len() < count {
            problems.push(Problem::new(index_file, None, "a finding has no file"));
        }

        Self {
            root: root.into(),
            cases: Cases::load(root, &entries, &mut problems),
            fuzz_campaigns: read_yaml(&root.join("catalog/fuzz_campaigns.yaml"), &mut problems),
            catalog,
            entries,
            problems,
        }
    }

    pub fn exists(&self) -> bool {
        !self.root.as_os_str().is_empty()
    }

    /// The name of a fuzz program. `s1x0:7` is `s1:7` if the two folders hold the same programs.
    pub fn fuzz_program(&self, folder: &str, seed: &str) -> String {
        for (name, campaign) in self.fuzz_campaigns.entries("campaigns") {
            if campaign.texts("runs").iter().any(|run| run == folder) {
                return format!("{name}:{seed}");
            }
        }
        format!("{folder}:{seed}")
    }

    /// The finding that a failing run of a campaign is an instance of.
    ///
    /// A like message is not enough, because a wrong link hides a bug.
    pub fn finding_of(
        &self,
        run: &Run,
        place: &CatalogPlace,
        outcome: Outcome,
    ) -> Option<&IndexEntry> {
        self.entries.iter().find(|entry| {
            entry.toolchains.contains(&place.base)
                && entry.covers(&run.program.name)
                && run.program.lang.is_none_or(|lang| lang == entry.lang)
                && entry.lists("modes", &place.mode)
                && entry.lists("arch", place.arch())
                && self.fails_like(entry, run, outcome)
        })
    }

    fn fails_like(&self, entry: &IndexEntry, run: &Run, outcome: Outcome) -> bool {
        let is_compile_timeout = outcome == Outcome::Timeout && run.last_stage() == Stage::Build;

        match entry.outcome() {
            UpstreamOutcome::Ice => outcome == Outcome::Ice,
            UpstreamOutcome::Rejected => outcome == Outcome::Rejected,
            UpstreamOutcome::AcceptedIgnored => outcome == Outcome::Unsupported,
            UpstreamOutcome::WrongAnswer | UpstreamOutcome::FellBackToHost => {
                matches!(outcome, Outcome::WrongAnswer | Outcome::HostFallback)
            }
            UpstreamOutcome::Timeout if self.cases.of(entry).is_compile_timeout() => {
                is_compile_timeout
            }
            _ => {
                matches!(
                    outcome,
                    Outcome::Crash | Outcome::RunError | Outcome::Timeout
                ) && !is_compile_timeout
            }
        }
    }
}

impl IndexEntry {
    /// None if it names no file.
    fn new(fields: Value, catalog: &Catalog) -> Option<Self> {
        let file = fields.optional("file")?;
        let name = file
            .rsplit_once('.')
            .map_or(file.as_str(), |(name, _)| name);
        let lang = Lang::from_word(&fields.text("lang")).or(Lang::of_file(&file));
        let programs = fields.texts("programs");
        let toolchains = fields.texts("toolchains");

        Some(Self {
            name: name.into(),
            lang: lang.unwrap_or(Lang::Fortran),
            programs: programs
                .iter()
                .flat_map(|name| fnmatch_pattern(name))
                .collect(),
            toolchains: toolchains.iter().map(|id| catalog.base_of(id)).collect(),
            file,
            fields,
        })
    }

    pub fn stem(&self) -> &str {
        text::base_name(&self.name)
    }

    /// The name as upstream writes it where a slash cannot stand.
    pub fn flat_name(&self) -> String {
        self.name.replace('/', "--")
    }

    pub fn outcome(&self) -> UpstreamOutcome {
        self.fields.text("outcome").as_str().into()
    }

    fn covers(&self, program: &str) -> bool {
        let folder = self.file.strip_suffix(program);
        let is_its_file = folder.is_some_and(|folder| folder.is_empty() || folder.ends_with('/'));
        is_its_file || self.programs.iter().any(|pattern| pattern.matches(program))
    }

    fn lists(&self, key: &str, value: &str) -> bool {
        self.fields.texts(key).iter().any(|listed| listed == value)
    }
}

/// An index entry for a reduced fuzz program, which is a finding by its header alone.
fn fuzz_finding(path: &Path) -> Option<Value> {
    let name = path.file_name()?.to_str()?;
    if !name.ends_with(".f90") {
        return None;
    }

    let text = watch::read_text(path).ok()?;
    let mut toolchains = vec![header_line(&text, "toolchain")?];
    let others = header_line(&text, "also fails on").unwrap_or_default();
    toolchains.extend(others.split([',', ' ']));
    toolchains.retain(|id| !id.is_empty());

    let failure = header_line(&text, "failure")?;
    let (class, message) = failure.split_once(' ').unwrap_or((failure, ""));
    let outcome = UpstreamOutcome::from_class(class, message.trim_start_matches('('));

    let mut fields = Value::Null;
    fields["file"] = format!("fuzz/{name}").into();
    fields["toolchains"] = toolchains.into();
    fields["outcome"] = outcome.to_string().into();
    Some(fields)
}

/// A pattern of Python's fnmatch. There `**` is the same as `*`, and a broken class is plain text.
fn fnmatch_pattern(text: &str) -> Result<glob::Pattern, glob::PatternError> {
    let single_stars = regex!(r"\*+").replace_all(text, "*");
    glob::Pattern::new(&single_stars).or_else(|_| glob::Pattern::new(&glob::Pattern::escape(text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_indexs_patterns_are_pythons() {
        let matches = |pattern, name| fnmatch_pattern(pattern).unwrap().matches(name);

        assert!(matches("omp-[!s]*", "omp-tile/3"));
        assert!(!matches("omp-[!s]*", "omp-scan"));
        assert!(matches("a**[", "a**["));
    }
}
