//! A queue on a simulated clock: what happens between rounds, and a round on every tick.

mod crowd;
mod games;
mod line;
mod matches;
mod party;
mod tickets;

use std::{collections::BTreeMap, iter::Peekable, sync::Arc, time::Duration};

use bytes::Bytes;
use foldhash::HashMap;
use matchwright_host::{Input, Proposal};
use matchwright_model::{Id, Pool, Ticket, Time};
use rand::{RngExt, SeedableRng};

use self::{crowd::Crowd, line::Line, party::Party};
use crate::{
    record::{Ending, Run},
    simulation::{Error, FOLLOW_UP, Observer, Simulation, Timing},
};

/// A random generator whose output is the same on every machine.
type Dice = rand_pcg::Pcg64Mcg;

/// A scenario that piles up more than this has a function that does not keep up.
const MAX_WAITING: usize = 200_000;

/// A function that fails so often will not recover, and may take seconds to fail each time.
const MAX_FAILURES_IN_A_ROW: usize = 20;

/// A party, with its ticket if that comes from a file.
type Arrival = (Duration, Party, Option<Arc<Ticket>>);

enum Event {
    /// A party is back from a game.
    Returns(Party),
    /// A ticket's patience or lifetime is over.
    RunsOut(Id),
    /// A ready check is over, and these tickets have failed it.
    CheckEnds(Proposal, Vec<Id>),
}

/// A ticket that is searching or in a ready check.
struct Live {
    party: Party,
    /// In the order of arrival.
    place: u64,
    joined: Duration,
    /// Its place in [`Run::tickets`], if it is measured.
    row: Option<usize>,
    runs_out: Option<(Duration, Ending)>,
    is_claimed: bool,
}

impl Simulation {
    /// Blocks until it ends. Equal seeds give equal runs.
    pub(crate) fn run(&self, seed: u64, observer: &mut dyn Observer) -> Result<Run, Error> {
        Engine::new(self, seed, observer).run()
    }
}

struct Engine<'s> {
    simulation: &'s Simulation,
    observer: &'s mut dyn Observer,
    timing: Timing,
    arrivals: Peekable<Box<dyn Iterator<Item = Arrival> + 's>>,
    /// By time, and then in the order that they were planned.
    events: BTreeMap<(Duration, u64), Event>,
    planned: u64,
    now: Duration,
    line: Line,
    live: HashMap<Id, Live>,
    created: u64,
    measured_and_live: usize,
    outside_pools: usize,
    failures_in_a_row: usize,
    /// What the function left for its next run.
    memory: Bytes,
    round_dice: Dice,
    game_dice: Dice,
    run: Run,
}

impl<'s> Engine<'s> {
    fn new(simulation: &'s Simulation, seed: u64, observer: &'s mut dyn Observer) -> Self {
        let (scenario, timing) = (&simulation.scenario, simulation.timing());
        // Separate generators, so that nothing a function does can change who arrives.
        let mut seeds = Dice::seed_from_u64(seed);
        let [mut arrival_dice, round_dice, game_dice] =
            std::array::from_fn(|_| Dice::seed_from_u64(seeds.random()));

        let mut pools = scenario.queue.pools.clone();
        // A file's tickets are read as Open Match's, and are meant for this queue.
        pools.iter_mut().for_each(|pool| pool.native_only = false);
        let has_filters = pools != [Pool::of_queue(&scenario.queue_name)];
        let arrivals: Box<dyn Iterator<Item = Arrival>> = match &simulation.file {
            Some(file) => {
                if !has_filters {
                    // The file's tickets are for this queue, whichever they name.
                    pools[0].equals.clear();
                }
                let start = timing.start;
                Box::new(file.tickets.iter().map(move |ticket| {
                    let party = Party::of_file(Dice::seed_from_u64(arrival_dice.random()));
                    (ticket.fields.create_time.since(start), party, Some(ticket.clone()))
                }))
            }
            None => {
                let crowd = Crowd::new(scenario, arrival_dice, timing.measures_until + FOLLOW_UP);
                Box::new(crowd.map(|(at, party)| (at, party, None)))
            }
        };
        let span = timing.shown(timing.measures_from)..timing.shown(timing.measures_until);
        let (band_width, period) = (scenario.queue.band_width, simulation.period());
        Self {
            run: Run { seed, span, band_width, period, ..Run::default() },
            arrivals: arrivals.peekable(),
            line: Line::new(pools),
            events: BTreeMap::new(),
            live: HashMap::default(),
            now: Duration::ZERO,
            planned: 0,
            created: 0,
            measured_and_live: 0,
            outside_pools: 0,
            failures_in_a_row: 0,
            memory: Bytes::new(),
            simulation,
            observer,
            timing,
            round_dice,
            game_dice,
        }
    }

