//! The one gate for all that leaves offtriage for other people: pages, drafts, bundles, tables, JUnit
//! reports, recipes and the clipboard.
//!
//! It takes out what comes from withheld programs, and scrubs the rest.

use super::scrub::{Exposure, Scrubber};
use crate::{
    campaign::{Context, FindingDetail, RunReader},
    findings::{self, Finding, Triage},
    index::RunRef,
    model::Run,
    source::Source,
    text,
};
use aho_corasick::{AhoCorasick, MatchKind};
use anyhow::{Result, bail};
use foldhash::HashSet;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::sync::Arc;

/// How much of an output is replaced.
#[derive(Clone, Copy, PartialEq)]
pub enum Scrubbing {
    /// Withheld programs, secrets, and the names of people, folders, projects and nodes.
    On,
    /// Withheld programs and secrets. A recipe needs its folders and its project to run here.
    KeepingNames,
    /// For a folder that the user has asked to be given a program in.
    OnlySecrets,
    Off,
}

/// Learns all that an output may give away, and then passes that output.
pub struct OutputGate {
    context: Arc<Context>,
    scrubbing: Scrubbing,
    exposure: Exposure,
    texts: IndexSet<String>,
    /// Titles and reasons that may quote a withheld program, each with what takes its place.
    quotations: IndexMap<String, String>,
    /// The runs whose commands and nodes have yet to be read.
    unread: Vec<RunRef>,
}

impl OutputGate {
    pub fn new(context: &Arc<Context>, scrubbing: Scrubbing) -> Result<Self> {
        if let Some(mistake) = context
            .settings_mistake
            .as_ref()
            .filter(|_| scrubbing != Scrubbing::Off)
        {
            bail!(
                "the settings say what to scrub, so nothing is handed out until they are mended: {mistake}"
            );
        }

        let writer = &context.state.writer;
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        let exposure = Exposure {
            users: vec![writer.user.clone()],
            home: std::env::var("HOME").ok(),
            nodes: IndexSet::default(),
            own_node: writer.host.clone(),
            site_patterns: context.settings.scrub.clone(),
            environment: variables.collect(),
            keeps_names: scrubbing != Scrubbing::On,
            ..Exposure::default()
        };
        Ok(Self {
            context: context.clone(),
            scrubbing,
            exposure,
            texts: IndexSet::new(),
            quotations: IndexMap::new(),
            unread: Vec::new(),
        })
    }

    /// For an output that may speak of any finding. It reads no file, so the campaign is not held up.
    pub fn for_campaign(
        triage: &Triage,
        context: &Arc<Context>,
        scrubbing: Scrubbing,
    ) -> Result<Self> {
        let mut gate = Self::new(context, scrubbing)?;
        if scrubbing == Scrubbing::Off {
            return Ok(gate);
        }

        let users = triage
            .marks
            .journal
            .entries
            .iter()
            .map(|entry| entry.user.clone());
        gate.exposure.users.extend(users.unique());

        // A title may repeat a secret of the command, or name the node.
        let mut public = HashSet::default();
        for finding in triage.findings.all() {
            gate.unread
                .extend(findings::anchor_runs(triage, finding, None));

            if triage.withheld_programs(finding).is_empty() {
                public.extend([finding.title.clone(), finding.reason()]);
            } else {
                gate.add_quotations(finding);
            }
        }

        // What a finding of other programs says in the very same words gives nothing away.
        gate.quotations
            .retain(|quotation, _| !quotation.is_empty() && !public.contains(quotation));
        Ok(gate)
    }

    fn add_quotations(&mut self, finding: &Finding) {
        let neutral = finding.without_quotations();

        for (signature, without) in finding.signatures.iter().zip(&neutral.signatures) {
            self.quotations
                .insert(signature.title.clone(), without.title.clone());
        }
        self.quotations.insert(finding.title.clone(), neutral.title);

        let mut reasons = vec![finding.reason(), finding.proposal.reason.clone()];
        if let Some(family) = &finding.family {
            self.quotations
                .entry(family.title.clone())
                .or_insert(format!("a family with a withheld program [{}]", family.id));
            reasons.push(family.reason.clone());
        }
        for reason in reasons {
            self.quotations
                .insert(reason, Finding::WITHHELD_REASON.into());
        }
    }

    /// An output shows a finding's runs and sources only from a detail that has been through here.
    pub fn admit(&mut self, detail: &mut FindingDetail) {
        for loaded in &detail.runs {
            let results_file = std::path::absolute(&*loaded.reference.file).unwrap_or_default();
            self.add_text(&results_file.to_string_lossy());
            self.add_commands(&loaded.run);
            for log in loaded.run.observation.logs() {
                self.add_text(log.text);
            }
        }
        self.exposure.users.extend(
            detail
                .summary
                .history
                .iter()
                .map(|item| item.entry.user.clone()),
        );

        if self.withholds() {
            detail.withhold();
        }
    }

    pub fn withholds(&self) -> bool {
        matches!(self.scrubbing, Scrubbing::On | Scrubbing::KeepingNames)
    }

    /// A program that the output has. Its own words are not taken for names.
    pub fn add_source(&mut self, source: &Source) {
        for file in source.files() {
            self.exposure.sources += &file.text();
            self.exposure.sources.push('\n');
        }
    }

    /// Passes every text of an output. It goes through JSON, so that no new field can be forgotten.
    pub fn pass<T: Serialize + DeserializeOwned>(self, output: T) -> Result<T> {
        let mut fields = serde_json::to_value(output)?;
        self.pass_fields(&mut fields)?;
        Ok(serde_json::from_value(fields)?)
    }

    /// Returns the scrubber, for the files that go with the output.
    pub fn pass_fields(mut self, fields: &mut Value) -> Result<Scrubber> {
        let searcher = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(self.quotations.keys())?;
        let replacements = self.quotations.values().collect_vec();
        let mut stated = String::new();
        visit_texts(fields, &mut |text| {
            *text = text::clean(&searcher.replace_all(text, &replacements)).into();
            stated += &format!("{text}\n");
        });
        if self.scrubbing == Scrubbing::Off {
            return Ok(Scrubber::default());
        }

        self.read_runs();
        self.exposure.texts = vec![stated, self.exposure.sources.clone()];
        self.exposure.texts.extend(self.texts);
        let scrubber = Scrubber::learn(&self.exposure)?;
        visit_texts(fields, &mut |text| *text = scrubber.scrub(text));
        Ok(scrubber)
    }

    fn read_runs(&mut self) {
        let unread = std::mem::take(&mut self.unread);

        RunReader::new(self.context.clone()).fetch(&unread.iter().collect_vec(), |_, run| {
            if let Ok(run) = run {
                self.add_commands(&run);
            }
        });
    }

    fn add_commands(&mut self, run: &Run) {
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
        self.exposure.nodes.extend(run.platform.node.clone());
    }

    fn add_text(&mut self, text: &str) {
        self.texts.insert(text::clean(text).into());
    }
}

pub(super) fn visit_texts(value: &mut Value, visit: &mut dyn FnMut(&mut String)) {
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
