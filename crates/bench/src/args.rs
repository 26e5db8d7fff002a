//! The flags, and the plan that they come to.

use std::{net::Ipv6Addr, time::Duration};

use anyhow::{Context, ensure};
use clap::{ValueEnum, value_parser};
use matchwright_proto::openmatch::FunctionConfig;

use crate::scenario::{Api, Scenario};

/// Where Open Match's examples put a match function.
const FUNCTION_PORT: u16 = 50502;
pub(crate) const MAX_RATE: u32 = 1_000_000;
/// The settings by which the bench finds and reaches its own servers.
const RESERVED: [&str; 6] = ["redis", "listen", "log", "tls", "auth", "tenants"];

/// What to measure, and on which servers.
#[derive(Debug, clap::Args)]
#[command(about = None, long_about = None)]
#[group(id = "load")]
pub struct Args {
    /// What the tickets ask for
    #[arg(long, value_name = "NAME", default_value = "first-come")]
    scenario: Scenario,

    /// Which calls the tickets use [default: open-match, or the only one that the scenario has]
    #[arg(long, value_name = "NAME")]
    api: Option<Api>,

    /// Tickets a second, for one run and no search [default: 500 and then a search, or 750 for `ranked`]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MAX_RATE)))]
    rate: Option<u32>,

    /// How long to measure, after a quarter as long of warm-up [default: 10s to 1m, by scenario]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    duration: Option<Duration>,

    /// How many tickets wait in `fetch`, `watchers` and `backlog` [default: 100000, 10000 and 300000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(2..=10_000_000))]
    tickets: Option<u32>,

    /// Decides the arrival times, parties, ratings and regions
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,

    /// Set a config key of the servers that it starts; may be repeated
    #[arg(long, value_name = "KEY=VALUE", conflicts_with = "frontend")]
    set: Vec<String>,

    /// The gRPC port of a running frontend, Matchwright's or Open Match's [default: start servers]
    #[arg(long, value_name = "URL", requires = "backend")]
    frontend: Option<String>,

    /// The gRPC port of that frontend's backend
    #[arg(long, value_name = "URL", requires = "frontend")]
    backend: Option<String>,

    /// A gRPC match function as that backend reaches it, or wasm://NAME [default: the scenario's]
    #[arg(long, value_name = "HOST[:PORT]", requires = "frontend", value_parser = function)]
    function: Option<FunctionConfig>,
}

pub(crate) struct Plan {
    pub(crate) scenario: Scenario,
    pub(crate) api: Api,
    pub(crate) function: FunctionConfig,
    pub(crate) has_stock_function: bool,
    pub(crate) rate: u32,
    pub(crate) searches: bool,
    pub(crate) duration: Duration,
    pub(crate) tickets: u32,
    pub(crate) seed: u64,
    /// For servers of its own, with the user's last.
    pub(crate) settings: Vec<String>,
}

impl Args {
    /// The frontend's and the backend's, if it is to start no servers.
    pub fn addresses(&self) -> Option<(&str, &str)> {
        self.frontend.as_deref().zip(self.backend.as_deref())
    }

    pub(crate) fn plan(&self) -> anyhow::Result<Plan> {
        let (scenario, apis) = (self.scenario, self.scenario.apis());
        let (api, named) = (self.api.unwrap_or(apis[0]), name(&scenario));
        ensure!(
            apis.contains(&api),
            "`{named}` runs only with --api {}; leave --api out",
            name(&apis[0])
        );
        ensure!(
            api == Api::OpenMatch || self.frontend.is_none(),
            "given servers get only Open Match's calls, and this run needs the {} API; \
             leave out --frontend and --backend",
            name(&api)
        );
        let standing = scenario.standing_tickets();
        ensure!(
            standing.is_some() || self.tickets.is_none(),
            "--tickets is for `fetch`, `watchers` and `backlog`; size `{named}` with --rate and --duration"
        );
        ensure!(
            standing.is_none() || self.rate.is_none(),
            "`{named}` has no rate; size it with --tickets"
        );
        ensure!(
            !matches!(scenario, Scenario::Fetch | Scenario::Backlog) || self.duration.is_none(),
            "`{named}` lasts until its tickets are matched; leave --duration out"
        );
        for setting in &self.set {
            let (key, _) = setting.split_once('=').with_context(|| {
                format!("--set {setting} has no value; write it as in query.page_size=500")
            })?;
            ensure!(
                !RESERVED.contains(&key.trim().split('.').next().unwrap_or_default()),
                "the bench sets {key} of its own servers; to change it, start the servers \
                 yourself, and give --frontend and --backend"
            );
        }

        let is_ranked = scenario == Scenario::Ranked;
        let stock = format!("wasm://{}", scenario.function());
        Ok(Plan {
            scenario,
            api,
            function: (self.function.clone())
                .unwrap_or(FunctionConfig { host: stock, ..Default::default() }),
            has_stock_function: self.function.is_none(),
            rate: self.rate.unwrap_or(if is_ranked { 750 } else { 500 }),
            searches: self.rate.is_none() && standing.is_none() && !is_ranked,
            duration: self.duration.unwrap_or(scenario.duration()),
            tickets: self.tickets.or(standing).unwrap_or(0),
            seed: self.seed,
            settings: [scenario.settings(api), self.set.clone()].concat(),
        })
    }
}

