//! The words and marks of expressions, statements and the targets of expansions.

use super::node::quoted;

/// How deep an expression or a statement may be nested.
const DEEPEST: usize = 32;
const MARKS: [char; 5] = ['[', ']', '(', ')', ','];

/// What is wrong with a text, without where that text is.
pub(super) type Scanned<T> = Result<T, String>;

pub(super) struct Scanner<'a> {
    whole: &'a str,
    rest: &'a str,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { whole: text, rest: text.trim_start() }
    }

    /// Passes over `word` if that comes next.
    pub(super) fn takes(&mut self, word: &str) -> bool {
        let after = self.rest.strip_prefix(word);
        self.rest = after.map_or(self.rest, str::trim_start);
        after.is_some()
    }

    pub(super) fn expect(&mut self, word: &str) -> Scanned<()> {
        if self.takes(word) { Ok(()) } else { Err(self.lacks(&quoted(word))) }
    }

    /// All up to the next mark.
    pub(super) fn name(&mut self, wanted: &str) -> Scanned<&'a str> {
        let (name, rest) = self.rest.split_at(self.rest.find(MARKS).unwrap_or(self.rest.len()));
        if name.is_empty() {
            return Err(self.lacks(wanted));
        }
        self.rest = rest;
        Ok(name.trim_end())
    }

    /// Names with commas between them, and the `]` after them.
    pub(super) fn names(&mut self, wanted: &str) -> Scanned<Vec<&'a str>> {
        let mut names = vec![self.name(wanted)?];
        while self.takes(",") {
            names.push(self.name(wanted)?);
        }
        self.expect("]").map(|()| names)
    }

    pub(super) fn end(&self) -> Scanned<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(self.lacks("nothing more")) }
    }

    pub(super) fn check_depth(depth: usize) -> Scanned<()> {
        match depth {
            ..=DEEPEST => Ok(()),
            _ => Err(format!("is nested deeper than {DEEPEST}; simplify it")),
        }
    }

    pub(super) fn lacks(&self, wanted: &str) -> String {
        let place = match self.rest {
            "" => "at the end".into(),
            rest => format!("at {}", quoted(rest)),
        };
        format!("in {}, expected {wanted} {place}", quoted(self.whole))
    }
}
