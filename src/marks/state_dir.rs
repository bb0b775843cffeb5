//! Where our state lives, and how it is written on a shared file system.

use super::Entry;
use crate::{config::UserDirs, text};
use anyhow::{Context, Result};
use itertools::Itertools;
use rustix::fs::Access;
use std::{
    fs::{self, File, Permissions},
    io::{self, Write},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Component, Path, PathBuf},
};

const NAME: &str = ".offtriage";

/// A user on a host. Each has files of their own, since appending from two NFS clients can corrupt a file.
#[derive(Clone, Debug)]
pub struct Writer {
    pub user: String,
    pub host: String,
}

impl Writer {
    /// From the environment alone: a static binary cannot look users up.
    pub fn current() -> Self {
        let named = ["USER", "LOGNAME"]
            .into_iter()
            .flat_map(std::env::var)
            .find(|name| !name.is_empty());
        Self {
            user: named.unwrap_or_else(|| format!("uid{}", rustix::process::getuid().as_raw())),
            host: rustix::system::uname()
                .nodename()
                .to_string_lossy()
                .split('.')
                .next()
                .unwrap_or("")
                .into(),
        }
    }

    /// The uid keeps two accounts that go by one name out of each other's files.
    fn file_name(&self) -> String {
        format!(
            "{}@{}.{}.jsonl",
            text::file_name(&self.user),
            text::file_name(&self.host),
            rustix::process::getuid().as_raw()
        )
    }
}

#[derive(Clone, Debug)]
pub struct StateDir {
    /// It is made when something is first written.
    pub path: PathBuf,
    /// Further state whose marks and reruns count here: the baseline's, or what was stored while the folder was read-only.
    others: Vec<PathBuf>,
    pub notice: Option<String>,
    pub writer: Writer,
}

impl StateDir {
    /// `paths` are all that was opened; the first decides.
    pub fn locate(chosen: Option<&Path>, paths: &[PathBuf], user: &UserDirs) -> Self {
        let writer = Writer::current();
        if let Some(chosen) = chosen {
            return Self {
                path: real(chosen),
                others: Vec::new(),
                notice: None,
                writer,
            };
        }
        let folder = folder_of(paths.first().map_or(Path::new("."), PathBuf::as_path));
        let private = |folder: &Path| {
            Some(
                user.data
                    .as_ref()?
                    .join("state")
                    .join(&text::sha256(folder.as_os_str().as_encoded_bytes())[..16]),
            )
        };
        let (path, notice) = match (nearest(&folder), private(&folder)) {
            (Some(found), _) => (found, None),
            (None, Some(private)) if rustix::fs::access(&folder, Access::WRITE_OK).is_err() => {
                let notice = format!(
                    "{} is read-only: marks are kept in {}, where colleagues do not see them",
                    folder.display(),
                    private.display()
                );
                (private, Some(notice))
            }
            _ => (folder.join(NAME), None),
        };
        let folders = paths.iter().map(|path| folder_of(path)).collect_vec();
        // A nearer folder must not hide the marks of one further up.
        let above = folders
            .iter()
            .flat_map(|folder| candidates(folder))
            .filter(|state| state.is_dir());
        let kept_privately = folders
            .iter()
            .filter_map(|folder| private(folder))
            .filter(|state| state.is_dir());
        let others = above
            .chain(kept_privately)
            .filter(|other| *other != path)
            .unique()
            .collect();
        Self {
            path,
            others,
            notice,
            writer,
        }
    }

