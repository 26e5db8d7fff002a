//! Ratings and history.

use std::{path::PathBuf, time::Duration};

use matchwright_ratings::{KFactor, Method, Model, Ranking, Rating};

use super::SecretUrl;
use crate::reading::{
    check_name,
    reader::Section,
    tree::Node,
    values::{
        Parsed, duration, flag, list, name, one_of, or_none, path, single, text, whole, within,
    },
};

/// The most roles that have ladders of their own in one queue.
const MAX_ROLES: usize = 16;

#[derive(Debug, Clone)]
pub struct HistoryConfig {
    /// PostgreSQL. `None` is SQLite.
    pub url: Option<SecretUrl>,
    /// The identity of a database that this one is meant to take the place of.
    pub replaces: Option<String>,
    pub connections: u32,
    pub archive_dir: Option<PathBuf>,
    pub retention: RetentionConfig,
}

/// How long each kind of record is kept. `None` is for ever.
#[derive(Debug, Clone, Copy)]
pub struct RetentionConfig {
    pub matches: Option<Duration>,
    pub rating_changes: Option<Duration>,
    pub tickets: Option<Duration>,
    pub latency: Option<Duration>,
    pub service_levels: Option<Duration>,
}

pub(crate) fn history(mut section: Section<'_>) -> HistoryConfig {
    let mut retention = section.section("retention");
    let mut kept = |key, default| retention.get(key, default, or_none(age));
    HistoryConfig {
        url: section.get("url", "none", or_none(postgres_url)),
        replaces: section.get("replaces", "none", or_none(text)),
        connections: section.get("connections", "16", whole(4..=1_000)),
        archive_dir: section.get("archive_dir", "none", or_none(path)),
        retention: RetentionConfig {
            matches: kept("matches", "90d"),
            rating_changes: kept("rating_changes", "90d"),
            tickets: kept("tickets", "30d"),
            latency: kept("latency", "30d"),
            service_levels: kept("service_levels", "90d"),
        },
    }
}

fn postgres_url(node: &Node) -> Parsed<SecretUrl> {
    // The value is not quoted back: in PostgreSQL's other notation a password has no marks to find.
    let is_postgres =
        |url: &String| url.starts_with("postgres://") || url.starts_with("postgresql://");
    text(node).ok().filter(is_postgres).map(SecretUrl::new).ok_or_else(|| {
        "must be a URL, as in postgres://USER:PASSWORD@HOST:5432/DATABASE; for SQLite, leave it \
         out and set data_dir"
            .into()
    })
}

fn age(node: &Node) -> Parsed<Duration> {
    const CENTURY: Duration = Duration::from_secs(36_525 * 24 * 60 * 60);
    single(node, r#"a duration with its unit, as in "30d" or "1y", or "none" for no end"#, |text| {
        humantime::parse_duration(text).ok().filter(|span| !span.is_zero() && *span <= CENTURY)
    })
}

#[derive(Debug, Clone, PartialEq)]
pub struct RatingConfig {
    pub model: Model,
    pub ladder: String,
    /// The roles that have ladders of their own.
    pub roles: Vec<String>,
    /// Each such time without a game widens a player's RD by their volatility.
    pub idle_period: Option<Duration>,
    /// How many of a player's latest matches supply their recent opponents.
    pub recent_matches: u32,
    /// Whether tickets are refused while the database is away, and not given remembered ratings.
    pub needs_database: bool,
}

impl RatingConfig {
    /// The ladder on which a player in that role is rated.
    pub fn ladder_for(&self, role: Option<&str>) -> String {
        match role.filter(|role| self.roles.iter().any(|known| known == role)) {
            Some(role) => format!("{}.{role}", self.ladder),
            None => self.ladder.clone(),
        }
    }

    /// Whether the queue rates anyone on that ladder.
    pub fn has_ladder(&self, ladder: &str) -> bool {
        self.ladder_for(ladder.split_once('.').map(|(_, role)| role)) == ladder
    }
}

/// Checks the name of a ladder, which is `NAME` or `NAME.ROLE`.
pub fn check_ladder(ladder: &str) -> Parsed<()> {
    ladder.splitn(2, '.').try_for_each(check_name)
}

