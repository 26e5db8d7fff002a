//! What the hostile tenants do. They heed no refusal, and all but `Trails` never pause between calls.

use std::{cell::Cell, fs, time::Duration};

use futures::future::join_all;
use matchwright_e2e::*;
use matchwright_proto::{
    openmatch as om,
    v1::{self, PushFunctionRequest, bulk_client::BulkClient, registry_client::RegistryClient},
};
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tonic::{Code, Request, Status, transport::Channel};

use crate::{LIGHTER, TICKS, call, connect, key};

const FLOODERS: u32 = 64 / LIGHTER;
const BURNING_QUEUES: usize = 16;
const BURNING_FETCHERS: usize = 16;

/// Of each kind of large call.
const LARGE_CALLERS: usize = 4;
const LARGE_TICKETS: u32 = 1_000 / LIGHTER;
const LARGE_TICKET_BYTES: usize = 100 << 10;
const TRAILS_A_SECOND: u32 = 4_000 / LIGHTER;

/// All but the last are the tenant `bulky`'s, which has the default quotas.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Flood {
    /// Bodies of 6 MB, which are refused.
    Json,
    /// gRPC messages of two million empty players.
    Messages,
    /// Of large tickets, in bulk and one by one.
    Reads,
    /// Tickets that match at once, and so fill the history.
    Trails,
    /// `noisy` floods small requests, burns its modules' whole budget and pushes module after module.
    Calls,
}

/// How the flood's calls ended.
#[derive(Default)]
pub(crate) struct Noise {
    pub(crate) taken: Cell<u64>,
    pub(crate) refused: Cell<u64>,
}

impl Noise {
    fn count<T>(&self, outcome: Result<T, Status>) {
        let count = match outcome.map_err(|refusal| (refusal.code(), refusal)) {
            Ok(_) => &self.taken,
            Err((Code::ResourceExhausted | Code::InvalidArgument, _)) => &self.refused,
            Err((_, error)) => panic!("{error}"),
        };
        count.update(|count| count + 1);
    }
}

impl Flood {
    pub(crate) const ALL: [Self; 5] =
        [Self::Json, Self::Messages, Self::Reads, Self::Trails, Self::Calls];

    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Says when it is under way, and goes on until `stop`.
    #[tokio::main(flavor = "current_thread")]
    pub(crate) async fn make(
        self,
        ports: [Ports; 2],
        begun: oneshot::Sender<()>,
        stop: oneshot::Receiver<()>,
    ) -> Noise {
        let (clients, noise) = (connect(ports), Noise::default());
        let ids = if self == Self::Reads { large_tickets(&clients).await } else { Vec::new() };
        if self == Self::Calls {
            prepare_burners(&clients).await;
            tell_queues(&clients, "resume").await;
        }
        begun.send(()).unwrap();
        let flood = async {
            match self {
                Self::Json => json_bodies(&clients, &noise).await,
                Self::Messages => messages(&clients, &noise).await,
                Self::Reads => reads(&clients, &ids, &noise).await,
                Self::Trails => trails(&clients, &noise).await,
                Self::Calls => calls(&clients, &noise).await,
            }
        };
        tokio::select! {
            _ = stop => {}
            () = flood => unreachable!("a flood has no end"),
        }
        for ticket_id in ids {
            let request = signed("bulky", om::DeleteTicketRequest { ticket_id });
            clients.frontend().delete_ticket(request).await.unwrap();
        }
        if self == Self::Calls {
            // The flood has used up its tenant's calls for a moment.
            tokio::time::sleep(Duration::from_secs(1)).await;
            let burnt = call(&clients, "noisy", "/v1/functions/burner/logs", Value::Null).await;
            assert!(burnt.to_string().contains("the module"), "no run reached a limit: {burnt}");
        }
        noise
    }
}

fn signed<T>(tenant: &str, message: T) -> Request<T> {
    let mut request = Request::new(message);
    let bearer = format!("Bearer {}", key(tenant)).parse().unwrap();
    request.metadata_mut().insert("authorization", bearer);
    request
}

fn frontend_channel(clients: &Clients) -> Channel {
    Channel::from_shared(format!("http://{}", clients.frontend_ports.grpc)).unwrap().connect_lazy()
}

