//! MessagePack as Redis's Lua reads and writes it: bytes travel as strings, nothing as `false`
//! (a `nil` would end a Lua list), and records as lists of their fields.

use std::time::Duration;

use bytes::{Buf, Bytes};
use matchwright_model::{Id, Text, Time};
use rmp::{Marker, decode, encode};

use crate::Error;

pub(crate) trait Encode {
    fn encode(&self, out: &mut Vec<u8>);
}

pub(crate) trait Decode: Sized {
    fn decode(input: &mut &[u8]) -> Result<Self, Error>;
}

pub(super) fn unreadable(what: impl std::fmt::Debug) -> Error {
    Error::Failed(format!("Redis holds data that this version cannot read: {what:?}"))
}

// Writing to a `Vec` cannot fail, so the results below are dropped.

pub(super) fn start_list(length: usize, out: &mut Vec<u8>) {
    _ = encode::write_array_len(out, length as u32);
}

pub(super) fn list_length(input: &mut &[u8]) -> Result<usize, Error> {
    Ok(decode::read_array_len(input).map_err(unreadable)? as usize)
}

fn wrong_length(found: usize, length: usize) -> Error {
    unreadable(format_args!("{found} fields in place of {length}"))
}

/// Reads the start of a list that must have `length` items.
pub(super) fn expect_list(length: usize, input: &mut &[u8]) -> Result<(), Error> {
    match list_length(input)? {
        found if found == length => Ok(()),
        found => Err(wrong_length(found, length)),
    }
}

/// Reads the first `known` fields of a record, and passes over any that a later version added.
pub(super) fn with_later_fields<T>(
    known: usize,
    input: &mut &[u8],
    read: impl FnOnce(&mut &[u8]) -> Result<T, Error>,
) -> Result<T, Error> {
    let found = list_length(input)?;
    let later = found.checked_sub(known).ok_or_else(|| wrong_length(found, known))?;
    let record = read(input)?;
    for _ in 0..later {
        let length = decode::MessageLen::len_of(input).map_err(unreadable)?;
        input.split_off(..length).ok_or_else(|| unreadable("a cut field"))?;
    }
    Ok(record)
}

fn write_string(bytes: &[u8], out: &mut Vec<u8>) {
    _ = encode::write_str_len(out, bytes.len() as u32);
    out.extend_from_slice(bytes);
}

pub(super) fn read_string<'a>(input: &mut &'a [u8]) -> Result<&'a [u8], Error> {
    let length = decode::read_str_len(input).map_err(unreadable)? as usize;
    input.split_off(..length).ok_or_else(|| unreadable("a cut string"))
}

/// Implements both traits for a type that travels as another.
macro_rules! scalar {
    ($kind:ty, |$value:ident, $out:ident| $write:expr, |$input:ident| $read:expr) => {
        impl Encode for $kind {
            fn encode(&self, $out: &mut Vec<u8>) {
                let $value = self;
                $write;
            }
        }

        impl Decode for $kind {
            fn decode($input: &mut &[u8]) -> Result<Self, Error> {
                Ok($read)
            }
        }
    };
}

scalar!(bool, |flag, out| _ = encode::write_bool(out, *flag), |input| decode::read_bool(input)
    .map_err(unreadable)?);
scalar!(u64, |number, out| _ = encode::write_uint(out, *number), |input| decode::read_int(input)
    .map_err(unreadable)?);
scalar!(Time, |time, out| (time.micros() as u64).encode(out), |input| Time::from_micros(
    u64::decode(input)? as i64
));
scalar!(Duration, |span, out| micros(*span).encode(out), |input| Duration::from_micros(
    u64::decode(input)?
));
// Copied, so that one long-lived ticket does not keep a whole reply in memory.
scalar!(Bytes, |bytes, out| write_string(bytes, out), |input| Bytes::copy_from_slice(read_string(
    input
)?));
scalar!(Text, |text, out| text.as_str().encode(out), |input| Text::from_utf8(read_string(input)?)
    .map_err(unreadable)?);
scalar!(Id, |id, out| id.as_str().encode(out), |input| Text::decode(input)?.as_str().into());

/// Capped at 100 years, which keeps deadlines among the integers that a Lua number holds exactly.
fn micros(span: Duration) -> u64 {
    span.min(Duration::from_secs(100 * 365 * 24 * 60 * 60)).as_micros() as u64
}

impl Encode for str {
    fn encode(&self, out: &mut Vec<u8>) {
        write_string(self.as_bytes(), out);
    }
}

impl<T: Encode + ?Sized> Encode for &T {
    fn encode(&self, out: &mut Vec<u8>) {
        (**self).encode(out);
    }
}

impl<T: Encode> Encode for [T] {
    fn encode(&self, out: &mut Vec<u8>) {
        start_list(self.len(), out);
        self.iter().for_each(|item| item.encode(out));
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        self.as_slice().encode(out);
    }
}

impl<T: Decode> Decode for Vec<T> {
    fn decode(input: &mut &[u8]) -> Result<Self, Error> {
        (0..list_length(input)?).map(|_| T::decode(input)).collect()
    }
}

impl<T: Encode> Encode for Option<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Some(value) => value.encode(out),
            None => false.encode(out),
        }
    }
}

impl<T: Decode> Decode for Option<T> {
    fn decode(input: &mut &[u8]) -> Result<Self, Error> {
        if input.first() == Some(&Marker::False.to_u8()) {
            input.advance(1);
            return Ok(None);
        }
        T::decode(input).map(Some)
    }
}

impl<A: Encode, B: Encode> Encode for (A, B) {
    fn encode(&self, out: &mut Vec<u8>) {
        [&self.0 as &dyn Encode, &self.1].encode(out);
    }
}

impl<A: Decode, B: Decode> Decode for (A, B) {
    fn decode(input: &mut &[u8]) -> Result<Self, Error> {
        expect_list(2, input)?;
        Ok((A::decode(input)?, B::decode(input)?))
    }
}

impl Decode for () {
    fn decode(input: &mut &[u8]) -> Result<Self, Error> {
        bool::decode(input).map(drop)
    }
}
