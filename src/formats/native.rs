//! Our own row: one flat JSON object. A campaign has millions, and jiter reads them in half of serde_json's time.

use super::{
    Refusal,
    json::{Fields, without_place},
};
use crate::model::{Lang, Model, Offload, Oracle, Outcome, Run, Stage, signal_name};
use anyhow::{Result, anyhow, bail, ensure};
use jiter::{Jiter, Peek};
use serde_json::{Map, Value, json, value::RawValue};

/// Declares the keys: those that are plain text fields of `Run` under the same name, and the others.
macro_rules! keys {
    (text: $($field:ident)*; other: $($other:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[allow(non_camel_case_types)]
        enum Key { $($field,)* $($other,)* outcome, unknown }

        fn key_named(name: &str) -> Key {
            match name {
                $(stringify!($field) => Key::$field,)*
                $(stringify!($other) => Key::$other,)*
                "outcome" => Key::outcome,
                _ => Key::unknown,
            }
        }

        fn text_field(run: &mut Run, key: Key) -> Option<&mut String> {
            match key { $(Key::$field => Some(&mut run.$field),)* _ => None }
        }

        fn text_fields(run: &Run) -> impl Iterator<Item = (&'static str, &String)> {
            [$((stringify!($field), &run.$field)),*].into_iter()
        }

        /// Text keeps its memory.
        fn clear(run: &mut Run, key: Key) {
            match key {
                $(Key::$field => run.$field.clear(),)*
                $(Key::$other => run.$other = Default::default(),)*
                Key::outcome => run.oracle = None,
                Key::unknown => {}
            }
        }
    };
}

keys! {
    text: program source source_hash control_of variant compiler version gpu arch mode node env time banner device driver
        system build run signal expected remark instance_of build_log stdout stderr source_text;
    other: lang model files offload setup stage exit timed_out seconds experiment rerun
}

/// Reads rows one after another. Most fields of a row repeat the row before, byte for byte, and are not parsed again.
#[derive(Default)]
pub struct Rows<'a> {
    run: Run,
    /// What `run` was filled from.
    fields: Vec<Field<'a>>,
    stated_lang: Option<Lang>,
    unescaped: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Field<'a> {
    key: Key,
    /// From the `{` or `,` before the key to the end of the value.
    text: &'a [u8],
    /// The start of that, up to the colon.
    head: &'a [u8],
}

impl<'a> Rows<'a> {
    /// The row's run, or why the line is not a row.
    pub fn read(&mut self, line: &'a [u8]) -> Result<&Run> {
        self.run.lang = self.stated_lang;
        if let Err(error) = self.read_fields(line) {
            *self = Self::default();
            return Err(error);
        }
        self.stated_lang = self.run.lang;
        self.run.lang = self.run.lang.or_else(|| Lang::of_file(&self.run.source));
        ensure!(!self.run.program.is_empty(), "the row has no program");
        ensure!(!self.run.compiler.is_empty(), "the row has no compiler");
        Ok(&self.run)
    }

    fn read_fields(&mut self, mut rest: &'a [u8]) -> Result<()> {
        for position in 0.. {
            let before = self.fields.get(position);
            if let Some(after @ [b',' | b'}', ..]) =
                before.and_then(|before| rest.strip_prefix(before.text))
            {
                rest = after;
                continue;
            }
            let (key, head) = match before.filter(|before| rest.starts_with(before.head)) {
                Some(before) => (before.key, before.head),
                None => match self.read_key(rest, position)? {
                    Some(found) => found,
                    None => break,
                },
            };
            clear(&mut self.run, key);
            let mut parser =
                Jiter::with_tape(&rest[head.len()..], std::mem::take(&mut self.unescaped))
                    .with_allow_inf_nan();
            let next = parser.peek()?;
            read_value(&mut parser, next, key, &mut self.run, false)?;
            let (text, after) = rest.split_at(head.len() + parser.current_index());
            (rest, self.unescaped) = (after, parser.into_tape());
            match self.fields.get_mut(position) {
                Some(field) => *field = Field { key, text, head },
                None => self.fields.push(Field { key, text, head }),
            }
        }
        Ok(())
    }

    /// The next key and its head, or none at the end of the row. Forgets the old fields that no longer line up.
    fn read_key(&mut self, rest: &'a [u8], position: usize) -> Result<Option<(Key, &'a [u8])>> {
        let mut parser = Jiter::new(rest);
        let key = if position == 0 {
            parser.next_object()?
        } else {
            parser.next_key()?
        }
        .map(key_named);
        if key != self.fields.get(position).map(|field| field.key) {
            self.fields
                .drain(position..)
                .for_each(|field| clear(&mut self.run, field.key));
            // Of a key that comes twice the last counts, so the first is forgotten. No field starts with a newline.
            let earlier = self
                .fields
                .iter_mut()
                .filter(|field| Some(field.key) == key && field.key != Key::unknown);
            earlier.for_each(|field| {
                *field = Field {
                    key: Key::unknown,
                    text: b"\n",
                    head: b"\n",
                }
            });
        }
        if key.is_none() {
            parser.finish()?;
        }
        Ok(key.map(|key| (key, &rest[..parser.current_index()])))
    }
}

