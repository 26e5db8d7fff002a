//! A queue's experiment.

use std::time::Duration;

use matchwright_evidence::{Expectation, ExpectationError, MEASURES};

use super::FunctionRef;
use crate::reading::{
    Params,
    reader::Section,
    tree::Node,
    values::{Parsed, duration, expected, list, number, quote, text},
};

const KEYS: [&str; 6] = ["function", "params", "params_file", "share", "period", "stop_if"];
const MAX_LIMITS: usize = 20;

/// The parameters of stock functions that say what game is played. Left to their defaults by
/// oversight, they would send real players to matches that their servers cannot run.
const GAME_PARAMETERS: [&str; 6] =
    ["teams", "team_size", "sides", "roles", "rating_attribute", "role_attribute"];

/// A candidate that takes turns with a queue's function.
#[derive(Debug, Clone, PartialEq)]
pub struct ExperimentConfig {
    pub function: FunctionRef,
    pub params: Params,
    /// The part of the periods that the candidate has.
    pub share: f64,
    pub period: Duration,
    /// What must hold of the candidate.
    pub stop_if: Vec<Expectation>,
    /// Differs when its own keys do, and not with what it takes from the queue.
    pub identity: String,
}

/// `None` when the section has no key. The rest are the queue's own.
pub(super) fn experiment(
    mut section: Section<'_>,
    live_function: Option<&FunctionRef>,
    live_params: &Params,
    tick: Duration,
) -> Option<ExperimentConfig> {
    let is_given = KEYS.iter().any(|key| section.has(key));
    let own_function = section.optional("function", FunctionRef::read);
    let own_params = section.parameters();
    let share = section.get("share", "0.5", share);
    let period = section.get("period", "10m", duration);
    let stop_if = section.get("stop_if", "[]", list(limit));
    let live_function = live_function.filter(|_| is_given)?;

    if period < tick {
        let tick = humantime::format_duration(tick);
        section
            .refuse("period", &format!("is shorter than the tick, {tick}; a side needs a round"));
    }
    if stop_if.len() > MAX_LIMITS {
        section.refuse("stop_if", &format!("has over {MAX_LIMITS} limits; keep those that matter"));
    }
    // A file is in another folder on another machine.
    let named = own_function.as_ref().map(|function| match function {
        FunctionRef::File(path) => path.file_name().unwrap_or_default().display().to_string(),
        named => named.to_string(),
    });
    let limits = Vec::from_iter(stop_if.iter().map(ToString::to_string));
    let mut identity = serde_json::json!([named, own_params, share, period.as_secs_f64(), limits]);
    identity.sort_all_objects();

    let function = own_function.unwrap_or_else(|| live_function.clone());
    let params = own_params.unwrap_or_else(|| live_params.clone());
    if is_teams(&function) && is_teams(live_function) {
        let is_lost = |key: &&str| live_params.contains_key(*key) && !params.contains_key(*key);
        let lost = Vec::from_iter(GAME_PARAMETERS.into_iter().filter(is_lost)).join(", ");
        if !lost.is_empty() {
            let problem = format!("replaces the queue's params whole, so give it {lost} too");
            section.refuse("params", &problem);
        }
    }
    Some(ExperimentConfig {
        function,
        params,
        share,
        period,
        stop_if,
        identity: identity.to_string(),
    })
}

fn is_teams(function: &FunctionRef) -> bool {
    matches!(function, FunctionRef::Named { name, .. } if name == "teams")
}

fn share(node: &Node) -> Parsed<f64> {
    let percent = || Some(text(node).ok()?.strip_suffix('%')?.trim().parse::<f64>().ok()? / 100.0);
    let share = number(node).ok().or_else(percent).filter(|share| (0.01..=0.99).contains(share));
    share.ok_or_else(|| expected("from 0.01 to 0.99, so that both sides have turns", node))
}

fn limit(node: &Node) -> Parsed<Expectation> {
    let given = text(node)?;
    let limit: Expectation = given.parse().map_err(|error| match error {
        ExpectationError::NoComparison => expected(r#"a limit, as in "wait.p95<45s""#, node),
        error => error.to_string().into(),
    })?;
    if limit.metric().is_live() {
        return Ok(limit);
    }
    let live = Vec::from_iter(MEASURES.iter().filter(|it| it.is_live).map(|it| it.name)).join(", ");
    Err(format!(
        "only a simulation measures {}; a live queue has {live}, and all but favourite_won by band, \
         region or party_size",
        quote(&limit.metric().to_string())
    )
    .into())
}

#[cfg(test)]
mod tests {
    use crate::QueueConfig;

    fn read(experiment: &str) -> Result<QueueConfig, String> {
        let text = format!("function = 'teams'\nparams.team_size = 3\n[experiment]\n{experiment}");
        QueueConfig::from_definition("q", &text, None).map_err(|mistakes| mistakes.to_string())
    }

    #[test]
    fn any_key_turns_it_on_and_the_rest_come_from_the_queue() {
        assert_eq!(read("").unwrap().experiment, None);
        let queue = read("share = '20%'").unwrap();
        let experiment = queue.experiment.unwrap();
        assert_eq!((experiment.function, experiment.params), (queue.function, queue.params));
        assert_eq!((experiment.share, experiment.period.as_secs()), (0.2, 600));
    }

    #[test]
    fn its_identity_is_in_its_meaning() {
        let identity = |keys| read(keys).unwrap().experiment.unwrap().identity;
        let first = identity("params = { team_size = 3, teams = 2 }");
        assert_eq!(first, identity("period = '600s'\nparams = { teams = 2, team_size = 3 }"));
        assert_ne!(first, identity("period = '9m'\nparams = { team_size = 3, teams = 2 }"));
    }

    #[test]
    fn mistakes_name_their_key_and_fix() {
        for (keys, advice) in [
            ("share = 1", "from 0.01 to 0.99"),
            ("period = '100ms'", "shorter than the tick, 1s"),
            ("stop_if = 'wait.p95'", r#"as in "wait.p95<45s""#),
            ("stop_if = ['wiat.p95<3s']", r#"the nearest is "wait.p95""#),
            ("stop_if = ['skill_gap.p95<30']", "only a simulation measures"),
            ("stop_if = ['wait.p95[role=tank]<30s']", "by band, region or party_size"),
            ("params = { strategy = 'optimal' }", "give it team_size too"),
        ] {
            let refusal = read(keys).unwrap_err();
            let key = format!("experiment.{}", keys.split(' ').next().unwrap());
            assert!(refusal.contains(&key) && refusal.contains(advice), "{refusal}");
        }
    }
}
