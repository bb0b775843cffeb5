//! A finding's compiler x GPU matrix.

use super::{
    Campaign, Finding, Side,
    batch::SourceHash,
    index::{ProgramId, Record, TargetId, ToolchainId, VariantId},
};
use crate::model::{CellState, Declared, Described, Outcome, Target, Toolchain, compare_releases};
use foldhash::HashMap;
use itertools::Itertools;

#[derive(Clone, Debug, Default)]
pub struct Matrix {
    pub toolchains: Vec<Toolchain>,
    /// Each with its label.
    pub targets: Vec<(Target, String)>,
    /// Row by row.
    pub cells: Vec<Cell>,
}

#[derive(Clone, Debug)]
pub struct Cell {
    pub row: usize,
    pub column: usize,
    pub state: CellState,
    pub reason: Option<&'static str>,
    /// Of the runs with a verdict, those that fail as the state says.
    pub failed: usize,
    pub decided: usize,
    /// Some run here shows this finding, even if others disagree.
    pub shows_it: bool,
    pub programs_failing: usize,
    pub programs_passing: usize,
    /// The environments that its curators ran it in.
    pub envs: String,
}

/// One program of a finding, and perhaps one variant of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Focus {
    pub program: Option<String>,
    pub variant: Option<String>,
}

/// What the runs of one variant and version of one program say in one cell. The first of these that occurs decides the cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Finds {
    Fails,
    Flaky,
    FailsDifferently,
    FlakyDifferently,
    Correct,
    Edited,
    OtherVariant,
    Environment,
    NoVerdict,
    #[default]
    Nothing,
}

#[derive(Clone, Default)]
struct Sum {
    finds: Finds,
    same: usize,
    other: usize,
    passed: usize,
    programs_failing: usize,
    programs_passing: usize,
}

impl Campaign {
    pub(super) fn matrix(&self, finding: &Finding, focus: &Focus, side: Side) -> Matrix {
        let programs = match (&focus.program, &finding.declared) {
            (Some(name), _) => self.index.program_id(name).into_iter().collect(),
            (None, Some(declared)) => self
                .index
                .program_id(&declared.program.program)
                .into_iter()
                .collect(),
            (None, None) => self.members(finding).sorted_unstable().collect_vec(),
        };
        let own_cells = |declared: &&Declared| {
            side == Side::Current
                && focus
                    .program
                    .as_ref()
                    .is_none_or(|name| *name == declared.program.program)
        };
        let declared = finding.declared.as_deref().filter(own_cells);
        let mut sums = HashMap::default();
        let mut records = Vec::new();
        for program in programs {
            self.sum_program(finding, program, &mut records, &mut sums, |record| {
                let setting = self.index.setting(record);
                setting.side == side
                    && !(setting.is.curated && declared.is_some())
                    && focus
                        .variant
                        .as_ref()
                        .is_none_or(|variant| *variant == setting.is.variant)
            });
        }
        let (toolchains, targets) = self.axes(
            finding.cells.iter().chain(sums.keys()).copied().collect(),
            finding.declared.as_deref(),
        );
        let cell =
            |((row, toolchain), (column, target)): ((usize, &ToolchainId), (usize, &TargetId))| {
                let mut sum: Sum = sums
                    .get(&(*toolchain, *target))
                    .cloned()
                    .unwrap_or_default();
                let is_here = |cell: &&crate::model::DeclaredCell| {
                    cell.toolchain.key() == self.index.toolchain(*toolchain).key()
                        && cell.target.key() == self.index.target(*target).key()
                };
                let curated = declared.and_then(|declared| declared.cells.iter().find(is_here));
                let (mut state, mut reason) = match sum.finds {
                    Finds::Fails => (CellState::Fails, None),
                    Finds::FailsDifferently => (CellState::FailsDifferently, None),
                    Finds::Correct => (CellState::Correct, None),
                    Finds::Flaky | Finds::FlakyDifferently => {
                        (CellState::Unknown, Some("runs disagree"))
                    }
                    Finds::Edited => (CellState::Unknown, Some("only an edited program passes")),
                    Finds::OtherVariant => {
                        (CellState::Unknown, Some("only another variant passes"))
                    }
                    Finds::Environment => (CellState::Unknown, Some("environment")),
                    Finds::NoVerdict => (CellState::Unknown, Some("no verdict")),
                    Finds::Nothing if self.applies(finding, *toolchain, *target) => {
                        (CellState::Unknown, Some("not run"))
                    }
                    Finds::Nothing => (CellState::NotApplicable, None),
                };
                // Our reruns add to the curators' runs. They never overrule them.
                if let Some(curated) = curated {
                    let we_decided = sum.same + sum.other + sum.passed > 0;
                    if we_decided && curated.decided > 0 && curated.state != state {
                        (state, reason) = (CellState::Unknown, Some("runs disagree"));
                    } else if !we_decided {
                        (state, reason) = (curated.state, curated.reason);
                    }
                    *(if curated.state == CellState::FailsDifferently {
                        &mut sum.other
                    } else {
                        &mut sum.same
                    }) += curated.failed as usize;
                    sum.passed += (curated.decided - curated.failed) as usize;
                    sum.programs_failing = usize::from(state == CellState::Fails);
                    sum.programs_passing = usize::from(state == CellState::Correct);
                }
                Cell {
                    row,
                    column,
                    state,
                    reason,
                    failed: if sum.same > 0 { sum.same } else { sum.other },
                    decided: sum.same + sum.other + sum.passed,
                    shows_it: sum.same > 0,
                    programs_failing: sum.programs_failing,
                    programs_passing: sum.programs_passing,
                    envs: curated
                        .map(|curated| curated.envs.clone())
                        .unwrap_or_default(),
                }
            };
        Matrix {
            cells: toolchains
                .iter()
                .enumerate()
                .cartesian_product(targets.iter().enumerate())
                .map(cell)
                .collect(),
            toolchains: toolchains
                .iter()
                .map(|&id| self.index.toolchain(id).clone())
                .collect(),
            targets: targets
                .iter()
                .map(|&id| (self.index.target(id).clone(), self.index.target_label(id)))
                .collect(),
        }
    }

