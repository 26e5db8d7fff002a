//! The command reference, held against `--help`.

use std::fs;

use crate::{repository, run};

fn words(text: &str) -> Vec<&str> {
    text.split(|it: char| !it.is_ascii_alphanumeric() && it != '-').collect()
}

#[test]
fn the_reference_has_every_command_and_flag() {
    let read = |name: &str| fs::read_to_string(repository().join("docs/reference").join(name));
    let reference = read("commands.md").unwrap() + &read("bench.md").unwrap();
    let documented = words(&reference);
    let mut commands = vec![String::new()];
    let mut seen = 0;
    while let Some(command) = commands.pop() {
        seen += 1;
        assert!(reference.contains(&format!("`{}", command.trim())), "{command} is missing");
        let help = run(&format!("{command} -h")).stdout;
        for flag in words(&help).into_iter().filter(|word| word.starts_with("--")) {
            assert!(documented.contains(&flag), "{command} {flag} is missing");
        }
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        for line in listed.take_while(|line| !line.is_empty()) {
            // The rest of a wrapped description is indented further, and so gives no name.
            let name = line[2..].split(' ').next().unwrap();
            if !["", "help"].contains(&name) {
                commands.push(format!("{command} {name}"));
            }
        }
    }
    assert!(seen > 30, "only {seen} commands were found");
}
