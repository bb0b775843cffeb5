//! Rewrites a run's commands for another compiler, release or target. Every file stays, and every
//! flag that the other compiler can be given.

use super::{InstalledCompiler, starter};
use crate::{
    config::{Site, SiteCell},
    model::{Build, Lang, Model, ProgramKind, Run, Target, Toolchain, Word},
    text::{self, OrEmpty},
    toolchain::{self, Argument, ArgumentKind, CompilerCall, FlagEdit, FlagRole},
};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use regex::regex;

/// The labels and commands of a run like `original`, on its own target, with an installed compiler.
pub fn replay_with(original: &Run, compiler: &InstalledCompiler) -> Result<Run> {
    let InstalledCompiler {
        toolchain,
        drivers,
        setup,
    } = compiler;
    let build = original.commands.build.or_empty();
    ensure!(
        !CompilerCall::all_in(build).is_empty(),
        "the build names no compiler that {toolchain} could take the place of"
    );

    // Another release takes the same flags, though it may spell them in another way.
    let mut run = original.clone();
    run.commands.setup.extend(setup.clone());
    if toolchain::of(&original.platform).compiler == toolchain.compiler {
        let driver_for = |lang| Some(text::quote_path(drivers.get(&lang)?));
        let build = with_drivers(original, build, toolchain, driver_for, |_, _| ())?;
        run.commands.build = Some(toolchain::spelt_for(toolchain, &build));
        run.platform.version = Some(toolchain.version.clone());
        return Ok(run);
    }

    let target = original.platform.target();
    let site = starter::site_like(original, compiler)?;
    let mut in_cell = replay_in_cell(original, &site, toolchain, &target)?;

    // The set-up may load libraries too, and the drivers are named by their paths.
    in_cell.commands.setup = run.commands.setup;
    in_cell.commands.run = run.commands.run;
    in_cell.platform.arch = run.platform.arch;
    Ok(in_cell)
}

/// The labels and commands of a run like `original`, in a cell of a site file.
pub fn replay_in_cell(
    original: &Run,
    site: &Site,
    toolchain: &Toolchain,
    target: &Target,
) -> Result<Run> {
    let build = original.commands.build.or_empty();
    let model = toolchain::model_in(build).or(original.program.model);
    let kind = ProgramKind {
        lang: original.program.lang.unwrap_or(Lang::C),
        model: model.unwrap_or(Model::Openmp),
    };

    let cell = site.cell(toolchain, target).with_context(|| format!("{toolchain}, {target} has no recorded commands and is not in the site file; `offtriage init` starts one"))?;
    let what = format!("{} {}", kind.model.name(), kind.lang.name());
    let run = cell.plan_run(target, kind, &portable_flags(build));
    let mut run = run.with_context(|| format!("{toolchain} does not build {what}"))?;

    // The site's command is for one source, which is all that a script or a makefile may have built.
    if CompilerCall::all_in(build).is_empty() {
        let has_more_sources = original
            .program
            .files
            .iter()
            .any(|name| Lang::of_file(name).is_some());
        ensure!(
            !has_more_sources,
            "the build has several sources, and names no compiler that {toolchain} could take the place of"
        );
        return Ok(run);
    }

    // A program for the host that turns no directives on has none to be heeded.
    let uses_directives = model.is_some() || !original.on_host();
    let is_same_compiler = toolchain::of(&original.platform).compiler == toolchain.compiler;
    let adapt = |call: &mut CompilerCall, lang| {
        let models = [Model::Openmp, Model::Openacc]
            .into_iter()
            .filter(|&other| other == kind.model || call.has(FlagRole::of_model(other)));
        let flags = models
            .filter_map(|model| cell.flags(ProgramKind { lang, model }))
            .join(" ");

        if !is_same_compiler {
            call.port_to(toolchain::front_end_of(&toolchain.compiler, lang));
        }
        if uses_directives {
            put_first(call, &flags);
        }
        if !call.has(FlagRole::CompileOnly) {
            call.add(cell.libraries());
        }
    };

    let for_no_device = FlagEdit::WithoutOffloading.apply(build)?;
    let driver_for = |lang| cell.driver(lang);
    let adapted = with_drivers(original, &for_no_device, toolchain, driver_for, adapt)?;
    run.commands.build = Some(adapted);
    match &original.commands.run {
        Some(line) if run.commands.run.is_some() => {
            run.commands.run = Some(on_target(line, site, cell))
        }
        _ if !makes_repro(build) => run.commands.run = None,
        _ => {}
    }
    Ok(run)
}

