//! What `target_wait` does to the other parameters: windows open to their limits, which it keeps.

use serde_json::{Value, json};

use crate::{
    Result,
    matching::{MAX_NUMBER, PingRules, Rules},
    parameters::Seconds,
};

const LIMITS: [&str; 3] = ["window", "ping", "team_gap"];
/// Within each of those.
const GROWTH: [&str; 5] = ["base", "per_rd", "per_second", "widen_after", "best_region_counts"];
const WIDENING: [&str; 2] = ["widen_every", "party_widening"];

const SHORTEST: f64 = 1.0;
const LONGEST: f64 = 86_400.0;

/// What to lay under parameters that have a `target_wait`.
pub fn target_preset(given: &Value) -> Option<Value> {
    if given["target_wait"].is_null() {
        return None;
    }
    let open = |name: &str, usual: f64| {
        let max = given[name]["max"].as_f64().unwrap_or(usual);
        // An override may have a higher maximum.
        json!({"base": max, "per_second": MAX_NUMBER, "max": max})
    };
    Some(json!({
        "window": open("window", MAX_NUMBER),
        "ping": open("ping", PingRules::default().max),
        "team_gap": open("team_gap", MAX_NUMBER),
        "widen_every": 0,
    }))
}

/// Refuses what `target_wait` takes the place of: how limits grow, and the function's `own`
/// parameters, given by their paths.
pub fn check_beside_target(given: &Value, own: &[&str]) -> Result {
    if given["target_wait"].is_null() {
        return Ok(());
    }
    let refuse = |path: &str, also: &str| -> Result {
        let fix = "does not go with target_wait, which tunes this itself; remove one";
        Err(format!("{path}: {fix}{also}").into())
    };
    let overrides = given["overrides"].as_array().into_iter().flatten().enumerate();
    let overrides = overrides.map(|(place, rule)| (format!("overrides[{place}]."), rule));
    for (prefix, rules) in [(String::new(), given)].into_iter().chain(overrides) {
        for (limit, part) in LIMITS.iter().flat_map(|limit| GROWTH.map(|part| (limit, part))) {
            let (value, max) = (&rules[limit][part], &rules[limit]["max"]);
            // A limit that starts at its maximum says no more than the maximum does.
            if !value.is_null() && (part != "base" || value.as_f64() != max.as_f64()) {
                let also = format!(". For a hard limit, set only {limit}.max");
                return refuse(&format!("{prefix}{limit}.{part}"), &also);
            }
        }
    }
    let is_given = |path: &&&str| !path.split('.').fold(given, |table, key| &table[key]).is_null();
    WIDENING.iter().chain(own).find(is_given).map_or(Ok(()), |path| refuse(path, ""))
}

/// Refuses a target that is out of range, or that no ticket may wait for.
pub fn validate_target(target: Option<Seconds>, rules: &Rules) -> Result {
    let Some(Seconds(target)) = target else { return Ok(()) };
    if !(SHORTEST..=LONGEST).contains(&target) {
        return Err(r#"target_wait: must be from 1 second to 1 day, as in "20s""#.into());
    }
    match rules.max_wait {
        Some(Seconds(max)) if max < target => Err(format!(
            "target_wait: {target} s is above max_wait, {max} s; lower it, or raise max_wait"
        )
        .into()),
        _ => Ok(()),
    }
}
