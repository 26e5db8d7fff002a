//! Who plays, and from where.

use matchwright_config::reading::{Section, flag, or_none, within};
use matchwright_model::{Invalid, QUEUE_ARGUMENT, hint, limits::PARTY_SIZE};

use super::{
    Draw,
    values::{LARGEST, chance, named_numbers, weights},
};

const MAX_REGIONS: usize = 64;
const MAX_PING: f64 = 10_000.0;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Players {
    /// The weight of each size, from 1 up.
    pub(crate) party_sizes: Vec<f64>,
    /// The level of a party.
    pub(crate) rating: Draw,
    /// How far members stray from that level.
    pub(crate) member_sd: f64,
    /// How far their rating in each role with a ladder strays from their own.
    pub(crate) role_sd: f64,
    pub(crate) rd: Option<Draw>,
    /// How far hidden skill strays from the rating.
    pub(crate) skill_sd: f64,
    pub(crate) newcomers: f64,
    /// To the home region.
    pub(crate) ping: Draw,
    pub(crate) patience: Option<Draw>,
    pub(crate) decline: f64,
    pub(crate) no_show: f64,
    pub(crate) answer_time: Draw,
    pub(crate) attributes: Vec<Attribute>,
    /// Each with the share of parties that have it.
    pub(crate) tags: Vec<(String, f64)>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Attribute {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) per_party: bool,
    /// Of the players or parties, those who have it at all.
    pub(crate) share: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Kind {
    /// One text or, with `pick`, a list of that many.
    Choice {
        choices: Vec<(String, f64)>,
        pick: Option<Draw>,
    },
    Number(Draw),
    Flag(f64),
    /// A list of that many other players' ids.
    Others(Draw),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Region {
    pub(crate) name: String,
    pub(crate) share: f64,
    pub(crate) utc_offset: f64,
    /// What its players' ping to each region in reach adds to their ping at home.
    pub(crate) distances: Vec<(String, f64)>,
}

pub(super) fn players(mut section: Section<'_>) -> Players {
    let points = || within(0.0..=LARGEST);
    let attributes = section.entries("attributes").into_iter().filter_map(attribute).collect();
    Players {
        party_sizes: section.get("party_sizes", "[1]", weights(PARTY_SIZE)),
        rating: section.get(
            "rating",
            "{ mean = 1500, sd = 300 }",
            Draw::of_numbers(-LARGEST..=LARGEST),
        ),
        member_sd: section.get("member_sd", "0", points()),
        role_sd: section.get("role_sd", "0", points()),
        rd: section.get("rd", "none", or_none(Draw::of_numbers(0.0..=LARGEST))),
        skill_sd: section.get("skill_sd", "0", points()),
        newcomers: section.get("newcomers", "0", chance),
        ping: section.get("ping", "[10, 45]", Draw::of_numbers(0.0..=MAX_PING)),
        patience: section.get("patience", "none", or_none(Draw::of_times)),
        decline: section.get("decline", "0", chance),
        no_show: section.get("no_show", "0", chance),
        answer_time: section.get("answer_time", r#"["1s", "4s"]"#, Draw::of_times),
        tags: section.get("tags", "{}", named_numbers(1.0, "{ beginner = 0.1 }")),
        attributes,
    }
}

fn attribute((name, mut section): (String, Section<'_>)) -> Option<Attribute> {
    // Counted as they are read, so that one with a wrong value is not also reported as missing.
    let given = std::cell::Cell::new(0);
    let count = || given.set(given.get() + 1);
    let choices = section.optional("choices", |node| {
        count();
        match named_numbers(LARGEST, "{ pc = 60, console = 40 }")(node)? {
            choices if choices.iter().any(|&(_, weight)| weight > 0.0) => Ok(choices),
            _ => Err("needs a choice with a weight above 0".into()),
        }
    });
    let number = section.optional("number", |node| {
        count();
        Draw::of_numbers(-LARGEST..=LARGEST)(node)
    });
    let odds = section.optional("chance", |node| {
        count();
        chance(node)
    });
    let others = section.optional("others", |node| {
        count();
        Draw::of_numbers(0.0..=100.0)(node)
    });
    let share = section.get("share", "1", chance);
    let pick = section.optional("pick", Draw::of_numbers(0.0..=256.0));
    let per_party = section.get("per_party", "false", flag);

    if given.get() != 1 {
        section.refuse("choices", "give exactly one of choices, number, chance and others");
    } else if pick.is_some() && (number.is_some() || odds.is_some() || others.is_some()) {
        section.refuse("pick", "goes only with choices; remove it");
    } else if name == QUEUE_ARGUMENT && per_party {
        section.refuse("per_party", "a ticket's \"queue\" is reserved; rename the attribute");
    }
    let choice = choices.map(|choices| Kind::Choice { choices, pick });
    let kind = choice.or(number.map(Kind::Number)).or(odds.map(Kind::Flag));
    let kind = kind.or(others.map(Kind::Others))?;
    Some(Attribute { name, kind, per_party, share })
}

pub(super) fn regions(root: &mut Section<'_>) -> Vec<Region> {
    let sections = root.entries("regions");
    let names = Vec::from_iter(sections.iter().map(|(name, _)| name.clone()));
    let read = sections.into_iter().map(|(name, mut section)| {
        let distances = section.get("distance", "{}", |node| {
            let distances = named_numbers(MAX_PING, "{ us = 70 }")(node)?;
            match distances.iter().find(|(to, _)| !names.contains(to)) {
                Some((to, _)) => {
                    let hint = hint(to, &names);
                    Err(format!("there is no region {}; {hint}", Invalid::quote(to)).into())
                }
                None => Ok(distances),
            }
        });
        let share = section.get("share", "1", within(0.0..=LARGEST));
        let utc_offset = section.get("utc_offset", "0", within(-12.0..=14.0));
        Region { name, share, utc_offset, distances }
    });
    let given: Vec<Region> = read.collect();

    if given.len() > MAX_REGIONS {
        root.refuse("regions", &format!("there are over {MAX_REGIONS}; list fewer"));
        return Vec::new();
    } else if !given.is_empty() && given.iter().all(|region| region.share == 0.0) {
        root.refuse("regions", "every share is 0; give one of them players");
    } else if names.iter().any(String::is_empty) {
        root.refuse("regions", "one has an empty name; name it");
    }
    let both_ways = |from: &Region| {
        let stated = |from: &Region, to: &Region| {
            from.distances.iter().find(|(name, _)| *name == to.name).map(|&(_, ms)| ms)
        };
        let distances = given.iter().filter_map(|to| {
            let at_home = (to.name == from.name).then_some(0.0);
            Some((to.name.clone(), stated(from, to).or(stated(to, from)).or(at_home)?))
        });
        Region { distances: distances.collect(), ..from.clone() }
    };
    given.iter().map(both_ways).collect()
}
