use std::collections::BTreeMap;

use matchwright_sdk::{
    matching::{
        MAX_NUMBER, Roles, Rules, Seekers, Shape, Side, Sides, Spread,
        internal::{
            at_most, check_beside_target, ordered, show_defaults, target_preset, validate_target,
        },
    },
    prelude::*,
    serde_json::{self, Value},
};

/// Builds balanced teams from parties of like rating, in the region with the lowest worst ping.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = show_own_defaults)]
pub(crate) struct Teams {
    /// The p95 of players' waits to aim for. It takes the place of windows, `aim` and the floor.
    pub target_wait: Option<Seconds>,
    /// Teams in a match. They may have 1,000 seats in all.
    #[schemars(range(min = 1, max = 1000))]
    teams: Option<usize>,
    /// Players in a team. A larger party is given up.
    #[schemars(range(min = 1, max = 256))]
    team_size: Option<usize>,
    /// 2 to 8 unlike teams, in place of `teams` and `team_size`.
    pub sides: Vec<Side>,
    /// Up to 16 steps to fewer teams, for tickets that have waited.
    shrink: Vec<Shrink>,
    /// Players who are spread over the teams.
    pub spread: Spread,
    /// The attribute that a party sets to false to have a team to itself.
    pub fill_attribute: String,
    /// The attribute with the ids of players who may be opponents, but never teammates.
    pub avoid_attribute: String,
    /// The most by which the teams' mean ratings may differ.
    pub team_gap: TeamGap,
    /// The match's score, and the least that is accepted.
    pub quality: Quality,
    /// What a busy queue waits for before it settles for less.
    pub aim: Aim,
    /// Whether parties are set against parties of like size.
    pub prefer_premades: bool,
    /// The players of each role in a team: up to 8 roles, adding up to a `team_size` of at most 64.
    pub roles: BTreeMap<String, usize>,
    /// The attribute that lists a player's roles, favourite first.
    pub role_attribute: String,
    #[serde(flatten)]
    pub rules: Rules,
}

impl Default for Teams {
    fn default() -> Self {
        Self {
            target_wait: None,
            teams: None,
            team_size: None,
            sides: Vec::new(),
            shrink: Vec::new(),
            spread: Spread::default(),
            fill_attribute: Seekers::FILL.into(),
            avoid_attribute: Seekers::AVOID.into(),
            team_gap: TeamGap::default(),
            quality: Quality::default(),
            aim: Aim::default(),
            prefer_premades: true,
            roles: BTreeMap::new(),
            role_attribute: "roles".into(),
            rules: Rules::default(),
        }
    }
}

/// `teams` and `team_size` have no default of serde's, so that giving one beside `sides` shows.
const USUAL: Shape = Shape::new(2, 5);

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Shrink {
    /// The wait from which this applies.
    pub after: Seconds,
    /// The fewest teams that will then do. Bots, if they come, fill no more teams than needed.
    #[schemars(range(min = 1))]
    pub teams: usize,
}

/// Where this function's defaults differ from those of [`Rules`].
fn own_defaults() -> Value {
    const DEFAULTS: &str = r#"{
        "window": {"per_rd": 0, "per_second": 8, "max": 600},
        "ping": {"base": 40, "per_second": 2, "best_region_counts": false},
        "widen_every": 0
    }"#;
    serde_json::from_str(DEFAULTS).unwrap_or_default()
}

pub(crate) fn preset(given: &Value) -> Value {
    let Some(mut preset) = target_preset(given) else { return own_defaults() };
    preset["quality"]["floor"] = 0.into();
    preset
}

pub(crate) fn check_given(given: &Value) -> Result {
    let tuned = ["aim", "quality.floor", "quality.floor_per_second", "quality.min_floor"];
    check_beside_target(given, &tuned)
}

fn show_own_defaults(schema: &mut schemars::Schema) {
    show_defaults(schema, &own_defaults());
    show_defaults(schema, &serde_json::json!({"teams": USUAL.teams, "team_size": USUAL.team_size}));
}

impl Teams {
    pub(crate) fn shape(&self) -> Shape {
        if !self.sides.is_empty() {
            return Side::shape(&self.sides);
        }
        Shape::new(self.teams.unwrap_or(USUAL.teams), self.team_size.unwrap_or(USUAL.team_size))
    }

