//! One output stream of a command. It may be endless, so it is abridged as it comes.

use crate::signature::{self, KEPT_OF_EACH_END, Rules};
use std::{fs::File, io::Read, os::fd::OwnedFd, sync::LazyLock};

/// A job may run on another node, which does not have the user's own rules.
static RULES: LazyLock<Rules> = LazyLock::new(Rules::built_in);

/// In bytes. Once a stream holds more, it is abridged.
const MOST_HELD: usize = 32 * KEPT_OF_EACH_END;

/// A pipe, and what has been kept of all that came through it.
#[derive(Default)]
pub struct OutputStream {
    /// None once it has closed.
    pub pipe: Option<File>,
    pub length: usize,
    kept: Vec<u8>,
}

impl OutputStream {
    pub fn new(pipe: Option<impl Into<OwnedFd>>) -> Self {
        Self {
            pipe: pipe.map(|pipe| File::from(pipe.into())),
            ..Self::default()
        }
    }

    /// Reads once, and shows `on_output` what came.
    pub fn read(&mut self, on_output: &dyn Fn(&[u8])) {
        let mut buffer = [0; KEPT_OF_EACH_END];
        let Some(Ok(length @ 1..)) = self.pipe.as_mut().map(|pipe| pipe.read(&mut buffer)) else {
            self.pipe = None;
            return;
        };
        let bytes = &buffer[..length];
        on_output(bytes);
        self.length += length;

        if self.kept.len() > MOST_HELD {
            self.kept = abridged(&self.kept).into_bytes();
        }
        self.kept.extend(bytes);
    }

    pub fn is_abridged(&self) -> bool {
        self.length > 2 * KEPT_OF_EACH_END
    }

    pub fn into_text(self) -> String {
        if self.is_abridged() {
            abridged(&self.kept)
        } else {
            String::from_utf8_lossy(&self.kept).into()
        }
    }
}

fn abridged(bytes: &[u8]) -> String {
    signature::abridge(&String::from_utf8_lossy(bytes), KEPT_OF_EACH_END, &RULES).into()
}
