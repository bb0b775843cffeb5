//! What we know about compilers and their vendors: drivers, version banners, flags, traces and
//! bug trackers.
//!
//! All of it is data, one file a vendor in `vendors/`. No Rust code names a vendor.

mod banner;
mod call;
mod clues;
mod flag_edit;
mod flags;
mod remedy;
mod tracker;
mod vendor;

pub use banner::{from_banner, from_diagnostics, is_driver, really_used, version_command};
pub use call::{Argument, ArgumentKind, CompilerCall, arguments_in, is_plain_step};
pub use clues::{
    has_driver_error, has_kernel_launch, is_bad_device_address, is_crash_site_rule,
    is_relevant_variable, launch_pattern, race_report, sanitizer_error, trace_variables,
    unknown_flag_error,
};
pub use flag_edit::FlagEdit;
pub use flags::{FlagRole, has_flag, model_in, models_off, target_in};
pub use tracker::{LinkForm, Tracker, trackers};
pub use vendor::{Compiler, Wanted, vendors};

use crate::{
    model::{Lang, Platform, Target, Toolchain, UNKNOWN, compare_releases, is_numbered_release},
    text::{self, OrEmpty},
};

use regex::Regex;
use std::sync::LazyLock;

/// A toolchain's label, with single spaces and the vendor's spelling of the compiler.
pub fn named(compiler: &str, version: &str) -> Toolchain {
    let compiler = text::single_spaced(compiler);
    let known = compilers().find(|known| known.name.eq_ignore_ascii_case(&compiler));

    Toolchain {
        compiler: known.map_or(compiler, |known| known.name.clone()),
        version: text::single_spaced(version),
    }
}

/// The toolchain that a person means by `GCC 12.2.0`, or by `GCC` for any release.
pub fn from_label(label: &str) -> Toolchain {
    let (compiler, version) = label.trim().split_once(' ').unwrap_or((label, ""));
    named(compiler, version)
}

/// The toolchain that a run used.
pub fn of(platform: &Platform) -> Toolchain {
    named(&platform.compiler, platform.version.or_empty())
}

pub fn compilers() -> impl Iterator<Item = &'static Compiler> {
    vendors().iter().flat_map(|vendor| &vendor.compilers)
}

/// The compiler that has exactly this name.
pub fn compiler(name: &str) -> Option<&'static Compiler> {
    compilers().find(|known| known.name == name)
}

/// The compiler that has this name, or else the one that unknown compilers are mostly built on.
pub fn compiler_or_fallback(name: &str) -> &'static Compiler {
    compiler(name).unwrap_or_else(fallback_compiler)
}

/// The compiler whose flags this one takes for a language: itself, or the one that it is built on.
pub fn front_end_of(name: &str, lang: Lang) -> &'static Compiler {
    let known = compiler_or_fallback(name);
    known
        .built_on
        .get(&lang)
        .and_then(|base| compiler(base))
        .unwrap_or(known)
}

pub fn fallback_compiler() -> &'static Compiler {
    let fallback = compilers().find(|known| known.is_fallback);
    fallback.expect("one built-in compiler is the fallback")
}

/// The name of the compiler that a driver such as `/usr/bin/gfortran-12` belongs to.
/// A wrapper, or a driver that we do not know, keeps its own name.
pub fn compiler_of_driver(driver: &str) -> String {
    let name = text::base_name(driver);
    let without_release =
        name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-' || c == '.');
    if without_release.is_empty() {
        return UNKNOWN.into();
    }

    // A cross compiler's name opens with its target.
    let lists_it = |drivers: &[String]| {
        drivers.iter().any(|driver| {
            driver == name
                || driver == without_release
                || without_release.ends_with(&format!("-{driver}"))
        })
    };
    if let Some(known) = compilers().find(|known| lists_it(&known.drivers)) {
        return known.name.clone();
    }
    for (compiler, drivers) in vendors().iter().flat_map(|vendor| &vendor.other_compilers) {
        if lists_it(drivers) {
            return compiler.clone();
        }
    }

    name.into()
}

