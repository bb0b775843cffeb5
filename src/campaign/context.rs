//! What was opened, and the settings, site file and rules that apply to it.

use super::{
    known::{self, KnownBug},
    source_watch::SourceWatch,
};
use crate::{
    config::{GivenLabels, Limits, Settings, Site, StateDir, UserDirs},
    diagnosis::Knowledge,
    exec::{Workload, node},
    formats::Formats,
    model::Problem,
    signature::{RuleFile, Rules},
    text,
    trial::Runner,
    watch,
};
use anyhow::{Context as _, Result};
use itertools::Itertools;
use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

/// What the user asked for on the command line.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub paths: Vec<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub state: Option<PathBuf>,
    pub source_root: Option<PathBuf>,
    /// Catalogues of known bugs, besides those of the settings.
    pub known: Vec<PathBuf>,
    /// These results are opened as a catalogue, so they are matched with no other.
    pub is_catalogue: bool,
    pub user: UserDirs,
    /// Plain logs are read even beside other results.
    pub reads_logs: bool,
    /// For results that do not name their compiler, release or GPU.
    pub given_labels: GivenLabels,
    /// What vendors say that their releases implement is left out of account.
    pub trusts_only_runs: bool,
    /// A program that we have edited may run on a node that cannot confine it.
    pub allows_unconfined: bool,
}

/// All that applies to an open campaign: the user's options, the settings, the site file and the
/// rules.
pub struct Context {
    pub options: Options,
    pub state: StateDir,
    pub settings: Settings,
    pub site: Site,
    pub rules: Arc<Rules>,
    pub formats: Formats,
    /// Mistakes in the files that these came from.
    pub problems: Vec<Problem>,
    /// The first of those that is in the settings, which say what must not be published.
    pub settings_mistake: Option<Problem>,
    pub(super) source_watch: SourceWatch,
    rule_files: Vec<RuleFile>,
    knowledge_files: Vec<RuleFile>,
    /// The first frame need not wait for it.
    knowledge: OnceLock<Knowledge>,
    known_bugs: OnceLock<Vec<KnownBug>>,
}

impl Context {
    /// Fails if a path that the user gave does not exist.
    pub fn open(options: Options) -> Result<Self> {
        for path in itertools::chain!(
            &options.paths,
            &options.baseline,
            &options.source_root,
            &options.known
        ) {
            fs::metadata(path).with_context(|| format!("cannot open {}", path.display()))?;
        }

        Ok(Self::load(options, None))
    }

    /// Where a file has a mistake, what `previous` had from it stays in use.
    pub fn load(options: Options, previous: Option<&Self>) -> Self {
        let opened = options
            .paths
            .iter()
            .chain(&options.baseline)
            .cloned()
            .collect_vec();
        let state = StateDir::locate(options.state.as_deref(), &opened, &options.user);

        let mut files = ConfigFiles {
            user_folder: options.user.config.as_deref(),
            state_folder: &state.path,
            previous,
            problems: Vec::new(),
        };
        let settings = files.settings();
        let settings_mistake = files.problems.first().cloned();
        let site = files.site();
        let rule_files = files.rule_files();
        let knowledge_files = files.knowledge_files();

        let mut problems = files.problems;
        for path in settings
            .known
            .iter()
            .filter(|path| !options.is_catalogue && !path.exists())
        {
            problems.push(Problem::new(
                path,
                None,
                "the settings name this catalogue of known bugs, but it is not there",
            ));
        }

        let rules = Rules::with(&rule_files).unwrap_or_else(|mistake| {
            problems.push(mistake);
            Rules::built_in()
        });

        let rules = Arc::new(rules);

        let mut labels = options
            .given_labels
            .for_paths(&options.paths, options.baseline.as_deref());
        labels.extend(settings.labels.iter().cloned());

        Self {
            formats: Formats::new(labels, opened, rules.clone()),
            options,
            state,
            settings,
            site,
            rules,
            problems,
            settings_mistake,
            source_watch: SourceWatch::default(),
            rule_files,
            knowledge_files,
            knowledge: OnceLock::new(),
            known_bugs: OnceLock::new(),
        }
    }

    pub fn knowledge(&self) -> &Knowledge {
        self.knowledge.get_or_init(|| {
            let mut knowledge =
                Knowledge::with(&self.knowledge_files).unwrap_or_else(|_| Knowledge::built_in());
            if self.options.trusts_only_runs {
                knowledge.forget_support();
            }
            knowledge
        })
    }

    /// The catalogues of known bugs that findings are matched with.
    pub fn catalogues(&self) -> impl Iterator<Item = &PathBuf> {
        let all = self.options.known.iter().chain(&self.settings.known);
        all.unique().filter(|_| !self.options.is_catalogue)
    }

    /// The first call reads the catalogues.
    pub fn known_bugs(&self) -> &[KnownBug] {
        self.known_bugs.get_or_init(|| known::read_all(self))
    }

