//! `site.toml`: the toolchains and targets that can be used here.

use crate::{
    model::{Described, Lang, Layout, Model, Problem, Run, Target, Toolchain},
    text, watch,
};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Deserialize;
use std::path::{Path, PathBuf};
use strum::VariantArray;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Site {
    pub toolchain: Vec<SiteToolchain>,
    pub target: Vec<SiteTarget>,
    /// The file, and a digest of its place and content by which it is approved.
    #[serde(skip)]
    pub file: Option<(PathBuf, String)>,
}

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
    /// Labels; all targets if absent.
    targets: Option<Vec<String>>,
}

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
    /// By compiler.
    #[serde(default)]
    flags: IndexMap<String, String>,
    launcher: Option<String>,
    cancel: Option<String>,
    other_node: Option<String>,
}

/// The user's templates for running a script on a GPU node.
#[derive(Clone, Debug, PartialEq)]
pub struct Launcher {
    /// With `{script}`. It has to wait for the job.
    pub command: String,
    /// With `{job}`.
    pub cancel: Option<String>,
    /// Options that keep a job off `{node}`. They go before the script.
    pub other_node: Option<String>,
}

impl Site {
    pub fn read(path: &Path) -> Result<Option<Self>, Problem> {
        let Some(text) = watch::read_small(path)? else {
            return Ok(None);
        };
        let site: Self = super::parse(path, &text)?;
        let mistake = |cause: String| Err(Problem::new(path, None, cause));
        for toolchain in &site.toolchain {
            let is_key =
                |key: &&String| kinds().any(|(lang, model)| flag_keys(lang, model).contains(key));
            if let Some(key) = toolchain.flags.keys().find(|key| !is_key(key)) {
                return mistake(format!(
                    "{}: flags.{key} is not a model, such as openmp, or a model and language, such as \"openacc/fortran\"",
                    toolchain.label()
                ));
            }
            if let Some(name) = toolchain
                .targets
                .iter()
                .flatten()
                .find(|name| !site.target.iter().any(|target| target.is_called(name)))
            {
                return mistake(format!(
                    "{}: no [[target]] is called {name:?}",
                    toolchain.label()
                ));
            }
        }
        if let Some(target) = site.target.iter().find(|target| {
            target
                .launcher
                .as_ref()
                .is_some_and(|launcher| !launcher.contains("{script}"))
        }) {
            return mistake(format!("{}: the launcher lacks {{script}}", target.label()));
        }
        Ok(Some(Self {
            file: Some((
                path.into(),
                text::sha256(format!("{}\n{text}", path.display())),
            )),
            ..site
        }))
    }

    /// Every toolchain with every target that it serves.
    pub fn cells(&self) -> impl Iterator<Item = (&SiteToolchain, &SiteTarget)> {
        let serves = |(toolchain, target): &(&SiteToolchain, &SiteTarget)| {
            toolchain
                .targets
                .as_ref()
                .is_none_or(|names| names.iter().any(|name| target.is_called(name)))
        };
        self.toolchain
            .iter()
            .cartesian_product(&self.target)
            .filter(serves)
    }

    pub fn layout(&self) -> Layout {
        let describe = |toolchain: &SiteToolchain| Described {
            toolchain: toolchain.label(),
            targets: self
                .cells()
                .filter(|(own, _)| *own == toolchain)
                .map(|(_, target)| target.label())
                .collect(),
            builds: kinds()
                .filter(|&(lang, model)| toolchain.command(lang, model).is_some())
                .collect(),
        };
        Layout {
            toolchains: self.toolchain.iter().map(describe).collect(),
            targets: self.target.iter().map(SiteTarget::label).collect(),
        }
    }

    /// A target that names no mode stands for every mode of its GPU.
    pub fn target(&self, wanted: &Target) -> Option<&SiteTarget> {
        let fitting = self.target.iter().filter(|target| {
            target.gpu.eq_ignore_ascii_case(&wanted.gpu)
                && (target.mode.is_empty() || target.label().mode == wanted.mode)
        });
        fitting.max_by_key(|target| target.mode.len())
    }

    /// A run with the labels and commands for this cell, if the site can build that kind of program there.
    pub fn commands(
        &self,
        toolchain: &Toolchain,
        target: &Target,
        lang: Lang,
        model: Model,
        more_flags: &str,
    ) -> Option<Run> {
        let place = self.target(target)?;
        let (own, _) = self
            .cells()
            .find(|(own, there)| own.label().key() == toolchain.key() && *there == place)?;
        let for_target = place
            .flags
            .iter()
            .find(|(compiler, _)| compiler.eq_ignore_ascii_case(&own.compiler))
            .map_or("", |(_, flags)| flags);
        let (libraries, options): (Vec<_>, Vec<_>) = more_flags
            .split_whitespace()
            .partition(|flag| flag.starts_with("-l"));
        let parts = [
            &own.command(lang, model)?,
            for_target,
            &options.join(" "),
            "{source} -o repro",
            &libraries.join(" "),
        ]
        .map(String::from);
        let fill = |text: &str| {
            text.replace("{arch}", &place.arch)
                .replace("{cc}", place.arch.trim_start_matches("sm_"))
        };
        Some(Run {
            compiler: own.compiler.clone(),
            version: own.version.clone(),
            gpu: target.gpu.clone(),
            mode: target.mode.clone(),
            arch: place.arch.clone(),
            lang: Some(lang),
            model: Some(model),
            setup: own.setup.iter().map(|line| fill(line)).collect(),
            build: fill(&parts.iter().filter(|part| !part.is_empty()).join(" ")),
            run: place
                .env
                .iter()
                .map(|(name, value)| format!("{name}={} ", text::quote(value)))
                .join("")
                + "./repro",
            ..Run::default()
        })
    }
}

fn kinds() -> impl Iterator<Item = (Lang, Model)> {
    Lang::VARIANTS
        .iter()
        .copied()
        .cartesian_product(Model::VARIANTS.iter().copied())
}

fn flag_keys(lang: Lang, model: Model) -> [String; 2] {
    [format!("{model}/{lang}"), model.to_string()]
}

impl SiteToolchain {
    pub fn label(&self) -> Toolchain {
        Toolchain::new(&self.compiler, &self.version)
    }

    fn command(&self, lang: Lang, model: Model) -> Option<String> {
        let flags = flag_keys(lang, model)
            .iter()
            .find_map(|key| self.flags.get(key))?;
        Some(format!("{} {flags}", self.drivers.get(&lang)?))
    }
}

impl SiteTarget {
    pub fn label(&self) -> Target {
        Target::new(&self.gpu, &self.mode)
    }

    fn is_called(&self, name: &str) -> bool {
        [&self.gpu, &self.label().to_string()]
            .iter()
            .any(|own| own.eq_ignore_ascii_case(name))
    }

    /// Slurm's and Flux's own commands fill in what the user left out.
    pub fn launcher(&self) -> Option<Launcher> {
        let command = self.launcher.clone()?;
        let (cancel, other_node) = match command
            .split_whitespace()
            .next()
            .and_then(|program| program.rsplit('/').next())
        {
            Some("srun" | "sbatch") => (Some("scancel {job}"), Some("--exclude={node}")),
            Some("flux") => (Some("flux cancel {job}"), Some("--requires=-host:{node}")),
            Some("qsub") => (Some("qdel {job}"), None),
            Some("bsub") => (Some("bkill {job}"), None),
            _ => (None, None),
        };
        Some(Launcher {
            command,
            cancel: self.cancel.clone().or(cancel.map(Into::into)),
            other_node: self.other_node.clone().or(other_node.map(Into::into)),
        })
    }
}
