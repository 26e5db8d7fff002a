//! Each test spoils a faultless ledger in one way.

use std::time::Duration;

use super::{Promise::*, *};
use crate::ledger::{Listing, Moment, Reach, Shown, Sighting, State};

fn at(seconds: u64) -> Moment {
    Duration::from_secs(seconds)
}

fn span(from: u64, until: u64) -> Span {
    Span { from: at(from), until: at(until) }
}

impl Ledger {
    /// Ann and Bob queue at 10 s and play the match `m` from 20 s. Pat parks from 10 s to 30 s.
    fn faultless() -> Self {
        let mut ledger = Self { overdue_before: Duration::MAX, ..Self::default() };
        ledger.queue("a", "ann", Habit::Plays, 10);
        ledger.queue("b", "bob", Habit::Plays, 10);
        ledger.assign("m", &["a", "b"], 20).reported = true;
        ledger.games = [("ann".into(), 1), ("bob".into(), 1), ("pat".into(), 0)].into();
        ledger.queue("p", "pat", Habit::Parks, 10);
        ledger.cancel("p", 30);
        ledger.list(15, &["p"]);
        ledger.list(35, &[]);
        ledger
    }

    fn ticket(&mut self, id: &str) -> &mut Ticket {
        self.tickets.get_mut(id).unwrap()
    }

    fn game(&mut self, id: &str) -> &mut Match {
        self.matches.get_mut(id).unwrap()
    }

    fn queue(&mut self, id: &str, player: &str, habit: Habit, time: u64) {
        let (player, created) = (player.into(), span(time, time));
        let ticket = Ticket { player, habit, created, left: None, sightings: Vec::new() };
        self.tickets.insert(id.into(), ticket);
        self.see(id, State::Searching, time);
    }

    fn see(&mut self, id: &str, state: State, time: u64) -> &mut Shown {
        let ticket = self.ticket(id);
        let create_time = ticket.created.from;
        let shown = Shown { state, create_time, waited: at(time) - create_time, match_id: None };
        ticket.sightings.push(Sighting { at: at(time), shown: Some(shown) });
        self.last(id)
    }

    fn last(&mut self, id: &str) -> &mut Shown {
        self.ticket(id).sightings.last_mut().unwrap().shown.as_mut().unwrap()
    }

    fn miss(&mut self, id: &str, time: u64) {
        self.ticket(id).sightings.push(Sighting { at: at(time), shown: None });
    }

    fn cancel(&mut self, id: &str, time: u64) {
        self.ticket(id).left.get_or_insert(at(time));
        self.see(id, State::Cancelled, time);
    }

    /// A match that only the audit knows to be assigned.
    fn allocate(&mut self, id: &str, tickets: &[&str], time: u64) -> &mut Match {
        let seat = |id: &&str| (id.to_string(), self.tickets[*id].player.clone());
        let (seats, allocated) = (tickets.iter().map(seat).collect(), at(time));
        let game = Match { seats, allocated, assigned: Some(allocated), ..Match::default() };
        self.matches.entry(id.into()).or_insert(game)
    }

    fn assign(&mut self, id: &str, tickets: &[&str], time: u64) -> &mut Match {
        for ticket in tickets {
            self.see(ticket, State::Assigned, time).match_id = Some(id.into());
        }
        self.allocate(id, tickets, time)
    }

    fn list(&mut self, time: u64, tickets: &[&str]) {
        let tickets = tickets.iter().map(|id| id.to_string()).collect();
        self.listings.push(Listing { asked: span(time, time), tickets });
    }

    fn lose(&mut self, reach: Reach, from: u64, until: u64) {
        self.losses.push(Loss { span: span(from, until), reach });
    }
}

fn broken(spoil: impl FnOnce(&mut Ledger)) -> Vec<Promise> {
    let mut ledger = Ledger::faultless();
    spoil(&mut ledger);
    let mut promises = Vec::from_iter(check(&ledger).violations.into_iter().map(|it| it.0));
    promises.sort();
    promises.dedup();
    promises
}

#[test]
fn a_faultless_ledger_passes() {
    assert_eq!(broken(|_| {}), []);
}

