//! The contract's types and exports. Its imports are linked by hand, so that each is charged fuel.

pub(crate) mod function {
    wasmtime::component::bindgen!({ world: "match-function" });
}

pub(crate) mod evaluator {
    wasmtime::component::bindgen!({ world: "evaluator" });
}

pub(crate) mod wire {
    pub(crate) use super::{
        evaluator::matchwright::function::evaluation::Candidates,
        function::matchwright::function::{
            round::{
                Attribute, Entry, FieldKind, Fields, Filters, Input, Notice, Output, PingQuality,
                Pool, ProposalBackfill, ProposalExtension, RangeFilter, Seating, Table,
                WaitingReport,
            },
            types::{
                Extension, NumberColumn, NumberMapColumn, RowLists, Strings, TextColumn,
                TextListColumn,
            },
        },
    };
}

impl From<&prost_types::Any> for wire::Extension {
    fn from(any: &prost_types::Any) -> Self {
        Self { type_url: any.type_url.clone(), value: any.value.clone() }
    }
}

impl From<wire::Extension> for prost_types::Any {
    fn from(extension: wire::Extension) -> Self {
        Self { type_url: extension.type_url, value: extension.value }
    }
}
