//! Protobuf's wire format, read and written in place.

use prost::{
    DecodeError,
    encoding::{
        DecodeContext, WireType, decode_key, decode_varint, encode_key, encode_varint, key_len,
        skip_field,
    },
};

/// One value as protobuf carries it.
#[derive(Debug, Clone, Copy)]
pub enum Wire<'a> {
    Varint(u64),
    Fixed32(u32),
    Fixed64(u64),
    Bytes(&'a [u8]),
    Group(&'a [u8]),
}

impl<'a> Wire<'a> {
    /// The numbers and values of a message's fields, up to its end or its first error.
    pub fn fields(mut rest: &'a [u8]) -> impl Iterator<Item = Result<(u32, Self), DecodeError>> {
        std::iter::from_fn(move || {
            (!rest.is_empty()).then(|| Self::read_field(&mut rest).inspect_err(|_| rest = &[]))
        })
    }

    /// Takes one field off the front of `rest`.
    pub fn read_field(rest: &mut &'a [u8]) -> Result<(u32, Self), DecodeError> {
        let (number, wire_type) = decode_key(rest)?;
        Ok((number, Self::read(number, wire_type, rest)?))
    }

    pub(crate) fn read(
        number: u32,
        wire_type: WireType,
        rest: &mut &'a [u8],
    ) -> Result<Self, DecodeError> {
        let before = *rest;
        skip_field(wire_type, number, rest, DecodeContext::default())?;
        let mut value = &before[..before.len() - rest.len()];
        Ok(match wire_type {
            WireType::Varint => Self::Varint(decode_varint(&mut value)?),
            WireType::ThirtyTwoBit => Self::Fixed32(bytes::Buf::get_u32_le(&mut value)),
            WireType::SixtyFourBit => Self::Fixed64(bytes::Buf::get_u64_le(&mut value)),
            WireType::LengthDelimited => decode_varint(&mut value).map(|_| Self::Bytes(value))?,
            WireType::StartGroup | WireType::EndGroup => {
                Self::Group(&value[..value.len() - key_len(number)])
            }
        })
    }

    pub(crate) fn zigzag(number: i64) -> Self {
        Self::Varint(((number << 1) ^ (number >> 63)) as u64)
    }

    /// What an absent field stands for.
    pub(crate) fn default_of(wire_type: WireType) -> Self {
        match wire_type {
            WireType::Varint => Self::Varint(0),
            WireType::ThirtyTwoBit => Self::Fixed32(0),
            WireType::SixtyFourBit => Self::Fixed64(0),
            _ => Self::Bytes(&[]),
        }
    }

    pub(crate) fn is_default(self) -> bool {
        match self {
            Self::Varint(bits) | Self::Fixed64(bits) => bits == 0,
            Self::Fixed32(bits) => bits == 0,
            Self::Bytes(bytes) | Self::Group(bytes) => bytes.is_empty(),
        }
    }

    pub fn write_field(self, number: u32, out: &mut Vec<u8>) {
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

    pub(crate) fn write(self, out: &mut Vec<u8>) {
        match self {
            Self::Varint(bits) => encode_varint(bits, out),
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

/// Writes a field whose length is known only once `content` has written it, and gives that length.
pub(crate) fn write_delimited<E>(
    number: u32,
    out: &mut Vec<u8>,
    content: impl FnOnce(&mut Vec<u8>) -> Result<(), E>,
) -> Result<usize, E> {
    encode_key(number, WireType::LengthDelimited, out);
    let place = out.len();
    out.push(0);
    content(out)?;
    let length = out.len() - place - 1;
    if length < 0x80 {
        out[place] = length as u8;
    } else {
        let mut prefix = Vec::new();
        encode_varint(length as u64, &mut prefix);
        out.splice(place..=place, prefix);
    }
    Ok(length)
}
