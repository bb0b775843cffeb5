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
    fn the_banner_decides_the_row_and_invents_no_release() {
        #[derive(serde::Deserialize)]
        struct BannerCase {
            compiler: String,
            version: String,
            banner: String,
            expected: String,
        }

        for case in crate::testing::cases::<BannerCase>("banners.toml") {
            let asked = named(&case.compiler, &case.version);
            assert_eq!(really_used(&asked, &case.banner).to_string(), case.expected);
        }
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
