//! WebAssembly functions and the stock evaluator among remote functions.

use super::*;

on_both_stores!(
    remote_and_module_proposals_compete_under_the_default_evaluator,
    a_module_opens_and_fills_backfills,
);

const SCORE: &str = "backend.evaluator=wasm://score";

fn score(score: f64) -> Any {
    pack(&om::DefaultEvaluationCriteria { score })
}

fn scored(proposal: om::Match, score: Any) -> om::Match {
    om::Match { extensions: [("evaluation_input".into(), score)].into(), ..proposal }
}

fn rosters(matches: &[om::Match]) -> Vec<Vec<String>> {
    matches.iter().map(|made| ids(&Vec::from_iter(&made.tickets))).collect()
}

async fn remote_and_module_proposals_compete_under_the_default_evaluator(backing: Backing) {
    let rig = Rig::start(backing, &[SCORE]).await;
    let [a, b, c, d] = rig.tickets().await;
    let requests = [wasm("pairs", profile(everything(), NONE)), rig.request("")];
    let [module, remote] = rig.line_up(requests).await;
    // The module scores a pair by its waits, which lie between these two.
    let run = rig.stand_in.run().await;
    run.propose(&scored(proposal("wins", &[&a]), score(1e9)));
    run.propose(&scored(proposal("loses", &[&d]), score(-1.0)));
    drop(run);
    assert_eq!(match_ids(&remote.matches().await), ["wins"]);
    assert_eq!(rosters(&module.matches().await), [ids(&[&c, &d])]);
    assert_eq!(rig.active().await, [b.id]);
}

#[tokio::test]
async fn the_default_evaluator_takes_the_highest_scores_in_a_repeatable_order() {
    let rig = Rig::start(Backing::Memory, &[SCORE]).await;
    let [a, b, c, d] = rig.tickets().await;
    let (running, new) = (rig.create_backfill(Default::default()).await, Default::default());
    let alone = |id, any| scored(proposal(id, &[]), any);
    let proposals = [
        alone("nan", score(f64::NAN)),
        proposal("unscored", &[]),
        alone("negative", score(-1.0)),
        alone("empty payload", Any { value: vec![], ..score(9.0) }),
        alone("wrong type", custom(&score(9.0).value)),
        alone("undecodable", Any { value: vec![0xff], ..score(9.0) }),
        alone(
            "own prefix",
            Any {
                type_url: "example.com/openmatch.DefaultEvaluationCriteria".into(),
                ..score(1.0)
            },
        ),
        scored(proposal("best", &[&a, &b]), score(8.0)),
        scored(proposal("overlaps best", &[&b, &c]), score(7.0)),
        scored(proposal("overlaps a loser", &[&c]), score(6.0)),
        scored(filling("fills second", &[&d], &running), score(4.0)),
        scored(filling("fills first", &[], &running), score(5.0)),
        scored(filling("tie z", &[], &new), score(3.0)),
        scored(filling("tie a", &[], &new), score(3.0)),
    ];
    assert_eq!(
        match_ids(&rig.propose(&proposals).await).join(", "),
        "best, overlaps a loser, fills first, tie z, tie a, own prefix, empty payload, negative, \
         unscored, nan"
    );
    assert_eq!(rig.active().await, ids(&[&d]));

    // The proposals of a call that has ended take no tickets from those of the others.
    let [(failing, run), (spared, other)] = rig.together(["failing", "spared"]).await;
    (0..2).for_each(|_| run.propose(&scored(proposal("1", &[&d]), score(2.0))));
    other.propose(&scored(proposal("2", &[&d]), score(1.0)));
    drop(other);
    failing.fails(&["same match_id twice"]).await;
    assert_eq!(match_ids(&spared.matches().await), ["2"]);
}

#[tokio::test]
async fn a_remote_evaluator_sees_a_modules_proposals_beside_a_remote_functions() {
    let rig = Rig::judged(Wire::Rest, Backing::Memory, &[]).await;
    let [a, b] = rig.tickets().await;
    let requests = [wasm("pairs", profile(everything(), NONE)), rig.request("")];
    let [module, remote] = rig.line_up(requests).await;
    let mut evaluation = rig.stand_in.evaluation().await;
    let paired = evaluation.next().await;
    assert_eq!((&*paired.match_function, &*paired.match_profile), ("pairs@1", "everything"));
    assert_eq!(Vec::from_iter(paired.extensions.keys()), ["evaluation_input", "match"]);
    assert_eq!(paired.tickets, [a.clone(), b]);

    rig.stand_in.run().await.propose(&proposal("solo", &[&a]));
    assert_eq!(match_ids(&evaluation.rest().await), ["solo"]);
    evaluation.accept(&paired.match_id);
    drop(evaluation);
    assert_eq!(module.matches().await, [paired]);
    assert_eq!(remote.matches().await, []);
}

async fn a_module_opens_and_fills_backfills(backing: Backing) {
    let fixture = "functions.fixture.path=$FIXTURES/function/function.wasm";
    let rig = Rig::start(backing, &[fixture]).await;
    let params = json!({"mode": "backfill", "capacity": 4});
    let fetch = || rig.matches(wasm("fixture", profile(everything(), params.clone())));
    let slots = |it: &om::Backfill| it.search_fields.as_ref().unwrap().double_args["open_slots"];

    let [a] = rig.tickets().await;
    let opening = fetch().await.remove(0);
    let opened = opening.backfill.unwrap();
    assert_eq!((opening.allocate_gameserver, opened.generation, slots(&opened)), (true, 1, 3.0));
    assert_eq!(rig.get_backfill(&opened.id).await.unwrap(), opened);

    let [b, c] = rig.tickets().await;
    let joining = fetch().await;
    assert_eq!(rosters(&joining), [ids(&[&b, &c])]);
    let seen = joining[0].backfill.as_ref().unwrap();
    assert_eq!((joining[0].allocate_gameserver, &seen.id, seen.generation), (false, &opened.id, 1));
    let stored = rig.get_backfill(&opened.id).await.unwrap();
    assert_eq!((stored.generation, slots(&stored)), (2, 1.0));
    assert_eq!(stored.extensions, opened.extensions);
    assert_eq!(rig.admitted(&opened).await, ids(&[&a, &b, &c]));
}
