//! From text to typed values, with each mistake traced to its line. It knows no setting by name,
//! so files that are a config with more keys, as scenarios are, use it too.

pub(crate) mod document;
pub(crate) mod json;
pub(crate) mod layers;
pub(crate) mod parameters;
pub(crate) mod reader;
pub(crate) mod tree;
pub(crate) mod values;

pub use layers::{Layers, Texts};
pub use reader::Section;
pub use tree::Node;
pub use values::{
    Params, Parsed, check_name, duration, duration_or_zero, existing_file, expected, flag, list,
    number, or_none, single, text, whole, within,
};
