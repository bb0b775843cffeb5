//! Renders facts through a template. A site's `templates` folder overrides the built-in ones.

use super::{DraftFormat, facts::Facts, link::FormField, markup};
use crate::{campaign::Context, watch};
use anyhow::{Result, anyhow};
use include_dir::{Dir, include_dir};
use minijinja::{Environment, UndefinedBehavior, syntax::SyntaxConfig, value::Serde};
use std::path::PathBuf;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/report/templates");

/// It starts a field of an issue form. Text from results never has it, since that is cleaned.
const FIELD_MARKER: char = '\u{1}';

const WRAP_WIDTH: usize = 76;

/// The templates of one report format, with a site's own in the place of the built-in ones.
pub struct Templates {
    environment: Environment<'static>,
    /// The template to render.
    main: String,
    /// What an error in it is blamed on.
    origin: String,
}

/// A draft's text, with markers at the fields of an issue form.
pub struct RenderedDraft {
    marked: String,
}

impl Templates {
    pub fn load(format: DraftFormat, context: &Context) -> Result<Self> {
        let main = match site_template(format.name(), context) {
            Some(_) => format.name(),
            None => &format.tracker.template,
        };
        let mut templates = Self {
            environment: environment()?,
            main: main.into(),
            origin: origin(main, context),
        };

        for file in BUILT_IN.files() {
            let name = file.path().with_extension("");
            templates.add(&name.to_string_lossy(), context)?;
        }
        templates.add(main, context)?;
        Ok(templates)
    }

    pub fn render(&self, facts: &Facts) -> Result<RenderedDraft> {
        let marked = self
            .environment
            .get_template(&self.main)
            .and_then(|template| template.render(Serde(facts)))
            .map_err(|error| anyhow!("{}: {error}", self.origin))?;
        Ok(RenderedDraft { marked })
    }

    fn add(&mut self, name: &str, context: &Context) -> Result<()> {
        let source = match site_template(name, context) {
            Some(path) => watch::read_text(&path)?,
            None => built_in_template(name).into(),
        };

        self.environment
            .add_template_owned(name.to_owned(), source.replace("\r\n", "\n"))
            .map_err(|error| anyhow!("{}: {error}", origin(name, context)))
    }
}

impl RenderedDraft {
    /// In characters, as trackers count.
    pub fn length(&self) -> usize {
        self.marked.chars().count()
    }

    pub fn text(&self) -> String {
        self.marked.replace(FIELD_MARKER, "### ")
    }

    pub fn form_fields(&self) -> Vec<FormField> {
        self.marked
            .split(FIELD_MARKER)
            .skip(1)
            .filter_map(|field| field.split_once('\n'))
            .map(|(id, value)| FormField {
                id: id.into(),
                value: value.trim().into(),
            })
            .collect()
    }
}

fn environment() -> Result<Environment<'static>> {
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true)
        .build()?;

    let mut environment = Environment::new();
    environment.set_syntax(syntax);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);

    environment.add_filter("fence", markup::fence);
    environment.add_filter("code", markup::code);
    environment.add_filter("prose", markup::prose);
    environment.add_filter("wrap", wrap);
    environment.add_function("field", |id: &str| format!("{FIELD_MARKER}{id}"));
    Ok(environment)
}

fn wrap(text: &str) -> String {
    let options = textwrap::Options::new(WRAP_WIDTH)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(text, options)
}

fn site_template(name: &str, context: &Context) -> Option<PathBuf> {
    context
        .config_folders()
        .map(|folder| folder.join(format!("templates/{name}.j2")))
        .find(|path| path.exists())
}

fn built_in_template(name: &str) -> &'static str {
    BUILT_IN
        .get_file(format!("{name}.j2"))
        .and_then(|file| file.contents_utf8())
        .expect("every built-in format has its template")
}

fn origin(name: &str, context: &Context) -> String {
    match site_template(name, context) {
        Some(path) => path.display().to_string(),
        None => name.into(),
    }
}
