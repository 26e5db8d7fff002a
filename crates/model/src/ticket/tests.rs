use prost_types::Any;
use serde_json::json;

use super::*;
use crate::json::to_struct;

fn player(id: &str) -> v1::Player {
    v1::Player {
        id: id.into(),
        attributes: Some(to_struct(json!({"rating": 1500}).as_object().unwrap())),
        rtt_ms: [("eu".into(), 20.0)].into(),
        ..Default::default()
    }
}

fn native(players: Vec<v1::Player>) -> v1::CreateTicketRequest {
    v1::CreateTicketRequest { queue: "duel".into(), players, ..Default::default() }
}

fn decode(body: Bytes) -> Ticket {
    Ticket::decode("t1".into(), Time::from_micros(5), 1, body).unwrap()
}

fn with_arguments(arguments: &[(&str, f64)]) -> Ticket {
    let double_args = arguments.iter().map(|&(name, value)| (name.into(), value)).collect();
    let search_fields = Some(openmatch::SearchFields { double_args, ..Default::default() });
    decode(
        Ticket::body_from_open_match(openmatch::Ticket { search_fields, ..Default::default() })
            .unwrap(),
    )
}

#[test]
fn a_native_tickets_numbers_and_texts_become_search_fields() {
    let attributes = json!({"level": 7, "map": "dust", "modes": ["a", "b"]});
    let request = v1::CreateTicketRequest {
        attributes: Some(to_struct(attributes.as_object().unwrap())),
        ..native(vec![player("ann"), player("bob")])
    };
    let ticket = decode(Ticket::body_from_native(request).unwrap());

    assert_eq!(ticket.fields.attributes.number("level"), Some(7.0));
    assert_eq!(ticket.fields.attributes.text("queue"), Some("duel"));
    assert_eq!(ticket.attribute(|a| a.text_list("modes")).unwrap(), ["a", "b"]);
    assert_eq!(ticket.attributes().count(), 4);
    assert_eq!(ticket.native_player(&ticket.players()[1]), player("bob"));
}

#[test]
fn a_ticket_without_a_party_shares_its_search_fields() {
    let ticket = with_arguments(&[
        ("party_size", 2.0),
        ("rating", 900.0),
        ("rtt.eu", 30.0),
        ("rtt.us", -1.0),
    ]);
    let [leader, second] = ticket.players() else { panic!("expected two players") };

    assert_eq!((leader.id.as_str(), second.id.as_str()), ("t1", "t1.2"));
    assert_eq!(ticket.attributes_of(second).number("rating"), Some(900.0));
    assert_eq!(ticket.rtt_ms_of(second), [("eu".into(), 30.0)]);
}

#[test]
fn an_impossible_party_size_counts_as_one() {
    for size in [0.0, -3.0, 2.5, 1e12, f64::NAN] {
        assert_eq!(with_arguments(&[("party_size", size)]).players().len(), 1, "{size}");
    }
}

