//! Fetches the runs that the index points to.

use super::{Context, Source};
use crate::{
    campaign::{Lookup, Lookups, Pick},
    formats::Shape,
    marks::Anchor,
    model::{Outcome, Run, Stage},
    signature::{
        Classifier,
        mask::{self, Names},
    },
    text,
    watch::Fetcher,
};
use foldhash::HashMap;
use itertools::Itertools;
use std::{path::PathBuf, sync::Arc, time::SystemTime};

pub struct Texts {
    pub context: Arc<Context>,
    fetcher: Fetcher,
    /// The report that was read last: it can only be read whole.
    document: Option<Document>,
}

struct Document {
    path: PathBuf,
    modified: SystemTime,
    runs: Vec<(u32, Run)>,
}

impl Texts {
    pub fn new(context: Arc<Context>) -> Self {
        Self {
            context,
            fetcher: Fetcher::default(),
            document: None,
        }
    }

    /// Calls `take` with the position of each pick and its run, in no particular order.
    pub fn fetch(&mut self, picks: &[&Pick], take: &mut dyn FnMut(usize, Result<Run, String>)) {
        let context = self.context.clone();
        let mut judge = Classifier::new(&context.rules);
        for (file, numbers) in (0..picks.len()).into_group_map_by(|&number| &picks[number].file) {
            let reader = context.formats.reader(file);
            let mut waiting: HashMap<u64, Vec<usize>> = numbers
                .into_iter()
                .into_group_map_by(|&number| picks[number].offset)
                .into_iter()
                .collect();
            let offsets = waiting.keys().copied().sorted().collect_vec();
            let mut found = |offset: u64, runs: &[Run]| {
                for number in waiting.remove(&offset).unwrap_or_default() {
                    let pick = picks[number];
                    let is_it = |run: &&Run| {
                        run.program == pick.program && run.toolchain().key() == pick.toolchain.key()
                    };
                    let run = runs
                        .get(usize::from(pick.part))
                        .filter(is_it)
                        .filter(|run| {
                            let judgement = judge.judge(run);
                            judgement.outcome() == pick.outcome
                                && judgement.signature().map(|now| &now.id)
                                    == pick.signature.as_ref().map(|then| &then.id)
                        });
                    let mut run = run
                        .cloned()
                        .ok_or_else(|| format!("{} has changed since it was read", file.display()));
                    run.iter_mut().for_each(|run| reader.finish(run));
                    take(number, run);
                }
            };
            let result = if reader.shape() == Ok(Shape::Lines) {
                self.fetcher.lines(file, &offsets, &mut |offset, line| {
                    let mut runs = Vec::new();
                    reader
                        .line(line, &mut Default::default(), &mut |run| {
                            runs.push(run.clone())
                        })
                        .ok();
                    found(offset, &runs);
                })
            } else {
                std::fs::metadata(&**file)
                    .and_then(|facts| facts.modified())
                    .map(|modified| {
                        self.document
                            .take_if(|kept| (&kept.path, kept.modified) != (file, modified));
                        let Document { runs, .. } = self.document.get_or_insert_with(|| Document {
                            path: file.to_path_buf(),
                            modified,
                            runs: reader.document().unwrap_or_default(),
                        });
                        offsets.iter().for_each(|&offset| {
                            found(
                                offset,
                                runs.get(offset as usize)
                                    .map_or(&[], |(_, run)| std::slice::from_ref(run)),
                            )
                        });
                    })
            };
            if let Err(error) = result {
                waiting
                    .into_values()
                    .flatten()
                    .for_each(|number| take(number, Err(format!("{}: {error}", file.display()))));
            }
        }
    }

    pub fn look_up(&mut self, wanted: Vec<Lookup>) -> Lookups {
        let mut answers = Lookups::default();
        let mut picks = Vec::new();
        for lookup in &wanted {
            match lookup {
                Lookup::Source { program, run } => {
                    answers.sources.insert((*program, run.side), None);
                    picks.push((run, lookup));
                }
                Lookup::Relocation { key, anchor, runs } => {
                    answers.relocations.insert(
                        key.clone(),
                        Vec::from_iter(key.2.is_none().then(|| self.reread(anchor)).flatten()),
                    );
                    picks.extend(runs.iter().map(|run| (run, lookup)));
                }
            }
        }
        let context = self.context.clone();
        self.fetch(
            &picks.iter().map(|(pick, _)| *pick).collect_vec(),
            &mut |number, run| match (picks[number], run) {
                ((pick, Lookup::Source { program, .. }), Ok(run)) => {
                    answers.sources.insert(
                        (*program, pick.side),
                        Source::content(&run, &pick.file, context.source_root())
                            .ok()
                            .map(text::sha256),
                    );
                }
                ((pick, Lookup::Relocation { key, anchor, .. }), Ok(run))
                    if still_prints(&run, pick, anchor) =>
                {
                    answers
                        .relocations
                        .entry(key.clone())
                        .or_default()
                        .extend(pick.signature.iter().map(|signature| signature.id.clone()));
                }
                _ => {}
            },
        );
        answers
    }

    /// The signature that today's rules give an anchor's excerpt.
    fn reread(&self, anchor: &Anchor) -> Option<String> {
        let at_build = matches!(
            anchor.outcome,
            Outcome::Ice | Outcome::LinkError | Outcome::Rejected | Outcome::Unsupported
        );
        let run = Run {
            stage: Some(if at_build { Stage::Build } else { Stage::Run }),
            exit: Some(1),
            stderr: anchor.excerpt.clone(),
            ..Run::default()
        };
        Classifier::new(&self.context.rules)
            .judge(&run)
            .signature()
            .map(|signature| signature.id.clone())
    }
}

/// Whether a run has the anchor's line, noise aside. This does not depend on any rule.
fn still_prints(run: &Run, pick: &Pick, anchor: &Anchor) -> bool {
    if anchor.line.trim().is_empty() {
        return pick.outcome == anchor.outcome;
    }
    let wanted = mask::masked(anchor.line.trim_end_matches('…'), Names::Mask);
    let same = |line: &str| {
        mask::masked(text::clip(line, 400).trim_end_matches('…'), Names::Mask) == wanted
    };
    run.streams()
        .iter()
        .any(|log| text::clean(log).lines().any(same))
}
