use std::{convert::Infallible, sync::Arc, time::Duration};

use http::{Request, Response};
use matchwright_store::{Created, Excess, NewTicket, Settings, Store, SystemClock};
use tokio::time::advance;
use tonic::{Code, Status, body::Body};
use tonic_types::StatusExt;
use tower::{Layer, ServiceExt, service_fn};

use super::{
    calls::{CALLS_AT_ONCE, Class, LEAST_RESERVE, PROMPT_REFUSALS, REFUSAL_DELAY},
    *,
};
use crate::auth::Rule;

const CREATE: &str = "/matchwright.v1.Frontend/CreateTicket";
const EDIT: &str = "/matchwright.v1.Frontend/UpdateTicket";
const WATCH: &str = "/matchwright.v1.Frontend/WatchTicket";
const CANCEL: &str = "/matchwright.v1.Frontend/CancelTicket";
const POLL: &str = "/matchwright.v1.Backend/Poll";
const RENEW: &str = "/matchwright.v1.Backend/Renew";

fn store() -> Store {
    Store::memory(Settings::default(), Arc::new(SystemClock))
}

fn account(quotas: Quotas) -> Account {
    Account::new("red", &store(), Some(quotas))
}

fn rate(requests_per_second: u64) -> Quotas {
    Quotas { requests_per_second, ..Quotas::default() }
}

/// The call stays open until its response is dropped.
async fn call(account: &Account, path: &str) -> Result<Response<Body>, Status> {
    let answer = || Response::new(Body::new(String::from("reply")));
    answered_with(account, path, answer).await
}

async fn answered_with(
    account: &Account,
    path: &str,
    answer: fn() -> Response<Body>,
) -> Result<Response<Body>, Status> {
    let handler = service_fn(move |_| async move { Ok::<_, Infallible>(answer()) });
    let request = Request::post(path).body(Body::empty()).unwrap();
    let Ok(response) = QuotaLayer::new(account.clone()).layer(handler).oneshot(request).await;
    Status::from_header_map(response.headers()).map_or(Ok(response), Err)
}

/// How many calls in a row are let in.
async fn burst(account: &Account, path: &str) -> u64 {
    let mut count = 0;
    while count < 50_000 && call(account, path).await.is_ok() {
        count += 1;
    }
    count
}

fn retry_delay(status: &Status) -> Option<Duration> {
    status.get_details_retry_info()?.retry_delay
}

#[tokio::test(start_paused = true)]
async fn a_refusal_names_the_quota_and_a_retry_at_the_stated_time_succeeds() {
    let account = account(rate(4));
    assert_eq!(burst(&account, CREATE).await, 4);
    let refusal = call(&account, CREATE).await.unwrap_err();
    assert_eq!(refusal.code(), Code::ResourceExhausted);
    assert_eq!(
        refusal.message(),
        "this would pass the tenant's quota of 4 requests a second; call less often, or have the \
         operator raise quotas.requests_per_second; try again in 250ms"
    );
    assert_eq!(refusal.get_details_error_info().unwrap().metadata["quota"], "requests_per_second");

    advance(retry_delay(&refusal).unwrap()).await;
    assert_eq!(burst(&account, CREATE).await, 1);
    advance(Duration::from_secs(1)).await;
    let usage = account.usage();
    let QuotaUsage { used, limit, refused, .. } = usage.of(Quota::RequestsPerSecond);
    assert_eq!((usage.requests, used, limit, refused), (5, Some(5), Some(4), 3));
    // Idle time saves up one second's worth and no more.
    advance(Duration::from_secs(60)).await;
    assert_eq!(burst(&account, CREATE).await, 4);
}

#[tokio::test(start_paused = true)]
async fn a_flood_of_one_class_leaves_the_others_their_own_bounded_allowance() {
    let account = account(rate(4));
    assert_eq!(burst(&account, CREATE).await, 4);
    for reserved in [CANCEL, POLL, RENEW] {
        assert_eq!(burst(&account, reserved).await, LEAST_RESERVE, "{reserved}");
    }
    assert_eq!(burst(&self::account(rate(300)), RENEW).await, 600);
}

