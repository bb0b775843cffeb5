//! Answers the lookups that `findings` asks for, from the text of runs and their sources.

use super::{Context, RunReader, SourceSearch};
use crate::{
    findings::{Lookup, Lookups, RunFacts},
    index::RunRef,
    marks::Anchor,
    model::{Run, Stage},
    signature::{
        Classifier, LONGEST_SHOWN_LINE,
        mask::{self, QuotedNames},
    },
    text,
    toolchain::{self, FlagRole},
    watch,
};

const FINGERPRINT_LENGTH: usize = 12;

impl RunReader {
    pub fn look_up(&mut self, wanted: &[Lookup]) -> Lookups {
        let context = self.context.clone();
        let mut answers = Lookups::default();

        // Every question gets an answer, even if its runs cannot be read, or it is asked for ever.
        let mut references = Vec::new();
        let mut questions = Vec::new();
        for lookup in wanted {
            match lookup {
                Lookup::Source { key, run } => {
                    answers.sources.insert(*key, None);
                    references.push(&**run);
                }
                Lookup::RunFacts { key, run } => {
                    answers.runs.insert(*key, None);
                    references.push(&**run);
                }
                Lookup::Relocation { key, anchor, runs } => {
                    let signatures = answers.relocations.entry(key.clone()).or_default();
                    if key.program.is_none() {
                        signatures.extend(signature_of_excerpt(anchor, &context));
                    }
                    references.extend(runs);
                }
            }
            questions.resize(references.len(), lookup);
        }

        self.fetch(&references, |number, run| {
            if let Ok(run) = run {
                let reference = references[number];
                answer(questions[number], reference, &run, &context, &mut answers);
            }
        });
        answers
    }
}

fn answer(
    lookup: &Lookup,
    reference: &RunRef,
    run: &Run,
    context: &Context,
    answers: &mut Lookups,
) {
    match lookup {
        Lookup::Source { key, .. } => {
            let search = SourceSearch::new(run, &reference.file, context);
            if let Some(path) = search.expected_path() {
                context.source_watch.add(*key, path);
            }
            answers.sources.insert(*key, search.digest());
        }
        Lookup::RunFacts { key, .. } => {
            let facts = RunFacts {
                fingerprint: fingerprint(run, reference, context),
                flags: run.commands.build.as_deref().map(flags_of),
            };
            answers.runs.insert(*key, Some(facts));
        }
        Lookup::Relocation { key, anchor, .. } => {
            if still_prints(run, reference, anchor) {
                let signatures = answers.relocations.entry(key.clone()).or_default();
                signatures.extend(reference.signature_id().map(Into::into));
            }
        }
    }
}

/// It stays the same if the results move together with their state folder, or are packed.
pub(super) fn fingerprint(run: &Run, reference: &RunRef, context: &Context) -> String {
    let file = watch::real_path(&reference.file);
    let top = watch::real_path(&context.state.path).with_file_name("");
    let path = file.strip_prefix(top).unwrap_or(&file).to_string_lossy();
    let path = path.trim_end_matches(".gz").trim_end_matches(".xz");

    let seen = &run.observation;
    let place = format!(
        "{path}:{}:{}",
        reference.position.line, reference.position.part
    );
    let digest = text::sha256(format!(
        "{place} {:?} {:?} {}",
        seen.time,
        seen.seconds,
        run.output()
    ));
    digest[..FINGERPRINT_LENGTH].into()
}

/// The flags that can decide whether a program works. Releases differ in how they are told about the
/// device, so of those flags only a level of optimisation counts.
fn flags_of(build: &str) -> Vec<String> {
    let roles = [
        FlagRole::Optimisation,
        FlagRole::ChangesCode,
        FlagRole::Portable,
    ];

    let mut flags = Vec::new();
    for argument in toolchain::arguments_in(build) {
        if argument.is(FlagRole::Offload) {
            let levels = regex::regex!(r"-O\d").find_iter(&argument.text);
            flags.extend(levels.map(|level| format!("device {}", level.as_str())));
        } else if roles.iter().any(|&role| argument.is(role))
            && !argument.is(FlagRole::DirectiveOption)
            && !argument.text.contains('/')
        {
            flags.push(argument.text);
        }
    }
    flags.sort();
    flags.dedup();
    flags
}

/// The id of the signature that today's rules give an anchor's excerpt.
fn signature_of_excerpt(anchor: &Anchor, context: &Context) -> Option<String> {
    let stage = if anchor.outcome.is_of_build() {
        Stage::Build
    } else {
        Stage::Run
    };

    let run = Run::failing_with(stage, anchor.excerpt.clone());
    let classification = Classifier::new(&context.rules).classify(&run);
    Some(classification.signature()?.id.clone())
}

/// Whether a run has the anchor's line, noise aside. This does not depend on any rule.
fn still_prints(run: &Run, reference: &RunRef, anchor: &Anchor) -> bool {
    if anchor.line.trim().is_empty() {
        return reference.outcome == anchor.outcome;
    }

    let without_noise = |line: &str| mask::masked(line.trim_end_matches('…'), QuotedNames::Mask);
    let wanted = without_noise(&anchor.line);
    let is_wanted = |line: &str| without_noise(&text::clip(line, LONGEST_SHOWN_LINE)) == wanted;
    run.streams()
        .iter()
        .any(|log| text::clean(log).lines().any(is_wanted))
}
