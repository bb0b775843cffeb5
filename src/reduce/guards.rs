//! The conditions that keep a candidate a valid program. Each is one that the original meets.

use super::{ReduceRequest, candidate::Candidate, checker::CandidateChecker, commands};
use crate::{
    campaign::Job,
    model::{HOST, Lang, Run, VerdictLine},
    signature::Kind,
    site,
    source::{Source, SourceFile},
    text,
    toolchain::{self, Argument, Compiler, FlagEdit, FlagRole},
    trial::{OriginalFailure, Trial, TrialChange, TrialHandle, Verdict},
};
use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use std::sync::Arc;

/// One condition, which takes one trial.
#[derive(Clone)]
pub enum Guard {
    /// With these flags too.
    FrontEnd(String),
    /// For a program whose directives are what the front end refuses.
    FrontEndWithoutDirectives,
    /// With the name of its driver.
    SecondCompiler(String),
    /// A link error must not become the program's own.
    LinksOnHost,
    Reference(Reference),
    /// As a serial program, after these changes.
    Sanitizers {
        changes: Vec<TrialChange>,
        poisons_unset: bool,
    },
    Offloads,
    Script(String),
}

/// A way to build and run the program in which it is right.
#[derive(Clone)]
pub enum Reference {
    Host,
    WithoutFlag(Argument),
    Unoptimised,
    WithoutDirectives,
    Toolchain(Box<Job>),
    Command(String),
}

/// The guards of a reduction.
#[derive(Default)]
pub struct ChosenGuards {
    /// The cheapest first.
    pub guards: Vec<Guard>,
    /// What those that the original does not meet have found wrong with it.
    pub doubts: Vec<String>,
}

struct Chooser<'a> {
    checker: &'a CandidateChecker,
    original: &'a Candidate,
    doubts: Vec<String>,
    sanitizer_error: Option<String>,
}

pub fn choose(
    request: &ReduceRequest,
    checker: &CandidateChecker,
    original: &Candidate,
) -> Result<ChosenGuards> {
    let trial = &checker.trial;
    let validity = &compiler_of(trial).validity;
    let for_lang = |flags: &IndexMap<Lang, String>| flags.get(&trial.lang()).cloned();
    let strict = for_lang(&validity.strict).unwrap_or_default();
    let unset = for_lang(&validity.unset).unwrap_or_default();

    let mut chooser = Chooser {
        checker,
        original,
        doubts: Vec::new(),
        sanitizer_error: None,
    };
    let mut guards = Vec::new();
    let runs = trial.run.commands.run.is_some();

    // The build with sanitizers is strict too, which saves a call of the compiler.
    let mut sanitizers = None;
    if runs {
        let strictest = with_sanitizers(request, trial, &format!("{unset} {strict}"));
        sanitizers = chooser.first_met(strictest)?;
    }
    if sanitizers.is_none() {
        guards.extend(chooser.first_met([
            Guard::FrontEnd(strict),
            Guard::FrontEnd(String::new()),
            Guard::FrontEndWithoutDirectives,
        ])?);
    }
    guards.extend(chooser.first_met(second_compilers(trial))?);
    if checker.fails_to_link() {
        guards.extend(chooser.first_met([Guard::LinksOnHost])?);
    }

    if runs {
        if sanitizers.is_none() {
            let weaker = [unset.as_str(), ""].map(|flags| with_sanitizers(request, trial, flags));
            sanitizers = chooser.first_met(weaker.into_iter().flatten())?;
        }
        if sanitizers.is_none() {
            chooser.heed_sanitizers(request)?;
        }

        let references = references(request, original).into_iter();
        let reference = chooser.first_met(references.map(Guard::Reference))?;
        if reference.is_none()
            && (checker.signature.kind == Kind::Symptom || request.options.reference.is_some())
        {
            bail!(why_no_reference(request));
        }
        guards.extend(reference);
        guards.extend(sanitizers);
        if !trial.run.on_host() {
            guards.extend(chooser.first_met([Guard::Offloads])?);
        }
    }

    if let Some(script) = &request.options.test {
        let path = script
            .canonicalize()
            .with_context(|| format!("cannot open {}", script.display()))?;
        let guard = chooser.first_met([Guard::Script(path.to_string_lossy().into())])?;
        guards.push(guard.with_context(|| {
            format!("{} does not succeed for the original program. It may write only into its working folder", script.display())
        })?);
    }
    Ok(ChosenGuards {
        guards,
        doubts: chooser.doubts,
    })
}