    fn all(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.path].into_iter().chain(&self.others)
    }

    pub fn journal_folders(&self) -> Vec<PathBuf> {
        self.all().map(|state| state.join("marks")).collect()
    }

    /// Where the reruns of the results in a file or folder lie. They mirror the results' own tree, so they load with those alone.
    pub fn rerun_folders(&self, results: &Path) -> Vec<PathBuf> {
        let results = real(results);
        let mirror = |state: &PathBuf| match state
            .parent()
            .filter(|_| state.ends_with(NAME))
            .and_then(|home| results.strip_prefix(home).ok())
        {
            Some(inside) => state.join("reruns/here").join(inside),
            None => state.join("reruns/elsewhere").join(
                results
                    .components()
                    .filter(|part| matches!(part, Component::Normal(_)))
                    .collect::<PathBuf>(),
            ),
        };
        self.all()
            .map(mirror)
            .map(|path| path.components().collect())
            .collect()
    }

    /// Whether the state lies where sites purge old files.
    pub fn is_on_scratch(&self) -> bool {
        const LUSTRE: i64 = 0x0BD0_0BD0;
        let named = |part: Component| {
            ["scratch", "lustre", "tmp"].iter().any(|word| {
                part.as_os_str()
                    .to_string_lossy()
                    .to_lowercase()
                    .contains(word)
            })
        };
        let in_variable = std::env::var_os("SCRATCH")
            .is_some_and(|scratch| !scratch.is_empty() && self.path.starts_with(scratch));
        self.path.components().any(named) || in_variable || self.file_system() == Some(LUSTRE)
    }

    pub fn scratch_warning(&self) -> String {
        format!(
            "the marks in {} may be purged with this scratch space: keep them in git, or use --state DIR",
            self.path.display()
        )
    }

    /// Writes a file of the state that colleagues may edit too.
    pub fn write_shared(&self, path: &Path, text: &str) -> io::Result<()> {
        self.create(path.parent().unwrap_or(path))?;
        fs::write(path, text)?;
        share_like_parent(path, 0o664)
    }

    /// The type that `statfs` gives.
    pub fn file_system(&self) -> Option<i64> {
        self.path
            .ancestors()
            .find_map(|folder| rustix::fs::statfs(folder).ok())
            .map(|facts| facts.f_type)
    }

    /// Returns once the entry is on disk.
    pub fn save(&self, entry: &Entry) -> Result<()> {
        self.append(&self.path.join("marks"), &serde_json::to_string(entry)?)
            .context("the mark was NOT saved")?;
        Ok(())
    }

    /// Appends a line to our own file in a folder of the state, and syncs it. Returns that file.
    pub fn append(&self, folder: &Path, line: &str) -> Result<PathBuf> {
        let path = folder.join(self.writer.file_name());
        let write = || {
            self.create(folder)?;
            let is_new = !path.exists();
            let mut file = File::options().append(true).create(true).open(&path)?;
            if is_new {
                share_like_parent(&path, 0o644)?;
                File::open(folder).and_then(|folder| folder.sync_all()).ok();
            }
            // One write, which starts a fresh line whatever a killed writer left before it.
            file.write_all(format!("\n{line}\n").as_bytes())?;
            file.sync_data()
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    /// Makes a folder of the state, as open to the group as its parent is, whatever the umask.
    pub fn create(&self, folder: &Path) -> io::Result<()> {
        let missing = folder
            .ancestors()
            .take_while(|folder| !folder.is_dir())
            .collect_vec();
        for folder in missing.into_iter().rev() {
            match fs::create_dir(folder) {
                Err(_) if folder.is_dir() => continue,
                result => result?,
            }
            share_like_parent(folder, 0o2775)?;
        }
        for (name, content) in [
            (".gitattributes", "*.jsonl merge=union\n"),
            (".gitignore", "/work/\n"),
        ] {
            let path = self.path.join(name);
            if !path.exists() {
                fs::write(&path, content)
                    .and_then(|()| share_like_parent(&path, 0o644))
                    .ok();
            }
        }
        Ok(())
    }
}

fn share_like_parent(path: &Path, most: u32) -> io::Result<()> {
    let parent = fs::metadata(path.parent().unwrap_or(path))?;
    // Without the parent's group, its group bits would open the state to the wrong people.
    let in_group = std::os::unix::fs::chown(path, None, Some(parent.gid())).is_ok();
    let group = if in_group {
        parent.mode() & 0o2070
    } else {
        (parent.mode() & 0o005) << 3
    };
    let mode = (0o700 | group | (parent.mode() & 0o005)) & most;
    // Some file systems have no modes.
    fs::set_permissions(path, Permissions::from_mode(mode)).ok();
    Ok(())
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize()
        .or_else(|_| std::path::absolute(path))
        .unwrap_or_else(|_| path.into())
}

fn folder_of(path: &Path) -> PathBuf {
    let path = real(path);
    if path.is_dir() {
        path
    } else {
        path.parent().unwrap_or(&path).into()
    }
}

/// Anybody could plant state in a world-writable parent.
fn candidates(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let trusted = move |above: &&Path| {
        *above == folder || fs::metadata(above).is_ok_and(|facts| facts.mode() & 0o002 == 0)
    };
    folder
        .ancestors()
        .filter(trusted)
        .map(|above| above.join(NAME))
}

fn nearest(folder: &Path) -> Option<PathBuf> {
    candidates(folder).find(|state| state.is_dir())
}
