//! Why a ticket waits, and why a match has its players.

use std::{collections::BTreeMap, time::Duration};

use matchwright_model::{Invalid, QUEUE_ARGUMENT, Ticket, limits};
use matchwright_proto::v1::{self, finding::Cause, ticket};
use matchwright_store::{State, TicketRecord};
use prost::Message;
use prost_types::value::Kind;

use super::{RegistryApi, past, recordings::is_round_of};
use crate::{figures, history::Missing, refusal::Refusal};

/// How long a call waits for its turn to run a function.
const PATIENCE: Duration = Duration::from_secs(5);

impl RegistryApi {
    pub(super) async fn why_waiting(&self, id: &str) -> Result<v1::TicketExplanation, Refusal> {
        limits::check_bytes("id", id.len(), limits::ID_BYTES)?;
        let Some(record) = self.matchmaker.store.ticket(id.into()).await? else {
            let trail = self.matchmaker.history.read(|it| it.trail(id)).await;
            let kept = ["for a minute after it ends", "history.retention.tickets"];
            return found("ticket", id, trail, kept).map(past::explain);
        };
        let ticket = Ticket::decode(
            record.id.clone(),
            record.create_time,
            record.revision,
            record.body.clone(),
        );
        let ticket = ticket.map_err(Refusal::unreadable)?;
        let (state, outcome) = standing(&record);
        let mut explanation = v1::TicketExplanation {
            ticket_id: id.into(),
            state: state.into(),
            queue: ticket.fields.attributes.text(QUEUE_ARGUMENT).unwrap_or_default().into(),
            elapsed_seconds: record.waited.as_secs_f64(),
            match_id: record.match_id.as_ref().map(Into::into).unwrap_or_default(),
            ..Default::default()
        };
        if let Some(text) = outcome {
            explanation.findings.push(v1::Finding { cause: Cause::NotSearching.into(), text });
            return Ok(explanation);
        }

        self.queues.refresh().await?;
        let names = self.matchmaker.catalog.names();
        let holder =
            || names.iter().filter_map(|name| self.queues.get(name)).find(|it| it.holds(&ticket));
        let Some(queue) = self.queues.get(&explanation.queue).or_else(holder) else {
            let named = match explanation.queue.as_str() {
                "" => "It names no queue".into(),
                name => format!("There is no queue {}", Invalid::quote(name)),
            };
            let text = format!(
                "{named}, and no queue's pools hold it, so only FetchMatches can match it."
            );
            explanation.findings.push(v1::Finding { cause: Cause::NoQueue.into(), text });
            return Ok(explanation);
        };
        let turn = tokio::time::timeout(PATIENCE, self.explanations.clone().acquire_owned()).await;
        let turn = turn.map_err(|_| Refusal::Busy("explanations"))?;
        // In a task, because a run goes on if its caller leaves, and has to keep its turn.
        let explained = tokio::spawn(async move {
            let _turn = turn;
            queue.explain(&ticket, &mut explanation).await.map(|()| explanation)
        });
        Ok(explained.await.map_err(|_| Refusal::Crashed("explanation"))??)
    }

    pub(super) async fn why_matched(&self, id: &str) -> Result<v1::MatchExplanation, Refusal> {
        let (made, recordings) =
            (self.assigned_match(id).await?, self.matchmaker.recorder.list().await?);
        let recording = recordings.into_iter().find(|it| is_round_of(it, &made));
        let seats = || made.teams.iter().flat_map(|team| &team.players);
        let region =
            Some(&made.region).filter(|region| !region.is_empty()).or(made.regions.first());
        Ok(v1::MatchExplanation {
            teams: made.teams.iter().map(means).collect(),
            longest_wait_seconds: seats().filter_map(|seat| seat.wait_seconds).reduce(f64::max),
            worst_rtt_ms: seats()
                .filter_map(|seat| seat.rtt_ms.get(region?).copied())
                .reduce(f64::max),
            recording_id: recording.map(|recording| recording.id).unwrap_or_default(),
            reasons: made.explanation.iter().flat_map(|it| figures::reasons(&it.numbers)).collect(),
            r#match: Some(made),
        })
    }

    pub(super) async fn assigned_match(&self, id: &str) -> Result<v1::Match, Refusal> {
        limits::check_bytes("id", id.len(), limits::ID_BYTES)?;
        let Some(record) = self.matchmaker.store.assigned_match(id.into()).await? else {
            let made = self.matchmaker.history.read(|it| it.past_match(id)).await;
            let kept =
                ["from its assignment, for store.match_retention", "history.retention.matches"];
            return found("match", id, made, kept);
        };
        let made = v1::Match::decode(record.body).map_err(Refusal::unreadable)?;
        Ok(v1::Match { region: record.region.into(), assignment: None, ..made })
    }
}

/// What history has of something that the store lacks. `kept` is how long each keeps such a thing.
fn found<T>(
    kind: &str,
    id: &str,
    recorded: Result<Option<T>, Missing>,
    [in_store, in_history]: [&str; 2],
) -> Result<T, Refusal> {
    let id = Invalid::quote(id);
    Err(Refusal::NotFound(match recorded {
        Ok(Some(found)) => return Ok(found),
        Ok(None) => format!("there is no {kind} {id}; a queue's is kept for {in_history}"),
        Err(missing) => {
            format!(
                "there is no {kind} {id} in the store, which keeps one {in_store}, and {missing}"
            )
        }
    }))
}

/// Its state and, unless it is searching, what that means.
fn standing(record: &TicketRecord) -> (ticket::State, Option<String>) {
    let reason = record.reason.as_ref().map_or(".".into(), |reason| format!(": {reason}"));
    let (state, text) = match record.state {
        State::Searching => return (ticket::State::Searching, None),
        State::Proposed => (
            ticket::State::Proposed,
            "It is in a match, which a director has yet to assign.".into(),
        ),
        State::Confirming => (
            ticket::State::Confirming,
            match &record.ready_check {
                Some(check) => format!(
                    "It is in a ready check, which {} of {} players have accepted.",
                    check.accepted, check.players
                ),
                None => "It is in a ready check.".into(),
            },
        ),
        State::Assigned => (ticket::State::Assigned, "It has been assigned.".into()),
        State::Cancelled => (ticket::State::Cancelled, format!("It was cancelled{reason}")),
        State::Expired => (ticket::State::Expired, format!("It has expired{reason}")),
    };
    (state, Some(text))
}

/// Over the players whom the function chose, and not those who joined later.
fn means(team: &v1::Team) -> v1::TeamMeans {
    let mut sums = BTreeMap::<&str, (f64, f64)>::new();
    let chosen = team.players.iter().filter(|seat| !seat.joined_late);
    for (name, value) in chosen.flat_map(|seat| &seat.attributes).flat_map(|it| &it.fields) {
        if let Some(Kind::NumberValue(number)) = value.kind {
            let (total, count) = sums.entry(name).or_default();
            (*total, *count) = (*total + number, *count + 1.0);
        }
    }
    let means = sums.into_iter().map(|(name, (total, count))| (name.into(), total / count));
    v1::TeamMeans { means: means.collect() }
}
