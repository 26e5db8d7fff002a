//! `matchwright ratings`, as a user runs it.

use std::path::Path;

use super::*;

/// Gives the exit code, and standard output as JSON or else standard error.
pub(super) async fn ratings(folder: &Path, line: &str) -> (i32, Value) {
    let mut command = tokio::process::Command::new(binary("matchwright"));
    command.arg("ratings").args(line.split(' ')).arg("--json").current_dir(folder).env_clear();
    let output = command.output().await.unwrap();
    let said = serde_json::from_slice(&output.stdout);
    let said = said.unwrap_or_else(|_| String::from_utf8_lossy(&output.stderr).into());
    (output.status.code().unwrap(), said)
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn seeds_reach_a_running_server_by_either_way_and_a_repeat_changes_nothing() {
    let temporary = tempfile::TempDir::new().unwrap();
    let folder = temporary.path();
    let data_dir = format!("data_dir={}", folder.join("data").display());
    let game = Deployment::start(Backing::Memory, &[RATED[1], &data_dir]).await;
    let frontend = format!("--frontend {}", game.frontend_ports.grpc);
    std::fs::write(folder.join("seeds.csv"), "player,rating,games\n007,1900.5,40\nann,1500,\n")
        .unwrap();
    std::fs::write(folder.join("wrong.csv"), "player,rating\nbob,1400\ncat,high\n").unwrap();

    for (way, written) in
        [("--data-dir data", 2), (&frontend, 0), (&format!("{frontend} --replace"), 2)]
    {
        let (code, said) = ratings(folder, &format!("import seeds.csv --ladder duel {way}")).await;
        assert_eq!(
            (code, &said["written"], &said["kept"]),
            (0, &json!(written), &json!(2 - written)),
            "{said}"
        );
        assert_eq!(standing(&game, "007").await, (1900.5, 40));
    }
    assert_eq!(ratings(folder, &format!("show 007 {frontend}")).await.1["ratings"][0]["games"], 40);

    for (line, words) in [
        ("import wrong.csv --ladder duel --data-dir data", r#"wrong.csv: row 3, column "rating""#),
        ("import seeds.csv --ladder duel --set data_dir=none", "say where the ratings are"),
        ("show 007", "say where the ratings are"),
        ("import seeds.csv --dry-run --k 32", "holds ratings, not results"),
    ] {
        let (code, said) = ratings(folder, line).await;
        assert!(code == 2 && said.as_str().unwrap().contains(words), "{line}: {said}");
    }
    assert_eq!(standing(&game, "bob").await, (1200.0, 0));

    assert_eq!(ratings(folder, "import seeds.csv --ladder duel").await.1["written"], 2);
    assert!(folder.join("matchwright-data/history.sqlite").exists());
    assert_eq!(ratings(folder, "show 007").await.1["ratings"][0]["games"], 40);
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn listing_the_winner_first_gives_no_prediction_away() {
    let folder = tempfile::TempDir::new().unwrap();
    for (results, picked) in [
        ("winner,loser\na,b\nb,c\nc,a\nb,a\n", 0.5),
        ("home,away,home_score,away_score\na,b,1,0\nb,c,1,0\nc,a,1,0\na,b,0,1\n", 0.75),
    ] {
        std::fs::write(folder.path().join("results.csv"), results).unwrap();
        let (_, said) = ratings(folder.path(), "import results.csv --dry-run --k 0").await;
        assert_eq!(said["winners_picked"], picked, "{said}");
    }
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn a_replay_scores_each_prediction_before_it_learns() {
    let folder = tempfile::TempDir::new().unwrap();
    let results = "date,home,away,home_score,away_score\n\
        2020-01-01,ann,bob,1,0\n2021-01-01,bob,ann,0,3\n2021-01-02,cat,dan,2,2\n2022-01-01,bob,ann,9,0\n";
    std::fs::write(folder.path().join("results.csv"), results).unwrap();
    let line = "import results.csv --ladder duel --data-dir data --k 400 --start 1000 \
        --score-from 2021-01-01 --before 2022-01-01";
    let (code, said) = ratings(folder.path(), line).await;

    // The first win puts ann 400 ahead, so the second was ten to one on. The draw was even.
    assert_eq!(
        (code, [&said["matches"], &said["scored"], &said["decisive"]]),
        (0, [&json!(3), &json!(2), &json!(1)])
    );
    assert_eq!(said["winners_picked"], 1.0);
    assert!((said["mean_squared_error"].as_f64().unwrap() - 0.5 / 121.0).abs() < 1e-12);
    let ann = &ratings(folder.path(), "show ann --data-dir data").await.1["ratings"][0];
    assert!((ann["rating"].as_f64().unwrap() - 1200.0 - 400.0 / 11.0).abs() < 1e-9, "{ann}");
}
