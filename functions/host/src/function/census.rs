//! Which attributes a table has at all.
//!
//! Functions ask for optional columns, such as block lists, that most games never fill. One walk
//! over the rows here saves a walk for each of those.

use matchwright_model::Value;

use super::Input;

#[derive(Clone, Copy)]
pub(super) enum ValueKind {
    Number,
    Text,
    TextList,
    NumberMap,
}

/// For each kind, a bit for each name. Names may share a bit, which costs only the walk.
#[derive(Default)]
pub(super) struct Census([u64; 4]);

fn bit(name: &str) -> u64 {
    let (first, last) = (name.bytes().next().unwrap_or(0), name.bytes().last().unwrap_or(0));
    1 << ((name.len() + 3 * usize::from(first) + 7 * usize::from(last)) % 64)
}

impl Census {
    /// Of the tickets, the players and the backfills.
    pub(super) fn of(input: &Input) -> [Self; 3] {
        let [mut tickets, mut players, mut backfills] = [(); 3].map(|()| Self::default());
        for ticket in &input.tickets {
            for one in ticket.attributes() {
                tickets.add(one);
            }
            for player in ticket.players() {
                ticket.attributes_of(player).iter().for_each(|one| players.add(one));
            }
        }
        for backfill in &input.backfills {
            backfill.fields.attributes.iter().for_each(|one| backfills.add(one));
        }
        [tickets, players, backfills]
    }

    #[inline]
    fn add(&mut self, (name, value): (&str, &Value)) {
        let kind = match value {
            Value::Number(_) => ValueKind::Number,
            Value::Text(_) => ValueKind::Text,
            Value::TextList(_) => ValueKind::TextList,
            Value::NumberMap(_) => ValueKind::NumberMap,
        };
        self.0[kind as usize] |= bit(name);
    }

    pub(super) fn may_have(&self, kind: ValueKind, name: &str) -> bool {
        self.0[kind as usize] & bit(name) != 0
    }
}
