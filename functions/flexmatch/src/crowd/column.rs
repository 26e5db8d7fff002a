//! One declared attribute, for every player.

use std::ops::Range;

use matchwright_sdk::{NumberMaps, Numbers, Seated, Strings, Table, TextLists, Texts};

use crate::rule_set::{Attribute, Codes, Kind};

/// Players' values end to end. A number or a text is one item, and a map has keys and numbers.
#[derive(Default)]
pub(crate) struct Column {
    /// A list's are sorted and distinct.
    texts: Vec<u32>,
    numbers: Vec<f64>,
    /// Where each row of a list, a text or a map starts, and where the last one ends.
    offsets: Vec<u32>,
    /// 0 if all players share one row, and otherwise 1.
    stride: usize,
    /// Whether every number is 0 or 1, so that a sum counts players.
    pub(crate) has_only_flags: bool,
}

/// Why a player has no usable value.
#[derive(Clone, Copy)]
pub(super) enum Flaw {
    Missing,
    Wrong,
}

impl Column {
    #[inline(always)]
    pub(crate) fn number(&self, player: usize) -> f64 {
        self.numbers[player * self.stride]
    }

    /// A text, a list, or a map's keys.
    #[inline(always)]
    pub(crate) fn texts(&self, player: usize) -> &[u32] {
        &self.texts[self.span(player)]
    }

    pub(crate) fn at_key(&self, player: usize, key: u32) -> Option<f64> {
        let place = self.texts(player).iter().position(|&known| known == key)?;
        Some(self.numbers[self.span(player).start + place])
    }

