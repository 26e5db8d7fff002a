//! The list of a call that stands for many, kept as bytes. Its handler decodes one item at a time,
//! since a thousand large tickets take fifty times their size once they are all decoded.

use bytes::Bytes;
use matchwright_model::Invalid;
use matchwright_protojson::Wire;
use prost::Message;
use tonic::{Request, Status};

use super::CallError;

/// The list is each such request's first field.
const LIST: u32 = 1;

/// For the methods whose [`Rule`](crate::auth::Rule) has `items`. Their decoded list is empty.
#[derive(Clone)]
pub struct Items {
    name: &'static str,
    rest: Bytes,
    places: std::ops::Range<usize>,
}

pub struct Item {
    list: &'static str,
    place: usize,
    bytes: Bytes,
}

impl Items {
    pub fn of<T>(request: &Request<T>) -> Result<Self, Status> {
        request.extensions().get().cloned().ok_or_else(|| CallError::NoItems.into())
    }

    /// Adds the message's other fields to `others`. `None` if it is not protobuf.
    pub(super) fn split(name: &'static str, message: Bytes, others: &mut Vec<u8>) -> Option<Self> {
        let mut count = 0;
        for field in Wire::fields(&message) {
            match field.ok()? {
                (LIST, Wire::Bytes(_)) => count += 1,
                (number, other) => other.write_field(number, others),
            }
        }
        Some(Self { name, rest: message, places: 0..count })
    }
}

impl Iterator for Items {
    type Item = Item;

    fn next(&mut self) -> Option<Item> {
        let (place, mut rest) = (self.places.next()?, &self.rest[..]);
        loop {
            if let (LIST, Wire::Bytes(item)) = Wire::read_field(&mut rest).ok()? {
                let (length, taken) = (item.len(), self.rest.len() - rest.len());
                let bytes = self.rest.split_to(taken).split_off(taken - length);
                return Some(Item { list: self.name, place, bytes });
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.places.size_hint()
    }
}

impl ExactSizeIterator for Items {}

impl Item {
    /// As in `tickets[3]`.
    pub fn path(&self) -> String {
        format!("{}[{}]", self.list, self.place)
    }

    pub fn decode<M: Message + Default>(&self) -> Result<M, Invalid> {
        M::decode(self.bytes.clone()).map_err(|error| Invalid::new(self.path(), error.to_string()))
    }
}

#[cfg(test)]
mod tests {
    use matchwright_proto::v1;

    use super::*;

    #[test]
    fn items_come_in_order_and_the_other_fields_stay() {
        let message = Bytes::from_static(b"\x0a\x03\x0a\x01a\x10\x07\x0a\x00\x0a\x01\xff");
        let mut others = Vec::new();
        let items = Items::split("leases", message.clone(), &mut others).unwrap();
        assert_eq!((items.len(), &others[..]), (3, &b"\x10\x07"[..]));

        let ids = items.map(|item| item.decode::<v1::Lease>().map(|lease| lease.match_id));
        let [first, second, third] = Vec::from_iter(ids).try_into().unwrap();
        assert_eq!([first.unwrap(), second.unwrap()], ["a", ""]);
        assert!(third.unwrap_err().to_string().starts_with("leases[2]: "));
        assert!(Items::split("leases", message.slice(..3), &mut others).is_none());
    }
}
