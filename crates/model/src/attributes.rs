use prost_types::{ListValue, Struct, value::Kind};

use crate::{Invalid, Text, json};

/// The value of an attribute of a ticket or a player.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Number(f64),
    Text(Text),
    TextList(Box<[Text]>),
    /// Sorted by key.
    NumberMap(Box<[(Text, f64)]>),
}

/// Named values. Open Match keeps numbers and texts in separate maps, so one name may have a
/// value of each kind.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Attributes(Box<[(Text, Value)]>);

/// Up to here a scan, which mostly compares lengths, beats a binary search.
const SCAN_UP_TO: usize = 16;

impl Attributes {
    pub fn number(&self, name: &str) -> Option<f64> {
        self.find(name, |value| match value {
            Value::Number(number) => Some(*number),
            _ => None,
        })
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.find(name, |value| match value {
            Value::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }

    pub fn text_list(&self, name: &str) -> Option<&[Text]> {
        self.find(name, |value| match value {
            Value::TextList(list) => Some(&**list),
            _ => None,
        })
    }

    pub fn number_map(&self, name: &str) -> Option<&[(Text, f64)]> {
        self.find(name, |value| match value {
            Value::NumberMap(map) => Some(&**map),
            _ => None,
        })
    }

    /// Whether it has a value of any kind under that name.
    pub fn has(&self, name: &str) -> bool {
        self.find(name, Some).is_some()
    }

    /// Every attribute, sorted by name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// About what they take in memory.
    pub fn bytes(&self) -> usize {
        let inner = |value: &Value| match value {
            Value::Number(_) => 0,
            Value::Text(text) => text.len(),
            Value::TextList(list) => list.iter().map(|it| size_of_val(it) + it.len()).sum(),
            Value::NumberMap(map) => map.iter().map(|it| size_of_val(it) + it.0.len()).sum(),
        };
        self.0.iter().map(|entry| size_of_val(entry) + entry.0.len() + inner(&entry.1)).sum()
    }

    fn find<'a, T>(&'a self, name: &str, of_kind: impl Fn(&'a Value) -> Option<T>) -> Option<T> {
        let candidates = if self.0.len() <= SCAN_UP_TO {
            &self.0[..]
        } else {
            let start = self.0.partition_point(|(key, _)| key.as_str() < name);
            &self.0[start..self.0.partition_point(|(key, _)| key.as_str() <= name)]
        };
        candidates.iter().filter(|(key, _)| key == name).find_map(|(_, value)| of_kind(value))
    }

    /// Reads attributes as the native API carries them. Error paths start at the attribute's key.
    pub fn from_struct(attributes: Option<&Struct>) -> Result<Self, Invalid> {
        let fields = attributes.into_iter().flat_map(|attributes| &attributes.fields);
        fields
            .filter_map(|(name, value)| match Value::from_kind(value.kind.as_ref()) {
                Ok(value) => value.map(|value| Ok((name.as_str().into(), value))),
                Err(problem) => Some(Err(Invalid::new(Invalid::key(name), problem))),
            })
            .collect()
    }

    /// The attributes as the native API carries them, or `None` when there are none.
    pub fn to_struct(&self) -> Option<Struct> {
        let fields = self.iter().map(|(name, value)| (name.to_owned(), value.into()));
        (!self.is_empty()).then(|| Struct { fields: fields.collect() })
    }
}

/// Where a name has two values of one kind, the first counts.
impl FromIterator<(Text, Value)> for Attributes {
    fn from_iter<I: IntoIterator<Item = (Text, Value)>>(entries: I) -> Self {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        Self(entries.into())
    }
}

impl Value {
    fn from_kind(kind: Option<&Kind>) -> Result<Option<Self>, &'static str> {
        Ok(Some(match kind {
            None | Some(Kind::NullValue(_)) => return Ok(None),
            Some(Kind::BoolValue(flag)) => Self::Number(f64::from(*flag)),
            Some(Kind::NumberValue(number)) => Self::Number(*number),
            Some(Kind::StringValue(text)) => Self::Text(text.as_str().into()),
            Some(Kind::ListValue(list)) => {
                let texts = list.values.iter().map(|item| match &item.kind {
                    Some(Kind::StringValue(text)) => Ok(text.as_str().into()),
                    _ => Err("a list may hold only texts; quote each item"),
                });
                Self::TextList(texts.collect::<Result<_, _>>()?)
            }
            Some(Kind::StructValue(map)) => {
                let numbers = map.fields.iter().map(|(key, item)| match item.kind {
                    Some(Kind::NumberValue(number)) => Ok((key.as_str().into(), number)),
                    _ => Err("a map may hold only numbers; give other values an attribute each"),
                });
                Self::NumberMap(numbers.collect::<Result<_, _>>()?)
            }
        }))
    }
}

impl From<&Value> for prost_types::Value {
    fn from(value: &Value) -> Self {
        match value {
            Value::Number(number) => json::number(*number),
            Value::Text(text) => text.as_str().into(),
            Value::TextList(list) => {
                let values = list.iter().map(|text| text.as_str().into()).collect();
                Kind::ListValue(ListValue { values }).into()
            }
            Value::NumberMap(map) => {
                let fields =
                    map.iter().map(|(key, number)| (key.to_string(), json::number(*number)));
                Kind::StructValue(Struct { fields: fields.collect() }).into()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(object: serde_json::Value) -> Result<Attributes, Invalid> {
        Attributes::from_struct(Some(&json::to_struct(object.as_object().unwrap())))
    }

    #[test]
    fn each_kind_is_read_and_written_back() {
        let given =
            json!({"rating": 1500, "input": "pad", "roles": ["tank"], "maps": {"dust": 0.5}});
        let attributes = read(given.clone()).unwrap();

        assert_eq!(attributes.number("rating"), Some(1500.0));
        assert_eq!(attributes.text("input"), Some("pad"));
        assert_eq!(attributes.text("rating"), None);
        assert_eq!(attributes.text_list("roles").unwrap(), ["tank"]);
        assert_eq!(attributes.number_map("maps").unwrap(), [("dust".into(), 0.5)]);
        assert_eq!(json::from_struct(&attributes.to_struct().unwrap()), given);
    }

    #[test]
    fn flags_are_numbers_and_null_is_absent() {
        let attributes = read(json!({"crossplay": true, "clan": null})).unwrap();
        assert_eq!(attributes.iter().collect::<Vec<_>>(), [("crossplay", &Value::Number(1.0))]);
    }

    #[test]
    fn a_value_of_no_kind_is_refused_by_name() {
        let error = read(json!({"roles": [1]})).unwrap_err().within("attributes");
        assert_eq!(
            error.to_string(),
            r#"attributes["roles"]: a list may hold only texts; quote each item"#
        );
        assert!(read(json!({"maps": {"dust": "yes"}})).is_err());
    }

    #[test]
    fn one_name_holds_a_number_and_a_text_among_few_or_many() {
        for others in [0, 100] {
            let attributes: Attributes = (0..others)
                .map(|n| (format!("k{n}").into(), Value::Number(n.into())))
                .chain([
                    ("k5x".into(), Value::Text("a".into())),
                    ("k5x".into(), Value::Number(2.0)),
                ])
                .collect();
            assert_eq!((attributes.text("k5x"), attributes.number("k5x")), (Some("a"), Some(2.0)));
            assert_eq!(attributes.number("k5y"), None);
        }
    }
}
