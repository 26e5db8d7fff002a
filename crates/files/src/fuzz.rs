use std::time::Duration;

use matchwright_protojson::JsonCodec;
use matchwright_testkit::{fuzz, fuzz_text};

use crate::{Encoding, RatingFile, TicketFile, tickets::tests::workbook};

fn is_ticket_file(bytes: &[u8]) -> bool {
    let file = TicketFile::read(bytes, Encoding::UTF_8, &JsonCodec::default());
    file.is_ok_and(|file| {
        assert!(file.tickets.is_sorted_by_key(|ticket| ticket.fields.create_time));
        assert!(file.seconds_at(file.time_at(Duration::from_secs(1))).is_finite());
        true
    })
}

#[test]
fn fuzz_ticket_files() {
    let samples = [
        "id,player,joined,rating,rtt.eu,maps[],roles.tank,tags\n007,ann,0,1500.5,20,a|b,1,x|y\nt2,Zoë,5,\"1,510\",25,,,\nt2,cy,5,990,30,c,0.5,\n",
        "sep=;\r\nTicket ID;Joined;Rating;RTT EU (ms)\r\na;30.11.2026 18:00:05;1.500,5;20\r\nb;01.12.2026 07:10:00;1\u{a0}400;30\r\n",
        "id\tjoined\tparty_size\na\t2026-01-02T03:04:05.678+01:00\t2\nb\t2026-01-02T03:05:00Z\t1\n",
        "id,joined,rating\na,\"Nov 30, 2026 6:00 PM\",1.5E+03\nb,\"Dec 1, 2026 7:10 AM\",12\n",
        "id,joined\na,18:00:05\nb,18:01:00\n",
        "{\"id\":\"a\",\"create_time\":\"2026-01-02T03:04:05Z\",\"search_fields\":{\"double_args\":{\"rating\":1500}}}\n",
    ];
    fuzz(2_000, &samples, is_ticket_file);
}

/// The cells are changed before they are packed, since a damaged archive stops at its checksum.
#[test]
fn fuzz_workbooks() {
    let sample = "id|joined|rating\ns=\"1\"><v>7</v>|s=\"2\"><v>46000.25</v>|1500.5\nb|s=\"2\"><v>46000.5</v>|t=\"b\"><v>1</v>";
    fuzz_text(200, &[sample], |text| {
        let rows = text.lines().take(50).map(|row| Vec::from_iter(row.split('|').take(26)));
        let rows = Vec::from_iter(rows);
        is_ticket_file(&workbook(&[&Vec::from_iter(rows.iter().map(Vec::as_slice))]))
    });
}

#[test]
fn fuzz_rating_files() {
    let samples = [
        "Season 4\r\n\r\nRank;Player ID;MMR;Deviation;Games played\r\n1;007;1.500,5;80;2.000\r\n2;7;990;;\r\n",
        "date,home_team,away_team,home_score,away_score\n1872-11-30,ann|cat,bob,10,9\n2001-02-03,eve,fay,NA,NA",
        "White,Black,Result\nann,bob,1-0\ncat,dan,1/2-1/2",
        "match,team,player,rank\na,x,ann,1\na,y,bob,2\na,y,cat,2",
        "date;winner;loser;draw\n981158400000;a;b;TRUE\n191000000;c;d;",
    ];
    fuzz(2_000, &samples, |bytes| RatingFile::read(bytes, Encoding::UTF_8, &[]).is_ok());
}
