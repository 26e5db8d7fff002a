//! How tickets enter the queue, and leave it.

use std::{sync::Arc, time::Duration};

use matchwright_model::{Id, LEAVES_ARGUMENT, Text, Ticket};

use super::{Engine, Event, Live, party::Party};
use crate::{
    record::{Ending, TicketRow, mean},
    seats::{favourite, number},
    simulation::Error,
};

/// In seconds, past the end of any run.
const NEVER: f64 = 1e12;

impl Engine<'_> {
    /// `given` is the party's ticket, if that comes from a file.
    pub(super) fn join(
        &mut self,
        mut party: Party,
        given: Option<Arc<Ticket>>,
    ) -> Result<(), Error> {
        let scenario = &self.simulation.scenario;
        self.created += 1;
        let (place, time) = (self.created, self.time());
        let ticket = Arc::new(match given {
            Some(given) => {
                let mut ticket = Ticket::clone(&given);
                ticket.fields.create_time = time;
                ticket
            }
            None => Ticket::decode(format!("t{place}").into(), time, 1, party.ticket(scenario)?)?,
        });
        let id = ticket.id.clone();

        let is_measured =
            (self.timing.measures_from..=self.timing.measures_until).contains(&self.now);
        let row = is_measured.then(|| {
            self.measured_and_live += 1;
            self.run.tickets.push(self.row_for(&party, &ticket));
            self.run.tickets.len() - 1
        });
        let patience = scenario.world.players.patience.map(|patience| {
            (Duration::from_secs_f64(patience.sample(&mut party.dice)), Ending::Abandoned)
        });
        let lifetime = scenario.config.tickets.native_lifetime.map(|age| (age, Ending::Expired));
        let leaves = ticket.attribute(|all| all.number(LEAVES_ARGUMENT));
        let leaves = leaves.and_then(|after| Duration::try_from_secs_f64(after.min(NEVER)).ok());
        let patience = leaves.map(|after| (after, Ending::Abandoned)).or(patience);
        let runs_out = patience.into_iter().chain(lifetime).min_by_key(|&(after, _)| after);
        if let Some((after, _)) = runs_out {
            self.plan(after, Event::RunsOut(id.clone()));
        }
        let runs_out = runs_out.map(|(after, ending)| (self.now + after, ending));
        let live = Live { party, place, joined: self.now, row, runs_out, is_claimed: false };
        self.live.insert(id, live);
        self.outside_pools += usize::from(!self.line.add(place, ticket));
        Ok(())
    }

    fn row_for(&self, party: &Party, ticket: &Ticket) -> TicketRow {
        let (queue, world) = (&self.simulation.scenario.queue, &self.simulation.scenario.world);
        let region = match party.home {
            Some(home) => Text::new(&world.regions[home].name),
            None => queue.segment_of(ticket).region,
        };
        let ratings = ticket.players().iter();
        let ratings = ratings.filter_map(|player| number(ticket, player, queue.rating_attribute()));
        let role = favourite(ticket, &ticket.players()[0], queue.role_attribute());
        TicketRow {
            id: ticket.id.clone(),
            joined: self.timing.shown(self.now),
            wait: 0.0,
            ending: Ending::StillWaiting,
            reason: None,
            players: ticket.players().len() as u16,
            rating: mean(ratings),
            role: role.unwrap_or_default().into(),
            off_role: None,
            region,
            failed_checks: 0,
            refused: false,
            game: None,
            pings: 0..0,
        }
    }

    pub(super) fn end(&mut self, id: &Id, ending: Ending) -> Option<Live> {
        let live = self.live.remove(id)?;
        if let Some(row) = live.row {
            let row = &mut self.run.tickets[row];
            (row.ending, row.wait) = (ending, (self.now - live.joined).as_secs_f64());
            self.measured_and_live -= 1;
        }
        self.line.remove(live.place);
        Some(live)
    }

    /// A ticket that has a match to answer stays until the check is over.
    pub(super) fn end_if_run_out(&mut self, id: &Id) -> bool {
        match self.live.get(id) {
            Some(&Live { runs_out: Some((at, ending)), is_claimed: false, .. })
                if at <= self.now =>
            {
                self.end(id, ending).is_some()
            }
            _ => false,
        }
    }

    pub(super) fn give_up(&mut self, id: &Id, reason: &str) {
        if let Some(Live { row: Some(row), joined, .. }) = self.end(id, Ending::GivenUp) {
            let row = &mut self.run.tickets[row];
            row.reason = Some(reason.into());
            row.refused = self.now - joined < self.simulation.scenario.queue.tick;
        }
    }
}