#[test]
fn a_ticket_in_two_assigned_matches_is_caught_though_its_player_saw_one() {
    assert_eq!(broken(|it| _ = it.allocate("n", &["a"], 21)), [OneMatch]);
    assert_eq!(broken(|it| it.allocate("n", &["a"], 15).assigned = None), []);
}

#[test]
fn a_second_match_is_excused_only_if_a_rollback_took_the_first() {
    let rematch = |reach, from, until, missed: Option<u64>| {
        broken(|it| {
            it.lose(reach, from, until);
            it.game("m").missed = missed.map(at);
            it.assign("n", &["a", "b"], 25);
        })
    };
    assert_eq!(rematch(Reach::Recent, 19, 21, Some(22)), []);
    assert_eq!(rematch(Reach::Untold, 19, 21, Some(22)), [OneMatch, NotLost, OutcomeStands]);
    assert_eq!(rematch(Reach::Recent, 19, 21, None), [OneMatch]);
    assert_eq!(rematch(Reach::Recent, 21, 22, Some(23)), [OneMatch, NotLost, OutcomeStands]);
    assert_eq!(rematch(Reach::Everything, 21, 22, Some(23)), [OneMatch, OutcomeStands]);
}

#[test]
fn a_vanished_ticket_is_excused_only_by_a_loss_that_can_have_taken_it() {
    let vanish = |reach, from, until| {
        broken(|it| {
            it.lose(reach, from, until);
            it.miss("a", 40);
        })
    };
    assert_eq!(broken(|it| it.miss("a", 40)), [NotLost]);
    assert_eq!(vanish(Reach::Recent, 9, 11), []);
    assert_eq!(vanish(Reach::Recent, 11, 12), [NotLost]);
    assert_eq!(vanish(Reach::Recent, 8, 9), [NotLost]);
    assert_eq!(vanish(Reach::Untold, 9, 11), [NotLost]);
    assert_eq!(vanish(Reach::Everything, 30, 31), []);
    assert_eq!(vanish(Reach::Everything, 8, 9), [NotLost]);
    assert_eq!(vanish(Reach::Everything, 41, 42), [NotLost]);
}

#[test]
fn only_an_ended_ticket_may_age_out() {
    assert_eq!(broken(|it| it.miss("p", 90)), []);
    assert_eq!(broken(|it| it.miss("p", 40)), [NotLost]);
    assert_eq!(broken(|it| it.miss("a", 90)), [NotLost]);
}

#[test]
fn an_end_that_nobody_asked_for_is_a_loss() {
    let end = |habit, state| {
        broken(|it| {
            it.queue("c", "cy", habit, 10);
            it.see("c", state, 12);
        })
    };
    assert_eq!(end(Habit::Plays, State::Cancelled), [NotLost]);
    assert_eq!(end(Habit::Accepts, State::Expired), [NotLost]);
    assert_eq!(end(Habit::Plays, State::Assigned), [NotLost]);
    assert_eq!(end(Habit::FallsSilent, State::Expired), []);
}

#[test]
fn an_assigned_ticket_may_lack_its_match_only_across_a_loss() {
    let tear = |from, until| {
        broken(|it| {
            it.lose(Reach::Everything, from, until);
            it.last("a").match_id = None;
        })
    };
    assert_eq!(tear(19, 20), []);
    assert_eq!(tear(8, 9), [NotLost]);
    assert_eq!(tear(21, 22), [NotLost]);
}

#[test]
fn a_ticket_that_never_finishes_is_stranded_once_it_is_overdue() {
    let wait = |overdue_before| {
        broken(|it| {
            it.queue("c", "cy", Habit::Plays, 10);
            it.see("c", State::Proposed, 11);
            it.overdue_before = at(overdue_before);
        })
    };
    assert_eq!(wait(11), [NotStranded]);
    assert_eq!(wait(9), []);
}

