//! A program's source, and the further files that its build needs.

use super::{Dialect, Outline, References, Token, lex};
use crate::{
    model::Run,
    text::{self, OrEmpty},
};
use sha2::Digest;
use std::{
    borrow::Cow,
    fs, io,
    path::{Path, PathBuf},
};

pub const LARGEST_SOURCE: u64 = 8 << 20;

/// A shorter hash could match by chance.
const SHORTEST_HASH: usize = 6;

/// A program's main file, and the further files that its build needs.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub main: SourceFile,
    pub others: Vec<SourceFile>,
    /// Where `main` was read from, unless the results hold it.
    pub path: Option<PathBuf>,
    /// `main` is only the part that holds this test, and cannot be built.
    pub is_part: bool,
    /// Its commands name its files by these very names.
    pub has_layout: bool,
    /// The files that it needs and that could not be found.
    pub missing: Vec<String>,
}

/// One file of a program, with its very bytes.
#[derive(Clone, Debug, Default)]
pub struct SourceFile {
    /// Relative to the folder in which the build runs. It is safe as a path. That of a main file needs no
    /// quoting either.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Source {
    pub fn of_text(name: &str, content: &str) -> Self {
        let main = SourceFile::new(text::file_name(name), content);
        Self {
            main,
            ..Self::default()
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &SourceFile> {
        [&self.main].into_iter().chain(&self.others)
    }

    /// How the main file is read in a run of this program. Its headers are read in the same way.
    pub fn dialect(&self, run: &Run) -> Dialect {
        let build = run.commands.build.or_empty();
        Dialect::of(&self.main.name, run.program.lang, build)
    }

    pub fn digest(&self) -> String {
        text::sha256(&self.main.bytes)
    }

    /// Whether a row's `source_hash`, of any common kind and length, is a digest of this source.
    pub fn has_hash(&self, hash: &str) -> bool {
        let digits = hash
            .rsplit([':', '-'])
            .next()
            .unwrap_or(hash)
            .to_lowercase();
        let bytes = &self.main.bytes;
        let git_blob = [format!("blob {}\0", bytes.len()).as_bytes(), bytes].concat();
        let digests = [
            self.digest(),
            hex::encode(sha1::Sha1::digest(bytes)),
            hex::encode(md5::Md5::digest(bytes)),
            hex::encode(sha1::Sha1::digest(git_blob)),
        ];

        digits.len() >= SHORTEST_HASH && digests.iter().any(|digest| digest.starts_with(&digits))
    }

    pub fn write_into(&self, folder: &Path) -> io::Result<()> {
        for file in self.files() {
            let path = folder.join(&file.name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, &file.bytes)?;
        }
        Ok(())
    }
}

impl SourceFile {
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            name: name.into(),
            bytes: bytes.into(),
        }
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }

    pub fn tokens(&self, dialect: Dialect) -> Vec<Token> {
        lex(&self.name, &self.bytes, dialect)
    }

    pub fn outline(&self, dialect: Dialect) -> Outline {
        Outline::read(&self.bytes, dialect)
    }

    pub fn references(&self, dialect: Dialect) -> References {
        References::of(&self.bytes, dialect)
    }
}
