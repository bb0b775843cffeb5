//! Reads the runs and the sources that diagnoses need, each of them once.

use super::{Context, RunReader, SourceSearch, known::Matcher};
use crate::{
    diagnosis::{self, DiagnosisInput, Evidence, FeatureTable, RunEvidence, Scope, WantedRun},
    findings::{Proposals, Triage},
    model::Run,
    signature::Classifier,
    source::Source,
};
use itertools::Itertools;
use std::{
    ops::Deref,
    sync::{
        Arc,
        mpsc::{self, Receiver, TrySendError},
    },
    thread,
};

/// How many runs may wait for the helper thread. Further ones are answered by the thread that reads.
const LONGEST_QUEUE: usize = 16;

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
        let input = self.study(&hold, Scope::Findings);
        let mut proposals =
            diagnosis::propose(self.reader.context.knowledge(), &input, &self.evidence);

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
        let input = self.study(hold, Scope::AllPrograms);
        diagnosis::feature_table(self.reader.context.knowledge(), &input, &self.evidence)
    }

    fn study<T: Deref<Target: AsRef<Triage>>>(
        &mut self,
        hold: impl Fn() -> T,
        scope: Scope,
    ) -> DiagnosisInput {
        let context = self.reader.context.clone();

        loop {
            let knew_some_programs = self.evidence.knows_some_programs();
            let input = DiagnosisInput::gather(
                hold().as_ref(),
                context.knowledge(),
                &mut self.evidence,
                scope,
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
        let questions = &input.questions;
        if questions.is_empty() {
            return;
        }

        let context = self.reader.context.clone();
        let references = questions.iter().map(|question| &question.run).collect_vec();
        let mut classifier = Classifier::new(&context.rules);
        let (queue, waiting) = mpsc::sync_channel(LONGEST_QUEUE);

        thread::scope(|scope| {
            // A login node may refuse the thread. Then the queue takes nothing.
            let helper =
                thread::Builder::new().spawn_scoped(scope, || answer_all(waiting, &context));

            self.reader.fetch(&references, |number, run| {
                let Ok(run) = run else {
                    return;
                };

                let question = &questions[number];
                if let Err(TrySendError::Full(fetched) | TrySendError::Disconnected(fetched)) =
                    queue.try_send(Fetched { question, run })
                {
                    self.evidence.add(fetched.answer(&context, &mut classifier));
                }
            });
            drop(queue);

            if let Ok(helper) = helper {
                for answer in helper.join().expect("answering does not panic") {
                    self.evidence.add(answer);
                }
            }
        });
    }
}

/// A question, with the run that it asked for.
struct Fetched<'q> {
    question: &'q WantedRun,
    run: Run,
}

impl Fetched<'_> {
    fn answer(self, context: &Context, classifier: &mut Classifier) -> RunEvidence {
        let Self { question, run } = self;

        let mut source = None;
        if question.wants_source() {
            let search = SourceSearch::new(&run, &question.run.file, context);
            source = search.find_main();

            // A header may define the macro that a condition asks for.
            let has_condition =
                |source: &Source| regex::bytes::regex!(r"#[ \t]*if").is_match(&source.main.bytes);
            if source.as_ref().is_some_and(has_condition) {
                source = search.load().ok().or(source);
            }
        }

        question.answer(&run, source.as_ref(), context.knowledge(), classifier)
    }
}

fn answer_all(waiting: Receiver<Fetched>, context: &Context) -> Vec<RunEvidence> {
    let mut classifier = Classifier::new(&context.rules);
    waiting
        .into_iter()
        .map(|fetched| fetched.answer(context, &mut classifier))
        .collect()
}
