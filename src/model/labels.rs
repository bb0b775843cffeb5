//! Toolchains and targets: the rows and columns of a matrix.

use super::{Lang, Model};
use itertools::Itertools;
use std::{cmp::Ordering, fmt};

/// The label of a GPU or release that the results do not name.
pub const UNKNOWN: &str = "unknown";
pub const HOST: &str = "host";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Toolchain {
    pub compiler: String,
    pub version: String,
}

impl Toolchain {
    pub fn new(compiler: &str, version: &str) -> Self {
        const SPELLINGS: [&str; 7] = ["AFAR", "CCE", "Clang", "Flang", "GCC", "Intel", "NVHPC"];
        let compiler = tidy(compiler);
        let known = SPELLINGS
            .iter()
            .find(|name| name.eq_ignore_ascii_case(&compiler));
        Self {
            compiler: known.map_or(compiler, ToString::to_string),
            version: tidy(version),
        }
    }

    pub fn has_release(&self) -> bool {
        !self.version.is_empty() && self.version != UNKNOWN
    }

    /// Equal for spellings that differ only in letter case.
    pub fn key(&self) -> (String, String) {
        (self.compiler.to_lowercase(), self.version.to_lowercase())
    }
}

impl fmt::Display for Toolchain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(format!("{} {}", self.compiler, self.version).trim_end())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    pub gpu: String,
    pub mode: String,
}

impl Target {
    pub fn new(gpu: &str, mode: &str) -> Self {
        let gpu = match tidy(gpu) {
            gpu if gpu.is_empty() => UNKNOWN.into(),
            gpu if gpu.eq_ignore_ascii_case(HOST) => HOST.into(),
            gpu => gpu,
        };
        Self {
            gpu,
            mode: tidy(mode).to_lowercase(),
        }
    }

    pub fn is_host(&self) -> bool {
        self.gpu == HOST
    }

    /// Equal for spellings that differ only in letter case.
    pub fn key(&self) -> (String, String) {
        (self.gpu.to_lowercase(), self.mode.clone())
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(format!("{} {}", self.gpu, self.mode).trim_end())
    }
}

/// The toolchains and targets that a catalog or site file describes, in its order.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub toolchains: Vec<Described>,
    pub targets: Vec<Target>,
}

#[derive(Clone, Debug)]
pub struct Described {
    pub toolchain: Toolchain,
    pub targets: Vec<Target>,
    pub builds: Vec<(Lang, Model)>,
}

/// Orders releases as versions: 9.5 is before 12.2, 13 equals 13.0.0, and 13.1-rc1 is before 13.1.
pub fn compare_releases(a: &str, b: &str) -> Ordering {
    fn parts(release: &str) -> (Vec<u64>, bool, String) {
        let release = release.trim().to_lowercase();
        let from_digit = release.trim_start_matches(|c: char| !c.is_ascii_digit());
        let end = from_digit
            .find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(from_digit.len());
        let (dotted, suffix) = from_digit.split_at(end);
        let mut numbers = dotted
            .split('.')
            .filter_map(|n| n.parse().ok())
            .collect_vec();
        while numbers.last() == Some(&0) {
            numbers.pop();
        }
        let is_final = !["rc", "alpha", "beta", "pre"]
            .iter()
            .any(|tag| suffix.contains(tag));
        (
            numbers,
            is_final,
            if from_digit.is_empty() {
                release.clone()
            } else {
                suffix.into()
            },
        )
    }
    parts(a).cmp(&parts(b))
}

fn tidy(label: &str) -> String {
    label.split_whitespace().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_sort_as_versions() {
        let sorted = [
            "unknown", "9.5.0", "12.2.0", "13.1-rc1", "13.1", "v13.2", "25.9", "25.11",
        ];
        assert!(
            sorted
                .windows(2)
                .all(|pair| compare_releases(pair[0], pair[1]).is_lt())
        );
        assert!(compare_releases("13", "13.0.0").is_eq());
    }
}
