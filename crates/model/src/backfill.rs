use bytes::Bytes;
use matchwright_proto::openmatch;
use prost::Message;

use crate::{Fields, Id, Invalid, Seated, Time, limits};

/// A backfill's stored form: two partial `openmatch.Backfill` messages, apart because a match
/// replaces the first and keeps the second.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BackfillBody {
    /// Search fields and extensions.
    pub fields: Bytes,
    pub persistent: Bytes,
}

impl BackfillBody {
    /// Checks a backfill and gives its body. The id, create time and generation are the store's.
    pub fn from_open_match(backfill: &openmatch::Backfill) -> Result<Self, Invalid> {
        limits::check_bytes("backfill", backfill.encoded_len(), limits::TICKET_BYTES)?;
        Ok(Self::of(backfill))
    }

    fn of(backfill: &openmatch::Backfill) -> Self {
        let fields = openmatch::Backfill {
            search_fields: backfill.search_fields.clone(),
            extensions: backfill.extensions.clone(),
            ..Default::default()
        };
        let persistent = openmatch::Backfill {
            persistent_field: backfill.persistent_field.clone(),
            ..Default::default()
        };
        Self {
            fields: fields.encode_to_vec().into(),
            persistent: persistent.encode_to_vec().into(),
        }
    }
}

/// Free places on a game server, decoded for selection and for match functions.
#[derive(Debug, Clone, PartialEq)]
pub struct Backfill {
    pub id: Id,
    pub fields: Fields,
    /// Team after team. Only a queue's backfill has any.
    pub seated: Vec<Seated>,
    message: openmatch::Backfill,
}

impl Backfill {
    pub fn decode(
        id: Id,
        create_time: Time,
        generation: u64,
        body: &BackfillBody,
    ) -> Result<Self, Invalid> {
        let mut message = openmatch::Backfill {
            id: id.to_string(),
            create_time: Some(create_time.into()),
            generation: generation.try_into().unwrap_or(i64::MAX),
            ..Default::default()
        };
        for part in [&body.fields, &body.persistent] {
            message.merge(&**part).map_err(|error| Invalid::new("backfill", error.to_string()))?;
        }
        let fields = Fields::new(create_time, message.search_fields.as_ref());
        Ok(Self { id, fields, seated: Vec::new(), message })
    }

    /// The bytes of its tags and its players, which is nearly all that a function can read of it.
    pub fn bulk(&self) -> usize {
        let tags = self.fields.tags.iter().map(|tag| tag.len());
        tags.chain(self.seated.iter().map(Seated::bytes)).sum()
    }

    /// This backfill as Open Match shows it, with its generation and extensions.
    pub fn open_match(&self) -> &openmatch::Backfill {
        &self.message
    }
}
