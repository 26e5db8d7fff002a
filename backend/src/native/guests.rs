//! Native tickets that a rated queue's pools take from other queues. A match is made on the ladder
//! that will rate it, so the queue sees them with the ratings that they carry for its own.

use std::sync::Arc;

use matchwright_model::{QUEUE_ARGUMENT, Ticket};
use matchwright_query::Selection;

use super::queue::Queue;
use crate::{blocking::off_thread, round::remove_rows};

impl Queue {
    fn is_guest(&self, ticket: &Ticket) -> bool {
        ticket.fields.is_native && ticket.fields.attributes.text(QUEUE_ARGUMENT) != Some(&self.name)
    }

    /// Whether it is a guest whose ratings were read before this queue had its ladders.
    pub(super) fn lacks_ratings_of(&self, ticket: &Ticket) -> bool {
        let scheme = self.config.rating_scheme().filter(|_| self.is_guest(ticket));
        scheme.is_some_and(|scheme| ticket.rated_by(&scheme).is_none())
    }

    /// Leaves out the guests that lack their ratings.
    pub(super) async fn rate_guests(&self, mut selection: Selection) -> Selection {
        let rows = selection.tickets.records.iter().enumerate();
        let rows = rows.take_while(|_| self.config.rating.is_some());
        let guests = Vec::from_iter(rows.filter(|(_, it)| self.is_guest(it)).map(|(row, _)| row));
        if guests.is_empty() {
            return selection;
        }
        let config = self.config.clone();
        off_thread(move || {
            let (scheme, tickets, mut unrated) =
                (config.rating_scheme(), &mut selection.tickets, Vec::new());
            for row in guests {
                match scheme.as_ref().and_then(|scheme| tickets.records[row].rated_by(scheme)) {
                    Some(rated) => tickets.records[row] = Arc::new(rated),
                    None => unrated.push(row),
                }
            }
            remove_rows(tickets, unrated);
            selection
        })
        .await
    }
}