/// `None` for a queue without a rating model. `sides` are those of its matches, if they have any.
pub(crate) fn rating(
    queue: &str,
    sides: &[&str],
    mut section: Section<'_>,
) -> Option<RatingConfig> {
    let models =
        [("elo", Model::elo()), ("glicko2", Model::glicko2()), ("weng-lin", Model::weng_lin())];
    if !section.has("model") && !section.is_empty() {
        let problem =
            r#"is required beside other rating keys; give "elo", "glicko2", "weng-lin" or "none""#;
        section.refuse("model", problem);
    }
    let model = section.get("model", "none", or_none(one_of(&models)));
    for (owner, its_model) in models {
        let keys = keys_of(its_model.method).iter().filter(|key| section.has(key));
        for key in keys.filter(|_| model.is_some_and(|model| model != its_model)) {
            section.refuse(key, &format!("is only for the model {owner:?}"));
        }
    }
    let ladder = section.optional("ladder", name);
    let start = section.optional("start", within(Rating::RATINGS));
    let start_rd = section.optional("start_rd", within(Rating::RDS));
    let k = k_factor(&mut section, model);
    let tau = section.get("tau", "0.5", within(0.1..=2.0));
    let rankings =
        [("plackett-luce", Ranking::PlackettLuce), ("bradley-terry", Ranking::BradleyTerry)];
    let ranking = section.get("ranking", "bradley-terry", one_of(&rankings));
    let has_own_roles = section.has("roles");
    let mut roles = section.get("roles", "[]", list(name));
    if !has_own_roles {
        roles.extend(sides.iter().map(|&side| side.into()));
    } else if let Some(stray) =
        roles.iter().find(|it| !sides.is_empty() && !sides.contains(&&***it))
    {
        let hint = matchwright_model::hint(stray, sides);
        section
            .refuse("roles", &format!("names {stray:?}, which is not one of params.sides; {hint}"));
    }
    if roles.len() > MAX_ROLES {
        section.refuse("roles", &format!("lists over {MAX_ROLES} roles"));
    }
    let idle_period = section.get("idle_period", "none", or_none(duration));
    let recent_matches = section.get("recent_matches", "3", whole(0..=20));
    let needs_database = section.get("needs_database", "false", flag);

    let model = model?;
    let method = match model.method {
        Method::Elo(_) => Method::Elo(k),
        Method::Glicko2 { .. } => Method::Glicko2 { tau },
        Method::WengLin(_) => Method::WengLin(ranking),
    };
    Some(RatingConfig {
        model: Model {
            method,
            start: start.unwrap_or(model.start),
            start_rd: start_rd.unwrap_or(model.start_rd),
            by_sides: !sides.is_empty(),
        },
        ladder: ladder.unwrap_or_else(|| queue.into()),
        roles,
        idle_period,
        recent_matches,
        needs_database,
    })
}

/// The keys that no other method reads. `k` is checked apart, since `none` takes it back.
fn keys_of(method: Method) -> &'static [&'static str] {
    match method {
        Method::Elo(_) => &["usual_k", "newcomer_k", "newcomer_games", "top_k", "top_rating"],
        Method::Glicko2 { .. } => &["tau"],
        Method::WengLin(_) => &["ranking"],
    }
}

fn k_factor(section: &mut Section<'_>, model: Option<Model>) -> KFactor {
    let k = within(0.0..=1_000.0);
    let fixed = section.get("k", "none", or_none(&k));
    if fixed.is_some() && model.is_some_and(|model| !matches!(model.method, Method::Elo(_))) {
        section.refuse("k", r#"is only for the model "elo"; the others go by each player's RD"#);
    }
    let stepped = KFactor {
        usual: section.get("usual_k", "20", &k),
        newcomer: section.get("newcomer_k", "40", &k),
        newcomer_games: section.get("newcomer_games", "30", whole(0..=1_000_000)),
        top: section.get("top_k", "10", &k),
        top_rating: section.get("top_rating", "2400", within(Rating::RATINGS)),
    };
    fixed.map_or(stepped, KFactor::fixed)
}
