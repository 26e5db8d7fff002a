//! `docs/reference/parameters.md`, which is made from the modules' schemas.

use std::{fmt::Write, fs};

use matchwright_host::Limits;
use matchwright_stock_tests::module;
use serde_json::Value;

const REWRITE: &str = "REWRITE_PARAMETERS";
const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/reference/parameters.md");
const OPENING: &str = "# Parameters of the stock modules

<!-- Made from the modules' schemas; see CONTRIBUTING.md. -->

A time is seconds, or a text such as `\"2m\"`. An attribute is read from each player, or else from \
their ticket. [The stock functions](../functions/shared.md) says how the settings work together. `flexmatch` takes [a rule set](../functions/flexmatch.md) instead.
";
/// Bounds from here up only keep sums finite.
const HUGE: f64 = 1e9;

struct Parameter {
    name: String,
    default: String,
    meaning: String,
}

fn parameters_of(name: &str) -> Vec<Parameter> {
    let mut found = Vec::new();
    collect(&module(name).parameter_schema(&Limits::default()).unwrap(), "", &mut found);
    found.sort_by(|a, b| a.name.cmp(&b.name));
    found
}

fn collect(schema: &Value, path: &str, found: &mut Vec<Parameter>) {
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let name = format!("{path}{name}");
        assert!(property["description"].is_string(), "{name} has no description");
        if property["properties"].is_object() {
            collect(property, &format!("{name}."), found);
            continue;
        }
        collect(&property["items"], &format!("{name}[]."), found);
        let default = match property.get("default") {
            None => "required".into(),
            Some(Value::Null) => "none".into(),
            Some(Value::Number(number)) => format!("`{}`", number.as_f64().unwrap()),
            Some(other) => format!("`{other}`"),
        };
        found.push(Parameter { name, default, meaning: meaning(property) });
    }
}

/// The description, with the choices or the upper bound.
fn meaning(property: &Value) -> String {
    let text = |schema: &Value| schema["description"].as_str().unwrap().replace('\n', " ");
    let mut meaning = text(property);
    for choice in property["oneOf"].as_array().into_iter().flatten() {
        write!(meaning, "<br>`{}`: {}", choice["const"].as_str().unwrap(), text(choice)).unwrap();
    }
    if let Some(most) = property["maximum"].as_f64().filter(|&most| most < HUGE) {
        write!(meaning, " At most {most}.").unwrap();
    }
    meaning
}

fn section(page: &mut String, heading: &str, parameters: impl IntoIterator<Item = Parameter>) {
    write!(page, "\n## {heading}\n\n| Parameter | Default | Meaning |\n|---|---|---|\n").unwrap();
    for Parameter { name, default, meaning } in parameters {
        writeln!(page, "| `{name}` | {default} | {} |", meaning.trim_end_matches('.')).unwrap();
    }
}

fn page() -> String {
    let [duel, teams, buckets] = ["duel", "teams", "buckets"].map(parameters_of);
    let in_teams = |own: &Parameter| teams.iter().any(|it| it.name == own.name);
    let (mut shared, duel): (Vec<_>, Vec<_>) = duel.into_iter().partition(in_teams);
    for parameter in &mut shared {
        let usual = parameter.default.clone();
        for (function, its) in [("teams", &teams), ("buckets", &buckets)] {
            parameter.default += &match its.iter().find(|it| it.name == parameter.name) {
                Some(own) if own.default == usual => continue,
                Some(own) => format!("; in `{function}` {}", own.default),
                None => format!("; not in `{function}`"),
            };
        }
    }
    let [teams, buckets] = [teams, buckets].map(|mut own| {
        own.retain(|own| shared.iter().all(|it| it.name != own.name));
        own
    });
    let mut page = OPENING.to_owned();
    section(&mut page, "Shared", shared);
    for (name, own) in
        [("duel", duel), ("teams", teams), ("buckets", buckets), ("fair", parameters_of("fair"))]
    {
        section(&mut page, &format!("`{name}`"), own);
    }
    page
}

#[test]
fn the_reference_of_parameters_is_what_the_schemas_say() {
    let page = page();
    if std::env::var_os(REWRITE).is_some() {
        fs::write(PAGE, &page).unwrap();
    }
    assert!(fs::read_to_string(PAGE).unwrap() == page, "run this test with {REWRITE}=1");
}
