//! The order in which an anchor prefers its candidates.

use super::searcher::Searcher;
use crate::rule_set::{Aggregation, Kind, Sort};

impl Searcher<'_> {
    /// By the rule set's sorts, and then oldest first.
    pub(super) fn sort_candidates<T: Copy>(
        &mut self,
        items: &mut [T],
        ticket: impl Fn(T) -> usize,
    ) {
        let (anchor, mut keys) = (self.judge.request().anchor, Vec::new());
        for sort in self.set.sorts() {
            let key = sort.map_key.map(|by| self.chosen_key(sort, anchor, by));
            // An anchor with an empty map skips the sort.
            if key != Some(None) {
                let key_of = |&item: &T| self.sort_key(sort, ticket(item), (anchor, key.flatten()));
                keys.push(Vec::from_iter(items.iter().map(key_of)));
            }
        }
        let depth = 1 + (items.len() + 1).ilog2() as usize;
        self.judge.spend(800 + items.len() * (80 * depth + 300 * keys.len()));
        let mut order = Vec::from_iter(items.iter().copied().enumerate());
        order.sort_unstable_by(|&(a, first), &(b, second)| {
            let mut by_sorts = keys.iter().map(|keys| keys[a].total_cmp(&keys[b]));
            by_sorts
                .find(|order| order.is_ne())
                .unwrap_or_else(|| ticket(first).cmp(&ticket(second)))
        });
        items.iter_mut().zip(order).for_each(|(item, (_, sorted))| *item = sorted);
    }

    /// Lower goes first. `key` is the anchor's choice in a map.
    pub(super) fn sort_key(
        &self,
        sort: &Sort,
        party: usize,
        (anchor, key): (usize, Option<u32>),
    ) -> f64 {
        let value = |party| match (key, self.set.attributes[sort.attribute].kind) {
            (Some(key), _) => self.crowd.at_key(party, (sort.attribute, key), sort.party),
            (_, Kind::Number) => Some(self.crowd.number(party, sort.attribute, sort.party)),
            _ => Some(self.crowd.text_rank(party, sort.attribute)),
        };
        let Some(own) = value(party) else { return f64::INFINITY };
        let own = if sort.by_distance { (own - value(anchor).unwrap_or(own)).abs() } else { own };
        if sort.is_descending { 0.0 - own } else { own }
    }

    /// The anchor's key with the lowest or the highest value. Of tied ones, the first by name.
    fn chosen_key(&mut self, sort: &Sort, anchor: usize, by: Aggregation) -> Option<u32> {
        let (crowd, mut keys) = (self.crowd, Vec::new());
        crowd.merge(anchor, sort.attribute, Aggregation::Union, &mut keys);
        self.judge.spend(keys.len() * (200 + 10 * keys.len() * crowd.size(anchor)));
        let weighed = keys.into_iter().filter_map(|key| {
            let value = crowd.at_key(anchor, (sort.attribute, key), sort.party)? + 0.0;
            let value = if by == Aggregation::Max { 0.0 - value } else { value };
            Some((value, crowd.text_ranks[key as usize], key))
        });
        weighed.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))).map(|(.., key)| key)
    }
}
