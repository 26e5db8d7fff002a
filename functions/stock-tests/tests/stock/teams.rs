use matchwright_model::json::from_struct;
use matchwright_stock_tests::{
    Match, Party, Round, party,
    simulation::{percentile, simulate},
    solo,
};
use serde_json::{Value, json};

use crate::{all, assert_near, later, run, solos};

/// Two full parties whose ratings differ by `gap`.
fn stacks(gap: i32, rtt_ms: i32, wait: impl Into<f64> + Copy) -> Vec<Party> {
    let stack = |id, rating| party(id, &[rating; 5]).ping("eu", rtt_ms).waited(wait);
    vec![stack("a", 1500), stack("b", 1500 + gap)]
}

fn wide() -> Value {
    json!({"window": {"base": 600}, "team_gap": {"base": 150}})
}

#[test]
fn the_quality_vectors() {
    for (gap, rtt_ms, wait, quality) in
        [(0, 40, 0, 0.72), (60, 40, 0, 0.57), (60, 40, 15, 0.6033), (30, 60, 45, 0.705)]
    {
        let outcome = run("teams", json!({"window": {"base": 60}}), &stacks(gap, rtt_ms, wait));
        let Match { score, explain, .. } = outcome.only();
        assert_near(*score, quality);
        assert_near(
            explain["quality_balance"] + explain["quality_ping"] + explain["quality_wait"],
            quality,
        );
        assert_near(explain["quality_floor"], 0.55 - 0.002 * f64::from(wait));
    }
    let rejected = run("teams", wide(), &stacks(130, 40, 15));
    assert_eq!(
        rejected.waiting["a"].obstacle,
        "the best lobby in reach is under the quality floor"
    );
    let no_floor = json!({"team_gap": {"base": 150}, "quality": {"floor": 0}});
    assert_near(run("teams", no_floor, &stacks(130, 40, 15)).only().score, 0.4283);
}

#[test]
fn the_window_vectors() {
    for (wait, rating, rtt_ms) in
        [(0.0, 50.0, 40.0), (45.0, 410.0, 130.0), (55.0, 490.0, 150.0), (68.75, 600.0, 150.0)]
    {
        let outcome = run("teams", json!({}), &[solo("a", 1500).with("rd", 350).waited(wait)]);
        assert_eq!(
            outcome.waiting["a"].windows,
            [("rating".into(), rating), ("rtt_ms".into(), rtt_ms)]
        );
        assert_eq!(outcome.waiting["a"].obstacle, "1 of 10 players are in reach");
    }
}

#[test]
fn a_weak_friend_raises_a_partys_rating() {
    let rating = |method: &str, ratings: &[i32]| {
        let parameters = json!({
            "team_size": ratings.len(), "party_rating": {"method": method}, "quality": {"floor": 0},
            "window": {"base": 9000, "max": 9000}, "team_gap": {"base": 9000, "max": 9000},
        });
        let pool = [vec![party("party", ratings)], solos("zero", ratings.len(), 0)].concat();
        run("teams", parameters, &pool).only().explain["team_gap"]
    };
    assert_eq!(rating("adjusted", &[2600, 1200]), 1978.0);
    assert_eq!(rating("adjusted", &[1900, 1900]), 1908.0);
    assert_eq!(rating("adjusted", &[2400, 1200, 1200, 1200, 1200]), 1532.0);
    assert_eq!(rating("adjusted", &[1000; 7]), 1040.0);
    assert_eq!(
        ["mean", "weighted", "max"].map(|method| rating(method, &[2600, 1200])),
        [1900.0, 2250.0, 2600.0]
    );
}

#[test]
fn parties_that_a_draft_cannot_place_are_split_evenly() {
    let pool = [
        party("a", &[1600; 3]),
        party("b", &[1500; 2]),
        party("c", &[1400; 2]),
        party("d", &[1300; 3]),
    ];
    let outcome = run("teams", json!({}), &later(&pool, 75));
    assert_eq!(
        (outcome.only().lineup().as_str(), outcome.only().explain["team_gap"]),
        ("a c v b d", 140.0)
    );
}

#[test]
fn waiting_does_not_buy_a_gap_or_a_ping_over_the_caps() {
    let plays = |gap, rtt_ms, wait: u32| {
        !run("teams", json!({}), &stacks(gap, rtt_ms, wait)).matches.is_empty()
    };
    assert!(plays(60, 40, 15) && !plays(61, 40, 45) && plays(90, 40, 55));
    assert!(plays(150, 40, 9999) && !plays(151, 40, 9999));
    assert!(plays(0, 150, 55) && !plays(0, 150, 54) && !plays(0, 151, 9999));

    let waiting = &run("teams", json!({}), &stacks(90, 40, 20)).waiting["a"];
    assert_eq!(waiting.obstacle, "the best teams in reach differ by 90 points; 60 are allowed");
    assert_eq!(waiting.clears_in_seconds, Some(35.0));
}

