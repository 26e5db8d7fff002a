//! What a queue reads in parameters that are a FlexMatch rule set.

use matchwright_model::hint;
use serde_json::Value;

use crate::reading::{
    Params,
    tree::Node,
    values::{Parsed, quote, text},
};

/// Reads the key `rating.attribute`.
pub(super) fn named_rating(node: &Node, params: &Params) -> Parsed<String> {
    let (name, declared) = (text(node)?, Vec::from_iter(numbers(params)));
    if declared.contains(&name.as_str()) {
        return Ok(name);
    }
    let problem = if !params.contains_key("ruleLanguageVersion") {
        "is only for a FlexMatch rule set; set params.rating_attribute instead".to_owned()
    } else if declared.is_empty() {
        format!("the rule set has no number attribute; declare {} there", quote(&name))
    } else {
        let hint = hint(&name, &declared);
        format!("the rule set has no number attribute {}; {hint}", quote(&name))
    };
    Err(problem.into())
}

/// The names of the declared number attributes.
fn numbers(params: &Params) -> impl Iterator<Item = &str> {
    let declared = params.get("playerAttributes").and_then(Value::as_array).into_iter().flatten();
    let numbers = declared.filter(|attribute| attribute["type"] == "number");
    numbers.filter_map(|attribute| attribute["name"].as_str()).map(str::trim)
}

/// The number attribute that likeliest stands for a player's rating, where the queue names none:
/// one called `rating`, or else the balanced one, or else the first that a rule keeps close.
pub(super) fn rating(params: &Params) -> Option<&str> {
    params.get("ruleLanguageVersion")?;
    let declared = |name: &str| numbers(params).find(|it| *it == name.trim());
    let balanced = params.get("algorithm").and_then(|it| it["balancedAttribute"].as_str());
    let rules = params.get("rules").and_then(Value::as_array).into_iter().flatten();
    let kept_close = rules.filter_map(kept_close);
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

    use crate::QueueConfig;

    #[test]
    fn a_model_overwrites_only_an_attribute_that_the_queue_names() {
        let attribute = |rating: &str| {
            let definition = format!(
                "function = 'flexmatch'
                 rating = {{ {rating} }}
                 params.ruleLanguageVersion = '1.0'
                 params.playerAttributes = [{{ name = 'level', type = 'number' }}, {{ name = 'skill', type = 'number' }}]
                 params.rules = [{{ type = 'batchDistance', batchAttribute = 'level' }}]"
            );
            match QueueConfig::from_definition("q", &definition, None) {
                Ok(queue) => queue.rating_attribute().to_owned(),
                Err(mistakes) => mistakes.to_string(),
            }
        };
        assert_eq!(attribute(""), "level");
        assert_eq!(attribute("attribute = 'skill'"), "skill");
        assert_eq!(attribute("model = 'elo'"), "rating");
        assert_eq!(attribute("model = 'elo', attribute = 'skill'"), "skill");
        assert!(attribute("attribute = 'skil'").contains("the nearest is skill"));
        let refusal = QueueConfig::from_definition("duel", "rating.attribute = 'mmr'", None);
        assert!(refusal.unwrap_err().to_string().contains("set params.rating_attribute"));
    }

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
