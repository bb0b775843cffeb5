//! The text of a first site file, from the compilers and the GPU that this node has.

use super::{InstalledCompiler, on_path};
use crate::{
    config::{Limits, Site},
    exec::{Gpu, StopSignal, node},
    model::{Lang, Model, ProgramKind, Run, Target, Toolchain, UNKNOWN},
    source::Source,
    text::{self, OrEmpty},
    toolchain,
    trial::{OriginalFailure, Runner, Trial, TrialChange, TrialHandle, Verdict},
};
use anyhow::{Result, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use std::{path::Path, sync::Arc};

/// What is built for where no GPU says otherwise: one architecture of each make.
const USUAL_ARCHITECTURES: [&str; 2] = ["sm_80", "gfx90a"];

/// A small offload program that checks itself. C serves for C++ too.
pub fn hello_program(lang: Lang) -> Arc<Source> {
    let text = match lang {
        Lang::Fortran => include_str!("hello.f90"),
        Lang::C | Lang::Cxx => include_str!("hello.c"),
    };
    let name = format!("hello.{}", lang.extension());
    Arc::new(Source::of_text(&name, text))
}

/// What a site file written now would say.
pub fn local_site(runner: &Runner) -> Result<Site> {
    Ok(toml::from_str(&starter_text(runner))?)
}

/// It builds a small program with each compiler, to see what that can build for.
pub fn starter_text(runner: &Runner) -> String {
    let compilers = on_path();
    let gpu = node::gpu();
    let mut text = String::from(include_str!("site-head.toml"));

    let mut tables = Vec::new();
    for compiler in &compilers {
        let by_name = |path: &Path| text::base_name(&path.to_string_lossy()).into();
        let mut table = toolchain_table(compiler, by_name);

        // The libraries that its vendor's file names are taken only if they are installed.
        let libraries = &toolchain::compiler_or_fallback(&compiler.toolchain.compiler)
            .site
            .libraries;
        let with_libraries = format!("{table}libraries = {libraries:?}\n");
        if !libraries.is_empty() && links(runner, compiler, &with_libraries) {
            table = with_libraries;
        }
        text += &table;
        tables.push(table);
    }
    text += &host_table();

    for arch in USUAL_ARCHITECTURES {
        if gpu
            .as_ref()
            .is_some_and(|gpu| gpu.arch.get(..2) == arch.get(..2))
        {
            continue;
        }

        // With no flag for the architecture, a compiler would only build for the host.
        let mut builds = IndexMap::new();
        for (compiler, table) in compilers.iter().zip(&tables) {
            if has_flags_for(arch, &compiler.toolchain) {
                let label = compiler.toolchain.to_string();
                let site_text = table.clone() + &build_only_table(arch, &[&label]);
                let build = start_build(runner, compiler, &site_text, hello_program);
                builds.insert(label, build);
            }
        }

        builds.retain(|_, build| has_built(runner, build.take()));
        let able = builds.keys().collect_vec();
        if !able.is_empty() {
            text += &build_only_table(arch, &able);
        }
    }
    text + &gpu_table(gpu.as_ref())
}

/// A site that has only this compiler, and the target of this run.
pub(super) fn site_like(run: &Run, compiler: &InstalledCompiler) -> Result<Site> {
    let toolchain = toolchain_table(compiler, text::quote_path);
    if run.on_host() {
        return Ok(toml::from_str(&(toolchain + &host_table()))?);
    }

    // A build that names only a family of GPUs is for the usual one of that family.
    let Target { gpu, .. } = run.platform.target();
    let named = run
        .platform
        .arch
        .clone()
        .or(toolchain::target_in(run.commands.build.or_empty()));
    let arch = match named.or_empty() {
        family if family.starts_with("nvptx") => USUAL_ARCHITECTURES[0],
        family if family.starts_with("amdgcn") => USUAL_ARCHITECTURES[1],
        arch => arch,
    };
    ensure!(
        has_flags_for(arch, &compiler.toolchain) || (gpu == UNKNOWN && arch.is_empty()),
        "we know no flags with which {} builds for {gpu}; a site file can give them",
        compiler.toolchain
    );

    let target = format!(
        "[[target]]\ngpu = {gpu:?}\narch = {arch:?}\nflags = {{ {} }}",
        gpu_flags(arch)
    );
    Ok(toml::from_str(&(toolchain + &target))?)
}

fn has_flags_for(arch: &str, toolchain: &Toolchain) -> bool {
    let known = toolchain::compiler(&toolchain.compiler).into_iter();
    let mut keys = known.flat_map(|known| known.site.gpu_flags.keys());
    keys.any(|key| arch.starts_with(key.split('/').next().unwrap_or(key)))
}

/// Whether a program links with this table's libraries. It has no directive and no header, so that
/// nothing else can be the reason why it does not.
fn links(runner: &Runner, compiler: &InstalledCompiler, toolchain_table: &str) -> bool {
    let empty_program = |lang: Lang| {
        let text = match lang {
            Lang::Fortran => "end\n",
            Lang::C | Lang::Cxx => "int main(void) { return 0; }\n",
        };
        Arc::new(Source::of_text(
            &format!("empty.{}", lang.extension()),
            text,
        ))
    };

    let site_text = toolchain_table.to_owned() + &host_table();
    has_built(
        runner,
        start_build(runner, compiler, &site_text, empty_program),
    )
}

/// `site_text` describes one cell.
fn start_build(
    runner: &Runner,
    compiler: &InstalledCompiler,
    site_text: &str,
    program_in: fn(Lang) -> Arc<Source>,
) -> Option<TrialHandle> {
    let lang = *compiler
        .drivers
        .keys()
        .max_by_key(|&&lang| lang == Lang::C)?;
    let kind = ProgramKind {
        lang,
        model: Model::Openmp,
    };

    let site: Site = toml::from_str(site_text).ok()?;
    let cell = site.cells().next()?;
    let run = cell.plan_run(&cell.target.label(), kind, "")?;
    let mut trial = Trial::new(run, program_in(lang), Limits::default());
    trial.change(TrialChange::BuildOnly).ok()?;
    Some(runner.submit(trial))
}

fn has_built(runner: &Runner, build: Option<TrialHandle>) -> bool {
    let original = OriginalFailure::of_any_build();
    let finish = |build| runner.finish(&build, Some(&original), &StopSignal::default());
    let conclusion = build.and_then(|build| finish(build).ok());
    conclusion.is_some_and(|conclusion| conclusion.verdict == Verdict::Passed)
}

fn build_only_table(arch: &str, toolchains: &[&String]) -> String {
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

fn toolchain_table(found: &InstalledCompiler, command_of: fn(&Path) -> String) -> String {
    let Toolchain { compiler, version } = &found.toolchain;
    let drivers = found
        .drivers
        .iter()
        .map(|(lang, driver)| format!("\"{lang}\" = {:?}", command_of(driver)))
        .join(", ");
    let flags = toolchain::compiler_or_fallback(compiler)
        .site
        .flags
        .iter()
        .map(|(key, flags)| assignment(key, flags))
        .join(", ");

    format!(
        "
[[toolchain]]
compiler = {compiler:?}
version = {version:?}
setup = []
drivers = {{ {drivers} }}
flags = {{ {flags} }}
"
    )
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
    let launcher = match which::which("flux").ok() {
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
