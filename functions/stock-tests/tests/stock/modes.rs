//! Worked cases of each game mode.

use matchwright_stock_tests::{Outcome, Party, Round, party, solo};
use serde_json::{Value, json};

use crate::{all, assert_near, later, run, solos};

fn hunt(more: Value) -> Value {
    let mut parameters =
        json!({"sides": [{"name": "hunter", "size": 1}, {"name": "survivors", "size": 4}]});
    parameters.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    parameters
}

fn survivors(count: usize) -> Vec<Party> {
    all(solos("s", count, 1500), |one| one.with("sides", "survivors"))
}

fn obstacle<'a>(outcome: &'a Outcome, id: &str) -> &'a str {
    &outcome.waiting[id].obstacle
}

#[test]
fn sides_come_out_in_order_with_their_names() {
    let pool = [survivors(2), vec![party("duo", &[1490, 1494]), solo("any", 1510)]].concat();
    let outcome = run("teams", hunt(json!({})), &pool);
    let found = outcome.only();
    assert_eq!(found.teams[0], ["any"]);
    assert_eq!(found.roles(), [vec!["hunter"], vec!["survivors"; 4]]);
    assert_eq!(found.properties(), json!({"team_names": ["hunter", "survivors"]}));
    assert_near(found.explain["team_gap"], 10.0);
}

