//! Reads a config again from the same sources, as its file changes.

use super::Sources;
use crate::{
    error::ConfigError,
    reading::layers::{Layer, Layers, Texts},
    settings::Config,
};

/// The top-level keys that a running server follows.
const LIVE: [&str; 2] = ["auth", "tenants"];

impl Layers {
    /// The config that `texts` give, and the changed top-level keys that take a restart.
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
