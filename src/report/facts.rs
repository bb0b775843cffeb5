//! All that a template can say. What we do not know is marked as missing.
//!
//! Sites write templates against these names, so a field may be added but never renamed.

use super::{DraftFormat, Question, Subject, bugzilla, claims, excerpt, headline, variations};
use crate::{
    findings::{Cell, GridPosition},
    model::{Diagnosis, Lang, Legality, Run, UNKNOWN, reduced_from},
    text::{self, OrEmpty},
};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

const MOST_OTHER_PROGRAMS: usize = 8;

/// In lines. A longer header is an attachment.
const LONGEST_SHOWN_HEADER: usize = 30;

/// All that a report's template can say.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Facts {
    pub format: String,
    pub finding: String,
    pub title: String,
    pub summary: String,
    /// A sentence, if it matches a known bug.
    pub duplicate: String,
    pub compiler: String,
    pub version: String,
    pub banner: String,
    pub gpu: String,
    pub driver: String,
    pub system: String,
    pub commands: String,
    pub level: String,
    /// For syntax highlighting.
    pub language: String,
    /// The program comes first.
    pub files: Vec<NamedText>,
    /// `files` without the long headers, which `attachments` names.
    pub shown_files: Vec<NamedText>,
    pub attachments: Vec<String>,
    pub missing_files: Vec<String>,
    /// Whether it got past the build.
    pub was_run: bool,
    /// The part of `observed` that matters.
    pub excerpt: String,
    pub short_banner: String,
    /// One sentence for all the controls of a reduced program.
    pub changes_that_pass: String,
    pub expected: String,
    pub observed: String,
    pub ending: String,
    pub device_evidence: String,
    pub frequency: String,
    pub targets: Vec<String>,
    /// Each row is a toolchain, and then its state on each target.
    pub matrix: Vec<Vec<String>>,
    pub known_to_fail: Vec<String>,
    pub known_to_work: Vec<String>,
    pub component: String,
    pub keywords: String,
    /// Each is named with its results. Its text is its difference from the program.
    pub controls: Vec<NamedText>,
    pub experiments: Vec<NamedText>,
    pub legality: String,
    pub citations: Vec<String>,
    pub workaround: String,
    pub other_programs: Vec<String>,
    pub fix: Option<Fix>,
}

/// A text that a report shows under a name, such as a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NamedText {
    pub name: String,
    pub text: String,
}

/// A run with a newer release that passes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fix {
    toolchain: String,
    commands: String,
    output: String,
}

impl Facts {
    pub fn of(subject: &Subject, format: DraftFormat) -> Self {
        let run = subject.run();
        let finding = subject.finding();
        let curated = finding.curated.as_deref();
        let level = claims::optimisation_level(run);
        let expected = claims::expected(subject);
        let device_evidence = claims::device_evidence(subject);
        let observed = text::non_empty(run.output()).unwrap_or("(no output)".into());
        let banner = or_missing(&run.platform.banner, "the compiler's own version output");
        let (attached, shown_files): (Vec<_>, _) = files(subject)
            .into_iter()
            .partition(|file| is_attachment(subject, file));

        Self {
            format: format.to_string(),
            finding: finding.curated_name().unwrap_or(&finding.id).into(),
            title: headline::title(subject, format),
            summary: headline::summary(subject),
            duplicate: claims::duplicate(subject)
                .map(|words| format!("[CHECK: {words}]"))
                .unwrap_or_default(),
            compiler: subject.quoted.toolchain().to_string(),
            version: release(subject),
            short_banner: excerpt::of_banner(&banner),
            banner,
            gpu: gpu(run),
            driver: driver(subject),
            system: or_missing(&run.platform.system, "the operating system"),
            commands: commands(subject),
            level: level.unwrap_or("no -O level was given".into()),
            language: highlighter_language(run.program.lang).into(),
            files: files(subject),
            shown_files,
            attachments: attached.into_iter().map(|file| file.name).collect(),
            missing_files: missing_files(subject),
            was_run: subject.was_run(),
            changes_that_pass: variations::changes_that_pass(subject),
            expected: expected.unwrap_or(missing("what a correct run prints")),
            excerpt: excerpt::of_log(&observed, &subject.quoted.explanation.line),
            observed,
            ending: format!("The {}.", run.ending()),
            device_evidence: device_evidence
                .map_or(missing("evidence that it ran on the device"), String::from),
            frequency: claims::frequency(subject),
            targets: targets(subject),
            matrix: matrix_rows(subject),
            known_to_fail: subject.failing_releases(),
            known_to_work: subject.working_releases(),
            component: bugzilla::component(subject),
            keywords: bugzilla::keywords(subject),
            controls: variations::controls(subject),
            experiments: variations::experiments(subject),
            legality: legality(subject),
            citations: curated.map(|own| own.citations.clone()).unwrap_or_default(),
            workaround: workaround(subject),
            other_programs: other_programs(subject),
            fix: fix(subject),
        }
    }
}

/// The marker that stands in a draft for a fact that we do not have.
pub fn missing(what: &str) -> String {
    format!("[MISSING: {what}]")
}

fn or_missing(fact: &Option<String>, what: &str) -> String {
    let fact = fact.or_empty();
    if fact.trim().is_empty() {
        return missing(what);
    }
    fact.trim_matches('\n').into()
}

fn release(subject: &Subject) -> String {
    let toolchain = subject.quoted.toolchain();
    if toolchain.has_release() {
        toolchain.version.clone()
    } else {
        String::new()
    }
}

