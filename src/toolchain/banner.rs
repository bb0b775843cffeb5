//! Tells from a compiler's own words which compiler and release it is.

use super::{Compiler, compiler, compilers, named, vendor::Vendor, vendors};
use crate::{
    model::{Toolchain, UNKNOWN, compare_releases, is_numbered_release},
    text,
};
use itertools::Itertools;
use regex::Regex;
use std::sync::LazyLock;

/// Commands that every system has, and that may call any compiler.
const GENERIC_DRIVERS: [&str; 15] = [
    "f95", "f77", "mpif77", "mpiicx", "mpiicpx", "mpiifx", "cc", "c++", "mpicc", "mpicxx",
    "mpic++", "mpifort", "mpif90", "nvcc", "hipcc",
];

/// A compiler, and a pattern whose first group is its release.
struct Announcement {
    compiler: &'static str,
    pattern: Regex,
}

/// The compiler and release that a version banner names.
pub fn from_banner(banner: &str) -> Option<Toolchain> {
    static BANNERS: LazyLock<Vec<Announcement>> =
        LazyLock::new(|| announcements(|compiler| Some(&compiler.banner)));
    first_match(&BANNERS, banner)
}

/// The compiler and release that a build log names, as some compilers do after an error.
pub fn from_diagnostics(log: &str) -> Option<Toolchain> {
    static BANNERS: LazyLock<Vec<Announcement>> =
        LazyLock::new(|| announcements(|compiler| compiler.banner_in_diagnostics.as_ref()));
    first_match(&BANNERS, log)
}

fn announcements(pattern_of: fn(&Compiler) -> Option<&String>) -> Vec<Announcement> {
    let mut all = Vec::new();
    for compiler in compilers() {
        if let Some(pattern) = pattern_of(compiler) {
            all.push(Announcement {
                compiler: &compiler.name,
                pattern: Regex::new(pattern).expect("a valid built-in pattern"),
            });
        }
    }
    all
}

fn first_match(announcements: &[Announcement], text: &str) -> Option<Toolchain> {
    announcements.iter().find_map(|announcement| {
        let found = announcement.pattern.captures(text)?;
        let release = found.get(1).map_or(UNKNOWN, |release| release.as_str());
        Some(named(announcement.compiler, release))
    })
}

/// The matrix row that a run belongs in: the one asked for, unless the banner says otherwise.
pub fn really_used(asked: &Toolchain, banner: &str) -> Toolchain {
    let Some(found) = from_banner(banner) else {
        return asked.clone();
    };

    // A site may have names of its own, and those stay.
    if let Some(known) = compiler(&asked.compiler)
        && known.name != found.compiler
        && !known.may_announce.contains(&found.compiler)
        && found.has_release()
    {
        return found;
    }

    if !tells_release_of(asked, &found) || is_same_release(asked, &found.version) {
        asked.clone()
    } else {
        named(&asked.compiler, &found.version)
    }
}

/// Whether a banner's release can be held against the one that was asked for.
fn tells_release_of(asked: &Toolchain, found: &Toolchain) -> bool {
    // A branch's banner has the number of the release that it will become.
    let is_branch = asked.has_release() && !is_numbered_release(&asked.version);

    // A vendor's compiler may announce the release of LLVM that it is built on.
    let llvm = vendors()
        .iter()
        .find(|vendor| vendor.compilers.iter().any(|own| own.is_fallback));
    let is_built_on_llvm = compiler(&asked.compiler).is_none()
        && llvm.is_some_and(|llvm| llvm.is_base_of(asked, found));

    found.has_release() && !is_branch && !is_built_on_llvm
}

impl Vendor {
    /// Whether `found` is one of the vendor's compilers, and `asked` is not a name for one.
    fn is_base_of(&self, asked: &Toolchain, found: &Toolchain) -> bool {
        let mut own_names = self.tracker.iter().flat_map(|tracker| &tracker.compilers);
        self.compilers.iter().any(|own| own.name == found.compiler)
            && !own_names.any(|name| name.eq_ignore_ascii_case(&asked.compiler))
    }
}

/// `12` and `12.2.0-site` both stand for the `12.2.0` of a banner.
fn is_same_release(asked: &Toolchain, found: &str) -> bool {
    let left_out = found.strip_prefix(&asked.version);
    let is_shortened = asked.has_release() && left_out.is_some_and(|rest| rest.starts_with('.'));

    let added = asked.version.strip_prefix(found);
    let is_decorated =
        added.is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit() || c == '.'));

    let precision = compiler(&asked.compiler).and_then(|known| known.banner_precision);
    let is_close_enough = precision.is_some_and(|parts| {
        found
            .split('.')
            .take(parts)
            .eq(asked.version.split('.').take(parts))
    });

    is_shortened
        || is_decorated
        || is_close_enough
        || compare_releases(found, &asked.version).is_eq()
}

