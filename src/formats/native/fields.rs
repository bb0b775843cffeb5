//! The keys of a native row, and how each one's value goes into a run.

use crate::{
    formats::{Needs, Novelty},
    model::{Environment, Lang, Model, Oracle, Outcome, Run, Stage, signal_name},
    text,
};
use anyhow::{Result, anyhow};
use strum::VariantNames;

/// How much of a bad value an error quotes.
const QUOTED_COLUMNS: usize = 30;

/// A key of a native row.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum RowKey {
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
    RunOnceBuilt,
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
    Inquiry,
    /// Any key that we do not know.
    #[strum(serialize = "")]
    Ignored,
}

impl RowKey {
    /// What a new value of this key changes about a run.
    #[inline]
    pub fn novelty(self) -> Novelty {
        match self {
            Self::Program
            | Self::Source
            | Self::SourceHash
            | Self::Time
            | Self::Node
            | Self::Seconds
            | Self::Ignored => Novelty::Identity,
            Self::BuildLog | Self::Stdout | Self::Stderr => Novelty::Output,
            _ => Novelty::Anything,
        }
    }

    fn is_verbatim(self) -> bool {
        matches!(
            self,
            Self::BuildLog | Self::Stdout | Self::Stderr | Self::SourceText
        )
    }

    #[inline]
    pub fn is_needed(self, needs: Needs) -> bool {
        match self {
            Self::Ignored => false,
            Self::Node | Self::Seconds | Self::Inquiry => needs == Needs::Everything,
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
enum RowValue<'r> {
    Text(&'r mut String),
    OptionalText(&'r mut Option<String>),
    List(&'r mut Vec<String>),
    /// A field whose value has to be parsed.
    Typed,
}

#[inline]
fn field(run: &mut Run, key: RowKey) -> RowValue<'_> {
    match key {
        RowKey::Program => RowValue::Text(&mut run.program.name),
        RowKey::Source => RowValue::OptionalText(&mut run.program.source),
        RowKey::SourceText => RowValue::OptionalText(&mut run.program.source_text),
        RowKey::SourceHash => RowValue::OptionalText(&mut run.program.source_hash),
        RowKey::Files => RowValue::List(&mut run.program.files),
        RowKey::BuildRoot => RowValue::OptionalText(&mut run.program.build_root),
        RowKey::ControlOf => RowValue::OptionalText(&mut run.program.control_of),
        RowKey::Expected => RowValue::OptionalText(&mut run.program.expected),
        RowKey::Compiler => RowValue::Text(&mut run.platform.compiler),
        RowKey::Version => RowValue::OptionalText(&mut run.platform.version),
        RowKey::Gpu => RowValue::OptionalText(&mut run.platform.gpu),
        RowKey::Arch => RowValue::OptionalText(&mut run.platform.arch),
        RowKey::Mode => RowValue::OptionalText(&mut run.platform.mode),
        RowKey::Node => RowValue::OptionalText(&mut run.platform.node),
        RowKey::Banner => RowValue::OptionalText(&mut run.platform.banner),
        RowKey::Device => RowValue::OptionalText(&mut run.platform.device),
        RowKey::Driver => RowValue::OptionalText(&mut run.platform.driver),
        RowKey::System => RowValue::OptionalText(&mut run.platform.system),
        RowKey::Setup => RowValue::List(&mut run.commands.setup),
        RowKey::Build => RowValue::OptionalText(&mut run.commands.build),
        RowKey::Run => RowValue::OptionalText(&mut run.commands.run),
        RowKey::RunOnceBuilt => RowValue::OptionalText(&mut run.commands.run_once_built),
        RowKey::Variant => RowValue::OptionalText(&mut run.commands.variant),
        RowKey::BuildLog => RowValue::Text(&mut run.observation.build_log),
        RowKey::Stdout => RowValue::Text(&mut run.observation.stdout),
        RowKey::Stderr => RowValue::Text(&mut run.observation.stderr),
        RowKey::Remark => RowValue::OptionalText(&mut run.observation.remark),
        RowKey::Time => RowValue::OptionalText(&mut run.observation.time),
        RowKey::InstanceOf => RowValue::OptionalText(&mut run.origin.instance_of),
        _ => RowValue::Typed,
    }
}

impl RunBuilder {
    /// Makes the run as if the row did not have this key.
    pub fn clear(&mut self, key: RowKey) {
        self.run.program.is_untried_copy &= key != RowKey::Remark;

        match field(&mut self.run, key) {
            RowValue::Text(text) => text.clear(),
            RowValue::OptionalText(text) => {
                if let Some(mut text) = text.take() {
                    text.clear();
                    self.spare.push(text);
                }
            }
            RowValue::List(list) => list.clear(),
            RowValue::Typed => clear_typed(&mut self.run, key),
        }
    }

    /// Gives a key another value. It is `clear` and `add`, but quicker where a text replaces a text.
    #[inline]
    pub fn set(&mut self, key: RowKey, value: &str) -> Result<()> {
        let trimmed = if key.is_verbatim() {
            value
        } else {
            trim(value)
        };

        if key != RowKey::Remark
            && !trimmed.is_empty()
            && let RowValue::Text(text) | RowValue::OptionalText(Some(text)) =
                field(&mut self.run, key)
        {
            text.clear();
            text.push_str(trimmed);
            return Ok(());
        }

        self.clear(key);
        self.add(key, value)
    }

    /// Takes a key's value, or one item of it if it is a list.
    pub fn add(&mut self, key: RowKey, value: &str) -> Result<()> {
        let value = if key.is_verbatim() {
            value
        } else {
            trim(value)
        };

        // Release 2 had only this remark for what `untried_copy` now says.
        if key == RowKey::Remark
            && value.starts_with("it does not fail in the same way in our copy")
        {
            self.run.program.is_untried_copy = true;
        }

        match field(&mut self.run, key) {
            RowValue::Text(text) => append(text, key, value),
            RowValue::OptionalText(Some(text)) => append(text, key, value),
            _ if value.is_empty() => {}
            RowValue::OptionalText(absent) => absent
                .insert(self.spare.pop().unwrap_or_default())
                .push_str(value),
            RowValue::List(list) => list.push(value.into()),
            RowValue::Typed => set_typed(&mut self.run, key, value)?,
        }
        Ok(())
    }
}

/// A list of a command's words is that command, and a list of lines is those lines.
fn append(text: &mut String, key: RowKey, item: &str) {
    if !text.is_empty() {
        let is_command = matches!(key, RowKey::Build | RowKey::Run);
        text.push(if is_command { ' ' } else { '\n' });
    }
    text.push_str(item);
}

fn clear_typed(run: &mut Run, key: RowKey) {
    match key {
        RowKey::Lang => run.program.lang = None,
        RowKey::Model => run.program.model = None,
        RowKey::Offload => run.program.offload = None,
        RowKey::Stage => run.observation.stage = None,
        RowKey::Exit => run.observation.exit = None,
        RowKey::Signal => run.observation.signal = None,
        RowKey::TimedOut => run.observation.timed_out = false,
        RowKey::Seconds => run.observation.seconds = None,
        RowKey::Outcome => run.observation.oracle = None,
        RowKey::Env => run.observation.environment = None,
        RowKey::Rerun => run.origin.is_rerun = false,
        RowKey::Inquiry => run.observation.inquiry = None,
        RowKey::UntriedCopy => run.program.is_untried_copy = false,
        RowKey::Experiment => run.origin.is_experiment = false,
        _ => {}
    }
}

fn set_typed(run: &mut Run, key: RowKey, word: &str) -> Result<()> {
    let must_be = |allowed: &str| {
        let quoted = text::clip(word, QUOTED_COLUMNS);
        anyhow!("{key} is {quoted:?}, but must be {allowed}")
    };

    let seen = &mut run.observation;
    match key {
        RowKey::Lang => run.program.lang = Lang::from_word(word),
        RowKey::Model => run.program.model = Model::from_word(word),
        RowKey::Offload => {
            let offload = word
                .parse()
                .map_err(|_| must_be("required, optional or none"))?;
            run.program.offload = Some(offload);
        }
        RowKey::Stage => {
            seen.stage = Some(parse_stage(word).ok_or_else(|| must_be("build or run"))?)
        }
        RowKey::Exit => {
            let digits = word.strip_suffix(".0").unwrap_or(word);
            seen.exit = Some(digits.parse().map_err(|_| must_be("a whole number"))?);
        }
        RowKey::Signal => seen.signal = signal_name(word),
        RowKey::TimedOut => {
            seen.timed_out = parse_flag(word).ok_or_else(|| must_be("true or false"))?
        }
        RowKey::Seconds => seen.seconds = word.parse().ok(),
        RowKey::Outcome => {
            let outcome = word
                .replace(['_', ' '], "-")
                .parse()
                .map_err(|_| must_be(&format!("one of {}", Outcome::VARIANTS.join(", "))))?;
            seen.oracle = Some(Oracle::Exact(outcome));
        }
        RowKey::Env => seen.environment = Environment::from_word(word),
        RowKey::UntriedCopy => run.program.is_untried_copy = parse_flag(word).unwrap_or(false),
        RowKey::Rerun => run.origin.is_rerun = parse_flag(word).unwrap_or(false),
        RowKey::Experiment => run.origin.is_experiment = parse_flag(word).unwrap_or(false),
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
