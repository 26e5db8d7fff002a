//! FetchMatches: checks a call, then has it join a cycle.

mod cycle;
mod delivery;
mod evaluator;
mod failure;
mod functions;
mod lanes;
mod proposal;

use std::{sync::Arc, time::Duration};

use futures::{StreamExt, stream::BoxStream};
use matchwright_host::Kind;
use matchwright_model::{Id, Invalid, Pool, json};
use matchwright_proto::openmatch::{
    FetchMatchesResponse, FunctionConfig, MatchProfile, RunRequest, function_config::Type,
};
use matchwright_service::{
    CancellationToken, Config, OrStatus,
    config::{self, Address, BackendConfig, Cycles, FunctionRef},
};
use prost::Message;
use tokio::time::Instant;
use tonic::Status;

use self::{
    cycle::{Call, Rules},
    delivery::Terms,
    evaluator::Evaluator,
    failure::Failure,
    functions::{ModuleRunner, Proposals},
    lanes::Lanes,
    proposal::Origin,
};
use crate::{
    refusal::Refusal,
    registry::{ModuleError, Use},
    remote::{Remotes, Target},
    sandbox::Configured,
    shared::Shared,
};

const PARAMS_EXTENSION: &str = "params";
const MAX_POOLS: usize = 10_000;

pub(crate) type Matches = BoxStream<'static, Result<FetchMatchesResponse, Status>>;

pub(crate) struct Fetcher {
    config: BackendConfig,
    pending_timeout: Duration,
    shared: Arc<Shared>,
    modules: ModuleRunner,
    remotes: Remotes,
    lanes: Arc<Lanes>,
}

impl Fetcher {
    pub(crate) fn new(
        config: &Config,
        shared: &Arc<Shared>,
        shutdown: &CancellationToken,
    ) -> anyhow::Result<Self> {
        let (backend, remotes) = (config.backend.clone(), Remotes::new(config)?);
        let evaluator = match &backend.evaluator {
            config::Evaluator::Grpc(address) => {
                Evaluator::Remote(Target::Grpc(address.clone()), remotes.clone())
            }
            config::Evaluator::Http(address) => {
                Evaluator::Remote(Target::Rest(address.clone()), remotes.clone())
            }
            config::Evaluator::Wasm(module) => {
                let used = Use::of_cycles(module, &backend);
                Evaluator::Module(Arc::new(used), shared.clone())
            }
        };
        let rules = Rules {
            registration: backend.registration_interval,
            collection: backend.proposal_collection_interval,
            evaluator_timeout: backend.evaluator_timeout,
            evaluator,
            store: shared.store.clone(),
            shutdown: shutdown.clone(),
        };
        Ok(Self {
            config: backend,
            pending_timeout: config.tickets.pending_release_timeout,
            shared: shared.clone(),
            modules: ModuleRunner::new(shared.clone()),
            remotes,
            lanes: Lanes::new(rules),
        })
    }

    /// The claims of the call's matches will be `holder`'s.
    pub(crate) async fn fetch(
        &self,
        function: FunctionConfig,
        profile: MatchProfile,
        holder: Id,
        deadline: Option<Instant>,
    ) -> Result<Matches, Status> {
        let lane = match self.config.cycles {
            Cycles::Shared => String::new(),
            Cycles::PerProfile => profile.name.clone(),
        };
        let (origin, proposals) = if function.host.starts_with("wasm://") {
            self.module(&function.host, profile).await?
        } else {
            self.remote(function, profile, deadline)?
        };
        let (outbox, matches) = delivery::open(Terms {
            store: self.shared.store.clone(),
            holder,
            pending_timeout: self.pending_timeout,
        });
        self.lanes.join(lane, Call { origin, proposals, outbox });
        Ok(matches.boxed())
    }

    fn origin(&self, function: &str, profile: &MatchProfile) -> Arc<Origin> {
        Origin::new(&profile.name, function, self.config.keep_ticket_edits)
    }

