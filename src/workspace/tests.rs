//! Properties of loading: how the bytes arrive, and in what order, changes nothing.

use super::*;
use crate::campaign::{Query, Sort, View};
use foldhash::HashSet;
use itertools::Itertools;
use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

pub fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("sample-results")
        .join(name)
}

pub fn context(folder: &Path) -> Arc<Context> {
    Arc::new(Context::load(
        Options {
            paths: vec![folder.into()],
            state: Some(folder.join(".offtriage")),
            ..Options::default()
        },
        None,
    ))
}

/// A campaign that is kept up by polling.
struct Live {
    loader: Loader,
    campaign: Campaign,
}

impl Live {
    fn open(folder: &Path) -> Self {
        let mut live = Self {
            loader: Loader::new(context(folder)),
            campaign: Campaign::default(),
        };
        live.loader
            .load(&mut |event| event.apply(&mut live.campaign));
        live
    }

    fn poll(&mut self) {
        self.loader
            .catch_up(&HashSet::default(), true, &mut |event| {
                event.apply(&mut self.campaign)
            });
        self.campaign.refresh();
    }

    /// Each finding with its programs and its matrix.
    fn findings(&mut self) -> Vec<String> {
        self.poll();
        let describe = |finding: &Arc<Finding>| {
            let matrix = self.campaign.study(finding, &Focus::default()).matrix;
            let cells = matrix
                .cells
                .iter()
                .map(|cell| format!("{} {}", matrix.label(cell), cell.summary()))
                .join("; ");
            format!(
                "{} {} {:?} {cells}",
                finding.id,
                finding.title,
                self.campaign.program_names(finding)
            )
        };
        self.campaign
            .list(View::All, &Query::default(), Sort::default())
            .iter()
            .map(describe)
            .collect()
    }

    fn runs(&mut self) -> Vec<(u32, String)> {
        self.poll();
        self.campaign
            .runs()
            .map(|(run, _)| (run.line, run.program))
            .collect()
    }
}

fn real_rows() -> String {
    [
        "gcc-11-h100.jsonl",
        "gcc-12-h100.jsonl",
        "clang-19-h200.jsonl",
    ]
    .map(|name| fs::read_to_string(sample(name)).unwrap())
    .concat()
}

fn read_whole(rows: &str) -> (Vec<String>, Vec<(u32, String)>) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.jsonl"), rows).unwrap();
    let mut live = Live::open(folder.path());
    (live.findings(), live.runs())
}

#[test]
fn a_file_fed_in_pieces_gives_the_findings_of_the_file_read_whole() {
    let rows = real_rows();
    let whole = read_whole(&rows);
    assert!(whole.0.len() > 40);
    let members = rows.as_bytes().chunks(100_000).flat_map(|part| {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer
            .write_all(part)
            .and_then(|()| packer.finish())
            .unwrap()
    });
    let packed = members.collect_vec();
    for (seed, name, bytes) in [
        (1, "a.jsonl", rows.as_bytes()),
        (2, "a.jsonl", rows.as_bytes()),
        (3, "a.jsonl.gz", &packed),
    ] {
        let (folder, mut random, mut rest) = (
            tempfile::tempdir().unwrap(),
            fastrand::Rng::with_seed(seed),
            bytes,
        );
        let (mut file, mut live) = (
            fs::File::create(folder.path().join(name)).unwrap(),
            Live::open(folder.path()),
        );
        while !rest.is_empty() {
            // Just before and after a newline are the places most likely to go wrong.
            let line_end = rest.iter().position(|&byte| byte == b'\n').unwrap_or(1);
            let length =
                [1, line_end, line_end + 1, random.usize(..bytes.len() / 10)][random.usize(..4)];
            file.write_all(rest.split_off(..length.clamp(1, rest.len())).unwrap())
                .unwrap();
            live.poll();
        }
        assert_eq!((live.findings(), live.runs()), whole, "seed {seed}");
        assert_eq!(live.campaign.problems(true), []);
    }
}

#[test]
fn the_order_of_rows_changes_no_finding() {
    let rows = real_rows();
    let (whole, mut lines) = (read_whole(&rows).0, rows.lines().collect_vec());
    for seed in 0..3 {
        fastrand::Rng::with_seed(seed).shuffle(&mut lines);
        assert_eq!(read_whole(&lines.join("\n")).0, whole, "seed {seed}");
    }
}

