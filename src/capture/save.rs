//! Repeats a failure on a copy of its project, and writes its row.
//!
//! The build's own output goes straight to the terminal, so the row's text comes from the repeat.
//! That also shows whether the copy is whole.

use super::{
    TRACED_VARIABLE,
    command::ToolCall,
    execution::paths_named_by,
    project::Project,
    rewrite::{InputPlace, Rewriter},
};
use crate::{
    campaign::{Context, ProgramNames, RowsFile},
    config::Limits,
    exec::{StopSignal, Workload, node},
    model::{HOST, Lang, Outcome, Run, UNKNOWN, Word},
    signature::{self, SourceLine},
    source::Source,
    text::{self, OrEmpty},
    toolchain::{self, ArgumentKind, FlagRole},
    trial::{self, Conclusion, Trial, Verdict},
};
use anyhow::Result;
use indexmap::IndexSet;
use itertools::Itertools;
use regex::regex;
use std::{
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

/// The user's own commands have no limit that we know of, but a repeat must not hang for ever.
const LONGEST_BUILD_SECONDS: u64 = 24 * 3600;

/// A failure that a capture has written as a row.
pub struct SavedFailure {
    pub program: String,
    pub outcome: Outcome,
    pub title: String,
    pub signature_id: Option<String>,
    /// Why the folder does not stand alone for it, and what to do about that.
    pub gap: Option<String>,
    /// What the vendor's file says may mend it. Nothing has tried these.
    pub remedies: Vec<String>,
}

/// Writes the row of one failure of a project.
pub struct Saver<'a> {
    pub project: Project,
    pub results: &'a Path,
    pub context: &'a Context,
}

/// `execution` is the command that was to run the build's program.
pub fn save_build(
    mut project: Project,
    execution: Option<&str>,
    results: &Path,
    context: &Context,
    stop: &StopSignal,
) -> Result<SavedFailure> {
    let folder = env::current_dir()?;
    let named = execution.map_or(Vec::new(), |line| paths_named_by(line, &folder));
    let outputs = project.last().expected_outputs();
    let execution = execution.filter(|_| named.iter().any(|path| outputs.contains(path)));
    if execution.is_some() {
        project.add_own_files(named.iter().filter(|path| !outputs.contains(path)));
    }

    let saver = Saver {
        project,
        results,
        context,
    };
    let mut described = saver.described_run();
    described.commands.run_once_built =
        execution.map(|line| saver.execution_in_copy(line, &folder));

    let mut gap = saver.gap_in_files();
    let mut of_copy = None;
    if gap.is_none() {
        let files = &saver.project.files;
        let first = files.contents.keys().next().cloned().unwrap_or_default();
        let build = described.commands.build.or_empty();
        let copy = files.to_source(&first, &saver.top());
        let repeat = saver.repeat(build, copy, &described, stop)?;

        // gfortran does not say "no such file" of a module that it lacks.
        let lacks_a_file =
            regex!("(?i)can(?:no|')t (?:open|find)").is_match(&repeat.run.observation.build_log);
        let is_whole = !lacks_a_file && saver.project.guessed.is_empty();
        if repeat.verdict == Verdict::DifferentFailure && is_whole {
            return saver.write(described, repeat.run, None);
        }
        of_copy = Some(repeat.signature.map(|signature| signature.id.clone()));
    }

    // Only the original can tell whether a file is missing from the project, or from our copy. Its
    // last command alone is repeated, which reads the project's own files and writes none of them.
    let line = Rewriter::new(&saver.project, InputPlace::Original).line(saver.project.last());
    let Conclusion {
        mut run, signature, ..
    } = saver.repeat(&line, Source::of_text("none", ""), &described, stop)?;
    if run.observation.exit == Some(0) {
        run.observation.exit = Some(saver.project.last().status.into());
        gap = Some(
            "it failed in the build, but not when it was repeated, so its message is missing"
                .into(),
        );
    } else if of_copy.is_some_and(|id| id != signature.map(|signature| signature.id.clone())) {
        gap = unseen_builds(&saver.project.guessed).or(Some(
            "it does not fail in the same way in our copy of its files".into(),
        ));
    }
    saver.write(described, run, gap)
}

