use std::fmt;

/// Every mistake in a config, each with its key and where that was set.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct ConfigError(pub(crate) Vec<String>);

impl ConfigError {
    /// In words, as the mistakes of `whole`, such as "the definition".
    pub fn of(&self, whole: &str) -> String {
        match &self.0[..] {
            [mistake] => mistake.clone(),
            all => format!("{whole} has {} mistakes:\n  {}", all.len(), all.join("\n  ")),
        }
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.of("the config"))
    }
}

/// What is wrong with one value or file. For a value, it completes a sentence that starts with the
/// key, as in "must be a number".
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Problem(pub(crate) String);

impl From<String> for Problem {
    fn from(words: String) -> Self {
        Self(words)
    }
}

impl From<&str> for Problem {
    fn from(words: &str) -> Self {
        Self(words.into())
    }
}

impl From<Problem> for ConfigError {
    fn from(problem: Problem) -> Self {
        Self(vec![problem.0])
    }
}
