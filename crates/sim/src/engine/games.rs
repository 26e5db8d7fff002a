//! What players do with a match: answer its ready check, and play it.

use std::{f64::consts::LN_10, time::Duration};

use matchwright_ratings::{Model, Team};
use rand::RngExt;
use rand_distr::Exp1;

use super::{
    Dice,
    party::{Member, Party},
};
use crate::{record::gap, scenario::Players};

/// A lead of 400 points wins ten games in eleven.
const POINTS_PER_LOGIT: f64 = 400.0 / LN_10;

/// How a party meets one ready check. Times count from its start.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Answer {
    Accepts(Duration),
    Declines(Duration),
    Silent,
}

impl Answer {
    pub(super) fn draw(habits: &Players, players: usize, limit: Duration, dice: &mut Dice) -> Self {
        let each = (0..players).map(|_| {
            let after = Duration::from_secs_f64(habits.answer_time.sample(dice));
            let (declines, is_away) =
                (dice.random::<f64>() < habits.decline, dice.random::<f64>() < habits.no_show);
            match declines {
                _ if is_away || after >= limit => Self::Silent,
                true => Self::Declines(after),
                false => Self::Accepts(after),
            }
        });
        Self::together(each)
    }

    /// The first decline ends a check at once, and one silent player makes it run out.
    pub(super) fn together(answers: impl Iterator<Item = Self>) -> Self {
        answers.fold(Self::Accepts(Duration::ZERO), |so_far, answer| match (so_far, answer) {
            (Self::Declines(a), Self::Declines(b)) => Self::Declines(a.min(b)),
            (declines @ Self::Declines(_), _) | (_, declines @ Self::Declines(_)) => declines,
            (Self::Accepts(a), Self::Accepts(b)) => Self::Accepts(a.max(b)),
            _ => Self::Silent,
        })
    }
}

#[derive(Debug, Default)]
pub(super) struct Played {
    pub(super) skill_gap: Option<f64>,
    /// `None` when no team had the highest rating to itself.
    pub(super) favourite_won: Option<bool>,
}

/// Lets hidden skill and luck rank the teams, and has the model rate the result. Bots take no part.
pub(super) fn play(teams: &mut [Vec<Party>], model: Option<&Model>, dice: &mut Dice) -> Played {
    let members = teams.iter_mut().map(|parties| {
        let members = parties.iter_mut().flat_map(|party| &mut party.members);
        Vec::from_iter(members.map(Member::in_play))
    });
    let teams = Vec::from_iter(members.filter(|members| !members.is_empty()));
    if teams.len() < 2 {
        return Played::default();
    }
    let (skills, ratings): (Vec<f64>, Vec<f64>) = teams
        .iter()
        .map(|team| {
            let size = team.len() as f64;
            let skill = team.iter().map(|member| member.skill).sum::<f64>() / size;
            (skill, team.iter().map(|member| member.rating.rating).sum::<f64>() / size)
        })
        .unzip();

    // With Gumbel luck, any two teams meet at Elo's odds, however many play.
    let mut luck = || -dice.sample::<f64, _>(Exp1).ln() * POINTS_PER_LOGIT;
    let form = Vec::from_iter(skills.iter().map(|skill| skill + luck()));
    let ahead_of = |values: &[f64], own: f64| values.iter().filter(|&&other| other > own).count();
    let ranks = Vec::from_iter(form.iter().map(|&own| ahead_of(&form, own) as u32));
    let best = Vec::from_iter((0..teams.len()).filter(|&t| ahead_of(&ratings, ratings[t]) == 0));

    if let Some(model) = model {
        let before = teams
            .iter()
            .zip(&ranks)
            .map(|(team, &rank)| Team::new(rank, team.iter().map(|member| member.rating)));
        let after = model.rate(&Vec::from_iter(before));
        for (member, rating) in teams.into_iter().flatten().zip(after.into_iter().flatten()) {
            member.rating = rating;
        }
    }
    let favourite_won = (best.len() == 1).then(|| ranks[best[0]] == 0);
    Played { skill_gap: gap(skills), favourite_won }
}

#[cfg(test)]
mod tests {
    use super::{Answer::*, *};

    #[test]
    fn a_check_ends_with_its_first_decline_or_its_last_accept() {
        let [one, two, three] = [1, 2, 3].map(Duration::from_secs);
        for (answers, together) in [
            ([Accepts(one), Accepts(three), Accepts(two)], Accepts(three)),
            ([Accepts(one), Silent, Accepts(two)], Silent),
            ([Declines(three), Silent, Declines(two)], Declines(two)),
        ] {
            assert_eq!(Answer::together(answers.into_iter()), together);
        }
    }
}