/// As it is written after its flag.
pub(crate) fn name(value: &impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let allowed = Duration::from_secs(1)..=Duration::from_secs(24 * 3600);
    let parsed = humantime::parse_duration(text).ok().filter(|time| allowed.contains(time));
    parsed.ok_or("give a time from 1s to 24h, as in 30s or 10m")
}

fn function(text: &str) -> Result<FunctionConfig, &'static str> {
    const FORMS: &str = "give HOST, HOST:PORT or wasm://NAME";

    if text.strip_prefix("wasm://").is_some_and(|name| !name.is_empty()) {
        return Ok(FunctionConfig { host: text.into(), ..Default::default() });
    }
    let (host, port) = match text.rsplit_once(':') {
        // Open Match joins host and port with a colon and nothing else.
        _ if text.parse::<Ipv6Addr>().is_ok() => (format!("[{text}]"), FUNCTION_PORT),
        Some((host, port)) if !text.ends_with(']') => {
            (host.into(), port.parse().ok().filter(|&port| port != 0).ok_or(FORMS)?)
        }
        _ => (text.into(), FUNCTION_PORT),
    };
    if host.is_empty() || host.contains(['/', ' ']) {
        return Err(FORMS);
    }
    Ok(FunctionConfig { host, port: port.into(), ..Default::default() })
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Command {
        #[command(flatten)]
        args: Args,
    }

    fn plan(flags: &str) -> anyhow::Result<Plan> {
        let words = ["bench"].into_iter().chain(flags.split_whitespace());
        Command::try_parse_from(words)?.args.plan()
    }

    #[test]
    fn a_function_is_a_host_with_or_without_a_port_or_a_module() {
        for (text, host, port) in [
            ("mmf", "mmf", 50502),
            ("10.0.0.1:7", "10.0.0.1", 7),
            ("::1", "[::1]", 50502),
            ("[::1]", "[::1]", 50502),
            ("[::1]:7", "[::1]", 7),
            ("wasm://duel@2", "wasm://duel@2", 0),
        ] {
            let parsed = function(text).unwrap();
            assert_eq!((&*parsed.host, parsed.port), (host, port));
        }
        for text in ["", ":7", "mmf:", "mmf:0", "mmf:70000", "http://mmf:7", "wasm://"] {
            assert!(function(text).is_err(), "{text}");
        }
    }

    #[test]
    fn only_a_run_without_a_rate_searches() {
        for (flags, expected) in [
            ("", (Api::OpenMatch, 500, true)),
            ("--api bulk --rate 9", (Api::Bulk, 9, false)),
            ("--scenario ranked", (Api::Native, 750, false)),
        ] {
            let plan = plan(flags).unwrap();
            assert_eq!((plan.api, plan.rate, plan.searches), expected);
        }
    }

    #[test]
    fn flags_that_do_not_fit_together_are_refused() {
        for (flags, said) in [
            ("--scenario backfill --api bulk", "only with --api open-match"),
            ("--scenario ranked --frontend a:1 --backend a:2", "only Open Match's calls"),
            ("--frontend a:1", "--backend"),
            ("--function mmf", "--frontend"),
            ("--frontend a:1 --backend a:2 --set a=b", "cannot be used with"),
            ("--tickets 10", "--rate and --duration"),
            ("--scenario watchers --rate 10", "--tickets"),
            ("--scenario fetch --duration 1s", "leave --duration out"),
            ("--duration 0s", "from 1s to 24h"),
            ("--set redis=redis://a", "start the servers yourself"),
            ("--set tick", "has no value"),
        ] {
            let error = plan(flags).err().unwrap().to_string();
            assert!(error.contains(said), "{flags}: {error}");
        }
    }
}
