//! Counts the programs for and against each feature, and gives each cell its state.

use super::{
    Failure, FeatureCell, FeaturePlace, FeatureRow, FeatureState, FeatureTable, PastState,
    UserPrograms,
    blame::{Blame, Blamed, FailingProgram},
};
use crate::{
    diagnosis::{
        DiagnosisInput, Evidence, Knowledge,
        catalog::FeatureId,
        context::{DiagnosisContext, FrontEnd},
        input::RunResult,
        support::Support,
        usage::Basis,
    },
    index::{CellId, ProgramId, Side},
    model::{Diagnosis, Lang, compare_releases},
};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use std::sync::Arc;

/// One toolchain on one target, for one language.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TallyColumn {
    side: Side,
    cell: CellId,
    lang: Option<Lang>,
}

/// What the programs of one column say.
type FeatureTally = HashMap<FeatureId, UserPrograms>;

/// The programs that have a verdict in one column.
#[derive(Default)]
struct ColumnPrograms {
    passing: Vec<ProgramId>,
    failing: Vec<FailingProgram>,
}

struct Counter<'a> {
    context: &'a DiagnosisContext<'a>,
    names: HashMap<ProgramId, Arc<str>>,
}

/// The input has to be of `Scope::AllPrograms`.
pub fn feature_table(
    knowledge: &Knowledge,
    input: &DiagnosisInput,
    evidence: &Evidence,
) -> FeatureTable {
    let context = DiagnosisContext::new(knowledge, input, evidence);
    let names = input
        .programs
        .iter()
        .map(|(&id, program)| (id, program.short_name.as_str().into()));
    let counter = Counter {
        context: &context,
        names: names.collect(),
    };
    let blame = Blame::new(&context);

    let mut current = Vec::new();
    let mut baseline = HashMap::default();
    for (column, verdicts) in verdicts_by_column(input) {
        let tally = counter.tally(column, &verdicts, &blame);
        match column.side {
            Side::Current => current.push((column, tally)),
            Side::Baseline => {
                baseline.insert(column, tally);
            }
        }
    }

    assemble(&context, current, &baseline)
}

fn verdicts_by_column(input: &DiagnosisInput) -> HashMap<TallyColumn, ColumnPrograms> {
    let mut columns = HashMap::<TallyColumn, ColumnPrograms>::default();

    for (&id, program) in &input.programs {
        let decided = program
            .results
            .iter()
            .filter(|run| run.is_pass() || run.is_failure());
        let column_of = |run: &&RunResult| TallyColumn {
            side: run.side,
            cell: run.cell,
            lang: program.lang,
        };

        for (column, runs) in decided.into_group_map_by(column_of) {
            let verdicts = columns.entry(column).or_default();

            // A pass never erases a failure. Of several findings, the one that hides least counts.
            let findings = runs.iter().filter_map(|run| run.finding.as_ref());
            if let Some(finding) =
                findings.min_by_key(|finding| (finding.diagnosis(), finding.key()))
            {
                verdicts.failing.push(FailingProgram {
                    program: id,
                    finding: finding.clone(),
                });
            } else if runs.iter().all(|run| run.is_pass()) {
                verdicts.passing.push(id);
            }
        }
    }
    columns
}

impl Counter<'_> {
    fn tally(&self, column: TallyColumn, verdicts: &ColumnPrograms, blame: &Blame) -> FeatureTally {
        let front_end = column.front_end();
        let mut tally = FeatureTally::default();

        for &program in &verdicts.passing {
            self.count_pass(program, front_end, &mut tally);
        }

        let passes = |feature| tally.get(&feature).map_or(0, |own| own.passing.len());
        let blamed = blame.features(&verdicts.failing, &verdicts.passing, front_end, passes);
        let mut unblamed = HashMap::<FeatureId, Vec<Failure>>::default();
        for (failing, blamed) in verdicts.failing.iter().zip(blamed) {
            self.count_failure(failing, blamed, &mut tally);

            if blamed == Blamed::Nothing {
                for feature in self.context.usage(failing.program).features() {
                    unblamed
                        .entry(feature)
                        .or_default()
                        .push(self.failure_of(failing));
                }
            }
        }

        // A feature does not work if its programs fail more often than they pass, and nothing else explains it.
        for (feature, failures) in unblamed {
            let programs = tally.entry(feature).or_default();
            if (1..failures.len()).contains(&programs.passing.len()) {
                let names: HashSet<_> = failures.iter().map(|failure| &failure.program).collect();
                programs
                    .other_failures
                    .retain(|other| !names.contains(&other.program));
                programs.failing.extend(failures);
            }
        }
        tally
    }

    fn failure_of(&self, failing: &FailingProgram) -> Failure {
        Failure {
            program: self.names[&failing.program].clone(),
            finding: failing.finding.clone(),
        }
    }

    fn count_pass(&self, program: ProgramId, front_end: FrontEnd, tally: &mut FeatureTally) {
        for feature in self.context.usage(program).features() {
            let programs = tally.entry(feature).or_default();
            let name = self.names[&program].clone();

            if self.context.puts_to_use(program, feature, front_end) {
                programs.passing.push(name);
            } else if self.context.is_ignored_in(program, feature, front_end) {
                programs.ignoring.push(name);
            } else {
                programs.unproven.push(name);
            }
        }
    }

    fn count_failure(&self, failing: &FailingProgram, blamed: Blamed, tally: &mut FeatureTally) {
        for feature in self.context.usage(failing.program).features() {
            if Blamed::Feature(feature) != blamed {
                tally
                    .entry(feature)
                    .or_default()
                    .other_failures
                    .push(self.failure_of(failing));
            }
        }

        let Blamed::Feature(feature) = blamed else {
            return;
        };
        let programs = tally.entry(feature).or_default();
        let failure = self.failure_of(failing);
        if failing.finding.diagnosis() == Diagnosis::NotImplemented {
            programs.missing.push(failure);
        } else {
            programs.failing.push(failure);
        }
    }
}

