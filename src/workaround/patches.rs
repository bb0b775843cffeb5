//! The candidates that change the source: single moves where the fault lies, and then combinations.

use super::{
    Cost,
    moves::{self, Move, MoveSite, Rewrite},
    search::{Proposed, WorkaroundFinder},
};
use crate::{
    lab::Specimen,
    model::{ChangeResult, FaultLine, Workaround, WorkaroundKind},
    source::{Construct, DataFlow, Patch, SourceFile},
    text, toolchain,
    trial::{Trial, TrialChange},
};
use anyhow::Result;
use itertools::Itertools;
use similar::TextDiff;
use std::sync::Arc;

/// The regions at which single moves are tried.
const MOST_REGIONS: usize = 3;

/// The search for single moves ends once it has found this many.
const ENOUGH_PATCHES: usize = 2;

const MOST_PAIRS: usize = 24;
const CONTEXT_LINES: usize = 3;

/// In columns. This much of the failure goes into a patch's comment.
const LONGEST_TITLE: usize = 60;

/// Knows the rewrites that could be made, and makes candidates of them.
pub struct PatchPlanner<'f> {
    specimen: &'f Specimen,
    /// Those of the files that the fault lies in, the likeliest first.
    steps: Vec<Step<'f>>,
}

/// One move at one place.
#[derive(Clone)]
struct Step<'f> {
    of_move: &'static Move,
    rewrite: Rewrite<'f>,
    /// The place of its region among those that the fault may lie in. None for any other region.
    suspicion: Option<usize>,
}

impl<'f> PatchPlanner<'f> {
    pub fn new(specimen: &'f Specimen, locations: &[FaultLine], hints: &[Workaround]) -> Self {
        let main = &specimen.trial.source.main.name;
        let has_fault = |flow: &&Arc<DataFlow>| {
            locations.iter().any(|own| own.file == flow.file.name)
                || (locations.is_empty() && flow.file.name == *main)
        };

        let mut sites = Vec::new();
        for flow in specimen.flows.iter().filter(has_fault) {
            sites.extend(flow.regions().map(|region| MoveSite {
                flow,
                region,
                source: &specimen.trial.source,
                lang: specimen.trial.lang(),
                compiler: toolchain::front_end_of(
                    &specimen.toolchain().compiler,
                    specimen.trial.lang(),
                ),
            }));
        }
        let distance = |site: &MoveSite| {
            locations
                .iter()
                .position(|own| leads_to(site.flow, site.region, own))
        };
        sites.sort_by_key(|site| distance(site).unwrap_or(usize::MAX));
        let located = sites.iter().filter(|site| distance(site).is_some()).count();
        let suspected = if located == 0 {
            MOST_REGIONS
        } else {
            located.min(MOST_REGIONS)
        };

        let mut steps = Vec::new();
        for (rank, site) in sites.iter().enumerate() {
            for of_move in moves::all() {
                let suspicion = (rank < suspected).then_some(rank);
                steps.extend((of_move.rewrites)(site).into_iter().map(|rewrite| Step {
                    of_move,
                    rewrite,
                    suspicion,
                }));
            }
        }

        let is_hinted = |step: &Step| {
            hints
                .iter()
                .flat_map(|hint| &hint.moves)
                .any(|name| name == step.of_move.name)
        };
        steps.sort_by_key(|step| {
            (
                step.suspicion.unwrap_or(usize::MAX),
                !is_hinted(step),
                step.of_move.cost,
            )
        });

        // Several regions may call the same routine.
        let steps = steps
            .into_iter()
            .unique_by(|step| (step.rewrite.position, step.rewrite.summary.clone()))
            .collect();
        Self { specimen, steps }
    }

    /// Returns whether one works.
    pub fn try_single_moves(&self, finder: &mut WorkaroundFinder) -> Result<bool> {
        let title = finder.lab.request.title.clone();
        let singles = self
            .suspected()
            .filter_map(|step| self.propose(&[step], &title))
            .collect_vec();
        if singles.is_empty() || !self.fails_when_copied(finder)? {
            return Ok(false);
        }

        let mut found = 0;
        let mut waiting = singles.into_iter().peekable();
        while let Some(proposed) = waiting.next() {
            // A patch that costs nothing leaves no need for one that does.
            if found == ENOUGH_PATCHES || (found > 0 && proposed.cost == Cost::MuchSpeed) {
                break;
            }

            if let Some(next) = waiting.peek() {
                finder.lab.start_early(&next.trial);
            }
            found += usize::from(finder.offer(proposed)?);
        }
        Ok(found > 0)
    }

    /// Tries each move at all its places, since the bug may be met in several. Then it tries pairs of moves.
    pub fn try_combinations(&self, finder: &mut WorkaroundFinder) -> Result<()> {
        if self.steps.is_empty() || !self.fails_when_copied(finder)? {
            return Ok(());
        }

        for of_move in moves::all().filter(|own| own.cost != Cost::LastResort) {
            let everywhere = self
                .steps
                .iter()
                .filter(|step| step.of_move.name == of_move.name)
                .collect_vec();
            if everywhere.len() > 1 && self.offer_fewest(finder, everywhere)? {
                return Ok(());
            }
        }

        // A move that has changed the failure has touched its cause, so its pairs come first.
        let has_changed_failure =
            |step: &Step| {
                let summary = summary_of(&[step]);
                finder.lab.record.iter().any(|tried| {
                    tried.change == summary && tried.result != ChangeResult::SameFailure
                })
            };
        let likeliest = self
            .suspected()
            .sorted_by_key(|step| !has_changed_failure(step))
            .collect_vec();
        let pairs = likeliest
            .into_iter()
            .array_combinations::<2>()
            .filter(|pair| joined(pair).is_some());

        for pair in pairs.take(MOST_PAIRS) {
            if let Some(proposed) = self.propose(&pair, &finder.lab.request.title)
                && finder.offer(proposed)?
            {
                break;
            }
        }
        Ok(())
    }

