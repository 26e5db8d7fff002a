use std::time::Duration;

use super::*;

const NOW: Time = Time::from_micros(1_800_000_000_000_000);
const HASH: [u8; 32] = [7; 32];

fn secrets(letters: &str) -> Secrets {
    Secrets::new(letters.chars().map(|letter| letter.to_string().repeat(32)).collect()).unwrap()
}

fn grant(scope: Scope) -> Grant {
    Grant { scope, expire_time: NOW + Duration::from_secs(60) }
}

fn for_ann() -> Grant {
    grant(Scope::Ticket { id: "t1".into(), player: Some("ann".into()) })
}

fn open(token: &str, secrets: &Secrets, now: Time) -> Result<Grant, TokenError> {
    Claim::parse(token)?.verify(secrets, &HASH, now)
}

/// These are never made again. Python's `hmac` made them, from the format as the module gives it.
#[test]
fn tokens_of_the_first_format_are_made_and_read_as_ever() {
    let frozen = [
        (
            for_ann(),
            "mwt1.CgRhY21lERV3Ok6Ob7BLGICOsOHyopkDIgNhbm4qAnQx.mbU_WTTzHlYwV7qBpddD7RpFY67U1cl2nwFVQz_r9lM",
        ),
        (
            grant(Scope::Match { id: "m1".into() }),
            "mwt1.CgRhY21lERV3Ok6Ob7BLGICOsOHyopkDMgJtMQ.9uoZeBG_FzAZ2-hB0_m_J2uAIfGdPTnFwoZhTMsCG9E",
        ),
    ];
    for (grant, token) in frozen {
        assert_eq!(grant.sign(&secrets("a"), "acme", &HASH).unwrap(), token);
        let claim = Claim::parse(token).unwrap();
        assert!(is_token(token) && claim.is_from(&HASH) && !claim.is_from(&[8; 32]));
        assert_eq!(claim.tenant(), "acme");
        assert_eq!(open(token, &secrets("a"), NOW), Ok(grant));
    }
}

#[test]
fn a_token_needs_its_time_its_key_and_its_secret() {
    let token = for_ann().sign(&secrets("ab"), "acme", &HASH).unwrap();
    assert_eq!(open(&token, &secrets("ca"), NOW), Ok(for_ann()));
    assert_eq!(open(&token, &secrets("a"), for_ann().expire_time), Err(TokenError::Expired));
    for other in [secrets("b"), Secrets::default(), Secrets::of_this_process()] {
        assert_eq!(open(&token, &other, NOW), Err(TokenError::Invalid));
    }
    let of_another_key = Claim::parse(&token).unwrap().verify(&secrets("a"), &[8; 32], NOW);
    assert_eq!(of_another_key, Err(TokenError::Invalid));
    assert_eq!(for_ann().sign(&Secrets::default(), "acme", &HASH), Err(TokenError::NoSecret));
}

#[test]
fn no_changed_cut_or_lengthened_token_is_taken() {
    let (secrets, letters) = (secrets("a"), ('!'..='~').chain(['é']));
    let token = for_ann().sign(&secrets, "acme", &HASH).unwrap();
    let mut variants = Vec::from_iter(letters.clone().map(|letter| format!("{token}{letter}")));
    for place in 0..token.len() {
        let (before, after) = (&token[..place], &token[place + 1..]);
        variants.extend([before.into(), format!("{before}{after}")]);
        variants.extend(letters.clone().map(|letter| format!("{before}{letter}{after}")));
    }
    for variant in variants.iter().filter(|variant| **variant != token) {
        assert_eq!(open(variant, &secrets, NOW), Err(TokenError::Invalid), "{variant}");
    }
}

#[test]
fn the_longest_names_fit() {
    let id = "x".repeat(matchwright_model::limits::ID_BYTES);
    let longest = grant(Scope::Ticket { id: id.clone(), player: Some(id) });
    let token = longest.sign(&secrets("a"), &"t".repeat(64), &HASH).unwrap();
    assert_eq!(open(&token, &secrets("a"), NOW), Ok(longest));
}

#[test]
fn a_ticket_and_a_match_of_one_id_are_not_mistaken() {
    let game = grant(Scope::Match { id: "t1".into() });
    assert_eq!(game.on_ticket("t1"), Err(TokenError::OnlyItsMatch));
    assert_eq!(for_ann().on_match("t1"), Err(TokenError::OnlyItsTicket));
}

#[test]
fn weak_secrets_are_refused_and_none_is_shown() {
    let refusal = Secrets::new(vec!["hunter2".into()]).unwrap_err().to_string();
    assert!(refusal.contains("at least 32") && !refusal.contains("hunter2"), "{refusal}");
    assert!(Secrets::new(vec!["a".repeat(32); 5]).is_err());
    assert_eq!(format!("{:?}", secrets("a")), "***");
}
