//! A match is made on the ladder that rates it, whatever the roles, the queue or later changes.

use super::*;

const PAIRS: &str = "queues.pairs={function='teams', tick='20ms', \
    params={team_size=2, roles={tank=1, healer=1}, window.base=600}, \
    rating={model='elo', roles=['tank', 'healer']}}";

async fn import(game: &Clients, ladder: &str, ratings: &[(&str, u32)]) {
    let ratings = ratings.iter().map(|(id, rating)| json!({"player": id, "rating": rating}));
    let request = json!({"ratings": Value::from_iter(ratings)});
    game.ok(&format!("POST /v1/ratings/{ladder}:import"), request).await;
}

fn backend(game: &Clients) -> Clients {
    Clients::new(game.backend_ports, game.query_ports, game.backend_ports)
}

async fn apply(game: &Clients, queue: &str, definition: &str) {
    let request = json!({"definition": definition});
    backend(game).ok(&format!("POST /v1/queues/{queue}:apply"), request).await;
}

async fn pairs() -> Deployment {
    let game = Deployment::start(Backing::Memory, &[PAIRS]).await.directed();
    let tanks = [("p1", 1600), ("p2", 1400), ("p3", 1600), ("p4", 1400), ("p5", 2000)];
    import(&game, "pairs.tank", &tanks).await;
    import(&game, "pairs.healer", &[("p3", 1400), ("p4", 1600), ("p5", 1200)]).await;
    game
}

#[tokio::test]
async fn a_tickets_rating_follows_its_roles() {
    let game = pairs().await;
    let p5 = |attributes| json!([{"id": "p5", "attributes": attributes}]);
    let ticket =
        json!({"queue": "pairs", "players": p5(json!({})), "attributes": {"roles": ["healer"]}});
    let ticket = game.ok("POST /v1/tickets", ticket).await;
    assert_eq!(ticket["players"][0]["attributes"]["rating"], 1200);

    let patch = format!("PATCH /v1/tickets/{}", ticket["id"].as_str().unwrap());
    for (edit, rating) in [
        (json!({"attributes": {"roles": "tank", "rating.tank": 1}}), 2000),
        (json!({"attributes": {"roles": null}}), 1600),
        (json!({"players": p5(json!({"roles": ["jester", "tank"], "rating": 1}))}), 2000),
        (json!({"players": p5(json!({"roles": ["healer"], "rating.healer": 1}))}), 1200),
    ] {
        let ticket = game.ok(&patch, edit.clone()).await;
        let own = &ticket["players"][0]["attributes"];
        let ratings = ["rating", "rating.tank", "rating.healer"].map(|name| &own[name]);
        assert_eq!(ratings, [rating, 2000, 1200], "{edit}");
        assert_eq!(ticket["attributes"]["rating.tank"], NONE);
    }
}

#[tokio::test]
async fn teams_are_balanced_and_recorded_by_the_roles_in_which_they_are_seated() {
    let (game, mut ticket) = (pairs().await, String::new());
    for (id, roles) in [("p1", 1), ("p2", 1), ("p3", 2), ("p4", 2)] {
        let players = json!([{"id": id, "attributes": {"roles": (["tank", "healer"][..roles])}}]);
        ticket = game.enqueue(json!({"queue": "pairs", "players": players})).await;
    }
    let shown = assigned(&game, &ticket).await;
    assert!(!shown.to_string().contains("rating"), "{shown}");
    let id = shown["id"].as_str().unwrap();
    let made = get(&game, &format!("matches/{id}")).await;
    let line_up = |team: &Value| {
        let seat = |seat: &Value| {
            format!("{} {}", seat["id"].as_str().unwrap(), seat["attributes"]["rating"])
        };
        let mut seats = Vec::from_iter(team["players"].as_array().unwrap().iter().map(seat));
        seats.sort();
        seats.join(" ")
    };
    let mut teams = [0, 1].map(|team| line_up(&made["teams"][team]));
    teams.sort();
    assert_eq!(teams, ["p1 1600 p3 1400", "p2 1400 p4 1600"]);
    assert_eq!(made["explanation"]["numbers"]["team_gap"], 0);

    game.ok(&format!("POST /v1/matches/{id}/result"), json!({"ranks": [1, 2]})).await;
    let played = &get(&game, "players/p3/history").await["matches"][0];
    assert_eq!([&played["rating"], &played["change"]["before"]], [1400, 1400]);
}

