//! Kinds of rule sets that studios write, on pools too large for the exact search.

use matchwright_sdk::{
    serde_json::{Value, json},
    testing::Round,
};

use super::{
    band, everyone, expansion, latency, lineups,
    plain::{self, Party, Player},
    play, rule_set, run, skilled, with,
};
use crate::dice::Dice;

const SOLOS: &[usize] = &[1];
const PARTIES: &[usize] = &[1, 1, 1, 1, 2, 2, 3];

/// Players with skills from 0 to 999, at home in one of two regions. `adjust` does the rest.
fn pool(players: usize, sizes: &[usize], adjust: impl Fn(&mut Player, &mut Dice)) -> Vec<Party> {
    let (mut dice, mut pool, mut count) = (Dice::new(1), Vec::new(), 0);
    while count < players {
        let (size, skill, eu) = (dice.pick(sizes), dice.below(980), dice.pick(&[20.0, 120.0]));
        let player = |number| {
            let (id, pings) = (format!("p{number}"), [("eu", eu), ("us", 140.0 - eu)].into());
            let skill = (skill + dice.below(20)) as f64;
            let mut player = Player { id, skill, pings, mode: "any".into(), ..Player::default() };
            adjust(&mut player, &mut dice);
            player
        };
        let (players, wait) = ((count..count + size).map(player).collect(), dice.below(30) as f64);
        pool.push(Party { id: format!("k{count}"), wait, players });
        count += size;
    }
    pool
}

/// Checks every match, and that at least so many players have one.
#[track_caller]
fn assert_seats(least: usize, rule_set: &Value, pool: &[Party]) {
    let seated = plain::check(rule_set, pool, &run(rule_set, pool.iter().map(Party::ticket)));
    assert!(seated >= least, "{seated} players are seated");
}

fn fair_teams(most: u32) -> Value {
    json!({
        "name": "Fair", "type": "distance", "measurements": "avg(teams[*].players.attributes[skill])",
        "referenceValue": format!("avg({})", everyone("skill")), "maxDistance": most,
    })
}

fn close_sizes(most: u32) -> Value {
    json!({
        "name": "Sizes", "type": "distance", "measurements": "max(count(teams[*].players))",
        "referenceValue": "min(count(teams[*].players))", "maxDistance": most,
    })
}

fn collection(
    name: &str,
    operation: &str,
    measured: &str,
    reference: Value,
    bound: (&str, u32),
) -> Value {
    let rule = json!({"name": name, "type": "collection", "operation": operation, "measurements": measured});
    with(with(rule, "referenceValue", reference), bound.0, json!(bound.1))
}

fn comparison(name: &str, measured: &str, operation: &str, reference: Value) -> Value {
    let rule = json!({"name": name, "type": "comparison", "operation": operation, "measurements": measured});
    with(rule, "referenceValue", reference)
}

fn balanced(rule_set: Value) -> Value {
    with(rule_set, "algorithm", json!({"strategy": "balanced", "balancedAttribute": "skill"}))
}

#[test]
fn fair_teams_of_equal_size_in_one_region() {
    let rules = json!([fair_teams(3), close_sizes(0), band(150), latency(50)]);
    let set = with(
        rule_set(&[(4, 8); 2], rules),
        "expansions",
        json!([expansion("rules[Fair].maxDistance", &[(10, json!(8))])]),
    );
    assert_seats(540, &set, &pool(600, PARTIES, |_, _| ()));
}

#[test]
fn parties_pack_into_teams_without_any_lone_player() {
    assert_seats(270, &rule_set(&[(5, 5); 2], json!([])), &pool(300, &[2, 3], |_, _| ()));
}

#[test]
fn each_team_gets_its_scarce_roles() {
    let by_team = "teams[*].players.attributes[items]";
    let quota =
        |(role, least)| collection(role, "contains", by_team, json!(role), ("minCount", least));
    let mut rules = Vec::from([("tank", 1), ("healer", 1), ("damage", 3)].map(quota));
    rules.push(fair_teams(30));
    let pool = pool(800, &[1, 1, 2], |player, dice| {
        player.items.insert(
            ["tank", "healer", "healer"].get(dice.below(25)).unwrap_or(&"damage").to_string(),
        );
    });
    let tanks =
        pool.iter().filter(|it| it.players.iter().any(|it| it.items.contains("tank"))).count();
    assert_seats(5 * tanks - 20, &rule_set(&[(5, 5); 2], json!(rules)), &pool);
}

#[test]
fn a_sum_of_flags_is_a_quota_too() {
    let rules =
        json!([comparison("One", "sum(teams[*].players.attributes[level])", "=", json!(1))]);
    let pool = pool(600, SOLOS, |player, dice| player.level = f64::from(dice.below(30) == 0));
    let flagged = pool.iter().filter(|it| it.players[0].level == 1.0).count();
    assert_seats(flagged / 2 * 8, &rule_set(&[(4, 4); 2], rules), &pool);
}

#[test]
fn block_lists_keep_players_apart() {
    let ids = json!("flatten(teams[*].players[playerId])");
    let rule = collection(
        "Blocks",
        "reference_intersection_count",
        &everyone("items"),
        ids,
        ("maxCount", 0),
    );
    let pool = pool(300, SOLOS, |player, dice| {
        player
            .items
            .extend((0..20).map(|_| format!("p{}", dice.below(300))).filter(|it| *it != player.id));
    });
    assert_seats(270, &rule_set(&[(5, 5); 2], json!([rule])), &pool);
}