    #[inline(always)]
    fn span(&self, player: usize) -> Range<usize> {
        let row = player * self.stride;
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    /// `sources` gives each player's own row and their ticket's, each with its place in `sheets`.
    pub(super) fn read(
        attribute: &Attribute,
        sheets: &mut [Sheet],
        sources: impl Iterator<Item = [(usize, usize); 2]>,
        codes: &mut Codes,
        mut on_flaw: impl FnMut(usize, Flaw),
    ) -> Self {
        let mut column = Self { offsets: vec![0], stride: 1, ..Self::default() };
        let default = Self::of_default(attribute, codes);
        for (player, rows) in sources.enumerate() {
            let mut found = Err(Flaw::Missing);
            for (sheet, row) in rows {
                if matches!(found, Err(Flaw::Missing)) {
                    found = sheets[sheet].append(row, attribute.kind, codes, &mut column);
                }
            }
            if let Err(flaw) = found {
                column.texts.extend(default.texts.iter().copied());
                column.numbers.extend(default.numbers.iter().copied());
                if attribute.default.is_none() || matches!(flaw, Flaw::Wrong) {
                    on_flaw(player, flaw);
                }
            }
            if attribute.kind != Kind::Number {
                column.offsets.push(column.texts.len() as u32);
            }
        }
        column.has_only_flags = column.numbers.iter().all(|&it| it == 0.0 || it == 1.0);
        column
    }

    /// The default for everyone, or a stand-in that no match will hold.
    pub(super) fn of_default(attribute: &Attribute, codes: &mut Codes) -> Self {
        let (mut texts, numbers) = match (&attribute.default, attribute.kind) {
            (Some(it), _) => {
                (it.texts.iter().map(|it| codes.code(it)).collect(), it.numbers.clone())
            }
            (None, Kind::Number) => (Vec::new(), vec![0.0]),
            (None, Kind::Text) => (vec![codes.code("")], Vec::new()),
            (None, Kind::List | Kind::Map) => (Vec::new(), Vec::new()),
        };
        if attribute.kind == Kind::List {
            texts.sort_unstable();
            texts.dedup();
        }
        Self { offsets: vec![0, texts.len() as u32], texts, numbers, ..Self::default() }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Rows<'a> {
    Table(Table<'a>),
    Seated(&'a Seated<'a>),
}

/// One attribute in one table. Each kind is fetched only when a row is first asked for it.
pub(super) struct Sheet<'a> {
    /// `None` if no row has the attribute.
    rows: Option<Rows<'a>>,
    name: &'a str,
    numbers: Option<Numbers>,
    texts: Option<(Texts, Vec<u32>)>,
    lists: Option<(TextLists, Vec<u32>)>,
    maps: Option<(NumberMaps, Vec<u32>)>,
    list: Vec<u32>,
}

macro_rules! fetch {
    ($rows:expr, $kind:ident, $name:expr) => {
        match $rows {
            Rows::Table(table) => table.$kind($name),
            Rows::Seated(seated) => seated.$kind($name),
        }
    };
}

impl<'a> Sheet<'a> {
    pub(super) fn new(rows: Rows<'a>, name: &'a str) -> Self {
        let rows = Some(rows).filter(|rows| match rows {
            Rows::Table(table) => table.has_attribute(name),
            Rows::Seated(seated) => !seated.is_empty(),
        });
        Self { rows, name, numbers: None, texts: None, lists: None, maps: None, list: Vec::new() }
    }

    pub(super) fn is_blank(&self) -> bool {
        self.rows.is_none()
    }

    /// Adds a row's value to a column, if it has one of the right kind.
    #[inline]
    fn append(
        &mut self,
        row: usize,
        kind: Kind,
        codes: &mut Codes,
        column: &mut Column,
    ) -> Result<(), Flaw> {
        let rows = self.rows.ok_or(Flaw::Missing)?;
        let mut kinds = [kind, Kind::Number, Kind::Text, Kind::List, Kind::Map].into_iter();
        let found = kinds.find(|&kind| self.has(rows, row, kind, codes)).ok_or(Flaw::Missing)?;
        match (found, kind, &mut *self) {
            (Kind::Number, Kind::Number, Self { numbers: Some(numbers), .. }) => {
                column.numbers.push(numbers.finite(row).ok_or(Flaw::Wrong)? + 0.0);
            }
            (Kind::Text, Kind::Text | Kind::List, Self { texts: Some((texts, codes)), .. }) => {
                column.texts.extend(texts.code(row).map(|code| codes[code]));
            }
            (Kind::List, Kind::List, Self { lists: Some((lists, codes)), list, .. }) => {
                list.extend(lists.codes(row).map(|code| codes[code]));
                list.sort_unstable();
                list.dedup();
                column.texts.append(list);
            }
            (Kind::Map, Kind::Map, Self { maps: Some((maps, codes)), .. })
                if maps.values(row).iter().all(|value| value.is_finite()) =>
            {
                column.texts.extend(maps.keys().codes(row).map(|code| codes[code]));
                column.numbers.extend(maps.values(row));
            }
            _ => return Err(Flaw::Wrong),
        }
        Ok(())
    }

    #[inline]
    fn has(&mut self, rows: Rows, row: usize, kind: Kind, codes: &mut Codes) -> bool {
        let name = self.name;
        let mut encode = |texts: &Strings| Vec::from_iter(texts.iter().map(|it| codes.code(it)));
        match kind {
            Kind::Number => {
                self.numbers.get_or_insert_with(|| fetch!(rows, numbers, name)).get(row).is_some()
            }
            Kind::Text => {
                let (texts, _) = self.texts.get_or_insert_with(|| {
                    let texts = fetch!(rows, texts, name);
                    let codes = encode(texts.dictionary());
                    (texts, codes)
                });
                texts.code(row).is_some()
            }
            Kind::List => {
                let (lists, _) = self.lists.get_or_insert_with(|| {
                    let lists = fetch!(rows, text_lists, name);
                    let codes = encode(lists.dictionary());
                    (lists, codes)
                });
                lists.is_present(row)
            }
            Kind::Map => {
                let (maps, _) = self.maps.get_or_insert_with(|| {
                    let maps = fetch!(rows, number_maps, name);
                    let codes = encode(maps.keys().dictionary());
                    (maps, codes)
                });
                maps.keys().is_present(row)
            }
        }
    }
}
