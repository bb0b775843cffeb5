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

/// Whether a file in a folder is always opened.
pub fn is_likely_report(path: &Path) -> bool {
    matches!(kind_of(path), NameKind::Rows | NameKind::Report)
}

/// Whether a file in a folder is opened, as long as there are not too many like it.
pub fn may_hold_results(path: &Path) -> bool {
    kind_of(path) != NameKind::NoResults
}

pub(super) fn kind_of(path: &Path) -> NameKind {
    let name = plain_name(path);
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

    if name_without_results.is_match(&name) {
        NameKind::NoResults
    } else if matches!(extension, "jsonl" | "ndjson") {
        NameKind::Rows
    } else if matches!(extension, "json" | "xml" | "sum") {
        NameKind::Report
    } else if log_name.is_match(&name) {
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
