//! The metrics of a queue's players, by region and rating band.

use std::{collections::HashMap, sync::Arc, time::Duration};

use matchwright_host::Proposal;
use matchwright_model::Segment;
use matchwright_proto::v1;
use matchwright_server::telemetry::{is_measuring, metrics};
use prost_types::value::Kind;
use tokio::time::Instant;

use super::{
    entrants::{Entrants, with_labels},
    queue::Queue,
};

#[derive(Default)]
struct Waiting {
    tickets: usize,
    longest: Duration,
}

impl Queue {
    /// `made` is the match that `proposal` has been claimed as, in a round that `began` then.
    pub(super) fn entrants(
        &self,
        proposal: &Proposal,
        made: &v1::ClaimedMatch,
        began: Instant,
    ) -> Entrants {
        // Those who join a running match are not its teams.
        let game = made.r#match.as_ref().filter(|_| is_measuring() && made.joins.is_empty());
        let gap = game.and_then(|game| team_gap(game, self.config.rating_attribute()));
        let tickets = proposal.tickets().map(|ticket| {
            (self.config.segment_of(ticket), proposal.time().since(ticket.fields.create_time))
        });
        Entrants { tickets: tickets.collect(), began: Some(began), gap }
    }

    /// Reads the index and not the last round, so it holds when no director polls the queue.
    pub(super) async fn sample_waiting(self: Arc<Self>) {
        let Ok(selection) = self.matchmaker.index.select(&self.config.pools).await else { return };
        let selection = self.rate_guests(selection).await;
        let config = self.config.clone();
        let tally = move || {
            let mut segments = HashMap::<Segment, Waiting>::new();
            for ticket in &selection.tickets.records {
                let waiting = segments.entry(config.segment_of(ticket)).or_default();
                waiting.tickets += 1;
                waiting.longest =
                    waiting.longest.max(selection.now.since(ticket.fields.create_time));
            }
            // Fullest first, since a metric folds label sets together once it has too many.
            let mut segments = Vec::from_iter(segments);
            segments
                .sort_by_key(|(_, waiting)| std::cmp::Reverse((waiting.tickets, waiting.longest)));
            segments
        };
        for (segment, waiting) in tokio::task::spawn_blocking(tally).await.unwrap_or_default() {
            with_labels(self.matchmaker.tenant.name(), &self.name, &segment, |labels| {
                metrics::WAITING.add(labels, waiting.tickets as f64);
                metrics::LONGEST_WAIT.raise_to(labels, waiting.longest.as_secs_f64());
            });
        }
    }
}

/// From the lowest team mean to the highest. `None` unless two teams have ratings.
fn team_gap(game: &v1::Match, attribute: &str) -> Option<f64> {
    let rating = |seat: &v1::Seat| {
        let holder = if seat.bot { &seat.properties } else { &seat.attributes };
        match holder.as_ref()?.fields.get(attribute)?.kind {
            Some(Kind::NumberValue(rating)) if rating.is_finite() => Some(rating),
            _ => None,
        }
    };
    let mean = |team: &v1::Team| {
        let ratings = Vec::from_iter(team.players.iter().filter_map(rating));
        Some(ratings.iter().sum::<f64>() / ratings.len() as f64).filter(|mean| mean.is_finite())
    };
    let mut means = Vec::from_iter(game.teams.iter().filter_map(mean));
    means.sort_by(f64::total_cmp);
    let [lowest, .., highest] = means[..] else { return None };
    Some(highest - lowest).filter(|gap| gap.is_finite())
}
