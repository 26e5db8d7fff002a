//! What each scenario asks of a matchmaker.

use std::{ops::Range, time::Duration};

use serde::Serialize;
use serde_json::{Value, json};

/// The native queue, and its ladder.
pub(crate) const QUEUE: &str = "bench";
pub(crate) const PROFILE_RATINGS: Range<f32> = 1000.0..2500.0;
/// The step from one profile's ratings to the next's. Each spans three steps.
pub(crate) const BAND: f32 = 50.0;

/// The calls by which a ticket is made and followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Api {
    /// Open Match 1.8's calls, with the bench as the director
    OpenMatch,
    /// CreateTicket and WatchTicket, with the stock director
    Native,
    /// CreateTickets and one WatchQueue, with the stock director
    Bulk,
}

impl Api {
    /// How long arrivals may gather for one call.
    pub(crate) fn gathering(self) -> Duration {
        Duration::from_millis(if self == Self::Bulk { 20 } else { 0 })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Scenario {
    /// 1v1, oldest first
    FirstCome,
    /// 5v5 with parties, ratings and pings
    Teams,
    /// 100 players a match, in 20 uneven regions
    Royale,
    /// 1v1 in 300 overlapping profiles
    Profiles,
    /// 6v6, where every match takes four more players through a backfill
    Backfill,
    /// `teams` with stored ratings, ready checks, results and history
    Ranked,
    /// One FetchMatches over many waiting tickets
    Fetch,
    /// Many idle watchers, and then their assignments
    Watchers,
    /// A queue of rated 1v1 works off many waiting tickets
    Backlog,
}

/// A profile of Open Match, or a pool of the queue.
pub(crate) struct Pool {
    pub(crate) name: String,
    pub(crate) region: Option<u8>,
    pub(crate) ratings: Option<Range<f32>>,
}

pub(crate) fn region_name(region: u8) -> String {
    format!("r{region}")
}

impl Scenario {
    /// The first is the default.
    pub(crate) fn apis(self) -> &'static [Api] {
        match self {
            Self::FirstCome | Self::Teams | Self::Royale => {
                &[Api::OpenMatch, Api::Native, Api::Bulk]
            }
            Self::Ranked => &[Api::Native],
            Self::Backlog => &[Api::Bulk],
            Self::Profiles | Self::Backfill | Self::Fetch | Self::Watchers => &[Api::OpenMatch],
        }
    }

    /// How many tickets wait, in the scenarios that have no arrivals.
    pub(crate) fn standing_tickets(self) -> Option<u32> {
        match self {
            Self::Fetch => Some(100_000),
            Self::Watchers => Some(10_000),
            Self::Backlog => Some(300_000),
            _ => None,
        }
    }

    pub(crate) fn function(self) -> &'static str {
        match self {
            Self::Teams | Self::Ranked => "teams",
            Self::Royale | Self::Backfill => "buckets",
            Self::Backlog => "duel",
            _ => "pairs",
        }
    }

    /// Those that differ from the function's defaults.
    pub(crate) fn params(self) -> &'static [(&'static str, u32)] {
        match self {
            Self::Royale => &[("teams", 100), ("team_size", 1)],
            _ => &[],
        }
    }

    /// The players of a match.
    pub(crate) fn seats(self) -> u8 {
        match self {
            Self::Teams | Self::Ranked => 10,
            Self::Royale => 100,
            Self::Backfill => 12,
            _ => 2,
        }
    }

    pub(crate) fn regions(self) -> u8 {
        match self {
            Self::Teams | Self::Ranked | Self::Backlog => 4,
            Self::Royale => 20,
            Self::Profiles => 10,
            _ => 1,
        }
    }

    /// Whether tickets are parties with ratings and pings.
    pub(crate) fn has_parties(self) -> bool {
        matches!(self, Self::Teams | Self::Ranked)
    }

    /// Whether players have ratings and pings.
    pub(crate) fn is_rated(self) -> bool {
        self.has_parties() || self == Self::Backlog
    }

    /// Regions lie in a row, this many milliseconds apart.
    pub(crate) fn region_gap_ms(self) -> f64 {
        if self == Self::Backlog { 5.0 } else { 50.0 }
    }

    /// Whether each ticket names its region, and pools select by it.
    pub(crate) fn is_regional(self) -> bool {
        matches!(self, Self::Royale | Self::Profiles)
    }

    /// The least time from one round of matching to the next.
    pub(crate) fn tick(self) -> Duration {
        Duration::from_millis(match self {
            Self::FirstCome | Self::Fetch | Self::Watchers => 50,
            Self::Ranked | Self::Backlog => 1000,
            _ => 500,
        })
    }

    /// The p95 of waits up to which a rate holds.
    pub(crate) fn wait_limit(self) -> Duration {
        Duration::from_secs(match self {
            Self::FirstCome | Self::Fetch | Self::Watchers => 1,
            Self::Profiles | Self::Backfill => 5,
            Self::Teams | Self::Royale | Self::Ranked | Self::Backlog => 45,
        })
    }

    pub(crate) fn duration(self) -> Duration {
        Duration::from_secs(match self {
            Self::FirstCome | Self::Profiles | Self::Backfill | Self::Fetch | Self::Backlog => 10,
            Self::Watchers => 20,
            Self::Teams | Self::Royale => 30,
            Self::Ranked => 60,
        })
    }

    pub(crate) fn pools(self) -> Vec<Pool> {
        let regional =
            |region| Pool { name: region_name(region), region: Some(region), ratings: None };
        let banded = |region| {
            let bands = ((PROFILE_RATINGS.end - PROFILE_RATINGS.start) / BAND) as u8;
            (0..bands).map(move |band| {
                let low = PROFILE_RATINGS.start + BAND * f32::from(band);
                Pool {
                    name: format!("{}-{low}", region_name(region)),
                    region: Some(region),
                    ratings: Some(low - BAND..low + 2.0 * BAND),
                }
            })
        };
        match self {
            Self::Royale => (0..self.regions()).map(regional).collect(),
            Self::Profiles => (0..self.regions()).flat_map(banded).collect(),
            _ => vec![Pool { name: "all".into(), region: None, ratings: None }],
        }
    }

    /// How long the bench's own servers keep a finished ticket.
    pub(crate) fn retention(self, api: Api) -> Duration {
        Duration::from_secs(if api == Api::OpenMatch || self == Self::Ranked { 60 } else { 10 })
    }

    /// For the bench's own servers, as for `--set`.
    pub(crate) fn settings(self, api: Api) -> Vec<String> {
        if api == Api::OpenMatch {
            return vec!["backend.registration_interval=50ms".into()];
        }
        // No native call deletes an assigned ticket. It must age out for that to be measured.
        let kept = self.retention(api).as_secs();
        let mut settings = vec![
            format!("tickets.assigned_delete_timeout={kept}s"),
            format!("store.match_retention={kept}s"),
        ];
        let mut set =
            |key: &str, value: String| settings.push(format!("queues.{QUEUE}.{key}={value}"));
        set("function", self.function().into());
        set("tick", format!("{}ms", self.tick().as_millis()));
        for (name, value) in self.params() {
            set(&format!("params.{name}"), value.to_string());
        }
        if self.is_regional() {
            let pools = self.pools().into_iter().map(|Pool { name, region, .. }| {
                json!({"name": name, "equals": {"queue": QUEUE, "region": region.map(region_name)}})
            });
            set("pools", Value::from_iter(pools).to_string());
        }
        if self == Self::Ranked {
            set("ready_check", "15s".into());
            set("rating.model", "elo".into());
        }
        settings
    }
}
