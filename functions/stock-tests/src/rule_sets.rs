//! Rule sets and pools for `flexmatch`.

use serde_json::{Value, json};

use crate::{
    Party,
    pools::{Dice, PARTIES},
};

/// The example: 5v5 with rules on skill, latency and parties.
pub fn ranked() -> Value {
    serde_json::from_str(include_str!("../../../examples/scenarios/flexmatch-5v5.json")).unwrap()
}

/// The example with one more rule, which may also read `party`, the size of a player's party.
pub fn ranked_with(rule: Value) -> Value {
    let mut rule_set = ranked();
    let party = json!({"name": "party", "type": "number"});
    rule_set["playerAttributes"].as_array_mut().unwrap().push(party);
    rule_set["rules"].as_array_mut().unwrap().push(rule);
    rule_set
}

/// The teams' largest parties differ by one player at most.
pub fn even_premades() -> Value {
    ranked_with(json!({
        "name": "EvenPremades", "type": "distance", "maxDistance": 1,
        "measurements": "max(teams[side_1].players.attributes[party])",
        "referenceValue": "max(teams[side_2].players.attributes[party])",
    }))
}

/// The teams' skills have equal sums. Nothing short of a full match shows that they do not.
pub fn equal_sums() -> Value {
    ranked_with(json!({
        "name": "EqualSums", "type": "comparison", "operation": "=",
        "measurements": "sum(teams[side_1].players.attributes[skill])",
        "referenceValue": "sum(teams[side_2].players.attributes[skill])",
    }))
}

/// The everyday pool, with the attributes that these rule sets read.
pub fn pool(players: usize) -> Vec<Party> {
    let describe = |party: Party| {
        let (skills, size) = (Vec::from_iter(party.ratings()), party.size());
        party.unrated().each("skill", skills).with("party", size)
    };
    Dice::new(7).pool(players, PARTIES, 30.0).into_iter().map(describe).collect()
}
