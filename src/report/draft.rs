//! A bug report draft: a subject's facts, scrubbed and rendered for one tracker.

use super::{
    Format, Point, Subject, checklist,
    facts::Facts,
    link::{self, Link},
    preprocess,
    scrub::{Exposure, Replacement, Scrubber},
    templates::Templates,
};
use crate::{source::SourceFile, text};
use anyhow::{Result, bail};
use itertools::Itertools;
use serde_json::Value;

/// Texts are not cut shorter than about this, even if the draft is then too long.
const SHORTEST_CUT: usize = 200;

pub struct Draft {
    pub subject: Subject,
    pub format: Format,
    pub title: String,
    pub text: String,
    pub link: Option<Link>,
    pub checklist: Vec<Point>,
    pub warnings: Vec<String>,
    /// What was scrubbed from the text.
    pub replaced: Vec<Replacement>,
    pub(super) scrubber: Scrubber,
    /// Empty if the tracker wants none. The error says why they could not be made.
    pub(super) preprocessed: Result<Vec<SourceFile>, String>,
}

/// Whether names, paths and secrets are replaced.
#[derive(Clone, Copy, PartialEq)]
pub enum Scrubbing {
    On,
    Off,
}

impl Draft {
    /// The format defaults to that of the compiler's tracker, unless the test is at fault.
    pub fn new(subject: Subject, format: Option<Format>, scrubbing: Scrubbing) -> Result<Self> {
        if let Some(mistake) = &subject.detail.context.settings_mistake {
            bail!(
                "the settings say what to scrub, so no draft is made until they are mended: \
                   {mistake}"
            );
        }

        let format = match format {
            Some(format) => format,
            None if subject.is_about_the_test() => Format::general(),
            None => Format::for_compiler(subject.compiler()),
        };
        let facts = Facts::of(&subject, format);

        let scrubber = match scrubbing {
            Scrubbing::On => learn_scrubber(&subject, &facts)?,
            Scrubbing::Off => Scrubber::default(),
        };
        let mut facts = edit_texts(&facts, |text| *text = scrubber.scrub(&text::clean(text)))?;
        if let Some(title) = &format.tracker.title {
            facts.title = title.replace("{finding}", &facts.finding);
        }

        // The longest texts are cut shorter and shorter, until the tracker would take the draft.
        let templates = Templates::load(format, &subject.detail.context)?;
        let limit = format.tracker.limit;
        let mut longest = limit;
        let mut rendered = templates.render(&facts)?;
        while rendered.length() > limit && longest > SHORTEST_CUT {
            longest = longest * 2 / 3;
            rendered = templates.render(&edit_texts(&facts, |text| cut(text, longest))?)?;
        }

        let mut preprocessed = Ok(Vec::new());
        if preprocess::is_wanted(&subject) {
            preprocessed = preprocess::sources(&subject).map_err(|error| error.to_string());
        }

        let text = rendered.text();
        Ok(Self {
            link: link::prefilled(format, &facts, &text, rendered.form_fields()),
            title: facts.title,
            checklist: checklist::points(&subject, scrubbing, preprocessed.as_ref().err()),
            preprocessed,
            warnings: checklist::warnings(&subject),
            replaced: scrubber.used_in(&text),
            subject,
            format,
            text,
            scrubber,
        })
    }

    pub fn open_points(&self) -> usize {
        self.checklist
            .iter()
            .filter(|point| !point.is_met())
            .count()
    }

    pub fn is_ready(&self) -> bool {
        self.open_points() == 0
    }
}

/// Changes every text in the facts. It goes through JSON, so that no new field can be forgotten.
fn edit_texts(facts: &Facts, mut edit: impl FnMut(&mut String)) -> Result<Facts> {
    let mut fields = serde_json::to_value(facts)?;
    visit_texts(&mut fields, &mut edit);
    Ok(serde_json::from_value(fields)?)
}

fn visit_texts(value: &mut Value, visit: &mut dyn FnMut(&mut String)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => {
            for item in items {
                visit_texts(item, visit);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                visit_texts(field, visit);
            }
        }
        _ => {}
    }
}

/// Keeps both ends, since a log has its first error at one and its verdict at the other.
fn cut(text: &mut String, longest: usize) {
    if text.len() <= longest {
        return;
    }

    let start = text.floor_char_boundary(longest * 2 / 3);
    let end = text.floor_char_boundary(text.len() - longest / 3);
    let bytes = text::thousands(end - start);
    let note = format!(
        "\n[CUT: {bytes} bytes are left out here to fit the tracker's limit; \
         the bundle has the whole]\n"
    );
    text.replace_range(start..end, &note);
}

/// Learns from the draft's facts, and from all that its bundle may hold.
fn learn_scrubber(subject: &Subject, facts: &Facts) -> Result<Scrubber> {
    let context = &subject.detail.context;
    let runs = subject
        .detail
        .runs
        .iter()
        .map(|loaded| &loaded.run)
        .collect_vec();

    let mut stated = String::new();
    edit_texts(facts, |text| stated += &format!("{text}\n"))?;
    let sources = all_sources(subject);
    let results_file = std::path::absolute(&*subject.quoted.reference.file).unwrap_or_default();
    let mut texts = vec![stated, sources.clone(), results_file.display().to_string()];

    let mut run_texts: Vec<&str> = Vec::new();
    for run in &runs {
        run_texts.extend(run.program.source.as_deref());
        run_texts.extend(run.commands.build.as_deref());
        run_texts.extend(run.commands.run.as_deref());
        run_texts.extend(run.platform.banner.as_deref());
        run_texts.extend(run.observation.logs().map(|log| log.text));
        run_texts.extend(run.commands.setup.iter().map(String::as_str));
    }
    texts.extend(
        run_texts
            .into_iter()
            .unique()
            .map(|text| text::clean(text).into()),
    );

    let mut nodes = runs
        .iter()
        .filter_map(|run| run.platform.node.clone())
        .collect_vec();
    nodes.push(context.state.writer.host.clone());

    Ok(Scrubber::learn(&Exposure {
        texts,
        sources,
        user: context.state.writer.user.clone(),
        home: std::env::var("HOME").ok(),
        nodes,
        site_patterns: context.settings.scrub.clone(),
    }))
}

/// The text of the program and of its controls.
fn all_sources(subject: &Subject) -> String {
    let controls = subject.controls();
    let control_sources = controls
        .iter()
        .filter_map(|control| control.source.as_ref());
    subject
        .source()
        .into_iter()
        .chain(control_sources)
        .flat_map(|source| source.files())
        .map(|file| file.text())
        .join("\n")
}
