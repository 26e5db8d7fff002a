//! Runs a queue's shadow on the input of a live round that has ended, and compares the two.

use std::sync::Arc;

use matchwright_host::{Input, Proposal};
use matchwright_notes::{
    memory::Lane,
    shadow::{Side, Tally},
};
use matchwright_proto::v1;
use matchwright_recording::{line_up, sha256};

use super::queue::Queue;
use crate::{
    blocking::off_thread,
    journal::{RunReport, of_run},
    modules::Configured,
    refusal::Refusal,
    round::{ModulePair, Played, RoundKind},
};

impl Queue {
    /// Runs in the background. A round is skipped while the shadow compiles or is still running.
    pub(super) fn start_shadow(self: &Arc<Self>, live: &Played) {
        let Some(shadow) = self.plan.shadow().cloned() else { return };
        let (queue, live) = (self.clone(), live.clone());
        // One round of a queue at a time, so shadows that wait for a turn cannot pile up.
        let alone = self.shadowing.clone().try_lock_owned().ok();
        tokio::spawn(async move {
            shadow.module.code.start_compiling();
            let pairing = pairing(&queue.name, &live.function, &shadow, &live.evaluator);
            let compared = match alone.as_ref().filter(|_| shadow.module.code.is_compiled()) {
                Some(_) => queue.run_shadow(shadow, live).await,
                None => None,
            };
            let skipped = || Tally { skipped: 1, ..Tally::default() };
            queue.matchmaker.journal.shadowed(&pairing, &compared.unwrap_or_else(skipped));
        });
    }

    pub(crate) async fn shadow_report(&self) -> Result<v1::ShadowReport, Refusal> {
        let (Ok(ModulePair { function, evaluator }), Some(shadow)) =
            (&self.plan.modules, self.plan.shadow())
        else {
            let advice = "set shadow.function or shadow.params in its definition";
            return Err(Refusal::Conflict(format!("{} runs no shadow; {advice}", self.name)));
        };
        let tally = self
            .matchmaker
            .journal
            .tally(&pairing(&self.name, function, shadow, evaluator))
            .await?;
        Ok(tally.report(&self.name, &function.module.label, &shadow.module.label))
    }

    async fn run_shadow(&self, function: Configured, live: Played) -> Option<Tally> {
        let _turn = self.shadow_turns.acquire().await;
        let (input, parameters) = (live.input.clone(), function.parameters.clone());
        let round = self.round(RoundKind::Rehearsal);
        let memory = round.recall(Lane::Shadow, &function).await;
        let input = off_thread(move || Input { parameters, memory, ..Input::clone(&input) }).await;
        let pair = ModulePair { function, evaluator: live.evaluator.clone() };
        let shadow = round.play(pair, input).await.ok()?;
        round.remember(Lane::Shadow, &shadow).await;

        let (ran_for, now) = (&format!("{} (shadow)", self.name), live.input.now);
        let report =
            RunReport { ran_for, now, logs: &shadow.round.logs, error: shadow.error(), cost: None };
        self.matchmaker.journal.ran(shadow.function.module.author(), report);
        Some(off_thread(move || compare(&live, &shadow)).await)
    }
}

/// Names a comparison. Another module or other parameters give another name, and so a fresh tally.
fn pairing(queue: &str, live: &Configured, shadow: &Configured, evaluator: &Configured) -> String {
    let parts = [live, shadow, evaluator].map(|it| (it.module.code.sha256(), &it.parameters));
    format!("{queue}:{}", &sha256(serde_json::json!(parts).to_string().as_bytes())[..16])
}

fn compare(live: &Played, shadow: &Played) -> Tally {
    let side = |played: &Played| {
        let costs = of_run(played.round.cost, played.input.now, played.error().as_deref());
        let mut side = Side::new(matches(played).len(), costs);
        for ticket in matches(played).iter().flat_map(Proposal::tickets) {
            side.seat(ticket.players().len(), played.input.now.since(ticket.fields.create_time));
        }
        for (name, number) in matches(played).iter().flat_map(Proposal::explanation) {
            side.explain(name, number);
        }
        side
    };
    let line_ups = |played: &Played| {
        let of = |made: &Proposal| {
            (
                line_up(made.teams().map(|team| team.iter().copied())),
                made.backfill().map(|it| it.row),
            )
        };
        let mut all = Vec::from_iter(matches(played).iter().map(of));
        all.sort();
        (played.decision().is_err(), all)
    };
    Tally {
        start_micros: Some(live.input.now.micros()),
        rounds: 1,
        identical: (line_ups(live) == line_ups(shadow)).into(),
        skipped: 0,
        live: side(live),
        shadow: side(shadow),
    }
}

fn matches(played: &Played) -> &[Proposal] {
    played.decision().map_or(&[], |decision| &decision.matches)
}
