//! The built-in sample, in a scratch folder that goes when the demo ends.

use super::background::spawn;
use anyhow::Result;
use include_dir::{Dir, include_dir};
use std::{
    fs::{self, File},
    io::Write,
    path::PathBuf,
    thread,
    time::Duration,
};
use tempfile::TempDir;

static SAMPLE: Dir = include_dir!("$CARGO_MANIFEST_DIR/sample-results");

/// The rows of these files arrive one by one, over the first minute or so.
const LATE_FILES: &str = "h200.jsonl";
const ROW_PERIOD: Duration = Duration::from_millis(200);

/// The built-in sample, in a scratch folder that goes when the demo ends.
pub struct Demo {
    folder: TempDir,
}

struct LateFile {
    file: File,
    rows: &'static [u8],
}

impl Demo {
    pub fn start() -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("offtriage-demo-")
            .tempdir()?;
        let demo = Self { folder };
        let results = demo.results();

        // Its own state folder keeps the demo's marks out of any folder above it.
        fs::create_dir_all(results.join(".offtriage"))?;
        SAMPLE.extract(&results)?;

        let mut late_files = Vec::new();
        for sample in SAMPLE.files() {
            if sample.path().to_string_lossy().ends_with(LATE_FILES) {
                let file = File::create(results.join(sample.path()))?;
                late_files.push(LateFile {
                    file,
                    rows: sample.contents(),
                });
            }
        }
        spawn("demo", move || write_slowly(late_files))?;
        Ok(demo)
    }

    pub fn results(&self) -> PathBuf {
        self.folder.path().join("demo")
    }

    pub fn user_data(&self) -> PathBuf {
        self.folder.path().join("data")
    }
}

fn write_slowly(late_files: Vec<LateFile>) {
    for mut late in late_files {
        for row in late.rows.split_inclusive(|&byte| byte == b'\n') {
            thread::sleep(ROW_PERIOD);
            late.file.write_all(row).ok();
        }
    }
}
