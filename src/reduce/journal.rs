//! The verdicts on the candidates so far. They are on disk too, so that a reduction that was killed
//! gets back to where it was without a compiler.

use serde::{Deserialize, Serialize};
use std::{
    collections::HashMap,
    fs::{self, File},
    io::Write,
    path::PathBuf,
    sync::Mutex,
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    /// It is valid, and fails in the same way. The message may point at a line.
    Same(Option<Place>),
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// A position among the candidate's files.
    pub file: usize,
    /// From 1.
    pub line: usize,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    digest: String,
    verdict: Verdict,
}

#[derive(Default)]
pub struct Journal {
    path: PathBuf,
    /// Without it, the reduction still works.
    file: Option<File>,
    verdicts: Mutex<HashMap<String, Verdict>>,
}

impl Journal {
    pub fn open(path: PathBuf) -> Self {
        let earlier = fs::read_to_string(&path).unwrap_or_default();
        let entries = earlier
            .lines()
            .filter_map(|line| serde_json::from_str::<Entry>(line).ok());
        let verdicts = Mutex::new(entries.map(|entry| (entry.digest, entry.verdict)).collect());

        fs::create_dir_all(path.with_file_name("")).ok();
        Self {
            file: File::options().append(true).create(true).open(&path).ok(),
            path,
            verdicts,
        }
    }

    pub fn verdict(&self, digest: &str) -> Option<Verdict> {
        self.verdicts
            .lock()
            .expect("workers do not panic")
            .get(digest)
            .copied()
    }

    pub fn len(&self) -> usize {
        self.verdicts.lock().expect("workers do not panic").len()
    }

    pub fn note(&self, digest: String, verdict: Verdict) {
        let entry = Entry { digest, verdict };
        if let Some(mut file) = self.file.as_ref()
            && let Ok(line) = serde_json::to_string(&entry)
        {
            file.write_all(format!("{line}\n").as_bytes()).ok();
        }
        self.verdicts
            .lock()
            .expect("workers do not panic")
            .insert(entry.digest, verdict);
    }

    pub fn discard(&self) {
        fs::remove_file(&self.path).ok();
    }
}
