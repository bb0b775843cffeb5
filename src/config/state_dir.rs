//! The state folder, `.offtriage`: where it is, and how it is written on a shared file system.
//!
//! It holds marks, the rows of reruns, and the settings that a campaign's triagers share.

use super::{
    FileSystem, UserDirs, Writer,
    sharing::{self, Shared, share_like_parent},
    write_atomically,
};
use crate::{text, watch::real_path};
use anyhow::{Context, Result};
use itertools::Itertools;
use rustix::fs::Access;
use std::{
    env,
    fs::{self, File},
    io::{self, Write},
    path::{Component, Path, PathBuf},
};

const NAME: &str = ".offtriage";

/// The state folder of an open campaign, and who is writing to it.
#[derive(Clone, Debug)]
pub struct StateDir {
    /// It is made when something is first written.
    pub path: PathBuf,
    /// Further state whose marks and reruns count here: the baseline's, or what was stored while
    /// the results were read-only.
    others: Vec<PathBuf>,
    /// What the user should know about the choice of folder.
    pub notice: Option<String>,
    pub writer: Writer,
}

impl StateDir {
    /// `chosen` is the folder of `--state`. Without it, the first of the `opened` paths decides.
    pub fn locate(chosen: Option<&Path>, opened: &[PathBuf], user: &UserDirs) -> Self {
        if let Some(chosen) = chosen {
            return Self::at(real_path(chosen));
        }

        let first = opened.first().map_or(Path::new("."), PathBuf::as_path);
        let mut state = Self::for_results(&folder_of(first), user);

        // A nearer state folder must not hide the marks of one further up.
        let folders = opened.iter().map(|path| folder_of(path)).collect_vec();
        let above = folders.iter().flat_map(|folder| candidates(folder));
        let private = folders
            .iter()
            .filter_map(|folder| private_state(folder, user));
        state.others = above
            .chain(private)
            .filter(|other| other.is_dir() && *other != state.path)
            .unique()
            .collect();
        state
    }

    fn at(path: PathBuf) -> Self {
        Self {
            path,
            others: Vec::new(),
            notice: None,
            writer: Writer::current(),
        }
    }

    fn for_results(folder: &Path, user: &UserDirs) -> Self {
        if let Some(nearest) = candidates(folder).find(|state| state.is_dir()) {
            return Self::at(nearest);
        }

        let is_read_only = rustix::fs::access(folder, Access::WRITE_OK).is_err();
        if is_read_only && let Some(private) = private_state(folder, user) {
            let notice = format!(
                "{} is read-only: marks are kept in {}, where colleagues do not see them",
                folder.display(),
                private.display()
            );
            return Self {
                notice: Some(notice),
                ..Self::at(private)
            };
        }

        Self::at(folder.join(NAME))
    }

