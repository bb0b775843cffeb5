//! Small questions about paths and files that many folders have.

use std::{
    fs,
    io::{self, Write},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

/// A value that changes whenever its file is written or replaced.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct WriteMark {
    inode: u64,
    length: u64,
    changed: [i64; 2],
}

impl WriteMark {
    pub fn of(metadata: &fs::Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            length: metadata.len(),
            changed: [metadata.ctime(), metadata.ctime_nsec()],
        }
    }
}

/// The absolute path without links, as far as that can be found out.
pub fn real_path(path: &Path) -> PathBuf {
    let real = path.canonicalize().or_else(|_| std::path::absolute(path));
    real.unwrap_or_else(|_| path.into())
}

pub fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b".")
}

/// Makes the file and its folder if need be. It is one write, so that processes can share the file.
pub fn append_line(path: &Path, line: &str) -> io::Result<()> {
    fs::create_dir_all(path.with_file_name(""))?;
    let mut file = fs::File::options().append(true).create(true).open(path)?;
    file.write_all(format!("{line}\n").as_bytes())
}
