//! The programs that passed in the baseline and have no result now. No finding stands for those,
//! yet each may hide a regression.

use super::Triage;
use crate::{
    index::{Record, Side, TargetId, ToolchainId},
    model::Outcome,
};
use foldhash::{HashMap, HashSet};

/// The programs of one compiler on one target that passed in the baseline, and have no result now.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct LostResults {
    pub compiler: String,
    pub target: String,
    pub programs: usize,
    /// How many of them are set-up problems now.
    pub setup_problems: usize,
    /// The campaign has no result at all of this compiler on this target.
    pub is_whole_cell: bool,
    /// Nor on any other target.
    pub is_whole_compiler: bool,
}

/// A compiler on a target, whatever its release.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct CompilerOnTarget {
    compiler: ToolchainId,
    target: TargetId,
}

/// What one program has done with one compiler on one target.
#[derive(Default)]
struct Results {
    passed_before: bool,
    has_result: bool,
    has_setup_problem: bool,
}

pub fn lost_results(triage: &Triage) -> Vec<LostResults> {
    if !triage.has_baseline() {
        return Vec::new();
    }

    let index = &triage.index;
    let mut lost = HashMap::<CompilerOnTarget, LostResults>::default();
    let mut with_results = HashSet::default();
    let mut of_program = HashMap::<CompilerOnTarget, Results>::default();

    for program in index.programs.ids() {
        for record in index.records_of(program) {
            note(triage, &record, &mut of_program);
        }

        for (place, results) in of_program.drain() {
            if results.has_result {
                with_results.insert(place);
            } else if results.passed_before {
                let counts = lost.entry(place).or_default();
                counts.programs += 1;
                counts.setup_problems += usize::from(results.has_setup_problem);
            }
        }
    }

    let mut all = Vec::new();
    for (place, counts) in lost {
        all.push(LostResults {
            compiler: index.labels.toolchain(place.compiler).compiler.clone(),
            target: index.target_label(place.target),
            is_whole_cell: !with_results.contains(&place),
            is_whole_compiler: !with_results
                .iter()
                .any(|other| other.compiler == place.compiler),
            ..counts
        });
    }
    all.sort_by(|a, b| a.compiler.cmp(&b.compiler).then(a.target.cmp(&b.target)));
    all
}

fn note(triage: &Triage, record: &Record, of_program: &mut HashMap<CompilerOnTarget, Results>) {
    let conditions = triage.index.conditions(record);

    // Nobody expects a campaign to repeat the baseline's reruns and reduced programs.
    let is_of_baseline = conditions.side == Side::Baseline;
    if conditions.is_experiment() || (is_of_baseline && conditions.is_rerun()) {
        return;
    }

    let place = CompilerOnTarget {
        compiler: conditions.compiler,
        target: conditions.cell.target,
    };
    let results = of_program.entry(place).or_default();
    let outcome = triage.index.outcome(record);
    if is_of_baseline {
        results.passed_before |= record.passed();
    } else {
        results.has_result |= outcome.is_decided();
        results.has_setup_problem |= outcome == Outcome::Environment;
    }
}

impl std::fmt::Display for LostResults {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let programs = crate::text::count(self.programs, "program");
        write!(
            f,
            "{} on {}: no result for {programs} that passed before",
            self.compiler, self.target
        )?;

        if self.setup_problems > 0 {
            write!(f, " ({} with a set-up problem)", self.setup_problems)?;
        } else if self.is_whole_cell {
            write!(f, ", nor for any other")?;
        }
        Ok(())
    }
}