#[test]
fn a_truncated_rewritten_or_deleted_file_takes_its_old_runs_with_it() {
    let folder = tempfile::tempdir().unwrap();
    let (file, mut live) = (folder.path().join("a.jsonl"), Live::open(folder.path()));
    let rows = |names: &str| {
        names
            .chars()
            .map(|name| format!("{{\"program\":\"{name}\",\"compiler\":\"GCC\",\"exit\":1}}\n"))
            .collect::<String>()
    };
    let names = |live: &mut Live| {
        live.runs()
            .into_iter()
            .map(|(_, name)| name)
            .collect::<String>()
    };
    for content in ["ab", "c", "def", "def"] {
        fs::write(&file, rows(content)).unwrap();
        assert_eq!(
            (names(&mut live), live.findings().len()),
            (content.into(), content.len())
        );
    }
    // NFS shows NUL bytes in place of fresh data, and later the data, with the same size and time.
    let (holed, time) = (
        rows("d") + &"\0".repeat(rows("e").len()),
        std::time::UNIX_EPOCH,
    );
    for (rest, before, after) in [("", "d", "de"), ("fg", "dfg", "defg")] {
        for (content, seen) in [
            (holed.clone() + &rows(rest), before),
            (rows("de") + &rows(rest), after),
        ] {
            fs::write(&file, content)
                .and_then(|()| fs::File::open(&file)?.set_modified(time))
                .unwrap();
            (0..8).for_each(|_| live.poll());
            assert_eq!(names(&mut live), seen);
        }
    }
    fs::remove_file(&file).unwrap();
    assert_eq!(live.findings(), [""; 0]);
}

#[test]
fn a_run_whose_file_has_changed_is_not_passed_off_as_another() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("a.jsonl"),
        r#"{"program":"a","compiler":"GCC","exit":1}"#,
    )
    .unwrap();
    let mut workspace = Workspace::open(context(folder.path()), &mut |_, _| ());
    fs::write(
        folder.path().join("a.jsonl"),
        r#"{"program":"a","compiler":"GCC","exit":0}"#,
    )
    .unwrap();
    let dossier = workspace.dossier(
        &workspace.campaign.find("a").unwrap().clone(),
        &Focus::default(),
    );
    assert!(dossier.runs.is_empty() && dossier.problems[0].contains("has changed"));
}

/// Mutates real rows, logs, reports, queries and journals. `FUZZ_ROUNDS` makes it run for longer.
#[test]
fn mangled_input_never_panics() {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    let checkout = sample("offtarget-reconstructed");
    let context = context(&checkout);
    let reader = context
        .formats
        .reader(&checkout.join("results/fuzz/s1/programs.jsonl"));
    let mut files = crate::watch::Tree::new(
        vec![sample(""), sample("../tests/fixtures")],
        Vec::new(),
        crate::formats::wants,
    )
    .scan();
    files.sort_by_key(|change| format!("{change:?}"));
    let texts = files
        .iter()
        .filter_map(|change| {
            if let crate::watch::Change::Touched(path) = change {
                crate::watch::read_text(path).ok()
            } else {
                None
            }
        })
        .collect_vec();
    let rules = fs::read_dir("src/signature/rules")
        .unwrap()
        .map(|file| file.unwrap().path())
        .sorted()
        .map(|path| fs::read_to_string(path).unwrap())
        .join("");
    let examples = text_examples(&rules);
    let rows = texts
        .iter()
        .flat_map(|text| text.lines())
        .filter(|line| line.len() > 40)
        .chain(examples.iter().map(String::as_str))
        .collect_vec();
    let scraps = [
        "\\n", "é", "‘", "’", "'", "\\\"", "\"", "\\u001b[", "\\ud800", "(", ")", "^", ":", " ",
        "|", "0x", "-", "<", "{", "}", "/", "\\t", "1", "\0", "null", "is:", "!$omp ",
    ];
    let mut random = fastrand::Rng::with_seed(rounds);
    let (campaign, mut judged) = (Workspace::open(context.clone(), &mut |_, _| ()).campaign, 0);
    for _ in 0..rounds {
        let mut line = rows[random.usize(..rows.len())].as_bytes().to_vec();
        for _ in 0..random.usize(1..5) {
            let (start, other) = (
                random.usize(..=line.len()),
                rows[random.usize(..rows.len())].as_bytes(),
            );
            let inserted = if random.u8(..4) > 0 {
                scraps[random.usize(..scraps.len())].as_bytes()
            } else {
                &other[random.usize(..other.len())..]
            };
            line.splice(
                start..(start + random.usize(..6)).min(line.len()),
                inserted.iter().copied().take(60),
            );
        }
        let text = String::from_utf8_lossy(&line);
        let mut examine = |run: &crate::model::Run| {
            judged += 1;
            crate::view::explanation(&crate::signature::explain(&context.rules, run))
                .0
                .iter()
                .for_each(|line| _ = line.wrap(20));
            reader.finish(&mut run.clone());
        };
        reader
            .line(&line, &mut Default::default(), &mut examine)
            .ok();
        crate::marks::Journal::default().parse(Path::new("a"), &line);
        let query = text
            .chars()
            .skip(random.usize(..text.len().max(1)))
            .take(24)
            .collect::<String>();
        Query::parse(&query)
            .map(|query| campaign.list(View::All, &query, Sort::default()))
            .ok();
    }
    assert!(judged > rounds / 4, "too few mutants were still rows");
}

/// The rules' examples, as rows of both stages.
fn text_examples(rules: &str) -> Vec<String> {
    let texts = crate::text::regex!(r#"\{ text = (".*"), title = "#)
        .captures_iter(rules)
        .map(|found| found[1].to_owned());
    texts
        .cartesian_product(["build", "run"])
        .map(|(text, stage)| {
            format!(
                r#"{{"program":"p","compiler":"c","exit":1,"stage":"{stage}","stderr":{text}}}"#
            )
        })
        .collect()
}
