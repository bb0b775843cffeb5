//! How each program words a symptom. Programs share the signature "a symbol of the program is
//! undefined", but each finding's title has to name its own symbol.

use std::sync::Arc;

use foldhash::HashMap;

use super::{ProgramId, Record, SignatureId};
use crate::signature::Signature;

/// How each program words a symptom that many programs share.
#[derive(Default)]
pub struct OwnWordings {
    wordings: HashMap<WordingKey, Arc<Signature>>,
    /// It grows whenever one wording replaces another.
    pub revision: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct WordingKey {
    signature: SignatureId,
    program: ProgramId,
}

impl OwnWordings {
    pub fn add(&mut self, record: &Record, wording: &Arc<Signature>) {
        if let Some(signature) = record.signature() {
            let program = record.program;
            self.insert(WordingKey { signature, program }, wording);
        }
    }

    pub fn add_all(&mut self, others: &Self) {
        for (&key, wording) in &others.wordings {
            self.insert(key, wording);
        }
    }

    pub fn get(&self, signature: SignatureId, program: ProgramId) -> Option<&Arc<Signature>> {
        self.wordings.get(&WordingKey { signature, program })
    }

    /// The first in the alphabet is kept, so the order of rows decides nothing.
    fn insert(&mut self, key: WordingKey, wording: &Arc<Signature>) {
        let known = self.wordings.entry(key).or_insert_with(|| wording.clone());
        if wording.title < known.title {
            *known = wording.clone();
            self.revision += 1;
        }
    }
}
