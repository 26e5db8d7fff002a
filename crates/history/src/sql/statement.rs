//! SQL with a `?` for each value. Callers' text only ever goes in the values.

use super::Value;

pub(crate) struct Statement {
    pub(crate) text: String,
    pub(crate) values: Vec<Value>,
}

/// A [`Statement`] from its text and its values.
macro_rules! sql {
    ($text:expr $(, $value:expr)* $(,)?) => {
        $crate::sql::Statement { text: String::from($text), values: $crate::sql::values![$($value),*] }
    };
}
pub(crate) use sql;

/// A query that is answered for each of any number of keys, which all differ.
pub(crate) struct Lookup {
    pub(super) text: String,
    pub(super) keys: Vec<Vec<Value>>,
}

/// Any number of rows for one table, which are written in their order.
pub(crate) struct Insert {
    /// As in `table (column, column)`.
    pub(super) into: String,
    pub(super) rows: Vec<Vec<Value>>,
    pub(super) on_conflict: String,
}

impl Statement {
    /// With a `?` for each item of a list.
    pub(super) fn spelt_out(self) -> Self {
        let (mut spelt, mut values) = (sql!(""), self.values.into_iter());
        for piece in self.text.split('?') {
            spelt.text += piece;
            match values.next() {
                Some(Value::List(items)) => {
                    spelt.text += &format!("({})", places(items.len()));
                    spelt.values.extend(items);
                }
                Some(value) => {
                    spelt.text.push('?');
                    spelt.values.push(value);
                }
                None => {}
            }
        }
        spelt
    }
}

impl Lookup {
    pub(crate) fn new(text: impl Into<String>, keys: impl IntoIterator<Item = Vec<Value>>) -> Self {
        Self { text: text.into(), keys: keys.into_iter().collect() }
    }
}

impl Insert {
    /// It passes over the rows that are there already.
    pub(crate) fn new(into: impl Into<String>, rows: impl IntoIterator<Item = Vec<Value>>) -> Self {
        let rows = rows.into_iter().collect();
        Self { into: into.into(), rows, on_conflict: "DO NOTHING".into() }
    }

    /// As in `(column) DO UPDATE SET …`. No two of the rows may then have one key.
    pub(crate) fn on_conflict(self, action: impl Into<String>) -> Self {
        Self { on_conflict: action.into(), ..self }
    }

    pub(super) fn columns(&self) -> impl Iterator<Item = &str> {
        self.into.trim_end_matches(')').split(['(', ',']).skip(1).map(str::trim)
    }
}

/// `?,?,?` for three.
pub(super) fn places(count: usize) -> String {
    vec!["?"; count].join(",")
}
