//! Finds the compilers that this node has.

use crate::{
    exec::node,
    model::{Lang, Toolchain, compare_releases},
    text, toolchain, watch,
};
use anyhow::{Context, Result};
use indexmap::IndexMap;
use itertools::Itertools;
use std::{env, path::PathBuf, sync::OnceLock};

/// One release of a compiler, as this node has it.
#[derive(Clone)]
pub struct InstalledCompiler {
    pub toolchain: Toolchain,
    pub drivers: IndexMap<Lang, PathBuf>,
    /// The line that loads its module, if it has one.
    pub setup: Option<String>,
}

/// The drivers that a shell finds by their names, the shortest name first. It runs none of them.
pub fn drivers_on_path() -> Vec<PathBuf> {
    drivers_in(folders_of_path())
        .into_iter()
        .unique_by(|path| path.file_name().map(ToOwned::to_owned))
        .collect()
}

fn folders_of_path() -> impl Iterator<Item = PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).collect_vec().into_iter()
}

/// By compiler, and then from the oldest release to the newest.
pub fn on_path() -> Vec<InstalledCompiler> {
    identified(drivers_on_path(), None)
}

/// Also those that another of the same name hides on `PATH`, so call their drivers by their paths.
pub fn installed_compilers() -> &'static [InstalledCompiler] {
    static INSTALLED: OnceLock<Vec<InstalledCompiler>> = OnceLock::new();
    INSTALLED.get_or_init(|| identified(drivers_in(folders_of_path()), None))
}

/// The compilers that modules add to `PATH`, of those modules whose names a vendor's file has for it.
pub fn in_modules(compiler: &str) -> Vec<InstalledCompiler> {
    let names = &toolchain::compiler_or_fallback(compiler).modules;
    let on_path = folders_of_path().collect_vec();
    let listing = node::ask_with_modules("module -t avail 2>&1");

    let mut found = Vec::new();
    for module in regex::regex!(r"(?m)^([\w.+-]+)/[\w.+-]+").captures_iter(&listing) {
        if !names
            .iter()
            .any(|name| name.eq_ignore_ascii_case(&module[1]))
        {
            continue;
        }

        let setup = format!("module load {}", &module[0]);
        let path =
            node::ask_with_modules(&format!("{setup} >/dev/null 2>&1 && printf %s \"$PATH\""));
        let added = env::split_paths(&path).filter(|folder| !on_path.contains(folder));
        found.extend(identified(drivers_in(added), Some(setup)));
    }

    found.retain(|installed| installed.toolchain.compiler == compiler);
    found
}

fn drivers_in(folders: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    folders
        .flat_map(|folder| watch::files_in(&folder))
        .filter(|path| toolchain::language_of_driver(&path.to_string_lossy()).is_some())
        // One name may stand for another release in each folder.
        .unique_by(|path| {
            (
                path.file_name().map(ToOwned::to_owned),
                watch::real_path(path),
            )
        })
        .sorted_by_key(|path| path.file_name().map(|name| (name.len(), name.to_owned())))
        .collect()
}

/// Asks each driver for its banner. Of several for one language, the first is taken.
fn identified(drivers: Vec<PathBuf>, setup: Option<String>) -> Vec<InstalledCompiler> {
    let mut found = IndexMap::<Toolchain, IndexMap<Lang, PathBuf>>::new();
    for path in drivers {
        let question = format!("{} --version 2>&1", text::quote_path(&path));
        let banner = match &setup {
            Some(line) => node::ask_with_modules(&format!("{line} >/dev/null 2>&1; {question}")),
            None => node::ask(&question),
        };
        if let Some(toolchain) = toolchain::from_banner(&banner) {
            // A wrapper's name may not tell its language, so it serves for those that have no other.
            let named = toolchain::language_of_driver(&path.to_string_lossy());
            let known = found.entry(toolchain).or_default();
            for lang in named.map_or(vec![Lang::C, Lang::Cxx, Lang::Fortran], |lang| vec![lang]) {
                known.entry(lang).or_insert(path.clone());
            }
        }
    }

    found.sort_by(|a, _, b, _| {
        a.compiler
            .cmp(&b.compiler)
            .then(compare_releases(&a.version, &b.version))
    });
    found
        .into_iter()
        .map(|(toolchain, drivers)| InstalledCompiler {
            toolchain,
            drivers,
            setup: setup.clone(),
        })
        .collect()
}

impl InstalledCompiler {
    /// The folders that have its runtime libraries, as shell text with a colon after each.
    pub fn library_path(&self) -> String {
        let Some(driver) = self.drivers.values().next() else {
            return String::new();
        };

        let known = toolchain::compiler(&self.toolchain.compiler);
        let library = known.and_then(|known| known.runtime_library.as_ref());
        let answer = library.map(|name| {
            node::ask(&format!(
                "{} -print-file-name={name}",
                text::quote_path(driver)
            ))
        });
        let of_library = answer.and_then(|path| {
            Some(
                PathBuf::from(path.trim())
                    .canonicalize()
                    .ok()?
                    .parent()?
                    .to_owned(),
            )
        });
        let beside_driver = driver
            .canonicalize()
            .ok()
            .and_then(|real| Some(real.parent()?.parent()?.join("lib")));

        let folders = of_library.into_iter().chain(beside_driver);
        folders
            .map(|folder| text::quote_path(&folder) + ":")
            .collect()
    }

    /// `name` is a driver's name or path, a toolchain's label, or a compiler for its newest release.
    pub fn find(name: &str) -> Result<Self> {
        if let Ok(driver) = which::which(name) {
            let named = identified(vec![driver.clone()], None)
                .pop()
                .with_context(|| format!("{name} is no compiler that we know"))?;

            // Its other languages' drivers lie beside it.
            let beside = identified(drivers_in([driver.with_file_name("")].into_iter()), None);
            let mut whole = beside
                .into_iter()
                .find(|other| other.toolchain == named.toolchain)
                .unwrap_or(named.clone());
            whole.drivers.extend(named.drivers);
            return Ok(whole);
        }

        let all = on_path();
        let fitting = all
            .iter()
            .rfind(|installed| installed.toolchain.is_called(name));
        fitting.cloned().with_context(|| {
            let labels = all.iter().map(|installed| &installed.toolchain).join(", ");
            format!("no compiler on PATH is called {name:?}; there are {labels}")
        })
    }
}
