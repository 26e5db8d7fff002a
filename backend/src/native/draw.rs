//! The tickets and backfills that one round of a queue holds.

use std::sync::Arc;

use matchwright_model::Id;
use matchwright_query::{Place, Selection, Waiting};
use matchwright_store::Error;

use super::{backlog::Picks, queue::Queue};
use crate::blocking::off_thread;

pub(super) struct Drawn {
    pub(super) selection: Selection,
    /// How many more wait in the queue's pools.
    pub(super) left_out: usize,
}

impl Drawn {
    fn of(waiting: Waiting, places: Vec<Place>) -> Self {
        let (count, selection) = (waiting.count(), waiting.select(places));
        Self { left_out: count - selection.tickets.records.len(), selection }
    }

    /// Those in the round, and those left out.
    pub(super) fn waiting(&self) -> usize {
        self.selection.tickets.records.len() + self.left_out
    }
}

impl Queue {
    /// For the queue's next round.
    pub(super) async fn draw(self: &Arc<Self>) -> Result<Drawn, Error> {
        let (waiting, queue) =
            (self.matchmaker.index.waiting(&self.config.pools).await?, self.clone());
        let drawn = off_thread(move || {
            let (aside, searched) = {
                let mut culprits = queue.culprits.lock();
                (culprits.aside(&waiting), culprits.take_searched(&waiting))
            };
            let places = searched.unwrap_or_else(|| {
                let picks = Picks::new(&waiting, &aside, queue.config.rating_attribute());
                let room = queue.room();
                queue.backlog.lock().draw(picks, room, &mut rand::rng())
            });
            Drawn::of(waiting, places)
        });
        Ok(self.with_guests_rated(drawn.await).await)
    }

    /// For a round about one ticket. It changes no other ticket's turn.
    pub(super) async fn draw_around(&self, id: &Id) -> Result<Drawn, Error> {
        let waiting = self.matchmaker.index.waiting(&self.config.pools).await?;
        let aside = self.culprits.lock().aside(&waiting);
        let picks = Picks::new(&waiting, &aside, self.config.rating_attribute());
        let room = self.round_size.lock().safe_weight();
        let places = waiting.find(id).map(|own| picks.around(own, room)).unwrap_or_default();
        Ok(self.with_guests_rated(Drawn::of(waiting, places)).await)
    }

    pub(super) fn room(&self) -> usize {
        self.round_size.lock().weight()
    }

    async fn with_guests_rated(&self, drawn: Drawn) -> Drawn {
        Drawn { selection: self.rate_guests(drawn.selection).await, ..drawn }
    }
}
