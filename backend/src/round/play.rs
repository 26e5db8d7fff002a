//! Proposing and evaluating in one go, as a queue does.

use std::sync::Arc;

use matchwright_host::{self as host, Input, RunError};

use super::{Round, error::RoundError, record::Played};
use crate::modules::{Configured, ModuleError};

/// A match function with the evaluator that chooses among its proposals.
#[derive(Clone, PartialEq)]
pub(crate) struct ModulePair {
    pub(crate) function: Configured,
    pub(crate) evaluator: Configured,
}

impl Round<'_> {
    /// Changes no ticket. It must decide as the host's `Matcher` does, which replays recordings.
    pub(crate) async fn play(self, pair: ModulePair, input: Input) -> Result<Played, RoundError> {
        pair.compile().await?;
        let (ModulePair { function, evaluator }, input) = (pair, Arc::new(input));
        let proposed = self.propose(&function.module, input.clone(), None).await?;
        let evaluated = match &proposed.result {
            Ok(output) if !output.proposals.is_empty() => {
                let (proposals, label) = (output.proposals.clone(), function.module.label.clone());
                let candidates =
                    move || proposals.iter().map(|it| it.to_candidate(&label)).collect();
                Some(self.evaluate(&evaluator, input.now, input.seed, candidates).await?)
            }
            _ => None,
        };
        let opens_backfill = self.refuses(&proposed);
        let round = Arc::new(host::Round::of(proposed, evaluated));
        Ok(Played { input, round, function, evaluator, opens_backfill, experiment: None })
    }
}

impl Played {
    /// Why the function's run failed, or the evaluator's.
    pub(crate) fn failure(&self) -> Option<&RunError> {
        let (host::RoundError::Function(error) | host::RoundError::Evaluator(error)) =
            self.round.outcome.as_ref().err()?;
        Some(error)
    }
}

impl ModulePair {
    /// Side by side, since the first round after a start waits for both.
    async fn compile(&self) -> Result<(), RoundError> {
        let (function, evaluator) = (&self.function.module, &self.evaluator.module);
        match tokio::join!(function.code.module(), evaluator.code.module()) {
            (Ok(_), Ok(_)) => Ok(()),
            (Err(ModuleError::Store(error)), _) | (Ok(_), Err(ModuleError::Store(error))) => {
                Err(error.into())
            }
            (Err(cause), _) => Err(RoundError::function(function, cause)),
            (_, Err(cause)) => Err(RoundError::evaluator(evaluator, cause)),
        }
    }
}

#[cfg(test)]
mod tests {
    use matchwright_config::Config;
    use matchwright_host::{Kind, Matcher};
    use matchwright_model::{Ticket, Time, json::to_struct};
    use matchwright_proto::v1;
    use matchwright_recording::Outcome;
    use matchwright_server::{CancellationToken, Tenants};
    use serde_json::json;

    use super::*;
    use crate::round::{Matchmaker, RoundKind};

    fn ticket(id: &str) -> Arc<Ticket> {
        let attributes = json!({"rating": 1_500}).as_object().map(to_struct);
        let players = vec![v1::Player { id: id.into(), attributes, ..Default::default() }];
        let body =
            Ticket::body_from_native(v1::CreateTicketRequest { players, ..Default::default() });
        Arc::new(Ticket::decode(id.into(), Time::default(), 1, body.unwrap()).unwrap())
    }

    #[tokio::test]
    async fn a_round_decides_as_its_replay_does_and_a_rehearsal_is_not_counted() {
        let config = Config::default();
        let tenant = Tenants::open(&config).unwrap().all().remove(0);
        let matchmaker =
            Matchmaker::open(&config, &tenant, &Default::default(), &CancellationToken::new())
                .await
                .unwrap();
        let stock = |name: &str, kind| Configured {
            module: matchmaker.library.find(&name.parse().unwrap(), kind).unwrap(),
            parameters: "{}".into(),
        };
        let (function, evaluator) =
            (stock("duel", Kind::Function), stock("score", Kind::Evaluator));
        let replayer = Matcher {
            label: function.module.label.clone(),
            function: function.module.code.function().await.unwrap(),
            evaluator: evaluator.module.code.evaluator().await.unwrap(),
            evaluator_parameters: evaluator.parameters.clone(),
            limits: function.module.code.limits(),
        };
        let pair = ModulePair { function, evaluator };
        let tickets = ["ann", "bob", "cat", "dan"].map(ticket).into();
        let input = Input { tickets, seed: 7, ..Input::default() }.in_one_pool("all");

        for (kind, counted) in [(RoundKind::Rehearsal, 0), (RoundKind::Queue, 1)] {
            let round = Round::new(&matchmaker, kind, "duel");
            let played = round.play(pair.clone(), input.clone()).await.unwrap();
            let replayed = replayer.round(played.input.clone());
            let [live, replay] = [&*played.round, &replayed].map(|it| Outcome::of(&input, it));
            assert_eq!((live.matches.len(), live.compare(&replay).identical), (2, true));

            matchmaker.journal.flush().await.unwrap();
            for module in ["duel", "score"] {
                let costs = matchmaker.journal.costs(module).await.unwrap();
                assert_eq!(costs.values().map(|it| it.runs).sum::<u64>(), counted, "{module}");
            }
        }
    }
}
