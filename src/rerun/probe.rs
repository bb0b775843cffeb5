//! Reads what a job found out about its node: which compiler and which GPU really ran.

use crate::{
    model::{Toolchain, UNKNOWN, compare_releases},
    text::regex,
};

/// The command that prints the version of the compiler that a build line calls, or nothing if it calls none that we know.
pub fn version_command(build: &str) -> String {
    let driver = regex!(
        r"(?:^|[\s;&|(])((?:[^\s;&|(]*/)?(?:[\w-]+-)?(?:gcc|g\+\+|gfortran|(?:amd)?clang(?:\+\+)?|(?:amd)?flang(?:-new)?|nvc(?:\+\+)?|nvfortran|ftn|cray\w+|cc|CC|c\+\+|icx|icpx|ifx|ifort|mpi(?:cc|cxx|fort|f90))(?:-[\d.]+)?)\s"
    );
    match driver.captures(build).as_ref().map(|found| &found[1]) {
        Some(gcc) if regex!(r"(?:gcc|g\+\+|gfortran)[\d.-]*$").is_match(gcc) => {
            format!("{gcc} -v 2>&1")
        }
        Some(other) => format!("{other} --version 2>&1"),
        None => String::new(),
    }
}

/// The compiler and release that a version banner names.
pub fn toolchain_of(banner: &str) -> Option<Toolchain> {
    let banners = [
        ("AFAR", regex!(r"(?i)afar[ -](?:drop )?#?(\d+\.[\d.]*\d)")),
        (
            "CCE",
            regex!(r"Cray (?:Fortran ?:|C\S* ?:|clang) [Vv]ersion ([\d.]+)"),
        ),
        ("NVHPC", regex!(r"nv(?:c|c\+\+|fortran) (\d+\.\d+)")),
        (
            "Intel",
            regex!(r"(?:\(IFX\)|\(IFORT\)|Intel\(R\) oneAPI \S+ Compiler) ([\d.]+)"),
        ),
        ("Flang", regex!(r"flang(?:-new)? version ([\d.]*\d)")),
        ("Clang", regex!(r"clang version ([\d.]*\d)")),
        (
            "GCC",
            regex!(
                r"(?m)^(?:gcc version|(?:gcc|g\+\+|cc|c\+\+|GNU Fortran)\S* \([^)]*\)) ([\d.]*\d)"
            ),
        ),
    ];
    banners.iter().find_map(|(compiler, pattern)| {
        Some(Toolchain::new(compiler, &pattern.captures(banner)?[1]))
    })
}

/// The matrix row that a run belongs in. It is the one asked for unless the banner says otherwise.
pub fn real_toolchain(asked: &Toolchain, banner: &str) -> Toolchain {
    let Some(found) = toolchain_of(banner) else {
        return asked.clone();
    };
    // AMD's builds call themselves Clang and Flang, and a site may have names of its own.
    let is_other_compiler = ["GCC", "CCE", "NVHPC", "Intel"]
        .iter()
        .any(|name| (asked.compiler == *name) != (found.compiler == *name))
        && ["GCC", "CCE", "NVHPC", "Intel", "Clang", "Flang", "AFAR"]
            .contains(&asked.compiler.as_str());
    let shortened = found
        .version
        .strip_prefix(&asked.version)
        .is_some_and(|rest| rest.starts_with('.'))
        && asked.has_release();
    let decorated = asked
        .version
        .strip_prefix(&found.version)
        .is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit() || c == '.'));
    match () {
        () if is_other_compiler || (asked.compiler == "AFAR" && found.compiler != "AFAR") => found,
        () if shortened
            || decorated
            || compare_releases(&found.version, &asked.version).is_eq() =>
        {
            asked.clone()
        }
        () => Toolchain::new(&asked.compiler, &found.version),
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gpu {
    pub name: String,
    pub arch: String,
    pub driver: String,
}

impl Gpu {
    /// From the first line of the job's listing: product name, architecture, driver.
    pub fn parse(listing: &str) -> Option<Self> {
        let mut fields = listing.lines().next()?.split(',').map(str::trim);
        let (name, arch, driver) = (fields.next()?, fields.next()?, fields.next().unwrap_or(""));
        let arch = if arch.contains('.') {
            format!("sm_{}", arch.replace('.', ""))
        } else {
            arch.into()
        };
        Some(Self {
            name: name.into(),
            arch,
            driver: driver.into(),
        })
    }

    /// Such as `H100` or `MI250X`.
    pub fn label(&self) -> String {
        let model = regex!(r"\b(?:MI\d+[A-Z]?|(?:RTX|GTX|Max) ?A?\d+|[A-Z]{1,2}\d{1,4}[A-Z]?)\b")
            .find(&self.name);
        model
            .map(|model| model.as_str())
            .or([&self.name, &self.arch]
                .into_iter()
                .map(String::as_str)
                .find(|text| !text.is_empty()))
            .unwrap_or(UNKNOWN)
            .into()
    }

    /// Whether it is the GPU that a target names. With no product name, the architecture has to do.
    pub fn is(&self, gpu: &str, arch: &str) -> bool {
        let words = |text: &str| format!(" {} ", text.to_uppercase().replace(['-', '/', '_'], " "));
        words(&self.name).contains(&words(gpu))
            || self.arch == gpu
            || (self.name.is_empty() && self.arch == arch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_banner_decides_the_row() {
        let gcc = "Using built-in specs.\ngcc version 12.2.0 (Debian 12.2.0-14)";
        for (compiler, version, banner, real) in [
            ("GCC", "12.2.0", gcc, "GCC 12.2.0"),
            ("GCC", "12", gcc, "GCC 12"),
            ("GCC", "1", gcc, "GCC 12.2.0"),
            ("GCC", "16.2.0", gcc, "GCC 12.2.0"),
            ("CCE", "21.0.3", gcc, "GCC 12.2.0"),
            (
                "AFAR",
                "24.3.0",
                "AMD flang version 24.0.0git\nDistribution: AMD AFAR drop #24.3.0",
                "AFAR 24.3.0",
            ),
            (
                "NVHPC",
                "25.11",
                "nvfortran 26.9-0 64-bit target",
                "NVHPC 26.9",
            ),
            ("GCC", "12.2.0", "GNU Make 4.3", "GCC 12.2.0"),
        ] {
            assert_eq!(
                real_toolchain(&Toolchain::new(compiler, version), banner).to_string(),
                real
            );
        }
    }

    #[test]
    fn similar_gpus_are_told_apart() {
        let gpu = Gpu::parse("NVIDIA GH200 480GB, 9.0, 580.1").unwrap();
        assert_eq!(
            (gpu.label().as_str(), gpu.arch.as_str()),
            ("GH200", "sm_90")
        );
        assert!(!gpu.is("H200", "sm_90"));
        assert!(
            Gpu::parse("NVIDIA A100-SXM4-40GB, 8.0, 550")
                .unwrap()
                .is("a100", "")
        );
        assert!(
            !Gpu::parse("AMD Instinct MI300X, gfx942, ")
                .unwrap()
                .is("MI300A", "gfx942")
        );
    }
}
