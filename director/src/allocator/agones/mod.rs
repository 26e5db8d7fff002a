//! Agones' allocator service, by gRPC.

mod link;
mod request;
mod status;

use std::{collections::BTreeMap, time::Duration};

use anyhow::Context;
use async_trait::async_trait;
use link::Link;
use matchwright_config::{Address, AgonesFleet};
use matchwright_proto::{
    agones::{AllocationRequest, AllocationResponse},
    v1::Match,
};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::{Allocation, Allocator, Cause, Failure, Order, best_region};

/// Agones works on a call for up to 30 s, whether or not its caller still waits.
const LONGEST_CALL: Duration = Duration::from_secs(35);
const LOOK_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Agones {
    tenant: String,
    /// By region. Under the empty name is one that takes every match.
    fleets: BTreeMap<String, (AgonesFleet, Link)>,
    timeout: Duration,
}

impl Agones {
    pub(super) fn new(
        tenant: &str,
        fleets: &BTreeMap<String, AgonesFleet>,
        timeout: Duration,
    ) -> anyhow::Result<Self> {
        let fleets = fleets.iter().map(|(region, fleet)| {
            let link = Link::open(fleet).with_context(|| fleet.url.to_string())?;
            Ok((region.clone(), (fleet.clone(), link)))
        });
        Ok(Self { tenant: tenant.into(), fleets: fleets.collect::<anyhow::Result<_>>()?, timeout })
    }

    fn cluster(&self, region: &str) -> Result<&(AgonesFleet, Link), Failure> {
        let found = self.fleets.get(region).or_else(|| self.fleets.get(""));
        found.ok_or_else(|| Cause::Fatal.because("the region has no fleet"))
    }

    /// Looks for the server of a call that has not told of one, until `end`. It takes no other.
    async fn look_for(
        &self,
        order: Order<'_>,
        (fleet, link): &(AgonesFleet, Link),
        end: Instant,
    ) -> Result<Option<String>, Failure> {
        loop {
            let is_last = Instant::now() >= end;
            let request = request::for_lost_server(&self.tenant, fleet, order)?;
            match call(fleet, link, request, self.timeout).await {
                Err(failure) if !failure.kind.needs_the_operator() => {}
                outcome => return outcome.map(Some),
            }
            if is_last {
                return Ok(None);
            }
            sleep_until(end.min(Instant::now() + LOOK_INTERVAL)).await;
        }
    }
}

#[async_trait]
impl Allocator for Agones {
    fn regions_for(&self, game: &Match) -> Vec<String> {
        if self.fleets.contains_key("") {
            return vec![best_region(game)];
        }
        if game.regions.is_empty() {
            let mut all = Vec::from_iter(self.fleets.keys().cloned());
            // Ids are random, so this spreads the matches.
            all.rotate_left(game.id.bytes().map(usize::from).sum::<usize>() % self.fleets.len());
            return all;
        }
        game.regions.iter().filter(|region| self.fleets.contains_key(*region)).cloned().collect()
    }

    async fn allocate(&self, order: Order<'_>) -> Result<Allocation, Failure> {
        let cluster = self.cluster(order.region)?;
        let (fleet, link) = cluster;
        let limit = self.timeout.max(LONGEST_CALL);
        let end = Instant::now() + limit;
        let calling = call(fleet, link, request::for_order(&self.tenant, fleet, order)?, limit);
        // In case the reply is lost without a sign. Only the call itself can say that it failed.
        let looking = async {
            sleep(self.timeout).await;
            self.look_for(order, cluster, end).await
        };
        let answer = tokio::select! {
            biased;
            answer = calling => answer,
            Ok(Some(connection)) = looking => Ok(connection),
        };
        let connection = match answer {
            Err(failure) if failure.kind == Cause::Unknown => {
                self.look_for(order, cluster, end).await?.ok_or(failure)?
            }
            answer => answer?,
        };
        Ok(Allocation::at(connection, order.region))
    }

    fn is_idempotent(&self) -> bool {
        false
    }

    async fn update(&self, game: &Match) -> Result<(), Failure> {
        let (fleet, link) = self.cluster(&game.region)?;
        let request = request::for_update(&self.tenant, fleet, game)?;
        call(fleet, link, request, self.timeout).await.map(drop)
    }

    async fn free(&self, _: &Match, _: &str) -> Result<(), Failure> {
        Err(Cause::Refused.because("Agones cannot take a server back, so it must exit by itself"))
    }
}

/// Gives the server's connection.
async fn call(
    fleet: &AgonesFleet,
    link: &Link,
    request: AllocationRequest,
    limit: Duration,
) -> Result<String, Failure> {
    let mut request = tonic::Request::new(request);
    request.set_timeout(limit);
    let reply = timeout(limit, async { link.client(fleet).await.allocate(request).await }).await;
    let reply = reply.map_err(|_| Failure::silence(limit))?;
    connection(reply.map_err(|status| status::classify(&status, fleet))?.get_ref(), fleet)
}

fn connection(server: &AllocationResponse, fleet: &AgonesFleet) -> Result<String, Failure> {
    let name = &server.game_server_name;
    if name.is_empty() && server.address.is_empty() {
        // An operator can have Agones answer OK when it has no server.
        return Err(status::full(fleet));
    }
    let lacks =
        |what: String| Cause::Unusable.because(format!("the game server {name} has {what}"));
    let host = match &fleet.address_type {
        None => &server.address,
        Some(wanted) => {
            let mut addresses = server.addresses.iter();
            let found = addresses.find(|address| address.r#type.eq_ignore_ascii_case(wanted));
            let types = Vec::from_iter(server.addresses.iter().map(|address| &address.r#type));
            &found.ok_or_else(|| lacks(format!("no {wanted} address, only {types:?}")))?.address
        }
    };
    if host.is_empty() {
        return Err(lacks("no address".into()));
    }
    let mut ports = server.ports.iter();
    let port =
        match (ports.find(|port| fleet.port.iter().all(|name| *name == port.name)), &fleet.port) {
            (Some(port), _) => port.port,
            (None, None) => return Ok(host.clone()),
            (None, Some(wanted)) => {
                let names = Vec::from_iter(server.ports.iter().map(|port| &port.name));
                return Err(lacks(format!("no port named {wanted:?}, only {names:?}")));
            }
        };
    let port = u16::try_from(port).map_err(|_| lacks(format!("the impossible port {port}")))?;
    Ok(Address { host: host.clone(), port, tls: false }.to_string())
}
