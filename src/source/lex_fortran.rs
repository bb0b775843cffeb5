//! Joins Fortran's continued lines, in either form, and cuts them into tokens.

use super::{Dialect, Gap, Token, TokenKind, lex_c};
use regex::{Captures, Match, regex};

/// In fixed form, what follows this column numbers the card.
const LAST_COLUMN: usize = 72;

/// A statement or a directive, with a line feed where its author continued it.
#[derive(Default)]
struct Statement {
    sentinel: Option<Token>,
    text: String,
    /// For each byte of `text`, its position in the file.
    origins: Vec<usize>,
    /// The quote of a string that is still open.
    quote: Option<char>,
    /// In free form, its last line ended in `&`.
    goes_on: bool,
}

struct FortranLexer {
    dialect: Dialect,
    tokens: Vec<Token>,
    statement: Statement,
    /// Where the line that is being read starts in the file.
    line_start: usize,
}

pub fn tokens(text: &str, dialect: Dialect) -> Vec<Token> {
    let mut lexer = FortranLexer {
        dialect,
        tokens: Vec::new(),
        statement: Statement::default(),
        line_start: 0,
    };

    // These belong to the preprocessor.
    let text = blanked(text, regex!(r"(?ms)^[ \t]*/\*.*?(?:\*/|\z)|\\\r?\n"));
    for line in text.lines() {
        lexer.line_start = crate::text::offset_in(&text, line);
        let is_continuation = dialect == Dialect::FixedFortran && line.starts_with("     #");

        if line.trim_start().starts_with('#') && !is_continuation {
            lexer.read_preprocessor_line(line);
        } else if let Some(found) = regex!(r"(?i)^\s*(!(?:dir|gcc|dec)\$.*)").captures(line) {
            lexer.finish_statement();
            lexer.tokens.extend(
                found
                    .get(1)
                    .map(|whole| lexer.token_of(TokenKind::Hash, whole)),
            );
            lexer.end_line();
        } else if dialect == Dialect::FixedFortran {
            lexer.read_fixed(line);
        } else {
            lexer.read_free(line);
        }
    }

    lexer.finish_statement();
    lexer.tokens
}

/// The text with blanks in the place of each match, so that all else keeps its position.
fn blanked<'t>(text: &'t str, pattern: &regex::Regex) -> std::borrow::Cow<'t, str> {
    pattern.replace_all(text, |found: &Captures| " ".repeat(found[0].len()))
}

impl FortranLexer {
    fn token_of(&self, kind: TokenKind, found: Match) -> Token {
        let bytes = self.line_start + found.start()..self.line_start + found.end();
        Token::new(kind, found.as_str().trim(), self.dialect, Gap::Space).at(bytes)
    }

    fn end_line(&mut self) {
        if let Some(last) = self
            .tokens
            .last()
            .filter(|last| last.kind != TokenKind::Break)
        {
            self.tokens.push(last.break_after());
        }
    }

    fn read_preprocessor_line(&mut self, line: &str) {
        // A condition in the middle of a directive chooses between clauses, and we see them all.
        let is_in_directive = self.statement.sentinel.is_some() && self.statement.goes_on;
        if is_in_directive && regex!(r"^\s*#\s*(?:if|el|endif)").is_match(line) {
            return;
        }
        self.finish_statement();

        let line = blanked(line, regex!(r"/\*.*?\*/"));
        let indent = line.len() - line.trim_start().len();
        let opening = lex_c::line_opening(&line[indent..], self.line_start + indent, self.dialect);
        let end = opening
            .last()
            .map_or(self.line_start, |last| last.bytes.end);

        self.tokens.extend(opening);
        self.statement.push(&line[end - self.line_start..], end);
        let words = std::mem::take(&mut self.statement).cut(self.dialect);
        self.tokens.extend(words);
        self.end_line();
    }

    fn read_free(&mut self, line: &str) {
        let opening =
            regex!(r"(?i)^\s*(?:(?<sentinel>!\$(?:omp|acc))\b|!\$\s)?\s*(?<ampersand>&)?");
        let found = opening.captures(line).expect("it may be empty");
        let start = found.get_match().end();
        let rest = &line[start..];
        if self.statement.quote.is_none() && (rest.is_empty() || rest.starts_with('!')) {
            return;
        }

        if !self.statement.goes_on {
            self.start_statement(&found);
        } else if self.statement.quote.is_none() {
            // After `&` with no blank on either side, a word goes on.
            let ends_in_word = self.statement.text.ends_with(char::is_alphanumeric);
            let joins = found.name("ampersand").is_some()
                && ends_in_word
                && rest.starts_with(char::is_alphanumeric);
            if !joins {
                self.statement.push("\n", self.line_start);
            }
        }

        let code = self.statement.without_comment(rest).trim_end();
        self.statement.goes_on = code.ends_with('&');
        self.statement
            .push(code.trim_end_matches('&'), self.line_start + start);
    }

