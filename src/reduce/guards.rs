//! The conditions that keep a candidate a valid program. Each is one that the original meets.

use super::{Request, bench::Bench, candidate::Candidate, commands};
use crate::{
    exec::node,
    model::{Lang, Outcome, Stage},
    rerun::{Job, flags},
    signature::{Kind, Signature, VerdictLine},
    source::{Source, SourceFile},
    text::{self, OrEmpty},
    toolchain,
};
use anyhow::{Context, Result, bail, ensure};

const STRICT_C: &str = "-Werror=implicit-int -Werror=implicit-function-declaration -Werror=int-conversion -Werror=incompatible-pointer-types";

const UNSET_IN_C: &str =
    "-O1 -Werror=uninitialized -Werror=return-type -ftrivial-auto-var-init=pattern";
const UNSET_IN_FORTRAN: &str =
    "-finit-real=snan -finit-integer=-77777777 -finit-derived -Werror=return-type";

#[derive(Clone)]
pub enum Guard {
    /// With these flags too.
    FrontEnd(&'static str),
    /// For a program whose directives are what the front end refuses.
    FrontEndWithoutDirectives,
    SecondCompiler(&'static str),
    /// A link error must not become the program's own.
    LinksOnHost,
    Reference(Reference),
    /// As a serial program, with these flags too.
    Sanitizers(String),
    Offloads,
    Script(String),
}

/// A way to build and run the program in which it is right.
#[derive(Clone)]
pub enum Reference {
    Host,
    WithoutFlag(String),
    Unoptimised,
    WithoutDirectives,
    Toolchain(Box<Job>),
    Command(String),
}

/// What a guard is tried with.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub bench: &'a Bench,
    pub job: &'a Job,
}

/// The guards that the original meets, the cheapest first.
pub fn choose(
    request: &Request,
    setting: Setting,
    original: &Candidate,
    failure: &Signature,
) -> Result<Vec<Guard>> {
    let first_met = |guards: Vec<Guard>| -> Result<Option<Guard>> {
        for guard in guards {
            if guard.is_met(setting, original)? {
                return Ok(Some(guard));
            }
        }
        Ok(None)
    };

    let lang = lang_of(setting.job);
    let mut guards = Vec::new();
    let runs = setting.job.run.commands.run.is_some();

    // The build with sanitizers is strict too, which saves a call of the compiler.
    let mut sanitizers = None;
    if runs {
        let flags = format!("{} {}", unset_flags(lang), strict_flags(lang));
        sanitizers = first_met(vec![Guard::Sanitizers(flags)])?;
    }
    if sanitizers.is_none() {
        guards.extend(first_met(front_ends(lang))?);
    }
    guards.extend(first_met(second_compilers(setting.job, lang))?);

    if failure.outcome == Outcome::LinkError {
        guards.extend(first_met(vec![Guard::LinksOnHost])?);
    }

    if runs {
        let reference = first_met(references(request, original))?;
        if reference.is_none()
            && (failure.kind == Kind::Symptom || request.options.reference.is_some())
        {
            bail!(why_no_reference(request));
        }
        guards.extend(reference);

        if sanitizers.is_none() {
            sanitizers = first_met(vec![
                Guard::Sanitizers(unset_flags(lang).into()),
                Guard::Sanitizers(String::new()),
            ])?;
        }
        guards.extend(sanitizers);
        if !setting.job.run.on_host() {
            guards.extend(first_met(vec![Guard::Offloads])?);
        }
    }

    if let Some(script) = &request.options.test {
        let path = script
            .canonicalize()
            .with_context(|| format!("cannot open {}", script.display()))?;
        let guard = Guard::Script(path.to_string_lossy().into());
        ensure!(
            guard.is_met(setting, original)?,
            "{} does not succeed for the original program",
            script.display()
        );
        guards.push(guard);
    }
    Ok(guards)
}

fn lang_of(job: &Job) -> Lang {
    job.run
        .program
        .lang
        .or(Lang::of_file(&job.source.main.name))
        .unwrap_or(Lang::C)
}

/// They refuse implicit declarations.
fn strict_flags(lang: Lang) -> &'static str {
    match lang {
        Lang::C => STRICT_C,
        Lang::Cxx => "-Werror=return-type",
        Lang::Fortran => "-fimplicit-none",
    }
}

