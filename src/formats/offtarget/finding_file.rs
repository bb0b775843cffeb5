//! A finding's file: the program, its leading comments and its `site:` block.

use itertools::Itertools;

#[derive(Default)]
pub struct FindingFile {
    /// The file without the block.
    pub program: String,
    block: Vec<(String, String)>,
}

impl FindingFile {
    pub fn parse(text: &str) -> Self {
        let mut file = Self::default();
        let mut inside = false;
        for line in text.lines() {
            match (comment(line), inside) {
                (Some("site:"), false) => inside = true,
                (Some("end site"), true) => inside = false,
                (Some(entry), true) => match (
                    entry.strip_prefix("+ "),
                    file.block.last_mut(),
                    entry.split_once(':'),
                ) {
                    (Some(more), Some((_, value)), _) => value.extend([" ", more]),
                    (_, _, Some((key, value))) => {
                        file.block.push((key.into(), value.trim().into()))
                    }
                    _ => {}
                },
                _ => file.program.extend([line, "\n"]),
            }
        }
        file
    }

    pub fn all(&self, key: &str) -> impl Iterator<Item = &str> {
        self.block
            .iter()
            .filter(move |(found, _)| found == key)
            .map(|(_, value)| value.as_str())
    }

    pub fn get(&self, key: &str) -> &str {
        self.all(key).next().unwrap_or("")
    }

    /// The title in the leading comments, such as `# Finding (campaign): ...`.
    pub fn heading(&self) -> Option<&str> {
        Some(
            comment(self.program.lines().next()?)?
                .strip_prefix("# ")?
                .split_once(": ")?
                .1,
        )
    }

    /// What a review's hash covers: no whole-line comments, trailing spaces or outer blank lines.
    pub fn reviewed_text(&self) -> String {
        self.program
            .lines()
            .filter(|line| comment(line).is_none())
            .map(str::trim_end)
            .join("\n")
            .trim_matches('\n')
            .to_owned()
            + "\n"
    }
}

/// The value of a `! key: value` line.
pub fn header_line<'t>(text: &'t str, key: &str) -> Option<&'t str> {
    text.lines()
        .filter_map(comment)
        .find_map(|line| Some(line.strip_prefix(key)?.strip_prefix(':')?.trim()))
}

fn comment(line: &str) -> Option<&str> {
    let line = line.trim();
    let is_code = line.starts_with("!$");
    line.strip_prefix('!')
        .or(line.strip_prefix("//"))
        .filter(|_| !is_code)
        .map(str::trim)
}
