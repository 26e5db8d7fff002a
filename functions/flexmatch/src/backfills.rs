//! Running matches that ask for players.

use matchwright_sdk::{Input, Output, Proposal};

use crate::{
    crowd::Crowd,
    lineup::{Game, Lineup},
    rule_set::{RuleSet, Test},
};

pub(crate) struct Backfill {
    row: usize,
    pub(crate) game: Game,
    region: Option<String>,
}

/// By row. There is none for a backfill that cannot be filled in this round.
pub(crate) fn read(
    input: &Input,
    set: &RuleSet,
    crowd: &Crowd,
    output: &mut Output,
) -> Vec<Option<Backfill>> {
    let (table, seated) = (input.backfills(), input.seated());
    if table.is_empty() {
        return Vec::new();
    }
    let (regions, queues, waits) = (table.texts("region"), table.texts("queue"), table.waits());
    let open = Vec::from_iter((0..set.teams.len()).map(|team| table.numbers(&open_seats(team))));
    let mut refused = Vec::new();
    let read = |row: usize| {
        // A game has one request at a time: the next waits until its joiners are in or gone.
        if seated.of(row).any(|player| seated.is_arriving(player)) {
            return None;
        }
        let players =
            Vec::from_iter(seated.of(row).map(|it| (crowd.tickets + it, seated.team(it))));
        let knows_players = !players.is_empty() || queues.get(row).is_some();
        if let Some(why) = refusal(&players, knows_players, set, crowd) {
            refused.push((row, why));
            return None;
        }
        let seats = open.iter().map(|seats| seats.finite(row).unwrap_or(0.0) as u16 as usize);
        let mut places = Vec::from_iter(seats);
        players.iter().for_each(|&(_, team)| places[team] += 1);
        let region = regions.get(row).filter(|region| !region.is_empty());
        let code =
            |name| crowd.pings.regions.binary_search_by(|known| known.as_str().cmp(name)).ok();
        let regions = region.map(|name| Vec::from_iter(code(name)));
        let game = Game { wait: waits[row], seated: players, places, knows_players, regions };
        Some(Backfill { row, game, region: region.map(String::from) })
    };
    let backfills = (0..table.len()).map(read).collect();
    if let Some((row, why)) = refused.first() {
        let text = format!("The backfill {:?} cannot be filled: {why}", &table.ids()[*row]);
        matchwright_sdk::log!("{text}");
        output.notice("backfills_left_out", text).number("backfills", refused.len() as f64);
    }
    backfills
}

fn open_seats(team: usize) -> String {
    format!("open.{team}")
}

fn refusal(
    players: &[(usize, usize)],
    knows_players: bool,
    set: &RuleSet,
    crowd: &Crowd,
) -> Option<String> {
    if players.iter().any(|&(_, team)| team >= set.teams.len()) {
        return Some("its match has more teams than the rule set".into());
    }
    if let Some(reason) = players.iter().find_map(|(party, _)| crowd.unfit.get(party)) {
        return Some(format!("a seated player cannot be judged, since {reason}"));
    }
    let needs_players = |test: &Test| match test {
        Test::Sort(_) => false,
        Test::Latency(rule) => rule.max_distance.values().any(Option::is_some),
        _ => true,
    };
    let rule = set.rules.iter().find(|rule| !knows_players && needs_players(&rule.test))?;
    Some(format!("it does not say who plays, and the rule {:?} needs to know", rule.name))
}

impl Backfill {
    /// Sends the tickets of a proposal to this backfill.
    pub(crate) fn fill(&self, lineup: &Lineup, proposal: &mut Proposal) {
        self.region.as_ref().inspect(|region| _ = proposal.region(region));
        proposal.note("joins a running match");
        let mut edit = proposal.fill_backfill(self.row);
        for (team, (&places, &size)) in self.game.places.iter().zip(lineup.sizes()).enumerate() {
            if self.game.seated.iter().filter(|(_, own)| *own == team).count() < size {
                edit.number(&open_seats(team), (places - size) as f64);
            }
        }
    }
}
