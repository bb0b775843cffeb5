//! One small record per run, and the interned things that records point to.

use super::{
    Campaign,
    batch::{Batch, Circumstances, SourceHash, Verdict},
    places::{Place, Places, Position},
};
use crate::{
    model::{Layout, Outcome, Target, Toolchain},
    signature::Signature,
};
use foldhash::{HashMap, HashSet, fast::RandomState};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use std::{ops::Range, path::PathBuf, sync::Arc};

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub fn new(position: usize) -> Self {
                Self(position as u32)
            }
        }

        impl From<$name> for usize {
            fn from(id: $name) -> usize {
                id.0 as usize
            }
        }
    )*};
}
pub(super) use ids;

ids!(
    FileId,
    ProgramId,
    ToolchainId,
    TargetId,
    VariantId,
    SettingId,
    SignatureId
);

const NONE: u32 = u32::MAX;
const PASS: u32 = u32::MAX - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Current,
    Baseline,
}

pub struct Record {
    pub program: ProgramId,
    /// The same program's previous record.
    previous: u32,
    pub setting: SettingId,
    /// A signature, `PASS` or `NONE`.
    verdict: u32,
    pub(super) version: SourceHash,
    place: Place,
}

impl Record {
    pub fn signature(&self) -> Option<SignatureId> {
        (self.verdict < PASS).then_some(SignatureId(self.verdict))
    }

    pub fn passed(&self) -> bool {
        self.verdict == PASS
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Setting {
    pub toolchain: ToolchainId,
    /// The first toolchain of the same compiler.
    pub compiler: ToolchainId,
    pub target: TargetId,
    pub variant: VariantId,
    pub side: Side,
    pub(super) is: Circumstances,
}

#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Counts {
    pub passed: usize,
    pub failed: usize,
    pub environment: usize,
    pub no_verdict: usize,
}

impl Counts {
    pub fn add(&mut self, outcome: Outcome, runs: usize) {
        *match outcome {
            Outcome::Pass => &mut self.passed,
            Outcome::NoVerdict => &mut self.no_verdict,
            Outcome::Environment => &mut self.environment,
            _ => &mut self.failed,
        } += runs;
    }

    pub fn total(&self) -> usize {
        self.passed + self.failed + self.environment + self.no_verdict
    }
}

#[derive(Default)]
pub struct Index {
    pub records: Vec<Record>,
    places: Places,
    /// Each with its newest record.
    programs: IndexMap<Box<str>, u32, RandomState>,
    pub controlled: HashMap<ProgramId, ProgramId>,
    pub controls: HashMap<ProgramId, Vec<ProgramId>>,
    /// The programs whose names are paths, by their last part.
    pub by_file_name: HashMap<Box<str>, Vec<ProgramId>>,
    toolchains: IndexMap<(String, String), Toolchain, RandomState>,
    targets: IndexMap<(String, String), Target, RandomState>,
    described_targets: IndexSet<TargetId>,
    variants: IndexSet<String>,
    settings: IndexMap<Setting, Counts, RandomState>,
    signatures: IndexMap<String, Arc<Signature>, RandomState>,
    /// A label or title that findings show has changed.
    pub relabelled: bool,
}

impl Index {
    /// Returns the numbers of the new records.
    pub fn add(&mut self, batch: Batch, side: Side) -> Range<usize> {
        let settings = batch
            .settings
            .into_iter()
            .map(|(toolchain, target, is)| self.intern_setting(&toolchain, &target, is, side))
            .collect_vec();
        let signatures = batch
            .signatures
            .into_iter()
            .map(|signature| self.intern_signature(signature))
            .collect_vec();
        let (first, mut name_start) = (self.records.len(), 0);
        for row in batch.rows {
            let name = &batch.names[name_start..row.name_end];
            // Files mostly list programs in one order, and a good guess saves a cache miss.
            let last = self.records.last().map_or(0, |record| record.program.0);
            let guess = [last + 1, last]
                .map(ProgramId)
                .into_iter()
                .find(|&guess| self.program_name(guess) == name);
            let program = guess
                .filter(|_| !name.is_empty())
                .unwrap_or_else(|| self.intern_program(name));
            name_start = row.name_end;
            let verdict = match row.verdict {
                Verdict::Pass => PASS,
                Verdict::None => NONE,
                Verdict::Signature(number) => signatures[number],
            };
            let (setting, version) = (settings[row.setting], row.version);
            let place = self.places.add(Position {
                file: batch.file,
                line: row.line,
                offset: row.offset,
                part: row.part,
            });
            self.link(Record {
                program,
                previous: NONE,
                setting,
                verdict,
                version,
                place,
            });
        }
        for (row, controlled) in batch.controls {
            let (control, controlled) = (
                self.records[first + row].program,
                self.intern_program(&controlled),
            );
            if self.controlled.insert(control, controlled) != Some(controlled) {
                self.controls.entry(controlled).or_default().push(control);
                self.relabelled = true;
            }
        }
        first..self.records.len()
    }

