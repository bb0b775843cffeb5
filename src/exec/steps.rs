//! Builds step by step, and reuses what a compile has made from the same inputs before. So a search
//! that changes one file of 200 compiles one.

use super::{StageOutput, scratch, shell::Shell};
use crate::{
    model::{Build, BuildCommand, Lang},
    source::{Dialect, Include, References},
    text,
    toolchain::{ArgumentKind, CompilerCall, FlagRole},
    watch::WriteMark,
};
use foldhash::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;
use parking_lot::Mutex;
use regex::regex;
use std::{collections::BTreeMap, fs, io, path::Path, sync::Arc, time::Duration};

/// Once the cache holds this much, it takes no more.
const LARGEST_CACHE: usize = 512 << 20;

/// What compiles have made, for all the jobs of a search.
#[derive(Default)]
pub struct StepCache {
    shelf: Mutex<Shelf>,
}

#[derive(Default)]
struct Shelf {
    /// By a digest of the command and of all that it reads.
    products: HashMap<String, Arc<StepProducts>>,
    bytes: usize,
    /// By a file's digest and by how it is read.
    references: HashMap<(String, Dialect), Arc<References>>,
}

struct StepProducts {
    log: String,
    files: Vec<(String, Vec<u8>)>,
}

/// The folder of one build, as far as that has got.
struct BuildFolder<'a> {
    cache: &'a StepCache,
    path: &'a Path,
    listing: BTreeMap<String, WriteMark>,
    digests: HashMap<String, String>,
    /// By a Fortran module's name, the files of the modules that went into it.
    modules_behind: HashMap<String, IndexSet<String>>,
}

impl StepCache {
    /// `toolchain` is text that differs whenever the set-up or the compiler does.
    pub fn build(&self, build: &str, toolchain: &str, shell: Shell) -> io::Result<StageOutput> {
        // Any other command might leave something in its shell for those after it.

        let parsed = Build::parse(build);
        let steps = parsed.chain().unwrap_or_default();
        if steps.len() < 2 || !steps.iter().all(crate::toolchain::is_plain_step) {
            return shell.build(build);
        }

        let mut folder = BuildFolder {
            cache: self,
            path: shell.folder,
            listing: scratch::listing(shell.folder),
            digests: HashMap::default(),
            modules_behind: HashMap::default(),
        };
        let mut whole = StageOutput::default();
        for step in steps {
            let limit = shell
                .limit
                .saturating_sub(Duration::from_secs_f64(whole.seconds));
            let mut output = folder.take_step(step, toolchain, Shell { limit, ..shell })?;

            output.stderr.insert_str(0, &whole.stderr);
            output.seconds += whole.seconds;
            output.was_cut_off |= whole.was_cut_off;
            whole = output;
            if !whole.is_success() {
                break;
            }
        }
        Ok(whole)
    }
}

