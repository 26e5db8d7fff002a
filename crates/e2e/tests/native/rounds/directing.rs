use tonic::Code;

use super::*;

on_both_stores!(private_data_reaches_only_its_own_ticket, a_region_that_is_out_gets_no_matches);

async fn private_data_reaches_only_its_own_ticket(backing: Backing) {
    let live = Deployment::start(backing, &["queues.q.function=pairs", "queues.q.tick=1ms"]).await;
    let mut tickets = Vec::new();
    for name in ["ann", "bob", "cat", "dan"] {
        tickets.push(live.enqueue(player("q", name, 1500.0)).await);
    }
    let mut claimed = round(&live, "q").await.0;
    claimed.sort_by_key(|one| one.r#match.as_ref().unwrap().teams[0].players[0].id.clone());
    let good = assignment(&claimed[0], "server", &["ann", "bob"]);
    for (bad, problem) in [
        (assignment(&claimed[1], "server", &["ann"]), r#"private["ann"]: is not a player"#),
        (assignment(&claimed[1], "", &[]), "assignments[1].assignment: is required"),
    ] {
        let request = v1::AssignRequest { assignments: vec![good.clone(), bad] };
        let refusal = live.native_backend().assign(request).await.unwrap_err();
        assert!(refusal.message().contains(problem), "{refusal}");
        assert_eq!(live.state(&tickets[0]).await, "PROPOSED");
    }
    assert_eq!(assign(&live, good).await, LeaseState::Assigned);

    let own = shown(&live, &tickets[0]).await;
    assert_eq!(own["assignment"]["private"], json!({"ann": {"token": "for ann"}}));
    let through_open_match = prost::Message::encode_to_vec(&live.get(&tickets[0]).await.unwrap());
    let by_player = live.ok("GET /v1/players/ann", NONE).await.to_string();
    for seen in [own.to_string(), by_player, String::from_utf8_lossy(&through_open_match).into()] {
        assert!(!seen.contains("for bob"), "{seen}");
    }
    let line = format!("GET /v1/matches/{}", own["match"]["id"].as_str().unwrap());
    assert_eq!(live.ok(&line, NONE).await["assignment"]["private"]["bob"]["token"], "for bob");
}

async fn a_region_that_is_out_gets_no_matches(backing: Backing) {
    let live = Deployment::start(backing, &["queues.duel.tick=1ms"]).await;
    let report = async |queue: &str, region: &str, seconds| {
        let unavailable_for = Some(prost_types::Duration { seconds, nanos: 0 });
        let reports =
            vec![v1::RegionReport { queue: queue.into(), region: region.into(), unavailable_for }];
        let reply =
            live.native_backend().report_regions(v1::ReportRegionsRequest { reports }).await;
        reply.map(drop).map_err(|status| status.code())
    };
    let out = async || {
        let listed = live.native_backend().list_queues(v1::ListQueuesRequest {}).await.unwrap();
        let queues = listed.into_inner().queues.into_iter();
        Vec::from_iter(queues.flat_map(|queue| {
            queue
                .unavailable_regions
                .into_iter()
                .map(move |region| format!("{} {region}", queue.name))
        }))
    };
    assert_eq!(report("nowhere", "eu", 1).await, Err(Code::NotFound));
    for (queue, region, seconds) in [("duel", "", 1), ("duel", "eu", 3_601), ("duel", "eu", -1)] {
        assert_eq!(report(queue, region, seconds).await, Err(Code::InvalidArgument));
    }
    report("duel", "eu", 3_600).await.unwrap();
    assert_eq!(out().await, ["duel eu"]);
    live.enqueue(player("duel", "ann", 1500.0)).await;
    live.enqueue(player("duel", "bob", 1500.0)).await;
    assert_eq!(round(&live, "duel").await, (vec![], String::new()));

    report("duel", "eu", 0).await.unwrap();
    assert_eq!(out().await, [""; 0]);
    assert_eq!(claim(&live, "duel").await.r#match.unwrap().regions, ["eu"]);
}
