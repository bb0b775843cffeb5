//! A file of native rows in a results folder, with the sources that its rows name.

use crate::{exec::node, formats, model::Run, source::Source, text, watch};
use anyhow::{Context, Result};
use std::{
    fs::{self},
    path::{Path, PathBuf},
};

/// How many characters of a digest tell the copies of one program apart.
const DIGEST_LENGTH: usize = 8;

/// The rows that we write into a folder of results, and the copies of their sources.
pub struct RowsFile;

impl RowsFile {
    /// Returns the file. Each node has its own, since appending is not safe across nodes.
    pub fn append(results: &Path, kind: &str, run: &Run) -> Result<PathBuf> {
        let path = results.join(format!("{kind}-{}.jsonl", text::file_name(&node::name())));

        watch::append_line(&path, &formats::to_row(run))
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    /// Writes the files into a folder named after their content, and makes the run name them.
    pub fn store_source(results: &Path, source: &Source, run: &mut Run) -> Result<()> {
        let root = Self::folder_for(source, &run.program.name);
        let folder = results.join(&root);
        if source
            .files()
            .any(|file| !fs::read(folder.join(&file.name)).is_ok_and(|stored| stored == file.bytes))
        {
            source
                .write_into(&folder)
                .with_context(|| format!("cannot write {}", folder.display()))?;
        }

        let program = &mut run.program;
        program.source = Some(format!("{root}/{}", source.main.name));
        program.files = source
            .others
            .iter()
            .map(|file| format!("{root}/{}", file.name))
            .collect();
        program.source_hash = Some(source.digest());
        program.build_root = Some(root);
        Ok(())
    }

    /// Where the copy of a program's files lies, from the results.
    pub fn folder_for(source: &Source, program: &str) -> String {
        format!(
            "src/{}-{}",
            text::file_name(text::base_name(program)),
            digest_of(source)
        )
    }

    /// Whether the run names a copy that we have stored, and that has changed since.
    pub fn is_damaged(source: &Source, run: &Run) -> bool {
        let stored = regex::regex!(r"(?:^|/)src/[^/]+-([0-9a-f]{8})$");
        let found = run
            .program
            .build_root
            .as_ref()
            .and_then(|root| stored.captures(root));

        // A file that is missing is reported as that.
        found.is_some_and(|found| source.missing.is_empty() && found[1] != digest_of(source))
    }
}

fn digest_of(source: &Source) -> String {
    let contents: Vec<u8> = source
        .files()
        .flat_map(|file| [file.name.as_bytes(), &file.bytes].concat())
        .collect();
    text::sha256(contents)[..DIGEST_LENGTH].into()
}
