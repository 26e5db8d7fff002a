//! The settings that all three functions have. `teams` and `buckets` get teams of one here.

use std::time::Duration;

use matchwright_host::PoolRows;
use matchwright_stock_tests::{Outcome, Party, Round, party, solo};
use serde_json::{Value, json};

use crate::later;

/// Makes rounds of one function from parameters and tickets.
struct Setup(&'static str, Value);

impl Setup {
    fn round(&self, parameters: Value, pool: &[Party]) -> Round {
        let mut all = self.1.clone();
        all.as_object_mut().unwrap().extend(parameters.as_object().unwrap().clone());
        Round::new(self.0, pool).params(all).ask_about_all()
    }

    fn run(&self, parameters: Value, pool: &[Party]) -> Outcome {
        self.round(parameters, pool).run()
    }

    fn meet(&self, parameters: &Value, a: Party, b: Party) -> bool {
        !self.run(parameters.clone(), &[a, b]).matches.is_empty()
    }
}

fn each_rated(test: impl Fn(&Setup)) {
    let like_duel = json!({
        "team_size": 1, "quality": {"floor": 0}, "team_gap": {"base": 999, "max": 999},
        "window": {"per_rd": 0.5, "per_second": 10, "max": 400},
        "ping": {"base": 60, "per_second": 5, "best_region_counts": true},
    });
    test(&Setup("duel", json!({})));
    test(&Setup("duel", json!({"strategy": "optimal"})));
    test(&Setup("teams", like_duel));
}

fn each(test: impl Fn(&Setup)) {
    each_rated(&test);
    test(&Setup("buckets", json!({"team_size": 1})));
}

fn player(id: &str) -> Party {
    solo(id, 1500)
}

#[test]
fn whose_window_counts() {
    each_rated(|setup| {
        for (windows, if_older_is_wide, if_newer_is_wide) in
            [("mutual", false, false), ("oldest", true, false), ("widest", true, true)]
        {
            let meet = |older_rd, newer_rd| {
                let older = solo("a", 1500).with("rd", older_rd).waited(1);
                setup.meet(
                    &json!({"windows": windows}),
                    older,
                    solo("b", 1650).with("rd", newer_rd),
                )
            };
            assert_eq!(
                (meet(350, 0), meet(0, 350), meet(350, 350)),
                (if_older_is_wide, if_newer_is_wide, true)
            );
        }
    });
}

#[test]
fn the_best_region_counts_at_once_if_asked_but_never_over_the_cap() {
    each(|setup| {
        let pool = |rtt_ms| [player("a").ping("eu", rtt_ms), player("b").ping("eu", 20)];
        assert_eq!(setup.run(json!({}), &pool(150)).only().explain["rtt_ms"], 150.0);
        let never = setup.run(json!({}), &later(&pool(151), 99));
        assert_eq!(
            never.waiting["a"].obstacle,
            "the lowest ping, 151 ms, is over the limit of 150 ms"
        );
        assert_eq!(never.waiting["a"].clears_in_seconds, None);
        let strict = json!({"ping": {"base": 60, "per_second": 5, "best_region_counts": false}});
        assert_eq!(setup.run(strict, &pool(100)).waiting["a"].clears_in_seconds, Some(8.0));
    });
}

#[test]
fn regions_come_lowest_worst_ping_first_and_unavailable_ones_are_left_out() {
    each(|setup| {
        let a = player("a").ping("eu", 5).ping("uk", 40).ping("us", 50).ping("only_a", 1);
        let mut round =
            setup.round(json!({}), &[a, player("b").ping("eu", 55).ping("uk", 45).ping("us", 10)]);
        assert_eq!(round.run().only().regions, ["uk", "us", "eu"]);
        round.input.unavailable_regions = vec!["uk".into()];
        assert_eq!(round.run().only().regions, ["us", "eu"]);
        round.input.unavailable_regions = ["eu", "uk", "us"].map(Into::into).into();
        assert_eq!(
            round.run().waiting["b"].obstacle,
            "there is no available region to which every player has a ping"
        );
    });
}

#[test]
fn tickets_without_pings_meet_only_each_other_unless_a_ping_is_assumed() {
    each(|setup| {
        let pool = [player("a"), player("b").ping("eu", 20), player("c")];
        let outcome = setup.run(json!({}), &pool);
        assert_eq!((outcome.only().lineup().as_str(), outcome.only().regions.len()), ("a v c", 0));
        let assumed = setup.run(json!({"ping": {"base": 60, "assume_missing": 50}}), &pool[..2]);
        assert_eq!(assumed.only().explain["rtt_ms"], 50.0);
        assert_eq!(assumed.only().notes, ["a ping was missing, and one was assumed"]);
    });
}

#[test]
fn a_party_plays_only_where_every_member_has_a_ping() {
    let mut duo = party("a", &[1500; 2]).ping("us", 30);
    duo.players[0].pings.insert("eu".into(), 5.0);
    let pool = [duo, party("b", &[1500; 2]).ping("eu", 5).ping("us", 20)];
    assert_eq!(crate::run("teams", json!({"team_size": 2}), &pool).only().regions, ["us"]);
}

#[test]
fn stale_and_estimated_pings_count_as_higher_and_say_so() {
    each(|setup| {
        let round = |rtt_ms| {
            setup.round(json!({}), &[player("a").ping("eu", rtt_ms), player("b").ping("eu", 9)])
        };
        let aged = |rtt_ms, age| {
            let mut round = round(rtt_ms);
            round.input.ping_ages = vec![Duration::from_secs(age)];
            round.run()
        };
        assert_eq!(
            (aged(20, 30).only().explain["rtt_ms"], aged(20, 30).only().notes.len()),
            (20.0, 0)
        );
        assert_eq!(aged(20, 31).only().explain["rtt_ms"], 30.0);
        assert_eq!(aged(20, 31).only().notes, ["a ping was stale, and counted as higher"]);
        assert_eq!(aged(145, 31).only().explain["rtt_ms"], 150.0, "doubt alone rules nothing out");

        let mut guessed = round(20);
        guessed.input.estimated_pings.insert("a".into(), vec!["eu".into()]);
        assert_eq!(guessed.run().only().explain["rtt_ms"], 40.0);
        assert_eq!(guessed.run().only().notes, ["a ping was an estimate, and counted as higher"]);
    });
}

#[test]
fn merged_regions_act_as_one_pool_within_the_cap() {
    each(|setup| {
        let merged = json!({"merge_regions": [["east", "west"]]});
        let pool = |far| {
            [
                player("a").ping("east", 20).ping("west", far),
                player("b").ping("east", far + 5).ping("west", 20),
            ]
        };
        assert!(setup.run(json!({}), &pool(100)).matches.is_empty());
        assert_eq!(setup.run(merged.clone(), &pool(100)).only().regions, ["west", "east"]);
        assert!(setup.run(merged.clone(), &pool(151)).matches.is_empty());
        assert!(setup.meet(&merged, player("a").ping("east", 20), player("b").ping("west", 20)));
        assert!(!setup.meet(&merged, player("a").ping("east", 20), player("b").ping("asia", 20)));
    });
}

#[test]
fn attributes_that_must_agree() {
    each(|setup| {
        let rule = json!({"agree": [{"attribute": "input"}]});
        let meet = |a: Value, b: Value| {
            setup.meet(&rule, player("a").with("input", a), player("b").on_ticket("input", b))
        };
        assert!(meet(json!("pad"), json!("pad")) && !meet(json!("pad"), json!("mouse")));
        assert!(meet(json!(12), json!("12")) && !meet(json!(12), json!(12.5)));
        assert!(meet(json!(["pad", "mouse"]), json!("mouse")));
        assert!(meet(json!(null), json!(null)) && !meet(json!("pad"), json!(null)));

        let rule = json!({"agree": [{"attribute": "input", "until": "30s"}]});
        let meet = |wait| {
            setup.meet(&rule, player("a").with("input", "pad").waited(40), player("b").waited(wait))
        };
        assert!(!meet(29) && meet(30));
    });
}

#[test]
fn either_side_can_opt_out_of_crossplay() {
    each(|setup| {
        let rule = json!({"agree": [{"attribute": "platform", "unless": "crossplay"}]});
        let meet = |platform, crossplay: &Value| {
            let a =
                player("a").with("platform", "playstation").with("crossplay", crossplay.clone());
            setup.meet(&rule, a, player("b").with("platform", platform))
        };
        for on in [json!(true), json!(null), json!("yes")] {
            assert!(meet("pc", &on), "{on}");
        }
        for off in [json!(false), json!(0), json!("False"), json!("no")] {
            assert!(!meet("pc", &off) && meet("playstation", &off), "{off}");
        }
    });
}

#[test]
fn a_mixed_party_counts_as_its_leader_or_as_the_value_named_for_that() {
    let duo = |id, inputs: [&str; 2]| party(id, &[1500; 2]).each("input", inputs);
    let pool = [duo("mixed", ["pad", "mouse"]), duo("mice", ["mouse"; 2]), duo("pads", ["pad"; 2])];
    let lineups =
        |rule| crate::run("teams", json!({"team_size": 2, "agree": [rule]}), &pool).lineups();
    assert_eq!(lineups(json!({"attribute": "input"})), ["mixed v pads"]);
    assert_eq!(lineups(json!({"attribute": "input", "mixed": "mouse"})), ["mice v mixed"]);
}

#[test]
fn a_block_by_either_side_keeps_two_apart() {
    each(|setup| {
        for blocker in 0..2 {
            let mut pool =
                [player("a").waited(2), player("b").waited(1), solo("c", 1510).waited(0)];
            pool[blocker] = pool[blocker].clone().with("blocked", ["nobody", "a", "b"]);
            assert_eq!(setup.run(json!({}), &pool).lineups(), ["a v c"]);
        }
        assert!(!setup.meet(&json!({}), player("a").on_ticket("blocked", ["b"]), player("b")));
    });
}

#[test]
fn someone_who_blocks_the_whole_lobby_keeps_only_themselves_out() {
    let others: Vec<_> = (1..12).map(|number| format!("t{number}")).collect();
    let mut pool = crate::solos("t", 12, 1500);
    pool.insert(1, player("grump").with("blocked", others));
    for function in ["teams", "buckets"] {
        let outcome = crate::run(function, json!({"team_size": 6}), &pool);
        assert_eq!(outcome.waiting.keys().collect::<Vec<_>>(), ["grump"]);
    }
}

#[test]
fn overrides_apply_by_band_tag_and_region_and_the_later_wins() {
    each(|setup| {
        let rules = json!({"overrides": [
            {"min_rating": 2000, "below_rating": 2400, "ping": {"base": 70}},
            {"region": "oce", "ping": {"base": 80, "max": 250}},
            {"tag": "streamer", "ping": {"base": 90}},
        ]});
        let limit = |ticket: Party| {
            setup.run(rules.clone(), &[ticket]).waiting["a"].windows.last().unwrap().1
        };
        assert_eq!([1999, 2000, 2400].map(|rating| limit(solo("a", rating))), [60.0, 70.0, 60.0]);
        assert_eq!(
            [(20, 30), (30, 20)]
                .map(|(oce, us)| limit(player("a").ping("oce", oce).ping("us", us))),
            [80.0, 60.0]
        );
        assert_eq!(limit(solo("a", 2000).tag("streamer")), 90.0);
        assert_eq!(limit(player("a").ping("oce", 240)), 240.0);
    });
    each_rated(|setup| {
        let top = json!({"overrides": [{"min_rating": 2200, "window": {"base": 500, "max": 900}}]});
        assert!(
            setup.meet(&top, solo("a", 2200), solo("b", 2700))
                && !setup.meet(&top, solo("a", 2100), solo("b", 2200))
        );
    });
}

#[test]
fn what_a_long_wait_ends_in() {
    each(|setup| {
        let ends = |policy, pool: &[Party]| {
            setup.run(json!({"max_wait": "1m", "on_max_wait": policy}), pool)
        };
        let alone = [player("a").waited(60)];
        assert!(ends("give_up", &later(&alone, -0.1)).given_up.is_empty());
        assert!(ends("give_up", &alone).given_up["a"].starts_with("no match after 60 s: "));
        assert_eq!(ends("give_up", &[alone[0].clone(), player("b")]).lineups(), ["a v b"]);
        assert!(ends("keep_waiting", &alone).waiting.contains_key("a"));
        assert_eq!(ends("bots", &alone).only().head_count(), [(1, 0), (0, 1)]);
        let too_far = ends("bots", &[alone[0].clone().ping("eu", 200)]);
        assert_eq!(
            too_far.given_up["a"],
            "no match after 60 s: the lowest ping, 200 ms, is over the limit of 150 ms"
        );

        let novices = json!({"overrides": [{"tag": "new", "max_wait": 5, "on_max_wait": "bots"}]});
        assert_eq!(
            setup.run(novices, &[player("a").tag("new").waited(5)]).only().explain["bots"],
            1.0
        );
    });
}

#[test]
fn a_ticket_that_can_never_match_is_given_up_and_harms_no_other() {
    let hopeless = [
        player("none").unrated(),
        player("text").unrated().with("rating", "1500"),
        solo("nan", f64::NAN),
        solo("infinite", f64::INFINITY),
        solo("vast", -1e300),
    ];
    each_rated(|setup| {
        let outcome = setup.run(json!({}), &[&hopeless[..], &[player("a"), player("b")]].concat());
        assert_eq!(
            (outcome.lineups(), outcome.given_up.len()),
            (vec!["a v b".into()], hopeless.len())
        );
        assert_eq!(
            outcome.given_up["nan"],
            r#"each player needs the attribute "rating", a number between -1e9 and 1e9"#
        );
    });
    each(|setup| {
        let outcome = setup.run(json!({}), &[party("duo", &[1500; 2]), player("a"), player("b")]);
        assert_eq!(outcome.lineups(), ["a v b"]);
        assert_eq!(outcome.given_up["duo"], "a party of 2 is too large: a team here has 1");
    });
    for method in ["adjusted", "mean", "weighted", "max"] {
        let pool = [party("duo", &[1500.0, f64::NAN])];
        assert_eq!(
            crate::run("teams", json!({"party_rating": {"method": method}}), &pool).given_up.len(),
            1
        );
    }
}

#[test]
fn ratings_may_have_another_name_and_be_the_tickets() {
    each_rated(|setup| {
        let rated = |id, mmr| player(id).unrated().on_ticket("mmr", mmr).on_ticket("sigma", 200);
        let names = json!({"rating_attribute": "mmr", "rd_attribute": "sigma"});
        assert!(
            setup.meet(&names, rated("a", 1500), rated("b", 1650))
                && !setup.meet(&names, rated("a", 1500), rated("b", 1651))
        );
    });
}

#[test]
fn the_tickets_of_a_match_share_a_pool() {
    each(|setup| {
        let mut round = setup.round(
            json!({}),
            &[player("a").waited(3), player("b").waited(2), player("c").waited(1), player("d")],
        );
        let pool = |tickets: &[usize]| PoolRows { tickets: tickets.into(), ..PoolRows::default() };
        round.input.pools = vec![pool(&[0, 2]), pool(&[1, 2])];
        assert_eq!(round.run().lineups(), ["a v c"]);
    });
}

#[test]
fn an_empty_queue_is_no_error() {
    each(|setup| assert!(setup.run(json!({}), &[]).matches.is_empty()));
}

#[test]
fn a_block_list_may_be_one_text() {
    each(|setup| {
        let meets_b = |a: Party| setup.meet(&json!({}), a, player("b").with("blocked", ["x"]));
        assert!(!meets_b(player("a").with("blocked", "b")));
        assert!(!meets_b(player("a").on_ticket("blocked", "b")));
        assert!(meets_b(player("a").with("blocked", "c")));
    });
}

#[test]
fn a_blocked_id_may_be_a_number_even_one_too_long_to_be_exact() {
    each(|setup| {
        let meet = |a: Party, id| setup.meet(&json!({}), a, player(id));
        assert!(!meet(player("a").with("blocked", 42), "42"));
        assert!(!meet(player("a").on_ticket("blocked", 42), "42"));
        assert!(!meet(player("a").with("blocked", 76561198000000001.0), "76561198000000001"));
        assert!(meet(player("a").with("blocked", 42), "43"));
    });
}

#[test]
fn a_block_by_either_side_keeps_a_ticket_out_of_a_running_match() {
    let pool = [
        solo("blocker", 1500).with("blocked", ["ann"]).waited(3),
        solo("by-number", 1500).with("blocked", 7).waited(2),
        solo("pest", 1500).waited(1),
        solo("welcome", 1500).with("blocked", ["bob"]),
    ];
    let game = json!({"open.1": 1, "tags": ["player.ann", "player.7", "blocks.pest"]});
    for function in ["duel", "teams", "buckets"] {
        let join = |pool| Round::new(function, pool).backfill("game", game.clone()).run().lineups();
        assert_eq!(join(&pool[..])[0], " v welcome");
        assert!(join(&pool[2..3]).is_empty());

        let join = |pool| {
            let round = Round::new(function, pool).backfill("game", json!({"open.1": 1}));
            let round = round.seated(0, "ann", json!({"blocked": ["pest"]}));
            round.seated(0, "7", json!({})).run().lineups()
        };
        assert_eq!(join(&pool[..])[0], " v welcome");
        assert!(join(&pool[2..3]).is_empty());
    }
}

#[test]
fn a_joiner_takes_no_seat_beside_a_player_whom_either_avoids() {
    let join = |joiner, avoided: &str| {
        let round =
            Round::new("teams", &[joiner]).backfill("game", json!({"open.0": 2, "open.1": 1}));
        round.seated(0, "ann", json!({"avoid": avoided})).run().only().head_count()
    };
    assert_eq!(join(solo("cat", 1500), "dan"), [(1, 0), (0, 0)]);
    assert_eq!(join(solo("cat", 1500), "cat"), [(0, 0), (1, 0)]);
    assert_eq!(join(solo("cat", 1500).with("avoid", ["ann"]), "dan"), [(0, 0), (1, 0)]);
}

#[test]
fn a_name_or_switch_that_matches_nothing_is_logged_once() {
    each(|setup| {
        let pool = ["a", "b"].map(|id| {
            player(id)
                .with("platform", "pc")
                .with("crossplay", "N")
                .with("open", true)
                .ping("eu", 20)
        });
        let unless = |name| json!({"agree": [{"attribute": "platform", "unless": name}]});
        for (parameters, line) in [
            (
                json!({"agree": [{"attribute": "platfrom"}]}),
                r#"agree: no ticket has the attribute "platfrom""#,
            ),
            (unless("xplay"), r#"agree: no ticket has the attribute "xplay""#),
            (
                unless("crossplay"),
                r#"agree: "crossplay" is "N", which counts as on; off is false, 0, no or off"#,
            ),
            (
                json!({"merge_regions": [["EU", "NA"]]}),
                r#"merge_regions: no ticket has a ping to the region "EU""#,
            ),
            (
                json!({"overrides": [{"region": "EU"}]}),
                r#"overrides: no ticket has a ping to the region "EU""#,
            ),
            (
                json!({"block_attribute": "foes"}),
                r#"block_attribute: no ticket has the attribute "foes""#,
            ),
        ] {
            assert_eq!(setup.run(parameters.clone(), &pool).logs, [line]);
            assert!(setup.run(parameters, &[]).logs.is_empty());
        }
        assert!(setup.run(unless("open"), &pool).logs.is_empty());
    });
}

#[test]
fn an_obstacle_names_the_rule_or_the_missing_pings_that_keep_tickets_apart() {
    each(|setup| {
        let agree = json!({"agree": [{"attribute": "mode"}, {"attribute": "platform"}]});
        let pool = [player("a").with("platform", "pc"), player("b").with("platform", "xbox")];
        let obstacle = &setup.run(agree, &pool).waiting["a"].obstacle;
        assert!(obstacle.ends_with(r#"do not agree with it on "platform""#), "{obstacle}");

        let waiting = setup.run(json!({}), &[player("a"), player("b").ping("eu", 20)]).waiting;
        assert!(waiting["a"].obstacle.contains("it has no pings"), "{waiting:?}");
        assert!(waiting["b"].obstacle.ends_with("others wait, but have no pings"), "{waiting:?}");
    });
}
