use std::{borrow::Cow, sync::Arc};

use matchwright_model::{Text, Time};

/// A parameter, or a cell of an answer. A null has a type, because PostgreSQL insists.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Value {
    Int(Option<i64>),
    Real(Option<f64>),
    /// Ids and names are short, and so take no allocation.
    Text(Option<Text>),
    Bytes(Vec<u8>),
    /// Only as a parameter: its items in brackets, as after `IN`. Never empty.
    List(Vec<Value>),
}

/// A `Vec<Value>` of the given expressions.
macro_rules! values {
    ($($value:expr),* $(,)?) => { vec![$($crate::sql::Value::from($value)),*] };
}
pub(crate) use values;

impl Value {
    pub(crate) fn list(items: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

macro_rules! converts {
    ($($from:ty => |$value:ident| $to:expr,)*) => {
        $(impl From<$from> for Value {
            fn from($value: $from) -> Self {
                $to
            }
        })*
    };
}

converts! {
    i64 => |number| Self::Int(Some(number)),
    Option<i64> => |number| Self::Int(number),
    u32 => |number| Self::Int(Some(number.into())),
    usize => |number| Self::Int(number.try_into().ok()),
    Time => |time| Self::Int(Some(time.micros())),
    f64 => |number| Self::Real(Some(number)),
    Option<f64> => |number| Self::Real(number),
    &str => |text| Self::Text(Some(text.into())),
    &String => |text| Self::Text(Some(text.into())),
    String => |text| Self::Text(Some(text.into())),
    Option<String> => |text| Self::Text(text.map(Text::from)),
    Vec<u8> => |bytes| Self::Bytes(bytes),
}

/// PostgreSQL's text cannot hold a NUL, and an id may. U+0001 escapes it, and itself.
pub(super) fn escape(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| byte > 1) {
        return text.into();
    }
    text.replace('\u{1}', "\u{1}1").replace('\0', "\u{1}0").into()
}

pub(super) fn unescape(text: &str) -> Text {
    if !text.contains('\u{1}') {
        return text.into();
    }
    text.replace("\u{1}0", "\0").replace("\u{1}1", "\u{1}").into()
}

/// One row of an answer. Asking for a column that the query lacks is a bug, and panics.
#[derive(Debug)]
pub(crate) struct Row {
    pub(crate) columns: Arc<[String]>,
    pub(crate) values: Vec<Value>,
}

impl Row {
    fn value(&self, column: &str) -> &Value {
        let place = self.columns.iter().position(|name| name == column);
        &self.values[place.unwrap_or_else(|| panic!("the query has no column {column}"))]
    }

    pub(crate) fn int(&self, column: &str) -> Option<i64> {
        if let Value::Int(number) = self.value(column) { *number } else { None }
    }

    pub(crate) fn count(&self, column: &str) -> Option<u32> {
        self.int(column)?.try_into().ok()
    }

    pub(crate) fn time(&self, column: &str) -> Option<Time> {
        self.int(column).map(Time::from_micros)
    }

    pub(crate) fn real(&self, column: &str) -> Option<f64> {
        if let Value::Real(number) = self.value(column) { *number } else { None }
    }

    pub(crate) fn text(&self, column: &str) -> Option<&str> {
        if let Value::Text(text) = self.value(column) { text.as_deref() } else { None }
    }

    /// Empty for a null.
    pub(crate) fn string(&self, column: &str) -> String {
        self.text(column).unwrap_or_default().into()
    }

    pub(crate) fn bytes(&self, column: &str) -> &[u8] {
        if let Value::Bytes(bytes) = self.value(column) { bytes } else { &[] }
    }
}
