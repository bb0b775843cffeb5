//! What each bug tracker takes: its markup, its size limit and its prefilled link.

use super::vendors;

use itertools::Itertools;
use serde::Deserialize;

/// A vendor's bug tracker, and the form that it wants a report in.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Tracker {
    /// The value of `report --format`.
    pub name: String,
    /// Its place in the list of formats.
    pub order: u32,
    /// The compilers whose bugs go here, in lower case, as rows may spell them.
    pub compilers: Vec<String>,
    /// The template that serves where a site has none named after the tracker.
    pub template: String,
    pub extension: String,
    /// The most characters that a report may have.
    pub limit: usize,
    /// A title of its own, with `{finding}` in it.
    pub title: Option<String>,
    /// Whether titles start with the failing releases, as in `[12/13 Regression]`.
    pub tags_regressions: bool,
    /// A pattern for the compiler's messages that belong to the component of the back ends.
    pub back_end: Option<String>,
    /// What the title of a report on Fortran starts with.
    pub fortran_tag: Option<String>,
    pub link: Option<LinkForm>,
}

/// An address that opens the tracker's form.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LinkForm {
    pub address: String,
    pub parameters: Vec<Parameter>,
    /// The parameter for the draft's text. An issue form has none: its template names its fields.
    pub body: Option<String>,
}

/// A parameter of a link's query.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    pub name: String,
    /// A value such as `{title}` stands for that fact of the draft.
    pub value: String,
}

/// The vendors' trackers, by their `order`.
pub fn trackers() -> impl Iterator<Item = &'static Tracker> {
    vendors()
        .iter()
        .filter_map(|vendor| vendor.tracker.as_ref())
        .sorted_by_key(|tracker| tracker.order)
}