    fn link(&mut self, mut record: Record) {
        record.previous = std::mem::replace(
            &mut self.programs[usize::from(record.program)],
            self.records.len() as u32,
        );
        let outcome = self.outcome(&record);
        self.settings[usize::from(record.setting)].add(outcome, 1);
        self.records.push(record);
    }

    pub fn remove(&mut self, files: &HashSet<FileId>) {
        self.programs.values_mut().for_each(|newest| *newest = NONE);
        self.settings
            .values_mut()
            .for_each(|counts| *counts = Counts::default());
        let (records, places) = (
            std::mem::take(&mut self.records),
            std::mem::take(&mut self.places),
        );
        for record in records {
            let position = places.get(record.place);
            if !files.contains(&position.file) {
                let place = self.places.add(position);
                self.link(Record { place, ..record });
            }
        }
    }

    pub fn describe(&mut self, layout: &Layout) {
        for described in &layout.toolchains {
            self.intern_toolchain(&described.toolchain);
        }
        for target in &layout.targets {
            let id = self.intern_target(target);
            self.described_targets
                .extend((!target.mode.is_empty()).then_some(id));
        }
    }

    /// The columns that a described target stands for: with no mode, every mode of its GPU that is in use.
    pub fn columns_of(&self, described: &Target) -> Vec<TargetId> {
        let same_gpu = self
            .targets
            .values()
            .positions(|other| other.gpu.eq_ignore_ascii_case(&described.gpu));
        let modes = same_gpu
            .map(TargetId::new)
            .filter(|&id| described.mode.is_empty() && self.is_in_use(id))
            .collect_vec();
        if modes.is_empty() {
            self.target_id(described).into_iter().collect()
        } else {
            modes
        }
    }

    fn is_in_use(&self, target: TargetId) -> bool {
        self.described_targets.contains(&target)
            || self.settings().any(|(setting, _)| setting.target == target)
    }

    pub fn intern_program(&mut self, name: &str) -> ProgramId {
        if let Some(known) = self.program_id(name) {
            return known;
        }
        let id = ProgramId::new(self.programs.insert_full(name.into(), NONE).0);
        if let Some((_, file_name)) = name.rsplit_once('/') {
            let namesakes = self.by_file_name.entry(file_name.into()).or_default();
            namesakes.push(id);
            self.relabelled |= namesakes.len() > 1;
        }
        id
    }

    /// Of spellings that differ in case, the one with the most capitals is shown, whichever came first.
    pub fn intern_toolchain(&mut self, toolchain: &Toolchain) -> ToolchainId {
        let entry = self.toolchains.entry(toolchain.key());
        let (id, known) = (
            ToolchainId::new(entry.index()),
            entry.or_insert_with(|| toolchain.clone()),
        );
        let version = known.version.clone().min(toolchain.version.clone());
        self.relabelled |= std::mem::replace(&mut known.version, version.clone()) != version;
        let mut family = self
            .toolchains
            .values_mut()
            .filter(|other| other.compiler.eq_ignore_ascii_case(&toolchain.compiler))
            .collect_vec();
        let name = family
            .iter()
            .map(|other| &other.compiler)
            .fold(&toolchain.compiler, Ord::min)
            .clone();
        family.iter_mut().for_each(|other| {
            self.relabelled |= std::mem::replace(&mut other.compiler, name.clone()) != name
        });
        id
    }

    pub fn intern_target(&mut self, target: &Target) -> TargetId {
        let entry = self.targets.entry(target.key());
        let id = TargetId::new(entry.index());
        entry.or_insert_with(|| target.clone());
        let mut modes = self
            .targets
            .values_mut()
            .filter(|other| other.gpu.eq_ignore_ascii_case(&target.gpu))
            .collect_vec();
        let name = modes
            .iter()
            .map(|other| &other.gpu)
            .fold(&target.gpu, Ord::min)
            .clone();
        modes
            .iter_mut()
            .for_each(|other| other.gpu.clone_from(&name));
        id
    }

    fn intern_setting(
        &mut self,
        toolchain: &Toolchain,
        target: &Target,
        is: Circumstances,
        side: Side,
    ) -> SettingId {
        let id = self.intern_toolchain(toolchain);
        let first = self
            .toolchains
            .values()
            .position(|other| other.compiler.eq_ignore_ascii_case(&toolchain.compiler));
        let setting = Setting {
            toolchain: id,
            compiler: first.map_or(id, ToolchainId::new),
            target: self.intern_target(target),
            variant: VariantId::new(self.variants.insert_full(is.variant.clone()).0),
            side,
            is,
        };
        let entry = self.settings.entry(setting);
        let id = SettingId::new(entry.index());
        entry.or_default();
        id
    }

