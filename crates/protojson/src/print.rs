//! Protobuf to JSON text, with no tree in between: one would take a hundred times the message's size.

use std::borrow::Cow;

use prost::{Message, encoding::WireType};
use prost_reflect::{DescriptorPool, FieldDescriptor, Kind, MessageDescriptor};
use prost_types::Any;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    descriptors::resolve,
    error::JsonError,
    parse::MAX_DEPTH,
    scalar::{self, print_bytes},
    well_known::{self, WellKnown},
    wire::Wire,
};

/// As deep as prost decodes.
const DEEPEST: usize = 100;

/// How field names are written. Both are always read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Names {
    Snake,
    LowerCamel,
}

type Printed<T = ()> = Result<T, JsonError>;

/// Fields by their numbers, as they were on the wire. A field may be there many times.
type Given<'w> = [(u32, Wire<'w>)];

#[derive(Clone, Copy)]
pub(crate) struct Printer<'a> {
    pool: &'a DescriptorPool,
    names: Names,
    /// Objects and lists around the value being printed.
    depth: usize,
    /// Inside an `Any`, what JSON would lose is an error, and the `Any` travels as bytes instead.
    in_any: bool,
}

impl<'a> Printer<'a> {
    pub(crate) fn new(pool: &'a DescriptorPool, names: Names) -> Self {
        Self { pool, names, depth: 0, in_any: false }
    }

    pub(crate) fn message(
        self,
        message: &MessageDescriptor,
        bytes: &[u8],
        out: &mut Vec<u8>,
    ) -> Printed {
        let given = self.given(message, bytes)?;
        match WellKnown::of(message) {
            None | Some(WellKnown::Empty) => {
                out.push(b'{');
                self.members(message, &given, out)
            }
            Some(WellKnown::Any) => self.any(&typed(bytes)?, out),
            Some(WellKnown::Duration) => put(&well_known::print_duration(typed(bytes)?)?, out),
            Some(WellKnown::FieldMask) => put(&well_known::print_field_mask(&typed(bytes)?)?, out),
            Some(WellKnown::Timestamp) => put(&well_known::print_timestamp(typed(bytes)?)?, out),
            Some(WellKnown::Transparent) => match message.get_field(1) {
                Some(only) => self.field(&only, &given, out),
                None => put(&Value::Null, out),
            },
            Some(WellKnown::Value) => {
                let Some(&(number, last)) = given.last() else { return put(&Value::Null, out) };
                // As text, which is all that JSON offers, NaN would come back a string.
                let is_odd = matches!(last, Wire::Fixed64(it) if !f64::from_bits(it).is_finite());
                self.lossless(!is_odd)?;
                message.get_field(number).map_or(Ok(()), |case| self.field(&case, &given, out))
            }
        }
    }

