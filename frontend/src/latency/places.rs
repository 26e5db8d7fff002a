//! Where a player is, and what that says about their pings.

use std::{net::IpAddr, path::Path};

use anyhow::Context;
use matchwright_model::Invalid;
use matchwright_proto::v1::Location;
use maxminddb::{Reader, path};

const EARTH_RADIUS_KM: f64 = 6_371.0;

/// In a vacuum, so that no real link is ever under the floor.
const LIGHT_KM_PER_MS: f64 = 299.8;

/// Light in fibre goes 100 km and back in a millisecond, and routes run half as far again as the
/// straight line.
const ESTIMATE_MS_PER_KM: f64 = 0.015;

/// The player's own network, and the routers on the way.
const ESTIMATE_BASE_MS: f64 = 10.0;

/// How far off an address's place may be when its database does not say.
const UNSTATED_DOUBT_KM: f64 = 1_000.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Place {
    location: Location,
    doubt_km: f64,
}

impl Place {
    /// `None` at (0, 0), which is open sea and what an unset location looks like.
    pub(super) fn at(location: Location) -> Result<Option<Self>, Invalid> {
        let Location { latitude, longitude } = location;
        for (name, degrees, most) in [("latitude", latitude, 90.0), ("longitude", longitude, 180.0)]
        {
            if !(-most..=most).contains(&degrees) {
                let problem = format!("must be from -{most} to {most} degrees, not {degrees}");
                return Err(Invalid::new(name, problem).within("location"));
            }
        }
        Ok((location != Location::default()).then_some(Self { location, doubt_km: 0.0 }))
    }

    /// In whole milliseconds, as is the estimate, so that neither gives the place away exactly.
    pub(super) fn least_rtt_ms(self, region: Location) -> f64 {
        (2.0 * (self.km_to(region) - self.doubt_km).max(0.0) / LIGHT_KM_PER_MS).floor()
    }

    pub(super) fn estimated_rtt_ms(self, region: Location) -> f64 {
        (ESTIMATE_BASE_MS + ESTIMATE_MS_PER_KM * self.km_to(region)).round()
    }

    /// Along the great circle, by the haversine formula.
    fn km_to(self, other: Location) -> f64 {
        let (from, to) = (self.location.latitude.to_radians(), other.latitude.to_radians());
        let east = (other.longitude - self.location.longitude).to_radians();
        let haversine = |angle: f64| (angle / 2.0).sin().powi(2);
        let share = haversine(to - from) + from.cos() * to.cos() * haversine(east);
        2.0 * EARTH_RADIUS_KM * share.clamp(0.0, 1.0).sqrt().asin()
    }
}

/// An address, with or without its port.
pub(super) fn parse_address(text: &str) -> Result<IpAddr, Invalid> {
    let text = text.trim();
    let with_port = || text.parse::<std::net::SocketAddr>().map(|socket| socket.ip());
    let address = text.parse::<IpAddr>().or_else(|_| with_port()).map_err(|_| {
        let found = Invalid::quote(text);
        Invalid::new("address", format!("must be one IP address, as in 203.0.113.7, not {found}"))
    })?;
    Ok(address.to_canonical())
}

/// The operator's database of addresses, in MaxMind's format.
pub(super) struct Atlas(Reader<Vec<u8>>);

impl Atlas {
    pub(super) fn open(file: &Path) -> anyhow::Result<Self> {
        let shown = file.display();
        let atlas = Reader::open_readfile(file).map(Self).with_context(|| {
            format!(
                "latency.geoip_file: {shown} is not a MaxMind database; \
                 name an unpacked .mmdb file"
            )
        })?;
        anyhow::ensure!(
            atlas.has_places(),
            "latency.geoip_file: {shown} has no coordinates; use a city database, not a country or ASN one"
        );
        Ok(atlas)
    }

    /// `None` for an address that it does not have, such as a private one.
    pub(super) fn place_of(&self, address: IpAddr) -> Option<Place> {
        place_in(&self.0.lookup(address).ok()?)
    }

    fn has_places(&self) -> bool {
        const NETWORKS_TRIED: usize = 10_000;
        let networks = self.0.networks(Default::default()).into_iter().flatten();
        networks.take(NETWORKS_TRIED).flatten().any(|record| place_in(&record).is_some())
    }
}

fn place_in(record: &maxminddb::LookupResult<'_, Vec<u8>>) -> Option<Place> {
    // MaxMind and DB-IP nest the coordinates under "location"; some converted files do not.
    let degrees = |name: &str| {
        let paths: [&[_]; 2] = [&path!["location", name], &path![name]];
        paths.into_iter().find_map(|path| {
            let narrow = || Some(f64::from(record.decode_path::<f32>(path).ok()??));
            record.decode_path::<f64>(path).ok().flatten().or_else(narrow)
        })
    };
    let location = Location { latitude: degrees("latitude")?, longitude: degrees("longitude")? };
    let radius = record.decode_path::<u16>(&path!["location", "accuracy_radius"]).ok().flatten();
    let place = Place::at(location).ok()??;
    Some(Place { doubt_km: radius.map_or(UNSTATED_DOUBT_KM, f64::from), ..place })
}
