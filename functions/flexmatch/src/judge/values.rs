//! The value of an expression for a lineup.

use std::ops::Range;

use crate::{
    crowd::Crowd,
    lineup::Lineup,
    rule_set::{Aggregation, Expression, Function, Source},
};

/// Nested lists, laid flat so that one buffer serves every evaluation. Texts are their codes.
#[derive(Default)]
pub(super) struct Values {
    pub(super) items: Vec<f64>,
    /// For each level from the inside out, where each list ends among those of the level below. The
    /// outermost has one list, or none if the expression has no value.
    ends: [Vec<u32>; 3],
    pub(super) depth: usize,
    merged: Vec<u32>,
}

fn spans(ends: &[u32]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    ends.iter().map(move |&end| std::mem::replace(&mut start, end as usize)..end as usize)
}

impl Values {
    /// With `merge`, each member of a party has the party's merged list. Gives the fuel it took.
    pub(super) fn evaluate(
        &mut self,
        expression: &Expression,
        (lineup, crowd): (&Lineup, &Crowd),
        merge: Option<Aggregation>,
    ) -> usize {
        self.gather(expression, lineup, crowd, merge);
        let mut fuel = 200 + 90 * expression.teams.len() + 70 * self.items.len();
        fuel += if merge.is_some() { 100 * self.items.len() } else { 0 };
        for &function in &expression.functions {
            let sorts = matches!(function, Function::Median | Function::SetIntersection);
            fuel += 100 + 40 * self.ends[0].len() + self.items.len() * if sorts { 200 } else { 10 };
            match function {
                Function::Flatten => self.flatten(),
                Function::SetIntersection => self.intersect(),
                _ => self.aggregate(function),
            }
        }
        fuel + 60 * self.ends[0].len()
    }

    /// The innermost lists, as spans of `items`.
    pub(super) fn lists(&self) -> impl Iterator<Item = Range<usize>> {
        spans(&self.ends[0])
    }

    /// The lists of innermost lists, as spans of [`Self::lists`]. A flat list is in one alone.
    pub(super) fn groups(&self) -> impl Iterator<Item = Range<usize>> {
        let flat = (self.depth == 1).then(|| 0..self.ends[0].len());
        spans(if self.depth > 1 { &self.ends[1] } else { &[] }).chain(flat)
    }

    pub(super) fn list(&self, place: usize) -> &[f64] {
        let start = place.checked_sub(1).map_or(0, |before| self.ends[0][before]);
        &self.items[start as usize..self.ends[0][place] as usize]
    }

    /// Gives each innermost list to `judge`, sorted.
    pub(super) fn each_sorted(&mut self, mut judge: impl FnMut(&[f64])) {
        for span in spans(&self.ends[0]) {
            self.items[span.clone()].sort_unstable_by(f64::total_cmp);
            judge(&self.items[span]);
        }
    }

    fn gather(
        &mut self,
        expression: &Expression,
        lineup: &Lineup,
        crowd: &Crowd,
        merge: Option<Aggregation>,
    ) {
        let Self { items, ends, merged, .. } = self;
        items.clear();
        ends.iter_mut().for_each(Vec::clear);
        let level = usize::from(matches!(expression.source, Source::List(_)));
        for &team in &expression.teams {
            let parties = &lineup.teams()[team];
            match expression.source {
                Source::Players => (0..lineup.sizes()[team]).for_each(|_| items.push(0.0)),
                Source::Number(attribute) => {
                    let column = &crowd.columns[attribute];
                    for &party in parties {
                        crowd.players(party).for_each(|player| items.push(column.number(player)));
                    }
                }
                Source::Ids => {
                    let ids = parties.iter().flat_map(|&party| &crowd.ids[crowd.players(party)]);
                    ids.for_each(|&id| items.push(id.into()));
                }
                Source::Text(attribute) | Source::List(attribute) => {
                    for &party in parties {
                        let merge = merge.filter(|_| level == 1 && crowd.size(party) > 1);
                        merge.inspect(|&by| crowd.merge(party, attribute, by, merged));
                        for player in crowd.players(party) {
                            let own = crowd.columns[attribute].texts(player);
                            let texts = if merge.is_some() { &merged[..] } else { own };
                            texts.iter().for_each(|&text| items.push(text.into()));
                            if level == 1 {
                                ends[0].push(items.len() as u32);
                            }
                        }
                    }
                }
            }
            let end = if level == 1 { ends[0].len() } else { items.len() };
            ends[level].push(end as u32);
        }
        self.depth = level + 1;
        if expression.by_team {
            ends[level + 1].push(expression.teams.len() as u32);
            self.depth += 1;
        }
    }

