use matchwright_model::Ticket;
use prost::Message;

use super::*;
use crate::arrivals::Arrival;

on_both_databases!(
    traffic_keeps_the_game_and_no_real_id,
    a_stock_functions_traffic_keeps_only_the_texts_that_it_reads,
    arrivals_go_with_their_player_and_after_a_week,
);

fn player(id: &str, attributes: serde_json::Value) -> v1::Player {
    v1::Player {
        id: id.into(),
        attributes: object(attributes),
        rtt_ms: [("eu".into(), 20.5)].into(),
        ..Default::default()
    }
}

/// It joined `number` ms after the start, and ended as `ending` says after 5 s.
fn arrival(number: u64, queue: &str, players: Vec<v1::Player>, ending: Kind) -> TicketNews {
    let ids = Vec::from_iter(players.iter().map(|player| player.id.as_str()));
    let mut news = ticket(&format!("real-ticket-{number}"), &ids, &[(ending, 5)]);
    let secret = prost_types::Any { type_url: "x/y".into(), value: b"real-secret".into() };
    let request = v1::CreateTicketRequest {
        queue: queue.into(),
        tags: vec!["crossplay".into(), format!("led-by-{}", ids[0])],
        attributes: object(json!({"mode": "ctf"})),
        extensions: [("own".into(), secret)].into(),
        players,
        ..Default::default()
    };
    let body = Ticket::body_from_native(request).unwrap();
    news.arrival = Arrival::of(&Ticket::decode("".into(), START, 1, body).unwrap()).encode_to_vec();
    (news.trail.queue, news.create_time) = (queue.into(), START + Duration::from_millis(number));
    news
}

async fn export(rig: &Rig) -> Result<(Vec<Ticket>, v1::TrafficSummary), Error> {
    export_under(rig, "function = 'own'").await
}

async fn export_under(
    rig: &Rig,
    definition: &str,
) -> Result<(Vec<Ticket>, v1::TrafficSummary), Error> {
    let queue =
        matchwright_config::QueueConfig::from_definition("teams", definition, None).unwrap();
    let request = v1::ExportTrafficRequest { queue: "teams".into(), ..Default::default() };
    let (queue, now) = (Arc::new(queue), START + DAY / 48);
    let mut traffic = Traffic::start(rig.database.clone(), &request, queue, None, now).await?;
    let v1::TrafficPage { tickets, summary } = traffic.next_page().await?;
    let read = |ticket: matchwright_proto::openmatch::Ticket| {
        let (id, time) = (ticket.id.as_str().into(), ticket.create_time.unwrap().into());
        Ticket::decode(id, time, 1, Ticket::body_from_open_match(ticket).unwrap()).unwrap()
    };
    Ok((tickets.into_iter().map(read).collect(), summary.unwrap()))
}

