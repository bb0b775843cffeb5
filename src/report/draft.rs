//! A subject's facts, scrubbed and rendered for one tracker.

use super::{Format, Point, Subject, checklist, facts::Facts, markup, scrub::Scrubber};
use crate::{text, watch};
use anyhow::{Result, anyhow};
use itertools::Itertools;
use minijinja::{Environment, UndefinedBehavior, syntax::SyntaxConfig, value::Serde};
use serde_json::Value;

const TEMPLATES: [(&str, &str); 5] = [
    ("plain", include_str!("templates/plain.j2")),
    ("markdown", include_str!("templates/markdown.j2")),
    ("parts", include_str!("templates/parts.j2")),
    ("rocm", include_str!("templates/rocm.j2")),
    ("offtarget", include_str!("templates/offtarget.j2")),
];

/// Starts a field of an issue form. No clean text has it.
const FIELD: char = '\u{1}';

pub struct Draft {
    pub subject: Subject,
    pub format: Format,
    pub title: String,
    pub text: String,
    /// With whether the whole draft is in it.
    pub link: Option<(String, bool)>,
    pub checklist: Vec<Point>,
    pub warnings: Vec<String>,
    /// What was scrubbed, and its placeholder.
    pub replaced: Vec<(String, String)>,
    pub(super) scrubber: Scrubber,
}

impl Draft {
    /// The format defaults to that of the compiler's tracker.
    pub fn new(subject: Subject, format: Option<Format>, scrub: bool) -> Result<Self> {
        let format = format
            .unwrap_or_else(|| Format::for_compiler(&subject.witness.pick.toolchain.compiler));
        let mut fields = serde_json::to_value(Facts::of(&subject, format))?;
        let mut said = String::new();
        each_text(&mut fields, &mut |text| said.extend([text.as_str(), "\n"]));
        let scrubber = if scrub {
            learn(&subject, &said)
        } else {
            Scrubber::default()
        };
        each_text(&mut fields, &mut |text| {
            *text = scrubber.scrub(&text::clean(text))
        });
        let facts: Facts = serde_json::from_value(fields)?;

        let mut longest = format.limit();
        let mut rendered = render(&subject, format, &facts)?;
        while rendered.chars().count() > format.limit() && longest > 200 {
            longest = longest * 2 / 3;
            let mut fields = serde_json::to_value(&facts)?;
            each_text(&mut fields, &mut |text| cut(text, longest));
            rendered = render(&subject, format, &serde_json::from_value(fields)?)?;
        }
        let form = rendered
            .split(FIELD)
            .skip(1)
            .filter_map(|field| field.split_once('\n'))
            .map(|(id, value)| (id, value.trim()))
            .collect_vec();
        let text = rendered.replace(FIELD, "### ");
        // The title, and Bugzilla's other fields, come before the first blank line and have places of their own.
        let body = text
            .split_once("\n\n")
            .map_or(text.as_str(), |(_, body)| body);
        Ok(Self {
            title: format.title(&facts),
            link: format.link(&facts, body, &form),
            checklist: checklist::points(&subject, scrub),
            warnings: checklist::warnings(&subject),
            replaced: scrubber.used_in(&text),
            subject,
            format,
            text,
            scrubber,
        })
    }

    pub fn is_ready(&self) -> bool {
        self.checklist.iter().all(|point| point.open.is_empty())
    }

    pub fn file_name(&self) -> String {
        format!("draft.{}", self.format.extension())
    }
}

fn each_text(value: &mut Value, change: &mut dyn FnMut(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, change)),
        Value::Object(fields) => fields
            .values_mut()
            .for_each(|field| each_text(field, change)),
        _ => {}
    }
}

