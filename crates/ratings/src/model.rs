use crate::{
    KFactor, Ranking, Rating, Seat, Team, elo, glicko2,
    rating::WIDEST_RD,
    team::{Side, others},
    weng_lin,
};

/// How a ladder starts its players and moves their ratings.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Model {
    pub method: Method,
    /// A newcomer's rating and RD.
    pub start: f64,
    pub start_rd: f64,
    /// Whether teams differ in size by design, as one against four does, so that the larger is not
    /// expected to win. Each then counts as many players as the smallest began with.
    pub by_sides: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Method {
    Elo(KFactor),
    /// `tau` bounds how fast volatility changes.
    Glicko2 {
        tau: f64,
    },
    WengLin(Ranking),
}

impl Model {
    pub const NAMES: [&str; 3] = ["elo", "glicko2", "weng-lin"];

    pub fn elo() -> Self {
        Self::new(Method::Elo(KFactor::default()), 1200.0, WIDEST_RD)
    }

    pub fn glicko2() -> Self {
        Self::new(Method::Glicko2 { tau: 0.5 }, 1500.0, WIDEST_RD)
    }

    pub fn weng_lin() -> Self {
        let start_rd = weng_lin::START_SIGMA * weng_lin::POINTS_PER_MU;
        Self::new(Method::WengLin(Ranking::BradleyTerry), 1500.0, start_rd)
    }

    fn new(method: Method, start: f64, start_rd: f64) -> Self {
        Self { method, start, start_rd, by_sides: false }
    }

    /// One of [`Self::NAMES`], with its defaults.
    pub fn named(name: &str) -> Option<Self> {
        let models = [Self::elo(), Self::glicko2(), Self::weng_lin()];
        models.into_iter().find(|model| model.name().eq_ignore_ascii_case(name))
    }

    pub fn name(&self) -> &'static str {
        match self.method {
            Method::Elo(_) => "elo",
            Method::Glicko2 { .. } => "glicko2",
            Method::WengLin(_) => "weng-lin",
        }
    }

    pub fn newcomer(&self) -> Rating {
        Rating { rd: self.start_rd, ..Rating::after_games(self.start, 0) }
    }

    /// Each team's chance of coming first, a shared first place counting in part. Ranks are not read.
    pub fn chances(&self, teams: &[Team]) -> Vec<f64> {
        let size = self.common_size(teams);
        let sides = Vec::from_iter(teams.iter().filter_map(|team| Side::sized(team, size)));
        let odds_against = |own: usize| -> f64 {
            others(&sides, own).map(|other| 1.0 / self.expected(&sides[own], other) - 1.0).sum()
        };
        let chances = Vec::from_iter((0..sides.len()).map(|own| 1.0 / (1.0 + odds_against(own))));
        let total: f64 = chances.iter().sum();
        let mut chances = chances.into_iter().map(|chance| chance / total);
        let chance_of = |team| Side::of(team).and_then(|_| chances.next()).unwrap_or(0.0);
        teams.iter().map(chance_of).collect()
    }

    /// Everyone's rating after a match, by team and seat. Without two teams that have seats,
    /// nothing changes.
    pub fn rate(&self, teams: &[Team]) -> Vec<Vec<Rating>> {
        let size = self.common_size(teams);
        let sides = Vec::from_iter(teams.iter().filter_map(|team| Side::sized(team, size)));
        if sides.len() < 2 {
            let unchanged = |team: &Team| team.seats.iter().map(|seat| seat.rating).collect();
            return teams.iter().map(unchanged).collect();
        }
        let unbroken =
            teams.iter().filter_map(|team| Side::sized(&team.had_they_stayed(|_| true), size));
        let unbroken = Vec::from_iter(unbroken);
        let mut places = 0..;
        let rate_team = |team: &Team| {
            let Some(own) = Side::of(team).and_then(|_| places.next()) else { return Vec::new() };
            let after = |seat: &Seat| match seat {
                Seat { left: true, .. } => {
                    self.after_leaving(seat, (team, size), &sides, &unbroken, own)
                }
                Seat { participation: ..=0.0, .. } => seat.rating,
                _ => {
                    let whole = self.after_whole_match(seat.rating, &sides, own);
                    part_way(seat.rating, whole, seat.participation, seat.performance)
                }
            };
            team.seats.iter().map(after).collect()
        };
        teams.iter().map(rate_team).collect()
    }

    /// The size that every full team counts as, if not its own.
    fn common_size(&self, teams: &[Team]) -> Option<usize> {
        teams.iter().map(Team::starters).filter(|&size| self.by_sides && size > 0).min()
    }

    /// Last place, with no credit for the handicap that leaving made: the worst of what it would
    /// have cost had they stayed, had their teammates too, or had everyone. `unbroken` are the
    /// sides in that last case.
    fn after_leaving(
        &self,
        seat: &Seat,
        (team, size): (&Team, Option<usize>),
        sides: &[Side],
        unbroken: &[Side],
        own: usize,
    ) -> Rating {
        let alone = Side::sized(&team.had_they_stayed(|other| std::ptr::eq(other, seat)), size);
        let loss = |sides: &[Side], side: Side| {
            let mut sides = sides.to_vec();
            sides[own] = Side { rank: u64::MAX, ..side };
            self.after_whole_match(seat.rating, &sides, own)
        };
        let milder = [loss(sides, alone.unwrap_or(sides[own])), loss(sides, unbroken[own])];
        let worse = |a: Rating, b: Rating| if b.rating < a.rating { b } else { a };
        let worst = milder.into_iter().fold(loss(unbroken, unbroken[own]), worse);
        part_way(seat.rating, worst, 1.0, seat.performance.max(1.0))
    }

    fn after_whole_match(&self, player: Rating, sides: &[Side], own: usize) -> Rating {
        match &self.method {
            Method::Elo(k) => elo::rate(k, player, sides, own),
            Method::Glicko2 { tau } => glicko2::rate(*tau, player, sides, own),
            Method::WengLin(ranking) => weng_lin::rate(*ranking, self.start, player, sides, own),
        }
    }

    fn expected(&self, own: &Side, other: &Side) -> f64 {
        match self.method {
            Method::Elo(_) => elo::expected(own, other),
            Method::Glicko2 { .. } => glicko2::expected(own, other),
            Method::WengLin(_) => weng_lin::expected(self.start, own, other),
        }
    }
}

/// A rating after a game that counts by `weight`, and would otherwise have led to `whole`.
fn part_way(before: Rating, whole: Rating, weight: f64, performance: f64) -> Rating {
    let towards = |from: f64, to: f64, share: f64, range: std::ops::RangeInclusive<f64>| {
        (from + (to - from) * share).clamp(*range.start(), *range.end())
    };
    Rating {
        rating: towards(before.rating, whole.rating, weight * performance, Rating::RATINGS),
        rd: towards(before.rd, whole.rd, weight, Rating::RDS),
        volatility: towards(before.volatility, whole.volatility, weight, Rating::VOLATILITIES),
        games: before.games.saturating_add(1),
    }
}
