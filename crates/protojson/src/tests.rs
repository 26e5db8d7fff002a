use matchwright_model::pack;
use matchwright_proto::{openmatch as om, v1};
use prost::Message;
use prost_reflect::DynamicMessage;
use prost_types::Any;
use serde_json::json;

use super::*;

const GAME_PROTO: &str = r#"
    syntax = "proto3";
    package game;
    import "google/protobuf/struct.proto";
    message Loadout {
        enum Class { NONE = 0; TANK = 1; }
        float a_float = 1; int32 an_int = 2; uint32 a_uint = 3; uint64 a_ulong = 4;
        sint32 a_sint = 5; sint64 a_slong = 6; fixed32 a_fixed = 7; fixed64 a_long_fixed = 8;
        sfixed32 an_sfixed = 9; sfixed64 a_long_sfixed = 10; bytes blob = 11;
        repeated int32 levels = 12; repeated Class classes = 13; optional bool ready = 14;
        map<int32, string> slots = 15; map<bool, Loadout> spares = 16;
        oneof weapon { string sword = 17; int32 arrows = 18; }
        google.protobuf.Value anything = 19;
    }"#;

pub(crate) fn codec_with_game() -> JsonCodec {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("game.proto"), GAME_PROTO).unwrap();
    let files = protox::compile(["game.proto"], [folder.path()]).unwrap();
    let path = folder.path().join("game.binpb");
    fs::write(&path, files.encode_to_vec()).unwrap();
    JsonCodec::new(&[path]).unwrap()
}

fn read<M: Name + Default>(json: &Value) -> Result<M, JsonError> {
    JsonCodec::default().from_json(json, UnknownFields::Refuse)
}

fn write<M: Name>(message: &M) -> Value {
    JsonCodec::default().to_json(message, Names::Snake).unwrap()
}

fn url(name: &str) -> String {
    format!("type.googleapis.com/{name}")
}

#[test]
fn every_kind_of_field_in_a_users_type_agrees_with_prost_reflect() {
    let codec = codec_with_game();
    let fields = json!({
        "aFloat": 0.1, "anInt": -1, "aUint": 4294967295u32, "aUlong": "18446744073709551615",
        "aSint": -2, "aSlong": "-9223372036854775808", "aFixed": 7, "aLongFixed": "8",
        "anSfixed": -9, "aLongSfixed": "-10", "blob": "+/8=", "levels": [0, 300],
        "classes": ["NONE", "TANK", 5], "ready": false, "slots": {"-1": "", "0": "x"},
        "spares": {"true": {}}, "arrows": 0, "anything": null,
    });
    let mut json = fields.clone();
    json["@type"] = url("game.Loadout").into();

    let any: Any = codec.from_json(&json, UnknownFields::Refuse).unwrap();
    let loadout = codec.pool.get_message_by_name("game.Loadout").unwrap();
    let expected = DynamicMessage::deserialize(loadout.clone(), &fields).unwrap();
    assert_eq!(DynamicMessage::decode(loadout, &*any.value).unwrap(), expected);
    assert_eq!(codec.to_json(&any, Names::LowerCamel).unwrap(), json);

    json["sword"] = "long".into();
    let error = codec.from_json::<Any>(&json, UnknownFields::Ignore).unwrap_err();
    assert_eq!(error.to_string(), "sword: cannot be given beside arrows; keep one");
}

#[test]
fn a_file_that_is_no_descriptor_set_is_refused_with_the_fix() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, GAME_PROTO).unwrap();
    let error = JsonCodec::new(&[file.path().into()]).unwrap_err().to_string();
    assert!(error.contains("--descriptor_set_out"), "{error}");
}

#[test]
fn well_known_types_in_an_any_go_under_value() {
    for (name, value) in [
        ("StringValue", json!("")),
        ("Int64Value", json!("-5")),
        ("DoubleValue", json!("NaN")),
        ("BoolValue", json!(false)),
        ("BytesValue", json!("AAE=")),
        ("Struct", json!({"a": [1, 2.5, null, {"b": true}], "c": {}, "d": ""})),
        ("ListValue", json!([])),
        ("Value", json!(null)),
        ("Timestamp", json!("0001-01-01T00:00:00Z")),
        ("Timestamp", json!("9999-12-31T23:59:59.999999999Z")),
        ("Duration", json!("-0.250s")),
        ("FieldMask", json!("searchFields.tags,id")),
        ("Empty", json!({})),
        ("Any", json!({"@type": url("openmatch.DefaultEvaluationCriteria"), "score": 3})),
    ] {
        let json = json!({"@type": url(&format!("google.protobuf.{name}")), "value": value});
        assert_eq!(write(&read::<Any>(&json).unwrap()), json);
    }
}

