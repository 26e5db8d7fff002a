//! The scenarios in `examples/`, and the manual's page.

use super::*;

fn run_example(name: &str, flags: &str) -> Value {
    let desk = Desk::new("");
    let mut command = desk.command(&format!("--json --no-matches {flags}"));
    let output = command.arg(repository("examples/scenarios").join(name)).output().unwrap();
    serde_json::from_str(&printed(output, 0)[0]).unwrap()
}

#[test]
fn every_scenario_makes_matches() {
    let files = fs::read_dir(repository("examples/scenarios")).unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    let names = Vec::from_iter(
        names.filter(|name| name.ends_with(".toml") && name != "three-regions.toml"),
    );
    assert_eq!(names.len(), 19);
    for name in names {
        let duration = match &name {
            name if name.starts_with("busy") || name.contains("10000") => "10s",
            name if name.contains("100") || name.starts_with("thin") => "30m",
            _ => "2m",
        };
        let brief = format!("--set duration={duration} --set warm_up=0s --tick 20s");
        let report =
            run_example(&name, &format!("{brief} --expect matches>0 --set tickets.lifetime=4m"));
        assert_eq!(report["rounds"]["logs"], json!([]), "{name}");
    }
}

#[test]
fn teams_meets_its_limits_at_fifty_players_a_second() {
    let limits = "--expect wait.p95<20s --expect wait.p99<45s --expect team_gap.p95<25 \
                  --expect ping.max<=150ms";
    let report =
        run_example("busy-5v5.toml", &format!("--set duration=5m --set warm_up=1m {limits}"));
    assert_near(&report["summary"]["players"], 15_000.0, 600.0);
}

#[test]
fn a_rule_sets_skill_is_the_rating_however_a_scenario_draws_it() {
    for draw in ["", "--set players.attributes.skill.number=[1000,1100]"] {
        let flags = format!("--set duration=20s --set warm_up=0s --set tickets.lifetime=1m {draw}");
        let summary = &run_example("flexmatch-5v5.toml", &flags)["summary"];
        let most = |measure: &str| summary[measure]["max"].as_f64().unwrap();
        assert!(most("team_gap") > 0.0 && most("team_gap") <= 100.0, "{summary}");
        assert_eq!(most("spread") <= 100.0, !draw.is_empty(), "{summary}");
    }
}

#[test]
fn the_manuals_transcript_is_what_happens() {
    let page = fs::read_to_string(repository("docs/functions/simulation.md")).unwrap();
    let block = page.split("```console\n$ matchwright sim ").nth(1).unwrap();
    let (line, shown) = block.split("```").next().unwrap().split_once('\n').unwrap();
    let output = Desk::new("").command(line).current_dir(repository("")).output().unwrap();
    // Fuel changes with every build of a module.
    let steady = |text: &str| {
        String::from_iter(text.split_inclusive('\n').filter(|it| !it.contains("fuel")))
    };
    assert_eq!(steady(&printed(output, 0)[0]), steady(shown));
}