impl Saver<'_> {
    pub fn top(&self) -> PathBuf {
        let commands = self.project.commands.iter();
        self.project
            .files
            .top_with(commands.flat_map(|command| command.paths(&[ArgumentKind::IncludeFolder])))
    }

    pub fn rewriter(&self) -> Rewriter<'_> {
        Rewriter::new(&self.project, InputPlace::Copy { top: self.top() })
    }

    /// It has labels and commands, but no results.
    pub fn described_run(&self) -> Run {
        let command = self.project.last();
        let mut run = Run::default();
        let build = self.rewriter().whole_build();

        run.program.name = self.program_name();
        run.program.model = toolchain::model_in(&build);
        run.commands.setup = setup_lines(command);

        let platform = &mut run.platform;
        let driver = command.driver();
        let quoted = Word::quoted(&driver).written;
        let question = toolchain::version_command(&format!("{quoted} "))
            .unwrap_or(format!("{quoted} --version 2>&1"));
        platform.banner = text::non_empty(node::ask(&question).trim());
        let found = toolchain::from_banner(platform.banner.or_empty());
        let by_name = toolchain::compiler_of_driver(&driver);
        let found = found.unwrap_or(toolchain::named(&by_name, UNKNOWN));
        platform.compiler = found.compiler;
        platform.version = Some(found.version);
        platform.gpu = match run.program.model {
            Some(_) => toolchain::target_in(&build),
            None => Some(HOST.into()),
        };
        platform.node = Some(node::name());
        platform.system = node::system();

        run.commands.build = Some(build);
        run
    }

    /// The source of a compile, or the output of a link, after the name of its project. Many
    /// applications have a `main.c`.
    fn program_name(&self) -> String {
        let command = self.project.last();
        let path = match &command.sources()[..] {
            [source] if command.has(FlagRole::CompileOnly) || command.inputs().len() == 1 => {
                source.clone()
            }
            _ => command
                .expected_outputs()
                .into_iter()
                .next()
                .unwrap_or_default(),
        };

        let here = env::current_dir().unwrap_or_default();
        let mut end = Path::new(path.file_name().unwrap_or_default());
        if command.sources().contains(&path)
            && let Ok(below) = path.strip_prefix(&here)
        {
            end = below;
        }
        let wanted = self
            .project
            .name()
            .map_or(end.into(), |project| Path::new(project).join(end));
        ProgramNames::open(self.results).name_for(&path, &wanted.to_string_lossy())
    }

    pub fn gap_in_files(&self) -> Option<String> {
        let project = &self.project;
        if let Some(gap) = unseen_builds(&project.built_earlier) {
            return Some(gap);
        }

        Some(format!(
            "it needs a file that cannot be read: {}",
            project.files.unreadable.first()?
        ))
    }

    /// The build has the variables that the failing command had, in the place of its modules.
    fn repeat(
        &self,
        build: &str,
        source: Source,
        described: &Run,
        stop: &StopSignal,
    ) -> Result<Conclusion> {
        let variables = self.project.last().variables.iter();
        let assignments = variables
            .map(|(name, value)| format!("{name}={}", text::quote(value)))
            .join(" ");

        let mut run = described.clone();
        run.commands.setup = vec![format!("export {TRACED_VARIABLE}=1 {assignments}")];
        run.commands.build = Some(build.into());
        run.commands.build_seconds = Some(LONGEST_BUILD_SECONDS);

        let runner = self.context.runner(Workload::Search, Some(1));
        let handle = runner.submit(Trial::new(run, Arc::new(source), Limits::default()));
        let mut conclusion = runner.finish(&handle, None, stop)?;
        if let Some(obstacle) = conclusion
            .obstacle
            .as_ref()
            .filter(|obstacle| obstacle.is_of_node())
        {
            anyhow::bail!(
                "{} failed, and cannot be repeated: {obstacle}",
                described.program.name
            );
        }

        // Whatever keeps a trial from a verdict, the user's build has failed with these words.
        conclusion.run = trial::observed_run(&handle.trial, runner.wait(&handle, stop)?);
        Ok(conclusion)
    }

    /// The source that the message blames, or else the first that the failing command leads to.
    fn main_file(&self, place: Option<SourceLine>) -> Option<PathBuf> {
        let project = &self.project;
        let mut sources = project.last().sources();
        if sources.is_empty() {
            let direct_inputs = project
                .last()
                .inputs()
                .into_iter()
                .filter_map(|input| project.made.get(&input))
                .collect_vec();
            let mut makers = project.commands.iter().collect_vec();
            makers.sort_by_key(|maker| {
                direct_inputs
                    .iter()
                    .position(|input| maker.expected_outputs().contains(input))
                    .unwrap_or(usize::MAX)
            });
            sources = makers.into_iter().flat_map(ToolCall::sources).collect();
        }

        sources.retain(|path| project.files.contents.contains_key(path));
        let is_blamed = |path: &&PathBuf| {
            place
                .as_ref()
                .is_some_and(|place| path.ends_with(&place.file))
        };
        sources.iter().find(is_blamed).or(sources.first()).cloned()
    }

    /// `run` has the labels and commands, and `observed` the results.
    pub fn write(&self, mut run: Run, observed: Run, gap: Option<String>) -> Result<SavedFailure> {
        run.observation = observed.observation;
        run.program.is_untried_copy |= gap.is_some();
        let explanation = signature::explain(&self.context.rules, &run);

        if let Some(main) = self.main_file(explanation.place()) {
            run.program.lang = Lang::of_file(&main.to_string_lossy());
            let source = self.project.files.to_source(&main, &self.top());
            RowsFile::store_source(self.results, &source, &mut run)?;
        }
        // A rerun then says that they are missing, and gives no verdict.
        let absent = self
            .project
            .built_earlier
            .iter()
            .filter_map(|path| path.file_name());
        run.program
            .files
            .extend(absent.map(|name| name.to_string_lossy().into()));

        run.observation.remark = gap.clone().or(run.observation.remark);
        RowsFile::append(self.results, "capture", &run)?;

        let classification = explanation.classification;
        let signature = classification.signature();
        Ok(SavedFailure {
            remedies: likely_remedies(&run),
            program: run.program.name,
            outcome: classification.outcome(),
            title: signature
                .map(|signature| signature.title.clone())
                .unwrap_or_default(),
            signature_id: signature.map(|signature| signature.id.clone()),
            gap,
        })
    }
}

