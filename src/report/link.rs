//! Links that open a tracker's form with the draft filled in.

use super::{DraftFormat, facts::Facts};
use crate::toolchain;

/// Servers refuse longer addresses.
const LONGEST_LINK: usize = 8000;

/// When the whole draft does not fit, fields shorter than this are still filled in.
const SHORT_FIELD: usize = 300;

/// An address that opens a tracker's form with the draft filled in.
pub struct Link {
    pub address: String,
    /// If not, the person has to paste the rest into the form.
    pub has_whole_draft: bool,
}

/// One input of a tracker's form.
pub struct FormField {
    pub id: String,
    pub value: String,
}

/// `form` has the fields that the template named, if it is an issue form.
pub fn prefilled(
    format: DraftFormat,
    facts: &Facts,
    text: &str,
    form: Vec<FormField>,
) -> Option<Link> {
    let link = format.tracker.link.as_ref()?;
    let mut fields = match &link.body {
        Some(id) => vec![FormField {
            id: id.clone(),
            value: with_keywords(body(text), link, facts),
        }],
        None => form,
    };

    let mut address = encode(link, facts, &fields);
    let has_whole_draft = address.len() <= LONGEST_LINK;
    if !has_whole_draft {
        fields.retain(|field| field.value.len() < SHORT_FIELD);
        address = encode(link, facts, &fields);
    }

    (address.len() <= LONGEST_LINK).then_some(Link {
        address,
        has_whole_draft,
    })
}

/// The title and Bugzilla's other fields come before the first blank line. They have places of
/// their own in the form.
fn body(text: &str) -> &str {
    match text.split_once("\n\n") {
        Some((_, body)) => body,
        None => text,
    }
}

/// Bugzilla takes keywords from a link only if the reporter may edit bugs.
fn with_keywords(body: &str, link: &toolchain::LinkForm, facts: &Facts) -> String {
    let has_field = link
        .parameters
        .iter()
        .any(|parameter| parameter.value == "{keywords}");
    if !has_field || facts.keywords.is_empty() {
        return body.into();
    }
    format!("Keywords: {}\n\n{body}", facts.keywords)
}

fn encode(link: &toolchain::LinkForm, facts: &Facts, fields: &[FormField]) -> String {
    let mut query = form_urlencoded::Serializer::new(String::new());
    let mut add = |id: &str, value: &str| {
        if !value.is_empty() {
            query.append_pair(id, value);
        }
    };

    for parameter in &link.parameters {
        add(&parameter.name, &parameter_value(&parameter.value, facts));
    }
    for field in fields {
        add(&field.id, &field.value);
    }
    format!("{}?{}", link.address, query.finish())
}

fn parameter_value(written: &str, facts: &Facts) -> String {
    match written {
        "{title}" => facts.title.clone(),
        "{component}" => facts.component.clone(),
        "{version}" => facts.version.clone(),
        "{keywords}" => facts.keywords.clone(),
        "{known_to_fail}" => facts.known_to_fail.join(", "),
        "{known_to_work}" => facts.known_to_work.join(", "),
        _ => written.into(),
    }
}
