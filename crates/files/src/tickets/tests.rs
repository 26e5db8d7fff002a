use std::io::{Cursor, Write};

use matchwright_model::json::from_struct;
use serde_json::{Value, json};

use super::*;

const CLEAN: &str = "\
id,player,joined,rating,rtt.eu,platform,tags
007,ann,0,1500.5,20,pc,ranked|new
t2,Zoë,5,1510,25.5,pad,
t2,cy,5,990,30,pad,vip
";

fn read(bytes: impl AsRef<[u8]>) -> Result<TicketFile, ReadError> {
    TicketFile::read(bytes.as_ref(), Encoding::UTF_8, &JsonCodec::default())
}

/// All that a function can see of a file, with times from the first ticket.
fn seen(bytes: impl AsRef<[u8]>) -> Value {
    let text = String::from_utf8_lossy(bytes.as_ref()).into_owned();
    let file = read(bytes).unwrap_or_else(|error| panic!("{error} in:\n{text}"));
    let tickets = file.tickets.iter().map(|ticket| {
        let players = ticket.players().iter().map(|player| {
            let player = ticket.native_player(player);
            let mut attributes = from_struct(&player.attributes.unwrap_or_default());
            attributes.as_object_mut().unwrap().retain(|name, _| *name == name.to_lowercase());
            json!([player.id, attributes, player.rtt_ms])
        });
        let tags: Vec<_> = ticket.fields.tags.iter().map(|tag| tag.as_str()).collect();
        json!([
            ticket.id.as_str(),
            file.seconds_at(ticket.fields.create_time),
            tags,
            Value::from_iter(players)
        ])
    });
    tickets.collect()
}

fn first_attributes(text: &str) -> Value {
    seen(text)[0][3][0][1].clone()
}

#[test]
fn a_dotted_column_beside_its_plain_one_is_a_number_of_its_own() {
    assert_eq!(
        first_attributes("id,Rating.Tank,rating,maps.dust\na,1600,1500,2"),
        json!({"rating": 1500, "rating.tank": 1600, "maps": {"dust": 2}})
    );
}

fn with_times(first: &str, second: &str) -> String {
    CLEAN.replace(",0,", &format!(",\"{first}\",")).replace(",5,", &format!(",\"{second}\","))
}

