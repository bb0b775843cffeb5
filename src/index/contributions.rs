//! What each file adds to the index beside its records: wordings, spellings and links.
//!
//! Many files may word one signature or spell one label differently, and the index shows one of
//! those. When a file goes, what the others gave has to take over, just as in a fresh load.

use super::{FileId, ProgramId, SignatureId, own_wordings::OwnWordings};
use crate::{
    model::{Target, Toolchain},
    signature::Signature,
};
use foldhash::{HashMap, HashSet};
use std::sync::Arc;

/// What each file has added to the index, apart from its runs.
#[derive(Default)]
pub struct Contributions {
    by_file: HashMap<FileId, Contribution>,
}

/// The wordings, spellings and controls that one file has.
#[derive(Default)]
pub struct Contribution {
    /// For each signature, the file's wording that comes first in the alphabet.
    pub wordings: HashMap<SignatureId, Arc<Signature>>,
    pub own_wordings: OwnWordings,
    pub toolchains: HashSet<Toolchain>,
    pub targets: HashSet<Target>,
    pub controls: HashSet<ControlLink>,
}

/// Says that one program is a control of another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ControlLink {
    pub control: ProgramId,
    pub controlled: ProgramId,
}

impl Contributions {
    pub fn of(&mut self, file: FileId) -> &mut Contribution {
        self.by_file.entry(file).or_default()
    }

    pub fn remove(&mut self, files: &HashSet<FileId>) {
        self.by_file.retain(|file, _| !files.contains(file));
    }

    pub fn all(&self) -> impl Iterator<Item = &Contribution> {
        self.by_file.values()
    }
}

impl Contribution {
    pub fn add_wording(&mut self, id: SignatureId, signature: &Arc<Signature>) {
        let known = self.wordings.entry(id).or_insert_with(|| signature.clone());
        if signature.title < known.title {
            *known = signature.clone();
        }
    }
}
