//! A program's source, and the files that its build needs.

use crate::{
    model::{Lang, Run},
    text::{self, regex},
    watch,
};
use itertools::Itertools;
use std::{
    borrow::Cow,
    path::{Component, Path, PathBuf},
};

const LARGEST: u64 = 8 << 20;
const MOST_FILES: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Source {
    /// Safe to use as a file name and as a shell word.
    pub name: String,
    pub bytes: Vec<u8>,
    /// Where it was read from, unless the results hold it.
    pub path: Option<PathBuf>,
    /// It is only the part that holds this test, and cannot be built.
    pub is_part: bool,
    /// By safe paths relative to the source.
    pub files: Vec<(String, Vec<u8>)>,
    pub missing: Vec<String>,
}

impl Source {
    pub fn of_text(name: &str, text: &str) -> Self {
        Self {
            name: text::file_name(name),
            bytes: text.into(),
            ..Self::default()
        }
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }

    /// `results` is the file that holds the run.
    pub fn locate(run: &Run, results: &Path, root: Option<&Path>) -> Option<PathBuf> {
        if !run.source_text.is_empty() && !run.source_is_part {
            return None;
        }
        let named = (!run.source.is_empty()).then(|| results.with_file_name("").join(&run.source));
        let extensions = [
            run.lang.map_or("", Lang::extension),
            "c",
            "f90",
            "F90",
            "cpp",
        ];
        let by_program = [run.program.clone(), format!("tests/{}", run.program)]
            .into_iter()
            .chain(extensions.map(|end| format!("{}.{end}", run.program)));
        // The suite may lie elsewhere than it did, so any end of the recorded path will do.
        let ends = run
            .source
            .match_indices('/')
            .map(|(slash, _)| run.source[slash + 1..].to_owned());
        let relative = [run.source.trim_start_matches('/').to_owned()]
            .into_iter()
            .chain(by_program)
            .chain(ends)
            .collect_vec();
        let under_root = root.into_iter().flat_map(|root| {
            relative
                .iter()
                .filter(|name| is_below(name))
                .map(|name| root.join(name))
        });
        named
            .into_iter()
            .chain(under_root)
            .find(|path| path.is_file())
    }

    pub fn content(run: &Run, results: &Path, root: Option<&Path>) -> Result<Vec<u8>, String> {
        match Self::locate(run, results, root) {
            Some(path) => watch::read_whole(&path, LARGEST)
                .map_err(|error| format!("{}: {error}", path.display())),
            None if !run.source_text.is_empty() => Ok(run.source_text.clone().into()),
            None if run.source.is_empty() => Err(format!(
                "the rows name no source for {}; --source-root DIR can find it",
                run.program
            )),
            None => Err(format!(
                "the source {} was not found; --source-root DIR can find it",
                run.source
            )),
        }
    }

    pub fn load(run: &Run, results: &Path, root: Option<&Path>) -> Result<Self, String> {
        let path = Self::locate(run, results, root);
        let called = path
            .as_deref()
            .unwrap_or(Path::new(&run.source))
            .file_name()
            .map(|name| name.to_string_lossy().into_owned());
        let mut source =
            Self {
                name: text::file_name(&called.unwrap_or_else(|| {
                    format!("repro.{}", run.lang.unwrap_or(Lang::C).extension())
                })),
                bytes: Self::content(run, results, root)?,
                is_part: path.is_none() && run.source_is_part,
                path,
                ..Self::default()
            };
        let folder = results.with_file_name("");
        let home = source
            .path
            .as_ref()
            .map_or(folder.clone(), |path| path.with_file_name(""));
        for listed in &run.files {
            let found = [folder.join(listed), home.join(listed)]
                .into_iter()
                .find(|path| path.is_file());
            let beside = found
                .as_ref()
                .and_then(|path| path.strip_prefix(&home).ok())
                .map(|path| path.to_string_lossy().into_owned());
            let name = beside
                .into_iter()
                .chain([listed.clone()])
                .find(|name| is_below(name));
            source.add(
                name.as_deref()
                    .unwrap_or(listed.rsplit('/').next().unwrap_or(listed)),
                found,
            );
        }
        source.add_includes(&run.build, &home, root.unwrap_or(&folder));
        Ok(source)
    }

