use matchwright_model::Invalid;

use crate::document::{Json, Node};

/// What is wrong with a message, and the path of the field where it is.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{path}{}{problem}", if path.is_empty() { "" } else { ": " })]
pub struct JsonError {
    path: String,
    problem: String,
}

impl JsonError {
    pub fn new(problem: impl ToString) -> Self {
        Self { path: String::new(), problem: problem.to_string() }
    }

    pub(crate) fn expected(wanted: &str, found: Json<'_>) -> Self {
        let found = match (found.node(), found.as_str()) {
            (_, Some(text)) => Invalid::quote(text),
            (Node::List(_), _) => "a list".into(),
            (Node::Object(_), _) => "an object".into(),
            _ => found.to_value().to_string(),
        };
        Self::new(format!("must be {wanted}, not {found}"))
    }

    pub fn in_field(self, name: &str) -> Self {
        let plain = (1..=64).contains(&name.len())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '@'));
        if plain { self.within(name) } else { self.in_entry(name) }
    }

    pub(crate) fn in_entry(self, key: &str) -> Self {
        self.within(&format!("[{}]", Invalid::quote(key)))
    }

    pub(crate) fn in_item(self, place: usize) -> Self {
        self.within(&format!("[{place}]"))
    }

    fn within(self, parent: &str) -> Self {
        let dot = if self.path.is_empty() || self.path.starts_with('[') { "" } else { "." };
        Self { path: format!("{parent}{dot}{}", self.path), ..self }
    }
}
