use super::*;

on_both_databases!(a_tenants_size_is_its_own_and_is_measured_sooner_near_its_limit);

async fn a_tenants_size_is_its_own_and_is_measured_sooner_near_its_limit(rig: Rig) {
    const FAR: u64 = 1 << 40;
    let bytes = async |database: &Database, limit, minutes| {
        database.size(limit, START + Duration::from_mins(minutes)).await.unwrap().unwrap().bytes
    };
    rig.seed(&[("ann", 1300.0), ("bob", 1300.0)]).await;
    assert_eq!(bytes(&rig.database, FAR, 0).await, 2 * 256);

    let properties = object(json!({"map": "x".repeat(100_000)}));
    let heavy = v1::Match { properties, ..duel("m", "ann", "bob") };
    rig.record(vec![ticket("t", &["ann"], &[])], &[&heavy]).await;
    assert_eq!(bytes(&rig.another().await, FAR, 59).await, 2 * 256);
    let grown = bytes(&rig.database, 1_000, 59).await;
    assert!((102_000..103_000).contains(&grown), "{grown}");
    assert_eq!(bytes(&rig.database.for_tenant("other"), FAR, 59).await, 0);

    rig.database.expire(START + 100 * DAY).await.unwrap();
    assert_eq!(bytes(&rig.database, FAR, 100 * 24 * 60).await, 2 * 256);
}