/// Whether a command's name is that of a compiler that we know.
pub fn is_driver(command: &str) -> bool {
    let mut others = vendors()
        .iter()
        .flat_map(|vendor| vendor.other_compilers.values())
        .flatten();
    let is_of_other = others.any(|driver| driver == text::base_name(command));

    is_of_other || (version_command(&format!("{command} ")).is_some() && !command.contains(' '))
}

/// The command that prints the banner of the compiler that a build line calls, if we know it.
pub fn version_command(build: &str) -> Option<String> {
    static DRIVER: LazyLock<Regex> = LazyLock::new(|| {
        let names = compilers()
            .flat_map(all_drivers)
            .chain(GENERIC_DRIVERS)
            .map(regex::escape)
            .join("|");

        // The name may come with a folder, a cross compiler's prefix and a release.
        let command = format!(r"(?:[^\s;&|(]*/)?(?:[\w-]+-)?(?<name>{names})(?:-[\d.]+)?");
        Regex::new(&format!(r"(?:^|[\s;&|(])(?<command>{command})\s"))
            .expect("a valid built-in pattern")
    });

    let found = DRIVER.captures(build)?;
    let owner = compilers().find(|compiler| all_drivers(compiler).contains(&found["name"]));
    let flag = owner.and_then(|compiler| compiler.version_flag.as_deref());
    Some(format!(
        "{} {} 2>&1",
        &found["command"],
        flag.unwrap_or("--version")
    ))
}

fn all_drivers(compiler: &Compiler) -> impl Iterator<Item = &str> {
    let drivers = compiler.drivers.iter().chain(&compiler.possible_drivers);
    drivers.map(String::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_banner_decides_the_row() {
        let check = |compiler, version, banner, real: &str| {
            let asked = named(compiler, version);
            assert_eq!(really_used(&asked, banner).to_string(), real);
        };
        let gcc = "Using built-in specs.\ngcc version 12.2.0 (Debian 12.2.0-14)";
        let afar = "AMD flang version 24.0.0git\nDistribution: AMD AFAR drop #24.3.0";

        check("GCC", "12.2.0", gcc, "GCC 12.2.0");
        check("GCC", "12", gcc, "GCC 12");
        check("GCC", "1", gcc, "GCC 12.2.0");
        check("GCC", "16.2.0", gcc, "GCC 12.2.0");
        check("CCE", "21.0.3", gcc, "GCC 12.2.0");
        check("AFAR", "24.3.0", afar, "AFAR 24.3.0");
        check("AFAR", "24.3.0", "flang version 20.1.0", "Flang 20.1.0");
        check("Clang", "19.1.7", "flang version 20.1.0", "Clang 20.1.0");
        check(
            "NVHPC",
            "25.11",
            "nvfortran 26.9-0 64-bit target",
            "NVHPC 26.9",
        );
        check("GCC", "12.2.0", "GNU Make 4.3", "GCC 12.2.0");
        check("GCC", "trunk", gcc, "GCC trunk");
    }

    #[test]
    fn a_banner_invents_no_release() {
        let check = |compiler, version, banner, real: &str| {
            assert_eq!(
                really_used(&named(compiler, version), banner).to_string(),
                real
            );
        };

        let rocm =
            "AMD clang version 19.0.0git (https://example.org/llvm roc-6.4.2 25224 d366fa84)";
        check("ROCm", "6.4.2", rocm, "ROCm 6.4.2");
        check("ROCm", "6.4.0", rocm, "ROCm 6.4.2");
        check("ROCm", "6.4.2", "AMD flang version 19.0.0git", "ROCm 6.4.2");
        check("AFAR", "23.2.1", "AMD AFAR drop #23.2.0", "AFAR 23.2.1");
        check("AFAR", "23.1.0", "AMD AFAR drop #23.2.0", "AFAR 23.2.0");
        check(
            "AOMP",
            "21.0-1",
            "AOMP_STANDALONE_21.0-1 clang version 21.0.0",
            "AOMP 21.0-1",
        );
        check("Acme", "3.1", "Acme clang version 17.0.6", "Acme 3.1");
        check("LLVM", "16.0.6", "clang version 17.0.6", "LLVM 17.0.6");
    }

    #[test]
    fn a_build_line_tells_whom_to_ask_for_a_banner() {
        let check = |build, command| assert_eq!(version_command(build).as_deref(), command);

        check(
            "cd x && /opt/bin/gfortran-12 t.f90",
            Some("/opt/bin/gfortran-12 -v 2>&1"),
        );
        check("amdclang++ t.cpp", Some("amdclang++ --version 2>&1"));
        check("ftn t.f90", Some("ftn --version 2>&1"));
        check("make all", None);
    }
}
