use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    MAX_NUMBER,
    lists::{higher, lower},
};

/// How a party's ratings become one. A lone player's rating stays as it is.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct PartyRating {
    /// The formula.
    pub method: PartyMethod,
    /// For `adjusted`: points for each player after the first, since friends play better together.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub bonus: f64,
    /// For `adjusted`: the most that `bonus` adds.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub max_bonus: f64,
    /// For `adjusted`: the share that is added of the gap from the weakest to the strongest.
    #[schemars(range(min = 0, max = 1))]
    pub spread: f64,
    /// For `weighted`: how far to go from the mean to the strongest player.
    #[schemars(range(min = 0, max = 1))]
    pub toward_strongest: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PartyMethod {
    /// The mean, plus `bonus` and `spread`, rounded.
    Adjusted,
    /// The mean.
    Mean,
    /// Between the mean and the strongest player.
    Weighted,
    /// The strongest player's.
    Max,
}

impl Default for PartyRating {
    fn default() -> Self {
        let method = PartyMethod::Adjusted;
        Self { method, bonus: 8.0, max_bonus: 40.0, spread: 0.05, toward_strongest: 0.5 }
    }
}

impl PartyRating {
    /// The rating of a party of one or more. It is NaN if one of `ratings` is.
    #[inline]
    pub fn of(&self, ratings: &[f64]) -> f64 {
        if let [alone] = ratings {
            return *alone;
        }
        let size = ratings.len() as f64;
        let mean = ratings.iter().sum::<f64>() / size;
        let (mut weakest, mut strongest) = (mean, mean);
        for &rating in ratings {
            weakest = lower(rating, weakest);
            strongest = higher(rating, strongest);
        }
        match self.method {
            PartyMethod::Adjusted => {
                let bonus = self.max_bonus.min(self.bonus * (size - 1.0));
                (mean + bonus + self.spread * (strongest - weakest)).round()
            }
            PartyMethod::Mean => mean,
            PartyMethod::Weighted => mean + self.toward_strongest * (strongest - mean),
            PartyMethod::Max if mean.is_nan() => mean,
            PartyMethod::Max => strongest,
        }
    }
}