#[test]
fn an_edit_changes_only_what_it_mentions() {
    let object = |json: serde_json::Value| Some(to_struct(json.as_object().unwrap()));
    let request = v1::CreateTicketRequest {
        attributes: object(json!({"level": 7, "map": "dust", "modes": ["a"], "kept": 1})),
        tags: vec!["old".into(), "kept".into()],
        ..native(vec![player("ann"), player("bob")])
    };
    let ticket = decode(Ticket::body_from_native(request).unwrap());
    let edit = v1::UpdateTicketRequest {
        players: vec![v1::Player {
            id: "bob".into(),
            attributes: object(json!({"rd": 50})),
            ..Default::default()
        }],
        attributes: object(json!({"level": "high", "map": null, "modes": 2})),
        add_tags: vec!["new".into()],
        remove_tags: vec!["old".into()],
        ..Default::default()
    };
    let edited = decode(ticket.edited_body(edit).unwrap());

    let attributes: Attributes =
        edited.attributes().map(|(name, value)| (name.into(), value.clone())).collect();
    assert_eq!(
        attributes.to_struct(),
        object(json!({"kept": 1, "level": "high", "modes": 2, "queue": "duel"}))
    );
    assert_eq!(*edited.fields.tags, ["kept", "new"]);
    let bob = v1::Player { attributes: object(json!({"rating": 1500, "rd": 50})), ..player("bob") };
    assert_eq!(edited.native_player(&edited.players()[1]), bob);

    let stranger = v1::UpdateTicketRequest { players: vec![player("eve")], ..Default::default() };
    assert!(
        ticket
            .edited_body(stranger)
            .unwrap_err()
            .to_string()
            .starts_with(r#"players[0].id: "eve" is not"#)
    );
    let moved = v1::UpdateTicketRequest {
        attributes: object(json!({"queue": null})),
        ..Default::default()
    };
    assert!(
        ticket
            .edited_body(moved)
            .unwrap_err()
            .to_string()
            .starts_with(r#"attributes["queue"]: is reserved"#)
    );
}

#[test]
fn a_large_party_cannot_multiply_large_fields() {
    let of_size = |size: f64| {
        let double_args = [("party_size".into(), size)].into();
        let fields = openmatch::SearchFields {
            double_args,
            tags: vec!["x".repeat(65_000)],
            ..Default::default()
        };
        Ticket::body_from_open_match(openmatch::Ticket {
            search_fields: Some(fields),
            ..Default::default()
        })
    };
    assert!(of_size(16.0).is_ok());
    assert!(of_size(17.0).unwrap_err().to_string().contains("a party of 17 may have 61680"));
}

#[test]
fn a_games_own_party_extension_is_left_alone() {
    let own = Any { type_url: "type.googleapis.com/game.Party".into(), value: vec![0xff] };
    let given = openmatch::Ticket {
        extensions: [("party".into(), own.clone())].into(),
        ..Default::default()
    };
    let ticket = decode(Ticket::body_from_open_match(given).unwrap());
    assert_eq!(ticket.to_open_match().extensions["party"], own);
}

#[test]
fn mistakes_name_their_field() {
    let lagging = v1::Player { rtt_ms: [("eu".into(), -5.0)].into(), ..player("bob") };
    let huge =
        v1::CreateTicketRequest { tags: vec!["x".repeat(200_000)], ..native(vec![player("ann")]) };
    for (request, start) in [
        (native(vec![]), "players: a ticket needs 1 to 256 players, not 0"),
        (native(vec![player("")]), "players[0].id: is required"),
        (native(vec![player(&"x".repeat(257))]), "players[0].id: is 257 bytes"),
        (
            native(vec![player("ann"), player("ann")]),
            r#"players[1].id: "ann" is in the party twice"#,
        ),
        (native(vec![player("ann"), lagging]), r#"players[1].rtt_ms["eu"]: must be a number"#),
        (huge, "ticket: is 200"),
    ] {
        let error = Ticket::body_from_native(request).unwrap_err().to_string();
        assert!(error.starts_with(start), "{error}");
    }
}

#[test]
fn a_mistake_in_an_open_match_party_names_its_field() {
    let party = crate::pack(&v1::Party { players: vec![player("")], attributes: None });
    let given =
        openmatch::Ticket { extensions: [("party".into(), party)].into(), ..Default::default() };
    let error = Ticket::body_from_open_match(given).unwrap_err().to_string();
    assert!(error.starts_with(r#"ticket.extensions["party"].players[0].id: "#), "{error}");
}

#[test]
fn only_a_party_with_something_to_tell_has_backgrounds() {
    let plain = decode(Ticket::body_from_native(native(vec![player("ann")])).unwrap());
    assert_eq!((plain.backgrounds(), plain.rtt_time()), (&[][..], Time::from_micros(5)));

    let pinged = |id, micros| v1::Player {
        rtt_time: Some(Time::from_micros(micros).into()),
        recent_opponents: (0..40).map(|number| format!("p{number}")).collect(),
        ..player(id)
    };
    let guessed = v1::Player { estimated_regions: vec!["eu".into()], ..player("cy") };
    let party = native(vec![pinged("ann", 90), pinged("bob", 70), guessed]);
    let ticket = decode(Ticket::body_from_native(party).unwrap());

    let [ann, _, cy] = ticket.backgrounds() else { panic!("expected one for each player") };
    assert_eq!((ann.recent_opponents.len(), &*ann.recent_opponents[0]), (32, "p0"));
    assert_eq!(*cy.estimated_regions, ["eu"]);
    assert_eq!(ticket.rtt_time(), Time::from_micros(70), "an estimate does not age");
}

#[test]
fn edited_pings_replace_all_and_edited_estimates_only_fill_gaps() {
    let edited = |ticket: &Ticket, pings: &[(&str, f64)], estimated: &[&str]| {
        let edit = v1::Player {
            rtt_ms: pings.iter().map(|&(region, rtt)| (region.into(), rtt)).collect(),
            estimated_regions: estimated.iter().map(|&region| region.into()).collect(),
            ..player("ann")
        };
        let request = v1::UpdateTicketRequest { players: vec![edit], ..Default::default() };
        decode(ticket.edited_body(request).unwrap())
    };
    let ticket = decode(Ticket::body_from_native(native(vec![player("ann")])).unwrap());

    let located = edited(&ticket, &[("eu", 50.0), ("us", 90.0)], &["eu", "us"]);
    assert_eq!(
        located.rtt_ms_of(&located.players()[0]),
        [("eu".into(), 20.0), ("us".into(), 90.0)]
    );
    assert_eq!(*located.backgrounds()[0].estimated_regions, ["us"]);

    let measured = edited(&located, &[("us", 70.0)], &[]);
    assert_eq!(measured.rtt_ms_of(&measured.players()[0]), [("us".into(), 70.0)]);
    assert!(measured.backgrounds().is_empty());
}