    fn add(&mut self, name: &str, path: Option<PathBuf>) {
        let safe = name
            .split('/')
            .filter(|part| !["", "."].contains(part))
            .map(text::file_name)
            .join("/");
        match path.and_then(|path| watch::read_whole(&path, LARGEST).ok()) {
            _ if safe == self.name || self.files.iter().any(|(known, _)| *known == safe) => {}
            Some(bytes) if self.files.len() < MOST_FILES => self.files.push((safe, bytes)),
            _ => self.missing.push(name.into()),
        }
    }

    /// Follows `#include "..."` beside the source and through the build's relative `-I` folders.
    fn add_includes(&mut self, build: &str, home: &Path, root: &Path) {
        let include = regex!(r#"(?im)^\s*#?\s*include\s*["']([^"'\n]+)["']"#);
        let folders = regex!(r"\s-I\s*(\S+)")
            .captures_iter(build)
            .map(|found| found[1].to_owned())
            .filter(|folder| is_below(folder))
            .collect_vec();
        let (mut text, mut next) = (self.text().into_owned(), 0);
        loop {
            for name in include
                .captures_iter(&text)
                .map(|found| found[1].to_owned())
                .collect_vec()
            {
                let is_system =
                    regex!(r"^(?:omp|openacc|mpif?|math|std\w+|string|assert|time)(?:_lib)?\.h$")
                        .is_match(&name);
                if is_system
                    || self.missing.contains(&name)
                    || self.files.iter().any(|(known, _)| known.ends_with(&name))
                {
                    continue;
                }
                let through_flags = folders
                    .iter()
                    .cartesian_product(home.ancestors().take(5).chain([root]))
                    .map(|(folder, base)| (format!("{folder}/{name}"), base));
                let mut places = [(name.clone(), home)]
                    .into_iter()
                    .chain(through_flags)
                    .filter(|_| is_below(&name));
                match places.find(|(relative, base)| base.join(relative).is_file()) {
                    Some((relative, base)) => self.add(&relative, Some(base.join(&relative))),
                    None => self.missing.push(name),
                }
            }
            let Some((_, bytes)) = self.files.get(next) else {
                return;
            };
            (text, next) = (String::from_utf8_lossy(bytes).into_owned(), next + 1);
        }
    }

    /// The source and its files, by relative path.
    pub fn all_files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        [(self.name.as_str(), self.bytes.as_slice())]
            .into_iter()
            .chain(
                self.files
                    .iter()
                    .map(|(name, bytes)| (name.as_str(), bytes.as_slice())),
            )
    }

    /// Whether a row's `source_hash`, of whatever common kind and length, is a digest of this source.
    pub fn has_hash(&self, hash: &str) -> bool {
        use sha2::Digest;
        let hex = hash
            .rsplit([':', '-'])
            .next()
            .unwrap_or(hash)
            .to_lowercase();
        let git_blob = [
            format!("blob {}\0", self.bytes.len()).as_bytes(),
            &self.bytes,
        ]
        .concat();
        let digests = [
            text::sha256(&self.bytes),
            hex::encode(sha1::Sha1::digest(&self.bytes)),
            hex::encode(md5::Md5::digest(&self.bytes)),
            hex::encode(sha1::Sha1::digest(git_blob)),
        ];
        hex.len() >= 6 && digests.iter().any(|digest| digest.starts_with(&hex))
    }
}

/// Whether a path stays at or below the folder that it is relative to.
fn is_below(path: &str) -> bool {
    !path.is_empty()
        && Path::new(path)
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}
