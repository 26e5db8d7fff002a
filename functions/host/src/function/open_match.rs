//! What a function that was written for Open Match reads: its pools' filters, and whole tickets.

use matchwright_model::Time;
use matchwright_proto::openmatch::{self, double_range_filter::Exclude};

use super::reader::Reader;
use crate::{
    RunError,
    bindings::wire::{self, Attribute, FieldKind, Table},
    calls::Price,
};

impl Reader {
    pub(super) fn pool_filters(&self) -> Vec<wire::Filters> {
        let pools = self.input.pools.iter();
        pools.map(|pool| filters(pool.filters.clone().unwrap_or_default())).collect()
    }

    pub(super) fn ticket_fields(&self, surcharge: &mut u64) -> Result<wire::Fields, RunError> {
        let mut all = wire::Fields {
            offsets: vec![0],
            kinds: Vec::new(),
            names: wire::Strings::new(),
            numbers: Vec::new(),
            texts: wire::Strings::new(),
            payloads: wire::Strings::new(),
        };
        for row in 0..self.input.tickets.len() {
            let entry = self.entry(Table::Tickets, row as u32, surcharge)?;
            *surcharge += entry.price();
            let mut push = |kind: FieldKind, name: &str, number: f64, text: &str, bytes: &[u8]| {
                all.kinds.push(kind);
                all.names.push(name);
                all.numbers.push(number);
                all.texts.push(text);
                all.payloads.push_bytes(bytes);
            };
            for (name, value) in &entry.attributes {
                match value {
                    Attribute::Number(number) => push(FieldKind::Number, name, *number, "", &[]),
                    Attribute::Text(text) => push(FieldKind::Text, name, 0.0, text, &[]),
                    Attribute::TextList(_) | Attribute::NumberMap(_) => {}
                }
            }
            for (name, it) in &entry.extensions {
                push(FieldKind::Extension, name, 0.0, &it.type_url, &it.value);
            }
            for (name, it) in &entry.persistent_fields {
                push(FieldKind::PersistentField, name, 0.0, &it.type_url, &it.value);
            }
            all.offsets.push(all.kinds.len() as u32);
        }
        Ok(all)
    }
}

fn filters(pool: openmatch::Pool) -> wire::Filters {
    let range = |it: openmatch::DoubleRangeFilter| wire::RangeFilter {
        exclude_min: matches!(it.exclude(), Exclude::Min | Exclude::Both),
        exclude_max: matches!(it.exclude(), Exclude::Max | Exclude::Both),
        min: it.min,
        max: it.max,
        name: it.double_arg,
    };
    let texts = pool.string_equals_filters.into_iter();
    wire::Filters {
        ranges: pool.double_range_filters.into_iter().map(range).collect(),
        texts: texts.map(|it| (it.string_arg, it.value)).collect(),
        tags: pool.tag_present_filters.into_iter().map(|it| it.tag).collect(),
        created_before: pool.created_before.map(|time| Time::from(time).micros()),
        created_after: pool.created_after.map(|time| Time::from(time).micros()),
    }
}
