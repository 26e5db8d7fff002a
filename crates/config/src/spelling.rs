//! A queue's settings in the words of a config file: to compare two, or to simulate one.

use std::time::Duration;

use matchwright_model::json::to_value;
use matchwright_proto::v1;
use serde_json::{Value, json};

use crate::{
    Params, QueueConfig,
    reading::{
        reader::Reader,
        tree::{Node, Origin},
        values,
    },
    settings::queues,
};

const MOST_CHANGES: usize = 1_000;
const KEY_BYTES: usize = 256;

/// The keys that the simulator has no use for, and that may name what only a server has.
const ONLY_LIVE: [&str; 4] = ["allocator", "director", "shadow", "experiment"];

impl QueueConfig {
    /// The keys that were given, with the parameters in place of any file that held them.
    pub fn as_given(&self) -> Params {
        let mut given = self.given.clone();
        given.shift_remove("params_file");
        if !self.params.is_empty() {
            given.insert("params".into(), self.params.clone().into());
        }
        let shadow = ("shadow", self.shadow.as_ref().map(|it| &it.params));
        for (key, params) in [shadow, ("experiment", self.experiment.as_ref().map(|it| &it.params))]
        {
            if let Some(Value::Object(table)) = given.get_mut(key)
                && table.shift_remove("params_file").is_some()
            {
                table.extend(params.map(|params| ("params".into(), params.clone().into())));
            }
        }
        given
    }

    /// The first 1,000 settings that differ. A key that is left out counts as its default.
    pub fn changes(old: Option<&Self>, new: Option<&Self>) -> Vec<v1::SettingChange> {
        let defaults = old.and(new).map(|_| defaults());
        let [old, new] = [old, new].map(|queue| {
            let mut node = defaults.clone().unwrap_or_else(|| Node::typed("{}", &Origin::Default));
            node.overlay(Node::from_json(queue?.as_given().into(), &Origin::Default));
            Some(node.to_json())
        });
        let mut changes = Vec::new();
        compare("", old.as_ref(), new.as_ref(), &mut changes);
        changes
    }

    /// As TOML. `lifetime` is `tickets.lifetime`, and `answer_time` how long a ready check takes.
    pub fn scenario(
        &self,
        name: &str,
        lifetime: Option<Duration>,
        answer_time: Option<Duration>,
    ) -> String {
        let spelt = |span: Duration| humantime::format_duration(span).to_string();
        let mut queue = self.as_given();
        queue.retain(|key, _| !ONLY_LIVE.contains(&key.as_str()));
        let mut scenario = json!({
            "format": 1,
            "queue": name,
            "tickets": {"lifetime": lifetime.map_or("none".into(), spelt)},
            "queues": {name: queue},
        });
        if let Some(time) = answer_time {
            let millis = time.as_secs_f64() * 1e3;
            scenario["players"] = json!({"answer_time": format!("{}ms", millis.round().max(1.0))});
        }
        to_toml(scenario).and_then(|it| Some(it.as_table()?.to_string())).unwrap_or_default()
    }
}

/// What the reader of a queue takes for each key that is left out.
fn defaults() -> Node {
    let (reader, empty) = (Reader::default(), || Node::typed("{}", &Origin::Default));
    queues::queue_with("", reader.root(empty()), values::text);
    let mut all = empty();
    for (key, default) in reader.known.take() {
        let Some(default) = default else { continue };
        all.overlay(Node::typed(default, &Origin::Default).under(key.split('.')));
    }
    all
}

/// A table's entries, or those of a list that holds tables, each with its step of a key.
fn parts(value: &Value) -> Option<Vec<(String, &Value)>> {
    let step = |key: &String| match key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) {
        true => format!(".{key}"),
        false => format!(".{key:?}"),
    };
    match value {
        Value::Object(table) => Some(table.iter().map(|(key, item)| (step(key), item)).collect()),
        Value::Array(items) if items.iter().any(Value::is_object) => {
            Some(items.iter().enumerate().map(|(place, it)| (format!("[{place}]"), it)).collect())
        }
        _ => None,
    }
}

