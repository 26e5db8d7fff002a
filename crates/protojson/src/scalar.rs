//! Single values between JSON and the wire.

use std::borrow::Cow;

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, STANDARD_NO_PAD},
};
use matchwright_model::json::EXACT_INTEGERS;
use prost_reflect::{EnumDescriptor, Kind};
use serde_json::Value;

use crate::{document::Json, error::JsonError, wire::Wire};

pub(crate) fn integer<T: TryFrom<i128>>(json: Json<'_>) -> Result<T, JsonError> {
    let exact = |n: f64| (n.fract() == 0.0 && n.abs() <= EXACT_INTEGERS).then_some(n as i128);
    let number = match json.as_str() {
        Some(text) => text.parse().ok().or_else(|| exact(text.parse().ok()?)),
        None => json.as_number().and_then(|it| it.as_i128().or_else(|| exact(it.as_f64()?))),
    };
    number.and_then(|number| number.try_into().ok()).ok_or_else(|| {
        let sign = if T::try_from(-1).is_ok() { "" } else { " from 0 up" };
        JsonError::expected(&format!("a {}-bit whole number{sign}", 8 * size_of::<T>()), json)
    })
}

pub(crate) fn double(json: Json<'_>) -> Result<f64, JsonError> {
    let number = match json.as_str() {
        Some("NaN") => Some(f64::NAN),
        Some("Infinity") => Some(f64::INFINITY),
        Some("-Infinity") => Some(f64::NEG_INFINITY),
        Some(text) => text.parse().ok().filter(|number: &f64| number.is_finite()),
        None => json.as_number().and_then(|number| number.as_f64()),
    };
    number.ok_or_else(|| JsonError::expected("a number", json))
}

pub(crate) fn float(json: Json<'_>) -> Result<f32, JsonError> {
    let wide = double(json)?;
    if wide.is_finite() && (wide as f32).is_infinite() {
        return Err(JsonError::expected("a number that fits a 32-bit float", json));
    }
    Ok(wide as f32)
}

pub(crate) fn string(json: Json<'_>) -> Result<&str, JsonError> {
    json.as_str().ok_or_else(|| JsonError::expected("text in quotes", json))
}

/// Standard or URL-safe base64, padded or not.
pub(crate) fn bytes(json: Json<'_>) -> Result<Vec<u8>, JsonError> {
    let standard = |text: &str| text.trim_end_matches('=').replace('-', "+").replace('_', "/");
    let decoded = json.as_str().and_then(|text| STANDARD_NO_PAD.decode(standard(text)).ok());
    decoded.ok_or_else(|| JsonError::expected("base64 text", json))
}

pub(crate) fn enum_number(choices: &EnumDescriptor, json: Json<'_>) -> Result<i32, JsonError> {
    let number = match json.as_str() {
        Some(name) => choices.get_value_by_name(name).map(|choice| choice.number()),
        None if json.is_null() && choices.full_name() == "google.protobuf.NullValue" => Some(0),
        None => integer(json).ok(),
    };
    number.ok_or_else(|| {
        let names: Vec<_> = choices.values().map(|choice| choice.name().to_owned()).collect();
        JsonError::expected(&format!("one of {}", names.join(", ")), json)
    })
}

/// Whole numbers lose their `.0`, so that clients with integer fields can read them.
fn print_double(number: f64) -> Value {
    match number {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if number.is_nan() => "NaN".into(),
        _ if (number as i64 as f64).to_bits() == number.to_bits()
            && number.abs() <= EXACT_INTEGERS =>
        {
            (number as i64).into()
        }
        _ => number.into(),
    }
}

pub(crate) fn print_bytes(bytes: &[u8]) -> Value {
    STANDARD.encode(bytes).into()
}

/// Writes one value of any kind but a message.
pub(crate) fn print(kind: &Kind, wire: Wire<'_>, out: &mut Vec<u8>) -> Result<(), JsonError> {
    let json = match (kind, wire) {
        (Kind::String, _) => {
            return serde_json::to_writer(out, text(wire)?).map_err(JsonError::new);
        }
        (Kind::Bytes, Wire::Bytes(bytes)) => print_bytes(bytes),
        (Kind::Bool, Wire::Varint(bits)) => (bits != 0).into(),
        (Kind::Double, Wire::Fixed64(bits)) => print_double(f64::from_bits(bits)),
        // Through its shortest spelling: widened, 0.1 would gain digits.
        (Kind::Float, Wire::Fixed32(bits)) => {
            print_double(f32::from_bits(bits).to_string().parse().unwrap_or(f64::NAN))
        }
        (Kind::Enum(choices), Wire::Varint(bits)) => enum_name(choices, bits as i32),
        (Kind::Int64 | Kind::Uint64 | Kind::Sint64 | Kind::Fixed64 | Kind::Sfixed64, _) => {
            whole(kind, wire)?.to_string().into()
        }
        _ => (whole(kind, wire)? as i64).into(),
    };
    serde_json::to_writer(out, &json).map_err(JsonError::new)
}

fn enum_name(choices: &EnumDescriptor, number: i32) -> Value {
    match choices.get_value(number) {
        _ if choices.full_name() == "google.protobuf.NullValue" => Value::Null,
        Some(choice) => choice.name().into(),
        None => number.into(),
    }
}

fn whole(kind: &Kind, wire: Wire<'_>) -> Result<i128, JsonError> {
    let unzigzag = |bits: u64| (bits >> 1) as i64 ^ -((bits & 1) as i64);
    Ok(match (kind, wire) {
        (Kind::Int32, Wire::Varint(bits)) => (bits as i32).into(),
        (Kind::Uint32, Wire::Varint(bits)) => (bits as u32).into(),
        (Kind::Sint32, Wire::Varint(bits)) => unzigzag((bits as u32).into()).into(),
        (Kind::Sint64, Wire::Varint(bits)) => unzigzag(bits).into(),
        (Kind::Fixed32, Wire::Fixed32(bits)) => bits.into(),
        (Kind::Sfixed32, Wire::Fixed32(bits)) => (bits as i32).into(),
        (Kind::Uint64, Wire::Varint(bits)) | (Kind::Fixed64, Wire::Fixed64(bits)) => bits.into(),
        (Kind::Int64, Wire::Varint(bits)) | (Kind::Sfixed64, Wire::Fixed64(bits)) => {
            (bits as i64).into()
        }
        _ => return Err(mistyped()),
    })
}

fn text(wire: Wire<'_>) -> Result<&str, JsonError> {
    let Wire::Bytes(bytes) = wire else { return Err(mistyped()) };
    str::from_utf8(bytes).map_err(JsonError::new)
}

pub(crate) fn mistyped() -> JsonError {
    JsonError::new("is encoded as another type than it has")
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MapKey<'a> {
    Flag(bool),
    Whole(i128),
    Text(&'a str),
}

pub(crate) fn map_key<'a>(kind: &Kind, wire: Wire<'a>) -> Result<MapKey<'a>, JsonError> {
    match (kind, wire) {
        (Kind::String, _) => text(wire).map(MapKey::Text),
        (Kind::Bool, Wire::Varint(bits)) => Ok(MapKey::Flag(bits != 0)),
        _ => whole(kind, wire).map(MapKey::Whole),
    }
}

impl<'a> MapKey<'a> {
    pub(crate) fn text(self) -> Cow<'a, str> {
        match self {
            Self::Flag(flag) => flag.to_string().into(),
            Self::Whole(number) => number.to_string().into(),
            Self::Text(text) => text.into(),
        }
    }
}
