//! MessagePack as Redis's Lua reads and writes it: bytes are strings, nothing is `false` (a `nil`
//! would end a Lua list), and a record is the list of its fields.

use std::time::Duration;

use bytes::Bytes;
use matchwright_model::{Id, Text, Time};
use rmp::{Marker, decode, encode};

/// A damaged list may state any length, so no more room than this is made ahead of its items.
const TRUSTED_LENGTH: usize = 128;

/// Writing to a `Vec` cannot fail, so results are dropped. Reading gives `None` for damaged bytes.
pub(crate) trait Pack: Sized {
    fn pack(&self, out: &mut Vec<u8>);
    fn unpack(input: &mut &[u8]) -> Option<Self>;

    fn packed(&self) -> Bytes {
        let mut out = Vec::with_capacity(128);
        self.pack(&mut out);
        out.into()
    }
}

pub(crate) fn start_list(length: usize, out: &mut Vec<u8>) {
    _ = encode::write_array_len(out, length as u32);
}

pub(super) fn list_length(input: &mut &[u8]) -> Option<usize> {
    Some(decode::read_array_len(input).ok()? as usize)
}

pub(crate) fn write_string(bytes: &[u8], out: &mut Vec<u8>) {
    _ = encode::write_str_len(out, bytes.len() as u32);
    out.extend_from_slice(bytes);
}

pub(super) fn read_string<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = decode::read_str_len(input).ok()? as usize;
    input.split_off(..length)
}

fn read_text<'a>(input: &mut &'a [u8]) -> Option<&'a str> {
    str::from_utf8(read_string(input)?).ok()
}

/// The bytes of the next value, whatever it is.
pub(super) fn read_any<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let start = *input;
    rmpv::decode::read_value_ref_with_max_depth(input, 32).ok()?;
    start.get(..start.len() - input.len())
}

/// Takes a `false`, if that is what comes next.
fn read_nothing(input: &mut &[u8]) -> bool {
    input.first() == Some(&Marker::False.to_u8()) && input.split_off_first().is_some()
}

/// Packs a type as another. Nothing reads as its default.
macro_rules! scalar {
    ($kind:ty, |$value:ident, $out:ident| $write:expr, |$input:ident| $read:expr) => {
        impl Pack for $kind {
            fn pack(&self, $out: &mut Vec<u8>) {
                let $value = self;
                $write;
            }

            fn unpack($input: &mut &[u8]) -> Option<Self> {
                if read_nothing($input) { Some(Self::default()) } else { $read }
            }
        }
    };
}

scalar!(bool, |it, out| _ = encode::write_bool(out, *it), |input| decode::read_bool(input).ok());
scalar!(i64, |it, out| _ = encode::write_sint(out, *it), |input| decode::read_int(input).ok());
// Lua counts exactly only so far, and within that no sum of a few numbers overflows.
scalar!(u64, |it, out| _ = encode::write_uint(out, *it), |input| decode::read_int(input)
    .ok()
    .filter(|number| *number < 1 << 53));
scalar!(Time, |it, out| it.micros().pack(out), |input| i64::unpack(input).map(Time::from_micros));
scalar!(Duration, |it, out| (it.as_micros() as u64).pack(out), |input| u64::unpack(input)
    .map(Duration::from_micros));
// Copied, so that one long-lived part does not keep its whole record in memory.
scalar!(Bytes, |it, out| write_string(it, out), |input| read_string(input)
    .map(Bytes::copy_from_slice));
scalar!(Text, |it, out| write_string(it.as_bytes(), out), |input| read_text(input).map(Text::from));
scalar!(Id, |it, out| write_string(it.as_bytes(), out), |input| read_text(input).map(Id::from));

impl<T: Pack> Pack for Vec<T> {
    fn pack(&self, out: &mut Vec<u8>) {
        start_list(self.len(), out);
        self.iter().for_each(|item| item.pack(out));
    }

    fn unpack(input: &mut &[u8]) -> Option<Self> {
        let length = if read_nothing(input) { 0 } else { list_length(input)? };
        let mut items = Self::with_capacity(length.min(TRUSTED_LENGTH));
        for _ in 0..length {
            items.push(T::unpack(input)?);
        }
        Some(items)
    }
}

impl<T: Pack> Pack for Option<T> {
    fn pack(&self, out: &mut Vec<u8>) {
        match self {
            Some(value) => value.pack(out),
            None => false.pack(out),
        }
    }

    fn unpack(input: &mut &[u8]) -> Option<Self> {
        if read_nothing(input) { Some(None) } else { T::unpack(input).map(Some) }
    }
}

impl<A: Pack, B: Pack> Pack for (A, B) {
    fn pack(&self, out: &mut Vec<u8>) {
        start_list(2, out);
        self.0.pack(out);
        self.1.pack(out);
    }

    fn unpack(input: &mut &[u8]) -> Option<Self> {
        list_length(input).filter(|length| *length == 2)?;
        Some((A::unpack(input)?, B::unpack(input)?))
    }
}

/// The fields that a later version added to a record, which this one carries along unread.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct LaterFields {
    pub(super) count: usize,
    pub(super) bytes: Vec<u8>,
}

impl LaterFields {
    pub(super) fn read(count: usize, input: &mut &[u8]) -> Option<Self> {
        let mut bytes = Vec::new();
        for _ in 0..count {
            bytes.extend_from_slice(read_any(input)?);
        }
        Some(Self { count, bytes })
    }
}

/// Packs a struct as the list of its fields. Each after a `;` is newer than some stored records,
/// and `..later` keeps what is newer than this version.
macro_rules! fields {
    ($name:ident { $($field:ident),* $(; $newer:ident)* $(, ..$later:ident)? }) => {
        impl $crate::format::Pack for $name {
            fn pack(&self, out: &mut Vec<u8>) {
                let known = [$(stringify!($field),)* $(stringify!($newer),)*].len();
                $crate::format::start_list(known $(+ self.$later.count)?, out);
                $(self.$field.pack(out);)*
                $(self.$newer.pack(out);)*
                $(out.extend_from_slice(&self.$later.bytes);)?
            }

            fn unpack(input: &mut &[u8]) -> Option<Self> {
                use $crate::format::{Pack, pack};
                let more = pack::list_length(input)?.checked_sub([$(stringify!($field)),*].len())?;
                $(let $field = Pack::unpack(input)?;)*
                $(let ($newer, more) = match more {
                    0 => (Default::default(), 0),
                    _ => (Pack::unpack(input)?, more - 1),
                };)*
                let _later = pack::LaterFields::read(more, input)?;
                Some(Self { $($field,)* $($newer,)* $($later: _later)? })
            }
        }
    };
}

pub(super) use fields;
