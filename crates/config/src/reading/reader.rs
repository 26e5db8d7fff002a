//! Takes typed values out of the tree. A mistake is noted and reading goes on, so that one run
//! reports them all; what is left in a section afterwards is unknown.

use std::{cell::RefCell, collections::BTreeMap};

use matchwright_model::{nearest, printable};

use super::{
    check_name,
    tree::{Keys, Node, Origin, Value},
    values::Parsed,
};

#[derive(Default)]
pub(crate) struct Reader {
    /// Each key that was asked for, with its default.
    pub(crate) known: RefCell<BTreeMap<String, Option<&'static str>>>,
    unknown: RefCell<Vec<(String, Origin)>>,
    mistakes: RefCell<Vec<String>>,
}

impl Reader {
    pub(crate) fn root(&self, node: Node) -> Section<'_> {
        self.section(String::new(), node)
    }

    pub(crate) fn mistakes(self) -> Vec<String> {
        let known = self.known.into_inner();
        let unknown = self.unknown.into_inner().into_iter().map(|(key, origin)| {
            let advice = match nearest(&key, known.keys()) {
                Some(meant) => format!("the nearest is {meant}"),
                None => "remove it, or look it up in the reference".into(),
            };
            describe(&key, &origin, &format!("is not a setting; {advice}"))
        });
        unknown.chain(self.mistakes.into_inner()).collect()
    }

    fn section(&self, path: String, node: Node) -> Section<'_> {
        let table = match node.value {
            Value::Table(table) => table,
            _ => {
                let problem = format!("is a table of settings; set its keys, as {path}.KEY");
                self.refuse(&path, &node.origin, &problem);
                Keys::new()
            }
        };
        Section { reader: self, path, origin: node.origin, table }
    }

    fn refuse(&self, key: &str, origin: &Origin, problem: &str) {
        self.mistakes.borrow_mut().push(describe(key, origin, problem));
    }

    fn note_unknown(&self, path: String, node: Node) {
        match node.value {
            Value::Table(table) if !table.is_empty() => {
                for (key, node) in table {
                    self.note_unknown(format!("{path}.{key}"), node);
                }
            }
            _ => self.unknown.borrow_mut().push((path, node.origin)),
        }
    }
}

fn describe(key: &str, origin: &Origin, problem: &str) -> String {
    printable(&format!("{key} ({origin}): {problem}")).into_owned()
}

/// One table of the config. Dropping it reports the keys that nobody took.
pub struct Section<'r> {
    reader: &'r Reader,
    path: String,
    origin: Origin,
    table: Keys,
}

impl<'r> Section<'r> {
    /// A setting with a default, which is spelt as a user would spell it.
    pub fn get<T>(
        &mut self,
        key: &str,
        default: &'static str,
        parse: impl Fn(&Node) -> Parsed<T>,
    ) -> T {
        let given = self.optional(key, &parse);
        self.reader.known.borrow_mut().insert(self.path_of(key), Some(default));
        given.unwrap_or_else(|| {
            parse(&Node::typed(default, &Origin::Default)).expect("the default is valid")
        })
    }

    pub fn optional<T>(&mut self, key: &str, parse: impl Fn(&Node) -> Parsed<T>) -> Option<T> {
        let node = self.take(key)?;
        parse(&node)
            .map_err(|problem| self.reader.refuse(&self.path_of(key), &node.origin, &problem.0))
            .ok()
    }

    /// `advice` completes "is required; ...".
    pub fn required<T>(
        &mut self,
        key: &str,
        advice: &str,
        parse: impl Fn(&Node) -> Parsed<T>,
    ) -> Option<T> {
        if !self.table.contains_key(key) {
            self.refuse(key, &format!("is required; {advice}"));
        }
        self.optional(key, parse)
    }

    pub fn section(&mut self, key: &str) -> Self {
        let empty = || Node { value: Value::Table(Keys::new()), origin: self.origin.clone() };
        let node = self.table.remove(key).unwrap_or_else(empty);
        self.reader.section(self.path_of(key), node)
    }

    /// The tables `[key.NAME]`, each under a name that was checked.
    pub(crate) fn named<T>(
        &mut self,
        key: &str,
        mut read: impl FnMut(&str, Self) -> Option<T>,
    ) -> BTreeMap<String, T> {
        let entries = self.entries(key).into_iter().filter_map(|(name, section)| {
            if let Err(problem) = check_name(&name) {
                self.reader.refuse(&section.path, &section.origin, &problem.0);
            }
            read(&name, section).map(|value| (name, value))
        });
        entries.collect()
    }

    /// The tables `[key.NAME]`, whatever their names.
    pub fn entries(&mut self, key: &str) -> Vec<(String, Self)> {
        self.reader.known.borrow_mut().insert(self.path_of(key), None);
        let mut parent = self.section(key);
        let names: Vec<String> = parent.table.keys().cloned().collect();
        names.into_iter().map(|name| (name.clone(), parent.section(&name))).collect()
    }

    /// The tables `[[key]]`. `None` when there is no such key.
    pub(crate) fn list(&mut self, key: &str, example: &str) -> Option<Vec<Self>> {
        let node = self.take(key)?;
        let path = self.path_of(key);
        let items = match node.value {
            Value::List(items) if !items.is_empty() => items,
            _ => Vec::new(),
        };
        if items.is_empty() || items.iter().any(|item| !matches!(item.value, Value::Table(_))) {
            let problem = format!("must be a list of one or more tables, as in {example}");
            self.reader.refuse(&path, &node.origin, &problem);
            return Some(Vec::new());
        }
        let section = |(place, item)| self.reader.section(format!("{path}[{place}]"), item);
        Some(items.into_iter().enumerate().map(section).collect())
    }

    /// As [`Self::list`], where none at all is fine.
    pub(crate) fn list_or_empty(&mut self, key: &str, example: &str) -> Vec<Self> {
        let is_empty = |node: &Node| matches!(&node.value, Value::List(items) if items.is_empty());
        if self.table.get(key).is_some_and(is_empty) {
            self.table.remove(key);
        }
        self.list(key, example).unwrap_or_default()
    }

    /// Whether `key` was given, and has not been taken yet.
    pub(crate) fn has(&self, key: &str) -> bool {
        self.table.contains_key(key)
    }

    /// The keys that have not been taken yet.
    pub(crate) fn to_json(&self) -> super::Params {
        self.table.iter().map(|(key, node)| (key.clone(), node.to_json())).collect()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.table.is_empty()
    }

    pub fn refuse(&self, key: &str, problem: &str) {
        self.reader.refuse(&self.path_of(key), &self.origin, problem);
    }

    fn take(&mut self, key: &str) -> Option<Node> {
        self.reader.known.borrow_mut().insert(self.path_of(key), None);
        self.table.remove(key)
    }

    fn path_of(&self, key: &str) -> String {
        if self.path.is_empty() { key.to_owned() } else { format!("{}.{key}", self.path) }
    }
}

impl Drop for Section<'_> {
    fn drop(&mut self) {
        for (key, node) in std::mem::take(&mut self.table) {
            self.reader.note_unknown(self.path_of(&key), node);
        }
    }
}
