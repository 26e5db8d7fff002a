//! A slow, plain judge of matches. It works on the JSON, and shares no code with the function.

use std::collections::{BTreeMap, BTreeSet};

use matchwright_sdk::{
    serde_json::{Value, json},
    testing::{self, Ticket},
};

#[derive(Debug, Clone, Default)]
pub(super) struct Party {
    pub(super) id: String,
    pub(super) wait: f64,
    pub(super) players: Vec<Player>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Player {
    pub(super) id: String,
    pub(super) skill: f64,
    pub(super) level: f64,
    pub(super) mode: String,
    pub(super) items: BTreeSet<String>,
    pub(super) pings: BTreeMap<&'static str, f64>,
}

impl Party {
    pub(super) fn ticket(&self) -> Ticket {
        self.players.iter().fold(Ticket::new(&self.id).waited(self.wait), |ticket, it| {
            let items = Vec::from_iter(it.items.iter().map(String::as_str));
            let player =
                testing::Player::new(&it.id).number("skill", it.skill).number("level", it.level);
            let player = player.text("mode", &it.mode).text_list("items", &items);
            ticket.player(it.pings.iter().fold(player, |player, (to, ms)| player.ping(to, *ms)))
        })
    }
}

pub(super) struct Match<'a> {
    pub(super) rule_set: &'a Value,
    pub(super) teams: Vec<Vec<&'a Party>>,
}

const TINY: f64 = 1e-9;

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn leaves(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        Value::Null => Vec::new(),
        leaf => vec![leaf],
    }
}

/// Those of the lists in a value that are `wanted` deep.
fn sublists(value: &Value, depth: usize, wanted: usize) -> Vec<&Value> {
    match depth == wanted {
        true => vec![value],
        false => list(value).iter().flat_map(|it| sublists(it, depth - 1, wanted)).collect(),
    }
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn texts(value: &Value) -> BTreeSet<&str> {
    leaves(value).into_iter().map(|text| text.as_str().unwrap()).collect()
}

fn common(lists: &Value) -> Option<BTreeSet<&str>> {
    list(lists).iter().map(texts).reduce(|a, b| &a & &b)
}

fn reduce(mut values: Vec<f64>, how: &str) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let (count, sum) = (values.len(), values.iter().sum::<f64>());
    let mean = sum / count as f64;
    Some(match how {
        "sum" => sum,
        "min" => *values.first()?,
        "max" => *values.last()?,
        _ if count == 0 => return None,
        "median" => (values[(count - 1) / 2] + values[count / 2]) / 2.0,
        "stddev" => {
            (values.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / count as f64).sqrt()
        }
        _ => mean,
    })
}

fn apply(function: &str, value: &Value, depth: usize) -> Value {
    match (function, depth) {
        (_, _) if value.is_null() => Value::Null,
        ("flatten", 1) => value.clone(),
        ("flatten", _) => list(value).iter().flat_map(list).cloned().collect(),
        ("set_intersection", 2) => json!(common(value)),
        ("count", 1) => json!(list(value).len()),
        (_, 1) => json!(reduce(list(value).iter().map(number).collect(), function)),
        _ => {
            let each = list(value).iter().map(|inner| apply(function, inner, depth - 1));
            each.filter(|result| !result.is_null()).collect()
        }
    }
}

