/// A mistake in a caller's input, with the path of the field that holds it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {problem}")]
pub struct Invalid {
    field: String,
    problem: String,
}

impl Invalid {
    pub fn new(field: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { field: field.into(), problem: problem.into() }
    }

    /// The same mistake, seen from the message that holds this one in `parent`.
    #[must_use]
    pub fn within(self, parent: &str) -> Self {
        let dot = if self.field.starts_with('[') { "" } else { "." };
        Self { field: format!("{parent}{dot}{}", self.field), ..self }
    }

    /// Quotes a caller's text for a message: escaped, and cut short so that it cannot flood one.
    pub fn quote(text: &str) -> String {
        const SHOWN: usize = 64;
        match text.char_indices().nth(SHOWN) {
            Some((end, _)) => format!("{:?}...", &text[..end]),
            None => format!("{text:?}"),
        }
    }

    /// The path of one entry of a map, ready for [`Self::within`].
    pub fn key(name: &str) -> String {
        format!("[{}]", Self::quote(name))
    }
}
