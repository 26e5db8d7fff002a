//! Why a queue has not yet matched one searching ticket.

use std::{sync::Arc, time::Duration};

use matchwright_host::{Decision, Proposal};
use matchwright_model::{Fields, Invalid, NumberRange, Pool, Ticket};
use matchwright_notes::health::{Condition, Health};
use matchwright_proto::v1::{self, finding::Cause};
use matchwright_store::Error;
use tokio::time::timeout;

use super::{health::Checkup, queue::Queue};
use crate::{
    figures,
    round::{RoundError, RoundKind},
};

/// A queue may have hundreds of pools.
const POOLS_SHOWN: usize = 10;

/// A large module takes longer than a caller should be kept waiting.
const COMPILE_PATIENCE: Duration = Duration::from_secs(10);

impl Queue {
    pub(crate) fn holds(&self, ticket: &Ticket) -> bool {
        self.config.pools.iter().any(|pool| pool.selects(&ticket.fields))
    }

    /// Adds its findings to `explanation`, the most decisive first.
    pub(crate) async fn explain(
        self: &Arc<Self>,
        ticket: &Ticket,
        explanation: &mut v1::TicketExplanation,
    ) -> Result<(), Error> {
        explanation.queue.clone_from(&self.name);
        if !self.holds(ticket) {
            for pool in self.config.pools.iter().take(POOLS_SHOWN) {
                let (name, unmet) =
                    (Invalid::quote(&pool.name), unmet(pool, &ticket.fields).join("; "));
                explanation.findings.push(finding(
                    Cause::Filtered,
                    format!("The pool {name} leaves it out: {unmet}."),
                ));
            }
            return Ok(());
        }
        if self.lacks_ratings_of(ticket) {
            let text = "It names another queue, and was created before this one had its ladder, \
                        so its ratings there are unknown; any edit of the ticket reads them.";
            explanation.findings.push(finding(Cause::Filtered, text.into()));
            return Ok(());
        }
        let (health, _) = self.health(&Checkup::of(&self.matchmaker).await?).await?;
        explanation.findings.extend(standstill(&health));
        let (side, mark) = self.side_now().await;
        explanation.experiment = mark;
        let sits_out = side.culprits.lock().is_suspect(&ticket.id);
        let aside = if sits_out { "Rounds leave it out, as they failed with it. " } else { "" };
        let is_compiling = health.condition == Condition::Compiling;
        let patience = if is_compiling { COMPILE_PATIENCE } else { Duration::MAX };
        let Ok(answer) = timeout(patience, side.ask(ticket, explanation)).await else {
            let text = format!("The queue is starting: {}.", health.cause);
            explanation.findings.push(finding(Cause::Compiling, text));
            return Ok(());
        };
        match answer {
            Ok(found) => {
                explanation.findings.push(finding(found.cause(), format!("{aside}{}", found.text)));
            }
            Err(RoundError::Store(error)) => return Err(error),
            // This is fresher than the last round's failure.
            Err(error) => {
                explanation.findings.retain(|found| found.cause() != Cause::Failing);
                explanation.findings.push(finding(
                    Cause::Failing,
                    format!("{aside}A round run now fails: {error}"),
                ));
            }
        }
        if health.condition == Condition::FewServers {
            let text = format!("In this queue, {}", health.cause);
            explanation.findings.push(finding(Cause::NoServer, text));
        }
        Ok(())
    }

    /// Runs a round that claims nothing, and asks it about this ticket alone.
    async fn ask(
        &self,
        ticket: &Ticket,
        explanation: &mut v1::TicketExplanation,
    ) -> Result<v1::Finding, RoundError> {
        let (modules, round) = (self.modules()?, self.round(RoundKind::Rehearsal));
        let drawn = self.draw_around(&ticket.id).await?;
        let (waiting, left_out) = (drawn.waiting(), drawn.left_out);
        let mut input = self.input(round, drawn.selection).await?;
        let Some(row) = input.tickets.iter().position(|other| other.id == ticket.id) else {
            let text = "It was not among the tickets of a round run just now; ask again.";
            return Ok(finding(Cause::Unreported, text.into()));
        };
        input.asked_about = vec![row];
        (explanation.function, explanation.waiting_tickets) =
            (self.function_label(), Some(waiting as u32));
        let played = round.play(modules.clone(), input).await?;
        let decision = played.decision()?;

        let report = decision.output.waiting.iter().find(|report| report.row == row);
        explanation.search = report.map(|report| v1::Search {
            windows: report.windows.iter().cloned().collect(),
            obstacle: report.obstacle.clone(),
            clears_in_seconds: report.clears_in_seconds,
            approximate: false,
        });
        explanation.windows =
            report.map(|it| figures::windows(&it.windows, &it.max_windows)).unwrap_or_default();
        let mut found = verdict(decision, row, explanation);
        if left_out > 0 {
            found.text += &format!(
                " That is in a round of it and {} others, of the {waiting} tickets that wait; \
                 those take turns, oldest first, so it may not be in the next.",
                played.input.tickets.len() - 1
            );
        }
        Ok(found)
    }
}

