//! Joins Fortran's continued lines, in either form, and cuts them into tokens.

use super::{Dialect, Gap, Kind, Token, lex_c};
use crate::text::regex;

/// In fixed form, what follows this column numbers the card.
const LAST_COLUMN: usize = 72;

/// A statement or a directive, with a line feed where its author continued it.
#[derive(Default)]
struct Statement {
    sentinel: Option<String>,
    text: String,
    /// The quote of a string that is still open.
    quote: Option<char>,
    /// In free form, its last line ended in `&`.
    goes_on: bool,
}

struct Reader {
    dialect: Dialect,
    tokens: Vec<Token>,
    statement: Statement,
}

pub fn tokens(text: &str, dialect: Dialect) -> Vec<Token> {
    let mut reader = Reader {
        dialect,
        tokens: Vec::new(),
        statement: Statement::default(),
    };

    // These belong to the preprocessor.
    let text = regex!(r"(?ms)^[ \t]*/\*.*?\*/|\\\r?\n")
        .replace_all(text.trim_start_matches('\u{feff}'), "");
    for line in text.lines() {
        if line.starts_with('#') {
            reader.read_preprocessor_line(line);
        } else if regex!(r"(?i)^\s*!(?:dir|gcc|dec)\$").is_match(line) {
            reader.finish_statement();
            reader
                .tokens
                .push(Token::new(Kind::Hash, line.trim(), dialect, Gap::Space));
            reader.tokens.push(Token::line_break(dialect));
        } else if dialect == Dialect::FixedFortran {
            reader.read_fixed(line);
        } else {
            reader.read_free(line);
        }
    }

    reader.finish_statement();
    reader.tokens
}

impl Reader {
    fn read_preprocessor_line(&mut self, line: &str) {
        self.finish_statement();

        if let Some(opening) = lex_c::line_opening(line, self.dialect) {
            let rest = regex!(r"/\*.*?\*/").replace_all(&line[opening.length..], " ");
            self.tokens.extend(opening.tokens);
            self.tokens.extend(cut(&rest, self.dialect));
            self.tokens.push(Token::line_break(self.dialect));
        }
    }

    fn read_free(&mut self, line: &str) {
        let opening =
            regex!(r"(?i)^\s*(?:(?<sentinel>!\$(?:omp|acc))\b|!\$\s)?\s*(?<ampersand>&)?");
        let found = opening.captures(line).expect("it may be empty");
        let rest = &line[found.get_match().end()..];
        if self.statement.quote.is_none() && (rest.is_empty() || rest.starts_with('!')) {
            return;
        }

        if !self.statement.goes_on {
            self.finish_statement();
            self.statement.sentinel = found.name("sentinel").map(|own| own.as_str().into());
        } else if self.statement.quote.is_none() {
            // After `&` with no blank on either side, a word goes on.
            let ends_in_word = self.statement.text.ends_with(char::is_alphanumeric);
            let joins = found.name("ampersand").is_some()
                && ends_in_word
                && rest.starts_with(char::is_alphanumeric);
            if !joins {
                self.statement.text.push('\n');
            }
        }

        let code = self.statement.without_comment(rest).trim_end();
        self.statement.goes_on = code.ends_with('&');
        self.statement.text += code.trim_end_matches('&');
    }

    fn read_fixed(&mut self, line: &str) {
        let opening = regex!(
            r"(?ix)^(?: (?<sentinel>[!c*]\$(?:omp|acc)) | [!c*]\$\ {3} | (?<label>[\ \d]{5}) ) (?<mark>.)
            | ^(?<tabbed>[\ \d]{0,4})\t(?<digit>[1-9])?"
        );
        let is_comment = line.trim_start().starts_with('!')
            && line.starts_with(' ')
            && line.find('!') != Some(5);
        if is_comment || line.trim().is_empty() {
            return;
        }
        let Some(found) = opening.captures(line) else {
            return;
        };

        let is_marked = found
            .name("mark")
            .is_some_and(|mark| !matches!(mark.as_str(), " " | "0" | "\t"));
        if !is_marked && found.name("digit").is_none() {
            self.finish_statement();
            self.statement.sentinel = found.name("sentinel").map(|own| own.as_str().into());
            if let Some(label) = found.name("label").or(found.name("tabbed")) {
                self.statement.text = format!("{} ", label.as_str());
            }
        } else if self.statement.quote.is_none() {
            self.statement.text.push('\n');
        }

        let is_numbered = regex!(r"^.{72}[A-Z\d ]{3,7}\d$").is_match(line);
        let end = if is_numbered {
            line.floor_char_boundary(LAST_COLUMN)
        } else {
            line.len()
        };
        let code = self
            .statement
            .without_comment(&line[found.get_match().end()..end]);
        self.statement.text += code;
    }

    fn finish_statement(&mut self) {
        let statement = std::mem::take(&mut self.statement);
        if let Some(sentinel) = &statement.sentinel {
            self.tokens.push(Token::new(
                Kind::Sentinel,
                sentinel,
                self.dialect,
                Gap::Space,
            ));
        }

        let words = cut(&format!(" {}", statement.text), self.dialect);
        for part in words.split(|token| &*token.key == ";") {
            self.tokens.extend_from_slice(part);
            if self
                .tokens
                .last()
                .is_some_and(|last| last.kind != Kind::Break)
            {
                self.tokens.push(Token::line_break(self.dialect));
            }
        }
    }
}

impl Statement {
    fn without_comment<'l>(&mut self, line: &'l str) -> &'l str {
        for (position, letter) in line.char_indices() {
            match self.quote {
                Some(quote) if letter == quote => self.quote = None,
                None if letter == '"' || letter == '\'' => self.quote = Some(letter),
                None if letter == '!' => return &line[..position],
                _ => {}
            }
        }
        line
    }
}

fn cut(text: &str, dialect: Dialect) -> Vec<Token> {
    let pattern = regex!(
        r#"(?ix) (?:"[^"]*")+ | (?:'[^']*')+
        | \d+\.[edq][+-]?\d+ | \d+\.\B | (?:\d+\.\d+|\d+\._|\d+|\.\d+)(?:[edq][+-]?\d+)?
        | \.[a-z]+\. | [\w$]+
        | :: | => | \*\* | // | [=/<>]=
        | \S"#
    );

    let mut tokens = Vec::new();
    let mut done = 0;
    while let Some(found) = pattern.find_at(text, done) {
        let blanks = &text[done..found.start()];
        let gap = match blanks {
            "" => Gap::None,
            _ if blanks.contains('\n') => Gap::Line,
            _ => Gap::Space,
        };

        // The underscore of `1._wp` belongs to the kind.
        let piece = match found.as_str().strip_suffix("._") {
            Some(digits) => &found.as_str()[..=digits.len()],
            None => found.as_str(),
        };
        tokens.push(Token::new(kind_of(piece), piece, dialect, gap));
        done = found.start() + piece.len();
    }
    tokens
}

fn kind_of(piece: &str) -> Kind {
    if piece.len() > 1 && piece.starts_with(['"', '\'']) {
        Kind::Text
    } else if regex!(r"(?i)^(?:\.?\d|\.true\.|\.false\.)").is_match(piece) {
        Kind::Number
    } else if piece.starts_with(|first: char| first.is_alphabetic() || first == '_') {
        Kind::Word
    } else {
        Kind::Sign
    }
}
