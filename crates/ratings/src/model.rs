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
        Self { method: Method::WengLin(Ranking::PlackettLuce), start: 1500.0, start_rd }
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
        let mut places = 0..;
        let rate_team = |team: &Team| {
            let own = Side::of(team).and_then(|_| places.next()).filter(|_| sides.len() > 1);
            let after = |seat: &Seat| own.map_or(seat.rating, |own| self.after(seat, &sides, own));
            team.seats.iter().map(after).collect()
        };
        teams.iter().map(rate_team).collect()
    }

    fn after(&self, seat: &Seat, sides: &[Side], own: usize) -> Rating {
        let before = seat.rating;
        let (whole, weight, performance) = if seat.left {
            let mut sides = sides.to_vec();
            sides[own].rank = u64::MAX;
            (self.after_whole_match(before, &sides, own), 1.0, 1.0)
        } else if seat.participation > 0.0 {
            (self.after_whole_match(before, sides, own), seat.participation, seat.performance)
        } else {
            return before;
        };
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
