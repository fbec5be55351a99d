//! JSON, against serde_json.

use aztoken_core::json::{Error, Value, parse};

use crate::support::mutated;

fn rebuilt(value: Value<'_>) -> serde_json::Value {
    if value.is_object() {
        value.members().map(|(name, value)| (name.to_string(), rebuilt(value))).collect()
    } else if value.is_array() {
        value.elements().map(rebuilt).collect()
    } else if let Some(text) = value.as_text() {
        text.to_string().into()
    } else {
        value.as_bool().map_or_else(|| serde_json::from_str(value.raw()).unwrap(), Into::into)
    }
}

#[test]
fn damaged_documents_are_read_as_serde_json_reads_them() {
    let seeds = [
        r#"{"a":[1,-0.5e+2,true,false,null,{}],"b":{"c":[[],[0]]},"a":2}"#,
        r#" [ "\"\\\/\b\f\n\r\t" , "\u00e9é\ud83d\uDE00" , { "\u0061" : "" } ] "#,
        "-10.25E-1",
        r#""\ud800\udc00""#,
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for seed in seeds.iter().cycle().take(40_000) {
        let bytes = mutated(&mut rng, seed);
        let theirs = serde_json::from_slice::<serde_json::Value>(&bytes);
        // The grammar has no limit on numbers, but serde_json's floats do.
        if !theirs.as_ref().is_err_and(|error| error.to_string().contains("out of range")) {
            accepted += usize::from(theirs.is_ok());
            assert_eq!(parse(&bytes).ok().map(rebuilt), theirs.ok(), "{}", bytes.escape_ascii());
        }
    }
    assert!((10_000..35_000).contains(&accepted), "{accepted}");
}

#[test]
fn depth_32_is_read_and_33_is_refused() {
    for (open, close) in [("[", "]"), (r#"{"a":"#, "}")] {
        let nested = |depth| format!("{}1{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(rebuilt(parse(nested(32).as_bytes()).unwrap()).to_string(), nested(32));
        for depth in [33, 100_000] {
            assert_eq!(parse(nested(depth).as_bytes()).err(), Some(Error::TooDeep));
        }
    }
}

#[test]
fn surrogates_must_come_in_pairs() {
    assert!(parse(br#""\ud83d\ude00""#).unwrap().as_text().unwrap().is("😀"));
    for lone in [r#""\ud83d""#, r#""\ude00\ud83d""#, r#""\ud83d\u0041""#, r#""\u12""#, r#""\é""#] {
        assert!(parse(lone.as_bytes()).is_err(), "{lone}");
    }
}

#[test]
fn every_number_form_gives_its_whole_part() {
    let integer = |text: &str| parse(text.as_bytes()).ok()?.as_integer();
    for (text, whole) in [
        ("3600", 3600),
        ("3599.9", 3599),
        ("3.6e3", 3600),
        ("36000E-1", 3600),
        ("-1.5", -1),
        ("-0", 0),
        ("0e999", 0),
        ("1e-999", 0),
        ("1e999", i64::MAX),
        ("9223372036854775808", i64::MAX),
        ("-9223372036854775808", i64::MIN),
        ("18446744073709551617", i64::MAX),
    ] {
        assert_eq!(integer(text), Some(whole), "{text}");
        assert_eq!(integer(&format!("\"{text}\"")), Some(whole), "{text} in quotes");
    }
    for text in ["01", "+1", "1.", ".5", "1e", "0x10", "NaN", "-", "true", "\"1 \""] {
        assert_eq!(integer(text), None, "{text}");
    }
}

#[test]
fn a_byte_order_mark_is_skipped_and_blank_members_are_absent() {
    let value = parse("\u{feff}{\"a\":null,\"b\":\"\",\"c\":1,\"c\":2}".as_bytes()).unwrap();
    assert_eq!(
        ["a", "b", "c"].map(|name| value.get(name).map(Value::raw)),
        [None, None, Some("2")]
    );
}
