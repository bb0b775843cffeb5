//! What was opened, and the settings, rules and site that apply to it.

use crate::{
    config::{Limits, Settings, Site, UserDirs},
    formats::Formats,
    marks::StateDir,
    model::{Problem, Target, Toolchain},
    rerun::Job,
    signature::{RuleFile, Rules},
    watch,
};
use anyhow::{Context as _, Result};
use itertools::Itertools;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub paths: Vec<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub state: Option<PathBuf>,
    pub source_root: Option<PathBuf>,
    pub user: UserDirs,
}

pub struct Context {
    pub options: Options,
    pub state: StateDir,
    pub settings: Settings,
    pub site: Site,
    pub rules: Rules,
    pub formats: Formats,
    /// Mistakes in the files that these came from.
    pub problems: Vec<Problem>,
    rule_files: Vec<RuleFile>,
}

impl Context {
    pub fn open(options: Options) -> Result<Self> {
        for path in options
            .paths
            .iter()
            .chain(&options.baseline)
            .chain(&options.source_root)
        {
            std::fs::metadata(path).with_context(|| format!("cannot open {}", path.display()))?;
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
        let mut problems = Vec::new();
        let folders = options
            .user
            .config
            .iter()
            .chain([&state.path])
            .collect_vec();

        let base = |folder: &'_ Path| {
            folder
                .parent()
                .filter(|_| folder == state.path)
                .unwrap_or(folder)
                .to_owned()
        };
        let (read, mistakes): (Vec<_>, Vec<_>) = folders
            .iter()
            .map(|folder| Settings::read(&folder.join("config.toml"), &base(folder)))
            .partition_result();
        let settings = match previous.filter(|_| !mistakes.is_empty()) {
            Some(previous) => previous.settings.clone(),
            None => read.into_iter().reduce(Settings::over).unwrap_or_default(),
        };
        problems.extend(mistakes);

        let site = folders
            .iter()
            .rev()
            .find_map(|folder| Site::read(&folder.join("site.toml")).transpose())
            .transpose();
        let site = site
            .map_err(|mistake| problems.push(mistake))
            .unwrap_or_else(|()| previous.map(|previous| previous.site.clone()));

        let mut rule_files: Vec<RuleFile> = Vec::new();
        let paths = folders.iter().flat_map(|folder| {
            std::fs::read_dir(folder.join("rules"))
                .into_iter()
                .flatten()
                .flatten()
                .map(|file| file.path())
                .sorted()
        });
        for path in paths.filter(|path| {
            path.extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
        }) {
            let file = watch::read_text(&path)
                .map(|text| RuleFile {
                    path: path.clone(),
                    text,
                })
                .map_err(|error| Problem::new(&path, None, error));
            match file.and_then(|file| Rules::with(std::slice::from_ref(&file)).map(|_| file)) {
                Ok(file) => rule_files.push(file),
                Err(mistake) => {
                    problems.push(mistake);
                    rule_files.extend(
                        previous
                            .and_then(|previous| {
                                previous.rule_files.iter().find(|file| file.path == path)
                            })
                            .cloned(),
                    );
                }
            }
        }
        let rules = Rules::with(&rule_files)
            .map_err(|mistake| problems.push(mistake))
            .unwrap_or_else(|()| Rules::built_in());
        Self {
            formats: Formats::new(settings.label.clone()),
            site: site.unwrap_or_default(),
            options,
            state,
            settings,
            rules,
            problems,
            rule_files,
        }
    }

    /// The folders that hold settings, rules and templates. The user's own come first.
    pub fn config_folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.options.user.config.iter().chain([&self.state.path])
    }

    pub fn source_root(&self) -> Option<&Path> {
        self.options
            .source_root
            .as_deref()
            .or(self.settings.source_root.as_deref())
    }

    pub fn limits(&self) -> Limits {
        self.settings.rerun.unwrap_or_default()
    }

    /// The folder's site file, if the user has not approved it as it now is. Their own needs no approval.
    pub fn unapproved_site(&self) -> Option<&Path> {
        let (path, _) = self
            .site
            .file
            .as_ref()
            .filter(|(path, _)| path.starts_with(&self.state.path))?;
        (!self.approval().is_some_and(|approval| approval.exists())).then_some(path)
    }

    /// Approving some jobs approves the site file only if they show every toolchain and target in it.
    pub fn approve_site_for(&self, jobs: &[Job]) {
        let shown = |(toolchain, target): (Toolchain, Target)| {
            let serves = |job: &Job| {
                self.site
                    .target(&job.run.target())
                    .is_some_and(|own| own.label() == target)
            };
            jobs.iter()
                .any(|job| job.run.toolchain() == toolchain && serves(job) && job.same.is_empty())
        };
        if let Some(path) = self.unapproved_site().filter(|_| {
            self.site
                .cells()
                .map(|(toolchain, target)| (toolchain.label(), target.label()))
                .all(shown)
        }) {
            self.approve_site_at(path);
        }
    }

    pub fn approve_site_at(&self, path: &Path) {
        // If this cannot be written, the user is only asked again.
        if let Some(approval) = self
            .approval()
            .filter(|_| self.unapproved_site() == Some(path))
        {
            approval.parent().map(std::fs::create_dir_all);
            std::fs::write(approval, "").ok();
        }
    }

    fn approval(&self) -> Option<PathBuf> {
        Some(
            self.options
                .user
                .data
                .as_ref()?
                .join("approved")
                .join(&self.site.file.as_ref()?.1),
        )
    }

    /// A folder for files that are the user's alone, such as recipes that they copied.
    pub fn private_folder(&self) -> PathBuf {
        self.options.user.data.clone().unwrap_or_else(|| {
            self.state
                .path
                .join("work")
                .join(crate::text::file_name(&self.state.writer.user))
        })
    }
}
