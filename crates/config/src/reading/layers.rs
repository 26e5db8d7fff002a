//! What a config was made from, kept so that it can be read again.

use std::{fmt, path::PathBuf, sync::Arc};

use super::{document::read_text, tree::Node, values::Parsed};

/// One of the sources above the defaults.
#[derive(Clone)]
pub(crate) enum Layer {
    File { path: PathBuf, text: String },
    Fixed(Node),
}

/// What a config was made from, lowest first.
#[derive(Clone, Default)]
pub struct Layers(pub(crate) Arc<Vec<Layer>>);

/// What each file holds, or why it cannot be read.
pub type Texts = Vec<Parsed<String>>;

impl Layers {
    /// What the files held when the config was made.
    pub fn texts(&self) -> Texts {
        self.files().map(|(_, text)| Ok(text.clone())).collect()
    }

    /// What they hold now. By path, so a link that has been swapped leads to the new file.
    pub fn read(&self) -> Texts {
        self.files().map(|(path, _)| read_text(path)).collect()
    }

    fn files(&self) -> impl Iterator<Item = (&PathBuf, &String)> {
        self.0.iter().filter_map(|layer| match layer {
            Layer::File { path, text } => Some((path, text)),
            Layer::Fixed(_) => None,
        })
    }
}

/// Only the paths: the rest may hold secrets.
impl fmt::Debug for Layers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.files().map(|(path, _)| path)).finish()
    }
}
