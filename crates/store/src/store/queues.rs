//! What the servers share about queues: whose turn it is, regions that are out, and notes.

use std::time::Duration;

use bytes::Bytes;
use matchwright_model::{Text, storage::Error};

use super::Store;

/// The largest note.
const NOTE_BYTES: usize = 1024 * 1024;

impl Store {
    /// Takes a queue's turn for this tick, or says how long it is until the next.
    pub async fn take_turn(&self, queue: Text, tick: Duration) -> Result<Option<Duration>, Error> {
        self.one(queue, move |draft, queue| draft.take_turn(queue, tick)).await
    }

    /// Takes a queue's region out for so long, or with zero brings it back. False, with nothing
    /// changed, where [`MAX_UNAVAILABLE_REGIONS`](crate::MAX_UNAVAILABLE_REGIONS) others are out.
    pub async fn report_regions(
        &self,
        reports: Vec<(Text, Text, Duration)>,
    ) -> Result<Vec<bool>, Error> {
        self.each(reports, |draft, (queue, region, out)| draft.report_region(queue, region, *out))
            .await
    }

    /// Sorted.
    pub async fn unavailable_regions(&self, queue: Text) -> Result<Vec<Text>, Error> {
        Ok(self.unavailable_regions_of(vec![queue]).await?.concat())
    }

    pub async fn unavailable_regions_of(&self, queues: Vec<Text>) -> Result<Vec<Vec<Text>>, Error> {
        self.each(queues, |draft, queue| draft.get_regions(queue)).await
    }

    /// Leaves up to 1 MiB for other servers to read, in place of any note of that name.
    pub async fn post_note(&self, name: Text, body: Bytes, ttl: Duration) -> Result<(), Error> {
        if body.len() > NOTE_BYTES {
            let problem = format!("the note {name:?} is {} bytes, over {NOTE_BYTES}", body.len());
            return Err(Error::Failed(problem));
        }
        self.one(name, move |draft, name| draft.post_note(name, &body, ttl)).await
    }

    pub async fn note(&self, name: Text) -> Result<Option<Bytes>, Error> {
        self.one(name, |draft, name| draft.get_note(name)).await
    }
}
