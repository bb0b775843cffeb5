//! Who is running the program, and where their own folders are.
//!
//! All of it comes from the environment, because a static binary cannot look users up.

use crate::text;
use directories::ProjectDirs;
use std::{env, path::PathBuf};

/// The user's own folders. There are none without `HOME`.
#[derive(Clone, Debug, Default)]
pub struct UserDirs {
    pub config: Option<PathBuf>,
    pub data: Option<PathBuf>,
}

impl UserDirs {
    pub fn find() -> Self {
        // Without HOME, `directories` looks the user up, which crashes a static binary.
        if env::var_os("HOME").is_none_or(|home| home.is_empty()) {
            return Self::default();
        }

        let folders = ProjectDirs::from("", "", "offtriage");
        Self {
            config: folders.as_ref().map(|folders| folders.config_dir().into()),
            data: folders.as_ref().map(|folders| folders.data_dir().into()),
        }
    }
}

/// A user on a host.
///
/// Each writer has files of their own, since appending from two NFS clients can corrupt a file.
#[derive(Clone, Debug)]
pub struct Writer {
    pub user: String,
    pub host: String,
}

impl Writer {
    pub fn current() -> Self {
        let mut names = ["USER", "LOGNAME"].into_iter().flat_map(env::var);
        let user = names.find(|name| !name.is_empty());

        let system = rustix::system::uname();
        let full_host = system.nodename().to_string_lossy();
        let host = full_host.split('.').next().unwrap_or_default();

        Self {
            user: user.unwrap_or_else(|| format!("uid{}", uid())),
            host: host.into(),
        }
    }

    /// The uid keeps two accounts that go by one name out of each other's files.
    pub(super) fn file_name(&self) -> String {
        let user = text::file_name(&self.user);
        let host = text::file_name(&self.host);
        format!("{user}@{host}.{}.jsonl", uid())
    }
}

fn uid() -> u32 {
    rustix::process::getuid().as_raw()
}