    fn sum_program<'c>(
        &'c self,
        finding: &Finding,
        program: ProgramId,
        records: &mut Vec<((ToolchainId, TargetId), VariantId, SourceHash, &'c Record)>,
        sums: &mut HashMap<(ToolchainId, TargetId), Sum>,
        counts: impl Fn(&Record) -> bool,
    ) {
        records.clear();
        // A pass is evidence only about a variant and a version that has failed somewhere.
        let mut failing = Vec::new();
        for record in self.index.records_of(program) {
            let setting = self.index.setting(record);
            if self.fails_so(finding, record)
                && !failing.contains(&(setting.variant, record.version))
            {
                failing.push((setting.variant, record.version));
            }
            if !setting.is.experiment && counts(record) {
                records.push((
                    (setting.toolchain, setting.target),
                    setting.variant,
                    record.version,
                    record,
                ));
            }
        }
        records.sort_unstable_by_key(|&(cell, variant, version, _)| (cell, variant, version));
        for in_cell in records.chunk_by(|a, b| a.0 == b.0) {
            let sum = sums.entry(in_cell[0].0).or_default();
            let mut best = Finds::Nothing;
            for of_variant in in_cell.chunk_by(|a, b| a.1 == b.1) {
                // Runs with no hash go with the one version that has a hash, if there is only one.
                let one_version = of_variant
                    .iter()
                    .map(|run| run.2)
                    .filter(|version| version.is_known())
                    .all_equal();
                for unit in of_variant.chunk_by(|a, b| one_version || a.2 == b.2) {
                    let same = unit
                        .iter()
                        .filter(|run| self.fails_so(finding, run.3))
                        .count();
                    let passed = unit.iter().filter(|run| run.3.passed()).count();
                    let other = unit
                        .iter()
                        .filter(|run| {
                            self.index.outcome(run.3).is_failure() && !self.fails_so(finding, run.3)
                        })
                        .count();
                    let (_, variant, version, _) = unit[unit.len() - 1];
                    let finds = match (same, other, passed) {
                        (1.., _, 0) => Finds::Fails,
                        (1.., _, _) => Finds::Flaky,
                        (0, 1.., 0) => Finds::FailsDifferently,
                        (0, 1.., _) => Finds::FlakyDifferently,
                        (0, 0, 0)
                            if unit
                                .iter()
                                .any(|run| self.index.outcome(run.3) == Outcome::Environment) =>
                        {
                            Finds::Environment
                        }
                        (0, 0, 0) => Finds::NoVerdict,
                        _ if failing.is_empty()
                            || failing
                                .iter()
                                .any(|failed| failed.0 == variant && failed.1.may_be(version)) =>
                        {
                            Finds::Correct
                        }
                        _ if failing.iter().any(|failed| failed.0 == variant) => Finds::Edited,
                        _ => Finds::OtherVariant,
                    };
                    if finds <= Finds::Correct {
                        (sum.same, sum.other, sum.passed) =
                            (sum.same + same, sum.other + other, sum.passed + passed);
                    }
                    best = best.min(finds);
                }
            }
            sum.finds = sum.finds.min(best);
            sum.programs_failing += usize::from(best <= Finds::Flaky);
            sum.programs_passing += usize::from(best == Finds::Correct);
        }
    }

