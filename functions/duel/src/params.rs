use matchwright_sdk::{
    matching::{
        MAX_NUMBER, Rules,
        internal::{check_beside_target, target_preset},
    },
    prelude::*,
    serde_json::{self, Value},
};

/// Pairs tickets of like rating, in the shared region where the worse ping is lowest.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Duel {
    /// The p95 of players' waits to aim for. It takes the place of windows, `strategy` and `cost`.
    pub target_wait: Option<Seconds>,
    /// A set of other defaults. Parameters that are given still win.
    preset: Preset,
    /// How pairs are chosen.
    pub strategy: Strategy,
    /// For `greedy`: how many of the nearest ratings a ticket considers in each region.
    #[schemars(range(min = 1, max = 256))]
    pub nearest: usize,
    /// For `greedy`: what makes one opponent worse than another.
    pub cost: Cost,
    /// Points that a pair's score loses for each millisecond of the worse ping.
    #[schemars(range(min = 0, max = 1000))]
    pub latency_weight: f64,
    /// Points that a pair's score gains for each second that either ticket has waited.
    #[schemars(range(min = 0, max = 1000))]
    pub wait_weight: f64,
    /// For `optimal`: the largest pool that is solved whole.
    #[schemars(range(min = 2, max = 4000))]
    pub exact_up_to: usize,
    /// For `optimal`: how many tickets of a larger pool are solved together.
    #[schemars(range(min = 2, max = 500))]
    pub slice_size: usize,
    /// Points added to the rating gap of recent opponents when pairs are compared.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub rematch_penalty: f64,
    /// The attribute with the id, or a list of the ids, of recent opponents. A rated queue needs none.
    pub recent_attribute: Option<String>,
    /// The most players on a ticket. Above 1, party plays party.
    #[schemars(range(min = 1, max = 256))]
    pub max_party_size: usize,
    /// By how many players the two parties may differ.
    pub max_size_gap: usize,
    #[serde(flatten)]
    pub rules: Rules,
}

impl Default for Duel {
    fn default() -> Self {
        Self {
            target_wait: None,
            preset: Preset::Standard,
            strategy: Strategy::Greedy,
            nearest: 32,
            cost: Cost::default(),
            latency_weight: 1.0,
            wait_weight: 1.0,
            exact_up_to: 3000,
            slice_size: 128,
            rematch_penalty: 100.0,
            recent_attribute: None,
            max_party_size: 1,
            max_size_gap: 0,
            rules: Rules::default(),
        }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Preset {
    /// Close matches, for a ranked ladder.
    Standard,
    /// Windows that open fast and wide, and a cost that also counts ping and party size.
    Quick,
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Strategy {
    /// The oldest ticket takes its best opponent, then the next oldest.
    Greedy,
    /// The pairs with the highest total score.
    Optimal,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Cost {
    /// The cost of each point of rating gap.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub rating_gap: f64,
    /// The cost of each millisecond of the worse ping.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub ping: f64,
    /// The cost of each millisecond between the two pings.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub ping_gap: f64,
    /// The cost of each player by which the parties differ.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub size_gap: f64,
}

impl Default for Cost {
    fn default() -> Self {
        Self { rating_gap: 1.0, ping: 0.0, ping_gap: 0.0, size_gap: 0.0 }
    }
}

const QUICK: &str = r#"{
    "window": {"base": 100, "per_rd": 0, "per_second": 50, "max": 800},
    "widen_every": 0,
    "party_rating": {"method": "mean"},
    "cost": {"rating_gap": 0.005, "ping_gap": 0.005, "size_gap": 0.2}
}"#;

pub(crate) fn preset(given: &Value) -> Option<Value> {
    let quick = || serde_json::from_str(QUICK).ok().filter(|_| given["preset"] == "quick");
    target_preset(given).or_else(quick)
}

pub(crate) fn check_given(given: &Value) -> Result {
    check_beside_target(given, &["preset", "strategy", "cost", "exact_up_to", "slice_size"])
}
