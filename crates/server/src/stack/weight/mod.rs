//! Weighs what decoding a request would build, from its bytes alone, and refuses one that would
//! take far more memory than its size. Two bytes are enough for a player, who takes hundreds.

mod shapes;
#[cfg(test)]
mod tests;

use matchwright_model::Invalid;
use matchwright_protojson::Wire;

use self::shapes::{Content, Field, SHAPES, Unpacked};

/// A message may weigh this much, which is enough for any one ticket, and so many times its size.
/// Its bytes and its handler's copies take the rest of ten times.
const BASE_WEIGHT: usize = 6 << 20;
const WEIGHT_PER_BYTE: usize = 4;

/// No message this small can reach any limit here.
const LIGHT_BYTES: usize = 16 << 10;

/// Of the ids that this service makes. A request may name so many more than would fill it.
const ID_BYTES: usize = 20;
const SPARE_IDS: usize = 20_000;

/// The allocator's own, on each text.
const ALLOCATION_BYTES: usize = 24;

/// Deeper than prost goes before it gives up.
const DEEPEST: usize = 128;

/// Bytes that are not protobuf are let by, since the decoder stops where this does.
pub(super) fn check(path: &str, message: &[u8]) -> Result<(), Invalid> {
    if message.len() <= LIGHT_BYTES {
        return Ok(());
    }
    let Some(shape) = SHAPES.of_request(path) else { return Ok(()) };
    let size = message.len();
    let mut scale = Scale { size, weight: 0, ids: 0, most_ids: SPARE_IDS + size / ID_BYTES };
    let weighed = scale.message(shape, message, 0);
    weighed.map_err(|Excess { path, cause }| Invalid::new(path, cause.to_string()))
}

struct Scale {
    /// Of the request, or of its item that is being weighed.
    size: usize,
    weight: usize,
    ids: usize,
    most_ids: usize,
}

struct Excess {
    path: String,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error(
        "has so many small values that they would pass the limit of {limit} bytes of memory for a \
         message of {size} bytes; send fewer at once"
    )]
    Weight { size: usize, limit: usize },
    #[error(
        "takes the request past the limit of {0} ids for its size; send only ids that this service \
         gave, or fewer at once"
    )]
    Ids(usize),
    #[error("has {count} items, over the limit of {most}; send fewer")]
    Items { count: usize, most: usize },
    #[error("makes the {whole} {size} bytes, over the limit of {most}; make it smaller")]
    Bytes { whole: &'static str, size: usize, most: usize },
}

impl From<Cause> for Excess {
    fn from(cause: Cause) -> Self {
        Self { path: String::new(), cause }
    }
}

impl Excess {
    fn within(self, parent: &str) -> Self {
        let dot = if self.path.is_empty() || self.path.starts_with('[') { "" } else { "." };
        Self { path: format!("{parent}{dot}{}", self.path), ..self }
    }

    fn is_stated(&self) -> bool {
        matches!(self.cause, Cause::Items { .. } | Cause::Bytes { .. })
    }
}

fn fields(message: &[u8]) -> impl Iterator<Item = (u32, Wire<'_>)> {
    Wire::fields(message).map_while(Result::ok)
}

fn values_of(message: &[u8], wanted: u32) -> impl Iterator<Item = &[u8]> {
    fields(message).filter_map(move |field| match field {
        (number, Wire::Bytes(bytes)) if number == wanted => Some(bytes),
        _ => None,
    })
}

