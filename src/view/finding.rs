//! The pages about one finding.

use super::{Line, Page, Role, matrix, short_time};
use crate::{
    campaign::{Cell, Change, Finding, RunRole, Side},
    marks::Entry,
    model::{CellState, Status},
    signature::{
        Classification, Explanation, Kind,
        mask::{self, Names},
    },
    text,
    workspace::{Dossier, LoadedRun},
};
use itertools::Itertools;

/// Its kind, legality and status, a line each.
pub fn header(dossier: &Dossier) -> Page {
    let finding = dossier.finding();
    let kinds = finding
        .langs
        .iter()
        .map(|lang| lang.name())
        .chain(finding.models.iter().map(|model| model.name()))
        .map(String::from);
    let facts = kinds
        .chain([
            text::count(finding.programs, "program"),
            text::count(finding.runs, "failing run"),
        ])
        .chain(finding.host_only.then(|| "host only".into()));
    let mut page = Page::default();
    page.line(
        Line::new(Role::of(finding.outcome), finding.outcome.to_string())
            .with(Role::Dim, format!(" · {}", facts.format(" · "))),
    );
    if !finding.changes.is_empty() {
        let counts = finding
            .changes
            .iter()
            .map(|(change, count)| {
                if *count == 0 {
                    change.to_string()
                } else {
                    format!("{change} {count}")
                }
            })
            .join(", ");
        page.line(
            Line::new(Role::Dim, "Change    ")
                .with(Role::Plain, counts)
                .with(Role::Dim, " (program and target pairs)"),
        );
    }
    if finding.outcome.is_failure() {
        page.line(Line::new(Role::Dim, "Legality  ").with(Role::Plain, legality(finding)));
        page.line(Line::new(Role::Dim, "Status    ").with(Role::Plain, statuses(dossier)));
    }
    page
}

/// Whether a line of the header says more than "unreviewed" or "open".
pub fn says_something(line: &Line) -> bool {
    let text = line.to_string();
    (text.starts_with("Legality") || text.starts_with("Status"))
        && !text::regex!(r"^Legality +unreviewed$|^Status +(?:[^:(]+: [Oo]pen(?: · )?)+$")
            .is_match(&text)
}

/// Where it fails and where it passes.
pub fn sentence(dossier: &Dossier) -> String {
    match dossier
        .finding()
        .change()
        .filter(|_| dossier.finding().baseline_only)
    {
        Some(Change::Gone) => {
            format!(
                "Its programs now pass. In the baseline: {}",
                dossier.failing_matrix().sentence()
            )
        }
        Some(Change::Changed) => {
            format!(
                "Its programs now fail another way. In the baseline: {}",
                dossier.failing_matrix().sentence()
            )
        }
        Some(_) => format!(
            "NOT RUN in this campaign, so not known to be fixed. In the baseline: {}",
            dossier.failing_matrix().sentence()
        ),
        None => dossier.matrix().sentence(),
    }
}

fn legality(finding: &Finding) -> String {
    let review = &finding.review;
    let said = |entry: &Entry| {
        format!(
            "{}: {}{}",
            entry.user,
            entry.describe(),
            if entry.note.is_empty() {
                String::new()
            } else {
                format!(" ({})", entry.note)
            }
        )
    };
    let details = [
        (finding.programs > 1 && review.programs_judged > 0 && finding.declared.is_none()).then(
            || {
                format!(
                    "{} of {} judged",
                    review.programs_judged,
                    text::count(finding.programs, "program")
                )
            },
        ),
        (!review.standing.is_empty()).then(|| {
            review
                .standing
                .iter()
                .map(|entry| said(entry))
                .unique()
                .take(4)
                .join("; ")
        }),
        review
            .people_disagree()
            .then(|| "settle it with a mark that replaces both".into()),
        (!review.stale.is_empty()).then(|| {
            format!(
                "stale, as the source has changed: {}",
                review
                    .stale
                    .iter()
                    .map(|entry| said(entry))
                    .unique()
                    .take(2)
                    .join("; ")
            )
        }),
        finding
            .declared
            .as_ref()
            .map(|declared| format!("its curators: {}", declared.legality_words)),
    ];
    [review.value.to_string()]
        .into_iter()
        .chain(details.into_iter().flatten())
        .join(" · ")
}

