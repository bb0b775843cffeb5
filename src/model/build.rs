//! A build as a list of commands, each with its folder, environment and arguments.
//!
//! Rows hold a build as shell text. Whoever edits one parses it to a `Build`, changes arguments,
//! and prints it again. What is not edited is printed exactly as it was written.

use regex::regex;
use std::{fmt, mem};

/// Shell text, read as a list of commands. It prints as it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Build {
    pub commands: Vec<BuildCommand>,
    /// What follows the last word, such as `;`.
    end: String,
}

/// One simple command of a build.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BuildCommand {
    /// What joins it to the command before, such as ` && `.
    separator: String,
    /// From a leading `cd FOLDER && `.
    pub folder: Option<Word>,
    /// The `NAME=value` words before the program.
    pub environment: Vec<Word>,
    /// The program, and then its arguments.
    pub arguments: Vec<Word>,
}

/// One word of a shell command.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    space_before: String,
    /// With its quotes and escapes.
    pub written: String,
}

impl Build {
    /// Any text parses. Shell syntax that we do not follow stays inside words or separators.
    pub fn parse(text: &str) -> Self {
        let words = regex!(
            r#"(?sx)(?: "(?:[^"\\]|\\.)*" | '[^']*' | `[^`]*`    # quotes
                      | \$\((?:[^()]|\([^()]*\))*\)              # a command's output
                      | [<>]& | &>                               # a redirection
                      | \\[^\n] | [^\s;&|()\\] )+"#
        );

        let mut commands: Vec<BuildCommand> = Vec::new();
        let mut done = 0;
        for found in words.find_iter(text) {
            let gap = &text[done..found.start()];
            done = found.end();

            let word = Word {
                space_before: gap.into(),
                written: found.as_str().into(),
            };
            match commands.last_mut() {
                Some(command) if is_only_space(gap) => command.push(word),
                Some(command) if gap == " && " && command.only_changes_folder() => {
                    command.folder = mem::take(&mut command.arguments).pop();
                    command.push(Word::new(&word.written));
                }
                _ => {
                    let mut command = BuildCommand {
                        separator: gap.into(),
                        ..BuildCommand::default()
                    };
                    command.push(Word::new(&word.written));
                    commands.push(command);
                }
            }
        }

        Self {
            commands,
            end: text[done..].into(),
        }
    }

    /// Every command's program and arguments, without their quotes.
    pub fn arguments(&self) -> impl Iterator<Item = String> {
        self.commands
            .iter()
            .flat_map(|command| &command.arguments)
            .map(Word::value)
    }

    /// Removes the commands that an edit has left without a word.
    pub fn drop_empty_commands(&mut self) {
        let opening = self.commands.first().map(|first| first.separator.clone());
        self.commands
            .retain(|command| !command.arguments.is_empty() || !command.environment.is_empty());

        if let Some(first) = self.commands.first_mut() {
            first.separator = opening.unwrap_or_default();
        }
    }

    /// Its commands, if it is nothing but commands in one folder, each of which has to succeed.
    pub fn chain(&self) -> Option<&[BuildCommand]> {
        let (first, rest) = self.commands.split_first()?;
        let is_and = |command: &BuildCommand| command.separator.replace("\\\n", "").trim() == "&&";

        let has_plain_ends = first.separator.trim().is_empty() && self.end.trim().is_empty();
        (has_plain_ends && rest.iter().all(is_and) && !self.changes_folder())
            .then_some(&self.commands)
    }

    pub fn changes_folder(&self) -> bool {
        let is_cd = |command: &BuildCommand| {
            command
                .arguments
                .first()
                .is_some_and(|word| word.written == "cd")
        };
        self.commands
            .iter()
            .any(|command| command.folder.is_some() || is_cd(command))
    }

    /// Calls `edit` on each command. That includes quoted text of several words, which is how
    /// `sh -c "..."` and `CFLAGS="..."` hand flags to a compiler.
    pub fn edit_commands(&mut self, edit: &mut dyn FnMut(&mut BuildCommand)) {
        for command in &mut self.commands {
            edit(command);
            for word in command.environment.iter_mut().chain(&mut command.arguments) {
                // What a flag has in quotes is that flag's own business.
                if word.written.contains(['"', '\''])
                    && (word.variable().is_some() || !word.value().starts_with('-'))
                {
                    word.edit_quoted_commands(edit);
                }
            }
        }
    }
}

/// Whether the text between two words leaves them in one command.
fn is_only_space(gap: &str) -> bool {
    gap.replace("\\\n", "")
        .chars()
        .all(|c| c != '\n' && c.is_whitespace())
}

