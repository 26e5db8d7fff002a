//! Reads for the log's followers, who want much and need no more than the log has told them. These
//! take one plain read, apply no deadline, and keep out of the way of callers' steps.

use bytes::Bytes;
use matchwright_model::{Id, storage::Error};

use super::Store;
use crate::{
    commit::{Commit, KeyValue},
    format::{Key, Meta, Pack, Table, Ticket},
    machine::{Draft, Source, glance},
    records::{MatchRecord, Searching, State, TicketRecord},
};

/// The most records that are read at once.
const READ_STEP: usize = 1_000;

/// A record and its body, which was read after it and may be newer.
struct Glimpse {
    meta: Meta,
    record: KeyValue,
    body: KeyValue,
}

impl Source for Glimpse {
    fn get(&self, key: &Key) -> Option<Option<Bytes>> {
        [&self.record, &self.body].into_iter().find(|it| it.0 == *key).map(|it| it.1.clone())
    }

    fn meta(&self) -> Meta {
        self.meta
    }

    fn take(&mut self, _: Commit) {}
}

impl Store {
    /// Those of the tickets that are searching. A body may be newer than its revision, which costs no
    /// more than a lost claim.
    pub async fn searching_among(&self, ids: &[Id]) -> Result<Vec<Searching>, Error> {
        let (mut searching, common) = (Vec::with_capacity(ids.len()), &self.parts.runner.common);
        let visit = |id: &Id, glimpse| {
            let Glimpse { record: (key, Some(stored)), body: (_, Some(body)), .. } = glimpse else {
                return;
            };
            match Ticket::unpack(&mut &*stored) {
                Some(ticket @ Ticket { state: State::Searching, sequence, revision, .. }) => {
                    let (id, create_time) = (id.clone(), ticket.created);
                    searching.push(Searching { id, sequence, revision, create_time, body });
                    if ticket.lies_still() {
                        common.held.lock().insert(key, stored);
                    }
                }
                Some(_) => {}
                None => common.report_unreadable([key]),
            }
        };
        self.glimpse(ids, [Table::Tickets, Table::TicketBodies], visit).await?;
        Ok(searching)
    }

    /// As [`Self::tickets`], but with no assignment or ready check, and perhaps past a deadline.
    pub async fn glance_at_tickets(&self, ids: &[Id]) -> Result<Vec<Option<TicketRecord>>, Error> {
        self.glance(ids, [Table::Tickets, Table::TicketBodies], |draft, id| draft.get_ticket(id))
            .await
    }

    /// As [`Self::assigned_matches`], but in no order, and perhaps past their retention.
    pub async fn glance_at_matches(&self, ids: &[Id]) -> Result<Vec<MatchRecord>, Error> {
        let tables = [Table::Matches, Table::MatchBodies];
        let found = self.glance(ids, tables, |draft, id| draft.get_match(id)).await?;
        let (mut matches, mut doubtful) = (Vec::with_capacity(ids.len()), Vec::new());
        for (id, found) in ids.iter().zip(found) {
            // A later revision may list joiners, who fit only the body of the same moment.
            match found.filter(|game| game.revision == 1) {
                Some(game) => matches.push(game),
                None => doubtful.push(id.clone()),
            }
        }
        matches.append(&mut self.assigned_matches(doubtful).await?);
        Ok(matches)
    }

    async fn glance<T>(
        &self,
        ids: &[Id],
        tables: [Table; 2],
        read: impl Fn(&mut Draft<'_>, &Id) -> T,
    ) -> Result<Vec<T>, Error> {
        let (mut answers, rules) = (Vec::with_capacity(ids.len()), &self.parts.runner.common.rules);
        let visit = |id: &Id, glimpse: Glimpse| {
            answers.push(glance(&glimpse, &rules.read(), |draft| read(draft, id)));
        };
        self.glimpse(ids, tables, visit).await?;
        Ok(answers)
    }

    async fn glimpse(
        &self,
        ids: &[Id],
        tables: [Table; 2],
        mut visit: impl FnMut(&Id, Glimpse),
    ) -> Result<(), Error> {
        for ids in ids.chunks(READ_STEP) {
            let mut keys = Vec::with_capacity(2 * ids.len());
            for table in tables {
                keys.extend(ids.iter().map(|id| table.key(id)));
            }
            let (meta, mut records) = self.tables().read(keys).await?;
            let bodies = records.split_off(ids.len().min(records.len()));
            for (id, (record, body)) in ids.iter().zip(records.into_iter().zip(bodies)) {
                visit(id, Glimpse { meta, record, body });
            }
        }
        Ok(())
    }
}
