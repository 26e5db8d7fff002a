//! FetchMatches: checks a call, then has it join a cycle.

use std::{sync::Arc, time::Duration};

use futures::{Stream, StreamExt};
use matchwright_config as config;
use matchwright_config::{BackendConfig, Config, Cycles, FunctionRef};
use matchwright_host::Kind;
use matchwright_model::{Id, Invalid, Pool, json, limits::PROFILE_POOLS};
use matchwright_proto::openmatch::{
    FetchMatchesResponse, FunctionConfig, MatchProfile, RunRequest,
};
use matchwright_server::{CancellationToken, telemetry::Span};
use prost::Message;
use tokio::time::Instant;

use super::{
    cycle::{Call, CycleRules},
    delivery::{self, Terms},
    evaluator::{Evaluator, cycle_round},
    failure::{Failure, Fault},
    functions::{self, ModuleRunner, Proposals},
    lanes::Lanes,
    proposal::Origin,
    remote::{NoTarget, Remotes, Target},
};
use crate::{
    modules::{Configured, LookupError, ModuleError, ModuleUse},
    refusal::Refusal,
    round::Matchmaker,
};

const PARAMS_EXTENSION: &str = "params";

pub(crate) struct Fetcher {
    config: BackendConfig,
    pending_timeout: Duration,
    matchmaker: Arc<Matchmaker>,
    modules: ModuleRunner,
    remotes: Remotes,
    lanes: Arc<Lanes>,
}

impl Fetcher {
    pub(crate) fn new(
        config: &Config,
        matchmaker: &Arc<Matchmaker>,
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
                let used = ModuleUse::of_cycles(module, &backend);
                Evaluator::Module(Arc::new(used), matchmaker.clone())
            }
        };
        let rules = CycleRules {
            registration: backend.registration_interval,
            collection: backend.proposal_collection_interval,
            evaluator_timeout: backend.evaluator_timeout,
            evaluator,
            matchmaker: matchmaker.clone(),
            shutdown: shutdown.clone(),
        };
        Ok(Self {
            config: backend,
            pending_timeout: config.tickets.pending_release_timeout,
            matchmaker: matchmaker.clone(),
            modules: ModuleRunner::new(matchmaker.clone()),
            remotes,
            lanes: Lanes::new(rules),
        })
    }

    /// The claims of the call's matches will be `holder`'s.
    pub(super) async fn fetch(
        &self,
        function: FunctionConfig,
        profile: MatchProfile,
        holder: Id,
        deadline: Option<Instant>,
    ) -> Result<impl Stream<Item = Result<FetchMatchesResponse, Failure>> + use<>, Refusal> {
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
            store: self.matchmaker.store.clone(),
            holder,
            pending_timeout: self.pending_timeout,
        });
        self.lanes.join(lane, Call { origin, proposals, outbox, place });
        Ok(matches)
    }

    fn origin(&self, function: &str, profile: &MatchProfile) -> Arc<Origin> {
        Origin::new(&profile.name, function, self.config.keep_ticket_edits)
    }

    async fn module(
        &self,
        host: &str,
        profile: MatchProfile,
    ) -> Result<(Arc<Origin>, Proposals), Refusal> {
        let reference = host
            .parse::<FunctionRef>()
            .map_err(|problem| Invalid::new("config.host", problem.to_string()))?;
        let module = self.matchmaker.library.serve(&reference, Kind::Function).await;
        let module = module.map_err(|error| match error {
            LookupError::Store(error) => Refusal::Store(error),
            error => Refusal::NotFound(format!("config.host: {error}")),
        })?;
        let (pools, parameters) = (pools(&profile)?, parameters(&profile)?);
        // Before the cycle, so that compiling does not use up its window.
        module.code.module().await.map_err(|error| error.refusal(&module.label))?;
        let (origin, function) =
            (self.origin(&module.label, &profile), Configured { module, parameters });
        let refused = |error: ModuleError| params_mistake(error.to_string());
        function.check().await.map_err(refused)?;
        Ok((origin.clone(), self.modules.clone().run(origin, function, profile, pools)))
    }

    fn remote(
        &self,
        function: FunctionConfig,
        profile: MatchProfile,
        deadline: Option<Instant>,
    ) -> Result<(Arc<Origin>, Proposals), Refusal> {
        let target = self.target(&function)?;
        let origin = self.origin(&target.to_string(), &profile);
        let replies = self.remotes.run(target, RunRequest { profile: Some(profile) }, deadline);
        let proposals = functions::remote(origin.clone(), replies);
        let proposals = cycle_round(&self.matchmaker).count_remote_run(&origin.function, proposals);
        Ok((origin, proposals.boxed()))
    }

    fn target(&self, function: &FunctionConfig) -> Result<Target, Refusal> {
        let tenant = &self.matchmaker.tenant;
        let settings = tenant.is_keyed().then(|| tenant.config());
        let own = settings.as_ref().map(|settings| &settings.allowed_hosts);
        Target::of(function, &self.config.allowed_hosts, own).map_err(|refusal| match refusal {
            NoTarget::Malformed(cause) => {
                let function = format!("{}:{}", Invalid::quote(&function.host), function.port);
                Failure::function(&function, Fault::Address(cause)).into()
            }
            NoTarget::Unlisted(address) => {
                let own = own.map(|_| format!(" or tenants.{}.allowed_hosts", tenant.name()));
                Refusal::Forbidden(format!(
                    "config.host: {address} is not in backend.allowed_hosts{}; \
                     ask the operator to list it",
                    own.unwrap_or_default()
                ))
            }
        })
    }
}

fn pools(profile: &MatchProfile) -> Result<Vec<Pool>, Invalid> {
    if profile.pools.len() > PROFILE_POOLS {
        return Err(Invalid::new(
            "profile.pools",
            format!("there are over {PROFILE_POOLS}; spread them over several profiles"),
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
    match holds_struct.then(|| prost_types::Struct::decode(&*params.value)) {
        Some(Ok(object)) => Ok(json::from_struct(&object).to_string()),
        _ => Err(params_mistake("must hold a google.protobuf.Struct".into())),
    }
}

fn params_mistake(problem: String) -> Invalid {
    Invalid::new(format!("profile.extensions[\"{PARAMS_EXTENSION}\"]"), problem)
}
