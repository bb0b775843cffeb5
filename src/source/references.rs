//! What one source file asks of others: headers and Fortran modules.

use crate::{model::Lang, text::regex};
use itertools::Itertools;
use regex::Captures;

pub struct Include {
    pub name: String,
    /// It is in quotes, so it is looked for beside the file too.
    pub is_quoted: bool,
}

/// Conditions are not followed, so these may be more than a build needs.
pub fn includes(text: &str) -> Vec<Include> {
    let include = regex!(r#"(?im)^[ \t]*#?[ \t]*include[ \t]*(["'<])([^"'>\n]+)["'>]"#);
    include
        .captures_iter(text)
        .map(|found| Include {
            name: found[2].into(),
            is_quoted: &found[1] != "<",
        })
        .collect()
}

/// Whether it names a header through a macro.
pub fn has_computed_include(text: &str) -> bool {
    regex!(r"(?m)^[ \t]*#[ \t]*include[ \t]+[A-Za-z_]").is_match(text)
}

/// In lower case, with its submodules.
pub fn modules_defined(text: &str) -> Vec<String> {
    let opening = regex!(
        r"(?im)^[ \t]*(?:module[ \t]+|submodule[ \t]*\([^)]*\)[ \t]*)([a-z]\w*)[ \t\r]*(?:[!;]|$)"
    );
    opening
        .captures_iter(text)
        .map(|found| found[1].to_lowercase())
        .collect()
}

/// In lower case, with the parents of its submodules.
pub fn modules_used(text: &str) -> Vec<String> {
    let mention = regex!(
        r"(?im)(?:^|;)[ \t]*(?:!\$[ \t]+)?use(?:[ \t]+|[ \t]*(?:,[ \t]*non_intrinsic[ \t]*)?::[ \t]*)([a-z]\w*)|^[ \t]*submodule[ \t]*\(([^)]*)\)"
    );
    let names = mention.captures_iter(text).map(captured_name);

    names
        .flat_map(|names| {
            names
                .split(':')
                .map(|name| name.trim().to_owned())
                .collect_vec()
        })
        .unique()
        .collect()
}

pub fn has_main_program(text: &str, lang: Lang) -> bool {
    if lang != Lang::Fortran {
        return regex!(r"(?m)^[^/*\n]*\bmain\s*\(").is_match(text);
    }

    // A main program need not say that it is one.
    let has_other_unit =
        regex!(r"(?im)^[^!\n]*\b(?:module|subroutine|function|block\s*data)\b").is_match(text);
    regex!(r"(?im)^[ \t]*program[ \t]+\w").is_match(text) || !has_other_unit
}

/// The functions, subroutines and variables that seem to have their definitions here, in lower case.
/// With doubt, a name is among them.
pub fn routines_defined(text: &str) -> Vec<String> {
    let definition = regex!(
        r"(?im)(\w+)\s*\([^;{}]*\)[^;{}()]*\{|\b(?:function|subroutine)\s+(\w+)|^(?:\w+[\s*]+)+(\w+)\s*[=\[;]"
    );
    let declared_elsewhere =
        regex!(r"(?ims)^\s*extern\s[^;{]*;|^\s*interface\s*$.*?^\s*end\s*interface");

    let own = declared_elsewhere.replace_all(text, "");
    definition.captures_iter(&own).map(captured_name).collect()
}

/// For a pattern whose alternatives have one group each.
fn captured_name(found: Captures) -> String {
    let (_, [name]) = found.extract();
    name.to_lowercase()
}
