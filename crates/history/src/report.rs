//! A game server's report, checked against the match's roster.

use std::collections::HashMap;

use matchwright_model::Invalid;
use matchwright_proto::v1;

use crate::{change::check_reason, ratings::within, roster};

const MAX_PERFORMANCE: f64 = 10.0;

/// The participation of someone who left or joined late, where the report gives none.
const PART_OF_THE_MATCH: f64 = 0.5;

/// How a game server says that its match ended.
#[derive(Debug, Clone)]
pub enum Report {
    Result { ranks: Vec<u32>, players: Vec<v1::PlayerReport> },
    Void { reason: String },
}

/// A seat's participation, performance, and whether its player left.
pub(crate) type Part = (f64, f64, bool);

impl Report {
    /// Refuses a report that does not fit the match.
    pub fn check(&self, game: &v1::Match) -> Result<(), Invalid> {
        self.parts(game).map(drop)
    }

    /// The part of every seat, in the roster's order. Empty for a void match.
    pub(crate) fn parts(&self, game: &v1::Match) -> Result<Vec<Part>, Invalid> {
        let (ranks, players) = match self {
            Self::Result { ranks, players } => (ranks, players),
            Self::Void { reason } => {
                check_reason(reason)?;
                return Ok(Vec::new());
            }
        };
        if ranks.len() != game.teams.len() {
            let (given, teams) = (ranks.len(), game.teams.len());
            let problem = format!(
                "has {given}, and the match needs {teams}: one for each team, in the match's \
                 order. Lower is better, and equal ranks draw"
            );
            return Err(Invalid::new("ranks", problem));
        }
        let told = by_player(players, game)?;
        let part = |(_, seat): (usize, &v1::Seat)| {
            let told = told.get(seat.id.as_str()).copied().flatten();
            let left = told.and_then(|it| it.left).unwrap_or(seat.left);
            let usual = if left || seat.joined_late { PART_OF_THE_MATCH } else { 1.0 };
            let participation = told.and_then(|it| it.participation).unwrap_or(usual);
            (participation, told.and_then(|it| it.performance).unwrap_or(1.0), left)
        };
        Ok(roster::seats(game).map(part).collect())
    }
}

/// Every player of the match, with what was said of them.
fn by_player<'a>(
    players: &'a [v1::PlayerReport],
    game: &'a v1::Match,
) -> Result<HashMap<&'a str, Option<&'a v1::PlayerReport>>, Invalid> {
    let humans = || roster::seats(game).map(|(_, seat)| seat).filter(|seat| !seat.bot);
    let named = humans().filter(|seat| roster::is_named(seat));
    let mut told = HashMap::from_iter(named.map(|seat| (seat.id.as_str(), None)));
    // The game server still knows a player who was erased during the match.
    let mut erased = humans().filter(|seat| seat.id.is_empty());
    for (place, player) in players.iter().enumerate() {
        let mut add = || {
            within("participation", player.participation.unwrap_or(1.0), 0.0..=1.0)?;
            within("performance", player.performance.unwrap_or(1.0), 0.0..=MAX_PERFORMANCE)?;
            let problem = match told.get_mut(player.id.as_str()).map(|it| it.replace(player)) {
                Some(None) => return Ok(()),
                None if erased.next().is_some() => return Ok(()),
                None => "is not a player of this match",
                Some(Some(_)) => "is listed twice; keep one",
            };
            Err(Invalid::new("id", format!("{} {problem}", Invalid::quote(&player.id))))
        };
        add().map_err(|mistake| mistake.within(&format!("players[{place}]")))?;
    }
    Ok(told)
}

/// Whether two lists of ranks put the teams in the same order, as `[1, 2]` and `[0, 5]` do.
pub(crate) fn same_order(a: &[u32], b: &[u32]) -> bool {
    let teams_ahead = |ranks: &[u32]| {
        let mut sorted = ranks.to_vec();
        sorted.sort_unstable();
        Vec::from_iter(ranks.iter().map(|rank| sorted.partition_point(|other| other < rank)))
    };
    teams_ahead(a) == teams_ahead(b)
}

/// 1 for the team that alone ranked first, shared out among several, and otherwise 0.
pub(crate) fn share_of_first(ranks: &[u32], team: usize) -> f64 {
    let first = ranks.iter().min();
    let sharers = ranks.iter().filter(|rank| Some(*rank) == first).count();
    if ranks.get(team) == first { 1.0 / sharers as f64 } else { 0.0 }
}
