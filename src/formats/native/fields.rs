//! The keys of a native row, and how each one's value goes into a run.

use crate::{
    formats::Needs,
    model::{Environment, Lang, Model, Oracle, Outcome, Run, Stage, signal_name},
    text,
};
use anyhow::{Result, anyhow};
use strum::VariantNames;

/// How much of a bad value an error quotes.
const QUOTED_COLUMNS: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Key {
    Program,
    Source,
    SourceText,
    SourceHash,
    Files,
    BuildRoot,
    Lang,
    Model,
    ControlOf,
    Offload,
    Expected,
    Compiler,
    Version,
    Gpu,
    Arch,
    Mode,
    Node,
    Banner,
    Device,
    Driver,
    System,
    Setup,
    Build,
    Run,
    Variant,
    Stage,
    Exit,
    Signal,
    TimedOut,
    Seconds,
    BuildLog,
    Stdout,
    Stderr,
    Outcome,
    Remark,
    Time,
    Env,
    Rerun,
    Experiment,
    InstanceOf,
    UntriedCopy,
    /// Any key that we do not know.
    #[strum(serialize = "")]
    Ignored,
}

impl Key {
    pub fn is_needed(self, needs: Needs) -> bool {
        match self {
            Self::Ignored => false,
            Self::Node | Self::Time | Self::Seconds => needs == Needs::Everything,
            _ => true,
        }
    }
}

/// A run that is filled in and emptied again, key by key.
#[derive(Default)]
pub struct RunBuilder {
    pub run: Run,
    /// The memory of optional texts that were cleared. Allocating it anew for each of a million
    /// rows would show in the time that a campaign takes to open.
    spare: Vec<String>,
}

