use std::fmt::Write;

use sqlx::{AssertSqlSafe, Database, Encode, Type, query::Query};

use super::{Dialect, Value, value::escape};

/// A statement with more parameters than this is seldom repeated, so it is not kept prepared.
const PREPARED_PARAMETERS: usize = 128;

/// SQL with a `?` for each value. Callers' text only ever goes in the values.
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

impl Statement {
    pub(super) fn query<DB>(self, dialect: Dialect) -> Query<'static, DB, DB::Arguments>
    where
        DB: Database + sqlx::database::HasStatementCache,
        Option<i64>: for<'q> Encode<'q, DB> + Type<DB>,
        Option<f64>: for<'q> Encode<'q, DB> + Type<DB>,
        Option<String>: for<'q> Encode<'q, DB> + Type<DB>,
        Vec<u8>: for<'q> Encode<'q, DB> + Type<DB>,
    {
        let (mut text, mut parameters) = (String::new(), Vec::new());
        let mut values = self.values.into_iter();
        for piece in self.text.split('?') {
            text += piece;
            if let Some(value) = values.next() {
                place(value, dialect, &mut text, &mut parameters);
            }
        }
        // Behind a pooler, the next transaction is on a connection that never saw the statement.
        let is_kept = dialect == Dialect::Sqlite && parameters.len() <= PREPARED_PARAMETERS;
        let query = sqlx::query(AssertSqlSafe(text)).persistent(is_kept);
        parameters.into_iter().fold(query, |query, value| match value {
            Value::Int(number) => query.bind(number),
            Value::Real(number) => query.bind(number),
            Value::Text(text) => query.bind(text.map(escape)),
            Value::Bytes(bytes) => query.bind(bytes),
            Value::List(_) => unreachable!("lists were spelt out"),
        })
    }
}

fn place(value: Value, dialect: Dialect, text: &mut String, parameters: &mut Vec<Value>) {
    if let Value::List(items) = value {
        for (index, item) in items.into_iter().enumerate() {
            text.push(if index == 0 { '(' } else { ',' });
            place(item, dialect, text, parameters);
        }
        return text.push(')');
    }
    parameters.push(value);
    match dialect {
        Dialect::Sqlite => text.push('?'),
        Dialect::Postgres => _ = write!(text, "${}", parameters.len()),
    }
}
