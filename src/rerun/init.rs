//! Writes a first site file, from the compilers and the GPU that this node has.

use super::approval;
use crate::{
    campaign::Context,
    config::{Site, write_atomically},
    exec,
    exec::{Gpu, node},
    model::{HOST, Lang, Model, ProgramKind, Target, Toolchain, compare_releases},
    text::regex,
    toolchain, watch,
};
use anyhow::{Context as _, Result, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use std::{fs, path::PathBuf};

/// What is built for where no GPU says otherwise: one architecture of each make.
const USUAL_ARCHITECTURES: [&str; 2] = ["sm_80", "gfx90a"];

/// Whose site file to write.
#[derive(Clone, Copy)]
pub enum Owner {
    /// The user's own, for every campaign.
    User,
    /// That of the state folder, which colleagues share.
    Folder,
}

/// It never overwrites one.
pub fn write_site_file(context: &Context, owner: Owner) -> Result<PathBuf> {
    let folder = match owner {
        Owner::User => context
            .options
            .user
            .config
            .as_ref()
            .context("HOME is not set")?,
        Owner::Folder => &context.state.path,
    };
    let path = folder.join("site.toml");
    ensure!(
        !path.exists(),
        "{} is there already; move it away to start afresh",
        path.display()
    );

    let text = site_file();
    let written = match owner {
        Owner::User => {
            fs::create_dir_all(folder).and_then(|()| write_atomically(&path, text.as_bytes()))
        }
        Owner::Folder => context.state.write_shared(&path, &text),
    };
    written.with_context(|| format!("cannot write {}", path.display()))?;

    // The user has asked for this very text.
    if matches!(owner, Owner::Folder) {
        approval::approve_site_file(&Context::load(context.options.clone(), None));
    }
    Ok(path)
}

pub(super) struct LocalCompiler {
    pub toolchain: Toolchain,
    drivers: IndexMap<Lang, String>,
    libraries: &'static str,
}

/// The compilers on `PATH`. Of several drivers for one language, the shortest name is taken.
pub(super) fn local_compilers() -> Vec<LocalCompiler> {
    let names = node::path_folders()
        .iter()
        .flat_map(|folder| watch::files_in(folder))
        .filter_map(|path| Some(path.file_name()?.to_str()?.to_owned()))
        .sorted_by(|a, b| a.len().cmp(&b.len()).then(a.cmp(b)))
        .dedup();

    let mut found = IndexMap::<Toolchain, IndexMap<Lang, String>>::new();
    for name in names {
        if let Some(lang) = language_of_driver(&name)
            && let Some(toolchain) =
                toolchain::from_banner(&node::ask(&format!("{name} --version")))
        {
            found
                .entry(toolchain)
                .or_default()
                .entry(lang)
                .or_insert(name);
        }
    }

    found.sort_by(|a, _, b, _| {
        a.compiler
            .cmp(&b.compiler)
            .then(compare_releases(&a.version, &b.version))
    });
    found
        .into_iter()
        .map(|(toolchain, drivers)| LocalCompiler {
            toolchain,
            drivers,
            libraries: "",
        })
        .collect()
}

/// For a driver's name, perhaps with a release as in `gfortran-12`.
fn language_of_driver(name: &str) -> Option<Lang> {
    let plain = regex!(r"-\d+$").replace(name, "");
    let mut known = toolchain::compilers().flat_map(|compiler| &compiler.site.drivers);
    let (lang, _) = known.find(|(_, drivers)| drivers.iter().any(|driver| *driver == plain))?;
    Some(*lang)
}

/// What a site file written now would say.
pub fn local_site() -> Result<Site> {
    Ok(toml::from_str(&site_file())?)
}

fn site_file() -> String {
    let mut compilers = local_compilers();
    for compiler in &mut compilers {
        compiler.find_libraries();
    }

    let gpu = node::gpu();

    let has_own_gpu = |arch: &&str| {
        gpu.as_ref()
            .is_some_and(|gpu| gpu.arch.get(..2) == arch.get(..2))
    };
    let architectures = USUAL_ARCHITECTURES
        .into_iter()
        .filter(|arch| !has_own_gpu(arch));
    let trials = itertools::iproduct!(&compilers, architectures).collect_vec();
    let builds = exec::in_parallel(&trials, node::polite_thread_count(), |(compiler, arch)| {
        compiler.builds_for(arch)
    });
    let working = trials
        .into_iter()
        .zip(builds)
        .filter_map(|(trial, works)| works.then_some(trial))
        .collect_vec();

    let mut text = String::from(include_str!("site-head.toml"));
    for compiler in &compilers {
        text += &toolchain_table(compiler);
    }
    text += &host_table();

    for arch in USUAL_ARCHITECTURES {
        let able = working
            .iter()
            .filter(|(_, own)| *own == arch)
            .map(|(compiler, _)| compiler.toolchain.to_string())
            .collect_vec();
        if !able.is_empty() {
            text += &build_only_table(arch, &able);
        }
    }
    text + &gpu_table(gpu.as_ref())
}

impl LocalCompiler {
    /// Takes the libraries that its vendor's file names, if they are installed.
    fn find_libraries(&mut self) {
        let known = toolchain::compiler_or_fallback(&self.toolchain.compiler);
        self.libraries = &known.site.libraries;

        if !self.libraries.is_empty() && !self.builds_hello(&host_table(), HOST) {
            self.libraries = "";
        }
    }

    /// Whether its offload compiler for the architecture is installed, and works.
    fn builds_for(&self, arch: &str) -> bool {
        // With no flag for the architecture, it would only build for the host.
        let has_flags = gpu_flags(arch).contains(&self.toolchain.compiler);
        let table = build_only_table(arch, &[self.toolchain.to_string()]);

        has_flags && self.builds_hello(&table, arch)
    }

    /// `target_table` describes the target that is called `gpu`.
    fn builds_hello(&self, target_table: &str, gpu: &str) -> bool {
        let text = toolchain_table(self) + target_table;
        let lang = self
            .drivers
            .keys()
            .copied()
            .max_by_key(|&lang| lang == Lang::C)
            .unwrap_or(Lang::C);
        let kind = ProgramKind {
            lang,
            model: Model::Openmp,
        };
        let run = toml::from_str::<Site>(&text)
            .ok()
            .and_then(|site| site.plan_run(&self.toolchain, &Target::new(gpu, ""), kind, ""));

        let (Some(run), Ok(folder)) = (run, tempfile::tempdir()) else {
            return false;
        };

        let name = format!("hello.{}", lang.extension());
        let program = if lang == Lang::Fortran {
            include_str!("hello.f90")
        } else {
            include_str!("hello.c")
        };
        let written = fs::write(folder.path().join(&name), program);
        let mut build = node::limited_command("bash");
        build
            .args(["-c", &run.commands.build_line(&name)])
            .current_dir(&folder);
        written.is_ok() && build.output().is_ok_and(|output| output.status.success())
    }
}

fn build_only_table(arch: &str, toolchains: &[String]) -> String {
    format!(
        "
[[target]]
gpu = {arch:?}
arch = {arch:?}
build_only = true
toolchains = {toolchains:?}
flags = {{ {} }}
",
        gpu_flags(arch)
    )
}

fn toolchain_table(found: &LocalCompiler) -> String {
    let Toolchain { compiler, version } = &found.toolchain;
    let drivers = found
        .drivers
        .iter()
        .map(|(lang, driver)| format!("\"{lang}\" = {driver:?}"))
        .join(", ");
    let flags = toolchain::compiler_or_fallback(compiler)
        .site
        .flags
        .iter()
        .map(|(key, flags)| assignment(key, flags))
        .join(", ");

    let mut table = format!(
        "
[[toolchain]]
compiler = {compiler:?}
version = {version:?}
setup = []
drivers = {{ {drivers} }}
flags = {{ {flags} }}
"
    );

    if !found.libraries.is_empty() {
        table += &format!("libraries = {:?}\n", found.libraries);
    }
    table
}

fn host_table() -> String {
    let flags = toolchain::compilers()
        .filter_map(|compiler| Some(assignment(&compiler.name, compiler.host_flag.as_ref()?)))
        .join(", ");

    format!(
        r#"
[[target]]
gpu = "host"
flags = {{ {flags} }}
env = {{ OMP_TARGET_OFFLOAD = "disabled", ACC_DEVICE_TYPE = "host" }}
"#
    )
}

/// This node's GPU or, if it has none, an example in comments.
fn gpu_table(gpu: Option<&Gpu>) -> String {
    let launcher = match node::find_on_path("flux") {
        Some(_) => r#"launcher = "flux run -n1 -g1 -t 10m {script}""#,
        None => r#"launcher = "srun -n1 --gpus=1 -t 10 {script}""#,
    };
    if let Some(gpu) = gpu {
        return format!("\n{}# {launcher}\n", target_table(gpu));
    }

    let example = Gpu {
        name: "H100".into(),
        arch: "sm_90".into(),
        driver: String::new(),
    };
    let mut text =
        String::from("\n# No GPU is visible on this node. Describe one that your scheduler has:\n");
    for line in target_table(&example).lines().chain([launcher]) {
        text += &format!("# {line}\n");
    }
    text
}

fn target_table(gpu: &Gpu) -> String {
    // For a GPU that no compiler has flags for, the user gets the commonest ones to edit.
    let mut flags = gpu_flags(&gpu.arch);
    if flags.is_empty() {
        flags = gpu_flags("sm_");
    }

    format!(
        r#"[[target]]
gpu = {:?}
arch = {:?}
flags = {{ {flags} }}
env = {{ OMP_TARGET_OFFLOAD = "mandatory" }}
"#,
        gpu.label(),
        gpu.arch
    )
}

/// Each compiler's flags for an architecture.
fn gpu_flags(arch: &str) -> String {
    let mut assignments = Vec::new();
    for compiler in toolchain::compilers() {
        // The keys are in order, so a longer start replaces a shorter one.
        let mut by_key = IndexMap::new();
        for (key, flags) in compiler.site.gpu_flags.iter().sorted() {
            let (start, language) = key.split_at(key.find('/').unwrap_or(key.len()));
            if arch.starts_with(start) {
                by_key.insert(format!("{}{language}", compiler.name), flags);
            }
        }
        assignments.extend(by_key.iter().map(|(key, flags)| assignment(key, flags)));
    }
    assignments.join(", ")
}

/// One entry of a TOML table.
fn assignment(key: &str, value: &str) -> String {
    if key.chars().all(char::is_alphanumeric) {
        format!("{key} = {value:?}")
    } else {
        format!("{key:?} = {value:?}")
    }
}