#[test]
fn an_acknowledged_cancellation_stands_if_replicas_were_awaited() {
    let revive = |reach| {
        broken(|it| {
            it.lose(reach, 29, 31);
            it.see("p", State::Searching, 32);
            it.cancel("p", 33);
        })
    };
    assert_eq!(revive(Reach::Recent), []);
    assert_eq!(revive(Reach::Untold), [OutcomeStands]);
}

#[test]
fn only_a_loss_excuses_what_open_match_s_calls_saw() {
    let during = |reach| {
        broken(|it| {
            it.open_match.push((span(40, 42), Err("a ticket is lost".into())));
            it.lose(reach, 41, 43);
        })
    };
    assert_eq!((during(Reach::Recent), during(Reach::Untold)), (vec![], vec![OpenMatchHolds]));
}

#[test]
fn a_live_match_keeps_its_server() {
    assert_eq!(broken(|it| it.game("m").freed = true), [OutcomeStands]);
}

#[test]
fn a_wait_that_restarts_or_follows_another_clock_is_caught() {
    assert_eq!(broken(|it| it.last("a").create_time += Duration::from_micros(1)), [WaitKept]);
    assert_eq!(broken(|it| it.last("a").waited = at(8)), [WaitKept]);
    assert_eq!(broken(|it| it.last("a").waited = at(12)), [WaitKept]);
    for skewed in [at(0), at(3_600)] {
        let skew = |it: &mut Ledger| {
            let sightings = it.ticket("a").sightings.iter_mut();
            sightings.flat_map(|it| &mut it.shown).for_each(|it| it.create_time = skewed);
        };
        assert_eq!(broken(skew), [WaitKept]);
    }
}

#[test]
fn a_key_gets_one_more_ticket_for_each_that_redis_lost() {
    let resubmit = |ledger: &mut Ledger, ids: &[&str]| {
        ledger.lose(Reach::Everything, 40, 41);
        ledger.miss("p", 42);
        for id in ids {
            ledger.queue(id, "pat", Habit::Quits, 43);
            ledger.cancel(id, 44);
        }
    };
    assert_eq!(broken(|it| resubmit(it, &["q", "r"])), [OneTicketPerKey]);
    assert_eq!(broken(|it| it.ticket("p").player = "ann".into()), [OneTicketPerKey]);

    let mut ledger = Ledger::faultless();
    resubmit(&mut ledger, &["q"]);
    let Verdict { violations, tolls } = check(&ledger);
    assert_eq!(violations, []);
    assert_eq!(tolls, [Toll { tickets_lost: 1, resubmitted: 1, ..Toll::default() }]);
}

#[test]
fn a_query_must_show_what_was_acknowledged_before_it() {
    assert_eq!(broken(|it| it.list(16, &[])), [ListedTruly]);
    assert_eq!(broken(|it| it.list(36, &["p"])), [ListedTruly]);
    assert_eq!(broken(|it| it.list(30, &[])), []);
    assert_eq!(broken(|it| it.list(30, &["p"])), []);
}

#[test]
fn a_result_counts_neither_twice_nor_never() {
    for (player, games) in [("ann", 2), ("ann", 0), ("pat", 1)] {
        assert_eq!(broken(|it| _ = it.games.insert(player.into(), games)), [ResultCountedOnce]);
    }
}

#[test]
fn a_call_may_fail_except_in_a_rolling_restart() {
    let fail = |time| {
        broken(|it| {
            it.rolling_restarts.push(span(10, 20));
            it.failures.push((span(time, time), "CreateTicket: refused".into()));
        })
    };
    assert_eq!(fail(15), [RestartDropsNothing]);
    assert_eq!(fail(25), []);
}

#[test]
fn a_key_that_is_new_or_larger_is_a_leak() {
    let end_with = |key: &str, size| {
        broken(|it| it.sizes = Some(([("log".into(), 1)].into(), [(key.into(), size)].into())))
    };
    assert_eq!(end_with("log", 1), []);
    assert_eq!(end_with("log", 2), [NothingLeaks]);
    assert_eq!(end_with("tickets", 1), [NothingLeaks]);
}

#[test]
fn a_mishap_fails_the_run() {
    assert_eq!(broken(|it| it.mishaps.push("a frontend panicked".into())), [NoMishap]);
}
