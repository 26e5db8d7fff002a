//! Links host calls, and charges each for the data that it moves.

use wasmtime::{
    Engine, StoreContextMut, Trap,
    component::{ComponentNamedList, Lift, Linker, LinkerInstance, Lower, Resource, ResourceType},
};

use crate::{RunError, bindings::wire, error::message, sandbox::State, wasi};

/// Prices in fuel, near what the same time would buy inside the module.
const CALL_FUEL: u64 = 500;
const ALLOCATION_FUEL: u64 = 100;
const NUMBER_FUEL: u64 = 16;
pub(crate) const BYTE_FUEL: u64 = 2;

/// A linker with the interface that both worlds import, and the one behind WASI.
pub(crate) fn linker<Job: 'static>(engine: &Engine) -> wasmtime::Result<Linker<State<Job>>> {
    let mut linker = Linker::new(engine);
    let mut calls = Calls::of(&mut linker, "diagnostics")?;
    calls.command("log", |state: &mut State<Job>, (line,): (String,)| state.log.line(&line))?;
    calls.command("abort", |_, (text,): (String,)| Err(RunError::Aborted(message(&text))))?;

    let mut calls = Calls { instance: linker.instance(wasi::SYSTEM)?, prefix: String::new() };
    calls.query("now", |state, (): ()| Ok(state.system.nanoseconds()))?;
    calls.query("seed", |state, (): ()| Ok(state.system.seed))?;
    calls.command("write", |state, (is_error, bytes): (bool, Vec<u8>)| {
        state.log.write(is_error, &bytes)
    })?;
    calls.command("exit", |_, (status,): (u32,)| {
        Err(RunError::Trapped(format!("it exited with status {status}")))
    })?;
    Ok(linker)
}

/// The calls of one interface.
pub(crate) struct Calls<'a, Job: 'static> {
    instance: LinkerInstance<'a, State<Job>>,
    prefix: String,
}

impl<'a, Job> Calls<'a, Job> {
    pub(crate) fn of(
        linker: &'a mut Linker<State<Job>>,
        interface: &str,
    ) -> wasmtime::Result<Self> {
        // The linker also gives these to a module that imports an earlier 1.x.
        let instance = linker.instance(&format!("matchwright:function/{interface}@1.1.0"))?;
        Ok(Self { instance, prefix: String::new() })
    }

    /// Declares a resource, whose methods are the calls that follow. A run has one of each, and
    /// its data is in the job, so a handle stands for nothing.
    pub(crate) fn resource<R: 'static>(&mut self, name: &str) -> wasmtime::Result<()> {
        self.prefix = format!("[method]{name}.");
        self.instance.resource(name, ResourceType::host::<R>(), |_, _| Ok(()))
    }

    /// A call with a result.
    pub(crate) fn query<Arguments, Reply>(
        &mut self,
        name: &str,
        answer: fn(&mut State<Job>, Arguments) -> Result<Reply, RunError>,
    ) -> wasmtime::Result<()>
    where
        Arguments: ComponentNamedList + Lift + Price + 'static,
        Reply: Lower + Price + 'static,
    {
        self.link(name, move |state, arguments| Ok((answer(state, arguments)?,)))
    }

    /// A call without one.
    pub(crate) fn command<Arguments: ComponentNamedList + Lift + Price + 'static>(
        &mut self,
        name: &str,
        obey: fn(&mut State<Job>, Arguments) -> Result<(), RunError>,
    ) -> wasmtime::Result<()> {
        self.link(name, obey)
    }

    fn link<Arguments, Results>(
        &mut self,
        name: &str,
        call: impl Fn(&mut State<Job>, Arguments) -> Result<Results, RunError> + Send + Sync + 'static,
    ) -> wasmtime::Result<()>
    where
        Arguments: ComponentNamedList + Lift + Price + 'static,
        Results: ComponentNamedList + Lower + Price + 'static,
    {
        let name = format!("{}{name}", self.prefix);
        self.instance.func_wrap(&name, move |mut store, arguments: Arguments| {
            charge(&mut store, CALL_FUEL + arguments.price())?;
            let results = call(store.data_mut(), arguments)?;
            let surcharge = std::mem::take(&mut store.data_mut().surcharge);
            charge(&mut store, surcharge + results.price())?;
            Ok(results)
        })
    }
}

fn charge<T>(store: &mut StoreContextMut<'_, T>, fuel: u64) -> wasmtime::Result<()> {
    let left = store.get_fuel()?.checked_sub(fuel);
    store.set_fuel(left.unwrap_or(0))?;
    left.map(drop).ok_or_else(|| Trap::OutOfFuel.into())
}

/// The fuel that it costs to make a value and move it across the sandbox's edge.
pub(crate) trait Price {
    fn price(&self) -> u64;
}

macro_rules! priced {
    ($($kind:ty $(where $($part:ident),*)? => |$value:pat_param| $price:expr;)*) => {$(
        impl$(<$($part: Price),*>)? Price for $kind {
            fn price(&self) -> u64 {
                let $value = self;
                $price
            }
        }
    )*};
}

macro_rules! priced_by_fields {
    ($($record:ident { $($field:ident),* })*) => {
        priced!($(wire::$record => |record| 0 $(+ record.$field.price())*;)*);
    };
}

impl<R> Price for Resource<R> {
    fn price(&self) -> u64 {
        0
    }
}

priced! {
    () => |_| 0;
    wire::Table => |_| 0;
    wire::FieldKind => |_| BYTE_FUEL;
    bool => |_| BYTE_FUEL;
    u8 => |_| BYTE_FUEL;
    u32 => |_| NUMBER_FUEL;
    u64 => |_| NUMBER_FUEL;
    i64 => |_| NUMBER_FUEL;
    f64 => |_| NUMBER_FUEL;
    String => |text| ALLOCATION_FUEL + BYTE_FUEL * text.len() as u64;
    Vec<T> where T => |items| ALLOCATION_FUEL + items.iter().map(T::price).sum::<u64>();
    Option<T> where T => |value| value.as_ref().map_or(0, T::price);
    (A,) where A => |(a,)| a.price();
    (A, B) where A, B => |(a, b)| a.price() + b.price();
    (A, B, C) where A, B, C => |(a, b, c)| a.price() + b.price() + c.price();
    (A, B, C, D) where A, B, C, D => |(a, b, c, d)| a.price() + b.price() + c.price() + d.price();
    (A, B, C, D, E) where A, B, C, D, E =>
        |(a, b, c, d, e)| a.price() + b.price() + c.price() + d.price() + e.price();
    wire::Attribute => |attribute| match attribute {
        wire::Attribute::Number(number) => number.price(),
        wire::Attribute::Text(text) => text.price(),
        wire::Attribute::TextList(list) => list.price(),
        wire::Attribute::NumberMap(map) => map.price(),
    };
}

priced_by_fields! {
    Strings { utf8, offsets }
    NumberColumn { values, present }
    TextColumn { dictionary, codes, present }
    TextListColumn { dictionary, offsets, codes, present }
    NumberMapColumn { keys, values }
    RowLists { offsets, rows }
    Extension { type_url, value }
    Pool { name, tickets, backfills }
    RangeFilter { name, min, max }
    Filters { ranges, texts, tags }
    Fields { offsets, kinds, names, numbers, texts, payloads }
    PingQuality { age_seconds, estimated }
    Seating { offsets, teams, arriving }
    Entry { id, attributes, tags, extensions, persistent_fields }
    ProposalExtension { name, value }
    ProposalBackfill { numbers, texts, tags, extensions }
    WaitingReport { windows, obstacle }
    Notice { code, text, numbers }
}
