//! A backlog whose rounds fall to two backends in turn.

use super::*;

#[tokio::test]
#[ignore = "needs redis-server"]
async fn two_backends_drain_both_pools_of_a_queue_that_no_round_can_take_whole() {
    let redis = RedisServer::start();
    let pools = "[{name = 'red', tags = ['red']}, {name = 'blue', tags = ['blue']}]";
    let queue = format!("queues.q = {{function = 'pairs', tick = '1ms', pools = {pools}}}");
    let config = format!("{}sandbox.output_bytes = 1024\n{queue}", on(&redis));
    let sites = [Site::start(&config).await, Site::start(&config).await];
    for number in 0..48 {
        let mut ticket = player("q", &number.to_string(), 1500.0);
        ticket["tags"] = json!([if number < 40 { "red" } else { "blue" }]);
        sites[0].enqueue(ticket).await;
    }
    let mut made = [0; 2];
    for turn in (0..2).cycle().take(40) {
        if made[0] + made[1] < 24 {
            made[turn] += sites[turn].round("q").await.0.len();
        }
    }
    assert!(made[0] + made[1] == 24 && !made.contains(&0), "{made:?}");
}
