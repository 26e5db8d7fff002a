//! The values that a sweep tries, as in `queue.tick=1s,2s` or `params.window.max=200..800:100`.

use std::str::FromStr;

/// One for each letter that marks a point.
const MAX_VALUES: usize = 26;

#[derive(Debug, Clone, PartialEq)]
pub struct Variation {
    pub(super) key: String,
    pub(super) values: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum VariationError {
    #[error("give KEY=VALUES, as in queue.tick=1s,2s")]
    NoValues,
    #[error(
        "a range is FROM..TO:STEP and goes up, as in 200..800:100; list other values with commas"
    )]
    Range,
    #[error("every value runs under the same seeds; give --seeds")]
    Seed,
    #[error("one of the values is empty")]
    EmptyValue,
    #[error("give 2 to {MAX_VALUES} values, with commas between them")]
    Count,
}

impl Variation {
    /// `KEY=VALUE` for each value.
    pub fn settings(&self) -> impl Iterator<Item = String> {
        self.values.iter().map(|value| format!("{}={value}", self.key))
    }
}

impl FromStr for Variation {
    type Err = VariationError;

    fn from_str(text: &str) -> Result<Self, VariationError> {
        let (key, values) = text.split_once('=').ok_or(VariationError::NoValues)?;
        let range = values.split_once("..").filter(|(from, _)| from.trim().parse::<f64>().is_ok());
        let values = match range {
            Some((from, rest)) => steps(from, rest).ok_or(VariationError::Range)?,
            None => split(values),
        };
        match values.len() {
            _ if key.trim() == "seed" => Err(VariationError::Seed),
            _ if values.iter().any(String::is_empty) => Err(VariationError::EmptyValue),
            2..=MAX_VALUES => Ok(Self { key: key.trim().into(), values }),
            _ => Err(VariationError::Count),
        }
    }
}

/// A range's values. It stops at one more than `MAX_VALUES`, which is enough to refuse it.
fn steps(from: &str, rest: &str) -> Option<Vec<String>> {
    let (to, step) = rest.split_once(':')?;
    let [from, to, step] = [from, to, step].map(|text| text.trim().parse::<f64>().ok());
    let (from, to, step) = (from?, to?, step.filter(|&step| step > 0.0)?);
    let values = (0..=MAX_VALUES).map(|n| ((from + step * n as f64) * 1e9).round() / 1e9 + 0.0);
    (from < to).then(|| values.take_while(|&value| value <= to).map(|it| it.to_string()).collect())
}

/// Splits at each comma outside brackets and quotes, so that a value may be a list or a table.
fn split(values: &str) -> Vec<String> {
    let (mut depth, mut is_quoted) = (0, false);
    let parts = values.split(|character| {
        match character {
            '"' => is_quoted = !is_quoted,
            '[' | '{' if !is_quoted => depth += 1,
            ']' | '}' if !is_quoted => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0 && !is_quoted
    });
    parts.map(|part| part.trim().into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzz_variations() {
        let samples = ["a.b=1s, 2s", "a=0..0.3:0.1", r#"a=[],[["x,]", "y"]]"#];
        matchwright_testkit::fuzz_text(1_000, &samples, |text| text.parse::<Variation>().is_ok());
    }

    #[test]
    fn values_are_a_list_or_a_range() {
        let values = |text: &str| text.parse::<Variation>().map(|it| it.values.join(" | "));
        assert_eq!(values("a.b=1s, 2s").unwrap(), "1s | 2s");
        assert_eq!(values("a=0..0.3:0.1").unwrap(), "0 | 0.1 | 0.2 | 0.3");
        assert_eq!(values(r#"a=[],[["x,]", "y"]]"#).unwrap(), r#"[] | [["x,]", "y"]]"#);
        assert_eq!(values("a=../old.wasm,new.wasm").unwrap(), "../old.wasm | new.wasm");
        for wrong in ["a", "a=1", "a=1,,2", "a=1..5", "a=5..1:1", "a=0..1e9:1", "a=0..1:0"] {
            assert!(values(wrong).is_err(), "{wrong}");
        }
    }
}
