//! A queue over time: steady arrivals, and a run every second.

use std::collections::HashMap;

use serde_json::Value;

use crate::{
    Party, Round,
    pools::{Dice, PARTIES},
};

/// What the players who arrived in time went through. Each list is sorted.
#[derive(Debug, Default)]
pub struct Report {
    /// For each player. Those who are still waiting at the end count with their wait so far.
    pub waits: Vec<f64>,
    /// For each match, between the teams' party ratings, and between their players' own ratings.
    pub team_gaps: Vec<f64>,
    pub plain_team_gaps: Vec<f64>,
    /// For each match.
    pub worst_pings: Vec<f64>,
}

pub fn percentile(sorted: &[f64], share: f64) -> f64 {
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}

/// Runs a two-team function for `seconds`, and for a minute more that is not counted in the waits.
pub fn simulate(
    function: &str,
    parameters: &Value,
    players_per_second: f64,
    seconds: usize,
    seed: u64,
) -> Report {
    let (mut dice, mut report) = (Dice::new(seed), Report::default());
    let mut waiting: Vec<(f64, Party)> = Vec::new();
    let (mut next_arrival, mut arrivals) = (0.0, 0);
    let players: usize = PARTIES.iter().zip(1..).map(|(weight, size)| weight * size).sum();
    let mean_interval = players as f64 / PARTIES.iter().sum::<usize>() as f64 / players_per_second;
    let mut leave = |joined: f64, party: &Party| {
        if joined < seconds as f64 {
            report.waits.extend(party.players.iter().map(|_| party.wait));
        }
    };

    for now in (1..=seconds + 60).map(|tick| tick as f64) {
        while next_arrival <= now {
            waiting.push((next_arrival, dice.party(arrivals, PARTIES)));
            next_arrival -= mean_interval * (1.0 - dice.between(0.0, 1.0)).ln();
            arrivals += 1;
        }
        waiting.iter_mut().for_each(|(joined, party)| party.wait = now - *joined);
        let parties = || waiting.iter().map(|(_, party)| party);
        let outcome = Round::new(function, parties()).params(parameters.clone()).run();

        let by_id: HashMap<_, _> = parties().map(|party| (&party.id, party)).collect();
        for found in &outcome.matches {
            let gap = |rating: fn(&Party) -> f64| {
                let mean = |team: &[String]| {
                    let players =
                        team.iter().flat_map(|id| vec![rating(by_id[id]); by_id[id].size()]);
                    players.clone().sum::<f64>() / players.count() as f64
                };
                (mean(&found.teams[0]) - mean(&found.teams[1])).abs()
            };
            report.team_gaps.push(gap(Party::adjusted_rating));
            report.plain_team_gaps.push(gap(Party::mean_rating));
            let pings = found.tickets().map(|id| by_id[id].rtt_ms(&found.regions[0]).unwrap());
            report.worst_pings.push(pings.fold(0.0, f64::max));
        }
        let matched =
            |party: &Party| outcome.matches.iter().any(|m| m.tickets().any(|id| *id == party.id));
        waiting
            .extract_if(.., |(_, party)| matched(party))
            .for_each(|(at, party)| leave(at, &party));
    }
    waiting.iter().for_each(|(joined, party)| leave(*joined, party));

    let Report { waits, team_gaps, plain_team_gaps, worst_pings } = &mut report;
    for list in [waits, team_gaps, plain_team_gaps, worst_pings] {
        list.sort_by(f64::total_cmp);
    }
    report
}
