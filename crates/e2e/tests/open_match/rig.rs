//! A deployment with a stand-in beside it, and the calls that tests keep making.

use std::{net::SocketAddr, ops::Deref};

use futures::TryStreamExt;
pub(crate) use om::function_config::Type as Wire;
use tonic::{IntoRequest, Response, Streaming};

use super::*;

const REGISTRATION: Duration = Duration::from_millis(20);

/// No timeout passes unless a test sets it, however busy the machine is.
const UNHURRIED: [&str; 4] = [
    "backend.proposal_collection_interval=1h",
    "backend.evaluator_timeout=1h",
    "sandbox.deadline=1h",
    "tickets.pending_release_timeout=1h",
];

/// Whatever happens under this setting happens before registration closes.
pub(crate) const ENDLESS_REGISTRATION: &str = "backend.registration_interval=1h";

/// Moves on the clock of every timer in this process, the servers' included. The store's stays.
pub(crate) async fn skip_ahead(time: Duration) {
    tokio::time::pause();
    tokio::time::advance(time).await;
    tokio::time::resume();
}

/// A call that comes after this waits for the next cycle.
pub(crate) async fn close_registration() {
    skip_ahead(2 * REGISTRATION).await;
}

/// How the backend names a server, in its config and in its messages.
pub(crate) fn url(wire: Wire, address: SocketAddr) -> String {
    format!("{}://{address}", if wire == Wire::Grpc { "grpc" } else { "http" })
}

pub(crate) fn evaluator_at(wire: Wire, address: SocketAddr) -> String {
    format!("backend.evaluator={}", url(wire, address))
}

