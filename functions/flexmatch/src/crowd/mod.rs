//! A run's players, with the attributes that the rule set declares.

mod column;
mod pings;

use std::{collections::BTreeMap, ops::Range};

use matchwright_sdk::Input;

use self::column::{Column, Flaw, Rows, Sheet};
pub(crate) use self::pings::{Pings, Reporters};
use crate::rule_set::{Aggregation, Attribute, Codes, Kind, RuleSet, Source, Team, Test};

/// Parties are numbered as the tickets are, and then each seated player is a party of one.
pub(crate) struct Crowd {
    pub(crate) tickets: usize,
    /// Where each party's players start, and where the last one's end.
    offsets: Vec<u32>,
    /// By ticket.
    pub(crate) waits: Vec<f64>,
    /// By attribute. One that nothing reads is empty.
    pub(crate) columns: Vec<Column>,
    /// By player, if an expression reads them.
    pub(crate) ids: Vec<u32>,
    /// How many texts have a code.
    pub(crate) texts: usize,
    /// Each text's place in byte order, if anything is sorted by texts.
    pub(crate) text_ranks: Vec<u32>,
    pub(crate) pings: Pings,
    /// The parties that can never be in a match, with the reason.
    pub(crate) unfit: BTreeMap<usize, String>,
}

impl Crowd {
    pub(crate) fn read(input: &Input, set: &RuleSet) -> Self {
        let (parties, tickets, seated) = (input.parties(), input.tickets().len(), input.seated());
        let players = input.players().len();
        let starts = (0..tickets).map(|ticket| parties.leader(ticket));
        let offsets =
            Vec::from_iter(starts.chain(players..=players + seated.len()).map(|it| it as u32));
        let spans = offsets.windows(2).map(|ends| ends[0] as usize..ends[1] as usize);
        let mut crowd = Self {
            tickets,
            pings: Pings::read(input, spans),
            offsets,
            waits: input.tickets().waits(),
            columns: Vec::new(),
            ids: Vec::new(),
            texts: 0,
            text_ranks: Vec::new(),
            unfit: BTreeMap::new(),
        };
        let mut codes = set.texts.clone();
        crowd.read_attributes(input, set, &mut codes);
        let mut sorted = set.sorts().map(|it| it.attribute).chain(set.algorithm.sorted_by.clone());
        if sorted.any(|attribute| set.attributes[attribute].kind != Kind::Number) {
            crowd.text_ranks = ranks(&codes);
        }
        if set.expressions().any(|expression| expression.source == Source::Ids) {
            let ids = [input.players().ids(), seated.ids()];
            crowd.ids = ids.iter().flat_map(|ids| ids.iter()).map(|id| codes.code(id)).collect();
        }
        crowd.texts = codes.len();

        let largest = set.teams.iter().map(Team::largest).max().unwrap_or(0);
        for ticket in (0..tickets).filter(|&ticket| parties.size(ticket) > largest) {
            let size = parties.size(ticket);
            let reason = format!("a party of {size} fits no team; the largest takes {largest}");
            crowd.unfit.insert(ticket, reason);
        }
        crowd
    }

    fn read_attributes(&mut self, input: &Input, set: &RuleSet, codes: &mut Codes) {
        let (seated, players) = (input.seated(), input.players().len());
        let tables =
            [Rows::Table(input.players()), Rows::Table(input.tickets()), Rows::Seated(&seated)];
        let mut flaws = vec![None; self.offsets.len() - 1];
        let owners = (0..self.tickets).flat_map(|it| self.players(it).map(move |_| it));
        let owners = Vec::from_iter(owners.chain(self.tickets..flaws.len()));
        let mut all_lack_one = false;
        for (attribute, is_read) in set.attributes.iter().zip(are_read(set)) {
            let mut sheets = tables.map(|rows| Sheet::new(rows, &attribute.name));
            if sheets.iter().all(Sheet::is_blank) {
                self.columns.push(Column::of_default(attribute, codes));
                if attribute.default.is_none() && !std::mem::replace(&mut all_lack_one, true) {
                    flaws
                        .iter_mut()
                        .for_each(|it| _ = it.get_or_insert((attribute, Flaw::Missing)));
                }
                continue;
            }
            let sources = owners.iter().enumerate().map(|(player, &party)| {
                match player.checked_sub(players) {
                    None => [(0, player), (1, party)],
                    Some(row) => [(2, row); 2],
                }
            });
            let column = Column::read(attribute, &mut sheets, sources, codes, |player, flaw| {
                flaws[owners[player]].get_or_insert((attribute, flaw));
            });
            self.columns.push(if is_read { column } else { Column::default() });
        }
        let flawed = flaws.into_iter().enumerate();
        self.unfit.extend(flawed.filter_map(|(party, flaw)| Some((party, describe(flaw?)))));
    }

