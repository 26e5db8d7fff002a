use super::{plan::Plan, searcher::Searcher};
use crate::rule_set::TOLERANCE;

/// Something that a ticket has or lacks all by itself, whatever match it is wanted for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trait {
    Waited(Age),
    /// Its ping there passes the latency rules, and at most `rank` regions are faster for it.
    Near {
        region: usize,
        rank: usize,
        age: Age,
    },
    Players {
        least: usize,
        most: usize,
    },
    /// No rule keeps it out of this team.
    Suits {
        team: usize,
        age: Age,
    },
    /// Which of its players have a text or, with none given, a number above 0.
    Has {
        attribute: usize,
        text: Option<u32>,
        who: Who,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Who {
    Nobody,
    Somebody,
    Everybody,
}

/// Seconds, in a form that can be a key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Age(u64);

impl Age {
    pub(super) fn new(seconds: f64) -> Self {
        Self(seconds.to_bits())
    }

    fn seconds(self) -> f64 {
        f64::from_bits(self.0)
    }
}

impl Trait {
    pub(super) fn is_of(self, ticket: usize, plan: &Plan, searcher: &mut Searcher) -> bool {
        let crowd = searcher.crowd;
        searcher.judge.spend(100 + 60 * crowd.size(ticket));
        match self {
            Self::Waited(age) => crowd.waits[ticket] + TOLERANCE >= age.seconds(),
            Self::Near { region, rank, age } => {
                searcher
                    .judge
                    .spend(150 * plan.latencies.len() + 20 * crowd.pings.of(ticket).len());
                let is_fast_enough = plan.latencies.iter().all(|rule| {
                    let most = rule.max.at(age.seconds()).unwrap_or(f64::INFINITY) + TOLERANCE;
                    crowd.pings.judged(ticket, region, rule.party).is_some_and(|ms| ms <= most)
                });
                is_fast_enough
                    && (rank == usize::MAX
                        || crowd.pings.rank(ticket, region).is_some_and(|own| own <= rank))
            }
            Self::Players { least, most } => (least..=most).contains(&crowd.size(ticket)),
            Self::Suits { team, age } => searcher
                .doomed_alone(&plan.for_one, (ticket, team), (age.seconds(), None))
                .is_none(),
            Self::Has { attribute, text, who } => {
                let holders = crowd.holders(ticket, attribute, text);
                match who {
                    Who::Nobody => holders == 0,
                    Who::Somebody => holders > 0,
                    Who::Everybody => holders == crowd.size(ticket),
                }
            }
        }
    }
}
