//! The calls on Open Match's backfills.

use bytes::Bytes;
use matchwright_model::{BackfillBody, Id, storage::Error};

use super::Store;
use crate::{
    format::{Backfill, Table},
    records::{Acknowledged, BackfillRecord},
};

impl Store {
    pub async fn create_backfill(
        &self,
        id: Id,
        body: BackfillBody,
    ) -> Result<BackfillRecord, Error> {
        self.about(id, move |draft, id| draft.create_backfill(id, &body)).await
    }

    pub async fn backfill(&self, id: Id) -> Result<Option<BackfillRecord>, Error> {
        self.about(id, |draft, id| draft.get_backfill(id)).await
    }

    pub async fn backfills(&self, ids: Vec<Id>) -> Result<Vec<Option<BackfillRecord>>, Error> {
        self.each(ids, |draft, id| draft.get_backfill(id)).await
    }

    /// Replaces a backfill's body and releases the tickets that wait on it.
    pub async fn update_backfill(
        &self,
        id: Id,
        body: BackfillBody,
    ) -> Result<Option<BackfillRecord>, Error> {
        self.about(id, move |draft, id| draft.update_backfill(id, &body)).await
    }

    /// Removes a backfill and releases the tickets that wait on it.
    pub async fn delete_backfill(&self, id: Id) -> Result<(), Error> {
        self.about(id, |draft, id| draft.delete_backfill(id)).await
    }

    /// Renews a backfill's life and assigns the tickets that wait on it.
    pub async fn acknowledge_backfill(
        &self,
        id: Id,
        assignment: Bytes,
    ) -> Result<Option<Acknowledged>, Error> {
        self.heard(
            self.about(id, move |draft, id| draft.acknowledge_backfill(id, &assignment)).await,
        )
    }

    /// Every backfill that exists throughout the call, in no order and perhaps more than once.
    pub async fn all_backfills(&self) -> Result<Vec<BackfillRecord>, Error> {
        let mut ids = Vec::new();
        self.scan(Table::Backfills, |id, _: Backfill| ids.push(id)).await?;
        ids.sort_unstable();
        Ok(self.backfills(ids).await?.into_iter().flatten().collect())
    }
}
