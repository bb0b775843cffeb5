//! `site.toml`: the toolchains and targets that can be used here, and their commands.

use super::{Launcher, parse_toml};
use crate::{
    model::{
        Commands, Lang, Layout, LayoutRow, Platform, Problem, Program, ProgramKind, Run, Target,
        Toolchain,
    },
    text::{self, non_empty},
    toolchain,
    toolchain::{Argument, ArgumentKind, FlagRole},
    watch,
};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// The contents of `site.toml`: the toolchains and targets that can be used here.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Site {
    #[serde(rename = "toolchain")]
    pub toolchains: Vec<SiteToolchain>,
    #[serde(rename = "target")]
    pub targets: Vec<SiteTarget>,
    #[serde(skip)]
    pub file: Option<SiteFile>,
}

/// The site file itself, as it is shown for approval.
#[derive(Clone, Debug, PartialEq)]
pub struct SiteFile {
    pub path: PathBuf,
    /// A digest of its path and content, by which it is approved.
    pub digest: String,
    /// Without its comments and blank lines.
    pub lines: Vec<String>,
}

/// One `[[toolchain]]` of the site file.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SiteToolchain {
    compiler: String,
    version: String,
    #[serde(default)]
    setup: Vec<String>,
    drivers: IndexMap<Lang, String>,
    /// By model, or by `model/language`.
    flags: IndexMap<String, String>,
    /// Flags for the libraries that each program is linked with.
    #[serde(default)]
    libraries: String,
    /// The labels of the targets that it serves. Without them it serves all.
    targets: Option<Vec<String>>,
}

/// One `[[target]]` of the site file.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SiteTarget {
    gpu: String,
    #[serde(default)]
    mode: String,
    #[serde(default)]
    arch: String,
    #[serde(default)]
    env: IndexMap<String, String>,
    /// By compiler, or by `compiler/language`.
    #[serde(default)]
    flags: IndexMap<String, String>,
    /// The labels of the toolchains that serve it. Without them all do.
    toolchains: Option<Vec<String>>,
    /// Its programs are built and never run.
    #[serde(default)]
    build_only: bool,
    launcher: Option<String>,
    cancel: Option<String>,
    other_node: Option<String>,
    offtriage: Option<String>,
}

/// A toolchain with one of the targets that it serves.
#[derive(Clone, Copy)]
pub struct SiteCell<'s> {
    pub toolchain: &'s SiteToolchain,
    pub target: &'s SiteTarget,
}

impl Site {
    pub fn read(path: &Path) -> Result<Option<Self>, Problem> {
        let Some(content) = watch::read_optional_text(path)? else {
            return Ok(None);
        };

        let mut site: Self = parse_toml(path, &content)?;
        site.validate()
            .map_err(|cause| Problem::new(path, None, cause))?;
        let is_setting = |line: &&str| !line.trim().is_empty() && !line.trim().starts_with('#');
        let has_long_strings = content.contains("'''") || content.contains("\"\"\"");
        site.file = Some(SiteFile {
            // Inside a string of several lines, a `#` starts no comment.
            lines: content
                .lines()
                .filter(|line| has_long_strings || is_setting(line))
                .map(Into::into)
                .collect(),
            path: path.into(),
            digest: text::sha256(format!("{}\n{content}", path.display())),
        });
        Ok(Some(site))
    }

    fn validate(&self) -> Result<(), String> {
        let known_keys = ProgramKind::all().flat_map(flag_keys).collect_vec();
        for toolchain in &self.toolchains {
            let label = toolchain.label();
            if let Some(key) = toolchain.flags.keys().find(|key| !known_keys.contains(key)) {
                return Err(format!(
                    "{label}: flags.{key} is not a model, such as openmp, \
                     or a model and language, such as \"openacc/fortran\""
                ));
            }
            for name in toolchain.targets.iter().flatten() {
                if !self.targets.iter().any(|target| target.is_called(name)) {
                    return Err(format!("{label}: no [[target]] is called {name:?}"));
                }
            }
        }

        for target in &self.targets {
            if let Some(launcher) = &target.launcher
                && !launcher.contains("{script}")
            {
                return Err(format!("{}: the launcher lacks {{script}}", target.label()));
            }
        }
        Ok(())
    }

    /// Every toolchain with every target that it serves.
    pub fn cells(&self) -> impl Iterator<Item = SiteCell<'_>> {
        itertools::iproduct!(&self.toolchains, &self.targets)
            .filter(|(toolchain, target)| toolchain.serves(target))
            .map(|(toolchain, target)| SiteCell { toolchain, target })
    }

    pub fn layout(&self) -> Layout {
        let mut rows = Vec::new();
        for toolchain in &self.toolchains {
            let served = self
                .targets
                .iter()
                .filter(|target| toolchain.serves(target));
            let builds = ProgramKind::all().filter(|&kind| toolchain.flags_for(kind).is_some());
            rows.push(LayoutRow {
                toolchain: toolchain.label(),
                targets: served.map(SiteTarget::label).collect(),
                builds: builds.collect(),
            });
        }

        let targets = self.targets.iter().map(SiteTarget::label).collect();
        Layout { rows, targets }
    }

    /// A target that names no mode stands for every mode of its GPU.
    pub fn target(&self, wanted: &Target) -> Option<&SiteTarget> {
        self.targets
            .iter()
            .filter(|target| target.gpu.eq_ignore_ascii_case(&wanted.gpu))
            .filter(|target| target.mode.is_empty() || target.label().mode == wanted.mode)
            .max_by_key(|target| target.mode.len())
    }

    pub fn cell(&self, toolchain: &Toolchain, target: &Target) -> Option<SiteCell<'_>> {
        let site_target = self.target(target)?;
        self.cells().find(|cell| {
            cell.toolchain.label().key() == toolchain.key() && cell.target == site_target
        })
    }
}

