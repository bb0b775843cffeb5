//! A bundle: a folder with the draft and all that it refers to. Every file in it is scrubbed.

use super::{Draft, DraftFormat, recipe, repro_script};
use crate::{
    config::write_atomically,
    model::Run,
    source::SourceFile,
    text::{self, OrEmpty},
};
use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use std::{fs, io, os::unix::fs::PermissionsExt, path::Path};

const SCRIPT: &str = "repro.sh";

/// The files that have been written for a report.
pub struct Bundle {
    pub files: Vec<String>,
    /// What the bundle should have had and lacks.
    pub remark: Option<String>,
}

/// What to do about files that are in the folder already.
#[derive(Clone, Copy, PartialEq)]
pub enum Existing {
    Refuse,
    Overwrite,
}

pub fn write_bundle(draft: &Draft, folder: &Path, existing: Existing) -> Result<Bundle> {
    let mut contents = Contents::of(draft);
    let mut remark = None;
    match &draft.preprocessed {
        Ok(files) => {
            for file in files {
                contents.add_log(&file.name, &file.text());
            }
        }
        Err(cause) => remark = Some(format!("no preprocessed source: {cause}")),
    }

    if existing == Existing::Refuse {
        for name in contents.files.keys() {
            ensure!(
                !is_taken(folder, name),
                "{} has a bundle or a {name} already; choose another folder, or overwrite it \
                 with --force",
                folder.display()
            );
        }
    }

    for (name, bytes) in &contents.files {
        write_file(folder, name, bytes)
            .with_context(|| format!("cannot write {}", folder.join(name).display()))?;
    }
    Ok(Bundle {
        files: contents.files.into_keys().collect(),
        remark,
    })
}

/// Only the program's files, with the script beside them.
pub fn write_reproducer(draft: &Draft, folder: &Path) -> Result<()> {
    let script = repro_script::of(draft, ".");
    let source = draft.subject.detail.source(draft.subject.program())?;

    let written = source
        .write_into(folder)
        .and_then(|()| write_file(folder, SCRIPT, script.as_bytes()));
    written.with_context(|| format!("cannot write {}", folder.display()))
}

/// A draft in another format also counts, since the two would contradict each other.
fn is_taken(folder: &Path, name: &str) -> bool {
    let has_draft = DraftFormat::all().any(|format| folder.join(format.file_name()).exists());
    folder.join(name).symlink_metadata().is_ok() || (name.starts_with("draft") && has_draft)
}

fn write_file(folder: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap_or(folder))?;
    write_atomically(&path, bytes)?;

    if name == SCRIPT {
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
    }
    Ok(())
}

struct Contents<'d> {
    draft: &'d Draft,
    files: IndexMap<String, Vec<u8>>,
}

impl<'d> Contents<'d> {
    fn of(draft: &'d Draft) -> Self {
        let subject = &draft.subject;
        let mut contents = Self {
            draft,
            files: IndexMap::new(),
        };

        contents.add(draft.format.file_name(), draft.text.clone());
        contents.add(SCRIPT.into(), repro_script::of(draft, "src"));
        if subject.source().is_none() {
            contents.add("src/.keep".into(), "");
        }
        if let Some(link) = &draft.link {
            contents.add("link.txt".into(), format!("{}\n", link.address));
        }

        for file in subject.source().iter().flat_map(|source| source.files()) {
            contents.add_source("src", file);
        }
        for source in subject.controls().iter().flat_map(|own| &own.source) {
            contents.add_source("controls", &source.main);
        }

        contents.add_log("logs/failure.log", &transcript(subject.run()));
        for experiment in subject.experiments() {
            let variant = experiment.run.commands.variant.or_empty();
            let cell = experiment.label().replace(", ", "-");
            let name = text::file_name(&format!("{variant}-{cell}"));
            contents.add_log(&format!("logs/{name}.log"), &transcript(&experiment.run));
        }
        contents
    }

    fn add_source(&mut self, folder: &str, file: &SourceFile) {
        let scrubber = &self.draft.scrubber;
        let name = scrubber.scrub(&format!("{folder}/{}", file.name));
        self.add(name, scrubber.scrub_file(file));
    }

    fn add_log(&mut self, name: &str, log: &str) {
        let scrubber = &self.draft.scrubber;
        self.add(scrubber.scrub(name), scrubber.scrub(&text::clean(log)));
    }

    /// The first file of a name is the one that stays.
    fn add(&mut self, name: String, bytes: impl Into<Vec<u8>>) {
        self.files.entry(name).or_insert(bytes.into());
    }
}

/// The commands, what they printed, and how they ended.
fn transcript(run: &Run) -> String {
    let commands = run.commands.lines(&recipe::likely_source_name(run));
    let mut transcript = format!("{}\n", commands.join("\n"));

    for log in run.observation.logs() {
        if !log.text.is_empty() {
            transcript += &format!("--- {} ---\n{}\n", log.name, log.text.trim_end());
        }
    }

    transcript + &format!("--- the {} ---\n", run.ending())
}
