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
    FetchMatchesResponse, FunctionConfig, MatchProfile, RunRequest,
};
use matchwright_service::{
    CancellationToken, Config, OrStatus,
    config::{self, BackendConfig, Cycles, FunctionRef},
    store_status,
    telemetry::Span,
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
    measures,
    refusal::Refusal,
    registry::{LookupError, ModuleError, Use},
    remote::{NoTarget, Remotes, Target},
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
            tenant: shared.tenant.name().into(),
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
        let place = self.lanes.take_place()?;
        let lane = match self.config.cycles {
            Cycles::Shared => String::new(),
            Cycles::PerProfile => profile.name.clone(),
        };
        let (origin, proposals) = if function.host.starts_with("wasm://") {
            self.module(&function.host, profile).await?
        } else {
            self.remote(function, profile, deadline)?
        };
        let proposals = Span::current().within(proposals).boxed();
        let (outbox, matches) = delivery::open(Terms {
            store: self.shared.store.clone(),
            holder,
            pending_timeout: self.pending_timeout,
        });
        self.lanes.join(lane, Call { origin, proposals, outbox, place });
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
        let entry = entry.map_err(|error| match error {
            LookupError::Store(error) => store_status(&error),
            error => Status::not_found(format!("config.host: {error}")),
        })?;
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
        let target = self.target(&function)?;
        let origin = self.origin(&target.to_string(), &profile);
        let replies = self.remotes.run(target, RunRequest { profile: Some(profile) }, deadline);
        let proposals = functions::remote(origin.clone(), replies);
        let proposals = measures::remote_run(&self.shared, &origin.function, proposals);
        Ok((origin, proposals.boxed()))
    }

    fn target(&self, function: &FunctionConfig) -> Result<Target, Status> {
        let tenant = &self.shared.tenant;
        let settings = tenant.is_keyed().then(|| tenant.config());
        let own = settings.as_ref().map(|settings| &settings.allowed_hosts);
        Target::of(function, &self.config.allowed_hosts, own).map_err(|refusal| match refusal {
            NoTarget::Malformed(cause) => {
                let function = format!("{}:{}", Invalid::quote(&function.host), function.port);
                Failure::Function { function, cause: cause.into() }.into()
            }
            NoTarget::Unlisted(address) => {
                let own = own.map(|_| format!(" or tenants.{}.allowed_hosts", tenant.name()));
                Status::permission_denied(format!(
                    "config.host: {address} is not in backend.allowed_hosts{}; \
                     ask the operator to list it",
                    own.unwrap_or_default()
                ))
            }
        })
    }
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