/// Each cell is the XML of a `<c>` element after its position, or text that stands for itself.
pub(crate) fn workbook(sheets: &[&[&[&str]]]) -> Vec<u8> {
    let mut files = vec![(
        "xl/styles.xml".to_owned(),
        r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="000"/></numFmts><cellXfs>
           <xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="22"/><xf numFmtId="21"/></cellXfs></styleSheet>"#.to_owned(),
    )];
    let (mut listed, mut related) = (String::new(), String::new());
    for (n, rows) in (1..).zip(sheets) {
        listed += &format!(r#"<sheet name="S{n}" sheetId="{n}" r:id="r{n}"/>"#);
        related += &format!(
            r#"<Relationship Id="r{n}" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet" Target="worksheets/s{n}.xml"/>"#
        );
        let rows = (1..).zip(*rows).map(|(row, cells)| {
            let cells = ('A'..).zip(*cells).map(|(column, cell)| match cell.parse::<f64>() {
                _ if cell.contains('>') => format!(r#"<c r="{column}{row}" {cell}</c>"#),
                Ok(number) => format!(r#"<c r="{column}{row}"><v>{number}</v></c>"#),
                Err(_) => {
                    format!(r#"<c r="{column}{row}" t="inlineStr"><is><t>{cell}</t></is></c>"#)
                }
            });
            format!(r#"<row r="{row}">{}</row>"#, String::from_iter(cells))
        });
        files.push((
            format!("xl/worksheets/s{n}.xml"),
            format!("<worksheet><sheetData>{}</sheetData></worksheet>", String::from_iter(rows)),
        ));
    }
    files.push(("xl/workbook.xml".into(), format!(r#"<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets>{listed}</sheets></workbook>"#)));
    files.push((
        "xl/_rels/workbook.xml.rels".into(),
        format!("<Relationships>{related}</Relationships>"),
    ));
    files.push(("_rels/.rels".into(), r#"<Relationships><Relationship Id="r" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="xl/workbook.xml"/></Relationships>"#.into()));
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn rows_that_share_an_id_are_a_party() {
    let expected = json!([
        ["007", 0.0, ["new", "ranked"], [["ann", {"platform": "pc", "rating": 1500.5}, {"eu": 20.0}]]],
        ["t2", 5.0, ["vip"], [
            ["Zoë", {"platform": "pad", "rating": 1510}, {"eu": 25.5}],
            ["cy", {"platform": "pad", "rating": 990}, {"eu": 30.0}],
        ]],
    ]);
    assert_eq!(seen(CLEAN), expected);

    let file = read(CLEAN).unwrap();
    assert_eq!(file.notes, [""; 0]);
    let shared = &file.tickets[1].fields.attributes;
    assert_eq!((shared.text("platform"), shared.number("rating")), (Some("pad"), None));
}

#[test]
fn a_csv_reads_alike_however_it_was_saved() {
    let semicolons = CLEAN.replace(',', ";");
    let commas = semicolons.replace(".5", ",5");
    let header = CLEAN.lines().next().unwrap();
    let texts = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().into(),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , ").replace(" pc ", " \"pc\" "),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace("\nt2,cy", "\n\n  \n,,,,,,\nt2,cy"),
        CLEAN.replace("\nt2,cy", &format!("\n{header}\nt2,cy")),
        CLEAN.replace(header, "Ticket ID,Player , Joined (s),RATING,RTT EU (ms),Platform,Tags"),
        CLEAN.replace("1500.5", "\"1,500.5\"").replace("1510", "\"1,510\""),
        CLEAN.replace("1510", "1.51E+03"),
        format!("Queue export; Friday, late\nBy,ops\n\n{CLEAN}"),
        format!("```csv\n{CLEAN}```\n"),
        format!("sep=;\n{semicolons}"),
        commas.replace("1500,5", "1.500,5").replace("1510", "1.510"),
        commas.replace("1500,5", "1\u{a0}500,5"),
        commas,
    ];
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    let marked = format!("\u{feff}{CLEAN}");
    let encoded = [utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes)];
    for bytes in texts.map(String::into_bytes).into_iter().chain(encoded) {
        assert_eq!(seen(&bytes), seen(CLEAN), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn other_encodings_are_read_only_when_they_are_named() {
    let first_id = |bytes: &[u8], name: &str| {
        let file = TicketFile::read(bytes, name.parse().unwrap(), &JsonCodec::default());
        file.map(|file| file.tickets[0].id.to_string()).map_err(|error| error.to_string())
    };
    let utf16 = Vec::from_iter("id\nZoë".encode_utf16().flat_map(u16::to_le_bytes));
    for (bytes, name, id, refusal) in [
        (&b"id\r\nZo\xeb"[..], "windows-1252", "Zoë", "line 2: it is not valid UTF-8; save"),
        (b"id\r\xdf\xed", "CP1251", "Ян", "line 2: it is not valid UTF-8; save"),
        (b"id\n\x93\xfa", "shift_jis", "日", "as in --encoding"),
        (&utf16, "utf-16le", "Zoë", "give --encoding utf-16le"),
    ] {
        assert_eq!(first_id(bytes, name).unwrap(), id);
        let error = first_id(bytes, "utf-8").unwrap_err();
        assert!(error.contains(refusal), "{error}");
    }
    assert_eq!(first_id("\u{feff}id\nZoë".as_bytes(), "windows-1252").unwrap(), "Zoë");
    assert!("ansi".parse::<Encoding>().is_err());
}

#[test]
fn joined_may_be_timestamps() {
    for (first, second) in [
        ("2030-01-31T23:59:58Z", "2030-02-01T01:00:03+01:00"),
        ("2030-01-31T23:59:58", "2030-02-01 00:00:03"),
        ("2030-01-31 23:59:58.5 UTC", "2030-01-31 19:00:03.5 -0500"),
        ("2030/01/31 23:59:58", "2030/02/01 00:00:03"),
        ("31/01/2030 23:59:58", "01/02/2030 00:00:03"),
        ("1/31/30 11:59:58 PM", "2/1/30 12:00:03 AM"),
        ("01.02.2030 23:59:58", "02.02.2030 00:00:03"),
        ("01/02/2030 10:00", "01/02/2030 10:00:05"),
        ("31 Jan 2030 23:59:58", "February 1, 2030, 00:00:03"),
        ("11:59:58 AM", "12:00:03 PM"),
        ("1896134398", "1896134403"),
    ] {
        let text = with_times(first, second);
        assert_eq!(seen(&text), seen(CLEAN), "{first}");
        let file = read(text).unwrap();
        assert_eq!(file.time_at(Duration::from_secs(5)), file.last_joined(), "{first}");
    }
}

#[test]
fn a_moment_is_on_the_files_own_clock() {
    let at = |text: String, seconds| {
        let file = read(text).unwrap();
        file.time_at(Duration::from_secs(seconds)).since(file.first_joined()).as_secs()
    };
    assert_eq!(at(with_times("10", "15"), 12), 2);
    assert_eq!(at(with_times("10", "15"), 3), 0);
    assert_eq!(at(with_times("2030-01-31T23:59:58Z", "2030-02-01T00:00:03Z"), 1_896_134_400), 2);
}

#[test]
fn a_workbook_reads_like_its_csv() {
    let header = ["ID", "Player", "Joined", "Rating", "rtt.eu", "Platform", "Tags"];
    for [first, second] in [
        ["0", "5"],
        [r#"s="2"><v>47514.5</v>"#, r#"s="2"><v>47514.500057870369</v>"#],
        [r#"s="3"><v>0.5</v>"#, r#"s="3"><v>0.500057870370</v>"#],
    ] {
        let tickets: &[&[&str]] = &[
            &["Friday's queue"],
            &[],
            &header,
            &[
                r#"s="1"><v>7</v>"#,
                "ann",
                first,
                "><f>1500+0.5</f><v>1500.5</v>",
                "20",
                "pc",
                "ranked|new",
            ],
            &["t2", "Zoë", second, "1510", "25,5", "pad"],
            &["t2", "cy", second, "990", "30", "pad", "vip"],
        ];
        let bytes = workbook(&[&[&["Read me"]], tickets]);
        assert_eq!(seen(&bytes), seen(CLEAN), "{first}");
        assert_eq!(read(bytes).unwrap().notes[1], r#"only the sheet "S2" was read, of 2"#);
    }
}

#[test]
fn a_workbooks_damage_is_named() {
    for (row, expected) in [
        (
            ["t1", r#"t="e"><v>#DIV/0!</v>"#],
            r##"row 2, column "rating": "#DIV/0!" is not a number"##,
        ),
        (["t1", "><f>1+1</f><v></v>"], "row 2, column B: its formula has no saved result"),
        (
            ["76561198000000001", "1"],
            r#"row 2, column "id": the spreadsheet has turned this id into"#,
        ),
    ] {
        let error = read(workbook(&[&[&["id", "rating"], &row]])).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
    let whole = workbook(&[&[&["id"]]]);
    assert!(
        read(&whole[..100]).unwrap_err().to_string().starts_with("it is not a whole XLSX workbook")
    );
}

#[test]
fn columns_take_their_kind_from_the_header_or_the_cells() {
    let text = "id,Win Rate,crossplay,clan,steam,build:text,roles[],maps.dust,maps.Nuke,level\n\
                t1,55%,TRUE,007,76561198000000001,1.10,tank | dps,1,-0.5,\n";
    let expected = json!({
        "win_rate": 0.55, "crossplay": 1, "clan": "007", "steam": "76561198000000001", "build": "1.10",
        "roles": ["tank", "dps"], "maps": {"dust": 1, "nuke": -0.5},
    });
    assert_eq!(first_attributes(text), expected);
    assert_eq!(first_attributes("id,x\nt1,1.500"), json!({"x": 1.5}));
    assert_eq!(first_attributes("id;x;y\nt1;1.500;0,5"), json!({"x": 1500, "y": 0.5}));
    assert_eq!(first_attributes("id,rating\nt1,NaN"), json!({"rating": "NaN"}));

    let file = read("id,winRate\nt1,2").unwrap();
    assert_eq!(file.tickets[0].attribute(|attributes| attributes.number("winRate")), Some(2.0));
}

#[test]
fn one_row_with_a_party_size_is_that_many_players() {
    let player = |id| json!([id, {"party_size": 2}, {}]);
    assert_eq!(seen("id,party_size\nt1,2")[0][3], json!([player("t1"), player("t1.2")]));
}

#[test]
fn what_is_skipped_or_assumed_is_noted() {
    for (text, note) in [
        ("Title\nid\nt1", "the header is row 2; what is above it was skipped"),
        (",id\n0,t1", "column A has no name and was skipped"),
        ("id,mmr\nt1,15OO\nt2,1500", r#"column "mmr" was read as text, because row 2 has "15OO""#),
        (
            "id,ping_eu\nt1,20",
            r#"column "ping_eu" was read as an attribute; to have it read as rtt.REGION"#,
        ),
        (
            "id,platform\nt1,PC\nt2,pc.",
            r#"in column "platform", "PC" (row 2) and "pc." (row 3) count as different"#,
        ),
        ("id,tags\nt1,a|café\nt2,cafe\u{301}", r#"in column "tags", "café" (row 2) and "#),
        ("id,joined\nt1,3\nt1,4", "where a party's rows differ in joined"),
        ("id,player\nt1,ann\nt2,ann", "rows 2 and 3 have the same player"),
        ("id,joined\nt1,2030-01-31\nt2,", "tickets with no time, as in row 3, join with the first"),
        (
            r#"{"search_fields":{"tag":[]}}"#,
            "unknown fields were ignored, first on line 1: search_fields.tag",
        ),
    ] {
        let notes = read(text).unwrap().notes;
        assert!(notes.len() == 1 && notes[0].starts_with(note), "{notes:?}");
    }
}

#[test]
fn a_mistake_is_named_with_its_place() {
    for (text, expected) in [
        ("", "it has no tickets"),
        ("id,rating\n", "it has no tickets"),
        (
            "name,rating\nann,1",
            r#"no row is a header with the column "id"; row 1 starts "name,rating""#,
        ),
        ("id,rating,Rating\nt1,1,2", r#"row 1, column "Rating": column B has this name too"#),
        ("id,rating\n\n\nt1,n/a", r#"row 4, column "rating": "n/a" is not a number"#),
        (
            "id,level\nt1,1\nt2,2\nt3,x",
            r#"row 4, column "level": "x" is not a number; correct it, leave it empty, or name the column "level:text""#,
        ),
        ("id;rating\nt1;1,500", r#"row 2, column "rating": "1,500" could be 1500 or 1.5"#),
        ("id;rating\nt1;1.500", r#"row 2, column "rating": "1.500" could be 1.5 or 1500"#),
        ("id,rating\nt1,1500,5", "row 2: it has 3 cells and the header has 2"),
        ("id,joined,rating\nt1,1500", "row 2: it has 2 cells and the header has 3"),
        ("id,name\nt1,\"ann\nt2,bob\n", "row 2: a double quote opens a cell"),
        ("id,name\nt1,\"ann\nt2,bob\"\n", "row 2: a double quote opens a cell"),
        ("id,rating\n,points\nt1,1", r#"row 2, column "id": is empty"#),
        ("id,rating\nt1,1\nTotal,1", r#"row 3, column "id": this looks like a row of totals"#),
        ("id\n7.65612E+16", r#"row 2, column "id": the spreadsheet has turned this id into"#),
        ("id,rtt.eu\nt1,-1", r#"row 2, column "rtt.eu": -1 is not a ping"#),
        ("id,party_size\nt1,3\nt1,3", r#"row 2: the ticket "t1" has 2 rows and a party_size of 3"#),
        ("id,player\nt1,ann\nt1,ann", r#"row 2: the ticket "t1" has the player "ann" twice"#),
        (
            "id,joined\nt1,01/02/2030\nt2,02/02/2030",
            r#"row 3, column "joined": "02/02/2030" could have the day or the month first"#,
        ),
        ("id,joined\nt1,5:30", r#"row 2, column "joined": "5:30" is not a time"#),
        (
            "id,joined\nt1,2030-01-31\nt2,5",
            r#"row 3, column "joined": "5" is a number among timestamps"#,
        ),
        (
            "id,joined\nt1,2030-01-31T10:00Z\nt2,2030-01-31T10:00",
            r#"row 3, column "joined": "2030-01-31T10:00" differs"#,
        ),
        (
            "id,joined\nt1,1896134398000",
            r#"row 2, column "joined": "1896134398000" is not a possible number of seconds"#,
        ),
        (
            "id,joined\nt1,47514.500058",
            r#"row 2, column "joined": "47514.500058" looks like a spreadsheet's day number"#,
        ),
        ("id\nt1\0", "line 2: it has a NUL byte"),
        ("{\"id\":\"a\"}\n{\"id\":", "it is not valid JSON: EOF while parsing a value at line 2"),
        ("{\"id\":\"a\"}\n\n{\"id\":\"a\"}", r#"line 3: the id "a" is on line 1 too"#),
        (r#"{"a":NaN}"#, "it is not valid JSON: expected value at line 1 column 6; put NaN"),
        ("[{},\n{\"id\":7}]", "line 2: id: must be text in quotes"),
        (r#"{"id":"a","rating":1500}"#, "line 1: rating: is not a field of Ticket"),
    ] {
        let error = read(text).map(|file| file.notes).expect_err(text).to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn json_tickets_may_come_as_the_api_sends_them() {
    let ticket = |id, second| json!({"id": id, "create_time": format!("2030-01-31T00:00:0{second}Z"), "search_fields": {"double_args": {"rtt.eu": 9}}});
    let (late, early) = (ticket("b", 7), ticket("a", 2));
    let player = |id| json!([[id, {"rtt.eu": 9}, {"eu": 9.0}]]);
    for text in [
        format!("\u{feff}{late}\r\n\r\n{early}"),
        format!("```json\n// Friday\n{late}\n{early}\n```").replace("31T", "31 "),
        format!("{:#}", json!([late, early])),
        format!("{}\n{}", json!({"ticket": late}), json!({"ticket": early})),
        json!({"result": {"tickets": [late, early]}}).to_string(),
    ] {
        assert_eq!(seen(text), json!([["a", 0.0, [], player("a")], ["b", 5.0, [], player("b")]]));
    }
}

#[test]
fn times_across_midnight_are_refused_and_a_likely_list_is_noted() {
    let error = read("id,joined\na,23:59:58\nb,00:00:01\n").map(drop).unwrap_err().to_string();
    assert!(error.contains("23:59:58") && error.contains("may cross midnight"), "{error}");
    assert!(read("id,joined\na,00:00:01\nb,12:00:00\nc,23:59:58\n").is_ok());

    let notes = read("id,roles\na,tank|support\n").unwrap().notes;
    assert!(notes[0].ends_with(r#"name it "roles[]""#), "{notes:?}");
}
