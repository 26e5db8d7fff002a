//! The stock match function `teams`: ranked matches of balanced teams.

mod params;

use matchwright_sdk::{
    matching::{Draft, Lobby, LobbyBuilder, Needs, Obstacle, Roles, Seekers, Shortfall, Verdict},
    prelude::*,
    serde_json::Value,
};
use params::Teams;

impl MatchFunction for Teams {
    fn run(&self, input: &Input, output: &mut Output) -> Result {
        let shape = self.shape();
        let mut seekers = Seekers::read(input, &self.rules, Needs::rated(shape.team_size), output);
        let roles = (!self.roles.is_empty()).then(|| {
            Roles::read(input, &self.role_attribute, &self.roles, &mut seekers, output)
                .with_ratings(input, &seekers)
        });
        seekers.join_backfills(input, shape, roles.as_ref(), &|_, _| true, output);
        let ratings: Vec<_> = seekers.tickets().map(|ticket| seekers[ticket].rating).collect();
        let mut builder = LobbyBuilder::new(&seekers, ratings.clone(), ratings, roles)
            .prefer_premades(self.prefer_premades);
        let busy = self.is_busy(&seekers);

        // What a party rating adds is a guess. Aiming halfway keeps teams even if it is wrong,
        // as long as the limit on the team gap leaves room for that.
        let most = self.aim.discount.min(self.team_gap.limit(0.0) / 2.0);
        let discount = |ticket| most.min(seekers[ticket].party_allowance / 2.0);
        let aimed: Vec<_> = seekers.tickets().map(|t| seekers[t].rating - discount(t)).collect();

        let mut failures = vec![(Shortfall::Fit, None); seekers.tickets().len()];
        for anchor in seekers.tickets() {
            if !seekers.is_free(anchor) {
                continue;
            }
            let mut flaw = None;
            let mut judge = |draft: &mut Draft| {
                self.judge(draft, &seekers, &aimed, busy).unwrap_or_else(|found| {
                    flaw = flaw.filter(|known| *known < found).or(Some(found));
                    Verdict::Reject
                })
            };
            match builder.build(&seekers, anchor, shape, self.aim.tries, &mut judge) {
                Ok(lobby) => self.propose(&lobby, &builder, &mut seekers, output),
                Err(shortfall) => failures[anchor] = (shortfall, flaw),
            }
        }
        for anchor in seekers.tickets() {
            if seekers.starts_with_bots(anchor, shape.seats()) {
                let max_team_gap = self.team_gap.limit(seekers[anchor].wait);
                let lobby = builder.build_with_bots(&seekers, anchor, shape, max_team_gap);
                self.propose(&lobby, &builder, &mut seekers, output);
            }
        }
        seekers.finish(input, output, &mut |ticket| match &failures[ticket] {
            (_, Some(flaw)) => self.obstacle(*flaw, seekers[ticket].wait),
            (shortfall, None) => seekers.obstacle(ticket, shortfall, shape),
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

export_function!(Teams);

/// Why a full lobby was rejected. The lesser of two is nearer to being played.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Flaw {
    /// Its cost.
    ShortOfAim(f64),
    /// By how much it is under the floor.
    Quality(f64),
    TeamGap(f64),
}

/// What a lobby is judged by.
struct Measures {
    team_gap: f64,
    team_gap_limit: f64,
    mean_wait: f64,
    terms: [f64; 3],
    quality: f64,
    floor: f64,
}

impl Teams {
    /// Only players who can match count: not those given up, nor those without a region.
    fn is_busy(&self, seekers: &Seekers) -> bool {
        let mut lacking = self.aim.busy_matches.saturating_mul(self.shape().seats());
        seekers.tickets().filter(|&t| seekers.is_free(t) && seekers.regions().any(t)).any(
            |ticket| {
                lacking = lacking.saturating_sub(seekers[ticket].size);
                lacking == 0
            },
        )
    }

    fn measure(&self, lobby: &Lobby, seekers: &Seekers) -> Measures {
        let oldest = &seekers[lobby.tickets().min().unwrap_or_default()];
        let (team_gap, mean_wait) = (lobby.team_gap(), lobby.mean(|ticket| seekers[ticket].wait));
        let rtt_ms = seekers.regions().worst_rtt_ms(lobby.tickets()).unwrap_or_default();
        let terms = self.quality.terms(team_gap, rtt_ms, mean_wait);
        // Waiting alone cannot lift every lobby over the floor, so `max_wait` removes it.
        let overdue = lobby.tickets().any(|ticket| seekers[ticket].overdue.is_some());
        let floor = if overdue { 0.0 } else { self.quality.floor(mean_wait) };
        let team_gap_limit = self.team_gap.limit(oldest.wait);
        Measures { team_gap, team_gap_limit, mean_wait, terms, quality: terms.iter().sum(), floor }
    }

    fn judge(
        &self,
        draft: &mut Draft,
        seekers: &Seekers,
        aimed: &[f64],
        busy: bool,
    ) -> Result<Verdict, Flaw> {
        let aim = &self.aim;
        let close_enough = aim.base.min(self.team_gap.limit(0.0)) / 2.0;
        draft.split();
        if draft.substitute(aimed, close_enough) {
            draft.split();
        }
        let lobby = draft.lobby();
        let Measures { team_gap, team_gap_limit, quality, floor, .. } =
            self.measure(lobby, seekers);
        if team_gap > team_gap_limit {
            return Err(Flaw::TeamGap(team_gap));
        }
        if quality < floor {
            return Err(Flaw::Quality(floor - quality));
        }
        let premade_gap = if self.prefer_premades { lobby.premade_gap() } else { 0 };
        let cost = lobby.team_gap_in(aimed) + aim.premade_weight * premade_gap as f64;
        let settles_at = aim.settles_at(cost);
        let holds_out =
            |ticket: usize| seekers[ticket].wait < settles_at && seekers[ticket].overdue.is_none();
        if busy && lobby.tickets().all(holds_out) {
            return Err(Flaw::ShortOfAim(cost));
        }
        Ok(if cost <= aim.base { Verdict::Take } else { Verdict::Keep(cost) })
    }

    fn propose(
        &self,
        lobby: &Lobby,
        builder: &LobbyBuilder,
        seekers: &mut Seekers,
        output: &mut Output,
    ) {
        let measures = self.measure(lobby, seekers);
        let [balance, ping, wait] = measures.terms;
        let anchor = lobby.tickets().next().unwrap_or_default();
        let (window, spread) = (seekers[anchor].window, lobby.spread(|t| seekers[t].rating));
        builder
            .propose(lobby, seekers, output)
            .score(measures.quality)
            .explain("team_gap", measures.team_gap)
            .explain("team_gap_limit", measures.team_gap_limit)
            .explain("rating_spread", spread)
            .explain("rating_window", window)
            .explain("mean_wait", measures.mean_wait)
            .explain("quality_balance", balance)
            .explain("quality_ping", ping)
            .explain("quality_wait", wait)
            .explain("quality_floor", measures.floor);
    }

    fn obstacle(&self, flaw: Flaw, wait: f64) -> Obstacle {
        match flaw {
            Flaw::ShortOfAim(cost) => Obstacle::new("holding out for more even teams")
                .clears_in(Some(self.aim.settles_at(cost) - wait)),
            Flaw::Quality(_) => Obstacle::new("the best lobby in reach is under the quality floor"),
            Flaw::TeamGap(gap) => {
                let clears_in = self.team_gap.allows_at(gap).map(|at| at - wait);
                let (gap, limit) = (gap.ceil() as u64, self.team_gap.limit(wait) as u64);
                let text =
                    format!("the best teams in reach differ by {gap} points; {limit} are allowed");
                Obstacle::new(text).clears_in(clears_in)
            }
        }
    }
}
