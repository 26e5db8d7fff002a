//! Who may share a match at all. Each ticket is in some groups, and a match needs a common one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Seeker,
    attributes::{Labels, OFF, ON, is_among},
    hints::{log_absent, shortened},
    lists::{Lists, small_numbers},
};
use crate::{Input, Parties, log, parameters::Seconds};

/// An attribute that all tickets of a match must share. Where it is a list, one item will do.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Agreement {
    /// A text, a number or a list. The agreed value becomes the match's property of this name.
    pub attribute: String,
    /// An attribute that lifts the rule among tickets that leave it on. Off is false, 0, no or off.
    #[serde(default)]
    pub unless: Option<String>,
    /// The value of a party whose players differ. Without it, the leader's counts.
    #[serde(default)]
    pub mixed: Option<String>,
    /// The wait after which the rule is lifted among tickets that have waited so long.
    #[serde(default)]
    pub until: Option<Seconds>,
}

/// The code of tickets without the attribute, and of those for which the rule is lifted.
const UNLABELLED: usize = 0;
const LIFTED: usize = 1;

/// Each ticket's and each backfill's codes under one rule.
pub(super) struct RuleCodes {
    pub tickets: Lists<usize>,
    pub backfills: Lists<usize>,
    /// What each code stands for. Null where that is no value of an attribute.
    values: Vec<Value>,
}

impl RuleCodes {
    /// Of the values that all these tickets have, the one that stands highest in their lists.
    pub(super) fn agreed(&self, tickets: &[usize]) -> Option<&Value> {
        let places = |code: usize| -> Option<usize> {
            tickets.iter().map(|&t| self.tickets[t].iter().position(|&own| own == code)).sum()
        };
        let mut best = None;
        for &code in self.tickets[*tickets.first()?].iter().filter(|&&code| code > LIFTED) {
            if let Some(sum) = places(code).filter(|&sum| best.is_none_or(|(least, _)| sum < least))
            {
                best = Some((sum, code));
            }
        }
        best.map(|(_, code)| &self.values[code])
    }
}

impl Agreement {
    pub(super) fn codes(&self, input: &Input, parties: &Parties, seekers: &[Seeker]) -> RuleCodes {
        let mut labels = Labels::starting_at(LIFTED + 1);
        let mixed = self.mixed.as_ref().map(|label| labels.code(label));
        let values = labels.of_players(input, parties, &self.attribute);
        if values.items().is_empty() {
            log_absent(input, "agree", &self.attribute);
        }
        let running = labels.of_rows(input.backfills(), &self.attribute);
        let switches = self.unless.as_ref().map(|name| {
            (labels.of_players(input, parties, name), labels.of_rows(input.backfills(), name))
        });
        let means_off = |label: &str| is_among(label, OFF);
        if let (Some(name), Some((given, _))) = (&self.unless, &switches) {
            let unknown = |label: &str| !means_off(label) && !is_among(label, ON);
            if given.items().is_empty() {
                log_absent(input, "agree", name);
            } else if let Some(value) = labels.first_of(given.items(), unknown) {
                let (name, value) = (shortened(name), shortened(value));
                log!(
                    "agree: {name:?} is {value:?}, which counts as on; off is false, 0, no or off"
                );
            }
        }
        let off = if switches.is_some() { labels.test(means_off) } else { Vec::new() };
        let is_on = |codes: &[usize]| !codes.iter().any(|&code| off[code]);

        let (mut tickets, mut shared) = (Lists::with_capacity(seekers.len()), Vec::new());
        for (ticket, seeker) in seekers.iter().enumerate() {
            let players = parties.players(ticket);
            let leaders = or_unlabelled(&values[players.start]);
            // An item that is listed twice would put the ticket in a lane twice.
            let once = |&(at, code): &(usize, &usize)| !leaders[..at].contains(code);
            let leaders = leaders.iter().enumerate().filter(once).map(|(_, code)| code);
            shared.clear();
            shared.extend(leaders.clone());
            for player in players.clone().skip(1).filter(|&player| !values[player].is_empty()) {
                shared.retain(|code| values[player].contains(code));
            }
            match mixed {
                _ if !shared.is_empty() => {}
                Some(code) => shared.push(code),
                None => shared.extend(leaders),
            }
            let lifted = self.until.is_some_and(|until| seeker.wait >= until.0)
                || switches.as_ref().is_some_and(|(on, _)| players.clone().all(|p| is_on(&on[p])));
            // Those who insist come first, as they have the fewest others to play with.
            tickets.push_row(shared.iter().copied().chain(lifted.then_some(LIFTED)));
        }

        // A running match that lifts the rule may hold anyone, so it is closed to those who insist.
        let mut backfills = Lists::with_capacity(running.rows());
        for row in 0..running.rows() {
            let lifted = switches.as_ref().is_some_and(|(_, on)| is_on(&on[row]));
            let codes = if lifted { &[LIFTED] } else { or_unlabelled(&running[row]) };
            backfills.push_row(codes.iter().copied());
        }
        RuleCodes { tickets, backfills, values: labels.into_values() }
    }
}

