//! Reads native rows quickly, since a campaign may have millions.
//!
//! Most fields of a row repeat the row before it byte for byte, and are not parsed again. The
//! others are parsed with jiter, which takes half of serde_json's time.

use super::fields::{Key, RunBuilder};
use crate::{
    model::{Lang, Run},
    text::OrEmpty,
};
use anyhow::{Result, bail, ensure};
use jiter::{Jiter, Peek};
use std::mem;

/// Reads rows one after another. `'a` is the life of the text that holds them.
#[derive(Default)]
pub struct RowReader<'a> {
    builder: RunBuilder,
    /// The fields of the last row, which the run was filled from.
    fields: Vec<RawField<'a>>,
    /// The last row's own `lang`, as against one taken from its source's name.
    stated_lang: Option<Lang>,
    /// jiter's buffer for strings with escapes.
    unescaped: Vec<u8>,
}

/// A key and its value, as they were written.
#[derive(Clone, Copy)]
struct RawField<'a> {
    head: Head<'a>,
    /// The head and the value.
    text: &'a [u8],
}

#[derive(Clone, Copy)]
struct Head<'a> {
    key: Key,
    /// From the `{` or `,` before the key, up to and with the colon.
    text: &'a [u8],
}

/// No row repeats this, since no field starts with a newline.
const NEVER_REPEATED: RawField = RawField {
    head: Head {
        key: Key::Ignored,
        text: b"\n",
    },
    text: b"\n",
};

impl<'a> RowReader<'a> {
    /// The row's run, or why the line is not a row.
    pub fn read(&mut self, line: &'a [u8]) -> Result<&Run> {
        self.builder.run.program.lang = self.stated_lang;
        if let Err(error) = self.read_fields(line) {
            *self = Self::default();
            return Err(error);
        }

        let run = &mut self.builder.run;
        self.stated_lang = run.program.lang;
        if self.stated_lang.is_none() {
            run.program.lang = Lang::of_file(run.program.source.or_empty());
        }

        ensure!(!run.program.name.is_empty(), "the row has no program");
        ensure!(!run.platform.compiler.is_empty(), "the row has no compiler");
        Ok(run)
    }

    fn read_fields(&mut self, mut rest: &'a [u8]) -> Result<()> {
        for position in 0.. {
            let previous = self.fields.get(position);
            if let Some(previous) = previous
                && let Some(after @ [b',' | b'}', ..]) = rest.strip_prefix(previous.text)
            {
                rest = after;
                continue;
            }

            let head = match previous {
                Some(previous) if rest.starts_with(previous.head.text) => previous.head,
                _ => match self.read_head(rest, position)? {
                    Some(head) => head,
                    None => break,
                },
            };

            let value_length = self.read_value(head.key, &rest[head.text.len()..])?;
            let (text, after) = rest.split_at(head.text.len() + value_length);
            match self.fields.get_mut(position) {
                Some(field) => *field = RawField { head, text },
                None => self.fields.push(RawField { head, text }),
            }
            rest = after;
        }
        Ok(())
    }

    /// Reads the next key. None at the end of the row.
    fn read_head(&mut self, rest: &'a [u8], position: usize) -> Result<Option<Head<'a>>> {
        let mut parser = Jiter::new(rest);
        let name = if position == 0 {
            parser.next_object()?
        } else {
            parser.next_key()?
        };
        let key = name.map(|name| name.parse().unwrap_or(Key::Ignored));

        if key != self.fields.get(position).map(|field| field.head.key) {
            self.forget_from(position, key);
        }

        let Some(key) = key else {
            parser.finish()?;
            return Ok(None);
        };
        let text = &rest[..parser.current_index()];
        Ok(Some(Head { key, text }))
    }

    /// Forgets the last row's fields from the place where this row stops lining up with it.
    fn forget_from(&mut self, position: usize, new_key: Option<Key>) {
        for field in self.fields.drain(position..) {
            self.builder.clear(field.head.key);
        }

        // Of a key that comes twice the last counts, so the run no longer holds the first.
        if new_key != Some(Key::Ignored)
            && let Some(field) = self
                .fields
                .iter_mut()
                .rfind(|field| Some(field.head.key) == new_key)
        {
            *field = NEVER_REPEATED;
        }
    }

    /// Puts the value at the start of `text` into the run, and returns its length.
    fn read_value(&mut self, key: Key, text: &[u8]) -> Result<usize> {
        self.builder.clear(key);
        let buffer = mem::take(&mut self.unescaped);
        let mut parser = Jiter::with_tape(text, buffer).with_allow_inf_nan();

        let next = parser.peek()?;
        if key == Key::Ignored {
            parser.known_skip(next)?;
        } else if next == Peek::Array {
            let mut item = parser.known_array()?;
            while let Some(next) = item {
                self.read_scalar(key, &mut parser, next)?;
                item = parser.array_step()?;
            }
        } else {
            self.read_scalar(key, &mut parser, next)?;
        }

        let length = parser.current_index();
        self.unescaped = parser.into_tape();
        Ok(length)
    }

    fn read_scalar(&mut self, key: Key, parser: &mut Jiter, next: Peek) -> Result<()> {
        match next {
            Peek::String => self.builder.add(key, parser.known_str()?),
            Peek::Null | Peek::NaN | Peek::Infinity => Ok(parser.known_skip(next)?),
            Peek::Array | Peek::Object => bail!("{key} must be text, a number or a list of them"),
            // A number counts as it was written: the release 25.10 is not 25.1.
            _ => {
                let start = parser.current_index();
                parser.known_skip(next)?;
                self.builder
                    .add(key, str::from_utf8(parser.slice_to_current(start))?)
            }
        }
    }
}
