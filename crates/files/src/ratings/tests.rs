use super::*;

fn read(text: &str) -> Result<RatingFile, ReadError> {
    RatingFile::read(text.as_bytes(), Encoding::UTF_8, &[])
}

/// Each match as its teams with their ranks, as in `ann:1 bob:2`.
fn results(file: Result<RatingFile, ReadError>) -> Vec<String> {
    let Records::Results(results) = file.unwrap().records else { panic!("not results") };
    let team = |(rank, players): &(u32, Vec<String>)| format!("{}:{rank}", players.join("+"));
    results.iter().map(|it| Vec::from_iter(it.teams.iter().map(team)).join(" ")).collect()
}

#[test]
fn seeds_read_alike_however_they_were_saved() {
    let seed = |player: &str, rating, rd, games| Seed {
        player: player.into(),
        rating,
        rd,
        volatility: None,
        games,
    };
    let expected = [seed("007", 1500.5, Some(80.0), Some(2000)), seed("7", 990.0, None, None)];
    for text in [
        "player,rating,rd,games\n007,1500.5,80,2000\n7,990,,\n",
        "\u{feff}Season 4\r\n\r\nRank;Player ID;MMR;Deviation;Games played\r\n1;007;1.500,5;80;2.000\r\n2;7;990;;\r\n",
        "name\tid\telo\trd\tgames\nAnn\t007\t1,500.5\t80\t2,000\nBob\t7\t990\t\t\nBob\t7\t990\t\t\n",
    ] {
        assert_eq!(read(text).unwrap().records, Records::Seeds(expected.to_vec()), "{text}");
    }
}

#[test]
fn every_form_of_results_gives_the_same_matches() {
    for text in [
        "home_team,away_team,home_score,away_score\nann,bob,10,9\nann|cat,bob|dan,1,1\ncat,dan,0,2\neve,fay,NA,NA",
        "White,Black,Result\nann,bob,1-0\nann|cat,bob|dan,1/2-1/2\ncat,dan,0-1\neve,fay,*",
        "player1,player2,result\nann,bob,1\nann|cat,bob|dan,0.5\ncat,dan,0",
        "team_a,team_b,winner\nann,bob,ann\nann | cat,bob|dan,Draw\ncat,dan,dan",
        "home,away,score1,score2,winner\nann,bob,1,1,ann\nann|cat,bob|dan,1,1,\ncat,dan,0,2,dan",
        "match,team,player,rank\na,,ann,1\nb,x,ann,1\nb,y,bob,1\na,,bob,2\nb,X,cat,1\nb,y,dan,1\nc,,cat,2\nc,,dan,1",
    ] {
        assert_eq!(
            results(read(text)),
            ["ann:1 bob:2", "ann+cat:1 bob+dan:1", "cat:2 dan:1"],
            "{text}"
        );
    }
    assert_eq!(
        results(read("winner,loser,draw\nann,bob,\ncat,dan,TRUE")),
        ["ann:1 bob:2", "cat:1 dan:1"]
    );

    assert_eq!(
        results(read("winner,loser,result\nann,bob,2\ncat,dan,Draw")),
        ["ann:1 bob:2", "cat:1 dan:1"]
    );

    let teamless = read("match,player,rank\nm,a,1\nm,b,1\nm,c,2\nm,d,2").unwrap();
    assert!(teamless.notes[0].contains("add a column named team"), "{:?}", teamless.notes);

    let named = [(Column::Winner, "Sieger".into()), (Column::Loser, "Verlierer".into())];
    assert_eq!(
        results(RatingFile::read(b"Verlierer;Sieger\nbob;ann", Encoding::UTF_8, &named)),
        ["ann:1 bob:2"]
    );
}