impl<'s> SiteCell<'s> {
    /// A run of one source with the cell's labels and commands, if it can build such a program.
    /// `column` is its target, with the mode that the results have for that.
    pub fn plan_run(self, column: &Target, kind: ProgramKind, more_flags: &str) -> Option<Run> {
        // A linker takes from a library only what the files before it need.
        let (libraries, flags): (Vec<_>, Vec<_>) = Argument::parse(more_flags)
            .into_iter()
            .partition(|flag| flag.kind == ArgumentKind::Library);
        let mut words = vec![self.driver(kind.lang)?, self.flags(kind)?];
        words.extend(flags.iter().map(Argument::written));
        words.push("{source} -o repro".into());
        words.extend(libraries.iter().map(Argument::written));
        if !flags.iter().any(|flag| flag.is(FlagRole::CompileOnly)) {
            words.push(self.libraries().into());
        }
        words.retain(|word| !word.is_empty());

        let Self { toolchain, target } = self;
        Some(Run {
            program: Program {
                lang: Some(kind.lang),
                model: Some(kind.model),
                ..Program::default()
            },
            platform: Platform {
                compiler: toolchain.compiler.clone(),
                version: non_empty(&toolchain.version),
                gpu: non_empty(&column.gpu),
                mode: non_empty(&column.mode),
                arch: non_empty(&target.arch),
                ..Platform::default()
            },
            commands: Commands {
                setup: toolchain
                    .setup
                    .iter()
                    .map(|line| target.fill(line))
                    .collect(),
                build: Some(words.join(" ")),
                run: (!target.build_only).then(|| self.assignments() + "./repro"),
                ..Commands::default()
            },
            ..Run::default()
        })
    }

    pub fn driver(self, lang: Lang) -> Option<String> {
        Some(self.target.fill(self.toolchain.drivers.get(&lang)?))
    }

    /// Those that turn the model on, and those for the target.
    pub fn flags(self, kind: ProgramKind) -> Option<String> {
        let of_target = self.target.flags_for(&self.toolchain.compiler, kind.lang);
        let all = format!(
            "{} {}",
            self.toolchain.flags_for(kind)?,
            of_target.unwrap_or_default()
        );
        Some(toolchain::spelt_for(
            &self.toolchain.label(),
            &self.target.fill(all.trim()),
        ))
    }

    pub fn libraries(self) -> &'s str {
        &self.toolchain.libraries
    }

    /// The target's variables, as they stand before a command.
    pub fn assignments(self) -> String {
        let variables = self.target.env.iter();
        variables
            .map(|(name, value)| format!("{name}={} ", text::quote(value)))
            .join("")
    }
}

impl SiteToolchain {
    pub fn label(&self) -> Toolchain {
        toolchain::named(&self.compiler, &self.version)
    }

    fn serves(&self, target: &SiteTarget) -> bool {
        let is_called = |name: &String| {
            name.eq_ignore_ascii_case(&self.compiler) || self.label().is_called(name)
        };
        if target
            .toolchains
            .as_ref()
            .is_some_and(|names| !names.iter().any(is_called))
        {
            return false;
        }
        match &self.targets {
            Some(names) => names.iter().any(|name| target.is_called(name)),
            None => true,
        }
    }

    /// None unless it builds that kind of program.
    fn flags_for(&self, kind: ProgramKind) -> Option<&String> {
        self.drivers.get(&kind.lang)?;
        flag_keys(kind).iter().find_map(|key| self.flags.get(key))
    }
}

/// The keys that may hold the flags for a kind of program, the more specific first.
fn flag_keys(ProgramKind { lang, model }: ProgramKind) -> [String; 2] {
    [format!("{model}/{lang}"), model.to_string()]
}

impl SiteTarget {
    pub fn label(&self) -> Target {
        Target::new(&self.gpu, &self.mode)
    }

    pub fn launcher(&self) -> Option<Launcher> {
        let written = Launcher {
            command: self.launcher.clone()?,
            cancel: self.cancel.clone(),
            other_node: self.other_node.clone(),
            offtriage: self.offtriage.clone(),
        };
        Some(written.with_defaults())
    }

    pub fn arch(&self) -> &str {
        &self.arch
    }

    pub fn is_build_only(&self) -> bool {
        self.build_only
    }

    pub fn sets(&self, variable: &str) -> bool {
        self.env.contains_key(variable)
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.gpu.eq_ignore_ascii_case(name) || self.label().to_string().eq_ignore_ascii_case(name)
    }

    fn flags_for(&self, compiler: &str, lang: Lang) -> Option<&str> {
        let named = |key: &str| {
            self.flags
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(key))
        };
        let (_, flags) = named(&format!("{compiler}/{lang}")).or(named(compiler))?;
        Some(flags)
    }

    /// Puts the GPU's architecture, and its compute capability, into a command.
    fn fill(&self, template: &str) -> String {
        template
            .replace("{arch}", &self.arch)
            .replace("{cc}", self.arch.trim_start_matches("sm_"))
    }
}