#[tokio::test]
async fn a_queue_that_takes_anothers_tickets_matches_them_on_its_own_ladder() {
    let game =
        Deployment::start(Backing::Memory, &["queues.teams.rating.model=elo"]).await.directed();
    import(&game, "teams", &["p1", "p2", "p3", "p4", "p5"].map(|id| (id, 1500))).await;
    import(&game, "duel", &[("p1", 2300), ("p2", 1100), ("p3", 1700), ("p4", 1710), ("p5", 1720)])
        .await;
    let enqueue = async |queue, id, tags: &[&str]| {
        game.enqueue(json!({"queue": queue, "players": [{"id": id}], "tags": tags})).await
    };
    let early = enqueue("teams", "p3", &["duel-too"]).await;
    let duel = "tick = '20ms'\nrating.model = 'elo'\npools = [{name = 'all', tags = ['duel-too']}]";
    apply(&game, "duel", duel).await;
    // Naming a queue that it does not know makes the frontend catch up.
    game.http("POST /v1/tickets", player("none", "p0", 0.0)).await;

    let far_apart =
        [enqueue("teams", "p1", &["duel-too"]).await, enqueue("teams", "p2", &["duel-too"]).await];
    let unrated = enqueue("buckets", "p4", &["duel-too"]).await;
    let tagged_later = enqueue("teams", "p5", &[]).await;
    let edit = json!({"add_tags": ["duel-too"]});
    let edited = game.ok(&format!("PATCH /v1/tickets/{tagged_later}"), edit).await;
    assert_eq!(edited["players"][0]["attributes"]["rating"], 1500);

    let id = assigned(&game, &unrated).await["id"].as_str().unwrap().to_owned();
    let made = get(&game, &format!("matches/{id}")).await;
    let ratings = [0, 1].map(|team| &made["teams"][team]["players"][0]["attributes"]["rating"]);
    assert!(ratings == [1710, 1720] || ratings == [1720, 1710], "{made}");
    for ticket in far_apart.iter().chain([&early]) {
        assert_eq!(game.state(ticket).await, "SEARCHING");
    }
}

#[tokio::test]
async fn a_match_is_rated_as_it_was_made_whatever_becomes_of_its_queue() {
    let game = Deployment::start(Backing::Memory, &[]).await.directed();
    let (unrated, rated) = ("function = 'pairs'", "function = 'pairs'\nrating.model = 'elo'");
    let other = "function = 'pairs'\nrating = {model = 'glicko2', ladder = 'next'}";
    for (queue, made_by, later, after) in [
        ("deleted", rated, None, json!(1220)),
        ("stripped", rated, Some(unrated), json!(1220)),
        ("changed", rated, Some(other), json!(1220)),
        ("promoted", unrated, Some(rated), NONE),
    ] {
        apply(&game, queue, made_by).await;
        game.enqueue(player(queue, "ann", 0.0)).await;
        let made = assigned(&game, &game.enqueue(player(queue, "bob", 0.0)).await).await;
        match later {
            Some(definition) => apply(&game, queue, definition).await,
            None => _ = backend(&game).ok(&format!("DELETE /v1/queues/{queue}"), NONE).await,
        }
        game.http("POST /v1/tickets", player("none", "cat", 0.0)).await;

        let report = format!("POST /v1/matches/{}/result", made["id"].as_str().unwrap());
        let change = &game.ok(&report, json!({"ranks": [1, 2]})).await["changes"][0];
        let ladder = if after.is_null() { NONE } else { queue.into() };
        assert_eq!([&change["ladder"], &change["after"]], [&ladder, &after], "{queue}");
    }
}

#[tokio::test]
async fn a_pool_filters_by_the_stored_rating() {
    let pools = "queues.duel.pools=[{name='top', ranges.rating.min=2000}]";
    let game =
        Deployment::start(Backing::Memory, &[&RATED[..], &[pools]].concat()).await.directed();
    import(&game, "duel", &[("ann", 1990), ("bob", 2010), ("cat", 2020)]).await;
    let mut boaster = player("duel", "ann", 2500.0);
    boaster["attributes"] = json!({"rating": 2500});
    let boaster = game.enqueue(boaster).await;
    let duel = Duel::play(&game, ["bob", "cat"]).await;
    assert_eq!(assigned(&game, &duel.tickets[1]).await["id"], duel.id);
    assert_eq!(game.state(&boaster).await, "SEARCHING");
}
