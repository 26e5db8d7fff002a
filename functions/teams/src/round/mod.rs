//! One run: running matches are filled first, then new ones made, and then those with bots.

mod target;

use matchwright_sdk::{
    Input, Output,
    matching::{
        Draft, Lobby, LobbyBuilder, MAX_NUMBER, Needs, Obstacle, Roles, Seekers, Shape, Shortfall,
        SideAim, SideBuilder, Sides,
        internal::{Goal, Target},
    },
};

use self::target::Refusals;
use crate::{
    judge::{Flaw, Judge},
    params::Teams,
};

struct Round<'a> {
    params: &'a Teams,
    target: Option<&'a Target>,
    seekers: Seekers<'a>,
    builder: Builder,
    judge: Judge<'a>,
    refusals: Refusals,
}

enum Builder {
    Teams(Box<LobbyBuilder>),
    Sides(Box<SideBuilder>),
}

/// Why a ticket leads no match. There is a flaw if a full lobby was found.
type Failure = (Shortfall, Option<Flaw>);

/// Reads the tickets, gives up those that can never match, fills running matches, and makes new ones.
pub(crate) fn run(params: &Teams, input: &Input, output: &mut Output) {
    let shape = params.shape();
    let mut seekers = Seekers::read(input, &params.rules, Needs::rated(shape.team_size), output);
    seekers.read_fill(input, &params.fill_attribute, shape.team_size);
    seekers.read_avoids(input, &params.avoid_attribute);
    let roles = (!params.roles.is_empty()).then(|| {
        Roles::read(input, &params.role_attribute, &params.roles, &mut seekers, output)
            .with_ratings(input, &seekers)
    });
    let sides =
        (!params.sides.is_empty()).then(|| Sides::read(input, &params.sides, &mut seekers, output));
    let target = params.target_wait.map(|wait| {
        let (seats, even_premades) = (params.seats(), params.prefer_premades);
        let places = roles.as_ref().map(Roles::places).or(sides.as_ref().map(Sides::places));
        let goal = Goal { wait: wait.0, shape, seats, even_premades };
        Target::open(input, &mut seekers, goal, places.as_ref(), output)
    });
    let target = target.as_ref();

    let builder = if let Some(sides) = sides {
        sides.join_backfills(input, &mut seekers, output);
        Builder::Sides(SideBuilder::new(&seekers, sides).into())
    } else {
        seekers.join_backfills(input, shape, roles.as_ref(), &|_, _| true, output);
        let ratings: Vec<_> = seekers.tickets().map(|ticket| seekers[ticket].rating).collect();
        let builder = LobbyBuilder::new(&seekers, ratings.clone(), ratings, roles)
            .prefer_premades(params.prefer_premades)
            .spread(params.spread.read(input, &seekers));
        let limit = params.team_gap.limit(0.0);
        Builder::Teams(Box::new(match target {
            Some(target) => builder.weigh_as(target, limit),
            None => builder.even_out_roles(params.aim.off_role_weight, limit),
        }))
    };
    let judge = Judge::new(params, target, &seekers);
    Round { params, target, seekers, builder, judge, refusals: Refusals::default() }
        .play(input, output);
}

