//! What a queue reads in parameters that are a FlexMatch rule set.

use serde_json::Value;

use crate::reading::Params;

/// The number attribute that stands for a player's rating, since a rule set has no key to name it:
/// one called `rating`, or else the balanced one, or else the first that a rule keeps close.
pub(super) fn rating(params: &Params) -> Option<&str> {
    params.get("ruleLanguageVersion")?;
    let list = |key| params.get(key).and_then(Value::as_array).into_iter().flatten();
    let declared = |name: &str| {
        let numbers = list("playerAttributes").filter(|attribute| attribute["type"] == "number");
        numbers.filter_map(|attribute| attribute["name"].as_str()).find(|it| *it == name.trim())
    };
    let balanced = params.get("algorithm").and_then(|it| it["balancedAttribute"].as_str());
    let kept_close = list("rules").filter_map(kept_close);
    ["rating"].into_iter().chain(balanced).chain(kept_close).find_map(declared)
}

fn kept_close(rule: &Value) -> Option<&str> {
    match rule["type"].as_str()? {
        "batchDistance" => rule["batchAttribute"].as_str(),
        "distanceSort" => rule["sortAttribute"].as_str(),
        "distance" => {
            let measured = rule["measurements"].as_str().or(rule["measurements"][0].as_str())?;
            measured.rsplit_once("attributes")?.1.split(['[', ']']).nth(1)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn the_rating_is_the_number_that_the_rule_set_evens_out() {
        let number = |name| json!({"name": name, "type": "number"});
        let mut set = json!({
            "ruleLanguageVersion": "1.0",
            "playerAttributes": [number("level"), number("skill"), {"name": "mode", "type": "string"}],
            "rules": [
                {"type": "batchDistance", "batchAttribute": "mode"},
                {"type": "distance", "measurements": ["max(count(teams[*].players))"]},
            ],
        });
        let rating =
            |set: &serde_json::Value| super::rating(set.as_object().unwrap()).map(String::from);
        assert_eq!(rating(&set), None);
        set["rules"][1]["measurements"] = json!("avg(teams[*].players.attributes[ skill ])");
        assert_eq!(rating(&set).unwrap(), "skill");
        set["algorithm"] = json!({"balancedAttribute": "level"});
        assert_eq!(rating(&set).unwrap(), "level");
        set["playerAttributes"][2] = number("rating");
        assert_eq!(rating(&set).unwrap(), "rating");
    }
}