impl Match<'_> {
    /// The regions where it is valid, best first, or `None` if it is not valid at all.
    pub(super) fn regions(&self) -> Option<Vec<&'static str>> {
        for (team, parties) in list(&self.rule_set["teams"]).iter().zip(&self.teams) {
            let size = parties.iter().map(|party| party.players.len() as f64).sum::<f64>();
            let limit = |key| number(self.expanded("teams", team, key));
            if size < limit("minPlayers") || size > limit("maxPlayers") {
                return None;
            }
        }
        let players = self.parties().flat_map(|party| &party.players);
        let players = Vec::from_iter(players.filter(|player| !player.pings.is_empty()));
        let mut regions =
            Vec::from_iter(players.iter().take(1).flat_map(|it| it.pings.keys()).copied());
        regions.retain(|it| players.iter().all(|player| player.pings.contains_key(it)));
        regions.retain(|&region| self.all_hold(Some(region)));
        let worst = |region| players.iter().map(|it| it.pings[region]).fold(0.0, f64::max);
        regions.sort_by(|a, b| worst(*a).total_cmp(&worst(*b)));
        (!regions.is_empty() || self.all_hold(None)).then_some(regions)
    }

    fn parties(&self) -> impl Iterator<Item = &Party> {
        self.teams.iter().flatten().copied()
    }

    fn expanded<'a>(&'a self, kind: &str, owner: &'a Value, key: &str) -> &'a Value {
        let by_oldest = self.rule_set["algorithm"]["expansionAgeSelection"] == "oldest";
        let waits = self.parties().map(|party| party.wait).collect();
        let age = reduce(waits, if by_oldest { "max" } else { "min" }).unwrap();
        let targets =
            [owner["name"].as_str().unwrap(), "*"].map(|it| format!("{kind}[{it}].{key}"));
        let own = list(&self.rule_set["expansions"]).iter();
        let own = own.filter(|it| targets.iter().any(|target| it["target"] == *target));
        let wait = |step: &Value| number(&step["waitTimeSeconds"]);
        let reached = own.flat_map(|it| list(&it["steps"])).filter(|step| wait(step) <= age);
        reached.max_by(|a, b| wait(a).total_cmp(&wait(b))).map_or(&owner[key], |it| &it["value"])
    }

    fn all_hold(&self, region: Option<&str>) -> bool {
        let rules = list(&self.rule_set["rules"]);
        let statements = rules.iter().filter_map(|rule| rule["statement"].as_str());
        let named = Vec::from_iter(statements.flat_map(|it| it.split(['(', ',', ')'])));
        let binds = |rule: &&Value| {
            rule["type"] == "compound" || !named.iter().any(|it| rule["name"] == *it)
        };
        rules.iter().filter(binds).all(|rule| self.holds(rule, region))
    }

    fn holds(&self, rule: &Value, region: Option<&str>) -> bool {
        let bound = |key| self.expanded("rules", rule, key).as_f64();
        let within = |value: f64, keys: [&'static str; 2]| {
            bound(keys[0]).is_none_or(|it| value >= it - TINY)
                && bound(keys[1]).is_none_or(|it| value <= it + TINY)
        };
        let how = rule["partyAggregation"].as_str().unwrap_or("avg");
        let of_party = |party: &Party, value: &dyn Fn(&Player) -> Option<f64>| {
            reduce(party.players.iter().map(value).collect::<Option<_>>()?, how)
        };
        match rule["type"].as_str().unwrap() {
            "compound" => self.is_true(&mut rule["statement"].as_str().unwrap(), region),
            "batchDistance" if rule["batchAttribute"] == "mode" => {
                let modes = self.parties().flat_map(|party| &party.players).map(|it| &it.mode);
                BTreeSet::from_iter(modes).len() == 1
            }
            "batchDistance" => {
                let value = |it: &Player| {
                    Some(if rule["batchAttribute"] == "skill" { it.skill } else { it.level })
                };
                let values = Vec::from_iter(self.parties().filter_map(|it| of_party(it, &value)));
                let spread =
                    reduce(values.clone(), "max").unwrap() - reduce(values, "min").unwrap();
                spread <= bound("maxDistance").unwrap_or(0.0) + TINY
            }
            "latency" => {
                let ping = |party: &Party| {
                    let ms = of_party(party, &|player| player.pings.get(region?).copied())?;
                    Some(vec![ms; party.players.len()])
                };
                let Some(pings) = self.parties().map(ping).collect::<Option<Vec<_>>>() else {
                    return false;
                };
                let (pings, reference) = (pings.concat(), &rule["distanceReference"]);
                let middle = reduce(pings.clone(), reference.as_str().unwrap_or("min"));
                let middle = reference.as_f64().or(middle).unwrap();
                pings.iter().all(|&ms| {
                    within(ms, ["", "maxLatency"])
                        && within((ms - middle).abs(), ["", "maxDistance"])
                })
            }
            "absoluteSort" | "distanceSort" => true,
            kind => leaves(&rule["measurements"]).into_iter().all(|measurement| {
                let reference = match self.expanded("rules", rule, "referenceValue") {
                    Value::String(text) if text.contains("teams[") => self.value(text, None).0,
                    literal => literal.clone(),
                };
                let (text, operation) =
                    (measurement.as_str().unwrap(), rule["operation"].as_str().unwrap_or(""));
                if kind == "collection" {
                    let merge = if operation == "contains" { "own" } else { how };
                    let counts = counts(operation, self.value(text, Some(merge)), &reference);
                    return counts
                        .into_iter()
                        .all(|it| within(it as f64, ["minCount", "maxCount"]));
                }
                let (measured, depth) = self.value(text, None);
                let passes = |a: &Value, b: &Value| match kind {
                    "distance" => {
                        within((number(a) - number(b)).abs(), ["minDistance", "maxDistance"])
                    }
                    _ => compare(a, operation, b),
                };
                if self.expanded("rules", rule, "referenceValue").is_null() {
                    return sublists(&measured, depth, 1).into_iter().map(list).all(|items| {
                        (0..items.len())
                            .all(|it| items[..it].iter().all(|other| passes(&items[it], other)))
                    });
                }
                leaves(&measured)
                    .into_iter()
                    .all(|a| leaves(&reference).into_iter().all(|b| passes(a, b)))
            }),
        }
    }

    fn is_true(&self, statement: &mut &str, region: Option<&str>) -> bool {
        let (word, rest) =
            statement.split_at(statement.find(['(', ',', ')']).unwrap_or(statement.len()));
        *statement = rest;
        if !rest.starts_with('(') {
            let rule = list(&self.rule_set["rules"]).iter().find(|rule| rule["name"] == word);
            return self.holds(rule.unwrap(), region);
        }
        let (mut parts, mut true_ones) = (0, 0);
        while !statement.starts_with(')') {
            *statement = &statement[1..];
            true_ones += usize::from(self.is_true(statement, region));
            parts += 1;
        }
        *statement = &statement[1..];
        match word {
            "and" => true_ones == parts,
            "or" => true_ones > 0,
            "xor" => true_ones == 1,
            _ => true_ones == 0,
        }
    }

    /// With its depth. A collection says how it would `merge` a party's lists.
    fn value(&self, text: &str, merge: Option<&str>) -> (Value, usize) {
        if let Some((function, inner)) = text.split_once('(') {
            let (value, depth) = self.value(&inner[..inner.len() - 1], merge);
            return (
                apply(function, &value, depth),
                (depth - 1).max(usize::from(function == "flatten")),
            );
        }
        let words = Vec::from_iter(text.split(['[', ']']));
        let (names, source) = (words[1], words.get(3).copied());
        let own = |player: &Player| match source {
            Some("skill") => json!(player.skill),
            Some("level") => json!(player.level),
            Some("mode") if merge.is_some() => json!([player.mode]),
            Some("mode") => json!(player.mode),
            Some("items") => json!(player.items),
            _ => json!(player.id),
        };
        let is_list = own(&Player::default()).is_array();
        let of_party = |party: &&Party| {
            let all = Value::from_iter(party.players.iter().map(own));
            let merged = match merge.filter(|_| is_list) {
                None | Some("own") => return list(&all).to_vec(),
                Some("intersection") => json!(common(&all)),
                Some(_) => json!(texts(&all)),
            };
            vec![merged; party.players.len()]
        };
        let teams = self.teams.iter().enumerate();
        let teams = teams.filter(|(it, _)| {
            names == "*" || names.split(',').any(|name| name == format!("t{it}"))
        });
        let mut teams =
            teams.map(|(_, parties)| Value::from_iter(parties.iter().flat_map(of_party)));
        match names.contains(['*', ',']) {
            true => (teams.collect(), 2 + usize::from(is_list)),
            false => (teams.next().unwrap(), 1 + usize::from(is_list)),
        }
    }
}

