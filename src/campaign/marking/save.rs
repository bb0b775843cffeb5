//! Completes a planned entry's anchors from the text of its runs, and saves it.

use crate::{
    campaign::{Context, RunReader, SourceSearch, lookup::fingerprint},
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
    /// What the index knows of how its program fails.
    pub seen: AnchoredProgram,
    /// The runs whose fingerprints it is to have.
    pub runs_of_branches: Vec<RunRef>,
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
        let Self {
            mut entry,
            mut pending,
        } = self;
        let context = reader.context.clone();
        add_fingerprints(&mut pending, reader);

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

/// A run that cannot be read gets none, and so will count as a new failure.
fn add_fingerprints(pending: &mut [PendingAnchor], reader: &mut RunReader) {
    let context = reader.context.clone();
    let mut runs = Vec::new();
    let mut owners = Vec::new();
    for (position, anchor) in pending.iter_mut().enumerate() {
        runs.append(&mut anchor.runs_of_branches);
        owners.resize(runs.len(), position);
    }

    reader.fetch(&runs.iter().collect_vec(), |number, run| {
        if let Ok(run) = run {
            pending[owners[number]]
                .seen
                .runs
                .push(fingerprint(&run, &runs[number], &context));
        }
    });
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
                ..self.seen.clone()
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
