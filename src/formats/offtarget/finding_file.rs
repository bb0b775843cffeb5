//! A finding's file: the program, its leading comments and its `site:` block.

use itertools::Itertools;

/// The file of one of OffTarget's findings: its program, and the notes in its comments.
#[derive(Default)]
pub struct FindingFile {
    /// The file without the block.
    pub program: String,
    block: Vec<BlockEntry>,
}

struct BlockEntry {
    key: String,
    value: String,
}

impl FindingFile {
    pub fn parse(text: &str) -> Self {
        let mut file = Self::default();
        let mut in_block = false;
        for line in text.lines() {
            match comment(line) {
                Some("site:") if !in_block => in_block = true,
                Some("end site") if in_block => in_block = false,
                Some(entry) if in_block => file.read_block_line(entry),
                _ => file.program.extend([line, "\n"]),
            }
        }
        file
    }

    /// A line is `key: value`, or `+ more` for more of the last value.
    fn read_block_line(&mut self, line: &str) {
        if let Some(more) = line.strip_prefix("+ ")
            && let Some(last) = self.block.last_mut()
        {
            last.value.extend([" ", more]);
        } else if let Some((key, value)) = line.split_once(':') {
            self.block.push(BlockEntry {
                key: key.into(),
                value: value.trim().into(),
            });
        }
    }

    /// Every value of a key of the block.
    pub fn all(&self, key: &str) -> impl Iterator<Item = &str> {
        self.block
            .iter()
            .filter(move |entry| entry.key == key)
            .map(|entry| entry.value.as_str())
    }

    /// The first value of a key, unless it is empty.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.all(key).next().filter(|value| !value.is_empty())
    }

    /// The title in the leading comments, such as `# Finding (campaign): ...`.
    pub fn heading(&self) -> Option<&str> {
        let first_line = comment(self.program.lines().next()?)?;
        let (_, title) = first_line.strip_prefix("# ")?.split_once(": ")?;
        Some(title)
    }

    /// What a review's hash covers: no whole-line comments, trailing spaces or outer blank lines.
    pub fn reviewed_text(&self) -> String {
        let code = self
            .program
            .lines()
            .filter(|line| comment(line).is_none())
            .map(str::trim_end)
            .join("\n");
        format!("{}\n", code.trim_matches('\n'))
    }
}

/// The value of a `! key: value` line.
pub fn header_line<'t>(text: &'t str, key: &str) -> Option<&'t str> {
    let mut comments = text.lines().filter_map(comment);
    let value = comments.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
    Some(value.trim())
}

/// The text of a whole-line comment. A Fortran directive is no comment.
fn comment(line: &str) -> Option<&str> {
    let line = line.trim();
    if line.starts_with("!$") {
        return None;
    }

    let text = line.strip_prefix('!').or(line.strip_prefix("//"))?;
    Some(text.trim())
}
