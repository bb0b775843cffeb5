//! Quick questions about the node that we ourselves run on. They run no command from a row.

use super::{Gpu, StopSignal, gpu::VisibleGpus, shell::Shell};
use crate::text;
use std::{env, fs, path::Path, sync::LazyLock, time::Duration};

/// A hung file system or driver must not hang us.
const PATIENCE: Duration = Duration::from_secs(20);

/// Shell text that gives a shell the `module` command.
pub(super) const START_MODULES: &str = include_str!("modules.sh");

/// What a shell line prints to its standard output.
pub fn ask(line: &str) -> String {
    let output = Shell::new(Path::new("."), PATIENCE, &StopSignal::default()).run(line);
    output.map(|output| output.stdout).unwrap_or_default()
}

/// The same in a shell that has `module`, if this node has modules.
pub fn ask_with_modules(line: &str) -> String {
    ask(&format!("{START_MODULES}\n{line}"))
}

/// What a shell line prints, with every byte, however many there are. None if the line fails.
pub fn output_of(line: &str, folder: &Path) -> Option<Vec<u8>> {
    let file = tempfile::NamedTempFile::new_in(env::temp_dir()).ok()?;
    let line = format!("{line} >{}", text::quote_path(file.path()));

    let output = Shell::new(folder, PATIENCE, &StopSignal::default())
        .run(&line)
        .ok()?;
    fs::read(file).ok().filter(|_| output.is_success())
}

/// Without its domain.
pub fn name() -> String {
    crate::config::Writer::current().host
}

/// Such as `Debian GNU/Linux 12, Linux 6.1.0 x86_64`.
pub fn system() -> Option<String> {
    static SYSTEM: LazyLock<String> = LazyLock::new(|| {
        ask(r#". /etc/os-release 2>/dev/null; echo "${PRETTY_NAME:+$PRETTY_NAME, }$(uname -srm)""#)
    });
    text::non_empty(SYSTEM.trim())
}

/// Those that we may use, which in an allocation are that allocation's.
pub fn processor_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// How many jobs to run at once. A login node is shared with others, but an allocation is the user's.
pub fn polite_job_count() -> usize {
    const MOST_ON_A_SHARED_NODE: usize = 8;

    let processors = processor_count();
    if super::serve::own_scheduler_id().is_some() {
        return processors;
    }
    (processors / 2).clamp(processors.min(2), MOST_ON_A_SHARED_NODE)
}

pub fn gpu() -> Option<Gpu> {
    Some(VisibleGpus::find(|question| Ok(ask(question))).ok()??.first)
}