/// The toolchain behind a driver that has given this answer to `--version` or `-dumpversion`.
pub fn of_driver_and_answer(driver: &str, answer: &str) -> Toolchain {
    let name = compiler_of_driver(driver);
    let announced = from_banner(answer).filter(Toolchain::has_release);
    if let Some(announced) = announced
        && (is_wrapper(&name) || announced.compiler == name)
    {
        return announced;
    }

    let Some(number) = regex::regex!(r"\d+(?:\.\d+)*").find(answer) else {
        return named(&name, UNKNOWN);
    };
    match compiler(&name).and_then(|known| known.dumps_version_of.as_ref()) {
        Some(base) => named(&name, &format!("({base} {})", number.as_str())),
        None => named(&name, number.as_str()),
    }
}

/// The compiler, with no release, that DejaGnu tests under a name such as `libgomp`.
pub fn of_dejagnu_tool(tool: &str) -> Option<Toolchain> {
    let known = compilers().find(|known| known.dejagnu_tools.iter().any(|own| own == tool))?;
    Some(named(&known.name, UNKNOWN))
}

pub fn of_cmake_id(id: &str, release: &str) -> Option<Toolchain> {
    let known = compilers().find(|known| known.cmake_ids.iter().any(|own| own == id))?;
    Some(named(&known.name, release))
}

/// The language of a driver's name, which may have a folder and a release: `/usr/bin/gfortran-12`.
pub fn language_of_driver(driver: &str) -> Option<Lang> {
    let name = regex::regex!(r"-\d+$").replace(text::base_name(driver), "");
    let mut known = compilers().flat_map(|compiler| &compiler.site.drivers);
    let (lang, _) = known.find(|(_, drivers)| drivers.iter().any(|driver| *driver == name))?;
    Some(*lang)
}

/// Whether a name that was stored stands for this compiler. A suite's report is filed under its
/// driver's name until we can tell the compiler behind that driver, and marks have to survive that.
pub fn is_same_compiler(stored: &str, compiler: &str) -> bool {
    stored.eq_ignore_ascii_case(compiler)
        || compiler_of_driver(stored) == compiler
        || is_wrapper(stored)
}

/// A build command or some flags, as this release spells them.
pub fn spelt_for(toolchain: &Toolchain, flags: &str) -> String {
    let series = toolchain.version.split('.').next().unwrap_or_default();
    let mut spelt = flags.to_owned();

    for (last, spellings) in compiler(&toolchain.compiler)
        .iter()
        .flat_map(|known| &known.older_spelling)
    {
        if is_numbered_release(series) && compare_releases(series, last).is_le() {
            for (today, then) in spellings {
                spelt = spelt.replace(today, then);
            }
        }
    }
    spelt
}

/// Whether two targets are of one kind: one maker's GPUs in the same memory mode. `host`, and a GPU
/// whose maker we do not know, are each a kind of their own.
pub fn is_same_kind_of_target(a: &Target, b: &Target) -> bool {
    static MAKERS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        let gpus = vendors().iter().flat_map(|vendor| &vendor.gpus);
        gpus.map(|gpus| Regex::new(&gpus.labels).expect("a valid built-in pattern"))
            .collect()
    });

    let has_one_maker = || {
        MAKERS
            .iter()
            .any(|maker| maker.is_match(&a.gpu) && maker.is_match(&b.gpu))
    };
    a.mode == b.mode && (a.gpu.eq_ignore_ascii_case(&b.gpu) || has_one_maker())
}

/// Whether a command calls whichever compiler is loaded, so that its name tells nothing.
pub fn is_wrapper(name: &str) -> bool {
    let mut wrappers = vendors().iter().flat_map(|vendor| &vendor.wrappers);
    wrappers.any(|wrapper| wrapper == name)
}
