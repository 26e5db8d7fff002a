//! The Agones allocator against its stand-in, one class of failure after another.

use std::fs;

use agones_stand_in::{Cluster, Fault, NO_SERVER, client_certificate, serve};
use matchwright_config::Sources;
use matchwright_proto::v1::Assignment;
use serde_json::{Value, json};

use super::*;

const IN_EU: &str = "10.0.0.1:7001 in eu";
const IN_US: &str = "[2001:db8::1]:7001 in us";

struct Agones {
    cluster: Arc<Mutex<Cluster>>,
    folder: tempfile::TempDir,
}

impl Agones {
    /// With two servers in `eu` and one in `us`.
    fn named(name: &str) -> Self {
        let (cluster, folder) = (Arc::<Mutex<Cluster>>::default(), tempfile::tempdir().unwrap());
        for (address, region) in [("10.0.0.1", "eu"), ("10.0.0.2", "eu"), ("2001:db8::1", "us")] {
            cluster.lock().add(address, region);
        }
        let url = serve(cluster.clone(), name, folder.path());
        let config = format!(
            r#"
            director.allocation_timeout = "1h"
            [allocators.a]
            kind = "agones"
            url = "{url}"
            ca = "tls-ca.crt"
            certificate = "tls.crt"
            key = "tls.key"
            namespace = "games"
            fleet = "shooter"
            timeout = "1m"
            regions.eu.labels.region = "eu"
            regions.us.labels.region = "us"
            "#
        );
        fs::write(folder.path().join("config.toml"), config).unwrap();
        Self { cluster, folder }
    }

    fn start() -> Self {
        Self::named("127.0.0.1")
    }

    /// `settings` are the allocator's own.
    fn open(&self, settings: &[&str]) -> anyhow::Result<Arc<Supply>> {
        let file = Sources::default().file(&self.folder.path().join("config.toml"));
        let sources =
            settings.iter().fold(file, |all, one| all.set(&format!("allocators.a.{one}")));
        Ok(supply::from_config(&sources.resolve()?, "default")?["a"].clone())
    }

    async fn find(&self, settings: &[&str], regions: &str) -> Result<String, String> {
        find(&self.open(settings).unwrap(), "m1", regions).await
    }

