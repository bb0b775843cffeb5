//! What `recipe` and `report` print.

use crate::report::{Draft, HandedRecipe, Point};
use serde::Serialize;

/// A recipe, as `recipe --json` prints it.
#[derive(Serialize)]
pub struct RecipeObject {
    script: String,
    commands: Vec<String>,
}

impl RecipeObject {
    pub fn new(recipe: &HandedRecipe) -> Self {
        Self {
            script: recipe.script.clone(),
            commands: recipe.commands.lines().map(String::from).collect(),
        }
    }
}

/// A draft, as `report --json` prints it.
#[derive(Serialize)]
pub struct DraftObject<'a> {
    finding: &'a str,
    format: &'static str,
    title: &'a str,
    draft: &'a str,
    link: Option<&'a String>,
    ready: bool,
    checklist: &'a [Point],
    warnings: &'a [String],
    /// The scrubbed originals stay out, since the output may be passed on.
    placeholders: Vec<&'a String>,
}

impl<'a> DraftObject<'a> {
    pub fn new(draft: &'a Draft) -> Self {
        Self {
            finding: &draft.subject.finding().id,
            format: draft.format.name(),
            title: &draft.title,
            draft: &draft.text,
            link: draft.link.as_ref().map(|link| &link.address),
            ready: draft.is_ready(),
            checklist: &draft.checklist,
            warnings: &draft.warnings,
            placeholders: draft
                .replaced
                .iter()
                .map(|replacement| &replacement.placeholder)
                .collect(),
        }
    }
}

/// A bundle that `report` has written.
#[derive(Serialize, derive_more::Display)]
#[display("{folder}: {}", files.join(", "))]
pub struct BundleObject<'a> {
    pub finding: &'a str,
    pub folder: String,
    pub files: &'a [String],
}
