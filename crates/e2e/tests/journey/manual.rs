//! The README's transcript and the manual's examples, run as they are written, and its links.

use std::{
    fs,
    path::{Path, PathBuf},
};

use tokio::process::Command;

use super::*;

/// The text of each fenced block of one language.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(repository_file(page)).unwrap();
    let opening = format!("```{language}\n");
    text.split(&opening).skip(1).map(|rest| rest.split("```").next().unwrap().into()).collect()
}

/// Numbers the random ids in their order of appearance, and blanks the times.
fn steady(value: &mut Value, ids: &mut Vec<String>) {
    match value {
        Value::String(id) if id.len() == 20 => {
            if !ids.contains(id) {
                ids.push(id.clone());
            }
            *value = ids.iter().position(|known| known == id).into();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| steady(item, ids)),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| match name.as_str() {
            "create_time" | "elapsed_seconds" => *field = NONE,
            _ => steady(field, ids),
        }),
        _ => {}
    }
}

#[tokio::test]
#[ignore = "needs curl and the built binaries"]
async fn the_readmes_transcript_is_what_happens() {
    let transcript = format!("\n{}", blocks("README.md", "console")[0]);
    let steps =
        Vec::from_iter(transcript.split("\n$ ").skip(1).map(|step| step.split_once('\n').unwrap()));
    let [(serve, _), calls @ ..] = &steps[..] else { panic!("the transcript is empty") };
    let server = Process::start(serve, &[]);
    let address = server.ports("frontend").await.http.to_string();

    assert_eq!(calls.len(), 2);
    let mut ids = [Vec::new(), Vec::new()];
    for (command, shown) in calls {
        let command = command.replace("localhost:51504", &address);
        let printed = Command::new("sh")
            .args(["-c", &command])
            .env("no_proxy", "*")
            .output()
            .await
            .unwrap()
            .stdout;
        let mut replies: [Value; 2] =
            [&printed[..], shown.as_bytes()].map(|text| serde_json::from_slice(text).unwrap());
        replies.iter_mut().zip(&mut ids).for_each(|(reply, ids)| steady(reply, ids));
        assert_eq!(replies[0], replies[1]);
    }
}

#[tokio::test]
async fn the_manuals_ticket_and_edit_are_accepted() {
    let live = Deployment::start(Backing::Memory, &[]).await;
    let examples = blocks("docs/games/tickets.md", "json");
    let [mut ticket, edit] =
        [0, 1].map(|place| serde_json::from_str::<Value>(&examples[place]).unwrap());
    ticket["wait"] = json!("0.001s");

    let edited = live.ok(&format!("PATCH /v1/tickets/{}", live.enqueue(ticket).await), edit).await;
    assert_eq!(
        (&edited["attributes"], &edited["tags"]),
        (&json!({"platform": "any"}), &json!(["ranked", "impatient"]))
    );
    let mut bob = edited["players"][1].clone();
    assert!(bob.as_object_mut().unwrap().remove("rtt_time").is_some());
    assert_eq!(bob, json!({"id": "bob", "attributes": {"rating": 1420}, "rtt_ms": {"eu": 28}}));
}

#[test]
fn the_api_reference_names_every_call() {
    let read = |file| fs::read_to_string(repository_file(file)).unwrap();
    let page = read("docs/reference/api.md");
    let words = Vec::from_iter(page.split(|it: char| !it.is_ascii_alphabetic()));
    let document: Value = serde_json::from_str(&read("docs/openapi.json")).unwrap();
    let paths = document["paths"].as_object().unwrap();
    assert!(!paths.is_empty());
    for operation in paths.values().flat_map(|verbs| verbs.as_object().unwrap().values()) {
        let (_, call) = operation["operationId"].as_str().unwrap().split_once('_').unwrap();
        assert!(words.contains(&call), "{call} is missing");
    }
}

/// The Markdown files in a folder and in those below it.
fn pages_under(folder: &Path) -> Vec<PathBuf> {
    let mut pages = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            pages.extend(pages_under(&path));
        } else if path.extension().is_some_and(|ending| ending == "md") {
            pages.push(path);
        }
    }
    pages
}

/// A page without its fenced blocks.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

fn has_anchor(page: &Path, anchor: &str) -> bool {
    prose(page).lines().filter(|line| line.starts_with('#')).any(|heading| {
        let mut name = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        name.retain(|it| it.is_alphanumeric() || "-_".contains(it));
        name == anchor
    })
}

#[test]
fn every_link_of_the_manual_leads_somewhere_and_no_page_has_a_gap_left_in_it() {
    let mut pages = pages_under(&repository_file("docs"));
    for name in ["README", "CHANGELOG", "CONTRIBUTING", "SECURITY", "crates/faults/README"] {
        pages.push(repository_file(&format!("{name}.md")));
    }
    let mut faults = Vec::new();
    for page in pages {
        let text = prose(&page);
        let leads_somewhere = |link: &str| {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            target.exists() && (anchor.is_empty() || has_anchor(&target, anchor))
        };
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        let broken = links.filter(|link| !link.contains("://") && !leads_somewhere(link));
        let whole = fs::read_to_string(&page).unwrap();
        let gaps = whole.lines().filter(|line| line.contains("@@"));
        faults.extend(broken.chain(gaps).map(|fault| format!("{}: {fault}", page.display())));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
