//! Tells test suites' reports apart by their content, and holds what their readers share.

use super::{Refusal, json, native, openacc_vv, openmp_vv};
use crate::model::Run;
use std::path::Path;

pub fn read(path: &Path, bytes: &[u8]) -> Result<Vec<(u32, Run)>, Refusal> {
    let has = |text: &str| memchr::memmem::find(bytes, text.as_bytes()).is_some();
    let reader = if has("\"Compiler name\"") || has("\"Binary path\"") {
        openmp_vv::read
    } else if has("\"CCFlags\"") || (has("\"configs\"") && has("\"testsuites\"")) {
        openacc_vv::read
    } else if has("\"program\"") && has("\"compiler\"") && (has("\"stage\"") || has("\"exit\"")) {
        return native::document(&json::repair(bytes));
    } else {
        let unread = [
            (has("\"__version__\"") && has("\"tests\""), "a lit report"),
            (has("\"session_info\""), "a ReFrame report"),
            (has("<testsuite"), "a JUnit report"),
            (
                has("\nRunning target ") || has("# of expected passes"),
                "a DejaGnu summary",
            ),
        ];
        let is_report = path.file_name().is_some_and(|name| {
            name.to_string_lossy()
                .to_lowercase()
                .starts_with("results.json")
        });
        return Err(match unread.into_iter().find(|(found, _)| *found) {
            Some((_, format)) => Refusal::problem(format!(
                "{format}: offtriage does not know this format, so its results are missing"
            )),
            None if is_report => {
                Refusal::problem("empty, half-written or in a format that offtriage does not know")
            }
            None => Refusal::Unknown,
        });
    };
    // The HTML reports wrap it in `var jsonResults = ...;`, sometimes twice.
    let text = json::repair(bytes);
    let start = text.find(['[', '{']).unwrap_or(0);
    let body = text[start..].trim_end().trim_end_matches(';');
    let lines_before = text[..start].matches('\n').count() as u32;
    let runs = reader(body).map_err(|error| {
        let cause = match error.is_eof() {
            true => "the report is unfinished; it is read again when it changes".into(),
            false => json::without_place(&error),
        };
        Refusal::Problem(Some(lines_before + error.line() as u32), cause)
    })?;
    Ok(runs
        .into_iter()
        .map(|(line, run)| (lines_before + line, run))
        .collect())
}

/// The compiler that a driver belongs to. Wrappers such as `ftn` keep their own name.
pub fn compiler_of(driver: &str) -> String {
    let name = driver.rsplit('/').next().unwrap_or(driver);
    let compiler = match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-' || c == '.')
    {
        "gcc" | "g++" | "gfortran" => "GCC",
        "clang" | "clang++" => "Clang",
        "flang" | "flang-new" => "Flang",
        "nvc" | "nvc++" | "nvfortran" => "NVHPC",
        "pgcc" | "pgc++" | "pgfortran" | "pgf" => "PGI",
        "craycc" | "crayCC" | "crayftn" => "CCE",
        "icx" | "icpx" | "ifx" => "Intel",
        "xlc" | "xlc++" | "xlC" | "xlc_r" | "xlf" | "xlf_r" => "XL",
        "" => crate::model::UNKNOWN,
        _ => name,
    };
    compiler.into()
}