    async fn until(&self, condition: impl Fn(&Cluster) -> bool) {
        let waiting = async {
            while !condition(&self.cluster.lock()) {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        tokio::time::timeout(PATIENCE, waiting).await.unwrap();
    }

    fn annotation(&self, name: &str) -> String {
        let cluster = self.cluster.lock();
        cluster.requests.last().unwrap().metadata.annotations[&format!("matchwright/{name}")]
            .clone()
    }
}

#[tokio::test]
async fn regions_fill_up_in_turn_and_a_full_fleet_is_named() {
    let agones = Agones::start();
    for expected in [IN_EU, "10.0.0.2:7001 in eu", IN_US] {
        assert_eq!(agones.find(&[], "asia eu us").await.unwrap(), expected);
    }
    assert_eq!(
        agones.find(&[], "us").await.unwrap_err(),
        r#"us: the fleet games/shooter has no ready server labelled {"region": "us"}"#
    );
    assert_fails(agones.find(&[], "asia").await, "no server is in any of the match's regions");
}

#[tokio::test]
async fn each_failure_is_retried_failed_over_or_fatal_as_its_class_demands() {
    let contention = Fault::Status(10, "too many concurrent requests have overwhelmed the system");
    let update = |code| Fault::Status(code, "could not update the selected GameServer");
    let invalid = Fault::Status(422, r#"GameServerAllocation "" is invalid: spec.scheduling"#);
    let no_policy = Fault::Status(2, "no multi-cluster allocation policy is specified");
    // The faults, where the match ends up, the calls that takes, and whether `eu` is taken out.
    let mut cases = vec![
        (vec![Fault::EmptySuccess], IN_US, 2, false),
        (vec![contention; 2], IN_EU, 3, false),
        (vec![contention; 3], IN_US, 4, false),
        (vec![update(2), update(13)], IN_EU, 3, false),
        (vec![update(2); 3], IN_US, 4, false),
        (vec![invalid], IN_US, 2, true),
        (vec![no_policy], IN_US, 2, true),
        (vec![Fault::Status(12, "unknown service")], IN_US, 2, true),
        (vec![Fault::Deadline], IN_EU, 2, false),
        (vec![Fault::Reset; 2], IN_EU, 3, false),
    ];
    // Every code that an operator can give to "no server".
    let codes = [8, 3, 16, 7, 5, 6, 1, 13, 12, 14, 4];
    cases.extend(codes.map(|code| (vec![Fault::Status(code, NO_SERVER)], IN_US, 2, false)));

    for (faults, place, calls, taken_out) in cases {
        let agones = Agones::start();
        agones.cluster.lock().faults = faults.clone();
        let supply = agones.open(&[]).unwrap();
        let found = find(&supply, "m1", "eu us").await;
        let cluster = agones.cluster.lock();
        assert_eq!(
            (
                found.as_deref(),
                cluster.requests.len(),
                cluster.allocated(),
                !supply.out().is_empty()
            ),
            (Ok(place), calls, 1, taken_out),
            "{faults:?}"
        );
    }
}

#[tokio::test]
async fn the_server_of_a_reply_that_never_comes_is_found_again() {
    let agones = Agones::start();
    agones.cluster.lock().faults.push(Fault::Silence);
    assert_eq!(agones.find(&["timeout=1s"], "eu").await.unwrap(), IN_EU);
    assert_eq!(agones.cluster.lock().allocated(), 1);
}

#[tokio::test]
async fn a_call_that_may_still_land_is_waited_for_and_takes_the_only_server() {
    for fault in [Fault::Slow, Fault::SlowBehindAProxy] {
        let agones = Agones::start();
        agones.cluster.lock().faults.push(fault);
        let supply = agones.open(&["timeout=1s"]).unwrap();
        let catching_up = async {
            agones.until(|cluster| cluster.requests.len() >= 3).await;
            assert_eq!(agones.cluster.lock().allocated(), 0, "{fault:?}");
            agones.cluster.lock().catch_up();
        };
        let (found, ()) = tokio::join!(find(&supply, "m1", "eu us"), catching_up);
        assert_eq!((found.as_deref(), agones.cluster.lock().allocated()), (Ok(IN_EU), 1));
    }
}

#[tokio::test]
async fn a_call_that_can_no_longer_land_is_repeated() {
    let agones = Agones::start();
    agones.cluster.lock().faults.push(Fault::Status(14, "the proxy has no upstream"));
    let supply = agones.open(&[]).unwrap();
    let time_passing = async {
        agones.until(|cluster| cluster.requests.len() >= 2).await;
        assert_eq!(agones.cluster.lock().allocated(), 0);
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(60)).await;
        tokio::time::resume();
    };
    let (found, ()) = tokio::join!(find(&supply, "m1", "eu us"), time_passing);
    assert_eq!((found.as_deref(), agones.cluster.lock().allocated()), (Ok(IN_EU), 1));
}

/// The value is that of `printf abc | sha256sum`.
#[tokio::test]
async fn agones_is_told_only_the_hashes_of_join_tokens() {
    let agones = Agones::start();
    let token = prost_types::Struct { fields: [("join_token".to_owned(), "abc".into())].into() };
    let assignment = Assignment { private: [("ann".into(), token)].into(), ..Default::default() };
    let game = Match { assignment: Some(assignment), ..game("m1", "duel", "eu") };
    agones.open(&[]).unwrap().find(&mut Placement::new(game)).await.unwrap();
    let hash = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(
        agones.annotation("match").parse::<Value>().unwrap()["assignment"],
        json!({"private": {"ann": {"join_token_sha256": hash}}})
    );
}

#[tokio::test]
async fn matchmaker_data_has_an_annotation_that_joiners_renew() {
    let agones = Agones::start();
    let supply = agones.open(&[]).unwrap();
    let with = |id, data: &str| Match {
        matchmaker_data: data.into(),
        region: "eu".into(),
        ..game(id, "duel", "eu")
    };
    supply.find(&mut Placement::new(with("m1", "first"))).await.unwrap();
    assert_eq!(agones.annotation("matchmaker-data"), "first");
    assert!(!agones.annotation("match").contains("first"));

    for (data, annotation) in [("second".into(), "second"), ("x".repeat(129 << 10), "")] {
        supply.update(&with("m1", &data)).await;
        assert_eq!(agones.annotation("matchmaker-data"), annotation);
        assert_eq!(agones.cluster.lock().requests.last().unwrap().metadata.annotations.len(), 1);
    }
    // An update takes no server, even where its own is gone.
    supply.update(&with("gone", "third")).await;
    assert_eq!(find(&supply, "m2", "eu").await.unwrap(), "10.0.0.2:7001 in eu");
}

#[tokio::test]
async fn the_config_chooses_the_fleet_the_address_and_the_port() {
    for (setting, expected) in [
        ("port=voice", Ok("10.0.0.1:7002 in eu")),
        ("address_type=ExternalDNS", Ok("node.example:7001 in eu")),
        ("port=chat", Err(r#"shooter-0 has no port named "chat", only ["game", "voice"]"#)),
        ("address_type=InternalIP", Err(r#"no InternalIP address, only ["ExternalDNS"]"#)),
        ("regions.eu.namespace=other", Err("the fleet other/shooter has no ready server")),
        (r#"labels={"agones.dev/fleet"="other"}"#, Ok(IN_EU)),
        ("multi_cluster=true", Err("no multi-cluster allocation policy")),
    ] {
        let found = Agones::start().find(&[setting], "eu").await;
        match expected {
            Ok(place) => assert_eq!(found.as_deref(), Ok(place)),
            Err(words) => assert_fails(found, words),
        }
    }
    let agones = Agones::start();
    agones.find(&["scheduling=distributed"], "").await.unwrap();
    assert_eq!(agones.cluster.lock().requests[0].scheduling, 1);
}

#[tokio::test]
async fn the_server_is_given_as_much_of_its_match_as_kubernetes_allows() {
    let agones = Agones::start();
    let supply = agones.open(&[]).unwrap();
    let text = |size: usize| {
        Some(prost_types::Struct { fields: [("map".to_owned(), "x".repeat(size).into())].into() })
    };
    let mut told = Vec::new();
    for (attributes, properties) in [(1, 1), (300_000, 1), (1, 300_000)] {
        let mut game = Match { properties: text(properties), ..game("m1", "duel", "eu us") };
        game.teams[0].players[0].attributes = text(attributes);
        supply.find(&mut Placement::new(game)).await.unwrap();
        let shown: Value = agones.annotation("match").parse().unwrap();
        let seat = &shown["teams"][0]["players"][0];
        told.push(json!([agones.annotation("detail"), shown["id"], shown["properties"], seat]));
    }
    let map = json!({"map": "x"});
    let expected = json!([
        ["full", "m1", map, {"id": "ann", "attributes": map}],
        ["roster", "m1", map, {"id": "ann"}],
        ["id", "m1", null, null],
    ]);
    assert_eq!(json!(told), expected);
    assert_eq!(agones.cluster.lock().requests[0].metadata.labels["matchwright/match-id"], "m1");
    assert_eq!(
        agones.cluster.lock().requests[0].metadata.annotations["matchwright/tenant"],
        "default"
    );
}

#[tokio::test]
async fn a_certificate_for_another_name_is_fatal_until_that_name_is_given() {
    let agones = Agones::named("allocator.example");
    let supply = agones.open(&[]).unwrap();
    assert_fails(find(&supply, "m1", "eu").await, "TLS failed: invalid peer certificate");
    assert_eq!(supply.out().len(), 1);
    assert_eq!(agones.find(&["server_name=allocator.example"], "eu").await.unwrap(), IN_EU);
}

#[tokio::test]
async fn a_rejected_client_gets_nothing_until_its_certificate_is_renewed() {
    let agones = Agones::start();
    let paths = ["tls.crt", "tls.key"].map(|name| agones.folder.path().join(name));
    let accepted = paths.each_ref().map(|path| fs::read_to_string(path).unwrap());
    client_certificate(agones.folder.path());
    let supply = agones.open(&["attempts=5"]).unwrap();
    assert_fails(find(&supply, "m1", "eu").await, "TLS failed");
    assert_eq!((supply.out().len(), agones.cluster.lock().requests.len()), (1, 0));

    // With the line ends of Windows.
    for (path, pem) in paths.iter().zip(accepted) {
        fs::write(path, pem.replace('\n', "\r\n")).unwrap();
    }
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(5)).await;
    tokio::time::resume();
    assert_eq!(find(&supply, "m1", "eu").await.unwrap(), IN_EU);
}

#[tokio::test]
async fn a_region_with_a_cluster_of_its_own_that_is_down_fails_over() {
    let (agones, closed) = (Agones::start(), tokio::net::TcpSocket::new_v4().unwrap());
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let down = format!("regions.eu.url=https://{}", closed.local_addr().unwrap());
    assert_eq!(agones.find(&[&down], "eu us").await.unwrap(), IN_US);
    assert_fails(agones.find(&[&down], "eu").await, "eu: cannot connect: Connection refused");
}

#[tokio::test]
async fn files_that_cannot_work_stop_the_start() {
    for (file, content, words) in [
        ("tls-ca.crt", Some("LS0tLS1CRUdJTg=="), "must first be decoded from base64"),
        ("tls.crt", Some(""), "holds no certificate in PEM form"),
        ("tls.key", Some("not a key"), "cannot set up TLS from ca, certificate, key"),
        ("tls.key", Some("\u{feff}-----BEGIN PRIVATE KEY-----"), "without a byte-order mark"),
        ("tls.key", None, "key: cannot read"),
    ] {
        let agones = Agones::start();
        let path = agones.folder.path().join(file);
        content.map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text)).unwrap();
        let error = format!("{:#}", agones.open(&[]).err().unwrap());
        assert!(error.starts_with("allocators.a: ") && error.contains(words), "{error}");
    }
}
