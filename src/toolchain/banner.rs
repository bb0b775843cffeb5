//! Tells from a compiler's own words which compiler and release it is.

use super::{Compiler, compiler, compilers, named};
use crate::model::{Toolchain, compare_releases};
use itertools::Itertools;
use regex::Regex;
use std::sync::LazyLock;

/// Commands that every system has, and that may call any compiler.
const GENERIC_DRIVERS: [&str; 6] = ["cc", "c++", "mpicc", "mpicxx", "mpifort", "mpif90"];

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
        Some(named(announcement.compiler, &found[1]))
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
    {
        return found;
    }

    if is_same_release(asked, &found.version) {
        asked.clone()
    } else {
        named(&asked.compiler, &found.version)
    }
}

/// `12` and `12.2.0-site` both stand for the `12.2.0` of a banner.
fn is_same_release(asked: &Toolchain, found: &str) -> bool {
    let left_out = found.strip_prefix(&asked.version);
    let is_shortened = asked.has_release() && left_out.is_some_and(|rest| rest.starts_with('.'));

    let added = asked.version.strip_prefix(found);
    let is_decorated =
        added.is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit() || c == '.'));

    is_shortened || is_decorated || compare_releases(found, &asked.version).is_eq()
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