    async fn module(
        &self,
        host: &str,
        profile: MatchProfile,
    ) -> Result<(Arc<Origin>, Proposals), Status> {
        let reference: FunctionRef =
            host.parse().map_err(|problem| Invalid::new("config.host", problem)).or_status()?;
        let entry = self.shared.registry.serve(&reference, Kind::Function).await;
        let entry = entry.map_err(|error| Status::not_found(format!("config.host: {error}")))?;
        let (pools, parameters) = (pools(&profile).or_status()?, parameters(&profile).or_status()?);
        let (origin, module) =
            (self.origin(&entry.label, &profile), Configured { entry, parameters });
        // Before the cycle, so that compiling does not use up its window.
        module
            .entry
            .code
            .module()
            .await
            .map_err(|error| Refusal::of_module(&module.entry.label, error))?;
        let refused = |error: ModuleError| params_mistake(error.to_string());
        module.check().await.map_err(refused).or_status()?;
        Ok((origin.clone(), self.modules.clone().run(origin, module, profile, pools)))
    }

    fn remote(
        &self,
        function: FunctionConfig,
        profile: MatchProfile,
        deadline: Option<Instant>,
    ) -> Result<(Arc<Origin>, Proposals), Status> {
        let target = self.target(function)?;
        let origin = self.origin(&target.to_string(), &profile);
        let replies = self.remotes.run(target, RunRequest { profile: Some(profile) }, deadline);
        Ok((origin.clone(), functions::remote(origin, replies)))
    }

    fn target(
        &self,
        FunctionConfig { host, port, r#type }: FunctionConfig,
    ) -> Result<Target, Status> {
        let failure = |cause: &str| Failure::Function {
            function: format!("{}:{port}", Invalid::quote(&host)),
            cause: cause.into(),
        };
        let name = plain_host(&host).ok_or_else(|| {
            failure("config.host must be wasm://NAME, a host name or an IP address")
        })?;
        let port = u16::try_from(port)
            .ok()
            .filter(|&port| port != 0)
            .ok_or_else(|| failure("config.port must be from 1 to 65535"))?;
        let address = Address { host: name.into(), port };
        if !self.config.may_dial(name, port) {
            return Err(Status::permission_denied(format!(
                "config.host: {address} is not in backend.allowed_hosts"
            )));
        }
        match Type::try_from(r#type) {
            Ok(Type::Grpc) => Ok(Target::Grpc(address)),
            Ok(Type::Rest) => Ok(Target::Rest(address)),
            Err(_) => Err(failure("config.type must be GRPC or REST").into()),
        }
    }
}

/// A host with nothing in it that a URL would read as a user, a port or a path.
fn plain_host(host: &str) -> Option<&str> {
    let host = host.strip_prefix("dns:///").unwrap_or(host);
    let bare = host.trim_start_matches('[').trim_end_matches(']');
    if bare.parse::<std::net::Ipv6Addr>().is_ok() {
        return Some(bare);
    }
    // Go dials this machine when the host is empty.
    let host = if host.is_empty() { "localhost" } else { host };
    (host.len() <= 255
        && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte)))
    .then_some(host)
}

fn pools(profile: &MatchProfile) -> Result<Vec<Pool>, Invalid> {
    if profile.pools.len() > MAX_POOLS {
        return Err(Invalid::new(
            "profile.pools",
            format!("there are over {MAX_POOLS}; spread them over several profiles"),
        ));
    }
    let checked = |(place, pool)| {
        Pool::from_open_match(pool)
            .map_err(|error| error.within(&format!("profile.pools[{place}]")))
    };
    profile.pools.iter().enumerate().map(checked).collect()
}

fn parameters(profile: &MatchProfile) -> Result<String, Invalid> {
    let Some(params) = profile.extensions.get(PARAMS_EXTENSION) else { return Ok("{}".into()) };
    let holds_struct = params.type_url.rsplit('/').next() == Some("google.protobuf.Struct");
    match prost_types::Struct::decode(&*params.value) {
        Ok(object) if holds_struct => Ok(json::from_struct(&object).to_string()),
        _ => Err(params_mistake("must hold a google.protobuf.Struct".into())),
    }
}

fn params_mistake(problem: String) -> Invalid {
    Invalid::new(format!("profile.extensions[\"{PARAMS_EXTENSION}\"]"), problem)
}