/// They make a value that was never set either an error or a value that shows.
fn unset_flags(lang: Lang) -> &'static str {
    match lang {
        Lang::C | Lang::Cxx => UNSET_IN_C,
        Lang::Fortran => UNSET_IN_FORTRAN,
    }
}

/// The strictest first.
fn front_ends(lang: Lang) -> Vec<Guard> {
    vec![
        Guard::FrontEnd(strict_flags(lang)),
        Guard::FrontEnd(""),
        Guard::FrontEndWithoutDirectives,
    ]
}

fn second_compilers(job: &Job, lang: Lang) -> Vec<Guard> {
    let drivers: &[&str] = match lang {
        Lang::C => &["gcc", "clang"],
        Lang::Cxx => &["g++", "clang++"],
        Lang::Fortran => &["gfortran", "flang", "flang-new"],
    };

    let own = toolchain::of(&job.run.platform).compiler;
    let mut guards = Vec::new();
    for driver in drivers {
        let is_other = toolchain::compiler_of_driver(driver) != own;
        if is_other && node::find_on_path(driver).is_some() {
            guards.push(Guard::SecondCompiler(driver));
        }
    }
    guards
}

/// The nearest to the failing build first.
fn references(request: &Request, original: &Candidate) -> Vec<Guard> {
    if let Some(command) = &request.options.reference {
        return vec![Guard::Reference(Reference::Command(command.clone()))];
    }

    let mut references = Vec::new();
    if !request.job.run.on_host() {
        references.push(Reference::Host);
    }

    let changes_code = |flag: &String| {
        text::regex!(r"^-[fmM]").is_match(flag)
            && !text::regex!(r"^-(?:fopen|foffload|mp\b)").is_match(flag)
    };
    references.extend(
        commands::flags(&original.build)
            .into_iter()
            .filter(changes_code)
            .map(Reference::WithoutFlag),
    );
    references.extend([Reference::Unoptimised, Reference::WithoutDirectives]);
    references.extend(
        request
            .passing
            .iter()
            .map(|job| Reference::Toolchain(Box::new(job.clone()))),
    );
    references.into_iter().map(Guard::Reference).collect()
}

fn why_no_reference(request: &Request) -> &'static str {
    if request.options.reference.is_some() {
        return "the command of --reference does not succeed for the original program";
    }
    "it has no reference: it also fails with offloading off, at -O0, without each flag and without its directives, and no other toolchain passes here. \
     Any program that is simply wrong would then count as this failure. Give --reference a command that succeeds while the program is right"
}

impl Guard {
    pub fn is_met(&self, setting: Setting, candidate: &Candidate) -> Result<bool> {
        let mut job = setting.job.clone();
        job.run.commands.build = Some(candidate.build.clone());
        // A guard that does not apply to this build is not met.
        let Some(job) = self.applied_to(job, setting) else {
            return Ok(false);
        };

        let run = setting
            .bench
            .run(&job, &self.source_for(candidate, setting.job))?;
        let seen = &run.observation;
        if seen.exit != Some(0) {
            return Ok(false);
        }

        // These leave no output of the program to judge.
        if run.last_stage() == Stage::Build || matches!(self, Self::Offloads) {
            return Ok(true);
        }

        let verdict = VerdictLine::of(&run);
        let has_expected = run
            .program
            .expected
            .as_ref()
            .is_none_or(|text| seen.stdout.contains(text.trim()));
        let passes =
            !verdict.failed && (verdict.passed || !job.original.printed_verdict) && has_expected;

        // A program that says "device" wherever it runs could later pass for fixed on the host.
        let has_lost_probe = verdict.on_device && run.on_host() && !setting.job.run.on_host();
        Ok(passes && !has_lost_probe)
    }

    /// Commands that are not ours to edit find each of the original's files, if only empty.
    fn source_for(&self, candidate: &Candidate, original: &Job) -> Source {
        let mut source = candidate.source();
        if matches!(
            self,
            Self::Script(_) | Self::Reference(Reference::Command(_) | Reference::Toolchain(_))
        ) {
            let is_gone = |file: &&SourceFile| source.files().all(|own| own.name != file.name);
            let emptied: Vec<SourceFile> = original
                .source
                .files()
                .filter(is_gone)
                .map(|file| SourceFile {
                    name: file.name.clone(),
                    bytes: Vec::new(),
                })
                .collect();
            source.others.extend(emptied);
        }
        source
    }

