mod reload;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use matchwright_model::nearest;

use crate::{
    error::{ConfigError, Problem},
    reading::{
        document::{parse_toml, read_text},
        layers::{Layer, Layers},
        parameters::give_way_to_files,
        reader::Reader,
        tree::{Keys, Node, Origin, Value},
        values::quote,
    },
    settings::{Config, keys, queues},
};

const ENV_PREFIX: &str = "MATCHWRIGHT_";
const DEFAULT_DATA_DIR: &str = "matchwright-data";

/// More parts than any key needs. It bounds the depth of the tree.
const MAX_KEY_PARTS: usize = 32;

/// The flags that every server takes.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct ConfigArgs {
    /// A TOML config file; one file serves every Matchwright binary
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Keep state in this Redis, as in redis://127.0.0.1:6379 [default for serve: in the data folder]
    #[arg(long, value_name = "URL")]
    redis: Option<String>,

    /// The address to listen on; 0.0.0.0 admits other machines [default: 127.0.0.1]
    #[arg(long, value_name = "IP")]
    listen: Option<String>,

    /// The folder for whatever neither Redis nor PostgreSQL holds; --set data_dir=none keeps
    /// nothing [default for serve: matchwright-data]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<String>,

    /// Set one config key, as in --set query.page_size=500; may be repeated
    ///
    /// Each key is also an environment variable, as in MATCHWRIGHT_QUERY__PAGE_SIZE. Flags win
    /// over --set, --set over the environment, and the environment over the file.
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl ConfigArgs {
    /// The config that the file, this process's environment and the flags give.
    pub fn load(&self) -> Result<Config, ConfigError> {
        self.sources().resolve()
    }

    /// The same sources, for a binary that has flags of its own to add.
    pub fn sources(&self) -> Sources {
        Sources::of_process(self.config.as_deref(), &self.set)
            .flag("--redis", "redis", self.redis.as_deref())
            .flag("--listen", "listen", self.listen.as_deref())
            .flag("--data-dir", "data_dir", self.data_dir.as_deref())
    }
}

/// Layers of settings over the defaults. Each added layer wins over the earlier ones.
#[derive(Debug, Clone)]
pub struct Sources {
    root: Node,
    layers: Layers,
    mistakes: Vec<String>,
    warnings: Vec<String>,
}

impl Default for Sources {
    fn default() -> Self {
        let mut root = Node { value: Value::Table(Keys::new()), origin: Origin::Default };
        for name in queues::STOCK {
            let function = Node::typed(name, &Origin::Default);
            root.overlay(function.under(["queues", name, "function"].into_iter()));
        }
        Self { root, layers: Layers::default(), mistakes: Vec::new(), warnings: Vec::new() }
    }
}

impl Sources {
    /// A `--config` file, this process's environment, and each `--set`.
    pub fn of_process(file: Option<&Path>, settings: &[String]) -> Self {
        let variables = std::env::vars_os()
            .map(|(name, value)| (name.display().to_string(), value.display().to_string()));
        let sources = file.into_iter().fold(Self::default(), Self::file).environment(variables);
        settings.iter().fold(sources, |sources, setting| sources.set(setting))
    }

    /// Adds a TOML file.
    #[must_use]
    pub fn file(mut self, path: &Path) -> Self {
        match read_text(path) {
            // A pipe cannot be read again.
            Ok(text) if !path.is_file() => self.fixed_document(&text, path),
            Ok(text) => {
                let layer = Layer::File { path: path.into(), text: text.clone() };
                Arc::make_mut(&mut self.layers.0).push(layer);
                self.document(&text, path)
            }
            Err(mistake) => self.refuse(mistake),
        }
    }

    /// Adds a TOML text.
    #[must_use]
    pub fn toml(self, text: &str) -> Self {
        self.fixed_document(text, Path::new("config"))
    }

    /// Adds the `MATCHWRIGHT_` variables among these. An empty one counts as unset.
    #[must_use]
    pub fn environment(mut self, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        for (variable, value) in variables {
            let Some(name) = variable.strip_prefix(ENV_PREFIX) else { continue };
            if value.is_empty() || is_service_link(name, &value) {
                continue;
            }
            let key = name.to_lowercase().replace("__", ".");
            self = match stray_variable(&key) {
                None => self.put(&key, &value, &Origin::Environment(variable)),
                Some((hint, true)) => self.refuse(format!("{variable} is not a setting{hint}")),
                Some((hint, false)) => {
                    let warning = format!("ignoring {variable}, which is not a setting{hint}");
                    self.warnings.push(warning);
                    self
                }
            };
        }
        self
    }

    /// Adds one `KEY=VALUE`, as `--set` does.
    #[must_use]
    pub fn set(self, setting: &str) -> Self {
        match setting.split_once('=') {
            Some((key, value)) if !key.contains(':') => {
                self.put(key.trim(), value, &Origin::Flag("--set"))
            }
            _ => self.refuse(format!(
                "--set takes KEY=VALUE, as in query.page_size=500, not {}",
                quote(setting)
            )),
        }
    }

