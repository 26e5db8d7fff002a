use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use super::*;

#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
struct Tuning {
    /// Players on one team.
    #[schemars(range(min = 1, max = 50))]
    team_size: u32,
    strategy: Strategy,
    window: Option<Window>,
    bands: Vec<Window>,
    by_region: BTreeMap<String, Window>,
    anything: Value,
    max_wait: Seconds,
    server: Option<std::net::Ipv4Addr>,
    fallback: Option<Box<Tuning>>,
    #[serde(flatten)]
    shared: Flattened,
}

#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Strategy {
    #[default]
    Greedy,
    /// A documented choice has a schema of its own.
    Optimal,
    Sliced {
        slices: u8,
    },
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Window {
    base: f64,
}

#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
struct Flattened {
    crossplay: bool,
}

fn read(json: &str) -> Result<Tuning, String> {
    let preset = |given: &Value| {
        (given["strategy"] == "optimal").then(|| json!({"team_size": 2, "window": {"base": 9}}))
    };
    validated(parse(json, |given| Ok(preset(given)))?, |tuning: &Tuning| match tuning.team_size {
        13 => Err("team_size: 13 is unlucky".into()),
        _ => Ok(()),
    })
}

#[test]
fn good_parameters_are_read() {
    assert_eq!(read("{}"), Ok(Tuning::default()));
    let tuning = read(
        r#"{"team_size": 50, "strategy": {"sliced": {"slices": 2}}, "window": null,
            "by_region": {"eu": {"base": 1}}, "anything": {"x": [1]}, "crossplay": true,
            "fallback": {"strategy": "optimal"}}"#,
    )
    .unwrap();
    assert_eq!((tuning.team_size, tuning.shared.crossplay), (50, true));
    assert_eq!(tuning.by_region["eu"], Window { base: 1.0 });
    assert_eq!(tuning.fallback.unwrap().strategy, Strategy::Optimal);
}

#[test]
fn a_preset_fills_only_what_was_not_given() {
    let tuning = read(r#"{"strategy": "optimal", "team_size": 4, "window": {}}"#).unwrap();
    assert_eq!((tuning.team_size, tuning.window), (4, Some(Window { base: 9.0 })));
}

#[test]
fn a_length_of_time_is_read_however_it_is_typed() {
    let spellings =
        json!([90, 90.0, "90", "90s", " 90 S ", "1.5m", "1m30s", "1 min 30s", "90000ms"]);
    for spelling in spellings.as_array().unwrap() {
        assert_eq!(Seconds::deserialize(spelling).unwrap(), Seconds(90.0), "{spelling}");
    }
}

#[test]
fn mistakes_name_their_path_and_the_fix() {
    for (json, start) in [
        (r#"{"teamSize": 5}"#, "teamSize: unknown parameter; did you mean `team_size`?"),
        (r#"{"crosplay": true}"#, "crosplay: unknown parameter; did you mean `crossplay`?"),
        (r#"{"window": {"bse": 1}}"#, "window.bse: unknown parameter; did you mean `base`?"),
        (r#"{"playlist": 1}"#, "playlist: unknown parameter; valid here: "),
        (r#"{"strategy": "best"}"#, r#"strategy: "best" is not a choice; valid here: "#),
        (r#"{"bands": [{"base": 1}, {"x": 1}]}"#, "bands[1].x: unknown parameter"),
        (r#"{"by_region": {"eu": {"x": 1}}}"#, "by_region.eu.x: unknown parameter"),
        (r#"{"fallback": {"fallback": {"x": 1}}}"#, "fallback.fallback.x: unknown parameter"),
        (r#"{"a\u001b": 1}"#, r"a\u{1b}: unknown parameter"),
        (r#"{"team_size": "5"}"#, r#"team_size: must be a whole number, not the text "5""#),
        (r#"{"team_size": 2.5}"#, "team_size: must be a whole number, not 2.5"),
        (r#"{"team_size": 0}"#, "team_size: must be at least 1, not 0"),
        (r#"{"team_size": 51}"#, "team_size: must be at most 50, not 51"),
        (r#"{"crossplay": 1}"#, "crossplay: must be true or false, not 1"),
        (r#"{"window": [1]}"#, "window: must be a table, not a list"),
        (
            r#"{"strategy": "Optimal"}"#,
            r#"strategy: "Optimal" is not a choice; did you mean `optimal`?"#,
        ),
        (r#"{"window": {}}"#, "window: missing field `base`"),
        (r#"{"server": "nowhere"}"#, "server: invalid IPv4 address"),
        (r#"{"team_size": 13}"#, "team_size: 13 is unlucky"),
        (r#"{"max_wait": "soon"}"#, r#"max_wait: "soon" is no length of time"#),
        (r#"{"max_wait": "-5s"}"#, r#"max_wait: "-5s" is no length of time"#),
        (r#"{"max_wait": ""}"#, r#"max_wait: "" is no length of time"#),
        (r#"{"max_wait": -5}"#, "max_wait: must be at least 0"),
        ("[]", "the parameters must be an object"),
        ("{", "the parameters are not JSON"),
    ] {
        let error = read(json).unwrap_err();
        assert!(error.starts_with(start), "{json}: {error}");
    }
}

#[test]
fn a_module_without_parameters_takes_none() {
    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    struct Unit;
    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    struct Empty {}

    let refusal = "size: unknown parameter; none is taken here, so remove it";
    assert_eq!(parse("{}", |_| Ok(None)), Ok(Unit));
    assert_eq!(parse("{}", |_| Ok(None)), Ok(Empty {}));
    assert_eq!(parse::<Unit>(r#"{"size": 1}"#, |_| Ok(None)).unwrap_err(), refusal);
    assert_eq!(parse::<Empty>(r#"{"size": 1}"#, |_| Ok(None)).unwrap_err(), refusal);
}

#[test]
fn the_schema_carries_doc_comments() {
    let schema = schema::<Tuning>();
    assert_eq!(schema["properties"]["team_size"]["description"], "Players on one team.");
}