#[test]
fn columns_of_further_players_are_never_passed_over() {
    for (header, row, extra) in [
        (
            "Player1,Player2,Player3,Player4,Score1,Score2",
            "a,b,c,d,10,4",
            r#""Player3", "Player4""#,
        ),
        ("Player A,Player B,Player C,Winner", "a,b,c,a", r#""Player C""#),
        ("team1,team2,team3,score1,score2,score3", "a,b,c,1,2,3", r#""team3""#),
        ("player1,player1b,player2,player2b,result", "a,b,c,d,1-0", r#""player1b", "player2b""#),
        ("winner_id,winner2_id,loser_id,loser2_id", "a,b,c,d", r#""winner2_id", "loser2_id""#),
        ("winner,winner_partner,loser", "a,b,c", r#""winner_partner""#),
        ("player1,player2,opponent1,opponent2,result", "a,b,c,d,w", r#""opponent1", "opponent2""#),
        ("match,player,teammate,rank", "m,a,b,1\nm,c,d,2", r#""teammate""#),
    ] {
        let refusal = read(&format!("{header}\n{row}")).unwrap_err().to_string();
        assert!(
            refusal.contains(&format!("in {extra}, ")) && refusal.contains("ann|bob"),
            "{refusal}"
        );
    }
    for text in [
        "player1,player1_name,player1_elo,team1,player2,team2,result\na,Ann,900,x,b,y,1-0",
        "winner_id,winner_name,winner_age,loser_id,opponent_rank\na,Ann,20,b,3",
        "player1,player2,player3,player4,score1,score2\na,b,,,10,4",
    ] {
        assert_eq!(results(read(text)), ["a:1 b:2"], "{text}");
    }
    let slashed = read("winner,loser\na/b,c/d").unwrap();
    assert!(slashed.notes[0].contains("write a team as ann|bob"), "{:?}", slashed.notes);
}

#[test]
fn matches_are_put_in_order_of_date() {
    for dates in [
        ["1872-11-30", "2001-02-03", "2001-02-03"],
        ["30/11/1972", "03/02/2001", "03/02/2001"],
        ["Nov 30, 1972", "Feb 3, 2001", "Feb 3, 2001"],
        ["18721130", "20010203", "20010203.0"],
        ["19721130235959", "200102030000", "20010203000000"],
        ["19721130 23:59", "20010203 00:00:00", "20010203T000000"],
        ["191000000", "981158400000", "981158400"],
    ] {
        let [early, late, also_late] = dates;
        let text = format!("date;winner;loser\n{also_late};e;f\n{late};c;d\n{early};a;b");
        assert_eq!(results(read(&text)), ["a:1 b:2", "c:1 d:2", "e:1 f:2"], "{text}");
        let Records::Results(found) = read(&text).unwrap().records else { panic!() };
        assert_eq!(found[2].time, Some(Time::from_micros(981_158_400_000_000)));
    }
}

#[test]
fn a_mistake_is_named_by_row_and_column() {
    for (text, start) in [
        ("", "it has no ratings or results"),
        ("player,rating\n", "it has no ratings or results"),
        (
            "who,points\nann,1",
            r#"no row is a header with known columns; row 1 starts "who,points""#,
        ),
        ("player,rating,Rating\nann,1,2", r#"row 1, column "Rating": an earlier column"#),
        ("player,rating\nann,\nbob,1", r#"row 2, column "rating": is empty"#),
        ("player,rating\nann,15OO", r#"row 2, column "rating": "15OO" is not a number"#),
        ("player,rating\nann,NaN", r#"row 2, column "rating": "NaN" is not from"#),
        ("player;rating\nann;1,500", r#"row 2, column "rating": "1,500" could be"#),
        ("player,rating,games\nann,1,2.5", r#"row 2, column "games": "2.5" is not a whole"#),
        ("player,rating\nann,1\nann,2", r#"row 3, column "player": "ann" is also in row 2"#),
        ("player,rating\n7.66E+16,1", r#"row 2, column "player": the spreadsheet has turned"#),
        (
            "player,rating\nann,1\nTotal,1",
            r#"row 3, column "player": this looks like a row of totals"#,
        ),
        ("player,rating\na\tb,1", r#"row 2, column "player": "a\tb" has a line break"#),
        ("winner,loser\nann,ann", r#"row 2: its match has "ann" twice"#),
        ("date,winner,loser\n01/02/2024,a,b", r#"row 2, column "date": "01/02/2024" could have"#),
        (
            "date,winner,loser\n20240102,a,b\n20241301,c,d",
            r#"row 3, column "date": "20241301" is not"#,
        ),
        ("date,winner,loser\n45000,a,b", r#"row 2, column "date": "45000" is not a date"#),
        ("date,winner,loser\n2024-01-02,a,b\n,c,d", r#"row 3, column "date": is empty"#),
        ("home,away,home_score,away_score\na,b,1,", r#"row 2, column "away_score": is empty"#),
        (
            "first,second,result\na,b,2\nc,d,0",
            r#"row 3, column "result": "0" could be a loss or a draw"#,
        ),
        ("first,second,winner\na,b,c", r#"row 2, column "winner": "c" is not a result"#),
        ("player,rating\na,987\nb,1.500", r#"row 3, column "rating": "1.500" could have"#),
        ("first,second,result\na,b,+", r#"row 2, column "result": "+" is not a result"#),
        ("home,away,score1,score2,winner\na,b,2,1,b", r#"row 2, column "winner": "b" has the"#),
        (
            "match,player,rank,date\n1,a,1,2024-01-20\n1,b,2,2024-01-21",
            r#"row 3, column "match": "1" is also the id of a match on another date"#,
        ),
        ("match,player,rank\nm,ann,1", "row 2: its match has only one side"),
        ("match,team,player,rank\nm,x,a,1\nm,x,b,2", r#"row 3, column "rank": "2" differs"#),
    ] {
        let refusal = read(text).unwrap_err().to_string();
        assert!(refusal.starts_with(start), "{text:?}: {refusal}");
    }
}

#[test]
fn a_workbook_keeps_its_dates_and_the_zeros_that_it_shows() {
    let header = ["Date", "Winner", "Loser"];
    let row = [r#"s="2"><v>36925</v>"#, r#"s="1"><v>7</v>"#, "7"];
    let file = RatingFile::read(
        &crate::tickets::tests::workbook(&[&[&header, &row]]),
        Encoding::UTF_8,
        &[],
    );
    let teams = vec![(1, vec!["007".into()]), (2, vec!["7".into()])];
    let time = Some(Time::from_micros(981_158_400_000_000));
    assert_eq!(file.unwrap().records, Records::Results(vec![PastResult { time, teams }]));
}
