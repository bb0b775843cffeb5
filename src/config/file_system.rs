//! Tells the shared file systems of clusters from the others.

use std::path::Path;

/// The kinds of shared file system that we tell apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileSystem {
    Nfs,
    Lustre,
    Gpfs,
    Other,
}

impl FileSystem {
    /// The one that a path lies on, or would lie on once it is made.
    pub fn of(path: &Path) -> Self {
        let facts = path
            .ancestors()
            .find_map(|folder| rustix::fs::statfs(folder).ok());

        // These are the magic numbers that statfs gives.
        match facts.map(|facts| facts.f_type) {
            Some(0x6969) => Self::Nfs,
            Some(0x0BD0_0BD0) => Self::Lustre,
            Some(0x4750_4653) => Self::Gpfs,
            _ => Self::Other,
        }
    }
}
