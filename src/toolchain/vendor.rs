//! The shape of a file in `vendors/`, and the loading of them all.
//!
//! `docs/knowledge.md#adding-a-vendor` walks through adding one.

use super::{
    ArgumentKind, FlagRole, Tracker,
    remedy::{BuildRemedy, Filling, Lenience, RaceSanitizer},
};
use crate::model::{Lang, Model};
use include_dir::{Dir, include_dir};
use indexmap::IndexMap;
use serde::Deserialize;
use std::sync::LazyLock;

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/toolchain/vendors");

/// All vendors, by their `order`.
pub fn vendors() -> &'static [Vendor] {
    static VENDORS: LazyLock<Vec<Vendor>> = LazyLock::new(|| {
        let mut vendors: Vec<Vendor> = FILES.files().map(parse).collect();
        vendors.sort_by_key(|vendor| vendor.order);
        vendors
    });
    &VENDORS
}

fn parse(file: &include_dir::File) -> Vendor {
    let path = file.path();
    let mut vendor: Vendor = match toml::from_slice(file.contents()) {
        Ok(vendor) => vendor,
        Err(error) => panic!("the built-in {} is not valid: {error}", path.display()),
    };

    vendor.name = path.with_extension("").display().to_string();
    vendor
}

/// All that one file of `vendors/` says.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Vendor {
    /// The name of its file, and of its file of signature rules if it has one.
    #[serde(skip)]
    pub name: String,
    /// Banners and rules are tried in this order, so a vendor comes before one that it builds on.
    pub order: u32,
    #[serde(rename = "compiler")]
    pub compilers: Vec<Compiler>,
    /// The drivers, by compiler, of compilers that we know by nothing else.
    pub other_compilers: IndexMap<String, Vec<String>>,
    /// Commands that call whichever compiler is loaded.
    pub wrappers: Vec<String>,
    /// Signature rules whose title is the name of the compiler's function that crashed.
    pub crash_site_rules: Vec<String>,
    /// By role, a pattern for the whole of each flag that has it. `flags.rs` explains the roles.
    pub flags: IndexMap<FlagRole, String>,
    /// The flags that a path or a library follows, in the same word or in the next. One of the kind
    /// `flag` only starts like such a flag.
    pub path_flags: IndexMap<String, ArgumentKind>,
    /// By the start of a flag, what takes the place of that start when offloading is off.
    pub host_flags: IndexMap<String, String>,
    /// By the start of a module's name, the module that takes its place when offloading is off.
    pub host_modules: IndexMap<String, String>,
    /// A pattern for what its sanitizers say when a program goes outside its memory.
    pub sanitizer_errors: Option<String>,
    /// A pattern for what its thread sanitizer says of a race.
    pub race_reports: Option<String>,
    /// A pattern for what is said when a kernel follows an address that its GPU does not have.
    pub bad_addresses: Option<String>,
    /// A pattern for the error with which its compilers refuse a flag that they do not know.
    pub unknown_flag: Option<String>,
    /// A pattern for the variables of the environment that bear on its compilers and runtimes.
    pub variables: Option<String>,
    pub trace: Option<Trace>,
    pub gpus: Option<Gpus>,
    pub tracker: Option<Tracker>,
}

