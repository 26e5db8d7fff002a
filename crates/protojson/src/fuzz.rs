use matchwright_model::{Ticket, Time};
use matchwright_proto::openmatch as om;
use matchwright_testkit::fuzz;
use prost_types::Any;

use crate::{tests::codec_with_game, *};

const NATIVE_TICKET: &str = r#"{"queue":"duel","players":[{"id":"ann","rtt_ms":{"eu":20.5},
    "attributes":{"rating":1500,"maps":["a","b"],"roles":{"tank":0.5},"pad":"\u00e9"}},{"id":"bo"}]}"#;

const SAMPLES: [&str; 5] = [
    r#"{"@type":"type.googleapis.com/game.Loadout","aFloat":0.1,"anInt":-1,"aUint":"7","aUlong":"18",
        "aSint":-2,"aSlong":"-92","aFixed":7,"aLongFixed":"8","anSfixed":-9,"blob":"+/8=",
        "levels":[0,3e2],"classes":["TANK",5],"ready":false,"slots":{"-1":""},
        "spares":{"true":{"sword":"x"}},"anything":[{"a":null},1.5]}"#,
    r#"{"@type":"type.googleapis.com/openmatch.Ticket","create_time":"2026-01-02T03:04:05.678+01:00",
        "searchFields":{"double_args":{"mmr":"NaN","x":1e3},"tags":["a"]},"extensions":{
        "n":{"@type":"type.googleapis.com/google.protobuf.Int64Value","value":"12"}}}"#,
    r#"{"@type":"type.googleapis.com/google.protobuf.Duration","value":"-12.000000340s"}"#,
    r#"{"@type":"type.googleapis.com/google.protobuf.FieldMask","value":"aB.c,d"}"#,
    r#"{"@type":"type.googleapis.com/google.protobuf.Struct","value":{"a":[true,{"b":"c"}]}}"#,
];

#[test]
fn fuzz_json_text_against_serde_json() {
    fuzz(3_000, &SAMPLES, |text| {
        let Ok(ours) = parse(text) else { return false };
        let bare = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        assert_eq!(ours, serde_json::from_slice::<Value>(bare).unwrap());
        true
    });
}

/// What is taken in can be shown, and what is shown is taken in again as the same.
#[test]
fn fuzz_json_to_messages_and_back() {
    let codec = codec_with_game();
    let read = |json: &Value| codec.from_json::<Any>(json, UnknownFields::Refuse);
    fuzz(5_000, &SAMPLES, |text| {
        let Ok(message) = parse(text).and_then(|json| read(&json)) else { return false };
        let shown = codec.to_json(&message, Names::Snake).unwrap();
        assert_eq!(codec.to_json(&read(&shown).unwrap(), Names::Snake).unwrap(), shown);
        true
    });
}

/// A gRPC caller chooses the bytes of an extension, and an HTTP caller is shown them.
#[test]
fn fuzz_messages_to_json() {
    let codec = codec_with_game();
    let samples = SAMPLES.map(|text| {
        let json = parse(text.as_bytes()).unwrap();
        prost::Message::encode_to_vec(
            &codec.from_json::<Any>(&json, UnknownFields::Refuse).unwrap(),
        )
    });
    let any = codec.descriptor::<Any>().unwrap();
    fuzz(3_000, &samples, |bytes| {
        let mut text = Vec::new();
        let printed = codec.print(&any, bytes, Names::LowerCamel, &mut text);
        printed.map(|()| serde_json::from_slice::<Value>(&text).unwrap()).is_ok()
    });
}

fn native_body(text: &[u8]) -> Option<bytes::Bytes> {
    let request = JsonCodec::default().from_json(&parse(text).ok()?, UnknownFields::Refuse);
    Ticket::body_from_native(request.ok()?).ok()
}

fn stored(body: bytes::Bytes) -> Option<om::Ticket> {
    let ticket = Ticket::decode("t".into(), Time::default(), 1, body).ok()?;
    ticket.players().iter().for_each(|player| _ = ticket.native_player(player));
    Some(ticket.to_open_match())
}

#[test]
fn fuzz_tickets_from_a_request_to_the_index() {
    fuzz(3_000, &[NATIVE_TICKET], |text| {
        native_body(text).map(|body| stored(body).expect("what was accepted can be read")).is_some()
    });
}

#[test]
fn fuzz_stored_ticket_bodies() {
    let body = native_body(NATIVE_TICKET.as_bytes()).unwrap();
    fuzz(3_000, &[body], |body| stored(body.to_vec().into()).is_some());
}
