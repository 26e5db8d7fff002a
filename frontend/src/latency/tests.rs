use std::time::Duration;

use matchwright_config::Config;

use super::*;

const REGIONS: &str = "
latency.regions.eu = { latitude = 50.11, longitude = 8.68 }
latency.regions.us = { latitude = 39.04, longitude = -77.49 }
";
const LONDON: v1::Location = v1::Location { latitude: 51.51, longitude: -0.13 };

fn latency() -> Latency {
    Latency::open(&Config::from_toml(REGIONS).unwrap().latency).unwrap()
}

fn claiming(pings: &[(&str, f64)]) -> v1::Player {
    let rtt_ms = pings.iter().map(|&(region, rtt)| (region.into(), rtt)).collect();
    v1::Player { rtt_ms, ..Default::default() }
}

fn admitted(latency: &Latency, mut player: v1::Player) -> v1::Player {
    latency.admit_one(&mut player).unwrap();
    player
}

/// As in `eu 20, us ~99`, where `~` marks an estimate.
fn pings(player: &v1::Player) -> String {
    let mark = |region| if player.estimated_regions.contains(region) { "~" } else { "" };
    let pings = player.rtt_ms.iter().map(|(region, rtt)| format!("{region} {}{rtt}", mark(region)));
    Vec::from_iter(pings).join(", ")
}

#[test]
fn claims_are_held_between_the_speed_of_light_and_the_cap() {
    let claim = claiming(&[("eu", 0.0), ("moon", 1e12), ("us", 1.0)]);
    assert_eq!(pings(&admitted(&latency(), claim.clone())), "eu 0, moon 2000, us 1");

    // London is 640 km from Frankfurt and 5,920 km from Ashburn.
    let located = v1::Player { location: Some(LONDON), ..claim.clone() };
    assert_eq!(pings(&admitted(&latency(), located)), "eu 4, moon 2000, us 39");
    let unset = v1::Player { location: Some(v1::Location::default()), ..claim };
    assert_eq!(pings(&admitted(&latency(), unset)), "eu 0, moon 2000, us 1");
}