fn assemble(
    context: &DiagnosisContext,
    current: Vec<(TallyColumn, FeatureTally)>,
    baseline: &HashMap<TallyColumn, FeatureTally>,
) -> FeatureTable {
    let input = context.input;
    let mut toolchains = input.toolchain_order.clone();
    toolchains.retain(|&id| {
        current
            .iter()
            .any(|(column, _)| column.cell.toolchain == id)
    });
    let mut targets = input.targets.clone();
    targets.retain(|&id, _| current.iter().any(|(column, _)| column.cell.target == id));

    // A feature has a cell wherever its language runs, even if none of its programs has run there.
    let mut features_by_lang = HashMap::<_, Vec<FeatureId>>::default();
    for (column, tally) in &current {
        let features = features_by_lang.entry(column.lang).or_default();
        *features = features
            .iter()
            .chain(tally.keys())
            .copied()
            .unique()
            .collect();
    }

    let mut cells = HashMap::<FeatureId, Vec<FeatureCell>>::default();
    for (column, mut tally) in current {
        let toolchain = toolchains
            .iter()
            .position(|&id| id == column.cell.toolchain);
        let (Some(toolchain), Some(target)) =
            (toolchain, targets.get_index_of(&column.cell.target))
        else {
            continue;
        };
        let place = FeaturePlace {
            lang: column.lang,
            toolchain,
            target,
        };
        let past = counterpart(context, column, baseline);

        for &feature in &features_by_lang[&column.lang] {
            let programs = tally.remove(&feature).unwrap_or_default();
            let is_said_to_lack = column.is_said_to_lack(context, feature);
            cells.entry(feature).or_default().push(FeatureCell {
                place,
                state: state_of(&programs, column.support(context, feature)),
                programs,
                is_said_to_lack,
                was: past.and_then(|past| past_state(context, feature, past, &baseline[&past])),
            });
        }
    }

    let is_without_source = |&&id: &&ProgramId| context.usage(id).basis == Basis::Name;
    FeatureTable {
        toolchains: toolchains
            .iter()
            .map(|&id| context.toolchain(id).clone())
            .collect(),
        targets: targets.into_values().collect(),
        langs: features_by_lang.into_keys().sorted().collect(),
        rows: rows_of(context, cells),
        programs_without_source: input.programs.keys().filter(is_without_source).count(),
    }
}

fn rows_of(
    context: &DiagnosisContext,
    cells: HashMap<FeatureId, Vec<FeatureCell>>,
) -> Vec<FeatureRow> {
    let mut rows = Vec::new();
    for (id, mut cells) in cells {
        let feature = context.feature(id);
        cells.sort_by_key(|cell| cell.place);
        rows.push(FeatureRow {
            name: feature.name.clone(),
            model: feature.model,
            version: feature.version.clone(),
            cells,
        });
    }

    rows.sort_by(|a, b| {
        let by_version = compare_releases(&a.version, &b.version);
        a.model
            .cmp(&b.model)
            .then(by_version)
            .then_with(|| a.name.to_lowercase().cmp(&b.name.to_lowercase()))
    });
    rows
}

/// The runs outrank what a vendor says.
fn state_of(programs: &UserPrograms, support: Support) -> FeatureState {
    let is_missing = !programs.missing.is_empty() || !programs.ignoring.is_empty();

    if !programs.passing.is_empty() {
        if programs.count_against() == 0 {
            FeatureState::Works
        } else {
            FeatureState::Partly
        }
    } else if is_missing || matches!(support, Support::Lacks(_)) {
        FeatureState::NotImplemented
    } else if programs.failing.is_empty() || programs.failing.len() < programs.unproven.len() {
        FeatureState::Unknown
    } else {
        FeatureState::Fails
    }
}

/// The baseline's column of the same release, or else of the compiler's newest.
fn counterpart(
    context: &DiagnosisContext,
    column: TallyColumn,
    baseline: &HashMap<TallyColumn, FeatureTally>,
) -> Option<TallyColumn> {
    let same = TallyColumn {
        side: Side::Baseline,
        ..column
    };
    if baseline.contains_key(&same) {
        return Some(same);
    }

    let toolchain_of = |own: &TallyColumn| context.toolchain(own.cell.toolchain);
    baseline
        .keys()
        .filter(|old| old.lang == column.lang && old.cell.target == column.cell.target)
        .filter(|old| toolchain_of(old).compiler == toolchain_of(&column).compiler)
        .max_by(|a, b| compare_releases(&toolchain_of(a).version, &toolchain_of(b).version))
        .copied()
}

fn past_state(
    context: &DiagnosisContext,
    feature: FeatureId,
    column: TallyColumn,
    tally: &FeatureTally,
) -> Option<PastState> {
    Some(PastState {
        release: context.toolchain(column.cell.toolchain).version.clone(),
        state: state_of(tally.get(&feature)?, column.support(context, feature)),
    })
}

impl TallyColumn {
    fn front_end(self) -> FrontEnd {
        FrontEnd {
            toolchain: self.cell.toolchain,
            lang: self.lang,
        }
    }

    fn support<'a>(self, context: &DiagnosisContext<'a>, feature: FeatureId) -> Support<'a> {
        context.support(feature, self.front_end())
    }

    fn is_said_to_lack(self, context: &DiagnosisContext, feature: FeatureId) -> bool {
        matches!(self.support(context, feature), Support::Lacks(_))
    }
}
