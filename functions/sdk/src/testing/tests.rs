use serde_json::json;

use super::*;
use crate::{Extension, prelude::*};

/// A function that does whatever its test says.
#[derive(Deserialize, JsonSchema)]
struct Script {
    #[serde(skip)]
    steps: Option<fn(&mut Output)>,
}

impl MatchFunction for Script {
    fn run(&self, _: &Input, output: &mut Output) -> Result {
        self.steps.ok_or("no steps")?(output);
        Ok(())
    }
}

fn run(steps: fn(&mut Output)) -> Result<Outcome, Error> {
    let duo = Ticket::new("duo").player(Player::new("ann")).player(Player::new("bob"));
    let backfill = Backfill::new("b1").number("open", 3).text("map", "dust");
    let round = Round::new().tickets([duo, Ticket::new("cy"), Ticket::new("di")]);
    round.backfill(backfill).run(&Script { steps: Some(steps) })
}

#[test]
fn an_outcome_shows_all_that_was_decided() {
    let outcome = run(|output| {
        output.propose().team([1]).explain("wait", 1.0).bots(0, 1).open_backfill().tag("new");
        let mut proposal = output.propose();
        proposal.team([0]).team([1]).score(2.0).region("eu").explain("gap", 3.0).note("close");
        proposal.explain("wait", 4.0).property("map", "dust").player_property(1, "role", "tank");
        proposal.extension("a", Extension::new("", [1])).bot(1).property("level", 5);
        proposal.ticket_extension(1, "b", Extension::new("", [2]));
        proposal.fill_backfill(0).number("open", 0.0);
        output.give_up(2, "too long");
        output.report_waiting(1, "alone").window("rating", 50.0).clears_in(6.0);
        log!("{} proposals", 2);
    })
    .unwrap();

    assert_eq!(outcome.teams(), [vec![["cy"]], vec![["duo"], ["cy"]]]);
    let [first, second] = &outcome.proposals[..] else { panic!("expected two proposals") };
    assert_eq!((first.score, first.explanation["wait"]), (None, 1.0));
    assert_eq!(first.backfill.as_ref().unwrap().id, None);
    assert_eq!(second.explanation, [("gap".into(), 3.0), ("wait".into(), 4.0)].into());
    assert_eq!((second.score, &*second.regions[0], &*second.notes[0]), (Some(2.0), "eu", "close"));
    assert_eq!(second.properties["map"], "dust");
    assert_eq!(second.player_properties["bob"]["role"], "tank");
    assert_eq!(
        second.bots,
        [ProposedBot { team: 1, properties: [("level".into(), json!(5))].into() }]
    );
    assert_eq!(second.extensions["a"].value, [1]);
    assert_eq!(second.ticket_extensions["cy"]["b"].value, [2]);
    let filled = second.backfill.as_ref().unwrap();
    assert_eq!((filled.numbers["open"], &*filled.texts["map"]), (0.0, "dust"));
    assert_eq!(outcome.given_up["di"], "too long");
    let report = &outcome.waiting["cy"];
    assert_eq!((report.windows["rating"], report.clears_in_seconds), (50.0, Some(6.0)));
    assert_eq!(outcome.logs, ["2 proposals"]);
}

#[test]
fn what_the_host_would_refuse_is_an_error() {
    let says = |words: &str, steps| {
        let error = run(steps).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    };
    says(r#"ticket "duo" twice"#, |output| _ = output.propose().team([0]).team([0]));
    says("no ticket row 3", |output| _ = output.propose().team([3]));
    says("no backfill row 1", |output| _ = output.propose().fill_backfill(1));
    says("neither a ticket nor a backfill", |output| _ = output.propose());
    says("no such team", |output| _ = output.propose().team([0]).bots(1, 1));
    says("not in its teams", |output| _ = output.propose().team([0]).player_property(2, "x", 1));
    says("over the limit", |output| output.remember(vec![0; crate::MEMORY_BYTES + 1]));
    says("use a-z", |output| _ = output.notice("slow", "").number("Wait", 1.0));
    says("which is given up", |output| {
        output.propose().team([0]);
        output.give_up(0, "");
    });
}

#[test]
fn parameters_given_as_json_are_checked() {
    assert_eq!(Round::new().run_json::<Script>("{}").unwrap_err().to_string(), "no steps");
    let refusal = Round::new().run_json::<Script>(r#"{"x": 1}"#).unwrap_err().to_string();
    assert!(refusal.starts_with("x: unknown parameter"), "{refusal}");
}

/// Says how long ago its last run was, and remembers only runs that had a ticket.
#[derive(Deserialize, JsonSchema)]
struct Clock {}

impl MatchFunction for Clock {
    fn run(&self, input: &Input, output: &mut Output) -> Result {
        if let Ok(last) = input.memory().try_into().map(i64::from_le_bytes) {
            output.notice("ran", "before").number("ago", (input.now() - last) as f64 / 1e6);
        }
        if input.tickets().waits() == [0.0] {
            output.remember(input.now().to_le_bytes());
        }
        Ok(())
    }
}

#[test]
fn memory_is_carried_from_an_outcome_to_a_later_round() {
    let first = Round::new().at(1.0).ticket(Ticket::new("ann")).run(&Clock {}).unwrap();
    assert!(first.notices.is_empty());
    let second = Round::new().at(3.5).memory(first.memory.clone()).run(&Clock {}).unwrap();
    assert_eq!((second.notices["ran"].numbers["ago"], second.memory), (2.5, first.memory));
}
