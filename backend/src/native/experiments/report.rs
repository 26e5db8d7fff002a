//! What an experiment has shown: history's tallies, with those who still wait.

use matchwright_evidence::Ending;
use matchwright_experiment::{Evidence, Experiment, Record, Visit};
use matchwright_model::Segment;
use matchwright_proto::v1;
use matchwright_store::Error;

use super::{Experiments, record_of};
use crate::{blocking::off_thread, history::Missing, refusal::Refusal};

impl Experiments {
    /// Gives a queue's status its latest experiment, and says if the one that it defines is held up.
    pub(crate) async fn add_to(
        &self,
        name: &str,
        status: &mut v1::QueueStatus,
    ) -> Result<(), Error> {
        let record = record_of(&self.matchmaker, name).await?;
        if let Some(latest) = &record.latest {
            status.experiment = Some(latest.describe(self.matchmaker.store.now().await?));
        }
        if status.problem.is_empty() {
            status.problem = self.obstacle(name, &record).await.unwrap_or_default();
        }
        Ok(())
    }

    pub(crate) async fn report(
        &self,
        name: &str,
        is_previous: bool,
    ) -> Result<v1::ExperimentReport, Refusal> {
        let record = self.settle(name).await?;
        let obstacle = self.obstacle(name, &record).await.filter(|_| !is_previous);
        let Some(experiment) = (if is_previous { record.previous } else { record.latest }) else {
            let advice = "set experiment.function or experiment.params in its definition";
            return Err(Refusal::Conflict(match obstacle {
                Some(obstacle) => format!("{name}: {obstacle}"),
                None if is_previous => format!("the queue {name} has had no earlier experiment"),
                None => format!("{name} has had no experiment; {advice}"),
            }));
        };
        let mut report = match self.evidence(name, &experiment).await {
            Ok(evidence) => off_thread(move || evidence.report()).await,
            Err(Refusal::NoHistory(missing)) => v1::ExperimentReport {
                experiment: Some(experiment.describe(self.matchmaker.store.now().await?)),
                conclusion: format!("There are no figures: {missing}."),
                ..Default::default()
            },
            Err(refusal) => return Err(refusal),
        };
        report.notes.extend(obstacle);
        Ok(v1::ExperimentReport { queue: name.into(), ..report })
    }

    pub(super) async fn evidence(
        &self,
        name: &str,
        experiment: &Experiment,
    ) -> Result<Evidence, Refusal> {
        let database = self.matchmaker.history.database().await?;
        let stored = database.experiment_tallies(name, &experiment.id).await;
        let (stored, experiment) = (stored.map_err(Missing::Failed)?, experiment.clone());
        let Some(config) = self.matchmaker.catalog.known(name) else {
            return Ok(Evidence::new(experiment, stored, self.matchmaker.store.now().await?));
        };
        let waiting = self.matchmaker.index.waiting(&config.pools).await?;
        let gather = move || {
            let (now, places) = (waiting.now(), waiting.places());
            let tickets = places.into_iter().filter_map(|place| waiting.ticket(place).cloned());
            let tickets = Vec::from_iter(tickets);
            // Rounds wait for it.
            drop(waiting);
            let is_grouped = !experiment.divisions().is_empty();
            let segments = Vec::from_iter(tickets.iter().map(|ticket| match is_grouped {
                true => config.segment_of(ticket),
                false => Segment::default(),
            }));
            let mut evidence = Evidence::new(experiment, stored, now);
            evidence.add_waiting(tickets.iter().zip(&segments).map(|(ticket, segment)| Visit {
                ticket_id: &ticket.id,
                joined: ticket.fields.create_time,
                wait: now.since(ticket.fields.create_time),
                ending: Ending::StillWaiting,
                players: ticket.players().len(),
                segment,
                game: None,
            }));
            evidence
        };
        Ok(off_thread(gather).await)
    }

    /// Why the experiment in a queue's definition has not started, if it is not about to.
    async fn obstacle(&self, name: &str, record: &Record) -> Option<String> {
        let queue = self.queues.get(name).filter(|queue| queue.config.experiment.is_some())?;
        let cause = match (queue.challenge(), &record.latest) {
            (Some(challenge), Some(latest)) if challenge.keys == latest.keys => return None,
            (Some(_), _) => {
                format!("stop_if needs history, and {}", self.unguarded(&queue.config).await?)
            }
            (None, _) => queue.plan.problem()?,
        };
        Some(format!("its experiment has not started: {cause}"))
    }
}
