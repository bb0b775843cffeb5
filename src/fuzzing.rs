//! Ways into our parsers for a fuzzer. No bytes may make one of them panic or hang.
//!
//! `fuzz/run` drives them. What it has found is kept in `tests/fixtures/fuzz`, and tried here.

use crate::{
    campaign::{Campaign, Context, Options},
    findings::{self, Focus, Query, Sort, View},
    marks::Journal,
    model::{self, Build},
    reduce,
    report::{Choice, Draft, Scrubbing, Subject},
    source::{self, Dialect, SourceFile},
    toolchain::{self, CompilerCall, FlagEdit},
    view::{self, Extent},
};
use std::{
    fs,
    path::Path,
    sync::{Arc, LazyLock},
};
use tempfile::TempDir;

/// It parts a `.sum` from its `.log`, so that one input can be both.
const FILE_SEPARATOR: u8 = b'\x0c';

/// More findings of one input would take time, and reach no other code.
const SHOWN_FINDINGS: usize = 2;

/// A group of parsers that the fuzzer can be aimed at.
#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum FuzzTarget {
    /// A file of any harness, from its bytes to a draft.
    Results,
    /// C, C++ and Fortran, through the source reader and the reducer's edits.
    Source,
    /// A command, a filter, a release, a banner or a journal entry.
    Line,
}

impl FuzzTarget {
    pub fn read(self, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        match self {
            Self::Results => read_results(bytes),
            Self::Source => read_source(&text),
            Self::Line => read_line(&text),
        }
    }
}

/// It is made once, since compiling the rules takes longer than reading an input.
static SCRATCH: LazyLock<Scratch> = LazyLock::new(|| {
    let folder = TempDir::new().expect("a temporary folder");
    let options = Options {
        paths: vec![folder.path().into()],
        state: Some(folder.path().join(".offtriage")),
        reads_logs: true,
        ..Options::default()
    };

    let context = Arc::new(Context::load(options, None));
    Scratch { folder, context }
});

struct Scratch {
    folder: TempDir,
    context: Arc<Context>,
}

fn read_results(bytes: &[u8]) {
    let mut contents = bytes.split(|&byte| byte == FILE_SEPARATOR);
    for name in ["a.sum", "a.log", "a.jsonl", "a.json"] {
        let content = contents.next().unwrap_or_default();
        fs::write(SCRATCH.folder.path().join(name), content).expect("a writable folder");
    }

    let mut campaign = Campaign::read(SCRATCH.context.clone(), |_| ());
    campaign.diagnose();

    let listed = findings::list(
        &campaign.triage,
        View::All,
        &Query::default(),
        Sort::default(),
    );
    for finding in listed.iter().take(SHOWN_FINDINGS) {
        let detail = campaign.detail(finding, &Focus::default());
        view::finding(&detail, &[], Extent::Full).wrapped(20);

        let load = |focus: &Focus| Ok(campaign.detail(finding, focus));
        if let Ok(subject) = Subject::choose(&Choice::default(), load) {
            Draft::new(subject, None, Scrubbing::On).ok();
        }
    }
}

fn read_source(text: &str) {
    for name in ["a.cpp", "a.F90", "a.f"] {
        let dialect = Dialect::of(name, None, "");
        let file = SourceFile::new(name, text);

        file.outline(dialect);
        file.references(dialect);
        file.has_main_program(dialect);
        file.names_defined(dialect);
        source::highlights(text, dialect);
        reduce::try_edits(name, text);
    }
}

fn read_line(text: &str) {
    assert_eq!(Build::parse(text).to_string(), text);
    for edit in [
        FlagEdit::Unoptimised,
        FlagEdit::WithoutOffloading,
        FlagEdit::Add("-g".into()),
    ] {
        edit.apply(text).ok();
    }
    CompilerCall::edit_all(text, |call| call.port_to(toolchain::fallback_compiler()));

    let words: Vec<String> = text.split(' ').map(String::from).collect();
    toolchain::from_banner(text);
    toolchain::from_diagnostics(text);
    toolchain::version_command(text);

    if let [a, b, ..] = &words[..] {
        assert_eq!(
            model::compare_releases(a, b),
            model::compare_releases(b, a).reverse()
        );
    }

    Query::parse(text).ok();
    Journal::default().parse(Path::new("a"), text.as_bytes());
}

#[test]
fn what_the_fuzzer_has_found_is_read_without_a_panic() {
    let found = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/fuzz");

    for name in ["results", "source", "line"] {
        let target: FuzzTarget = name.parse().unwrap();
        for file in fs::read_dir(found.join(name)).unwrap() {
            target.read(&fs::read(file.unwrap().path()).unwrap());
        }
    }

    fs::remove_dir_all(SCRATCH.folder.path()).unwrap();
}
