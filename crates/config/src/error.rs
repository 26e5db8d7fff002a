use std::fmt;

/// Every mistake in a config, each with its key and where that was set.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct ConfigError(pub(crate) Vec<String>);

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [mistake] = &self.0[..] {
            return f.write_str(mistake);
        }
        write!(f, "the config has {} mistakes:", self.0.len())?;
        self.0.iter().try_for_each(|mistake| write!(f, "\n  {mistake}"))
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