#[test]
fn a_ticket_is_told_which_side_lacks_players_or_that_none_suits_it() {
    let split = party("split", &[1500; 2]).each("sides", ["hunter", "survivors"]);
    let misfits = [
        split,
        party("pair", &[1500; 2]).with("sides", "hunter"),
        solo("x", 1500).with("sides", "ghost"),
    ];
    let outcome = run("teams", hunt(json!({})), &[survivors(5), misfits.into()].concat());
    assert_eq!(obstacle(&outcome, "s0"), r#"0 of 1 players are in reach for the side "hunter""#);
    assert_eq!(Vec::from_iter(outcome.given_up.keys()), ["pair", "split", "x"]);
    assert!(outcome.given_up["x"].ends_with("accept and fit, of 1 hunter, 4 survivors"));

    let outcome = run("teams", hunt(json!({})), &[survivors(3), vec![solo("any", 1500)]].concat());
    assert_eq!(obstacle(&outcome, "s0"), "too few players are in reach to fill every side at once");
}

#[test]
fn a_player_counts_with_the_rating_of_the_side_and_gets_their_favourite_if_it_is_fair() {
    let both = |id, first, second| solo(id, 1500).with("sides", [first, second]);
    let (keen, other) = (both("keen", "hunter", "survivors"), both("other", "survivors", "hunter"));
    let hunter = |keen: Party| {
        let pool = [survivors(3), vec![other.clone(), keen]].concat();
        run("teams", hunt(json!({})), &pool).only().teams[0].clone()
    };
    assert_eq!(hunter(keen.clone().with("rating.hunter", 1540)), ["keen"]);
    assert_eq!(hunter(keen.with("rating.hunter", 2400)), ["other"]);

    let expert = solo("expert", 2400).with("rating.hunter", 1500).waited(1);
    let outcome = run("teams", hunt(json!({})), &[survivors(4), vec![expert]].concat());
    assert_eq!(outcome.only().teams[0], ["expert"]);
}

#[test]
fn bots_complete_the_sides_and_joiners_take_only_seats_of_theirs() {
    let parameters = hunt(json!({"max_wait": 60, "on_max_wait": "bots"}));
    let outcome = run("teams", parameters.clone(), &later(&survivors(3), 60));
    assert_eq!(outcome.only().head_count(), [(0, 1), (3, 1)]);
    assert_eq!(outcome.only().roles(), [vec!["hunter"], vec!["survivors"; 4]]);

    let hunter = |id, rating| solo(id, 1500).with("sides", "hunter").with("rating.hunter", rating);
    let pool = [survivors(1), vec![hunter("far", 1900), hunter("near", 1520)]].concat();
    let round = Round::new("teams", &pool).params(parameters);
    let outcome = round.backfill("running", json!({"open.0": 1, "rating": 1500})).run();
    assert_eq!(outcome.only().teams, [vec!["near"], vec![]]);
    assert_eq!(outcome.only().roles()[0], ["hunter"]);
}

#[test]
fn a_party_that_wants_no_fill_has_a_team_to_itself() {
    let squads = json!({"teams": 3, "team_size": 4});
    let alone =
        [party("duo", &[1500; 2]).on_ticket("fill", false), solo("one", 1500).with("fill", "no")];
    let pool = [alone.to_vec(), all(solos("s", 4, 1500), |one| one.with("fill", true))].concat();
    let outcome = run("teams", squads.clone(), &pool);
    assert_eq!(outcome.lineups(), ["duo v one v s0 s1 s2 s3"]);
    assert_eq!(outcome.only().explain["unfilled_seats"], 5.0);

    let outcome = run("teams", squads, &pool[..3]);
    assert!(obstacle(&outcome, "duo").starts_with("the parties in reach take 9 of 12 seats"));

    let bots = json!({"teams": 2, "team_size": 4, "max_wait": 0, "on_max_wait": "bots"});
    let round = Round::new("teams", &pool[..1]).params(bots);
    let outcome = round.backfill("running", json!({"open.0": 4})).run();
    assert_eq!(outcome.only().head_count(), [(2, 0), (0, 4)]);
}

#[test]
fn after_a_wait_fewer_teams_will_do_and_bots_fill_no_more_than_are_needed() {
    let royale = json!({
        "teams": 25, "team_size": 4, "shrink": [{"after": 30, "teams": 10}],
        "max_wait": 90, "on_max_wait": "bots",
    });
    let teams = |players, wait: u32| {
        let outcome = run("teams", royale.clone(), &later(&solos("s", players, 1500), wait));
        outcome.matches.first().map(|it| (it.teams.len(), it.explain.get("bots").copied()))
    };
    assert_eq!(
        [teams(100, 0), teams(63, 29), teams(63, 30)],
        [Some((25, None)), None, Some((15, None))]
    );
    assert_eq!([teams(39, 89), teams(30, 90)], [None, Some((10, Some(10.0)))]);

    let outcome = run("teams", royale.clone(), &later(&solos("s", 63, 1500), 20));
    assert_eq!(
        obstacle(&outcome, "s0"),
        "63 of 100 players are in reach; 10 teams will do after 30 s"
    );
    assert_eq!(outcome.waiting["s0"].clears_in_seconds, Some(10.0));
    let outcome = run("teams", royale.clone(), &later(&solos("s", 39, 1500), 40));
    assert_eq!(obstacle(&outcome, "s0"), "39 of 40 players are in reach");

    // Trios have the players for 21 teams, but lone players to complete only 12.
    let trios = (0..24).map(|id| party(id, &[1500; 3])).chain(solos("s", 12, 1500));
    assert_eq!(run("teams", royale, &later(&Vec::from_iter(trios), 30)).only().teams.len(), 12);
}

#[test]
fn the_agreed_value_becomes_the_matchs_property() {
    let agree = json!([{"attribute": "map"}, {"attribute": "laps"}, {"attribute": "platform", "unless": "crossplay"}]);
    let pool = [
        solo("a", 1500).with("map", ["ice", "dust", "port", "port"]).with("platform", "pc"),
        solo("b", 1500).on_ticket("map", ["port", "sea", "sky", "dust"]).with("platform", "xbox"),
    ];
    let pool = all(pool.into(), |one| one.with("laps", 3));
    for function in ["duel", "teams", "buckets"] {
        let mut parameters = json!({"agree": agree, "team_size": 1});
        parameters.as_object_mut().unwrap().retain(|name, _| function != "duel" || name == "agree");
        let outcome = run(function, parameters, &pool);
        assert_eq!(outcome.only().properties(), json!({"map": "port", "laps": 3}), "{function}");
    }
}

#[test]
fn a_head_start_counts_as_waiting_but_ends_no_ticket_sooner() {
    let pool = [solo("old", 1500).waited(60), solo("next", 1500).waited(20), solo("vip", 1500)];
    for (function, parameters) in [
        ("duel", json!({})),
        ("teams", json!({"team_size": 1})),
        ("buckets", json!({"team_size": 1})),
    ] {
        for (seconds, lineup) in
            [(-5, "next v old"), (19, "next v old"), (21, "old v vip"), (99, "old v vip")]
        {
            let mut pool = pool.clone();
            pool[2] = pool[2].clone().on_ticket("head_start", seconds);
            assert_eq!(run(function, parameters.clone(), &pool).lineups(), [lineup], "{function}");
        }
    }
    let pool = [solo("a", 1500).with("boost", 20).waited(5), solo("b", 1800).waited(25)];
    let outcome = run("duel", json!({"head_start_attribute": "boost"}), &pool);
    let explained =
        ["longest_wait", "head_start", "rating_window"].map(|it| outcome.only().explain[it]);
    assert_eq!(explained, [25.0, 20.0, 300.0]);

    let vip = [solo("vip", 1500).with("head_start", 500)];
    assert!(run("duel", json!({"max_wait": 60}), &later(&vip, 59)).given_up.is_empty());
    let ended = run("duel", json!({"max_wait": 60}), &later(&vip, 60)).given_up;
    assert!(ended["vip"].starts_with("no match after 60 s"));

    let pool = [solo("old", 1500).waited(60), vip[0].clone()];
    let outcome = Round::new("duel", &pool).backfill("running", json!({"open.1": 1})).run();
    assert_eq!(outcome.only().teams[1], ["vip"]);
}

#[test]
fn players_who_avoid_each_other_may_be_opponents_only() {
    let doubles = json!({"team_size": 2});
    let pool = |avoided: &[&str]| {
        let first = solo("a", 1480).with("avoid", avoided);
        [first, solo("b", 1490), solo("c", 1500), solo("d", 1510)]
    };
    assert_eq!(run("teams", doubles.clone(), &pool(&[])).lineups(), ["a d v b c"]);
    assert_eq!(run("teams", doubles.clone(), &pool(&["d"])).lineups(), ["a c v b d"]);
    let outcome = run("teams", doubles.clone(), &pool(&["b", "c", "d"]));
    assert!(outcome.waiting.values().all(|it| it.obstacle.ends_with("who avoid each other")));

    let tags = ["team.0.x", "team.1.y", "avoids.1.b"];
    let pool = [solo("a", 1500).with("avoid", ["x", "y"]), solo("b", 1500), solo("c", 1500)];
    let round = Round::new("teams", &pool).params(doubles);
    let outcome = round.backfill("running", json!({"open.0": 1, "open.1": 2, "tags": tags})).run();
    assert_eq!(outcome.only().teams, [["b"], ["c"]]);
}

#[test]
fn marked_players_are_spread_even_where_teams_would_be_closer_otherwise() {
    let ratings = [("a", 1540), ("b", 1535), ("c", 1505), ("d", 1505), ("e", 1505), ("f", 1440)];
    let pool =
        ratings.map(|(id, rating)| solo(id, rating).with("new", id == "c" || id == "f").waited(20));
    let together = |spread: Value, pair: [&str; 2]| {
        let outcome = run("teams", json!({"team_size": 3, "spread": spread}), &pool);
        outcome.only().teams.iter().any(|team| pair.iter().all(|id| team.iter().any(|it| it == id)))
    };
    assert!(together(json!({}), ["a", "b"]) && !together(json!({"best": 2}), ["a", "b"]));
    let both = json!({"best": 2, "attributes": ["new"]});
    assert!(!together(both.clone(), ["a", "b"]) && !together(both, ["c", "f"]));

    // Too many for the exact split.
    let pool = all(solos("s", 40, 1500), |one| {
        let is_new = one.id.len() == 2;
        one.with("new", is_new)
    });
    let squads = json!({"teams": 10, "team_size": 4, "spread": {"attributes": ["new"]}});
    let outcome = run("teams", squads, &pool);
    let newcomers = |team: &Vec<String>| team.iter().filter(|id| id.len() == 2).count();
    assert_eq!(Vec::from_iter(outcome.only().teams.iter().map(newcomers)), [1; 10]);
}

#[test]
fn teams_get_like_numbers_off_their_favourite_role_within_the_limit_on_the_gap() {
    let off_role_gap = |points: i32, more: Value| {
        let tank = |id, rating| solo(id, rating).with("roles", ["tank", "damage"]).waited(60);
        let player = |id, role| solo(id, 1500).with("roles", role).waited(60);
        // Only the two who would rather be tanks, in one team, make up for the other's stronger tank.
        let pool = [
            player("t1", "tank"),
            solo("t2", 1500 + 2 * points).with("roles", "tank").waited(60),
            tank("x", 1500 + points),
            tank("y", 1500 + points),
            player("d1", "damage"),
            player("d2", "damage"),
        ];
        let mut parameters = json!({"team_size": 3, "roles": {"tank": 1, "damage": 2}});
        parameters.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        run("teams", parameters, &pool).only().explain["off_role_gap"]
    };
    assert_eq!(off_role_gap(15, json!({})), 0.0);
    assert_eq!(off_role_gap(15, json!({"aim": {"off_role_weight": 0}})), 2.0);
    assert_eq!(off_role_gap(15, json!({"team_gap": {"base": 5, "max": 5}})), 2.0);
    assert_eq!(off_role_gap(60, json!({})), 2.0);
}
