use futures::TryStreamExt;
use matchwright_proto::{
    openmatch::{
        self as om, backend_service_client::BackendServiceClient,
        frontend_service_client::FrontendServiceClient, query_service_client::QueryServiceClient,
    },
    v1::backend_client::BackendClient,
};
use serde_json::Value;
use tonic::{
    IntoRequest, Status,
    transport::{Channel, Endpoint},
};

use crate::{PATIENCE, Ports, patiently};

/// Clients of a frontend, a query service and a backend. The shortcuts unwrap what must succeed.
#[derive(Clone)]
pub struct Clients {
    pub frontend_ports: Ports,
    pub query_ports: Ports,
    pub backend_ports: Ports,
    channels: [Channel; 3],
    web: reqwest::Client,
}

impl Clients {
    pub fn new(frontend_ports: Ports, query_ports: Ports, backend_ports: Ports) -> Self {
        let channel = |ports: Ports| {
            Endpoint::from_shared(format!("http://{}", ports.grpc)).unwrap().connect_lazy()
        };
        #[allow(deprecated, reason = "the provider that the servers use")]
        let provider = rustls::crypto::ring::default_provider();
        _ = provider.install_default();
        let web = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE);
        let web = web.build().unwrap();
        Self {
            frontend_ports,
            query_ports,
            backend_ports,
            channels: [frontend_ports, query_ports, backend_ports].map(channel),
            web,
        }
    }

    pub fn frontend(&self) -> FrontendServiceClient<Channel> {
        FrontendServiceClient::new(self.channels[0].clone())
    }

    pub fn query(&self) -> QueryServiceClient<Channel> {
        QueryServiceClient::new(self.channels[1].clone())
    }

    pub fn backend(&self) -> BackendServiceClient<Channel> {
        BackendServiceClient::new(self.channels[2].clone())
    }

    pub fn native_backend(&self) -> BackendClient<Channel> {
        BackendClient::new(self.channels[2].clone())
    }

    /// A gRPC call to the frontend whose first field holds these bytes, which need not be a message
    /// that could be built.
    pub async fn call_encoded(
        &self,
        path: &'static str,
        first_field: tonic::Request<Vec<u8>>,
    ) -> Result<(), Status> {
        let mut client = tonic::client::Grpc::new(self.channels[0].clone());
        client.ready().await.unwrap();
        let codec = tonic_prost::ProstCodec::<Vec<u8>, ()>::default();
        client.unary(first_field, path.parse().unwrap(), codec).await.map(drop)
    }

    /// For HTTP calls that [`Self::http`] cannot make.
    pub fn web(&self) -> &reqwest::Client {
        &self.web
    }

    /// A JSON call to the frontend, as in `"GET /v1/tickets/ID"`. A `null` body is none.
    pub async fn http(&self, line: &str, body: Value) -> (u16, Value) {
        let (method, path) = line.split_once(' ').unwrap();
        let request = self
            .web
            .request(method.parse().unwrap(), format!("http://{}{path}", self.frontend_ports.http));
        let response =
            if body.is_null() { request } else { request.json(&body) }.send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap())
    }

    /// As [`Self::http`], for a call that must succeed.
    pub async fn ok(&self, line: &str, body: Value) -> Value {
        let (status, reply) = self.http(line, body).await;
        assert_eq!(status, 200, "{line}: {reply}");
        reply
    }

    /// Creates a native ticket, and gives its id.
    pub async fn enqueue(&self, ticket: Value) -> String {
        self.ok("POST /v1/tickets", ticket).await["id"].as_str().unwrap().into()
    }

    /// A ticket's state, as the native API names it.
    pub async fn state(&self, id: &str) -> String {
        self.ok(&format!("GET /v1/tickets/{id}"), Value::Null).await["state"]
            .as_str()
            .unwrap()
            .into()
    }

    pub async fn create(&self, ticket: om::Ticket) -> om::Ticket {
        self.frontend()
            .create_ticket(om::CreateTicketRequest { ticket: Some(ticket) })
            .await
            .unwrap()
            .into_inner()
    }

    pub async fn get(&self, id: &str) -> Result<om::Ticket, Status> {
        Ok(self
            .frontend()
            .get_ticket(om::GetTicketRequest { ticket_id: id.into() })
            .await?
            .into_inner())
    }

    pub async fn delete(&self, id: &str) {
        self.frontend()
            .delete_ticket(om::DeleteTicketRequest { ticket_id: id.into() })
            .await
            .unwrap();
    }

    pub async fn watch(
        &self,
        id: &str,
    ) -> Result<tonic::Streaming<om::WatchAssignmentsResponse>, Status> {
        Ok(self
            .frontend()
            .watch_assignments(om::WatchAssignmentsRequest { ticket_id: id.into() })
            .await?
            .into_inner())
    }

    /// The ids of a pool's tickets, in the query service's order.
    pub async fn ids(&self, pool: om::Pool) -> Result<Vec<String>, Status> {
        let pages = self
            .query()
            .query_ticket_ids(om::QueryTicketIdsRequest { pool: Some(pool) })
            .await?
            .into_inner();
        pages.map_ok(|page| page.ids).try_concat().await
    }

    /// A whole FetchMatches call: the matches, and how it ended.
    pub async fn fetch(
        &self,
        request: impl IntoRequest<om::FetchMatchesRequest>,
    ) -> (Vec<om::Match>, Result<(), Status>) {
        let mut matches = Vec::new();
        let reading = async {
            let mut replies = self.backend().fetch_matches(request).await?.into_inner();
            while let Some(reply) = replies.message().await? {
                matches.push(reply.r#match.unwrap());
            }
            Ok(())
        };
        let end = patiently("FetchMatches to end", reading).await;
        (matches, end)
    }

    /// The matches of a FetchMatches call that must succeed.
    pub async fn matches(
        &self,
        request: impl IntoRequest<om::FetchMatchesRequest>,
    ) -> Vec<om::Match> {
        let (matches, end) = self.fetch(request).await;
        end.unwrap();
        matches
    }

    /// Assigns tickets as one group, and gives the failures.
    pub async fn assign(&self, ids: &[&str], connection: &str) -> Vec<om::AssignmentFailure> {
        let group = om::AssignmentGroup {
            ticket_ids: ids.iter().map(|&id| id.into()).collect(),
            assignment: Some(om::Assignment {
                connection: connection.into(),
                ..Default::default()
            }),
        };
        self.backend()
            .assign_tickets(om::AssignTicketsRequest { assignments: vec![group] })
            .await
            .unwrap()
            .into_inner()
            .failures
    }
}
