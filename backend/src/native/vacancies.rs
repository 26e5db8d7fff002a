//! What a poll has room for, in all and in each region.

use foldhash::HashMap;
use matchwright_model::Invalid;
use matchwright_notes::cut;
use matchwright_proto::v1;
use parking_lot::Mutex;

use super::{backfills::Claimable, requests::max_matches, seniority::Seniority};

/// Twice as many as the stock director tracks.
const MAX_REGIONS: usize = 2_000;

const REGIONS_NAMED: usize = 5;
const PROBLEM_BYTES: usize = 300;

/// All the queues of one poll draw on it.
pub(super) struct Vacancies {
    matches: usize,
    /// The empty name is that of the matches that name no region.
    regions: Mutex<HashMap<String, Room>>,
    elsewhere: Room,
    outage: Option<Outage>,
}

/// What a poll says of the regions that give no servers.
pub(super) struct Outage {
    pub(super) cause: String,
    /// It names no other region.
    pub(super) is_total: bool,
}

impl Outage {
    fn of(regions: &[v1::RegionRoom]) -> Option<Self> {
        let mut out = Vec::from_iter(regions.iter().filter(|it| !it.problem.is_empty()));
        out.sort_by_key(|it| &it.region);
        let causes =
            out.iter().take(REGIONS_NAMED).map(|it| match cut(&it.region, PROBLEM_BYTES) {
                "" => cut(&it.problem, PROBLEM_BYTES).to_owned(),
                region => format!("{region}: {}", cut(&it.problem, PROBLEM_BYTES)),
            });
        let is_total = regions.iter().all(|it| it.region.is_empty() || !it.problem.is_empty());
        (!out.is_empty()).then(|| Self { cause: Vec::from_iter(causes).join("; "), is_total })
    }
}

#[derive(Clone, Copy)]
struct Room {
    matches: usize,
    overflows: bool,
}

impl Vacancies {
    pub(super) fn of(request: &v1::PollRequest) -> Result<Self, Invalid> {
        if request.regions.len() > MAX_REGIONS {
            let problem = format!(
                "may list {MAX_REGIONS} regions; give the others' room in max_matches_per_region"
            );
            return Err(Invalid::new("regions", problem));
        }
        let listed = request.regions.iter().map(|it| {
            (it.region.clone(), Room { matches: it.max_matches as usize, overflows: it.overflow })
        });
        let elsewhere = request.max_matches_per_region.map_or(usize::MAX, |most| most as usize);
        Ok(Self {
            matches: max_matches(request.max_matches)?,
            regions: Mutex::new(listed.collect()),
            elsewhere: Room { matches: elsewhere, overflows: false },
            outage: Outage::of(&request.regions),
        })
    }

    pub(super) fn matches(&self) -> usize {
        self.matches
    }

    pub(super) fn outage(&self) -> Option<&Outage> {
        self.outage.as_ref()
    }

    /// Those that their regions have room for. If any may be left out, they go by `seniority`.
    pub(super) fn choose(
        &self,
        mut accepted: Vec<Claimable>,
        seniority: &mut Seniority,
    ) -> Vec<Claimable> {
        let (mut regions, made) = (self.regions.lock(), accepted.len());
        let rooms = regions.values().chain([&self.elsewhere]).map(|room| room.matches);
        if rooms.fold(self.matches, usize::min) < made {
            seniority.sort(&mut accepted);
        }
        accepted.retain(|next| {
            next.joins.is_some() || self.take_room(&mut regions, next.proposal.regions())
        });
        seniority.note(&accepted[..accepted.len().min(self.matches)], made);
        accepted
    }

    /// Takes room for one match with these regions, if there is any.
    pub(super) fn admits<'a>(&self, best_first: impl Iterator<Item = &'a str>) -> bool {
        self.take_room(&mut self.regions.lock(), best_first)
    }

    fn take_room<'a>(
        &self,
        regions: &mut HashMap<String, Room>,
        mut best_first: impl Iterator<Item = &'a str>,
    ) -> bool {
        for name in [best_first.next().unwrap_or_default()].into_iter().chain(best_first) {
            let room = regions.entry(name.into()).or_insert(self.elsewhere);
            if room.matches > 0 {
                room.matches -= 1;
                return true;
            } else if !room.overflows {
                break;
            }
        }
        false
    }
}