fn or_unlabelled(codes: &[usize]) -> &[usize] {
    if codes.is_empty() { &[UNLABELLED] } else { codes }
}

/// Pools act like an attribute: the tickets of a match share one.
pub(super) fn pool_codes(input: &Input) -> RuleCodes {
    let pools = input.pools();
    let by_row = |rows: usize, members: fn(&crate::Pool) -> &[usize]| {
        if matches!(&pools[..], [only] if members(only).len() == rows) {
            return Lists::uniform(rows, 0);
        }
        let mut counts = vec![0; rows];
        pools.iter().flat_map(members).for_each(|&row| counts[row] += 1);
        let mut lists = Lists::with_capacity(rows);
        counts.iter().for_each(|&count| lists.push_row(std::iter::repeat_n(0, count)));
        for (code, pool) in pools.iter().enumerate().rev() {
            for &row in members(pool) {
                counts[row] -= 1;
                lists.row_mut(row)[counts[row]] = code;
            }
        }
        lists
    };
    RuleCodes {
        tickets: by_row(input.tickets().len(), |pool| &pool.tickets),
        backfills: by_row(input.backfills().len(), |pool| &pool.backfills),
        values: Vec::new(),
    }
}

/// The most groups, or regions, that count for one ticket. Larger pools need fewer to find
/// matches, and this bounds their memory.
pub(super) fn breadth(tickets: usize) -> usize {
    (1_000_000 / tickets.max(1)).clamp(8, 256)
}

/// A group for each pair of a code and an earlier group. A ticket's first codes come first.
pub(super) fn cross(groups: &Lists<usize>, codes: &Lists<usize>) -> Lists<usize> {
    let count =
        |lists: &Lists<usize>| lists.items().iter().max().map_or(1, |&most| most as u64 + 1);
    let (group_count, code_count) = (count(groups), count(codes));
    let one_group = group_count == 1 && groups.has_one_per_row();
    if one_group && code_count <= breadth(groups.rows()) as u64 {
        return codes.clone();
    }
    let (mut pairs, breadth) = (Lists::with_capacity(groups.rows()), breadth(groups.rows()));
    for ticket in 0..groups.rows() {
        let (groups, mut room) = (&groups[ticket], breadth);
        for &code in &codes[ticket] {
            for &group in groups.iter().take(room) {
                pairs.push(group as u64 * code_count + code as u64);
                room -= 1;
            }
        }
        pairs.end_row();
    }
    let numbers = small_numbers(pairs.items(), group_count.saturating_mul(code_count));
    pairs.with_items(numbers)
}

#[inline]
pub(super) fn overlap(a: &[usize], b: &[usize]) -> bool {
    a.iter().any(|code| b.iter().any(|other| code == other))
}