#[test]
fn the_maximum_wait_lifts_the_floor() {
    let worst = stacks(150, 150, 300);
    assert!(run("teams", json!({}), &worst).matches.is_empty());
    let outcome = run("teams", json!({"max_wait": "5m", "on_max_wait": "keep_waiting"}), &worst);
    assert_near(outcome.only().score, 0.325);
}

#[test]
fn the_oldest_ticket_gets_the_match() {
    let pool = [vec![solo("old", 1545).waited(1)], solos("new", 10, 1500)].concat();
    assert!(run("teams", json!({}), &pool).only().tickets().any(|id| id == "old"));
}

#[test]
fn any_number_and_size_of_teams() {
    for (teams, team_size) in [(1, 4), (3, 3), (8, 1), (25, 4), (2, 50)] {
        let pool: Vec<_> = (0..teams * team_size + 1).map(|n| solo(n, 1500 + n % 40)).collect();
        let outcome = run("teams", json!({"teams": teams, "team_size": team_size}), &pool);
        assert_eq!(outcome.only().head_count(), vec![(team_size as usize, 0); teams as usize]);
    }
}

#[test]
fn premades_face_premades() {
    for size in [3, 4, 5] {
        let premades = vec![party("x", &vec![1480; size]).waited(1), party("y", &vec![1495; size])];
        let pool = [premades, solos("s", 20 - 2 * size, 1505)].concat();
        let first = &run("teams", json!({}), &pool).matches[0];
        let side = |id| first.teams.iter().position(|team| team.iter().any(|t| t == id));
        assert_eq!((side("x"), side("y")), (Some(0), Some(1)), "{size}");
    }
}

#[test]
fn large_parties_can_widen_faster() {
    let pool = [party("five", &[1500; 5]).waited(10), solo("one", 1500).waited(10)];
    let waiting = run("teams", json!({"party_widening": 0.25}), &pool).waiting;
    assert_eq!((waiting["five"].windows[0].1, waiting["one"].windows[0].1), (210.0, 130.0));
}

#[test]
fn a_busy_queue_holds_out_for_even_teams_and_a_quiet_one_does_not() {
    let elsewhere: Vec<_> = (0..90).map(|n| solo(n, 5000 + 1000 * n)).collect();
    assert_eq!(run("teams", json!({}), &stacks(20, 20, 2)).lineups(), ["a v b"]);
    let busy = |wait| run("teams", json!({}), &[stacks(20, 20, wait), elsewhere.clone()].concat());
    assert_eq!(busy(2).waiting["a"].obstacle, "holding out for more even teams");
    assert_eq!(busy(2).waiting["a"].clears_in_seconds, Some(8.0));
    assert_eq!(busy(10).lineups(), ["a v b"]);
}

fn role_queue() -> Value {
    json!({"roles": {"tank": 1, "damage": 2, "support": 2}})
}

fn players(prefix: &str, count: usize, roles: &[&str]) -> Vec<Party> {
    all(solos(prefix, count, 1500), |player| player.with("roles", roles))
}

/// Each team's `id:role`, sorted. A bot has no id.
fn roles(found: &Match) -> Vec<String> {
    let named = |seat: &matchwright_proto::v1::Seat| {
        let role = &from_struct(seat.properties.as_ref().unwrap())["role"];
        format!("{}:{}", seat.id.trim_end_matches(char::is_numeric), role.as_str().unwrap())
    };
    let team = |seats: &Vec<_>| {
        let mut names: Vec<_> = seats.iter().map(named).collect();
        names.sort();
        names.join(" ")
    };
    found.seats().iter().map(team).collect()
}

#[test]
fn flexible_players_take_the_roles_that_are_short_even_in_a_glut_of_others() {
    let scarce = [players("f", 2, &["damage", "tank"]), players("s", 4, &["support"])].concat();
    let pool = [players("d", 500, &["damage"]), all(scarce, |p| p.waited(-1))].concat();
    let outcome = run("teams", role_queue(), &pool);
    assert_eq!(roles(outcome.only()), ["d:damage d:damage f:tank s:support s:support"; 2]);
    assert_eq!(
        outcome.waiting["d499"].obstacle,
        r#"too few players in reach take the role "support""#
    );
}

#[test]
fn players_get_their_favourite_role_where_there_is_room() {
    let pool = [
        players("t", 1, &["tank", "support"]),
        players("s", 2, &["support", "tank"]),
        players("any", 2, &[]),
    ]
    .concat();
    let parameters = json!({"teams": 1, "roles": role_queue()["roles"]});
    assert_eq!(
        roles(run("teams", parameters, &pool).only()),
        ["any:damage any:damage s:support s:support t:tank"]
    );
}