async fn traffic_keeps_the_game_and_no_real_id(rig: Rig) {
    rig.seed(&[("real-absent", 1500.0)]).await;
    let id = |number: u64| format!("real-{}", number % 20);
    let party = |n: u64| {
        let attributes = json!({
            "rating": 1000 + n,
            "roles": ["tank", "jungle"],
            "blocked": [id(n + 1), "real-stranger"],
            "rivals": {id(n + 2): 3, "real-nobody": 1},
            "nemesis": "real-absent",
            "email": format!("real-mail{n}@example.com"),
            "steam_id": 7_656_000 + n,
            format!("trust.{}", id(n)): 1,
            // Nobody has seen these.
            format!("met.real-far{n}"): 1,
            "party": "real-band",
            "with": format!("real-{}", char::from(b'a' + n as u8 / 2)),
            "after": "real-4fb7c1",
            "idol": "real-77",
            "partner": 7_656_000 + n,
            "seen": 76_560_000_000_000_000_u64,
            "player_class": "mage",
        });
        let mut leader = player(&id(n), attributes);
        leader.recent_opponents = vec![id(n + 3)];
        leader.rtt_ms.insert(id(n + 4), 9.0);
        vec![leader, player(&format!("real-mate{n}"), json!({}))]
    };
    let ending = |n| if n == 4 { Kind::Cancelled } else { Kind::Matched };
    let own = (0..20).map(|n| arrival(n, "teams", party(n), ending(n)));
    let others = (20..40).map(|n| arrival(n, "duel", party(n), Kind::Matched));
    rig.record(own.chain(others).collect(), &[]).await;

    let (tickets, summary) = export(&rig).await.unwrap();
    assert_eq!((summary.tickets(), summary.players(), summary.left()), (20, 40, 1));
    assert_eq!(summary.wait_p95_seconds, Some(4.999));
    assert_eq!(
        summary.disguised.join(", "),
        "after, attributes' names, blocked, email, idol, nemesis, partner, party, rivals, rtt_ms, \
         seen, steam_id, tags, with"
    );
    let all = format!("{tickets:?}{summary:?}");
    assert!(!["real-", "7656000.0", "7.656e16"].iter().any(|it| all.contains(it)), "{all}");

    let leader = |n: usize| tickets[n % 20].players()[0].id.as_str();
    for (n, ticket) in tickets.iter().enumerate() {
        let (first, own) = (&ticket.players()[0], &ticket.fields);
        let attributes = ticket.attributes_of(first);
        assert_eq!(attributes.number("rating"), Some(1000.0 + n as f64));
        assert_eq!(attributes.text_list("roles").unwrap(), ["tank", "jungle"]);
        assert!(attributes.text_list("blocked").unwrap().iter().any(|it| it == leader(n + 1)));
        let rivals = attributes.iter().find(|(name, _)| *name == "rivals").map(|it| it.1);
        assert!(format!("{rivals:?}").contains(leader(n + 2)));
        assert_eq!(ticket.backgrounds()[0].recent_opponents[0], leader(n + 3));
        for ping in [("eu".into(), 20.5), (leader(n + 4).into(), 9.0)] {
            assert!(ticket.rtt_ms_of(first).contains(&ping));
        }
        assert_eq!(attributes.text("player_class"), Some("mage"));
        assert_eq!(own.attributes.text("mode"), Some("ctf"));
        assert!(own.tags.iter().any(|tag| tag == "crossplay"));
        assert_eq!(own.attributes.number("leaves_after"), (n == 4).then_some(4.996));
    }
    assert_eq!(tickets[19].fields.attributes.number("file_ends_after"), Some(1_799.981));
    assert_ne!(export(&rig).await.unwrap().0[0].players()[0].id, leader(0));
}

async fn a_stock_functions_traffic_keeps_only_the_texts_that_it_reads(rig: Rig) {
    let party = |n: u64| {
        let attributes = json!({
            "note": "real-someone",
            "serial": 765_600 + n,
            "party_id": 17,
            "map_id": 3,
            "wins": 40,
            "fill": if n == 0 { "Off" } else { "on" },
        });
        vec![player(&format!("real-{n}"), attributes)]
    };
    rig.record((0..4).map(|n| arrival(n, "teams", party(n), Kind::Matched)).collect(), &[]).await;
    let definition = "function = 'teams'\nparams.agree = \
        [{ attribute = 'mode' }, { attribute = 'party_id' }, { attribute = 'map_id' }]";
    let (tickets, summary) = export_under(&rig, definition).await.unwrap();
    assert_eq!(summary.disguised, ["note", "party_id", "serial", "tags"]);
    let all = format!("{tickets:?}");
    assert!(!all.contains("real-"), "{all}");

    let [first, second] = [0, 1].map(|n| tickets[n].attributes_of(&tickets[n].players()[0]));
    assert_eq!(tickets[0].fields.attributes.text("mode"), Some("ctf"));
    assert_eq!(first.text("fill"), Some("Off"));
    assert_eq!([first.number("map_id"), first.number("wins")], [Some(3.0), Some(40.0)]);
    assert_eq!(first.number("party_id"), second.number("party_id"));
}

async fn arrivals_go_with_their_player_and_after_a_week(rig: Rig) {
    let met = v1::Player { recent_opponents: vec!["zed-7".into()], ..player("bob", json!({})) };
    let party = vec![player("cat", json!({})), player("zed-7", json!({}))];
    let both = [party, vec![met]].into_iter().zip(0..);
    let both = Vec::from_iter(both.map(|(players, n)| arrival(n, "teams", players, Kind::Matched)));
    rig.record(both.clone(), &[]).await;
    assert_eq!(export(&rig).await.unwrap().0.len(), 2);

    rig.database.erase("zed-7", START + DAY).await.unwrap();
    rig.record(both, &[]).await;
    assert!(!rig.everything().await.contains("zed-7"));
    for (days, is_kept) in [(7, true), (8, false)] {
        rig.database.expire(START + days * DAY).await.unwrap();
        assert_eq!(export(&rig).await.ok().map(|it| it.0.len()), is_kept.then_some(1));
    }
}