    /// The rows and columns around these cells. A catalog's campaign and other results, opened together, keep their own.
    pub(super) fn axes(
        &self,
        cells: Vec<(ToolchainId, TargetId)>,
        declared: Option<&Declared>,
    ) -> (Vec<ToolchainId>, Vec<TargetId>) {
        let (index, catalog) = (&self.index, &self.declarations.layout);
        let ids = |layout: &crate::model::Layout| {
            let toolchains = layout
                .toolchains
                .iter()
                .filter_map(|described| index.toolchain_id(&described.toolchain));
            (
                toolchains.collect_vec(),
                layout
                    .targets
                    .iter()
                    .flat_map(|target| index.columns_of(target))
                    .collect_vec(),
            )
        };
        let (listed, site) = (ids(catalog), ids(&self.site));
        let in_catalog = |cell: &(ToolchainId, TargetId)| {
            listed.0.contains(&cell.0) && listed.1.contains(&cell.1)
        };
        let (mut toolchains, mut targets) = if declared.is_some() || cells.iter().any(in_catalog) {
            listed.clone()
        } else {
            Default::default()
        };
        let mut others = cells
            .iter()
            .copied()
            .filter(|cell| !in_catalog(cell))
            .collect_vec();
        if declared.is_none() && (!others.is_empty() || toolchains.is_empty()) {
            others.extend(
                index
                    .settings()
                    .map(|(setting, _)| (setting.toolchain, setting.target))
                    .filter(|cell| !in_catalog(cell)),
            );
        }
        let curated = declared.into_iter().flat_map(|declared| &declared.cells);
        others.extend(curated.filter_map(|cell| {
            index
                .toolchain_id(&cell.toolchain)
                .zip(index.target_id(&cell.target))
        }));
        let by_release = |a: &ToolchainId, b: &ToolchainId| {
            let (a, b) = (index.toolchain(*a), index.toolchain(*b));
            a.key()
                .0
                .cmp(&b.key().0)
                .then_with(|| compare_releases(&a.version, &b.version))
                .then_with(|| a.version.cmp(&b.version))
        };
        for id in others
            .iter()
            .map(|cell| cell.0)
            .chain(site.0)
            .sorted_by(by_release)
            .dedup()
        {
            // A release that the catalog lacks goes among its compiler's others.
            let family = toolchains
                .iter()
                .positions(|other| index.toolchain(*other).compiler == index.toolchain(id).compiler)
                .collect_vec();
            let later = family
                .iter()
                .find(|&&at| by_release(&toolchains[at], &id).is_gt())
                .copied();
            if !toolchains.contains(&id) {
                toolchains.insert(
                    later
                        .or(family.last().map(|last| last + 1))
                        .unwrap_or(toolchains.len()),
                    id,
                );
            }
        }
        let by_name = |id: &TargetId| (index.target(*id).is_host(), index.target(*id).key());
        targets.extend(
            others
                .iter()
                .map(|cell| cell.1)
                .chain(site.1)
                .sorted_by_key(by_name),
        );
        (
            toolchains.into_iter().unique().collect(),
            targets.into_iter().unique().collect(),
        )
    }

    /// A site's target with the mode that the results give its GPU, if they give just one.
    pub fn column_for(&self, target: Target) -> Target {
        self.index
            .columns_of(&target)
            .into_iter()
            .exactly_one()
            .map_or(target, |id| self.index.target(id).clone())
    }

    /// Whether a cell with no runs could have some.
    fn applies(&self, finding: &Finding, toolchain: ToolchainId, target: TargetId) -> bool {
        let fits = |lang: Option<_>, model: Option<_>| {
            lang.is_none_or(|lang| finding.langs.is_empty() || finding.langs.contains(&lang))
                && model.is_none_or(|model| {
                    finding.models.is_empty() || finding.models.contains(&model)
                })
        };
        let all = self
            .site
            .toolchains
            .iter()
            .chain(&self.declarations.layout.toolchains);
        let described: Vec<&Described> = all
            .filter(|described| self.index.toolchain_id(&described.toolchain) == Some(toolchain))
            .collect();
        if !described.is_empty() {
            return described.iter().any(|described| {
                described
                    .targets
                    .iter()
                    .any(|other| self.index.columns_of(other).contains(&target))
                    && described
                        .builds
                        .iter()
                        .any(|&(lang, model)| fits(Some(lang), Some(model)))
            });
        }
        let own = || {
            self.index
                .settings()
                .map(|(setting, _)| setting)
                .filter(|setting| setting.toolchain == toolchain)
        };
        own().any(|setting| setting.target == target)
            && own().any(|setting| fits(setting.is.lang, setting.is.model))
    }
}
