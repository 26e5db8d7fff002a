//! Which categories each ticket is in. A set of categories is a bit for each.

use matchwright_sdk::{
    matching::{
        Seekers,
        internal::{Labels, Lists, at_most},
        player_numbers,
    },
    prelude::*,
};

use crate::measure::Aggregate;

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Feature {
    /// The attribute that places a ticket. One that no category will ever hold is given up.
    pub attribute: String,
    /// Whose value places a party.
    #[serde(default)]
    party: Placing,
    /// Up to 64, with 512 values in all. One with no range and no values holds every ticket.
    categories: Vec<Category>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Placing {
    /// The first player's.
    #[default]
    Leader,
    /// Everyone's: the party is in the categories that hold all of its players.
    All,
    /// The lowest number.
    Min,
    /// The highest number.
    Max,
    /// The mean number.
    Mean,
}

/// With no range and no values, it holds every ticket.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Category {
    /// Entries with one name are one category.
    name: String,
    /// Holds numbers from this up.
    #[serde(default)]
    min: Option<f64>,
    /// Holds numbers below this.
    #[serde(default)]
    below: Option<f64>,
    /// Holds these texts.
    #[serde(default)]
    values: Vec<String>,
    /// Holds only tickets that have waited this long.
    #[serde(default)]
    after: Seconds,
}

impl Category {
    fn is_range(&self) -> bool {
        self.min.or(self.below).is_some()
    }

    /// `codes` are those of `values`.
    fn holds(&self, codes: &[usize], number: f64, labels: &[usize]) -> bool {
        if !codes.is_empty() {
            return labels.iter().any(|label| codes.contains(label));
        }
        self.min.is_none_or(|min| number >= min) && self.below.is_none_or(|below| number < below)
    }
}

/// One feature's categories for every row.
pub(crate) struct Placed<'a> {
    feature: &'a Feature,
    pub tickets: Vec<u64>,
    pub backfills: Vec<u64>,
}

impl Feature {
    fn aggregate(&self) -> Option<Aggregate> {
        match self.party {
            Placing::Leader | Placing::All => None,
            Placing::Min => Some(Aggregate::Min),
            Placing::Max => Some(Aggregate::Max),
            Placing::Mean => Some(Aggregate::Mean),
        }
    }

    pub(crate) fn validate(&self) -> Result {
        at_most("categories", self.categories.len(), u64::BITS as usize)?;
        at_most("categories' values", self.categories.iter().map(|c| c.values.len()).sum(), 512)?;
        if self.categories.is_empty() {
            return Err("categories: needs at least one; for equal values, use agree".into());
        }
        for (place, category) in self.categories.iter().enumerate() {
            let problem = match (category.min, category.below) {
                (Some(min), Some(below)) if min >= below => "min must be less than below",
                _ if category.values.is_empty() => continue,
                _ if category.is_range() => "has both a range and values; make them two entries",
                _ if self.aggregate().is_some() => r#"values need party = "leader" or "all""#,
                _ => continue,
            };
            return Err(format!("categories[{place}]: {problem}").into());
        }
        Ok(())
    }

    /// Makes the tickets of a match share a category, and gives up those that will never be in one.
    pub(crate) fn place(
        &self,
        input: &Input,
        seekers: &mut Seekers,
        output: &mut Output,
    ) -> Placed<'_> {
        let (name, mut labels) = (&self.attribute, Labels::default());
        let entries: Vec<_> = (self.categories.iter())
            .map(|entry| {
                let first = self.categories.iter().position(|other| other.name == entry.name);
                let codes: Vec<_> = entry.values.iter().map(|value| labels.code(value)).collect();
                (entry, codes, 1_u64 << first.unwrap_or_default())
            })
            .collect();
        let categories = |number: f64, labels: Option<&[usize]>, wait: f64| {
            let open = entries.iter().filter(|(entry, ..)| wait >= entry.after.0);
            let holding =
                open.filter(|(entry, codes, _)| entry.holds(codes, number, labels.unwrap_or(&[])));
            holding.fold(0, |set, (.., bit)| set | bit)
        };

        let parties = seekers.parties().clone();
        let numbers = player_numbers(input, &parties, name);
        let any_values = self.categories.iter().any(|entry| !entry.values.is_empty());
        let texts = any_values.then(|| labels.of_players(input, &parties, name));
        let of_ticket = |ticket: usize, wait: f64| {
            let of_player = |p: usize| categories(numbers[p], texts.as_ref().map(|t| &t[p]), wait);
            let players = parties.players(ticket);
            match (self.aggregate(), self.party) {
                (Some(aggregate), _) => categories(aggregate.of(&numbers[players]), None, wait),
                (_, Placing::All) => players.fold(u64::MAX, |set, player| set & of_player(player)),
                _ => of_player(players.start),
            }
        };
        let tickets: Vec<_> = seekers.tickets().map(|t| of_ticket(t, seekers[t].wait)).collect();
        let mut codes = Lists::with_capacity(tickets.len());
        for (ticket, &set) in tickets.iter().enumerate() {
            codes.push_row(members(set));
            if set == 0 && seekers.is_free(ticket) && of_ticket(ticket, f64::INFINITY) == 0 {
                seekers.give_up(ticket, format_args!("its {name:?} is in no category"), output);
            }
        }
        seekers.require_shared(&codes);

        // A running match that does not give the attribute takes anyone.
        let (numbers, texts) =
            (input.backfills().numbers(name), labels.of_rows(input.backfills(), name));
        let of_backfill = |(row, number): (usize, Option<f64>)| match &texts[row] {
            [] => u64::MAX,
            texts => categories(number.unwrap_or(f64::NAN), Some(texts), 0.0),
        };
        Placed {
            feature: self,
            tickets,
            backfills: numbers.iter().enumerate().map(of_backfill).collect(),
        }
    }
}

impl Placed<'_> {
    /// Such as `league: expert`, for the first category that holds all of these tickets.
    pub(crate) fn describe(&self, tickets: impl Iterator<Item = usize>) -> Option<String> {
        let shared = tickets.fold(u64::MAX, |set, ticket| set & self.tickets[ticket]);
        let category = self.feature.categories.get(members(shared).next()?)?;
        Some([&self.feature.attribute, ": ", &category.name].concat())
    }

    /// Why a ticket is in no category yet, if that is so.
    pub(crate) fn lacking(&self, ticket: usize) -> Option<String> {
        let name = &self.feature.attribute;
        (self.tickets[ticket] == 0).then(|| format!("no category holds its {name:?} yet"))
    }
}

fn members(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let member = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        member
    })
}
