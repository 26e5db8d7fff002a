//! The bench as a director of Open Match: it fetches every profile, and assigns what comes.

use std::{mem, rc::Rc, time::Duration};

use futures::future::join_all;
use matchwright_proto::openmatch::{
    AssignTicketsRequest, Assignment, AssignmentGroup, DoubleRangeFilter, FetchMatchesRequest,
    Match, MatchProfile, Pool, ReleaseTicketsRequest, StringEqualsFilter, TagPresentFilter, Ticket,
    backend_service_client::BackendServiceClient, double_range_filter::Exclude,
};
use prost::Message;
use prost_types::Any;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tonic::Status;

use super::{BATCH, backfills, fields};
use crate::{
    halt::Failure,
    line::{Line, REPLY_BYTES},
    scenario::{self, region_name},
    trial::{RETRY, Trial},
};

/// Above Open Match's own limit on a cycle, and long enough to compile a module.
const FETCH_TIMEOUT: Duration = Duration::from_secs(60);
/// How long the last round may go on. Its matches are wanted, because they may hold a duplicate.
const LAST_ROUND: Duration = Duration::from_secs(5);
const ASSIGN_ATTEMPTS: usize = 5;

fn client(trial: &Trial) -> BackendServiceClient<Line> {
    BackendServiceClient::new(trial.backend().line()).max_decoding_message_size(REPLY_BYTES)
}

/// One for each profile, with a pool of the tickets that have `tag`.
pub(crate) fn requests(trial: &Trial, tag: &str) -> Vec<FetchMatchesRequest> {
    let params = trial.scenario.params();
    let params = (!params.is_empty()).then(|| {
        let params = fields(params.iter().map(|&(name, value)| (name, value.into())));
        let type_url = "type.googleapis.com/google.protobuf.Struct".into();
        ("params".to_owned(), Any { type_url, value: params.encode_to_vec() })
    });
    let request = |scenario::Pool { name, region, ratings }| {
        let pool = Pool {
            name,
            tag_present_filters: vec![TagPresentFilter { tag: tag.into() }],
            string_equals_filters: Vec::from_iter(region.map(|region| StringEqualsFilter {
                string_arg: "region".into(),
                value: region_name(region),
            })),
            double_range_filters: Vec::from_iter(ratings.map(|ratings| DoubleRangeFilter {
                double_arg: "rating".into(),
                min: ratings.start.into(),
                max: ratings.end.into(),
                exclude: Exclude::Max.into(),
            })),
            ..Pool::default()
        };
        let profile = MatchProfile {
            name: format!("bench-{}", pool.name),
            pools: vec![pool],
            extensions: params.clone().into_iter().collect(),
        };
        FetchMatchesRequest {
            config: Some(trial.bench.plan.function.clone()),
            profile: Some(profile),
        }
    };
    trial.scenario.pools().into_iter().map(request).collect()
}

/// Fetches all profiles at once, so that they share a cycle, and does not wait for its assignments.
pub(super) async fn direct(trial: Rc<Trial>) {
    let requests = requests(&trial, &trial.tag);
    let take = |matches| _ = trial.tasks.spawn_local(settle(trial.clone(), matches));
    let rounds = async {
        while !trial.closing.is_cancelled() {
            let next = Instant::now() + trial.scenario.tick();
            join_all(requests.iter().map(|request| fetch(&trial, request.clone(), take))).await;
            trial.closing.run_until_cancelled(sleep_until(next)).await;
        }
    };
    let overdue = async {
        trial.closing.cancelled().await;
        sleep(LAST_ROUND).await;
    };
    tokio::select! {
        () = rounds => {}
        () = overdue => {}
    }
}