fn statuses(dossier: &Dossier) -> String {
    let each = dossier.finding().statuses.iter().map(|status| {
        let trend = dossier.matrix().trend(&status.compiler);
        let fix = match (status.status, &status.entry, &trend.fixed_in) {
            (Status::Fixed, None, _) => None,
            (Status::Fixed, _, Some(release)) => Some(format!("verified: {release} passes")),
            (Status::Fixed, Some(entry), None) => {
                Some(format!("claimed by {}; no run verifies it", entry.user))
            }
            (_, _, release) => release
                .as_ref()
                .map(|release| format!("runs say fixed in {release}")),
        };
        let regression = trend
            .regressed
            .map(|(fails, works)| format!("regressed in {fails}, {works} passes"));
        let remarks = fix
            .into_iter()
            .chain(regression)
            .map(|remark| format!(" ({remark})"))
            .join("");
        format!("{}: {}{remarks}", status.compiler, status.words)
    });
    each.collect_vec().join(" · ")
}

/// An excerpt, with its deciding line standing out and its noise dimmed.
fn excerpt(page: &mut Page, why: &Explanation, from_deciding_line: bool) {
    let lines = why.excerpt.lines().collect_vec();
    let deciding = lines.iter().position(|line| *line == why.line);
    let start = deciding
        .filter(|_| from_deciding_line && !why.line.contains("RESULT"))
        .unwrap_or(0);
    for (number, line) in lines.iter().enumerate().skip(start) {
        let role = if Some(number) == deciding {
            Role::Heading
        } else {
            Role::Plain
        };
        page.line(Line::new(Role::Plain, "  ").then(with_noise(line, role)));
    }
}

pub(super) fn with_noise(text: &str, role: Role) -> Line {
    let (mut line, mut done) = (Line::default(), 0);
    for (range, _) in mask::noise(text, Names::Keep)
        .into_iter()
        .filter(|(_, kind)| *kind != mask::Noise::Number)
    {
        line.push(role, &text[done..range.start]);
        line.push(Role::Noise, &text[range.clone()]);
        done = range.end;
    }
    line.with(role, &text[done..])
}

/// What happens in one cell. Its first lines say most, since a small screen shows no more.
pub fn cell_detail(dossier: &Dossier, cell: &Cell) -> Page {
    let (matrix, mut page) = (dossier.matrix(), Page::default());
    let runs = dossier.runs_in(matrix, cell, Side::Current);
    let mut line = Line::new(Role::Heading, format!("{}: ", matrix.label(cell)))
        .with(matrix::symbol(cell.state).0, cell.summary());
    let programs = cell.programs_failing.max(cell.programs_passing);
    let envs = runs
        .iter()
        .map(|own| own.run.env.as_str())
        .filter(|env| !env.is_empty())
        .sorted()
        .dedup()
        .collect_vec();
    let gate = runs.iter().find_map(|own| {
        own.run
            .remark
            .split("; ")
            .find(|remark| remark.starts_with("gate: "))
    });
    let before = dossier.study.before.as_ref().and_then(|before| {
        Some((
            before,
            before.counterpart(matrix.toolchain(cell), matrix.target(cell))?,
        ))
    });
    let remarks = [
        (dossier.finding().programs > 1
            && dossier.study.focus.program.is_none()
            && dossier.finding().declared.is_none()
            && programs > 0)
            .then(|| {
                format!(
                    "{programs} of {}",
                    text::count(dossier.finding().programs, "program")
                )
            }),
        (cell.envs.is_empty() && envs.len() > 1).then(|| format!("env {}", envs.join(","))),
        gate.or_else(|| {
            dossier
                .runs
                .iter()
                .filter(|own| own.is_in(matrix, cell))
                .find_map(|own| {
                    own.run
                        .remark
                        .split("; ")
                        .find(|remark| remark.starts_with("gate: "))
                })
        })
        .map(Into::into),
        before.map(|(before, old)| {
            format!("baseline {}: {}", before.toolchain(old).version, old.state)
        }),
    ];
    remarks
        .into_iter()
        .flatten()
        .for_each(|remark| line.push(Role::Dim, &format!(" · {remark}")));
    page.line(line);
    match runs
        .first()
        .filter(|_| cell.decided > 0 || cell.reason != Some("not run"))
        .map(|own| (&own.why, own))
    {
        Some((
            Explanation {
                judgement: Classification::NoVerdict(reason),
                ..
            },
            own,
        )) => page.text(Role::Dim, "  ", &format!("{reason}. {}", own.run.remark)),
        Some((why, _)) if cell.state != CellState::NotApplicable => {
            // A long line may open with nothing but noise.
            let gist = why
                .judgement
                .signature()
                .filter(|own| why.line.len() > 76 && !dossier.finding().title.contains(&own.title));
            page.0.extend(gist.map(|signature| {
                Line::new(
                    Role::Plain,
                    format!("  {}: {}", signature.outcome, signature.title),
                )
            }));
            excerpt(&mut page, why, true)
        }
        _ => {}
    }
    if matrix.target(cell).starts_with("unknown") || matrix.toolchain(cell).version == "unknown" {
        page.text(Role::Warning, "", super::campaign::HOW_TO_LABEL);
    }
    page
}

