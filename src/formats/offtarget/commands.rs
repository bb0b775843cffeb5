//! The commands that the catalog gives for a toolchain on a target.

use super::catalog::{self, Catalog, Column};
use crate::{
    formats::json::{Fields, scalar},
    model::{Lang, Model, Run},
    text::{self, regex},
};
use itertools::Itertools;
use serde_json::Value;
use std::{cmp::Reverse, path::Path};

pub struct Commands<'c> {
    pub catalog: &'c Catalog,
    /// A toolchain that is no twin.
    pub id: &'c str,
    pub column: &'c Column,
    pub lang: Lang,
    pub model: Model,
    /// The check case, which may add flags and variables. Null for other rows.
    pub case: &'c Value,
}

impl Commands<'_> {
    /// The lines of the finding's page.
    pub fn published(&self) -> Vec<String> {
        let (catalog, id) = (self.catalog, self.id);
        let rewrites = catalog
            .family(id)
            .entries("site_public")
            .map(|(from, to)| (self.expand(id, from), self.expand(id, &scalar(to))));
        let rewrites = rewrites
            .sorted_by_key(|(from, _)| Reverse(from.len()))
            .collect_vec();
        let public = |line: String| {
            rewrites
                .iter()
                .fold(line, |line, (from, to)| line.replace(from, to))
        };
        let mut lines = self
            .prelude(id)
            .into_iter()
            .filter(|line| !line.contains("/etc/profile"))
            .collect_vec();
        let libraries = catalog.toolchain(id)["env"].text("LD_LIBRARY_PATH");
        if catalog.family(id)["site_runtime_env"] == true && !libraries.is_empty() {
            lines.push(public(format!(
                "export LD_LIBRARY_PATH={}",
                self.expand(id, &libraries)
            )));
        }
        let flags = regex!(r" -L/usr/lib/gcc/\S+")
            .replace_all(&self.flags(id), "")
            .into_owned();
        lines.push(public(format!(
            "{} {flags} repro.{} -o repro",
            self.driver(id),
            self.lang.extension()
        )));
        lines.push(self.run_line(&Value::Null));
        lines
    }

    /// Fills in all that a real run needs. `flags` are a row's own, if it has any.
    pub fn fill(&self, run: &mut Run, flags: &str) {
        let mut twins = self.catalog.file.entries("toolchains");
        let twin = twins.find(|(_, twin)| {
            twin.text("twin_of") == self.id && twin.text("machine") == self.column.machine
        });
        let id = twin.map_or(self.id, |(id, _)| id);
        if self.driver(id).is_empty() {
            return;
        }
        let exports = self
            .catalog
            .toolchain(id)
            .entries("env")
            .map(|(name, value)| format!("export {name}={}", self.expand(id, &scalar(value))));
        run.setup = self.prelude(id).into_iter().chain(exports).collect();
        let flags = if flags.is_empty() {
            self.flags(id)
        } else {
            flags.into()
        };
        run.build = format!("{} {flags} {{source}} -o repro", self.driver(id));
        run.run = self.run_line(self.case);
    }

    /// The toolchain's own value, or else its family's.
    fn setting(&self, id: &str, key: &str) -> String {
        let own = self.catalog.toolchain(id);
        self.expand(
            id,
            &if own.has(key) {
                own.text(key)
            } else {
                self.catalog.family(id).text(key)
            },
        )
    }

    fn prelude(&self, id: &str) -> Vec<String> {
        self.setting(id, "prelude")
            .lines()
            .filter(|line| !line.trim().is_empty())
            .map(Into::into)
            .collect()
    }

    fn driver(&self, id: &str) -> String {
        self.setting(
            id,
            if self.lang == Lang::Fortran {
                "fc"
            } else {
                "cc"
            },
        )
    }

    fn flags(&self, id: &str) -> String {
        let (toolchain, family, mode) = (
            self.catalog.toolchain(id),
            self.catalog.family(id),
            &self.column.fields,
        );
        let (model, lang) = catalog::keys(self.lang, self.model);
        let owner = if toolchain["flags"][model].has(lang) {
            toolchain
        } else {
            family
        };
        let kind = family.text("kind");
        let for_mode = if mode["vendor_flags"].has(&kind) {
            mode["vendor_flags"].text(&kind)
        } else {
            mode.text("flags")
        };
        let for_case = ["all", &toolchain.text("family"), self.id]
            .into_iter()
            .unique()
            .flat_map(|key| self.case["flags"].texts(key))
            .collect_vec();
        let level = if self.case.has("opt") {
            self.case.text("opt")
        } else {
            "-O2".into()
        };
        let all = [self.expand(id, &owner["flags"][model].text(lang)), for_mode]
            .into_iter()
            .chain(for_case)
            .chain([level]);
        all.filter(|flags| !flags.is_empty()).join(" ")
    }

    fn run_line(&self, case: &Value) -> String {
        let assign =
            |(name, value): (&String, &Value)| format!("{name}={}", text::quote(&scalar(value)));
        let mandatory =
            (self.model == Model::Openmp).then(|| "OMP_TARGET_OFFLOAD=mandatory".into());
        let own = case.entries("run_env").map(assign);
        self.column
            .fields
            .entries("env")
            .map(assign)
            .chain(mandatory)
            .chain(own)
            .chain(["./repro".into()])
            .join(" ")
    }

    fn expand(&self, id: &str, template: &str) -> String {
        if !template.contains('{') {
            return template.into();
        }
        let (toolchain, family, arch) = (
            self.catalog.toolchain(id),
            self.catalog.family(id),
            &self.column.arch,
        );
        let install = &toolchain["install"];
        let overridden = Some(install.text("env"))
            .filter(|name| !name.is_empty())
            .and_then(|name| std::env::var(name).ok());
        let root = overridden.unwrap_or_else(|| install.text("default"));
        let above = |levels| {
            Path::new(&root)
                .ancestors()
                .nth(levels)
                .unwrap_or(Path::new(""))
                .display()
                .to_string()
        };
        let target = family
            .entries("offload_targets")
            .find(|(start, _)| arch.starts_with(*start))
            .map(|(_, target)| scalar(target))
            .unwrap_or_default();
        let value = |found: &regex::Captures| match &found[1] {
            "root" => root.clone(),
            "root_dir" => above(1),
            "root_grandparent" => above(2),
            "arch" => arch.clone(),
            "cc" => arch.trim_start_matches("sm_").into(),
            "target" => target.clone(),
            "latomic" => family["latomic"].text(&target),
            "var" => toolchain.text("site_root_var"),
            module if toolchain["modules"].has(module) => toolchain["modules"].text(module),
            _ => found[0].into(),
        };
        regex!(r"\{(\w+)\}").replace_all(template, value).into()
    }
}