    /// Adds the text of a flag that stands for `key`, if it was given.
    #[must_use]
    pub fn flag(mut self, flag: &'static str, key: &str, text: Option<&str>) -> Self {
        if let Some(text) = text {
            let node = Node { value: Value::Text(text.into()), origin: Origin::Flag(flag) };
            self = self.lay(node.under(key.split('.')));
        }
        self
    }

    /// Makes `./matchwright-data` the data folder, unless a layer so far has set `data_dir`.
    #[must_use]
    pub fn or_default_data_dir(mut self) -> Self {
        if self.peek("data_dir").is_none() {
            let folder = Node::typed(DEFAULT_DATA_DIR, &Origin::Default);
            self.root.overlay(folder.under(["data_dir"].into_iter()));
        }
        self
    }

    /// Checks every setting, and reports all the mistakes at once.
    pub fn resolve(self) -> Result<Config, ConfigError> {
        self.resolve_with(|_| ()).map(|(config, ())| config)
    }

    /// A top-level value as it stands, unchecked.
    pub fn peek(&self, key: &str) -> Option<&Node> {
        let Value::Table(table) = &self.root.value else { return None };
        table.get(key)
    }

    /// The same as [`Self::resolve`], after `more` has taken keys of its own from the top level.
    pub fn resolve_with<T>(
        self,
        more: impl FnOnce(&mut crate::reading::Section<'_>) -> T,
    ) -> Result<(Config, T), ConfigError> {
        if !self.mistakes.is_empty() {
            return Err(ConfigError(self.mistakes));
        }
        let reader = Reader::default();
        let mut root = reader.root(self.root);
        let more = more(&mut root);
        let mut config = keys::read(root);
        config.warnings.extend(self.warnings);
        config.layers = self.layers;
        match reader.mistakes() {
            mistakes if mistakes.is_empty() => Ok((config, more)),
            mistakes => Err(ConfigError(mistakes)),
        }
    }

    pub(crate) fn to_json(&self) -> serde_json::Value {
        self.root.to_json()
    }

    /// Adds settings that stay as they are at a reload.
    pub(crate) fn lay(mut self, settings: Node) -> Self {
        Arc::make_mut(&mut self.layers.0).push(Layer::Fixed(settings.clone()));
        self.overlay(settings);
        self
    }

    fn overlay(&mut self, settings: Node) {
        give_way_to_files(&mut self.root, &settings);
        self.root.overlay(settings);
    }

    fn fixed_document(self, text: &str, path: &Path) -> Self {
        match parse_toml(text, path) {
            Ok(document) => self.lay(document),
            Err(mistake) => self.refuse(mistake),
        }
    }

    pub(crate) fn document(mut self, text: &str, path: &Path) -> Self {
        match parse_toml(text, path) {
            Ok(document) => self.overlay(document),
            Err(mistake) => self.mistakes.push(mistake.0),
        }
        self
    }

    fn put(self, key: &str, text: &str, origin: &Origin) -> Self {
        let parts = split_key(key);
        if parts.len() > MAX_KEY_PARTS {
            let problem = format!("has more than {MAX_KEY_PARTS} parts");
            return self.refuse(format!("{} ({origin}): {problem}", quote(key)));
        }
        self.lay(Node::typed(text, origin).under(parts.into_iter()))
    }

    pub(crate) fn refuse(mut self, mistake: impl Into<Problem>) -> Self {
        self.mistakes.push(mistake.into().0);
        self
    }
}

/// Splits at each dot outside double quotes.
fn split_key(key: &str) -> Vec<&str> {
    let mut quoted = false;
    let parts = key.split(|c| {
        quoted ^= c == '"';
        c == '.' && !quoted
    });
    parts.map(|part| part.trim_matches('"')).collect()
}

/// Kubernetes gives each pod such variables for every service named `matchwright-...`.
fn is_service_link(name: &str, value: &str) -> bool {
    ["SERVICE_HOST", "SERVICE_PORT", "_TCP"].iter().any(|mark| name.contains(mark))
        || (name.ends_with("PORT") && value.starts_with("tcp://"))
}

/// For a variable that names no section and no top-level key: a hint at any near one, and
/// whether it is a plain slip for that. Any other may belong to the operator's own scripts.
fn stray_variable(key: &str) -> Option<(String, bool)> {
    if key.contains('.') {
        return None;
    }
    let known = keys::known();
    if known.iter().any(|known| known.split('.').next() == Some(key)) {
        return None;
    }
    let Some(meant) = nearest(key, &known) else { return Some((String::new(), false)) };
    let slip = strsim::osa_distance(key, &meant.replace('.', "_")) <= 1;
    let variable = meant.replace('.', "__").to_uppercase();
    Some((format!("; the nearest is {ENV_PREFIX}{variable}"), slip))
}

impl Config {
    /// The defaults under a TOML text. Its relative paths start at the working directory.
    pub fn from_toml(text: &str) -> Result<Self, ConfigError> {
        Sources::default().toml(text).resolve()
    }
}

impl Default for Config {
    fn default() -> Self {
        Sources::default().resolve().expect("the defaults are valid")
    }
}
