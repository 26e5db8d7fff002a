//! A number for each party, from its players' attributes.

use matchwright_sdk::{
    matching::{MAX_NUMBER, Seekers, internal::log_absent, player_numbers},
    prelude::*,
};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Measure {
    /// A number attribute. Without one, the party's rating.
    attribute: Option<String>,
    /// An attribute to divide it by: `wins` per `games` is a win rate.
    per: Option<String>,
    /// How the players' numbers become the party's.
    party: Aggregate,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Aggregate {
    /// The first player's.
    Leader,
    /// The lowest.
    Min,
    /// The highest.
    Max,
    /// The mean.
    #[default]
    Mean,
}

impl Aggregate {
    /// Players without a usable number are left out. NaN when nobody is left.
    pub(crate) fn of(self, numbers: &[f64]) -> f64 {
        let numbers = if self == Self::Leader { &numbers[..1] } else { numbers };
        let known = numbers.iter().copied().filter(|number| number.is_finite());
        match self {
            Self::Min => known.fold(f64::NAN, f64::min),
            Self::Max => known.fold(f64::NAN, f64::max),
            Self::Leader | Self::Mean => known.clone().sum::<f64>() / known.count() as f64,
        }
    }
}

impl Measure {
    /// A ticket without a number counts as the mean of the others. `None` when no ticket has one.
    pub(crate) fn read(&self, name: &str, input: &Input, seekers: &Seekers) -> Option<Vec<f64>> {
        let parties = seekers.parties();
        let mut values: Vec<f64> = match &self.attribute {
            None => seekers.tickets().map(|ticket| seekers[ticket].rating).collect(),
            Some(attribute) => {
                let read = |attribute: &str| {
                    let numbers = player_numbers(input, parties, attribute);
                    if numbers.iter().all(|number| number.is_nan()) {
                        log_absent(input, name, attribute);
                    }
                    numbers
                };
                let mut numbers = read(attribute);
                if let Some(per) = &self.per {
                    let divisors = read(per);
                    numbers.iter_mut().zip(divisors).for_each(|(number, by)| *number /= by);
                }
                seekers.tickets().map(|t| self.party.of(&numbers[parties.players(t)])).collect()
            }
        };
        values.iter_mut().filter(|value| value.abs() > MAX_NUMBER).for_each(|v| *v = f64::NAN);
        let mean = (!values.is_empty()).then(|| Aggregate::Mean.of(&values))?;
        values.iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = mean);
        mean.is_finite().then_some(values)
    }

    pub(crate) fn validate(&self, name: &str) -> Result {
        if self.attribute.is_none() && (self.per.is_some() || self.party != Aggregate::Mean) {
            return Err(format!("{name}: needs an attribute; for ratings, set party_rating").into());
        }
        Ok(())
    }
}
