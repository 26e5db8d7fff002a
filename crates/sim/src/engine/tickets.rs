//! How tickets enter the queue, and leave it.

use std::{sync::Arc, time::Duration};

use matchwright_model::{Id, Text, Ticket, Time};

use super::{Engine, Event, Live, party::Party};
use crate::{
    record::{Ending, TicketRow, mean, ratings},
    simulation::Error,
};

impl Engine<'_> {
    /// `given` is the party's ticket, if that comes from a file.
    pub(super) async fn join(
        &mut self,
        mut party: Party,
        given: Option<Arc<Ticket>>,
    ) -> Result<(), Error> {
        let scenario = &self.simulation.scenario;
        self.created += 1;
        let (id, body) = match &given {
            Some(ticket) => (ticket.id.clone(), ticket.body().clone()),
            None => (Id::from(format!("t{}", self.created)), party.ticket(scenario)?),
        };
        if self.has_filters {
            let ticket = Ticket::decode(id.clone(), Time::default(), 1, body.clone())?;
            let is_outside = !self.pools.iter().any(|pool| pool.selects(&ticket.fields));
            self.outside_pools += usize::from(is_outside);
        }

        let is_measured =
            (self.timing.measures_from..=self.timing.measures_until).contains(&self.now);
        let row = is_measured.then(|| {
            self.measured_and_live += 1;
            self.run.tickets.push(self.row_for(&id, &party, given.as_deref()));
            self.run.tickets.len() - 1
        });
        let patience = scenario.world.players.patience.map(|patience| {
            (Duration::from_secs_f64(patience.sample(&mut party.dice)), Ending::Abandoned)
        });
        let lifetime = scenario.config.tickets.native_lifetime.map(|age| (age, Ending::Expired));
        let runs_out = patience.into_iter().chain(lifetime).min_by_key(|&(after, _)| after);
        if let Some((after, _)) = runs_out {
            self.plan(after, Event::RunsOut(id.clone()));
        }
        let runs_out = runs_out.map(|(after, ending)| (self.now + after, ending));
        let live = Live { party, joined: self.now, row, runs_out, is_claimed: false };
        self.live.insert(id.clone(), live);
        Ok(self.line.add(id, body).await?)
    }

    fn row_for(&self, id: &Id, party: &Party, given: Option<&Ticket>) -> TicketRow {
        let (queue, world) = (&self.simulation.scenario.queue, &self.simulation.scenario.world);
        let (players, rating, region) = match given {
            Some(ticket) => (
                ticket.players().len(),
                mean(ratings(ticket, queue.rating_attribute())),
                queue.segment_of(ticket).region,
            ),
            None => (
                party.members.len(),
                Some(party.mean_rating()),
                party.home.map(|home| Text::new(&world.regions[home].name)).unwrap_or_default(),
            ),
        };
        TicketRow {
            id: id.clone(),
            joined: self.timing.shown(self.now),
            wait: 0.0,
            ending: Ending::StillWaiting,
            reason: None,
            players: players as u16,
            rating,
            region,
            failed_checks: 0,
            refused: false,
            game: None,
            pings: 0..0,
        }
    }

    pub(super) async fn end(&mut self, id: &Id, ending: Ending) -> Result<Option<Live>, Error> {
        let Some(live) = self.live.remove(id) else { return Ok(None) };
        if let Some(row) = live.row {
            let row = &mut self.run.tickets[row];
            (row.ending, row.wait) = (ending, (self.now - live.joined).as_secs_f64());
            self.measured_and_live -= 1;
        }
        self.line.remove(id.clone()).await?;
        Ok(Some(live))
    }

    /// A ticket that has a match to answer stays until the check is over.
    pub(super) async fn end_if_run_out(&mut self, id: &Id) -> Result<bool, Error> {
        match self.live.get(id) {
            Some(&Live { runs_out: Some((at, ending)), is_claimed: false, .. })
                if at <= self.now =>
            {
                self.end(id, ending).await.map(|_| true)
            }
            _ => Ok(false),
        }
    }

    pub(super) async fn give_up(&mut self, id: &Id, reason: &str) -> Result<(), Error> {
        if let Some(Live { row: Some(row), joined, .. }) = self.end(id, Ending::GivenUp).await? {
            let row = &mut self.run.tickets[row];
            row.reason = Some(reason.into());
            row.refused = self.now - joined < self.simulation.scenario.queue.tick;
        }
        Ok(())
    }
}