fn compare(a: &Value, operation: &str, b: &Value) -> bool {
    let difference = a.as_f64().map_or(f64::from(a != b), |a| a - number(b));
    let (is_below, is_above) = (difference < -TINY, difference > TINY);
    match operation {
        "=" => !is_below && !is_above,
        "!=" => is_below || is_above,
        "<" => is_below,
        "<=" => !is_above,
        ">" => is_above,
        _ => !is_below,
    }
}

fn counts(operation: &str, (measured, depth): (Value, usize), reference: &Value) -> Vec<usize> {
    let grouped = match depth {
        1 if operation == "contains" => list(&measured).iter().map(|it| json!([it])).collect(),
        1 => Value::from_iter([measured].into_iter().filter(|it| !it.is_null())),
        _ => measured,
    };
    let in_reference = |list: &Value| (&texts(list) & &texts(reference)).len();
    let of_group = |group: &Value| match operation {
        "intersection" => Vec::from_iter(common(group).map(|texts| texts.len())),
        "contains" => vec![list(group).iter().map(in_reference).sum()],
        _ => list(group).iter().map(in_reference).collect(),
    };
    sublists(&grouped, depth.max(2), 2).into_iter().flat_map(of_group).collect()
}

/// Fails the test unless each proposal is valid, in the regions that it lists, with tickets of its
/// own. Gives the players seated.
pub(super) fn check(rule_set: &Value, pool: &[Party], outcome: &testing::Outcome) -> usize {
    let (mut free, mut seated) = (BTreeMap::from_iter(pool.iter().map(|it| (&it.id, it))), 0);
    for proposal in &outcome.proposals {
        let team = |ids: &Vec<String>| ids.iter().map(|id| free.remove(id).unwrap()).collect();
        let made = Match { rule_set, teams: proposal.teams.iter().map(team).collect() };
        assert_eq!(made.teams.len(), list(&rule_set["teams"]).len());
        let listed = Vec::from_iter(proposal.regions.iter().map(String::as_str));
        assert_eq!(made.regions(), Some(listed), "{rule_set}\n{:?}", made.teams);
        seated += made.parties().map(|party| party.players.len()).sum::<usize>();
    }
    seated
}
