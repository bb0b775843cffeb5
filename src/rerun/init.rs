//! A first site file, from what this node has.

use super::probe::{self, Gpu};
use crate::{
    model::{Toolchain, compare_releases},
    workspace::Context,
};
use anyhow::{Context as _, Result, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use std::{
    path::PathBuf,
    process::{Command, Stdio},
};

pub fn on_path(program: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(program))
        .find(|path| path.is_file())
}

/// What a shell line prints, within a time limit.
pub fn ask(line: &str) -> String {
    let done = Command::new("timeout")
        .args(["20", "bash", "-c", line])
        .stdin(Stdio::null())
        .output();
    done.map(|done| {
        String::from_utf8_lossy(&[done.stdout, done.stderr].concat())
            .trim()
            .into()
    })
    .unwrap_or_default()
}

pub fn local_gpu() -> Option<Gpu> {
    let script = include_str!("job.sh");
    Gpu::parse(&ask(&format!(
        "{}\n_ot_gpus",
        script.split("\ntrap ").next().unwrap_or(script)
    )))
}

/// The compilers on `PATH`, each with its driver for each language.
pub fn local_compilers() -> Vec<(Toolchain, IndexMap<&'static str, String>)> {
    let drivers = crate::text::regex!(
        r"^(?:(gcc|clang|amdclang|nvc|craycc|icx)|(g\+\+|clang\+\+|amdclang\+\+|nvc\+\+|crayCC|icpx)|(gfortran|flang|flang-new|amdflang|nvfortran|ftn|ifx))(?:-\d+)?$"
    );
    let folders = std::env::var_os("PATH")
        .map(|path| std::env::split_paths(&path).collect_vec())
        .unwrap_or_default();
    let names = folders
        .iter()
        .flat_map(std::fs::read_dir)
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    let mut found = IndexMap::<Toolchain, IndexMap<_, _>>::new();
    for name in names
        .filter(|name| drivers.is_match(name))
        .sorted_by_key(|name| (name.len(), name.clone()))
        .dedup()
    {
        let lang = drivers
            .captures(&name)
            .and_then(|groups| groups.iter().skip(1).position(|group| group.is_some()));
        if let Some((toolchain, lang)) =
            probe::toolchain_of(&ask(&format!("{name} --version"))).zip(lang)
        {
            found
                .entry(toolchain)
                .or_default()
                .entry(["c", "c++", "fortran"][lang])
                .or_insert(name);
        }
    }
    found
        .into_iter()
        .sorted_by(|(a, _), (b, _)| {
            a.compiler
                .cmp(&b.compiler)
                .then(compare_releases(&a.version, &b.version))
        })
        .collect()
}

/// Writes the user's own site file if `for_user`, else the folder's. It never overwrites one.
pub fn write_site_file(context: &Context, for_user: bool) -> Result<PathBuf> {
    let folder = if for_user {
        context
            .options
            .user
            .config
            .as_ref()
            .context("HOME is not set")?
    } else {
        &context.state.path
    };
    let path = folder.join("site.toml");
    ensure!(
        !path.exists(),
        "{} is there already; move it away to start afresh",
        path.display()
    );
    let text = site_file();
    if for_user {
        std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, text))
    } else {
        context.state.write_shared(&path, &text)
    }
    .with_context(|| format!("cannot write {}", path.display()))?;
    // The user has asked for this very text.
    Context::load(context.options.clone(), None).approve_site_at(&path);
    Ok(path)
}

fn site_file() -> String {
    let mut text = String::from(include_str!("site-head.toml"));
    for (toolchain, drivers) in local_compilers() {
        let flags = match toolchain.compiler.as_str() {
            "GCC" => r#"openmp = "-fopenmp", openacc = "-fopenacc""#,
            "NVHPC" => r#"openmp = "-mp", openacc = "-acc""#,
            "CCE" => r#"openmp = "-fopenmp", "openacc/fortran" = "-h acc""#,
            "Intel" => r#"openmp = "-fiopenmp""#,
            _ => r#"openmp = "-fopenmp""#,
        };
        let drivers = drivers
            .iter()
            .map(|(lang, driver)| format!("{lang:?} = {driver:?}"))
            .join(", ");
        let Toolchain { compiler, version } = toolchain;
        text += &format!(
            "\n[[toolchain]]\ncompiler = {compiler:?}\nversion = {version:?}\nsetup = []\ndrivers = {{ {drivers} }}\nflags = {{ {flags} }}\n"
        );
    }
    text += "\n[[target]]\ngpu = \"host\"\nflags = { GCC = \"-foffload=disable\" }\nenv = { OMP_TARGET_OFFLOAD = \"disabled\", ACC_DEVICE_TYPE = \"host\" }\n";
    let found = local_gpu();
    let gpu = found.clone().unwrap_or(Gpu {
        name: "H100".into(),
        arch: "sm_90".into(),
        driver: String::new(),
    });
    let flags = match gpu.arch.starts_with("gfx") {
        true => {
            r#"GCC = "-foffload=amdgcn-amdhsa -foffload-options=amdgcn-amdhsa=-march={arch}", AFAR = "--offload-arch={arch}""#
        }
        false => {
            r#"GCC = "-foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_80", NVHPC = "-mp=gpu -gpu=cc{cc}""#
        }
    };
    let launcher = if on_path("flux").is_some() {
        "flux run -n1 -g1 -t 10m {script}"
    } else {
        "srun -n1 --gpus=1 -t 10 {script}"
    };
    let target = format!(
        "[[target]]\ngpu = {:?}\narch = {:?}\nflags = {{ {flags}, Clang = \"--offload-arch={{arch}}\" }}\nenv = {{ OMP_TARGET_OFFLOAD = \"mandatory\" }}\n",
        gpu.label(),
        gpu.arch
    );
    match found {
        Some(_) => text + &format!("\n{target}# launcher = {launcher:?}\n"),
        None => {
            text + "\n# No GPU is visible on this node. Describe one that your scheduler has:\n"
                + &format!("{target}launcher = {launcher:?}")
                    .lines()
                    .map(|line| format!("# {line}\n"))
                    .join("")
        }
    }
}
