//! From the pings that a client claims to the pings that a ticket holds.

mod places;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, mem::take};

use matchwright_config::LatencyConfig;
use matchwright_model::{Invalid, PARTY_EXTENSION, Time, limits, pack, unpack};
use matchwright_proto::{openmatch, v1};
use places::{Atlas, Place};

pub(crate) struct Latency {
    config: LatencyConfig,
    atlas: Option<Atlas>,
}

impl Latency {
    pub(crate) fn open(config: &LatencyConfig) -> anyhow::Result<Self> {
        let atlas = config.geoip_file.as_deref().map(Atlas::open).transpose()?;
        Ok(Self { config: config.clone(), atlas })
    }

    /// As [`Self::admit_one`] for each player. Error paths start at `players`.
    pub(crate) fn admit(&self, players: &mut [v1::Player]) -> Result<(), Invalid> {
        players.iter_mut().enumerate().try_for_each(|(place, player)| {
            self.admit_one(player).map_err(|error| error.within(&format!("players[{place}]")))
        })
    }

    /// Likewise for the party of an Open Match ticket, whose bytes stay if nothing has to change.
    pub(crate) fn admit_party(&self, ticket: &mut openmatch::Ticket) -> Result<(), Invalid> {
        let Some(extension) = ticket.extensions.get_mut(PARTY_EXTENSION) else { return Ok(()) };
        // The model reports a party that cannot be read, or that is too large.
        let Some(Ok(given)) = unpack::<v1::Party>(extension) else { return Ok(()) };
        if given.players.len() > limits::PARTY_SIZE {
            return Ok(());
        }
        let mut party = given.clone();
        self.admit(&mut party.players).map_err(|error| {
            error.within(&Invalid::key(PARTY_EXTENSION)).within("ticket.extensions")
        })?;
        if party != given {
            extension.value = pack(&party).value;
        }
        Ok(())
    }

    /// Checks and caps a player's pings, estimates those that are missing, and takes away their
    /// whereabouts and whatever only the server may say.
    pub(crate) fn admit_one(&self, player: &mut v1::Player) -> Result<(), Invalid> {
        (player.estimated_regions, player.rtt_time, player.earlier_rtt_times) = Default::default();
        check_count(player.rtt_ms.len(), limits::PING_REGIONS)?;
        let most = self.config.max_rtt.as_secs_f64() * 1e3;
        for (region, rtt) in &mut player.rtt_ms {
            limits::check_ping(region, *rtt)?;
            if region.len() > limits::ID_BYTES {
                let problem = format!("a region's name may have up to {} bytes", limits::ID_BYTES);
                return Err(Invalid::new(Invalid::key(region), problem).within("rtt_ms"));
            }
            *rtt = rtt.min(most);
        }
        let Some(place) = self.take_place(player)? else { return Ok(()) };
        for (region, &location) in &self.config.regions {
            match player.rtt_ms.get_mut(region) {
                Some(rtt) => *rtt = rtt.max(place.least_rtt_ms(location)),
                None => {
                    player.rtt_ms.insert(region.clone(), place.estimated_rtt_ms(location));
                    player.estimated_regions.push(region.clone());
                }
            }
        }
        Ok(())
    }

    fn take_place(&self, player: &mut v1::Player) -> Result<Option<Place>, Invalid> {
        let given = player.location.take().map(Place::at).transpose()?.flatten();
        let address = Some(take(&mut player.address)).filter(|address| !address.is_empty());
        let address = address.as_deref().map(places::parse_address).transpose()?;
        Ok(given.or_else(|| self.atlas.as_ref()?.place_of(address?)))
    }

    /// Works admitted samples into the pings of a player whose ticket was `created` earlier.
    pub(crate) fn blend(
        &self,
        player: &mut v1::Player,
        samples: &v1::Player,
        created: Time,
        now: Time,
    ) -> Result<(), Invalid> {
        let (last, earlier) =
            (player.rtt_time.map_or(created, Time::from), &player.earlier_rtt_times);
        let measured = player.rtt_ms.keys().filter(|r| !player.estimated_regions.contains(r));
        let times = measured.map(|r| (r.clone(), earlier.get(r).map_or(last, |&time| time.into())));
        // An estimate or a stale sample says too little to be worth averaging with.
        let mut fresh: BTreeMap<_, _> =
            times.filter(|(_, time)| now.since(*time) <= self.config.stale_after).collect();

        let is_measured = |region: &String| {
            samples.rtt_ms.contains_key(region) && !samples.estimated_regions.contains(region)
        };
        for (region, &sample) in &samples.rtt_ms {
            let rtt = player.rtt_ms.entry(region.clone()).or_insert(sample);
            if is_measured(region) {
                let weight = fresh.remove(region).map_or(1.0, |_| self.config.smoothing);
                *rtt = ((weight * sample + (1.0 - weight) * *rtt) * 1e3).round() / 1e3;
            }
        }
        // One time stands for all of a player's pings, so one that has gone stale beside fresh
        // ones counts as an estimate from here on.
        let guessed = player.rtt_ms.keys().filter(|r| !is_measured(r) && !fresh.contains_key(*r));
        player.estimated_regions = guessed.cloned().collect();
        player.earlier_rtt_times = fresh.into_iter().map(|(r, time)| (r, time.into())).collect();
        player.rtt_time = Some(now.into());
        check_count(player.rtt_ms.len(), limits::PING_REGIONS + self.config.regions.len())
    }
}

fn check_count(regions: usize, most: usize) -> Result<(), Invalid> {
    if regions <= most {
        return Ok(());
    }
    let problem = format!("has {regions} regions, over the limit of {most}; send the nearest");
    Err(Invalid::new("rtt_ms", problem))
}