impl Round<'_> {
    fn play(mut self, input: &Input, output: &mut Output) {
        let (by_wait, seats) = (self.seekers.by_wait(), self.params.seats());
        let mut failures = vec![(Shortfall::Fit, None); by_wait.len()];
        for &anchor in &by_wait {
            if self.seekers.is_free(anchor) {
                match self.build_largest(anchor) {
                    Ok(lobby) => self.propose(&lobby, output),
                    Err(failure) => failures[anchor] = failure,
                }
            }
        }
        for &anchor in &by_wait {
            if self.seekers.starts_with_bots(anchor, seats) {
                let lobby = self.build_with_bots(anchor);
                self.propose(&lobby, output);
            }
        }
        self.seekers.finish(input, output, &mut |ticket| self.obstacle(ticket, &failures[ticket]));
    }

    /// A full match, or else one of as many teams as can be had, if the ticket's wait allows that.
    fn build_largest(&mut self, anchor: usize) -> Result<Lobby, Failure> {
        let full = self.params.shape();
        let mut built = self.build_one(anchor, full);
        let mut most = match &built {
            // A ticket that holds out has a full match to settle for.
            Ok(_)
            | Err((Shortfall::Steps, _) | (_, Some(Flaw::ShortOfAim(_) | Flaw::Holding(_)))) => {
                return built;
            }
            Err((Shortfall::Players(found) | Shortfall::Seats(found), _)) => found / full.team_size,
            Err(_) => full.teams - 1,
        };
        // The most that there are players for usually works. After that, the range is halved.
        let (mut fewest, mut teams) = (self.params.fewest_teams(self.seekers[anchor].wait), most);
        while fewest <= most {
            match self.build_one(anchor, Shape::new(teams, full.team_size)) {
                Ok(lobby) => (built, fewest) = (Ok(lobby), teams + 1),
                Err(failure) => (built, most) = (built.or(Err(failure)), teams - 1),
            }
            teams = fewest.midpoint(most);
        }
        built
    }

    fn build_one(&mut self, anchor: usize, shape: Shape) -> Result<Lobby, Failure> {
        match self.target {
            Some(target) => self.build_for_target(target, anchor, shape),
            None => self.build(anchor, shape, f64::INFINITY),
        }
    }

    /// Favourite sides are not put before a team gap that is wide beside the search's `reach`.
    fn build(&mut self, anchor: usize, shape: Shape, reach: f64) -> Result<Lobby, Failure> {
        let (seekers, judge, mut flaw) = (&self.seekers, &self.judge, None);
        let SideAim { enough, limit } = self.side_aim(anchor);
        let aim = SideAim { enough: enough.min(reach / 16.0), limit: limit.min(reach / 4.0) };
        let built = match &mut self.builder {
            Builder::Teams(builder) => {
                let mut verdict = |draft: &mut Draft| {
                    judge.improve(draft);
                    judge.verdict(draft.lobby(), seekers, &mut flaw)
                };
                builder.build(seekers, anchor, shape, self.params.aim.tries, &mut verdict)
            }
            Builder::Sides(builder) => {
                let mut verdict = |lobby: &Lobby| judge.verdict(lobby, seekers, &mut flaw);
                builder.build(seekers, anchor, aim, &mut verdict)
            }
        };
        built.map_err(|shortfall| (shortfall, flaw))
    }

    /// The fullest lobby, in the fewest teams that are allowed and hold as many players.
    fn build_with_bots(&mut self, anchor: usize) -> Lobby {
        let (seekers, full, aim) = (&self.seekers, self.params.shape(), self.side_aim(anchor));
        let builder = match &mut self.builder {
            Builder::Sides(builder) => return builder.build_with_bots(seekers, anchor, aim),
            Builder::Teams(builder) => builder,
        };
        let fullest = builder.build_with_bots(seekers, anchor, full, aim.limit);
        let fewest = self.params.fewest_teams(seekers[anchor].wait);
        let counts = fewest.max(fullest.seats_taken().div_ceil(full.team_size))..full.teams;
        let shapes = counts.map(|teams| Shape::new(teams, full.team_size));
        let mut smaller = shapes.map(|it| builder.build_with_bots(seekers, anchor, it, aim.limit));
        smaller.find(|lobby| lobby.players() >= fullest.players()).unwrap_or(fullest)
    }

    fn side_aim(&self, anchor: usize) -> SideAim {
        let limit = self.params.team_gap.limit(self.seekers[anchor].wait);
        SideAim { enough: self.judge.close_enough, limit }
    }

    fn propose(&mut self, lobby: &Lobby, output: &mut Output) {
        let seekers = &mut self.seekers;
        let measures = self.judge.measure(lobby, seekers);
        let [balance, ping, wait] = measures.terms;
        let anchor = lobby.tickets().next().unwrap_or_default();
        let (window, spread) = (seekers[anchor].window, lobby.spread(|t| seekers[t].rating));
        let mut proposal = match &self.builder {
            Builder::Teams(builder) => builder.propose(lobby, seekers, output),
            Builder::Sides(builder) => builder.propose(lobby, seekers, output),
        };
        proposal
            .score(measures.quality)
            .explain("team_gap", measures.team_gap)
            .explain("rating_spread", spread)
            .explain("mean_wait", measures.mean_wait)
            .explain("quality_balance", balance)
            .explain("quality_ping", ping)
            .explain("quality_wait", wait);
        for (name, limit) in
            [("team_gap_limit", measures.team_gap_limit), ("rating_window", window)]
        {
            // Under a target there is no limit unless one was set.
            if self.target.is_none() || limit < MAX_NUMBER {
                proposal.explain(name, limit);
            }
        }
        match self.target {
            None => _ = proposal.explain("quality_floor", measures.floor),
            // Bots come when it is too late to weigh anything.
            Some(_) if lobby.has_bots() => {}
            Some(target) => {
                target.explain(seekers, lobby.tickets(), target.cost(seekers, lobby), &mut proposal)
            }
        }
        if lobby.shape().teams < self.params.shape().teams {
            proposal.note("fewer teams than a full match, after a long wait");
        }
    }

    fn obstacle(&self, ticket: usize, (shortfall, flaw): &Failure) -> Obstacle {
        let (wait, full) = (self.seekers[ticket].wait, self.params.shape());
        if let Some(flaw) = flaw {
            return self.judge.obstacle(*flaw, wait);
        }
        let fewest = self.params.fewest_teams(wait);
        let obstacle = self.seekers.obstacle(ticket, shortfall, Shape::new(fewest, full.team_size));
        let (Shortfall::Players(found) | Shortfall::Seats(found)) = shortfall else {
            return obstacle;
        };
        let Some(step) = self.params.next_shrink(wait, found / full.team_size) else {
            return obstacle;
        };
        let (teams, after) = (step.teams, step.after.0.ceil() as u64);
        let obstacle = obstacle.and(format_args!("{teams} teams will do after {after} s"));
        obstacle.clears_in(Some(step.after.0 - wait))
    }
}
