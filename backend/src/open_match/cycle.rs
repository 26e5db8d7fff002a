//! One cycle: calls register, their functions propose, one evaluation accepts, and what can be
//! claimed goes back to the call that proposed it.

use std::{collections::hash_map::Entry, pin::pin, sync::Arc, time::Duration};

use foldhash::HashMap;
use futures::{
    StreamExt,
    stream::{self, AbortHandle, BoxStream, SelectAll},
};
use matchwright_model::Text;
use matchwright_server::CancellationToken;
use tokio::{
    sync::{
        OwnedSemaphorePermit,
        mpsc::{self, UnboundedReceiver, UnboundedSender},
    },
    time::{Instant, sleep},
};

use super::{
    delivery::Outbox,
    evaluator::{Evaluator, cycle_round},
    failure::{Failure, Fault},
    functions::Proposals,
    proposal::{Origin, Proposal},
};
use crate::round::{Ending, Matchmaker};

/// How many accepted matches are claimed, and so delivered, at a time.
const CLAIM_BATCH: usize = 500;

/// How long functions have to finish once the server is stopping.
const STOPPING_WINDOW: Duration = Duration::from_secs(2);

pub(super) struct CycleRules {
    pub(super) registration: Duration,
    pub(super) collection: Duration,
    pub(super) evaluator_timeout: Duration,
    pub(super) evaluator: Evaluator,
    pub(super) matchmaker: Arc<Matchmaker>,
    pub(super) shutdown: CancellationToken,
}

pub(super) struct Call {
    pub(super) origin: Arc<Origin>,
    /// The function runs while this is polled, and is cancelled when it is dropped.
    pub(super) proposals: Proposals,
    pub(super) outbox: Outbox,
    /// Counts the call against the lanes' limit until its cycle ends.
    pub(super) place: OwnedSemaphorePermit,
}

/// A call that has joined the cycle.
struct Member {
    origin: Arc<Origin>,
    /// `None` once its function has ended.
    running: Option<AbortHandle>,
    /// `None` once its call has ended.
    outbox: Option<Outbox>,
    /// Its function's failure, which is sent after the matches that it had already proposed.
    failure: Option<Failure>,
    _place: OwnedSemaphorePermit,
}

enum Event {
    Proposed(Proposal),
    Ended(Option<Failure>),
    Left,
}

struct Cycle<'a> {
    rules: &'a CycleRules,
    members: Vec<Member>,
    /// How many members' functions are still running.
    running: usize,
    /// How many members' calls have not ended.
    listening: usize,
    events: SelectAll<BoxStream<'static, (usize, Event)>>,
    /// By match id: the member that proposed it, and the proposal until it is accepted.
    proposals: HashMap<Text, (usize, Option<Arc<Proposal>>)>,
    /// `None` once the evaluator has had all its input.
    to_evaluator: Option<UnboundedSender<Arc<Proposal>>>,
    /// Accepted matches that could not be claimed.
    dropped: usize,
}

pub(super) async fn run(rules: &CycleRules, first: Call, waiting: &mut UnboundedReceiver<Call>) {
    let (to_evaluator, proposed) = mpsc::unbounded_channel();
    let (members, running, listening, events, proposals) = Default::default();
    let mut cycle = Cycle {
        rules,
        members,
        running,
        listening,
        events,
        proposals,
        to_evaluator: Some(to_evaluator),
        dropped: 0,
    };
    cycle.admit(first);
    // Calls that waited out the last cycle are in this one, however short its registration.
    for _ in 0..waiting.len() {
        waiting.try_recv().into_iter().for_each(|call| cycle.admit(call));
    }
    let measured = cycle_round(&rules.matchmaker).start_timer();
    let driving = cycle.drive(waiting, rules.evaluator.evaluate(proposed));
    let failure = measured.span.within(driving).await.err();
    measured.end(match failure {
        None => Ending::Ok,
        Some(Failure::Store(_)) => Ending::StoreFailed,
        Some(_) => Ending::Failed,
    });
    if cycle.dropped > 0 {
        tracing::info!(
            count = cycle.dropped,
            "dropped accepted matches whose tickets or backfill had moved on"
        );
    }
    for member in &mut cycle.members {
        if let Some(outbox) = member.outbox.take() {
            outbox.end(failure.clone().or(member.failure.take()));
        }
    }
}

