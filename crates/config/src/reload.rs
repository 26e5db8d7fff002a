//! Reads a config again from the same sources, as its file changes.

use std::{fmt, path::PathBuf, sync::Arc};

use crate::{Config, ConfigError, Sources, files::read_text, tree::Node, values::Parsed};

/// The top-level keys that a running server follows.
const LIVE: [&str; 2] = ["auth", "tenants"];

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

    /// The config that `texts` give, and the top-level keys in which it differs from the first
    /// one to no effect.
    pub fn resolve(&self, texts: Texts) -> Result<(Config, Vec<String>), ConfigError> {
        let (before, now) = (self.sources(self.texts()).to_json(), self.sources(texts));
        let after = now.to_json();
        let keys = [&before, &after].into_iter().filter_map(|root| root.as_object()).flatten();
        let changed = keys.map(|(key, _)| key).filter(|&key| before[key] != after[key]);
        let mut unheeded = Vec::from_iter(changed.filter(|key| !LIVE.contains(&&***key)).cloned());
        unheeded.sort();
        unheeded.dedup();
        Ok((now.resolve()?, unheeded))
    }

    fn files(&self) -> impl Iterator<Item = (&PathBuf, &String)> {
        self.0.iter().filter_map(|layer| match layer {
            Layer::File { path, text } => Some((path, text)),
            Layer::Fixed(_) => None,
        })
    }

    fn sources(&self, texts: Texts) -> Sources {
        let mut texts = texts.into_iter();
        self.0.iter().fold(Sources::default(), |sources, layer| match layer {
            Layer::Fixed(node) => sources.lay(node.clone()),
            Layer::File { path, text } => match texts.next().unwrap_or_else(|| Ok(text.clone())) {
                Ok(text) => sources.document(&text, path),
                Err(mistake) => sources.refuse(mistake),
            },
        })
    }
}

/// Only the paths: the rest may hold secrets.
impl fmt::Debug for Layers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.files().map(|(path, _)| path)).finish()
    }
}