    fn flatten(&mut self) {
        self.depth -= 1;
        let has_value = self.ends[self.depth].pop().is_some();
        let joined = &mut self.ends[self.depth - 1];
        let end = joined.last().copied().unwrap_or(0);
        joined.clear();
        joined.extend(has_value.then_some(end));
    }

    /// Replaces each innermost list with one number, or with nothing.
    fn aggregate(&mut self, function: Function) {
        let (mut start, mut kept) = (0, 0);
        // Results are put after the items at first, since an empty list can have one too.
        let given = self.items.len();
        for end in &mut self.ends[0] {
            if let Some(value) = aggregate(function, &mut self.items[start..*end as usize]) {
                self.items.push(value);
                kept += 1;
            }
            start = std::mem::replace(end, kept) as usize;
        }
        (0..kept as usize).for_each(|place| self.items[place] = self.items[given + place]);
        self.items.truncate(kept as usize);
        self.drop_level(0);
    }

    /// Replaces each list of lists with the texts that are in all of them, or with nothing.
    fn intersect(&mut self) {
        let (mut first, mut start, mut written, mut kept) = (0, 0, 0, 0);
        for group in 0..self.ends[1].len() {
            let (last, common) = (self.ends[1][group] as usize, &mut self.merged);
            for list in first..last {
                let texts = &mut self.items[start..self.ends[0][list] as usize];
                start += texts.len();
                texts.sort_unstable_by(f64::total_cmp);
                if list == first {
                    common.clear();
                    common.extend(texts.iter().map(|&text| text as u32));
                    common.dedup();
                }
                common.retain(|&it| texts.binary_search_by(|text| (*text as u32).cmp(&it)).is_ok());
            }
            if last > first {
                common.iter().zip(&mut self.items[written..]).for_each(|(&it, to)| *to = it.into());
                written += common.len();
                self.ends[0][kept] = written as u32;
                kept += 1;
            }
            (first, self.ends[1][group]) = (last, kept as u32);
        }
        self.items.truncate(written);
        self.ends[0].truncate(kept);
        self.drop_level(1);
    }

    /// Takes out a level whose lists now hold one item or none.
    fn drop_level(&mut self, level: usize) {
        if let [dropped, above, ..] = &mut self.ends[level..self.depth] {
            for end in above {
                *end = end.checked_sub(1).map_or(0, |last| dropped[last as usize]);
            }
        }
        self.ends[level].clear();
        (level + 1..self.depth).for_each(|above| self.ends.swap(above - 1, above));
        self.depth -= 1;
    }
}

#[inline]
fn aggregate(function: Function, list: &mut [f64]) -> Option<f64> {
    let (count, sum) = (list.len(), |list: &[f64]| list.iter().fold(0.0, |sum, it| sum + it));
    Some(match function {
        Function::Count => count as f64,
        Function::Sum => sum(list),
        _ if list.is_empty() => return None,
        Function::Min => extremes(list).0,
        Function::Max => extremes(list).1,
        Function::Median => {
            list.sort_unstable_by(f64::total_cmp);
            list[(count - 1) / 2].midpoint(list[count / 2])
        }
        Function::Stddev => {
            let mean = sum(list) / count as f64;
            (list.iter().map(|it| (it - mean) * (it - mean)).sum::<f64>() / count as f64).sqrt()
        }
        _ => sum(list) / count as f64,
    })
}

/// The lowest and the highest.
#[inline]
pub(super) fn extremes(list: &[f64]) -> (f64, f64) {
    list.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &it| {
        (if it < low { it } else { low }, if it > high { it } else { high })
    })
}
