//! What a file's name says about whether it is worth opening. Its content decides the rest.

use regex::regex;
use std::path::Path;

/// How likely a file is to hold results, by its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NameKind {
    Rows,
    Report,
    Log,
    /// Its name says nothing.
    Other,
    /// A source, an object, a picture, a backup copy and the like.
    NoResults,
}

/// Whether its name promises results, so that it is a problem if it cannot be read.
pub fn is_likely_report(path: &Path) -> bool {
    matches!(kind_of(path), NameKind::Rows | NameKind::Report)
}

pub fn is_named_as_rows(path: &Path) -> bool {
    kind_of(path) == NameKind::Rows
}

/// Whether a file in a folder is opened.
pub fn may_hold_results(path: &Path) -> bool {
    kind_of(path) != NameKind::NoResults
}

/// The ending of a file that is packed in a way that we cannot read, if its name promises results.
pub(super) fn unknown_packing(path: &Path) -> Option<String> {
    let name = plain_name(path);
    let (inside, ending) = name.rsplit_once('.')?;

    let is_packing = matches!(
        ending,
        "zst" | "zstd" | "bz2" | "lz4" | "lz" | "lzma" | "lzo" | "br" | "z" | "zip" | "7z"
    );
    let holds_results = || {
        matches!(
            kind_of_name(inside),
            NameKind::Rows | NameKind::Report | NameKind::Log
        )
    };
    (is_packing && holds_results()).then(|| ending.into())
}

pub(super) fn kind_of(path: &Path) -> NameKind {
    match unknown_packing(path) {
        Some(_) => NameKind::Report,
        None => kind_of_name(&plain_name(path)),
    }
}

fn kind_of_name(name: &str) -> NameKind {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);

    let name_without_results = regex!(
        r"(?x-u)
        \.(?: [ch](?:pp|xx|c|h)? | f(?:\d\d|or|h)? | inc | ii? | cuh? | hip | py | pyc | sh | rs | tcl | exp    # sources
            | [oads] | so[.\d]* | s?mod | obj | exe | bin | bc | ll | ptx | cubin | hsaco | gcda | gcno          # built
            | md | rst | html? | css | pdf | png | jpe?g | svg | gif | csv | h5 | nc | npy                       # documents
            | zip | tar | tgz | bz2 | zst | deb | rpm | db                                                       # archives
            | cmake | make | mk | ninja | toml | ya?ml | in | am | m4 | cfg | j2 | lock | patch | diff           # settings
            | bak | orig | old | tmp | part | swp )$                                                             # copies
        | ~$
        # A configure step makes its compiler fail on purpose.
        | ^(?: config\.log | cmake(?:error|output)\.log | (?:gnu)?makefile\d* | configure | link\.txt | cmake\w+\.txt )$"
    );
    let log_name = regex!(
        r"(?-u)\.(?:log|out|err|output|stdout|stderr|[oe]\d+)(?:\.\d+)?$|(?:^|[-_])(?:log|out|output)(?:\.txt)?$"
    );

    if name_without_results.is_match(name) {
        NameKind::NoResults
    } else if matches!(extension, "jsonl" | "ndjson") {
        NameKind::Rows
    } else if matches!(extension, "json" | "xml" | "sum") {
        NameKind::Report
    } else if log_name.is_match(name) {
        NameKind::Log
    } else if name.starts_with("results.") {
        // Suites publish their reports under names such as `results.txt`.
        NameKind::Report
    } else {
        NameKind::Other
    }
}

/// In lower case, and without the ending of a packed file.
pub(super) fn plain_name(path: &Path) -> String {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    name.trim_end_matches(".gz").trim_end_matches(".xz").into()
}
