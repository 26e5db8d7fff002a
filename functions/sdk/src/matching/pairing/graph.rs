//! Finding the few pairs that the matcher needs to know of.

use super::{CHECK_FUEL, Entrant, NEVER, units};
use crate::matching::{
    blossom::{Matcher, Priced},
    lists::sort_short,
};

/// Partners that each entrant starts with, among the entrants after it.
const FIRST_PARTNERS: usize = 5;
/// Entrants that are ruled out together when the duals are checked.
const BLOCK: usize = 16;

/// An entrant with its dual less its worth, and the duals it shares with the one before it.
struct Term {
    vertex: usize,
    entrant: Entrant,
    surplus: i64,
    shared: i64,
}

/// What some neighbouring terms have at the least, so that they can be ruled out together.
struct Block {
    surplus: i64,
    shared: i64,
    /// The range of each part of their positions.
    low: [i64; 2],
    high: [i64; 2],
    /// Their home, if they have one and the same.
    home: Option<usize>,
    away_ping: i64,
}

impl Block {
    fn new(terms: &[Term]) -> Self {
        let least = |of: &dyn Fn(&Term) -> i64| terms.iter().map(of).min().unwrap_or(0);
        let home = terms[0].entrant.home;
        Self {
            surplus: least(&|term| term.surplus),
            shared: least(&|term| term.shared),
            low: [0, 1].map(|part| least(&|term| term.entrant.position[part])),
            high: [0, 1].map(|part| -least(&|term| -term.entrant.position[part])),
            home: terms.iter().all(|term| term.entrant.home == home).then_some(home),
            away_ping: least(&|term| term.entrant.away_ping),
        }
    }

    /// No more than [`Entrant::least_loss`] with any of them.
    #[inline]
    fn least_loss(&self, own: &Entrant) -> i64 {
        let apart = |part: usize| {
            (self.low[part] - own.position[part]).max(own.position[part] - self.high[part]).max(0)
        };
        let away = if self.home.is_some_and(|home| home != own.home) {
            self.away_ping.min(own.away_ping)
        } else {
            0
        };
        match apart(0) {
            gap if gap > own.reach => NEVER,
            gap => gap + apart(1).max(away - own.position[1] - self.high[1]),
        }
    }
}

pub(super) struct Graph<'a> {
    pub entrants: &'a [Entrant],
    pub cost: &'a dyn Fn(usize, usize) -> Option<f64>,
    pub cost_fuel: u64,
    /// What is left.
    pub fuel: u64,
}

impl Graph<'_> {
    pub(super) fn spend(&mut self, fuel: u64) {
        self.fuel = self.fuel.saturating_sub(fuel);
    }

    /// What a pair loses of its two worths.
    fn loss(&mut self, a: usize, b: usize) -> Option<i64> {
        self.spend(self.cost_fuel);
        let cost = units((self.cost)(a.min(b), a.max(b))?).max(0);
        let (own, other) = (self.entrants[a].position, self.entrants[b].position);
        Some((own[0] - other[0]).abs() + (own[1] - other[1]).abs() + cost)
    }

    fn edge(&self, a: usize, b: usize, loss: i64) -> (usize, usize, i64) {
        (a, b, self.entrants[a].worth + self.entrants[b].worth - loss)
    }

    pub(super) fn add_first_partners(&mut self, matcher: &mut Matcher) {
        let entrants = self.entrants;
        let most_worth = entrants.iter().map(|entrant| entrant.worth).max().unwrap_or(0);
        for (a, own) in entrants.iter().enumerate() {
            let (mut best, mut b) = ([(i64::MAX, a); FIRST_PARTNERS], a + 1);
            // A pair that loses both its worths is never chosen.
            let ceiling = if self.fuel > 0 { own.worth + most_worth } else { 0 };
            let mut worst = ceiling;
            while b < entrants.len()
                && entrants[b].position[0] - own.position[0] < worst.min(own.reach)
            {
                if own.least_loss(&entrants[b]) < worst
                    && let Some(loss) = self.loss(a, b).filter(|&loss| loss < worst)
                {
                    best[FIRST_PARTNERS - 1] = (loss, b);
                    sort_short(&mut best, |partner| partner.0);
                    worst = best[FIRST_PARTNERS - 1].0.min(ceiling);
                }
                b += 1;
            }
            self.spend((b - a) as u64 * CHECK_FUEL);
            for (loss, b) in best.into_iter().filter(|&(_, b)| b != a) {
                let (a, b, weight) = self.edge(a, b, loss);
                matcher.add_edge(a, b, weight);
            }
        }
    }

    /// For each entrant, up to three pairs with later ones that the duals underprice.
    pub(super) fn missing_edges(&mut self, matcher: &Matcher) -> Vec<(usize, usize, i64)> {
        let term = |priced: Priced| {
            let entrant = self.entrants[priced.vertex];
            Term {
                vertex: priced.vertex,
                entrant,
                surplus: priced.dual - entrant.worth,
                shared: priced.shared,
            }
        };
        let terms: Vec<_> = matcher.prices().into_iter().map(term).collect();
        let blocks: Vec<_> = terms.chunks(BLOCK).map(Block::new).collect();
        let mut missing = Vec::new();
        for (place, own) in terms.iter().enumerate() {
            if self.fuel == 0 {
                break;
            }
            // A pair's slack is both surpluses, its loss, and the least `shared` between the two.
            let (mut shared, mut lowest) = (i64::MAX, -own.surplus);
            let (mut worst, mut checks) = ([None; 3], 0);
            for (number, block) in blocks.iter().enumerate().skip(place / BLOCK) {
                checks += 2;
                let through = shared.min(block.shared);
                if number * BLOCK > place
                    && through + block.surplus + block.least_loss(&own.entrant) >= lowest
                {
                    shared = through;
                    continue;
                }
                let others = (number * BLOCK).max(place + 1)..terms.len().min((number + 1) * BLOCK);
                checks += others.len() as u64;
                for other in &terms[others] {
                    shared = shared.min(other.shared);
                    let known = shared + other.surplus;
                    if known + own.entrant.least_loss(&other.entrant) < lowest
                        && let Some(loss) = self.loss(own.vertex, other.vertex)
                        && known + loss < lowest
                    {
                        lowest = known + loss;
                        worst =
                            [Some(self.edge(own.vertex, other.vertex, loss)), worst[0], worst[1]];
                    }
                }
            }
            self.spend(checks * CHECK_FUEL);
            missing.extend(worst.into_iter().flatten());
        }
        missing
    }
}
