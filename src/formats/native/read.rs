//! Reads native rows quickly, since a campaign may have millions.
//!
//! Most fields of a row repeat the row before it byte for byte, and are not parsed again. The
//! others are parsed with jiter, which takes half of serde_json's time.

use super::{
    fields::{RowKey, RunBuilder},
    simple_values,
};
use crate::{
    formats::{Needs, Novelty},
    model::{Lang, Run},
    text::OrEmpty,
};
use anyhow::{Result, bail, ensure};
use jiter::{Jiter, Peek};
use std::{mem, sync::Arc};

/// Reads rows one after another. `'a` is the life of the text that holds them.
#[derive(Default)]
pub struct RowReader<'a> {
    needs: Needs,
    builder: RunBuilder,
    /// The row that the run was filled from, and its fields.
    last_line: &'a [u8],
    fields: Vec<RawField>,
    /// Of a key that comes twice the last counts, so the run does not hold all of `fields`.
    has_repeated_key: bool,
    /// The last row's own `lang`, as against one taken from its source's name.
    stated_lang: Option<Lang>,
    /// Of the row in hand, as far as it has been read.
    novelty: Novelty,
    /// The buffers for strings with escapes: ours, and jiter's.
    unescaped: String,
    tape: Vec<u8>,
}

/// The run of a row.
pub struct ReadRow<'r> {
    pub run: &'r Run,
    /// How it differs from the last row that this reader has read without an error.
    pub novelty: Novelty,
}

/// A key and its value, as they were written.
#[derive(Clone, Copy)]
struct RawField {
    head: Head,
    /// Of the head and the value.
    length: usize,
}

#[derive(Clone, Copy)]
struct Head {
    key: RowKey,
    /// From the `{` or `,` before the key, up to and with the colon.
    length: usize,
}

impl<'a> RowReader<'a> {
    pub fn new(needs: Needs) -> Self {
        Self {
            needs,
            ..Self::default()
        }
    }

