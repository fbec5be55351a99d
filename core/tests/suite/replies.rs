//! Token and error replies, in every host's spelling.

use aztoken_core::ErrorKind::*;
use aztoken_core::source::{Material, Selector, client_secret, managed_identity};
use aztoken_core::*;

use crate::support::*;

fn life(fields: &str) -> Result<u64, ErrorKind> {
    run(&imds(), REQUEST, &[ok(&format!(r#"{{"access_token":"A",{fields}}}"#))]).life()
}

/// The life of a token that is asked for at `sent` and handled at `read`.
fn life_between(sent: Now, read: Now, answer: Answer<'_>) -> Result<u64, ErrorKind> {
    let (source, mut buffer) = (secret(), [0; 1024]);
    let mut flow = Flow::new(&source, REQUEST, &mut buffer, progress(1));
    flow.poll(sent);
    flow.handle(answer, read).unwrap();
    drive(flow, |_| panic!("a second request")).life()
}

#[test]
fn every_spelling_of_an_hour_is_an_hour() {
    for fields in [
        r#""expires_in":3600,"ext_expires_in":0,"extra":{"expires_in":[1]}"#,
        r#""expires_in":"3600","expires_on":"1800003600","not_before":"1","refresh_token":"""#,
        r#""expires_in":3600,"token_type":"bearer","refresh_token_expires_in":5"#,
        r#""expires_on":1800003600,"expires_in":null"#,
        r#""expires_on":"1800003600","expires_in":"""#,
        r#""expires_on":"3600""#,
        r#""expires_on":1800003600,"expires_in":86400"#,
        r#""expires_on":1800086400,"expires_in":3600"#,
        r#""expires_on":"01\/15\/2027 09:00:00 +00:00""#,
        r#""expires_on":"1/15/2027 9:00:00 AM +00:00""#,
        r#""expires_on":"01/15/2027 09:00:00""#,
        r#""expires_on":"2027-01-15 09:00:00""#,
        r#""expires_on":"2027-01-15T09:00:00.0000000\u002B00:00""#,
    ] {
        assert_eq!(life(fields), Ok(3600), "{fields}");
    }
    assert_eq!(life(r#""expires_on":"1/16/2027 12:05:00 AM +00:00""#), Ok(57_900));
}

#[test]
fn a_life_is_never_zero_unknown_or_endless() {
    for fields in [
        r#""ext_expires_in":3600"#,
        r#""expires_in":0"#,
        r#""expires_in":-5"#,
        r#""expires_on":1799999999"#,
        r#""expires_in":"soon","expires_on":1800003600"#,
        r#""expires_on":"1999-01-01T00:00:00Z""#,
    ] {
        assert_eq!(life(fields), Err(Protocol), "{fields}");
    }
    assert_eq!(life(r#""expires_in":1e15"#), Ok(48 * 3600));
}

#[test]
fn a_tokens_own_expiry_shortens_its_life_and_never_extends_it() {
    for (exp, life) in [(600, 600), (100_000, 86_400)] {
        let token = jwt(format!(r#"{{"exp":{}}}"#, T + exp));
        let body = format!(r#"{{"access_token":"{token}","expires_in":86400}}"#);
        assert_eq!(run(&secret(), REQUEST, &[ok(&body)]).life(), Ok(life));
    }
}

#[test]
fn refresh_in_is_read_bare_or_in_quotes() {
    for value in ["100", "\"100\""] {
        let body =
            format!(r#"{{"access_token":"a\/\u0062","expires_in":3600,"refresh_in":{value}}}"#);
        let (token, lifetime) = run(&secret(), REQUEST, &[ok(&body)]).end.unwrap();
        assert_eq!(token, "a/b");
        assert!((at(90_000)..=at(100_000)).contains(&lifetime.refresh_at()));
    }
}

#[test]
fn the_last_of_a_repeated_key_counts_and_a_field_of_another_type_is_absent() {
    for fields in [
        r#""expires_in":5,"expires_in":3600"#,
        r#""expires_in":5,"expires\u005fin":3600"#,
        r#""expires_in":3600,"expires_on":1,"expires_on":null"#,
        r#""expires_in":3600,"token_type":7,"refresh_in":[],"client_id":{}"#,
        r#""expires_in":3600,"\ud83d\ude00":"\ud83d\ude00""#,
    ] {
        assert_eq!(life(fields), Ok(3600), "{fields}");
    }
    let said = ErrorReply::parse(br#"{"error":1,"code":"c","message":"\ud83d\ude00"}"#).unwrap();
    assert_eq!(format!("{} {}", said.code().unwrap(), said.description().unwrap()), "c 😀");
}

#[test]
fn life_counts_from_when_the_request_was_sent() {
    assert_eq!(life_between(now(0), now(6000), ok(TOKEN_A)), Ok(3600));
    assert_eq!(life_between(now(0), now(4_000_000), ok(TOKEN_A)), Err(Timeout));
}

#[test]
fn the_replys_date_stands_in_for_a_wrong_or_missing_clock() {
    let body = r#"{"access_token":"A","expires_on":1800003600}"#;
    let dated = reply(200, "date: Fri, 15 Jan 2027 08:00:00 GMT\r\n", body);
    let clock = |wall: Option<i64>| Now::new(at(0), wall.map(UnixTime::from_seconds));
    for clock in [None, Some(0), Some(T - 7200), Some(T + 7200)].map(clock) {
        assert_eq!(life_between(clock, clock, dated), Ok(3599));
        assert_eq!(life_between(clock, clock, ok(TOKEN_A)), Ok(3600));
    }
    assert_eq!(life_between(clock(Some(0)), clock(Some(0)), ok(body)), Err(Protocol));
}

#[test]
fn a_success_without_a_usable_token_is_a_protocol_error() {
    let deep = TOKEN_A.replace("\"Bearer\"", &("[".repeat(32) + &"]".repeat(32)));
    let tokens =
        ["null", "7", r#""""#, r#""a\r\nX: y""#, r#""é""#].map(|it| TOKEN_A.replace("\"A\"", it));
    let others = ["", "<html>", "[]", &TOKEN_A[..40], &TOKEN_A.replace("Bearer", "pop"), &deep];
    for body in tokens.iter().map(String::as_str).chain(others) {
        let run = run(&imds(), REQUEST, &[ok(body)]);
        assert_eq!((run.life(), run.sent.len()), (Err(Protocol), 1), "{body}");
    }
}

#[test]
fn every_error_shape_gives_up_its_parts() {
    for (body, parts, aadsts) in [
        (
            r#"{"error":"e","error_description":"a\r\nb","error_codes":[7000215,1],"correlation_id":"c","claims":"{\"k\":1}"}"#,
            "e|a\r\nb|c|{\"k\":1}",
            Some(7000215),
        ),
        (r#"{"error":"e","error_description":"MSIS9622: m"}"#, "e|MSIS9622: m||", None),
        (r#"{"error":"A sentence.","newest-versions":["1"]}"#, "A sentence.|||", None),
        (
            r#"{"statusCode":400,"message":"AADSTS500011: m","correlationId":"c"}"#,
            "|AADSTS500011: m|c|",
            Some(500011),
        ),
        (r#"{"error":{"code":"X","message":"m","correlationId":"c"}}"#, "X|m|c|", None),
    ] {
        let said = ErrorReply::parse(body.as_bytes()).unwrap();
        let found = [
            said.code().map(|it| it.to_string()),
            said.description().map(|it| it.to_string()),
            said.correlation_id().map(|it| it.to_string()),
            said.claims().map(|it| it.to_string()),
        ];
        assert_eq!(found.map(Option::unwrap_or_default).join("|"), parts);
        let failure = run(&imds(), REQUEST, &[reply(400, "", body)]).failure();
        assert_eq!(
            (failure.kind(), failure.status(), failure.aadsts()),
            (Rejected, Some(400), aadsts)
        );
    }
}

#[test]
fn a_stranger_is_known_by_structure() {
    for answer in [reply(403, "", ""), reply(403, "", "Accès refusé"), ok("<html>")] {
        assert_eq!(run(&imds(), REQUEST, &[answer]).life(), Err(Protocol));
        assert_eq!(run(&secret(), REQUEST, &[answer]).life(), Err(Protocol));
    }
    let app_service = managed_identity(APP_SERVICE, Selector::SystemAssigned);
    assert_eq!(run(&app_service, REQUEST, &[reply(403, "", "")]).life(), Err(Rejected));
}

#[test]
fn nothing_printable_holds_a_secret_or_a_token() {
    let source = client_secret(APP, Material::Value("CANARY"));
    let token = TOKEN_A.replace("\"A\"", "\"CANARY\"");
    for answer in [
        ok(&token),
        ok(&token[..30]),
        reply(400, "", "<p>CANARY"),
        reply(401, "", r#"{"error":"CANARY"}"#),
    ] {
        let mut buffer = [0; 1024];
        let mut flow = Flow::new(&source, REQUEST, &mut buffer, progress(1));
        flow.poll(now(0));
        flow.handle(answer, now(0)).unwrap();
        let printed = match flow.poll(now(0)) {
            Step::Done(token) => format!("{token:?}"),
            Step::Failed(report) => {
                assert_eq!(report.proof, b"CANARY");
                format!("{report:?} {}", report.failure)
            }
            _ => panic!("the flow goes on"),
        };
        assert!(!printed.contains("CANARY") && !printed.contains("67, 65"), "{printed}");
    }
}