    fn applied_to(&self, mut job: Job, setting: Setting) -> Option<Job> {
        let build = job.run.commands.build.or_empty().to_owned();
        let only_build = |mut job: Job, build: String| {
            job.run.commands.build = Some(build);
            job.run.commands.run = None;
            Some(job)
        };

        match self {
            Self::FrontEnd(flags) => return only_build(job, commands::front_end(&build, flags)?),
            Self::FrontEndWithoutDirectives => {
                return only_build(
                    job,
                    commands::front_end(&flags::without_directives(&build), "")?,
                );
            }
            Self::SecondCompiler(driver) => {
                return only_build(job, commands::other_front_end(&build, driver)?);
            }
            Self::Script(path) => return only_build(job, text::quote(path)),
            Self::Reference(Reference::Command(command)) => {
                return only_build(job, command.clone());
            }
            Self::Reference(Reference::Toolchain(other)) => return Some(Job::clone(other)),
            Self::LinksOnHost | Self::Reference(Reference::Host) => {
                job.turn_offloading_off().ok()?
            }
            Self::Reference(Reference::WithoutFlag(flag)) => {
                job.run.commands.build = Some(commands::without_flag(&build, flag))
            }
            Self::Reference(Reference::Unoptimised) => {
                job.run.commands.build = Some(flags::without_optimisation(&build).ok()?)
            }
            Self::Reference(Reference::WithoutDirectives) => {
                job.turn_offloading_off().ok()?;
                job.run.commands.build =
                    Some(flags::without_directives(job.run.commands.build.or_empty()) + " -lgomp");
            }
            Self::Sanitizers(more_flags) => sanitize(&mut job, more_flags, setting)?,
            Self::Offloads => {
                let run = job.run.commands.run.as_mut()?;
                *run = format!(
                    "export {}; {{ {run}; }} 2>&1 | grep -aE {} >/dev/null",
                    toolchain::trace_variables(),
                    text::quote(&toolchain::launch_pattern())
                );
            }
        }
        Some(job)
    }

    /// For people.
    pub fn describe(&self) -> String {
        match self {
            Self::FrontEnd("") => "the front end accepts it".into(),
            Self::FrontEnd(_) => "the front end accepts it, with no implicit declarations".into(),
            Self::FrontEndWithoutDirectives => {
                "the front end accepts it without its directives".into()
            }
            Self::SecondCompiler(driver) => format!("{driver} accepts it too"),
            Self::LinksOnHost => "it links with offloading off".into(),
            Self::Reference(Reference::Host) => "it passes with offloading off".into(),
            Self::Reference(Reference::WithoutFlag(flag)) => format!("it passes without {flag}"),
            Self::Reference(Reference::Unoptimised) => "it passes at -O0".into(),
            Self::Reference(Reference::WithoutDirectives) => {
                "it passes without its directives".into()
            }
            Self::Reference(Reference::Toolchain(job)) => format!("it passes with {}", job.label()),
            Self::Reference(Reference::Command(command)) => format!("`{command}` succeeds"),
            Self::Sanitizers(flags) if flags.is_empty() => {
                "it passes as a serial program with sanitizers".into()
            }
            Self::Sanitizers(_) => {
                "it passes as a serial program with sanitizers, and with unset values poisoned"
                    .into()
            }
            Self::Offloads => "it still starts a kernel on the GPU".into(),
            Self::Script(path) => format!("{} succeeds", text::base_name(path)),
        }
    }
}

/// The flags that change the code are left out, since one of them may be what makes it fail.
fn sanitize(job: &mut Job, more_flags: &str, setting: Setting) -> Option<()> {
    let build = job.run.commands.build.as_mut()?;
    for flag in commands::flags(build) {
        if text::regex!(r"^-(?:O|ffast-math|funsafe|fassociative|ffinite)").is_match(&flag) {
            *build = commands::without_flag(build, &flag);
        }
    }

    job.run.program.lang = Some(lang_of(job));
    job.use_sanitizers(&setting.bench.context).ok()?;

    let commands = &mut job.run.commands;
    commands.build = Some(flags::with_added(commands.build.or_empty(), more_flags).ok()?);
    // Sanitizers reserve terabytes, and slow a program down.
    commands.run = Some(format!(
        "ulimit -S -d \"$(ulimit -H -d)\"; {}",
        commands.run.or_empty()
    ));
    commands.run_seconds = commands.run_seconds.map(|seconds| 2 * seconds);
    Some(())
}
