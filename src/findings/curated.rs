//! Every rule by which a curated finding differs from one that we have grouped ourselves.
//!
//! Its curators have chosen its reproducer, run it in each cell, and judged it. Their word is the
//! starting point: our runs add to their cells, and our marks lie on top of their judgement.

use super::{Cell, Finding, Focus, groups::GroupKey, matrix::RunCounts};
use crate::{
    index::{CellId, Index, ProgramId, Side, id_types},
    model::{
        CellState, CuratedCell, CuratedFinding, CuratedStatus, Legality, Origin, Program,
        UnknownReason,
    },
    text::{self, OrEmpty},
};
use foldhash::{HashMap, fast::RandomState};
use indexmap::IndexMap;
use std::sync::Arc;

id_types!(CuratedId);

/// All the curated findings of a campaign, by their names and by their programs.
#[derive(Default)]
pub struct CuratedGroups {
    by_name: IndexMap<String, CuratedGroup, RandomState>,
    by_reproducer: HashMap<ProgramId, CuratedId>,
}

/// A curated finding, with its program and cells as the index numbers them.
pub struct CuratedGroup {
    pub finding: Arc<CuratedFinding>,
    pub reproducer: ProgramId,
    pub failing_cells: Vec<CellId>,
}

impl CuratedGroups {
    /// The groups have to be rebuilt after this.
    pub fn replace(&mut self, findings: &[Arc<CuratedFinding>], index: &mut Index) {
        *self = Self::default();
        for finding in findings {
            let mut failing_cells = Vec::new();
            for cell in &finding.cells {
                let id = CellId {
                    toolchain: index.labels.intern_toolchain(&cell.toolchain),
                    target: index.labels.intern_target(&cell.target),
                };
                if cell.state == CellState::Fails {
                    failing_cells.push(id);
                }
            }

            let reproducer = index.programs.intern(&finding.program.name);
            let group = CuratedGroup {
                finding: finding.clone(),
                reproducer,
                failing_cells,
            };
            let (position, _) = self.by_name.insert_full(finding.name.clone(), group);
            self.by_reproducer
                .insert(reproducer, CuratedId::new(position));
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = CuratedId> + use<> {
        (0..self.by_name.len()).map(CuratedId::new)
    }

    pub fn get(&self, id: CuratedId) -> &CuratedGroup {
        &self.by_name[id.index()]
    }

    pub fn named(&self, name: &str) -> Option<CuratedId> {
        self.by_name.get_index_of(name).map(CuratedId::new)
    }

    pub fn of_key(&self, key: GroupKey) -> Option<&CuratedGroup> {
        match key {
            GroupKey::Curated(id) => Some(self.get(id)),
            _ => None,
        }
    }

    /// The curators' own runs belong to their finding only in the cells where they say it fails.
    pub fn failing_in(&self, reproducer: ProgramId, cell: CellId) -> Option<CuratedId> {
        let id = *self.by_reproducer.get(&reproducer)?;
        self.get(id).failing_cells.contains(&cell).then_some(id)
    }

    /// The finding that a campaign's run says it is an instance of.
    pub fn claimed_by(&self, origin: &Origin) -> Option<CuratedId> {
        self.named(origin.instance_of.as_ref()?)
    }

    /// The statuses that the curators give a group.
    pub fn statuses(&self, key: GroupKey) -> &[CuratedStatus] {
        self.of_key(key)
            .map_or(&[], |group| &group.finding.statuses)
    }
}

impl CuratedGroup {
    /// A finding from outside the opened folders is listed only while runs inside them show it.
    pub fn is_listed_without_runs(&self) -> bool {
        !self.finding.is_outside
    }
}

impl Finding {
    pub fn is_curated(&self) -> bool {
        self.curated.is_some()
    }

    /// The name that its curators gave it, which serves as its id too.
    pub fn curated_name(&self) -> Option<&str> {
        Some(&self.curated.as_ref()?.name)
    }

    /// The program that its curators chose. Only that one is judged, and only that one is in the
    /// matrix, however many instances the campaign has.
    pub fn curated_program(&self) -> Option<&Program> {
        Some(&self.curated.as_ref()?.program)
    }

    /// The curated finding, if this is its own program.
    pub fn curated_for(&self, program: &str) -> Option<&CuratedFinding> {
        self.curated
            .as_deref()
            .filter(|curated| curated.program.name == program)
    }

    /// A digest of the curated program. We hold its text, so there is nothing to look up.
    pub fn curated_source_digest(&self) -> Option<String> {
        Some(text::sha256(self.curated_program()?.source_text.or_empty()))
    }

    /// The curators' legality, which stands until one of us has judged the program.
    pub(super) fn curated_legality(&self) -> Option<Legality> {
        Some(self.curated.as_ref()?.legality)
    }

    /// The curators' cells, if a matrix with this focus shows them.
    pub(super) fn curated_cells(&self, focus: &Focus, side: Side) -> Option<&CuratedFinding> {
        match (side, &focus.program) {
            (Side::Baseline, _) => None,
            (Side::Current, Some(program)) => self.curated_for(program),
            (Side::Current, None) => self.curated.as_deref(),
        }
    }

    /// What a filter searches beyond the title and the messages.
    pub(super) fn curated_texts(&self) -> impl Iterator<Item = &String> {
        self.curated
            .iter()
            .flat_map(|curated| [&curated.name, &curated.summary])
    }

    /// Whether a note of its curators names the other finding, as "Same issue as" does.
    pub fn is_said_to_be(&self, other: &Self) -> bool {
        let mut notes = self.curated.iter().flat_map(|curated| &curated.notes);
        notes.any(|note| other.curated_name() == Some(&note.text))
    }
}

/// Lays the curators' cell under one made of our reruns, which never overrule it.
pub fn combine_cells(cell: &mut Cell, mut runs: RunCounts, curated: &CuratedCell) {
    if runs.decided() == 0 {
        cell.state = curated.state;
        cell.reason = curated.reason;
    } else if curated.decided > 0 && curated.state != cell.state {
        cell.state = CellState::Unknown;
        cell.reason = Some(UnknownReason::RunsDisagree);
    }

    if curated.state == CellState::FailsDifferently {
        runs.failed_differently += curated.failed;
    } else {
        runs.reproduced += curated.failed;
    }
    runs.passed += curated.decided - curated.failed;
    cell.set_runs(runs);

    cell.programs.failing = usize::from(cell.state == CellState::Fails);
    cell.programs.passing = usize::from(cell.state == CellState::Correct);
    cell.curated_environments.clone_from(&curated.environments);
}