#[test]
fn no_any_breaks_a_read_or_loses_data() {
    let any = |name, value: &[u8]| Any { type_url: url(name), value: value.into() };
    let nested = (0..200).fold(Any::default(), |inner, _| pack(&inner));
    for (given, marker) in [
        (any("game.Unknown", b"\xff\x00"), Some("@type")),
        (any("game.Unknown", b""), Some("@type")),
        (Any { type_url: String::new(), value: vec![1] }, Some("@type")),
        (any("google.protobuf.StringValue", b"\xff"), Some("type_url")),
        (any("openmatch.DefaultEvaluationCriteria", b"\x78\x01"), Some("type_url")),
        (pack(&prost_types::Timestamp { seconds: i64::MAX, nanos: 0 }), Some("type_url")),
        (
            any("google.protobuf.Value", &prost_types::Value::from(f64::NAN).encode_to_vec()),
            Some("type_url"),
        ),
        (nested, Some("@type")),
        (Any::default(), None),
    ] {
        let json = write(&given);
        assert_eq!(json.as_object().unwrap().keys().next().map(String::as_str), marker, "{json}");
        assert_eq!(read::<Any>(&json).unwrap(), given);
    }
}

#[test]
fn bytes_sent_for_a_type_that_is_now_known_are_still_taken() {
    let criteria = pack(&om::DefaultEvaluationCriteria { score: 2.0 });
    let json = json!({"@type": criteria.type_url, "value": scalar::print_bytes(&criteria.value)});
    assert_eq!(read::<Any>(&json).unwrap(), criteria);
}

#[test]
fn equal_json_gives_equal_bytes_in_any_order() {
    let party =
        |players| read::<Any>(&json!({"players": players, "@type": url("matchwright.v1.Party")}));
    let player = v1::Player {
        id: "a".into(),
        rtt_ms: [("eu".into(), 1.0), ("us".into(), 2.0)].into(),
        ..Default::default()
    };
    let expected = pack(&v1::Party { players: vec![player], attributes: None });
    assert_eq!(party(json!([{"rtt_ms": {"us": 2, "eu": 1}, "id": "a"}])).unwrap(), expected);
}

#[test]
fn enums_are_names_or_any_number() {
    let filter = |exclude| {
        read::<om::DoubleRangeFilter>(&json!({"exclude": exclude})).map(|read| write(&read))
    };
    assert_eq!(filter(json!("BOTH")).unwrap(), json!({"exclude": "BOTH"}));
    assert_eq!(filter(json!(1)).unwrap(), json!({"exclude": "MIN"}));
    assert_eq!(filter(json!(-7)).unwrap(), json!({"exclude": -7}));
    assert_eq!(filter(json!("NONE")).unwrap(), json!({}));
    assert_eq!(
        filter(json!("both")).unwrap_err().to_string(),
        r#"exclude: must be one of NONE, MIN, MAX, BOTH, not "both""#
    );
}

#[test]
fn the_deepest_json_that_is_let_in_can_be_decoded() {
    let nested = |depth| {
        format!(r#"{{"attributes":{}1{}}}"#, r#"{"a":"#.repeat(depth - 1), "}".repeat(depth - 1))
    };
    read::<v1::CreateTicketRequest>(&parse(nested(MAX_DEPTH).as_bytes()).unwrap()).unwrap();
    let error = parse(nested(MAX_DEPTH + 1).as_bytes()).unwrap_err().to_string();
    assert!(
        error.starts_with("attributes.a.a.") && error.ends_with("more than 32 deep; flatten it"),
        "{error}"
    );
}

#[test]
fn a_message_in_parts_is_printed_as_a_decoder_reads_it() {
    let codec = codec_with_game();
    let loadout = codec.pool.get_message_by_name("game.Loadout").unwrap();
    let parts = [
        json!({"anInt": 1, "levels": [1], "slots": {"10": "a", "9": "b"}, "sword": "long",
               "anything": {"a": 1}, "aUint": 5}),
        json!({"anInt": 2, "levels": [2], "slots": {"10": "c"}, "arrows": 3, "anything": {"b": 2}}),
    ];
    let parts = parts.map(|it| DynamicMessage::deserialize(loadout.clone(), it).unwrap());
    // An item that is not packed, an empty list, and a default that is spelt out.
    let odd = b"\x60\x07\x6a\x00\x18\x00".to_vec();
    let bytes = [parts[0].encode_to_vec(), parts[1].encode_to_vec(), odd].concat();

    let mut text = Vec::new();
    codec.print(&loadout, &bytes, Names::LowerCamel, &mut text).unwrap();
    assert_eq!(
        String::from_utf8(text).unwrap(),
        r#"{"anInt":2,"levels":[1,2,7],"slots":{"9":"b","10":"c"},"arrows":3,"anything":{"a":1,"b":2}}"#
    );
}

#[test]
fn a_body_is_encoded_no_further_than_its_limit() {
    let codec = JsonCodec::default();
    let request = codec.descriptor::<v1::CreateTicketRequest>().unwrap();
    let body = json!({"attributes": {"a": vec![0; 100]}}).to_string();
    let encode = |most| {
        codec.encode_body(&request, body.as_bytes(), Map::new(), UnknownFields::Refuse, most)
    };
    assert!(encode(encode(usize::MAX).unwrap().len()).is_ok());
    assert_eq!(
        encode(1_000).unwrap_err().to_string(),
        r#"attributes["a"]: takes the message over the limit of 1000 bytes; send less at once"#
    );
}
