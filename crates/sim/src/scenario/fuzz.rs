use super::{Layers, Scenario};

const SAMPLE: &str = r#"format = 1
queue = "teams"
duration = "4h"
warm_up = "20m"
seed = 7
arrivals = { concurrent = 1000, changes = { 20m = 10, 1h = 0.5 } }
regions = { a.distance = { b = 70 }, b = {} }
[players]
ping = [10, 45]
party_sizes = [55, 25, 10, 5, 5]
rating = { mean = 1500, sd = 300 }
patience = { mean = "6m", sd = "90s", min = "30s" }
decline = "0.5%"
[games]
length = { mean = "16m", sd = "4m", min = "5m" }
pause = ["20s", "90s"]
per_session = 4
"#;

#[test]
fn fuzz_scenarios() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let layers = Layers { scenario: Some(file.path().into()), ..Layers::default() };
    matchwright_testkit::fuzz(300, &[SAMPLE], |text| {
        std::fs::write(file.path(), text).unwrap();
        let Ok(scenario) = Scenario::read(&layers) else { return false };
        assert!(scenario.world.rate.is_finite() && scenario.world.rate >= 0.0);
        true
    });
}
