//! Repeats a failure on a copy of its project, and writes its row.
//!
//! The build's own output goes straight to the terminal, so the row's text comes from the repeat.
//! That also shows whether the copy is whole.

use super::{
    command::Command,
    headers::{name_below, normalised},
    history::History,
    project::Project,
    rewrite::{Inputs, Rewriter, quoted},
    rows::RowsFile,
};
use crate::{
    campaign::Context,
    exec::{Direct, Ended, Memory, StopSignal, node},
    model::{Build, HOST, Lang, Model, Outcome, Run, Stage, UNKNOWN},
    signature::{self, Classifier, Place},
    source::Source,
    text::{self, OrEmpty, regex},
    toolchain,
};
use anyhow::{Context as _, Result};
use itertools::Itertools;
use std::{
    env,
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

/// The user's own commands have no limit that we know of, but a repeat must not hang for ever.
const LONGEST_COMMAND: Duration = Duration::from_secs(24 * 3600);

pub struct Saved {
    pub program: String,
    pub outcome: Outcome,
    pub title: String,
    pub signature_id: Option<String>,
    /// Why the folder does not stand alone for it, and what to do about that.
    pub gap: Option<String>,
}

pub struct Executed {
    pub status: i32,
    pub saved: Option<Saved>,
}

struct Saver<'a> {
    project: Project,
    results: &'a Path,
    context: &'a Context,
    stop: &'a StopSignal,
}

pub fn save_build(
    project: Project,
    results: &Path,
    context: &Context,
    stop: &StopSignal,
) -> Result<Saved> {
    let saver = Saver {
        project,
        results,
        context,
        stop,
    };
    let mut run = saver.described_run();

    let mut gap = saver.gap_in_files();
    if gap.is_none() {
        saver
            .in_copy(|direct| direct.build(run.commands.build.or_empty()))?
            .record(Stage::Build, &mut run.observation);
    }

    // Only the original can tell whether a file is missing from the project, or from our copy.
    let lacks_a_file =
        regex!(r"(?i)no such file|file not found|cannot open|can't open|cannot find")
            .is_match(&run.observation.build_log);
    if gap.is_some() || lacks_a_file || run.observation.exit == Some(0) {
        let original = saver.repeat_in_place(&run)?;
        if gap.is_none() && saver.signature_of(&original) != saver.signature_of(&run) {
            gap = Some("it does not fail in the same way in our copy of its files".into());
        }
        run = original;
    }

    if run.observation.exit == Some(0) {
        run.observation.exit = Some(saver.project.last().status.into());
        gap = Some(
            "it failed in the build, but not when it was repeated, so its message is missing"
                .into(),
        );
    }
    saver.write(run, gap)
}

/// Runs the user's command where they are, and saves it if it fails.
pub fn execute(
    execution: &str,
    history: &History,
    results: &Path,
    context: &Context,
    stop: &StopSignal,
) -> Result<Executed> {
    let folder = env::current_dir()?;
    let direct = Direct {
        folder: &folder,
        variables: &Vec::new(),
        limit: LONGEST_COMMAND,
        memory: Memory::AsUsual,
        stop,
    };
    let ended = direct.run(execution)?;
    io::stdout().write_all(ended.stdout.as_bytes()).ok();
    io::stderr().write_all(ended.stderr.as_bytes()).ok();

    let status = ended
        .exit
        .map_or(super::SIGNAL_STATUS_BASE, |status| status as i32);
    let mut probe = Run::default();
    probe.platform.gpu = Some(node::gpu().map_or(HOST.into(), |gpu| gpu.label().into()));
    ended.clone().record(Stage::Run, &mut probe.observation);
    if Classifier::new(&context.rules)
        .classify(&probe)
        .signature()
        .is_none()
    {
        return Ok(Executed {
            status,
            saved: None,
        });
    }

    let paths = Build::parse(execution)
        .arguments()
        .map(|word| normalised(&folder.join(word)))
        .collect_vec();
    let link = paths.iter().find_map(|path| history.makers_of(path).pop());
    let link = link.context("the run fails, but this capture has not seen its program being built: remove that, and capture its build too")?;

    let mut project = Project::gather(history.get(link), history);
    for path in paths
        .iter()
        .filter(|path| path.is_file() && history.makers_of(path).is_empty())
    {
        if project.is_own(path) {
            project.files.read(path);
        }
    }

    let saver = Saver {
        project,
        results,
        context,
        stop,
    };
    let mut run = saver.described_run();
    run.platform.gpu = probe.platform.gpu;
    run.commands.run = Some(saver.execution_in_copy(execution, &folder));
    ended.record(Stage::Run, &mut run.observation);

    let gap = saver.gap_in_files().or(saver.gap_in_execution(&run)?);
    Ok(Executed {
        status: status.max(1),
        saved: Some(saver.write(run, gap)?),
    })
}

