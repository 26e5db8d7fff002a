//! Breaks the claim from outside the product: it takes the guards' check out of the store's script
//! on its way to Redis, and holds some claims up until their tickets have gone elsewhere.

use std::{io::Write, sync::OnceLock, time::Duration};

const CHECK: &str = "local function judge(guards, valid_until, begins)";
const NO_CHECK: &str = "local function judge(guards, valid_until, begins) do return APPLIED end";

/// Longer than a match takes, and shorter than its lease.
const HOLD_UP: Duration = Duration::from_millis(700);

#[derive(Default)]
pub(crate) struct Sabotage {
    /// The true script's hash, and the text to run in its place.
    script: OnceLock<(String, String)>,
}

impl Sabotage {
    pub(crate) fn has_struck(&self) -> bool {
        self.script.get().is_some()
    }

    pub(super) fn delay(sent: &[u8]) -> Duration {
        let claims = sent.windows(7).any(|word| word == b"claimed");
        if claims && rand::random() { HOLD_UP } else { Duration::ZERO }
    }

    /// Takes the whole commands out of `received`, and gives what to send in their place.
    pub(super) fn rewrite(&self, received: &mut Vec<u8>) -> Vec<u8> {
        let (mut sent, mut rest) = (Vec::new(), received.as_slice());
        while let Some((mut words, after)) = command(rest) {
            rest = after;
            match (words.as_mut_slice(), self.script.get()) {
                // It is loaded as it is, because the client may compare the hash in the reply.
                ([b"SCRIPT", b"LOAD", text], None) => self.learn(&String::from_utf8_lossy(text)),
                ([verb @ b"EVALSHA", script, ..], Some((hash, broken)))
                    if *script == hash.as_bytes() =>
                {
                    (*verb, *script) = (b"EVAL", broken.as_bytes());
                }
                _ => {}
            }
            _ = write!(sent, "*{}\r\n", words.len());
            for word in words {
                _ = write!(sent, "${}\r\n", word.len());
                sent.extend([word, b"\r\n"].concat());
            }
        }
        *received = rest.to_vec();
        sent
    }

    fn learn(&self, text: &str) {
        if text.contains(CHECK) {
            let hash = redis::Script::new(text).get_hash().into();
            _ = self.script.set((hash, text.replace(CHECK, NO_CHECK)));
        }
    }
}

/// The words of the first command, and what follows it. `None` until all of it has come.
fn command(bytes: &[u8]) -> Option<(Vec<&[u8]>, &[u8])> {
    let (count, mut rest) = length(bytes)?;
    let mut words = Vec::new();
    for _ in 0..count {
        let (size, word) = length(rest)?;
        rest = word.get(size + 2..)?;
        words.push(&word[..size]);
    }
    Some((words, rest))
}

/// Reads a line such as `*3` or `$5`.
fn length(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let end = bytes.windows(2).position(|pair| pair == b"\r\n")?;
    Some((str::from_utf8(bytes.get(1..end)?).ok()?.parse().ok()?, &bytes[end + 2..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_calls_of_the_claiming_script_change_however_the_bytes_arrive() {
        let pack = |words: &[&str]| redis::cmd(words[0]).arg(&words[1..]).get_packed_command();
        let load = pack(&["SCRIPT", "LOAD", CHECK]);
        let other = pack(&["EVALSHA", "another", "0", "\r\n"]);
        let call = pack(&["EVALSHA", redis::Script::new(CHECK).get_hash(), "0"]);

        let (sabotage, mut received, mut sent) = (Sabotage::default(), Vec::new(), Vec::new());
        for byte in [&*load, &other, &call].concat() {
            received.push(byte);
            sent.extend(sabotage.rewrite(&mut received));
        }
        assert_eq!(sent, [load, other, pack(&["EVAL", NO_CHECK, "0"])].concat());
    }
}
