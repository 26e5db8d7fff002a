//! What a server's `main` does around the server: logs, telemetry, signals and the exit code.

use std::{
    fmt::Display,
    io::{self, Write},
    process::ExitCode,
    time::Duration,
};

use anyhow::Context;
use matchwright_config::{Config, ConfigError, LogFormat};
use matchwright_model::printable;
use tokio_util::sync::CancellationToken;

use crate::{logs, telemetry};

/// The code that clap, too, exits with when it is called wrongly.
const USAGE: u8 = 2;

/// Runs `body` as the whole of a process. Its token is cancelled by SIGTERM or Ctrl-C; a second
/// signal ends the process at once. The exit code is 2 for a bad config and 1 for another failure.
pub fn run(
    config: Result<Config, ConfigError>,
    body: impl AsyncFnOnce(Config, CancellationToken) -> anyhow::Result<()>,
) -> ExitCode {
    let config = match config {
        Ok(config) => config,
        Err(error) => {
            report_failure(error);
            return USAGE.into();
        }
    };
    logs::init(&config.log);
    for warning in &config.warnings {
        tracing::warn!("{warning}");
    }
    raise_open_file_limit();

    let log_format = config.log.format;
    let observed = async |shutdown| {
        telemetry::start(&config, &shutdown).await?;
        let outcome = body(config, shutdown).await;
        telemetry::finish().await;
        outcome
    };
    let Err(error) = block_on(observed) else {
        return ExitCode::SUCCESS;
    };
    match log_format {
        LogFormat::Json => tracing::error!("{error:#}"),
        LogFormat::Text => report_failure(error),
    }
    ExitCode::FAILURE
}

/// Prints an error and its causes to standard error, with control characters escaped.
pub fn report_failure(error: impl Display) {
    let message = format!("{error:#}");
    let lines: Vec<_> = message.lines().map(printable).collect();
    // With standard error closed there is nobody left to tell.
    _ = writeln!(io::stderr(), "error: {}", lines.join("\n"));
}

fn block_on(body: impl AsyncFnOnce(CancellationToken) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Runtime::new().context("cannot start the worker threads")?;
    let outcome = runtime.block_on(async {
        let shutdown = CancellationToken::new();
        let mut stop_signal = stop_signals().context("cannot listen for signals")?;
        let signals = async {
            stop_signal().await;
            tracing::info!("stopping");
            shutdown.cancel();
            stop_signal().await;
        };
        tokio::select! {
            biased;
            () = signals => anyhow::bail!("stopped at once by a second signal"),
            outcome = body(shutdown.clone()) => outcome,
        }
    });
    // The drain is over: a function that is still running has nobody to answer.
    runtime.shutdown_timeout(Duration::from_millis(100));
    outcome
}

/// Each call of what it gives waits for the next SIGTERM or Ctrl-C.
#[cfg(unix)]
pub fn stop_signals() -> io::Result<impl AsyncFnMut()> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move || {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
pub fn stop_signals() -> io::Result<impl AsyncFnMut()> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move || _ = interrupt.recv().await)
}

/// Each waiting player may hold a connection, and the usual soft limit is 1,024.
fn raise_open_file_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

        let limit = getrlimit(Resource::Nofile);
        // macOS reports no hard limit, yet refuses a soft one above this.
        let raised = limit.maximum.unwrap_or(10_240);
        if limit.current.is_some_and(|current| current < raised)
            && let Err(error) =
                setrlimit(Resource::Nofile, Rlimit { current: Some(raised), ..limit })
        {
            tracing::warn!(%error, limit = limit.current, "cannot raise the open-file limit");
        }
    }
}