impl Saver<'_> {
    fn top(&self) -> PathBuf {
        self.project.files.top_with(
            self.project
                .commands
                .iter()
                .flat_map(Command::arguments)
                .filter_map(|argument| argument.include_folder()),
        )
    }

    fn rewriter(&self) -> Rewriter<'_> {
        Rewriter::new(&self.project, Inputs::Copy { top: self.top() })
    }

    /// It has labels and commands, but no results.
    fn described_run(&self) -> Run {
        let command = self.project.last();
        let mut run = Run::default();
        let build = self.rewriter().whole_build();

        run.program.name = program_name(command);
        run.program.model = [Model::Openacc, Model::Openmp]
            .into_iter()
            .find(|model| toolchain::turns_on(*model, &build));
        run.commands.setup = setup_lines(command);

        let platform = &mut run.platform;
        let driver = command.driver();
        let question = toolchain::version_command(&format!("{} ", quoted(&driver)));
        platform.banner = text::non_empty(node::ask(
            &question.unwrap_or(format!("{} --version", quoted(&driver))),
        ));
        let found = toolchain::from_banner(platform.banner.or_empty());
        let found = found.unwrap_or(toolchain::named(
            &toolchain::compiler_of_driver(&driver),
            UNKNOWN,
        ));
        platform.compiler = found.compiler;
        platform.version = Some(found.version);
        platform.gpu = if run.program.model.is_none() {
            Some(HOST.into())
        } else {
            toolchain::target_in(&build)
        };
        platform.node = Some(node::name());
        platform.system = node::system();

        run.commands.build = Some(build);
        run
    }

    fn gap_in_files(&self) -> Option<String> {
        let project = &self.project;
        if !project.built_earlier.is_empty() {
            let here = env::current_dir().unwrap_or_default();
            let names = project
                .built_earlier
                .iter()
                .map(|path| {
                    path.strip_prefix(&here)
                        .unwrap_or(path)
                        .display()
                        .to_string()
                })
                .collect_vec();
            return Some(format!(
                "it needs {}, which this capture has not seen being built: rebuild from clean (such as with `make clean`) under capture",
                text::first_few(&names)
            ));
        }

        Some(format!(
            "it needs a file that cannot be read: {}",
            project.files.unreadable.first()?
        ))
    }

    fn gap_in_execution(&self, run: &Run) -> Result<Option<String>> {
        let whole = format!(
            "{{ {}; }} >/dev/null 2>&1 && {}",
            run.commands.build.or_empty(),
            run.commands.run.or_empty()
        );
        let mut repeat = run.clone();
        self.in_copy(|direct| direct.run(&whole))?
            .record(Stage::Run, &mut repeat.observation);

        let advice = "it does not fail in the same way in our copy: name its input files in the --run command";
        Ok((self.signature_of(&repeat) != self.signature_of(run)).then(|| advice.into()))
    }

    fn execution_in_copy(&self, execution: &str, folder: &Path) -> String {
        let rewriter = self.rewriter();
        let top = self.top();
        let mut parsed = Build::parse(execution);

        parsed.edit_commands(&mut |command| {
            for word in &mut command.arguments {
                let path = normalised(&folder.join(word.value()));
                if let Some(name) = rewriter.name_of(&path).or(path
                    .canonicalize()
                    .ok()
                    .and_then(|real| rewriter.name_of(&real)))
                {
                    word.written = format!("./{name}");
                } else if self.project.files.contents.contains_key(&path) {
                    word.written = name_below(&path, &top);
                }
            }
        });
        parsed.to_string()
    }

    /// The last command alone, reading the project's own files and writing none of them.
    fn repeat_in_place(&self, described: &Run) -> Result<Run> {
        let line = Rewriter::new(&self.project, Inputs::Original).line(self.project.last());
        let mut run = described.clone();

        self.in_folder_with(&Source::default(), |direct| direct.build(&line))?
            .record(Stage::Build, &mut run.observation);
        Ok(run)
    }

    fn in_copy(&self, work: impl FnOnce(Direct) -> io::Result<Ended>) -> Result<Ended> {
        let first = self
            .project
            .files
            .contents
            .keys()
            .next()
            .cloned()
            .unwrap_or_default();
        self.in_folder_with(&self.project.files.to_source(&first, &self.top()), work)
    }

    fn in_folder_with(
        &self,
        source: &Source,
        work: impl FnOnce(Direct) -> io::Result<Ended>,
    ) -> Result<Ended> {
        let folder = tempfile::tempdir()?;
        if !source.main.name.is_empty() {
            source.write_into(folder.path())?;
        }

        let mut variables = self
            .project
            .last()
            .variables
            .clone()
            .into_iter()
            .collect_vec();
        variables.push((super::TRACED_VARIABLE.into(), "1".into()));
        Ok(work(Direct {
            folder: folder.path(),
            variables: &variables,
            limit: LONGEST_COMMAND,
            memory: Memory::AsUsual,
            stop: self.stop,
        })?)
    }

    fn signature_of(&self, run: &Run) -> Option<String> {
        Some(
            Classifier::new(&self.context.rules)
                .classify(run)
                .signature()?
                .id
                .clone(),
        )
    }

    /// The source that the message blames, or else the first that the failing command leads to.
    fn main_file(&self, place: Option<Place>) -> Option<PathBuf> {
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
            sources = makers.into_iter().flat_map(Command::sources).collect();
        }

        sources.retain(|path| project.files.contents.contains_key(path));
        let is_blamed = |path: &&PathBuf| {
            place
                .as_ref()
                .is_some_and(|place| path.ends_with(&place.file))
        };
        sources.iter().find(is_blamed).or(sources.first()).cloned()
    }

    fn write(&self, mut run: Run, gap: Option<String>) -> Result<Saved> {
        let explanation = signature::explain(&self.context.rules, &run);

        if let Some(main) = self.main_file(explanation.place()) {
            run.program.lang = Lang::of_file(&main.to_string_lossy());
            RowsFile::store_source(
                self.results,
                &self.project.files.to_source(&main, &self.top()),
                &mut run,
            )?;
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

        run.observation.remark.clone_from(&gap);
        RowsFile::open(self.results, "capture")?.append(&run)?;

        let classification = explanation.classification;
        let signature = classification.signature();
        Ok(Saved {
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

/// The source of a compile, and the output of a link.
fn program_name(command: &Command) -> String {
    let here = env::current_dir().unwrap_or_default();

    match &command.sources()[..] {
        [source] if command.has_flag("-c") || command.inputs().len() == 1 => {
            let file_name = source.file_name().unwrap_or_default().as_ref();
            source
                .strip_prefix(&here)
                .unwrap_or(file_name)
                .display()
                .to_string()
        }
        _ => command
            .expected_outputs()
            .first()
            .and_then(|path| path.file_name())
            .unwrap_or_default()
            .to_string_lossy()
            .into(),
    }
}

/// The loaded modules, and the variables that they do not stand for.
fn setup_lines(command: &Command) -> Vec<String> {
    let mut lines = Vec::new();
    let modules = command
        .variables
        .get("LOADEDMODULES")
        .filter(|modules| !modules.is_empty());
    if let Some(modules) = modules {
        lines.push(format!(
            "module load {}",
            modules.split(':').map(quoted).join(" ")
        ));
    }

    for (name, value) in command.variables.iter().sorted() {
        let is_of_modules =
            name == "LOADEDMODULES" || (modules.is_some() && name.ends_with("PATH"));
        if !is_of_modules {
            lines.push(format!("export {name}={}", quoted(value)));
        }
    }
    lines
}
