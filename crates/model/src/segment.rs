use crate::{Text, Ticket};

/// The part of a queue that a ticket falls in. Waits are estimated and reported by it.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Segment {
    /// Where the party's worst ping is lowest. Empty when its players share no region.
    pub region: Text,
    /// The low end of the band that holds the party's mean rating. `None` when nobody is rated.
    pub band: Option<i64>,
}

impl Segment {
    pub fn of(ticket: &Ticket, rating_attribute: &str, band_width: u32) -> Self {
        let width = f64::from(band_width.max(1));
        let band = mean_rating(ticket, rating_attribute).map(|mean| (mean / width).floor() * width);
        Self { region: best_region(ticket), band: band.map(|low| low as i64) }
    }
}

fn mean_rating(ticket: &Ticket, attribute: &str) -> Option<f64> {
    let shared = ticket.attribute(|attributes| attributes.number(attribute));
    let own = |player| ticket.attributes_of(player).number(attribute).or(shared);
    let ratings = ticket.players().iter().filter_map(own).filter(|rating| rating.is_finite());
    let (sum, count) = ratings.fold((0.0, 0.0), |(sum, count), rating| (sum + rating, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

fn best_region(ticket: &Ticket) -> Text {
    let parties_pings = || ticket.players().iter().map(|player| ticket.rtt_ms_of(player));
    let worst_in = |region: &Text| {
        parties_pings().try_fold(0.0, |worst: f64, pings| {
            let place = pings.binary_search_by(|(name, _)| name.cmp(region)).ok()?;
            Some(worst.max(pings[place].1))
        })
    };
    let leaders = parties_pings().next().unwrap_or_default();
    let shared = leaders.iter().filter_map(|(region, _)| Some((region, worst_in(region)?)));
    shared.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(region, _)| region.clone()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use matchwright_proto::v1;
    use serde_json::json;

    use super::*;
    use crate::{Time, json::to_struct};

    #[test]
    fn a_party_falls_by_its_mean_rating_and_its_worst_pings() {
        let player = |id: &str, rating: f64, [eu, us]: [f64; 2]| v1::Player {
            id: id.into(),
            attributes: Some(to_struct(json!({"rating": rating}).as_object().unwrap())),
            rtt_ms: [("eu".into(), eu), ("us".into(), us)].into(),
            ..Default::default()
        };
        let players =
            vec![player("ann", 1300.0, [10.0, 70.0]), player("bob", 1890.0, [90.0, 60.0])];
        let body =
            Ticket::body_from_native(v1::CreateTicketRequest { players, ..Default::default() });
        let ticket = Ticket::decode("t".into(), Time::default(), 1, body.unwrap()).unwrap();

        assert_eq!(
            Segment::of(&ticket, "rating", 200),
            Segment { region: "us".into(), band: Some(1400) }
        );
        assert_eq!(Segment::of(&ticket, "level", 200).band, None);
    }
}
