//! A bug report draft: a subject's facts, scrubbed and rendered for one tracker.

use super::{
    DraftFormat, Point, Subject, checklist,
    facts::Facts,
    gate::{OutputGate, Scrubbing, visit_texts},
    link::{self, Link},
    preprocess,
    scrub::{Replacement, Scrubber},
    templates::Templates,
};
use crate::{source::SourceFile, text};
use anyhow::Result;

/// Texts are not cut shorter than about this, even if the draft is then too long.
const SHORTEST_CUT: usize = 200;

/// The text of a bug report for one tracker, with its checklist.
pub struct Draft {
    pub subject: Subject,
    pub format: DraftFormat,
    pub title: String,
    pub text: String,
    pub link: Option<Link>,
    pub checklist: Vec<Point>,
    pub warnings: Vec<String>,
    /// What was scrubbed from the text.
    pub replaced: Vec<Replacement>,
    pub(super) scrubber: Scrubber,
    /// Empty if the tracker wants none. The error says why they could not be made.
    pub(super) preprocessed: Result<Vec<SourceFile>, String>,
}

impl Draft {
    /// The format defaults to that of the compiler's tracker, unless the test is at fault.
    pub fn new(
        mut subject: Subject,
        format: Option<DraftFormat>,
        scrubbing: Scrubbing,
    ) -> Result<Self> {
        // The checklist is for the author, so what is only withheld must not show there as missing.
        let before_withholding = subject
            .is_withheld()
            .then(|| checklist::points(&subject, scrubbing, None));
        let gate = admit(&mut subject, scrubbing)?;

        let format = match format {
            Some(format) => format,
            None if subject.is_about_the_test() => DraftFormat::general(),
            None => DraftFormat::for_compiler(subject.compiler()),
        };
        let mut fields = serde_json::to_value(Facts::of(&subject, format))?;
        let scrubber = gate.pass_fields(&mut fields)?;
        let mut facts: Facts = serde_json::from_value(fields)?;
        if let Some(title) = &format.tracker.title {
            facts.title = title.replace("{finding}", &facts.finding);
        }

        // The longest texts are cut shorter and shorter, until the tracker would take the draft.
        let templates = Templates::load(format, &subject.detail.context)?;
        let limit = format.tracker.limit;
        let mut longest = limit;
        let mut rendered = templates.render(&facts)?;
        while rendered.length() > limit && longest > SHORTEST_CUT {
            longest = longest * 2 / 3;
            rendered = templates.render(&edit_texts(&facts, |text| cut(text, longest))?)?;
        }

        let mut preprocessed = Ok(Vec::new());
        if preprocess::is_wanted(&subject) {
            preprocessed = preprocess::sources(&subject).map_err(|error| error.to_string());
        }

        let mut warnings = checklist::warnings(&subject);
        if subject.is_withheld() && subject.source().is_none() {
            warnings.insert(0, "the program may not be published, so the draft has neither its source nor its output".into());
        }

        let checklist = before_withholding
            .unwrap_or_else(|| checklist::points(&subject, scrubbing, preprocessed.as_ref().err()));
        let text = rendered.text();
        Ok(Self {
            link: link::prefilled(format, &facts, &text, rendered.form_fields()),
            title: facts.title,
            checklist,
            preprocessed,
            warnings,
            replaced: scrubber.used_in(&text),
            subject,
            format,
            text,
            scrubber,
        })
    }

    pub fn open_points(&self) -> usize {
        self.checklist
            .iter()
            .filter(|point| !point.is_met())
            .count()
    }

    pub fn is_ready(&self) -> bool {
        self.open_points() == 0
    }
}

/// Changes every text in the facts. It goes through JSON, so that no new field can be forgotten.
fn edit_texts(facts: &Facts, mut edit: impl FnMut(&mut String)) -> Result<Facts> {
    let mut fields = serde_json::to_value(facts)?;
    visit_texts(&mut fields, &mut edit);
    Ok(serde_json::from_value(fields)?)
}

/// Keeps both ends, since a log has its first error at one and its verdict at the other.
fn cut(text: &mut String, longest: usize) {
    if text.len() <= longest {
        return;
    }

    let start = text.floor_char_boundary(longest * 2 / 3);
    let end = text.floor_char_boundary(text.len() - longest / 3);
    let bytes = text::thousands(end - start);
    let note = format!(
        "\n[CUT: {bytes} bytes are left out here to fit the tracker's limit; \
         the bundle has the whole]\n"
    );
    text.replace_range(start..end, &note);
}

/// Returns a gate that knows all that the draft's bundle may hold.
fn admit(subject: &mut Subject, scrubbing: Scrubbing) -> Result<OutputGate> {
    let mut gate = OutputGate::new(&subject.detail.context, scrubbing)?;
    gate.admit(&mut subject.detail);
    if gate.withholds() && subject.is_withheld() {
        subject.quoted.withhold();
    }

    let controls = subject.controls();
    let control_sources = controls
        .iter()
        .filter_map(|control| control.source.as_ref());
    for source in subject.source().into_iter().chain(control_sources) {
        gate.add_source(source);
    }
    Ok(gate)
}