fn gpu(run: &Run) -> String {
    let platform = &run.platform;
    if run.on_host() {
        return "none: offloading is off".into();
    }
    if matches!(platform.gpu.as_deref(), None | Some(UNKNOWN)) {
        return missing("the GPU model");
    }

    let model = platform.device.as_ref().or(platform.gpu.as_ref());
    let parts = [model, platform.arch.as_ref(), platform.mode.as_ref()];
    parts.into_iter().flatten().join(", ")
}

fn driver(subject: &Subject) -> String {
    let driver = &subject.run().platform.driver;
    if subject.run().on_host() || (!subject.was_run() && driver.is_none()) {
        return "not involved".into();
    }
    or_missing(driver, "the GPU driver version")
}

fn commands(subject: &Subject) -> String {
    let mut commands = subject.run().commands.clone();
    if commands.build.is_none() {
        return missing("the commands");
    }

    if !subject.was_run() {
        commands.run = None;
    }
    commands.lines(&subject.source_name()).join("\n")
}

fn highlighter_language(lang: Option<Lang>) -> &'static str {
    match lang {
        Some(Lang::C) => "c",
        Some(Lang::Cxx) => "cpp",
        Some(Lang::Fortran) => "fortran",
        None => "text",
    }
}

fn files(subject: &Subject) -> Vec<NamedText> {
    let Some(source) = subject.source() else {
        return Vec::new();
    };

    source
        .files()
        .map(|file| NamedText {
            name: file.name.clone(),
            text: file.text().into(),
        })
        .collect()
}

fn is_attachment(subject: &Subject, file: &NamedText) -> bool {
    let is_compiled = file.name == subject.source_name() || Lang::of_file(&file.name).is_some();
    !is_compiled && file.text.lines().count() > LONGEST_SHOWN_HEADER
}

fn missing_files(subject: &Subject) -> Vec<String> {
    let Some(source) = subject.source() else {
        return vec![missing(&format!("the source of {}", subject.program()))];
    };

    let mut markers = source
        .missing
        .iter()
        .map(|name| missing(name))
        .collect_vec();
    if source.is_part {
        markers.push(missing("the rest of the source file"));
    }
    markers
}

/// The rows or the columns that have a verdict. A report leaves the others out.
fn with_verdicts(subject: &Subject, coordinate: fn(&Cell) -> usize) -> Vec<usize> {
    let cells = subject.matrix().cells.iter();
    cells
        .filter(|cell| cell.decided > 0)
        .map(coordinate)
        .sorted()
        .dedup()
        .collect()
}

fn targets(subject: &Subject) -> Vec<String> {
    with_verdicts(subject, |cell| cell.column)
        .into_iter()
        .map(|column| subject.matrix().columns[column].label.clone())
        .collect()
}

fn matrix_rows(subject: &Subject) -> Vec<Vec<String>> {
    let matrix = subject.matrix();
    let columns = with_verdicts(subject, |cell| cell.column);

    let mut rows = Vec::new();
    for row in with_verdicts(subject, |cell| cell.row) {
        let mut words = vec![matrix.toolchains[row].to_string()];
        for &column in &columns {
            let cell = matrix.at(GridPosition { row, column });
            words.push(claims::cell_words(subject, cell));
        }
        rows.push(words);
    }
    rows
}

fn legality(subject: &Subject) -> String {
    if subject.diagnosis() == Diagnosis::TestMistake {
        return "We believe that the program is not valid, or relies on what is not promised."
            .into();
    }

    let verdict = match subject.legality() {
        Legality::Legal => "We have reviewed the program and believe that it is valid.",
        Legality::Disputed => "Whether the program is valid is disputed among us.",
        Legality::Invalid => "We believe that the program is not valid.",
        Legality::Unreviewed => "Nobody has marked the program as valid.",
    };
    let argument = claims::legality_argument(subject).unwrap_or(missing(
        "why it is valid, with the section of the specification",
    ));
    format!("{verdict} {argument}")
}

/// A patch is left out, since it quotes more of an application than its reduced program does.
fn workaround(subject: &Subject) -> String {
    let finding = subject.finding();
    let curated = finding
        .curated
        .as_ref()
        .map(|curated| curated.workaround.as_str());
    let stated = subject
        .answer(Question::Workaround)
        .or(curated)
        .unwrap_or_default();
    if !stated.is_empty() {
        return stated.into();
    }

    let mut sentences = finding
        .workarounds()
        .iter()
        .map(|found| format!("{}. {}", text::capitalised(&found.summary), found.evidence));
    sentences.join(" ")
}

fn other_programs(subject: &Subject) -> Vec<String> {
    let source_name = subject.source_name();
    subject
        .detail
        .summary
        .programs
        .iter()
        .map(|program| program.name.clone())
        .filter(|name| name != subject.program() && text::base_name(name) != source_name)
        .filter(|name| {
            reduced_from(name).is_none() && Some(name.as_str()) != reduced_from(subject.program())
        })
        .dedup()
        .take(MOST_OTHER_PROGRAMS)
        .collect()
}

fn fix(subject: &Subject) -> Option<Fix> {
    let fixed_in = subject.matrix().trend(subject.compiler()).fixed_in?;
    let passing = subject
        .passing_runs()
        .filter(|run| run.reference.target == subject.quoted.reference.target)
        .filter(|run| run.toolchain().compiler == subject.compiler())
        .find(|run| run.toolchain().version == fixed_in)?;

    Some(Fix {
        toolchain: passing.label(),
        commands: passing
            .run
            .commands
            .lines(&subject.source_name())
            .join("\n"),
        output: passing.run.output(),
    })
}
