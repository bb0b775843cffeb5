//! Which rows and columns a matrix has, in which order, and which of its cells could have runs.

use super::{Column, GridPosition};
use crate::{
    findings::Finding,
    index::{CellId, Index, TargetId, ToolchainId},
    model::{CuratedFinding, Lang, Layout, Model, Toolchain, compare_releases},
};
use foldhash::HashSet;
use itertools::Itertools;
use std::cmp::Ordering;

/// The toolchains and targets that files describe, whether or not they have runs.
#[derive(Default)]
pub struct Layouts {
    pub catalog: Layout,
    pub site: Layout,
}

/// The rows and the columns of a matrix, in their order.
#[derive(Clone, Default)]
pub struct Axes {
    pub toolchains: Vec<ToolchainId>,
    pub targets: Vec<TargetId>,
}

impl Axes {
    /// The rows and columns around these cells.
    ///
    /// A catalog's campaign and other results may be opened together. Each then keeps its own axes.
    pub fn around(
        cells: &[CellId],
        curated: Option<&CuratedFinding>,
        index: &Index,
        layouts: &Layouts,
    ) -> Self {
        let catalog = Self::described(&layouts.catalog, index);
        let site = Self::described(&layouts.site, index);

        let mut axes = Self::default();
        if curated.is_some() || cells.iter().any(|&cell| catalog.has(cell)) {
            axes = catalog.clone();
        }

        let mut others = cells.to_vec();
        others.retain(|&cell| !catalog.has(cell));
        if let Some(curated) = curated {
            others.extend(curated.cells.iter().filter_map(|cell| {
                Some(CellId {
                    toolchain: index.labels.toolchain_id(&cell.toolchain)?,
                    target: index.labels.target_id(&cell.target)?,
                })
            }));
        } else if !others.is_empty() || axes.toolchains.is_empty() {
            let in_use = index.conditions_in_use().map(|conditions| conditions.cell);
            others.extend(in_use.filter(|&cell| !catalog.has(cell)));
        }

        let toolchains = others.iter().map(|cell| cell.toolchain);
        axes.add_toolchains(toolchains.chain(site.toolchains).collect(), index);
        let targets = others.iter().map(|cell| cell.target);
        axes.add_targets(targets.chain(site.targets).collect(), index);
        axes
    }

    fn described(layout: &Layout, index: &Index) -> Self {
        Self {
            toolchains: layout
                .rows
                .iter()
                .filter_map(|row| index.labels.toolchain_id(&row.toolchain))
                .unique()
                .collect(),
            targets: layout
                .targets
                .iter()
                .flat_map(|target| index.columns_of(target))
                .unique()
                .collect(),
        }
    }

    fn has(&self, cell: CellId) -> bool {
        self.toolchains.contains(&cell.toolchain) && self.targets.contains(&cell.target)
    }

    /// Each release goes among its compiler's others. A new compiler goes last.
    fn add_toolchains(&mut self, more: Vec<ToolchainId>, index: &Index) {
        let label = |id| index.labels.toolchain(id);
        let more = more
            .into_iter()
            .unique()
            .sorted_by(|&a, &b| compare_toolchains(label(a), label(b)));

        if self.toolchains.is_empty() {
            return self.toolchains.extend(more);
        }

        for id in more {
            if self.toolchains.contains(&id) {
                continue;
            }

            let mut place = self.toolchains.len();
            for (position, &other) in self.toolchains.iter().enumerate() {
                if label(other).compiler != label(id).compiler {
                    continue;
                }
                if compare_toolchains(label(other), label(id)).is_gt() {
                    place = position;
                    break;
                }
                place = position + 1;
            }
            self.toolchains.insert(place, id);
        }
    }

    /// They go by name, and the host goes last.
    fn add_targets(&mut self, more: Vec<TargetId>, index: &Index) {
        let more = more.into_iter().unique().sorted_by_key(|&id| {
            let target = index.labels.target(id);
            (target.is_host(), target.key())
        });

        for id in more {
            if !self.targets.contains(&id) {
                self.targets.push(id);
            }
        }
    }

    /// Row by row.
    pub fn positions(&self) -> impl Iterator<Item = GridPosition> {
        itertools::iproduct!(0..self.toolchains.len(), 0..self.targets.len())
            .map(|(row, column)| GridPosition { row, column })
    }

    pub fn cell_at(&self, position: GridPosition) -> CellId {
        CellId {
            toolchain: self.toolchains[position.row],
            target: self.targets[position.column],
        }
    }

    pub fn toolchain_labels(&self, index: &Index) -> Vec<Toolchain> {
        self.toolchains
            .iter()
            .map(|&id| index.labels.toolchain(id).clone())
            .collect()
    }

    pub fn columns(&self, index: &Index) -> Vec<Column> {
        let column = |&id| Column {
            target: index.labels.target(id).clone(),
            label: index.target_label(id),
        };
        self.targets.iter().map(column).collect()
    }
}

fn compare_toolchains(a: &Toolchain, b: &Toolchain) -> Ordering {
    a.compiler
        .to_lowercase()
        .cmp(&b.compiler.to_lowercase())
        .then_with(|| compare_releases(&a.version, &b.version))
        .then_with(|| a.version.cmp(&b.version))
}

impl Layouts {
    /// The cells that could have runs of a finding's programs.
    ///
    /// Where a file describes the toolchain, that alone decides. Otherwise its other runs do.
    pub fn applying_to(&self, finding: &Finding, index: &Index) -> HashSet<CellId> {
        let mut cells = HashSet::default();
        let mut described = HashSet::default();
        for row in itertools::chain(&self.site.rows, &self.catalog.rows) {
            let Some(toolchain) = index.labels.toolchain_id(&row.toolchain) else {
                continue;
            };

            described.insert(toolchain);
            if row
                .builds
                .iter()
                .any(|kind| is_like(finding, Some(kind.lang), Some(kind.model)))
            {
                let columns = row
                    .targets
                    .iter()
                    .flat_map(|target| index.columns_of(target));
                cells.extend(columns.map(|target| CellId { toolchain, target }));
            }
        }

        let alike = index
            .conditions_in_use()
            .filter(|own| is_like(finding, own.attributes.lang, own.attributes.model));
        let able: HashSet<ToolchainId> = alike
            .map(|own| own.cell.toolchain)
            .filter(|toolchain| !described.contains(toolchain))
            .collect();
        cells.extend(
            index
                .conditions_in_use()
                .map(|own| own.cell)
                .filter(|cell| able.contains(&cell.toolchain)),
        );
        cells
    }
}

/// Whether a finding has programs of this language and model. What is not known fits anything.
fn is_like(finding: &Finding, lang: Option<Lang>, model: Option<Model>) -> bool {
    let Finding { langs, models, .. } = finding;
    lang.is_none_or(|lang| langs.is_empty() || langs.contains(&lang))
        && model.is_none_or(|model| models.is_empty() || models.contains(&model))
}
