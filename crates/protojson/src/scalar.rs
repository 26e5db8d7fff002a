//! Single values between JSON and the wire.

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, STANDARD_NO_PAD},
};
use matchwright_model::json::EXACT_INTEGERS;
use prost::encoding::{WireType, encode_key, encode_varint};
use prost_reflect::EnumDescriptor;
use serde_json::Value;

use crate::error::JsonError;

/// One value as protobuf carries it.
pub(crate) enum Wire {
    Varint(u64),
    Fixed32(u32),
    Fixed64(u64),
    Bytes(Vec<u8>),
    Group(Vec<u8>),
}

impl Wire {
    pub(crate) fn zigzag(number: i64) -> Self {
        Self::Varint(((number << 1) ^ (number >> 63)) as u64)
    }

    pub(crate) fn is_default(&self) -> bool {
        match self {
            Self::Varint(bits) | Self::Fixed64(bits) => *bits == 0,
            Self::Fixed32(bits) => *bits == 0,
            Self::Bytes(bytes) | Self::Group(bytes) => bytes.is_empty(),
        }
    }

    pub(crate) fn write_field(&self, number: u32, out: &mut Vec<u8>) {
        let wire_type = match self {
            Self::Varint(_) => WireType::Varint,
            Self::Fixed32(_) => WireType::ThirtyTwoBit,
            Self::Fixed64(_) => WireType::SixtyFourBit,
            Self::Bytes(_) => WireType::LengthDelimited,
            Self::Group(_) => WireType::StartGroup,
        };
        encode_key(number, wire_type, out);
        self.write(out);
        if let Self::Group(_) = self {
            encode_key(number, WireType::EndGroup, out);
        }
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Varint(bits) => encode_varint(*bits, out),
            Self::Fixed32(bits) => out.extend(bits.to_le_bytes()),
            Self::Fixed64(bits) => out.extend(bits.to_le_bytes()),
            Self::Bytes(bytes) => {
                encode_varint(bytes.len() as u64, out);
                out.extend(bytes);
            }
            Self::Group(bytes) => out.extend(bytes),
        }
    }
}

pub(crate) fn integer<T: TryFrom<i128>>(json: &Value) -> Result<T, JsonError> {
    let exact = |n: f64| (n.fract() == 0.0 && n.abs() <= EXACT_INTEGERS).then_some(n as i128);
    let number = match json {
        Value::Number(number) => number.as_i128().or_else(|| exact(number.as_f64()?)),
        Value::String(text) => text.parse().ok().or_else(|| exact(text.parse().ok()?)),
        _ => None,
    };
    number.and_then(|number| number.try_into().ok()).ok_or_else(|| {
        let sign = if T::try_from(-1).is_ok() { "" } else { " from 0 up" };
        JsonError::expected(&format!("a {}-bit whole number{sign}", 8 * size_of::<T>()), json)
    })
}

pub(crate) fn double(json: &Value) -> Result<f64, JsonError> {
    let number = match json.as_str() {
        Some("NaN") => Some(f64::NAN),
        Some("Infinity") => Some(f64::INFINITY),
        Some("-Infinity") => Some(f64::NEG_INFINITY),
        Some(text) => text.parse().ok().filter(|number: &f64| number.is_finite()),
        None => json.as_f64(),
    };
    number.ok_or_else(|| JsonError::expected("a number", json))
}

pub(crate) fn float(json: &Value) -> Result<f32, JsonError> {
    let wide = double(json)?;
    if wide.is_finite() && (wide as f32).is_infinite() {
        return Err(JsonError::expected("a number that fits a 32-bit float", json));
    }
    Ok(wide as f32)
}

pub(crate) fn string(json: &Value) -> Result<&str, JsonError> {
    json.as_str().ok_or_else(|| JsonError::expected("text in quotes", json))
}

/// Standard or URL-safe base64, padded or not.
pub(crate) fn bytes(json: &Value) -> Result<Vec<u8>, JsonError> {
    let standard = |text: &str| text.trim_end_matches('=').replace('-', "+").replace('_', "/");
    let decoded = json.as_str().and_then(|text| STANDARD_NO_PAD.decode(standard(text)).ok());
    decoded.ok_or_else(|| JsonError::expected("base64 text", json))
}

pub(crate) fn enum_number(choices: &EnumDescriptor, json: &Value) -> Result<i32, JsonError> {
    let number = match json {
        Value::String(name) => choices.get_value_by_name(name).map(|choice| choice.number()),
        Value::Null if choices.full_name() == "google.protobuf.NullValue" => Some(0),
        _ => integer(json).ok(),
    };
    number.ok_or_else(|| {
        let names: Vec<_> = choices.values().map(|choice| choice.name().to_owned()).collect();
        JsonError::expected(&format!("one of {}", names.join(", ")), json)
    })
}

/// Whole numbers lose their `.0`, so that clients with integer fields can read them.
pub(crate) fn print_double(number: f64) -> Value {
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
