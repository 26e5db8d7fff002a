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
        Self { method: Method::Elo(KFactor::default()), start: 1200.0, start_rd: WIDEST_RD }
    }

    pub fn glicko2() -> Self {
        Self { method: Method::Glicko2 { tau: 0.5 }, start: 1500.0, start_rd: WIDEST_RD }
    }

    pub fn weng_lin() -> Self {
        let start_rd = weng_lin::START_SIGMA * weng_lin::POINTS_PER_MU;
        Self { method: Method::WengLin(Ranking::BradleyTerry), start: 1500.0, start_rd }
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
        let sides = Vec::from_iter(teams.iter().filter_map(Side::of));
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
        let sides = Vec::from_iter(teams.iter().filter_map(Side::of));
        if sides.len() < 2 {
            let unchanged = |team: &Team| team.seats.iter().map(|seat| seat.rating).collect();
            return teams.iter().map(unchanged).collect();
        }
        let unbroken = teams.iter().filter_map(|team| Side::of(&team.had_they_stayed(|_| true)));
        let unbroken = Vec::from_iter(unbroken);
        let mut places = 0..;
        let rate_team = |team: &Team| {
            let Some(own) = Side::of(team).and_then(|_| places.next()) else { return Vec::new() };
            let after = |seat: &Seat| match seat {
                Seat { left: true, .. } => self.after_leaving(seat, team, &sides, &unbroken, own),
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

    /// Last place, with no credit for the handicap that leaving made: the worst of what it would
    /// have cost had they stayed, had their teammates too, or had everyone. `unbroken` are the
    /// sides in that last case.
    fn after_leaving(
        &self,
        seat: &Seat,
        team: &Team,
        sides: &[Side],
        unbroken: &[Side],
        own: usize,
    ) -> Rating {
        let alone = Side::of(&team.had_they_stayed(|other| std::ptr::eq(other, seat)));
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
