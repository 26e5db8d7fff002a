//! FlexMatch's `matchmakerData`: a match's players and their attributes, for its game server.

use matchwright_proto::v1;
use prost_types::Struct;
use serde_json::{Map, Value, json};

use crate::{Attributes, Seated, json::to_value};

/// FlexMatch's own has up to 390,000 characters.
const MAX_BYTES: usize = 1 << 20;

/// `None` unless the parameters are a rule set. Its function has checked them.
pub fn matchmaker_layout(
    parameters: &Map<String, Value>,
    auto_backfill: bool,
) -> Option<v1::MatchmakerLayout> {
    parameters.get("ruleLanguageVersion")?;
    let declared = parameters.get("playerAttributes").and_then(Value::as_array);
    let attributes = declared.into_iter().flatten().filter_map(|attribute| {
        let kind = attribute["type"].as_str()?;
        Some(v1::DeclaredAttribute {
            name: attribute["name"].as_str()?.trim().into(),
            r#type: kind.into(),
            default_value: default_of(kind, &attribute["default"]).as_ref().map(to_value),
        })
    });
    Some(v1::MatchmakerLayout { attributes: attributes.collect(), auto_backfill })
}

/// A rule set may spell a number as a text.
fn default_of(kind: &str, given: &Value) -> Option<Value> {
    let number = |it: &Value| it.as_f64().or_else(|| it.as_str()?.trim().parse().ok());
    match (kind, given) {
        (_, Value::Null) => None,
        ("number", _) => number(given).map(Value::from),
        (_, Value::Object(map)) => Some(map.iter().map(|(key, it)| (key, number(it))).collect()),
        _ => Some(given.clone()),
    }
}

/// A match as its game server gets it, with the text in place of its layout.
pub fn with_matchmaker_data(mut game: v1::Match) -> v1::Match {
    if let Some(layout) = game.matchmaker_layout.take() {
        game.matchmaker_data = text(&game, &layout).unwrap_or_default();
    }
    game
}

fn text(game: &v1::Match, layout: &v1::MatchmakerLayout) -> Option<String> {
    let defaults = layout.attributes.iter();
    let defaults = defaults.filter_map(|it| Some((it.name.clone(), it.default_value.clone()?)));
    let defaults = Struct { fields: defaults.collect() };
    let defaults = Attributes::from_struct(Some(&defaults)).unwrap_or_default();

    let (mut players, mut bytes) = (vec![Vec::new(); game.teams.len()], 0);
    for player in Seated::all_in(game) {
        let attributes = layout.attributes.iter().filter_map(|declared| {
            let own = typed(player.attributes_for(&declared.name), declared);
            Some((&declared.name, own.or_else(|| typed(&defaults, declared))?))
        });
        let attributes = Value::from_iter(attributes);
        let shown = json!({"playerId": player.id.as_str(), "attributes": attributes});
        // Counted as it grows, since all players may repeat one large default.
        bytes += shown.to_string().len();
        if bytes > MAX_BYTES {
            return None;
        }
        players[player.team as usize].push(shown);
    }
    let teams = game.teams.iter().zip(players);
    let teams = teams.map(|(team, players)| json!({"name": team.name, "players": players}));
    let mut all = json!({
        "matchId": game.id,
        "matchmakingConfigurationArn": game.queue,
        "teams": Value::from_iter(teams),
    });
    if layout.auto_backfill {
        all["autoBackfillMode"] = "AUTOMATIC".into();
        all["autoBackfillTicketId"] = game.id.as_str().into();
    }
    Some(all.to_string()).filter(|text| text.len() <= MAX_BYTES)
}

fn typed(all: &Attributes, declared: &v1::DeclaredAttribute) -> Option<Value> {
    let name = &declared.name;
    let (kind, value): (_, Value) = match declared.r#type.as_str() {
        "number" => ("DOUBLE", all.number(name)?.into()),
        "string" => ("STRING", all.text(name)?.into()),
        "string_list" => match all.text_list(name) {
            Some(list) => ("STRING_LIST", list.iter().map(|text| text.as_str()).collect()),
            None => ("STRING_LIST", json!([all.text(name)?])),
        },
        _ => {
            let entries = all.number_map(name)?.iter().map(|(key, it)| (key.as_str(), *it));
            ("STRING_DOUBLE_MAP", entries.collect())
        }
    };
    Some(json!({"attributeType": kind, "valueAttribute": value}))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::to_struct;

    fn game(declared: Value) -> v1::Match {
        let object = |value: Value| to_struct(value.as_object().unwrap());
        let seat = |id: &str, attributes| v1::Seat {
            id: id.into(),
            ticket_id: format!("of {id}"),
            attributes: Some(object(attributes)),
            rtt_ms: [("eu".into(), 20.0)].into(),
            ..Default::default()
        };
        let players = vec![
            seat("ann", json!({"skill": 7, "roles": "tank", "blocked": ["bob"]})),
            v1::Seat { left: true, ..seat("bob", json!({})) },
            v1::Seat { bot: true, ..Default::default() },
            seat("cat", json!({})),
        ];
        let team = |name: &str, players| v1::Team { name: name.into(), players, empty_places: 0 };
        let rule_set = json!({"ruleLanguageVersion": "1.0", "playerAttributes": declared});
        v1::Match {
            id: "m".into(),
            queue: "q".into(),
            teams: vec![team("red", players), team("blue", Vec::new())],
            ticket_attributes: [("of ann".into(), object(json!({"skill": 1, "mode": "ctf"})))]
                .into(),
            matchmaker_layout: matchmaker_layout(rule_set.as_object().unwrap(), false),
            ..Default::default()
        }
    }

    #[test]
    fn it_has_those_who_play_with_the_declared_attributes_and_their_defaults() {
        let shown = with_matchmaker_data(game(json!([
            {"name": "skill", "type": "number", "default": "10"},
            {"name": "mode", "type": "string", "default": "any"},
            {"name": "roles", "type": "string_list", "default": []},
            {"name": "maps", "type": "string_number_map", "default": {"ice": "2"}},
        ])));
        let player = |id, skill: f64, mode, roles: &[&str]| {
            json!({"playerId": id, "attributes": {
                "skill": {"attributeType": "DOUBLE", "valueAttribute": skill},
                "mode": {"attributeType": "STRING", "valueAttribute": mode},
                "roles": {"attributeType": "STRING_LIST", "valueAttribute": roles},
                "maps": {"attributeType": "STRING_DOUBLE_MAP", "valueAttribute": {"ice": 2.0}},
            }})
        };
        let red = [player("ann", 7.0, "ctf", &["tank"]), player("cat", 10.0, "any", &[])];
        let teams = json!([{"name": "red", "players": red}, {"name": "blue", "players": []}]);
        assert_eq!(
            serde_json::from_str::<Value>(&shown.matchmaker_data).unwrap(),
            json!({"matchId": "m", "matchmakingConfigurationArn": "q", "teams": teams})
        );
        assert_eq!(shown.matchmaker_layout, None);
    }

    #[test]
    fn it_is_left_out_past_its_limit_and_without_a_rule_set() {
        let of_bytes = |bytes| {
            let declared = json!([{"name": "a", "type": "string", "default": "x".repeat(bytes)}]);
            with_matchmaker_data(game(declared)).matchmaker_data
        };
        assert!(!of_bytes(MAX_BYTES / 2 - 200).is_empty() && of_bytes(MAX_BYTES / 2).is_empty());
        assert_eq!(matchmaker_layout(&Map::new(), true), None);
    }
}
