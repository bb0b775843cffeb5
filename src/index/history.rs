//! Boils a program's many nights down to the runs that differ from the others.
//!
//! The result is remembered. So when a night arrives, only its own runs are gone through.

use super::{Index, ProgramId, Record, ToolchainId};
use foldhash::HashMap;
use parking_lot::Mutex;

/// A program with no more runs than this is not worth remembering.
const SHORT_HISTORY: usize = 32;

/// Of the runs that are alike, so many are kept: those that were read last.
pub const RUNS_OF_A_KIND: usize = 8;

/// What is remembered of the programs that have many runs.
#[derive(Default)]
pub struct Histories {
    by_program: Mutex<HashMap<ProgramId, History>>,
}

/// One program's runs, without most of those that repeat others.
struct History {
    /// How many records the index had when this was brought up to date.
    record_count: usize,
    records: Vec<Record>,
    /// A new run with one of these builds, or with an earlier one of its series, may make a build
    /// that was left out matter again.
    after_gaps: Vec<ToolchainId>,
}

impl Histories {
    /// A program's records, without those that repeat others.
    pub fn telling_records(&self, index: &Index, program: ProgramId) -> Vec<Record> {
        let records = self.remembered_records(index, program);
        index
            .labels
            .order()
            .without_repeats(index, records, 1)
            .records
    }

    fn remembered_records(&self, index: &Index, program: ProgramId) -> Vec<Record> {
        // It is taken out, so that other threads need not wait while it is worked on.
        let remembered = self.by_program.lock().remove(&program);
        if let Some(mut history) = remembered
            && let new = history.new_records(index, program)
            && history.can_take(&new, index)
        {
            history.add(new, index);
            let records = history.records.clone();
            self.by_program.lock().insert(program, history);
            return records;
        }

        let all = Vec::from_iter(index.records_of(program));
        let count = all.len();
        if count <= SHORT_HISTORY {
            return all;
        }

        let mut history = History {
            record_count: 0,
            records: Vec::new(),
            after_gaps: Vec::new(),
        };
        history.add(all, index);
        let records = history.records.clone();

        // A history that saves little work would only take memory.
        if records.len() <= count / 2 {
            self.by_program.lock().insert(program, history);
        }
        records
    }
}

impl History {
    /// The last one read first.
    fn new_records(&self, index: &Index, program: ProgramId) -> Vec<Record> {
        let is_new = |record: &Record| record.position as usize >= self.record_count;
        index.records_of(program).take_while(is_new).collect()
    }

    fn can_take(&self, new: &[Record], index: &Index) -> bool {
        let is_near_a_gap = |record: &Record| {
            let toolchain = index.conditions(record).cell.toolchain;
            self.after_gaps
                .iter()
                .any(|&after_gap| index.labels.order().is_up_to(toolchain, after_gap))
        };
        !new.iter().any(is_near_a_gap)
    }

    /// `records` are the new ones, the last one read first.
    fn add(&mut self, mut records: Vec<Record>, index: &Index) {
        self.record_count = index.records.len();
        if records.is_empty() {
            return;
        }

        records.append(&mut self.records);
        let mut counts = HashMap::<_, usize>::default();
        records.retain(|record| {
            let result = (record.signature(), record.passed(), record.only_built());
            let kind = (record.conditions, record.source_hash, result);
            let count = counts.entry(kind).or_default();
            *count += 1;
            *count <= RUNS_OF_A_KIND || index.conditions(record).is_experiment()
        });

        // Tonight's build may get more runs, and then differ from the one before it. So that one is
        // kept too.
        let kept = index.labels.order().without_repeats(index, records, 2);
        self.records = kept.records;
        self.records.shrink_to_fit();

        for after_gap in kept.after_gaps {
            self.after_gaps
                .retain(|&older| !index.labels.order().is_up_to(older, after_gap));
            self.after_gaps.push(after_gap);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        formats::Novelty,
        index::{Batch, FileId, RunKey, Side},
        model::{Position, Run},
        signature::Classification,
        testing,
    };
    use proptest::{collection::vec, prelude::*};

    /// A run of the one program.
    #[derive(Clone, Debug)]
    struct Arrival {
        /// How far its build is from the last run's.
        step: i32,
        compiler: &'static str,
        gpu: &'static str,
        passes: bool,
    }

    /// Mostly the next night's pass, so that long stretches are left out.
    fn any_arrival() -> impl Strategy<Value = Arrival> {
        let step = prop_oneof![40 => Just(1), 3 => Just(0), 1 => -9..0];
        let compiler = prop_oneof![30 => Just("GCC"), 1 => Just("Clang")];
        let gpu = prop_oneof![30 => Just("H100"), 1 => Just("A100")];
        let passes = prop::bool::weighted(0.97);
        (step, compiler, gpu, passes).prop_map(|(step, compiler, gpu, passes)| Arrival {
            step,
            compiler,
            gpu,
            passes,
        })
    }

    fn add(index: &mut Index, arrival: &Arrival, build: i32) {
        let mut run = Run::default();
        run.program.name = "a.c".into();
        run.platform.compiler = arrival.compiler.into();
        run.platform.version = Some(format!("17.0.0 {}", 20_260_500 + build));
        run.platform.gpu = Some(arrival.gpu.into());

        let result = if arrival.passes {
            Classification::Pass
        } else {
            Classification::Built("")
        };
        let position = Position {
            part: index.records.len() as u32,
            ..Position::default()
        };
        let mut batch = Batch::new(FileId::new(1));
        batch.add(&run, &result, position, Novelty::Anything);
        index.add(batch, Side::Current);
    }

    fn telling(histories: &Histories, index: &Index) -> Vec<RunKey> {
        let records = histories.telling_records(index, ProgramId::new(0));
        records.iter().map(|record| index.key_of(record)).collect()
    }

    proptest! {
        #![proptest_config(testing::seeded(20))]

        #[test]
        fn night_by_night_gives_what_the_whole_year_gives(arrivals in vec(any_arrival(), 90), is_built_anew: bool) {
            let mut index = Index::default();
            let remembered = Histories::default();

            let mut build = 0;
            for arrival in &arrivals {
                build += arrival.step * i32::from(is_built_anew);
                add(&mut index, arrival, build);
                prop_assert_eq!(telling(&remembered, &index), telling(&Histories::default(), &index));
            }
        }
    }

    #[test]
    fn a_steady_year_is_remembered_in_a_few_records_until_its_file_is_gone() {
        let pass = Arrival {
            step: 1,
            compiler: "GCC",
            gpu: "H100",
            passes: true,
        };
        let mut index = Index::default();
        for build in 0..100 {
            add(&mut index, &pass, build);
        }

        let program = ProgramId::new(0);
        assert_eq!(index.telling_records(program).len(), 2);
        assert_eq!(index.histories.by_program.lock()[&program].records.len(), 3);

        index.remove(&[FileId::new(1)].into_iter().collect());
        assert!(index.telling_records(program).is_empty());
    }
}
