//! A run's log: the lines that it logs, and what it prints.

use matchwright_model::printable;

use crate::{RunError, error::message};

/// How Go says why it dies. A trace of many lines follows.
const LAST_WORDS: [&str; 2] = ["panic: ", "fatal error: "];

pub(crate) struct Log {
    lines: Vec<String>,
    bytes: usize,
    limit: usize,
    /// Of standard output and standard error.
    unfinished: [Vec<u8>; 2],
    /// The line of standard error that would best explain a crash.
    last_words: Option<String>,
}

impl Log {
    pub(crate) fn new(limit: usize) -> Self {
        Self {
            lines: Vec::new(),
            bytes: 0,
            limit,
            unfinished: Default::default(),
            last_words: None,
        }
    }

    pub(crate) fn line(&mut self, line: &str) -> Result<(), RunError> {
        // The line's end counts, so that empty lines are not free.
        self.spend(line.len() + 1)?;
        self.lines.push(printable(line).into_owned());
        Ok(())
    }

    pub(crate) fn write(&mut self, is_error: bool, bytes: &[u8]) -> Result<(), RunError> {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.spend(piece.len())?;
            let text = piece.strip_suffix(b"\n");
            self.unfinished[usize::from(is_error)].extend(text.unwrap_or(piece));
            if text.is_some() {
                self.end_line(is_error);
            }
        }
        Ok(())
    }

    /// The lines, and the module's last words.
    pub(crate) fn finish(mut self) -> (Vec<String>, Option<String>) {
        for is_error in [false, true] {
            if !self.unfinished[usize::from(is_error)].is_empty() {
                self.end_line(is_error);
            }
        }
        (self.lines, self.last_words.as_deref().map(message))
    }

    fn spend(&mut self, bytes: usize) -> Result<(), RunError> {
        self.bytes += bytes;
        if self.bytes > self.limit { Err(RunError::Log { limit: self.limit }) } else { Ok(()) }
    }

    fn end_line(&mut self, is_error: bool) {
        let bytes = std::mem::take(&mut self.unfinished[usize::from(is_error)]);
        let line = String::from_utf8_lossy(&bytes);
        self.lines.push(printable(&line).into_owned());

        let is_final = |line: &str| LAST_WORDS.iter().any(|start| line.starts_with(start));
        let is_in_trace = self.last_words.as_deref().is_some_and(is_final) && !is_final(&line);
        if is_error && !line.is_empty() && !is_in_trace {
            self.last_words = Some(line.into_owned());
        }
    }
}