    /// Our own state first.
    fn all(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.path].into_iter().chain(&self.others)
    }

    pub fn journal_folders(&self) -> Vec<PathBuf> {
        self.all().map(|state| state.join("marks")).collect()
    }

    /// Where the reruns of the results in a file or folder lie.
    ///
    /// These folders mirror the results' own tree, so reruns load with those results alone.
    pub fn rerun_folders(&self, results: &Path) -> Vec<PathBuf> {
        let results = real_path(results);
        self.all().map(|state| mirror(state, &results)).collect()
    }

    /// A warning, if the state lies where sites purge old files.
    pub fn scratch_warning(&self) -> Option<String> {
        let path = self.path.to_string_lossy().to_lowercase();
        let is_named_so = ["scratch", "lustre", "tmp"]
            .iter()
            .any(|word| path.contains(word));
        let is_in_variable = env::var_os("SCRATCH")
            .is_some_and(|scratch| !scratch.is_empty() && self.path.starts_with(scratch));
        if !is_named_so && !is_in_variable && self.file_system() != FileSystem::Lustre {
            return None;
        }

        Some(format!(
            "the marks in {} may be purged with this scratch space: \
             keep them in git, or use --state DIR",
            self.path.display()
        ))
    }

    pub fn file_system(&self) -> FileSystem {
        FileSystem::of(&self.path)
    }

    /// Writes a file of the state that colleagues may edit too.
    pub fn write_shared(&self, path: &Path, content: &str) -> io::Result<()> {
        self.create(path.parent().unwrap_or(path))?;
        write_atomically(path, content.as_bytes())?;
        share_like_parent(path, Shared::CommonFile)
    }

    /// Appends a line to our own file in a folder of the state. Returns that file once the line
    /// is on disk.
    pub fn append(&self, folder: &Path, line: &str) -> Result<PathBuf> {
        let path = folder.join(self.writer.file_name());
        self.append_to(folder, &path, line)
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    fn append_to(&self, folder: &Path, path: &Path, line: &str) -> io::Result<()> {
        self.create(folder)?;

        let is_new = !path.exists();
        let mut file = File::options().append(true).create(true).open(path)?;
        if is_new {
            share_like_parent(path, Shared::OwnFile)?;
            File::open(folder).and_then(|folder| folder.sync_all()).ok();
        }

        // One write, which starts a fresh line whatever a killed writer left before it.
        file.write_all(format!("\n{line}\n").as_bytes())?;
        file.sync_data()
    }

    /// Makes a folder of the state, as open to the group as its parent is.
    pub fn create(&self, folder: &Path) -> io::Result<()> {
        let missing = folder
            .ancestors()
            .take_while(|folder| !folder.is_dir())
            .collect_vec();
        for folder in missing.into_iter().rev() {
            match fs::create_dir(folder) {
                Ok(()) => share_like_parent(folder, Shared::Folder)?,
                // A colleague was quicker.
                Err(_) if folder.is_dir() => {}
                Err(error) => return Err(error),
            }
        }

        self.add_git_file(".gitattributes", "*.jsonl merge=union\n");
        self.add_git_file(".gitignore", "/work/\n");
        Ok(())
    }

    /// The state works without these files, so a failure to write one is passed over.
    fn add_git_file(&self, name: &str, content: &str) {
        let path = self.path.join(name);
        let has_content = fs::metadata(&path).is_ok_and(|metadata| metadata.len() > 0);
        if !has_content && write_atomically(&path, content.as_bytes()).is_ok() {
            share_like_parent(&path, Shared::OwnFile).ok();
        }
    }
}

/// The folder in `state` for the reruns of `results`.
fn mirror(state: &Path, results: &Path) -> PathBuf {
    let folder = if state.ends_with(NAME)
        && let Some(home) = state.parent()
        && let Ok(inside) = results.strip_prefix(home)
    {
        state.join("reruns/here").join(inside)
    } else {
        let names = results
            .components()
            .filter(|part| matches!(part, Component::Normal(_)));
        state
            .join("reruns/elsewhere")
            .join(names.collect::<PathBuf>())
    };

    // Joining an empty path leaves a slash at the end.
    folder.components().collect()
}

/// The state folders that results in `folder` may belong to, the nearest first.
fn candidates(folder: &Path) -> impl Iterator<Item = PathBuf> {
    // Anybody could plant state in a world-writable parent.
    folder
        .ancestors()
        .filter(move |above| *above == folder || sharing::is_protected(above))
        .map(|above| above.join(NAME))
}

/// Where a user keeps the state of results that they cannot write beside.
fn private_state(folder: &Path, user: &UserDirs) -> Option<PathBuf> {
    let digest = text::sha256(folder.as_os_str().as_encoded_bytes());
    Some(user.data.as_ref()?.join("state").join(&digest[..16]))
}

fn folder_of(path: &Path) -> PathBuf {
    let mut folder = real_path(path);
    if !folder.is_dir() {
        folder.pop();
    }
    folder
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::PermissionsExt;

    #[test]
    fn state_in_a_world_writable_parent_is_passed_over() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let results = top.join("results");
        fs::create_dir(top.join(NAME)).unwrap();
        fs::create_dir(&results).unwrap();

        let opened = [results.clone()];
        let located = || StateDir::locate(None, &opened, &UserDirs::default()).path;
        assert_eq!(located(), top.join(NAME));

        fs::set_permissions(&top, PermissionsExt::from_mode(0o777)).unwrap();
        assert_eq!(located(), results.join(NAME));
    }
}
