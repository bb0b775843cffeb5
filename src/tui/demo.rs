//! The built-in sample, in a scratch folder that goes when the demo ends.

use anyhow::Result;
use include_dir::{Dir, include_dir};
use std::{fs::File, io::Write, time::Duration};

static SAMPLE: Dir = include_dir!("$CARGO_MANIFEST_DIR/sample-results");

/// The H200's rows arrive over the first minute or so.
pub fn start() -> Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new()
        .prefix("offtriage-demo-")
        .tempdir()?;
    let results = folder.path().join("demo");
    std::fs::create_dir_all(results.join(".offtriage"))?;
    SAMPLE.extract(&results)?;
    let late = SAMPLE
        .files()
        .filter(|file| file.path().to_string_lossy().ends_with("h200.jsonl"));
    let late: Vec<_> = late
        .map(|file| Ok((File::create(results.join(file.path()))?, file.contents())))
        .collect::<std::io::Result<_>>()?;
    super::backend::spawn("demo", move || {
        for (mut file, rows) in late {
            for row in rows.split_inclusive(|&byte| byte == b'\n') {
                std::thread::sleep(Duration::from_millis(200));
                file.write_all(row).ok();
            }
        }
    })?;
    Ok(folder)
}