    #[inline(always)]
    pub(crate) fn players(&self, party: usize) -> Range<usize> {
        self.offsets[party] as usize..self.offsets[party + 1] as usize
    }

    #[inline(always)]
    pub(crate) fn size(&self, party: usize) -> usize {
        (self.offsets[party + 1] - self.offsets[party]) as usize
    }

    #[inline]
    pub(crate) fn sum(&self, party: usize, attribute: usize) -> f64 {
        let column = &self.columns[attribute];
        self.players(party).map(|player| column.number(player)).sum()
    }

    /// A party's one value of a number attribute.
    #[inline]
    pub(crate) fn number(&self, party: usize, attribute: usize, by: Aggregation) -> f64 {
        let (column, players) = (&self.columns[attribute], self.players(party));
        match players.len() {
            1 => column.number(players.start),
            _ => aggregate(players.map(|player| column.number(player)), by).unwrap_or(0.0),
        }
    }

    /// Likewise at one key of a map, over the players who have it.
    pub(crate) fn at_key(
        &self,
        party: usize,
        (attribute, key): (usize, u32),
        by: Aggregation,
    ) -> Option<f64> {
        let column = &self.columns[attribute];
        aggregate(self.players(party).filter_map(|player| column.at_key(player, key)), by)
    }

    /// Where the leader's text, or the first of their texts or keys, comes in byte order.
    pub(crate) fn text_rank(&self, party: usize, attribute: usize) -> f64 {
        let texts = self.columns[attribute].texts(self.players(party).start);
        texts.iter().map(|&text| self.text_ranks[text as usize]).min().map_or(-1.0, f64::from)
    }

    /// Replaces `merged` with the texts that any or all of a party's players have.
    pub(crate) fn merge(
        &self,
        party: usize,
        attribute: usize,
        by: Aggregation,
        merged: &mut Vec<u32>,
    ) {
        let mut lists = self.players(party).map(|player| self.columns[attribute].texts(player));
        merged.clear();
        if by == Aggregation::Intersection {
            merged.extend(lists.next().into_iter().flatten());
            lists.for_each(|list| merged.retain(|text| list.binary_search(text).is_ok()));
        } else {
            merged.extend(lists.flatten());
            merged.sort_unstable();
            merged.dedup();
        }
    }

    /// How many of a party's players have a text or, with none given, a number above 0.
    #[inline]
    pub(crate) fn holders(&self, party: usize, attribute: usize, text: Option<u32>) -> usize {
        let column = &self.columns[attribute];
        let holds = |&player: &usize| match text {
            Some(text) => column.texts(player).binary_search(&text).is_ok(),
            None => column.number(player) > 0.0,
        };
        self.players(party).filter(holds).count()
    }
}

fn aggregate(values: impl Iterator<Item = f64>, by: Aggregation) -> Option<f64> {
    match by {
        Aggregation::Min => values.reduce(f64::min),
        Aggregation::Max => values.reduce(f64::max),
        _ => {
            let (sum, count) = values.fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
            (count > 0.0).then(|| sum / count)
        }
    }
}

/// For each attribute, whether a rule or the algorithm reads it.
fn are_read(set: &RuleSet) -> Vec<bool> {
    let by_name = set.rules.iter().filter_map(|rule| match &rule.test {
        Test::BatchDistance { attribute, .. } => Some(*attribute),
        Test::Sort(sort) => Some(sort.attribute),
        _ => None,
    });
    let by_algorithm = set.algorithm.sorted_by.iter().copied().chain(set.algorithm.balanced);
    let mut are_read = vec![false; set.attributes.len()];
    let read = set.expressions().filter_map(|it| it.attribute()).chain(by_name).chain(by_algorithm);
    read.for_each(|attribute| are_read[attribute] = true);
    are_read
}

fn ranks(codes: &Codes) -> Vec<u32> {
    let mut sorted = Vec::from_iter(codes.texts().into_iter().zip(0..));
    sorted.sort_unstable();
    let mut ranks = vec![0; sorted.len()];
    sorted.into_iter().zip(0..).for_each(|((_, code), rank): ((_, usize), _)| ranks[code] = rank);
    ranks
}

fn describe((attribute, flaw): (&Attribute, Flaw)) -> String {
    let (name, kind) = (&attribute.name, attribute.kind.name());
    match (flaw, attribute.kind) {
        (Flaw::Missing, _) => format!("each player needs the attribute {name:?}, a {kind}"),
        (_, Kind::Number) => format!("the attribute {name:?} must be a finite number"),
        (_, Kind::Map) => format!("the attribute {name:?} must map texts to finite numbers"),
        _ => format!("the attribute {name:?} must be a {kind}"),
    }
}