    /// The described fields in the order of their numbers, with only the last case of each oneof.
    fn given<'w>(
        self,
        message: &MessageDescriptor,
        bytes: &'w [u8],
    ) -> Printed<Vec<(u32, Wire<'w>)>> {
        let mut given: Vec<_> = Wire::fields(bytes).collect::<Result<_, _>>().map_err(bad)?;
        let count = given.len();
        given.retain(|(number, _)| message.get_field(*number).is_some());
        self.lossless(given.len() == count)?;
        for oneof in message.oneofs().filter(|oneof| oneof.fields().len() > 1) {
            let is_case = |number| oneof.fields().any(|case| case.number() == number);
            let last = given.iter().map(|(number, _)| *number).rfind(|number| is_case(*number));
            given.retain(|(number, _)| Some(*number) == last || !is_case(*number));
        }
        given.sort_by_key(|(number, _)| *number);
        Ok(given)
    }

    /// Goes on with an object that has been opened, and closes it.
    fn members(self, message: &MessageDescriptor, given: &Given<'_>, out: &mut Vec<u8>) -> Printed {
        let inner = self.inner()?;
        for given in given.chunk_by(|one, next| one.0 == next.0) {
            let field = message.get_field(given[0].0).filter(|field| is_set(field, given));
            let Some(field) = field else { continue };
            let name = match self.names {
                Names::Snake => field.name(),
                Names::LowerCamel => field.json_name(),
            };
            put_key(name, out)?;
            inner.field(&field, given, out).map_err(|error| error.in_field(name))?;
        }
        out.push(b'}');
        Ok(())
    }

    fn field(self, field: &FieldDescriptor, given: &Given<'_>, out: &mut Vec<u8>) -> Printed {
        match field.kind() {
            Kind::Message(entry) if field.is_map() => self.inner()?.map(&entry, given, out),
            kind if field.is_list() => self.inner()?.list(&kind, given, out),
            Kind::Message(message) => self.message(&message, &merged(given)?, out),
            kind => scalar::print(&kind, last(&kind, given), out),
        }
    }

    fn list(self, kind: &Kind, given: &Given<'_>, out: &mut Vec<u8>) -> Printed {
        out.push(b'[');
        let mut places = 0..;
        let mut item = |wire: Wire<'_>| {
            let place = places.next().unwrap_or_default();
            out.extend((place > 0).then_some(b','));
            let printed = match kind {
                Kind::Message(message) => self.message(message, &merged(&[(0, wire)])?, out),
                _ => scalar::print(kind, wire, out),
            };
            printed.map_err(|error| error.in_item(place))
        };
        for &(number, wire) in given {
            match wire {
                Wire::Bytes(mut packed) if kind.wire_type() != WireType::LengthDelimited => {
                    while !packed.is_empty() {
                        item(Wire::read(number, kind.wire_type(), &mut packed).map_err(bad)?)?;
                    }
                }
                _ => item(wire)?,
            }
        }
        out.push(b']');
        Ok(())
    }

    fn map(self, entry: &MessageDescriptor, given: &Given<'_>, out: &mut Vec<u8>) -> Printed {
        let (key_kind, value_field) =
            (entry.map_entry_key_field().kind(), entry.map_entry_value_field());
        let parts_of = |wire| match wire {
            Wire::Bytes(bytes) => self.given(entry, bytes),
            _ => Err(scalar::mistyped()),
        };
        let values_start = |parts: &Given<'_>| parts.partition_point(|(number, _)| *number == 1);
        let mut entries = Vec::with_capacity(given.len());
        // Backwards, so that of two with one key the later is kept.
        for &(_, wire) in given.iter().rev() {
            let parts = parts_of(wire)?;
            let key = last(&key_kind, &parts[..values_start(&parts)]);
            entries.push((scalar::map_key(&key_kind, key)?, wire));
        }
        entries.sort_by(|one, other| one.0.cmp(&other.0));
        entries.dedup_by(|next, kept| next.0 == kept.0);

        out.push(b'{');
        for (key, wire) in entries {
            let (key, parts) = (key.text(), parts_of(wire)?);
            put_key(&key, out)?;
            self.field(&value_field, &parts[values_start(&parts)..], out)
                .map_err(|error| error.in_entry(&key))?;
        }
        out.push(b'}');
        Ok(())
    }

    fn any(self, any: &Any, out: &mut Vec<u8>) -> Printed {
        let inner = Self { in_any: true, ..self.inner()? };
        if *any == Any::default() {
            return put(&json!({}), out);
        }
        let Some(message) = resolve(self.pool, &any.type_url) else {
            return put(&json!({"@type": any.type_url, "value": print_bytes(&any.value)}), out);
        };
        let start = out.len();
        if inner.payload(any, &message, out).is_err() {
            // Under "@type", a reader who knows the type would take the base64 for its content.
            out.truncate(start);
            put(&json!({"type_url": any.type_url, "value": print_bytes(&any.value)}), out)?;
        }
        Ok(())
    }

    fn payload(self, any: &Any, message: &MessageDescriptor, out: &mut Vec<u8>) -> Printed {
        out.push(b'{');
        put_key("@type", out)?;
        put(&any.type_url, out)?;
        if WellKnown::of(message).is_none() {
            return self.members(message, &self.given(message, &any.value)?, out);
        }
        put_key("value", out)?;
        self.message(message, &any.value, out)?;
        out.push(b'}');
        Ok(())
    }

    fn inner(self) -> Printed<Self> {
        self.lossless(self.depth < MAX_DEPTH)?;
        match self.depth < DEEPEST {
            true => Ok(Self { depth: self.depth + 1, ..self }),
            false => Err(JsonError::new("is nested too deep")),
        }
    }

    fn lossless(self, holds: bool) -> Printed {
        if holds || !self.in_any { Ok(()) } else { Err(JsonError::new("has no JSON form")) }
    }
}

fn is_set(field: &FieldDescriptor, given: &Given<'_>) -> bool {
    let kind = field.kind();
    if !field.is_list() && !field.is_map() {
        return field.supports_presence() || !last(&kind, given).is_default();
    }
    kind.wire_type() == WireType::LengthDelimited
        || given.iter().any(|(_, wire)| !matches!(wire, Wire::Bytes([])))
}

fn last<'w>(kind: &Kind, given: &Given<'w>) -> Wire<'w> {
    given.last().map_or(Wire::default_of(kind.wire_type()), |&(_, wire)| wire)
}

/// A message that is given in parts is the parts one after another.
fn merged<'w>(given: &Given<'w>) -> Printed<Cow<'w, [u8]>> {
    let mut whole = Cow::Borrowed(&[][..]);
    for &(_, wire) in given {
        let (Wire::Bytes(part) | Wire::Group(part)) = wire else { return Err(scalar::mistyped()) };
        if whole.is_empty() { whole = part.into() } else { whole.to_mut().extend(part) }
    }
    Ok(whole)
}

fn typed<M: Message + Default>(bytes: &[u8]) -> Printed<M> {
    M::decode(bytes).map_err(bad)
}

fn bad(error: prost::DecodeError) -> JsonError {
    JsonError::new(error)
}

fn put(value: &(impl Serialize + ?Sized), out: &mut Vec<u8>) -> Printed {
    serde_json::to_writer(out, value).map_err(JsonError::new)
}

fn put_key(key: &str, out: &mut Vec<u8>) -> Printed {
    out.extend((out.last() != Some(&b'{')).then_some(b','));
    put(key, out)?;
    out.push(b':');
    Ok(())
}