/// One compiler of a vendor: how to recognise it, and how to call it.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Compiler {
    /// As a matrix row spells it.
    pub name: String,
    /// Commands that are always this compiler.
    pub drivers: Vec<String>,
    /// Commands that may be this compiler. Only their banner can tell.
    pub possible_drivers: Vec<String>,
    /// What sites call its modules, before the release.
    pub modules: Vec<String>,
    /// What CMake calls it.
    pub cmake_ids: Vec<String>,
    /// The names under which DejaGnu tests it.
    pub dejagnu_tools: Vec<String>,
    /// What makes a driver print its banner, if that is not `--version`.
    pub version_flag: Option<String>,
    /// The models whose directives it heeds without a flag.
    pub heeds_by_default: Vec<Model>,
    /// The project whose release `-dumpversion` prints, where that is not the compiler's own.
    pub dumps_version_of: Option<String>,
    /// A pattern for the banner. Its first group is the release, if the banner tells it.
    pub banner: String,
    /// The same, for a compiler that names itself in its diagnostics.
    pub banner_in_diagnostics: Option<String>,
    /// Compilers whose banner it may print without being another compiler.
    pub may_announce: Vec<String>,
    /// The compilers, by language, whose `spelling`, `module_folder` and `validity` are also its own.
    pub built_on: IndexMap<Lang, String>,
    /// Whether its settings also serve for a compiler that no file describes.
    pub is_fallback: bool,
    /// The assignment that makes its runtime explain what it does.
    pub debug_variable: Option<String>,
    /// The flag that turns offloading off, if leaving the offload flags out is not enough.
    pub host_flag: Option<String>,
    /// With which reports its tracker wants the preprocessed source.
    pub preprocessed_source: Wanted,
    /// How many of a release's numbers its banner gets right, if not all.
    pub banner_precision: Option<usize>,
    /// By role, its own flag for what other compilers spell another way.
    pub spelling: IndexMap<FlagRole, String>,
    /// By the last release that needs it, what takes the place of parts of today's flags.
    pub older_spelling: IndexMap<String, IndexMap<String, String>>,
    /// Its flag for the folder that Fortran modules are written to.
    pub module_folder: Option<String>,
    /// The library of its OpenMP runtime.
    pub runtime_library: Option<String>,
    /// The flags with which it offloads to the processor, where `{arch}` is that processor.
    pub processor_device: Option<String>,
    /// In OpenACC, a pointer that no visible clause names keeps its host address.
    pub keeps_host_pointers: bool,
    /// The flag that keeps it from fusing a product and a sum.
    pub exact_arithmetic: Option<String>,
    /// Flags that each turn one optimisation off.
    pub optimisations_off: String,
    /// Further flags that each turn one step of the compiler off, and keep a program's meaning.
    pub steps_off: String,
    /// Flags that lower the optimisation, the mildest first. They come before plain `-O1` and `-O0`.
    pub lower_levels: Vec<String>,
    /// Assignments that each turn one feature of its runtime off.
    pub runtime_features_off: Vec<String>,
    /// What has to come before a function of C or C++, so that it is not optimised.
    pub unoptimised_routine: Option<String>,
    pub leniences: Vec<Lenience>,
    pub filling: Filling,
    pub race_sanitizer: Option<RaceSanitizer>,
    pub remedies: Vec<BuildRemedy>,
    pub validity: ValidityFlags,
    pub site: SiteDefaults,
}

/// With which reports a tracker wants the preprocessed source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Wanted {
    #[default]
    Never,
    WithCrashes,
    Always,
}

/// What `offtriage init` looks for and writes.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct SiteDefaults {
    pub drivers: IndexMap<Lang, Vec<String>>,
    /// By model, or by `model/language`.
    pub flags: IndexMap<String, String>,
    /// By the start of the GPU's architecture, such as `gfx`, and perhaps a language, as in
    /// `gfx/c`. The longest start that fits is taken.
    pub gpu_flags: IndexMap<String, String>,
    /// Flags for the libraries that its code may call, and that its driver does not link.
    pub libraries: String,
}

/// Flags with which a compiler checks that a reduced program is still valid.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ValidityFlags {
    /// Only the front end runs. Without it, the files are compiled.
    pub front_end: Option<String>,
    /// By language: implicit declarations are refused.
    pub strict: IndexMap<Lang, String>,
    /// By language: a value that was never set is an error, or has a value that shows.
    pub unset: IndexMap<Lang, String>,
    /// The runtime's routines are linked, though the directives are off.
    pub runtime: String,
}

/// How to tell that a runtime has launched a kernel.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trace {
    /// The assignment that makes the runtime say so.
    pub variable: String,
    /// A pattern for what it then says, for `grep -E`.
    pub launch: String,
}

/// The vendor's own GPUs.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gpus {
    /// On a node with several vendors' GPUs, the lowest order is taken to be the one in use.
    pub order: u32,
    /// A pattern for the labels that results give the vendor's GPUs.
    pub labels: String,
    /// Shell lines that print `product name, architecture, driver` for each visible GPU.
    pub list: String,
    /// The variable that lists the GPUs which a program may use, with its default one first.
    pub visible_variable: Option<String>,
    /// A pattern for errors that only the GPU's driver prints.
    pub errors: String,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolchain::compilers;

    #[test]
    fn every_pattern_in_the_vendors_files_compiles() {
        let mut patterns = Vec::new();
        for compiler in compilers() {
            assert!(!compiler.banner.is_empty(), "{}", compiler.name);
            patterns.push(&compiler.banner);
            patterns.extend(&compiler.banner_in_diagnostics);
            for remedy in &compiler.remedies {
                patterns.extend(itertools::chain!(
                    &remedy.message,
                    &remedy.build,
                    &remedy.culprit
                ));
            }
        }
        for vendor in vendors() {
            patterns.extend(itertools::chain!(
                &vendor.sanitizer_errors,
                &vendor.race_reports,
                &vendor.bad_addresses,
                &vendor.variables
            ));
            patterns.extend(vendor.trace.iter().map(|trace| &trace.launch));
            patterns.extend(
                vendor
                    .gpus
                    .iter()
                    .flat_map(|gpus| [&gpus.errors, &gpus.labels]),
            );
        }

        for pattern in patterns {
            regex::Regex::new(pattern).unwrap();
        }
    }

    #[test]
    fn one_compiler_is_the_fallback() {
        let fallbacks = compilers().filter(|compiler| compiler.is_fallback);
        assert_eq!(fallbacks.count(), 1);
    }
}
