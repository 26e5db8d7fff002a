//! A function's named numbers, as the API gives them in words.

use std::collections::BTreeMap;

use matchwright_proto::v1;
use matchwright_wording::{names, number};

/// The numbers of a match's explanation.
pub(crate) fn reasons(numbers: &BTreeMap<String, f64>) -> Vec<v1::Figure> {
    let reason = |(name, value): (&String, &f64)| {
        let (label, unit) = names::reason(name);
        v1::Figure { name: name.clone(), label, text: amount(*value, unit), ..Default::default() }
    };
    numbers.iter().map(reason).collect()
}

/// The few that stand for a match in a list, which has a column for its longest wait.
pub(crate) fn main_reasons(numbers: &BTreeMap<String, f64>) -> Vec<v1::Figure> {
    const MAIN: [&str; 4] = ["rating_gap", "team_gap", "rating_spread", "rtt_ms"];
    const LENGTH: usize = 200;
    let is_secondary = |name: &str| !MAIN.contains(&name) && names::is_stock_reason(name);
    let kept = numbers.iter().filter(|(name, _)| name.len() <= LENGTH && !is_secondary(name));
    reasons(&kept.take(MAIN.len()).map(|(name, value)| (name.clone(), *value)).collect())
}

pub(crate) fn windows(widths: &[(String, f64)], maxima: &[(String, f64)]) -> Vec<v1::Figure> {
    let window = |(name, width): &(String, f64)| {
        let (label, unit) = names::window(name);
        let max = maxima.iter().find(|(of, max)| of == name && max.is_finite()).map(|it| it.1);
        let at_max = max.is_some_and(|max| *width >= max);
        let text = match max {
            Some(_) if at_max => format!("{}, its maximum", amount(*width, unit)),
            Some(max) => format!("{}, widening to {}", amount(*width, unit), amount(max, unit)),
            None => amount(*width, unit),
        };
        v1::Figure { name: name.clone(), label, text, max, at_max }
    };
    widths.iter().map(window).collect()
}

fn amount(value: f64, unit: &str) -> String {
    if value == f64::INFINITY {
        return "unlimited".into();
    }
    let scale = if value.abs() >= 10.0 { 10.0 } else { 1_000.0 };
    number((value * scale).round() / scale) + unit
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stock_names_and_a_studios_own_read_as_words() {
        for (name, value, words) in [
            ("rating_gap", 40.0, "Rating gap: 40"),
            ("rtt_ms", 35.26, "Worst ping: 35.3 ms"),
            ("kd_ratio_gap", 0.125, "Kd ratio gap: 0.125"),
            ("load_time_ms", 900.0, "Load time: 900 ms"),
            ("FairTeamSkill", 7.0, "Fair team skill: 7"),
            ("maxMMRGap", f64::INFINITY, "Max MMR gap: unlimited"),
            ("écart de niveau", -1.0, "Écart de niveau: -1"),
            ("_", 0.0, "_: 0"),
        ] {
            let figure = reasons(&[(name.into(), value)].into()).remove(0);
            assert_eq!(format!("{}: {}", figure.label, figure.text), words);
        }
    }

    #[test]
    fn a_window_says_how_far_it_can_widen() {
        let named = |all: &[(&str, f64)]| Vec::from_iter(all.iter().map(|&(it, n)| (it.into(), n)));
        let widths = named(&[("rating", 800.0), ("rtt_ms", 60.0), ("level", 3.0)]);
        let told = windows(&widths, &named(&[("rtt_ms", 120.0), ("rating", 800.0)]));
        let expected = [
            ("Rating window", "800, its maximum", true),
            ("Ping limit", "60 ms, widening to 120 ms", false),
            ("Level", "3", false),
        ];
        assert_eq!(
            Vec::from_iter(told.iter().map(|it| (&*it.label, &*it.text, it.at_max))),
            expected
        );
    }
}