#[test]
fn a_match_shares_one_of_many_maps() {
    let rule = collection("Map", "intersection", &everyone("items"), Value::Null, ("minCount", 1));
    let pool =
        pool(600, SOLOS, |it, dice| it.items.extend((0..2).map(|_| dice.below(60).to_string())));
    assert_seats(480, &rule_set(&[(3, 3); 2], json!([rule])), &pool);
}

#[test]
fn everybody_accepts_each_others_characters() {
    let accepted = json!(format!("set_intersection({})", everyone("items")));
    let rule = collection(
        "Liked",
        "reference_intersection_count",
        &everyone("mode"),
        accepted,
        ("minCount", 1),
    );
    let pool = pool(300, SOLOS, |player, dice| {
        player.mode = dice.below(8).to_string();
        player.items.extend((0..6).map(|_| dice.below(8).to_string()).chain([player.mode.clone()]));
    });
    assert_seats(250, &rule_set(&[(5, 5)], json!([rule])), &pool);
}

#[test]
fn hunters_get_a_rare_monster_that_is_strong_enough() {
    let rules = json!([
        comparison("Hunters", "teams[t0].players.attributes[mode]", "!=", json!("monster")),
        comparison("Monster", "teams[t1].players.attributes[mode]", "=", json!("monster")),
        comparison(
            "Strong",
            "avg(teams[t1].players.attributes[skill])",
            ">=",
            json!("max(teams[t0].players.attributes[level])")
        ),
    ]);
    let pool = pool(600, SOLOS, |player, dice| {
        player.mode = if dice.below(25) == 0 { "monster" } else { "hunter" }.into();
        player.level = dice.below(600) as f64;
    });
    let monsters = pool.iter().filter(|it| it.players[0].mode == "monster").count();
    assert_seats(6 * (monsters - 2), &rule_set(&[(5, 5), (1, 1)], rules), &pool);
}

#[test]
fn each_team_is_of_one_clan_and_the_clans_differ() {
    let rules = json!([
        comparison("Clan", "teams[*].players.attributes[mode]", "=", Value::Null),
        comparison(
            "Rivals",
            "teams[t0].players.attributes[mode]",
            "!=",
            json!("teams[t1].players.attributes[mode]")
        ),
    ]);
    let pool = pool(600, SOLOS, |player, dice| player.mode = dice.below(50).to_string());
    assert_seats(500, &rule_set(&[(3, 3); 2], rules), &pool);
}

#[test]
fn two_hundred_players_in_one_team_or_in_fifty() {
    let pool = pool(900, PARTIES, |_, _| ());
    assert_seats(800, &balanced(rule_set(&[(175, 200)], json!([latency(50)]))), &pool);
    assert_seats(
        780,
        &balanced(rule_set(&[(3, 4); 50], json!([latency(50), close_sizes(1)]))),
        &pool,
    );
    assert_seats(
        880,
        &balanced(rule_set(&[(20, 100); 2], json!([close_sizes(0), fair_teams(1)]))),
        &pool,
    );
}

#[test]
fn a_compound_is_met_in_either_way() {
    let rules = json!([
        comparison("Mode", &everyone("mode"), "=", Value::Null),
        {
            "name": "Close", "type": "distance", "measurements": everyone("skill"),
            "referenceValue": format!("avg({})", everyone("skill")), "maxDistance": 15,
        },
        collection("Cheat", "contains", &everyone("items"), json!("cheat"), ("minCount", 1)),
        {"name": "Either", "type": "compound", "statement": "and(or(Mode,Close),not(Cheat))"},
    ]);
    // Half have a mode of their own, and the others skills far from everyone's.
    let pool = pool(600, SOLOS, |player, dice| {
        player.items.extend((dice.below(20) == 0).then(|| "cheat".into()));
        match dice.below(2) {
            0 => player.mode = player.id.clone(),
            _ => {
                (player.mode, player.skill) =
                    (dice.below(5).to_string(), dice.below(1 << 30) as f64)
            }
        }
    });
    assert_seats(450, &rule_set(&[(3, 3); 2], rules), &pool);
}

#[test]
fn sorts_order_the_candidates_of_a_large_pool() {
    let tickets = || (0..300).map(|it| skilled(&format!("k{it}"), (it * 7) % 300).waited(300 - it));
    let sorted = |kind, direction| {
        let sort = json!({"name": "Sort", "type": kind, "sortAttribute": "skill", "sortDirection": direction});
        lineups(&run(&rule_set(&[(1, 1); 2], json!([sort])), tickets()))[..2].to_vec()
    };
    assert_eq!(sorted("distanceSort", "ascending"), ["k0 v k43", "k1 v k44"]);
    assert_eq!(sorted("absoluteSort", "descending"), ["k0 v k257", "k1 v k214"]);
    assert_eq!(
        lineups(&run(&rule_set(&[(1, 1); 2], json!([])), tickets()))[..2],
        ["k0 v k1", "k2 v k3"]
    );
}

#[test]
fn a_partner_who_is_out_of_sight_in_one_round_is_found_in_a_later_one() {
    // No plan helps with this rule: only two tickets pass it, and they are far apart in age.
    let rule = comparison("Sum", &format!("sum({})", everyone("skill")), "=", json!(5));
    let skill = |it: u32| {
        if it == 0 {
            2
        } else if it == 59 {
            3
        } else {
            100
        }
    };
    let round = Round::new().tickets((0..60).map(|it| skilled(&format!("k{it}"), skill(it))));
    let set = rule_set(&[(2, 2)], json!([rule]));
    let found =
        (0..5).find_map(|second| lineups(&play(&set, round.clone().at(second.into()))).pop());
    assert_eq!(found.as_deref(), Some("k0 k59"));
}
