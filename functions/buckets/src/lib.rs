//! The stock match function `buckets`: casual matches from categories, with bots as a last resort.

mod features;
mod measure;
mod params;

use features::Placed;
use matchwright_sdk::{
    matching::{Draft, Lobby, LobbyBuilder, Needs, Obstacle, Seekers, Shape, Shortfall, Verdict},
    prelude::*,
    serde_json::Value,
};
use params::Buckets;

/// Mixes of party sizes that are tried in search of premades on every side.
const TRIES: usize = 6;

impl MatchFunction for Buckets {
    fn run(&self, input: &Input, output: &mut Output) -> Result {
        let shape = self.shape();
        let mut seekers =
            Seekers::read(input, &self.rules, Needs::unrated(shape.team_size), output);
        let features: Vec<_> = self
            .features
            .iter()
            .map(|feature| feature.place(input, &mut seekers, output))
            .collect();
        if self.join_backfills {
            let shares_categories = |ticket: usize, backfill: usize| {
                features.iter().all(|f| f.tickets[ticket] & f.backfills[backfill] != 0)
            };
            seekers.join_backfills(input, shape, None, &shares_categories, output);
        }

        let (sorted, balanced) = (
            self.sort_by.read("sort_by", input, &seekers),
            self.balance.read("balance", input, &seekers),
        );
        let or_equal =
            |values: Option<Vec<f64>>| values.unwrap_or(vec![0.0; seekers.tickets().len()]);
        let is_balanced = balanced.is_some();
        let builder =
            LobbyBuilder::new(&seekers, or_equal(sorted.clone()), or_equal(balanced), None)
                .prefer_premades(self.prefer_premades);
        let mut round = Round { params: self, seekers, features, builder, sorted, is_balanced };

        let mut shortfalls = vec![Shortfall::Fit; round.seekers.tickets().len()];
        for anchor in round.seekers.by_wait() {
            if round.seekers.is_free(anchor) {
                match round.build(anchor, round.seekers[anchor].wait) {
                    Ok(lobby) => round.propose(&lobby, output),
                    Err(shortfall) => shortfalls[anchor] = shortfall,
                }
            }
        }
        for anchor in round.seekers.by_wait() {
            if round.seekers.starts_with_bots(anchor, shape.seats()) {
                let lobby =
                    round.builder.build_with_bots(&round.seekers, anchor, shape, f64::INFINITY);
                round.propose(&lobby, output);
            }
        }
        let shrinks_in = round.seconds_until_smaller_matches(input.asked_about());
        round.seekers.finish(input, output, &mut |ticket| {
            let unplaced = round.features.iter().find_map(|feature| feature.lacking(ticket));
            unplaced.map_or_else(
                || {
                    let obstacle = round.seekers.obstacle(ticket, &shortfalls[ticket], shape);
                    obstacle.clears_in(shrinks_in[ticket])
                },
                Obstacle::new,
            )
        });
        Ok(())
    }

    fn validate(&self) -> Result {
        self.check()
    }

    fn preset(_given: &Value) -> Option<Value> {
        Some(params::own_defaults())
    }
}

export_function!(Buckets);

struct Round<'a> {
    params: &'a Buckets,
    seekers: Seekers<'a>,
    features: Vec<Placed<'a>>,
    builder: LobbyBuilder,
    /// Each ticket's `sort_by`, if any has one.
    sorted: Option<Vec<f64>>,
    is_balanced: bool,
}

impl Round<'_> {
    /// A full match, or else the largest that this wait allows. Its teams are of one size.
    fn build(&mut self, anchor: usize, wait: f64) -> Result<Lobby, Shortfall> {
        let (full, seeker) = (self.params.shape(), &self.seekers[anchor]);
        let least = self.params.smallest_shape(wait);
        let sizes = least.team_size.max(seeker.size)..=full.team_size;
        let shortfall = match self.build_as(anchor, full) {
            Err(shortfall) if least != full => shortfall,
            built => return built,
        };
        let mut most_seats = full.seats() - 1;
        if let Shortfall::Players(found) | Shortfall::Seats(found) = shortfall {
            most_seats = found;
        }
        let fewest_seats = least.teams * sizes.start();
        for seats in (fewest_seats..=most_seats).rev() {
            for team_size in sizes.clone().filter(|size| seats % size == 0) {
                let shape = Shape::new(seats / team_size, team_size);
                if (least.teams..=full.teams).contains(&shape.teams) {
                    match self.build_as(anchor, shape) {
                        Err(Shortfall::Steps) => return Err(shortfall),
                        Err(_) => {}
                        built => return built,
                    }
                }
            }
        }
        Err(shortfall)
    }

    /// For each ticket, how soon a step of `shrink` will let one of `anchors` lead a match that it
    /// is in, if those who wait now stay.
    fn seconds_until_smaller_matches(&mut self, anchors: Vec<usize>) -> Vec<Option<f64>> {
        let mut soonest = vec![None; self.seekers.tickets().len()];
        for anchor in anchors {
            let waited = self.seekers[anchor].wait;
            let mut wait = waited;
            while self.seekers.is_free(anchor)
                && let Some(next) = self.params.next_shrink(wait)
                && soonest[anchor].is_none_or(|known| next - waited < known)
            {
                wait = next;
                for ticket in self.build(anchor, wait).iter().flat_map(Lobby::tickets) {
                    soonest[ticket] = Some(soonest[ticket].unwrap_or(f64::MAX).min(wait - waited));
                }
            }
        }
        soonest
    }

    fn build_as(&mut self, anchor: usize, shape: Shape) -> Result<Lobby, Shortfall> {
        let prefer_premades = self.params.prefer_premades;
        self.builder.build(&self.seekers, anchor, shape, TRIES, &mut |draft: &mut Draft| {
            draft.equalise();
            match draft.lobby().premade_gap() {
                gap if prefer_premades && gap > 1 => Verdict::Keep(gap as f64),
                _ => Verdict::Take,
            }
        })
    }

    fn propose(&mut self, lobby: &Lobby, output: &mut Output) {
        let wait = self.seekers[self.seekers.oldest(lobby.tickets())].wait;
        let mut proposal = self.builder.propose(lobby, &mut self.seekers, output);
        proposal.score(wait).explain("players", lobby.players() as f64);
        if self.is_balanced {
            proposal.explain("team_gap", lobby.team_gap());
        }
        if let Some(values) = &self.sorted {
            proposal.explain("sort_spread", lobby.spread(|ticket| values[ticket]));
        }
        for note in self.features.iter().filter_map(|feature| feature.describe(lobby.tickets())) {
            proposal.note(note);
        }
        if lobby.shape() != self.params.shape() {
            proposal.note("smaller than a full match, after a long wait");
        }
    }
}
