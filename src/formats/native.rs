//! Our own row: one flat JSON object.

use super::json::{self, Fields};
use crate::model::{Lang, Model, Offload, Oracle, Outcome, Run, Stage, signal_name};
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value, json, value::RawValue};
use std::fmt;

/// Declares the keys: those that are plain text fields of `Run` under the same name, and the others.
macro_rules! keys {
    (text: $($field:ident)*; other: $($other:ident)*) => {
        #[derive(Deserialize, Clone, Copy, Debug)]
        #[serde(field_identifier)]
        #[allow(non_camel_case_types)]
        enum Key { $($field,)* $($other,)* #[serde(other)] unknown }

        fn text_field(run: &mut Run, key: Key) -> Option<&mut String> {
            match key { $(Key::$field => Some(&mut run.$field),)* _ => None }
        }

        fn text_fields(run: &Run) -> impl Iterator<Item = (&'static str, &String)> {
            [$((stringify!($field), &run.$field)),*].into_iter()
        }

        /// Empties a run, but keeps its strings' memory.
        fn clear(run: &mut Run) {
            $(run.$field.clear();)*
            (run.lang, run.model, run.offload, run.stage, run.exit, run.seconds, run.oracle) = Default::default();
            (run.timed_out, run.experiment, run.rerun) = Default::default();
            run.files.clear();
            run.setup.clear();
        }
    };
}

keys! {
    text: program source source_hash control_of variant compiler version gpu arch mode node env time banner device driver
        system build run signal expected remark instance_of build_log stdout stderr source_text;
    other: lang model files offload setup stage exit timed_out seconds outcome experiment rerun
}

/// Fills `run` from a row, or says why the text is not one.
pub fn read(text: &str, run: &mut Run) -> Result<(), String> {
    clear(run);
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.deserialize_map(Row(run)).and_then(|()| parser.end()).map_err(|error| json::without_place(&error))?;
    for (key, value) in [("program", &run.program), ("compiler", &run.compiler)] {
        if value.trim().is_empty() {
            return Err(format!("the row has no {key}"));
        }
    }
    if !run.signal.is_empty() {
        run.signal = signal_name(&run.signal).unwrap_or_default();
    }
    run.lang = run.lang.or_else(|| Lang::of_file(&run.source));
    Ok(())
}

/// Whether an object was meant to be a row.
pub fn resembles(row: &Value) -> bool {
    let hints = ["program", "compiler", "stage", "exit", "gpu", "build_log", "stderr", "stdout"];
    hints[..2].iter().any(|key| row.has(key)) && hints.iter().filter(|key| row.has(key)).count() >= 2
}

pub fn to_row(run: &Run) -> String {
    let outcome = run.oracle.map(|(Oracle::Exact(outcome) | Oracle::Coarse(outcome))| outcome);
    let others = json!({
        "lang": run.lang, "model": run.model, "files": run.files, "offload": run.offload, "setup": run.setup,
        "stage": run.stage, "exit": run.exit, "timed_out": run.timed_out, "seconds": run.seconds, "outcome": outcome,
        "experiment": run.experiment, "rerun": run.rerun,
    });
    let mut row: Map<_, _> = text_fields(run).map(|(key, text)| (key.to_owned(), json!(text))).collect();
    row.extend(others.as_object().cloned().unwrap_or_default());
    row.retain(|_, value| ![json!(null), json!(""), json!([]), json!(false)].contains(value));
    Value::Object(row).to_string()
}

struct Row<'r>(&'r mut Run);

impl<'de> Visitor<'de> for Row<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let run = self.0;
        while let Some(key) = map.next_key::<Key>()? {
            match key {
                Key::unknown => _ = map.next_value::<IgnoredAny>()?,
                Key::setup => map.next_value_seed(Scalars { key, take: |text: &str| run.setup.push(text.into()) })?,
                Key::files => map.next_value_seed(Scalars { key, take: |text: &str| run.files.push(text.into()) })?,
                // Read as written: the number 25.10 is not the release 25.1.
                Key::version | Key::seconds | Key::exit => {
                    let literal = map.next_value::<&RawValue>()?.get();
                    if literal != "null" {
                        set(run, key, literal.trim_matches('"')).map_err(A::Error::custom)?;
                    }
                }
                _ => {
                    let mut result = Ok(());
                    map.next_value_seed(Scalars { key, take: |text: &str| result = set(run, key, text) })?;
                    result.map_err(A::Error::custom)?;
                }
            }
        }
        Ok(())
    }
}

fn set(run: &mut Run, key: Key, text: &str) -> Result<(), String> {
    if let Some(field) = text_field(run, key) {
        // A list of lines is the same as those lines.
        if !field.is_empty() {
            field.push(if matches!(key, Key::build | Key::run) { ' ' } else { '\n' });
        }
        let is_output = matches!(key, Key::build_log | Key::stdout | Key::stderr | Key::source_text);
        field.push_str(if is_output { text } else { text.trim() });
        return Ok(());
    }
    let word = text.trim();
    if word.is_empty() {
        return Ok(());
    }
    let refuse = |allowed: &str| format!("{key:?} is {:?}, but must be {allowed}", crate::text::clip(word, 30));
    let flag = || match word.to_lowercase().as_str() {
        "true" | "1" | "yes" => Ok(true),
        "false" | "0" | "no" => Ok(false),
        _ => Err(refuse("true or false")),
    };
    match key {
        Key::lang => run.lang = Lang::from_word(word),
        Key::model => run.model = Model::from_word(word),
        Key::offload => run.offload = Some(word.parse::<Offload>().map_err(|_| refuse("required, optional or none"))?),
        Key::stage if word.eq_ignore_ascii_case("compile") || word.eq_ignore_ascii_case("link") => {
            run.stage = Some(Stage::Build)
        }
        Key::stage => run.stage = Some(word.parse().map_err(|_| refuse("build or run"))?),
        Key::exit => run.exit = Some(word.trim_end_matches(".0").parse().map_err(|_| refuse("a whole number"))?),
        Key::seconds => run.seconds = word.parse().ok(),
        Key::timed_out => run.timed_out = flag()?,
        Key::experiment => run.experiment = flag().unwrap_or(false),
        Key::rerun => run.rerun = flag().unwrap_or(false),
        Key::outcome => {
            let known = <Outcome as strum::VariantNames>::VARIANTS;
            let outcome =
                word.replace(['_', ' '], "-").parse().map_err(|_| refuse(&format!("one of {}", known.join(", "))))?;
            run.oracle = Some(Oracle::Exact(outcome));
        }
        _ => {}
    }
    Ok(())
}

/// Passes on a string, number or boolean as text, or each of a list of them. Null is nothing.
struct Scalars<F> {
    key: Key,
    take: F,
}

impl<'de, F: FnMut(&str)> DeserializeSeed<'de> for Scalars<F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_as_text {
    ($($method:ident: $kind:ty),*) => {$(
        fn $method<E: Error>(self, value: $kind) -> Result<(), E> {
            self.visit_str(&value.to_string())
        }
    )*};
}

impl<'de, F: FnMut(&str)> Visitor<'de> for Scalars<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "text or a number for {:?}", self.key)
    }

    fn visit_str<E: Error>(mut self, text: &str) -> Result<(), E> {
        (self.take)(text);
        Ok(())
    }

    visit_as_text!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64);

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        let take: &mut dyn FnMut(&str) = &mut self.take;
        while items.next_element_seed(Scalars { key: self.key, take: &mut *take })?.is_some() {}
        Ok(())
    }
}