/// Keeps both ends: a log's first error and its verdict.
fn cut(text: &mut String, longest: usize) {
    if text.len() > longest {
        let middle = text.floor_char_boundary(longest * 2 / 3)
            ..text.floor_char_boundary(text.len() - longest / 3);
        let note = format!(
            "\n[CUT: {} bytes are left out here to fit the tracker's limit; the bundle has the whole]\n",
            text::thousands(middle.len())
        );
        text.replace_range(middle, &note);
    }
}

/// Learns from the draft's facts and from all that its bundle may hold.
fn learn(subject: &Subject, said: &str) -> Scrubber {
    let (dossier, context) = (&subject.dossier, &subject.dossier.context);
    let controls = dossier.controls(&subject.run().program);
    let sources = subject.source().into_iter().chain(
        controls
            .iter()
            .filter_map(|control| control.source.as_ref()),
    );
    let sources = sources
        .flat_map(|source| source.all_files())
        .map(|(_, bytes)| String::from_utf8_lossy(bytes))
        .join("\n");
    let runs = dossier.runs.iter().map(|evidence| &evidence.run);
    let of_runs = runs.clone().flat_map(|run| {
        [
            &run.source,
            &run.build,
            &run.run,
            &run.banner,
            &run.build_log,
            &run.stdout,
            &run.stderr,
        ]
        .into_iter()
        .chain(&run.setup)
    });
    let cleaned = of_runs.unique().map(|text| text::clean(text)).collect_vec();
    let place = std::path::absolute(&*subject.witness.pick.file)
        .unwrap_or_default()
        .display()
        .to_string();
    let texts = [said, &sources, &place]
        .into_iter()
        .chain(cleaned.iter().map(AsRef::as_ref))
        .collect_vec();
    let nodes = runs
        .map(|run| run.node.as_str())
        .chain([context.state.writer.host.as_str()])
        .unique()
        .collect_vec();
    Scrubber::learn(
        &texts,
        &sources,
        &context.state.writer.user,
        std::env::var("HOME").ok().as_deref(),
        &nodes,
        &context.settings.scrub,
    )
}

fn render(subject: &Subject, format: Format, facts: &Facts) -> Result<String> {
    let mut templates = Environment::new();
    templates.set_syntax(
        SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .keep_trailing_newline(true)
            .build()?,
    );
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.add_filter("fence", |text: &str, language: Option<&str>| {
        markup::fence(text, language)
    });
    templates.add_filter("code", |text: &str| markup::code(text));
    templates.add_filter("prose", |text: &str| markup::prose(text));
    templates.add_filter("wrap", |text: &str| {
        textwrap::fill(
            text,
            textwrap::Options::new(76)
                .break_words(false)
                .word_splitter(textwrap::WordSplitter::NoHyphenation),
        )
    });
    templates.add_function("field", |id: &str| format!("{FIELD}{id}"));
    let own = |name: &str| {
        subject
            .dossier
            .context
            .config_folders()
            .map(|folder| folder.join(format!("templates/{name}.j2")))
            .find(|path| path.exists())
    };
    let mut load = |name: &str, built_in: &str| -> Result<String> {
        let path = own(name);
        let source = path
            .as_ref()
            .map_or(Ok(built_in.into()), |path| watch::read_text(path))?
            .replace("\r\n", "\n");
        let origin = path.map_or(name.into(), |path| path.display().to_string());
        templates
            .add_template_owned(name.to_owned(), source)
            .map_err(|error| anyhow!("{origin}: {error}"))?;
        Ok(origin)
    };
    for (name, built_in) in TEMPLATES {
        load(name, built_in)?;
    }
    let name = if own(&format.to_string()).is_some() {
        format.to_string()
    } else {
        format.template().into()
    };
    let origin = if name == format.template() {
        own(&name).map_or(name.clone(), |path| path.display().to_string())
    } else {
        load(&name, "")?
    };
    let titled = Facts {
        title: format.title(facts),
        ..facts.clone()
    };
    templates
        .get_template(&name)
        .and_then(|template| template.render(Serde(&titled)))
        .map_err(|error| anyhow!("{origin}: {error}"))
}