/// A call of the match function at `address`, with a profile that has only a name.
pub(crate) fn remote(wire: Wire, address: SocketAddr, name: &str) -> om::FetchMatchesRequest {
    let (host, port) = (address.ip().to_string(), address.port().into());
    om::FetchMatchesRequest {
        config: Some(om::FunctionConfig { host, port, r#type: wire.into() }),
        profile: Some(om::MatchProfile { name: name.into(), ..Default::default() }),
    }
}

pub(crate) struct Rig {
    pub(crate) live: Deployment,
    pub(crate) stand_in: StandIn,
    /// How the stand-in is called.
    wire: Wire,
    is_judged: bool,
}

impl Deref for Rig {
    type Target = Clients;

    fn deref(&self) -> &Clients {
        &self.live
    }
}

impl Rig {
    /// Its evaluator accepts every proposal as it comes, unless `settings` name another.
    pub(crate) async fn start(backing: Backing, settings: &[&str]) -> Self {
        Self::new(backing, Wire::Grpc, false, settings).await
    }

    /// As [`Self::start`], over either wire.
    pub(crate) async fn over(wire: Wire, backing: Backing, settings: &[&str]) -> Self {
        Self::new(backing, wire, false, settings).await
    }

    /// The test plays the evaluator too.
    pub(crate) async fn judged(wire: Wire, backing: Backing, settings: &[&str]) -> Self {
        Self::new(backing, wire, true, settings).await
    }

    async fn new(backing: Backing, wire: Wire, is_judged: bool, settings: &[&str]) -> Self {
        let stand_in = StandIn::start(!is_judged).await;
        let evaluator = evaluator_at(wire, stand_in.address);
        let registration = format!("backend.registration_interval={REGISTRATION:?}");
        let settings = [&UNHURRIED, &[&*evaluator, &*registration][..], settings].concat();
        Self { live: Deployment::start(backing, &settings).await, stand_in, wire, is_judged }
    }

    pub(crate) fn request(&self, name: &str) -> om::FetchMatchesRequest {
        remote(self.wire, self.stand_in.address, name)
    }

    /// Returns once the call has joined a cycle, or the line for the next.
    pub(crate) async fn call(&self, request: impl IntoRequest<om::FetchMatchesRequest>) -> Fetch {
        let mut backend = self.backend();
        Fetch(patiently("a fetch", backend.fetch_matches(request)).await.unwrap().into_inner())
    }

    /// A call whose function has started.
    pub(crate) async fn begin(&self, name: &str) -> (Fetch, Run) {
        (self.call(self.request(name)).await, self.stand_in.run().await)
    }

    /// As [`Self::begin`], for a director whose connection is full until it reads. Its function
    /// has proposed matches with no tickets, and whatever comes after them stays in the backend.
    pub(crate) async fn begin_stalled(&self) -> (Fetch, Run) {
        let director = Clients::new(self.frontend_ports, self.query_ports, self.backend_ports);
        let unread = director.backend().fetch_matches(self.request("")).await.unwrap();
        let run = self.stand_in.run().await;
        for number in 0..8 {
            let id = format!("ballast {number}");
            run.propose(&om::Match { extensions: ballast(1 << 20), ..proposal(&id, &[]) });
        }
        (Fetch(unread.into_inner()), run)
    }

    /// Calls that are sure to share a cycle: they line up while an earlier one is kept running.
    pub(crate) async fn line_up<const N: usize>(
        &self,
        requests: [om::FetchMatchesRequest; N],
    ) -> [Fetch; N] {
        let (earlier, run) = self.begin("earlier").await;
        close_registration().await;
        let calls = futures::future::join_all(requests.map(|request| self.call(request))).await;
        if self.is_judged {
            drop(self.stand_in.evaluation().await);
        }
        drop(run);
        assert_eq!(earlier.matches().await, []);
        calls.try_into().unwrap()
    }

    /// Calls of the stand-in in one cycle, each with its function's run.
    pub(crate) async fn together<const N: usize>(&self, names: [&str; N]) -> [(Fetch, Run); N] {
        let calls = self.line_up(names.map(|name| self.request(name))).await;
        let mut runs = futures::future::join_all(names.map(|_| self.stand_in.run())).await;
        runs.sort_by_key(|run| names.iter().position(|&name| name == run.profile.name));
        let mut runs = runs.into_iter();
        calls.map(|call| (call, runs.next().unwrap()))
    }

    /// A whole call whose function proposes these, and the matches that come of it.
    pub(crate) async fn propose(&self, proposals: &[om::Match]) -> Vec<om::Match> {
        let (fetch, run) = self.begin("").await;
        proposals.iter().for_each(|proposal| run.propose(proposal));
        drop(run);
        fetch.matches().await
    }

    /// Makes tickets pending.
    pub(crate) async fn claim(&self, tickets: &[&om::Ticket]) {
        assert_eq!(match_ids(&self.propose(&[proposal("claim", tickets)]).await), ["claim"]);
    }

    /// Empty tickets, oldest first.
    pub(crate) async fn tickets<const N: usize>(&self) -> [om::Ticket; N] {
        let mut tickets = Vec::new();
        for _ in 0..N {
            tickets.push(self.create(om::Ticket::default()).await);
        }
        tickets.try_into().unwrap()
    }

    /// The ids of the tickets that queries offer.
    pub(crate) async fn active(&self) -> Vec<String> {
        self.ids(everything()).await.unwrap()
    }

    pub(crate) async fn until_active(&self, tickets: &[&om::Ticket]) {
        let wanted = ids(tickets);
        eventually("tickets to return", async || (self.active().await == wanted).then_some(()))
            .await;
    }

    /// How many tickets are active, pending and assigned.
    pub(crate) async fn counts(&self) -> [u64; 3] {
        let counts = self.ok("GET /v1/ticket-counts", NONE).await;
        ["searching", "proposed", "assigned"].map(|state| counts[state].as_u64().unwrap())
    }

    pub(crate) async fn connection(&self, ticket: &om::Ticket) -> Option<String> {
        self.get(&ticket.id).await.unwrap().assignment.map(|assignment| assignment.connection)
    }

    pub(crate) async fn assign_groups(
        &self,
        assignments: Vec<om::AssignmentGroup>,
    ) -> Result<Vec<om::AssignmentFailure>, Status> {
        let request = om::AssignTicketsRequest { assignments };
        Ok(self.backend().assign_tickets(request).await?.into_inner().failures)
    }

    pub(crate) async fn release(&self, ticket_ids: Vec<String>) {
        self.backend().release_tickets(om::ReleaseTicketsRequest { ticket_ids }).await.unwrap();
    }

    pub(crate) async fn ticket_pages(
        &self,
        pool: Option<om::Pool>,
    ) -> Result<Vec<Vec<om::Ticket>>, Status> {
        let pages = self.query().query_tickets(om::QueryTicketsRequest { pool }).await?;
        pages.into_inner().map_ok(|page| page.tickets).try_collect().await
    }

    pub(crate) async fn id_pages(
        &self,
        pool: Option<om::Pool>,
    ) -> Result<Vec<Vec<String>>, Status> {
        let pages = self.query().query_ticket_ids(om::QueryTicketIdsRequest { pool }).await?;
        pages.into_inner().map_ok(|page| page.ids).try_collect().await
    }

    pub(crate) async fn backfill_pages(
        &self,
        pool: Option<om::Pool>,
    ) -> Result<Vec<Vec<om::Backfill>>, Status> {
        let pages = self.query().query_backfills(om::QueryBackfillsRequest { pool }).await?;
        pages.into_inner().map_ok(|page| page.backfills).try_collect().await
    }

    pub(crate) async fn backfills(&self) -> Vec<om::Backfill> {
        self.backfill_pages(Some(everything())).await.unwrap().concat()
    }

    pub(crate) async fn create_backfill(&self, backfill: om::Backfill) -> om::Backfill {
        let request = om::CreateBackfillRequest { backfill: Some(backfill) };
        self.frontend().create_backfill(request).await.unwrap().into_inner()
    }

    pub(crate) async fn get_backfill(&self, id: &str) -> Result<om::Backfill, Status> {
        let request = om::GetBackfillRequest { backfill_id: id.into() };
        self.frontend().get_backfill(request).await.map(Response::into_inner)
    }

    pub(crate) async fn update_backfill(&self, to: &om::Backfill) -> Result<om::Backfill, Status> {
        let request = om::UpdateBackfillRequest { backfill: Some(to.clone()) };
        self.frontend().update_backfill(request).await.map(Response::into_inner)
    }

    pub(crate) async fn delete_backfill(&self, id: &str) -> Result<(), Status> {
        let request = om::DeleteBackfillRequest { backfill_id: id.into() };
        self.frontend().delete_backfill(request).await.map(Response::into_inner)
    }

    pub(crate) async fn acknowledge(
        &self,
        id: &str,
        connection: &str,
    ) -> Result<om::AcknowledgeBackfillResponse, Status> {
        let (backfill_id, assignment) = (id.into(), Some(assignment(connection)));
        let request = om::AcknowledgeBackfillRequest { backfill_id, assignment };
        self.frontend().acknowledge_backfill(request).await.map(Response::into_inner)
    }

    /// The ids of the tickets that an acknowledgement assigns.
    pub(crate) async fn admitted(&self, backfill: &om::Backfill) -> Vec<String> {
        let done = self.acknowledge(&backfill.id, "running").await.unwrap();
        done.tickets.into_iter().map(|ticket| ticket.id).collect()
    }
}

/// A FetchMatches call under way. Dropping it cancels the call.
#[derive(Debug)]
pub(crate) struct Fetch(Streaming<om::FetchMatchesResponse>);

impl Fetch {
    pub(crate) async fn reply(&mut self) -> Result<Option<om::Match>, Status> {
        Ok(patiently("a match", self.0.message()).await?.map(|reply| reply.r#match.unwrap()))
    }

    pub(crate) async fn next(&mut self) -> om::Match {
        self.reply().await.unwrap().unwrap()
    }

    /// The remaining matches of a call that must end with OK.
    pub(crate) async fn matches(mut self) -> Vec<om::Match> {
        let mut matches = Vec::new();
        while let Some(made) = self.reply().await.unwrap() {
            matches.push(made);
        }
        matches
    }

    /// The call must fail next, with UNKNOWN and a message that has all of `parts`.
    pub(crate) async fn fails(mut self, parts: &[&str]) -> Status {
        let status = self.reply().await.unwrap_err();
        assert_eq!(status.code(), Code::Unknown, "{status}");
        parts.iter().for_each(|part| assert_has(status.message(), part));
        status
    }
}

/// The connection that a watch is told next.
pub(crate) async fn pushed(
    watch: &mut Streaming<om::WatchAssignmentsResponse>,
) -> Result<String, Status> {
    let reply = patiently("a push", watch.message()).await?.expect("a watch never ends with OK");
    Ok(reply.assignment.unwrap().connection)
}
