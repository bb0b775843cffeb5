//! Joins the compiler crashes that many programs meet at one place in a file that they share.

use super::{Kind, Signature, classifier::BestLine, lines};
use crate::{
    model::{Outcome, Run},
    text,
};
use regex::regex;
use std::sync::Arc;

/// A compiler crash with no backtrace is only a symptom. But if it is at one place in a file that
/// programs share, such as a header, that place names the cause.
pub(super) fn crash_in_shared_file(run: &Run, message: &BestLine) -> Option<Arc<Signature>> {
    let said = &message.signature;
    if said.outcome != Outcome::Ice || said.kind != Kind::Symptom {
        return None;
    }

    let log = text::clean(run.streams()[message.line.stream]);
    let place = lines::place(log[message.line.start..].lines().next()?)?;
    let (file, _) = place.split_once(':')?;

    // Harnesses copy a source under another name, so only a header or a listed file will do.
    let is_header = regex!(r"\.(?:h|hh|hpp|hxx|tcc|cuh|inc|fh)$").is_match(file);
    let is_listed = run
        .program
        .files
        .iter()
        .any(|other| text::base_name(other) == file);
    if !is_header && !is_listed {
        return None;
    }

    let identity = format!("{} {place}", said.id);
    let title = format!("{place}: {}", said.title);
    let signature = Signature::new(
        Outcome::Ice,
        Kind::Cause,
        &said.component,
        &identity,
        &title,
        &said.rule,
    );
    Some(Arc::new(signature))
}