impl Chooser<'_> {
    /// A guard that does not apply to the build is not met.
    fn first_met(&mut self, guards: impl IntoIterator<Item = Guard>) -> Result<Option<Guard>> {
        for guard in guards {
            let Ok(trial) = guard.trial(self.checker, self.original) else {
                continue;
            };
            let handle = self.checker.submit(trial);
            let is_met = guard.is_met(self.checker, &handle)?;
            tracing::debug!(guard = guard.describe(), is_met, "tried on the original");
            if is_met {
                return Ok(Some(guard));
            }

            // A guard that fails is evidence about the original.
            let conclusion = self.checker.finish(&handle, &OriginalFailure::default())?;
            match (&guard, &conclusion.signature) {
                (Guard::Sanitizers { .. }, _) => {
                    self.sanitizer_error =
                        toolchain::sanitizer_error(&conclusion.run.observation.stderr)
                            .map(Into::into);
                }
                (Guard::SecondCompiler(driver), Some(signature))
                    if conclusion.obstacle.is_none() =>
                {
                    let doubt =
                        format!("{driver} does not accept the original: {}", signature.title);
                    self.doubts.push(doubt);
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// A program with directives may be legal only with them, so there a sanitizer proves less.
    fn heed_sanitizers(&mut self, request: &ReduceRequest) -> Result<()> {
        let Some(error) = &self.sanitizer_error else {
            return Ok(());
        };

        let has_directives = self.original.has_directives();
        ensure!(
            has_directives || request.options.reference.is_some(),
            "the program itself is at fault, and not the compiler: a sanitizer says \"{error}\". To reduce it all the same, give --reference"
        );
        self.doubts.push(format!(
            "the original may itself be at fault: as a serial program, a sanitizer says \"{error}\""
        ));
        Ok(())
    }
}

fn compiler_of(trial: &Trial) -> &'static Compiler {
    toolchain::front_end_of(&toolchain::of(&trial.run.platform).compiler, trial.lang())
}

/// None if we know no sanitizers of its compiler.
fn with_sanitizers(request: &ReduceRequest, trial: &Trial, more_flags: &str) -> Option<Guard> {
    // The flags that change the code are left out, since one of them may be what makes it fail.
    let edits = [
        FlagEdit::RemoveAll(FlagRole::Optimisation),
        FlagEdit::RemoveAll(FlagRole::FastMath),
        FlagEdit::WithoutDirectives,
    ];
    let mut changes = Vec::from(edits.map(TrialChange::Flags));

    changes.extend(trial.sanitizer_changes(request.context.knowledge()).ok()?);
    changes.push(TrialChange::Flags(FlagEdit::Add(more_flags.into())));
    Some(Guard::Sanitizers {
        changes,
        poisons_unset: !more_flags.trim().is_empty(),
    })
}

/// One driver of each other compiler on `PATH`: the plain one, or else that of the newest release.
fn second_compilers(trial: &Trial) -> Vec<Guard> {
    let paths = site::drivers_on_path();
    let mut names: Vec<&str> = paths
        .iter()
        .filter_map(|path| path.file_name()?.to_str())
        .collect();
    names.retain(|name| toolchain::language_of_driver(name) == Some(trial.lang()));
    names.sort_by(|a, b| {
        a.contains(char::is_numeric)
            .cmp(&b.contains(char::is_numeric))
            .then(crate::model::compare_releases(b, a))
    });

    let mut compilers = vec![toolchain::of(&trial.run.platform).compiler];
    let mut guards = Vec::new();
    for name in names {
        let compiler = toolchain::compiler_of_driver(name);
        if !compilers.contains(&compiler) && !toolchain::is_wrapper(name) {
            compilers.push(compiler);
            guards.push(Guard::SecondCompiler(name.into()));
        }
    }
    guards
}

/// The nearest to the failing build first.
fn references(request: &ReduceRequest, original: &Candidate) -> Vec<Reference> {
    if let Some(command) = &request.options.reference {
        return vec![Reference::Command(command.clone())];
    }

    let mut references = Vec::new();
    if !request.job.trial.run.on_host() {
        references.push(Reference::Host);
    }

    let changes_code = |flag: &Argument| {
        flag.is(FlagRole::ChangesCode) && !flag.is_about_directives() && !flag.is(FlagRole::Offload)
    };
    let flags = commands::flags(&original.build).into_iter();
    references.extend(flags.filter(changes_code).map(Reference::WithoutFlag));
    references.extend([Reference::Unoptimised, Reference::WithoutDirectives]);
    let others = request.passing.iter().cloned().map(Box::new);
    references.extend(others.map(Reference::Toolchain));
    references
}

fn why_no_reference(request: &ReduceRequest) -> &'static str {
    if request.options.reference.is_some() {
        return "the command of --reference does not succeed for the original program";
    }
    "it has no reference: it also fails with offloading off, at -O0, without each flag and without its directives, and no other toolchain passes here. \
     Any program that is simply wrong would then count as this failure. Give --reference a command that succeeds while the program is right"
}

impl Guard {
    /// It fails if the guard does not apply to the candidate's build.
    pub fn trial(&self, checker: &CandidateChecker, candidate: &Candidate) -> Result<Trial> {
        use TrialChange::{BeforeRun, Flags, OnHost};

        let plain = checker.trial_for(candidate)?;
        let compiler = compiler_of(&plain);
        let build = &candidate.build;

        match self {
            Self::FrontEnd(flags) => front_end(plain, commands::front_end(build, compiler, flags)),
            Self::FrontEndWithoutDirectives => {
                let serial = FlagEdit::WithoutDirectives.apply(build)?;
                front_end(plain, commands::front_end(&serial, compiler, ""))
            }
            Self::SecondCompiler(driver) => {
                let other = commands::other_front_end(build, driver, plain.lang());
                front_end(plain, other)
            }
            Self::Script(path) => users_command(plain, &text::quote(path), checker),
            Self::Reference(Reference::Command(command)) => users_command(plain, command, checker),
            Self::Reference(Reference::Toolchain(other)) => {
                other.trial.with([with_every_file(&plain.source, checker)])
            }
            Self::LinksOnHost | Self::Reference(Reference::Host) => plain.with([OnHost]),
            Self::Reference(Reference::WithoutFlag(flag)) => {
                plain.with([Flags(FlagEdit::Remove(flag.text.clone()))])
            }
            Self::Reference(Reference::Unoptimised) => plain.with([Flags(FlagEdit::Unoptimised)]),
            Self::Reference(Reference::WithoutDirectives) => {
                let runtime = FlagEdit::Add(compiler.validity.runtime.clone());
                plain.with([OnHost, Flags(FlagEdit::WithoutDirectives), Flags(runtime)])
            }
            Self::Sanitizers { changes, .. } => {
                // Sanitizers slow a program down.
                let mut trial = plain.with(changes.clone())?;
                trial.run.commands.run_seconds =
                    trial.run.commands.run_seconds.map(|seconds| 2 * seconds);
                Ok(trial)
            }
            Self::Offloads => {
                let variables = toolchain::trace_variables();
                plain.with([BeforeRun(format!("export {variables}"))])
            }
        }
    }

    /// It waits for the guard's trial.
    pub fn is_met(&self, checker: &CandidateChecker, handle: &TrialHandle) -> Result<bool> {
        let mut demands = OriginalFailure::default();
        demands.failed_to_build = handle.trial.run.commands.run.is_none();
        demands.printed_verdict = checker.original.printed_verdict
            && !matches!(
                self,
                Self::Script(_) | Self::Reference(Reference::Command(_))
            );

        let conclusion = checker.finish(handle, &demands)?;
        if let Self::Offloads = self
            && let Some(seen) = handle.job.observation()
        {
            return Ok(seen.shows_launch);
        }

        // A program that says "device" wherever it runs could later pass for fixed on the host.
        let run: &Run = &conclusion.run;
        let has_lost_probe =
            VerdictLine::of(run).on_device && run.on_host() && !checker.trial.run.on_host();
        Ok(conclusion.verdict == Verdict::Passed && !has_lost_probe)
    }

    /// For people.
    pub fn describe(&self) -> String {
        match self {
            Self::FrontEnd(flags) if flags.is_empty() => "the front end accepts it".into(),
            Self::FrontEnd(_) => "the front end accepts it, with no implicit declarations".into(),
            Self::FrontEndWithoutDirectives => {
                "the front end accepts it without its directives".into()
            }
            Self::SecondCompiler(driver) => format!("{driver} accepts it too"),
            Self::LinksOnHost => "it links with offloading off".into(),
            Self::Reference(Reference::Host) => "it passes with offloading off".into(),
            Self::Reference(Reference::WithoutFlag(flag)) => {
                format!("it passes without {}", flag.written())
            }
            Self::Reference(Reference::Unoptimised) => "it passes at -O0".into(),
            Self::Reference(Reference::WithoutDirectives) => {
                "it passes without its directives".into()
            }
            Self::Reference(Reference::Toolchain(job)) => format!("it passes with {}", job.label()),
            Self::Reference(Reference::Command(command)) => format!("`{command}` succeeds"),
            Self::Sanitizers {
                poisons_unset: false,
                ..
            } => "it passes as a serial program with sanitizers".into(),
            Self::Sanitizers { .. } => {
                "it passes as a serial program with sanitizers, and with unset values poisoned"
                    .into()
            }
            Self::Offloads => "it still starts a kernel on the GPU".into(),
            Self::Script(path) => format!("{} succeeds", text::base_name(path)),
        }
    }
}

/// A front end makes no code for any GPU, so it is judged as a build for the host.
fn front_end(mut trial: Trial, build: Option<String>) -> Result<Trial> {
    trial.run.platform.gpu = Some(HOST.into());
    let build = build.context("it compiles nothing")?;
    trial.with([TrialChange::Build(build), TrialChange::BuildOnly])
}

/// Only the command's exit status counts, whatever it prints.
fn users_command(mut trial: Trial, command: &str, checker: &CandidateChecker) -> Result<Trial> {
    let run = &mut trial.run;
    run.platform.gpu = Some(HOST.into());
    run.program = Default::default();
    run.commands.run = Some(format!("exec >/dev/null 2>&1; {command}"));
    run.commands.run_seconds = Some(trial.limits.for_commands(&run.commands).build_seconds);

    let files = with_every_file(&trial.source, checker);
    trial.with([files, TrialChange::Build("true".into())])
}

/// Commands that are not ours to edit find each of the original's files, if only empty.
fn with_every_file(candidate: &Source, checker: &CandidateChecker) -> TrialChange {
    let mut source = candidate.clone();
    for file in checker.trial.source.files() {
        if candidate.files().all(|kept| kept.name != file.name) {
            let name = file.name.clone();
            source.others.push(SourceFile::new(name, Vec::new()));
        }
    }
    TrialChange::Files(Arc::new(source))
}
