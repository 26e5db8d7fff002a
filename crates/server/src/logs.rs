use std::io::{IsTerminal, stderr};

use matchwright_config::{LogConfig, LogFormat};
use matchwright_model::printable;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{
    field::MakeExt,
    filter::Targets,
    fmt::{self, format::debug_fn},
    prelude::*,
};

/// Sends this process's logs to standard error.
pub(crate) fn init(config: &LogConfig) {
    // Below warnings, the libraries under us would drown out our own events.
    let filter = Targets::new()
        .with_default(config.level.min(LevelFilter::WARN))
        .with_target("matchwright", config.level);
    let layer = fmt::layer().with_writer(stderr).log_internal_errors(false);
    let layer = match config.format {
        LogFormat::Json => layer.json().flatten_event(true).with_span_list(false).boxed(),
        LogFormat::Text => {
            let fields = debug_fn(|line, field, value| {
                let value = format!("{value:?}");
                match field.name() {
                    "message" => write!(line, "{}", printable(&value)),
                    name => write!(line, "{name}={}", printable(&value)),
                }
            });
            let colour = stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
            layer.with_target(false).with_ansi(colour).fmt_fields(fields.delimited(" ")).boxed()
        }
    };
    // A program that embeds us may have a subscriber of its own, which then stays.
    _ = tracing_subscriber::registry().with(layer).with(filter).try_init();
}