    pub fn try_last_resort(&self, finder: &mut WorkaroundFinder) -> Result<()> {
        let steps = self
            .steps
            .iter()
            .filter(|step| step.of_move.cost == Cost::LastResort)
            .collect_vec();
        if !steps.is_empty() && self.fails_when_copied(finder)? {
            self.offer_fewest(finder, steps)?;
        }
        Ok(())
    }

    fn suspected(&self) -> impl Iterator<Item = &Step<'f>> {
        self.steps
            .iter()
            .filter(|step| step.suspicion.is_some() && step.of_move.cost != Cost::LastResort)
    }

    /// If the steps work together, it offers as few of them as will do.
    fn offer_fewest(&self, finder: &mut WorkaroundFinder, all: Vec<&Step<'f>>) -> Result<bool> {
        let title = finder.lab.request.title.clone();
        let mut helps = |steps: &[&Step<'f>]| match self.propose(steps, &title) {
            Some(proposed) => finder.helps(&proposed.workaround.summary, &proposed.trial),
            None => Ok(false),
        };

        // Of the steps that change the same bytes, the first is taken.
        let mut needed = Vec::new();
        for step in all {
            needed.push(step);
            if joined(&needed).is_none() {
                needed.pop();
            }
        }
        if !helps(&needed)? {
            return Ok(false);
        }

        for position in (0..needed.len()).rev() {
            let spared = needed.remove(position);
            if needed.is_empty() || !helps(&needed)? {
                needed.insert(position, spared);
            }
        }
        self.propose(&needed, &title)
            .map_or(Ok(false), |proposed| finder.offer(proposed))
    }

    /// An edited program is confined, and that alone must not be why it works.
    fn fails_when_copied(&self, finder: &mut WorkaroundFinder) -> Result<bool> {
        let trial = &self.specimen.trial;
        let copy = trial.with([TrialChange::Files(trial.source.clone())])?;
        Ok(finder.lab.once("as it is, confined", &copy)?.result == ChangeResult::SameFailure)
    }

    /// None if the steps cannot all be made.
    fn propose(&self, steps: &[&Step<'f>], title: &str) -> Option<Proposed> {
        let mut patch = joined(steps)?;
        let comment = format!(
            "Works around {}: {}",
            self.specimen.toolchain(),
            text::clip(title, LONGEST_TITLE)
        );
        for position in steps.iter().map(|step| step.rewrite.position).unique() {
            patch.comment_before(position, &comment);
        }
        let patched = patch.patched()?;

        let mut workaround = Workaround::new(WorkaroundKind::Patch, summary_of(steps));
        workaround.patch = Some(unified_diff(&patch.flow.file, &patched)?);
        workaround.moves = steps
            .iter()
            .map(|step| step.of_move.name.into())
            .unique()
            .collect();

        let cost = steps.iter().map(|step| step.of_move.cost).max()?;
        Some(Proposed {
            workaround,
            cost,
            trial: with_file(&self.specimen.trial, patched)?,
        })
    }
}

/// Whether a line lies in the region, or in a procedure that the region calls.
fn leads_to(flow: &DataFlow, region: &Construct, location: &FaultLine) -> bool {
    let has_line = |bytes: &std::ops::Range<usize>| {
        (flow.line_of(bytes.start)..=flow.line_of(bytes.end)).contains(&location.line)
    };
    let reached = flow.reached_from(&region.bytes);
    let mut called = flow
        .procedures
        .iter()
        .filter(|own| reached.contains(own.name.as_str()));

    location.file == flow.file.name
        && (has_line(&region.bytes) || called.any(|own| has_line(&own.bytes)))
}

fn joined<'f>(steps: &[&Step<'f>]) -> Option<Patch<'f>> {
    let (first, rest) = steps.split_first()?;
    rest.iter()
        .try_fold(first.rewrite.patch.clone(), |patch, step| {
            patch.joined(&step.rewrite.patch)
        })
}

fn summary_of(steps: &[&Step]) -> String {
    let described = steps.iter().map(|Step { rewrite, .. }| {
        format!(
            "{} at {}",
            rewrite.summary,
            rewrite.patch.flow.location(rewrite.position)
        )
    });
    text::first_few(&described.collect_vec())
}

fn with_file(trial: &Trial, patched: SourceFile) -> Option<Trial> {
    let mut source = (*trial.source).clone();
    for file in [&mut source.main].into_iter().chain(&mut source.others) {
        if file.name == patched.name {
            file.clone_from(&patched);
        }
    }

    trial.with([TrialChange::Files(Arc::new(source))]).ok()
}

/// For `patch -p1`. A diff is text, so it does without its context if that is not UTF-8.
fn unified_diff(old: &SourceFile, new: &SourceFile) -> Option<String> {
    let [old_text, new_text] = [old.text(), new.text()];
    let diff = TextDiff::from_lines(old_text.as_ref(), new_text.as_ref());

    // `patch` takes a name with a blank in it only if a tab ends it.
    let end = if old.name.contains(' ') { "\t" } else { "" };
    let [before, after] = ["a", "b"].map(|side| format!("{side}/{}{end}", old.name));

    [CONTEXT_LINES, 0]
        .into_iter()
        .map(|radius| {
            diff.unified_diff()
                .context_radius(radius)
                .header(&before, &after)
                .to_string()
        })
        .find(|text| !text.contains(char::REPLACEMENT_CHARACTER))
}
