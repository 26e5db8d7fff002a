//! Which open seats a proposal's players take.

use matchwright_host::Proposal;
use matchwright_model::{Id, SeatIndex, Text, role_of, seat_joiners, seats_of, ticket_attributes};
use matchwright_proto::v1;
use matchwright_store::{Error, Joining, OpenSeat, Store, Unfilled};
use prost::Message;

/// A proposal, with the seats that it takes if it joins a running match.
pub(crate) struct Claimable {
    pub(crate) proposal: Proposal,
    pub(crate) joins: Option<Joining>,
    /// The match that it joins, as that will be afterwards.
    pub(crate) joined: Option<Box<v1::Match>>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error(
    "proposed more players for team {team} of a running match than its backfill's open.{team}, \
     and that proposal was dropped"
)]
pub(crate) struct Overfilled {
    team: u64,
}

/// The proposals that can be claimed, and the function's first mistake, if it made one. A proposal
/// whose backfill has changed since the round began is dropped, and is no mistake.
pub(crate) async fn claimable(
    proposals: Vec<Proposal>,
    store: &Store,
) -> Result<(Vec<Claimable>, Option<Overfilled>), Error> {
    let filled = proposals.iter().filter_map(|proposal| proposal.backfill());
    let ids = filled.map(|backfill| Id::from(backfill.message.id.as_str())).collect();
    let mut openings = store.unfilled(ids).await?.into_iter();

    let (mut found, mut mistake) = (Vec::with_capacity(proposals.len()), None);
    for proposal in proposals {
        let Some(seen) = proposal.backfill().map(|backfill| backfill.message.generation) else {
            found.push(Claimable { proposal, joins: None, joined: None });
            continue;
        };
        let current = openings.next().flatten().filter(|now| now.opening.generation as i64 == seen);
        let Some(Unfilled { opening, roster, region, .. }) =
            current.filter(|_| !proposal.rows().is_empty())
        else {
            continue;
        };
        let joiners = roster_of(&proposal);
        match choose(&joiners, opening.seats) {
            Ok(seats) => {
                let joined = v1::Match::decode(roster).ok().map(|mut game| {
                    let taken = Vec::from_iter(seats.iter().map(|(index, _)| *index));
                    seat_joiners(&mut game, joiners, &taken);
                    Box::new(v1::Match { region: region.into(), ..game })
                });
                let (match_id, generation) = (opening.match_id, opening.generation);
                let joins = Some(Joining { match_id, generation, seats });
                found.push(Claimable { proposal, joins, joined });
            }
            Err(overfilled) => _ = mistake.get_or_insert(overfilled),
        }
    }
    Ok((found, mistake))
}

/// A proposal as a match, with all that a later backfill must know of its players.
pub(crate) fn roster_of(proposal: &Proposal) -> v1::Match {
    let tickets = Vec::from_iter(proposal.tickets().map(|ticket| &**ticket));
    let mut made =
        v1::Match { ticket_attributes: ticket_attributes(&tickets), ..proposal.to_match() };
    if proposal.backfill().is_some() {
        // The open seats are for players, and the running match keeps its own count of places.
        for team in &mut made.teams {
            team.players.retain(|seat| !seat.bot);
            team.empty_places = 0;
        }
    }
    made
}

/// Gives each player a seat of their team: one of their role if there is one, else one with no
/// role, else any. Among those, someone's seat goes before an empty place.
fn choose(
    joiners: &v1::Match,
    mut free: Vec<OpenSeat>,
) -> Result<Vec<(SeatIndex, Text)>, Overfilled> {
    free.retain(|seat| seat.holder.is_none());
    free.sort_by_key(|seat| seat.index.is_empty_place());
    let mut waiting: Vec<_> = seats_of(joiners).filter(|(_, seat)| !seat.bot).collect();
    let mut chosen = Vec::new();
    let preferences: [fn(&str, &str) -> bool; 3] =
        [|seat, player| seat == player, |seat, _| seat.is_empty(), |_, _| true];
    for suits in preferences {
        waiting.retain(|(index, player)| {
            let place = free.iter().position(|seat| {
                seat.index.team == index.team && suits(&seat.role, role_of(player))
            });
            chosen.extend(place.map(|place| (free.remove(place).index, player.id.as_str().into())));
            place.is_none()
        });
    }
    waiting.first().map_or(Ok(chosen), |(index, _)| Err(Overfilled { team: index.team }))
}

#[cfg(test)]
mod tests {
    use prost_types::Struct;

    use super::*;

    #[test]
    fn roles_go_to_their_own_seats_and_no_team_is_overfilled() {
        let free = [(0, "tank"), (0, "healer"), (0, ""), (1, "")];
        let seats = || {
            let seat = |(seat, (team, role)): (u64, (u64, &str))| OpenSeat {
                index: SeatIndex { team, seat },
                role: role.into(),
                holder: None,
            };
            (0..).zip(free).map(seat).collect()
        };
        let taken = |roles: &[&str]| {
            let player = |role: &&str| v1::Seat {
                id: role.to_string(),
                properties: Some(Struct { fields: [("role".into(), (*role).into())].into() }),
                ..Default::default()
            };
            let teams = vec![v1::Team {
                players: roles.iter().map(player).collect(),
                ..Default::default()
            }];
            let chosen = choose(&v1::Match { teams, ..Default::default() }, seats())?;
            Ok(Vec::from_iter(chosen.iter().map(|(index, id)| format!("{id} {}", index.seat))))
        };
        assert_eq!(taken(&["scout", "spy", "tank"]).unwrap(), ["tank 0", "scout 2", "spy 1"]);
        assert_eq!(taken(&["a", "b", "c", "d"]), Err(Overfilled { team: 0 }));
    }
}
