//! Between JSON and `google.protobuf.Struct`.

use prost_types::{ListValue, NullValue, Struct, value::Kind};
use serde_json::{Map, Value};

/// Every whole number up to here has its own `f64`.
pub const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

/// A `Struct` as JSON. Whole numbers become integers, so that they fit integer parameters.
pub fn from_struct(object: &Struct) -> Value {
    object.fields.iter().map(|(name, value)| (name.clone(), from_value(value))).collect()
}

/// A `Struct`'s value as JSON.
pub fn from_value(value: &prost_types::Value) -> Value {
    match &value.kind {
        None | Some(Kind::NullValue(_)) => Value::Null,
        Some(Kind::BoolValue(flag)) => (*flag).into(),
        Some(Kind::NumberValue(n)) if n.fract() == 0.0 && n.abs() <= EXACT_INTEGERS => {
            (*n as i64).into()
        }
        Some(Kind::NumberValue(n)) if n.is_finite() => (*n).into(),
        Some(Kind::NumberValue(n)) => non_finite_name(*n).into(),
        Some(Kind::StringValue(text)) => text.as_str().into(),
        Some(Kind::ListValue(list)) => list.values.iter().map(from_value).collect(),
        Some(Kind::StructValue(object)) => from_struct(object),
    }
}

/// A JSON object as a `Struct`.
pub fn to_struct(object: &Map<String, Value>) -> Struct {
    Struct { fields: object.iter().map(|(name, value)| (name.clone(), to_value(value))).collect() }
}

/// A JSON value as a `Struct` holds it.
pub fn to_value(value: &Value) -> prost_types::Value {
    match value {
        Value::Null => Kind::NullValue(NullValue::NullValue.into()).into(),
        Value::Bool(flag) => (*flag).into(),
        Value::Number(n) => number(n.as_f64().unwrap_or(f64::NAN)),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => {
            Kind::ListValue(ListValue { values: items.iter().map(to_value).collect() }).into()
        }
        Value::Object(object) => Kind::StructValue(to_struct(object)).into(),
    }
}

/// A number for a `Struct`, which may hold only finite ones: the others travel by name.
pub fn number(number: f64) -> prost_types::Value {
    if number.is_finite() { number.into() } else { non_finite_name(number).into() }
}

fn non_finite_name(number: f64) -> &'static str {
    match number {
        f64::INFINITY => "Infinity",
        f64::NEG_INFINITY => "-Infinity",
        _ => "NaN",
    }
}