#[test]
fn the_calls_that_finish_something_exist_and_are_reserved() {
    let reserved = [
        ("matchwright.v1.Frontend", "AcceptMatch DeclineMatch Heartbeat CancelTicket"),
        ("matchwright.v1.Backend", "Confirm Renew Assign Release ReportRegions"),
        ("matchwright.v1.Backfills", "CloseBackfill"),
        ("matchwright.v1.History", "ReportResult VoidMatch"),
        ("openmatch.FrontendService", "DeleteTicket AcknowledgeBackfill DeleteBackfill"),
        ("openmatch.BackendService", "AssignTickets ReleaseTickets"),
    ];
    for (service, methods) in reserved {
        for path in methods.split(' ').map(|method| format!("/{service}/{method}")) {
            assert!(Rule::of(&path).is_some(), "{path}");
            assert!(matches!(Class::of(&path), Class::Finishing | Class::Directing), "{path}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_changed_quota_applies_at_once() {
    let account = account(rate(1_000));
    assert_eq!(burst(&account, CREATE).await, 1_000);
    account.set_quotas(Some(rate(2)));
    assert_eq!(burst(&account, CREATE).await, 0);
    advance(Duration::from_secs(1)).await;
    assert_eq!(burst(&account, CREATE).await, 2);
    account.set_quotas(None);
    assert_eq!(burst(&account, CREATE).await, 50_000);
}

#[tokio::test(start_paused = true)]
async fn a_stream_holds_its_place_until_its_reply_is_dropped() {
    let account = account(Quotas { open_streams: 1, ..Quotas::default() });
    let open = call(&account, WATCH).await.unwrap();
    assert!(call(&account, WATCH).await.unwrap_err().message().contains("quotas.open_streams"));
    assert_eq!(account.usage().of(Quota::OpenStreams).used, Some(1));
    for other in [CREATE, POLL] {
        call(&account, other).await.unwrap();
    }
    drop(open);
    call(&account, WATCH).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn calls_that_pile_up_are_shed_with_a_retryable_status() {
    // A native call for a ticket may be a long poll, which stands in for a stream.
    for (path, most) in [(EDIT, CALLS_AT_ONCE), (CREATE, CALLS_AT_ONCE + 10)] {
        let account = account(Quotas { open_streams: 10, ..Quotas::default() });
        let mut unanswered = Vec::new();
        for _ in 0..most {
            unanswered.push(call(&account, path).await.unwrap());
        }
        let shed = call(&account, path).await.unwrap_err();
        assert_eq!((shed.code(), retry_delay(&shed).is_some()), (Code::Unavailable, true));
        assert_eq!(account.usage().shed, 1);
        call(&account, RENEW).await.unwrap();
        unanswered.pop();
        call(&account, path).await.unwrap();
    }
}

#[tokio::test]
async fn the_store_is_held_to_the_quotas_and_its_refusals_are_counted() {
    let store = store();
    let quotas = Quotas { waiting_tickets: 1, ..Quotas::default() };
    let account = Account::new("red", &store, Some(quotas));
    let tickets = ["a", "b"].map(|id| NewTicket { id: id.into(), ..NewTicket::default() });
    let created = store.create_tickets(tickets.into()).await.unwrap();
    assert_eq!(created[1], Created::OverQuota(Excess::Tickets { limit: 1 }));

    let refuse = || Status::from(Exceeded::from(Excess::Tickets { limit: 1 })).into_http();
    answered_with(&account, CREATE, refuse).await.unwrap_err();
    assert_eq!(account.usage().of(Quota::WaitingTickets).used, None);
    account.measure().await.unwrap();
    let QuotaUsage { used, refused, .. } = account.usage().of(Quota::WaitingTickets);
    assert_eq!((used, refused), (Some(1), 1));
}

#[tokio::test(start_paused = true)]
async fn an_overdrawn_compile_time_is_paid_off_over_the_hour() {
    let account = account(Quotas { compile_time: Duration::from_secs(60), ..Quotas::default() });
    account.spend_compile_time(Duration::from_secs(59));
    account.check_compile_time().unwrap();
    account.spend_compile_time(Duration::from_secs(31));
    let wait = retry_delay(&account.check_compile_time().unwrap_err().into()).unwrap();
    assert_eq!(wait, Duration::from_mins(30));
    advance(wait - Duration::from_secs(1)).await;
    account.check_compile_time().unwrap_err();
    advance(Duration::from_secs(1)).await;
    account.check_compile_time().unwrap();
    assert_eq!(account.usage().compile_time, Duration::from_secs(90));
}

#[tokio::test]
async fn a_count_that_only_a_deletion_lowers_offers_no_retry() {
    let account = account(Quotas { queues: 2, ..Quotas::default() });
    account.check_room(Quota::Queues, 2).unwrap();
    let refusal = Status::from(account.check_room(Quota::Queues, 3).unwrap_err());
    assert_eq!((refusal.code(), retry_delay(&refusal)), (Code::ResourceExhausted, None));
    account.set_quotas(None);
    account.check_room(Quota::Queues, u64::MAX).unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_flood_of_refusals_is_answered_late() {
    let (account, began) = (account(rate(1)), tokio::time::Instant::now());
    call(&account, CREATE).await.unwrap();
    for _ in 0..PROMPT_REFUSALS.amount as usize {
        call(&account, CREATE).await.unwrap_err();
    }
    assert_eq!(began.elapsed(), Duration::ZERO);
    assert_eq!(call(&account, CREATE).await.unwrap_err().code(), Code::ResourceExhausted);
    assert_eq!(began.elapsed(), REFUSAL_DELAY);
}