impl BuildCommand {
    /// Leaves it for `Build::drop_empty_commands`.
    pub fn clear(&mut self) {
        self.environment.clear();
        self.arguments.clear();
    }

    fn push(&mut self, word: Word) {
        if self.arguments.is_empty() && word.variable().is_some() {
            self.environment.push(word);
        } else {
            self.arguments.push(word);
        }
    }

    fn only_changes_folder(&self) -> bool {
        let is_cd = matches!(&self.arguments[..], [cd, _] if cd.written == "cd");
        is_cd && self.folder.is_none() && self.environment.is_empty()
    }
}

impl Word {
    pub fn new(written: &str) -> Self {
        Self {
            space_before: " ".into(),
            written: written.into(),
        }
    }

    /// The word that has this value. Most flags need no quotes, and read better without them.
    pub fn quoted(value: &str) -> Self {
        if regex!(r"(?-u)^[\w./=+,:@%-]+$").is_match(value) {
            Self::new(value)
        } else {
            Self::new(&crate::text::quote(value))
        }
    }

    /// The word without its quotes and escapes.
    pub fn value(&self) -> String {
        if !self.written.contains(['"', '\'', '\\']) {
            return self.written.clone();
        }

        match shlex::split(&self.written) {
            Some(parts) => parts.join(" "),
            None => self.written.clone(),
        }
    }

    /// The name in a word such as `NAME=value`.
    pub fn variable(&self) -> Option<&str> {
        let assignment = regex!(r"^([A-Za-z_]\w*)=").captures(&self.written)?;
        Some(assignment.get(1)?.as_str())
    }

    fn edit_quoted_commands(&mut self, edit: &mut dyn FnMut(&mut BuildCommand)) {
        let edit_inside = |quoted: &regex::Captures| {
            let (quote, rest) = quoted[0].split_at(1);
            let inside = &rest[..rest.len() - 1];
            if quote == "\\" || !inside.contains(' ') {
                return quoted[0].to_owned();
            }

            let mut build = Build::parse(inside);
            build.edit_commands(edit);
            format!("{quote}{build}{quote}")
        };

        let quotes = regex!(r#"(?s)"(?:[^"\\]|\\.)*"|'[^']*'|\\["'\\]"#);
        self.written = quotes.replace_all(&self.written, edit_inside).into_owned();
    }
}

impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for command in &self.commands {
            write!(f, "{}{command}", command.separator)?;
        }
        f.write_str(&self.end)
    }
}

impl fmt::Display for BuildCommand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(folder) = &self.folder {
            write!(f, "cd{}{} && ", folder.space_before, folder.written)?;
        }

        let words = self.environment.iter().chain(&self.arguments);
        for (position, word) in words.enumerate() {
            if position > 0 {
                f.write_str(&word.space_before)?;
            }
            f.write_str(&word.written)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;
    use proptest::prelude::*;

    #[test]
    fn a_command_has_its_folder_environment_and_arguments() {
        let build = Build::parse("cd 'my src' && N=1 gcc -D\"A B\" t.c 2>&1; ar r t.a $(ls *.o)");
        let values = |words: &[Word]| words.iter().map(Word::value).collect::<Vec<_>>();
        let [compile, archive] = &build.commands[..] else {
            panic!("{build:?}");
        };

        assert_eq!(values(compile.folder.as_slice()), ["my src"]);
        assert_eq!(values(&compile.environment), ["N=1"]);
        assert_eq!(values(&compile.arguments), ["gcc", "-DA B", "t.c", "2>&1"]);
        assert_eq!(values(&archive.arguments), ["ar", "r", "t.a", "$(ls *.o)"]);
    }

    #[test]
    fn an_edit_reaches_quoted_commands() {
        let mut build = Build::parse("gcc -g t.c && sh -c 'gcc  -g u.c' && make F=\"-g -c\"");
        build.edit_commands(&mut |command| command.arguments.retain(|word| word.written != "-g"));
        assert_eq!(
            build.to_string(),
            "gcc t.c && sh -c 'gcc u.c' && make F=\"-c\""
        );
    }

    proptest! {
        #![proptest_config(testing::seeded(2000))]

        #[test]
        fn what_is_not_edited_is_printed_as_it_was(
            text in r#"(cd| && |gcc|A=1|é|[ \t\n;&|()<>$`'"\\]){0,20}"#,
        ) {
            let mut build = Build::parse(&text);
            build.edit_commands(&mut |_| ());
            prop_assert_eq!(build.to_string(), text);
        }
    }
}
