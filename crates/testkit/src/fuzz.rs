//! Mutation fuzzing for the parsers, quick and repeatable unless told otherwise.
//!
//! `FUZZ_SECONDS=60` runs each target for that long from a random seed. `FUZZ_SEED` repeats a run.

use std::{
    env,
    panic::{AssertUnwindSafe, catch_unwind},
    time::{Duration, Instant},
};

use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg64;

const MAX_INPUT_BYTES: usize = 64 << 10;
const MAX_KEPT: usize = 2_000;
/// Longer inputs are tried and not built on, or soon all would be long and slow.
const MAX_KEPT_BYTES: usize = 1 << 10;

/// An input this small that takes so long shows a blow-up, however busy the machine is.
const STUCK: Duration = Duration::from_secs(20);

/// Values at the edges of what number and time parsers take.
const NUMBERS: &str = "0 -0 -1 1e308 -1e308 1e999 1e-999 NaN inf -inf 0x10 .5 255 65536 2147483648 \
    4294967295 4294967296 9007199254740993 9223372036854775807 -9223372036854775808 \
    18446744073709551615 99999999999999999999999999 315576000000 0.000000001 9999 0000";

/// What has a meaning in one of the text formats.
const MARKS: &[&str] = &[
    "\"", "'", "\\", "\\u", "\\ud800", "{", "}", "[", "]", "{}", "[]", "null", "true", ",", ":",
    ";", "=", ".", "/", "//", "%", "%00", "%ff", "%2F", "&", "?", "#", "@", "*", "+", "-", "|",
    " ", "\t", "\n", "\r\n", "\0", "é", "İ", "\u{feff}", "\u{202e}", "😀",
];

/// Huge lengths in MessagePack and in protobuf.
const LENGTHS: [&[u8]; 5] = [
    b"\xdd\xff\xff\xff\xff",
    b"\xdb\xff\xff\xff\xff",
    b"\xcf\xff\xff\xff\xff\xff\xff\xff\xff",
    b"\xff\xff\xff\xff\x0f",
    b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01",
];

/// Feeds `parse` with `rounds` mutations of the samples. `parse` says whether it accepted its
/// input, and panics if anything is wrong. It must accept every sample, and refuse some mutations.
/// Accepted inputs are mutated further, which is how a run gets past a parser's first checks.
pub fn fuzz<S: AsRef<[u8]>>(rounds: u64, samples: &[S], mut parse: impl FnMut(&[u8]) -> bool) {
    let setting = |name| env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let length = setting("FUZZ_SECONDS").map(Duration::from_secs);
    let seed = setting("FUZZ_SEED").unwrap_or_else(|| length.map_or(1, |_| rand::random()));
    let samples = Vec::from_iter(samples.iter().map(|sample| sample.as_ref().to_vec()));
    for sample in &samples {
        assert!(parse(sample), "a sample was refused: {}", sample.escape_ascii());
    }

    let (mut random, mut kept) = (Pcg64::seed_from_u64(seed), samples.clone());
    let (start, mut tried, mut accepted) = (Instant::now(), 0, 0);
    while length.map_or(tried < rounds, |length| start.elapsed() < length) {
        let from = if random.random_bool(0.4) { &samples } else { &kept };
        let mut input = from.choose(&mut random).unwrap().clone();
        for _ in 0..*[1, 1, 1, 2, 2, 4, 8].choose(&mut random).unwrap() {
            mutate(&mut input, samples.choose(&mut random).unwrap(), &mut random);
            input.truncate(MAX_INPUT_BYTES);
        }
        tried += 1;
        let began = Instant::now();
        match catch_unwind(AssertUnwindSafe(|| parse(&input))) {
            Ok(_) if began.elapsed() > STUCK => {
                panic!("FUZZ_SEED={seed}: stuck on {}", shown(&input))
            }
            Err(_) => panic!("FUZZ_SEED={seed}: input {tried} failed: {}", shown(&input)),
            Ok(false) => continue,
            Ok(true) if input.len() > MAX_KEPT_BYTES => {}
            Ok(true) if kept.len() < MAX_KEPT => kept.push(input),
            Ok(true) => kept[random.random_range(0..MAX_KEPT)] = input,
        }
        accepted += 1;
    }
    let name = std::thread::current().name().unwrap_or_default().to_owned();
    println!("{name}: FUZZ_SEED={seed}, {tried} inputs, {accepted} accepted");
    assert!(0 < accepted && accepted < tried, "the mutations tell the parser nothing");
}

/// As [`fuzz`], for a parser of text.
pub fn fuzz_text<S: AsRef<[u8]>>(rounds: u64, samples: &[S], mut parse: impl FnMut(&str) -> bool) {
    fuzz(rounds, samples, |input| parse(&String::from_utf8_lossy(input)));
}

fn shown(input: &[u8]) -> String {
    format!("b\"{}\"", input.escape_ascii())
}

fn mutate(input: &mut Vec<u8>, donor: &[u8], random: &mut Pcg64) {
    let span = |length: usize, random: &mut Pcg64| {
        let start = random.random_range(0..=length);
        let most = *[1, 4, 16, 128].choose(random).unwrap();
        start..(start + random.random_range(1..=most)).min(length)
    };
    let mut place = span(input.len(), random);
    let new: Vec<u8> = match random.random_range(0..12) {
        0 => Vec::new(),
        1 => input[place.clone()].iter().map(|_| random.random()).collect(),
        2 => {
            place.end = place.end.min(place.start + 1);
            input[place.clone()].iter().map(|byte| byte ^ 1 << random.random_range(0..8)).collect()
        }
        3 if random.random_bool(0.02) => input[place.clone()].repeat(5_000),
        3 => input[place.clone()].repeat(*[2, 2, 3, 40].choose(random).unwrap()),
        4 => {
            place.end = input.len();
            Vec::new()
        }
        5 => donor[span(donor.len(), random)].into(),
        6 => LENGTHS.choose(random).unwrap().to_vec(),
        7 | 8 => {
            place.end = place.end.min(place.start + random.random_range(0..=1));
            MARKS.choose(random).unwrap().as_bytes().into()
        }
        _ => {
            let digit = input[place.start..].iter().position(u8::is_ascii_digit);
            place.start += digit.unwrap_or(0);
            let digits = input[place.start..].iter().take_while(|byte| byte.is_ascii_digit());
            place.end = place.start + digits.count();
            Vec::from_iter(NUMBERS.split_whitespace()).choose(random).unwrap().as_bytes().into()
        }
    };
    input.splice(place, new);
}

#[cfg(test)]
mod tests {
    #[test]
    #[should_panic(expected = "FUZZ_SEED=")]
    fn a_planted_overflow_is_found() {
        super::fuzz_text(2_000, &["wait 15 s"], |text| {
            let seconds = text.split(' ').nth(1).and_then(|word| word.parse::<u64>().ok());
            seconds.map(|seconds| seconds.checked_mul(1_000_000).unwrap()).is_some()
        });
    }
}
