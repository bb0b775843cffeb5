//! A script that stands alone, for pasting into a shell.

use crate::{
    campaign::Cell,
    model::Run,
    text::{self, quote},
    workspace::{Dossier, Source},
};
use anyhow::Result;
use base64::Engine;
use itertools::Itertools;

pub struct Recipe {
    heading: String,
    run: Run,
    source: Option<Source>,
    source_name: String,
    published: Vec<String>,
    /// Why the source is not in it, or not all of it.
    pub gap: Option<String>,
}

impl Recipe {
    pub fn new(dossier: &Dossier, cell: &Cell) -> Result<Self> {
        let (matrix, (run, evidence)) = (dossier.failing_matrix(), dossier.commands_for(cell)?);
        let source = dossier.source(&run.program);
        let gap = match &source {
            Ok(source) if source.is_part => Some(
                "the report holds only part of the source; --source-root DIR can find all of it"
                    .into(),
            ),
            Ok(source) => (!source.missing.is_empty())
                .then(|| format!("{} could not be found", text::list(&source.missing))),
            Err(error) => Some(error.to_string()),
        };
        let curated = dossier
            .finding()
            .declared
            .iter()
            .filter(|declared| declared.program.program == run.program)
            .flat_map(|declared| &declared.cells);
        let mut here = curated.filter(|own| {
            own.toolchain == *matrix.toolchain(cell) && own.target == matrix.targets[cell.column].0
        });
        Ok(Self {
            heading: text::one_line(&format!(
                "{} with {}: {}",
                run.program,
                matrix.label(cell),
                cell.summary()
            )),
            source_name: source.as_ref().map_or_else(
                |_| expected_name(&evidence.run),
                |source| source.name.clone(),
            ),
            source: source.ok().filter(|source| !source.is_part).cloned(),
            published: here
                .next()
                .map(|own| own.published.clone())
                .unwrap_or_default(),
            run,
            gap,
        })
    }

    /// The command lines alone, as one would publish them.
    pub fn commands(&self) -> String {
        let own = command_lines(&self.run, &self.source_name);
        text::clean(
            &(if self.published.is_empty() {
                &own
            } else {
                &self.published
            })
            .join("\n"),
        )
        .into_owned()
            + "\n"
    }

    /// A subshell, so that pasting it changes nothing in the user's shell. It works in a new folder.
    pub fn script(&self) -> String {
        let name = text::file_name(self.run.program.rsplit('/').next().unwrap_or(""));
        let mut lines = vec!["(".to_owned(), format!(": {}", quote(&self.heading))];
        lines.extend(
            self.gap
                .iter()
                .map(|gap| format!("echo {} >&2", quote(&text::one_line(gap)))),
        );
        lines.push(format!(
            "repro_dir=$(mktemp -d ./repro-{name}.XXXXXX) && cd \"$repro_dir\" || exit"
        ));
        match &self.source {
            Some(source) => lines.extend(
                source
                    .all_files()
                    .map(|(name, bytes)| here_document(name, bytes)),
            ),
            None => lines.push(format!("cp ../{} . || exit", self.source_name)),
        }
        lines.extend(self.run.setup.iter().cloned());
        lines.push(self.run.build.replace("{source}", &self.source_name));
        if !self.run.run.is_empty() {
            lines.extend([
                "[ $? = 0 ] || exit".into(),
                self.run.run.replace("{source}", &self.source_name),
            ]);
        }
        text::clean(&lines.join("\n")).into_owned() + "\n)\n"
    }
}

pub(super) fn command_lines(run: &Run, source_name: &str) -> Vec<String> {
    let commands = [&run.build, &run.run].map(|command| command.replace("{source}", source_name));
    run.setup
        .iter()
        .cloned()
        .chain(commands)
        .filter(|line| !line.is_empty())
        .collect()
}

/// What a source that we could not find is likely to be called.
pub(super) fn expected_name(run: &Run) -> String {
    let name = if run.source.is_empty() {
        &run.program
    } else {
        &run.source
    };
    let name = text::file_name(name.rsplit('/').next().unwrap_or(name));
    match (crate::model::Lang::of_file(&name), run.lang) {
        (None, Some(lang)) => format!("{name}.{}", lang.extension()),
        _ => name,
    }
}

/// Shell lines that write these very bytes. `name` needs no quoting.
fn here_document(name: &str, bytes: &[u8]) -> String {
    let folder = name
        .rsplit_once('/')
        .map(|(folder, _)| format!("mkdir -p {folder}\n"))
        .unwrap_or_default();
    // Control codes must not reach a terminal, and would not survive one.
    let Some(text) = str::from_utf8(bytes)
        .ok()
        .filter(|text| text::clean(text) == *text && !text.is_empty())
    else {
        let encoded = base64::engine::general_purpose::STANDARD.encode(bytes);
        let lines = encoded
            .as_bytes()
            .chunks(76)
            .map(String::from_utf8_lossy)
            .join("\n");
        return format!("{folder}base64 -d >{name} <<'END_OF_FILE'\n{lines}\nEND_OF_FILE");
    };
    let mut end = String::from("END_OF_FILE");
    while text.contains(&end) {
        end.push('_');
    }
    match text.ends_with('\n') {
        true => format!("{folder}cat >{name} <<'{end}'\n{text}{end}"),
        false => format!("{folder}head -c -1 >{name} <<'{end}'\n{text}\n{end}"),
    }
}
