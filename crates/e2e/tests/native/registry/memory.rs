//! What a queue's function keeps between rounds, and says about the queue.

use matchwright_notes::memory::{Lane, Memory, note};
use matchwright_proto::v1;
use matchwright_recording::Recording;
use matchwright_shelf::Shelf;
use prost::Message;

use super::*;

const REMEMBERS: &str = "function = 'fixture'\ntick = '1ms'\nparams.mode = 'remember'\n";

/// A deployment with a queue `q`, whose function adds its players' ids to its memory.
struct Rig {
    site: Site,
    shelf: Shelf,
    _data: tempfile::TempDir,
}

impl Rig {
    async fn start() -> Self {
        let data = tempfile::tempdir().unwrap();
        let toml = format!("{}data_dir = {:?}\nrecordings.interval = '0s'", fixture(), data.path());
        let site = Site::start(&toml).await;
        site.apply("q", REMEMBERS).await;
        Self { site, shelf: Shelf::open(None, Some(data.path()), "default").unwrap(), _data: data }
    }

    async fn memory(&self, lane: Lane) -> Option<String> {
        let stored = self.shelf.note(&note("q", lane)).await.unwrap()?;
        Some(String::from_utf8(Memory::decode(stored).unwrap().bytes.into()).unwrap())
    }

    /// The live memory after one more round.
    async fn after_round(&self) -> Option<String> {
        self.site.round("q").await;
        self.memory(Lane::Live).await
    }

    async fn recorded_memories(&self) -> Vec<String> {
        let (site, mut all) = (&self.site, Vec::new());
        let ids = column(&site.read("/v1/recordings").await["recordings"], "id");
        for id in ids.as_array().unwrap().iter().rev() {
            let request = v1::FetchRecordingRequest { id: id.as_str().unwrap().into() };
            let pieces = site.registry().await.fetch_recording(request).await.unwrap().into_inner();
            let input = Recording::decode(&file(pieces).await).unwrap().input;
            all.push(String::from_utf8(input.memory.into()).unwrap());
        }
        all
    }
}

async fn notices(site: &Site) -> Value {
    site.read("/v1/queues/q").await["last_round"]["notices"].take()
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn the_next_round_has_the_memory_on_any_backend() {
    let redis = Backing::Redis.start().unwrap();
    let toml = fixture() + &on(&redis);
    let (first, second) = (Site::start(&toml).await, Site::start(&toml).await);
    first.apply("q", REMEMBERS).await;
    first.join("q", &["ann"]).await;
    first.round("q").await;
    second.comes_to_run("q", "fixture@1").await;
    second.round("q").await;
    assert_eq!(
        notices(&second).await,
        json!([{"code": "seen", "text": "it had seen [+ann]", "numbers": {"bytes": 4}}])
    );
}

#[tokio::test]
async fn only_a_functions_own_rounds_change_its_memory() {
    let rig @ Rig { site, .. } = &Rig::start().await;
    let ticket = site.join("q", &["ann"]).await.remove(0);
    assert_eq!(rig.after_round().await.unwrap(), "+ann");
    site.read(&format!("/v1/tickets/{ticket}/explanation")).await;
    assert_eq!(rig.memory(Lane::Live).await.unwrap(), "+ann");

    site.apply("q", &format!("{REMEMBERS}shadow.params.mode = 'remember'")).await;
    assert_eq!(rig.after_round().await.unwrap(), "+ann+ann");
    assert_eq!(eventually("the shadow", async || rig.memory(Lane::Shadow).await).await, "+ann");
    assert_eq!(rig.recorded_memories().await, ["", "+ann"]);

    site.call("DELETE /v1/queues/q?force=true", NONE).await;
    assert_eq!((rig.memory(Lane::Live).await, rig.memory(Lane::Shadow).await), (None, None));
}

#[tokio::test]
async fn a_memory_ends_with_a_failed_run_and_reaches_no_other_module() {
    let rig @ Rig { site, shelf, .. } = &Rig::start().await;
    site.join("q", &["ann"]).await;
    let foreign = Memory { sha256: "another's".into(), bytes: "+bob".into() }.encode_to_vec();
    let life = std::time::Duration::from_secs(60);
    shelf.edit_note(&note("q", Lane::Live), life, |_| Some(foreign.clone())).await.unwrap();
    assert_eq!(rig.after_round().await.unwrap(), "+ann");

    site.apply("q", &REMEMBERS.replace("remember", "count_runs")).await;
    assert_eq!((rig.after_round().await.unwrap(), notices(site).await), ("+ann".into(), NONE));
    site.apply("q", &REMEMBERS.replace("remember", "panic")).await;
    assert_eq!(rig.after_round().await, None);
}

#[tokio::test]
async fn erasure_takes_a_player_out_of_memories_and_notices() {
    let rig @ Rig { site, .. } = &Rig::start().await;
    let ticket = site.join("q", &["joanna"]).await.remove(0);
    rig.after_round().await;
    site.ok(&format!("DELETE /v1/tickets/{ticket}"), NONE).await;
    site.join("q", &["bob"]).await;
    // A new definition's first round is reported at once.
    site.apply("q", &REMEMBERS.replace("1ms", "2ms")).await;
    rig.after_round().await;

    site.ok("DELETE /v1/players/cy", NONE).await;
    assert_eq!(rig.memory(Lane::Live).await.unwrap(), "+joanna+bob");
    assert_eq!(rig.recorded_memories().await, ["", "+joanna"]);

    // A memory need not set its ids apart, so they are found inside a word too.
    site.ok("DELETE /v1/players/ann", NONE).await;
    assert_eq!(rig.memory(Lane::Live).await, None);
    assert_eq!(rig.recorded_memories().await, [""]);

    assert_has(notices(site).await.to_string(), "joanna");
    site.ok("DELETE /v1/players/joanna", NONE).await;
    assert_eq!(notices(site).await, NONE);
    assert_eq!(rig.after_round().await.unwrap(), "+bob");
}
