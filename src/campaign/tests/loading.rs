//! How the bytes arrive, and in what order, changes nothing.

use super::{context, read};
use crate::{
    campaign::{Campaign, Loader, loader::Look},
    findings::{self, Focus, Query, Sort, View},
    index::Unfinished,
    testing,
};
use flate2::{Compression, write::GzEncoder};
use foldhash::HashSet;
use itertools::Itertools;
use proptest::{collection::vec, prelude::*};
use std::{
    fs::{self, File},
    io::Write,
    path::PathBuf,
    sync::{Arc, LazyLock},
    time::UNIX_EPOCH,
};
use tempfile::TempDir;

static REAL_ROWS: LazyLock<String> = LazyLock::new(|| {
    let files = [
        "gcc-11-h100.jsonl",
        "gcc-12-h100.jsonl",
        "clang-19-h200.jsonl",
    ];
    files
        .map(|name| fs::read_to_string(testing::sample(name)).unwrap())
        .concat()
});

static READ_WHOLE: LazyLock<SeenRuns> = LazyLock::new(|| Live::holding(&REAL_ROWS).seen());

/// A campaign in a folder of its own, which is kept up by polling.
struct Live {
    folder: TempDir,
    loader: Loader,
    campaign: Campaign,
}

#[derive(Debug, PartialEq)]
struct SeenRuns {
    /// Each finding with its programs and its matrix.
    findings: Vec<String>,
    /// Each run's line and program.
    runs: Vec<String>,
}

impl Live {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let context = Arc::new(context(folder.path()));
        let mut loader = Loader::new(context.clone());
        let mut campaign = Campaign::new(context);

        loader.load(&mut |event| campaign.apply(event));
        Self {
            folder,
            loader,
            campaign,
        }
    }

    fn holding(rows: &str) -> Self {
        let live = Self::new();
        fs::write(live.path("a.jsonl"), rows).unwrap();
        live
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn poll(&mut self) {
        let emit = &mut |event| self.campaign.apply(event);
        self.loader
            .catch_up(&HashSet::default(), Look::ReportedAndDue, emit);
        self.campaign.settle();
    }

    fn seen(&mut self) -> SeenRuns {
        self.poll();
        let triage = &self.campaign.triage;

        let mut findings = Vec::new();
        for finding in findings::list(triage, View::All, &Query::default(), Sort::default()) {
            let matrix = findings::summarize(triage, &finding, &Focus::default()).matrix;
            let cells = matrix
                .cells
                .iter()
                .map(|cell| format!("{} {}", matrix.label(cell), cell.summary()))
                .join("; ");
            let programs = triage.program_names(&finding);
            findings.push(format!(
                "{} {} {programs:?} {cells}",
                finding.id, finding.title
            ));
        }

        let runs = triage
            .index
            .records
            .iter()
            .map(|record| triage.run_ref(&record));
        let runs = runs
            .map(|run| format!("{} {}", run.position.line, run.program))
            .collect();
        SeenRuns { findings, runs }
    }

    /// The programs' names, end to end.
    fn programs(&mut self) -> String {
        self.seen()
            .runs
            .iter()
            .filter_map(|run| run.split(' ').nth(1))
            .collect()
    }
}

/// How much a writer adds next. Either side of a newline is most likely to go wrong.
#[derive(Clone, Copy, Debug)]
enum FilePiece {
    OneByte,
    UpToNewline,
    WithNewline,
    Bytes(usize),
}

fn any_piece() -> impl Strategy<Value = FilePiece> {
    prop_oneof![
        Just(FilePiece::OneByte),
        Just(FilePiece::UpToNewline),
        Just(FilePiece::WithNewline),
        (1..40_000_usize).prop_map(FilePiece::Bytes)
    ]
}

