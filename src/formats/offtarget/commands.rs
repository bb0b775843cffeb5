//! The commands that the catalog gives for a toolchain on a target.

use super::catalog::{Catalog, CatalogColumn, lang_key, model_key};
use crate::{
    formats::json::{Fields, scalar},
    model::{Commands, Lang, Model, ProgramKind},
    text,
};
use itertools::Itertools;
use regex::regex;
use serde_json::Value;
use std::{cmp::Reverse, path::Path};

/// One cell of the catalog, with the kind of program to build there.
pub struct CatalogCell<'c> {
    pub catalog: &'c Catalog,
    /// The id of a toolchain that is no twin.
    pub base: &'c str,
    pub column: &'c CatalogColumn,
    pub kind: ProgramKind,
    /// The check case, which may add flags and variables. Null for other rows.
    pub case: &'c Value,
}

impl CatalogCell<'_> {
    /// The lines of the finding's page, which name nothing of the curators' site.
    pub fn published_lines(&self) -> Vec<String> {
        let id = self.base;
        let mut lines = self.prelude(id);
        lines.retain(|line| !line.contains("/etc/profile"));

        if self.catalog.family(id)["site_runtime_env"] == true
            && let Some(folders) = self.catalog.toolchain(id)["env"].optional("LD_LIBRARY_PATH")
        {
            let export = format!("export LD_LIBRARY_PATH={}", self.expand(id, &folders));
            lines.push(self.make_public(export));
        }

        let flags = self.flags(id);
        let flags = regex!(r" -L/usr/lib/gcc/\S+").replace_all(&flags, "");
        let extension = self.kind.lang.extension();
        let build = format!("{} {flags} repro.{extension} -o repro", self.driver(id));
        lines.push(self.make_public(build));

        lines.push(self.run_line(&Value::Null));
        lines
    }

    /// Fills in all that a real run needs. `own_flags` take the place of the catalog's.
    pub fn fill(&self, commands: &mut Commands, own_flags: Option<&str>) {
        let id = self.installed_id();
        let driver = self.driver(id);
        if driver.is_empty() {
            return;
        }

        commands.setup = self.prelude(id);
        for (name, value) in self.catalog.toolchain(id).entries("env") {
            let value = self.expand(id, &scalar(value));
            commands.setup.push(format!("export {name}={value}"));
        }

        let flags = own_flags.map_or_else(|| self.flags(id), Into::into);
        commands.build = Some(format!("{driver} {flags} {{source}} -o repro"));
        commands.run = Some(self.run_line(self.case));
        commands.build_seconds = self.case["compile_s"].as_u64();
        commands.run_seconds = self.case["run_s"].as_u64();

        // A failure may depend on what the source is called.
        if let Some(name) = self.case.optional("filename") {
            let name = text::file_name(&name);
            commands.build = Some(format!(
                "cp {{source}} .source && mv .source {name} && {driver} {flags} {name} -o repro"
            ));
        }
    }

    /// The toolchain's twin on this machine, if it has one.
    fn installed_id(&self) -> &str {
        for (id, twin) in self.catalog.file.entries("toolchains") {
            if twin.text("twin_of") == self.base && twin.text("machine") == self.column.machine {
                return id;
            }
        }
        self.base
    }

    /// Replaces the site's paths with their public names, the longest path first.
    fn make_public(&self, mut line: String) -> String {
        let id = self.base;
        let rewrites = self
            .catalog
            .family(id)
            .entries("site_public")
            .map(|(path, name)| [self.expand(id, path), self.expand(id, &scalar(name))])
            .sorted_by_key(|[path, _]| Reverse(path.len()));

        for [path, name] in rewrites {
            line = line.replace(&path, &name);
        }
        line
    }

    /// The toolchain's own value, or else its family's.
    fn setting(&self, id: &str, key: &str) -> String {
        let toolchain = self.catalog.toolchain(id);
        let owner = if toolchain.has(key) {
            toolchain
        } else {
            self.catalog.family(id)
        };
        self.expand(id, &owner.text(key))
    }

    fn prelude(&self, id: &str) -> Vec<String> {
        let prelude = self.setting(id, "prelude");
        let lines = prelude.lines().filter(|line| !line.trim().is_empty());
        lines.map(Into::into).collect()
    }

    fn driver(&self, id: &str) -> String {
        match self.kind.lang {
            Lang::Fortran => self.setting(id, "fc"),
            Lang::C | Lang::Cxx => self.setting(id, "cc"),
        }
    }

    fn flags(&self, id: &str) -> String {
        let toolchain = self.catalog.toolchain(id);
        let family = self.catalog.family(id);

        let model = model_key(self.kind.model);
        let lang = lang_key(self.kind.lang);
        let owner = if toolchain["flags"][model].has(lang) {
            toolchain
        } else {
            family
        };
        let mut flags = vec![self.expand(id, &owner["flags"][model].text(lang))];

        let mode = &self.column.fields;
        let vendor = family.text("kind");
        if mode["vendor_flags"].has(&vendor) {
            flags.push(mode["vendor_flags"].text(&vendor));
        } else {
            flags.push(mode.text("flags"));
        }

        for key in ["all", &toolchain.text("family"), self.base]
            .into_iter()
            .unique()
        {
            flags.extend(self.case["flags"].texts(key));
        }
        if self.case.has("opt") {
            flags.push(self.case.text("opt"));
        } else {
            flags.push("-O2".into());
        }

        flags.retain(|flag| !flag.is_empty());
        flags.join(" ")
    }

    fn run_line(&self, case: &Value) -> String {
        let mut words = assignments(&self.column.fields, "env");
        if self.kind.model == Model::Openmp {
            words.push("OMP_TARGET_OFFLOAD=mandatory".into());
        }
        words.extend(assignments(case, "run_env"));
        words.push("./repro".into());
        words.join(" ")
    }

    /// Fills in the `{placeholders}` of the catalog's texts. An unknown one stays as it is.
    fn expand(&self, id: &str, template: &str) -> String {
        let fill = |found: &regex::Captures| {
            self.placeholder(id, &found[1])
                .unwrap_or_else(|| found[0].into())
        };
        regex!(r"\{(\w+)\}").replace_all(template, fill).into()
    }

    fn placeholder(&self, id: &str, name: &str) -> Option<String> {
        let toolchain = self.catalog.toolchain(id);
        let above_root = |levels| {
            let root = self.install_root(id);
            let folder = Path::new(&root).ancestors().nth(levels);
            folder.unwrap_or(Path::new("")).display().to_string()
        };

        Some(match name {
            "root" => self.install_root(id),
            "root_dir" => above_root(1),
            "root_grandparent" => above_root(2),
            "arch" => self.column.arch.clone(),
            "cc" => self.column.arch.trim_start_matches("sm_").into(),
            "target" => self.offload_target(id),
            "latomic" => self.catalog.family(id)["latomic"].text(&self.offload_target(id)),
            "var" => toolchain.text("site_root_var"),
            module if toolchain["modules"].has(module) => toolchain["modules"].text(module),
            _ => return None,
        })
    }

    /// Where the toolchain is installed. A variable that the catalog names may move it.
    fn install_root(&self, id: &str) -> String {
        let install = &self.catalog.toolchain(id)["install"];
        let moved = install
            .optional("env")
            .and_then(|name| std::env::var(name).ok());
        moved.unwrap_or_else(|| install.text("default"))
    }

    fn offload_target(&self, id: &str) -> String {
        let mut targets = self.catalog.family(id).entries("offload_targets");
        let found = targets.find(|(start, _)| self.column.arch.starts_with(*start));
        found.map(|(_, target)| scalar(target)).unwrap_or_default()
    }
}

/// The variables under a key, as shell words.
fn assignments(fields: &Value, key: &str) -> Vec<String> {
    fields
        .entries(key)
        .map(|(name, value)| format!("{name}={}", text::quote(&scalar(value))))
        .collect()
}