fn compare(key: &str, old: Option<&Value>, new: Option<&Value>, all: &mut Vec<v1::SettingChange>) {
    if all.len() >= MOST_CHANGES {
        return;
    }
    let key = &key[..key.floor_char_boundary(KEY_BYTES)];
    let sides = [old, new].map(|side| side.map_or(Some(Vec::new()), parts));
    if let [Some(old), Some(new)] = sides {
        let mut pairs = std::collections::BTreeMap::<_, (_, _)>::new();
        // By length first, so that `[10]` follows `[9]`.
        let place = |step: String| (if step.starts_with('[') { step.len() } else { 0 }, step);
        old.into_iter().for_each(|(step, it)| pairs.entry(place(step)).or_default().0 = Some(it));
        new.into_iter().for_each(|(step, it)| pairs.entry(place(step)).or_default().1 = Some(it));
        for ((_, step), (old, new)) in pairs {
            compare(&format!("{key}{step}"), old, new, all);
        }
        return;
    }
    // In this form 100 and 100.0 are one number.
    let (old, new) = (old.map(to_value), new.map(to_value));
    if old != new {
        all.push(v1::SettingChange { key: key.trim_start_matches('.').into(), old, new });
    }
}

/// TOML has no null, which in parameters means the same as no value.
fn to_toml(value: Value) -> Option<toml::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(flag) => flag.into(),
        Value::Number(number) => number.as_i64().map_or(number.as_f64()?.into(), Into::into),
        Value::String(text) => text.into(),
        Value::Array(items) => toml::Value::Array(items.into_iter().filter_map(to_toml).collect()),
        Value::Object(table) => {
            let entries = table.into_iter().filter_map(|(key, item)| Some((key, to_toml(item)?)));
            toml::Value::Table(entries.collect())
        }
    })
}

#[cfg(test)]
mod tests {
    use matchwright_model::json::from_value;

    use super::*;

    fn queue(definition: &str) -> QueueConfig {
        QueueConfig::from_definition("duel", definition, None).unwrap()
    }

    fn changes(old: Option<&str>, new: &str) -> Vec<String> {
        let shown = |value: Option<_>| from_value(&value.unwrap_or_default());
        let changes = QueueConfig::changes(old.map(queue).as_ref(), Some(&queue(new)));
        let line =
            |it: v1::SettingChange| format!("{} {} {}", it.key, shown(it.old), shown(it.new));
        changes.into_iter().map(line).collect()
    }

    #[test]
    fn changes_go_key_by_key_and_count_defaults() {
        let old = "params = { window = { max = 400.5, start = 5 }, gone = true }\n\
                   pools = [{ name = 'eu', tags = ['a'] }]";
        let new = "tick = '2s'\nparams = { window = { max = 800.5, start = 5.0 }, 'a.b' = 'x' }\n\
                   pools = [{ name = 'eu', tags = ['a', 'b'] }]";
        assert_eq!(
            changes(Some(old), new),
            [
                r#"params."a.b" null "x""#,
                "params.gone true null",
                "params.window.max 400.5 800.5",
                r#"pools[0].tags ["a"] ["a","b"]"#,
                r#"tick "1s" "2s""#,
            ]
        );
        assert_eq!(changes(Some(""), "# Only a remark.\ntick = '1s'"), [""; 0]);
        assert_eq!(changes(None, "tick = '2s'"), [r#"function null "duel""#, r#"tick null "2s""#]);
    }

    #[test]
    fn a_scenario_has_the_queue_without_what_only_a_server_has() {
        let kept = r#""tick": "2s", "params": {"a b": [{"c": 1.5}], "d": "\"\n"}"#;
        let live = queue(&format!(r#"{{{kept}, "allocator": "fleet"}}"#));
        let text = live.scenario("duel", None, Some(Duration::from_millis(2_500)));
        let mut scenario: toml::Table = text.parse().unwrap();
        assert_eq!(scenario["players"]["answer_time"].as_str(), Some("2500ms"));
        scenario.retain(|key, _| key == "queues");
        assert_eq!(queue(&scenario.to_string()), queue(&format!("{{{kept}}}")));
    }
}
