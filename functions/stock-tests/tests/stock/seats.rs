//! Worked cases of who gets which seat, with roles and with bots.

use matchwright_model::json::from_struct;
use matchwright_stock_tests::{Match, Party, party, solo};
use serde_json::{Value, json};

use crate::{later, run};

/// Tickets `t0`, `t1` and so on, oldest first. Commas part tickets, and spaces a party's players.
fn tickets(list: &str) -> Vec<Party> {
    let ticket = |(place, players): (usize, &str)| {
        let roles = players.split_whitespace().map(|roles| Vec::from_iter(roles.split('|')));
        let ratings = vec![1500; roles.clone().count()];
        party(format!("t{place}"), &ratings).each("roles", roles).waited(200.0 - place as f64 / 1e3)
    };
    list.split(',').enumerate().map(ticket).collect()
}

fn in_first_role(found: &Match) -> usize {
    let is_first = |seat: &&matchwright_proto::v1::Seat| {
        let [given, listed] = [&seat.properties, &seat.attributes].map(|s| s.as_ref().unwrap());
        from_struct(given)["role"] == from_struct(listed)["roles"][0]
    };
    found.seats().iter().flatten().filter(is_first).count()
}

fn pairs() -> Value {
    json!({"team_size": 2, "roles": {"tank": 1, "healer": 1}, "window": {"base": 600}})
}

#[test]
fn a_glut_of_one_kind_of_party_hides_neither_a_match_nor_the_role_that_is_short() {
    let dungeon = json!({"teams": 1, "roles": {"tank": 1, "healer": 1, "dps": 3}});
    for glut in [9, 10, 3000] {
        let after_glut =
            |others| run("teams", dungeon.clone(), &tickets(&("dps dps,".repeat(glut) + others)));
        let outcome = after_glut("tank dps, healer dps, dps");
        assert_eq!(outcome.only().teams, [[0, 1, 2].map(|n| format!("t{}", glut + n))]);
        let obstacle = &after_glut("healer dps, dps").waiting["t0"].obstacle;
        assert_eq!(obstacle, r#"too few players in reach take the role "tank""#);
    }
}

#[test]
fn two_teams_of_fifteen_are_filled_from_thirty_players() {
    let pool = tickets(
        "dps dps tank, healer healer, dps, dps dps, dps, dps, dps dps, healer dps,
        dps healer|dps dps, dps dps, dps, tank dps, dps dps healer, tank,
        healer healer|dps tank|healer, healer",
    );
    let raid = json!({"team_size": 15, "roles": {"tank": 2, "healer": 4, "dps": 9}});
    assert_eq!(in_first_role(run("teams", raid, &pool).only()), 30);
}

#[test]
fn equal_players_are_split_so_that_all_get_their_favourite_role() {
    for (teams, each) in [(2, 1), (2, 3), (2, 8), (6, 2)] {
        let players = ["tank|healer", "healer|tank"].map(|roles| vec![roles; teams * each]);
        let roles = json!({"tank": each, "healer": each});
        let parameters = json!({"teams": teams, "team_size": 2 * each, "roles": roles});
        let outcome = run("teams", parameters, &tickets(&players.concat().join(",")));
        assert_eq!(in_first_role(outcome.only()), 2 * teams * each);
    }
}

#[test]
fn bots_leave_six_people_against_six() {
    let pool = tickets("a a, a a a, a a a, a a, a a");
    let outcome = run("buckets", json!({"team_size": 10}), &pool);
    assert_eq!(outcome.only().head_count(), [(6, 4); 2]);
}

#[test]
fn people_are_spread_again_once_those_who_are_too_strong_are_dropped() {
    let pool = [solo("a", 1500), party("b", &[2050; 3]), solo("c", 1500), solo("d", 1500)];
    let pool = later(&[&pool[..], &[solo("e", 1500)]].concat(), 99);
    let outcome = run("teams", json!({"max_wait": 0, "on_max_wait": "bots"}), &pool);
    assert_eq!(outcome.matches[0].head_count(), [(2, 3); 2]);
}

fn flexible(id: &str, tank: i32, healer: i32) -> Party {
    let player = solo(id, tank).with("roles", ["tank", "healer"]);
    player.with("rating.tank", tank).with("rating.healer", healer)
}

#[test]
fn teams_are_balanced_on_the_ratings_of_the_seated_roles() {
    let tank = |id, rating| solo(id, rating).with("roles", "tank");
    let pool = [
        tank("p1", 1600),
        tank("p2", 1400),
        flexible("p3", 1600, 1400),
        flexible("p4", 1400, 1600),
    ];
    let outcome = run("teams", pairs(), &pool);
    assert_eq!(outcome.lineups(), ["p1 p3 v p2 p4"]);
    assert_eq!(outcome.only().explain["team_gap"], 0.0);

    let uneven = [&pool[..3], &[flexible("p4", 1400, 2000)]].concat();
    let obstacle = &run("teams", pairs(), &uneven).waiting["p1"].obstacle;
    assert_eq!(obstacle, "the best teams in reach differ by 200 points; 60 are allowed");
}

#[test]
fn a_role_rating_follows_the_rating_attribute_and_an_impossible_one_is_passed_over() {
    let mut parameters = pairs();
    parameters["rating_attribute"] = "mmr".into();
    let gap = |healer: f64| {
        let mut pool = tickets("tank, tank, healer, healer");
        pool = pool.into_iter().map(|ticket| ticket.with("mmr", 1000)).collect();
        pool[3] = pool[3].clone().with("mmr.healer", healer).with("rating.healer", 0);
        run("teams", parameters.clone(), &pool).only().explain["team_gap"]
    };
    assert_eq!([gap(1080.0), gap(1e300)], [40.0, 0.0]);
}

#[test]
fn parties_that_cannot_fill_the_teams_are_not_said_to_be_too_few() {
    let pool = Vec::from_iter((0..9).map(|id| party(id, &[1500; 4])));
    let obstacle = &run("buckets", json!({}), &pool).waiting["0"].obstacle;
    assert_eq!(obstacle, "the parties in reach do not fit together into full teams");
}
