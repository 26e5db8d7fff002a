use matchwright_host::Limits;
use matchwright_stock_tests::module;
use serde_json::json;

#[test]
fn a_mistake_is_refused_with_its_name_and_the_fix() {
    let feature = |party: &str, category| {
        json!({
            "features": [{"attribute": "a", "party": party, "categories": [category]}],
        })
    };
    let sides = json!([{"name": "hunter", "size": 1}, {"name": "prey", "size": 4}]);
    let beside_sides = |name: &str, value| json!({"sides": sides, name: value});
    let beside_target = |name: &str, value| json!({"target_wait": "20s", name: value});
    let cases = [
        ("duel", json!({"target_wait": 0}), "target_wait: must be from 1 second to 1 day"),
        ("buckets", json!({"target_wait": 20}), "target_wait: unknown parameter"),
        ("duel", beside_target("max_wait", json!(10)), "20 s is above max_wait, 10 s; lower it"),
        ("duel", beside_target("strategy", json!("optimal")), "strategy: does not go with target_"),
        ("teams", beside_target("window", json!({"base": 50})), "set only window.max"),
        ("teams", beside_target("quality", json!({"floor": 0.5})), "quality.floor: does not go"),
        (
            "teams",
            beside_target("overrides", json!([{"tag": "a", "ping": {"per_second": 9}}])),
            "overrides[0].ping.per_second: does not go with target_wait",
        ),
        ("teams", json!({"playlist": 1}), "playlist: unknown parameter; valid here: "),
        ("teams", beside_sides("teams", json!(2)), "teams: does not go with sides"),
        ("teams", beside_sides("team_size", json!(5)), "team_size: does not go with sides"),
        ("teams", beside_sides("roles", json!({"tank": 4})), "roles: does not go with sides"),
        ("teams", beside_sides("spread", json!({"best": 2})), "spread: does not go with sides"),
        ("teams", beside_sides("shrink", json!([{"after": 1, "teams": 1}])), "set max_wait and"),
        ("teams", beside_sides("agree", json!([{"attribute": "sides"}])), "remove that rule"),
        ("teams", json!({"sides": [sides[0]]}), "sides: needs two or more"),
        ("teams", json!({"sides": [sides[0], sides[0]]}), r#"[1].name: "hunter" is listed twice"#),
        ("teams", json!({"sides": [sides[0], {"name": "a b", "size": 1}]}), "not a valid name"),
        ("teams", json!({"sides": [sides[0], {"name": "a"}]}), "sides[1].size: is required"),
        ("teams", json!({"sides": [{"name": "a", "size": 0}]}), "size: must be at least 1"),
        ("teams", json!({"shrink": [{"after": 9, "teams": 2}]}), "2 is not below teams, 2"),
        (
            "teams",
            json!({"shrink": [{"after": 99, "teams": 1}], "max_wait": 60}),
            "shrink[0].after: 99 is above max_wait, 60",
        ),
        ("teams", json!({"spread": {"best": 1}}), "spread.best: 1 spreads nobody; give 2 to 8"),
        ("teams", json!({"spread": {"best": 2}, "teams": 1}), "spread: needs several teams"),
        ("teams", json!({"on_max_wait": "bots"}), "bots come only at max_wait"),
        ("duel", json!({"on_max_wait": "bots"}), "bots come only at max_wait"),
        (
            "duel",
            json!({"stratgy": "optimal"}),
            "stratgy: unknown parameter; did you mean `strategy`?",
        ),
        ("duel", json!({"strategy": "optimum"}), "did you mean `optimal`?"),
        (
            "duel",
            json!({"window": {"per_sec": 1}}),
            "window.per_sec: unknown parameter; did you mean `per_",
        ),
        ("duel", json!({"window": {"base": 500}}), "window.base: 500 is above window.max, 400"),
        ("duel", json!({"ping": {"max": -1}}), "ping.max: must be at least 0"),
        ("duel", json!({"max_wait": "soon"}), r#"max_wait: "soon" is no length of time"#),
        ("duel", json!({"agree": [{"unless": "crossplay"}]}), "agree[0].attribute: is required"),
        (
            "duel",
            json!({"merge_regions": [["eu", "uk"], ["eu"]]}),
            r#"merge_regions: "eu" is listed twice"#,
        ),
        ("duel", json!({"overrides": [{"max_wait": 5}]}), "overrides[0]: needs a condition"),
        (
            "duel",
            json!({"overrides": [{"min_rating": 9, "below_rating": 1}]}),
            "overrides[0].min_rating: must be less",
        ),
        (
            "duel",
            json!({"overrides": [{"tag": "a", "window": {"base": 401}}]}),
            "overrides[0].window.base: 401 is above",
        ),
        (
            "duel",
            json!({"overrides": vec![json!({"tag": "a"}); 65]}),
            "overrides: has 65 entries; at most 64",
        ),
        ("teams", json!({"teamsize": 3}), "did you mean `team_size`?"),
        ("teams", json!({"team_size": 0}), "team_size: must be at least 1"),
        (
            "teams",
            json!({"teams": 500, "team_size": 3}),
            "teams times team_size is 1500; a match seats 1 to 1000",
        ),
        (
            "teams",
            json!({"roles": {"tank": 1, "damage": 2}}),
            "roles: add up to 3, but team_size is 5",
        ),
        ("teams", json!({"roles": {"tank": "one"}}), "roles.tank: must be a whole number"),
        ("buckets", json!({"window": {"base": 1}}), "window: unknown parameter"),
        (
            "buckets",
            json!({"overrides": [{"tag": "a", "window": {}}]}),
            "overrides[0].window: unknown parameter",
        ),
        (
            "buckets",
            json!({"shrink": [{"after": 9, "team_size": 7}]}),
            "shrink[0].team_size: 7 is above team_size, 6",
        ),
        ("buckets", json!({"balance": {"per": "games"}}), "balance: needs an attribute"),
        (
            "buckets",
            feature("max", json!({"name": "c", "min": 7, "below": 7})),
            "features[0].categories[0]: min must be less",
        ),
        (
            "buckets",
            feature("max", json!({"name": "c", "values": ["x"]})),
            r#"values need party = "leader" or "all""#,
        ),
        (
            "teams",
            json!({"team_gap": {"base": 200}}),
            "team_gap.base: 200 is above team_gap.max, 150",
        ),
        (
            "teams",
            json!({"quality": {"floor": 2}}),
            "quality.floor: 2 is above the sum of the quality weights, 1;",
        ),
        (
            "buckets",
            json!({"shrink": [{"after": 200, "team_size": 3}]}),
            "shrink[0].after: 200 is above max_wait, 180",
        ),
        ("fair", json!({"longwait": 5}), "did you mean `long_wait`?"),
    ];
    for (name, parameters, expected) in cases {
        let checked = module(name).check_parameters(&parameters.to_string(), &Limits::default());
        let error = checked.expect_err(expected).to_string();
        assert!(error.contains(expected), "{parameters}: {error}");
    }
}

#[test]
fn limits_that_some_ticket_can_reach_are_accepted() {
    let shrink = json!([{"after": 200, "team_size": 3}]);
    for (name, parameters) in [
        ("buckets", json!({"shrink": shrink, "on_max_wait": "keep_waiting"})),
        ("buckets", json!({"shrink": shrink, "overrides": [{"tag": "a", "max_wait": 200}]})),
        (
            "teams",
            json!({"quality": {"balance_weight": 0.7, "ping_weight": 0.2, "wait_weight": 0.1, "floor": 1}}),
        ),
    ] {
        module(name).check_parameters(&parameters.to_string(), &Limits::default()).unwrap();
    }
}
