//! The verdicts of the rules that see a match as one batch of parties: `batchDistance` and `latency`.

use super::{
    Case,
    verdict::{Tally, Verdict},
};
use crate::rule_set::{Aggregation, Latency, PingReference};

pub(super) fn same_text(attribute: usize, case: Case) -> Verdict {
    let (column, mut tally, mut first) = (&case.crowd.columns[attribute], Tally::new(), None);
    for player in case.lineup.parties().flat_map(|party| case.crowd.players(party)) {
        let text = column.texts(player)[0];
        tally.require(text == *first.get_or_insert(text));
    }
    tally.verdict(1.0)
}

pub(super) fn spread(attribute: usize, by: Aggregation, most: f64, case: Case) -> Verdict {
    let (mut low, mut high, mut tally) = (f64::INFINITY, f64::NEG_INFINITY, Tally::new());
    case.lineup.parties().for_each(|party| {
        let value = case.crowd.number(party, attribute, by);
        low = if value < low { value } else { low };
        high = if value > high { value } else { high };
    });
    tally.add(high - low - most);
    tally.verdict(most)
}

pub(super) fn latency(rule: &Latency, case: Case) -> Verdict {
    let Some(region) = case.region else { return Verdict::FAILS };
    let ping = |party| case.crowd.pings.judged(party, region, rule.party);
    let (most, apart) = (*rule.max.at(case.age), *rule.max_distance.at(case.age));
    let (mut tally, mut lowest, mut sum) = (Tally::new(), f64::INFINITY, 0.0);
    for party in case.lineup.parties() {
        let Some(ms) = ping(party) else { return Verdict::FAILS };
        lowest = if ms < lowest { ms } else { lowest };
        sum += ms * case.crowd.size(party) as f64;
        most.inspect(|most| tally.add(ms - most));
    }
    if let Some(apart) = apart {
        let (reference, apart) = match rule.reference {
            PingReference::Lowest => (lowest, apart),
            PingReference::Fixed(ms) => (ms, apart),
            // The mean may yet move, but no mean is near two pings that are this far apart.
            PingReference::Mean if case.is_partial => (lowest, 2.0 * apart),
            PingReference::Mean => (sum / case.lineup.players() as f64, apart),
        };
        let pings = case.lineup.parties().filter_map(ping);
        pings.for_each(|ms| tally.add((ms - reference).abs() - apart));
    }
    tally.verdict(most.or(apart).unwrap_or(1.0))
}