async fn json_bodies(clients: &Clients, noise: &Noise) {
    let players = vec![r#"{"id":"player"}"#; 375_000 / LIGHTER as usize].join(",");
    let body: &str = format!(r#"{{"queue":"duel","players":[{players}]}}"#).leak();
    let url = format!("http://{}/v1/tickets", clients.frontend_ports.http);
    let send = async |_| loop {
        let request = clients.web().post(&url).bearer_auth(key("bulky")).body(body);
        let reply = request.send().await.unwrap();
        assert_eq!(reply.status(), 400);
        noise.count::<()>(Err(Status::invalid_argument(reply.text().await.unwrap())));
    };
    join_all((0..LARGE_CALLERS).map(send)).await;
}

async fn messages(clients: &Clients, noise: &Noise) {
    let ticket = b"\x12\x00".repeat(2_000_000 / LIGHTER as usize);
    let send = async |_| loop {
        let (path, ticket) = ("/matchwright.v1.Bulk/CreateTickets", ticket.clone());
        noise.count(clients.call_encoded(path, signed("bulky", ticket)).await);
    };
    join_all((0..LARGE_CALLERS).map(send)).await;
}

async fn large_tickets(clients: &Clients) -> Vec<String> {
    let mut ids = Vec::new();
    for _ in 0..LARGE_TICKETS {
        let ticket = Some(ticket(&[], &[&"x".repeat(LARGE_TICKET_BYTES)]));
        let request = signed("bulky", om::CreateTicketRequest { ticket });
        ids.push(clients.frontend().create_ticket(request).await.unwrap().into_inner().id);
    }
    ids
}

async fn reads(clients: &Clients, ids: &[String], noise: &Noise) {
    let bulk = BulkClient::new(frontend_channel(clients));
    let together = async {
        // As fast as the tenant's rate lets all of them through.
        let mut times = tokio::time::interval(Duration::from_millis(125));
        loop {
            times.tick().await;
            let request = signed("bulky", v1::GetTicketsRequest { ids: ids.into() });
            noise.count(bulk.clone().get_tickets(request).await);
        }
    };
    let singly = async |_| {
        for id in ids.iter().cycle() {
            let request = signed("bulky", om::GetTicketRequest { ticket_id: id.clone() });
            noise.count(clients.frontend().get_ticket(request).await);
        }
    };
    tokio::join!(together, join_all((0..LARGE_CALLERS).map(singly)));
}

async fn trails(clients: &Clients, noise: &Noise) {
    const BATCHES_A_SECOND: u32 = 8;
    let mut bulk = BulkClient::new(frontend_channel(clients));
    let mut times = tokio::time::interval(Duration::from_secs(1) / BATCHES_A_SECOND);
    let ticket = |_| v1::CreateTicketRequest {
        queue: TICKS[1].into(),
        players: vec![v1::Player { id: rand::random::<u64>().to_string(), ..Default::default() }],
        ..Default::default()
    };
    loop {
        times.tick().await;
        let tickets = (0..TRAILS_A_SECOND / BATCHES_A_SECOND).map(ticket).collect();
        noise.count(
            bulk.create_tickets(signed("bulky", v1::CreateTicketsRequest { tickets })).await,
        );
    }
}

async fn calls(clients: &Clients, noise: &Noise) {
    let flood = async |_| loop {
        let request = om::CreateTicketRequest { ticket: Some(ticket(&[], &["flood"])) };
        noise.count(clients.frontend().create_ticket(signed("noisy", request)).await);
    };
    let fetch = async |_| loop {
        let request = wasm("burner", profile(tagged("none"), json!({"mode": "loop"})));
        _ = clients.fetch(signed("noisy", request)).await;
    };
    let compile = async {
        loop {
            // A custom section makes it a file that was never compiled before.
            let section = [&[0, 10, 1, b'x'][..], &rand::random::<[u8; 8]>()].concat();
            let module = [matchwright_host::stock("teams").unwrap(), &section].concat();
            push(clients, "churn", module).await;
        }
    };
    let (floods, fetches) = ((0..FLOODERS).map(flood), (0..BURNING_FETCHERS).map(fetch));
    tokio::join!(join_all(floods), join_all(fetches), compile);
}

async fn push(clients: &Clients, name: &str, module: Vec<u8>) -> bool {
    let address = format!("http://{}", clients.backend_ports.grpc);
    let mut registry = RegistryClient::new(Channel::from_shared(address).unwrap().connect_lazy());
    let piece = PushFunctionRequest { name: name.into(), module, ..Default::default() };
    registry.push_function(signed("noisy", tokio_stream::once(piece))).await.is_ok()
}

/// Leaves the burning queues paused, each with a ticket.
async fn prepare_burners(clients: &Clients) {
    let fixture = fs::read(repository_file("functions/fixtures/function/function.wasm")).unwrap();
    assert!(push(clients, "burner", fixture).await);
    let queue = json!({"definition": "function = 'burner'\nparams.mode = 'loop'\ntick = '100ms'"});
    for number in 0..BURNING_QUEUES {
        call(clients, "noisy", &format!("/v1/queues/burns{number}:apply"), queue.clone()).await;
    }
    tell_queues(clients, "pause").await;
    for number in 0..BURNING_QUEUES {
        let name = format!("burns{number}");
        call(clients, "noisy", "/v1/tickets", player(&name, &name, 1500.0)).await;
    }
}

async fn tell_queues(clients: &Clients, verb: &str) {
    for number in 0..BURNING_QUEUES {
        call(clients, "noisy", &format!("/v1/queues/burns{number}:{verb}"), json!({})).await;
    }
}
