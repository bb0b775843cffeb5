//! Replaces a file in one step, so that a full disk or a kill never leaves half of one.

use std::{
    fs::Permissions,
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

/// The umask narrows this, as it does for any new file.
const NEW_FILE_MODE: u32 = 0o666;

/// If it fails, what was at `path` is still there.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = std::path::absolute(path)?.with_file_name("");
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(NEW_FILE_MODE))
        .tempfile_in(folder)?;

    file.write_all(content)?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    Ok(())
}
