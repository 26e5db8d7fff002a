//! A JSON value laid out flat. It takes a few times the size of its text, where a tree of
//! `serde_json::Value` takes forty.

use serde_json::{Number, Value};

#[derive(Default)]
pub(crate) struct Document {
    /// In the order of the text. An object's keys and values alternate.
    nodes: Vec<Node>,
    texts: String,
    text_ends: Vec<u32>,
    numbers: Vec<Number>,
}

#[derive(Clone, Copy)]
pub(crate) enum Node {
    Null,
    Bool(bool),
    Small(i32),
    /// By its place in `numbers`.
    Number(u32),
    /// By its place in `text_ends`.
    Text(u32),
    /// With the place after its last node.
    List(u32),
    Object(u32),
}

impl Document {
    /// Room that stays unused is never touched, while growing would leave copies behind.
    pub(crate) fn with_room_for(nodes: usize) -> Self {
        Self { nodes: Vec::with_capacity(nodes), ..Self::default() }
    }

    pub(crate) fn of(value: &Value) -> Self {
        let mut document = Self::default();
        document.push_value(value);
        document
    }

    fn push_value(&mut self, value: &Value) {
        match value {
            Value::Null => self.push(Node::Null),
            Value::Bool(flag) => self.push(Node::Bool(*flag)),
            Value::Number(number) => self.push_number(number.clone()),
            Value::String(text) => self.push_text(text),
            Value::Array(items) => {
                let list = self.open();
                items.iter().for_each(|item| self.push_value(item));
                self.close(list, Node::List);
            }
            Value::Object(members) => {
                let object = self.open();
                for (key, value) in members {
                    self.push_text(key);
                    self.push_value(value);
                }
                self.close(object, Node::Object);
            }
        }
    }

    pub(crate) fn push(&mut self, node: Node) {
        self.nodes.push(node);
    }

    pub(crate) fn push_number(&mut self, number: Number) {
        if let Some(small) = number.as_i64().and_then(|whole| whole.try_into().ok()) {
            return self.push(Node::Small(small));
        }
        self.push(Node::Number(self.numbers.len() as u32));
        self.numbers.push(number);
    }

    pub(crate) fn push_text(&mut self, text: &str) {
        self.push(Node::Text(self.text_ends.len() as u32));
        self.texts.push_str(text);
        self.text_ends.push(self.texts.len() as u32);
    }

    /// The place of the next node.
    pub(crate) fn end(&self) -> u32 {
        self.nodes.len() as u32
    }

    /// Keeps a place for a list or an object, until it is closed.
    pub(crate) fn open(&mut self) -> u32 {
        self.push(Node::Null);
        self.end() - 1
    }

    pub(crate) fn close(&mut self, place: u32, kind: fn(u32) -> Node) {
        self.nodes[place as usize] = kind(self.end());
    }

    pub(crate) fn at(&self, place: u32) -> Json<'_> {
        Json { document: self, place }
    }

    pub(crate) fn root(&self) -> Json<'_> {
        self.at(0)
    }
}

/// One value of a document.
#[derive(Clone, Copy)]
pub(crate) struct Json<'a> {
    document: &'a Document,
    place: u32,
}

impl<'a> Json<'a> {
    pub(crate) fn node(self) -> Node {
        self.document.nodes[self.place as usize]
    }

    pub(crate) fn is_null(self) -> bool {
        matches!(self.node(), Node::Null)
    }

    pub(crate) fn as_bool(self) -> Option<bool> {
        if let Node::Bool(flag) = self.node() { Some(flag) } else { None }
    }

    pub(crate) fn as_number(self) -> Option<Number> {
        match self.node() {
            Node::Small(number) => Some(number.into()),
            Node::Number(place) => Some(self.document.numbers[place as usize].clone()),
            _ => None,
        }
    }

    pub(crate) fn as_str(self) -> Option<&'a str> {
        let Node::Text(place) = self.node() else { return None };
        let (place, ends) = (place as usize, &self.document.text_ends);
        let start = place.checked_sub(1).map_or(0, |before| ends[before]);
        Some(&self.document.texts[start as usize..ends[place] as usize])
    }

    /// Of a list. An object gives its keys and values by turns.
    pub(crate) fn items(self) -> impl Iterator<Item = Self> + Clone {
        let first = Self { place: self.place + 1, ..self };
        std::iter::successors(Some(first), move |item| {
            (item.place < self.end()).then(|| Self { place: item.end(), ..self })
        })
        .take_while(move |item| item.place < self.end())
    }

    /// Of an object.
    pub(crate) fn members(self) -> impl Iterator<Item = (&'a str, Self)> + Clone {
        self.items().step_by(2).map(Self::member)
    }

    /// Of an object, in the order of their text.
    pub(crate) fn sorted_keys(self) -> impl Iterator<Item = Self> {
        let mut places = Vec::from_iter(self.items().step_by(2).map(|key| key.place));
        places.sort_unstable_by_key(|&place| self.document.at(place).as_str());
        places.into_iter().map(move |place| self.document.at(place))
    }

    /// Of a key: its text and its value.
    pub(crate) fn member(self) -> (&'a str, Self) {
        (self.as_str().unwrap_or_default(), Self { place: self.place + 1, ..self })
    }

    fn end(self) -> u32 {
        match self.node() {
            Node::List(end) | Node::Object(end) => end,
            _ => self.place + 1,
        }
    }

    pub(crate) fn to_value(self) -> Value {
        match self.node() {
            Node::Null => Value::Null,
            Node::Bool(flag) => flag.into(),
            Node::Small(_) | Node::Number(_) => self.as_number().into(),
            Node::Text(_) => self.as_str().into(),
            Node::List(_) => self.items().map(Self::to_value).collect(),
            Node::Object(_) => self.members().map(|(key, json)| (key, json.to_value())).collect(),
        }
    }
}
