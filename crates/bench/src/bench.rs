use std::{cell::Cell, rc::Rc};

use crate::{args::Plan, halt::Halt, line::Target};

/// What all runs share.
pub(crate) struct Bench {
    pub(crate) plan: Plan,
    pub(crate) target: Target,
    pub(crate) halt: Rc<Halt>,
    pub(crate) say: fn(&str),
    /// The names and ids of its own servers.
    pub(crate) processes: Vec<(&'static str, u32)>,
    pub(crate) set_cpu_us: Option<f64>,
    /// A create failed, and may still have left a ticket of which the bench knows nothing.
    pub(crate) may_have_strays: Cell<bool>,
}