    fn intern_signature(&mut self, signature: Arc<Signature>) -> u32 {
        let entry = self.signatures.entry(signature.id.clone());
        let (id, known) = (
            entry.index() as u32,
            entry.or_insert_with(|| signature.clone()),
        );
        // The order of rows must not decide between two wordings.
        if signature.title < known.title {
            (*known, self.relabelled) = (signature, true);
        }
        id
    }

    /// Forgets titles, which the next rules may word differently under the same ids.
    pub fn retitle(&mut self) {
        for signature in self.signatures.values_mut() {
            Arc::make_mut(signature).title.insert(0, char::MAX);
        }
    }

    pub fn program_id(&self, name: &str) -> Option<ProgramId> {
        self.programs.get_index_of(name).map(ProgramId::new)
    }

    pub fn program_ids(&self) -> impl Iterator<Item = ProgramId> + use<> {
        (0..self.programs.len()).map(ProgramId::new)
    }

    pub fn program_name(&self, id: ProgramId) -> &str {
        self.programs
            .get_index(id.into())
            .map_or("", |(name, _)| name)
    }

    /// A program's records, the last one read first.
    pub fn records_of(&self, program: ProgramId) -> impl Iterator<Item = &Record> {
        let at = |number: u32| self.records.get(number as usize);
        std::iter::successors(at(self.programs[usize::from(program)]), move |record| {
            at(record.previous)
        })
    }

    pub fn setting(&self, record: &Record) -> &Setting {
        self.setting_by_id(record.setting)
    }

    pub fn setting_by_id(&self, id: SettingId) -> &Setting {
        self.settings
            .get_index(id.into())
            .expect("an interned setting")
            .0
    }

    /// The settings that have runs, experiments aside.
    pub fn settings(&self) -> impl Iterator<Item = (&Setting, &Counts)> {
        self.settings
            .iter()
            .filter(|(setting, counts)| counts.total() > 0 && !setting.is.experiment)
    }

    pub fn signature(&self, id: SignatureId) -> &Arc<Signature> {
        &self.signatures[usize::from(id)]
    }

    pub fn signature_id(&self, id: &str) -> Option<SignatureId> {
        self.signatures.get_index_of(id).map(SignatureId::new)
    }

    pub fn outcome(&self, record: &Record) -> Outcome {
        record.signature().map_or(
            if record.passed() {
                Outcome::Pass
            } else {
                Outcome::NoVerdict
            },
            |id| self.signature(id).outcome,
        )
    }

    pub fn toolchain(&self, id: ToolchainId) -> &Toolchain {
        &self.toolchains[usize::from(id)]
    }

    pub fn toolchain_id(&self, toolchain: &Toolchain) -> Option<ToolchainId> {
        self.toolchains
            .get_index_of(&toolchain.key())
            .map(ToolchainId::new)
    }

    pub fn target(&self, id: TargetId) -> &Target {
        &self.targets[usize::from(id)]
    }

    pub fn target_id(&self, target: &Target) -> Option<TargetId> {
        self.targets.get_index_of(&target.key()).map(TargetId::new)
    }

    /// It names the mode only where the GPU has several.
    pub fn target_label(&self, id: TargetId) -> String {
        let target = self.target(id);
        let mut others = self
            .targets
            .values()
            .enumerate()
            .filter(|(_, other)| other.gpu == target.gpu && other.mode != target.mode);
        if others.any(|(other, _)| self.is_in_use(TargetId::new(other))) {
            target.to_string()
        } else {
            target.gpu.clone()
        }
    }
}

/// A run, as far as the index knows it, and where its text lies.
#[derive(Clone, Debug)]
pub struct Pick {
    pub file: Arc<PathBuf>,
    pub line: u32,
    pub offset: u64,
    pub part: u16,
    pub program: String,
    pub variant: String,
    pub toolchain: Toolchain,
    pub target: String,
    pub side: Side,
    pub outcome: Outcome,
    pub signature: Option<Arc<Signature>>,
}

impl Campaign {
    pub(super) fn pick(&self, record: &Record) -> Pick {
        let (index, setting) = (&self.index, self.index.setting(record));
        let Position {
            file,
            line,
            offset,
            part,
        } = index.places.get(record.place);
        Pick {
            file: self
                .files
                .get(&file)
                .map(|file| file.path.clone())
                .unwrap_or_default(),
            line,
            offset,
            part,
            program: index.program_name(record.program).into(),
            variant: setting.is.variant.clone(),
            toolchain: index.toolchain(setting.toolchain).clone(),
            target: index.target_label(setting.target),
            side: setting.side,
            outcome: index.outcome(record),
            signature: record.signature().map(|id| index.signature(id).clone()),
        }
    }
}
