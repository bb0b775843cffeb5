//! A recipe: a script that repeats a failure and stands alone, for pasting into a shell.

use super::{OutputGate, Scrubbing};
use crate::{
    campaign::FindingDetail,
    findings::Cell,
    model::{Lang, Run, Word},
    source::{Source, SourceFile},
    text::{self, quote},
};
use anyhow::Result;
use base64::Engine;
use itertools::Itertools;

/// The line width that the `base64` command itself uses.
const BASE64_WIDTH: usize = 76;

/// A shell script that reproduces a finding, with the source in it.
pub struct Recipe {
    /// Why the source is not in it, or not all of it.
    pub gap: Option<String>,
    heading: String,
    run: Run,
    source: Option<Source>,
    source_name: String,
    /// The commands as a finding's curators give them.
    published: Vec<String>,
}

/// A recipe that has passed the gate.
pub struct HandedRecipe {
    pub script: String,
    pub commands: String,
    /// Why the source is not in the script, or not all of it.
    pub gap: Option<String>,
    /// The script has placeholders, which its user has to fill in.
    pub lacks_secrets: bool,
}

impl Recipe {
    pub fn new(detail: &FindingDetail, cell: &Cell) -> Result<Self> {
        let matrix = detail.failing_matrix();
        let planned = detail.plan_run(cell)?;
        let program = &planned.run.program.name;

        let source = detail.source(program);
        let source_name = match &source {
            Ok(source) => source.main.name.clone(),
            Err(_) => likely_source_name(&planned.original.run),
        };

        let published = detail
            .finding()
            .curated_for(program)
            .and_then(|curated| curated.cell(matrix.toolchain(cell), matrix.target(cell)))
            .map(|curated_cell| curated_cell.published.clone());
        let heading = format!("{program} with {}: {}", matrix.label(cell), cell.summary());

        Ok(Self {
            gap: gap_in(&source),
            heading: text::one_line(&heading),
            source: source.ok().filter(|source| !source.is_part).cloned(),
            source_name,
            published: published.unwrap_or_default(),
            run: planned.run,
        })
    }

    /// The recipe as it may leave offtriage.
    pub fn hand_over(
        detail: &FindingDetail,
        cell: &Cell,
        scrubbing: Scrubbing,
    ) -> Result<HandedRecipe> {
        let mut gate = OutputGate::new(&detail.context, scrubbing)?;
        let mut detail = detail.clone();
        gate.admit(&mut detail);

        let mut recipe = Self::new(&detail, cell)?;
        if let Some(source) = &recipe.source {
            gate.add_source(source);
        }
        let mut commands = recipe.commands().into();
        let scrubber = gate.pass_fields(&mut commands)?;

        // The script may hold a file in base64, which the scrubber cannot see into.
        if let Some(source) = &mut recipe.source {
            for file in source.others.iter_mut().chain([&mut source.main]) {
                file.bytes = scrubber.scrub_file(file);
            }
        }
        let script = scrubber.scrub(&recipe.script());
        Ok(HandedRecipe {
            commands: serde_json::from_value(commands)?,
            lacks_secrets: !scrubber.used_in(&script).is_empty(),
            script,
            gap: recipe.gap,
        })
    }

    /// For the user's own screen. `hand_over` gives what may be passed on.
    pub fn commands(&self) -> String {
        let lines = if self.published.is_empty() {
            self.run.commands.lines(&self.source_name)
        } else {
            self.published.clone()
        };
        format!("{}\n", text::clean(&lines.join("\n")))
    }

    /// It works in a new folder and in a subshell, so that pasting it changes nothing else.
    pub fn script(&self) -> String {
        let mut lines = vec![format!(": {}", quote(&self.heading))];
        if let Some(gap) = &self.gap {
            lines.push(format!("echo {} >&2", quote(&text::one_line(gap))));
        }

        let name = text::file_name(text::base_name(&self.run.program.name));
        lines.push(format!(
            "repro_dir=$(mktemp -d ./repro-{name}.XXXXXX) && cd \"$repro_dir\" || exit"
        ));
        match &self.source {
            Some(source) => lines.extend(source.files().map(writing_lines)),
            None => lines.push(format!("cp ../{} . || exit", self.source_name)),
        }

        let commands = &self.run.commands;
        let may_leave_folder = commands.setup.iter().any(|line| line.contains("cd "));
        if may_leave_folder {
            lines.push("repro_dir=$PWD".into());
        }
        lines.extend(commands.setup.iter().cloned());
        if may_leave_folder {
            lines.push(r#"[[ $PWD/ == "$repro_dir"/* ]] || cd "$repro_dir" || exit"#.into());
        }
        lines.push(commands.build_line(&self.source_name));
        if commands.run.is_some() {
            lines.push("[ $? = 0 ] || exit".into());
            lines.push(commands.run_line(&self.source_name));
        }

        format!("(\n{}\n)\n", text::clean(&lines.join("\n")))
    }
}

/// What a source that we could not find is likely to be called.
pub(super) fn likely_source_name(run: &Run) -> String {
    let path = run.program.source.as_ref().unwrap_or(&run.program.name);
    let name = text::file_name(text::base_name(path));

    match run.program.lang {
        Some(lang) if Lang::of_file(&name).is_none() => format!("{name}.{}", lang.extension()),
        _ => name,
    }
}

fn gap_in(source: &Result<&Source>) -> Option<String> {
    let source = match source {
        Ok(source) => source,
        Err(error) => return Some(error.to_string()),
    };

    if source.is_part {
        Some(
            "the report holds only part of the source; --source-root DIR can find all of it".into(),
        )
    } else if !source.missing.is_empty() {
        Some(format!(
            "{} could not be found",
            text::list(&source.missing)
        ))
    } else {
        None
    }
}

/// Shell lines that write the very bytes of a file. Its folders never need quoting.
fn writing_lines(file: &SourceFile) -> String {
    let mut lines = String::new();
    if let Some((folder, _)) = file.name.rsplit_once('/') {
        lines += &format!("mkdir -p {folder}\n");
    }

    // Control codes must not reach a terminal, and would not survive one.
    lines += &match str::from_utf8(&file.bytes) {
        Ok(text) if !text.is_empty() && text::clean(text) == text => {
            here_document(&shell_name(file), text)
        }
        _ => encoded_here_document(file),
    };
    lines
}

fn shell_name(file: &SourceFile) -> String {
    Word::quoted(&file.name).written
}

fn here_document(name: &str, text: &str) -> String {
    let mut end = String::from("END_OF_FILE");
    while text.contains(&end) {
        end.push('_');
    }

    if text.ends_with('\n') {
        format!("cat >{name} <<'{end}'\n{text}{end}")
    } else {
        format!("head -c -1 >{name} <<'{end}'\n{text}\n{end}")
    }
}

fn encoded_here_document(file: &SourceFile) -> String {
    let encoded = base64::engine::general_purpose::STANDARD.encode(&file.bytes);
    let lines = encoded
        .as_bytes()
        .chunks(BASE64_WIDTH)
        .map(String::from_utf8_lossy)
        .join("\n");
    format!(
        "base64 -d >{} <<'END_OF_FILE'\n{lines}\nEND_OF_FILE",
        shell_name(file)
    )
}
