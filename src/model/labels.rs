//! Toolchains and targets: the rows and columns of a matrix.

use super::ProgramKind;
use crate::text;
use std::fmt;

/// The label of a GPU or release that the results do not name.
pub const UNKNOWN: &str = "unknown";

/// The target of runs with offloading off.
pub const HOST: &str = "host";

/// A compiler and its release. `toolchain::named` makes one, with the vendor's own spelling.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Toolchain {
    pub compiler: String,
    /// The part of the label after the compiler, which may be nothing.
    pub version: String,
}

impl Toolchain {
    pub fn has_release(&self) -> bool {
        Self::is_release(&self.version)
    }

    /// Whether a person could mean it by this name: its label, or only its compiler.
    pub fn is_called(&self, name: &str) -> bool {
        name.eq_ignore_ascii_case(&self.compiler) || name.eq_ignore_ascii_case(&self.to_string())
    }

    pub fn is_release(version: &str) -> bool {
        !version.is_empty() && version != UNKNOWN
    }

    pub fn key(&self) -> LabelKey {
        LabelKey {
            name: self.compiler.to_lowercase(),
            detail: self.version.to_lowercase(),
        }
    }
}

impl fmt::Display for Toolchain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(format!("{} {}", self.compiler, self.version).trim_end())
    }
}

/// A GPU and a memory mode.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    pub gpu: String,
    /// The part of the label after the GPU, which may be nothing.
    pub mode: String,
}

impl Target {
    pub fn new(gpu: &str, mode: &str) -> Self {
        let mut gpu = text::single_spaced(gpu);
        if gpu.is_empty() {
            gpu = UNKNOWN.into();
        } else if gpu.eq_ignore_ascii_case(HOST) {
            gpu = HOST.into();
        }

        let mode = text::single_spaced(mode).to_lowercase();
        Self { gpu, mode }
    }

    pub fn is_host(&self) -> bool {
        self.gpu == HOST
    }

    pub fn key(&self) -> LabelKey {
        LabelKey {
            name: self.gpu.to_lowercase(),
            detail: self.mode.clone(),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(format!("{} {}", self.gpu, self.mode).trim_end())
    }
}

/// A label in lower case, so that spellings which differ only in case are equal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LabelKey {
    name: String,
    detail: String,
}

/// The toolchains and targets that a catalog or site file describes, in its order.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub rows: Vec<LayoutRow>,
    pub targets: Vec<Target>,
}

/// A described toolchain, where it runs and what it builds.
#[derive(Clone, Debug)]
pub struct LayoutRow {
    pub toolchain: Toolchain,
    pub targets: Vec<Target>,
    pub builds: Vec<ProgramKind>,
}
