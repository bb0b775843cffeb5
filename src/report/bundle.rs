//! A folder with the draft and all that it refers to. Every file is scrubbed.

use super::{Draft, recipe};
use crate::{
    model::{Outcome, Run},
    signature::mask::{self, Names},
    text::{self, quote},
};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use std::{fs, os::unix::fs::PermissionsExt, path::Path};

/// Nothing in `folder` is overwritten unless `overwrite`. Returns the files' names.
pub fn write_bundle(
    draft: &Draft,
    preprocessed: Option<String>,
    folder: &Path,
    overwrite: bool,
) -> Result<Vec<String>> {
    let files = contents(draft, preprocessed);
    if let Some((name, _)) = files.iter().find(|(name, _)| {
        folder.join(name).symlink_metadata().is_ok()
            || name.starts_with("draft") && has_draft(folder)
    }) {
        ensure!(
            overwrite,
            "{} has a bundle or a {name} already; choose another folder, or overwrite it with --force",
            folder.display()
        );
    }
    for (name, bytes) in &files {
        let path = folder.join(name);
        let write = || {
            fs::create_dir_all(path.with_file_name(""))?;
            fs::write(&path, bytes)?;
            if name == "repro.sh" {
                fs::set_permissions(&path, fs::Permissions::from_mode(0o755))
            } else {
                Ok(())
            }
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(files.into_iter().map(|(name, _)| name).collect())
}

fn has_draft(folder: &Path) -> bool {
    ["draft.md", "draft.txt"]
        .iter()
        .any(|name| folder.join(name).exists())
}

fn contents(draft: &Draft, preprocessed: Option<String>) -> Vec<(String, Vec<u8>)> {
    let (subject, scrubber) = (&draft.subject, &draft.scrubber);
    let controls = subject.dossier.controls(&subject.run().program);
    let own = subject
        .source()
        .into_iter()
        .flat_map(|source| source.all_files())
        .map(|(name, bytes)| (format!("src/{name}"), bytes));
    let controls = controls
        .iter()
        .filter_map(|control| control.source.as_ref())
        .map(|source| (format!("controls/{}", source.name), source.bytes.as_slice()));
    let sources = own.chain(controls).map(|(name, bytes)| {
        let text = String::from_utf8_lossy(bytes);
        let scrubbed = scrubber.scrub(&text);
        (
            name,
            if scrubbed == text {
                bytes.to_vec()
            } else {
                scrubbed.into()
            },
        )
    });
    let trials = subject.experiments().into_iter().map(|trial| {
        (
            format!(
                "logs/{}.log",
                text::file_name(&format!(
                    "{}-{}",
                    trial.run.variant,
                    trial.label().replace(", ", "-")
                ))
            ),
            &trial.run,
        )
    });
    let logs = [("logs/failure.log".to_owned(), subject.run())]
        .into_iter()
        .chain(trials)
        .map(|(name, run)| (name, transcript(run)));
    let texts = logs
        .chain(preprocessed.map(|text| ("preprocessed.i".into(), text)))
        .map(|(name, text)| (name, scrubber.scrub(&text::clean(&text)).into()));
    let link = draft
        .link
        .iter()
        .map(|(link, _)| ("link.txt".into(), format!("{link}\n").into()));
    let finished = [
        (draft.file_name(), draft.text.clone().into()),
        ("repro.sh".into(), script(draft).into()),
        ("src/.keep".into(), Vec::new()),
    ];
    let has_source = subject.source().is_some();
    let all = finished
        .into_iter()
        .filter(|(name, _)| name != "src/.keep" || !has_source)
        .chain(link)
        .chain(
            sources
                .chain(texts)
                .map(|(name, bytes)| (scrubber.scrub(&name), bytes)),
        );
    all.unique_by(|(name, _): &(String, _)| name.clone())
        .collect()
}

fn transcript(run: &Run) -> String {
    let parts = [
        ("build log", &run.build_log),
        ("stdout", &run.stdout),
        ("stderr", &run.stderr),
    ];
    let printed = parts
        .iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(name, text)| format!("--- {name} ---\n{}\n", text.trim_end()))
        .join("");
    format!(
        "{}\n{printed}--- the {} ---\n",
        recipe::command_lines(run, &recipe::expected_name(run)).join("\n"),
        run.ending()
    )
}

fn script(draft: &Draft) -> String {
    let (subject, limits) = (&draft.subject, draft.subject.dossier.context.limits());
    let (run, outcome) = (subject.run(), subject.witness.pick.outcome);
    let name = subject
        .source()
        .map_or_else(|| recipe::expected_name(run), |source| source.name.clone());
    let word = |text: &str| quote(&draft.scrubber.scrub(&text::clean(text)));
    let is_silently_wrong = outcome == Outcome::WrongAnswer
        && run.exit.is_none_or(|status| status == 0)
        && !crate::signature::VerdictLine::of(run).failed;
    let values = [
        ("source", name.clone()),
        ("build", run.build.replace("{source}", &name)),
        ("run", run.run.replace("{source}", &name)),
        ("build_seconds", limits.build_seconds.to_string()),
        ("run_seconds", limits.run_seconds.to_string()),
        ("wants_gpu", if run.on_host() { "" } else { "yes" }.into()),
        ("stage", run.last_stage().to_string()),
        ("outcome", outcome.to_string()),
        ("message", steady_part(&subject.witness.why.line)),
        ("expected", run.expected.clone()),
        (
            "wrong_output",
            if is_silently_wrong {
                Some(run.stdout.trim())
                    .filter(|text| !text.is_empty())
                    .unwrap_or("(not recorded)")
                    .into()
            } else {
                String::new()
            },
        ),
    ];
    let values = values
        .iter()
        .map(|(key, value)| format!("repro_{key}={}", word(value)))
        .join("\n");
    let setup = run.setup.iter().map(|line| word(line)).join(" ");
    let variables = text::regex!(r"^\$(\w+)$");
    let folders = draft
        .replaced
        .iter()
        .filter_map(|(_, placeholder)| variables.captures(placeholder))
        .filter(|found| &found[1] != "HOME");
    let defaults = folders
        .map(|found| format!("export {0}=\"${{{0}:-$HOME}}\"\n", &found[1]))
        .join("");
    format!(
        "#!/bin/bash\n# {}\n{defaults}{values}\nrepro_setup=({setup})\n\n{}",
        text::one_line(&draft.title),
        include_str!("repro.sh")
    )
}

/// The longest stretch of a message that is the same in every run and every locale.
fn steady_part(line: &str) -> String {
    let mut ends = vec![0];
    ends.extend(
        mask::noise(line, Names::Mask)
            .into_iter()
            .flat_map(|(range, _)| [range.start, range.end]),
    );
    ends.push(line.len());
    let stretches = ends
        .into_iter()
        .tuples()
        .flat_map(|(start, end)| line[start..end].split(['‘', '’', '\'', '`', '…']));
    stretches
        .map(|text| text.trim_matches([' ', ':', ',']))
        .max_by_key(|text| text.len())
        .unwrap_or("")
        .into()
}
