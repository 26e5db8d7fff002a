//! From JSON to a module's parameters, exactly as in the sandbox.
//!
//! The JSON is first held against the type's schema, so an unknown name, a wrong type, a wrong
//! choice or a number outside `#[schemars(range(..))]` is refused with its path. A name that the
//! schema does not show, such as a `#[serde(alias)]`, counts as unknown.

mod check;
mod seconds;
#[cfg(test)]
mod tests;

use schemars::{JsonSchema, generate::SchemaSettings};
pub use seconds::Seconds;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Evaluator, MatchFunction, Result};

/// Reads and validates a match function's parameters.
pub(crate) fn for_function<F: MatchFunction>(json: &str) -> Result<F, String> {
    let preset = |given: &Value| F::check_given(given).map(|()| F::preset(given));
    validated(parse(json, preset)?, F::validate)
}

/// Reads and validates an evaluator's parameters.
pub(crate) fn for_evaluator<E: Evaluator>(json: &str) -> Result<E, String> {
    validated(parse(json, |_| Ok(None))?, E::validate)
}

/// The parameters' JSON Schema. Doc comments become its descriptions.
pub fn schema<P: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::draft2020_12();
    settings.inline_subschemas = true;
    settings.into_generator().into_root_schema_for::<P>().to_value()
}

fn parse<P: DeserializeOwned + JsonSchema>(
    json: &str,
    preset: impl Fn(&Value) -> Result<Option<Value>>,
) -> Result<P, String> {
    let mut given = checked(json, schema::<P>)?;
    if let Some(preset) = preset(&given).map_err(|error| error.to_string())? {
        lay_under(&mut given, preset);
    }
    serde_path_to_error::deserialize(&given).or_else(|error| {
        // A unit struct, for a module without parameters, is read from null.
        P::deserialize(&Value::Null).map_err(|_| describe(&error))
    })
}

fn lay_under(given: &mut Value, preset: Value) {
    let (Value::Object(given), Value::Object(preset)) = (given, preset) else { return };
    for (name, value) in preset {
        match given.get_mut(&name) {
            Some(own) => lay_under(own, value),
            None => _ = given.insert(name, value),
        }
    }
}

fn validated<P>(parameters: P, validate: fn(&P) -> Result) -> Result<P, String> {
    validate(&parameters).map_err(|error| error.to_string())?;
    Ok(parameters)
}

fn checked(json: &str, schema: fn() -> Value) -> Result<Value, String> {
    let given: Value = serde_json::from_str(json)
        .map_err(|error| format!("the parameters are not JSON: {error}"))?;
    match given.as_object() {
        None => return Err("the parameters must be an object of names and values".into()),
        Some(names) if names.is_empty() => {}
        Some(_) => check::against(&schema(), &given)?,
    }
    Ok(given)
}

fn describe(error: &serde_path_to_error::Error<serde_json::Error>) -> String {
    match error.path().iter().next() {
        Some(_) => format!("{}: {}", error.path(), error.inner()),
        None => error.inner().to_string(),
    }
}