#[test]
fn impossible_claims_are_refused_by_their_field() {
    let names = Vec::from_iter((0..257).map(|number| number.to_string()));
    let many = Vec::from_iter(names.iter().map(|name| (name.as_str(), 1.0)));
    let at = |latitude, longitude| v1::Player {
        location: Some(v1::Location { latitude, longitude }),
        ..Default::default()
    };
    for (player, start) in [
        (claiming(&[("eu", -1.0)]), r#"players[0].rtt_ms["eu"]: must be a number"#),
        (claiming(&[("eu", f64::NAN)]), r#"players[0].rtt_ms["eu"]: must be a number"#),
        (claiming(&[("eu", f64::INFINITY)]), r#"players[0].rtt_ms["eu"]: must be a number"#),
        (claiming(&[("", 1.0)]), r#"players[0].rtt_ms[""]: needs a region name"#),
        (claiming(&[(&"x".repeat(257), 1.0)]), r#"players[0].rtt_ms["xxx"#),
        (claiming(&many), "players[0].rtt_ms: has 257 regions, over the limit of 256"),
        (at(91.0, 0.0), "players[0].location.latitude: must be from -90 to 90"),
        (at(0.0, f64::NAN), "players[0].location.longitude: must be from -180 to 180"),
        (v1::Player { address: "home".into(), ..at(1.0, 1.0) }, "players[0].address: must be one"),
    ] {
        let error = latency().admit(&mut [player]).unwrap_err().to_string();
        assert!(error.starts_with(start), "{error}");
    }
}

#[test]
fn samples_replace_estimates_and_stale_pings_and_are_averaged_with_fresh_ones() {
    let latency = latency();
    let mut player =
        admitted(&latency, v1::Player { location: Some(LONDON), ..claiming(&[("eu", 20.0)]) });
    assert_eq!((pings(&player).as_str(), player.location), ("eu 20, us ~99", None));

    for (second, samples, expected) in [
        (10, &[("eu", 50.0)][..], "eu 29, us ~99"),
        (20, &[("us", 70.0)], "eu 29, us 70"),
        (30, &[("us", 80.0)], "eu 29, us 73"),
        (41, &[("us", 73.0)], "eu ~29, us 73"),
        (50, &[("eu", 15.0), ("asia", 200.0)], "asia 200, eu 15, us 73"),
        (81, &[("eu", 45.0), ("us", 90.0)], "asia ~200, eu 45, us 90"),
    ] {
        let now = Time::default() + Duration::from_secs(second);
        latency.blend(&mut player, &claiming(samples), Time::default(), now).unwrap();
        assert_eq!((pings(&player).as_str(), player.rtt_time), (expected, Some(now.into())));
    }
}

#[test]
fn heartbeats_cannot_pile_up_regions() {
    let (latency, mut player, now) = (latency(), v1::Player::default(), Time::default());
    let mut beat =
        |n: usize| latency.blend(&mut player, &claiming(&[(&n.to_string(), 1.0)]), now, now);
    assert_eq!((0..1_000).find(|&n| beat(n).is_err()), Some(258));
}

/// A database of one tree node, in MaxMind DB 2.0's layout: IPv4 addresses from 128.0.0.0 up have
/// this record, and the others have none.
fn database(record: Vec<u8>) -> Vec<u8> {
    let (nodes, separator) = (1, [0; 16]);
    let tree = [0, 0, nodes, 0, 0, nodes + separator.len() as u8];
    let metadata = map([
        ("binary_format_major_version", short(2)),
        ("binary_format_minor_version", short(0)),
        ("build_epoch", vec![1, 2, 1]),
        ("database_type", text("Test-City")),
        ("description", map([])),
        ("ip_version", short(4)),
        ("languages", vec![0, 4]),
        ("node_count", vec![6 << 5 | 1, nodes]),
        ("record_size", short(24)),
    ]);
    [&tree[..], &separator, &record, b"\xab\xcd\xefMaxMind.com", &metadata].concat()
}

// Each value starts with a byte that has its type in the top three bits and its size in the rest.
fn text(text: &str) -> Vec<u8> {
    [&[2 << 5 | text.len() as u8], text.as_bytes()].concat()
}

fn double(number: f64) -> Vec<u8> {
    [&[3 << 5 | 8][..], &number.to_be_bytes()].concat()
}

fn short(number: u16) -> Vec<u8> {
    [&[5 << 5 | 2][..], &number.to_be_bytes()].concat()
}

fn map<const N: usize>(entries: [(&str, Vec<u8>); N]) -> Vec<u8> {
    let entries = entries.into_iter().flat_map(|(key, value)| [text(key), value].concat());
    [7 << 5 | N as u8].into_iter().chain(entries).collect()
}

fn with_file(bytes: &[u8]) -> anyhow::Result<Latency> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, bytes)?;
    let config = format!("{REGIONS}latency.geoip_file = '{}'", file.path().display());
    Latency::open(&Config::from_toml(&config)?.latency)
}

#[test]
fn an_address_is_placed_by_the_operators_database() {
    let london =
        || [("latitude", double(LONDON.latitude)), ("longitude", double(LONDON.longitude))];
    let [latitude, longitude] = london();
    let nested = map([("location", map([latitude, longitude, ("accuracy_radius", short(500))]))]);
    let [nested, flat] =
        [nested, map(london())].map(|record| with_file(&database(record)).unwrap());
    for (latency, address, expected) in [
        (&nested, "203.0.113.7", "eu ~20, us 36"),
        (&nested, "203.0.113.7:4000", "eu ~20, us 36"),
        (&nested, "::ffff:203.0.113.7", "eu ~20, us 36"),
        (&flat, "203.0.113.7", "eu ~20, us 32"),
        (&nested, "10.0.0.1", "us 1"),
        (&nested, "2001:db8::1", "us 1"),
        (&latency(), "203.0.113.7", "us 1"),
    ] {
        let player = v1::Player { address: address.into(), ..claiming(&[("us", 1.0)]) };
        let player = admitted(latency, player);
        assert_eq!((pings(&player).as_str(), &*player.address), (expected, ""), "{address}");
    }
}

#[test]
fn a_database_of_no_use_stops_the_start() {
    let countries = database(map([("country", map([("iso_code", text("GB"))]))]));
    for (bytes, cause) in
        [(&countries[..], "has no coordinates"), (b"\x1f\x8b", "is not a MaxMind database")]
    {
        let error = with_file(bytes).err().unwrap().to_string();
        assert!(error.starts_with("latency.geoip_file: ") && error.contains(cause), "{error}");
    }
}