/// Rows in an array or spread over lines, as `jq` writes them without `-c`. Each comes with its first line.
pub fn document(text: &str) -> Result<Vec<(u32, Run)>, Refusal> {
    let (mut runs, mut counted, mut line) = (Vec::new(), 0, 1);
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value = value
            .map_err(|error| Refusal::Problem(Some(error.line() as u32), without_place(&error)))?;
        for row in serde_json::from_str(value.get()).unwrap_or(vec![value]) {
            let start = row.get().as_ptr().addr() - text.as_ptr().addr();
            line += text[std::mem::replace(&mut counted, start)..start]
                .matches('\n')
                .count() as u32;
            let run = Rows::default().read(row.get().as_bytes()).cloned();
            runs.push((
                line,
                run.map_err(|cause| {
                    Refusal::Problem(Some(line), format!("{cause}, so this file is not read"))
                })?,
            ));
        }
    }
    Ok(runs)
}

/// Whether an object was meant to be a row.
pub fn resembles(row: &Value) -> bool {
    let hints = [
        "program",
        "compiler",
        "stage",
        "exit",
        "gpu",
        "build_log",
        "stderr",
        "stdout",
    ];
    hints[..2].iter().any(|key| row.has(key))
        && hints.iter().filter(|key| row.has(key)).count() >= 2
}

pub fn to_row(run: &Run) -> String {
    let outcome = run
        .oracle
        .map(|(Oracle::Exact(outcome) | Oracle::Coarse(outcome))| outcome);
    let others = json!({
        "lang": run.lang, "model": run.model, "files": run.files, "offload": run.offload, "setup": run.setup,
        "stage": run.stage, "exit": run.exit, "timed_out": run.timed_out, "seconds": run.seconds, "outcome": outcome,
        "experiment": run.experiment, "rerun": run.rerun,
    });
    let mut row: Map<_, _> = text_fields(run)
        .map(|(key, text)| (key.to_owned(), json!(text)))
        .collect();
    row.extend(others.as_object().cloned().unwrap_or_default());
    row.retain(|_, value| ![json!(null), json!(""), json!([]), json!(false)].contains(value));
    Value::Object(row).to_string()
}

/// Takes a string, number or boolean as text, or each of a list of them. Null and `NaN` are nothing.
fn read_value(
    parser: &mut Jiter,
    next: Peek,
    key: Key,
    run: &mut Run,
    in_list: bool,
) -> Result<()> {
    match next {
        _ if key == Key::unknown => Ok(parser.known_skip(next)?),
        Peek::String => set(run, key, parser.known_str()?),
        Peek::Null | Peek::NaN | Peek::Infinity => Ok(parser.known_skip(next)?),
        Peek::Array if !in_list => {
            let mut item = parser.known_array()?;
            while let Some(next) = item {
                read_value(parser, next, key, run, true)?;
                item = parser.array_step()?;
            }
            Ok(())
        }
        Peek::Array | Peek::Object => bail!("{key:?} must be text, a number or a list of them"),
        // As it was written: the number 25.10 is not the release 25.1.
        _ => {
            let start = parser.current_index();
            parser.known_skip(next)?;
            set(run, key, str::from_utf8(parser.slice_to_current(start))?)
        }
    }
}

fn set(run: &mut Run, key: Key, text: &str) -> Result<()> {
    if key == Key::signal {
        run.signal = signal_name(text).unwrap_or_default();
        return Ok(());
    }
    if let Some(field) = text_field(run, key) {
        // A list of lines is the same as those lines.
        if !field.is_empty() {
            field.push(if matches!(key, Key::build | Key::run) {
                ' '
            } else {
                '\n'
            });
        }
        let is_output = matches!(
            key,
            Key::build_log | Key::stdout | Key::stderr | Key::source_text
        );
        field.push_str(if is_output { text } else { trim(text) });
        return Ok(());
    }
    let word = trim(text);
    if word.is_empty() {
        return Ok(());
    }
    let refuse = |allowed: &str| {
        anyhow!(
            "{key:?} is {:?}, but must be {allowed}",
            crate::text::clip(word, 30)
        )
    };
    let flag = || match word.to_lowercase().as_str() {
        "true" | "1" | "yes" => Ok(true),
        "false" | "0" | "no" => Ok(false),
        _ => Err(refuse("true or false")),
    };
    match key {
        Key::setup => run.setup.push(word.into()),
        Key::files => run.files.push(word.into()),
        Key::lang => run.lang = Lang::from_word(word),
        Key::model => run.model = Model::from_word(word),
        Key::offload => {
            run.offload = Some(
                word.parse::<Offload>()
                    .map_err(|_| refuse("required, optional or none"))?,
            )
        }
        Key::stage if word.eq_ignore_ascii_case("compile") || word.eq_ignore_ascii_case("link") => {
            run.stage = Some(Stage::Build)
        }
        Key::stage => run.stage = Some(word.parse().map_err(|_| refuse("build or run"))?),
        Key::exit => {
            run.exit = Some(
                word.strip_suffix(".0")
                    .unwrap_or(word)
                    .parse()
                    .map_err(|_| refuse("a whole number"))?,
            )
        }
        Key::seconds => run.seconds = word.parse().ok(),
        Key::timed_out => run.timed_out = flag()?,
        Key::experiment => run.experiment = flag().unwrap_or(false),
        Key::rerun => run.rerun = flag().unwrap_or(false),
        Key::outcome => {
            let known = <Outcome as strum::VariantNames>::VARIANTS;
            let outcome = word
                .replace(['_', ' '], "-")
                .parse()
                .map_err(|_| refuse(&format!("one of {}", known.join(", "))))?;
            run.oracle = Some(Oracle::Exact(outcome));
        }
        _ => {}
    }
    Ok(())
}

/// Almost no value has anything to trim, and this sees that without decoding it.
fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] => text,
        _ => text.trim(),
    }
}
