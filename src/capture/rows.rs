//! A file of native rows in a results folder, with the sources that its rows name.

use crate::{formats, model::Run, source::Source, text};
use anyhow::{Context, Result};
use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

/// How many characters of a digest tell the copies of one program apart.
const DIGEST_LENGTH: usize = 8;

pub struct RowsFile {
    path: PathBuf,
    file: File,
}

impl RowsFile {
    /// Each node has a file of its own, since appending is not safe across nodes.
    pub fn open(results: &Path, kind: &str) -> Result<Self> {
        let node = text::file_name(&crate::exec::node::name());
        let path = results.join(format!("{kind}-{node}.jsonl"));

        let file = fs::create_dir_all(results)
            .and_then(|()| File::options().append(true).create(true).open(&path));
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { path, file })
    }

    /// One write, so that several threads and processes can share the file.
    pub fn append(&self, run: &Run) -> Result<()> {
        let line = format!("{}\n", formats::to_row(run));
        (&self.file)
            .write_all(line.as_bytes())
            .with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// Writes the files into a folder named after their content, and makes the run name them.
    pub fn store_source(results: &Path, source: &Source, run: &mut Run) -> Result<()> {
        let contents: Vec<u8> = source
            .files()
            .flat_map(|file| [file.name.as_bytes(), &file.bytes].concat())
            .collect();
        let digest = text::sha256(contents);
        let root = format!(
            "src/{}-{}",
            text::file_name(text::base_name(&run.program.name)),
            &digest[..DIGEST_LENGTH]
        );

        let folder = results.join(&root);
        if source.files().any(|file| !folder.join(&file.name).exists()) {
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
}
