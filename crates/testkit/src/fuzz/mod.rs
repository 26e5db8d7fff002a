//! Fuzz targets for the parsers. Under `scripts/fuzz`, libFuzzer drives a target by coverage. In
//! any other test run, proptest gives it the same few edits of its samples every time.

// `scripts/fuzz` sets `fuzzing`.
#![allow(unexpected_cfgs)]

#[cfg(fuzzing)]
mod libfuzzer;

use std::cell::{Cell, RefCell};

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngAlgorithm, TestError, TestRng, TestRunner},
};

/// Numbers at the edges of what parsers take, and marks that have a meaning in a text format.
const TOKENS: &str = r#"0 -0 -1 1e308 -1e308 1e999 1e-999 NaN inf -inf 0x10 .5 255 65536 2147483648
    4294967295 4294967296 9007199254740993 9223372036854775807 -9223372036854775808
    18446744073709551615 99999999999999999999999999 315576000000 0.000000001 9999 0000
    " ' \ \u \ud800 { } [ ] {} [] null true , : ; = . / // % %00 %ff %2F & ? # @ * + - | é İ 😀"#;

/// Runs a fuzz target. `parse` says whether it accepted its input, and panics if anything is wrong.
/// It must accept every sample. `rounds` is the number of inputs in an ordinary test run.
pub fn fuzz<S: AsRef<[u8]>>(rounds: u32, samples: &[S], mut parse: impl FnMut(&[u8]) -> bool) {
    let samples = Vec::from_iter(samples.iter().map(|sample| sample.as_ref().to_vec()));
    for sample in &samples {
        assert!(parse(sample), "a sample was refused: {}", sample.escape_ascii());
    }
    #[cfg(fuzzing)]
    libfuzzer::run(&samples, &mut parse);

    let (parse, accepted, refused) = (RefCell::new(parse), Cell::new(0), Cell::new(0));
    let config = Config { cases: rounds, failure_persistence: None, ..Config::default() };
    let random = TestRng::deterministic_rng(RngAlgorithm::default());
    let outcome = TestRunner::new_with_rng(config, random).run(&edited(samples.clone()), |input| {
        if !samples.contains(&input) {
            let count = if parse.borrow_mut()(&input) { &accepted } else { &refused };
            count.update(|count| count + 1);
        }
        Ok(())
    });
    if let Err(TestError::Fail(why, input)) = &outcome {
        panic!("the input b\"{}\" fails: {why}", input.escape_ascii());
    }
    outcome.unwrap();
    assert!(accepted.get() > 0 && refused.get() > 0, "the parser treats every edit alike");
}

/// As [`fuzz`], for a parser of text.
pub fn fuzz_text<S: AsRef<[u8]>>(rounds: u32, samples: &[S], mut parse: impl FnMut(&str) -> bool) {
    fuzz(rounds, samples, |input| parse(&String::from_utf8_lossy(input)));
}

/// One of the samples, with up to three of its stretches replaced.
fn edited(samples: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let token = select(Vec::from_iter(TOKENS.split_whitespace().map(Vec::from)));
    let replacement = prop_oneof![token, vec(any::<u8>(), 0..=2), vec(b'0'..=b'9', 1)];
    let length = prop_oneof![4 => 0..=1_usize, 1 => 2..=128_usize];
    let edits = vec((any::<Index>(), length, replacement), 1..=3);
    (select(samples), edits).prop_map(|(mut input, edits)| {
        for (place, length, replacement) in edits {
            let start = place.index(input.len() + 1);
            input.splice(start..input.len().min(start + length), replacement);
        }
        input
    })
}

#[cfg(test)]
mod tests {
    #[test]
    #[should_panic(expected = "fails: too long a wait")]
    fn a_planted_overflow_is_found() {
        super::fuzz_text(2_000, &["wait 15 s"], |text| {
            let seconds = text.split(' ').nth(1).and_then(|word| word.parse::<u64>().ok());
            seconds.map(|it| it.checked_mul(1_000_000).expect("too long a wait")).is_some()
        });
    }
}