impl BuildFolder<'_> {
    fn take_step(
        &mut self,
        step: &BuildCommand,
        toolchain: &str,
        shell: Shell,
    ) -> io::Result<StageOutput> {
        let line = step.to_string();
        let inputs = CompilerCall::of(step).and_then(|call| self.inputs(&call, &line));
        let key = inputs.map(|inputs| text::sha256(format!("{toolchain}\0{line}\0{inputs}")));

        let known = key
            .as_ref()
            .and_then(|key| self.cache.shelf.lock().products.get(key).cloned());
        if let Some(products) = known {
            tracing::trace!(line, "step reused");
            return self.restore(&products);
        }

        let output = shell.build(&line)?;
        let before = std::mem::replace(&mut self.listing, scratch::listing(self.path));
        let mut files = Vec::new();
        for (name, mark) in &self.listing {
            if before.get(name) != Some(mark) && !name.ends_with('/') {
                self.digests.remove(name);
                if key.is_some() {
                    files.push((name.clone(), fs::read(self.path.join(name))?));
                }
            }
        }

        let mut shelf = self.cache.shelf.lock();
        if let Some(key) = key
            && output.is_success()
            && !output.was_cut_off
            && shelf.bytes < LARGEST_CACHE
        {
            shelf.bytes += files.iter().map(|(_, bytes)| bytes.len()).sum::<usize>();
            let log = output.stderr.clone();
            shelf
                .products
                .insert(key, Arc::new(StepProducts { log, files }));
        }
        Ok(output)
    }

    fn restore(&mut self, products: &StepProducts) -> io::Result<StageOutput> {
        for (name, bytes) in &products.files {
            let path = self.path.join(name);
            fs::create_dir_all(path.with_file_name(""))?;
            fs::write(&path, bytes)?;
            self.listing
                .insert(name.clone(), WriteMark::of(&fs::metadata(path)?));
            self.digests.remove(name);
        }

        Ok(StageOutput {
            exit: Some(0),
            stderr: products.log.clone(),
            ..StageOutput::default()
        })
    }

    /// The names and digests of the files that a compile may read. With doubt, a file is among them.
    /// None if the call links, or if we cannot tell what it reads.
    fn inputs(&mut self, call: &CompilerCall, line: &str) -> Option<String> {
        let has_unknown = call.paths(ArgumentKind::Unknown).next().is_some();
        if !call.has(FlagRole::CompileOnly) || has_unknown || line.contains(['$', '`', '*', '?']) {
            return None;
        }

        let source = call.paths(ArgumentKind::Source).next()?;
        let dialect = Dialect::of(source, None, line);
        let is_output = |name: &&String| call.paths(ArgumentKind::Output).contains(name.as_str());
        let mut names: IndexSet<String> = self
            .files()
            .filter(|name| line.contains(text::base_name(name)) && !is_output(name))
            .cloned()
            .collect();

        let mut inputs = String::new();
        let mut defined = Vec::new();
        for position in 0.. {
            let Some(name) = names.get_index(position).cloned() else {
                break;
            };
            let digest = self.digest(&name)?;
            inputs += &format!("{name} {digest}\n");

            if !is_module_file(&name) {
                let references = self.references(&name, digest, dialect)?;
                defined.extend(references.modules_defined.iter().cloned());
                names.extend(self.files_named_by(&references));
            }
        }

        // Some compilers' modules only point to those that they use, and whoever uses one reads those.
        names.retain(|name| is_module_file(name));
        for module in defined {
            self.modules_behind.insert(module, names.clone());
        }
        Lang::of_file(source).map(|_| inputs)
    }

    fn files(&self) -> impl Iterator<Item = &String> {
        self.listing.keys().filter(|name| !name.ends_with('/'))
    }

    fn files_named_by(&self, references: &References) -> Vec<String> {
        let is_named = |path: &&String| {
            let name = text::base_name(path);
            let is_header = |include: &Include| text::base_name(&include.name) == name;
            let is_module = |module: &String| name.to_lowercase().contains(module);
            references.has_computed_include
                || references.includes.iter().any(is_header)
                || (is_module_file(name) && references.modules_used.iter().any(is_module))
        };

        let used = references.modules_used.iter();
        let behind = used.filter_map(|module| self.modules_behind.get(module));
        let named = self.files().filter(is_named);
        named.chain(behind.flatten()).cloned().collect()
    }

    fn digest(&mut self, name: &str) -> Option<String> {
        if !self.digests.contains_key(name) {
            let bytes = fs::read(self.path.join(name)).ok()?;
            self.digests.insert(name.into(), text::sha256(bytes));
        }
        self.digests.get(name).cloned()
    }

    fn references(&self, name: &str, digest: String, dialect: Dialect) -> Option<Arc<References>> {
        let key = (digest, dialect);
        if let Some(known) = self.cache.shelf.lock().references.get(&key) {
            return Some(known.clone());
        }

        let bytes = fs::read(self.path.join(name)).ok()?;
        let references = Arc::new(References::of(&bytes, dialect));
        self.cache
            .shelf
            .lock()
            .references
            .insert(key, references.clone());
        Some(references)
    }
}

fn is_module_file(name: &str) -> bool {
    regex!(r"(?i)\.s?mod$").is_match(name)
}