impl Cycle<'_> {
    /// An error ends every call that is left.
    async fn drive(
        &mut self,
        waiting: &mut UnboundedReceiver<Call>,
        accepted: BoxStream<'static, Result<String, Failure>>,
    ) -> Result<(), Failure> {
        let rules = self.rules;
        let mut accepted = accepted.ready_chunks(CLAIM_BATCH);
        // One timer serves each phase in turn: registration, collection, evaluation.
        let mut timer = pin!(sleep(rules.registration));
        let (mut registering, mut evaluating, mut stopping) = (true, true, false);
        let mut verdict = Ok(());
        loop {
            tokio::select! {
                Some(call) = waiting.recv(), if registering => self.admit(call),
                Some((member, event)) = self.events.next() => self.handle(member, event),
                ids = accepted.next(), if evaluating => match ids {
                    None => evaluating = false,
                    Some(ids) => {
                        let began = Instant::now();
                        verdict = self.deliver(ids).await;
                        evaluating = verdict.is_ok();
                        if self.to_evaluator.is_none() {
                            // Time spent claiming does not count against the evaluator's timeout.
                            let deadline = timer.deadline() + began.elapsed();
                            timer.as_mut().reset(deadline);
                        }
                    }
                },
                () = rules.shutdown.cancelled(), if !stopping && !registering && self.running > 0 => {
                    stopping = true;
                    let deadline = timer.deadline().min(Instant::now() + STOPPING_WINDOW);
                    timer.as_mut().reset(deadline);
                }
                () = &mut timer => {
                    if std::mem::take(&mut registering) {
                        timer.set(sleep(rules.collection));
                    } else if self.to_evaluator.is_some() {
                        self.close_window();
                    } else {
                        let limit = rules.evaluator_timeout;
                        return Err(rules.evaluator.failure(Fault::TimedOut(limit)));
                    }
                }
            }
            // Even a failed cycle lasts this long, which paces directors that call again at once.
            if registering {
                continue;
            }
            if verdict.is_err() || self.listening == 0 || (self.running == 0 && !evaluating) {
                return verdict;
            }
            if self.running == 0 && self.to_evaluator.take().is_some() {
                timer.set(sleep(rules.evaluator_timeout));
            }
        }
    }

    fn admit(&mut self, Call { origin, proposals, outbox, place: _place }: Call) {
        let place = self.members.len();
        let run = proposals.map(|proposal| {
            proposal.map_or_else(|failure| Event::Ended(Some(failure)), Event::Proposed)
        });
        let (run, running) = stream::abortable(run.chain(stream::iter([Event::Ended(None)])));
        self.events.push(run.map(move |event| (place, event)).boxed());
        self.events
            .push(stream::once(outbox.caller_left()).map(move |()| (place, Event::Left)).boxed());
        self.members.push(Member {
            origin,
            running: Some(running),
            outbox: Some(outbox),
            failure: None,
            _place,
        });
        self.running += 1;
        self.listening += 1;
    }

    fn handle(&mut self, member: usize, event: Event) {
        match event {
            Event::Proposed(proposal) => self.propose(member, proposal),
            Event::Ended(failure) => self.stop_function(member, failure),
            Event::Left => self.end_call(member, None),
        }
    }

    fn propose(&mut self, member: usize, proposal: Proposal) {
        match self.proposals.entry(proposal.match_id().into()) {
            Entry::Vacant(unused) => {
                let proposal = Arc::new(proposal);
                self.to_evaluator.iter().for_each(|evaluator| _ = evaluator.send(proposal.clone()));
                unused.insert((member, Some(proposal)));
            }
            Entry::Occupied(used) => {
                let (match_id, earlier) = (used.key().to_string(), used.get().0);
                let failure = if earlier == member {
                    Failure::RepeatedId {
                        function: self.members[member].origin.function.clone(),
                        match_id,
                    }
                } else {
                    Failure::SharedId { match_id }
                };
                self.end_call(earlier, Some(failure.clone()));
                self.end_call(member, Some(failure));
            }
        }
    }

    fn stop_function(&mut self, member: usize, failure: Option<Failure>) {
        let member = &mut self.members[member];
        if let Some(running) = member.running.take() {
            running.abort();
            member.failure = failure;
            self.running -= 1;
        }
    }

    fn end_call(&mut self, member: usize, failure: Option<Failure>) {
        self.stop_function(member, None);
        if let Some(outbox) = self.members[member].outbox.take() {
            outbox.end(failure);
            self.members[member].origin.withdraw();
            self.listening -= 1;
        }
    }

    fn close_window(&mut self) {
        for member in 0..self.members.len() {
            let function = self.members[member].origin.function.clone();
            self.stop_function(member, Some(Failure::Overran { function }));
        }
    }

    /// Claims accepted proposals, in the evaluator's order, up to its first mistake.
    async fn deliver(&mut self, ids: Vec<Result<String, Failure>>) -> Result<(), Failure> {
        let mut accepted = Vec::with_capacity(ids.len());
        let verdict = ids.into_iter().try_for_each(|id| {
            accepted.push(self.accept(&id?)?);
            Ok(())
        });
        // Nothing is claimed for a call that has ended.
        let wanted = accepted.into_iter().filter_map(|(member, proposal)| {
            Some((self.members[member].outbox.as_ref()?, proposal))
        });
        let (mut deliveries, mut claims) = (Vec::new(), Vec::new());
        for (outbox, proposal) in wanted {
            claims.push(proposal.claim(outbox.holder()));
            deliveries.push((outbox, proposal));
        }
        let began = Instant::now();
        let outcomes = cycle_round(&self.rules.matchmaker).claim_tickets(claims).await?;
        for ((outbox, proposal), claimed) in deliveries.into_iter().zip(outcomes) {
            match claimed {
                Some(claimed) => outbox.send(proposal, claimed, began),
                None => {
                    self.dropped += 1;
                    tracing::debug!(match_id = ?proposal.match_id(), "dropped a match");
                }
            }
        }
        verdict
    }

    fn accept(&mut self, id: &str) -> Result<(usize, Arc<Proposal>), Failure> {
        let mistake =
            match self.proposals.get_mut(id).map(|(member, proposal)| (*member, proposal.take())) {
                Some((member, Some(proposal))) => return Ok((member, proposal)),
                Some((_, None)) => Fault::AcceptedTwice(id.into()),
                None => Fault::AcceptedUnknown(id.into()),
            };
        Err(self.rules.evaluator.failure(mistake))
    }
}