/// The field that a key's value goes into.
enum Field<'r> {
    Text(&'r mut String),
    OptionalText(&'r mut Option<String>),
    List(&'r mut Vec<String>),
    /// A field whose value has to be parsed.
    Typed,
}

fn field(run: &mut Run, key: Key) -> Field<'_> {
    match key {
        Key::Program => Field::Text(&mut run.program.name),
        Key::Source => Field::OptionalText(&mut run.program.source),
        Key::SourceText => Field::OptionalText(&mut run.program.source_text),
        Key::SourceHash => Field::OptionalText(&mut run.program.source_hash),
        Key::Files => Field::List(&mut run.program.files),
        Key::BuildRoot => Field::OptionalText(&mut run.program.build_root),
        Key::ControlOf => Field::OptionalText(&mut run.program.control_of),
        Key::Expected => Field::OptionalText(&mut run.program.expected),
        Key::Compiler => Field::Text(&mut run.platform.compiler),
        Key::Version => Field::OptionalText(&mut run.platform.version),
        Key::Gpu => Field::OptionalText(&mut run.platform.gpu),
        Key::Arch => Field::OptionalText(&mut run.platform.arch),
        Key::Mode => Field::OptionalText(&mut run.platform.mode),
        Key::Node => Field::OptionalText(&mut run.platform.node),
        Key::Banner => Field::OptionalText(&mut run.platform.banner),
        Key::Device => Field::OptionalText(&mut run.platform.device),
        Key::Driver => Field::OptionalText(&mut run.platform.driver),
        Key::System => Field::OptionalText(&mut run.platform.system),
        Key::Setup => Field::List(&mut run.commands.setup),
        Key::Build => Field::OptionalText(&mut run.commands.build),
        Key::Run => Field::OptionalText(&mut run.commands.run),
        Key::Variant => Field::OptionalText(&mut run.commands.variant),
        Key::BuildLog => Field::Text(&mut run.observation.build_log),
        Key::Stdout => Field::Text(&mut run.observation.stdout),
        Key::Stderr => Field::Text(&mut run.observation.stderr),
        Key::Remark => Field::OptionalText(&mut run.observation.remark),
        Key::Time => Field::OptionalText(&mut run.observation.time),
        Key::InstanceOf => Field::OptionalText(&mut run.origin.instance_of),
        _ => Field::Typed,
    }
}

impl RunBuilder {
    /// Makes the run as if the row did not have this key.
    pub fn clear(&mut self, key: Key) {
        self.run.program.is_untried_copy &= key != Key::Remark;

        match field(&mut self.run, key) {
            Field::Text(text) => text.clear(),
            Field::OptionalText(text) => {
                if let Some(mut text) = text.take() {
                    text.clear();
                    self.spare.push(text);
                }
            }
            Field::List(list) => list.clear(),
            Field::Typed => clear_typed(&mut self.run, key),
        }
    }

    /// Takes a key's value, or one item of it if it is a list.
    pub fn add(&mut self, key: Key, value: &str) -> Result<()> {
        let is_verbatim = matches!(
            key,
            Key::BuildLog | Key::Stdout | Key::Stderr | Key::SourceText
        );
        let value = if is_verbatim { value } else { trim(value) };

        // Release 2 had only this remark for what `untried_copy` now says.
        if key == Key::Remark && value.starts_with("it does not fail in the same way in our copy") {
            self.run.program.is_untried_copy = true;
        }

        match field(&mut self.run, key) {
            Field::Text(text) => append(text, key, value),
            Field::OptionalText(Some(text)) => append(text, key, value),
            _ if value.is_empty() => {}
            Field::OptionalText(absent) => absent
                .insert(self.spare.pop().unwrap_or_default())
                .push_str(value),
            Field::List(list) => list.push(value.into()),
            Field::Typed => set_typed(&mut self.run, key, value)?,
        }
        Ok(())
    }
}

/// A list of a command's words is that command, and a list of lines is those lines.
fn append(text: &mut String, key: Key, item: &str) {
    if !text.is_empty() {
        let is_command = matches!(key, Key::Build | Key::Run);
        text.push(if is_command { ' ' } else { '\n' });
    }
    text.push_str(item);
}

fn clear_typed(run: &mut Run, key: Key) {
    match key {
        Key::Lang => run.program.lang = None,
        Key::Model => run.program.model = None,
        Key::Offload => run.program.offload = None,
        Key::Stage => run.observation.stage = None,
        Key::Exit => run.observation.exit = None,
        Key::Signal => run.observation.signal = None,
        Key::TimedOut => run.observation.timed_out = false,
        Key::Seconds => run.observation.seconds = None,
        Key::Outcome => run.observation.oracle = None,
        Key::Env => run.observation.environment = None,
        Key::Rerun => run.origin.is_rerun = false,
        Key::UntriedCopy => run.program.is_untried_copy = false,
        Key::Experiment => run.origin.is_experiment = false,
        _ => {}
    }
}

fn set_typed(run: &mut Run, key: Key, word: &str) -> Result<()> {
    let must_be = |allowed: &str| {
        let quoted = text::clip(word, QUOTED_COLUMNS);
        anyhow!("{key} is {quoted:?}, but must be {allowed}")
    };

    let seen = &mut run.observation;
    match key {
        Key::Lang => run.program.lang = Lang::from_word(word),
        Key::Model => run.program.model = Model::from_word(word),
        Key::Offload => {
            let offload = word
                .parse()
                .map_err(|_| must_be("required, optional or none"))?;
            run.program.offload = Some(offload);
        }
        Key::Stage => seen.stage = Some(parse_stage(word).ok_or_else(|| must_be("build or run"))?),
        Key::Exit => {
            let digits = word.strip_suffix(".0").unwrap_or(word);
            seen.exit = Some(digits.parse().map_err(|_| must_be("a whole number"))?);
        }
        Key::Signal => seen.signal = signal_name(word),
        Key::TimedOut => {
            seen.timed_out = parse_flag(word).ok_or_else(|| must_be("true or false"))?
        }
        Key::Seconds => seen.seconds = word.parse().ok(),
        Key::Outcome => {
            let outcome = word
                .replace(['_', ' '], "-")
                .parse()
                .map_err(|_| must_be(&format!("one of {}", Outcome::VARIANTS.join(", "))))?;
            seen.oracle = Some(Oracle::Exact(outcome));
        }
        Key::Env => seen.environment = Environment::from_word(word),
        Key::UntriedCopy => run.program.is_untried_copy = parse_flag(word).unwrap_or(false),
        Key::Rerun => run.origin.is_rerun = parse_flag(word).unwrap_or(false),
        Key::Experiment => run.origin.is_experiment = parse_flag(word).unwrap_or(false),
        _ => {}
    }
    Ok(())
}

fn parse_stage(word: &str) -> Option<Stage> {
    if word.eq_ignore_ascii_case("compile") || word.eq_ignore_ascii_case("link") {
        return Some(Stage::Build);
    }
    word.parse().ok()
}

fn parse_flag(word: &str) -> Option<bool> {
    match word.to_lowercase().as_str() {
        "true" | "1" | "yes" => Some(true),
        "false" | "0" | "no" => Some(false),
        _ => None,
    }
}

/// Almost no value has anything to trim, and this sees that without decoding it.
fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] => text,
        _ => text.trim(),
    }
}
