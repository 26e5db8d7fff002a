//! The order in which running matches look at waiting tickets. Each can afford only so many looks,
//! so tickets that fit nowhere must not use them all up.

/// The tickets that accept one region.
pub(super) struct Applicants {
    /// Newest first, so that removing one of the oldest moves few.
    line: Vec<usize>,
    /// Where the last search of the rest stopped. The next goes on from there.
    cursor: usize,
}

/// One running match's search: half of its looks go to the oldest, and the others to the rest.
pub(super) struct Search<'a> {
    among: &'a mut Applicants,
    looks: usize,
    spare: usize,
    oldest_seen: usize,
    others_seen: usize,
}

impl Applicants {
    /// By the `seed`, each run begins elsewhere in the rest.
    pub(super) fn new(oldest_first: impl DoubleEndedIterator<Item = usize>, seed: u64) -> Self {
        let line: Vec<_> = oldest_first.rev().collect();
        Self { cursor: (seed % (line.len() as u64 + 1)) as usize, line }
    }

    pub(super) fn search(&mut self, looks: usize) -> Search<'_> {
        Search { among: self, looks, spare: looks / 2, oldest_seen: 0, others_seen: 0 }
    }
}

impl Search<'_> {
    /// Gives no ticket twice.
    pub(super) fn next(&mut self, is_free: impl Fn(usize) -> bool) -> Option<usize> {
        let Applicants { line, cursor } = &mut *self.among;
        loop {
            let rest = line.len() - self.oldest_seen;
            if self.looks == 0 || self.others_seen >= rest {
                return None;
            }
            let (place, seen) = if self.others_seen == 0 && self.looks >= self.spare.min(rest) {
                (rest - 1, &mut self.oldest_seen)
            } else {
                *cursor = if (1..=rest).contains(cursor) { *cursor - 1 } else { rest - 1 };
                (*cursor, &mut self.others_seen)
            };
            if is_free(line[place]) {
                (*seen, self.looks) = (*seen + 1, self.looks - 1);
                return Some(line[place]);
            }
            line.remove(place);
        }
    }

    /// For work that costs more than a look.
    pub(super) fn spend(&mut self, looks: usize) {
        self.looks = self.looks.saturating_sub(looks);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        matching::{Needs, Rules, Seekers, Shape},
        prelude::*,
        testing::{Backfill, Round, Ticket},
    };

    #[derive(Deserialize, JsonSchema)]
    struct Fills {}

    impl MatchFunction for Fills {
        fn run(&self, input: &Input, output: &mut Output) -> Result {
            let rules = Rules::default();
            let mut seekers = Seekers::read(input, &rules, Needs::rated(5), output);
            seekers.join_backfills(input, Shape::new(2, 5), None, &|_, _| true, output);
            Ok(())
        }
    }

    #[test]
    fn tickets_that_fit_nowhere_keep_no_others_from_open_seats() {
        let ticket = |id: String, region: &str, rating: f64| {
            Ticket::new(id).ping(region, 20).number("rating", rating)
        };
        for (region, rating) in [("us", 1500.0), ("eu", 9000.0)] {
            let stuck = (0..1_000).map(|n| ticket(format!("stuck{n}"), region, rating).waited(9));
            let fitting = (0..5).map(|n| ticket(n.to_string(), "eu", 1500.0));
            let round = (0..200).fold(Round::new().tickets(stuck.chain(fitting)), |round, n| {
                let game = Backfill::new(format!("game{n}")).text("region", "eu");
                round.backfill(game.number("rating", 1500).number("open.0", 1))
            });
            let outcome = round.run(&Fills {}).unwrap();
            let mut joiners = outcome.teams().concat().concat();
            joiners.sort_unstable();
            assert_eq!(joiners, ["0", "1", "2", "3", "4"], "{region}");
        }
    }

    #[test]
    fn each_search_sees_the_oldest_and_together_they_see_everyone() {
        let is_free = |ticket: usize| !ticket.is_multiple_of(7);
        let free = Vec::from_iter((0..100).filter(|&ticket| is_free(ticket)));
        for (seed, looks) in [(0, 20), (55, 20), (100, 84), (3, 100)] {
            let (mut applicants, mut all) = (Applicants::new(0..100, seed), Vec::new());
            for _ in 0..10 {
                let mut search = applicants.search(looks);
                let mut seen = Vec::from_iter(std::iter::from_fn(|| search.next(is_free)));
                assert_eq!(seen[..looks / 2], free[..looks / 2]);
                seen.sort_unstable();
                seen.dedup();
                assert_eq!(seen.len(), looks.min(free.len()));
                all.extend(seen);
            }
            all.sort_unstable();
            all.dedup();
            assert_eq!(all, free);
        }
    }
}