fn finding(cause: Cause, text: String) -> v1::Finding {
    v1::Finding { cause: cause.into(), text }
}

/// What keeps the whole queue from matching.
fn standstill(Health { condition, cause, .. }: &Health) -> Option<v1::Finding> {
    let (kind, text) = match condition {
        Condition::Running | Condition::Compiling | Condition::FewServers => return None,
        Condition::Paused => (Cause::Paused, format!("The queue is paused: {cause}.")),
        Condition::Unpolled => (Cause::Unpolled, format!("The queue stands still: {cause}.")),
        Condition::RoundsFail => (Cause::Failing, format!("The queue is failing: {cause}")),
        Condition::NoServers => (Cause::NoServer, format!("The queue is failing: {cause}")),
    };
    Some(finding(kind, text))
}

fn verdict(decision: &Decision, row: usize, explanation: &v1::TicketExplanation) -> v1::Finding {
    let function = &explanation.function;
    let has_it = |proposal: &Proposal| proposal.rows().contains(&row);
    if decision.matches.iter().any(has_it) {
        finding(Cause::Matchable, "A round run now would match it.".into())
    } else if decision.output.proposals.iter().any(has_it) {
        let text = format!("{function} proposes it, but the evaluator prefers other proposals.");
        finding(Cause::Outbid, text)
    } else if let Some(ended) = decision.output.given_up.iter().find(|ended| ended.row == row) {
        finding(Cause::GivingUp, format!("A round run now would give it up: {}", ended.reason))
    } else if let Some(search) = &explanation.search {
        let when = search.clears_in_seconds.filter(|seconds| seconds.is_finite());
        let when =
            when.map(|seconds| format!(" That should change in about {:.0} s.", seconds.ceil()));
        let obstacle = search.obstacle.trim_end_matches('.');
        let mut text = format!("{function} says: {obstacle}.{}", when.unwrap_or_default());
        for window in explanation.windows.iter().filter(|window| window.at_max) {
            text += &format!(" {} has reached its maximum.", window.label);
        }
        finding(Cause::Obstacle, text)
    } else {
        let advice = "a function can say why with `output.report_waiting`";
        finding(Cause::Unreported, format!("{function} finds it no match; {advice}."))
    }
}

/// Each filter that does not hold, with what the ticket has instead.
fn unmet(pool: &Pool, fields: &Fields) -> Vec<String> {
    let quote = Invalid::quote;
    let own = |name: &str| match (fields.attributes.text(name), fields.attributes.number(name)) {
        (Some(text), _) => format!("its own is the text {}", quote(text)),
        (_, Some(number)) => format!("its own is the number {number}"),
        _ => "it has none (filters read the ticket's attributes, not its players')".into(),
    };
    let equals = pool
        .equals
        .iter()
        .filter(|(name, value)| fields.attributes.text(name) != Some(value.as_str()));
    let holds = |range: &NumberRange| {
        fields.attributes.number(&range.name).is_some_and(|n| range.contains(n))
    };
    let ranges = pool.ranges.iter().filter(|range| !holds(range));
    let tags = pool.tags.iter().filter(|tag| !fields.has_tag(tag));
    let foreign = (pool.native_only && !fields.is_native).then(|| {
        "it came through Open Match, whose tickets a stock queue takes only once it has a setting \
         of yours, such as its function"
            .to_owned()
    });
    equals
        .map(|(name, value)| format!("{} must be {}, and {}", quote(name), quote(value), own(name)))
        .chain(
            ranges.map(|it| {
                format!("{} must be {}, and {}", quote(&it.name), bounds(it), own(&it.name))
            }),
        )
        .chain(tags.map(|tag| format!("it lacks the tag {}", quote(tag))))
        .chain(foreign)
        .collect()
}

fn bounds(range: &NumberRange) -> String {
    let lower = (if range.exclude_min { "above" } else { "at least" }, range.min);
    let upper = (if range.exclude_max { "below" } else { "at most" }, range.max);
    let finite = [lower, upper].into_iter().filter(|(_, bound)| bound.is_finite());
    let words = Vec::from_iter(finite.map(|(word, bound)| format!("{word} {bound}")));
    if words.is_empty() { "a number".into() } else { words.join(" and ") }
}