    fn read_fixed(&mut self, line: &str) {
        let opening = regex!(
            r"(?ix)^(?: \ *(?<sentinel>!\$(?:omp|acc)|^[c*]\$(?:omp|acc)) | [!c*]\$\ {3} | (?<label>[\ \d]{5}) ) (?<mark>.)
            | ^(?<tabbed>[\ \d]{0,4})\t(?<digit>[1-9])?"
        );
        let Some(found) = opening.captures(line) else {
            // Compilers take such lines as `include` from any column.
            if !line.starts_with(['c', 'C', 'd', 'D', '*']) {
                self.read_free(line);
            }
            return;
        };
        let is_comment = line.trim_start().starts_with('!')
            && line.starts_with(' ')
            && line.find('!') != Some(5);
        if (is_comment && found.name("sentinel").is_none()) || line.trim().is_empty() {
            return;
        }

        let is_marked = found
            .name("mark")
            .is_some_and(|mark| !matches!(mark.as_str(), " " | "0" | "\t"));
        if !is_marked && found.name("digit").is_none() {
            self.start_statement(&found);
            if let Some(label) = found.name("label").or(found.name("tabbed")) {
                self.statement
                    .push(&format!("{} ", label.as_str()), self.line_start);
            }
        } else if self.statement.quote.is_none() {
            self.statement.push("\n", self.line_start);
        }

        let start = found.get_match().end();
        let mut end = line.len();
        if regex!(r"^.{72}[A-Z\d ]{3,7}\d$").is_match(line) {
            end = line.floor_char_boundary(LAST_COLUMN).max(start);
        }
        let code = self.statement.without_comment(&line[start..end]);
        self.statement.push(code, self.line_start + start);
    }

    fn start_statement(&mut self, opening: &Captures) {
        self.finish_statement();
        self.statement.sentinel = opening
            .name("sentinel")
            .map(|found| self.token_of(TokenKind::Sentinel, found));
        self.statement.push(" ", self.line_start);
    }

    fn finish_statement(&mut self) {
        let mut statement = std::mem::take(&mut self.statement);
        self.tokens.extend(statement.sentinel.take());

        for token in statement.cut(self.dialect) {
            if &*token.key != ";" {
                self.tokens.push(token);
            } else if self
                .tokens
                .last()
                .is_some_and(|last| last.kind != TokenKind::Break)
            {
                self.tokens
                    .push(Token::line_break(self.dialect).at(token.bytes));
            }
        }
        self.end_line();
    }
}

impl Statement {
    /// `origin` is where the text starts in the file.
    fn push(&mut self, text: &str, origin: usize) {
        self.text += text;
        self.origins.extend(origin..origin + text.len());
    }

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

    fn cut(&self, dialect: Dialect) -> Vec<Token> {
        let pattern = regex!(
            r#"(?ix) (?:"[^"]*")+ | (?:'[^']*')+
            | \d+\.[edq][+-]?\d+ | \d+\.(?-u:\B) | (?:\d+\.\d+|\d+\._|\d+|\.\d+)(?:[edq][+-]?\d+)?
            | \.[a-z]+\. | [\w$]+
            | :: | => | \*\* | // | [=/<>]=
            | \S"#
        );

        let mut tokens = Vec::new();
        let mut done = 0;
        while let Some(found) = pattern.find_at(&self.text, done) {
            let blanks = &self.text[done..found.start()];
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
            done = found.start() + piece.len();
            let bytes = self.origins[found.start()]..self.origins[done - 1] + 1;
            tokens.push(Token::new(kind_of(piece), piece, dialect, gap).at(bytes));
        }
        tokens
    }
}

fn kind_of(piece: &str) -> TokenKind {
    let is_truth_value =
        piece.eq_ignore_ascii_case(".true.") || piece.eq_ignore_ascii_case(".false.");
    let is_number = piece
        .trim_start_matches('.')
        .starts_with(|first: char| first.is_ascii_digit());

    if piece.len() > 1 && piece.starts_with(['"', '\'']) {
        TokenKind::Text
    } else if is_number || is_truth_value {
        TokenKind::Number
    } else if piece.starts_with(|first: char| first.is_alphabetic() || first == '_') {
        TokenKind::Word
    } else {
        TokenKind::Sign
    }
}
