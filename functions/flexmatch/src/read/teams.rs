use super::node::{Node, Read, hint, quoted};
use crate::rule_set::{RuleSet, Size, Team, Timed};

pub(super) const MOST_PLAYERS: usize = 200;
const MOST_WITHOUT_BALANCED: usize = 40;

pub(super) fn read(list: &Node) -> Read<Vec<Team>> {
    let (mut teams, mut taken, mut players) = (Vec::new(), Vec::new(), 0);
    for node in list.items()? {
        let base_name = node.name()?;
        let node = node.of("team", base_name);
        node.has_only(&["name", "minPlayers", "maxPlayers", "quantity"])?;
        let min = node.key("minPlayers").whole(0, MOST_PLAYERS)?;
        let max = node.key("maxPlayers").whole(1, MOST_PLAYERS)?;
        if min > max {
            let problem = format!("{min} is above maxPlayers, {max}; lower it, or raise that");
            return Err(node.key("minPlayers").mistake(problem));
        }
        let quantity =
            node.key("quantity").given().map_or(Ok(1), |it| it.whole(1, MOST_PLAYERS))?;
        players += quantity * max;
        if players > MOST_PLAYERS {
            return Err(node.mistake(too_many(players)));
        }
        let numbered = (1..=quantity).map(|number| format!("{base_name}_{number}"));
        let names = if quantity == 1 { vec![base_name.into()] } else { Vec::from_iter(numbered) };
        for name in names.iter().cloned().chain((quantity > 1).then(|| base_name.into())) {
            if taken.contains(&name) {
                let problem = format!("two teams would be called {}; rename one", quoted(&name));
                return Err(node.key("name").mistake(problem));
            }
            taken.push(name);
        }
        teams.extend(names.into_iter().map(|name| Team {
            name,
            base_name: base_name.into(),
            min: Timed::new(min),
            max: Timed::new(max),
        }));
    }
    if teams.is_empty() {
        return Err(list.is_not("a list of at least one team"));
    }
    Ok(teams)
}

fn too_many(players: usize) -> String {
    format!("the teams' maxPlayers come to {players}; lower them to {MOST_PLAYERS} in all")
}

/// Checks the size of a whole match at one age, and blames `node` for it.
pub(super) fn check_total(node: &Node, set: &RuleSet, age: f64) -> Read<()> {
    match Size::total(&set.sizes_at(age)).max {
        players if players > MOST_PLAYERS => Err(node.mistake(too_many(players))),
        players if players > MOST_WITHOUT_BALANCED && set.algorithm.balanced.is_none() => Err(node
            .mistake(format!(
                "the teams' maxPlayers come to {players}; above {MOST_WITHOUT_BALANCED}, set \
                 algorithm.strategy to \"balanced\" and give algorithm.balancedAttribute"
            ))),
        _ => Ok(()),
    }
}

/// The teams that a list of names means, and whether that could have been more than one.
pub(super) fn select(names: &[&str], set: &RuleSet) -> Result<(Vec<usize>, bool), String> {
    let mut chosen = Vec::new();
    for &name in names {
        let is_meant = |team: &Team| name == "*" || team.name == name || team.base_name == name;
        if !set.teams.iter().any(is_meant) {
            let bases = set.teams.iter().map(|team| team.base_name.as_str());
            let numbered = set.teams.iter().filter(|team| team.name != team.base_name);
            let hint = hint(name, bases.chain(numbered.map(|team| team.name.as_str())));
            return Err(format!("there is no team {}; {hint}", quoted(name)));
        }
        chosen.extend((0..set.teams.len()).filter(|&team| is_meant(&set.teams[team])));
    }
    let are_several = chosen.len() > 1 || names == ["*"];
    chosen.sort_unstable();
    chosen.dedup();
    Ok((chosen, are_several))
}
