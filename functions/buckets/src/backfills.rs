//! Joining running matches. A backfill's number `open.N` is the open seats of team `N`, and its
//! text `region` is where it runs.

use matchwright_sdk::{
    Input, Output,
    matching::{Seekers, Shape},
};

use crate::features::Placed;

/// Tickets looked at: so many for each backfill, plus its share of so many for each ticket.
const LOOKS_PER_BACKFILL: usize = 300;
const LOOKS_PER_TICKET: usize = 100;

/// Gives the oldest backfill the oldest tickets that fit, and so on.
pub(crate) fn join(
    input: &Input,
    shape: Shape,
    features: &[Placed],
    seekers: &mut Seekers,
    output: &mut Output,
) {
    let (backfills, tickets) = (input.backfills().len(), seekers.tickets().len());
    if backfills == 0 {
        return;
    }
    let names: Vec<_> = (0..shape.teams).map(|team| format!("open.{team}")).collect();
    let open: Vec<_> = names.iter().map(|name| input.backfills().numbers(name)).collect();
    let regions = input.backfills().texts("region");
    // Newest first, so that taking one of the oldest moves few.
    let mut waiting: Vec<_> = seekers
        .tickets()
        .rev()
        .filter(|&t| seekers.is_free(t) && seekers.regions().any(t))
        .collect();

    for backfill in 0..backfills {
        let seats = |team: usize| open[team].finite(backfill).unwrap_or(0.0) as usize;
        let mut free: Vec<_> =
            (0..shape.teams).map(|team| seats(team).min(shape.team_size)).collect();
        let region = regions.get(backfill).filter(|region| !region.is_empty());
        let (mut joiners, mut teams) = (Vec::new(), vec![Vec::new(); shape.teams]);
        let mut roomiest = roomiest(&free);
        let mut looks = LOOKS_PER_BACKFILL + LOOKS_PER_TICKET * tickets / backfills;
        let mut place = waiting.len();
        while place > 0 && looks > 0 && free[roomiest] > 0 {
            (place, looks) = (place - 1, looks - 1);
            let ticket = waiting[place];
            let fits = seekers[ticket].size <= free[roomiest]
                && features.iter().all(|f| f.tickets[ticket] & f.backfills[backfill] != 0)
                && seekers.agrees_with_backfill(ticket, backfill)
                && region.is_none_or(|region| seekers.regions().rtt_ms(ticket, region).is_some())
                && !joiners.iter().any(|&other| seekers.blocked(ticket, other));
            if fits {
                joiners.push(waiting.remove(place));
                teams[roomiest].push(ticket);
                free[roomiest] -= seekers[ticket].size;
                roomiest = self::roomiest(&free);
            }
        }
        let Some(&oldest) = joiners.first() else { continue };

        let wait = seekers[oldest].wait;
        let mut proposal = seekers.propose_in(region, &joiners, output);
        teams.iter().for_each(|team| _ = proposal.team(team));
        proposal.score(wait).note("joins a running match");
        proposal.explain("open_seats", free.iter().sum::<usize>() as f64);
        let mut edit = proposal.fill_backfill(backfill);
        for team in (0..shape.teams).filter(|&team| !teams[team].is_empty()) {
            edit.number(&names[team], free[team] as f64);
        }
    }
}

/// The first of the teams with the most open seats.
fn roomiest(free: &[usize]) -> usize {
    (0..free.len()).rev().max_by_key(|&team| free[team]).unwrap_or(0)
}