pub fn messages(dossier: &Dossier) -> Page {
    let mut page = Page::default();
    dossier
        .problems
        .iter()
        .for_each(|problem| page.text(Role::Warning, "", problem));
    for message in dossier.messages() {
        let (role, symbol) = matrix::symbol(message.state);
        page.section(
            Line::new(role, format!("{symbol} {}", message.example.pick.outcome))
                .with(Role::Dim, format!("  {}", text::cells(&message.cells))),
        );
        excerpt(&mut page, &message.example.why, false);
    }
    page
}

/// What curators and experiments add.
pub fn evidence(dossier: &Dossier) -> Page {
    let mut page = Page::default();
    if let Some(declared) = &dossier.finding().declared {
        let matrix = dossier.matrix();
        let shows = |compiler: &String| {
            matrix.cells.iter().any(|cell| {
                cell.state == CellState::Fails && matrix.toolchain(cell).compiler == *compiler
            })
        };
        let correct = matrix.cells.iter().filter(|cell| {
            cell.state == CellState::Correct && !shows(&matrix.toolchain(cell).compiler)
        });
        let observed = dossier
            .messages()
            .first()
            .filter(|message| message.state == CellState::Fails)
            .map(|message| message.example.why.excerpt.clone());
        let sections = [
            (
                declared.name.as_str(),
                format!("{}\n{}", declared.title, declared.summary)
                    .trim()
                    .to_owned(),
            ),
            ("Expected", declared.program.expected.clone()),
            ("Observed", observed.unwrap_or_default()),
            (
                "What the specification requires",
                declared.citations.join("\n"),
            ),
            ("Workaround", declared.workaround.clone()),
            (
                "Other compilers run it correctly",
                correct
                    .map(|cell| matrix.toolchain(cell))
                    .dedup()
                    .join(", "),
            ),
        ];
        for (heading, text) in sections
            .into_iter()
            .chain(
                declared
                    .notes
                    .iter()
                    .map(|(heading, text)| (heading.as_str(), text.clone())),
            )
            .filter(|(_, text)| !text.is_empty())
        {
            page.heading(heading);
            page.text(Role::Plain, "  ", &text);
        }
    }
    for (position, trial) in dossier
        .experiments()
        .sorted_by_key(|trial| &trial.run.time)
        .enumerate()
    {
        if position == 0 {
            page.heading("Experiments, which never count in the matrix");
        }
        let is_same = |own: &LoadedRun| {
            own.part == RunRole::Reproduces
                && own
                    .pick
                    .signature
                    .as_ref()
                    .zip(trial.pick.signature.as_ref())
                    .is_some_and(|(a, b)| a.id == b.id)
        };
        let result = match &trial.pick.signature {
            _ if dossier.runs.iter().any(is_same) => "the same failure".into(),
            _ if trial.pick.outcome >= crate::model::Outcome::Environment
                && !trial.run.remark.is_empty() =>
            {
                format!("could not test: {}", trial.run.remark)
            }
            Some(signature) => format!("{}: {}", signature.outcome, signature.title),
            None => trial.pick.outcome.to_string(),
        };
        page.line(
            Line::new(
                Role::Plain,
                format!("  {:8} {}  ", trial.run.variant, trial.label()),
            )
            .with(Role::of(trial.pick.outcome), result)
            .with(Role::Dim, format!("  {}", trial.run.program)),
        );
    }
    page
}