/// Writes the pieces, and then the rest, polling after each.
fn feed(name: &str, mut bytes: &[u8], pieces: &[FilePiece]) -> Live {
    let mut live = Live::new();
    let mut file = File::create(live.path(name)).unwrap();
    for piece in pieces {
        let newline = bytes.iter().position(|&byte| byte == b'\n').unwrap_or(1);
        let length = match *piece {
            FilePiece::OneByte => 1,
            FilePiece::UpToNewline => newline,
            FilePiece::WithNewline => newline + 1,
            FilePiece::Bytes(length) => length,
        };

        let (written, rest) = bytes.split_at(length.min(bytes.len()));
        file.write_all(written).unwrap();
        bytes = rest;
        live.poll();
    }

    file.write_all(bytes).unwrap();
    live
}

/// A gzip file of several members, as appending to one makes.
fn packed(rows: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    for part in rows.as_bytes().chunks(100_000) {
        let mut packer = GzEncoder::new(&mut bytes, Compression::fast());
        packer.write_all(part).unwrap();
        packer.finish().unwrap();
    }
    bytes
}

proptest! {
    #![proptest_config(testing::seeded(3))]

    #[test]
    fn a_file_fed_in_pieces_gives_the_findings_of_the_file_read_whole(
        pieces in vec(any_piece(), 40..80),
    ) {
        prop_assert!(READ_WHOLE.findings.len() > 40);
        let plain = feed("a.jsonl", REAL_ROWS.as_bytes(), &pieces);
        let gzip = feed("a.jsonl.gz", &packed(&REAL_ROWS), &pieces);

        for mut live in [plain, gzip] {
            prop_assert_eq!(&live.seen(), &*READ_WHOLE);
            prop_assert_eq!(live.campaign.triage.problems(Unfinished::Report), []);
        }
    }

    #[test]
    fn the_order_of_rows_changes_no_finding(
        lines in Just(REAL_ROWS.lines().collect_vec()).prop_shuffle(),
    ) {
        let seen = Live::holding(&lines.join("\n")).seen();
        prop_assert_eq!(&seen.findings, &READ_WHOLE.findings);
    }
}

/// A failing row for each letter, with that letter as its program.
fn rows(programs: &str) -> String {
    let row = |name| format!("{{\"program\":\"{name}\",\"compiler\":\"GCC\",\"exit\":1}}\n");
    programs.chars().map(row).collect()
}

#[test]
fn a_truncated_rewritten_or_deleted_file_takes_its_old_runs_with_it() {
    let mut live = Live::new();
    for programs in ["ab", "c", "def", "def"] {
        fs::write(live.path("a.jsonl"), rows(programs)).unwrap();
        assert_eq!(live.programs(), programs);
        assert_eq!(live.seen().findings.len(), programs.len());
    }

    fs::remove_file(live.path("a.jsonl")).unwrap();
    assert!(live.seen().findings.is_empty());
}

/// NFS shows NUL bytes in place of fresh data, and later the data, with the same size and time.
#[test]
fn a_hole_of_nul_bytes_is_read_once_it_is_filled() {
    let mut live = Live::new();
    let mut check = |content: String, programs: &str| {
        let path = live.path("a.jsonl");
        fs::write(&path, content).unwrap();
        File::open(&path).unwrap().set_modified(UNIX_EPOCH).unwrap();
        for _ in 0..8 {
            live.poll();
        }
        assert_eq!(live.programs(), programs);
    };

    let hole = "\0".repeat(rows("e").len());
    check(rows("d") + &hole, "d");
    check(rows("de"), "de");
    check(rows("d") + &hole + &rows("fg"), "dfg");
    check(rows("defg"), "defg");
}

#[test]
fn a_run_whose_file_has_changed_is_not_passed_off_as_another() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.jsonl");
    fs::write(&file, rows("a")).unwrap();
    let mut campaign = read(folder.path());

    fs::write(&file, rows("a").replace('1', "0")).unwrap();
    let finding = findings::find(&campaign.triage, "a").unwrap().clone();
    let detail = campaign.detail(&finding, &Focus::default());

    assert!(detail.runs.is_empty());
    assert!(detail.problems[0].contains("has changed"));
}
