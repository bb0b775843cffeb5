//! Works out the condition of an `#if`, as far as its macros are known.

use super::{Token, TokenKind};

/// A condition that nests deeper than this is taken to be unknown.
const DEEPEST: usize = 50;

/// The binary operators, from those that bind least to those that bind most.
const OPERATORS: [&[&str]; 4] = [&["||"], &["&&"], &["==", "!="], &["<", ">", "<=", ">="]];

/// What is known of a name at some line of a file.
#[derive(Clone, Copy, PartialEq)]
pub enum MacroState {
    Undefined,
    /// With its value, if that is a plain number.
    Defined(Option<i64>),
    Unknown,
}

/// None if the condition depends on something unknown, or has an operator that we do not work out.
pub fn holds(condition: &[Token], state_of: &mut dyn FnMut(&str) -> MacroState) -> Option<bool> {
    let mut reader = ConditionReader {
        rest: condition,
        state_of,
        depth: 0,
        is_understood: true,
    };
    let value = reader.binary(0);

    let is_whole = reader.is_understood && reader.rest.is_empty();
    value.filter(|_| is_whole).map(|value| value != 0)
}

/// Such as `201811` or `1L`.
pub fn number_in(text: &str) -> Option<i64> {
    text.trim_end_matches(['u', 'U', 'l', 'L']).parse().ok()
}

/// Its methods return None for a value that is not known.
struct ConditionReader<'a> {
    rest: &'a [Token],
    state_of: &'a mut dyn FnMut(&str) -> MacroState,
    depth: usize,
    is_understood: bool,
}

impl<'a> ConditionReader<'a> {
    fn binary(&mut self, level: usize) -> Option<i64> {
        let Some(operators) = OPERATORS.get(level) else {
            return self.operand();
        };

        let mut value = self.binary(level + 1);
        while let Some(operator) = operators.iter().find(|operator| self.take_sign(operator)) {
            let right = self.binary(level + 1);
            value = apply(operator, value, right).map(i64::from);
        }
        value
    }

    fn operand(&mut self) -> Option<i64> {
        let Some(token) = self.take().filter(|_| self.depth < DEEPEST) else {
            self.is_understood = false;
            return None;
        };

        self.depth += 1;
        let value = match &*token.text {
            "!" => self.operand().map(|value| i64::from(value == 0)),
            "(" => {
                let value = self.binary(0);
                self.is_understood &= self.take_sign(")");
                value
            }
            "defined" => self.is_defined().map(i64::from),
            "true" => Some(1),
            text if token.kind == TokenKind::Word => match (self.state_of)(text) {
                MacroState::Undefined => Some(0),
                MacroState::Defined(value) => value,
                MacroState::Unknown => None,
            },
            text => number_in(text),
        };
        self.depth -= 1;
        value
    }

    fn is_defined(&mut self) -> Option<bool> {
        let has_brackets = self.take_sign("(");
        let name = self.take()?;
        if has_brackets {
            self.is_understood &= self.take_sign(")");
        }

        match (self.state_of)(&name.text) {
            MacroState::Undefined => Some(false),
            MacroState::Defined(_) => Some(true),
            MacroState::Unknown => None,
        }
    }

    fn take(&mut self) -> Option<&'a Token> {
        self.rest.split_off_first()
    }

    fn take_sign(&mut self, sign: &str) -> bool {
        let is_next = self.rest.first().is_some_and(|next| &*next.text == sign);
        is_next && self.take().is_some()
    }
}

fn apply(operator: &str, left: Option<i64>, right: Option<i64>) -> Option<bool> {
    // One known side may decide these two.
    let truths = [left, right].map(|value| value.map(|value| value != 0));
    match operator {
        "||" if truths.contains(&Some(true)) => return Some(true),
        "&&" if truths.contains(&Some(false)) => return Some(false),
        _ => {}
    }

    let (left, right) = (left?, right?);
    Some(match operator {
        "||" => false,
        "&&" => true,
        "==" => left == right,
        "!=" => left != right,
        "<" => left < right,
        ">" => left > right,
        "<=" => left <= right,
        _ => left >= right,
    })
}