    /// The folders that hold settings, rules and templates. The user's own comes first.
    pub fn config_folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.options.user.config.iter().chain([&self.state.path])
    }

    pub fn source_root(&self) -> Option<&Path> {
        let asked_for = self.options.source_root.as_deref();
        asked_for.or(self.settings.source_root.as_deref())
    }

    pub fn limits(&self) -> Limits {
        self.settings.rerun.unwrap_or_default()
    }

    /// Without `workers`, the settings say how many trials use this node at once.
    pub fn runner(&self, workload: Workload, workers: Option<usize>) -> Runner {
        let workers = self.workers(workers);
        let mut runner = Runner::new(workload, workers, &self.state, self.rules.clone());
        runner.allows_unconfined = self.options.allows_unconfined;
        runner
    }

    pub fn workers(&self, asked_for: Option<usize>) -> usize {
        asked_for
            .or(self.limits().local_jobs)
            .unwrap_or_else(node::polite_job_count)
            .max(1)
    }

    /// A folder for files that are the user's alone, such as recipes that they have copied.
    pub fn private_folder(&self) -> PathBuf {
        let user = text::file_name(&self.state.writer.user);
        let in_state = self.state.path.join("work").join(user);
        self.options.user.data.clone().unwrap_or(in_state)
    }
}

/// Reads the files of the user's config folder and of the state folder.
struct ConfigFiles<'a> {
    user_folder: Option<&'a Path>,
    state_folder: &'a Path,
    previous: Option<&'a Context>,
    problems: Vec<Problem>,
}

impl<'a> ConfigFiles<'a> {
    fn folders(&self) -> Vec<&'a Path> {
        self.user_folder
            .into_iter()
            .chain([self.state_folder])
            .collect()
    }

    /// The user's own settings win over the folder's.
    fn settings(&mut self) -> Settings {
        let mut settings = Settings::default();
        let mut has_mistake = false;
        for folder in self.folders() {
            // Paths in the state's file are relative to the results, which lie beside it.
            let base = match folder.parent() {
                Some(results) if folder == self.state_folder => results,
                _ => folder,
            };
            match Settings::read(&folder.join("config.toml"), base) {
                Ok(read) => settings = settings.over(read),
                Err(mistake) => {
                    self.problems.push(mistake);
                    has_mistake = true;
                }
            }
        }

        match self.previous {
            Some(previous) if has_mistake => previous.settings.clone(),
            _ => settings,
        }
    }

    /// The folder's site file, or else the user's own.
    fn site(&mut self) -> Site {
        for folder in self.folders().into_iter().rev() {
            match Site::read(&folder.join("site.toml")) {
                Ok(None) => {}
                Ok(Some(site)) => return site,
                Err(mistake) => {
                    self.problems.push(mistake);
                    return self
                        .previous
                        .map(|old| old.site.clone())
                        .unwrap_or_default();
                }
            }
        }

        Site::default()
    }

    /// Each file is checked alone, so that a mistake in one leaves the others in use.
    fn rule_files(&mut self) -> Vec<RuleFile> {
        let old_files = self.previous.map_or(&[][..], |old| &old.rule_files);

        self.checked_files(self.toml_files("rules"), old_files, |files| {
            Rules::with(&files[files.len() - 1..]).map(drop)
        })
    }

    /// A file may build on those before it. The user's own come last, and so win.
    fn knowledge_files(&mut self) -> Vec<RuleFile> {
        let old_files = self.previous.map_or(&[][..], |old| &old.knowledge_files);

        let mut paths = self.toml_files("knowledge");
        paths.sort_by_key(|path| !path.starts_with(self.state_folder));
        self.checked_files(paths, old_files, |files| Knowledge::with(files).map(drop))
    }

    fn toml_files(&self, folder_name: &str) -> Vec<PathBuf> {
        let is_toml = |path: &PathBuf| {
            path.extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
        };

        self.folders()
            .into_iter()
            .flat_map(|folder| watch::files_in(&folder.join(folder_name)))
            .filter(is_toml)
            .collect()
    }

    /// `check` gets the files so far, with the new one last.
    fn checked_files(
        &mut self,
        paths: Vec<PathBuf>,
        old_files: &[RuleFile],
        check: impl Fn(&[RuleFile]) -> Result<(), Problem>,
    ) -> Vec<RuleFile> {
        let mut files = Vec::new();

        for path in paths {
            let result = match watch::read_text(&path) {
                Ok(text) => {
                    files.push(RuleFile {
                        path: path.clone(),
                        text,
                    });
                    check(&files)
                }
                Err(error) => Err(Problem::new(&path, None, error)),
            };

            if let Err(mistake) = result {
                self.problems.push(mistake);
                files.retain(|file| file.path != path);
                files.extend(old_files.iter().find(|file| file.path == path).cloned());
            }
        }
        files
    }
}