pub fn entry_line(entry: &Entry, state: &str) -> Line {
    let role = if state.is_empty() {
        Role::Plain
    } else {
        Role::Dim
    };
    let line = Line::new(Role::Dim, format!("{}  ", short_time(&entry.time)))
        .with(role, format!("{}@{}  ", entry.user, entry.host));
    let compilers = entry
        .anchors
        .iter()
        .map(|anchor| &anchor.compiler)
        .unique()
        .join(", ");
    let scope = if matches!(entry.action, crate::marks::Action::Status { .. }) {
        format!(" for {compilers}")
    } else {
        String::new()
    };
    let line = line.with(
        if state.is_empty() { Role::Accent } else { role },
        entry.describe() + &scope,
    );
    line.with(
        role,
        if entry.note.is_empty() {
            String::new()
        } else {
            format!(": {}", entry.note)
        },
    )
    .with(
        Role::Dim,
        if state.is_empty() {
            String::new()
        } else {
            format!("  [{state}]")
        },
    )
}

pub fn history(dossier: &Dossier) -> Page {
    match dossier.study.history.is_empty() {
        true => Page::of(Role::Dim, "Nobody has marked it yet."),
        false => Page(
            dossier
                .study
                .history
                .iter()
                .rev()
                .map(|(entry, state)| entry_line(entry, state))
                .collect(),
        ),
    }
}

/// The line that decided, what was masked, and the rule.
pub fn explanation(why: &Explanation) -> Page {
    let mut page = Page::default();
    let mut fact =
        |name: &str, line: Line| page.line(Line::new(Role::Dim, format!("{name:11}")).then(line));
    let outcome = why.judgement.outcome();
    fact("Outcome", Line::new(Role::of(outcome), outcome.to_string()));
    if let Classification::NoVerdict(reason) = why.judgement {
        fact("Because", Line::new(Role::Plain, reason));
    }
    let Some(signature) = why.judgement.signature() else {
        return page;
    };
    fact(
        "Signature",
        Line::new(Role::Plain, &signature.title).with(Role::Dim, format!("  {}", signature.id)),
    );
    fact(
        "Rule",
        Line::new(Role::Plain, &signature.rule).with(Role::Dim, format!("  {}", why.origin)),
    );
    fact(
        "Decided by",
        if why.line.is_empty() {
            Line::new(Role::Plain, "how it ended: it printed no error message")
        } else {
            with_noise(&why.line, Role::Plain)
        },
    );
    let masked = mask::noise(&why.line, Names::Mask)
        .into_iter()
        .map(|(range, kind)| (&why.line[range], kind));
    let masked = masked
        .filter(|(text, _)| text.len() < 3 || !signature.title.contains(text))
        .unique()
        .map(|(text, kind)| format!("{text} ({kind})"))
        .join(", ");
    if !masked.is_empty() && signature.rule != "how-it-ended" {
        fact("Masked", Line::new(Role::Plain, masked));
    }
    let grouping = match signature.kind {
        _ if !outcome.is_failure() => {
            "A set-up problem: all runs that show it are listed together, apart from the findings."
        }
        Kind::Cause => {
            "A cause: it names a defect, so it is one finding over every program that shows it."
        }
        Kind::Symptom => {
            "A symptom: unrelated defects print the same, so it is one finding per program and compiler."
        }
    };
    fact("Grouping", Line::new(Role::Plain, grouping));
    page
}

/// Why these runs are together, and which findings may belong with them.
pub fn why(dossier: &Dossier) -> Page {
    let (finding, mut page) = (dossier.finding(), Page::default());
    let own = dossier
        .runs
        .iter()
        .filter(|own| own.part == RunRole::Reproduces)
        .unique_by(|own| own.pick.signature.as_ref().map(|signature| &signature.id));
    if finding.declared.is_some() {
        page.text(Role::Plain, "", "Its curators declared this finding: its cells are theirs, and campaign runs join it by their index of programs.");
    } else if !finding.merged_ids.is_empty() {
        page.text(
            Role::Plain,
            "",
            &format!(
                "A person merged {} into it; the history says who.",
                text::list(&finding.merged_ids)
            ),
        );
    }
    for evidence in own.take(8) {
        page.heading(format!("{}, {}", evidence.run.program, evidence.label()));
        page.append(explanation(&evidence.why));
    }
    if !dossier.study.duplicates.is_empty() {
        page.heading("Likely duplicates, which only you can merge");
    }
    for (other, reason) in &dossier.study.duplicates {
        page.line(
            Line::new(Role::Accent, format!("  {}  ", other.id))
                .with(Role::Plain, &other.title)
                .with(Role::Dim, format!("  {reason}")),
        );
    }
    page
}