#[test]
fn roles_that_fit_no_team_are_given_up_and_bots_take_the_roles_that_are_left() {
    let pool = [
        party("tanks", &[1500; 2]).with("roles", "tank"),
        solo("chef", 1500).with("roles", ["cook"]),
        solo("t", 1500).with("roles", "tank"),
    ];
    let parameters = json!({"roles": role_queue()["roles"], "max_wait": 0, "on_max_wait": "bots"});
    let outcome = run("teams", parameters, &pool);
    let reason = r#"its "roles" do not fit a team of 2 damage, 2 support, 1 tank"#;
    assert_eq!([&outcome.given_up["tanks"], &outcome.given_up["chef"]], [reason; 2]);
    assert_eq!(roles(outcome.only())[0], ":damage :damage :support :support t:tank");
}

#[test]
fn bots_do_not_excuse_uneven_teams() {
    let outcome = run("teams", json!({"max_wait": 0, "on_max_wait": "bots"}), &stacks(200, 20, 99));
    assert_eq!(outcome.lineups(), [" v a", " v b"]);
}

#[test]
fn fifty_players_a_second_get_even_teams_quickly() {
    let report = simulate("teams", &json!({}), 50.0, 120, 1);
    let figures = [
        (percentile(&report.waits, 0.95), 20.0),
        (percentile(&report.waits, 0.99), 45.0),
        (percentile(&report.team_gaps, 0.95), 25.0),
        (percentile(&report.plain_team_gaps, 0.95), 25.0),
        (percentile(&report.worst_pings, 1.0), 150.0),
    ];
    println!("wait p95 and p99, team gap p95 by party and by player, worst ping: {figures:.1?}");
    assert!(figures.iter().all(|(measured, target)| measured < target), "{figures:?}");
}

#[test]
fn players_who_cannot_match_do_not_make_a_queue_busy() {
    let beside = |others: &[Party]| run("teams", json!({}), &[&stacks(30, 20, 0), others].concat());
    let too_large: Vec<_> = (0..15).map(|n| party(n, &[1500; 6]).ping("eu", 20)).collect();
    assert_eq!(beside(&too_large).lineups(), ["a v b"]);
    assert_eq!(beside(&all(solos("far", 90, 1500), |t| t.ping("eu", 999))).lineups(), ["a v b"]);
    let busy = beside(&all(solos("top", 90, 3000), |t| t.ping("eu", 20)));
    assert_eq!(busy.waiting["a"].obstacle, "holding out for more even teams");
}

#[test]
fn windows_bind_each_ticket_to_the_one_that_the_lobby_is_built_around() {
    let pool = [solos("mid", 2, 1500), solos("low", 4, 900), solos("top", 4, 2100)].concat();
    let outcome = run("teams", json!({}), &later(&pool, 70));
    let explain = &outcome.only().explain;
    assert_eq!((explain["rating_spread"], explain["rating_window"]), (1200.0, 600.0));
}

#[test]
fn a_role_attribute_that_nobody_has_is_logged() {
    let logs = |name| {
        run("teams", json!({"roles": {"tank": 5}}), &[solo("a", 1500).with(name, "tank")]).logs
    };
    assert_eq!(logs("role"), [r#"role_attribute: no ticket has the attribute "roles""#]);
    assert!(logs("roles").is_empty());
}

#[test]
fn a_leavers_seat_goes_to_the_oldest_whose_window_covers_the_running_match() {
    let pool = [solo("far", 1900).waited(9), solo("near", 1560).waited(2), solo("new", 1500)];
    let join = |function, pool: &[Party]| {
        Round::new(function, pool).backfill("game", json!({"open.1": 1, "rating": 1500})).run()
    };
    for function in ["teams", "duel"] {
        assert_eq!(join(function, &pool).lineups(), [" v near"]);
        assert!(join(function, &pool[..1]).matches.is_empty());
        assert_eq!(join(function, &later(&pool[..1], 40)).lineups(), [" v far"]);
    }
}

#[test]
fn joiners_take_the_roles_that_were_left() {
    let open = json!({"open.0": 2, "open.0.tank": 1, "open.0.support": 1, "open.1": 1, "open.1.support": 1});
    let pool = [
        players("d", 3, &["damage"]),
        players("f", 1, &["damage", "tank"]),
        players("s", 1, &["support"]),
    ];
    let outcome =
        Round::new("teams", &pool.concat()).params(role_queue()).backfill("game", open).run();
    assert_eq!(roles(outcome.only()), ["f:tank s:support", ""]);
    let backfill = &outcome.only().proposal.backfill().unwrap().message;
    let numbers = &backfill.search_fields.as_ref().unwrap().double_args;
    let left = ["open.0", "open.0.tank", "open.0.support", "open.1", "open.1.support"];
    assert_eq!(left.map(|name| numbers[name]), [0.0, 0.0, 0.0, 1.0, 1.0]);
}