impl Scale {
    fn message(&mut self, shape: usize, message: &[u8], depth: usize) -> Result<(), Excess> {
        if depth > DEEPEST {
            return Ok(());
        }
        let (shape, mut begun, mut free_items) = (SHAPES.at(shape), 0_u64, 0);
        let oversize = shape.most_bytes.filter(|&(_, most)| message.len() > most);
        if oversize.is_some() {
            // It passes only if most of it is dropped, so its size earns it nothing.
            self.size = 0;
        }
        for (position, (number, wire)) in fields(message).enumerate() {
            let Some(field) = shape.fields.iter().find(|field| field.number == number) else {
                continue;
            };
            let (bit, before) = (1 << (number % u64::BITS), self.weight);
            self.weight += field.each + if begun & bit == 0 { field.first } else { 0 };
            self.ids += field.ids;
            begun |= bit;
            if let Err(excess) = self.value(field, wire, depth).and_then(|()| self.check()) {
                let mut excess = locate(excess, field, wire, message, position);
                if let Some((whole, most)) = oversize
                    && !excess.is_stated()
                {
                    excess.cause = Cause::Bytes { whole, size: message.len(), most };
                }
                return Err(if shape.is_named { excess } else { excess.cause.into() });
            }
            if field.free > 0 && Some(free_items) < field.most_items {
                (self.weight, free_items) =
                    (self.weight.saturating_sub(field.free).max(before), free_items + 1);
            }
        }
        Ok(())
    }

    fn value(&mut self, field: &Field, wire: Wire<'_>, depth: usize) -> Result<(), Excess> {
        let Wire::Bytes(bytes) = wire else { return Ok(()) };
        match field.content {
            _ if bytes.is_empty() => {}
            // A packed list, of a byte an item at the least.
            Content::Number => self.weight += bytes.len() * field.each / 2,
            Content::Bytes => self.weight += bytes.len() + ALLOCATION_BYTES,
            Content::Message(shape) => self.message(shape, bytes, depth + 1)?,
            Content::Item(shape) => {
                let mut alone = Self { size: bytes.len(), weight: 0, ..*self };
                alone.message(shape, bytes, depth + 1)?;
                self.ids = alone.ids;
            }
        }
        field.unpacked.map_or(Ok(()), |unpacked| self.extension(unpacked, bytes))
    }

    /// One entry of a map of `Any`. Of a part that is given twice, the last counts.
    fn extension(&mut self, unpacked: Unpacked, entry: &[u8]) -> Result<(), Excess> {
        if values_of(entry, 1).last() != Some(unpacked.key.as_bytes()) {
            return Ok(());
        }
        let part = |number| values_of(entry, 2).flat_map(|any| values_of(any, number)).last();
        let type_name = part(1).and_then(|url| url.rsplit(|&byte| byte == b'/').next());
        match part(2).filter(|_| type_name == Some(unpacked.type_name.as_bytes())) {
            Some(payload) => (self.message(unpacked.shape, payload, 0))
                .map_err(|excess| excess.within(&Invalid::key(unpacked.key))),
            None => Ok(()),
        }
    }

    fn check(&self) -> Result<(), Excess> {
        let limit = BASE_WEIGHT + WEIGHT_PER_BYTE * self.size;
        if self.weight > limit {
            return Err(Cause::Weight { size: self.size, limit }.into());
        }
        if self.ids > self.most_ids { Err(Cause::Ids(self.most_ids).into()) } else { Ok(()) }
    }
}

/// Puts the blame on the value at `position` of a message, or on the whole of its list.
fn locate(
    excess: Excess,
    field: &Field,
    wire: Wire<'_>,
    message: &[u8],
    position: usize,
) -> Excess {
    let among_first =
        |many| fields(message).take(many).filter(|(number, _)| *number == field.number).count();
    let is_at_fault = excess.is_stated()
        || match (field.content, &excess.cause) {
            (Content::Item(_), Cause::Weight { .. }) => true,
            (Content::Number, _) => false,
            _ => matches!(wire, Wire::Bytes(bytes) if 2 * bytes.len() > message.len()),
        };
    let too_many = field.most_items.filter(|_| !excess.is_stated()).and_then(|most| {
        let count = among_first(usize::MAX);
        (count > most).then_some(Cause::Items { count, most })
    });
    let excess = match too_many {
        Some(cause) => cause.into(),
        None if !is_at_fault => excess.cause.into(),
        None if field.is_list => excess.within(&format!("[{}]", among_first(position))),
        None => excess,
    };
    excess.within(&field.name)
}