    fn run(mut self) -> Result<Run, Error> {
        let (tick, until) = (self.simulation.scenario.queue.tick, self.timing.measures_until);
        let (end, mut next_round) = (until + self.simulation.follow_up(), Duration::ZERO);
        loop {
            self.advance_to(next_round.min(end))?;
            if next_round > end {
                break;
            }
            self.round();
            self.observer.progress(self.now.div_duration_f64(until.max(tick)).min(1.0));
            self.run.stopped = self.reason_to_stop();
            if self.run.stopped.is_some() || (self.now >= until && self.measured_and_live == 0) {
                break;
            }
            next_round += tick;
            if self.live.is_empty() {
                let idle =
                    self.next_moment().unwrap_or(until).min(until).saturating_sub(next_round);
                let idle_ticks = idle.as_nanos().div_ceil(tick.as_nanos());
                next_round += Duration::from_nanos_u128(idle_ticks * tick.as_nanos());
            }
        }
        Ok(self.finish())
    }

    fn next_moment(&mut self) -> Option<Duration> {
        let event = self.events.first_key_value().map(|(&(at, _), _)| at);
        self.arrivals.peek().map(|&(at, ..)| at).into_iter().chain(event).min()
    }

    fn advance_to(&mut self, moment: Duration) -> Result<(), Error> {
        while let Some(next) = self.next_moment().filter(|&next| next <= moment) {
            self.now = next;
            if let Some((_, party, ticket)) = self.arrivals.next_if(|&(at, ..)| at == next) {
                self.join(party, ticket)?;
            } else if let Some((_, event)) = self.events.pop_first() {
                match event {
                    Event::Returns(party) => self.join(party, None)?,
                    Event::RunsOut(id) => _ = self.end_if_run_out(&id),
                    Event::CheckEnds(proposal, failed) => self.end_check(&proposal, &failed),
                }
            }
        }
        self.now = moment;
        Ok(())
    }

    /// As modules see it. A server's clock starts in 1970, and a file's may start earlier.
    fn time(&self) -> Time {
        self.timing.start.max(Time::default()) + self.now
    }

    fn plan(&mut self, after: Duration, event: Event) {
        self.planned += 1;
        self.events.insert((self.now + after, self.planned), event);
    }

    fn input(&mut self) -> Input {
        let trial = &self.simulation.trial;
        Input {
            now: self.time(),
            name: trial.name.clone(),
            parameters: trial.parameters.clone(),
            seed: self.round_dice.random(),
            memory: self.memory.clone(),
            recent_opponents: self.live.values().flat_map(|live| live.party.opponents()).collect(),
            ..self.line.select()
        }
    }

    fn round(&mut self) {
        let input = Arc::new(self.input());
        if input.tickets.is_empty() {
            return;
        }
        let round = self.simulation.trial.matcher.round(input.clone());
        let at = self.timing.shown(self.now);
        self.run.rounds.add(&round, input.tickets.len(), at);
        self.memory = round.memory_after(&input);
        let Ok(decision) = round.outcome else {
            self.failures_in_a_row += 1;
            return;
        };
        self.failures_in_a_row = 0;
        self.run.add_notices(&decision.output.notices, at);
        for ended in &decision.output.given_up {
            self.give_up(&input.tickets[ended.row].id, &ended.reason);
        }
        for proposal in decision.matches {
            // An evaluator may accept proposals that overlap, and then the first has the ticket.
            let is_free = |id| self.live.get(id).is_some_and(|live| !live.is_claimed);
            if proposal.tickets().all(|ticket| is_free(&ticket.id)) {
                self.offer(proposal);
            }
        }
    }

    fn reason_to_stop(&self) -> Option<String> {
        let reason = if self.failures_in_a_row >= MAX_FAILURES_IN_A_ROW {
            format!("{MAX_FAILURES_IN_A_ROW} rounds in a row had failed")
        } else if self.simulation.file.is_none() && self.live.len() > MAX_WAITING {
            format!(
                "over {MAX_WAITING} tickets were waiting; give players.patience, or fewer arrivals"
            )
        } else {
            return None;
        };
        Some(format!("the run stopped at {} s, when {reason}", self.timing.shown(self.now)))
    }

    /// Counts the tickets that are left with their wait so far, and asks the function about them.
    fn finish(mut self) -> Run {
        for live in self.live.values() {
            if let Some(row) = live.row {
                self.run.tickets[row].wait = (self.now - live.joined).as_secs_f64();
            }
        }
        if self.measured_and_live > 0 && self.failures_in_a_row == 0 {
            let input = self.input();
            let row_of = |place: usize| self.live.get(&input.tickets[place].id)?.row;
            let left = (0..input.tickets.len()).filter(|&place| row_of(place).is_some());
            let mut waiting = Vec::from_iter(left.map(|place| (place, None)));
            if let Err(error) = self.simulation.trial.explain(&input, &mut waiting) {
                self.run.note(&format!("asked why tickets wait, the function failed: {error}"));
            }
            let reports =
                waiting.into_iter().filter_map(|(place, it)| Some((row_of(place)?, it?.obstacle)));
            self.run.obstacles = reports.collect();
        }
        if self.outside_pools > 0 {
            self.run.note(&format!(
                "the queue's pools leave out {} of the {} tickets, which no round can match",
                self.outside_pools, self.created
            ));
        }
        self.run
    }
}