    /// The row's run, or why the line is not a row.
    pub fn read(&mut self, line: &'a str) -> Result<ReadRow<'_>> {
        if self.has_repeated_key {
            *self = Self::new(self.needs);
        }

        let last_lang = mem::replace(&mut self.builder.run.program.lang, self.stated_lang);
        if let Err(error) = self.read_fields(line) {
            *self = Self::new(self.needs);
            return Err(error);
        }

        let run = &mut self.builder.run;
        self.stated_lang = run.program.lang;
        if self.stated_lang.is_none() {
            run.program.lang = Lang::of_file(run.program.source.or_empty());
        }

        if run.program.lang != last_lang {
            self.novelty = Novelty::Anything;
        }

        ensure!(!run.program.name.is_empty(), "the row has no program");
        ensure!(!run.platform.compiler.is_empty(), "the row has no compiler");
        let novelty = mem::replace(&mut self.novelty, Novelty::Identity);
        Ok(ReadRow { run, novelty })
    }

    fn read_fields(&mut self, line: &'a str) -> Result<()> {
        let bytes = line.as_bytes();
        let last_line = mem::replace(&mut self.last_line, bytes);

        // Where the next field starts in each row, and for how long they are the same from there.
        let mut start = 0;
        let mut last_start = 0;
        let mut shared = shared_length(bytes, last_line);

        for position in 0.. {
            let previous = self.fields.get(position).copied();

            // The byte after the value has to be the same too, or the value might go on.
            if let Some(previous) = previous
                && shared > previous.length
            {
                start += previous.length;
                last_start += previous.length;
                shared -= previous.length;
                continue;
            }

            let head = match previous {
                Some(previous) if shared >= previous.head.length => previous.head,
                _ => match self.read_head(&bytes[start..], position)? {
                    Some(head) => head,
                    None => break,
                },
            };
            let length = head.length + self.read_value(head.key, &line[start + head.length..])?;
            start += length;

            let field = RawField { head, length };
            if let Some(previous) = self.fields.get_mut(position) {
                last_start += previous.length;
                shared = shared_length(&bytes[start..], &last_line[last_start..]);
                *previous = field;
            } else {
                self.fields.push(field);
            }
        }
        Ok(())
    }

    /// Reads the next key. None at the end of the row.
    fn read_head(&mut self, rest: &[u8], position: usize) -> Result<Option<Head>> {
        if rest == b"}" && position > 0 && position == self.fields.len() {
            return Ok(None);
        }

        let mut parser = Jiter::new(rest);
        let name = if position == 0 {
            parser.next_object()?
        } else {
            parser.next_key()?
        };
        let key = name.map(|name| name.parse().unwrap_or(RowKey::Ignored));

        if key != self.fields.get(position).map(|field| field.head.key) {
            self.forget_from(position, key);
        }

        let Some(key) = key else {
            parser.finish()?;
            return Ok(None);
        };
        let length = parser.current_index();
        Ok(Some(Head { key, length }))
    }

    /// Forgets the last row's fields from the place where this row stops lining up with it.
    fn forget_from(&mut self, position: usize, new_key: Option<RowKey>) {
        self.novelty = Novelty::Anything;
        for field in self.fields.drain(position..) {
            self.builder.clear(field.head.key);
        }

        let is_known = self
            .fields
            .iter()
            .any(|field| Some(field.head.key) == new_key);
        self.has_repeated_key |= is_known && new_key != Some(RowKey::Ignored);
    }

    /// Puts the value at the start of `text` into the run, and returns its length.
    fn read_value(&mut self, key: RowKey, text: &str) -> Result<usize> {
        let is_needed = key.is_needed(self.needs);
        self.novelty = self.novelty.max(key.novelty());

        if let Some(string) = simple_values::string(text, &mut self.unescaped) {
            if is_needed {
                self.builder.set(key, string.value)?;
            }
            return Ok(string.length);
        }

        if is_needed {
            self.builder.clear(key);
        } else if let Some(length) = simple_values::number_length(text.as_bytes()) {
            return Ok(length);
        }
        self.parse_value(key, text)
    }

    /// The same for any value, into a field that has been cleared.
    fn parse_value(&mut self, key: RowKey, text: &str) -> Result<usize> {
        let is_needed = key.is_needed(self.needs);
        let buffer = mem::take(&mut self.tape);
        let mut parser = Jiter::with_tape(text.as_bytes(), buffer).with_allow_inf_nan();

        let next = parser.peek()?;
        if key == RowKey::Ignored {
            parser.known_skip(next)?;
        } else if key == RowKey::Inquiry && next == Peek::Object {
            let start = parser.current_index();
            parser.known_skip(next)?;
            if is_needed {
                // Another harness may have a key of this name, with something else in it.
                self.builder.run.observation.inquiry =
                    serde_json::from_slice(parser.slice_to_current(start))
                        .ok()
                        .map(Arc::new);
            }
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
        self.tape = parser.into_tape();
        Ok(length)
    }

    fn read_scalar(&mut self, key: RowKey, parser: &mut Jiter, next: Peek) -> Result<()> {
        match next {
            Peek::Array | Peek::Object => bail!("{key} must be text, a number or a list of them"),
            _ if !key.is_needed(self.needs) => Ok(parser.known_skip(next)?),
            Peek::String => self.builder.add(key, parser.known_str()?),
            Peek::Null | Peek::NaN | Peek::Infinity => Ok(parser.known_skip(next)?),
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

/// How many bytes two texts have in common at their start.
fn shared_length(a: &[u8], b: &[u8]) -> usize {
    const WORD: usize = size_of::<u128>();
    let (words_a, _) = a.as_chunks::<WORD>();
    let (words_b, _) = b.as_chunks::<WORD>();

    // This is the hottest loop of a load, and `zip` is not inlined without link-time optimisation.
    let word_count = words_a.len().min(words_b.len());
    for word in 0..word_count {
        let difference = u128::from_le_bytes(words_a[word]) ^ u128::from_le_bytes(words_b[word]);
        if difference != 0 {
            return word * WORD + (difference.trailing_zeros() / u8::BITS) as usize;
        }
    }

    let mut length = word_count * WORD;
    while length < a.len() && b.get(length) == Some(&a[length]) {
        length += 1;
    }
    length
}
