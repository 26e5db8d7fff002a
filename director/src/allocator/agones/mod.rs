//! Agones' allocator service, by gRPC.

mod link;
mod request;
mod status;

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use anyhow::Context;
use async_trait::async_trait;
use link::Link;
use matchwright_proto::{agones::AllocationResponse, v1::Match};
use matchwright_service::config::{Address, AgonesFleet};

use super::{Allocation, Allocator, Failure, Kind, Order, best_region};

pub(super) struct Agones {
    tenant: String,
    /// By region. Under the empty name is one that takes every match.
    fleets: BTreeMap<String, (AgonesFleet, Link)>,
    timeout: Duration,
    /// Spreads the matches that name no region.
    turn: AtomicUsize,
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
        Ok(Self {
            tenant: tenant.into(),
            fleets: fleets.collect::<anyhow::Result<_>>()?,
            timeout,
            turn: 0.into(),
        })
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
            all.rotate_left(self.turn.fetch_add(1, Ordering::Relaxed) % self.fleets.len());
            return all;
        }
        game.regions.iter().filter(|region| self.fleets.contains_key(*region)).cloned().collect()
    }

    async fn allocate(&self, order: Order<'_>) -> Result<Allocation, Failure> {
        let found = self.fleets.get(order.region).or_else(|| self.fleets.get(""));
        let (fleet, link) = found.ok_or_else(|| Kind::Fatal.because("the region has no fleet"))?;
        let mut request = tonic::Request::new(request::for_order(&self.tenant, fleet, order)?);
        request.set_timeout(self.timeout);
        let reply = link.client(fleet).await.allocate(request).await;
        let server = reply.map_err(|status| status::classify(&status, fleet))?.into_inner();
        Ok(Allocation::at(connection(&server, fleet)?, order.region))
    }

    async fn free(&self, _: &Match, _: &str) -> Result<(), Failure> {
        Err(Kind::Refused.because("Agones cannot take a server back, so it must exit by itself"))
    }
}

fn connection(server: &AllocationResponse, fleet: &AgonesFleet) -> Result<String, Failure> {
    let name = &server.game_server_name;
    if name.is_empty() && server.address.is_empty() {
        // An operator can have Agones answer OK when it has no server.
        return Err(status::full(fleet));
    }
    let lacks = |what: String| Kind::Unusable.because(format!("the game server {name} has {what}"));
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
