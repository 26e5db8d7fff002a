//! The tables of `matchwright status`. One that would have no rows is left out.

use matchwright_model::Time;
use matchwright_proto::v1::{self, quota_usage::Unit};
use matchwright_wording::{counted, grouped, joined, seconds, size};

use super::Status;
use crate::{
    reply::Reply,
    words::{figures, mean_costs, queue_state, time},
};

/// How many tickets and how many matches are listed. The JSON has more.
const ROWS: usize = 5;

pub(super) fn all(reply: Reply, status: &Status) -> Reply {
    let Status { overview, load, .. } = status;
    let reply = reply.line(format!(
        "Tenant {} at {}: {} searching, {} proposed, {} in ready checks.",
        overview.tenant,
        time(overview.time),
        counted(overview.searching as usize, "ticket", "tickets"),
        grouped(overview.proposed),
        grouped(overview.confirming),
    ));
    match load {
        Some(load) => {
            let reply = segments(queues(reply, status, std::slice::from_ref(load)), load);
            matches(tickets(reply, status, &load.oldest_tickets), status)
        }
        None => {
            let reply = queues(reply, status, &overview.queues);
            let reply = matches(tickets(reply, status, &overview.oldest_tickets), status);
            quotas(functions(reply, status), status)
        }
    }
}

fn queues(reply: Reply, status: &Status, loads: &[v1::QueueLoad]) -> Reply {
    let rows = loads.iter().map(|load| {
        let described = status.queues.queues.iter().find_map(|described| {
            Some((described, described.queue.as_ref().filter(|it| it.name == load.queue)?))
        });
        [
            load.queue.clone(),
            grouped(load.tickets),
            grouped(load.players),
            wait(load.typical_wait_seconds),
            wait(load.longest_wait_seconds),
            described.map(|(_, queue)| queue.function.clone()).unwrap_or_default(),
            described.map(|(it, _)| queue_state(it)).unwrap_or_default(),
        ]
    });
    let heading =
        ["Queue", "Tickets", "Players", "Typical wait", "Longest now", "Function", "State"];
    reply.table(heading, rows)
}

fn segments(reply: Reply, load: &v1::QueueLoad) -> Reply {
    let rows = load.segments.iter().map(|segment| {
        [
            or_dash(&segment.region),
            band(segment.band, load.band_width),
            grouped(segment.tickets),
            wait(segment.typical_wait_seconds),
            wait(segment.longest_wait_seconds),
        ]
    });
    let omitted = Some(load.omitted_segments).filter(|&omitted| omitted > 0);
    reply
        .table(["Region", "Band", "Tickets", "Typical wait", "Longest now"], rows)
        .lines(omitted.map(|omitted| format!("  and {} more, no fuller", grouped(omitted))))
}

fn tickets(reply: Reply, status: &Status, oldest: &[v1::WaitingTicket]) -> Reply {
    let rows = oldest.iter().take(ROWS).map(|ticket| {
        let load = status.overview.queues.iter().find(|load| load.queue == ticket.queue);
        [
            ticket.id.clone(),
            ticket.queue.clone(),
            or_dash(&ticket.region),
            band(ticket.band, load.map_or(1, |load| load.band_width)),
            grouped(ticket.players),
            seconds(ticket.wait_seconds),
        ]
    });
    reply.table(["Waiting longest", "Queue", "Region", "Band", "Players", "Waited"], rows)
}

fn matches(reply: Reply, status: &Status) -> Reply {
    let rows = status.matches.matches.iter().take(ROWS).map(|made| {
        let notes = made.explanation.clone().unwrap_or_default().notes;
        [
            made.id.clone(),
            made.queue.clone(),
            format!("{} ago", seconds(age(made.create_time, &status.overview).round())),
            or_dash(&made.region),
            wait(made.longest_wait_seconds),
            joined([figures(&made.reasons)].into_iter().chain(notes), "; "),
        ]
    });
    reply.table(["Recent match", "Queue", "Made", "Region", "Longest wait", "Why"], rows)
}

/// The versions that have run and are live, or that a queue still runs.
fn functions(reply: Reply, status: &Status) -> Reply {
    let queues = || status.queues.queues.iter().filter_map(|it| it.queue.as_ref());
    let rows = status.functions.functions.iter().flat_map(|function| {
        function.versions.iter().filter_map(move |version| {
            let label = format!("{}@{}", function.name, version.version);
            let is_used =
                version.version == function.live_version || queues().any(|it| it.function == label);
            let costs = version.costs.as_ref().filter(|_| is_used)?;
            let [fuel, time] = mean_costs(costs);
            let (runs, failures) = (grouped(costs.runs), grouped(costs.failures));
            Some([label, runs, failures, fuel, time, costs.last_error.clone()])
        })
    });
    reply.table(["Function", "Runs", "Failures", "Mean fuel", "Mean time", "Last failure"], rows)
}

fn quotas(reply: Reply, status: &Status) -> Reply {
    let rows = status.usage.quotas.iter().filter(|quota| quota.limit.is_some()).map(|quota| {
        let amount = |amount: Option<u64>| match (amount, quota.unit()) {
            (None, _) => "-".into(),
            (Some(bytes), Unit::Bytes) => size(bytes),
            (Some(millis), Unit::Milliseconds) => seconds(millis as f64 / 1e3),
            (Some(count), Unit::Count | Unit::Unspecified) => grouped(count),
        };
        [
            quota.name.clone(),
            amount(quota.used),
            amount(quota.limit),
            if quota.per_server { "this server" } else { "the deployment" }.into(),
            grouped(quota.refusals),
        ]
    });
    reply.table(["Quota", "Used", "Limit", "Of", "Refused here"], rows)
}

/// In seconds, by the store's clock.
fn age(time: Option<prost_types::Timestamp>, overview: &v1::Overview) -> f64 {
    let [then, now] = [time, overview.time].map(|time| Time::from(time.unwrap_or_default()));
    now.since(then).as_secs_f64()
}

fn wait(wait: Option<f64>) -> String {
    wait.map_or("-".into(), seconds)
}

fn band(low: Option<i32>, width: u32) -> String {
    low.map_or("-".into(), |low| format!("{low} to {}", i64::from(low) + i64::from(width) - 1))
}

fn or_dash(text: &str) -> String {
    if text.is_empty() { "-" } else { text }.into()
}
