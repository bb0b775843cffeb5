//! Completes a planned entry's anchors from the text of its runs, and saves it.

use crate::{
    campaign::{Context, RunReader, SourceSearch},
    index::RunRef,
    marks::{Anchor, AnchoredProgram, Entry},
    model::Run,
    signature::{
        self,
        mask::{self, QuotedNames},
    },
};
use anyhow::{Result, anyhow};
use indexmap::{IndexMap, map};
use itertools::Itertools;
use std::{collections::BTreeMap, sync::Arc};

/// An entry that lacks the text of its anchors.
pub struct Plan {
    pub(super) entry: Entry,
    pub(super) pending: Vec<PendingAnchor>,
}

/// An anchor whose run has yet to be read for its text.
pub(super) struct PendingAnchor {
    pub anchor: Anchor,
    pub run: RunRef,
    /// Those that a diagnosis is about.
    pub releases: Vec<String>,
}

/// Programs that print the same line share an anchor, which keeps the entry small.
#[derive(PartialEq, Eq, Hash)]
struct AnchorKey {
    title: String,
    compiler: String,
    signature: String,
    masked_line: String,
}

impl Plan {
    pub(super) fn new(entry: Entry) -> Self {
        Self {
            entry,
            pending: Vec::new(),
        }
    }

    pub(super) fn anchors(&self) -> impl Iterator<Item = &Anchor> {
        let pending = self.pending.iter().map(|pending| &pending.anchor);
        self.entry.anchors.iter().chain(pending)
    }

    /// Returns once the entry is on disk.
    pub fn save(self, reader: &mut RunReader) -> Result<Arc<Entry>> {
        let Self { mut entry, pending } = self;
        let context = reader.context.clone();

        let references = pending.iter().map(|pending| &pending.run).collect_vec();
        let mut in_order = BTreeMap::new();
        reader.fetch(&references, |number, run| {
            in_order.insert(
                number,
                run.map(|run| pending[number].complete(run, &context)),
            );
        });

        let mut shared = IndexMap::<AnchorKey, Anchor>::new();
        for anchor in in_order.into_values() {
            let anchor =
                anchor.map_err(|cause| anyhow!(cause).context("the mark was NOT saved"))?;
            match shared.entry(AnchorKey::of(&anchor)) {
                map::Entry::Occupied(known) => known.into_mut().programs.extend(anchor.programs),
                map::Entry::Vacant(free) => _ = free.insert(anchor),
            }
        }

        entry.anchors.extend(shared.into_values());
        entry.rules.clone_from(&context.rules.digest);
        entry.save(&context.state)?;
        Ok(Arc::new(entry))
    }
}

impl PendingAnchor {
    fn complete(&self, run: Run, context: &Context) -> Anchor {
        let explanation = signature::explain(&context.rules, &run);
        let digest = SourceSearch::new(&run, &self.run.file, context).digest();

        Anchor {
            signature: self.run.signature_id().unwrap_or_default().into(),
            line: explanation.line,
            excerpt: explanation.excerpt,
            programs: vec![AnchoredProgram {
                name: run.program.name,
                source_hash: run.program.source_hash.unwrap_or_default(),
                source_sha256: digest.unwrap_or_default(),
                releases: self.releases.clone(),
            }],
            ..self.anchor.clone()
        }
    }
}

impl AnchorKey {
    fn of(anchor: &Anchor) -> Self {
        Self {
            title: anchor.title.clone(),
            compiler: anchor.compiler.clone(),
            signature: anchor.signature.clone(),
            masked_line: mask::masked(&anchor.line, QuotedNames::Mask),
        }
    }
}