    pub(crate) fn seats(&self) -> usize {
        if self.sides.is_empty() { self.shape().seats() } else { Side::seats(&self.sides) }
    }

    /// The fewest teams that will do after a wait.
    pub(crate) fn fewest_teams(&self, wait: f64) -> usize {
        let due = self.shrink.iter().filter(|step| wait >= step.after.0);
        due.map(|step| step.teams).fold(self.shape().teams, usize::min)
    }

    /// The first step after this wait that allows so few teams.
    pub(crate) fn next_shrink(&self, wait: f64, teams: usize) -> Option<Shrink> {
        let ahead = self.shrink.iter().filter(|step| step.after.0 > wait && step.teams <= teams);
        ahead.copied().min_by(|a, b| a.after.0.total_cmp(&b.after.0))
    }

    pub(crate) fn check(&self) -> Result {
        if self.sides.is_empty() { self.check_teams() } else { self.check_sides() }?;
        ordered(("team_gap.base", self.team_gap.base), ("team_gap.max", self.team_gap.max))?;
        let Quality { balance_weight, ping_weight, wait_weight, floor, .. } = self.quality;
        // Rounded, since weights such as 0.7, 0.2 and 0.1 add up to a hair under 1.
        let best = ((balance_weight + ping_weight + wait_weight) * 1e9).round() / 1e9;
        ordered(("quality.floor", floor), ("the sum of the quality weights", best))?;
        validate_target(self.target_wait, &self.rules)?;
        self.rules.validate()?;
        self.rules.validate_bots()
    }

    fn check_teams(&self) -> Result {
        let shape = self.shape();
        shape.validate()?;
        Roles::validate(&self.roles, shape.team_size)?;
        self.spread.validate(shape)?;
        at_most("shrink", self.shrink.len(), 16)?;
        for (place, &Shrink { after, teams }) in self.shrink.iter().enumerate() {
            if teams >= shape.teams {
                let full = shape.teams;
                let problem =
                    format!("{teams} is not below teams, {full}; lower it, or raise teams");
                return Err(format!("shrink[{place}].teams: {problem}").into());
            }
            let name = format!("shrink[{place}].after");
            ordered((&name, after.0), ("max_wait", self.rules.longest_wait()))?;
        }
        Ok(())
    }

    fn check_sides(&self) -> Result {
        Sides::validate(&self.sides)?;
        let agrees_on = |name| self.rules.agree.iter().any(|rule| rule.attribute == name);
        let clashes = [
            (self.teams.is_some(), "teams", "which are the teams; remove one"),
            (self.team_size.is_some(), "team_size", "which have their own sizes; remove one"),
            (!self.roles.is_empty(), "roles", "since a seat's role is its side; remove one"),
            (!self.spread.is_empty(), "spread", "which are not alike; remove one"),
            (
                !self.shrink.is_empty(),
                "shrink",
                r#"which must all play; to start short, set max_wait and on_max_wait = "bots""#,
            ),
            (
                agrees_on(Sides::ATTRIBUTE) || agrees_on("team_names"),
                "agree",
                r#"if it names "sides" or "team_names", which those use; remove that rule"#,
            ),
        ];
        match clashes.into_iter().find(|clash| clash.0) {
            Some((_, name, why)) => Err(format!("{name}: does not go with sides, {why}").into()),
            None => Ok(()),
        }
    }
}

/// `base` until the oldest ticket has waited for `widen_after`; then it grows up to `max`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct TeamGap {
    /// The limit at first, in rating points.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    base: f64,
    /// The oldest ticket's wait after which the limit grows.
    widen_after: Seconds,
    /// Points added for each further second.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    per_second: f64,
    /// The gap that no match exceeds.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    max: f64,
}

impl Default for TeamGap {
    fn default() -> Self {
        Self { base: 60.0, widen_after: Seconds(45.0), per_second: 3.0, max: 150.0 }
    }
}

impl TeamGap {
    pub(crate) fn limit(&self, wait: f64) -> f64 {
        self.max.min(self.base + self.per_second * (wait - self.widen_after.0).max(0.0))
    }