/// Says that the capture lacks the commands of these files, if there are any.
fn unseen_builds(files: &IndexSet<PathBuf>) -> Option<String> {
    if files.is_empty() {
        return None;
    }

    let here = env::current_dir().unwrap_or_default();
    let name = |path: &PathBuf| {
        path.strip_prefix(&here)
            .unwrap_or(path)
            .display()
            .to_string()
    };
    Some(format!(
        "it needs {}, which this capture has not seen being built: rebuild from clean (such as with `make clean`) under capture",
        text::first_few(&files.iter().map(name).collect_vec())
    ))
}

/// The loaded modules, and the variables that they do not stand for.
fn setup_lines(command: &ToolCall) -> Vec<String> {
    let mut lines = Vec::new();
    let modules = command
        .variables
        .get("LOADEDMODULES")
        .filter(|modules| !modules.is_empty());
    if let Some(modules) = modules {
        let mut names = modules.split(':').map(|name| Word::quoted(name).written);
        lines.push(format!("module load {}", names.join(" ")));
    }

    for (name, value) in command.variables.iter().sorted() {
        let is_of_modules =
            name == "LOADEDMODULES" || (modules.is_some() && name.ends_with("PATH"));
        if !is_of_modules {
            lines.push(format!("export {name}={}", Word::quoted(value).written));
        }
    }
    lines
}

fn likely_remedies(run: &Run) -> Vec<String> {
    if run.commands.run.is_some() {
        return Vec::new();
    }

    let toolchain = toolchain::of(&run.platform);
    let compiler = toolchain::compiler_or_fallback(&toolchain.compiler);
    compiler
        .remedies_for(run)
        .into_iter()
        .map(|remedy| format!("{}. {}", remedy.change(&toolchain), remedy.because))
        .collect()
}