/// Gives each call the other compiler's driver for its language, after `adapt` has seen it.
fn with_drivers(
    original: &Run,
    build: &str,
    toolchain: &Toolchain,
    driver_for: impl Fn(Lang) -> Option<String>,
    adapt: impl Fn(&mut CompilerCall, Lang),
) -> Result<String> {
    let mut lacking = None;
    let edited = CompilerCall::edit_all(build, |call| {
        let lang = language_of(call)
            .or(original.program.lang)
            .unwrap_or(Lang::C);
        adapt(call, lang);

        match driver_for(lang) {
            Some(driver) => call.driver.written = driver,
            None => lacking = Some(lang),
        }
    });

    if let Some(lang) = lacking.map(Lang::name) {
        anyhow::bail!("{toolchain} has no {lang} compiler here, and the build needs one");
    }
    Ok(edited)
}

/// A driver for C++ or Fortran also links that language's library, so it outranks the sources.
fn language_of(call: &CompilerCall) -> Option<Lang> {
    let of_driver = toolchain::language_of_driver(&call.driver.value());
    let of_source = call.paths(ArgumentKind::Source).find_map(Lang::of_file);
    of_driver
        .filter(|&lang| lang != Lang::C)
        .or(of_source)
        .or(of_driver)
}

/// The build's own flags come after these, and so overrule them.
fn put_first(call: &mut CompilerCall, flags: &str) {
    let added = Argument::parse(flags);
    call.arguments.retain(|own| {
        !own.is_about_directives()
            || !added
                .iter()
                .any(|new| new.text == own.text || overrules(new, own))
    });

    let added = added.into_iter().unique_by(|new| new.text.clone());
    call.arguments.splice(..0, added);
}

/// Such as `-mp=gpu` and `-mp=multicore`.
fn overrules(new: &Argument, old: &Argument) -> bool {
    [FlagRole::Openmp, FlagRole::Openacc]
        .into_iter()
        .any(|role| new.is(role) && old.is(role))
}

fn makes_repro(build: &str) -> bool {
    let last = CompilerCall::all_in(build).pop();
    last.is_some_and(|call| call.paths(ArgumentKind::Output).contains("repro"))
}

/// The run command with the cell's variables in the place of those that chose its old target.
fn on_target(line: &str, site: &Site, cell: SiteCell) -> String {
    let chooses_target = |word: &Word| {
        word.variable().is_some_and(|name| {
            regex!("^(?:OMP_TARGET_OFFLOAD|ACC_DEVICE_TYPE|HSA_XNACK)$").is_match(name)
                || site.targets.iter().any(|target| target.sets(name))
        })
    };

    let mut parsed = Build::parse(line);
    for command in &mut parsed.commands {
        command.environment.retain(|word| !chooses_target(word));
        command.arguments.retain(|word| !chooses_target(word));
        if matches!(&command.arguments[..], [only] if only.written == "export") {
            command.clear();
        }
    }
    parsed.drop_empty_commands();

    let assignments = cell.assignments();
    if parsed.commands.len() > 1 && !assignments.is_empty() {
        format!("export {}; {parsed}", assignments.trim_end())
    } else {
        format!("{assignments}{parsed}")
    }
}

/// The flags that say what the program is, rather than where it runs.
fn portable_flags(build: &str) -> String {
    let is_portable = |argument: &Argument| {
        argument.is(FlagRole::Portable)
            || matches!(
                argument.kind,
                ArgumentKind::IncludeFolder | ArgumentKind::Library
            )
    };
    let flags = toolchain::arguments_in(build)
        .into_iter()
        .filter(|argument| is_portable(argument) && argument.is_option());
    text::non_empty(flags.map(|argument| argument.written()).join(" ")).unwrap_or("-O2".into())
}
