//! Reads the runs and the sources that diagnoses need, each of them once.

use super::{ClassifiedRun, Context, RunReader, SourceSearch, known::Matcher};
use crate::{
    diagnosis::{
        self, ClueFinder, DiagnosisInput, Evidence, FeatureTable, RunEvidence, Scope, WantedRun,
    },
    findings::{Proposals, Triage},
    parallel,
    source::Source,
    watch,
};
use foldhash::HashSet;
use itertools::Itertools;
use std::{mem, ops::Deref, sync::Arc};

/// A thread reads about so many runs before it takes more.
const RUNS_OF_A_SHARE: usize = 200;

/// Proposes diagnoses. It keeps what it has read of runs and sources, so that each is read once.
pub struct Diagnoser {
    reader: RunReader,
    evidence: Evidence,
    matcher: Matcher,
}

impl AsRef<Triage> for Triage {
    fn as_ref(&self) -> &Triage {
        self
    }
}

impl AsRef<Triage> for super::Campaign {
    fn as_ref(&self) -> &Triage {
        &self.triage
    }
}

impl Diagnoser {
    pub fn new(context: Arc<Context>) -> Self {
        Self {
            reader: RunReader::new(context),
            evidence: Evidence::default(),
            matcher: Matcher::default(),
        }
    }

    /// What was read under other settings is read again.
    pub fn use_context(&mut self, context: &Arc<Context>) {
        if !Arc::ptr_eq(context, &self.reader.context) {
            *self = Self::new(context.clone());
        }
    }

    /// `hold` gives a hold on the campaign, which is let go before any file is read.
    pub fn propose<T: Deref<Target: AsRef<Triage>>>(&mut self, hold: impl Fn() -> T) -> Proposals {
        let context = self.reader.context.clone();
        let mut undecided = HashSet::default();

        let mut proposals = loop {
            let input = self.study(&hold, Scope::Findings, &undecided);
            let proposals = diagnosis::propose(context.knowledge(), &input, &self.evidence);

            let more = input.undecided_findings(&proposals);
            if more.is_empty() {
                self.evidence.keep_only_for(&input, Scope::Findings);
                break proposals;
            }
            undecided.extend(more);
        };

        if !self.reader.context.known_bugs().is_empty() {
            let unmatched = Matcher::gather(hold().as_ref());
            self.matcher
                .add_matches(&unmatched, &mut proposals, &mut self.reader);
        }
        proposals
    }

    /// It goes by the diagnoses that the findings have now.
    pub fn feature_table<T: Deref<Target: AsRef<Triage>>>(
        &mut self,
        hold: impl Fn() -> T,
    ) -> FeatureTable {
        let input = self.study(hold, Scope::AllPrograms, &HashSet::default());
        self.evidence.keep_only_for(&input, Scope::AllPrograms);
        diagnosis::feature_table(self.reader.context.knowledge(), &input, &self.evidence)
    }

    fn study<T: Deref<Target: AsRef<Triage>>>(
        &mut self,
        hold: impl Fn() -> T,
        scope: Scope,
        undecided: &HashSet<String>,
    ) -> DiagnosisInput {
        let context = self.reader.context.clone();

        loop {
            let knew_some_programs = self.evidence.knows_some_programs();
            let input = DiagnosisInput::gather(
                hold().as_ref(),
                context.knowledge(),
                &mut self.evidence,
                scope,
                undecided,
            );
            self.read(&input);

            // The first source that is found makes the other programs worth a look.
            if self.evidence.knows_some_programs() == knew_some_programs
                || scope == Scope::AllPrograms
            {
                return input;
            }
        }
    }

    /// A run that cannot be read gives no evidence, and is asked for again next time.
    fn read(&mut self, input: &DiagnosisInput) {
        let context = &self.reader.context;
        let shares = shares_of(&input.questions);

        let answers = parallel::map_shares(&shares, |share| answer_all(share, context));
        for answer in answers.into_iter().flatten() {
            self.evidence.add(answer);
        }
    }
}

/// Divides the questions into shares for the threads. A file that can only be read from its start
/// is never divided, so that it is read once.
fn shares_of(questions: &[WantedRun]) -> Vec<Vec<&WantedRun>> {
    let mut shares = Vec::new();
    let mut share = Vec::<&WantedRun>::new();

    let by_file = questions
        .iter()
        .into_group_map_by(|question| &question.run.file);
    for (file, of_file) in by_file {
        let is_packed = watch::is_packed(file);
        for (number, question) in of_file.into_iter().enumerate() {
            let is_in_document = question.run.position.bytes.is_empty();
            let may_divide_here = number == 0 || !(is_packed || is_in_document);
            if may_divide_here && share.len() >= RUNS_OF_A_SHARE {
                shares.push(mem::take(&mut share));
            }
            share.push(question);
        }
    }

    shares.push(share);
    shares
}

fn answer_all(questions: &[&WantedRun], context: &Arc<Context>) -> Vec<RunEvidence> {
    let references = questions.iter().map(|question| &question.run).collect_vec();

    let mut finder = ClueFinder::new(context.knowledge(), &context.rules);
    let mut answers = Vec::new();
    RunReader::new(context.clone()).fetch_classified(&references, |number, classified| {
        if let Ok(classified) = classified {
            answers.push(answer(questions[number], &classified, context, &mut finder));
        }
    });
    answers
}

fn answer(
    question: &WantedRun,
    classified: &ClassifiedRun,
    context: &Context,
    finder: &mut ClueFinder,
) -> RunEvidence {
    let ClassifiedRun { run, trace } = classified;

    let mut source = None;
    if question.wants_source() {
        let search = SourceSearch::new(run, &question.run.file, context);
        source = search.find_main();

        // A header may define the macro that a condition asks for.
        let has_condition =
            |source: &Source| regex::bytes::regex!(r"#[ \t]*if").is_match(&source.main.bytes);
        if source.as_ref().is_some_and(has_condition) {
            source = search.load().ok().or(source);
        }
    }

    question.answer(run, trace, source.as_ref(), finder)
}
