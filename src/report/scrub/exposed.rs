//! Gathers what a draft or a page may give away, so that a scrubber can learn from all of it.

use super::{Exposure, Scrubber};
use crate::{
    campaign::{Context, FindingDetail},
    report::Scrubbing,
    source::Source,
    text,
};
use anyhow::{Result, bail};
use indexmap::IndexSet;
use serde_json::Value;

/// All that a draft or a page may give away, gathered so that a scrubber can learn from it.
pub struct Exposed {
    exposure: Exposure,
    texts: IndexSet<String>,
}

impl Exposed {
    pub fn new(context: &Context) -> Result<Self> {
        if let Some(mistake) = &context.settings_mistake {
            bail!(
                "the settings say what to scrub, so no draft is made until they are mended: {mistake}"
            );
        }

        let writer = &context.state.writer;
        let exposure = Exposure {
            user: writer.user.clone(),
            home: std::env::var("HOME").ok(),
            nodes: vec![writer.host.clone()],
            site_patterns: context.settings.scrub.clone(),
            ..Exposure::default()
        };
        Ok(Self {
            exposure,
            texts: IndexSet::new(),
        })
    }

    pub fn add_runs(&mut self, detail: &FindingDetail) {
        for loaded in &detail.runs {
            let run = &loaded.run;
            let results_file = std::path::absolute(&*loaded.reference.file).unwrap_or_default();
            self.add_text(&results_file.to_string_lossy());

            let commands = &run.commands;
            let optional = [
                &run.program.source,
                &commands.build,
                &commands.run,
                &run.platform.banner,
            ];
            for text in optional.into_iter().flatten().chain(&commands.setup) {
                self.add_text(text);
            }
            for log in run.observation.logs() {
                self.add_text(log.text);
            }

            if let Some(node) = &run.platform.node
                && !self.exposure.nodes.contains(node)
            {
                // Our own node stays last, so that it takes no number from those that are shown.
                self.exposure
                    .nodes
                    .insert(self.exposure.nodes.len() - 1, node.clone());
            }
        }
    }

    pub fn add_source(&mut self, source: &Source) {
        for file in source.files() {
            self.exposure.sources += &file.text();
            self.exposure.sources.push('\n');
        }
    }

    /// Scrubs every text in the fields. They are JSON, so that no new field can be forgotten.
    pub fn scrub_all(mut self, fields: &mut Value, scrubbing: Scrubbing) -> Scrubber {
        let mut stated = String::new();
        visit_texts(fields, &mut |text| stated += &format!("{text}\n"));

        self.exposure.texts = vec![stated, self.exposure.sources.clone()];
        self.exposure.texts.extend(self.texts);
        let scrubber = match scrubbing {
            Scrubbing::On => Scrubber::learn(&self.exposure),
            Scrubbing::Off => Scrubber::default(),
        };

        visit_texts(fields, &mut |text| {
            *text = scrubber.scrub(&text::clean(text))
        });
        scrubber
    }

    fn add_text(&mut self, text: &str) {
        self.texts.insert(text::clean(text).into());
    }
}

pub fn visit_texts(value: &mut Value, visit: &mut dyn FnMut(&mut String)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => {
            for item in items {
                visit_texts(item, visit);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                visit_texts(field, visit);
            }
        }
        _ => {}
    }
}