    /// The wait at which a gap above `base` is allowed, if it ever is.
    pub(crate) fn allows_at(&self, gap: f64) -> Option<f64> {
        let wait = self.widen_after.0 + (gap - self.base) / self.per_second;
        (gap <= self.max && wait.is_finite()).then_some(wait)
    }
}

/// The sum of three terms, each its weight times a share from 0 to 1.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Quality {
    /// What equal teams earn.
    #[schemars(range(min = 0, max = 1))]
    balance_weight: f64,
    /// The team gap that earns nothing.
    #[schemars(range(min = 0.001, max = MAX_NUMBER))]
    worst_gap: f64,
    /// What a worst ping of zero earns.
    #[schemars(range(min = 0, max = 1))]
    ping_weight: f64,
    /// The ping that earns nothing.
    #[schemars(range(min = 0.001, max = MAX_NUMBER))]
    worst_ping: f64,
    /// What a long wait earns.
    #[schemars(range(min = 0, max = 1))]
    wait_weight: f64,
    /// The players' mean wait that earns all of it.
    full_wait: Seconds,
    /// The least quality that new tickets accept, up to the sum of the weights.
    #[schemars(range(min = 0, max = 3))]
    floor: f64,
    /// How far the floor falls for each second of the players' mean wait.
    #[schemars(range(min = 0, max = 1))]
    floor_per_second: f64,
    /// Where the floor stops falling.
    #[schemars(range(min = 0, max = 3))]
    min_floor: f64,
}

impl Default for Quality {
    fn default() -> Self {
        Self {
            balance_weight: 0.5,
            worst_gap: 200.0,
            ping_weight: 0.3,
            worst_ping: 150.0,
            wait_weight: 0.2,
            full_wait: Seconds(90.0),
            floor: 0.55,
            floor_per_second: 0.002,
            min_floor: 0.35,
        }
    }
}

impl Quality {
    /// For balance, ping and wait.
    pub(crate) fn terms(&self, team_gap: f64, rtt_ms: f64, mean_wait: f64) -> [f64; 3] {
        let share = |part: f64, whole: f64| if part < whole { part / whole } else { 1.0 };
        [
            self.balance_weight * (1.0 - share(team_gap, self.worst_gap)),
            self.ping_weight * (1.0 - share(rtt_ms, self.worst_ping)),
            self.wait_weight * share(mean_wait, self.full_wait.0),
        ]
    }

    /// A `floor` below `min_floor` stays where it is.
    pub(crate) fn floor(&self, mean_wait: f64) -> f64 {
        (self.floor - self.floor_per_second * mean_wait).max(self.min_floor.min(self.floor))
    }
}

/// A lobby's cost is its team gap, plus what uneven premades and uneven roles add.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Aim {
    /// The cost that a new ticket holds out for, in rating points.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub base: f64,
    /// Points added for each second of waiting.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    per_second: f64,
    /// The wait after which a ticket holds out no longer. With 0, nobody holds out.
    patience: Seconds,
    /// The cost of each player by which the teams' largest parties differ.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub premade_weight: f64,
    /// The cost of each player by which the teams' counts of those off their favourite role differ.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub off_role_weight: f64,
    /// Lobbies are compared with half of what party ratings add taken off, up to this many points.
    #[schemars(range(min = 0, max = MAX_NUMBER))]
    pub discount: f64,
    /// Tickets hold out only while the queue has the players for this many matches.
    pub busy_matches: usize,
    /// How many mixes of party sizes are tried for a ticket in each region.
    #[schemars(range(min = 1, max = 100))]
    pub tries: usize,
}

impl Default for Aim {
    fn default() -> Self {
        Self {
            base: 12.0,
            per_second: 0.8,
            patience: Seconds(25.0),
            premade_weight: 6.0,
            off_role_weight: 10.0,
            discount: 20.0,
            busy_matches: 10,
            tries: 8,
        }
    }
}

impl Aim {
    /// The wait at which a ticket settles for this cost.
    pub(crate) fn settles_at(&self, cost: f64) -> f64 {
        if cost <= self.base {
            0.0
        } else {
            self.patience.0.min((cost - self.base) / self.per_second)
        }
    }
}
