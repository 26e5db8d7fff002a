use matchwright_host::{Candidate, EvaluatorInput, Limits, Module};
use matchwright_model::Time;
use matchwright_stock_tests::{NOW, module};

/// Each proposal is a score, and its tickets with their waits in seconds.
fn accepted(evaluator: &str, parameters: &str, proposals: &[(f64, &[(&str, i64)])]) -> Vec<usize> {
    let Module::Evaluator(evaluator) = module(evaluator) else { panic!("not an evaluator") };
    let ticket =
        |&(id, wait): &(&str, i64)| (id.into(), Time::from_micros(NOW.micros() - wait * 1_000_000));
    let candidate = |&(score, tickets): &(f64, &[_])| Candidate {
        tickets: tickets.iter().map(ticket).collect(),
        score: Some(score),
        ..Candidate::default()
    };
    let candidates = proposals.iter().map(candidate).collect();
    let input = EvaluatorInput { candidates, parameters: parameters.into(), now: NOW, seed: 0 };
    evaluator.run(input, &Limits::default()).result.unwrap()
}

#[test]
fn under_score_a_ticket_can_lose_for_ever_and_under_fair_it_cannot() {
    let contest = |evaluator, parameters, wait| {
        accepted(
            evaluator,
            parameters,
            &[(f64::INFINITY, &[("star", 0), ("x", 0)]), (f64::NAN, &[("odd", wait), ("x", 0)])],
        )
    };
    assert_eq!(contest("score", "{}", 9999), [0]);
    assert_eq!((contest("fair", "{}", 29), contest("fair", "{}", 30)), (vec![0], vec![1]));
    assert_eq!(contest("fair", r#"{"long_wait": "1m"}"#, 59), [0]);
}

#[test]
fn fair_takes_the_longest_wait_first_and_then_goes_by_score() {
    let proposals: [(f64, &[_]); 6] = [
        (1.0, &[("a", 5)]),
        (9.0, &[("b", 0)]),
        (5.0, &[("c", 40)]),
        (1.0, &[("d", 50), ("e", 0)]),
        (2.0, &[("d", 50), ("f", 0)]),
        (0.0, &[]),
    ];
    assert_eq!(accepted("fair", "{}", &proposals), [4, 2, 1, 0, 5]);
}