/// Hands over one call's matches, about [`BATCH`] tickets at a time.
pub(crate) async fn fetch(
    trial: &Trial,
    request: FetchMatchesRequest,
    mut take: impl FnMut(Vec<Match>),
) {
    let (mut matches, mut tickets) = (Vec::new(), 0);
    let reading = async {
        let mut stream = client(trial).fetch_matches(request).await?.into_inner();
        while let Some(reply) = stream.message().await? {
            tickets += reply.r#match.as_ref().map_or(0, |made| made.tickets.len());
            matches.extend(reply.r#match);
            if tickets >= BATCH {
                take(mem::take(&mut matches));
                tickets = 0;
            }
        }
        Ok(())
    };
    let read = timeout(FETCH_TIMEOUT, reading).await.unwrap_or_else(|_| {
        Err(Status::deadline_exceeded(format!("the call had not ended in {FETCH_TIMEOUT:?}")))
    });
    // Matches that came before an error stand.
    if !matches.is_empty() {
        take(matches);
    }
    if let Err(status) = read {
        trial.failed(trial.backend(), "FetchMatches", &status);
    }
}

pub(crate) async fn settle(trial: Rc<Trial>, mut matches: Vec<Match>) {
    if !all_own(&trial, &matches).await {
        return give_back(&trial, matches).await;
    }
    for made in matches.extract_if(.., |made| made.backfill.is_some()) {
        trial.tasks.spawn_local(backfills::welcome(trial.clone(), made));
    }

    let (now, games) = (trial.now(), matches.len());
    let group = |made: Match| {
        let (connection, mut ledger) = (trial.new_connection(), trial.ledger.borrow_mut());
        let ids = made.tickets.into_iter().map(|ticket| ticket.id);
        let ticket_ids = Vec::from_iter(ids.filter(|id| ledger.matched(id, &connection, now)));
        let assignment = Some(Assignment { connection, ..Assignment::default() });
        (!ticket_ids.is_empty()).then_some(AssignmentGroup { ticket_ids, assignment })
    };
    let request =
        AssignTicketsRequest { assignments: matches.into_iter().filter_map(group).collect() };
    if request.assignments.is_empty() {
        return;
    }
    let mut client = client(&trial);
    for _ in 0..ASSIGN_ATTEMPTS {
        // A ticket that it does not find shows as lost by its watcher.
        let call = client.assign_tickets(request.clone());
        if trial.call(trial.backend(), "AssignTickets", call).await.is_some() {
            return backfills::open(&trial, games);
        }
        if trial.closing.run_until_cancelled(sleep(RETRY)).await.is_none() {
            return;
        }
    }
}

fn is_own(trial: &Trial, ticket: &Ticket) -> bool {
    backfills::has_tag(trial, ticket.search_fields.as_ref())
        || trial.ledger.borrow().knows(&ticket.id)
}

async fn all_own(trial: &Trial, matches: &[Match]) -> bool {
    let is_known = |made: &Match| {
        made.tickets.iter().all(|ticket| is_own(trial, ticket)) && backfills::is_own(trial, made)
    };
    // A function may return bare ids, and its match may overtake the reply to a create.
    let deadline = Instant::now() + LAST_ROUND;
    while !matches.iter().all(is_known) {
        if trial.creating.get() == 0 || Instant::now() > deadline {
            return false;
        }
        sleep(Duration::from_millis(5)).await;
    }
    true
}

/// Undoes the claim on tickets that are someone else's, and halts.
async fn give_back(trial: &Trial, matches: Vec<Match>) {
    trial.bench.halt.because(Failure(
        "the match function took tickets or backfills that are not the bench's, and nothing was \
         assigned to them; have it query only its profile's pools"
            .into(),
    ));
    let tickets = matches.into_iter().flat_map(|made| made.tickets);
    let ticket_ids = tickets.filter(|it| !is_own(trial, it)).map(|it| it.id).collect();
    let mut client = client(trial);
    let call = client.release_tickets(ReleaseTicketsRequest { ticket_ids });
    trial.call(trial.backend(), "ReleaseTickets", call).await;
}
