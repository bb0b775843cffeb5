//! A finding's match with a bug that another campaign knows.

use super::{Status, Workaround};
use serde::Serialize;

string_enum! {
    /// How sure a match is.
    pub enum Likeness {
        /// One compiler gives the same specific signature.
        Same,
        /// The symptom and the constructs agree, which proves nothing.
        Likely,
    }
}

/// The known bug that a finding seems to be. It is a proposal, and hides nothing.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct KnownMatch {
    pub name: String,
    pub title: String,
    #[serde(rename = "match")]
    pub likeness: Likeness,
    pub reason: String,
    pub status: Status,
    pub fixed_in: Option<String>,
    pub url: Option<String>,
    pub workaround: Option<String>,
    /// What `workaround` has found for it.
    #[serde(skip)]
    pub hints: Vec<Workaround>,
}
